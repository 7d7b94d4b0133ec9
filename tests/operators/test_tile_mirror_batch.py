import math

import numpy as np
import pytest
from cases import cases, moving

from arenite import PrepareError, Tensor

INT8 = {"op_{op}_int8": {"types": "int8"}}


def indices(make, values):
    return np.array(values, make.pick("index_type", ["int32", "int32", "int64"]))


@cases("TILE", "any", INT8)
def test_tile(make):
    source = make.source(make.shape())
    copies = indices(make, [make.pick("copies", [1, 1, 2, 3]) for _ in source.shape])
    return moving(make, [source, copies], lambda x: np.tile(x, copies), micro="")


@cases("MIRROR_PAD", "any", {f"op_{{op}}_int8_{m}": {"types": "int8", "mode": m} for m in (0, 1)})
def test_mirror_pad(make):
    source, mode = make.source(make.shape()), make.pick("mode", [0, 1])
    most = [make.pick("most", [0, 1, n]) for n in source.shape]
    most = np.minimum(most, np.array(source.shape) - 1 + mode)
    paddings = indices(make, [make.between(0, n, 2) for n in most])
    name = ("reflect", "symmetric")[mode]
    return moving(make, [source, paddings], lambda x: np.pad(x, paddings, name), {"mode": mode})


def phases(block):
    """The elements of a spatial tensor that each group of batches holds."""
    return [
        (slice(None), *(slice(p, None, n) for p, n in zip(phase, block, strict=True)))
        for phase in np.ndindex(*block)
    ]


def block_for(make, rank):
    """TensorFlow Lite Micro takes one or two spatial axes, with one axis after them."""
    spatial = make.pick("spatial", [rank - 2, rank - 2, make.between(1, rank - 1)])
    return make.between(1, 3, spatial), "int8 float32" if spatial == rank - 2 else ""


@cases("SPACE_TO_BATCH_ND", "any", INT8)
def test_space_to_batch(make):
    """TensorFlow Lite Micro pads with a value that it never set."""
    source = make.source(make.shape(3, 4))
    block, micro = block_for(make, len(source.shape))
    before = [make.pick("before", [0, 0, 1, 4]) for _ in block]
    paddings = [
        [b, -(n + b) % side] for b, n, side in zip(before, source.shape[1:], block, strict=False)
    ]
    others = [[0, 0]] * (len(source.shape) - 1 - len(block))

    def batched(x):
        padded = np.pad(x, [[0, 0], *paddings, *others], constant_values=source.zero_point or 0)
        return np.concatenate([padded[phase] for phase in phases(block)])

    return moving(make, [source, block, paddings], batched, micro="" if np.any(paddings) else micro)


@cases("BATCH_TO_SPACE_ND", "any", INT8)
def test_batch_to_space(make):
    shape = make.between(1, 4, make.between(3, 4))
    block, micro = block_for(make, len(shape))
    source = make.source([make.between(1, 2) * math.prod(block), *shape[1:]])
    if source.shape[0] % math.prod(block):
        block = [source.shape[0]] + [1] * (len(block) - 1)
    whole = [n * side for n, side in zip(source.shape[1:], block, strict=False)]
    crops = [make.between(0, (n - 1) // 2, 2) for n in whole]

    def spatial(x):
        parts = np.split(x, math.prod(block))
        result = np.empty([len(parts[0]), *whole, *x.shape[1 + len(block) :]], x.dtype)
        for phase, part in zip(phases(block), parts, strict=True):
            result[phase] = part
        return result[(slice(None), *(slice(a, -b or None) for a, b in crops))]

    return moving(make, [source, block, crops], spatial, micro=micro)


def test_every_axis_of_the_highest_rank_can_be_tiled(runner):
    values = np.arange(64, dtype="int8").reshape([2] * 6)
    found = runner.run("TILE", Tensor(values), [2, 1, 2, 2, 2, 2]).values
    np.testing.assert_array_equal(found, np.tile(values, [2, 1, 2, 2, 2, 2]))


def test_scalars_and_empty_tensors(runner):
    assert runner.run("TILE", Tensor(np.int8(7)), np.zeros(0, "int32")).values == 7
    assert runner.run("TILE", Tensor(np.ones((2, 3), "int8")), [0, 2]).shape == (0, 6)
    empty = Tensor(np.zeros((1, 0, 1), "int16"), scale=1.0, zero_point=-300)
    assert runner.run("MIRROR_PAD", empty, [[0, 1], [0, 0], [0, 0]], mode=1).shape == (2, 0, 1)
    padding = runner.run("SPACE_TO_BATCH_ND", empty, [2], [[1, 1]])
    assert padding.values.tolist() == [[[-300]], [[-300]]]


@pytest.mark.parametrize(
    ("operator", "others", "words"),
    [
        ("TILE", [[1, -1, 1]], "is -1; it needs 0 or more"),
        ("TILE", [[1, 1]], "has 2 elements; it needs 3"),
        ("TILE", [[2**31 - 1] * 3], "would take more than"),
        ("MIRROR_PAD", [[[0, 0], [3, 0], [0, 0]]], "is 3; it needs 2 or less"),
        ("SPACE_TO_BATCH_ND", [[0], [[0, 0]]], "is 0; it needs 1 or more"),
        ("SPACE_TO_BATCH_ND", [[2], [[1, 1]]], "length of 5; it needs a multiple of 2"),
        ("SPACE_TO_BATCH_ND", [[2], [[2, -1]]], "is -1; it needs 0 or more"),
        ("SPACE_TO_BATCH_ND", [[1] * 3, [[0, 0]] * 3], "it needs rank 4"),
        ("BATCH_TO_SPACE_ND", [[4], [[0, 0]]], "length of 2; it needs a multiple of 4"),
        ("BATCH_TO_SPACE_ND", [[2], [[4, 3]]], "is 7; it needs 6 or less"),
        ("BATCH_TO_SPACE_ND", [[2**30, 2**30], [[0, 0]] * 2], "it needs 1 or less"),
    ],
)
def test_refusals(runner, operator, others, words):
    with pytest.raises(PrepareError, match=words):
        runner.run(operator, Tensor(np.zeros((2, 3, 1), "float32")), *others)
