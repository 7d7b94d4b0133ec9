"""Answers from outside arenite: other runtimes, and exact arithmetic for what none of them runs."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from layers import FILTERS, Layer

from arenite import Tensor
from arenite.arrays import Array
from arenite.formats.operator_options import checked_options
from arenite.formats.tflite_writer import write_model
from arenite.graph import Graph
from arenite.testing import recording
from arenite.testing.recording import find_oracle

MICRO, LITERT = find_oracle("tflite-micro")[0], find_oracle("litert")[0]

# The pairs of types that each runtime's QUANTIZE takes.
MICRO_QUANTIZES = {
    *(("float32", "int8"), ("float32", "int16"), ("uint8", "int8")),
    *(("int8", "int8"), ("int8", "uint8"), ("int8", "int16"), ("int8", "int32")),
    *(("int16", "int8"), ("int16", "int16"), ("int16", "int32")),
    *(("int32", "int8"), ("int32", "int16")),
}
LITERT_QUANTIZES = {("float32", "uint8"), ("uint8", "uint8")}


def micro(graph: Graph, inputs: Sequence[Array]) -> Array:
    return recording.tflite_micro(write_model(graph), [inputs])[0][0]


def litert(graph: Graph, inputs: Sequence[Array]) -> Array:
    return recording.litert(write_model(graph), [inputs])[0][0]


def of_layer(layer: Layer, dtype: str, given: Sequence[Array] = ()) -> Array:
    """TensorFlow Lite Micro has no uint8, and neither runtime takes every filter without a bias.
    LiteRT's FULLY_CONNECTED rounds once, so its convolution stands in."""
    if layer.operator in FILTERS and layer.inputs[2] is None:
        source, weights, _ = layer.inputs
        scale: dict[str, Any] = (
            {} if dtype == "float32" else {"scale": source.scale * np.array(weights.scale)}
        )
        zeros = Tensor.constant(
            np.zeros(layer.output.shape[-1]), "int32" if scale else dtype, **scale
        )
        layer = replace(layer, inputs=[source, weights, zeros])
    graph, own = layer.graph()
    inputs = given or own
    if dtype != "uint8" or layer.operator != "FULLY_CONNECTED":
        return (litert if dtype == "uint8" else micro)(graph, inputs)
    tensors = [
        replace(spec, shape=(spec.shape[0], 1, 1, spec.shape[1])) if len(spec.shape) == 2 else spec
        for spec in graph.tensors
    ]
    options = checked_options("CONV_2D", layer.options)
    main = replace(
        graph.main, nodes=(replace(graph.main.nodes[0], operator="CONV_2D", options=options),)
    )
    return litert(Graph(tuple(tensors), (main,)), [inputs[0][:, None, None]])[:, 0, 0]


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
