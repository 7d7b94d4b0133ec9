"""Each tuned kernel of a network equals its reference twin: in portable C on the host, and in its
own assembly or vector code on an emulated core."""

import cases
import numpy as np
import pytest
from hypothesis import settings
from support import need_board

from arenite import KernelRunner, Tensor, assert_close, connect
from arenite.targets.host import HostTarget

BOARDS = {
    "cortex-m0plus": "mps2-an383",
    "cortex-m4": "mps2-an386",
    "cortex-m55": "mps3-an547",
    "rv32imac": "hifive1-revb",
}
FILTERS = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")
DENSE = {"cortex-m4": {"tiles", "tiles_offset", "rows_dsp"}, "cortex-m55": {"rows_helium"}}
POOLS = dict.fromkeys(["AVERAGE_POOL_2D", "MAX_POOL_2D"], frozenset({"words", "bytes"}))
OTHERS = {"ADD": {"table"}, "SUB": {"table"}, "MUL": {"scaled"}} | POOLS


@pytest.fixture(
    scope="module", params=[(c, w) for c in BOARDS for w in ("host", "emulated")], ids="-".join
)
def target(request):
    core, where = request.param
    if where == "host":
        yield HostTarget(core)
    else:
        with connect(need_board(BOARDS[core]).name, emulate=True) as board:
            yield board


def variant_that_agrees(target, operator, inputs, output, options=None):
    tuned, plain = (
        KernelRunner(operator, inputs, [output], options=options, **choice)
        for choice in ({"target": target}, {"kernels": "reference"})
    )
    if not tuned.variant.endswith("reference"):
        assert_close(tuned.invoke()[0], plain.invoke()[0])
    return tuned.variant.split(".")[1]


@pytest.mark.parametrize("operator", [*FILTERS, *OTHERS])
def test_random_layers(target, operator, pytestconfig):
    count = (
        settings.default.max_examples
        if target.where == "host"
        else 60
        if pytestconfig.option.all
        else 30
    )
    small = {"batches": 1, "size": (7, 7), "taps": (3, 2)} if target.core == "rv32imac" else {}
    reached = set()
    for seed in range(count if operator in FILTERS else max(20, count // 3)):
        dtype = "uint8" if seed % 5 == 0 else "int8"
        layer = cases.layer(operator, dtype, seed, harsh=seed % 3 > 0, **small)
        print("seed", seed)
        reached.add(
            variant_that_agrees(target, operator, layer.inputs, layer.outputs[0], layer.options)
        )
    wanted = OTHERS.get(operator) or DENSE.get(target.core, {"rows"})
    if operator == "DEPTHWISE_CONV_2D":
        wanted = {"taps", "taps_dsp"} if target.core == "cortex-m4" else {"taps"}
    assert reached >= wanted


def dense(target, weights, inputs, scale, bias=0, zero_point=0, channels=4, **options):
    """The scale is the multiplier. The inputs' rows are pixels."""
    weights = np.broadcast_to(np.int8(weights), (channels, np.shape(inputs)[1]))
    operands = [
        Tensor(np.int8(inputs), scale=1),
        Tensor.constant(weights, scale=scale),
        np.full(channels, bias, np.int32),
    ]
    output = Tensor.empty(None, "int8", scale=1, zero_point=zero_point)
    return variant_that_agrees(target, "FULLY_CONNECTED", operands, output, options)


def on_m4(target, variant):
    other = "rows_helium" if target.core == "cortex-m55" else "rows"
    return variant if target.core == "cortex-m4" else other


@pytest.mark.parametrize(("depth", "variant"), [(516, "tiles"), (517, "rows_dsp")])
@pytest.mark.parametrize("weight", [127, -127])
def test_both_sides_of_the_24_bit_sum(target, depth, variant, weight):
    """516 * 127 * 128 is just under 2^23."""
    extremes = np.repeat([[-128], [127]], depth, axis=1)
    assert dense(target, weight, extremes, 2**-17) == on_m4(target, variant)


@pytest.mark.parametrize(("even", "variant"), [(0, "tiles"), (-1, "tiles_offset")])
def test_both_sides_of_two_weights_in_a_halfword(target, even, variant):
    weights = [[even], [-128], [-128], [127]]
    assert dense(target, weights, [[-128], [127], [5]], 2**-8) == on_m4(target, variant)


@pytest.mark.parametrize("depth", [508, 510, 512, 1020, 1024, 1540])
def test_a_patchs_sum_on_both_sides_of_each_extra_step(target, depth):
    weights = np.zeros((4, depth))
    weights[:2, 0] = -1, -128
    extremes = np.repeat([[-128], [127]], depth, axis=1)
    assert dense(target, weights, extremes, 2**-8) == on_m4(target, "tiles_offset")


EVERY_VALUE = np.arange(-128, 128)[:, None]


@pytest.mark.parametrize(
    ("scale", "zero_point", "variant"),
    [(0.25, 3, "tiles"), (0.5, 3, "rows_dsp"), (0.5, -128, "tiles"), (1.0, -128, "rows_dsp")],
)
def test_every_tie_on_both_sides_of_each_shift(target, scale, zero_point, variant):
    assert dense(target, 1, EVERY_VALUE, scale, 0, zero_point) == on_m4(target, variant)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("shift", [23, 24, 25, 30])
def test_a_nearly_dead_filter_keeps_its_threshold(target, shift, sign):
    """The bias puts the rounding's tie in the middle of the inputs."""
    bias = sign * 3 * 2 ** (shift - 1)
    assert dense(target, 1, EVERY_VALUE, 2.0**-shift, bias) == on_m4(target, "tiles")


def test_a_sum_that_wraps_is_left_to_the_reference(target):
    assert dense(target, 1, EVERY_VALUE, 2**-20, 2**31 - 128) == on_m4(target, "tiles")
    assert dense(target, 1, EVERY_VALUE, 2**-20, 2**31 - 127) == "reference"


@pytest.mark.parametrize("taps", [(1, 1), (1, 5), (2, 3), (3, 3), (5, 5)])
@pytest.mark.parametrize("zero_point", [-128, 9])
def test_depthwise_runs_of_pixels(target, taps, zero_point):
    fixed = {"depth": 8, "multiplier": 1, "size": (6, 9), "batches": 1, "dilations": (1, 1)}
    for stride in 1, 2:
        layer = cases.layer(
            "DEPTHWISE_CONV_2D",
            "int8",
            stride,
            taps=taps,
            strides=(1, stride),
            zero_point=zero_point,
            **fixed,
        )
        found = variant_that_agrees(
            target, layer.operator, layer.inputs, layer.outputs[0], layer.options
        )
        assert found == ("taps_dsp" if target.core == "cortex-m4" and taps != (1, 1) else "taps")


@pytest.mark.parametrize("depth", [476, 480, 484, 960, 964, 1500])
def test_long_rows_of_extreme_values(target, depth):
    assert dense(target, -128, np.full((1, depth), -128), 2**-18, channels=16) == on_m4(
        target, "rows_dsp"
    )


def test_every_entry_into_the_unrolled_loops(target):
    random = np.random.default_rng(0)
    for depth in range(4, 72, 4):
        weights, inputs = (random.integers(-127, 128, (rows, depth)) for rows in (4, 3))
        assert dense(target, weights, inputs, 2**-9) == on_m4(target, "tiles")
        many = np.tile(weights, (16, 1))
        assert dense(target, many, inputs[:1], 2**-9, channels=64) == on_m4(target, "rows_dsp")


@pytest.mark.parametrize("depth", [1, 2, 3, 5])
def test_every_length_of_a_patchs_rows(target, depth):
    fixed = {"channels": 6, "groups": 1, "size": (4, 9), "dilations": (1, 1), "batches": 2}
    for width in range(1, 8):
        layer = cases.layer(
            "CONV_2D",
            "int8",
            width,
            depth=depth,
            taps=(2, width),
            padding=width % 2,
            least=-127,
            **fixed,
        )
        found = variant_that_agrees(
            target, "CONV_2D", layer.inputs, layer.outputs[0], layer.options
        )
        assert found == on_m4(target, "tiles")
