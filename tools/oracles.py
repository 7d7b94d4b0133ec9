"""Answers from outside arenite: other runtimes, and exact arithmetic for what none of them runs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from arenite.arrays import Array, convert
from arenite.frontends.tflite.writer import write_model
from arenite.ir.graph import Graph
from arenite.testing.recording import find_oracle

Turns = Sequence[Sequence[Array]]  # the inputs of each invoke


@dataclass(frozen=True)
class Oracle:
    name: str  # as the manual gives it
    credit: str  # as a golden gives it
    run: Callable[[Graph, Turns], Sequence[Sequence[Any]]]

    def answers(self, graph: Graph, turns: Turns) -> list[list[Array]]:
        specs = [graph.tensors[tensor] for tensor in graph.main.outputs]
        return [
            [convert(values, spec.dtype) for values, spec in zip(outputs, specs, strict=True)]
            for outputs in self.run(graph, turns)
        ]

    def given(self, stand_in: Graph) -> "Oracle":
        """For a layer that this runtime refuses or gets wrong: it runs an equivalent one instead.

        Our inputs take that one's shapes and types.
        """

        def like(graph: Graph, tensors: Sequence[int], arrays: Sequence[Array]) -> list[Array]:
            specs = (graph.tensors[tensor] for tensor in tensors)
            return [a.astype(s.dtype).reshape(s.shape) for a, s in zip(arrays, specs, strict=True)]

        def run(graph: Graph, turns: Turns) -> list[list[Array]]:
            theirs = [like(stand_in, stand_in.main.inputs, inputs) for inputs in turns]
            answers = self.answers(stand_in, theirs)
            return [like(graph, graph.main.outputs, outputs) for outputs in answers]

        return Oracle(self.name, self.credit, run)


def _runtime(name: str, package: str) -> Oracle:
    credit, run = find_oracle(package)
    return Oracle(name, credit, lambda graph, turns: run(write_model(graph), turns))


MICRO, LITERT = _runtime("TensorFlow Lite Micro", "tflite-micro"), _runtime("LiteRT", "litert")


def formula(function: Callable[..., Any], name: str = "numpy") -> Oracle:
    """`function` takes the inputs that are not constant, and gives an output or a list of them."""

    def run(graph: Graph, turns: Turns) -> list[Any]:
        results = (function(*inputs) for inputs in turns)
        return [result if isinstance(result, list) else [result] for result in results]

    return Oracle(name, name, run)


# The pairs of types that each runtime's QUANTIZE takes.
MICRO_QUANTIZES = {
    *(("float32", "int8"), ("float32", "int16"), ("uint8", "int8")),
    *(("int8", "int8"), ("int8", "uint8"), ("int8", "int16"), ("int8", "int32")),
    *(("int16", "int8"), ("int16", "int16"), ("int16", "int32")),
    *(("int32", "int8"), ("int32", "int16")),
}
LITERT_QUANTIZES = {("float32", "uint8"), ("uint8", "uint8")}


def micro_or_litert(dtype: str, in_micro: str) -> Oracle:
    """TensorFlow Lite Micro for the types in `in_micro`, and LiteRT for the rest."""
    return MICRO if dtype in in_micro.split() else LITERT


def micro(graph: Graph, inputs: Sequence[Array]) -> Array:
    return MICRO.answers(graph, [inputs])[0][0]


def litert(graph: Graph, inputs: Sequence[Array]) -> Array:
    return LITERT.answers(graph, [inputs])[0][0]


def round_away(value: Fraction) -> int:
    return math.floor(abs(value) + Fraction(1, 2)) * (1 if value >= 0 else -1)


def _saturate(steps: list[int], zero_point: int, dtype: str, like: Array) -> Array:
    limits = np.iinfo(dtype)
    clamped = [min(max(step + zero_point, limits.min), limits.max) for step in steps]
    return np.array(clamped, dtype).reshape(like.shape)


def quantize(values: Array, dtype: str, scale: float, zero_point: int) -> Array:
    """One float32 division, and the rest in fractions."""
    with np.errstate(all="ignore"):
        quotients = np.nan_to_num(values / np.float32(scale)).ravel().tolist()
    return _saturate([round_away(Fraction(q)) for q in quotients], zero_point, dtype, values)


def requantize(
    values: Array, source: tuple[float, int], dtype: str, result: tuple[float, int]
) -> Array:
    """The two roundings, in fractions. `source` and `result` are a scale and a zero point."""
    fraction, shift = math.frexp(float(np.float32(source[0])) / float(np.float32(result[0])))
    multiplier = Fraction(round_away(Fraction(fraction) * 2**31), 2**31)
    if multiplier == 1:
        multiplier, shift = Fraction(1, 2), shift + 1
    steps = []
    for value in values.ravel().tolist():
        high = math.floor((value - source[1]) * 2 ** max(shift, 0) * multiplier + Fraction(1, 2))
        steps.append(0 if shift < -31 else round_away(Fraction(high, 2 ** max(-shift, 0))))
    return _saturate(steps, result[1], dtype, values)
