"""What a pass works on: the tensors of the whole graph, and one subgraph at a time."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from arenite.arrays import Array, from_bytes, pack_int4, to_bytes
from arenite.compiler.infer.control_flow import OPERATORS
from arenite.compiler.infer.own_kernels import allows, our_answer
from arenite.compiler.options import Harness, Options
from arenite.errors import InternalError
from arenite.ir.graph import NO_TENSOR, Graph, Node, Subgraph, TensorSpec
from arenite.native import lib


def is_ordinary(tensors: Sequence[TensorSpec], node: Node, options: Options) -> bool:
    """Whether a node may be moved: it has fixed shapes and no side effects. A user's kernel
    promises the second by claiming bands or rewrites."""
    if node.operator in OPERATORS or node.report.stateful:
        return False
    specs = (tensors[tensor] for tensor in node.tensors)
    if any(spec.dynamic or spec.variable or spec.dtype == "string" for spec in specs):
        return False
    return allows(lib.ARN_TAKES_BANDS | lib.ARN_TAKES_REWRITES, tensors, node, options)


def each_subgraph(
    rewrite: Callable[["Editor"], list[Node]],
) -> Callable[[Graph, Options, Harness], Graph]:
    """Makes a pass of a function that gives one subgraph's new nodes."""

    def run(graph: Graph, options: Options, harness: Harness) -> Graph:
        tensors, subgraphs = list(graph.tensors), []
        for index, subgraph in enumerate(graph.subgraphs):
            editor = Editor(tensors, subgraph, index in harness.entries, options)
            subgraphs.append(replace(subgraph, nodes=tuple(rewrite(editor))))
        return replace(graph, tensors=tuple(tensors), subgraphs=tuple(subgraphs))

    return run


class Editor:
    """Tensors keep their numbers and meanings. One with another encoding is a new tensor."""

    readers: dict[int, list[Node]]

    def __init__(
        self, tensors: list[TensorSpec], subgraph: Subgraph, is_entry: bool, options: Options
    ) -> None:
        self.tensors, self.subgraph, self.is_entry = tensors, subgraph, is_entry
        self._options = options
        self.look_at(subgraph.nodes)

    def look_at(self, nodes: Sequence[Node]) -> None:
        """For a pass that goes over its own results again."""
        self.subgraph, self.readers = replace(self.subgraph, nodes=tuple(nodes)), defaultdict(list)
        for node in nodes:
            for tensor in node.inputs:
                if tensor is not None:
                    self.readers[tensor].append(node)

    def owner(self, tensor: int) -> int:
        view_of = self.tensors[tensor].view_of
        return tensor if view_of is None else view_of

    def only_reader(self, node: Node) -> Node | None:
        """The node that takes this one's result as its first input, if nothing else needs that."""
        readers = self.readers[node.outputs[0]] if len(node.outputs) == 1 else []
        alone = len(readers) == 1 and node.outputs[0] not in self.subgraph.outputs
        return readers[0] if alone and readers[0].inputs[0] == node.outputs[0] else None

    def alike(self, one: int, other: int) -> bool:
        """Whether equal bytes mean equal values in both, wherever they lie."""
        a, b = self.tensors[one], self.tensors[other]
        return not a.per_channel and (a.dtype, a.quantization) == (b.dtype, b.quantization)

    def has_finite_weights(self, node: Node) -> bool:
        """If so, leaving out a product with zero changes no sum."""
        if self.tensors[node.tensors[0]].dtype != "float32":
            return True
        weights = self.values(node.inputs[1])
        return weights is not None and bool(np.isfinite(weights).all())

    def is_users(self, node: Node) -> bool:
        """Whether the user has a kernel for its operator."""
        return any(kernel.operator == node.operator for kernel in self._options.runnable_own)

    def checked(self, node: Node) -> Node | None:
        """A new or changed node with its report, or None unless our kernels take it as it is."""
        step = our_answer(self.tensors, node, self._options)
        shapes = tuple(self.tensors[tensor].shape for tensor in node.outputs)
        if step is None or step.shapes != shapes:
            return None
        return replace(node, report=step.report)

    def made(self, node: Node, serves: Node) -> Node:
        """A new node with its report, that does the work of `serves`. It must not be refused."""
        checked = self.checked(replace(node, origin=serves.origin))
        if checked is None:
            raise InternalError(f"a pass made a {node.operator} that is refused")
        return checked

    def reshape(self, source: int, result: int, serves: Node) -> Node:
        shape = self.constant(np.array(self.tensors[result].shape, np.int32))
        return self.made(Node("RESHAPE", (source, shape), (result,)), serves)

    def may_change(self, node: Node) -> bool:
        """A user's kernel gets its node as the model has it, unless it claims rewrites. Passes
        check their work with our kernels, so those must take the node too."""
        if not is_ordinary(self.tensors, node, self._options):
            return False
        return not self.is_users(node) or (
            allows(lib.ARN_TAKES_REWRITES, self.tensors, node, self._options)
            and our_answer(self.tensors, node, self._options) is not None
        )

    def add(self, spec: TensorSpec) -> int:
        self.tensors.append(spec)
        return len(self.tensors) - 1

    def derive(self, tensor: int, **changes: Any) -> int:
        """A new tensor that stands for this one."""
        spec = self.tensors[tensor]
        source = tensor if spec.stands_for is None else spec.stands_for
        return self.add(replace(spec, stands_for=source, **changes))

    def rearranged(self, tensor: int, **changes: Any) -> int:
        """A new tensor like this one, with its elements in another order or shape. It stands for
        none of the model's."""
        return self.add(replace(self.tensors[tensor], stands_for=NO_TENSOR, **changes))

    def constant(self, values: Array) -> int:
        return self.add(TensorSpec("", values.dtype.name, values.shape, data=to_bytes(values)))

    def encoded(self, tensor: int, values: Array) -> bytes:
        """Other values for a constant, in its type."""
        return pack_int4(values) if self.tensors[tensor].dtype == "int4" else to_bytes(values)

    def values(self, tensor: int | None) -> Array | None:
        """Those of a constant."""
        spec = None if tensor is None else self.tensors[tensor]
        if spec is None or spec.data is None or not spec.constant:
            return None
        return np.asarray(from_bytes(spec.data, spec.dtype, spec.shape))
