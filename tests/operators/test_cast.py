import math

import numpy as np
import oracles
import pytest
from cases import Layer, cases

from arenite import PrepareError, Tensor
from arenite.targets.host import HostTarget

IN_MICRO = ["float32", "int8", "int16", "int32", "uint32", "bool"]
TYPES = [*IN_MICRO, "uint8", "int64", "float16"]
INTEGERS = [name for name in TYPES if "int" in name]
SUITE = {
    "op_{op}_float32": {"types": "float32", "to": "int32"},
    "op_{op}_int8": {"types": "int8", "to": "float32"},
    "op_{op}_int32": {"types": "int32", "to": "int16"},
    "op_{op}_float16": {"types": "float16", "to": "float32"},
}


@cases("CAST", " ".join(TYPES), SUITE)
def test_cast(make):
    """C++ leaves a float that is out of range undefined, so the oracles get none."""
    to = make.pick("to", TYPES if make.alone else ["float32"])
    shape = make.shape()
    if make.dtype == "uint32":
        source = make.input(shape, draw=lambda: make.random.integers(0, 2**32, shape))
    elif "float" in make.dtype and "int" in to:
        least = 0 if to.startswith("u") else -127
        source = make.input(shape, draw=lambda: make.random.uniform(least, 127, shape))
    else:
        source = make.source(shape, {})
    oracle = oracles.MICRO if {make.dtype, to} <= set(IN_MICRO) else oracles.LITERT
    return Layer([source], [make.output(source.shape, dtype=to)], {}, oracle, tolerance=0)


def cast(runner, values, to):
    return runner.run("CAST", Tensor(values), output=Tensor.empty(None, to)).values


@pytest.mark.parametrize("source", INTEGERS)
def test_integers_wrap_or_round(runner, source):
    ends = np.iinfo(source)
    values = np.array([ends.min, ends.min + 1, 0, 1, ends.max // 2 + 1, ends.max], source)
    for to in TYPES:
        with np.errstate(over="ignore"):
            assert cast(runner, values, to).tolist() == values.astype(to).tolist()


@pytest.mark.parametrize("to", INTEGERS)
def test_floats_saturate(runner, to):
    powers = 2.0 ** np.array([-149, -1, 0, 7, 8, 15, 31, 32, 62, 63, 64, 127])
    sizes = np.hstack([powers, np.nextafter(powers.astype("f"), np.float32(0))])
    values, ends = np.float32([*sizes, *-sizes]), np.iinfo(to)
    wanted = [min(max(math.trunc(x), ends.min), ends.max) for x in values.tolist()]
    values = np.float32([*values, np.inf, -np.inf, np.nan])
    assert cast(runner, values, to).tolist() == [*wanted, ends.max, ends.min, 0]


def test_only_zero_is_false(runner):
    values = np.float32([0, -0.0, 1e-45, -0.5, 256, np.nan])
    assert cast(runner, values, "bool").tolist() == [False, False, True, True, True, True]


def test_float16_is_rounded_to_the_nearest_or_the_even(runner):
    stride = 1 if isinstance(runner.target, HostTarget) else 1021
    halves = np.arange(0, 1 << 16, stride).astype(np.uint16).view(np.float16)
    wide = cast(runner, halves, "float32")
    np.testing.assert_array_equal(wide, halves.astype("f"))
    for nudge in 0, 0xFFF, 0x1000, 0x1001, 1 << 22:
        values = (wide.view(np.uint32) + nudge).view("f")
        with np.errstate(all="ignore"):
            np.testing.assert_array_equal(cast(runner, values, "float16"), values.astype("e"))


def test_codes_are_cast_whatever_their_quantization(runner):
    source = Tensor(np.int8([-128, 5]), scale=0.5, zero_point=3)
    result = runner.run("CAST", source, output=Tensor.empty(None, "float32"))
    assert result.values.tolist() == [-128, 5]


def test_text_is_refused(runner):
    with pytest.raises(PrepareError, match="string"):
        runner.run("CAST", Tensor([1.0]), output=Tensor.empty([1], "string"))
