import numpy as np
import oracles
import pytest
from cases import Layer, cases

from arenite import KernelRunner, PrepareError, Tensor, assert_close


@cases("QUANTIZE", "float32 int8 uint8 int16 int32", suite={})
def test_quantize(make):
    """tools/record_suite.py sweeps the pairs of types for the built-in suite."""
    pairs = oracles.MICRO_QUANTIZES | oracles.LITERT_QUANTIZES
    result = make.pick("result", sorted(b for a, b in pairs if a == make.dtype and b != "int32"))
    shape = make.pick("shape", [make.shape(), [1, 5, 7, 9]])
    source = make.input(shape, {"scale": 1e-3}) if make.dtype == "int32" else make.source(shape)
    oracle = oracles.LITERT if (make.dtype, result) in oracles.LITERT_QUANTIZES else oracles.MICRO
    return Layer(
        [source], [make.output(source.shape, make.encoding(dtype=result), result)], oracle=oracle
    )


@cases("DEQUANTIZE", "int8 uint8 int16", suite={})
def test_dequantize(make):
    source = make.source(make.pick("shape", [make.shape(), [1, 5, 7, 9]]))
    return Layer(
        [source], [make.output(source.shape, dtype="float32")], oracle=oracles.MICRO, tolerance=0
    )


def by_channel(make, dtype):
    """A shape, and a quantization with a scale for each index of one of its axes."""
    shape = make.between(2, 4, make.between(1, 4))
    axis = make.between(0, len(shape) - 1)
    scales = np.exp(make.random.uniform(-6, -2, shape[axis]))
    zeros = make.random.integers(-4, 5, shape[axis]) * (dtype != "int16") + 128 * (dtype == "uint8")
    return shape, {"scale": scales, "zero_point": zeros, "axis": axis}


@cases("QUANTIZE", "float32", {"op_{op}_per_channel": {"result": "int8"}})
def test_quantize_per_channel(make):
    result = make.pick("result", ["int8", "uint8", "int16"])
    shape, encoding = by_channel(make, result)
    outputs = [make.output(shape, encoding, result)]
    return Layer([make.input(shape)], outputs, oracle=oracles.LITERT)


@cases("DEQUANTIZE", "int8 uint8", {"op_{op}_per_channel": {"types": "int8"}})
def test_dequantize_per_channel(make):
    shape, encoding = by_channel(make, make.dtype)
    source = Tensor(make.values(shape), **encoding)
    return Layer([source], [make.output(shape, dtype="float32")], oracle=oracles.LITERT)


@cases("DEQUANTIZE", "float16")
def test_dequantize_float16(make):
    source = make.source(make.shape())
    outputs = [make.output(source.shape, dtype="float32")]
    return Layer([source], outputs, oracle=oracles.LITERT, tolerance=0)


@pytest.mark.parametrize("scale", [0.25, [0.5, 2.0, 0.0]])
def test_dequantize_int4(runner, scale):
    """An odd count, so that rows start within bytes. A scale of 0 is that of an all-zero row."""
    codes = np.arange(-8, 7).reshape(3, 5)
    source = Tensor.constant(codes, "int4", scale=scale)
    found = runner.run("DEQUANTIZE", source, output=Tensor.empty(None, "float32"))
    assert_close(found, codes * np.reshape(scale, (-1, 1)), atol=0)


def test_a_zero_point_beyond_int4_is_refused_with_the_range():
    source = Tensor.constant([1, 2], "int4", scale=1, zero_point=9)
    with pytest.raises(PrepareError, match="-8 to 7"):
        KernelRunner("DEQUANTIZE", [source], [Tensor.empty(None, "float32")]).invoke()


def test_a_value_beyond_int4_is_refused():
    with pytest.raises(ValueError, match="int4"):
        Tensor.constant([8], "int4", scale=1)
