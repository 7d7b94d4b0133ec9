"""The report of `arenite boards --check`, which is for attaching to a bug."""

import json
import platform
from importlib.metadata import version

import pytest
from support import run
from support.boards import board_flags
from support.usb import usb
from support.wire import Wire

from arenite.native import lib
from arenite.targets.serial import link
from arenite.targets.serial.link import Frame

CHECKS = ["clock", "counter", "burst", "fault", "timeout"]


@pytest.fixture
def check(cli, tmp_path):
    def run_check(*arguments):
        outcome = cli("boards", "--check", *arguments, "--json", tmp_path / "report.json")
        report = json.loads((tmp_path / "report.json").read_text())
        assert (report["version"], report["exit_code"]) == (1, outcome.code)
        assert [found["name"] for found in report["checks"]] == CHECKS
        assert outcome.err == (f"arenite: {report['error']}\n" if report["error"] else "")
        return outcome, report

    return run_check


@pytest.fixture
def no_tools(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLATFORMIO_CORE_DIR", str(tmp_path))


def test_it_has_the_versions_the_handshake_and_each_result(check):
    outcome, report = check(*board_flags("microbit"))
    versions, handshake = report["versions"], report["handshake"]
    assert versions["arenite"] == version("arenite")
    assert platform.python_version() in versions["python"]
    assert platform.release() in versions["system"]
    for tool in "arm-none-eabi-gcc", "qemu-system-arm":
        assert versions[tool] == run(tool, "--version").splitlines()[0]
        assert versions[tool] in outcome.out
    assert [handshake[key] for key in ("board", "core", "clock_hz", "reset_cause")] == [
        *("microbit", "cortex-m0", 16_000_000, report["reset_cause"])
    ]
    assert handshake["build_id"] in outcome.out
    assert report["settings"] == {"board": "microbit", "emulate": True}
    assert (outcome.code, [c["passed"] for c in report["checks"]]) == (0, [None, *[True] * 4])


def test_it_is_written_when_the_port_does_not_open(check, no_tools, plugged_in, tmp_path):
    (tmp_path / "openocd").write_text("#!/bin/sh\necho libjim.so is missing; exit 127\n")
    (tmp_path / "openocd").chmod(0o755)
    plugged_in.append(usb("/dev/other", "AAA"))
    outcome, report = check("--port", tmp_path / "absent")
    assert (outcome.code, "cannot be opened" in report["error"]) == (3, True)
    assert (report["handshake"], report["versions"]["pyocd"]) == (None, None)
    assert "libjim.so is missing" in report["versions"]["openocd"]
    assert [port["serial"] for port in report["attached"]] == ["AAA"]
    assert {(c["passed"], c["detail"]) for c in report["checks"]} == {(None, "not reached")}


def test_it_has_the_handshake_of_a_firmware_that_is_refused(sketch, check, no_tools):
    with Wire([sketch]) as wire:
        outcome, report = check("--board", "microbit", "--port", wire.port)
    assert (outcome.code, "holds firmware for arduino" in report["error"]) == (3, True)
    assert (report["handshake"]["board"], report["handshake"]["clock_hz"]) == ("arduino", 48e6)


def test_it_keeps_the_results_from_before_the_link_failed(sketch, check, no_tools, monkeypatch):
    def die_at_the_burst(data):
        frames = filter(None, map(Frame.decode, data.split(b"\0")))
        if any(frame.kind == lib.ARN_REQUEST_ECHO for frame in frames):
            wire.unplug()
            return b""
        return data

    monkeypatch.setattr(link, "PATIENCE", 2)
    with Wire([sketch], to_board=die_at_the_burst, env={"CLOCK_RATE": "0"}) as wire:
        outcome, report = check("--port", wire.port)
    details = [(c["passed"], c["detail"]) for c in report["checks"]]
    assert (outcome.code, report["handshake"]["board"]) == (3, "arduino")
    assert details[1:4] == [
        (False, "it does not advance"),
        (False, report["error"]),
        (None, "not reached"),
    ]
