"""The GEMVs at the limits of their arithmetic, and what nodes with the same weights share."""

import numpy as np
import pytest
from support.boards import connected

from arenite import KernelRunner, PrepareError, Tensor
from arenite.builders.draft import single_operator
from arenite.compiler.options import Options
from arenite.compiler.pipeline import compile_graph
from arenite.deploy.budgets import compile_within
from arenite.native import lib

DENSE, ROWS = "FULLY_CONNECTED", 11


@pytest.fixture(scope="module", params=["host", "mps2-an386"])
def target(request):
    with connected(None if request.param == "host" else request.param) as opened:
        yield opened


def assert_exact(target, variant, inputs, weights, kind="int8", zero_point=0, weight_zero_point=0):
    """The biases cancel all but a little of each sum, and an int8 output shows all of that."""
    rest, step = np.arange(ROWS) - 5, (1 if inputs.dtype == np.int8 else 8)
    sums = (weights.astype(np.int64) - weight_zero_point) @ (inputs.astype(np.int64) - zero_point)
    operands = [
        Tensor(inputs[None], scale=1, zero_point=zero_point),
        Tensor.constant(weights, kind, scale=1, zero_point=weight_zero_point),
        (step * rest - sums).astype("int32" if step == 1 else "int64"),
    ]
    output = Tensor.empty(None, inputs.dtype.name, scale=step)
    (found,) = KernelRunner(DENSE, operands, [output], target=target, kernels=variant).invoke()
    np.testing.assert_array_equal(found.values[0], rest)


@pytest.mark.parametrize(
    ("variant", "dtype", "kind", "ends"),
    [
        ("gemv_winograd", "int8", "int8", (-127, 127)),
        ("gemv_int4", "int8", "int4", (-8, 7)),
        ("gemv_int16", "int16", "int8", (-128, 127)),
    ],
)
def test_every_entry_into_a_turn_and_both_sides_of_a_stretch(target, variant, dtype, kind, ends):
    random, limits = np.random.default_rng(0), np.iinfo(dtype)
    for depth in *range(3, 40, 4), 500, 1001:
        weights = random.integers(ends[0], ends[1] + 1, (ROWS, depth))
        inputs = random.integers(limits.min, limits.max + 1, depth, dtype)
        assert_exact(target, variant, inputs, weights, kind, zero_point=3 * (dtype == "int8"))
    for depth in 496, 996:
        weights = np.repeat(random.choice(ends, (ROWS, 1)), depth, axis=1)
        assert_exact(target, variant, np.full(depth, limits.min, dtype), weights, kind)


@pytest.mark.parametrize("zero_point", [-128, 9, 127])
def test_dot_products_take_off_the_weights_zero_point(target, zero_point):
    random = np.random.default_rng(0)
    for depth in 3, 16, 101:
        weights = random.integers(-128, 128, (ROWS, depth))
        inputs = random.integers(-128, 128, depth, np.int8)
        assert_exact(target, "dot_offset", inputs, weights, "int8", 3, zero_point)


def test_any_number_of_inputs_may_be_skipped(target):
    random = np.random.default_rng(0)
    weights = random.integers(-127, 128, (ROWS, 42))
    for count in *range(12), 42:
        inputs = np.full(42, -128, np.int8)
        inputs[random.choice(42, count, replace=False)] = random.integers(-127, 128, count)
        assert_exact(target, "gemv_skip", inputs, weights, zero_point=-128)


def test_skipping_keeps_to_sums_of_24_bits(target):
    """259 * 127 * 255 is just under 2^23."""

    def run(depth):
        inputs, weights = np.full(depth, 127, np.int8), np.full((ROWS, depth), -127)
        assert_exact(target, "gemv_skip", inputs, weights, zero_point=-128)

    run(259)
    with pytest.raises(PrepareError, match="does not take this node"):
        run(260)


def dense_step(dtype, channels, scale, zero_point, options):
    random = np.random.default_rng(0)
    weights = random.integers(-127, 128, (channels, 128))
    inputs = [
        Tensor(np.zeros((1, 128), dtype), scale=scale, zero_point=zero_point),
        Tensor.constant(weights, "int8", scale=random.uniform(1e-3, 2e-3, channels)),
        np.full(channels, round(1 / scale), "int32" if dtype == "int8" else "int64"),
    ]
    graph, _ = single_operator(DENSE, inputs, [Tensor.empty(None, dtype, scale=3 * scale**2)], {})
    return compile_graph(graph, options).steps[0]


@pytest.mark.parametrize("core", ["cortex-m0plus", "cortex-m4", "cortex-m55"])
@pytest.mark.parametrize(("dtype", "channels"), [("int8", 2), ("int8", 24), ("int16", 24)])
def test_packed_weights_do_not_depend_on_the_quantization_or_the_bias(core, dtype, channels):
    one = dense_step(dtype, channels, 0.1, 0, Options(core))
    other = dense_step(dtype, channels, 0.03, 7 if dtype == "int8" else 0, Options(core))
    assert one.weights == other.weights
    assert len(one.weights) == channels * 128
    assert one.params != other.params


@pytest.mark.parametrize("core", ["cortex-m0plus", "cortex-m4", "cortex-m55"])
@pytest.mark.parametrize(("dtype", "zero_point"), [("int8", 0), ("uint8", 140)])
@pytest.mark.parametrize("channels", [2, 4, 10])
def test_a_deep_layer_of_few_channels_need_not_be_padded(core, dtype, zero_point, channels):
    random, limits = np.random.default_rng(0), np.iinfo(dtype)
    weights = random.integers(limits.min, limits.max + 1, (channels, 4000))
    inputs = [
        Tensor(np.zeros((1, 4000), dtype), scale=0.1),
        Tensor.constant(weights, dtype, scale=1e-3, zero_point=zero_point),
    ]
    graph, _ = single_operator(DENSE, inputs, [Tensor.empty(None, dtype, scale=1)], {})
    assert len(compile_within(graph, Options(core)).data) <= 1.1 * weights.size + 2048


def test_only_a_program_for_speed_has_a_time_that_depends_on_the_data():
    usual, fast = (
        dense_step("int8", 128, 0.1, -128, Options(optimize=goal)) for goal in (None, "speed")
    )
    assert fast.has(lib.ARN_TIME_VARIES)
    assert not usual.has(lib.ARN_TIME_VARIES)
