"""Checks a graph in the file's order, and works out its shapes with each reference prepare."""

from collections import Counter
from dataclasses import dataclass, replace

from arenite.compiler.kernels import MAX_BYTES, Refused, prepare, registry, variants
from arenite.compiler.messages import node_label, prepare_error
from arenite.errors import InputError, PrepareError
from arenite.graph import ELEMENT_BYTES, Graph

_MOST_LISTED = 20


@dataclass(frozen=True)
class Checked:
    graph: Graph  # with every shape that could be worked out
    refusals: tuple[PrepareError, ...]

    def require_accepted(self) -> Graph:
        if not self.refusals:
            return self.graph
        first = self.refusals[0]
        first.args = (_listed(self.refusals),)
        raise first


def _listed(refusals: tuple[PrepareError, ...]) -> str:
    lines = [str(refusal) for refusal in refusals[:_MOST_LISTED]]
    if len(refusals) > _MOST_LISTED:
        lines.append(f"And {len(refusals) - _MOST_LISTED} more nodes.")
    return "\n".join(lines)


def check(graph: Graph) -> Checked:
    """Raises InputError for what is wrong with the graph itself, and for missing operators."""
    tensors = list(graph.tensors)
    failures = {}
    for index, node in enumerate(graph.main.nodes):
        for kernel in variants(node.operator, "reference"):
            try:
                shapes = prepare(kernel, tensors, node, "generic").shapes
            except Refused as refused:
                failures[index] = refused.error
                continue
            for output, shape in zip(node.outputs, shapes, strict=True):
                if shape != tensors[output].shape:
                    tensors[output] = replace(tensors[output], shape=shape, flexible=True)
    graph = replace(graph, tensors=tuple(tensors))
    refusals = tuple(prepare_error(graph, index, error) for index, error in failures.items())
    _require_operators(graph, refusals)
    _require_data_flow(graph)
    if not refusals:
        _require_usable_ends(graph)
    return Checked(graph, refusals)


def _require_operators(graph: Graph, refusals: tuple[PrepareError, ...]) -> None:
    known = {kernel.operator for kernel in registry()}
    used = Counter(node.operator for subgraph in graph.subgraphs for node in subgraph.nodes)
    missing = [
        f"{name if name.isprintable() else ascii(name)} ({count} node{'s' * (count > 1)})"
        for name, count in used.items()
        if name not in known
    ]
    if missing:
        message = (
            f"arenite has no kernel for {', '.join(missing)}. It has {', '.join(sorted(known))}."
        )
        raise InputError(f"{message}\n{_listed(refusals)}".strip())


def _require_data_flow(graph: Graph) -> None:
    """Each tensor gets its value in one place, before it is read."""
    have = {index for index, spec in enumerate(graph.tensors) if spec.data is not None}

    def give(tensor: int, who: str) -> None:
        if tensor in have:
            raise InputError(
                f"{who} sets tensor {graph.label(tensor)}, which already has a value. "
                "The model is damaged: convert it again."
            )
        have.add(tensor)

    def use(tensor: int | None, who: str) -> None:
        if tensor is not None and tensor not in have and 0 not in graph.tensors[tensor].shape:
            raise InputError(
                f"{who} needs tensor {graph.label(tensor)}, which is not an input, a constant or "
                "the output of an earlier node. The model is damaged: convert it again."
            )

    for tensor in graph.main.inputs:
        give(tensor, "an input of the model")
    for index, node in enumerate(graph.main.nodes):
        for operand in node.inputs:
            use(operand, node_label(graph, index))
        for tensor in node.outputs:
            give(tensor, node_label(graph, index))
    for tensor in graph.main.outputs:
        use(tensor, "an output of the model")


def _require_usable_ends(graph: Graph) -> None:
    """An input or output that no node touches has met no prepare."""
    for tensor in (*graph.main.inputs, *graph.main.outputs):
        spec = graph.tensors[tensor]
        if (
            spec.dtype not in ELEMENT_BYTES
            or min(spec.shape, default=0) < 0
            or spec.nbytes > MAX_BYTES
            or (spec.data is not None and len(spec.data) != spec.nbytes)
        ):
            raise InputError(
                f"tensor {graph.label(tensor)} is {spec.dtype} of shape {list(spec.shape)}, which "
                "cannot be stored. No node uses it: take it out of the model's inputs and outputs."
            )
