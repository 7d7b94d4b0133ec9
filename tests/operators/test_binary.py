"""The operators of two inputs, other than ADD, SUB, MUL and the comparisons."""

from dataclasses import replace

import numpy as np
import oracles
import pytest
from cases import Layer, as_signed, cases, encoding_of

from arenite import KernelError, PrepareError, Tensor

EDGES = np.float32([0, -0.0, 1e-45, 1e-38, 0.1, 1, 2.5, 3, 2**24, 3e38, np.inf, np.nan])
EDGES = np.concatenate([EDGES, -EDGES[2:]])


def suite(types):
    return {"op_{op}_{type}": {"types": types}}


def shapes(make):
    """An input, the shape of another, and the shape that they broadcast to."""
    source = make.source(make.shape())
    shape = list(source.shape)
    crossed = [make.between(1, 3) if n == 1 else make.pick("length", [1, n]) for n in shape]
    other = make.pick("other", [shape, shape, shape[-1:], [], crossed])
    return source, other, np.broadcast_shapes(shape, other)


def divisor(make, shape, encoding):
    zero = encoding.get("zero_point", 0)

    def draw():
        values = make.values(shape)
        return np.where(values == zero, zero ^ 1, values)

    return make.input(shape, encoding, draw=draw)


@cases("MINIMUM MAXIMUM", "int8 uint8 int16 int32 int64 float32", suite("int8 int32 float32"))
def test_minimum(make):
    source, other, shape = shapes(make)
    inputs = [source, make.input(other, encoding_of(source))][:: make.pick("side", [1, -1])]
    return Layer(inputs, [make.moved(source, shape)], tolerance=0)


@cases("PRELU", "int8 uint8 int16 float32", suite("int8 int16 float32"))
def test_prelu(make):
    source = make.source(make.shape())
    shape, dtype = list(source.shape), "int8" if make.dtype == "int16" else make.dtype
    other = make.pick("other", [shape[1:], shape[-1:], [1, 1, shape[-1]][-len(shape) :]])
    slopes = make.input(other, make.encoding(make.random.uniform(0.002, 0.01), dtype), dtype)
    return Layer([source, slopes], [make.output(shape, make.near(source, -1, 1))])


@cases("SQUARED_DIFFERENCE", "int8 uint8 int16 int32 float32", suite("int8 int16 float32"))
def test_squared_difference(make):
    source, other, shape = shapes(make)
    second = make.input(other, make.near(source, -2, 1))
    steps = (2**16 if make.dtype == "int16" else 2**8) * make.random.uniform(0.2, 2)
    result = make.encoding(source.scale and max(source.scale, second.scale) ** 2 * steps)
    layer = Layer([source, second], [make.output(shape, result)], operator=make.operator)
    return replace(layer, oracle=as_signed(layer)) if make.dtype == "uint8" else layer


@cases("DIV", "int8 uint8 int16 int32 int64 float32", suite("int8 int32 float32"))
def test_div(make):
    source, other, shape = shapes(make)
    options, oracle = make.activation(), oracles.micro_or_litert(make.dtype, "int8 int32 float32")

    def encoding(scale=None):  # both runtimes abort on a zero point of -128
        found = make.encoding(scale)
        return found | {"zero_point": -127} if found.get("zero_point") == -128 else found

    if source.zero_point == -128:
        source = make.input(source.shape, encoding())
    second = divisor(make, other, encoding())
    # With a smaller multiplier, they would shift small quotients by more than 31 bits.
    gain = make.random.uniform(1, 2) * (2**14 if make.dtype == "int16" else 2**6)
    result = encoding(source.scale and source.scale / second.scale / gain)
    if make.dtype == "int64":
        bounds = [(None, None), (0, None), (-1, 1), (0, 6)][options["fused_activation_function"]]
        oracle = oracles.formula(lambda a, b: np.clip(np.trunc(a / b), *bounds))
    return Layer([source, second], [make.output(shape, result)], options, oracle)


@pytest.mark.parametrize("gain", [2**-30, 0.01, 0.7, 3, 50, 2**29])
def test_an_int8_quotient_is_the_nearest_one_at_any_scale(runner, gain):
    codes = np.arange(-128, 128)[::3]
    a = Tensor(codes[:, None], "int8", scale=gain, zero_point=-128)
    b = Tensor(codes[codes != 127], "int8", scale=1, zero_point=127)
    found = runner.run("DIV", a, b, output=Tensor.empty(None, "int8", scale=1, zero_point=5))
    exact = (a.values + 128.0) * gain / (b.values - 127.0) + 5
    assert np.abs(found.values - exact.clip(-128, 127)).max() < 0.501


@cases("FLOOR_DIV FLOOR_MOD", "int32 int64 float32", suite("int32 float32"))
def test_floor_division(make):
    source, other, shape = shapes(make)
    lacking = (make.operator, make.dtype) == ("FLOOR_DIV", "int64")
    oracle = (
        oracles.formula(np.floor_divide)
        if lacking
        else oracles.micro_or_litert(make.dtype, "float32")
    )
    inputs = [source, divisor(make, other, {})]
    return Layer(inputs, [make.output(shape)], oracle=oracle, tolerance=0, steep=True)


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "int64"])
def test_integer_division_at_the_ends_of_the_range(runner, dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    numbers = [low, low + 1, -7, -2, -1, 1, 2, 7, high]
    a, b = Tensor([[x] for x in [0, *numbers]], dtype), Tensor(numbers, dtype)
    rules = {"FLOOR_DIV": lambda x, y: x // y, "FLOOR_MOD": lambda x, y: x % y}
    if high > 2**15:
        rules["DIV"] = lambda x, y: abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)
    for operator, rule in rules.items():
        wrapped = [[(rule(x, y) - low) % (-2 * low) + low for y in numbers] for x in [0, *numbers]]
        assert (
            runner.run(operator, a, b, output=Tensor.empty(None, dtype)).values.tolist() == wrapped
        )


def test_real_floors_and_remainders_are_exact_over_the_whole_range(runner):
    random = np.random.default_rng(0)
    bits = random.integers(0, 2**32, (2, 300), "uint32").view("float32")
    divisors = np.float32(random.normal(size=300))
    multiples = np.float32(
        divisors * (random.integers(-(2**24), 2**24, 300) >> random.integers(0, 24, 300))
    )
    pairs = np.hstack([bits, [multiples, divisors], np.reshape(np.meshgrid(EDGES, EDGES), (2, -1))])
    x, y = pairs
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(runner.run("FLOOR_MOD", Tensor(x), Tensor(y)).values, x % y)
        x, y = pairs[:, y != 0]
        floors = np.float32(np.floor(np.float64(x) / y))
    found = runner.run("FLOOR_DIV", Tensor(x), Tensor(y)).values
    small = ~(np.abs(floors) > 2**24)
    np.testing.assert_array_equal(found[small], floors[small])
    np.testing.assert_allclose(found, floors, rtol=2**-23)


@cases("POW", "int32 float32")
def test_pow(make):
    _, other, shape = shapes(make)
    real = make.dtype == "float32"
    bases = make.input(shape, draw=lambda: make.random.uniform(0 if real else -9, 9, shape))
    exponents = make.input(other, draw=lambda: make.random.uniform(-2 if real else 0, 9, other))
    return Layer([bases, exponents], [make.output(shape)], oracle=oracles.LITERT)


@pytest.mark.parametrize("exponent", [2, 0.5, -1, 3, -0.5])
def test_common_powers_are_correctly_rounded(runner, exponent):
    sizes = np.exp(np.random.default_rng(0).uniform(-25, 25, 40))
    bases = np.float32([*sizes, *-sizes[:5], 0, -0.0, np.inf, np.nan])
    found = runner.run("POW", Tensor(bases), Tensor([exponent], "float32")).values
    with np.errstate(all="ignore"):
        wanted = np.float32(np.power(np.float64(bases), np.full(len(bases), float(exponent))))
    np.testing.assert_array_equal(found, wanted)


def test_integer_powers_wrap_and_need_an_exponent_of_zero_or_more(runner):
    bases, exponents = [0, -1, 3, -7, 2], [0, 2**31 - 1, 2**31 - 1, 33, 31]
    found = runner.run("POW", Tensor(bases, "int32"), Tensor(exponents, "int32")).values
    assert found.view("uint32").tolist() == list(map(pow, bases, exponents, [2**32] * 5))
    with pytest.raises(KernelError, match="is -1; it needs 0 or more"):
        runner.run("POW", Tensor([2], "int32"), Tensor([-1], "int32"))


@pytest.mark.parametrize(
    ("operator", "dtype"),
    [
        *((op, t) for op in ("DIV", "FLOOR_DIV", "FLOOR_MOD") for t in ("int32", "int64")),
        *(("DIV", "int8"), ("FLOOR_DIV", "float32")),
    ],
)
def test_a_divisor_of_zero_fails_the_invoke(runner, operator, dtype):
    encoding = {"scale": 0.5, "zero_point": 3} if dtype == "int8" else {}
    values = Tensor([1, encoding.get("zero_point", 0)], dtype, **encoding)
    with pytest.raises(KernelError, match="by zero"):
        runner.run(operator, values, values)


def test_real_edge_cases_follow_tensorflow_lite_micro(runner):
    a, b = Tensor(np.repeat(EDGES[:, None], len(EDGES), 1)), Tensor(EDGES)
    for operator in "MINIMUM", "MAXIMUM", "PRELU", "SQUARED_DIFFERENCE":
        graph, given = Layer([a, b], [a], operator=operator).graph()
        np.testing.assert_array_equal(
            runner.run(operator, a, b).values, oracles.micro(graph, given)
        )


STEPS = Tensor([1, 2], "int8", scale=0.5, zero_point=0)


@pytest.mark.parametrize(
    ("operator", "a", "b", "message"),
    [
        ("FLOOR_DIV", STEPS, STEPS, "is int8; it needs float32, int32 or int64"),
        ("POW", STEPS, STEPS, "is int8; it needs float32 or int32"),
        ("MINIMUM", STEPS, Tensor([1.0, 2.0]), "it needs to be int8"),
        ("PRELU", STEPS, Tensor([1, 2], "int16", scale=1, zero_point=0), "it needs to be int8"),
        ("DIV", STEPS, Tensor([1, 2], "int8"), "with no scale"),
        ("DIV", STEPS, Tensor([1, 2], "int8", scale=1e-12, zero_point=0), "times finer"),
        ("MAXIMUM", Tensor([1.0, 2.0]), Tensor([1.0, 2.0, 3.0]), "to broadcast"),
    ],
)
def test_refusals(runner, operator, a, b, message):
    with pytest.raises(PrepareError, match=message):
        runner.run(operator, a, b)
