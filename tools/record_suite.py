"""Records the built-in suite into a folder. No answer is arenite's."""

import itertools
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import cases
import numpy as np
import oracles
import record_graphs
from cases import Encoding

from arenite import SubgraphBuilder, Tensor
from arenite.arrays import Array
from arenite.builders.draft import single_operator
from arenite.frontends.tflite.reader import parse_model
from arenite.ir.graph import Graph, Node, Subgraph
from arenite.testing.golden import Case, Golden, write_golden

Named = Iterator[tuple[str, Golden]]
Answer = Callable[[Graph, Sequence[Array]], Array]

PAD_TYPES: dict[str, Encoding] = {
    "float32": {},
    "int8": {"scale": 0.5, "zero_point": -7},
    "uint8": {"scale": 0.25, "zero_point": 131},
    "int16": {"scale": 0.001, "zero_point": -300},
    "int32": {},
    "int64": {},
    "bool": {},
}
INTEGERS: dict[str, Encoding] = {
    "int8": {"scale": 0.05, "zero_point": -3},
    "uint8": {"scale": 0.11, "zero_point": 140},
    "int16": {"scale": 0.0003, "zero_point": 0},
    "int32": {"scale": 7e-9, "zero_point": 0},
}


def noise(seed: str, dtype: str, shape: Sequence[int]) -> Array:
    random = np.random.default_rng(zlib.crc32(seed.encode()))
    if dtype in ("float32", "bool"):
        values = np.asarray(random.normal(0, 4, shape))
        return np.asarray(values > 0) if dtype == "bool" else values.astype(dtype)
    limits = np.iinfo(dtype)
    return np.asarray(random.integers(limits.min, limits.max, shape, np.dtype(dtype), True))


def recorded(name: str, graph: Graph, oracle: str, answer: Answer) -> tuple[str, Golden]:
    """Two cases, since the junk in the arena alternates between two patterns."""
    specs = [graph.tensors[tensor] for tensor in graph.main.inputs]
    made = []
    for n in range(2):
        inputs = tuple(noise(f"{name} {n} {s.name}", s.dtype, s.shape) for s in specs)
        made.append(Case(f"case{n}", inputs, (answer(graph, inputs),)))
    return name, Golden(graph, tuple(made), oracle=oracle, atol=0)


def by_hand(operator: str, inputs: list[Any], expected: Tensor) -> Golden:
    graph, values = single_operator(operator, inputs, [expected])
    twice = tuple(Case(f"case{n}", tuple(values), (expected.values,)) for n in range(2))
    return Golden(graph, twice, oracle="worked out from the definition", atol=0)


def worked() -> Named:
    table: list[tuple[str, Encoding, int, int]] = [
        ("float32", {}, 0, 42),
        ("uint8", {"scale": 1, "zero_point": 127}, 127, 169),
        ("int8", {"scale": 1, "zero_point": 0}, 0, 42),
    ]
    for dtype, encoding, zero, forty_two in table:
        source = Tensor(np.reshape([1, 2, 3, 4], (1, 2, 2, 1)), dtype, **encoding)
        inputs = [source, [[1, 1], [0, 0], [1, 1], [0, 0]], Tensor([forty_two], dtype, **encoding)]
        for operator, fill, count in (("PAD", zero, 2), ("PADV2", forty_two, 3)):
            padded = np.full((3, 2, 4, 1), fill)
            padded.flat[[9, 10, 13, 14]] = 1, 2, 3, 4
            golden = by_hand(operator, inputs[:count], Tensor(padded, dtype, **encoding))
            yield f"worked_{operator.lower()}_{dtype}", golden
    centre = Tensor(np.reshape([0.0] * 40 + [42.0] + [0.0] * 40, (3, 3, 3, 3)), "float32")
    yield "worked_pad_every_side", by_hand("PAD", [Tensor([[[[42.0]]]]), [[1, 1]] * 4], centre)

    half = np.nextafter(np.float32(0.25), np.float32(0))
    reals = Tensor(
        [0.25, -0.25, 0.75, -0.75, half, -half, np.inf, -np.inf, np.nan, 3e38], "float32"
    )
    for dtype in ("int8", "uint8", "int16"):
        top, bottom = np.iinfo(dtype).max, np.iinfo(dtype).min
        steps = Tensor([10, 8, 11, 7, 9, 9, top, bottom, 9, top], dtype, scale=0.5, zero_point=9)
        yield f"worked_quantize_edges_{dtype}", by_hand("QUANTIZE", [reals], steps)


def refusals() -> Named:
    def source(dtype: str = "int8", scale: Any = 1.0, zero_point: int = 0) -> Tensor:
        return Tensor([1, 2], dtype, scale=scale, zero_point=zero_point)

    def result(size: int = 4, dtype: str = "int8", scale: float = 1, zero_point: int = 0) -> Tensor:
        return Tensor.empty([size], dtype, scale=scale, zero_point=zero_point)

    def fill(dtype: str = "int8", scale: float = 1, zero_point: int = 0) -> Tensor:
        return Tensor([7], dtype, scale=scale, zero_point=zero_point)

    one, real = [[1, 1]], Tensor([1.0, 2.0])
    square = Tensor([[1]], "int8", scale=1)
    table: dict[str, tuple[str, str, list[Any], Tensor]] = {
        "output_shape": ("shape_mismatch", "PAD", [source(), one], result(5)),
        "negative_padding": ("negative_padding", "PAD", [source(), [[-1, 1]]], result(2)),
        "padding_past_32_bits": ("size_overflow", "PAD", [source(), [[2**32 + 1, 1]]], result()),
        "size": ("size_overflow", "PAD", [square, [[0, 65535]] * 2], result()),
        "fill_type": (
            "type_mismatch",
            "PADV2",
            [source("int16"), one, Tensor([1.0])],
            result(4, "int16"),
        ),
        "fill_count": ("element_count", "PADV2", [source(), one, source()], result()),
        "fill_scale": ("scale_mismatch", "PADV2", [source(), one, fill(scale=0.5)], result()),
        "fill_zero_point": (
            "zero_point_mismatch",
            "PADV2",
            [source("uint8"), one, fill("uint8", 1, 255)],
            result(4, "uint8"),
        ),
        "output_zero_point_range": (
            "zero_point_range",
            "PAD",
            [source(), one],
            result(zero_point=129),
        ),
        "both_zero_points_range": (
            "zero_point_range",
            "PAD",
            [source(zero_point=129), one],
            result(zero_point=129),
        ),
        "output_scale": ("scale_mismatch", "PAD", [source(), one], result(scale=0.5)),
        "output_zero_point": ("zero_point_mismatch", "PAD", [source(), one], result(zero_point=1)),
        "output_not_quantized": (
            "quantization_mismatch",
            "PAD",
            [source(), one],
            Tensor.empty([4], "int8"),
        ),
        "paddings_shape": ("shape_mismatch", "PAD", [source(), one * 2], result()),
        "rank_7": (
            "rank_too_high",
            "PAD",
            [Tensor(np.zeros([1] * 7), "int8", scale=1), one * 7],
            result(),
        ),
        "quantize_to_int32": ("unsupported_type", "QUANTIZE", [real], result(2, "int32")),
        "quantize_negative_scale": ("bad_scale", "QUANTIZE", [real], result(2, scale=-1)),
        "quantize_scale_ratio": ("scale_ratio", "QUANTIZE", [source()], result(2, scale=1e-10)),
        "relu_per_channel": ("per_channel", "RELU", [source(scale=[1, 2])], result(2)),
        "dequantize_no_scale": (
            "not_quantized",
            "DEQUANTIZE",
            [Tensor([1, 2], "int8")],
            Tensor.empty([2]),
        ),
    }
    for name, (status, operator, inputs, output) in table.items():
        graph, _ = single_operator(operator, inputs, [output])
        yield f"refuses_{name}", Golden(graph, refusal=status, oracle="the definition")


def pad(
    name: str, dtype: str, shape: Sequence[int], paddings: Array, fill: bool
) -> tuple[str, Golden]:
    encoding = PAD_TYPES[dtype]
    inputs: list[Any] = [Tensor(np.zeros(shape), dtype, **encoding), paddings]
    inputs += [Tensor([0], dtype, **encoding)] if fill else []
    output = Tensor.empty((paddings.sum(axis=1) + np.array(shape, int)).tolist(), dtype, **encoding)
    graph, _ = single_operator("PADV2" if fill else "PAD", inputs, [output])

    def answer(graph: Graph, given: Sequence[Array]) -> Array:
        value = given[1][0] if fill else encoding.get("zero_point", 0)
        return np.pad(given[0], paddings, constant_values=value) if shape else given[0]

    return recorded(name, graph, "numpy.pad", answer)


def pad_sweep() -> Named:
    shapes = [[], [5], [3, 4], [2, 3, 3], [1, 3, 2, 3], [2, 1, 2, 1, 3], [1, 2, 1, 2, 1, 2]]
    sides = np.array([[2, 1], [0, 1], [1, 0], [0, 0], [0, 1], [1, 0]])
    for turn, (dtype, shape) in enumerate(itertools.product(PAD_TYPES, shapes)):
        amounts = sides[: len(shape)][::-1].astype("int64" if turn % 3 == 0 else "int32")
        yield pad(f"pad_{dtype}_rank{len(shape)}", dtype, shape, amounts, fill=turn % 2 == 1)
    for width in [*range(1, 18), 31, 32, 33, 64, 99, 255, 256, 257, 1025]:
        amounts = np.array([[width % 2, 0], [width % 3, 1 + width % 4]], "int32")
        shape = [6 if width < 100 else 2, width]
        yield pad(f"pad_int8_width{width:04}", "int8", shape, amounts, fill=width % 5 == 0)
    ones = np.ones((2, 2), "int32")
    yield pad("pad_int16_wide", "int16", [3, 35], ones * 9, fill=True)
    yield pad("pad_int64_wide", "int64", [2, 9], ones * 3, fill=True)
    yield pad("pad_empty_input", "int8", [0, 3], ones, fill=False)
    yield pad("pad_empty_output", "float32", [3, 0], ones * [[1], [0]], fill=False)


def convert(name: str, count: int, source: Encoding, result: Encoding) -> tuple[str, Golden]:
    types = source["dtype"], result["dtype"]
    operator = "DEQUANTIZE" if types[1] == "float32" else "QUANTIZE"
    tensors = [Tensor(np.zeros(count), **source)], [Tensor.empty([count], **result)]
    graph, _ = single_operator(operator, *tensors)
    if operator == "DEQUANTIZE" or types in oracles.MICRO_QUANTIZES:
        return recorded(name, graph, oracles.MICRO.credit, oracles.micro)
    if types in oracles.LITERT_QUANTIZES:
        return recorded(name, graph, oracles.LITERT.credit, oracles.litert)
    given, wanted = ((side["scale"], side["zero_point"]) for side in (source, result))
    return recorded(
        name,
        graph,
        "exact arithmetic",
        lambda _, x: oracles.requantize(x[0], given, types[1], wanted),
    )


def quantization_sweep() -> Named:
    encodings = {dtype: {"dtype": dtype, **e} for dtype, e in INTEGERS.items()}
    real = {"dtype": "float32"}
    for dtype in ("int8", "uint8", "int16"):
        yield convert(f"quantize_float32_{dtype}", 67, real, encodings[dtype])
    for source, result in itertools.product(encodings.values(), [*encodings.values(), real]):
        if (source["dtype"], result["dtype"]) == ("int32", "float32"):
            continue
        verb = "dequantize" if result is real else "quantize"
        name = f"{verb}_{source['dtype']}_{result['dtype']}"
        result = {**result, "scale": result["scale"] * 1.37} if result is source else result
        yield convert(name, 37, source, result)
        if source["dtype"].endswith("int8"):  # enough elements for a table
            yield convert(f"{name}_long", 261, source, result)
    signed = encodings["int8"]
    unsigned = {**signed, "dtype": "uint8", "zero_point": signed["zero_point"] + 128}
    yield convert("quantize_flip_to_int8", 75, unsigned, signed)
    yield convert("quantize_flip_to_uint8", 75, signed, unsigned)


def chain() -> Named:
    """Three nodes, whose tensors share the arena."""
    encoding = INTEGERS["int8"]
    inputs: list[Any] = [
        Tensor(np.zeros((1, 9, 9, 3), "float32")),
        [[0, 0], [1, 1], [1, 1], [0, 0]],
    ]
    shapes = [(1, 9, 9, 3), (1, 11, 11, 3)]
    outputs = [*(Tensor.empty(s, "int8", **encoding) for s in shapes), Tensor.empty(shapes[1])]
    graph, _ = single_operator("", inputs, outputs)
    nodes = Node("QUANTIZE", (0,), (2,)), Node("PAD", (2, 1), (3,)), Node("DEQUANTIZE", (3,), (4,))
    graph = replace(graph, subgraphs=(Subgraph(nodes, (0,), (4,)),))
    yield recorded("chain_quantize_pad_dequantize", graph, oracles.MICRO.credit, oracles.micro)


def merged() -> Named:
    """Two element-wise layers, which the compiler merges into one table."""
    encoding, shape = INTEGERS["int8"], (1, 300)
    tensors = (
        [Tensor(np.zeros(shape), "int8", **encoding)],
        [Tensor.empty(shape, "int8", **encoding)] * 2,
    )
    graph, _ = single_operator("", *tensors)
    nodes = Node("HARD_SWISH", (0,), (1,)), Node("MUL", (0, 1), (2,))
    graph = replace(graph, subgraphs=(Subgraph(nodes, (0,), (2,)),))
    yield recorded("chain_hard_swish_mul", graph, oracles.MICRO.credit, oracles.micro)


def pooled() -> Named:
    """A convolution and the average of all its results, which the compiler runs band by band."""
    net, encoding = SubgraphBuilder(), INTEGERS["int8"]
    weights = net.constant(noise("pooled", "int8", (8, 3, 3, 4)).clip(-127), scale=0.002)
    image = net.input("int8", (1, 24, 24, 4), **encoding)
    mapped = net.op("CONV_2D", image, weights, output=Tensor.empty(None, "int8", **encoding))
    average = net.op("AVERAGE_POOL_2D", mapped, filter_height=24, filter_width=24, padding="VALID")
    graph = parse_model(net.returns(average).tflite())
    yield recorded("chain_conv_average_pool", graph, oracles.MICRO.credit, oracles.micro)


def declared() -> Named:
    """The goldens that the operators' tests ask for. Each must fit a micro:bit's RAM."""
    for declaration in cases.catalogue():
        for pattern, choices in declaration.suite.items():
            fixed = dict(choices)
            types = fixed.pop("types", "").split() or declaration.dtypes
            if declaration.operator not in fixed.pop("ops", declaration.operator).split():
                continue
            for dtype in types:
                name = re.sub(r"\W", "_", pattern.format(op=declaration.operator, type=dtype))
                maker = cases.Maker(zlib.crc32(name.encode()), declaration.operator, dtype, **fixed)
                layer = declaration.make(maker)
                graph, turns, answers = layer.run()
                made = tuple(
                    Case(f"case{n}", tuple(inputs), tuple(outputs))
                    for n, (inputs, outputs) in enumerate(zip(turns, answers, strict=True))
                )
                atol = max(layer.atol(values) for outputs in answers for values in outputs)
                assert layer.oracle is not None
                rounded = float(f"{atol:.1g}")
                yield name, Golden(graph, made, oracle=layer.oracle.credit, atol=rounded)


def record(folder: Path) -> None:
    record_graphs.record(folder)
    kinds = (worked, refusals, pad_sweep, quantization_sweep, chain, merged, pooled, declared)
    for name, golden in itertools.chain.from_iterable(kind() for kind in kinds):
        write_golden(folder / f"{name}.tflite", golden)
