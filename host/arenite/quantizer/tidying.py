"""Rewrites a float graph into one with the same results, and fewer or better places to round."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from arenite.compiler.infer.check import check
from arenite.ir.graph import Graph, Node
from arenite.ir.linear import LINEAR
from arenite.ir.options import checked_options, named_options, option
from arenite.quantizer.editing import (
    Editor,
    fused_activation,
    key,
    new_node,
    operand,
    values_of,
    with_input,
)
from arenite.quantizer.layers import is_linear, optional_input

_FUSING = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "ADD", "SUB", "MUL")
_ROOTS = {0.5: "SQRT", -0.5: "RSQRT"}


def tidied(graph: Graph) -> Graph:
    graph = with_shapes(graph)
    for rule in (_as_simpler_operator, _as_product, _with_bias, _into_the_layer_before):
        graph = Editor(graph).rewrite(rule)
    return graph


def with_shapes(graph: Graph) -> Graph:
    """Those that the compiler works out, and with constants folded. A subgraph that is called from
    several places may have other shapes at each, and stays flexible."""
    checked, tensors = check(graph).require_accepted(), list(graph.tensors)
    copied = {subgraph.origin for subgraph in checked.subgraphs}
    for index in range(len(graph.subgraphs)):
        for tensor in graph.owned(index):
            spec = (graph if index in copied else checked).tensors[tensor]
            flexible = spec.dynamic or (index in copied and not spec.constant)
            tensors[tensor] = replace(spec, flexible=flexible, dynamic=False, signature=None)

    def unless_folded(editor: Editor, node: Node) -> Sequence[Node] | None:
        return [] if all(editor.tensors[tensor].constant for tensor in node.outputs) else None

    return Editor(replace(graph, tensors=tuple(tensors))).rewrite(unless_folded)


def _as_simpler_operator(editor: Editor, node: Node) -> Sequence[Node] | None:
    """One that has an integer form, or whose integer form is more exact."""
    if editor.tensors[key(node)].dtype != "float32":
        return None
    source, result = operand(node, 0), key(node)
    shape, second = editor.tensors[source].shape, editor.values(optional_input(node, 1))
    match node.operator:
        case "AVERAGE_POOL_2D":  # whose output must have the scale of its input
            window = option(node, "filter_height"), option(node, "filter_width")
            is_global = (window, editor.tensors[result].shape[1:3]) == (shape[1:3], (1, 1))
            if is_global and fused_activation(node) == "NONE":
                axes = editor.constant([1, 2], "int32")
                return [new_node("MEAN", [source, axes], result, keep_dims=1)]
        case "BATCH_MATMUL" if second is not None and not option(node, "adj_x"):
            if second.ndim <= len(shape) and np.prod(second.shape[:-2]) == 1:
                matrix = second.reshape(second.shape[-2:])
                weights = editor.changed(
                    operand(node, 1), matrix if option(node, "adj_y") else matrix.T
                )
                return [new_node("FULLY_CONNECTED", [source, weights], result, keep_num_dims=1)]
        case "POW" if second is not None and second.size == 1 and second.ndim <= len(shape):
            if second.item() == 2:
                return [new_node("MUL", [source, source], result)]
            if second.item() in _ROOTS:
                return [new_node(_ROOTS[second.item()], [source], result)]
        case "SQUARE":
            return [new_node("MUL", [source, source], result)]
        case "NEG":
            return [new_node("MUL", [source, editor.constant(-1)], result)]
        case "ADD_N" if len(node.inputs) > 1:
            terms = [operand(node, position) for position in range(1, len(node.inputs))]
            sums = [source, *(editor.like(result, f"sum{k}") for k in range(1, len(terms))), result]
            return [new_node("ADD", [sums[k], term], sums[k + 1]) for k, term in enumerate(terms)]
    return None


def _as_product(editor: Editor, node: Node) -> Sequence[Node] | None:
    """For a division by a constant or by a square root."""
    if node.operator != "DIV":
        return None
    divisor, activation = operand(node, 1), fused_activation(node)
    values, maker = editor.values(divisor), editor.makers.get(divisor)
    if values is not None and values.all():
        factor, nodes = editor.changed(divisor, 1 / values), []
    elif maker and maker.operator == "SQRT":
        factor = editor.like(divisor, "inverse")
        nodes = [new_node("RSQRT", [operand(maker, 0)], factor)]
    else:
        return None
    inputs = [operand(node, 0), factor]
    return [*nodes, new_node("MUL", inputs, key(node), fused_activation_function=activation)]


def _with_bias(editor: Editor, node: Node) -> Sequence[Node] | None:
    """Every layer needs one, to take the correction of its mean error."""
    if not is_linear(editor.tensors, node):
        return None
    layer = LINEAR[node.operator]
    if optional_input(node, layer.bias) is not None:
        return None
    channels = editor.tensors[operand(node, 1)].shape[layer.axis]
    return [with_input(node, layer.bias, editor.constant(np.zeros(channels)))]


def _into_the_layer_before(editor: Editor, node: Node) -> Sequence[Node] | None:
    """Fuses an activation, or a scale or an offset for each channel."""
    if node.operator in ("ADD", "MUL") and editor.values(node.inputs[0]) is not None:
        node = replace(node, inputs=node.inputs[::-1])
    layer = editor.private_maker(node.inputs[0]) if node.inputs else None
    if not layer or layer.operator not in _FUSING or fused_activation(layer) != "NONE":
        return None
    before, after = editor.tensors[key(layer)], editor.tensors[key(node)]
    if (before.dtype, before.shape) != ("float32", after.shape):
        return None
    if node.operator in ("RELU", "RELU6", "RELU_N1_TO_1"):
        return [_writing(layer, node, node.operator)]
    if node.operator in ("ADD", "SUB", "MUL") and is_linear(editor.tensors, layer):
        return _folded(editor, layer, node)
    return None


def _folded(editor: Editor, layer: Node, node: Node) -> Sequence[Node] | None:
    weights, bias = (values_of(editor.tensors[operand(layer, position)]) for position in (1, 2))
    given = editor.values(node.inputs[1])
    if given is None or not np.isfinite(given).all():
        return None
    if given.size != 1 and not given.size == given.shape[-1] == bias.size:
        return None
    row, bias = given.ravel(), bias.ravel()
    if node.operator == "MUL":
        if editor.reads[layer.inputs[1]] > 1:
            return None
        axis = LINEAR[layer.operator].axis
        scaled = np.moveaxis(np.moveaxis(weights, axis, -1) * row, -1, axis)
        layer = with_input(layer, 1, editor.changed(operand(layer, 1), scaled))
    bias = {"ADD": bias + row, "SUB": bias - row, "MUL": bias * row}[node.operator]
    layer = with_input(layer, 2, editor.changed(operand(layer, 2), bias))
    return [_writing(layer, node, fused_activation(node))]


def _writing(layer: Node, node: Node, activation: str) -> Node:
    options = {**named_options(layer), "fused_activation_function": activation}
    return replace(layer, outputs=node.outputs, options=checked_options(layer.operator, options))
