"""Runs a model on a target one node at a time, and finds the first result that is not expected."""

import multiprocessing
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, TimeoutError
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from arenite.arrays import Array, convert, from_bytes, to_bytes
from arenite.compiler.bands.rows import INPUT_ROWS
from arenite.compiler.bands.timetable import Chain
from arenite.compiler.program import Options, Program
from arenite.errors import InputError, KernelError
from arenite.formats.tflite_writer import write_model
from arenite.graph import NO_TENSOR, Graph, Node
from arenite.targets.base import Target
from arenite.targets.compiling import compile_for
from arenite.targets.host import HostTarget
from arenite.targets.streaming import feed, try_invoke
from arenite.testing.compare import compare
from arenite.testing.recording import Oracle

_ORACLE_SECONDS = 120

Inputs = Sequence[Sequence[Array]]  # by case
Trace = dict[int, Array]  # of one case: by the model's tensor, as far as the invoke went


@dataclass(frozen=True)
class Difference:
    case: int
    node: int  # in the program's first subgraph
    tensor: int  # the model's
    message: str


def results(graph: Graph, node: Node) -> dict[int, int]:
    """A node's outputs that can be compared, each with the model's tensor that it stands for."""
    specs = {tensor: graph.tensors[tensor] for tensor in node.outputs}
    return {
        tensor: tensor if spec.stands_for is None else spec.stands_for
        for tensor, spec in specs.items()
        if spec.dtype != "resource" and not spec.variable and spec.stands_for != NO_TENSOR
    }


class _Piece(NamedTuple):
    """Some of a tensor's bytes, and where they are in its buffer."""

    start: int
    end: int
    offset: int


class _Step(NamedTuple):
    node: int
    made: dict[int, int] | None  # its `results`, or None if it stopped the invoke
    piece: _Piece | None = None  # of its output, if it has done only a band


def _bands(target: Target, chain: Chain) -> Iterator[_Step]:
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
                yield _Step(index, results(graph, node))
            elif not stage.sweep.accumulates and band < stage.bands:
                yield _Step(
                    index, results(graph, node), _Piece(*part.span(band), part.offset(band))
                )


def _step(target: Target, inputs: Sequence[Array], pattern: int) -> Iterator[_Step]:
    """Yields as soon as a node, or one band of it, has run."""
    graph = target.program.graph
    chains = {site: chain for chain in target.program.layout.chains for site in chain.sites}
    target.fill_with_junk(pattern)
    for tensor, values in zip(graph.main.inputs, inputs, strict=True):
        target.write(tensor, values)
    for index, node in enumerate(graph.main.nodes):
        if chain := chains.get((0, index)):
            yield from _bands(target, chain) if index == chain.first else ()
        elif try_invoke(target, nodes=range(index, index + 1)) is None:
            yield _Step(index, None)
            return
        else:
            yield _Step(index, results(graph, node))


def trace_of(host: Target, inputs: Sequence[Array]) -> Trace:
    trace: Trace = {}
    for _, made, _ in _step(host, inputs, 0):
        if made is None:
            return trace
        trace |= {source: host.read(tensor) for tensor, source in made.items()}
    return trace | {tensor: host.read(tensor) for tensor in host.program.graph.main.outputs}


def reference_host(graph: Graph, options: Options) -> Target:
    """The host, with the graph installed on the reference kernels and no pass run."""
    host = HostTarget()
    host.options = replace(options, own=tuple(k for k in options.own if k.pointer.invoke))
    host.install(compile_for(host, graph, Options(kernels="reference")))
    return host


def reference_traces(graph: Graph, cases: Inputs, like: Target) -> list[Trace]:
    host, traces = reference_host(graph, replace(like.options, dynamic_bytes=None)), []
    for number, inputs in enumerate(cases):
        try:
            traces.append(trace_of(host, inputs))
        except KernelError as error:
            raise InputError(
                f"the reference kernels fail on case {number}: {error} "
                "Put goldens beside the model, and give --cases 0."
            ) from None
    return traces


def _ask(oracle: Oracle, model: bytes, cases: Inputs) -> Sequence[Sequence[ArrayLike]]:
    """In another process, since some models crash it."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            return pool.submit(oracle, model, cases).result(_ORACLE_SECONDS)
        except TimeoutError:
            cause = f"no answer in {_ORACLE_SECONDS} s"
            for process in multiprocessing.active_children():
                process.kill()
        except BrokenExecutor:
            cause = "it crashed"
        except (RuntimeError, ValueError) as error:
            cause = " ".join(str(error).split())[:300]
    raise InputError(f"the oracle cannot run it ({cause}). Try the other, or leave out --oracle.")


def oracle_traces(
    oracle: Oracle, model: bytes, graph: Graph, cases: Inputs, program: Program
) -> list[Trace]:
    """The outputs come from the file itself, and the rest from a copy that makes them outputs."""
    made = (t for node in program.graph.main.nodes for t in results(program.graph, node).values())
    inner = tuple(dict.fromkeys(t for t in made if t not in graph.main.inputs))
    exposed = replace(graph, subgraphs=(replace(graph.main, outputs=inner), *graph.subgraphs[1:]))
    traces: list[Trace] = [dict(zip(graph.main.inputs, given, strict=True)) for given in cases]
    runs = [(write_model(exposed), inner)] * bool(inner) + [(model, graph.main.outputs)]
    for content, tensors in runs:
        answers = _ask(oracle, content, cases)
        for trace, arrays in zip(traces, answers, strict=True):
            trace |= {
                t: convert(a, graph.tensors[t].dtype) for t, a in zip(tensors, arrays, strict=True)
            }
    return traces


def _recoded(values: Array, dtype: str) -> Array:
    """Between uint8 and the int8 that it is lowered to."""
    if {values.dtype.name, dtype} != {"int8", "uint8"}:
        return values
    return np.asarray(values.view(np.uint8) ^ 0x80, np.uint8).view(dtype)


def largest(values: Array) -> float:
    """What a tolerance is multiplied by."""
    return float(np.abs(values[np.isfinite(values)]).max(initial=1))


def _disagreement(
    target: Target, tensor: int, piece: _Piece | None, expected: Array | None, tolerance: float
) -> str | None:
    """Bytes cross the link only if their checksum differs."""
    if expected is None:
        return "it was computed, but the reference stopped this invoke early."
    spec = target.program.graph.tensors[tensor]
    expected = expected if spec.channels is None else expected[..., spec.channels]
    stored = to_bytes(_recoded(expected, spec.dtype))
    start, end, offset = piece or (0, len(stored), 0)
    fits = not spec.dynamic and len(stored) == spec.nbytes
    if fits and (
        start == end
        or target.checksum(tensor, end - start, offset) == zlib.crc32(stored[start:end])
    ):
        return None
    if piece:
        patched = stored[:start] + target.read_bytes(tensor, end - start, offset) + stored[end:]
        actual = _recoded(from_bytes(patched, spec.dtype, spec.shape), expected.dtype.name)
    else:
        actual = _recoded(target.read(tensor), expected.dtype.name)
    atol = tolerance * largest(expected) if expected.dtype.kind in "fc" else 0
    mismatch = compare(actual, expected, atol)
    return mismatch.message if mismatch else None


def first_difference(
    target: Target, program: Program, cases: Inputs, traces: Sequence[Trace], tolerance: float
) -> Difference | None:
    """Real values may be off by `tolerance`, times the largest of them if that is over 1."""
    target.install(program)
    stops = 0
    for number, (inputs, trace) in enumerate(zip(cases, traces, strict=True)):
        known = dict(zip(program.graph.main.inputs, inputs, strict=True)) | trace
        for index, made, piece in _step(target, inputs, number % 2):
            stops += made is None
            for tensor, source in (made or {}).items():
                if message := _disagreement(target, tensor, piece, known.get(source), tolerance):
                    return Difference(number, index, source, message)
    if stops == len(cases) > 0:
        raise InputError(
            f"a streaming layer stopped all {stops} case(s) early, so the last layers never ran. "
            "Raise --cases."
        )
    return None
