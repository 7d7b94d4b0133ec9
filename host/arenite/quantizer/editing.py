"""Reading and rewriting graphs.

While the quantizer works, a tensor keeps its number and new ones are appended, whichever subgraph
they belong to. So a node is known by its first output in every form of the model.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from arenite.arrays import Array, from_bytes, to_bytes
from arenite.compiler.infer.control_flow import OPERATORS, callees
from arenite.ir.graph import Graph, Node, Subgraph, TensorSpec
from arenite.ir.operators import ENUMERATIONS
from arenite.ir.options import checked_options, named_options


def key(node: Node) -> int:
    return node.outputs[0]


def is_control(node: Node) -> bool:
    """Whether it only calls subgraphs or handles variables, and so has no kernel."""
    return node.operator in OPERATORS


def computing_nodes(graph: Graph) -> list[Node]:
    return [node for node in graph.nodes.values() if not is_control(node)]


def with_callees(graph: Graph, node: Node) -> Iterator[Node]:
    """A node, and then all those of the subgraphs that it calls."""
    yield node
    for index in callees(node):
        for inner in graph.subgraphs[index].nodes:
            yield from with_callees(graph, inner)


def reals(graph: Graph, tensors: Iterable[int | None]) -> list[int]:
    """Those that are float32."""
    return [t for t in tensors if t is not None and graph.tensors[t].dtype == "float32"]


def activations(graph: Graph, tensors: Iterable[int | None]) -> list[int]:
    """Those that are float32 and not constant."""
    return [t for t in reals(graph, tensors) if not graph.tensors[t].constant]


def values_of(spec: TensorSpec) -> Array:
    return from_bytes(spec.data or b"", spec.dtype, spec.shape)


def fused_activation(node: Node) -> str:
    name = "fused_activation_function"
    return ENUMERATIONS[name][int(named_options(node).get(name, 0))]


def operand(node: Node, position: int) -> int:
    """An input that is not optional."""
    tensor = node.inputs[position]
    assert tensor is not None
    return tensor


def with_input(node: Node, position: int, tensor: int) -> Node:
    inputs = [*node.inputs, *[None] * (position + 1 - len(node.inputs))]
    inputs[position] = tensor
    return replace(node, inputs=tuple(inputs))


def new_node(operator: str, inputs: Sequence[int], output: int, **options: Any) -> Node:
    return Node(operator, tuple(inputs), (output,), checked_options(operator, options))


class Editor:
    """Replaces a graph's nodes one at a time, in their order."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.tensors = graph, list(graph.tensors)
        self.makers: dict[int, Node] = {}  # of the tensors before the node at hand
        self.reads = Counter(t for node in graph.nodes.values() for t in node.inputs)
        self.reads.update(t for subgraph in graph.subgraphs for t in subgraph.outputs)

    def add(self, spec: TensorSpec) -> int:
        self.tensors.append(spec)
        return len(self.tensors) - 1

    def like(self, tensor: int, suffix: str) -> int:
        spec = self.tensors[tensor]
        return self.add(replace(spec, name=f"{spec.name}/{suffix}", data=None, variable=False))

    def constant(self, values: ArrayLike, dtype: str = "float32", name: str = "") -> int:
        array = np.asarray(values, dtype)
        return self.add(TensorSpec(name, dtype, array.shape, data=to_bytes(array)))

    def changed(self, tensor: int, values: ArrayLike) -> int:
        """A new constant in place of one that other nodes may still read."""
        return self.constant(values, name=self.tensors[tensor].name)

    def values(self, tensor: int | None) -> Array | None:
        """Those of a float constant."""
        spec = None if tensor is None else self.tensors[tensor]
        return values_of(spec) if spec and spec.constant and spec.dtype == "float32" else None

    def private_maker(self, tensor: int | None) -> Node | None:
        """The node that makes a tensor which only the node at hand reads."""
        return self.makers.get(tensor) if tensor is not None and self.reads[tensor] == 1 else None

    def rewrite(self, rule: Callable[["Editor", Node], Sequence[Node] | None]) -> Graph:
        """The rule gives the nodes that take one's place, or None to keep it. Those that are then
        needless are dropped."""
        subgraphs = []
        for subgraph in self.graph.subgraphs:
            nodes = []
            for node in subgraph.nodes:
                made = None if is_control(node) else rule(self, node)
                for each in [node] if made is None else made:
                    nodes.append(each)
                    self.makers.update(dict.fromkeys(each.outputs, each))
            subgraphs.append(replace(subgraph, nodes=self._needed(nodes, subgraph.outputs)))
        return replace(self.graph, tensors=tuple(self.tensors), subgraphs=tuple(subgraphs))

    def _needed(self, nodes: list[Node], outputs: Sequence[int]) -> tuple[Node, ...]:
        wanted: set[int | None] = {*outputs}
        kept = []
        for node in reversed(nodes):
            has_state = any(self.tensors[tensor].variable for tensor in node.tensors)
            if has_state or is_control(node) or wanted.intersection(node.outputs):
                kept.append(node)
                wanted.update(node.inputs)
        return tuple(reversed(kept))


def compacted(graph: Graph) -> Graph:
    """As a file needs it: each subgraph owns a run of tensors, and none is unused or repeated."""
    tensors: list[TensorSpec] = []
    subgraphs = tuple(_renumbered(graph, subgraph, tensors) for subgraph in graph.subgraphs)
    return Graph(tuple(tensors), subgraphs)


def _renumbered(graph: Graph, subgraph: Subgraph, tensors: list[TensorSpec]) -> Subgraph:
    """Appends the subgraph's tensors to the list."""
    numbers: dict[object, int] = {}

    def number(tensor: int) -> int:
        spec = graph.tensors[tensor]
        identity = replace(spec, name="") if spec.constant else tensor
        if identity not in numbers:
            numbers[identity] = len(tensors)
            tensors.append(spec)
        return numbers[identity]

    first, inputs = len(tensors), tuple(map(number, subgraph.inputs))
    nodes = tuple(node.renumbered(number) for node in subgraph.nodes)
    outputs = tuple(map(number, subgraph.outputs))
    return Subgraph(nodes, inputs, outputs, range(first, len(tensors)))
