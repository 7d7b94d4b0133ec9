"""Arrays whose axes need not be in the order of their memory.

Transposing or reshaping a Value adds no step. Data moves only when an operator needs an order that
the memory does not have. That is how a channels-first model comes to run with its channels last.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from arenite.arrays import Array
from arenite.errors import InputError
from arenite.frontends.onnx.building.draft import Draft, Step, Tensor, require_within_limits
from arenite.ir.graph import Quantization, Shape

_MOST_TRANSPOSED_AXES = 4  # beyond which a TRANSPOSE first merges those that stay together


@dataclass(frozen=True, eq=False)
class Value:
    """The tensor's memory is seen as having the shape `dims`. Each axis of the value is made of
    some of those, the slowest first. An axis of length 1 may have none."""

    tensor: Tensor
    dims: Shape
    axes: tuple[tuple[int, ...], ...]
    unexpanded: "Value | None" = None  # what it is a broadcast of
    parts: tuple["Value", ...] = ()  # what it was joined from...
    seam: int = 0  # ...and along which axis
    rounded: tuple["Value", float, int] | None = None  # what it is the codes of, and on which grid

    @staticmethod
    def of(tensor: Tensor) -> "Value":
        return Value(tensor, tensor.shape, tuple((k,) for k in range(len(tensor.shape))))

    @property
    def shape(self) -> Shape:
        return tuple(math.prod(self.dims[k] for k in axis) for axis in self.axes)

    @property
    def rank(self) -> int:
        return len(self.axes)

    @property
    def size(self) -> int:
        return math.prod(self.dims)

    @property
    def dtype(self) -> str:
        return self.tensor.dtype

    @property
    def draft(self) -> Draft:
        return self.tensor.draft

    @property
    def data(self) -> Array | None:
        """A constant's, which is always in the order of its axes."""
        return self.tensor.data

    @property
    def order(self) -> list[int]:
        """The dims that are longer than 1, as the axes run through them."""
        return [k for axis in self.axes for k in axis if self.dims[k] != 1]

    @property
    def is_row_major(self) -> bool:
        return self.order == sorted(self.order)

    def axis(self, given: int) -> int:
        return checked_axis(given, self.rank)

    def holding(self, tensor: Tensor) -> "Value":
        """The same view of another tensor of the same shape."""
        return Value(tensor, self.dims, self.axes)


def checked_axis(given: int, rank: int) -> int:
    if not -rank <= given < rank:
        raise InputError(f"it names axis {given} of a tensor of rank {rank}. Export it again.")
    return given % rank


def constant(draft: Draft, data: Any, dtype: str | None = None) -> Value:
    return Value.of(draft.constant(np.asarray(data, dtype)))


def filled(draft: Draft, shape: Sequence[int], fill: Any, dtype: str) -> Value:
    return expanded(constant(draft, fill, dtype), shape)


def rearranged(x: Value, move: Callable[[Array], Array]) -> Value:
    """For a constant. The scales that it was stored with move along."""
    assert x.data is not None
    data, scales = move(x.data), None if x.tensor.scales is None else move(x.tensor.scales)
    return Value.of(x.draft.constant(data, scales, is_view=np.may_share_memory(data, x.data)))


def transposed(x: Value, permutation: Sequence[int]) -> Value:
    if sorted(permutation) != list(range(x.rank)):
        raise InputError(f"{list(permutation)} is no order of {x.rank} axes. Export it again.")
    if x.data is not None:
        return rearranged(x, lambda data: data.transpose(permutation))
    return Value(x.tensor, x.dims, tuple(x.axes[k] for k in permutation))


def moved_axis(x: Value, source: int, destination: int) -> Value:
    order = list(range(x.rank))
    order.insert(x.axis(destination), order.pop(x.axis(source)))
    return transposed(x, order)


def reshaped(x: Value, shape: Sequence[int]) -> Value:
    shape = tuple(shape)
    require_within_limits(shape, x.dtype)
    if math.prod(shape) != x.size:
        raise InputError(
            f"a tensor of shape {list(x.shape)} cannot become one of {list(shape)}. "
            "Check the inputs' shapes."
        )
    if shape == x.shape:
        return x
    if x.data is not None:
        return rearranged(x, lambda data: data.reshape(shape))
    if _without_ones(shape) == _without_ones(x.shape):
        return _with_other_ones(x, shape)
    return _regrouped(x, shape) or reshaped(Value.of(stored(x)), shape)


def with_rank(x: Value, rank: int) -> Value:
    """With leading axes of length 1, as broadcasting adds them."""
    return reshaped(x, (1,) * (rank - x.rank) + x.shape)


def without_axes(x: Value, axes: Sequence[int]) -> Value:
    return reshaped(x, [length for axis, length in enumerate(x.shape) if axis not in axes])


def expanded(x: Value, shape: Sequence[int]) -> Value:
    """Broadcasts it. An operator that broadcasts anyway will read the original."""
    shape = np.broadcast_shapes(x.shape, tuple(shape))
    require_within_limits(shape, x.dtype)
    x = with_rank(x, len(shape))
    if shape == x.shape:
        return x
    if x.data is not None:
        wide = rearranged(x, lambda data: np.broadcast_to(data, shape))
    else:
        sizes = x.draft.integers(shape)
        wide = Value.of(x.draft.emit("BROADCAST_TO", [stored(x), sizes], shape))
    return Value(wide.tensor, wide.dims, wide.axes, x)


def relabeled(x: Value, quantization: Quantization | None) -> Value:
    """The same integers, with another meaning."""
    if x.tensor.quantization == quantization:
        return x
    copy = copied(x.tensor)
    copy.quantization = quantization
    return x.holding(copy)


def copied(tensor: Tensor) -> Tensor:
    draft = tensor.draft
    copy = draft.tensor(tensor.shape, tensor.dtype, like=tensor)
    return draft.add(Step("RESHAPE", [tensor, draft.integers(tensor.shape)], [copy]))[0]


def stored(x: Value) -> Tensor:
    """A tensor with the value's own shape and order."""
    if x.is_row_major:
        return _with_shape(x.tensor, x.shape)
    dims, order = x.dims, x.order
    if dims != x.tensor.shape or len(dims) > _MOST_TRANSPOSED_AXES:
        dims, axes = _from_runs([[run] for run in _runs(x)])
        order = [k for (k,) in axes]
    ones = [k for k, length in enumerate(dims) if length == 1]
    if len(dims) == x.rank and _without_ones(x.shape) == [dims[k] for k in order]:
        permutation = [(ones if length == 1 else order).pop(0) for length in x.shape]
    else:
        permutation = ones + order
    inputs = [_with_shape(x.tensor, dims), x.draft.integers(permutation)]
    return _with_shape(x.draft.emit("TRANSPOSE", inputs, [dims[k] for k in permutation]), x.shape)


def _with_shape(tensor: Tensor, shape: Shape) -> Tensor:
    step = tensor.made_by("RESHAPE")
    if step and tensor.shape != shape and step.inputs[0].quantization == tensor.quantization:
        tensor = step.inputs[0]
    if tensor.shape == shape:
        return tensor
    return tensor.draft.emit("RESHAPE", [tensor, tensor.draft.integers(shape)], shape)


def _without_ones(shape: Sequence[int]) -> list[int]:
    return [length for length in shape if length != 1]


def _with_other_ones(x: Value, shape: Shape) -> Value:
    """Axes of length 1 come or go. Those that stay keep their places in memory."""
    old = list(zip(x.shape, x.axes, strict=True))
    axes = []
    for length in shape:
        while length != 1 and old[0][0] == 1:
            old.pop(0)
        axes.append(old.pop(0)[1] if old and old[0][0] == length else ())
    return Value(x.tensor, x.dims, tuple(axes))


_Run = tuple[int, int]  # a count of elements, and the stride between them


def _runs(x: Value) -> list[_Run]:
    """The fewest nested loops that visit its elements in order."""
    runs: list[_Run] = []
    for k in x.order:
        count, stride = x.dims[k], math.prod(x.dims[k + 1 :])
        if runs and runs[-1][1] == count * stride:
            count *= runs.pop()[0]
        runs.append((count, stride))
    return runs


def _from_runs(axes: list[list[_Run]]) -> tuple[Shape, tuple[tuple[int, ...], ...]]:
    runs = sorted((run for axis in axes for run in axis), key=lambda run: -run[1])
    return tuple(count for count, _ in runs), tuple(tuple(map(runs.index, a)) for a in axes)


def _regrouped(x: Value, shape: Shape) -> Value | None:
    """None if a new axis would end in the middle of a run."""
    runs, groups = _runs(x), []
    for length in shape:
        group: list[_Run] = []
        while length > 1:
            count, stride = runs.pop(0)
            taken = min(count, length)
            if count % taken or length % taken:
                return None
            if taken < count:
                runs.insert(0, (count // taken, stride))
            group.append((taken, stride * count // taken))
            length //= taken
        groups.append(group)
    dims, axes = _from_runs(groups)
    if list(dims) == _without_ones(x.tensor.shape):  # then the tensor's own shape saves a RESHAPE
        places = [k for k, length in enumerate(x.tensor.shape) if length != 1]
        dims, axes = x.tensor.shape, tuple(tuple(places[k] for k in axis) for axis in axes)
    return Value(x.tensor, dims, axes)
