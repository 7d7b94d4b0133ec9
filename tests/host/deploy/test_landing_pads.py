"""Under branch target identification, every indirect branch in the assembly lands on a pad.

QEMU does not enforce that on a Cortex-M, where it takes a pad for a NOP. So these read its trace.
"""

import re
from itertools import pairwise

import pytest
from support import ROOT, run
from support.deployed import HARD, M4, emulate
from support.self_tests import SelfTests, failures, suite_models

from arenite.chips.cores import CORES

BTI, PAD = "-D__ARM_FEATURE_BTI_DEFAULT=1", "f3af 800f"
INDIRECT = re.compile(r"bx\s+(?!lr)|ldr(\.w)?\s+pc, \[sp, ")
MODELS = ["layer_*CONV_2D_int8*", "layer_FULLY_CONNECTED_int8*", "width_FULLY_CONNECTED_int8*"]


def instructions(file):
    """Their encodings and their text, by address."""
    found = re.findall(
        r"^ +(\w+):\t([\w ]+?) *\t(.*)", run("arm-none-eabi-objdump", "-d", file), re.M
    )
    return {int(address, 16): (code, text) for address, code, text in found}


def test_every_function_starts_with_a_pad(tmp_path):
    sources = [f for f in ROOT.glob("micro/**/*.S") if not f.stem.endswith("thumb1")]
    flags = [*CORES["cortex-m85"].flags, "-mbranch-protection=bti", "-I", ROOT / "micro"]
    run("clang", "--target=arm-none-eabi", *flags, "-c", *sources, cwd=tmp_path)
    listed = run("arm-none-eabi-objdump", "-d", *tmp_path.glob("*.o"))
    firsts = re.findall(r"<arn_\w+>:\n +\w+:\t([\w ]+?) *\t", listed)
    assert len(firsts) > 10
    assert set(firsts) == {PAD}


@pytest.mark.slow
def test_computed_jumps_land_on_pads_and_give_the_same_results(tmp_path):
    firmware = SelfTests(tmp_path, list(suite_models("cortex-m4", *MODELS)), [*M4, *HARD])
    assert failures(firmware.run(["arm-none-eabi-gcc"], ["-O2", BTI])) == {}
    code = instructions(tmp_path / "a.out")
    symbols = run("arm-none-eabi-nm", "-S", tmp_path / "a.out")
    ours = run("arm-none-eabi-nm", "-gj", "--defined-only", tmp_path / "arenite_loops.o").split()
    spans = re.findall(rf"^(\w+) (\w+) T (?:{'|'.join(ours)})$", symbols, re.M)
    watched = ",".join(f"0x{start}+0x{size}" for start, size in spans)
    trace = ["-singlestep", "-d", "exec,nochain", "-dfilter", watched, "-D", tmp_path / "trace"]
    emulate(tmp_path / "a.out", *trace, code=0)
    steps = [int(pc, 16) for pc in re.findall(r"\[\w+/(\w+)/", (tmp_path / "trace").read_text())]
    jumps = {(at, to) for at, to in pairwise(steps) if INDIRECT.match(code[at][1])}
    assert {code[to][0] for _, to in jumps} == {PAD}
    assert len({to for _, to in jumps}) >= 8
