"""`arenite test`"""

import json
import re
import signal
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import psutil
import pytest
from support import ARENITE, slow, wait_for
from support.boards import board_flags
from support.models import from_suite, pad_golden, save, with_one_bit_changed

from arenite import Tensor, record_goldens
from arenite.builders.draft import single_operator
from arenite.chips.boards import shipped_boards
from arenite.frontends.tflite.writer import write_model
from arenite.testing.golden import Case, Golden, read_golden
from arenite.testing.golden_runs import SUITE

EMULATED = [board.name for board in shipped_boards() if board.manifest.emulator]


@pytest.mark.parametrize("board", [None, *map(slow, EMULATED)])
def test_the_built_in_suite_passes(cli, board):
    outcome = cli("test", *board_flags(board), "--json")
    (run,) = json.loads(outcome.out)["runs"]
    assert (outcome.code, run["target"]["where"]) == (0, "emulator" if board else "host")
    assert run["summary"]["passed"] == len(run["cases"]) >= 100
    assert {c["name"].split("_")[1] for c in run["cases"] if not c["kernels"]} == {
        *("RESHAPE", "SQUEEZE", "EXPAND", "BROADCAST", "SLICE", "SPACE")
    }


@pytest.mark.parametrize("board", [None, slow("microbit")])
def test_it_passes_with_the_reference_kernels(cli, board):
    outcome = cli("test", *board_flags(board), "--kernels", "reference", "--json", "--fail-on-skip")
    (run,) = json.loads(outcome.out)["runs"]
    variants = {k.split(".")[1].split("_")[0] for case in run["cases"] for k in case["kernels"]} - {
        "static",
        "dynamic",
    }
    assert (outcome.code, variants) == (0, {"reference"})


@pytest.mark.parametrize("board", [None, "mps2-an386"])
def test_other_peoples_goldens_pass(cli, goldens, board):
    folders = [goldens / name for name in ("pad", "bench", "graphs")]
    outcome = cli("test", *folders, *board_flags(board))
    assert (outcome.code, "163 passed, 0 failed (" in outcome.out) == (0, True)


@pytest.mark.parametrize("board", [None, "microbit"])
def test_one_changed_bit_is_exit_1_and_is_shown(cli, tmp_path, board):
    golden = with_one_bit_changed(pad_golden(cases=2), case=1)
    outcome = cli("test", save(tmp_path / "m.tflite", golden), *board_flags(board))
    right, wrong = golden.cases[1].inputs[0][0, 1], golden.cases[1].outputs[0][1, 2]
    assert outcome.code == 1
    assert "FAILED m/case1 [PAD.tuned]" in outcome.out
    assert (
        f"1 of 20 elements differ:\n    at [1, 2]: expected {wrong}, actual {right}" in outcome.out
    )


def test_a_golden_that_expects_another_refusal_or_any_fails(cli, tmp_path):
    save(tmp_path / "a.tflite", replace(pad_golden(cases=0), refusal="bad_scale"))
    save(
        tmp_path / "b.tflite",
        replace(read_golden(SUITE / "refuses_size.tflite"), refusal="bad_scale"),
    )
    outcome = cli("test", tmp_path)
    assert outcome.code == 1
    assert "bad_scale, but prepare accepted the model" in outcome.out
    assert "bad_scale, but prepare gave size_overflow" in outcome.out


def test_an_input_of_another_shape_resizes(cli, tmp_path):
    golden, other = pad_golden(), pad_golden((1, 7))
    golden = replace(golden, cases=(*golden.cases, *other.cases, *golden.cases))
    assert "3 passed" in cli("test", save(tmp_path / "m.tflite", golden)).out


def test_a_case_too_big_for_the_board_is_skipped_with_both_sizes(cli, tmp_path):
    big = save(tmp_path / "big.tflite", pad_golden((200, 100)))
    save(tmp_path / "small.tflite", pad_golden())
    outcome = cli("test", tmp_path, *board_flags("microbit"))
    needed, available = re.search(
        r"needs ([\d,]+) bytes.* has ([\d,]+) available", outcome.out
    ).groups()
    assert 202 * 102 < int(needed.replace(",", "")) < 22_000
    assert 10_000 < int(available.replace(",", "")) < 16_384
    assert (outcome.code, "1 passed, 0 failed, 1 skipped" in outcome.out) == (0, True)
    assert cli("test", tmp_path, *board_flags("microbit"), "--fail-on-skip").code == 1
    assert cli("test", big, *board_flags("microbit")).code == 2  # no case ran
    for named in big, big.with_suffix(".npz"):
        outcome = cli("test", tmp_path, named, *board_flags("microbit"))
        assert (outcome.code, "big.tflite: asked for by name" in outcome.err) == (1, True)


def test_one_bad_file_is_exit_2_and_does_not_stop_the_rest(cli, tmp_path):
    (tmp_path / "a.tflite").write_bytes(b"version https://git-lfs")
    save(tmp_path / "b.tflite", pad_golden(cases=0))
    save(tmp_path / "c.tflite", pad_golden())
    outcome = cli("test", tmp_path)
    assert (outcome.code, "1 passed, 0 failed, 2 refused" in outcome.out) == (2, True)
    assert "a.tflite: not a .tflite model" in outcome.err
    assert "b.tflite: the model has no cases" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nowhere"], "nowhere does not exist"),
        (["."], "holds no .tflite"),
        (["-k", "nothing"], "no case matches"),
        (["--emulate"], "emulate needs a board"),
        (["--board", "uno"], "Choose from hifive1-revb, microbit"),
        (["--board", "microbit", "--emulate", "--port", "x"], "cannot go together"),
        (["--board", "nrf52840-dk", "--emulate"], "has no emulator"),
        (["--port", "x", "--baud", "0"], "baud is 0"),
        (["--json", "model.tflite"], "looks like an input"),
        (["--board", "microbit", "--emulate", "--firmware", "."], "lacks microbit.elf"),
    ],
)
def test_bad_usage_is_exit_2(cli, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    outcome = cli("test", *arguments)
    assert (outcome.code, words in outcome.err) == (2, True), outcome.err


def test_with_no_tools_the_host_works_and_boards_say_what_to_install(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert cli("test", "-k", "worked").code == 0
    assert (
        json.loads(cli("inspect", SUITE / "worked_pad_int8.tflite", "--json").out)["code_bytes"]
        is None
    )
    for command in ["build"], ["test", "--emulate"]:
        outcome = cli(*command, "--board", "microbit")
        assert (outcome.code, "apt-get install gcc-arm-none-eabi" in outcome.err) == (3, True)


def test_nothing_falls_back_to_an_emulator(cli):
    outcome = cli("test", "--board", "microbit")
    assert (outcome.code, "no microbit is plugged in" in outcome.err) == (3, True)


def test_the_reports_hold_every_case_and_names_stay_text(cli, tmp_path):
    nasty = '<script>alert("&")\x01'
    save(tmp_path / "cases" / "a<b>.tflite", with_one_bit_changed(pad_golden(cases=2, name=nasty)))
    from_suite(tmp_path / "cases", "refuses_size")
    files = {kind: tmp_path / "new" / f"report.{kind}" for kind in ("junit", "json", "html")}
    flags = [word for kind, path in files.items() for word in (f"--{kind}", path)]
    boards = [*board_flags("microbit"), *board_flags("mps2-an386")]
    assert cli("test", tmp_path / "cases", *boards, *flags).code == 1

    suites = ElementTree.parse(files["junit"]).getroot()
    assert [(s.get("name"), s.get("tests"), s.get("failures")) for s in suites] == [
        ("microbit (emulator)", "3", "1"),
        ("mps2-an386 (emulator)", "3", "1"),
    ]
    cases = suites[0].findall("testcase")
    assert [case.get("name") for case in cases] == [
        "a<b>/case0",
        "a<b>/case1",
        "refuses_size/refusal",
    ]
    assert "<script>" in cases[0].find("failure").text

    document = json.loads(files["json"].read_text())
    target, case = document["runs"][1]["target"], document["runs"][1]["cases"][0]
    assert (document["version"], document["summary"]["failed"]) == (1, 2)
    assert (target["board"], target["core"], target["clock_hz"]) == (
        "mps2-an386",
        "cortex-m4",
        25e6,
    )
    assert target["compiler"].startswith("gcc ")
    assert case["seconds"] > case["invoke_seconds"] > 0
    assert case["pictures"][0]["rows"] == ["00000", "00900", "00000", "00000"]

    page = files["html"].read_text()
    assert page.count('<rect x="2" y="1"') == 2
    assert not re.search("<script|<b>|src=|https?:", page)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_keeps_its_results_and_leaves_no_emulator(tmp_path, stop):
    log, report = tmp_path / "log", tmp_path / "r.json"
    command = [*ARENITE, "test", *board_flags("mps2-an386"), "--serial-log", log, "--json", report]
    with subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_for(lambda: log.exists() and log.read_text().count(" > ") > 100)
        (emulator,) = (p for p in psutil.Process(process.pid).children() if "qemu" in p.name())
        process.send_signal(stop)
        assert process.communicate(timeout=30)[1] == b"arenite: interrupted.\n"
    summary = json.loads(report.read_text())["summary"]
    assert (process.returncode, emulator.is_running()) == (130, False)
    assert summary["passed"] > 0 < summary["not_run"]


def tiny_golden(scale, error, **more):
    """Whose recorded outputs are wrong by that share."""
    values = np.float32([[1, 2, 3, 4]])
    inputs = [Tensor(values), Tensor.constant([scale], "float32")]
    graph, _ = single_operator("MUL", inputs, [Tensor.empty([1, 4], "float32")])
    return Golden(graph, (Case("case0", (values,), (values * scale * (1 + error),)),), **more)


@pytest.mark.parametrize(
    ("golden", "code"),
    [
        (tiny_golden(1e-6, -2), 1),
        (tiny_golden(1e-6, -1), 1),
        (tiny_golden(1e-20, 1e-3), 1),
        (tiny_golden(1e-6, 1e-5), 0),
        (tiny_golden(1e-6, -2, atol=1e-5), 0),
        (tiny_golden(0.1, 2e-5), 0),
        (tiny_golden(100, 1e-6), 1),
    ],
)
def test_with_no_stored_atol_the_tolerance_shrinks_with_tiny_values(cli, tmp_path, golden, code):
    assert cli("test", save(tmp_path / "m.tflite", golden)).code == code


def test_recorded_goldens_store_no_atol_unless_given_one(cli, tmp_path):
    def build():
        return write_model(tiny_golden(1e-6, 0).graph), [[[1, 2, 3, 4]]]

    def other_sign(model, cases):
        return [[inputs[0] * -1e-6] for inputs in cases]

    assert cli("test", *record_goldens(tmp_path, "a", {}, build, oracle=other_sign)).code == 1
    assert (
        cli("test", *record_goldens(tmp_path, "b", {}, build, oracle=other_sign, atol=1)).code == 0
    )
