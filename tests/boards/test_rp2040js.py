"""The Pico, which QEMU lacks, under rp2040js. This installs it from npm, into build/."""

import json
import shutil

import pytest
from support import ROOT, need_board, run
from support.boards import checks_of
from support.wire import Wire

from arenite.deploy.toolchains.firmware import build_firmware

PACKAGE = "rp2040js@1.4.3"
pytestmark = pytest.mark.slow


@pytest.fixture
def pico():
    if not shutil.which("npm"):
        pytest.skip("opt in by installing Node.js and npm")
    folder = ROOT / "build" / PACKAGE
    if not (folder / "node_modules/rp2040js/package.json").is_file():
        run("npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", PACKAGE)
    image = build_firmware(need_board("pico")).file("bin")
    command = ["node", ROOT / "tests/boards/rp2040.cjs", image]
    with Wire(command, env={"NODE_PATH": str(folder / "node_modules")}) as wire:
        yield ["--board", "pico", "--port", wire.port, "--json"]


def test_the_built_in_suite_passes(cli, pico):
    outcome = cli("test", *pico)
    (result,) = json.loads(outcome.out)["runs"]
    assert (outcome.code, result["target"]["where"]) == (0, "emulator"), outcome.err
    assert result["summary"]["passed"] == len(result["cases"]) > 0


def test_it_reports_faults_and_deadlines(cli, pico):
    outcome = cli("boards", "--check", *pico)
    assert outcome.code == 0, outcome.out + outcome.err
    report = json.loads(outcome.out)
    checks = checks_of(outcome)
    assert (report["clock_hz"], checks["fault"], checks["timeout"]) == (125e6, True, True)
