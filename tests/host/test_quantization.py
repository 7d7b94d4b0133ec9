import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from arenite import KernelRunner, Tensor
from arenite.quantization import dequantize, parameters, quantize, quantize_bias, quantize_weights

scales = st.floats(2**-20, 1024, width=32)
narrow = st.sampled_from(["int8", "uint8", "int16"])


@given(arrays("float32", 20), narrow, scales, st.integers(0, 127))
def test_quantize_agrees_with_exact_arithmetic_and_the_kernel(values, dtype, scale, zero_point):
    q = {"scale": scale, "zero_point": zero_point}
    (kernel,) = KernelRunner(
        "QUANTIZE", [Tensor(values)], [Tensor.empty([20], dtype, **q)]
    ).invoke()
    for expected in oracles.quantize(values, dtype, **q), kernel.values:
        np.testing.assert_array_equal(quantize(values, dtype, **q), expected, strict=True)


@given(narrow.flatmap(lambda dtype: arrays(dtype, 20)), scales, st.integers(0, 127))
def test_dequantize_agrees_with_the_kernel(values, scale, zero_point):
    source = Tensor(values, scale=scale, zero_point=zero_point)
    (kernel,) = KernelRunner("DEQUANTIZE", [source], [Tensor.empty([20])]).invoke()
    np.testing.assert_array_equal(dequantize(values, scale, zero_point), kernel.values, strict=True)


def test_the_zero_point_is_added_after_rounding():
    assert quantize([-0.5, 0.5], "uint8", 1, 10).tolist() == [9, 11]  # before would give 10, 11


def test_int32_keeps_more_bits_than_a_float32_and_saturates():
    assert quantize([2**24 + 1, 1e30, -np.inf], "int32", 1).tolist() == [
        2**24 + 1,
        2**31 - 1,
        -(2**31),
    ]
    assert dequantize(np.int32([-(2**31)]), 0.5, 2**31 - 1).tolist() == [-(2.0**31)]


@pytest.mark.parametrize(
    ("low", "high", "dtype", "scale", "zero_point"),
    [
        (-127, 128, "uint8", 1, 127),
        (-128, 127, "int8", 1, 0),
        (0, 6, "int8", 6 / 255, -128),
        (-1, 0, "uint8", 1 / 255, 255),
        (-1, 1, "uint8", 2 / 255, 128),
        (-1, 1, "int8", 2 / 255, -1),
        (-1, 3, "int16", 4 / 65535, -16384),
    ],
)
def test_parameters_from_a_range(low, high, dtype, scale, zero_point):
    assert parameters(low, high, dtype) == (np.float32(scale), zero_point)


@pytest.mark.parametrize("bounds", [(1, 2), (-2, -1), (0, 0), (1, -1), (-np.inf, 0), (np.nan, 1)])
def test_a_range_that_excludes_zero_is_refused(bounds):
    with pytest.raises(ValueError, match="include 0"):
        parameters(*bounds, "int8")


def test_symmetric_weights_per_tensor_and_per_channel():
    weights = [[-254, 127, 0], [1, -63.5, 0]]
    steps, scale = quantize_weights(weights)
    assert (steps.tolist(), steps.dtype, scale) == ([[-127, 64, 0], [1, -32, 0]], np.int8, 2)
    steps, scale = quantize_weights(weights, axis=0)
    assert (steps.tolist(), scale.tolist()) == ([[-127, 64, 0], [2, -127, 0]], [2, 0.5])
    steps, scale = quantize_weights(weights, axis=-1)
    assert (steps.tolist(), scale.tolist()) == ([[-127, 127, 0], [1, -64, 0]], [2, 1, 1])


def test_a_bias_is_divided_by_its_scale():
    assert quantize_bias([1, -0.3], 0.5, 0.25)[0].tolist() == [8, -2]
    steps, scale = quantize_bias([1, 1], 0.5, [0.25, 0.125])
    assert (steps.tolist(), steps.dtype, scale.tolist()) == ([8, 16], np.int32, [0.125, 0.0625])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("int64", 1), "one of uint8"),
        (("int8", 0), "positive"),
        (("int8", 1, 129), "129, but int8"),
        (("int8", [1, 2, 3]), "do not match axis 0"),
    ],
)
def test_bad_parameters_are_named(arguments, words):
    with pytest.raises(ValueError, match=words):
        quantize([1, 2], *arguments)
