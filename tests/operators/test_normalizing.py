"""The operators that normalize each row. SOFTMAX's other types are in test_logistic.py."""

import math

import numpy as np
import pytest
from cases import Layer, cases

from arenite import PrepareError, Tensor

SUITE = {"op_{op}_{type}": {"types": "int8 float32", "shape": [3, 11]}}
SHARES = {
    "int8": {"scale": 2.0**-16, "zero_point": -32768},
    "int16": {"scale": 2.0**-15, "zero_point": 0},
}
LOGARITHMS = {
    "int8": {"scale": 1 / 16, "zero_point": 127},
    "uint8": {"scale": 1 / 16, "zero_point": 255},
}
UNITS = {
    "int8": {"scale": 1 / 128, "zero_point": 0},
    "uint8": {"scale": 1 / 128, "zero_point": 128},
}


def rows(make):
    scale = math.exp(make.random.uniform(-6, 1)) / (256 if make.dtype == "int16" else 1)
    return make.source(make.pick("shape", [make.shape(), [40, 3], [2, 130]]), make.encoding(scale))


@cases("SOFTMAX", "int16 int8", {"op_{op}_{type}_to_int16": {"shape": [3, 11]}})
def test_softmax_to_int16(make):
    source, options = rows(make), {"beta": make.pick("beta", [1.0, 1.0, 0.3, 2.5])}
    return Layer([source], [make.output(source.shape, SHARES[make.dtype], "int16")], options)


@cases("LOG_SOFTMAX", "int8 uint8 float32", SUITE)
def test_log_softmax(make):
    source = rows(make)
    return Layer([source], [make.output(source.shape, LOGARITHMS.get(make.dtype))])


@cases("L2_NORMALIZATION", "int8 uint8 float32", SUITE)
def test_l2_normalization(make):
    source = rows(make)
    output = make.output(source.shape, UNITS.get(make.dtype))
    return Layer([source], [output], {"fused_activation_function": 0}, tolerance=0, steep=True)


def run(runner, operator, source, encoding, dtype=None):
    output = Tensor.empty(None, dtype or source.values.dtype.name, **encoding)
    return runner.run(operator, source, output=output).values


@pytest.mark.parametrize("count", [1, 2, 4096, 1 << 14, 1 << 17])
def test_long_rows_whose_sums_overflow_other_runtimes(runner, count):
    """All are equal, so each has a share of 1 / count."""
    narrow = Tensor(np.full(count, 127, np.int8), scale=0.1, zero_point=-128)
    wide = Tensor(np.zeros(count, np.int16), scale=0.1)
    shares = run(runner, "SOFTMAX", narrow, SHARES["int8"], "int16").astype(int) + 32768
    assert abs(shares - 65536 / count).max() <= 1
    assert abs(run(runner, "SOFTMAX", wide, SHARES["int16"]) - 32768 / count).max() <= 2
    logarithms = run(runner, "LOG_SOFTMAX", narrow, LOGARITHMS["int8"])
    assert set(logarithms) == {127 - round(16 * math.log(count))}
    units = run(runner, "L2_NORMALIZATION", narrow, UNITS["int8"])
    assert set(units) == {min(127, round(128 / math.sqrt(count)))}


@pytest.mark.parametrize(("scale", "shares"), [(1e-30, [0.5, 0.5]), (1e30, [0, 1])])
def test_extreme_scales(runner, scale, shares):
    narrow, wide = (Tensor(np.array([-128, 127], t), scale=scale) for t in ("int8", "int16"))
    found = run(runner, "SOFTMAX", narrow, SHARES["int8"], "int16") / 65536 + 0.5
    assert abs(found - shares).max() < 1e-4
    assert abs(run(runner, "SOFTMAX", wide, SHARES["int16"]) / 32768 - shares).max() < 1e-4
    found = np.exp((run(runner, "LOG_SOFTMAX", narrow, LOGARITHMS["int8"]) - 127.0) / 16)
    assert abs(found - shares).max() < 0.02


def test_a_row_with_next_to_no_length(runner):
    result = runner.run("L2_NORMALIZATION", Tensor(np.float32([[0, 0], [3e-8, -4e-8]])))
    np.testing.assert_allclose(result.values, [[0, 0], [0.03, -0.04]], rtol=1e-6)
    source = Tensor(np.int8([[5, 5], [5, 4]]), scale=1, zero_point=5)
    assert run(runner, "L2_NORMALIZATION", source, UNITS["int8"]).tolist() == [[0, 0], [0, -128]]


@pytest.mark.parametrize("operator", ["LOG_SOFTMAX", "L2_NORMALIZATION"])
@pytest.mark.parametrize("shape", [(0, 3), (3, 0), ()])
def test_empty_tensors_and_scalars(runner, operator, shape):
    result = runner.run(operator, Tensor(np.full(shape, 2, "f")))
    wanted = np.full(shape, operator == "L2_NORMALIZATION", "f")
    np.testing.assert_array_equal(result.values, wanted, strict=True)


@pytest.mark.parametrize(
    ("operator", "source", "dtype", "encoding", "words"),
    [
        ("SOFTMAX", "int16", "int16", SHARES["int8"], "scale"),
        ("SOFTMAX", "int8", "int16", {"scale": 2.0**-16}, "needs -32768"),
        ("SOFTMAX", "int16", "int8", {"scale": 1 / 256}, "needs int16"),
        ("SOFTMAX", "int8", "float32", {}, "needs int16 or int8"),
        ("LOG_SOFTMAX", "int8", "int8", {"scale": 1 / 16}, "needs 127"),
        ("LOG_SOFTMAX", "int16", "int16", {"scale": 1 / 16}, "float32, uint8 or int8"),
        ("L2_NORMALIZATION", "int8", "int8", {"scale": 1 / 64}, "needs 0.0078125"),
    ],
)
def test_refusals(runner, operator, source, dtype, encoding, words):
    with pytest.raises(PrepareError, match=words):
        run(runner, operator, Tensor(np.ones(3, source), scale=0.1), encoding, dtype)


def test_l2_normalization_has_no_activation(runner):
    with pytest.raises(PrepareError, match="fused_activation_function is 1"):
        runner.run("L2_NORMALIZATION", Tensor([1.0]), fused_activation_function="RELU")
