"""Finds the first layer whose result on a target is not the expected one."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from arenite.arrays import Array, from_bytes, to_bytes
from arenite.compiler.options import Options
from arenite.compiler.program import Program
from arenite.errors import InputError
from arenite.ir.graph import Graph
from arenite.measure.traces import Inputs, Piece, Trace, run_by_node
from arenite.targets.base import Target
from arenite.testing.compare import SIDES, compare
from arenite.testing.golden import Golden, largest
from arenite.testing.golden_runs import Player

# Their results can be tiny through cancellation or saturation, and then hold little but the
# rounding errors of their inputs. So they are held to no less than this share of those inputs.
_CANCELLING = (
    *("ADD", "ADD_N", "SUB", "SQUARED_DIFFERENCE", "SUM", "CUMSUM", "MEAN", "AVERAGE_POOL_2D"),
    *("LOGISTIC", "EXP", "LOG", "LOG_SOFTMAX", "GELU"),
)
_INPUT_SHARE = 0.01


@dataclass(frozen=True)
class Difference:
    case: int
    graph: Graph  # as it was compiled
    node: int | None  # in that; or None, like the kernel, for an output that no node computes
    kernel: str | None
    tensor: int  # the model's
    message: str


def _recoded(values: Array, dtype: str) -> Array:
    """Between uint8 and the int8 that it is lowered to."""
    if {values.dtype.name, dtype} != {"int8", "uint8"}:
        return values
    return np.asarray(values.view(np.uint8) ^ 0x80, np.uint8).view(dtype)


def tolerances(graph: Graph, traces: Sequence[Trace], share: float) -> dict[int, float]:
    """By the model's tensor: that share of its largest value in any case."""
    tensors = {tensor for trace in traces for tensor in trace}
    sizes = {t: largest(trace[t] for trace in traces if t in trace) for t in tensors}
    for node in graph.main.nodes:
        if node.operator in _CANCELLING and node.outputs[0] in sizes:
            given = max((sizes[t] for t in node.inputs if t in sizes), default=0)
            sizes[node.outputs[0]] = max(sizes[node.outputs[0]], min(1, _INPUT_SHARE * given))
    return {tensor: share * size for tensor, size in sizes.items()}


def _disagreement(
    target: Target, tensor: int, piece: Piece | None, expected: Array
) -> tuple[Array, Array] | None:
    """The actual values and the expected ones, unless they have the same checksum. So only bytes
    that differ cross the link."""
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
        actual = from_bytes(patched, spec.dtype, spec.shape)
    else:
        actual = target.read(tensor)
    return _recoded(actual, expected.dtype.name), expected


def _difference_at(program: Program, case: int, tensor: int, message: str) -> Difference:
    """It is put down to the node that computes the program's tensor, if one does."""
    graph = program.graph
    nodes = graph.main.nodes
    producers = (k for k, node in enumerate(nodes) if graph.owner(tensor) in node.outputs)
    index = next(producers, None)
    kernel = None if index is None else program.variants[index]
    return Difference(case, graph, index, kernel, tensor, message)


def first_difference(
    target: Target,
    program: Program,
    cases: Inputs,
    traces: Sequence[Trace],
    tolerance: float,
    sides: tuple[str, str] = SIDES,
) -> Difference | None:
    """Compares each layer as soon as it has run, and the model's outputs again at the end."""
    target.install(program)
    graph, atols, stops = program.graph, tolerances(program.source, traces, tolerance), 0

    def mismatch(tensor: int, source: int, piece: Piece | None, trace: Trace) -> str | None:
        if source not in trace:
            return "it was computed, but the reference stopped this invoke early."
        pair = _disagreement(target, tensor, piece, trace[source])
        found = pair and compare(*pair, atols.get(source, 0), sides)
        return found.message if found else None

    for number, (inputs, trace) in enumerate(zip(cases, traces, strict=True)):
        stopped = False
        for index, made, piece in run_by_node(target, inputs, number % 2):
            stopped = made is None
            if stopped and all(tensor in trace for tensor in graph.main.outputs):
                early = "the invoke stopped here, though the reference went on to compute it."
                kernel, output = program.variants[index], graph.main.outputs[0]
                return Difference(number, graph, index, kernel, output, early)
            for tensor, source in (made or {}).items():
                if message := mismatch(tensor, source, piece, trace):
                    return replace(_difference_at(program, number, tensor, message), tensor=source)
        if stopped:
            stops += 1
            continue
        for tensor in graph.main.outputs:
            if message := mismatch(tensor, tensor, None, trace):
                return _difference_at(
                    program, number, tensor, f"once all layers have run, {message}"
                )
    if stops == len(cases) > 0:
        raise InputError(
            f"a stateful layer stopped all {stops} case(s) early, so the last layers never ran. "
            "Raise --cases."
        )
    return None


def compare_with_golden(
    target: Target, golden: Golden, options: Options
) -> tuple[Difference | None, int]:
    """The first output that is not the recorded one, as `arenite test` judges, and the number of
    cases that had outputs to compare."""
    player, compared = Player(golden, target, options), 0
    for number, case in enumerate(golden.cases):
        wrong, seconds = player.wrong_outputs(case, number)
        if seconds is not None:
            compared += 1
        if wrong:
            k, mismatch = next(iter(wrong.items()))
            tensor = golden.graph.main.outputs[k]
            return _difference_at(target.program, number, tensor, mismatch.message), compared
    return None, compared
