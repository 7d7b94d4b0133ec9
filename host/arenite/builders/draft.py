"""Builds Graphs. KernelRunner, SingleOpModel and SubgraphBuilder all make theirs here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from numpy.typing import ArrayLike

from arenite.arrays import Array
from arenite.ir.graph import Graph, Node, Subgraph, TensorSpec
from arenite.ir.options import checked_options
from arenite.tensor import Tensor

Operand = Tensor | ArrayLike | None


@dataclass(eq=False)
class Draft:
    """One subgraph, with its own tensor numbers."""

    tensors: list[TensorSpec] = field(default_factory=list)
    inputs: list[int] = field(default_factory=list)
    outputs: list[int] = field(default_factory=list)
    nodes: list[tuple[Node, Mapping[str, "Draft"]]] = field(default_factory=list)

    def add(self, spec: TensorSpec, default_name: str) -> int:
        self.tensors.append(replace(spec, name=spec.name or default_name))
        return len(self.tensors) - 1

    def add_node(
        self,
        operator: str,
        inputs: Sequence[int | None],
        outputs: Sequence[int],
        options: Mapping[str, Any] | bytes | None = None,
        callees: Mapping[str, "Draft"] | None = None,
    ) -> None:
        """`callees` are the options that stand for subgraphs."""
        node = Node(operator, tuple(inputs), tuple(outputs), checked_options(operator, options))
        self.nodes.append((node, callees or {}))

    def graph(self) -> Graph:
        drafts: list[Draft] = [self]
        tensors: list[TensorSpec] = []
        subgraphs = []
        for draft in drafts:  # which grows as callees are met
            for _, callees in draft.nodes:
                drafts += [c for c in dict.fromkeys(callees.values()) if c not in drafts]
            subgraphs.append(draft._placed(len(tensors), drafts.index))
            tensors += draft.tensors
        return Graph(tuple(tensors), tuple(subgraphs))

    def _placed(self, first: int, index_of: Callable[["Draft"], int]) -> Subgraph:
        """With its tensors numbered from `first`."""
        owned, nodes = range(first, first + len(self.tensors)), []
        for node, callees in self.nodes:
            options = {name: index_of(callee) for name, callee in callees.items()} or node.options
            nodes.append(replace(node.renumbered(lambda tensor: first + tensor), options=options))
        inputs, outputs = (tuple(first + t for t in ends) for ends in (self.inputs, self.outputs))
        return Subgraph(tuple(nodes), inputs, outputs, owned)


def single_operator(
    operator: str,
    inputs: Sequence[Operand],
    outputs: Sequence[Tensor] | None = None,
    options: Mapping[str, Any] | bytes | None = None,
) -> tuple[Graph, list[Array]]:
    """The graph, and the values of its inputs.

    Anything but a Tensor is a constant, and None is an optional input left out. By default there is
    one output, with the first input's type and quantization and whatever shape the kernel gives it.
    """
    draft, values = Draft(), []
    operands: list[int | None] = [None] * len(inputs)
    for position, given in enumerate(inputs):
        if given is not None:
            tensor = given if isinstance(given, Tensor) else Tensor.constant(given)
            spec = replace(tensor._spec, flexible=False)
            operands[position] = index = draft.add(spec, f"input{position}")
            if not (spec.constant or spec.variable):
                draft.inputs.append(index)
                values.append(tensor.values.copy())
    results = [tensor._spec for tensor in outputs or ()]
    if outputs is None and draft.tensors:
        results = [replace(draft.tensors[0], name="", shape=(1,), flexible=True)]
    draft.outputs = [draft.add(replace(s, data=None), f"output{i}") for i, s in enumerate(results)]
    draft.add_node(operator, operands, draft.outputs, options)
    return draft.graph(), values
