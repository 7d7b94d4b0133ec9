"""Works out which rows of its inputs each row of a node's output comes from.

A tensor's rows are the indices of its first axis that is longer than 1, so a row is one run of
bytes. In a 1-D signal they are the time steps.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from arenite.compiler.alignment import divide_up
from arenite.ir.graph import Node, Reach, TensorSpec
from arenite.kernels.binding import Band
from arenite.native import lib

INPUT_ROWS = "INPUT_ROWS"  # the operator of the node that stands for a row-by-row input


class Cut(NamedTuple):
    """Unit u of a node's work has the `span` rows of an operand from u * stride - before on."""

    axis: int
    rows: int
    row_bytes: int
    span: int = 1
    stride: int = 1
    before: int = 0

    def rows_for(self, units: range) -> range:
        end = (units.stop - 1) * self.stride + self.span - self.before
        first, end = (min(max(at, 0), self.rows) for at in (self.first_row(units.start), end))
        return range(first, end)

    def first_row(self, unit: int) -> int:
        return unit * self.stride - self.before


@dataclass(frozen=True)
class Sweep:
    """A node's work as a number of units, such as output rows, that can be done in turn."""

    units: int
    cuts: tuple[Cut | None, ...]  # for each input and the output; None where all of it is used

    @property
    def accumulates(self) -> bool:
        return self.cuts[-1] is None


def _row_axis(shape: Sequence[int]) -> int | None:
    return next((axis for axis, length in enumerate(shape) if length > 1), None)


def _cut(spec: TensorSpec, axis: int, *reach: int) -> Cut:
    return Cut(axis, spec.shape[axis], spec.nbytes // spec.shape[axis], *reach)


def sweep_of(tensors: Sequence[TensorSpec], node: Node, accumulates: bool) -> Sweep | None:
    """None if the node needs all of its input at once."""
    if len(node.outputs) != 1 or len(node.inputs) >= lib.ARN_MAX_PARTS:
        return None
    result = tensors[node.outputs[0]]
    given = [None if tensor is None else tensors[tensor] for tensor in node.inputs]
    source, rest = given[0] if given else result, [None] * (len(given) - 1)
    if source is None or not all(tensors[tensor].nbytes for tensor in node.tensors):
        return None
    axis, source_axis = _row_axis(result.shape), _row_axis(source.shape)
    if accumulates and source_axis is not None and source_axis < len(source.shape) - 1:
        return Sweep(source.shape[source_axis], (_cut(source, source_axis), *rest, None))
    if axis is None:
        return None
    rows, made = result.shape[axis], _cut(result, axis)
    if node.operator == INPUT_ROWS:
        return Sweep(rows, (made,))
    if node.has(lib.ARN_ELEMENTWISE | lib.ARN_JOINS) and not node.has(lib.ARN_ONE_TURN):
        return Sweep(rows, (*(_alongside(spec, result, axis, node) for spec in given), made))
    if node.report.window:
        reach = node.report.window[axis - 1] if axis in (1, 2) else Reach(span=0)
        if not _is_local(node, source, axis, reach):
            return None
        read = _cut(source, axis, reach.span, reach.stride, reach.before)
        made = _cut(result, axis, reach.repeats, reach.repeats)
        return Sweep(divide_up(rows, reach.repeats), (read, *rest, made))
    if node.has(lib.ARN_WEIGHTED) and source_axis is not None and axis < len(result.shape) - 1:
        alike = source.shape[source_axis] == rows and source_axis < len(source.shape) - 1
        # A dense layer cuts its input by the weights' depth, whatever the shapes declare.
        depth = tensors[node.tensors[1]].shape[-1]
        if alike and math.prod(source.shape[source_axis + 1 :]) % depth == 0:
            return Sweep(rows, (_cut(source, source_axis), *rest, made))
    return None


def _alongside(spec: TensorSpec | None, result: TensorSpec, axis: int, node: Node) -> Cut | None:
    """The operands of an element-wise node line up at their last axes, and may be broadcast."""
    if spec is None:
        return None
    own = axis if node.has(lib.ARN_JOINS) else axis + len(spec.shape) - len(result.shape)
    return _cut(spec, own) if own >= 0 and spec.shape[own] > 1 else None


def _is_local(node: Node, source: TensorSpec, axis: int, reach: Reach) -> bool:
    """Tuned kernels do not take a band that is all padding."""
    all_padding = node.has(lib.ARN_WINDOWED) and max(reach.before, reach.after) >= reach.span
    return reach.span > 0 and math.prod(source.shape[:axis]) == 1 and not all_padding


def cut_down(
    tensors: Sequence[TensorSpec], node: Node, sweep: Sweep, units: range
) -> tuple[list[TensorSpec], Node, Band]:
    """The node that does just these units, with its own list of tensors, and its band."""
    specs: list[TensorSpec] = []
    numbers: list[int | None] = []
    for tensor, cut in zip((*node.inputs, *node.outputs), sweep.cuts, strict=True):
        numbers.append(None if tensor is None else len(specs))
        if tensor is not None:
            spec = replace(tensors[tensor], flexible=False)
            if cut:
                shape = list(spec.shape)
                shape[cut.axis] = len(cut.rows_for(units))
                spec = replace(spec, shape=tuple(shape), data=None)
            specs.append(spec)
    cuts = [cut for cut in sweep.cuts if cut]
    read, made = cuts[0], cuts[-1]
    band = Band(
        read.axis,
        read.rows,
        made.rows,
        read.rows_for(units).start,
        made.rows_for(units).start,
        any(cut.row_bytes % 4 for cut in cuts),
    )
    return specs, replace(node, inputs=tuple(numbers[:-1]), outputs=(len(specs) - 1,)), band


def geometry(sweep: Sweep, units: range) -> tuple[int, ...]:
    """Bands for which this is equal have the same parameters."""
    found = [units.start <= 0, units.stop >= sweep.units] if sweep.accumulates else []
    cuts = [(cut.rows_for(units), cut.first_row(units.start)) for cut in sweep.cuts if cut]
    return (*found, *(n for rows, first in cuts for n in (len(rows), rows.start - first)))
