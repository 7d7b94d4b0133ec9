"""Turns SPACE_TO_BATCH_ND, a convolution and BATCH_TO_SPACE_ND back into one dilated convolution.

That is how TensorFlow spells a dilation. Along one axis, it also reshapes the rows into an image
before the convolution, and back after it.
"""

from dataclasses import replace

import numpy as np

from arenite.compiler.passes.editor import Editor
from arenite.ir.graph import Node
from arenite.ir.operators import VALID
from arenite.ir.options import option
from arenite.native import lib


def rewrite(editor: Editor) -> list[Node]:
    replaced: dict[int, list[Node]] = {}  # by the identity of a node
    for node in editor.subgraph.nodes:
        run = _run_from(editor, node) if node.operator == "SPACE_TO_BATCH_ND" else []
        if run and (made := _dilated(editor, run)):
            replaced |= {id(old): [] for old in run} | {id(run[-1]): made}
    return [new for node in editor.subgraph.nodes for new in replaced.get(id(node), [node])]


def _run_from(editor: Editor, first: Node) -> list[Node]:
    """Up to the BATCH_TO_SPACE_ND, if nothing else reads what lies between."""
    run = [first]
    while run[-1].operator != "BATCH_TO_SPACE_ND":
        if len(run) > 4 or not (reader := editor.only_reader(run[-1])):
            return []
        run.append(reader)
    return run if all(map(editor.may_change, run)) else []


def _dilated(editor: Editor, run: list[Node]) -> list[Node] | None:
    first, *middle, last = run
    convolution, *others = [node for node in middle if not node.has(lib.ARN_VIEW)] or [first]
    blocks, again = (editor.values(node.inputs[1]) for node in (first, last))
    paddings, crops = (editor.values(node.inputs[2]) for node in (first, last))
    if others or not convolution.has(lib.ARN_WINDOWED) or not convolution.has(lib.ARN_WEIGHTED):
        return None
    if blocks is None or again is None or paddings is None or crops is None:
        return None
    names = ("stride_h", "stride_w", "dilation_h_factor", "dilation_w_factor")
    plain = {option(convolution, name) for name in names} == {1}
    source, result = first.tensors[0], last.outputs[0]
    read, made = convolution.tensors[0], convolution.outputs[0]
    if (
        not np.array_equal(blocks, again)
        or not paddings.shape == crops.shape == (blocks.size, 2)
        or blocks.shape not in ((1,), (2,))
        or not (plain and option(convolution, "padding") == VALID and (paddings >= crops).all())
        or not (editor.alike(source, read) and editor.alike(made, result))
        or not editor.alike(source, first.outputs[0])
        or not editor.has_finite_weights(convolution)
        or 0 in editor.tensors[source].shape
    ):
        return None
    for axis in (1, 2) if len(blocks) == 1 else (None,):  # of the image, that a reshape has added

        def image(tensor: int, axis: int | None = axis) -> tuple[int, ...]:
            shape = editor.tensors[tensor].shape
            return shape if axis is None else (*shape[:axis], 1, *shape[axis:])

        shapes = editor.tensors[read].shape, editor.tensors[made].shape
        if shapes != (image(first.outputs[0]), image(last.tensors[0])):
            continue
        factors, amounts = blocks.tolist(), (paddings - crops).tolist()
        if axis is not None:
            factors.insert(axis - 1, 1)
            amounts.insert(axis - 1, [0, 0])
        assert not isinstance(convolution.options, bytes)
        before = editor.rearranged(source, shape=image(source))
        after = editor.rearranged(result, shape=image(result))
        dilated = replace(
            convolution,
            inputs=(before, *convolution.inputs[1:]),
            outputs=(after,),
            options={**convolution.options, **dict(zip(names[2:], factors, strict=True))},
            padding=(*amounts[0], *amounts[1]),
        )
        if checked := editor.checked(dilated):
            return [
                editor.reshape(source, before, first),
                checked,
                editor.reshape(after, result, last),
            ]
    return None
