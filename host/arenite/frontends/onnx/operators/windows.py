"""Convolutions and pools."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from functools import reduce as fold
from typing import Any

import numpy as np

from arenite.arrays import Array
from arenite.errors import InputError
from arenite.frontends.onnx.building.arithmetic import add, binary, mul, reduce, unary
from arenite.frontends.onnx.building.draft import require_within_limits
from arenite.frontends.onnx.building.layouts import is_interleaved
from arenite.frontends.onnx.building.movement import sliced
from arenite.frontends.onnx.building.products import require_real
from arenite.frontends.onnx.building.quantizing import dequantized, quantized
from arenite.frontends.onnx.building.values import Value, constant
from arenite.frontends.onnx.building.windows import (
    Window,
    convolution,
    pool,
    spatially_padded,
    transposed_convolution,
)
from arenite.frontends.onnx.call import Call, lowers
from arenite.frontends.onnx.operators.normalizations import for_each_channel
from arenite.ir.graph import Quantization

_LONGEST = 1 << 24  # of a window, a stride or a dilation
_AUTO_PADS = ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")


def _auto_pad(call: Call) -> str:
    mode = str(call.choice("auto_pad", _AUTO_PADS) if call["auto_pad"] else "NOTSET")
    if mode != "NOTSET" and any(call.get("pads", ())):
        raise InputError(f"it has both pads and auto_pad = {mode}. Remove one of them.")
    return mode


def _declared(call: Call, x: Value, taps: Sequence[int]) -> list[Window]:
    """With the padding that `pads` gives."""
    count = x.rank - 2
    strides, dilations = (call.get(name) or [1] * count for name in ("strides", "dilations"))
    pads = call.get("pads") or [0] * 2 * count
    for number in (*taps, *strides, *dilations):
        if not 1 <= number <= _LONGEST:
            raise InputError(
                f"its window, stride or dilation is {number}; it needs 1 to {_LONGEST:,}. Export "
                "the model again."
            )
    fields = zip(x.shape[2:], taps, strides, dilations, pads[:count], pads[count:], strict=True)
    return [Window(*axis) for axis in fields]


def _windows(call: Call, x: Value, taps: Sequence[int]) -> list[Window]:
    windows, mode = _declared(call, x, taps), _auto_pad(call)
    if mode.startswith("SAME"):
        return [w.same(more_before=mode == "SAME_LOWER") for w in windows]
    return windows if mode == "NOTSET" else [replace(w, before=0, after=0) for w in windows]


def _require_outputs(windows: Sequence[Window]) -> None:
    for w in windows:
        if w.outputs < 1:
            raise InputError(
                f"its window of {w.span} is longer than its padded input of "
                f"{w.before + w.length + w.after}. Check the inputs' shapes."
            )


def _taps(call: Call, weights: Value) -> list[int]:
    return list(call.choice("kernel_shape", [list(weights.shape[2:])], "Export the model again."))


def _with_bias(y: Value, bias: Value | None) -> Value:
    return add(y, for_each_channel(bias, y)) if bias else y


def convolve(call: Call, x: Value, weights: Value, bias: Value | None) -> Value:
    windows = _windows(call, x, _taps(call, weights))
    _require_outputs(windows)
    return _with_bias(convolution(x, weights, windows, call["group"]), bias)


@lowers("Conv")
def _conv(call: Call) -> Value:
    return convolve(call, call.input(0), call.input(1), call.optional(2))


@lowers("ConvTranspose")
def _conv_transpose(call: Call) -> Value:
    x, weights, mode = call.input(0), call.input(1), _auto_pad(call)
    windows = _declared(call, x, _taps(call, weights))
    extras = call.get("output_padding") or [0] * len(windows)
    lengths = (call.get("output_shape") or [])[-len(windows) :]
    for k, (w, extra) in enumerate(zip(windows, extras, strict=True)):
        full = (w.length - 1) * w.stride + w.span + extra
        if lengths or mode.startswith("SAME"):
            length = lengths[k] if lengths else min(w.length * w.stride, full)
            total = max(full - length, 0)
            before = total // 2 if mode == "SAME_UPPER" else total - total // 2
            windows[k] = replace(w, length=length, before=before)
        else:
            windows[k] = replace(w, length=full - w.before - w.after)
    return _with_bias(transposed_convolution(x, weights, windows, call["group"]), call.optional(2))


def _pool_windows(call: Call, x: Value) -> tuple[list[Window], list[Window]]:
    """As declared, and with the further padding that `ceil_mode` stands for."""
    declared = reached = _windows(call, x, call["kernel_shape"])
    if call.get("ceil_mode"):  # but no window may start in the padding after the input
        reached = [
            replace(w, after=max(min(w.after + w.stride, w.span) - 1, w.after)) for w in declared
        ]
    _require_outputs(reached)
    return declared, reached


def _tap_by_tap(operator: str, x: Value, windows: Sequence[Window], fill: Value | None) -> Value:
    """For the pools that have no kernel: dilated ones, and those of three axes or more."""
    x = spatially_padded(x, windows, fill)
    for axis, w in enumerate(windows, 2):
        x.draft.count(w.taps)
        starts = range(0, w.span, w.dilation)
        taps = (sliced(x, {axis: range(k, k + w.outputs * w.stride, w.stride)}) for k in starts)
        x = fold(partial(binary, operator), taps)
    return x


def _has_kernel(windows: Sequence[Window]) -> bool:
    return len(windows) <= 2 and all(w.span == w.taps for w in windows)


def _is_whole(w: Window) -> bool:
    return w.taps == w.length and not any(w.pads)


def _maximum(x: Value, windows: Sequence[Window]) -> Value:
    if x.dtype in ("int8", "uint8"):
        codes = x.tensor.quantization or Quantization((1.0,), (0,))
        return quantized(_maximum(dequantized(x, codes), windows), x.dtype, codes)
    require_real(x)
    if is_interleaved(x) and all(map(_is_whole, windows)):  # since a pool would move the data
        return reduce("REDUCE_MAX", x, range(2, x.rank))
    least = constant(x.draft, -math.inf, x.dtype)
    if _has_kernel(windows):
        return pool("MAX_POOL_2D", x, windows, least)
    return _tap_by_tap("MAXIMUM", x, windows, least)


@lowers("MaxPool")
def _max_pool(call: Call) -> Value:
    call.has_no_effect("storage_order")  # it is for the indices, which are refused
    return _maximum(call.input(), _pool_windows(call, call.input())[1])


@lowers("GlobalMaxPool")
def _global_max_pool(call: Call) -> Value:
    x = call.input()
    if x.rank > 4:
        return reduce("REDUCE_MAX", x, range(2, x.rank))
    return _maximum(x, [Window(length, length) for length in x.shape[2:]])


@lowers("GlobalAveragePool")
def _global_average_pool(call: Call) -> Value:
    return reduce("MEAN", call.input(), range(2, call.input().rank))


def _counts(w: Window, first: int, end: int) -> Array:
    """How many taps of each window lie from `first` up to `end`."""
    starts = np.arange(w.outputs) * w.stride - w.before
    reached = [np.clip(-((starts - bound) // w.dilation), 0, w.taps) for bound in (first, end)]
    return np.asarray(reached[1] - reached[0])


def _window_sums(x: Value, windows: Sequence[Window], divisors: Sequence[Any]) -> Value:
    """Each divided by the product of its axes' divisors. Our pool may have divided by others."""
    require_real(x)
    factors = [1 / np.maximum(divisor, 1) for divisor in divisors]
    if not _has_kernel(windows):
        y = _tap_by_tap("ADD", x, windows, None)
    elif all(map(_is_whole, windows)):
        y = reduce("MEAN", x, range(2, x.rank))
        factors = [w.taps * factor for w, factor in zip(windows, factors, strict=True)]
    else:
        inside = [_counts(w, 0, w.length) for w in windows]
        is_same = all(
            w.is_same and (n == d).all() for w, n, d in zip(windows, inside, divisors, strict=True)
        )
        if is_same:
            return pool("AVERAGE_POOL_2D", x, windows)
        x = spatially_padded(x, windows)
        plain = [Window(n, w.taps, w.stride) for n, w in zip(x.shape[2:], windows, strict=True)]
        y = pool("AVERAGE_POOL_2D", x, plain)
        factors = [w.taps * factor for w, factor in zip(windows, factors, strict=True)]
    lines = [np.ravel(f)[:1] if np.ptp(f) == 0 else f for f in factors]
    return mul(y, constant(x.draft, fold(np.multiply.outer, lines), x.dtype))


@lowers("AveragePool")
def _average_pool(call: Call) -> Value:
    declared, windows = _pool_windows(call, x := call.input())
    require_within_limits([w.outputs for w in windows], x.dtype)
    if call["count_include_pad"]:
        if any(
            w.dilation > 1 and w.outputs > d.outputs for w, d in zip(windows, declared, strict=True)
        ):
            raise InputError(
                "runtimes disagree on its result, since it has dilations, ceil_mode and "
                "count_include_pad. Turn off one of those."
            )
        ends = [(-w.before, w.length + w.after) for w in declared]
    else:
        ends = [(0, w.length) for w in declared]
    return _window_sums(x, windows, [_counts(w, *e) for w, e in zip(windows, ends, strict=True)])


@lowers("LpPool", "GlobalLpPool")
def _lp_pool(call: Call) -> Value:
    x, power = call.input(), call["p"]
    powers = mul(x, x) if power == 2 else binary("POW", unary("ABS", x), power)
    if call.operator == "LpPool":
        total = _window_sums(powers, _pool_windows(call, x)[1], [1] * (x.rank - 2))
    else:
        total = reduce("SUM", powers, range(2, x.rank))
    return unary("SQRT", total) if power == 2 else binary("POW", total, 1 / power)
