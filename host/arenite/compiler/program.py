"""The compiler's one entry point: a Graph in, a Program out."""

from dataclasses import dataclass
from functools import cached_property

from arenite.compiler.budget import Budget
from arenite.compiler.check import check, is_deferred
from arenite.compiler.control_flow import CALLEES, OPERATORS
from arenite.compiler.emit import Emitter
from arenite.compiler.kernels import Kernel, Prepared, Refused, prepare, variants
from arenite.compiler.layout import Layout, lay_out
from arenite.compiler.messages import prepare_error
from arenite.compiler.options import Options
from arenite.compiler.passes import run_passes
from arenite.formats.kernel_dir import KernelDir
from arenite.graph import Graph, Node, Site
from arenite.native import lib

__all__ = ["Options", "Program", "compile_graph"]


@dataclass(frozen=True)
class Program:
    data: bytes
    graph: Graph  # with its shapes worked out, after the passes
    steps: tuple[Prepared, ...]  # by node, in the order of graph.nodes
    layout: Layout
    kernels: tuple[Kernel, ...]  # the table that loading it needs
    buffer_of: dict[int, int]  # from a tensor's index to its buffer's
    variables: dict[object, int]  # as in Checked

    @property
    def variants(self) -> tuple[str, ...]:
        """The name of the kernel that runs each node."""
        return tuple(step.kernel.name for step in self.steps)

    @cached_property
    def folders(self) -> list[KernelDir]:
        """Those of the user's own kernels that it runs."""
        return list({k.folder.path: k.folder for k in self.kernels if k.folder}.values())


def compile_graph(graph: Graph, options: Options) -> Program:
    checked = check(graph, options.own, options.entries)
    dynamic = any(spec.dynamic for spec in checked.graph.tensors)
    if dynamic or not options.on_target or any(s.dtype == "string" for s in graph.tensors):
        checked.require_accepted()
    graph = checked.graph
    if options.kernels == "tuned" and not (options.on_target or options.keep_all):
        graph = run_passes(graph, options)
    steps, budget = {}, Budget()
    for site, node in graph.nodes.items():
        steps[site] = _prepare_node(graph, site, node, options, dynamic)
        budget.add_bytes(len(steps[site].params))
    layout = lay_out(graph, steps, options)
    emitter = Emitter(graph, steps, layout, options)
    data, kernels = emitter.finish(), tuple(emitter.kernels)
    return Program(
        data, graph, tuple(steps.values()), layout, kernels, emitter.buffer_of, checked.variables
    )


def _prepare_node(
    graph: Graph, site: Site, node: Node, options: Options, dynamic: bool
) -> Prepared:
    if node.operator in OPERATORS:
        operator = node.operator if node.operator in CALLEES else "COPY"
        return Prepared(variants(operator, "dynamic" if dynamic else "static")[0])
    if is_deferred(graph.tensors, node):
        return Prepared(variants(node.operator, "reference", options.own)[0], deferred=True)
    for kernel in variants(
        node.operator, "reference" if options.on_target else options.kernels, options.own
    ):
        try:
            return prepare(kernel, graph.tensors, node, options.core)
        except Refused as refused:
            if options.on_target:
                return Prepared(kernel)  # the verdict is left to the target
            error = refused.error
            if error.status != lib.ARN_DECLINED:
                break
    raise prepare_error(graph, site, error)
