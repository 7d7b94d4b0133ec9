"""What a user is told of the types in a quantized model."""

from collections.abc import Sequence
from dataclasses import dataclass

from arenite.ir.graph import Graph, Shape
from arenite.measure.evaluate.feeding import Coding
from arenite.measure.evaluate.marks import unmarked
from arenite.quantizer.design import Design
from arenite.quantizer.editing import activations, key, operand
from arenite.quantizer.layers import PRODUCTS


@dataclass(frozen=True)
class End:
    """An input or an output of the model."""

    name: str
    dtype: str
    shape: Shape
    scale: float | None
    zero_point: int | None


@dataclass(frozen=True)
class Layer:
    """One with weights. Its `name` is that of its output."""

    name: str
    operator: str
    weights: str
    activations: str


@dataclass(frozen=True)
class WideTensor:
    """One that has another type than was asked for. `operator` is None for an input."""

    name: str
    operator: str | None
    dtype: str
    reason: str


def ends(graph: Graph, tensors: Sequence[int]) -> tuple[End, ...]:
    found = []
    for spec in (graph.tensors[tensor] for tensor in tensors):
        _, scale, zero_point = Coding.of(spec) or (None, None, None)
        found.append(End(spec.name, spec.dtype, spec.shape, scale, zero_point))
    return tuple(found)


def layers(graph: Graph) -> tuple[Layer, ...]:
    found = []
    for node in graph.nodes.values():
        if node.operator in PRODUCTS:
            weights, result = graph.tensors[operand(node, 1)], graph.tensors[key(node)]
            found.append(Layer(unmarked(result.name), node.operator, weights.dtype, result.dtype))
    return tuple(found)


def wide_tensors(design: Design) -> tuple[WideTensor, ...]:
    graph, found = design.graph, []

    def name(tensor: int) -> str:
        return graph.tensors[tensor].name or f"#{tensor}"

    for tensor in activations(graph, graph.main.inputs):
        if (dtype := design.type_of(tensor)) != design.activations:
            readers = (key(node) for node in design.nodes if tensor in node.inputs)
            reasons = [design.wider[reader].reason for reader in readers if reader in design.wider]
            reason = reasons[0] if reasons else "its readers need that"
            found.append(WideTensor(name(tensor), None, dtype, reason))
    for node in design.nodes:
        choice = design.choices[key(node)]
        if choice.dtype != design.activations:
            found += [
                WideTensor(name(t), node.operator, choice.dtype, choice.reason)
                for t in node.outputs
            ]
    return tuple(found)
