"""`arenite inspect`, `bench` and `boards --check`."""

import json
import re

import pytest
from support import need_board
from support.boards import board_flags, checks_of
from support.models import pad_golden, save
from support.wire import Wire, on_loopback

from arenite.deploy.toolchains.firmware import build_firmware
from arenite.targets.serial.target import SerialTarget
from arenite.testing.golden_runs import SUITE

CHAIN = SUITE / "chain_quantize_pad_dequantize.tflite"


def test_inspect_gives_exact_sizes_and_the_boards_that_fit(cli, tmp_path):
    need_board("microbit")
    model = save(tmp_path / "m.tflite", pad_golden((198, 98)))
    found = json.loads(cli("inspect", model, "--json").out)
    # 596 bytes of padding, aligned, then the input, and room for the marker that it has been used.
    assert found["arena_bytes"] == 600 + 198 * 98 + 8
    assert (found["fits"]["microbit"], found["fits"]["nucleo-f401re"]) == (False, True)
    assert 500 < found["code_bytes"] < 3000
    assert re.search(r"0 +PAD.tuned +0, 1 +2 ", cli("inspect", model).out)
    cli("compile", model, "-o", tmp_path)
    assert f"#define M_ARENA_BYTES {found['arena_bytes']}\n" in (tmp_path / "m.h").read_text()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("pad_negative", 'PAD (op 0): tensor "t1" holds the negative padding -1'),
        ("pad_output_has_other_scale", 'PAD (op 0): tensor "t2" has scale 0.25; it needs 0.5'),
        ("pad_output_shape_wrong", 'PAD (op 0): tensor "t2" has shape [4]'),
        (
            "padv2_value_has_other_zero_point",
            'PADV2 (op 0): tensor "t2" has zero point 0; it needs -3',
        ),
        ("padv2_value_is_float", 'PADV2 (op 0): tensor "t2" is float32; it needs to be int16'),
    ],
)
def test_a_refused_model_is_exit_2_from_every_command(cli, goldens, tmp_path, name, words):
    model = goldens / "refused" / f"{name}.tflite"
    for command in ["inspect"], ["bench"], ["test"], ["compile", "-o", tmp_path / "out"]:
        outcome = cli(*command, model)
        assert (outcome.code, f"{model}: {words}" in outcome.err) == (2, True)
    assert not (tmp_path / "out").exists()


def test_instruction_counts_repeat_add_up_and_agree_between_counters(cli):
    """The two boards run the same code, and their counters tick at 25 and 168 MHz."""
    counts = []
    for board in "mps2-an386", "mps2-an386", "nucleo-f446re":
        found = json.loads(cli("bench", CHAIN, *board_flags(board), "--json").out)
        assert (found["where"], found["cycles"]) == ("emulator", None)
        layers = sum(layer["instructions"] for layer in found["layers"])
        assert layers == pytest.approx(found["instructions"], rel=0.03)
        counts.append(found["instructions"])
    assert counts == pytest.approx([counts[0]] * 3, abs=2)


def test_an_interrupt_in_one_timing_is_not_counted(cli, monkeypatch):
    command = ("bench", CHAIN, *board_flags("mps2-an386"), "--json")
    plain = json.loads(cli(*command).out)["instructions"]
    invoke, delays = SerialTarget.invoke, [1e-6]

    def interrupted(self, subgraph, nodes, repeats=1, **more):
        seconds = invoke(self, subgraph, nodes, repeats, **more)
        return seconds + (delays.pop() if repeats > 1 and delays else 0)

    monkeypatch.setattr(SerialTarget, "invoke", interrupted)
    assert json.loads(cli(*command).out)["instructions"] == pytest.approx(plain, abs=1)
    assert not delays


def test_bench_on_the_host_counts_neither_instructions_nor_cycles(cli):
    found = json.loads(cli("bench", CHAIN, "--json").out)
    assert (found["where"], found["instructions"], found["cycles"]) == ("host", None, None)
    assert found["seconds"] > 0


def test_bench_on_hardware_gives_cycles_and_the_clock(cli, sketch):
    """The sketch cannot tell that it is not on a board."""
    with Wire([sketch]) as wire:
        found = json.loads(cli("bench", CHAIN, "--port", wire.port, "--json").out)
        shown = cli("bench", CHAIN, "--port", wire.port).out
    assert (found["instructions"], found["clock_hz"], found["weights_in"]) == (None, 48e6, "ram")
    assert 0 < found["cycles"] <= found["cycles_median"]
    assert found["cycles"] == round(found["seconds"] * 48e6)
    assert all(words in shown for words in ("at 48 MHz", "Cycles (median)", "read from RAM"))


def test_someone_elses_emulator_is_not_taken_for_hardware(cli):
    board = need_board("mps2-an386")
    with on_loopback(board, build_firmware(board).file("hex")) as (_, url, _):
        found = json.loads(cli("bench", CHAIN, "--port", url, "--json").out)
    assert (found["where"], found["instructions"], found["cycles"]) == ("emulator", None, None)


def test_a_counter_that_does_not_advance_is_an_error(cli, sketch):
    with Wire([sketch], env={"CLOCK_RATE": "0"}) as wire:
        outcome = cli("bench", CHAIN, "--port", wire.port)
        checked = cli("boards", "--check", "--port", wire.port)
    assert (outcome.code, "did not advance" in outcome.err) == (3, True)
    assert (checked.code, bool(re.search("counter +FAILED", checked.out))) == (1, True)


def test_check_finds_a_clock_that_is_not_what_the_board_says(cli, sketch):
    with Wire([sketch], env={"CLOCK_RATE": "2"}) as wire:
        outcome = cli("boards", "--check", "--port", wire.port, "--json")
    checks = checks_of(outcome)
    assert (outcome.code, checks["clock"], checks["fault"]) == (1, False, None)


@pytest.mark.parametrize(
    "board", ["microbit", "mps2-an386", "mps3-an547", "nucleo-f446re", "hifive1-revb"]
)
def test_check_passes_on_each_emulated_port(cli, board):
    outcome = cli("boards", "--check", *board_flags(board), "--json")
    checks = checks_of(outcome)
    assert checks == {"clock": None, "counter": True, "burst": True, "fault": True, "timeout": True}
