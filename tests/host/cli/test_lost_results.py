"""A run that is stopped, or whose surroundings fail, still ends and still reports."""

import json
import os
import signal
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import psutil
import pytest
from support import ARENITE, run, wait_for
from support.boards import board_flags, connected
from support.models import pad_golden, save

from arenite import SubgraphBuilder, Tensor, assert_close
from arenite.frontends.tflite.reader import parse_model
from arenite.testing.golden import Case, Golden
from arenite.testing.kernel_runner import KernelRunner

STUCK = """
#include "arenite/ops.h"
static arn_status invoke(const arn_call *call) {
    for (volatile int forever = 1; forever;) {
    }
    return call->input_count;
}
ARN_KERNEL(PAD, stuck, 1, arn_pad_prepare, invoke);
"""


def endless_convolution():
    test, body, main = (SubgraphBuilder() for _ in range(3))
    shape = (1, 64, 64, 32)
    test.input("float32", shape)
    weights = body.constant(np.zeros((32, 3, 3, 32), np.float32))
    body.returns(body.op("CONV_2D", body.input("float32", shape), weights))
    main.returns(
        *main.while_(test.returns(test.constant([True])), body, main.input("float32", shape))
    )
    zeros = (np.zeros(shape, np.float32),)
    return Golden(parse_model(main.tflite()), (Case("case0", zeros, zeros),))


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "a.tflite", pad_golden())
    save(tmp_path / "b.tflite", endless_convolution())
    return tmp_path


def verdicts(junit):
    cases = ElementTree.parse(junit).iter("testcase")
    return [next((e.get("type") for e in case if e.get("type")), "passed") for case in cases]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_an_invoke_on_the_host_with_the_results_so_far(folder, how):
    with subprocess.Popen(
        [*ARENITE, "test", folder, "--junit", folder / "r.xml"],
        stdout=subprocess.DEVNULL,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: signal.signal(how, signal.SIG_DFL),
    ) as process:
        try:
            wait_for(lambda: psutil.Process(process.pid).num_threads() > 1)  # the invoke's
            process.send_signal(how)
            assert process.wait(30) == 130
        finally:
            process.kill()
    assert verdicts(folder / "r.xml") == ["passed", "not_run"]


@pytest.mark.parametrize("where", [[], ["--sanitize"]])
def test_the_timeout_holds_on_the_host(cli, folder, where):
    save(folder / "c.tflite", pad_golden())
    outcome = cli("test", folder, "--timeout", 0.3, *where)
    assert (outcome.code, "timed out after 0.3 s" in outcome.out) == (1, True)
    assert "2 passed, 1 failed" in outcome.out


def test_it_also_ends_a_kernel_that_never_returns(tmp_path):
    (tmp_path / "stuck.c").write_text(STUCK)
    flags = ["-k", "worked_pad_int8/case0", "--kernel-dir", tmp_path, "--timeout", 0.2]
    said = run(*ARENITE, "test", *flags, code=1)
    assert "timed out after 0.2 s" in said


def test_goldens_are_found_in_any_letter_case_and_a_missing_model_is_named(cli, tmp_path):
    for name in "BAD", "orphan":
        save(tmp_path / f"{name}.tflite", pad_golden())
    for suffix in ".tflite", ".npz":
        (tmp_path / f"BAD{suffix}").rename(tmp_path / f"BAD{suffix.upper()}")
    (tmp_path / "orphan.tflite").unlink()
    (tmp_path / "lone_golden_int8.csv").write_text("1")
    np.savez(tmp_path / "data.npz", x=[1])
    outcome = cli("test", tmp_path, "--json")
    cases = json.loads(outcome.out)["runs"][0]["cases"]
    assert (outcome.code, "orphan.tflite: the model is missing" in outcome.err) == (2, True)
    assert {case["name"]: case["status"] for case in cases} == {
        "BAD/case0": "passed",
        "lone": "refused",
        "orphan": "refused",
    }
    assert "2 failed, 1 passed" in run(
        sys.executable, "-m", "pytest", "--arenite-goldens", cwd=tmp_path, code=1
    )


@pytest.mark.parametrize("stdout", [">&-", ">/dev/full", "| true"])
def test_reports_are_written_whatever_becomes_of_stdout(tmp_path, stdout):
    command = f'"$@" test -k worked_pad_int8 --junit r.xml {stdout}; exit ${{PIPESTATUS[0]}}'
    assert run("bash", "-c", command, "bash", *ARENITE, cwd=tmp_path) == ""
    assert verdicts(tmp_path / "r.xml") == ["passed"] * 2


def test_one_report_that_fails_is_named_and_the_others_are_written(cli, tmp_path):
    files = ["--junit", "/dev/full", "--json", tmp_path / "r.json", "--html", tmp_path / "r.html"]
    outcome = cli("test", "-k", "worked_pad_int8", *files)
    assert (outcome.code, "/dev/full cannot be written: No space" in outcome.err) == (2, True)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["r.html", "r.json"]


@pytest.mark.parametrize(
    "needing", [["--board", "microbit", "--emulate"], ["--sanitize"], ["--kernel-dir", "."]]
)
def test_an_unusable_cache_is_named_and_reported(cli, tmp_path, monkeypatch, needing):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "stuck.c").write_text(STUCK)
    monkeypatch.setenv("ARENITE_CACHE", str(tmp_path / "stuck.c" / "cache"))
    outcome = cli("test", "-k", "worked_pad_int8", *needing, "--junit", "r.xml")
    assert (outcome.code, "stuck.c/cache cannot be written" in outcome.err) == (3, True)
    assert set(verdicts("r.xml")) == {"not_run"}


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGHUP])
def test_the_emulator_ends_with_us(folder, how):
    command = [*ARENITE, "test", folder / "b.tflite", *board_flags("mps2-an386")]
    with subprocess.Popen(
        [*command, "--serial-log", folder / "log"],
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # also under nohup
    ) as process:
        wait_for((folder / "log").exists)
        children = psutil.Process(process.pid).children()
        assert any("qemu" in child.name() for child in children)
        process.send_signal(how)

    def has_ended(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(lambda: all(map(has_ended, children)))


def test_a_deadline_allows_for_a_pools_work():
    options = {"filter_width": 31, "filter_height": 31}
    with connected("microbit") as board:
        source = Tensor(np.full((1, 31, 31, 1), 2, np.float32))
        (result,) = KernelRunner(
            "AVERAGE_POOL_2D", [source], options=options, target=board
        ).invoke()
    assert_close(result, source)
