"""Each tuned kernel of a network equals its reference twin: in portable C on the host, and in its
own assembly or vector code on an emulated core."""

import cases
import numpy as np
import pytest
from families import LEADS
from hypothesis import settings
from support import slow
from support.boards import connected
from support.programs import outputs_of

from arenite import DoesNotFitError, KernelRunner, PrepareError, Tensor, assert_close
from arenite.chips.cores import CORES
from arenite.compiler.options import Options
from arenite.compiler.pipeline import compile_graph, with_guards
from arenite.kernels.binding import registry
from arenite.targets.compiling import compile_for
from arenite.targets.host import HostTarget
from arenite.testing.guards import GUARD_BYTES, run_checked

BOARDS = {
    "cortex-m0plus": "mps2-an383",
    "cortex-m4": "mps2-an386",
    "cortex-m55": "mps3-an547",
    "rv32imac": "hifive1-revb",
}
PLACES = [(core, "emulated") for core in BOARDS]
PLACES += [(core, "host") for core in BOARDS if core != "rv32imac"]  # which gets an M0+'s programs

# Those that leave a core to a better variant.
NOT_FOR = {
    "DSP": ("gemm_pairs", "dwconv_planar", "dwconv_planar_any"),
    "HELIUM": ("dwconv_indirect_dsp", "dwconv_planar_dsp", "winograd"),
}


@pytest.fixture(
    scope="module", params=[slow(p) if p[0] == "rv32imac" else p for p in PLACES], ids="-".join
)
def target(request):
    core, where = request.param
    if where == "host":
        yield HostTarget(core)
    else:
        with connected(BOARDS[core]) as board:
            yield board


def variants_for(core):
    """With their own tests, PAD's and QUANTIZE's are left out."""
    features = CORES[core].features
    declared = {declaration.operator for declaration in cases.catalogue()}
    return [
        kernel
        for kernel in registry()
        if kernel.operator in declared - {"PAD", "PADV2", "QUANTIZE", "DEQUANTIZE"}
        and not kernel.is_reference
        and kernel.definition.feature in ("", *features)
        and not any(kernel.variant in NOT_FOR.get(feature, ()) for feature in features)
    ]


def layers_for(kernel):
    """Seeded, of every declaration and type of its operator."""
    declared = [d for d in cases.catalogue() if d.operator == kernel.operator]
    kinds = [(declaration, dtype) for declaration in declared for dtype in declaration.dtypes]
    leads = next(
        (LEADS[key] for key in (kernel.name, kernel.variant, kernel.operator) if key in LEADS), {}
    )
    declined = dict.fromkeys(range(len(kinds)), 0)
    for seed in range(20_000):
        kind = min(declined, key=declined.get)  # soon, only the kinds that it takes
        declaration, dtype = kinds[kind]
        random = np.random.default_rng(seed)
        fixed = {name: choices[random.integers(len(choices))] for name, choices in leads.items()}
        maker = cases.Maker(random, kernel.operator, dtype, harsh=seed % 3 == 2, **fixed)
        took = yield seed, declaration.make(maker)
        declined[kind] += -1 if took and declined[kind] > min(declined.values()) - 3 else 1
    pytest.fail(f"{kernel.name} declines nearly every layer")


def results(target, graph, options, turns, thorough=False):
    """If `thorough`, it also runs between guard bytes, and in other junk."""
    program = compile_for(target, graph, options)
    if thorough:
        return run_checked(target, with_guards(program, GUARD_BYTES), turns)
    return outputs_of(program, turns, target)


def test_each_variant_equals_the_reference(target, pytestconfig):
    require_equal(target, variants_for(target.core), pytestconfig)


def test_so_do_the_twins_that_only_an_esp32_gets(pytestconfig):
    """test_xtensa.py runs their assembly."""
    own = [kernel for kernel in variants_for("esp32") if kernel.definition.feature]
    assert own
    require_equal(HostTarget("esp32"), own, pytestconfig)


def require_equal(target, kernels, pytestconfig):
    """Every other layer gets more room. Floats have the reference's very bits too."""
    thorough = target.where == "host" or pytestconfig.option.all
    count = (
        settings.default.max_examples // (12 if target.where == "host" else 25) if thorough else 2
    )
    for kernel in kernels:
        layers, ran, took = layers_for(kernel), 0, None
        while ran < count:
            seed, layer = layers.send(took)
            graph, turns = layer.graph()[0], layer.turns()
            goal = (None, "speed")[ran % 2]
            options = Options(kernels=kernel.variant, skip_pass=("views",), optimize=goal)
            try:
                found = results(target, graph, options, turns, thorough)
            except (PrepareError, DoesNotFitError):
                took = False
                continue
            expected = results(HostTarget(), graph, Options(kernels="reference"), turns)
            for outputs, answers in zip(found, expected, strict=True):
                for output, answer in zip(outputs, answers, strict=True):
                    np.testing.assert_array_equal(output, answer, f"{kernel.name}, seed {seed}")
            ran, took = ran + 1, True


def agrees(target, variant, operator, inputs, output, options=None):
    """False if the variant declines the node."""
    tuned, plain = (
        KernelRunner(operator, inputs, [output], options=options, **choice)
        for choice in ({"target": target, "kernels": variant}, {"kernels": "reference"})
    )
    try:
        found = tuned.invoke()[0]
    except PrepareError as error:
        if error.status != "declined":
            raise
        return False
    assert_close(found, plain.invoke()[0])
    return True


def dense(target, weights, inputs, scale, bias=0, zero_point=0, channels=4, **options):
    """The best of the core's variants that takes it. Each that does must equal the reference. The
    scale is the multiplier, and the inputs' rows are pixels."""
    weights = np.broadcast_to(np.int8(weights), (channels, np.shape(inputs)[1]))
    operands = [
        Tensor(np.int8(inputs), scale=1),
        Tensor.constant(weights, scale=scale),
        np.full(channels, bias, np.int32),
    ]
    output = Tensor.empty(None, "int8", scale=1, zero_point=zero_point)
    names = ["gemm", "gemm_offset", "gemv_dsp"] if target.core == "cortex-m4" else [on_m4(target)]
    took = [n for n in names if agrees(target, n, "FULLY_CONNECTED", operands, output, options)]
    return [*took, "reference"][0]


def on_m4(target, variant="gemv_dsp"):
    other = "gemv_helium" if target.core == "cortex-m55" else "gemv"
    return variant if target.core == "cortex-m4" else other


@pytest.mark.parametrize(("depth", "variant"), [(516, "gemm"), (517, "gemv_dsp")])
@pytest.mark.parametrize("weight", [127, -127])
def test_both_sides_of_the_24_bit_sum(target, depth, variant, weight):
    """516 * 127 * 128 is just under 2^23."""
    extremes = np.repeat([[-128], [127]], depth, axis=1)
    assert dense(target, weight, extremes, 2**-17) == on_m4(target, variant)


@pytest.mark.parametrize(("even", "variant"), [(0, "gemm"), (-1, "gemm_offset")])
def test_both_sides_of_two_weights_in_a_halfword(target, even, variant):
    weights = [[even], [-128], [-128], [127]]
    assert dense(target, weights, [[-128], [127], [5]], 2**-8) == on_m4(target, variant)


@pytest.mark.parametrize("depth", [508, 510, 512, 1020, 1024, 1540])
def test_a_patchs_sum_on_both_sides_of_each_extra_step(target, depth):
    weights = np.zeros((4, depth))
    weights[:2, 0] = -1, -128
    extremes = np.repeat([[-128], [127]], depth, axis=1)
    assert dense(target, weights, extremes, 2**-8) == on_m4(target, "gemm_offset")


EVERY_VALUE = np.arange(-128, 128)[:, None]


@pytest.mark.parametrize(
    ("scale", "zero_point", "variant"),
    [(0.25, 3, "gemm"), (0.5, 3, "gemv_dsp"), (0.5, -128, "gemm"), (1.0, -128, "gemv_dsp")],
)
def test_every_tie_on_both_sides_of_each_shift(target, scale, zero_point, variant):
    assert dense(target, 1, EVERY_VALUE, scale, 0, zero_point) == on_m4(target, variant)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("shift", [23, 24, 25, 30])
def test_a_nearly_dead_filter_keeps_its_threshold(target, shift, sign):
    """The bias puts the rounding's tie in the middle of the inputs."""
    bias = sign * 3 * 2 ** (shift - 1)
    assert dense(target, 1, EVERY_VALUE, 2.0**-shift, bias) == on_m4(target, "gemm")


def test_a_sum_that_wraps_is_left_to_the_reference(target):
    assert dense(target, 1, EVERY_VALUE, 2**-20, 2**31 - 128) == on_m4(target, "gemm")
    assert dense(target, 1, EVERY_VALUE, 2**-20, 2**31 - 127) == "reference"


def layer_agrees(target, variant, layer):
    return agrees(target, variant, layer.operator, layer.inputs, layer.outputs[0], layer.options)


@pytest.mark.parametrize("taps", [(1, 1), (1, 5), (2, 3), (3, 3), (5, 5)])
def test_depthwise_runs_of_pixels(target, taps):
    fixed = {"multiplier": 1, "size": (6, 9), "batches": 1, "dilations": (1, 1), "taps": taps}
    variants = {
        "cortex-m4": ("dwconv_indirect_dsp", "dwconv_planar_dsp"),
        "cortex-m55": ("dwconv_indirect_helium",),
    }
    for stride, zero_point, depth in (1, -128, 12), (2, -128, 8), (1, 9, 8), (2, 9, 12):
        own = {"strides": (stride, stride), "zero_point": zero_point, "depth": depth}
        layer = cases.layer("DEPTHWISE_CONV_2D", "int8", stride, **own, **fixed)
        for variant in variants.get(target.core, ("dwconv_indirect", "dwconv_planar")):
            assert layer_agrees(target, variant, layer)


@pytest.mark.parametrize("depth", [492, 496, 500, 996])
def test_long_rows_of_extreme_values(target, depth):
    channels = 8 if target.core == "rv32imac" else 40
    assert dense(target, -128, np.full((1, depth), -128), 2**-18, channels=channels) != "reference"


@pytest.mark.parametrize("weight", [127, -128])
def test_an_int16_sum_may_pass_32_bits(target, weight):
    inputs = [
        Tensor(np.repeat(np.int16([[-32768], [32767], [300]]), 1100, axis=1), scale=1),
        Tensor.constant(np.full((5, 1100), weight, np.int8), scale=2**-12),
        np.int64([0, 1 << 32, -(1 << 32), 4_500_000_000, -4_500_000_000]),
    ]
    output = Tensor.empty(None, "int16", scale=1)
    assert agrees(target, "gemv_int16", "FULLY_CONNECTED", inputs, output)


def test_every_entry_into_the_unrolled_loops(target):
    random = np.random.default_rng(0)
    for depth in (
        [*range(1, 54, 4), *range(4, 54, 4)] if target.core == "cortex-m4" else (4, 20, 36)
    ):
        weights, inputs = (random.integers(-127, 128, (rows, depth)) for rows in (4, 3))
        assert dense(target, weights, inputs, 2**-9) == on_m4(target, "gemm")


@pytest.mark.parametrize("depth", [1, 2, 3, 5])
def test_every_length_of_a_patchs_rows(target, depth):
    fixed = {"channels": 6, "groups": 1, "size": (4, 9), "dilations": (1, 1), "batches": 2}
    for width in range(1, 8):
        own = {"depth": depth, "taps": (2, width), "padding": width % 2, "least": -127}
        layer = cases.layer("CONV_2D", "int8", width, **own, **fixed)
        assert layer_agrees(target, on_m4(target, "gemm"), layer)


@pytest.mark.parametrize(
    "target", [p for p in PLACES if "cortex-m4" in p], indirect=True, ids="-".join
)
@pytest.mark.parametrize("variant", ["gemm", "gemm_strips"])
def test_a_record_that_is_copied_to_ram(target, variant):
    """With room for many pixels at once, weights that flash cannot cache are read from a copy."""
    fixed = {"depth": 24, "channels": 10, "groups": 1, "size": (8, 40), "taps": (1, 3)}
    fixed |= {"batches": 2, "dilations": (1, 1), "strides": (1, 1), "least": -127}
    layer = cases.layer("CONV_2D", "int8", **fixed)
    graph, turns = layer.graph()[0], layer.turns()
    lean, roomy = (Options(kernels=variant, optimize=goal) for goal in (None, "speed"))
    before, after = (compile_graph(graph, options).steps[0] for options in (lean, roomy))
    assert after.scratch_bytes > 2 * before.scratch_bytes
    assert after.cost < before.cost
    expected = results(HostTarget(), graph, Options(kernels="reference"), turns)
    np.testing.assert_array_equal(results(target, graph, roomy, turns, True), expected)
