"""Checks a graph in the file's order, works out its shapes, and folds what is constant."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from arenite.compiler.hard_limits import operand_bytes
from arenite.compiler.infer import structure
from arenite.compiler.infer.control_flow import Flow
from arenite.compiler.infer.fold import evaluate
from arenite.compiler.infer.validation import require_runnable_kernels, validate
from arenite.compiler.options import DEFAULTS, Harness, Options
from arenite.errors import InputError, PrepareError
from arenite.ir.graph import Graph, Node, Report, Site, TensorSpec
from arenite.kernels.binding import Prepared, Refused, variants
from arenite.kernels.refusals import prepare_error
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
        elif others:
            lines.append(f"{first} The same goes for {len(others)} more.")
        else:
            lines.append(str(first))
    if unlisted:
        lines.append(f"And {unlisted} more nodes.")
    return "\n".join(lines)


def infer(source: Graph, options: Options, harness: Harness) -> Graph:
    """As `check`, and raises for any refusal, unless the target is to give the verdict."""
    checked = check(source, options, harness.entries)
    dynamic = any(spec.dynamic for spec in checked.graph.tensors)
    strings = any(spec.dtype == "string" for spec in source.tensors)
    if harness.on_target and not (dynamic or strings):
        return checked.graph
    return checked.require_accepted()


def check(graph: Graph, options: Options = DEFAULTS, entries: Sequence[int] = (0,)) -> Checked:
    """Raises InputError for what is wrong with the graph itself, and for missing operators."""
    require_runnable_kernels(graph, options)
    structure.require_no_accelerator(graph, {kernel.operator for kernel in options.own})
    loosened: set[object] = set()
    while True:  # each turn makes some state dynamic, so this ends
        before = len(loosened)
        try:
            checked = _Checker(graph, loosened, options).finish(entries)
        except InputError:
            if len(loosened) == before:
                raise
        if len(loosened) == before:
            return checked


def is_deferred(tensors: Sequence[TensorSpec], node: Node) -> bool:
    """Whether a node can be prepared only as it runs."""
    return any(tensors[t].dynamic or tensors[t].dtype == "string" for t in node.tensors)


class _Checker(Flow):
    def __init__(self, graph: Graph, loosened: set[object], options: Options) -> None:
        super().__init__(graph, loosened, {kernel.operator for kernel in options.runnable_own})
        self.options = options
        self.failures: dict[Site, object] = {}
        self.missing: list[str] = []
        self.halves: dict[int | None, int] = {}  # the float16 constants, by their folded copies

    def finish(self, entries: Sequence[int]) -> Checked:
        graph = self.walk(entries)
        refusals = tuple(prepare_error(graph, site, error) for site, error in self.failures.items())
        if self.missing:
            message = structure.missing_operators(self.missing)
            raise InputError(f"{message}\n{_listed(refusals)}".strip())
        if not refusals:
            ends = (t for sub in graph.subgraphs for t in (*sub.inputs, *sub.outputs))
            structure.require_storable(graph, [*ends, *self.variables.values()])
        return Checked(graph, refusals)

    def compute(self, site: Site, node: Node) -> Node | None:
        node = self._with_halves(node)
        checked = validate(self.tensors, node, self.options)
        if checked is None:
            self.missing.append(node.operator)
            return node
        (kernel, step), late = checked, is_deferred(self.tensors, node)
        if isinstance(step, Refused):
            status = step.error.status
            may_pass_later = late or status == lib.ARN_NOT_CONSTANT
            if STATUS_NAMES.get(status) in _ABOUT_TYPES or not may_pass_later:
                self.failures[site] = step.error
                self.tally.add_work(sum(len(self.tensors[t].data or b"") for t in node.tensors))
                return node
            late, step = True, Prepared(kernel, tuple(self.tensors[t].shape for t in node.outputs))
        if late and step.state_bytes:
            raise self._refuse("it has state, so its shapes must not depend on the run.")
        for output, shape in zip(node.outputs, step.shapes, strict=True):
            self.settle(output, shape, late)
        node = replace(node, report=Report(step.report.traits) if late else step.report)
        self.tally.add_work(node.report.work + operand_bytes(self.tensors, node))
        return None if not late and self._fold(step, node) else node

    def _with_halves(self, node: Node) -> Node:
        """A kernel that takes float16 weights gets them as stored, so their copy goes unused."""
        if len(node.inputs) < 2 or node.inputs[1] not in self.halves:
            return node
        found = variants(node.operator, "tuned", self.options.runnable_own)
        if any(k.folder for k in found) or all(k.variant != "reference_float16" for k in found):
            return node
        return replace(node, inputs=(node.inputs[0], self.halves[node.inputs[1]], *node.inputs[2:]))

    def _fold(self, step: Prepared, node: Node) -> bool:
        """A subgraph's outputs are left to the target, and so are users' own operators."""
        read = [tensor for tensor in step.reads(node) if tensor is not None]
        if not all(self.tensors[tensor].constant for tensor in read):
            return False
        given, made = (sum(self.tensors[t].nbytes for t in side) for side in (read, node.outputs))
        if (
            not 0 < made <= max(4 * given, _FREELY_FOLDED_BYTES)
            or any(kernel.operator == node.operator for kernel in self.options.runnable_own)
            or step.state_bytes
            or any(t in self.results or self.tensors[t].variable for t in node.outputs)
            or (values := evaluate(step.kernel, self.tensors, node)) is None
        ):
            return False
        self.tally.add_bytes(made)
        for tensor, data in zip(node.outputs, values, strict=True):
            self.tensors[tensor] = replace(self.tensors[tensor], data=data)
        if step.kernel.name == "DEQUANTIZE.reference_float16":
            self.halves[node.outputs[0]] = read[0]
        return True
