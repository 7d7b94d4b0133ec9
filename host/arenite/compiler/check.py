"""Checks a graph in the file's order, and works out its shapes with each reference prepare."""

from collections.abc import Sequence
from dataclasses import dataclass

from arenite.compiler import structure
from arenite.compiler.flow import OPERATORS, Again, Flow
from arenite.compiler.kernels import Kernel, Refused, prepare, registry, variants
from arenite.compiler.messages import prepare_error
from arenite.errors import InputError, PrepareError
from arenite.graph import Graph, Node, Site
from arenite.native import STATUS_NAMES, lib

_MOST_LISTED = 20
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
    deferred: frozenset[Site]  # the nodes that can be prepared only as they run
    variables: dict[object, int]  # the tensors that hold state, by a key that outlasts a resize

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


def check(graph: Graph, own: Sequence[Kernel] = (), entries: Sequence[int] = (0,)) -> Checked:
    """Raises InputError for what is wrong with the graph itself, and for missing operators."""
    loosened: set[object] = set()
    while True:  # each turn makes some state dynamic, so this ends
        checker = _Checker(graph, loosened, own)
        try:
            return checker.finish(entries)
        except Again:
            continue


class _Checker(Flow):
    def __init__(self, graph: Graph, loosened: set[object], own: Sequence[Kernel]) -> None:
        super().__init__(graph, loosened)
        self.own = own
        self.failures: dict[Site, object] = {}
        self.deferred: set[Site] = set()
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
        return Checked(graph, refusals, frozenset(self.deferred), self.variables)

    def compute(self, site: Site, node: Node) -> None:
        kernels = [
            k for k in variants(node.operator, "tuned", self.own) if k.variant == "reference"
        ]
        if not kernels:
            self.missing.append(node.operator)
            return
        specs = [self.tensors[tensor] for tensor in node.tensors]
        late = any(spec.dynamic or spec.dtype == "string" for spec in specs)
        try:
            shapes = prepare(kernels[0], self.tensors, node, "generic").shapes
        except Refused as refused:
            status = refused.error.status
            if STATUS_NAMES.get(status) in _ABOUT_TYPES or not (
                late or status == lib.ARN_NOT_CONSTANT
            ):
                self.failures[site] = refused.error
                return
            late, shapes = True, tuple(self.tensors[tensor].shape for tensor in node.outputs)
        if late:
            self.deferred.add(site)
        for output, shape in zip(node.outputs, shapes, strict=True):
            self.settle(output, shape, late)
