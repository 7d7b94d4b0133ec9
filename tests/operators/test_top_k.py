import numpy as np
import oracles
import pytest
from cases import Layer, cases

from arenite import KernelError, PrepareError, Tensor


@cases(
    "TOPK_V2", "int8 uint8 int16 int32 int64 float32", {"op_{op}_{type}": {"types": "int8 float32"}}
)
def test_top_k(make):
    shape = [*make.shape(1, 3)[:-1], make.between(1, 20)]
    source = make.source(shape)
    if make.alone and make.pick("ties", [False, True]):
        source = make.input(shape, draw=lambda: make.random.integers(0, 3, shape))
    k = make.between(1, source.shape[-1])
    kept, index = [*source.shape[:-1], k], make.pick("index", ["int32", "int32", "int16"])
    outputs = [
        make.moved(source, kept),
        make.output(kept, dtype=index if make.alone else "int32"),
    ]
    return Layer([source, k], outputs, oracle=oracles.LITERT, tolerance=0, steep=True)


def top(runner, values, k, index="int32"):
    outputs = [Tensor.empty(None, "float32"), Tensor.empty(None, index)]
    found = runner.run_many("TOPK_V2", [Tensor(values, "float32"), k], outputs)
    return [tensor.values.tolist() for tensor in found]


def test_k_may_be_given_at_run_time(runner):
    assert top(runner, [1, 5, 3], Tensor(2, "int16")) == [[5, 3], [1, 2]]
    assert top(runner, [1, 5, 3], Tensor(0, "int32")) == [[], []]


@pytest.mark.parametrize(
    ("values", "k", "message"),
    [
        ([1, 2], 3, "is 3; it needs 2 or less"),
        ([1, 2], Tensor(-1, "int32"), "is -1; it needs 0 or more"),
        (1, 1, "it needs rank 1"),
        (np.zeros(2**15 + 1), 1, "is int16; it needs int32"),
    ],
)
def test_refusals(runner, values, k, message):
    with pytest.raises((PrepareError, KernelError), match=message):
        top(runner, values, k, "int16")
