"""Says of a node whether each row of its result comes from a few rows of its inputs, and which.

Here a row is one index of the axis that time runs along. A node that has no rule runs whole.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from arenite.compiler.passes.editor import Editor
from arenite.ir.graph import ELEMENT_BYTES, Node, Reach, Shape, TensorSpec
from arenite.ir.operators import VALID
from arenite.ir.options import named_options, option, zeros
from arenite.native import lib

_ROW_BY_ROW = Reach()


class Rows(NamedTuple):
    """A tensor's memory as some blocks of `length` rows each. There is a block for each index of
    the axes before time, so most tensors have one."""

    blocks: int
    length: int


class Read(NamedTuple):
    """Where time is in an input. After a RESHAPE, each index of that axis may be several rows."""

    axis: int
    merged: int


def find_time(shape: Shape, rows: Rows) -> Read | None:
    for axis, length in enumerate(shape):
        if length > 1 and math.prod(shape[:axis]) == rows.blocks and rows.length % length == 0:
            return Read(axis, rows.length // length)
    return None


class Edges(NamedTuple):
    """What a run of output rows reads: padding, then rows that exist, then padding."""

    before: int
    rows: int
    after: int


@dataclass(frozen=True)
class Rule:
    axis: int | None  # of time in the outputs; None if they are one row, and have no such axis
    reach: Reach = _ROW_BY_ROW
    # Gives the node's options and constants for such a run, if they differ from the whole node's.
    adapt: Callable[[Edges], Node] | None = None


def rule_for(editor: Editor, node: Node, reads: Mapping[int, Read]) -> Rule | None:
    """`reads` has the inputs that are not constant, by their positions."""
    specs = [editor.tensors[tensor] for tensor in node.outputs]
    specs += [editor.tensors[node.inputs[position] or 0] for position in reads]
    if (
        not editor.may_change(node)
        or editor.is_users(node)
        or not all(spec.dtype in ELEMENT_BYTES and spec.nbytes for spec in specs)
        or any(spec.per_channel for spec in specs)
        or _may_fail(node, specs[-1])
    ):
        return None
    if node.has(lib.ARN_ELEMENTWISE):
        return _elementwise(editor, node, reads)
    if node.operator == "CONCATENATION":
        return _joined(editor, node, reads)
    if len(reads) > 1:
        return None
    ((position, read),) = reads.items()
    if node.operator in ("SPLIT", "SPLIT_V"):
        return _split(editor, node, position, read.axis)
    rule = _window if node.has(lib.ARN_WINDOWED) else _BY_OPERATOR.get(node.operator)
    return rule(editor, node, read.axis) if rule and position == 0 else None


def _may_fail(node: Node, source: TensorSpec) -> bool:
    """Some operators refuse some integers, and rows before a recording's start may hold any."""
    if source.dtype == "float32":
        return False
    if node.operator == "RSQRT":
        return bool(source.zero_point > np.iinfo(source.dtype).min)
    return node.operator in ("DIV", "FLOOR_DIV", "FLOOR_MOD", "POW")


def _shape(editor: Editor, tensor: int | None) -> Shape:
    return () if tensor is None else editor.tensors[tensor].shape


def _integers(editor: Editor, node: Node, position: int) -> list[int]:
    return [int(value) for value in np.ravel(np.asarray(editor.values(node.inputs[position])))]


def _elementwise(editor: Editor, node: Node, reads: Mapping[int, Read]) -> Rule | None:
    """Operands line up at their last axes. A constant that varies with time ends the sliding."""
    result = _shape(editor, node.outputs[0])
    from_the_end = {read.axis - len(_shape(editor, node.inputs[i])) for i, read in reads.items()}
    axis = from_the_end.pop()
    constants = (
        _shape(editor, tensor)
        for position, tensor in enumerate(node.inputs)
        if position not in reads and node.operator != "TABLE"
    )
    if from_the_end or any(len(shape) >= -axis and shape[axis] > 1 for shape in constants):
        return None
    return Rule(axis + len(result))


def _joined(editor: Editor, node: Node, reads: Mapping[int, Read]) -> Rule | None:
    axes, rank = {read.axis for read in reads.values()}, len(_shape(editor, node.outputs[0]))
    if len(axes) > 1 or len(reads) < len(node.inputs) or option(node, "axis") % rank in axes:
        return None
    return Rule(axes.pop())


def _split(editor: Editor, node: Node, position: int, axis: int) -> Rule | None:
    length = _shape(editor, node.inputs[position])[axis]
    along_time = any(_shape(editor, part)[axis] != length for part in node.outputs)
    return None if along_time or len(node.outputs) == 1 else Rule(axis)


def _window(editor: Editor, node: Node, axis: int) -> Rule | None:
    window = (editor.checked(node) or node).report.window  # with any PAD that has been fused
    if not window or axis == 3:
        return None
    if axis == 0:
        return Rule(axis)
    reach = window[axis - 1]
    if max(reach.before, reach.after) >= reach.span:  # some windows would be all padding
        return None

    def adapt(edges: Edges) -> Node:
        padding = [(each.before, each.after) for each in window]
        padding[axis - 1] = edges.before, edges.after
        options = {**named_options(node), "padding": VALID}
        return replace(node, options=options, padding=(*padding[0], *padding[1]))

    return Rule(axis, reach, adapt)


def _on_the_last_axis(editor: Editor, node: Node, axis: int) -> Rule | None:
    return Rule(axis) if axis < len(_shape(editor, node.inputs[0])) - 1 else None


def _dense(editor: Editor, node: Node, axis: int) -> Rule | None:
    """It cuts its input by the weights' depth, whatever the shapes declare."""
    source, result = _shape(editor, node.inputs[0]), _shape(editor, node.outputs[0])
    made = find_time(result[:-1], Rows(math.prod(source[:axis]), source[axis]))
    whole_vectors = math.prod(source[axis + 1 :]) % _shape(editor, node.inputs[1])[-1] == 0
    return Rule(made.axis) if made and made.merged == 1 and whole_vectors else None


def _matrix_product(editor: Editor, node: Node, axis: int) -> Rule | None:
    source, weights = (editor.tensors[tensor] for tensor in node.tensors[:2])
    hybrid = source.dtype == "float32" and "int" in weights.dtype
    if hybrid or option(node, "adj_x") or len(weights.shape) > len(source.shape):
        return None
    return _on_the_last_axis(editor, node, axis) if math.prod(weights.shape[:-2]) == 1 else None


def _reduction(editor: Editor, node: Node, axis: int) -> Rule | None:
    rank = len(_shape(editor, node.inputs[0]))
    reduced = {each % rank for each in _integers(editor, node, 1)}
    if axis in reduced:
        return None
    keeps_axes = len(_shape(editor, node.outputs[0])) == rank
    return Rule(axis if keeps_axes else axis - sum(each < axis for each in reduced))


def _transpose(editor: Editor, node: Node, axis: int) -> Rule | None:
    order = _integers(editor, node, 1)
    return Rule([each % len(order) for each in order].index(axis))


def _pad(editor: Editor, node: Node, axis: int) -> Rule | None:
    paddings = np.array(_integers(editor, node, 1), np.int32).reshape(-1, 2)

    def adapt(edges: Edges) -> Node:
        amounts = paddings.copy()
        amounts[axis] = edges.before, edges.after
        return replace(node, inputs=(node.inputs[0], editor.constant(amounts), *node.inputs[2:]))

    return Rule(axis, Reach(1, 1, *paddings[axis].tolist()), adapt)


def _cropped(
    editor: Editor, node: Node, axis: int, kept: list[range], dropped: int = 0
) -> Rule | None:
    """For a slice of these indices of each axis. `dropped` has a bit for each axis that goes."""
    if any(indices.step < 0 for indices in kept):
        return None
    time = kept[axis]

    def adapt(edges: Edges) -> Node:
        cut = [*kept[:axis], range(0, edges.rows, time.step), *kept[axis + 1 :]]
        bounds = np.array([(each.start, each.stop, each.step) for each in cut], np.int32).T
        options = zeros("STRIDED_SLICE") | {"shrink_axis_mask": dropped}
        inputs = (node.inputs[0], *map(editor.constant, bounds))
        return replace(node, operator="STRIDED_SLICE", inputs=inputs, options=options)

    earlier = (dropped & (1 << axis) - 1).bit_count()
    made = None if dropped >> axis & 1 else axis - earlier
    return Rule(made, Reach(1, time.step, -time.start), adapt)


def _slice(editor: Editor, node: Node, axis: int) -> Rule | None:
    starts, sizes = _integers(editor, node, 1), _shape(editor, node.outputs[0])
    kept = [range(start, start + size) for start, size in zip(starts, sizes, strict=True)]
    return _cropped(editor, node, axis, kept)


def _strided_slice(editor: Editor, node: Node, axis: int) -> Rule | None:
    options, shape = named_options(node), _shape(editor, node.inputs[0])
    starts, stops, steps = (_integers(editor, node, position) for position in (1, 2, 3))
    if len(starts) != len(shape) or any(
        options[name] for name in ("ellipsis_mask", "new_axis_mask", "offset")
    ):
        return None
    kept, dropped = [], options["shrink_axis_mask"] & (1 << len(shape)) - 1
    for each, length in enumerate(shape):
        start = None if options["begin_mask"] >> each & 1 else starts[each]
        stop = None if options["end_mask"] >> each & 1 else stops[each]
        if dropped >> each & 1:
            kept.append(range(length)[start:][:1])
        else:
            kept.append(range(length)[start : stop : steps[each]])
    return _cropped(editor, node, axis, kept, dropped) if min(steps) > 0 else None


def _gather(editor: Editor, node: Node, axis: int) -> Rule | None:
    """Of one index, which is how exporters take a sequence's last step."""
    shape, rank = _shape(editor, node.inputs[0]), len(_shape(editor, node.inputs[1]))
    index, *others = _integers(editor, node, 1)
    along = option(node, "axis") % len(shape)
    if others or rank > 1 or option(node, "batch_dims") or not 0 <= index < shape[along]:
        return None
    kept = [range(length) for length in shape]
    kept[along] = range(index, index + 1)
    return _cropped(editor, node, axis, kept, 1 << along if rank == 0 else 0)


_BY_OPERATOR: dict[str, Callable[[Editor, Node, int], Rule | None]] = {
    **dict.fromkeys(("SOFTMAX", "LOG_SOFTMAX", "L2_NORMALIZATION"), _on_the_last_axis),
    **dict.fromkeys(("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "ARG_MAX", "ARG_MIN"), _reduction),
    **dict.fromkeys(("PAD", "PADV2"), _pad),
    "FULLY_CONNECTED": _dense,
    "BATCH_MATMUL": _matrix_product,
    "TRANSPOSE": _transpose,
    "SLICE": _slice,
    "STRIDED_SLICE": _strided_slice,
    "GATHER": _gather,
}
