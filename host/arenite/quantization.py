"""Between real values and quantized ones, with the C kernels' rounding.

`scale` and `zero_point` are numbers, or sequences with one entry per index of `axis`.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from arenite.arrays import Array, convert, integer_range

__all__ = ["dequantize", "parameters", "quantize", "quantize_bias", "quantize_weights"]

_TYPES = ("uint8", "int8", "int16", "int32")


def quantize(
    values: ArrayLike, dtype: DTypeLike, scale: ArrayLike, zero_point: ArrayLike = 0, axis: int = 0
) -> Array:
    """Divides by the scale, rounds ties away from zero, adds the zero point and saturates.

    NaN gives the zero point. The division is in float32, as in QUANTIZE, except for int32, which
    has more bits than a float32.
    """
    low, high = _range(dtype)
    with np.errstate(all="ignore"):
        real = np.asarray(values, np.float64 if np.dtype(dtype) == np.int32 else np.float32)
        scales = _along(_scales(scale), real, axis)
        zero_points = _along(_zero_points(zero_point, dtype), real, axis)
        steps = np.nan_to_num(_round_away(real / scales))
        return np.asarray(np.clip(steps + zero_points, low, high)).astype(dtype)


def dequantize(
    values: ArrayLike, scale: ArrayLike, zero_point: ArrayLike = 0, axis: int = 0
) -> Array:
    """scale * (value - zero_point), as float32."""
    steps = convert(values, np.int64)
    steps = steps - _along(_zero_points(zero_point, np.int32), steps, axis)
    with np.errstate(over="ignore"):
        return np.asarray(steps * _along(_scales(scale), steps, axis).astype(float), np.float32)


def parameters(low: float, high: float, dtype: DTypeLike) -> tuple[float, int]:
    """The scale and zero point that spread `dtype` over a range, which must include 0."""
    least, most = _range(dtype)
    if not (low <= 0 <= high and 0 < high - low < math.inf):
        raise ValueError(
            f"the range is {low} to {high}; it must be finite, not empty, and include 0, "
            "which the zero point stands for"
        )
    scale = (float(high) - float(low)) / (most - least)
    zero_point = np.clip(_round_away(least - float(low) / scale), least, most)
    return float(_scales(scale)), int(zero_point)


def quantize_weights(values: ArrayLike, axis: int | None = None) -> tuple[Array, Array]:
    """Symmetric int8 weights in [-127, 127], and their scale: one, or one per index of `axis`.

    Weights that are all zero get a scale of 1.
    """
    real = np.asarray(values, np.float32)
    if not np.isfinite(real).all():
        raise ValueError("weights must be finite to have a scale")
    channels = real.reshape(1, -1) if axis is None else np.moveaxis(real, axis, 0)
    peaks = np.abs(channels).max(axis=tuple(range(1, channels.ndim)), initial=0)
    scales = np.where(peaks / 127 > 0, peaks / 127, 1).astype(np.float32)
    scales = scales.reshape(()) if axis is None else scales
    return np.maximum(quantize(real, np.int8, scales, axis=axis or 0), -127), scales


def quantize_bias(
    values: ArrayLike, input_scale: float, weight_scale: ArrayLike
) -> tuple[Array, Array]:
    """An int32 bias, and its scale: the input's times the weights', per tensor or per channel."""
    scales = _scales(_scales(input_scale) * _scales(weight_scale))
    return quantize(values, np.int32, scales), scales


def _range(dtype: DTypeLike) -> tuple[int, int]:
    if np.dtype(dtype).name not in _TYPES:
        raise ValueError(f"dtype is {np.dtype(dtype)}; it must be one of {', '.join(_TYPES)}")
    return integer_range(dtype)


def _scales(scale: ArrayLike) -> Array:
    with np.errstate(over="ignore"):
        scales = np.asarray(scale, np.float32)
    if not (np.isfinite(scales) & (scales > 0)).all():
        raise ValueError(f"scale is {scale!r}; it must be a positive, finite float32")
    return scales


def _zero_points(zero_point: ArrayLike, dtype: DTypeLike) -> Array:
    try:
        return convert(zero_point, dtype).astype(np.int64)
    except ValueError as error:
        raise ValueError(f"zero_point: {error}") from None


def _along(parameter: Array, values: Array, axis: int) -> Array:
    """`parameter`, shaped to broadcast along one axis of `values`."""
    if parameter.size == 1:
        return parameter.reshape(())
    if not -values.ndim <= axis < values.ndim or parameter.shape != (values.shape[axis],):
        raise ValueError(
            f"{parameter.size} scales or zero points do not match axis {axis} "
            f"of shape {list(values.shape)}"
        )
    return parameter.reshape(-1, *[1] * (values.ndim - 1 - axis % values.ndim))


def _round_away(values: ArrayLike) -> Array:
    fraction, whole = np.modf(np.asarray(values, np.float64))
    return np.asarray(whole + np.trunc(2 * fraction))
