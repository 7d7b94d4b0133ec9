"""The estimate of cycles in `arenite bench`."""

import json
import shutil
from dataclasses import replace

import pytest
from support import ROOT, SHAPES, edit, need_board
from support.boards import board_flags

from arenite.chips.boards import shipped_boards
from arenite.chips.chip import ChipTiming
from arenite.compiler.options import Options
from arenite.compiler.pipeline import compile_graph
from arenite.measure.estimate import estimate
from arenite.measure.machine import Machine
from arenite.testing.golden import read_golden
from arenite.testing.golden_runs import SUITE
from arenite.testing.inputs import first_inputs


def test_flash_stalls_follow_from_the_bytes_that_are_read():
    """A dense layer reads each weight once, in order."""
    need_board("mps2-an386")
    golden = read_golden(SUITE / "layer_FULLY_CONNECTED_int8_one_pixel.tflite")
    program, inputs = compile_graph(golden.graph, Options()), first_inputs(golden)
    cached = ChipTiming(10**8, 5, 16, 16, code_cache_bytes=16384, data_cache_bytes=16384)
    instant, warm, narrow, wide = (
        estimate(Machine(program), chip, inputs)
        for chip in (
            ChipTiming(10**8),
            cached,
            replace(cached, data_cache_bytes=0),
            replace(cached, data_cache_bytes=0, wait_states=10),
        )
    )
    assert instant.stalls["code"] == instant.stalls["data"] == 0
    assert (
        warm.cycles == instant.cycles == instant.by_function.total() + instant.stalls["unaligned"]
    )
    assert narrow.stalls["data"] >= 5 * len(program.steps[0].weights) // 16
    assert wide.stalls["data"] == pytest.approx(2 * narrow.stalls["data"], rel=0.2)
    assert narrow.cycles == instant.cycles + narrow.stalls["data"] + narrow.stalls["code"]


def test_every_cortex_m4_board_describes_the_flash_that_its_port_sets_up():
    for board in shipped_boards():
        manifest = board.manifest
        assert board.datasheet or manifest.core != "cortex-m4"
        if "WAIT_STATES" in manifest.defines:
            defines = manifest.defines
            megahertz = 2 * defines["PLL_N"] / defines.get("PLL_P", 0.5)
            assert board.datasheet.timing.wait_states == defines["WAIT_STATES"]
            assert board.datasheet.timing.clock_hz == megahertz * 1e6


@pytest.mark.parametrize("flags", [[], ["--emulate", "--optimize", "ram", "--stream-input"]])
def test_a_board_that_is_not_here_gets_an_estimate_by_layer(cli, flags):
    need_board("mps2-an386")
    found = json.loads(cli("bench", SHAPES, "--board", "nucleo-l4r5zi", "--json", "-", *flags).out)
    assert (found["where"], found["cycles"], found["instructions"]) == ("estimate", None, None)
    assert found["estimated_seconds"] == found["estimated_cycles"] / 120e6
    layers = [layer["estimated_cycles"] for layer in found["layers"]]
    assert 0.95 * found["estimated_cycles"] < sum(layers) <= found["estimated_cycles"]
    assert all(c > layer["macs"] for c, layer in zip(layers, found["layers"], strict=True))


def test_the_table_says_what_is_an_estimate(cli):
    need_board("mps2-an386")
    text = cli("bench", SHAPES, "--board", "nucleo-f446re").out
    assert "which is not plugged in, so nothing was measured" in text
    assert "Cycles (estimate)" in text
    assert "for 180 MHz, and flash with 5 wait states" in text


def test_an_estimate_goes_beside_a_count_of_instructions(cli):
    found = json.loads(cli("bench", SHAPES, *board_flags("mps2-an386"), "--json", "-").out)
    assert found["instructions"] < found["estimated_cycles"] < 1.3 * found["instructions"]


def test_there_is_none_without_a_model_of_the_chip(cli):
    found = json.loads(cli("bench", SHAPES, "--json", "-").out)
    assert (found["estimated_cycles"], found["estimated_seconds"]) == (None, None)
    for board, reason in (
        ("hifive1-revb", "There is no model of the timing of rv32imac"),
        ("mps2-an500", "Its manifest names no chip"),
    ):
        outcome = cli("bench", SHAPES, "--board", board)
        assert outcome.code == 3
        assert outcome.err.startswith(f"arenite: {board} gets no estimate. {reason}")
    assert cli("bench", SHAPES, "--board", "nucleo-l4r5zi", "--serial", "123").code == 3


def test_the_stm32l4r5_has_two_banks_unless_one_is_asked_for(cli):
    """Each 16 bytes of a dense layer's weights then take a second read, of five wait states."""
    need_board("mps2-an386")
    model = SUITE / "layer_FULLY_CONNECTED_int8_one_pixel.tflite"
    command = ("bench", model, "--board", "nucleo-l4r5zi")
    two, one = (json.loads(cli(*command, *f, "--json").out) for f in ([], ["--single-bank"]))
    assert (two["flash_read_bytes"], one["flash_read_bytes"]) == (8, 16)
    assert two["estimated_cycles"] - one["estimated_cycles"] > 5 * two["macs"] // 16
    assert "two banks, as the chip ships" in cli(*command).out


@pytest.mark.parametrize(
    ("ram", "flash", "lacks"),
    [
        (-1, 20_000, "RAM"),
        (1000, 20_000, "RAM"),  # for the arn_model and the stack
        (3000, -1, "flash"),
        (3000, 1000, "flash"),  # for the code
        (3000, 20_000, None),
    ],
)
def test_a_model_that_the_chip_cannot_hold_gets_no_estimate(cli, tmp_path, ram, flash, lacks):
    """The board has that many bytes beyond the arena, and beyond the program."""
    need_board("mps2-an386")
    program = compile_graph(read_golden(SHAPES).graph, Options())
    folder = shutil.copytree(ROOT / "boards/nucleo-l4r5zi", tmp_path / "mine")
    edit(folder / "board.toml", "655_360", str(program.arena_bytes + ram))
    edit(folder / "board.toml", "2_097_152", str(len(program.data) + flash))
    outcome = cli("bench", SHAPES, "--board", folder)
    assert outcome.code == (2 if lacks else 0)
    assert (f"bytes of {lacks} with its" in outcome.err) == bool(lacks)
    assert ("Cycles (estimate)" in outcome.out) == (not lacks)


def test_a_flash_that_cannot_be_is_refused(cli, tmp_path):
    folder = shutil.copytree(ROOT / "boards/nucleo-f401re", tmp_path / "mine")
    edit(folder / "board.toml", "line_bytes = 16", "line_bytes = 0")
    outcome = cli("bench", SHAPES, "--board", folder)
    assert outcome.code == 2
    assert "in timing, line_bytes is 0; it needs 1, 2, 4 or 8 reads." in outcome.err
