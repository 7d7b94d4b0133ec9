"""The plugin, through a pytest of its own."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys

import psutil
import pytest
from support import need_board, run, wait_for
from support.models import from_suite, pad_golden, save, with_one_bit_changed
from support.wire import Wire, on_loopback

from arenite.deploy.toolchains.firmware import build_firmware

PYTEST = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-p", "no:hypothesispytest"]
KERNEL_TESTS = """
import numpy as np
import pytest
from arenite import Tensor, assert_close

def test_small(runner):
    assert_close(runner.run("PAD", Tensor([1]), [[1, 0]]), [0, 1])

@pytest.mark.arenite_kernels("tuned")
def test_big(runner):
    assert runner.run("PAD", Tensor([1]), [[9000, 0]]).shape == (9001,)

@pytest.mark.arenite_kernels("flip", "integer")
def test_variants(runner):
    runner.run("QUANTIZE", Tensor([1], "int8", scale=1), output=Tensor.empty([1], "int8", scale=2))
    assert runner.variant == "QUANTIZE.integer"
"""


def statuses(folder):
    runs = json.loads((folder / "r.json").read_text())["runs"]
    return {r["target"]["name"]: {c["name"]: c["status"] for c in r["cases"]} for r in runs}


def test_one_test_runs_on_each_target_with_each_variant(tmp_path):
    need_board("microbit")
    (tmp_path / "test_it.py").write_text(KERNEL_TESTS)
    assert "4 passed, 1 skipped" in run(*PYTEST, cwd=tmp_path)
    boards = ["--arenite-board=host", "--arenite-board=microbit", "--arenite-emulate"]
    said = run(*PYTEST, "-v", *boards, "--arenite-json=r.json", cwd=tmp_path)
    assert "test_small[microbit-reference] PASSED" in said
    assert "microbit (emulator): 3 passed, 0 failed, 2 skipped" in said
    assert statuses(tmp_path)["microbit"] == {
        "test_small[tuned]": "passed",
        "test_small[reference]": "passed",
        "test_big[tuned]": "skipped",
        "test_variants[flip]": "skipped",
        "test_variants[integer]": "passed",
    }
    said = run(*PYTEST, *boards, "--arenite-fail-on-skip", "-k", "big", cwd=tmp_path, code=1)
    assert "1 failed, 1 passed" in said
    run(*PYTEST, *boards, "-k", "big and microbit", cwd=tmp_path, code=5)  # nothing ran


def test_a_projects_own_runner_fixture_is_left_alone(tmp_path):
    fixture = "import pytest\n@pytest.fixture\ndef runner(): return 1\n"
    (tmp_path / "test_it.py").write_text(fixture + "def test(runner): assert runner == 1\n")
    assert "test_it.py::test PASSED" in run(*PYTEST, "-v", cwd=tmp_path)


def test_goldens_are_collected_only_when_asked(tmp_path, sketch):
    save(tmp_path / "m.tflite", with_one_bit_changed(pad_golden(cases=2), case=1))
    run(*PYTEST, cwd=tmp_path, code=5)
    with Wire([sketch]) as wire:
        flags = ["--arenite-goldens", f"--arenite-port={wire.port}", "--arenite-html=r.html"]
        said = run(*PYTEST, *flags, cwd=tmp_path, code=1)
    assert "1 failed, 1 passed" in said
    assert "1 of 20 elements differ" in said
    assert '<rect x="2" y="1"' in (tmp_path / "r.html").read_text()
    assert "4 passed" in run(
        *PYTEST, "--arenite-suite", "-k", "worked and _int8/ and not edges", cwd=tmp_path
    )


@pytest.mark.parametrize(
    ("flags", "words"),
    [(["--arenite-board=uno"], "no board 'uno'"), (["--arenite-lab=no.toml"], "cannot be read")],
)
def test_bad_options_are_usage_errors(tmp_path, flags, words):
    assert words in run(*PYTEST, *flags, cwd=tmp_path, code=4)


def wait_for_requests(log, name, count):
    wait_for(lambda: log.exists() and log.read_text().count(f" {name} > ") > count)


@pytest.mark.slow
def test_a_lab_runs_in_parallel_and_outlives_a_board_that_is_killed(tmp_path):
    from_suite(tmp_path / "cases", "worked_*", "pad_int8_*")
    (tmp_path / "test_it.py").write_text(KERNEL_TESTS)
    rack = {"left": "microbit", "doomed": "mps2-an386", "right": "hifive1-revb"}
    with contextlib.ExitStack() as stack:
        lab, emulators = "", {}
        for name, board in zip(rack, map(need_board, rack.values()), strict=True):
            image = build_firmware(board).file("hex")
            emulators[name], url, _ = stack.enter_context(on_loopback(board, image))
            lab += f'[[boards]]\nname = "{name}"\nport = "{url}"\n'
            lab += f'reset = ["sh", "-c", "echo {name} >> resets"]\n'
        (tmp_path / "lab.toml").write_text(lab)
        flags = [
            "--arenite-lab=lab.toml",
            "--arenite-goldens",
            "--arenite-json=r.json",
            "--arenite-serial-log=log",
        ]
        process = stack.enter_context(
            subprocess.Popen(
                [*PYTEST, "-v", "--tb=no", *flags],
                cwd=tmp_path,
                stdout=(out := stack.enter_context((tmp_path / "out").open("w"))),
                stderr=out,
            )
        )
        wait_for_requests(tmp_path / "log", "doomed", 300)
        emulators["doomed"].kill()
        assert process.wait(200) == 1

    found = {name: list(cases.values()) for name, cases in statuses(tmp_path).items()}
    assert len({len(cases) for cases in found.values()}) == 1
    assert set(found["left"]) == set(found["right"]) == {"passed", "skipped"}
    done = found["doomed"].index("not_run")
    assert (set(found["doomed"][:done]), set(found["doomed"][done:])) == ({"passed"}, {"not_run"})
    assert (tmp_path / "resets").read_text() == "doomed\ndoomed\n"
    workers = set(re.findall(r"\[(gw\d)\].*\[(left|doomed|right)", (tmp_path / "out").read_text()))
    assert len(workers) == len({worker for worker, _ in workers}) == 3


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_ctrl_c_keeps_the_results_and_leaves_no_emulator(tmp_path, workers):
    flags = [
        "--arenite-suite",
        f"--arenite-board={need_board('mps2-an386').name}",
        "--arenite-emulate",
    ]
    with subprocess.Popen(
        [*PYTEST, workers, *flags, "--arenite-json=r.json", "--arenite-serial-log=log"],
        cwd=tmp_path,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_for_requests(tmp_path / "log", "mps2-an386", 200)
        children = psutil.Process(process.pid).children(recursive=True)
        assert any("qemu" in child.name() for child in children)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        assert process.wait(60) == 2
    assert all(child.status() == "zombie" for child in psutil.wait_procs(children, 5)[1])
    found = list(statuses(tmp_path)["mps2-an386"].values())
    assert (set(found), len(found) > 200) == ({"passed", "not_run"}, True)


def test_dtr_and_rts_are_cleared_by_option_or_in_a_lab_file(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import serial\n"
        "def refuse(port): raise serial.SerialException(f'DTR {port.dtr}, RTS {port.rts}')\n"
        "serial.Serial.open = refuse\n"
        "def test(runner): runner.run('PAD', [1], [[1, 0]])\n"
    )
    (tmp_path / "lab.toml").write_text('[[boards]]\nport = "COM3"\ndtr = false\n')
    for options, lines in (
        (["--arenite-port=COM3", "--arenite-no-dtr"], "DTR False, RTS True"),
        (["--arenite-lab=lab.toml", "--arenite-no-rts"], "DTR False, RTS False"),
    ):
        assert f"opened: {lines}" in run(*PYTEST, *options, cwd=tmp_path, code=None)


def test_the_host_is_a_board_of_a_lab(tmp_path):
    (tmp_path / "test_it.py").write_text(KERNEL_TESTS)
    (tmp_path / "lab.toml").write_text('[[boards]]\nboard = "host"\ncore = "cortex-m0"\n')
    flags = ["--arenite-lab=lab.toml", "--arenite-flash", "--arenite-json=r.json"]
    assert "host: 4 passed" in run(*PYTEST, *flags, cwd=tmp_path)
    assert json.loads((tmp_path / "r.json").read_text())["runs"][0]["target"]["core"] == "cortex-m0"


def test_a_model_that_is_named_may_not_be_skipped(tmp_path):
    save(tmp_path / "big.tflite", pad_golden((200, 100)))
    save(tmp_path / "small.tflite", pad_golden())
    board = f"--arenite-board={need_board('microbit').name}"
    flags = ["--arenite-goldens", board, "--arenite-emulate"]
    assert "1 passed, 1 skipped" in run(*PYTEST, *flags, cwd=tmp_path)
    said = run(*PYTEST, *flags, "big.tflite", "small.tflite", cwd=tmp_path, code=1)
    assert "1 failed, 1 passed" in said


OWN_NOT = """
#include "arenite/ops.h"
static arn_status invoke(const arn_call *call) {
    volatile uint8_t staged[400];
    for (int i = 0; i < 6; i++) {
        staged[i * 64] = !((const uint8_t *)arn_call_input(call, 0))[i];
        ((uint8_t *)arn_call_output(call, 0))[i] = staged[i * 64];
    }
    return ARN_OK;
}
ARN_KERNEL(LOGICAL_NOT, staged, 1, arn_logical_not_prepare, invoke);
"""
NOT_TESTS = """
import numpy as np
import pytest
from arenite import Tensor, assert_close

@pytest.mark.parametrize("last", [True, False])
def test_not(runner, last):
    found = runner.run("LOGICAL_NOT", Tensor([[False] * 3] * 2))
    assert_close(found, [[True] * 3, [True, True, last]])

@pytest.mark.parametrize("check", [np.testing.assert_array_equal, np.testing.assert_allclose])
def test_with_numpy(runner, check):
    check(runner.run("PAD", Tensor([[1, 2]]), [[1, 0], [0, 0]]).values, [[0, 0], [7, 2]])
"""


def test_the_reports_of_kernel_tests_have_pictures_the_stack_and_both_times(tmp_path):
    (tmp_path / "not.c").write_text(OWN_NOT)
    (tmp_path / "test_it.py").write_text(NOT_TESTS)
    flags = [f"--arenite-board={need_board('microbit').name}", "--arenite-emulate"]
    flags += ["--arenite-kernel-dir=.", "--arenite-kernels=tuned"]
    said = run(
        *PYTEST, *flags, "--arenite-json=r.json", "--arenite-html=r.html", cwd=tmp_path, code=1
    )
    right, wrong, *by_numpy = json.loads((tmp_path / "r.json").read_text())["runs"][0]["cases"]
    assert (right["pictures"], wrong["pictures"][0]["rows"]) == ([], ["000", "009"])
    assert [case["pictures"][0]["rows"] for case in by_numpy] == [["00", "90"]] * 2
    assert 320 <= right["stack_bytes"] == wrong["stack_bytes"] < 600
    assert 0 < right["invoke_seconds"] < right["seconds"]
    assert f"staged took 2 case(s), with at most {right['stack_bytes']} bytes of stack" in said
    page = (tmp_path / "r.html").read_text()
    assert '<rect x="2" y="1"' in page
    assert len(re.findall(r"invoke [\d.]+ .s, stack \d+ B, wall time [\d.]+ .?s", page)) == 2
