"""The compiler's one entry point: a Graph in, a Program out."""

from dataclasses import dataclass, replace
from functools import cached_property

from arenite.compiler.audit import audit
from arenite.compiler.budget import Budget
from arenite.compiler.check import check, is_deferred
from arenite.compiler.control_flow import CALLEES, OPERATORS
from arenite.compiler.emit import Emitter
from arenite.compiler.kernels import Kernel, Prepared, Refused, variants
from arenite.compiler.layout import Layout, lay_out
from arenite.compiler.messages import prepare_error
from arenite.compiler.options import DEFAULTS, NO_HARNESS, Harness, Options
from arenite.compiler.passes import run_passes
from arenite.compiler.selection import Candidate, candidates, first_taker, plainest, share_code
from arenite.formats.kernel_dir import KernelDir
from arenite.graph import Graph, Site, TensorSpec

__all__ = ["Harness", "Options", "Program", "compile_graph"]


@dataclass(frozen=True)
class Program:
    data: bytes
    graph: Graph  # with its shapes worked out, after the passes
    steps: tuple[Prepared, ...]  # by node, in the order of graph.nodes
    layout: Layout
    kernels: tuple[Kernel, ...]  # the table that loading it needs
    buffer_of: dict[int, int]  # from a tensor's index to its buffer's
    variables: dict[object, int]  # as in Checked, with the nodes' own state
    options: Options
    harness: Harness

    @property
    def variants(self) -> tuple[str, ...]:
        """The name of the kernel that runs each node."""
        return tuple(step.kernel.name for step in self.steps)

    @cached_property
    def folders(self) -> list[KernelDir]:
        """Those of the user's own kernels that it runs."""
        return list({k.folder.path: k.folder for k in self.kernels if k.folder}.values())

    def with_guards(self, guard_bytes: int) -> "Program":
        """The same nodes in another arena. Nothing is prepared again."""
        harness = replace(self.harness, guard_bytes=guard_bytes)
        return _link(self.graph, self.steps, self.variables, self.options, harness)

    def with_dynamic_bytes(self, dynamic_bytes: int) -> "Program":
        options = replace(self.options, dynamic_bytes=dynamic_bytes)
        return _link(self.graph, self.steps, self.variables, options, self.harness)


def compile_graph(
    graph: Graph, options: Options = DEFAULTS, harness: Harness = NO_HARNESS
) -> Program:
    checked = check(graph, options, harness.entries)
    dynamic = any(spec.dynamic for spec in checked.graph.tensors)
    if dynamic or not harness.on_target or any(s.dtype == "string" for s in graph.tensors):
        checked.require_accepted()
    graph = checked.graph
    if options.kernels == "tuned" and not (harness.on_target or harness.keep_all):
        graph = run_passes(graph, options, harness.entries)
    steps = _prepare_nodes(graph, options, harness.on_target, dynamic)
    variables = dict(checked.variables)
    graph = _with_answers(graph, steps, variables)
    return _link(graph, tuple(steps.values()), variables, options, harness)


def _prepare_nodes(
    graph: Graph, options: Options, on_target: bool, dynamic: bool
) -> dict[Site, Prepared]:
    tensors, nodes, steps, budget = graph.tensors, graph.nodes, {}, Budget()
    choices: dict[Site, list[Candidate]] = {}
    for site, node in nodes.items():
        if node.operator in OPERATORS:
            operator = node.operator if node.operator in CALLEES else "COPY"
            steps[site] = Prepared(variants(operator, "dynamic" if dynamic else "static")[0])
        elif is_deferred(tensors, node):
            steps[site] = Prepared(plainest(node, options), deferred=True, report=node.report)
        else:
            choices[site] = (
                [plainest(node, options)] if on_target else candidates(tensors, node, options)
            )
    share_code(choices.values())
    for site, found in choices.items():
        try:
            steps[site] = first_taker(found, tensors, nodes[site], options.core)
        except Refused as refused:
            if not on_target:
                raise prepare_error(graph, site, refused.error) from None
            steps[site] = Prepared(plainest(nodes[site], options))  # the target gives the verdict
        budget.add_bytes(sum(steps[site].sizes))
    return {site: steps[site] for site in nodes}


def _with_answers(graph: Graph, steps: dict[Site, Prepared], variables: dict[object, int]) -> Graph:
    """Gives each node its kernel's report, and a tensor for any state, which joins `variables`.

    The copies of a subgraph share their state, as calls of the one subgraph would.
    """
    tensors, subgraphs = list(graph.tensors), []
    for index, subgraph in enumerate(graph.subgraphs):
        nodes = []
        for position, node in enumerate(subgraph.nodes):
            step, state = steps[index, position], None
            if step.state_bytes:
                label = graph.node_label((index, position))
                state = variables.setdefault((label, step.kernel, step.state_bytes), len(tensors))
                spec = TensorSpec(f"state of {label}", "uint8", (step.state_bytes,), variable=True)
                tensors += [spec] * (state == len(tensors))
            # A user's prepare need not count its work, so the reference's count stands then.
            report = step.report if step.report.work else node.report
            nodes.append(replace(node, report=report, state=state))
        subgraphs.append(replace(subgraph, nodes=tuple(nodes)))
    return replace(graph, tensors=tuple(tensors), subgraphs=tuple(subgraphs))


def _link(
    graph: Graph,
    steps: tuple[Prepared, ...],
    variables: dict[object, int],
    options: Options,
    harness: Harness,
) -> Program:
    by_site = dict(zip(graph.nodes, steps, strict=True))
    layout = lay_out(graph, by_site, options, harness)
    emitter = Emitter(graph, by_site, layout, options, harness.entries)
    data, kernels = emitter.finish(), tuple(emitter.kernels)
    audit(data, graph, by_site, harness.entries, options.keep_inputs)
    return Program(
        data, graph, steps, layout, kernels, emitter.buffer_of, variables, options, harness
    )
