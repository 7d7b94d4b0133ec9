"""Evens out raw channels ahead of the layer that reads them.

If a model's normaliser was folded into its first layer, that layer's weights differ as widely as
its input's channels do. More bits for the input are then not enough, since int8 ruins the weights.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from arenite.arrays import Array
from arenite.ir.graph import Node
from arenite.ir.linear import LINEAR
from arenite.quantizer.design import Choice, Design
from arenite.quantizer.editing import Editor, key, new_node, operand, values_of, with_input
from arenite.quantizer.equalising import rescaled
from arenite.quantizer.extremes import UNEVEN
from arenite.quantizer.layers import is_linear


def with_balanced_inputs(design: Design) -> Design:
    """Puts a MUL before each such layer that was given int16, which it may then no longer need."""
    graph, observed, wider = design.graph, design.observed, dict(design.wider)
    extremes, examples = dict(observed.extremes), dict(observed.examples)
    raw = set(graph.main.inputs)
    for node in design.nodes:
        if design.keeps_codes(node) and raw.intersection(node.inputs):
            raw.update(node.outputs)

    def balance(editor: Editor, node: Node) -> Sequence[Node] | None:
        if not is_linear(graph.tensors, node) or design.precision(node) != "int16":
            return None
        position = LINEAR[node.operator].source
        source, depth = operand(node, position), graph.tensors[operand(node, 1)].shape[-1]
        if source not in raw or key(node) not in examples or extremes[source].unevenness < UNEVEN:
            return None
        factors: Array = (1 / extremes[source].spans).astype(np.float32)
        if node.operator == "FULLY_CONNECTED" and depth % len(factors):
            return None
        balanced, constant = editor.like(source, "balanced"), editor.constant(factors)
        extremes[balanced] = extremes[source].scaled(factors)
        examples[balanced] = [examples[key(node)][position], values_of(editor.tensors[constant])]
        ratio = f"{extremes[source].unevenness:,.0f}-fold"
        wider[balanced] = Choice(
            "int16", f"it evens out the input's channels, which differ {ratio}"
        )
        wider.pop(key(node), None)
        layer = rescaled(editor, with_input(node, position, balanced), {balanced: factors})
        return [new_node("MUL", [source, constant], balanced), *(layer or ())]

    balanced_graph = Editor(graph).rewrite(balance)
    if len(balanced_graph.tensors) == len(graph.tensors):  # no layer needed it
        return design
    observed = replace(observed, extremes=extremes, examples=examples)
    return replace(design, graph=balanced_graph, observed=observed, wider=wider)
