"""Slices, joins, pads and gathers, each in the layout that its operand already has."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from arenite.errors import InputError
from arenite.frontends.onnx.building.arithmetic import add, binary, cast, mul, uniform
from arenite.frontends.onnx.building.draft import require_within_limits
from arenite.frontends.onnx.building.layouts import Layout
from arenite.frontends.onnx.building.values import (
    Value,
    constant,
    rearranged,
    relabeled,
    reshaped,
    stored,
    without_axes,
)

Pads = Sequence[tuple[int, int]]  # before and after each axis


def sliced(x: Value, kept: Mapping[int, range]) -> Value:
    """`kept` gives the indices to keep along some of the axes."""
    ranges = [kept.get(axis, range(length)) for axis, length in enumerate(x.shape)]
    ranges = [r if len(r) > 1 else range(r.start, r.start + len(r)) for r in ranges]
    shape = tuple(map(len, ranges))
    if ranges == [range(length) for length in x.shape]:
        return x
    if 0 in shape:
        return constant(x.draft, np.zeros(shape, x.dtype))
    if x.data is not None:
        index = tuple(slice(r.start, None if r.stop < 0 else r.stop, r.step) for r in ranges)
        return rearranged(x, lambda data: data[index])
    if found := _from_final_state(x, ranges) or _from_one_part(x, ranges):
        return found
    layout, integers = Layout.of(x), x.draft.integers
    ranges, shape = layout.arrange(ranges, range(1)), layout.shape(shape)
    inputs = [layout.store(x), integers([r.start for r in ranges])]
    if all(r.step == 1 for r in ranges):
        return layout.view(x.draft.emit("SLICE", [*inputs, integers(shape)], shape))
    ends = [r[-1] + (1 if r.step > 0 else -1) for r in ranges]
    inputs += [integers(ends), integers([r.step for r in ranges])]
    to_the_start = sum(1 << k for k, end in enumerate(ends) if end < 0)
    return layout.view(x.draft.emit("STRIDED_SLICE", inputs, shape, end_mask=to_the_start))


def _from_final_state(x: Value, ranges: list[range]) -> Value | None:
    """A slice that takes only the last time of a recurrent layer's sequence reads its state."""
    if x.tensor not in x.draft.final_states or x.dims != x.tensor.shape or (0,) not in x.axes:
        return None
    (time, state), axis = x.draft.final_states[x.tensor], x.axes.index((0,))
    if ranges[axis] != range(time, time + 1):
        return None
    rest = {k: r for k, r in enumerate(ranges) if k != axis}
    return sliced(Value(state, (1, *x.dims[1:]), x.axes), rest)


def _from_one_part(x: Value, ranges: list[range]) -> Value | None:
    """A slice of a concatenation that takes just one of its parts needs no concatenation."""
    start = 0
    for part in x.parts:
        end = start + part.shape[x.seam]
        if ranges[x.seam] == range(start, end):
            return sliced(part, {k: r for k, r in enumerate(ranges) if k != x.seam})
        start = end
    return None


def element(x: Value, axis: int, index: int) -> Value:
    """One index of an axis, without that axis."""
    return without_axes(sliced(x, {axis: range(index, index + 1)}), [axis])


def joined(parts: Sequence[Value], axis: int) -> Value:
    first, draft = parts[0], parts[0].draft
    if len({(x.dtype, x.rank, x.shape[:axis], x.shape[axis + 1 :]) for x in parts}) > 1:
        found = ", ".join(f"{x.dtype}{list(x.shape)}" for x in parts[:8])
        raise InputError(f"{found} cannot be joined along axis {axis}. Check the inputs' shapes.")
    shape = (*first.shape[:axis], sum(x.shape[axis] for x in parts), *first.shape[axis + 1 :])
    require_within_limits(shape, first.dtype)
    if all(x.data is not None for x in parts):
        return constant(draft, np.concatenate([np.asarray(x.data) for x in parts], axis))
    parts = [x for x in parts if x.size]
    if len(parts) == 1:
        return parts[0]
    if len({x.tensor.quantization for x in parts}) > 1:
        parts = [relabeled(x, None) for x in parts]
    lead = max(parts, key=lambda x: (x.data is None, not x.is_row_major, x.size))
    layout = Layout.of(lead, [axis])
    inputs = [layout.store(x) for x in parts]
    place = layout.places[axis]
    whole = layout.view(draft.emit("CONCATENATION", inputs, layout.shape(shape), axis=place))
    return replace(whole, parts=tuple(parts), seam=axis)


def stacked(parts: Sequence[Value], axis: int) -> Value:
    return joined([reshaped(x, (*x.shape[:axis], 1, *x.shape[axis:])) for x in parts], axis)


def padded(x: Value, pads: Pads, fill: Value | None = None) -> Value:
    """With zeros by default. A negative amount crops."""
    require_within_limits(shape := _padded_shape(x, pads), x.dtype)
    sides = enumerate(zip(x.shape, pads, strict=True))
    x = sliced(x, {k: range(max(-a, 0), n - max(-b, 0)) for k, (n, (a, b)) in sides})
    added = np.subtract(shape, x.shape).tolist()
    befores = [min(max(before, 0), most) for (before, _), most in zip(pads, added, strict=True)]
    pads = [(before, total - before) for before, total in zip(befores, added, strict=True)]
    if not np.any(pads):
        return x
    number = 0 if fill is None else uniform(fill.tensor)
    if x.data is not None and number is not None:
        return constant(x.draft, np.pad(x.data, pads, constant_values=number))
    x = relabeled(x, None)  # or the fill would be a code, and PAD's the zero point
    if fill is None or number == 0:
        return _padding("PAD", x, pads)
    return _padding("PADV2", x, pads, reshaped(fill, ()))


def mirrored(x: Value, pads: Pads, repeats_edge: bool) -> Value:
    return _padding("MIRROR_PAD", x, pads, mode=int(repeats_edge))


def _padded_shape(x: Value, pads: Pads) -> list[int]:
    return [length + sum(pad) for length, pad in zip(x.shape, pads, strict=True)]


def _padding(operator: str, x: Value, pads: Pads, *fill: Value, **options: Any) -> Value:
    layout = Layout.of(x, [axis for axis, pad in enumerate(pads) if any(pad)])
    inputs = [layout.store(x), x.draft.integers(layout.arrange(pads, (0, 0))), *map(stored, fill)]
    shape = layout.shape(_padded_shape(x, pads))
    return layout.view(x.draft.emit(operator, inputs, shape, **options))


def from_the_start(indices: Value, length: int) -> Value:
    """Indices with none negative, where those count from the end of an axis of that length."""
    if indices.dtype not in ("int32", "int64"):
        raise InputError(f"its indices are {indices.dtype}; they need to be int32 or int64.")
    if indices.data is not None and ((indices.data < -length) | (indices.data >= length)).any():
        raise InputError(f"it has an index outside an axis of {length}. Check the inputs' shapes.")
    source = indices.tensor
    while step := source.made_by("CAST"):
        source = step.inputs[0]
    search = source.made_by("ARG_MAX", "ARG_MIN", "TOPK_V2")  # whose last output is a position
    if (search and source is search.outputs[-1]) or source.dtype == "uint8":
        return indices
    return add(indices, mul(cast(binary("LESS", indices, 0), indices.dtype), length))


def gathered(x: Value, indices: Value, axis: int) -> Value:
    """The indices count from the start."""
    shape = (*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :])
    require_within_limits(shape, x.dtype)
    if (known := indices.data) is not None:
        if x.data is not None:
            return rearranged(x, lambda data: np.asarray(data.take(known, axis), data.dtype))
        if (run := _as_range(known.ravel().tolist())) is not None:
            return reshaped(sliced(x, {axis: run}), shape)
        indices = cast(indices, "int32")
    elif (step := indices.tensor.made_by("CAST")) and step.inputs[0].dtype == "int32":
        indices = indices.holding(step.inputs[0])
    layout = Layout.of(x, [axis])
    inputs = [layout.store(x), stored(reshaped(indices, [indices.size]))]
    flat = layout.shape((*x.shape[:axis], indices.size, *x.shape[axis + 1 :]))
    result = x.draft.emit("GATHER", inputs, flat, axis=layout.places[axis])
    return reshaped(layout.view(result), shape)


def _as_range(indices: list[int]) -> range | None:
    if not indices:
        return range(0)
    step = indices[1] - indices[0] if len(indices) > 1 else 1
    run = range(indices[0], indices[0] + step * len(indices), step or 1)
    return run if len(run) == len(indices) and list(run) == indices else None


def updated(x: Value, update: Value, start: Value) -> Value:
    """A copy in which the box at `start` is replaced."""
    inputs = [stored(x), stored(update), stored(start)]
    return Value.of(x.draft.emit("DYNAMIC_UPDATE_SLICE", inputs, x.shape))
