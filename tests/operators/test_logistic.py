import math

import numpy as np
import oracles
import pytest
from cases import Layer, cases

from arenite import PrepareError, Tensor
from arenite.builders.draft import single_operator
from arenite.compiler.options import Options
from arenite.compiler.pipeline import compile_graph

REAL = {
    "op_{op}_float32": {"types": "float32", "shape": [3, 11]},
    **{f"width_{{op}}_float32_{n}": {"types": "float32", "shape": [3, n]} for n in (1, 4, 17)},
}
QUANTIZED = {"layer_{op}_{type}": {}, "layer_{op}_int8_long": {"types": "int8", "shape": [3, 101]}}
WIDE = {"layer_{op}_int16_long": {"types": "int16", "shape": [3, 173]}}
LONG = {"layer_{op}_{type}": {"types": "int8 uint8 int16", "shape": [3, 101]}}


def results(operator, dtype):
    """The quantization that the output must have."""
    if dtype == "float32":
        return {}
    if dtype == "int16":
        return {"scale": 2**-15, "zero_point": 0}
    scale, zero = (1 / 128, 0) if operator == "TANH" else (1 / 256, -128)
    return {"scale": scale, "zero_point": zero + 128 if dtype == "uint8" else zero}


def sigmoid(make):
    source = make.source(make.pick("shape", [make.shape(), [1, 5, 7, 9]]))
    return Layer([source], [make.output(source.shape, results(make.operator, make.dtype))])


@cases("LOGISTIC", "int8 uint8 int16 float32", REAL | QUANTIZED | WIDE)
def test_logistic(make):
    return sigmoid(make)


@cases("SOFTMAX", "int8 uint8 float32", QUANTIZED)
def test_softmax(make):
    source = make.source(make.shape(), make.encoding(math.exp(make.random.uniform(-6, 1))))
    options = {"beta": make.pick("beta", [1.0, 1.0, 0.3, 2.5])}
    return Layer([source], [make.output(source.shape, results("SOFTMAX", make.dtype))], options)


@cases("TANH", "int8 uint8 int16 float32", REAL | LONG | WIDE)
def test_tanh(make):
    return sigmoid(make)


@cases("LOGICAL_NOT", "bool")
def test_logical_not(make):
    source = make.source(make.shape())
    return Layer([source], [make.output(source.shape)])


def every_code(operator, dtype, scale, zero_point=0):
    limits = np.iinfo(dtype)
    codes = np.arange(limits.min, limits.max + 1).astype(dtype)
    source = Tensor(codes, scale=scale, zero_point=zero_point)
    return source, Tensor.empty(codes.shape, dtype, **results(operator, dtype))


def assert_agrees(runner, oracle, operator, source, output):
    found = runner.run(operator, source, output=output)
    expected = oracle(*single_operator(operator, [source], [output]))
    np.testing.assert_array_equal(found.values, expected, f"scale {source.scale}", strict=True)


@pytest.mark.oracle
@pytest.mark.parametrize(("dtype", "oracle"), [("int8", oracles.micro), ("uint8", oracles.litert)])
def test_tanh_of_every_byte(runner, dtype, oracle):
    random = np.random.default_rng(0)
    for scale in [1e-8, 2**-4, 3.99, 7.99, *np.exp(random.uniform(-7, 1, 16))]:
        zero_point = int(random.integers(256)) + np.iinfo(dtype).min
        assert_agrees(runner, oracle, "TANH", *every_code("TANH", dtype, scale, zero_point))


@pytest.mark.oracle
@pytest.mark.parametrize("operator", ["TANH", "LOGISTIC"])
def test_every_int16_also_at_scales_close_to_a_power_of_two(runner, operator):
    if runner.target.where != "host":
        pytest.skip("the tensors are too large for a board")
    close = [
        2.0**power * off for power in (-13, -12, -11) for off in (0.9992, 0.9994, 1.0006, 1.0008)
    ]
    for scale in [1e-12, 1e-6, 2**-12, 0.003, 2.6, *close]:
        assert_agrees(runner, oracles.micro, operator, *every_code(operator, "int16", scale))


@pytest.mark.parametrize("scale", [2.7, 5, 9, 3000, 3e38])
@pytest.mark.parametrize("dtype", ["int8", "int16"])
@pytest.mark.parametrize("operator", ["TANH", "LOGISTIC"])
def test_coarse_scales_follow_the_formula(runner, operator, dtype, scale):
    """TensorFlow Lite Micro overflows on these, and for int8 it saturates even at 0."""
    limits, encoding = np.iinfo(dtype), results(operator, dtype)
    codes = np.array([limits.min, -9, -2, -1, 0, 1, 2, 9, limits.max], dtype)
    output = Tensor.empty(codes.shape, dtype, **encoding)
    found = runner.run(operator, Tensor(codes, scale=scale, zero_point=0), output=output)
    x = codes * float(scale)
    real = np.tanh(x) if operator == "TANH" else (1 + np.tanh(x / 2)) / 2
    np.testing.assert_allclose(found.dequantize(), real, rtol=0, atol=2 * encoding["scale"])


@pytest.mark.parametrize(
    ("operator", "dtype", "zero_point", "output", "message"),
    [
        ("TANH", "int8", 0, {"scale": 1 / 256}, "needs 0.0078125"),
        ("TANH", "int8", 0, {"zero_point": -128}, "zero point -128; this operator needs 0"),
        ("TANH", "uint8", 0, {"zero_point": 0}, "zero point 0; this operator needs 128"),
        ("TANH", "int16", 3, {}, '"input0" has zero point 3'),
        ("LOGISTIC", "int16", 0, {"scale": 2**-16}, "needs 3.05"),
        ("LOGISTIC", "int32", 0, {}, "needs float32, uint8, int16 or int8"),
    ],
)
def test_refusals(runner, operator, dtype, zero_point, output, message):
    source = Tensor([1], dtype, scale=0.1, zero_point=zero_point)
    with pytest.raises(PrepareError, match=message):
        runner.run(
            operator, source, output=Tensor.empty([1], dtype, **results(operator, dtype) | output)
        )


@pytest.mark.parametrize(
    ("count", "goal", "tabled"), [(31, None, False), (32, None, True), (8, "speed", True)]
)
def test_few_elements_get_a_table_only_for_speed(count, goal, tabled):
    source = Tensor(np.zeros(count, "int8"), scale=0.1)
    output = Tensor.empty([count], "int8", **results("TANH", "int8"))
    graph, _ = single_operator("TANH", [source], [output])
    (kernel,) = compile_graph(graph, Options(optimize=goal)).kernels
    assert (kernel.variant == "table") == tabled
