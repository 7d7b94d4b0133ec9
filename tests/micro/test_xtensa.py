"""Both Xtensa cores under QEMU, and the builds that get the MAC16 assembly.

test_ukernels.py takes each microkernel round its tile, by both ABIs.
"""

import re
from itertools import islice

import cases
import numpy as np
import pytest
import xtensa
from benchmarks.prices import programs
from benchmarks.xtensa import instructions
from support import ROOT, SHAPES, WARNINGS, need, run
from support.programs import reference_outputs

from arenite import PrepareError, Tensor
from arenite.builders.draft import single_operator
from arenite.chips.chip import default_chip
from arenite.compiler.options import Options
from arenite.compiler.pipeline import compile_graph, with_guards
from arenite.deploy.amalgamation import LOOPS
from arenite.kernels.binding import registry
from arenite.testing.guards import GUARD_BYTES

pytestmark = pytest.mark.slow

KERNELS = [k for k in registry() if k.variant in ("gemm_mac16", "dwconv_planar_any")]
ASSEMBLY = {"arn_gemm_mac16", "arn_dwconv_plane"}


@pytest.fixture(scope="module", autouse=True)
def tools():
    need(xtensa.LLVM_MC, xtensa.QEMU)


@pytest.fixture(scope="module")
def firmware(tmp_path_factory):
    """By the ABI of ESP-IDF and Arduino."""
    made = xtensa.Firmware(tmp_path_factory.mktemp("xtensa"), "esp32", KERNELS, windowed=True)
    assert {f"__wrap_{name}" for name in ASSEMBLY} <= made.addresses.keys()
    return made


def agrees(firmware, variant, graph, inputs, optimize=None):
    """With the reference kernel on the host. None if the variant declines the node."""
    try:
        program = compile_graph(graph, Options("esp32", variant, optimize=optimize))
    except PrepareError:
        return None
    found = firmware.run(with_guards(program, GUARD_BYTES), inputs).outputs
    return np.array_equal([found], reference_outputs(graph, [inputs]))


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.name)
def test_seeded_layers_equal_the_reference(firmware, kernel):
    verdicts = {}
    for seed in range(40):
        # Only a layer of one channel is a GEMM, and only some strides suit the planar kernel.
        own = {"depth": 1} if kernel.name == "DEPTHWISE_CONV_2D.gemm_mac16" else {}
        if kernel.variant == "dwconv_planar_any":
            own = {"dilations": (1, 1), "strides": (1 + seed % 2,) * 2}
        layer = cases.layer(kernel.operator, "int8", seed, **own)
        goal = (None, "speed")[seed % 2]
        verdicts[seed] = agrees(firmware, kernel.variant, layer.graph()[0], layer.turns()[0], goal)
    assert [seed for seed, verdict in verdicts.items() if verdict is False] == []
    assert sum(map(bool, verdicts.values())) >= 10


@pytest.mark.parametrize("zero_point", [-128, 3])
def test_requantizing_is_exact_at_ties_and_at_the_ends_of_each_half(firmware, zero_point):
    """Each channel has a multiplier, and a bias that puts a step of its output among the inputs."""
    random, channels = np.random.default_rng(0), 512
    halves = random.choice([0x4000, 0x4001, 0x6000, 0x7FFF], channels) << 16
    mantissas = halves | random.choice([0, 0x80, 0x7F80, 0x8000, 0xFF80], channels)
    scales = mantissas * 2.0 ** -(31 + random.integers(1, 24, channels))
    steps = random.integers(0 if zero_point < 0 else -60, 60, channels) + 0.5
    operands = [
        Tensor(np.int8(np.arange(-128, 128)[:, None]), scale=1),
        Tensor.constant(np.ones((channels, 1), np.int8), scale=scales, axis=0),
        np.int32(steps / scales),
    ]
    output = Tensor.empty((256, channels), "int8", scale=1, zero_point=zero_point)
    assert agrees(firmware, "gemm_mac16", *single_operator("FULLY_CONNECTED", operands, [output]))


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.name)
def test_prices_are_within_a_quarter_of_the_instructions(firmware, kernel):
    layers = islice(programs(kernel, default_chip("esp32"), tries=100), 4)
    ratios = [p.steps[0].cost / firmware.run(p, inputs).instructions for p, inputs in layers]
    assert ratios == pytest.approx([1] * 4, abs=0.25)


@pytest.mark.usefixtures("goldens")
def test_mlperf_tiny_is_exact_on_both_cores_and_within_its_instructions():
    plain, tuned = instructions("xtensa"), instructions("esp32")
    assert tuned["mlperf_kws"] <= 7_000_000
    assert tuned["mlperf_resnet"] <= 28_000_000
    assert tuned["mlperf_vww"] <= 14_000_000
    assert all(tuned[name] < plain[name] for name in plain)


# ---- Builds ----

NEWER_GCC = [f"-D__XCHAL_HAVE_{option}=1" for option in ("MAC16", "LOOPS", "MUL32", "SEXT")]


def as_gnu_as_can_take_it(assembly):
    """Debian's is for the ESP8266, so each instruction that it lacks gives way to another."""
    lacking = r"entry|retw|loop|sext|clamps|ldinc|mul[as]\.\S+|[rw]sr"
    return re.sub(rf"^ +({lacking})\b.*", "    _or a2, a2, a2", assembly, flags=re.M)


def defined_in(*objects):
    listed = run(xtensa.gcc().with_name("xtensa-lx106-elf-nm"), "--defined-only", *objects)
    return sorted(set(listed.split()) & ASSEMBLY)


@pytest.mark.parametrize("kind", [[], ["--arduino"]], ids=["component", "arduino"])
@pytest.mark.parametrize(
    ("core", "has_mac16"),
    [
        ([xtensa.SDK, *xtensa.WINDOWED_ABI], True),
        ([*NEWER_GCC, "-D__XCHAL_HAVE_CLAMPS=0"], True),
        ([*NEWER_GCC[1:], "-D__XCHAL_HAVE_MAC16=0", xtensa.SDK], False),
    ],
    ids=["by the SDK's header", "by the compiler's macros", "an S2"],
)
def test_a_folder_gets_the_assembly_or_its_twins_with_no_flag(cli, tmp_path, kind, core, has_mac16):
    """GNU as gets no flag at all, not even -mlongcalls, as under Arduino."""
    assert cli("compile", SHAPES, "--core", "esp32", *kind, "-o", tmp_path / "Made").code == 0
    (loops,), gcc = tmp_path.rglob(LOOPS), [xtensa.gcc(), *core]
    (tmp_path / "loops.s").write_text(as_gnu_as_can_take_it(run(*gcc, "-E", "-P", loops)))
    assert not run(xtensa.gcc(), "-c", "loops.s", cwd=tmp_path)
    flags = ["-Os", "-mlongcalls", "-ffreestanding", *WARNINGS]
    assert not run(*gcc, *flags, "-c", *loops.parent.glob("*.c"), cwd=tmp_path)

    assembly, twins = defined_in(tmp_path / "loops.o"), defined_in(tmp_path / "arenite_runtime.o")
    assert (assembly, twins) == ((sorted(ASSEMBLY), []) if has_mac16 else ([], sorted(ASSEMBLY)))
    assert "gemm_mac16" in run(xtensa.gcc().with_name("xtensa-lx106-elf-nm"), tmp_path / "shapes.o")


@pytest.mark.parametrize(("flags", "core"), [([xtensa.SDK], "esp32"), ([], "xtensa")])
def test_the_test_server_knows_its_core(tmp_path, flags, core):
    (tmp_path / "core.c").write_text('#include "arenite/server/build.h"\nARN_BUILD_CORE\n')
    includes = [f"-I{ROOT / folder}" for folder in ("micro", "firmware")]
    said = run(xtensa.gcc(), "-E", "-P", *flags, *includes, tmp_path / "core.c")
    assert said.strip() == f'"{core}"'
