"""Convolutions and pools, on values of [batch, channels, length] or [batch, channels, h, w]."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from arenite.errors import InputError
from arenite.frontends.onnx.building.arithmetic import add
from arenite.frontends.onnx.building.draft import Tensor
from arenite.frontends.onnx.building.layouts import Layout, in_memory_order
from arenite.frontends.onnx.building.movement import element, padded, sliced
from arenite.frontends.onnx.building.products import require_real
from arenite.frontends.onnx.building.values import (
    Value,
    filled,
    moved_axis,
    rearranged,
    reshaped,
    stored,
    transposed,
)
from arenite.ir.operators import SAME, VALID


@dataclass(frozen=True)
class Window:
    """How it slides along one axis. Negative padding crops."""

    length: int = 1  # of the input
    taps: int = 1
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0

    @property
    def span(self) -> int:
        return (self.taps - 1) * self.dilation + 1

    @property
    def outputs(self) -> int:
        return (self.before + self.length + self.after - self.span) // self.stride + 1

    @property
    def pads(self) -> tuple[int, int]:
        """Without what no window reaches."""
        reach = (self.outputs - 1) * self.stride + self.span - self.before - self.length
        return self.before, min(self.after, max(reach, 0))

    def same(self, more_before: bool = False) -> "Window":
        """With SAME padding, whose odd element usually comes after."""
        total = max((self.length - 1) // self.stride * self.stride + self.span - self.length, 0)
        before = total - total // 2 if more_before else total // 2
        return replace(self, before=before, after=total - before)

    @property
    def is_same(self) -> bool:
        return (self.before, self.outputs) == (self.same().before, self.same().outputs)


def spatially_padded(x: Value, windows: Sequence[Window], fill: Value | None = None) -> Value:
    return padded(x, [(0, 0), (0, 0), *(window.pads for window in windows)], fill)


def _as_image(x: Value, windows: Sequence[Window]) -> tuple[Layout, Tensor, list[Window]]:
    if not windows:
        raise InputError(f"its input {list(x.shape)} has no axis to slide over. Export it again.")
    layout = Layout.channels_last(x.rank)
    return layout, layout.store(x), layout.arrange([Window(), Window(), *windows], Window())[1:3]


def _slide(
    operator: str,
    inputs: Sequence[Tensor],
    windows: Sequence[Window],
    channels: int,
    fill: Value | None = None,
    **options: Any,
) -> Tensor:
    """Padding that is neither SAME nor VALID is a step of its own, which the compiler fuses."""
    (image, *weights), (rows, columns) = inputs, windows
    is_same = all(w.is_same for w in windows) and any(any(w.pads) for w in windows)
    if not is_same:
        image = stored(padded(Value.of(image), [(0, 0), rows.pads, columns.pads, (0, 0)], fill))
    shape = (image.shape[0], rows.outputs, columns.outputs, channels)
    options |= {"stride_h": rows.stride, "stride_w": columns.stride}
    padding = SAME if is_same else VALID
    return image.draft.emit(operator, [image, *weights], shape, padding=padding, **options)


def pool(operator: str, x: Value, windows: Sequence[Window], fill: Value | None = None) -> Value:
    """SAME padding is left out of an average. Any other is counted, as `fill` or as zeros."""
    layout, image, (rows, columns) = _as_image(x, windows)
    size = {"filter_height": rows.taps, "filter_width": columns.taps}
    return layout.view(_slide(operator, [image], (rows, columns), x.shape[1], fill, **size))


def _without_pad_step(image: Tensor, windows: list[Window]) -> tuple[Tensor, list[Window]]:
    """An earlier PAD of rows and columns becomes part of the windows' own padding."""
    step = image.made_by("PAD")
    if not step or (pads := np.asarray(step.inputs[1].data))[[0, 3]].any():
        return image, windows
    return step.inputs[0], [
        replace(w, length=w.length - a - b, before=w.before + a, after=w.after + b)
        for w, (a, b) in zip(windows, pads[1:3].tolist(), strict=True)
    ]


def _unsuited(x: Value, weights: Value, groups: int) -> InputError:
    return InputError(
        f"weights of {list(weights.shape)} in {groups} group(s) do not suit an input of "
        f"{list(x.shape)}. Check the inputs' shapes."
    )


def convolution(x: Value, weights: Value, windows: Sequence[Window], groups: int) -> Value:
    """The weights are [outputs, inputs of a group, taps...]. A bias is fused in later."""
    require_real(x, weights)
    channels, depth = weights.shape[:2]
    if groups < 1 or depth * groups != x.shape[1] or channels % groups:
        raise _unsuited(x, weights, groups)
    if len(windows) > 2:
        return _plane_by_plane(x, weights, windows, groups)
    if groups == 1 and weights.data is not None:  # they can undo a shuffle of the channels
        x, sources = in_memory_order(x, 1)
        weights = rearranged(weights, lambda data: data[:, sources])
    layout, image, sides = _as_image(x, windows)
    image, sides = _without_pad_step(image, sides)
    options = {"dilation_h_factor": sides[0].dilation, "dilation_w_factor": sides[1].dilation}
    operator = "CONV_2D"
    if depth == 1 and groups > 1:
        operator, weights = "DEPTHWISE_CONV_2D", moved_axis(weights, 0, 1)
        options["depth_multiplier"] = channels // groups
    inputs = [image, layout.store(weights), stored(filled(x.draft, [channels], 0, x.dtype))]
    return layout.view(_slide(operator, inputs, sides, channels, None, **options))


def _plane_by_plane(x: Value, weights: Value, windows: Sequence[Window], groups: int) -> Value:
    """The first axis joins the batch, and each of its taps is a convolution over the others."""
    (w, *others), batch = windows, x.shape[0]
    x.draft.count(w.taps)
    x = padded(x, [w.pads if axis == 2 else (0, 0) for axis in range(x.rank)])
    terms = []
    for tap, start in enumerate(range(0, w.span, w.dilation)):
        planes = sliced(x, {2: range(start, start + w.outputs * w.stride, w.stride)})
        images = reshaped(moved_axis(planes, 2, 1), (batch * w.outputs, x.shape[1], *x.shape[3:]))
        terms.append(convolution(images, element(weights, 2, tap), others, groups))
    total = reduce(add, terms)
    return moved_axis(reshaped(total, (batch, w.outputs, *total.shape[1:])), 1, 2)


def transposed_convolution(
    x: Value, weights: Value, windows: Sequence[Window], groups: int
) -> Value:
    """The weights are [inputs, outputs of a group, taps...]. The windows are those of the
    convolution that it undoes, so their lengths are the output's."""
    require_real(x, weights)
    if groups < 1 or weights.shape[0] != x.shape[1] or x.shape[1] % groups:
        raise _unsuited(x, weights, groups)
    lengths = x.shape[2:]
    is_plain = groups == 1 and all(
        w.dilation == 1 and w.before >= 0 and w.before + w.length < n * w.stride + w.taps
        for w, n in zip(windows, lengths, strict=True)
    )
    if not is_plain or len(windows) > 2 or all(w.stride == 1 for w in windows):
        return _as_convolution(x, weights, windows, groups)
    layout, image, (rows, columns) = _as_image(x, windows)
    pairs = list(zip(windows, lengths, strict=True))
    is_same = all(w.length == n * w.stride and w.before == w.same().before for w, n in pairs)
    made = [
        w.length if is_same else max((n - 1) * w.stride + w.taps, w.before + w.length)
        for w, n in pairs
    ]
    shape = layout.shape((x.shape[0], weights.shape[1], *made))
    bias = stored(filled(x.draft, shape[-1:], 0, x.dtype))
    inputs = [x.draft.integers(shape), layout.store(moved_axis(weights, 0, 1)), image, bias]
    options: dict[str, Any] = {"stride_h": rows.stride, "stride_w": columns.stride}
    padding = SAME if is_same else VALID
    y = layout.view(
        x.draft.emit("TRANSPOSE_CONV", inputs, shape, x.dtype, padding=padding, **options)
    )
    kept = {2 + k: range(w.before, w.before + w.length) for k, w in enumerate(windows)}
    return y if is_same else sliced(y, kept)


def _spread(x: Value, axis: int, stride: int) -> Value:
    """With zeros after each index of the axis, which becomes `stride` times as long."""
    if stride == 1:
        return x
    layout = Layout.of(x, [axis])
    tensor, place = layout.store(x), layout.places[axis]
    shape = list(tensor.shape)
    width = math.prod(shape[place + 1 :])
    rows = padded(
        Value.of(stored(reshaped(Value.of(tensor), (x.size // width, width)))),
        [(0, 0), (0, (stride - 1) * width)],
    )
    shape[place] *= stride
    return layout.view(stored(reshaped(rows, shape)))


def _as_convolution(x: Value, weights: Value, windows: Sequence[Window], groups: int) -> Value:
    """Zeros go between the inputs, and the reversed weights slide over them."""
    taps, depth = weights.shape[2:], weights.shape[0] // groups
    grouped = reshaped(weights, (groups, depth, *weights.shape[1:]))
    grouped = transposed(grouped, (0, 2, 1, *range(3, grouped.rank)))
    weights = reshaped(grouped, (groups * weights.shape[1], depth, *taps))
    weights = sliced(weights, {2 + k: range(count - 1, -1, -1) for k, count in enumerate(taps)})
    plain = []
    for axis, w in enumerate(windows, 2):
        x = _spread(x, axis, w.stride)
        before, after = w.span - 1 - w.before, w.length + w.before - x.shape[axis]
        plain.append(Window(x.shape[axis], w.taps, 1, w.dilation, before, after))
    return convolution(x, weights, plain, groups)
