"""The operators of quantized models, in both the QDQ and the QOperator format."""

import math
from dataclasses import replace

import numpy as np

from arenite.arrays import Array
from arenite.errors import InputError
from arenite.frontends.onnx.building.arithmetic import (
    add,
    binary,
    cast,
    mul,
    sub,
    unary,
)
from arenite.frontends.onnx.building.functions import clipped
from arenite.frontends.onnx.building.products import matmul, require_real
from arenite.frontends.onnx.building.quantizing import dequantized, quantized
from arenite.frontends.onnx.building.values import Value
from arenite.frontends.onnx.call import Call, lowers
from arenite.frontends.onnx.operators.windows import convolve
from arenite.frontends.onnx.stored_tensors import type_name
from arenite.ir.graph import Quantization

_CODE_TYPES = ("int8", "uint8", "int16")


def _parameters(call: Call, x: Value, first: int, axis: int) -> tuple[Array, Array]:
    """The scales and zero points in inputs `first` and the next, shaped to broadcast with x."""
    call.choice("block_size", [0], "Quantize it with a scale for each tensor or each channel.")
    require_real(call.input(first))
    scales = call.known(first, "scale")
    zeros = call.known(first + 1, "zero point") if call.optional(first + 1) else np.zeros(1, int)
    if not (np.isfinite(scales) & (scales > 0)).all():
        raise InputError(
            "it has a scale that is not positive and finite. Quantize the model again."
        )
    shape = (-1, *[1] * (x.rank - 1 - x.axis(axis))) if scales.size > 1 else ()
    zeros = np.broadcast_to(zeros.astype(int).ravel(), scales.size)
    return scales.reshape(shape), zeros.reshape(shape)


def _per_tensor(scales: Array, zeros: Array, dtype: str) -> Quantization | None:
    """None if our kernels would not take it for a tensor that is computed."""
    if scales.size > 1 or dtype not in _CODE_TYPES or (dtype == "int16" and zeros.any()):
        return None
    return Quantization((scales.item(),), (zeros.item(),))


def _dequantize(call: Call, first: int, axis: int) -> Value:
    x = call.input(first)
    scales, zeros = _parameters(call, x, first + 1, axis)
    if x.data is None and (quantization := _per_tensor(scales, zeros, x.dtype)):
        return dequantized(x, quantization)
    if x.rounded and (x.rounded[1:] == (scales.tolist(), zeros.tolist())):
        return _on_symmetric_grid(x.rounded[0], x.dtype, scales.item(), zeros.item())
    steps = sub(cast(x, "float32"), call.constant(zeros, "float32"))
    if steps.data is None:
        return mul(steps, call.constant(scales))
    return Value.of(call.draft.constant(steps.data * scales, np.broadcast_to(scales, x.shape)))


def _quantize(call: Call, x: Value, first: int, axis: int) -> Value:
    require_real(x)
    zero, named = call.optional(first + 1), call.get("output_dtype")
    dtype = type_name(named) if named else zero.dtype if zero else "uint8"
    if dtype.endswith("int4"):
        raise InputError("it quantizes to 4 bits as it runs. Keep those for stored weights.")
    scales, zeros = _parameters(call, x, first, axis)
    if x.data is None and (quantization := _per_tensor(scales, zeros, dtype)):
        return quantized(x, dtype, quantization)
    steps = unary("ROUND", binary("DIV", x, call.constant(scales)))
    bounds = np.iinfo(dtype)
    steps = clipped(add(steps, call.constant(zeros, "float32")), bounds.min, bounds.max)
    if x.data is not None or scales.size > 1 or bounds.bits != 16:
        return cast(steps, dtype)
    codes = x.holding(call.draft.emit("CAST", [steps.tensor], steps.tensor.shape, dtype))
    return replace(codes, rounded=(x, scales.item(), zeros.item()))


def _on_symmetric_grid(x: Value, dtype: str, scale: float, zero: int) -> Value:
    """Our 16-bit kernels take no zero point. Spanning the same range without one costs a bit."""
    low, high = ((end - zero) * scale for end in (np.iinfo(dtype).min, np.iinfo(dtype).max))
    x = clipped(x, low, math.inf) if high > -low else clipped(x, -math.inf, high)
    quantization = Quantization((float(np.float32(max(-low, high) / 32767)),), (0,))
    return dequantized(quantized(x, "int16", quantization), quantization)


@lowers("DequantizeLinear")
def _dequantize_linear(call: Call) -> Value:
    call.choice("output_dtype", [0, 1])
    return _dequantize(call, 0, call.get("axis", 1))


@lowers("QuantizeLinear")
def _quantize_linear(call: Call) -> Value:
    call.has_no_effect("saturate")  # it is for 8-bit floats, which are refused
    call.choice("precision", [0, 1])
    return _quantize(call, call.input(), 1, call.get("axis", 1))


@lowers("QLinearConv")
def _quantized_conv(call: Call) -> Value:
    x, weights, bias = _dequantize(call, 0, 1), _dequantize(call, 3, 0), call.optional(8)
    if bias:
        bias = mul(cast(bias, "float32"), mul(call.input(1), call.input(4)))
    return _quantize(call, convolve(call, x, weights, bias), 6, 1)


@lowers("QLinearMatMul")
def _quantized_matmul(call: Call) -> Value:
    return _quantize(call, matmul(_dequantize(call, 0, -2), _dequantize(call, 3, -1)), 6, -2)
