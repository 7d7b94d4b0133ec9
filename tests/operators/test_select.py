import numpy as np
import oracles
import pytest
from cases import Layer, cases, encoding_of

from arenite import PrepareError, Tensor


@cases("SELECT", "any")
def test_select(make):
    source = make.source(make.shape())
    shape = list(source.shape)
    condition = make.input(make.pick("condition", [shape, shape[:1], []]), dtype="bool")
    inputs = [condition, source, make.input(shape, encoding_of(source))]
    return Layer(inputs, [make.moved(source, shape)], oracle=oracles.LITERT, tolerance=0)


@cases("SELECT_V2", "any")
def test_select_v2(make):
    source = make.source(make.shape())
    whole = [make.between(1, 3) if n == 1 else n for n in source.shape]

    def part():
        return [make.pick("length", [n, n, 1]) for n in whole[make.between(0, 1) :]]

    sources = [source, make.input(part(), encoding_of(source))][:: make.pick("side", [1, -1])]
    inputs = [make.input(part(), dtype="bool"), *sources]
    shape = np.broadcast_shapes(*(tensor.shape for tensor in inputs))
    oracle = None if make.dtype in ("int8", "int16", "float32") else oracles.formula(np.where)
    return Layer(inputs, [make.moved(source, shape)], oracle=oracle, tolerance=0)


def test_strings_are_selected_too(runner):
    inputs = Tensor([True, False]), Tensor(["yes"]), Tensor(["a", "no"])
    found = runner.run("SELECT_V2", *inputs, output=Tensor.empty(None, "string"))
    assert found.values.tolist() == [b"yes", b"no"]


@pytest.mark.parametrize(("operator", "length"), [("SELECT", 3), ("SELECT_V2", 2)])
def test_a_condition_of_rank_1_must_fit_its_axis(runner, operator, length):
    values = Tensor(np.zeros((2, 3), "f"))
    with pytest.raises(PrepareError, match="to broadcast"):
        runner.run(operator, Tensor([True] * length), values, values, output=values)
