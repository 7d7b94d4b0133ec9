import numpy as np
import oracles
import pytest
from cases import Layer, cases, encoding_of

from arenite import PrepareError, Tensor

TYPES, SUITE = "int8 uint8 int16 int32 int64 float32", {"op_{op}_{type}": {"types": "int8 float32"}}


def summed(make, inputs, add, options):
    """`add` gives the exact sums. TensorFlow Lite Micro is right only for a zero point of 0."""
    source = inputs[0]
    output = make.output(source.shape, make.near(source, 0, 1.5))

    def requantized(*values):
        sums = add(*(v.astype("int64") - source.zero_point for v in values)) << 19
        result = output.scale, output.zero_point
        return oracles.requantize(sums, (source.scale / 2**19, 0), make.dtype, result)

    oracle = oracles.formula(requantized if source.scale else add)
    if make.dtype == "float32" or (make.dtype == "int8" and source.zero_point == 0):
        oracle = oracles.MICRO
    return Layer(inputs, [output], options, oracle)


def source_of(make):
    centred = make.dtype == "int8" and make.pick("centred", [False, True])
    return make.source(make.shape(), make.encoding() | ({"zero_point": 0} if centred else {}))


@cases("ADD_N", TYPES, SUITE)
def test_add_n(make):
    source = source_of(make)
    others = [make.input(source.shape, encoding_of(source)) for _ in range(make.between(1, 4))]
    return summed(make, [source, *others], lambda *values: sum(values), {})


@pytest.mark.parametrize("count", [31, 32, 33, 100])
def test_add_n_on_both_sides_of_a_block(runner, count):
    a, b, c = np.random.default_rng(0).normal(size=(3, count)).astype("float32")
    found = runner.run("ADD_N", Tensor(a), Tensor(b), Tensor(c))
    np.testing.assert_array_equal(found.values, a + b + c)


@cases("CUMSUM", TYPES, SUITE)
def test_cumsum(make):
    source = source_of(make)
    axis = make.between(-len(source.shape), len(source.shape) - 1)
    options = {name: make.pick(name, [False, True]) for name in ("exclusive", "reverse")}

    def add(values):
        flipped = (axis,) if options["reverse"] else ()
        sums = np.flip(np.flip(values, flipped).cumsum(axis), flipped)
        return sums - values if options["exclusive"] else sums

    return summed(make, [source, axis], add, options)


def test_a_long_quantized_sum_does_not_overflow(runner):
    source = Tensor(np.full(1000, 127), "int8", scale=1, zero_point=-128)
    result = Tensor.empty([1000], "int8", scale=2550, zero_point=0)
    found = runner.run("CUMSUM", source, 0, output=result).values
    assert found[9::10].tolist() == list(range(1, 101))


def test_refusals(runner):
    source = Tensor([1, 2], "int8", scale=0.5, zero_point=0)
    with pytest.raises(PrepareError, match=r"has scale 1\.0; it needs 0\.5"):
        runner.run("ADD_N", source, source, Tensor([1, 2], "int8", scale=1, zero_point=0))
    with pytest.raises(PrepareError, match="it needs 2 there"):
        runner.run("ADD_N", Tensor([1.0, 2.0]), Tensor([1.0]))
    with pytest.raises(PrepareError, match="is -2; it needs -1 or more"):
        runner.run("CUMSUM", source, -2)
