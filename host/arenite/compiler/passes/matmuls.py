"""Turns a BATCH_MATMUL by one constant matrix into a FULLY_CONNECTED, whose kernels pack their
weights ahead of time."""

import math
from dataclasses import replace

from arenite.compiler.passes.editor import Editor
from arenite.ir.graph import Node
from arenite.ir.options import option, zeros


def rewrite(editor: Editor) -> list[Node]:
    return [
        (_as_dense(editor, node) or node) if node.operator == "BATCH_MATMUL" else node
        for node in editor.subgraph.nodes
    ]


def _as_dense(editor: Editor, node: Node) -> Node | None:
    left, right, result = node.tensors
    spec, values = editor.tensors[right], editor.values(right)
    if values is None or math.prod(spec.shape[:-2]) != 1 or option(node, "adj_x"):
        return None
    if len(editor.tensors[result].shape) != len(editor.tensors[left].shape):
        return None
    matrix = values.reshape(spec.shape[-2:])
    if not option(node, "adj_y"):
        matrix = matrix.T
    weights = editor.rearranged(
        right,
        shape=matrix.shape,
        data=editor.encoded(right, matrix),
        quantization=spec.quantization and replace(spec.quantization, axis=0),
    )
    asymmetric = option(node, "asymmetric_quantize_inputs")
    dense = replace(
        node,
        operator="FULLY_CONNECTED",
        inputs=(left, weights),
        options=zeros("FULLY_CONNECTED")
        | {"keep_num_dims": 1, "asymmetric_quantize_inputs": asymmetric},
    )
    return editor.checked(dense) if editor.may_change(node) and editor.may_change(dense) else None
