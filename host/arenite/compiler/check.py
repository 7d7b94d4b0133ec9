"""Checks a graph in the file's order, and works out its shapes, and folds what is constant."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from arenite.compiler import structure
from arenite.compiler.budget import work_of
from arenite.compiler.control_flow import OPERATORS, Flow
from arenite.compiler.fold import evaluate
from arenite.compiler.kernels import Kernel, Prepared, Refused, prepare, reference, registry
from arenite.compiler.messages import prepare_error
from arenite.errors import InputError, PrepareError
from arenite.graph import Graph, Node, Site, TensorSpec
from arenite.native import STATUS_NAMES, lib

_MOST_LISTED = 20
_FREELY_FOLDED_BYTES = 1024  # a result that is larger, and outgrows its inputs, stays out of flash
# The refusals that hold whatever a node's shapes and values turn out to be.
_ABOUT_TYPES = (
    *("input_count", "output_count", "unsupported_type", "type_mismatch", "unsupported_option"),
    *("not_quantized", "per_channel", "bad_scale", "zero_point_range", "scale_mismatch"),
    *("zero_point_mismatch", "quantization_mismatch", "scale_ratio"),
)


@dataclass(frozen=True)
class Checked:
    graph: Graph  # with its shapes, a subgraph for each call, and none that is never run
    refusals: tuple[PrepareError, ...]
    variables: dict[object, int]  # the tensors that hold state, by a key that outlasts a resize

    def require_accepted(self) -> Graph:
        if not self.refusals:
            return self.graph
        first = self.refusals[0]
        first.args = (_listed(self.refusals),)
        raise first


def _listed(refusals: tuple[PrepareError, ...]) -> str:
    """Nodes of one operator that lack the same type take one line, and no such line is left out."""
    alike: dict[object, list[PrepareError]] = {}
    for refusal in refusals:
        operator = str(refusal).partition(" (op ")[0]
        lacks = refusal.status == "unsupported_type"
        alike.setdefault((operator, refusal.found) if lacks else refusal, []).append(refusal)
    lines: list[str] = []
    unlisted = 0
    for first, *others in alike.values():
        if len(lines) >= _MOST_LISTED and first.status != "unsupported_type":
            unlisted += 1
        else:
            lines.append(f"{first}" + f" The same goes for {len(others)} more." * bool(others))
    return "\n".join(lines + [f"And {unlisted} more nodes."] * bool(unlisted))


def check(graph: Graph, own: Sequence[Kernel] = (), entries: Sequence[int] = (0,)) -> Checked:
    """Raises InputError for what is wrong with the graph itself, and for missing operators."""
    loosened: set[object] = set()
    while True:  # each turn makes some state dynamic, so this ends
        before = len(loosened)
        try:
            checked = _Checker(graph, loosened, own).finish(entries)
        except InputError:
            if len(loosened) == before:
                raise
        if len(loosened) == before:
            return checked


def is_deferred(tensors: Sequence[TensorSpec], node: Node) -> bool:
    """Whether a node can be prepared only as it runs."""
    return any(tensors[t].dynamic or tensors[t].dtype == "string" for t in node.tensors)


class _Checker(Flow):
    def __init__(self, graph: Graph, loosened: set[object], own: Sequence[Kernel]) -> None:
        super().__init__(graph, loosened)
        self.own = own
        self.failures: dict[Site, object] = {}
        self.missing: list[str] = []

    def finish(self, entries: Sequence[int]) -> Checked:
        graph = self.walk(entries)
        refusals = tuple(prepare_error(graph, site, error) for site, error in self.failures.items())
        if self.missing:
            known = {k.operator for k in (*self.own, *registry()) if k.pointer.prepare}
            message = structure.missing_operators(self.missing, known | OPERATORS)
            raise InputError(f"{message}\n{_listed(refusals)}".strip())
        if not refusals:
            ends = (t for sub in graph.subgraphs for t in (*sub.inputs, *sub.outputs))
            structure.require_storable(graph, [*ends, *self.variables.values()])
        return Checked(graph, refusals, self.variables)

    def compute(self, site: Site, node: Node) -> bool:
        kernel = reference(node.operator, self.own)
        if kernel is None:
            self.missing.append(node.operator)
            return True
        late = is_deferred(self.tensors, node)
        try:
            step = prepare(kernel, self.tensors, node, "generic")
        except Refused as refused:
            status = refused.error.status
            if STATUS_NAMES.get(status) in _ABOUT_TYPES or not (
                late or status == lib.ARN_NOT_CONSTANT
            ):
                self.failures[site] = refused.error
                self.budget.add_work(sum(len(self.tensors[t].data or b"") for t in node.tensors))
                return True
            late, step = True, Prepared(kernel, tuple(self.tensors[t].shape for t in node.outputs))
        for output, shape in zip(node.outputs, step.shapes, strict=True):
            self.settle(output, shape, late)
        self.budget.add_work(work_of(self.tensors, node))
        return late or not self._fold(step, node)

    def _fold(self, step: Prepared, node: Node) -> bool:
        """A subgraph's outputs are left to the target, and so are users' own operators."""
        read = [
            t for i, t in enumerate(node.inputs) if t is not None and not step.absorbed >> i & 1
        ]
        if not all(self.tensors[tensor].constant for tensor in read):
            return False
        given, made = (sum(self.tensors[t].nbytes for t in side) for side in (read, node.outputs))
        if (
            not 0 < made <= max(4 * given, _FREELY_FOLDED_BYTES)
            or any(kernel.operator == node.operator for kernel in self.own)
            or any(t in self.results or self.tensors[t].variable for t in node.outputs)
            or (values := evaluate(step, self.tensors, node)) is None
        ):
            return False
        self.budget.add_bytes(made)
        for tensor, data in zip(node.outputs, values, strict=True):
            self.tensors[tensor] = replace(self.tensors[tensor], data=data)
        return True
