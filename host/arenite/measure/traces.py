"""Runs a model one node at a time, and records the results of the reference kernels."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from arenite.arrays import Array
from arenite.compiler.infer.check import check
from arenite.compiler.options import Options
from arenite.compiler.schedule.rows import INPUT_ROWS
from arenite.compiler.schedule.timetable import Chain
from arenite.errors import InputError, KernelError
from arenite.ir.graph import NO_TENSOR, Graph, Node
from arenite.kernels.binding import Kernel
from arenite.targets.base import Target
from arenite.targets.compiling import compile_for
from arenite.targets.host import HostTarget
from arenite.targets.streaming import feed, try_invoke

Inputs = Sequence[Sequence[Array]]  # by case
Trace = dict[int, Array]  # of one case: by the model's tensor, as far as the invoke went


def results(graph: Graph, node: Node) -> dict[int, int]:
    """A node's outputs that can be compared, each with the model's tensor that it stands for."""
    specs = {tensor: graph.tensors[tensor] for tensor in node.outputs}
    return {
        tensor: tensor if spec.stands_for is None else spec.stands_for
        for tensor, spec in specs.items()
        if spec.dtype != "resource" and not spec.variable and spec.stands_for != NO_TENSOR
    }


class Piece(NamedTuple):
    """Some of a tensor's bytes, and where they are in its buffer."""

    start: int
    end: int
    offset: int


class NodeRun(NamedTuple):
    node: int
    made: dict[int, int] | None  # its `results`, or None if it stopped the invoke
    piece: Piece | None = None  # of its output, if it has done only a band


def _bands(target: Target, chain: Chain) -> Iterator[NodeRun]:
    graph = target.program.graph
    for tick in range(chain.ticks):
        for index, stage in zip(chain.positions, chain.stages, strict=True):
            band, late = divmod(tick - stage.start, stage.period)
            if band < 0 or late:
                continue
            target.invoke(0, range(index, index + 1), ticks=range(tick, tick + 1))
            node, part = graph.main.nodes[index], stage.parts[-1]
            if node.operator == INPUT_ROWS:
                feed(target, chain, band)
            elif stage.sweep.accumulates and band == stage.bands - 1:
                yield NodeRun(index, results(graph, node))
            elif not stage.sweep.accumulates and band < stage.bands:
                yield NodeRun(
                    index, results(graph, node), Piece(*part.span(band), part.offset(band))
                )


def run_by_node(target: Target, inputs: Sequence[Array], pattern: int) -> Iterator[NodeRun]:
    """Yields as soon as a node, or one band of it, has run."""
    graph = target.program.graph
    chains = {site: chain for chain in target.program.layout.chains for site in chain.sites}
    target.fill_with_junk(pattern)
    target.write_inputs(inputs)
    for index, node in enumerate(graph.main.nodes):
        if chain := chains.get((0, index)):
            if index == chain.first:
                yield from _bands(target, chain)
        elif try_invoke(target, nodes=range(index, index + 1)) is None:
            yield NodeRun(index, None)
            return
        else:
            yield NodeRun(index, results(graph, node))


def trace_of(host: Target, inputs: Sequence[Array]) -> Trace:
    trace: Trace = {}
    for _, made, _ in run_by_node(host, inputs, 0):
        if made is None:
            return trace
        trace |= {source: host.read(tensor) for tensor, source in made.items()}
    return trace | {tensor: host.read(tensor) for tensor in host.program.graph.main.outputs}


def reference_host(graph: Graph, options: Options) -> Target:
    """The host, with the graph installed on the reference kernels and no pass run."""
    host = HostTarget(options.core)
    host.options = replace(options, own=own_references(graph, options))
    host.install(compile_for(host, graph, Options(kernels="reference")))
    return host


def own_references(graph: Graph, options: Options) -> tuple[Kernel, ...]:
    """The user's kernels for the operators that ours cannot run, so that no other kernel of the
    user's is compared with itself."""
    own = tuple(kernel for kernel in options.own if kernel.pointer.invoke)
    for operator in dict.fromkeys(kernel.operator for kernel in own):
        others = tuple(kernel for kernel in own if kernel.operator != operator)
        with suppress(InputError):
            check(graph, Options(options.core, own=others)).require_accepted()
            own = others
    return own


def reference_traces(graph: Graph, cases: Inputs, like: Target) -> list[Trace]:
    host, traces = reference_host(graph, replace(like.options, dynamic_bytes=None)), []
    for number, inputs in enumerate(cases):
        try:
            traces.append(
                dict(zip(graph.main.inputs, inputs, strict=True)) | trace_of(host, inputs)
            )
        except KernelError as error:
            raise InputError(
                f"the reference kernels fail on case {number}: {error} "
                "Put goldens beside the model, and give --cases 0."
            ) from None
    return traces
