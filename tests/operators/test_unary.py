import math

import numpy as np
import oracles
import pytest
from cases import Layer, cases, encoding_of
from oracles import LITERT, MICRO

from arenite import KernelError, PrepareError, Tensor
from arenite.chips.cores import CORES
from arenite.targets.host import HostTarget

LONG = [3, 101]  # which gets a table where that is a choice
FEW = {"op_{op}_{type}": {"types": "float32 int8", "shape": [3, 11]}}
WITH_INT16 = FEW | {"op_{op}_int16": {"types": "int16", "ops": "ABS RSQRT GELU", "shape": [3, 11]}}
TABLED = {"op_{op}_long": {"types": "int8", "shape": [3, 101]}}  # enough for a table


def some_source(make, encoding=None):
    return make.source(make.pick("shape", [make.shape(), LONG]), encoding)


def positive_source(make):
    """In a graph, another layer's output will do only if it cannot be negative."""
    source = some_source(make)
    if make.dtype == "float32":
        draw = lambda: np.exp(4 * make.values(source.shape))  # noqa: E731
        return make.input(source.shape, draw=draw)
    if source.zero_point == np.iinfo(make.dtype).min:
        return source
    draw = lambda: np.maximum(make.values(source.shape), source.zero_point)  # noqa: E731
    return make.input(source.shape, encoding_of(source), draw=draw)


def reaching(make, size):
    """A quantization whose codes span about that much."""
    codes = 32768 if make.dtype == "int16" else 255
    return make.encoding(size / codes * math.exp(make.random.uniform(-1, 1)))


@cases("CEIL FLOOR ROUND SIN COS", "float32")
def test_functions_of_floats_alone(make):
    source, exact = make.source(make.shape()), make.operator not in ("SIN", "COS")
    output = make.output(source.shape)
    return Layer([source], [output], tolerance=0 if exact else 1e-6, steep=True)


@cases("SIGN SQUARE", "float32 int32 int64", {"op_{op}_{type}": {"types": "float32 int32"}})
def test_sign_and_square(make):
    source, signs = make.source(make.shape()), make.operator == "SIGN"
    oracle = oracles.formula(np.sign if signs else np.square)
    if make.dtype == "float32":
        oracle = LITERT if signs else MICRO
    return Layer([source], [make.output(source.shape)], {}, oracle, tolerance=0, steep=signs)


@cases("ABS NEG", "float32 int8 int16 int32 int64", WITH_INT16 | TABLED)
def test_abs_and_neg(make):
    source, absolute = some_source(make), make.operator == "ABS"
    output = make.output(source.shape, make.pick("to", [make.near(source), encoding_of(source)]))

    def negated(codes):
        ends = (source.scale, -source.zero_point), make.dtype, (output.scale, output.zero_point)
        return oracles.requantize(-codes.astype(int), *ends)

    if make.dtype in ("int32", "int64"):
        oracle = oracles.formula(np.abs if absolute else np.negative)
    else:
        oracle = MICRO if absolute or make.dtype == "float32" else oracles.formula(negated)
    return Layer([source], [output], {}, oracle, tolerance=0)


@cases("SQRT RSQRT", "float32 int8 int16", WITH_INT16 | TABLED)
def test_roots(make):
    source, inverse = positive_source(make), make.operator == "RSQRT"
    if make.dtype == "float32":
        return Layer([source], [make.output(source.shape)], tolerance=0)
    top = source.scale * (32767 if make.dtype == "int16" else 255)
    output = make.output(source.shape, reaching(make, 8 * top**-0.5 if inverse else top**0.5))
    return Layer([source], [output], {}, MICRO if inverse else LITERT)


def rounded(function, source, output):
    """TensorFlow Lite's table for an 8-bit input."""

    def table(codes):
        x = np.float32(source.scale) * (codes.astype("f") - source.zero_point)
        with np.errstate(all="ignore"):
            steps = function(x.astype(float)).astype("f") * (1 / np.float32(output.scale))
        return oracles.quantize(steps, codes.dtype.name, 1, output.zero_point)

    return oracles.formula(table)


@cases("EXP LOG GELU", "float32 int8 int16", WITH_INT16)
def test_curves(make):
    """LiteRT overflows where e^x is far beyond the output's range, so its inputs are kept small."""
    options = {}
    if make.operator == "GELU":
        options = {"approximate": make.pick("approximate", [False, True])}
    if make.dtype == "float32":
        source = positive_source(make) if make.operator == "LOG" else make.source(make.shape())
        oracle = LITERT if options else MICRO
        return Layer([source], [make.output(source.shape)], options, oracle, tolerance=1e-6)
    source = some_source(make, reaching(make, 2))
    output = make.output(source.shape, reaching(make, 8))
    return Layer([source], [output], options, LITERT)


@cases("ELU", "float32 int8")
def test_elu(make):
    source = some_source(make)
    return Layer([source], [make.output(source.shape, make.near(source))], tolerance=1e-6)


@cases("GELU", "uint8", {})
def test_unsigned_gelu(make):
    source = some_source(make)
    options = {"approximate": make.pick("approximate", [False, True])}
    return Layer([source], [make.output(source.shape, make.near(source))], options)


# ---- Each float function over its whole range ----


def every_kind_of_float():
    """Both ends and some of the middle of each exponent, and the places where errors peak."""
    random = np.random.default_rng(0)
    fractions = np.hstack(
        [np.tile([0, 1, 1 << 22, (1 << 23) - 1], (256, 1)), random.integers(0, 1 << 23, (256, 28))]
    )
    spread = (np.arange(256)[:, None] << 23 | fractions).astype(np.uint32).view("f").ravel()
    near = [np.arange(2000) * np.pi / 2, np.arange(200) / 2, 1 + np.arange(-99, 99) * 2.0**-24]
    hardest = [16367173 * 2.0**72]  # the float that is closest to a multiple of pi/2
    rest = np.hstack([*near, hardest, random.uniform(0, 8, 3000), random.uniform(8, 105, 2000)])
    sizes = np.hstack([spread, rest.astype("f")])
    return np.hstack([sizes, -sizes])


def in_pieces(runner, operator, x, **options):
    """Small enough for any board."""
    size = len(x) if isinstance(runner.target, HostTarget) else 256
    pieces = [Tensor(x[at : at + size]) for at in range(0, len(x), size)]
    return np.hstack([runner.run(operator, piece, **options).values for piece in pieces])


def sample(runner):
    return every_kind_of_float()[:: 1 if isinstance(runner.target, HostTarget) else 61]


@pytest.mark.parametrize(
    ("operator", "exact", "ulps"),
    [
        ("ABS", np.abs, 0),
        ("NEG", np.negative, 0),
        ("SIGN", lambda x: 1.0 * (x > 0) - (x < 0), 0),
        ("CEIL", np.ceil, 0),
        ("FLOOR", np.floor, 0),
        ("ROUND", np.rint, 0),
        ("SQUARE", np.square, 0.5),
        ("SQRT", np.sqrt, 0.5),
        ("RSQRT", lambda x: 1 / np.sqrt(x), 1.5),
        ("LOG", np.log, 1),
        ("SIN", np.sin, 3),
        ("COS", np.cos, 3),
        ("EXP", np.exp, lambda x: np.where(abs(x) < 87, 2.5, 5)),
        ("ELU", lambda x: np.where(x < 0, np.expm1(x), x), 1.5),
        ("LOGISTIC", lambda x: (x > -87) / (1 + np.exp(-x)), 3),
        ("TANH", np.tanh, 3),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_stated_error(runner, operator, exact, ulps):
    x = sample(runner)
    found = in_pieces(runner, operator, x)
    with np.errstate(all="ignore"):
        wanted = exact(x.astype(float))
        ulp = np.ldexp(1.0, np.maximum(np.frexp(wanted)[1], -125) - 24)
        near = abs(found - wanted) <= ulp * (ulps(x) if callable(ulps) else ulps)
        same = (found == wanted.astype("f")) | (np.isnan(found) & np.isnan(wanted))
    if "HELIUM" in CORES[runner.target.core].features:  # which flushes subnormal results
        same |= (found == 0) & (abs(wanted) < 2.0**-126)
    right = (same | near) & (np.isnan(wanted) | (np.signbit(found) == np.signbit(wanted)))
    assert right.all(), (x[~right], found[~right], wanted[~right])


@pytest.mark.parametrize(("approximate", "share"), [(False, 2.0**-21), (True, 2.0**-22)])
def test_the_stated_error_of_gelu(runner, approximate, share):
    x = sample(runner)
    found = in_pieces(runner, "GELU", x, approximate=approximate)
    assert np.isnan(found[np.isnan(x)]).all()
    x, found = x[np.isfinite(x)].astype(float), found[np.isfinite(x)]
    if approximate:
        gate = 1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))
    else:
        gate = np.vectorize(math.erfc)(-x / math.sqrt(2))
    assert (abs(found - x * gate / 2) <= share * abs(x) + 2.0**-149).all()


# ---- Integers at their ends ----


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "int64"])
def test_plain_integers_wrap(runner, dtype):
    ends = np.iinfo(dtype)
    x = np.array([ends.min, ends.min + 1, -3, 0, 1, ends.max], dtype)
    functions = {"ABS": np.abs, "NEG": np.negative, "SIGN": np.sign, "SQUARE": np.square}
    for operator, function in list(functions.items())[: 4 if ends.bits > 16 else 2]:
        assert runner.run(operator, Tensor(x)).values.tolist() == function(x).tolist()


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
@pytest.mark.parametrize("scale", [1e-30, 0.05, 3, 1e37])
@pytest.mark.parametrize(
    ("operator", "function"),
    [
        ("EXP", np.exp),
        ("LOG", lambda x: np.log(np.maximum(x, 0))),
        ("ELU", lambda x: np.where(x < 0, np.exp(x).astype("f") - 1, x)),
    ],
)
def test_a_table_saturates(runner, operator, function, scale, dtype):
    source = Tensor(np.arange(256).astype(dtype), scale=scale, zero_point=20)
    output = Tensor.empty([256], dtype, scale=0.04, zero_point=70)
    with np.errstate(over="ignore"):
        ((wanted,),) = rounded(function, source, output).run(None, [[source.values]])
    assert runner.run(operator, source, output=output).values.tolist() == wanted.tolist()


def test_int16_elu_is_within_a_step_or_two(runner):
    """No other runtime has it."""
    source = Tensor(np.arange(-32768, 32768, 257).astype("h"), scale=2.0**-13)
    x = source.dequantize().astype(float)
    found = runner.run("ELU", source).values
    assert abs(found - np.where(x < 0, np.expm1(x), x) * 2**13).max() <= 2


@pytest.mark.parametrize("operator", ["EXP", "LOG", "ELU", "GELU"])
@pytest.mark.parametrize("scale", [1e-44, 1e38])
def test_int16_takes_any_scale(runner, operator, scale):
    source = Tensor(np.int16([0, 32767]), scale=scale)
    for output_scale in 1e-44, 1, 1e38:
        output = Tensor.empty([2], "int16", scale=output_scale)
        assert runner.run(operator, source, output=output).shape == (2,)


@pytest.mark.parametrize("operator", ["SQRT", "RSQRT"])
@pytest.mark.parametrize("count", [2, 300])
def test_a_negative_code_has_no_root(runner, operator, count):
    source = Tensor(np.int8([9] * (count - 1) + [-5]), scale=0.1, zero_point=-4)
    with pytest.raises(KernelError, match=rf"{operator}.*tensor .* is -5; it needs -4 or more"):
        runner.run(operator, source)


@pytest.mark.parametrize(
    ("operator", "source", "output", "words"),
    [
        ("SIN", Tensor(np.int8([1]), scale=1), None, "it needs float32"),
        ("ABS", Tensor([True]), None, "float32, int32, int64, int16 or int8"),
        ("SQRT", Tensor(np.int32([1])), None, "float32, int16 or int8"),
        ("EXP", Tensor(np.int8([1])), None, "no scale|not quantized"),
        ("NEG", Tensor(np.int32([1])), Tensor.empty([1], "int64"), "int32"),
        ("NEG", Tensor(np.int8([1])), Tensor.empty([1], "int8", scale=1), "not quantized"),
        ("FLOOR", Tensor([1.0]), Tensor.empty([2], "float32"), "axis 0"),
        (
            "LOG",
            Tensor(np.int16([1]), scale=1),
            Tensor.empty([1], "int16", scale=1, zero_point=3),
            "zero point 3",
        ),
        (
            "RSQRT",
            Tensor(np.int8([1]), scale=1e-20),
            Tensor.empty([1], "int8", scale=1e-9),
            "scale",
        ),
    ],
)
def test_refusals(runner, operator, source, output, words):
    with pytest.raises(PrepareError, match=words):
        runner.run(operator, source, output=output)
