"""The two FPGA boards, whose clocks are fixed before the core starts."""

import re
import socket
import subprocess
import time

import pytest
from support import need_board
from support.silicon import Chip
from support.wire import qemu

from arenite.toolchains.firmware import build_firmware


def test_mps2_start_up():
    chip = Chip()
    chip.words[0x4001F010] = 1
    info = chip.boot("mps2-an386")
    assert (info.clock_hz, info.reset_cause, chip.interrupts_enabled()) == (25e6, "software", {0})
    assert 25e6 / chip[0x40004010] == pytest.approx(115200, rel=0.005)
    chip.words[0x40004004] = 8
    chip.call("board_interrupt")
    assert (0x40004004, 8) in chip.writes  # the overrun is cleared


def test_mps3_start_up_as_qemu_sees_it():
    board = need_board("mps3-an547")
    ours, theirs = socket.socketpair()
    monitor = ["-chardev", f"socket,fd={theirs.fileno()},id=monitor", "-mon", "monitor"]
    command = [*qemu(board, build_firmware(board).file("hex")), *monitor]
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    ours.settimeout(20)

    def word(address):
        ours.sendall(f"x /1wx {address:#x}\n".encode())
        heard = b""
        while not (found := re.search(rb"%x: (0x\w{8})" % address, heard)):
            heard += ours.recv(4096)
        return int(found[1], 16)

    with ours, theirs, subprocess.Popen(command, pass_fds=[theirs.fileno()], **streams) as process:
        try:
            deadline = time.monotonic() + 20
            while not word(0x59303008):  # the UART's CTRL, which start-up writes last
                assert time.monotonic() < deadline
            assert 25e6 / word(0x59303010) == pytest.approx(115200, rel=0.005)
            assert word(0x58021104) == 1 << 8
        finally:
            process.kill()
