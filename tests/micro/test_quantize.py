"""QUANTIZE and DEQUANTIZE."""

import numpy as np
import oracles
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from arenite import PrepareError, Tensor
from arenite.builders.draft import single_operator

NARROW = ["int8", "uint8", "int16"]
INTEGERS = [*NARROW, "int32"]
counts = st.sampled_from([0, 1, 3, 4, 5, 31, 32, 33, 255, 256, 263])
seeds = st.integers(0, 2**32 - 1)


def scales(low=-20, high=10):
    fractions = st.one_of(st.sampled_from([1.0, 1.5, 2 - 2**-23]), st.floats(1, 2, width=32))
    return st.builds(
        lambda fraction, power: fraction * 2.0**power, fractions, st.integers(low, high)
    )


@st.composite
def encodings(draw, dtype, powers=(-20, 10)):
    limits = np.iinfo(dtype)
    zero_points = st.sampled_from([0, 0, limits.min, limits.max]) | st.integers(
        limits.min, limits.max
    )
    return {"scale": draw(scales(*powers)), "zero_point": draw(zero_points)}


def integers(dtype, count, seed):
    """Of every magnitude, and the type's two ends."""
    limits, random = np.iinfo(dtype), np.random.default_rng(seed)
    values = random.integers(limits.min, limits.max, count, endpoint=True)
    values >>= random.integers(0, limits.bits, count) * random.integers(0, 2, count)
    values[:2] = [limits.min, limits.max][:count]
    return values.astype(dtype)


def reals_near_ties(scale, reach, count, seed):
    random = np.random.default_rng(seed)
    ties = (random.integers(-2 * reach, 2 * reach, count) / 2 * scale).astype(np.float32)
    nudged = ties.view(np.int32) + random.integers(-2, 3, count, np.int32) * (ties != 0)
    return nudged.view(np.float32)


def convert(runner, values, source, dtype, result):
    operator = "DEQUANTIZE" if dtype == "float32" else "QUANTIZE"
    tensor, output = Tensor(values, **source), Tensor.empty(values.shape, dtype, **result)
    model = single_operator(operator, [tensor], [output])
    return runner.run(operator, tensor, output=output).values, model


def assert_equal(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


@given(st.sampled_from(NARROW), counts, seeds, st.data())
def test_reals_round_ties_away_from_zero(runner, dtype, count, seed, data):
    result = data.draw(encodings(dtype, (-149, 100)))
    values = reals_near_ties(result["scale"], 2 * np.iinfo(dtype).max, count, seed)
    values[::5] = integers("int32", count, seed).view(np.float32)[::5]  # any float at all
    actual, _ = convert(runner, values, {}, dtype, result)
    assert_equal(actual, oracles.quantize(values, dtype, **result))


@pytest.mark.parametrize("dtype", NARROW)
def test_infinities_saturate_and_nan_is_the_zero_point(runner, dtype):
    values = np.array(
        [np.inf, -np.inf, np.nan, -np.nan, 3e38, -3e38, 2**30, -0.0, 1e-45], "float32"
    )
    actual, _ = convert(runner, values, {}, dtype, {"scale": 0.5, "zero_point": 5})
    top, bottom = np.iinfo(dtype).max, np.iinfo(dtype).min
    assert actual.tolist() == [top, bottom, 5, 5, top, bottom, top, 5, 5]


@given(st.sampled_from(INTEGERS), st.sampled_from(INTEGERS), counts, seeds, st.data())
def test_requantizing_rounds_twice(runner, given_type, dtype, count, seed, data):
    source, result = data.draw(encodings(given_type, (-30, 8))), data.draw(encodings(dtype))
    values = integers(given_type, count, seed)
    actual, _ = convert(runner, values, source, dtype, result)
    assert_equal(
        actual, oracles.requantize(values, (*source.values(),), dtype, (*result.values(),))
    )


def test_rounding_twice_differs_from_rounding_once(runner):
    actual, _ = convert(runner, np.int8([1, 5, -1, -2]), {"scale": 1}, "int8", {"scale": 4})
    assert actual.tolist() == [1, 2, 0, -1]  # once would give 0, 1, 0, -1


@pytest.mark.parametrize(("scale", "expected"), [(2.0**-32, [0, -1]), (2.0**-33, [0, 0])])
def test_a_multiplier_below_two_to_the_minus_32_is_zero(runner, scale, expected):
    values = np.int32([2**31 - 3, -(2**31)])
    assert convert(runner, values, {"scale": scale}, "int8", {"scale": 1})[0].tolist() == expected


@given(st.sampled_from(NARROW), counts, seeds, st.data())
def test_dequantizing_rounds_the_exact_product_once(runner, dtype, count, seed, data):
    source = data.draw(encodings(dtype, (-149, 126)))
    values = integers(dtype, count, seed)
    actual, _ = convert(runner, values, source, "float32", {})
    with np.errstate(over="ignore"):
        exact = (values.astype(float) - source["zero_point"]) * float(np.float32(source["scale"]))
        assert actual.tobytes() == exact.astype(np.float32).tobytes()


PAIRS = sorted(oracles.MICRO_QUANTIZES | oracles.LITERT_QUANTIZES)


@pytest.mark.oracle
@given(st.sampled_from([*PAIRS, *((t, "float32") for t in NARROW)]), counts, seeds, st.data())
def test_equals_the_oracles(runner, pair, count, seed, data):
    source, result = ({} if t == "float32" else data.draw(encodings(t, (-8, 4))) for t in pair)
    for dtype, side in zip(pair, (source, result), strict=True):
        if dtype == "int32":  # where the oracles' 32-bit arithmetic cannot overflow
            side["zero_point"] = 0
    assume(count > 0 and (pair[0] != "int32" or source["scale"] < result["scale"]))
    if source:
        values = integers(pair[0], count, seed)
    else:
        values = reals_near_ties(result["scale"], 2 * np.iinfo(pair[1]).max, count, seed)
    actual, model = convert(runner, values, source, pair[1], result)
    assert_equal(
        actual, (oracles.litert if pair in oracles.LITERT_QUANTIZES else oracles.micro)(*model)
    )


@pytest.mark.arenite_kernels("tuned")
@pytest.mark.parametrize(
    ("given_type", "count", "source", "dtype", "result", "variant"),
    [
        ("uint8", 9, (0.5, 125), "int8", (0.5, -3), "QUANTIZE.flip"),
        ("int8", 9, (0.5, -3), "uint8", (0.5, 125), "QUANTIZE.flip"),
        ("uint8", 255, (0.5, 126), "int8", (0.5, -3), "QUANTIZE.integer"),
        ("uint8", 256, (0.5, 126), "int8", (0.5, -3), "QUANTIZE.table"),
        ("int16", 256, (2**15 - 1, 0), "int32", (1, 0), "QUANTIZE.integer"),
        ("int16", 256, (2**15, 0), "int32", (1, 0), "QUANTIZE.reference"),
        ("int32", 9, (0.49, 0), "int16", (1, 0), "QUANTIZE.integer"),
        ("int32", 9, (0.5, 0), "int16", (1, 0), "QUANTIZE.reference"),
        ("int32", 9, (0.01, 1), "int16", (1, 0), "QUANTIZE.reference"),
    ],
)
def test_both_sides_of_each_variants_bounds(
    runner, given_type, count, source, dtype, result, variant
):
    values = integers(given_type, count, 1)
    source_q, result_q = ({"scale": s, "zero_point": z} for s, z in (source, result))
    actual, _ = convert(runner, values, source_q, dtype, result_q)
    assert runner.variant == variant
    assert_equal(actual, oracles.requantize(values, source, dtype, result))


@pytest.mark.parametrize(
    ("operator", "source", "output", "words"),
    [
        (
            "QUANTIZE",
            Tensor([1.0]),
            Tensor.empty([1], "int32", scale=1),
            "needs uint8, int16 or int8",
        ),
        ("QUANTIZE", Tensor([1.0]), Tensor.empty([1], "int8"), "is int8 with no scale"),
        ("QUANTIZE", Tensor([1.0]), Tensor.empty([1], "int8", zero_point=1), "has scale 0.0"),
        ("QUANTIZE", Tensor([1.0]), Tensor.empty([1], "int8", scale=np.inf), "has scale inf"),
        ("QUANTIZE", Tensor([1.0]), Tensor.empty([2], "int8", scale=1), "it needs 1 there"),
        ("QUANTIZE", Tensor([1.0]), Tensor.empty([1], "uint8", scale=1, zero_point=-1), "0 to 255"),
        (
            "QUANTIZE",
            Tensor([1], scale=2**30),
            Tensor.empty([1], "int8", scale=1),
            "2^30 times finer",
        ),
        ("DEQUANTIZE", Tensor([1], "int64"), Tensor.empty([1]), "is int64; it needs float16"),
        ("DEQUANTIZE", Tensor([1, 2], "int8", scale=[1, 2, 3]), Tensor.empty([2]), "has 3 scales"),
        (
            "DEQUANTIZE",
            Tensor([1], "int8", scale=1),
            Tensor.empty([1], "int8"),
            "it needs float32.",
        ),
    ],
)
def test_refusals(runner, operator, source, output, words):
    with pytest.raises(PrepareError) as refusal:
        runner.run(operator, source, output=output)
    assert words in str(refusal.value)
