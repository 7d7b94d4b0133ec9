"""What a pass works on: the tensors of the whole graph, and one subgraph at a time."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from arenite.arrays import Array, from_bytes, to_bytes
from arenite.compiler.control_flow import OPERATORS
from arenite.compiler.options import Options
from arenite.graph import Graph, Node, Subgraph, TensorSpec


class Editor:
    """Tensors keep their numbers and meanings. One with another encoding is a new tensor."""

    subgraph: Subgraph
    is_entry: bool
    readers: dict[int, list[Node]]

    def __init__(self, graph: Graph, options: Options, entries: Sequence[int]) -> None:
        self.tensors = list(graph.tensors)
        self._source, self._subgraphs = graph, list(graph.subgraphs)
        self._entries = entries
        self._fixed = OPERATORS | {kernel.operator for kernel in options.own}

    def apply(self, index: int, rewrite: Callable[["Editor"], list[Node]]) -> None:
        self.subgraph, self.is_entry = self._subgraphs[index], index in self._entries
        self.readers = defaultdict(list)
        for node in self.subgraph.nodes:
            for tensor in node.inputs:
                if tensor is not None:
                    self.readers[tensor].append(node)
        self._subgraphs[index] = replace(self.subgraph, nodes=tuple(rewrite(self)))

    def graph(self) -> Graph:
        return replace(self._source, tensors=tuple(self.tensors), subgraphs=tuple(self._subgraphs))

    def may_change(self, node: Node) -> bool:
        """A user's own kernel gets its node as the model has it."""
        specs = [self.tensors[tensor] for tensor in node.tensors]
        free = node.operator not in self._fixed and not node.report.stateful
        return free and not any(
            spec.dynamic or spec.variable or spec.dtype == "string" for spec in specs
        )

    def derive(self, tensor: int, **changes: Any) -> int:
        """A new tensor that stands for this one."""
        spec = self.tensors[tensor]
        source = tensor if spec.stands_for is None else spec.stands_for
        self.tensors.append(replace(spec, stands_for=source, **changes))
        return len(self.tensors) - 1

    def constant(self, values: Array) -> int:
        self.tensors.append(TensorSpec("", values.dtype.name, values.shape, data=to_bytes(values)))
        return len(self.tensors) - 1

    def values(self, tensor: int | None) -> Array | None:
        """Those of a constant."""
        spec = None if tensor is None else self.tensors[tensor]
        if spec is None or spec.data is None or not spec.constant:
            return None
        return np.asarray(from_bytes(spec.data, spec.dtype, spec.shape))
