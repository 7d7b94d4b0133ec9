import numpy as np
import pytest
from cases import cases, encoding_of, moving

from arenite import PrepareError, Tensor


def updated(values, update, starts):
    first = np.clip(starts, 0, np.subtract(values.shape, update.shape))
    result = values.copy()
    result[tuple(map(slice, first, first + update.shape))] = update
    return result


@cases("DYNAMIC_UPDATE_SLICE", "any", {"op_{op}_int8": {"types": "int8"}})
def test_dynamic_update_slice(make):
    source = make.source(make.shape())
    shape = [make.pick("length", [1, n, make.between(1, n)]) for n in source.shape]
    kind = make.pick("index_type", ["int32", "int64"])
    starts = make.input([len(shape)], {}, kind, lambda: make.between(-1, 4, len(shape)))
    inputs = [source, make.input(shape, encoding_of(source)), starts]
    return moving(make, inputs, updated, micro="float32 int8 int16 int32")


def test_a_start_of_any_size_is_clamped(runner):
    zeros, starts = Tensor(np.zeros((2, 2), "int8")), Tensor([2**63 - 1, -(2**63)], "int64")
    found = runner.run("DYNAMIC_UPDATE_SLICE", zeros, Tensor([[5]], "int8"), starts)
    assert found.values.tolist() == [[0, 0], [5, 0]]


@pytest.mark.parametrize(
    ("update", "starts", "words"),
    [
        ([1.0, 2.0, 3.0], [0], "with 3 on axis 0; it needs 2"),
        ([[1.0]], [0], "it needs rank 1"),
        ([1], [0], "it needs to be float32"),
        ([1.0], [0, 0], "has 2 elements; it needs 1"),
    ],
)
def test_refusals(runner, update, starts, words):
    with pytest.raises(PrepareError, match=words):
        runner.run("DYNAMIC_UPDATE_SLICE", Tensor([0.0, 0.0]), Tensor(update), starts)
