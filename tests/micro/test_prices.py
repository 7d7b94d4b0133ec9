"""The price of each tuned variant, by which the compiler chooses, is near its traced cycles."""

import re

import pytest
from benchmarks.prices import samples, tuned_variants
from support import ROOT, need_board

from arenite.chips.boards import find_board
from arenite.chips.chip import Chip, ChipTiming, default_chip
from arenite.chips.cores import CORES
from arenite.chips.costs import NODE_CYCLES

M0, M4 = default_chip("cortex-m0plus"), default_chip("cortex-m4")
# These give way to others on a core with the DSP extension.
WITHOUT_DSP = {
    "CONV_2D.gemm_pairs",
    "DEPTHWISE_CONV_2D.gemm_pairs",
    "FULLY_CONNECTED.gemm_pairs",
    "TRANSPOSE_CONV.gemm_pairs",
    "DEPTHWISE_CONV_2D.dwconv_planar",
    "DEPTHWISE_CONV_2D.dwconv_planar_any",
}


def require_near(found):
    """Within a quarter, or else within the fixed price of a node, for the tiniest."""
    far = [
        f"{name}: {sample.step.cost:,} for {sample.cycles:,.0f} cycles, from {sample.step.loops}"
        for name, some in found.items()
        for sample in some
        if abs(sample.error) > 0.25 and abs(sample.step.cost - sample.cycles) > NODE_CYCLES
    ]
    assert not far, "\n".join([*far, "Mend the counts, or see `tools/benchmark prices CORE`."])


def test_every_variant_of_a_cortex_m4_is_priced_within_a_quarter():
    need_board("mps2-an386")
    found = samples(M4, 2)
    assert found.keys() == {kernel.name for kernel in tuned_variants(M4)} - WITHOUT_DSP
    assert len(found) >= 75
    assert all(len(some) == 2 for some in found.values())
    require_near(found)


def test_so_are_those_that_only_other_cores_run():
    need_board("mps2-an383")
    found = samples(M0, 3, [k for k in tuned_variants(M0) if k.name in WITHOUT_DSP])
    assert found.keys() == WITHOUT_DSP
    require_near(found)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("board", "count", "fewest"),
    [("mps2-an386", 12, 75), ("mps2-an383", 3, 60), ("mps3-an547", 2, 75)],
)
def test_prices_hold_over_many_layers_and_on_each_kind_of_core(board, count, fewest):
    """Helium has no model of its timing, so its instructions are counted under QEMU."""
    found = samples(default_chip(need_board(board).manifest.core), count)
    assert len(found) >= fewest
    require_near(found)


def test_prices_follow_a_boards_flash():
    """The costs were fitted for reads of 16 bytes, and this one's are half as wide."""
    chip = need_board("nucleo-l4r5zi").datasheet.chip
    dense = [k for k in tuned_variants(chip) if k.operator == "FULLY_CONNECTED"]
    found = samples(chip, 2, dense)
    assert found.keys() == {kernel.name for kernel in dense} - WITHOUT_DSP
    assert len(found) >= 5
    del found["FULLY_CONNECTED.gemv_skip"]  # whose price is for inputs with many zeros
    require_near(found)


def test_a_price_is_the_sum_of_its_loops_and_its_waits():
    chip = Chip("cortex-m4", ChipTiming(10**8, wait_states=3, read_bytes=8))
    run, turn = chip.costs["gemm"]
    loops = [("gemm", 10, 20), ("flash_read", 7, 0)]
    assert chip.price(loops, 800) == round(NODE_CYCLES + 10 * (run + 20 * turn) + 7 * 3 + 100 * 3)
    assert chip.price([], 0) == 0


def test_a_boards_chip_says_how_much_of_its_flash_it_caches():
    assert find_board("nucleo-f446re").datasheet.chip.cached_bytes == 128 - 16
    assert find_board("nrf52840-dk").datasheet.chip.cached_bytes == 0
    assert find_board("pico").datasheet.chip.cached_bytes == 8192 - 8


def test_no_cost_is_left_over_from_a_loop_that_has_gone():
    files = [*ROOT.glob("micro/**/*.[ch]"), *ROOT.glob("host/arenite/compiler/**/*.py")]
    files.append(ROOT / "host/arenite/kernels/binding.py")  # which counts a user's plain cycles
    sources = " ".join(file.read_text() for file in files)
    names = {name for core in CORES for name in default_chip(core).costs}
    assert names <= set(re.findall(r'"(\w+)"', sources))
