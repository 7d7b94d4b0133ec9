import numpy as np
import pytest

from arenite import PrepareError, Tensor, assert_close

VALUES = np.reshape([1, 2, 3, 4], (1, 2, 2, 1))
PADDINGS = [[1, 1], [0, 0], [1, 1], [0, 0]]


@pytest.mark.parametrize(
    ("q", "zero", "forty_two"),
    [
        ({"dtype": "float32"}, 0, 42),
        ({"dtype": "uint8", "scale": 1, "zero_point": 127}, 127, 169),
        ({"dtype": "int8", "scale": 1, "zero_point": 0}, 0, 42),
    ],
)
def test_pad_surrounds_the_input_with_the_fill(runner, q, zero, forty_two):
    value = Tensor.quantize([42], **q) if "scale" in q else Tensor([42], **q)
    for operator, extra, fill in ("PAD", [], zero), ("PADV2", [value], forty_two):
        expected = np.full((3, 2, 4, 1), fill)
        expected.flat[[9, 10, 13, 14]] = 1, 2, 3, 4
        assert_close(runner.run(operator, Tensor(VALUES, **q), PADDINGS, *extra), expected)


def test_pad_on_every_side(runner):
    padded = runner.run("PAD", Tensor([[[[42.0]]]]), [[1, 1]] * 4)
    assert_close(padded, np.reshape([0] * 40 + [42] + [0] * 40, (3, 3, 3, 3)))


def test_pad_refuses_a_zero_point_outside_the_type(runner):
    with pytest.raises(PrepareError, match="zero point 129"):
        runner.run("PAD", Tensor(VALUES, "int8", scale=1, zero_point=129), PADDINGS)
