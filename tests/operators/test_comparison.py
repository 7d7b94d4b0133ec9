import numpy as np
import oracles
from cases import Layer, cases, encoding_of

from arenite import Tensor

SUITE = {"op_{op}_int32": {"types": "int32"}}


def compared(make):
    source = make.source(make.shape())
    shape = list(source.shape)
    other = make.input(
        make.pick("other", [shape, shape, shape[-1:], [1]]),
        make.pick("alike", [encoding_of(source), None]),
    )
    oracle = None
    if make.dtype == "int16" and (
        make.operator in ("EQUAL", "NOT_EQUAL") or source.scale == other.scale
    ):
        oracle = oracles.LITERT
    elif make.dtype == "int16" or max(source.scale or 0, other.scale or 0) >= 1:
        # No other runtime takes this case.
        unit = max(source.scale, other.scale) if make.dtype == "int16" else 1

        def steps(values, tensor):
            codes = (values.astype(np.int64) - tensor.zero_point) * 256
            return oracles.requantize(codes, (tensor.scale, 0), "int64", (unit, 0))

        function = getattr(np, make.operator.lower())
        oracle = oracles.formula(lambda a, b: function(steps(a, source), steps(b, other)))
    return Layer([source, other], [make.output(shape, dtype="bool")], oracle=oracle)


@cases("LESS LESS_EQUAL GREATER GREATER_EQUAL", "int8 uint8 int16 int32 int64 float32", SUITE)
def test_ordering(make):
    return compared(make)


@cases("EQUAL NOT_EQUAL", "int8 uint8 int16 int32 int64 float32 bool", SUITE)
def test_equality(make):
    return compared(make)


@cases("LOGICAL_AND LOGICAL_OR", "bool")
def test_logic(make):
    return compared(make)


def test_int16_values_one_step_apart_are_ordered(runner):
    a = Tensor([1, 2, 3], "int16", scale=2**-15, zero_point=0)
    b = Tensor([1], "int16", scale=2**-14, zero_point=0)
    less = runner.run("LESS", a, b, output=Tensor.empty([3], "bool"))
    assert less.values.tolist() == [True, False, False]
