"""Each port that QEMU can run, reached through a plain port so that only the firmware can tell."""

import json

import pytest
from support import need_board, slow
from support.boards import checks_of
from support.wire import Wire, qemu

from arenite.chips.boards import shipped_boards
from arenite.deploy.toolchains.firmware import build_firmware

BOARDS = [board.name for board in shipped_boards() if board.manifest.emulator]


@pytest.mark.parametrize("name", [n if n == "hifive1-revb" else slow(n) for n in BOARDS])
def test_it_knows_that_it_is_emulated_and_reports_faults_and_deadlines(cli, name):
    board = need_board(name)
    with Wire(qemu(board, build_firmware(board).file("hex"))) as wire:
        outcome = cli("boards", "--check", "--board", name, "--port", wire.port, "--json")
    assert outcome.code == 0, outcome.out + outcome.err
    report = json.loads(outcome.out)
    checks = checks_of(outcome)
    assert (report["where"], checks["fault"], checks["timeout"]) == ("emulator", True, True)
