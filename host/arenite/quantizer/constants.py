"""The quantized forms of tensors: activations, plain constants, weights and biases."""

from dataclasses import replace

import numpy as np

from arenite.arrays import Array, integer_range, pack_int4, to_bytes
from arenite.ir.graph import Quantization, TensorSpec
from arenite.measure.evaluate.feeding import Coding
from arenite.quantization import quantize
from arenite.quantizer.editing import values_of

_BIAS_TYPES = {"int8": "int32", "int16": "int64"}  # by the layer's input
_LEAST_MULTIPLIER = 2**-30  # of a requantization, for the sake of channels with no weights
_BIAS_STEPS = 2**14  # for each of the input's. Tuned kernels need accumulators of 24 bits.


def encoded(spec: TensorSpec, coding: Coding | None) -> TensorSpec:
    """With its data, if it has any. No coding leaves it in float32."""
    if coding is None:
        return spec
    data = spec.data and to_bytes(quantize(values_of(spec), *coding))
    quantization = Quantization((coding.scale,), (coding.zero_point,))
    return replace(spec, dtype=coding.dtype, quantization=quantization, data=data)


def weight_range(dtype: str) -> tuple[int, int]:
    """The specification leaves out -128, but not -8."""
    low, high = integer_range(dtype)
    return low if dtype == "int4" else -high, high


def nearest_codes(weights: Array, scales: Array, dtype: str) -> Array:
    return np.asarray(np.rint(weights / scales).clip(*weight_range(dtype)))


def least_scales(bias: Array, depth: int, source: Coding, result: Coding) -> Array:
    """By channel, the finest scale for weights whose sums of `depth` products neither overflow
    with this bias nor vanish in the result."""
    low, high = integer_range(source.dtype)
    most_bias = (high - low) * np.clip(128 * depth, _BIAS_STEPS, 2**22)
    return np.asarray(
        np.maximum(np.abs(bias) / most_bias, _LEAST_MULTIPLIER * result.scale) / source.scale
    )


def stored_weights(
    spec: TensorSpec, codes: Array, scales: Array, dtype: str, axis: int
) -> TensorSpec:
    data = pack_int4(codes.astype(np.int8)) if dtype == "int4" else to_bytes(codes.astype(dtype))
    return replace(spec, dtype=dtype, quantization=_symmetric(scales, axis), data=data)


def stored_bias(
    spec: TensorSpec, bias: Array, source: Coding, weights: TensorSpec, layer_type: str
) -> TensorSpec:
    assert weights.quantization
    dtype = _BIAS_TYPES[layer_type]
    scales = source.scale * np.array(weights.quantization.scales)
    most = min(integer_range(dtype)[1], 2**47)
    codes = np.rint(bias.ravel() / scales).clip(-most, most).astype(dtype)
    quantization = _symmetric(scales, 0)
    return replace(
        spec, dtype=dtype, shape=codes.shape, quantization=quantization, data=to_bytes(codes)
    )


def _symmetric(scales: Array, axis: int) -> Quantization:
    stored = tuple(scales.astype(np.float32).ravel().tolist())
    return Quantization(stored, (0,) * len(stored), axis if len(stored) > 1 else 0)
