"""The compiler's one entry point: a Graph in, a Program out."""

from dataclasses import dataclass

from arenite.compiler.check import check
from arenite.compiler.emit import Emitter
from arenite.compiler.kernels import Kernel, Prepared, Refused, prepare, variants
from arenite.compiler.layout import Layout, lay_out
from arenite.compiler.messages import prepare_error
from arenite.cores import DEFAULT_CORE
from arenite.graph import Graph
from arenite.native import lib


@dataclass(frozen=True)
class Options:
    core: str = DEFAULT_CORE
    kernels: str = "tuned"  # the best variant that takes each node, or the name of one variant
    keep_inputs: bool = False
    guard_bytes: int = 0  # if not 0, no buffer is reused and this much lies between any two
    on_target: bool = False  # reference kernels, which the target must prepare, and may refuse


@dataclass(frozen=True)
class Program:
    data: bytes
    graph: Graph  # with its shapes worked out
    steps: tuple[Prepared, ...]  # by node
    layout: Layout
    kernels: tuple[Kernel, ...]  # the table that loading it needs
    buffer_of: dict[int, int]  # from a tensor's index to its buffer's

    @property
    def variants(self) -> tuple[str, ...]:
        """The name of the kernel that runs each node."""
        return tuple(step.kernel.name for step in self.steps)


def compile_graph(graph: Graph, options: Options) -> Program:
    checked = check(graph)
    graph = checked.graph if options.on_target else checked.require_accepted()
    steps = tuple(_prepare_node(graph, index, options) for index in range(len(graph.main.nodes)))
    layout = lay_out(
        graph,
        steps,
        keep_inputs=options.keep_inputs,
        guard_bytes=options.guard_bytes,
        on_target=options.on_target,
    )
    emitter = Emitter(graph, steps, layout)
    data = emitter.finish()
    return Program(data, graph, steps, layout, tuple(emitter.kernels), emitter.buffer_of)


def _prepare_node(graph: Graph, index: int, options: Options) -> Prepared:
    node = graph.main.nodes[index]
    for kernel in variants(node.operator, "reference" if options.on_target else options.kernels):
        try:
            return prepare(kernel, graph.tensors, node, options.core)
        except Refused as refused:
            if options.on_target:
                return Prepared(kernel)  # the verdict is left to the target
            error = refused.error
            if error.status != lib.ARN_DECLINED:
                break
    raise prepare_error(graph, index, error)
