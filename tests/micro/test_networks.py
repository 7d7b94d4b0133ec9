"""The operators that networks are made of, against other runtimes, numpy and each other."""

import numpy as np
import oracles
import pytest
from cases import Maker
from hypothesis import given, settings
from hypothesis import strategies as st

from arenite import PrepareError, Tensor, assert_close
from arenite.builders.draft import single_operator

seeds = st.integers(0, 2**32)
few = settings(max_examples=max(3, settings.default.max_examples // 6))
Q = {"scale": 0.5, "zero_point": -3}


def test_a_softmax_whose_sum_overflows_other_runtimes(runner):
    """Each of 5,000 equal values has a share of 1/5000, which is under half a step."""
    output = Tensor.empty(None, "int8", scale=1 / 256, zero_point=-128)
    for count, share in (1, 255), (2, 128), (400, 1), (513, 0), (5000, 0):
        result = runner.run("SOFTMAX", Tensor(np.zeros(count, np.int8), **Q), output=output)
        assert_close(result, np.full(count, share - 128))


def test_each_row_of_a_dense_layer_uses_its_own_scale(runner):
    weights = Tensor.constant(np.int8([[100], [2], [0]]), scale=[0.01, 1.0, 0.5])
    result = runner.run("FULLY_CONNECTED", Tensor(np.int8([[17]]), **Q), weights)
    assert_close(result.dequantize(), [[10.0, 20.0, 0.0]])


@pytest.mark.oracle
@few
@given(seeds)
def test_a_uint8_concatenation_requantizes_as_litert_does(runner, seed):
    make = Maker(seed, "CONCATENATION", "uint8")
    parts = [make.input([2, 40]) for _ in range(3)]
    outputs = [make.moved(parts[1], [2, 120])]
    expected = oracles.litert(*single_operator("CONCATENATION", parts, outputs, {"axis": 1}))
    assert_close(runner.run("CONCATENATION", *parts, output=outputs[0], axis=1), expected)


IMAGE = Tensor(np.zeros((1, 4, 4, 3), np.int8), **Q)


def weights(*shape, **encoding):
    return Tensor.constant(np.ones(shape, np.int8), **({"scale": 1} | encoding))


@pytest.mark.parametrize(
    ("operator", "inputs", "options", "words"),
    [
        ("CONV_2D", [IMAGE, weights(2, 1, 1, 2)], {}, "with 3 on axis 3; it needs 2 there"),
        ("CONV_2D", [IMAGE, weights(2, 5, 1, 3)], {"padding": "VALID"}, "spans 5 on axis 1"),
        ("CONV_2D", [IMAGE, weights(2, 0, 1, 3)], {}, "spans 0 on axis 1"),
        ("CONV_2D", [IMAGE, weights(2, 1, 1, 3)], {"stride_w": 0}, "stride_w is 0; it needs 1 or"),
        ("CONV_2D", [IMAGE, weights(2, 1, 1, 3)], {"padding": 2}, "padding is 2"),
        ("CONV_2D", [IMAGE, weights(2, 1, 1, 3), [1]], {}, "has 1 elements; it needs 2"),
        ("CONV_2D", [IMAGE, weights(2, 1, 1, 3), [1.0, 2]], {}, "is float32; it needs int32"),
        ("CONV_2D", [IMAGE, weights(2, 1, 1, 3, scale=1e12)], {}, "2^30 times finer"),
        (
            "CONV_2D",
            [IMAGE, weights(2, 1, 1, 3, scale=[1, 2, 3], axis=3)],
            {},
            "has 3 scales along axis 3; it needs 1, or 2 along axis 0",
        ),
        ("DEPTHWISE_CONV_2D", [IMAGE, weights(1, 1, 1, 4)], {}, "4; it needs a multiple of 3"),
        ("FULLY_CONNECTED", [IMAGE, weights(2, 5)], {}, "48; it needs a multiple of 5"),
        ("MAX_POOL_2D", [Tensor([1.0])], {}, "of rank 1; it needs rank 4"),
        ("SOFTMAX", [IMAGE], {}, "has scale 0.5; this operator needs 0.00390625"),
        ("SOFTMAX", [Tensor([1.0])], {"beta": -2}, "beta is -2.0"),
        ("ADD", [Tensor(np.int8([1]))] * 2, {}, "is int8 with no scale"),
        ("TRANSPOSE", [IMAGE, [0, 1, 1, 3]], {}, "names axis 1 twice"),
        ("SQUEEZE", [IMAGE], {"squeeze_dims": [1]}, "with 4 on axis 1; it needs 1"),
        ("SPLIT_V", [IMAGE, [3], 1], {"num_splits": 1}, "is 3; it needs 4 or more"),
    ],
)
def test_refusals(runner, operator, inputs, options, words):
    with pytest.raises(PrepareError) as refusal:
        runner.run(operator, *inputs, **options)
    assert words in str(refusal.value)
