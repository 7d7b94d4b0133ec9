"""What Windows and macOS do differently, as far as Linux can show it."""

import errno
import os
import shutil
from pathlib import Path

import pytest
import serial
from support import SHAPES, need_board
from support.usb import usb

from arenite import FaultError, LinkError, ToolchainError, connect
from arenite.targets.serial import ports
from arenite.toolchains.programs import find_tool

GCC = "arm-none-eabi-gcc"


def test_emulation_over_a_loopback_socket(cli, monkeypatch):
    monkeypatch.setenv("ARENITE_EMULATOR_LINK", "socket")
    monkeypatch.delattr(os, "openpty")
    board = need_board("microbit").name
    assert cli("verify", SHAPES, "--board", board, "--emulate").code == 0
    with connect(board, emulate=True) as target:
        assert target.link.port.name.startswith("socket://127.0.0.1:")
        with pytest.raises(FaultError):
            target.ask("trap")
        target.recover()
        process = target.connection.emulator.process
        assert target.ask("echo", bytes(range(256))) == bytes(range(256))
    assert process.poll() is not None


def test_an_emulator_that_ends_before_it_listens(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("ARENITE_EMULATOR_LINK", "socket")
    manifest = shutil.copytree(need_board("microbit").folder, tmp_path / "b") / "board.toml"
    manifest.write_text(manifest.read_text().replace('"-M", "microbit"', '"-M", "nonesuch"'))
    outcome = cli("verify", SHAPES, "--board", manifest.parent, "--emulate")
    assert (outcome.code, "unsupported machine" in outcome.err) == (3, True)


def test_the_cross_compiler_by_option_on_path_or_from_platformio(cli, tmp_path, monkeypatch):
    need_board("microbit")
    real = find_tool(GCC)
    mine, packaged = tmp_path / "mine/bin", tmp_path / "packages/toolchain-gccarmnoneeabi/bin"
    for folder in mine, packaged:
        folder.mkdir(parents=True)
        (folder / GCC).symlink_to(real)
    monkeypatch.setenv("PLATFORMIO_CORE_DIR", str(tmp_path))
    monkeypatch.setenv("ARENITE_TOOLCHAIN", "")
    assert find_tool(GCC) == real
    monkeypatch.setenv("PATH", "")
    assert Path(find_tool(GCC)).parent == packaged
    with pytest.raises(ToolchainError, match="Give --toolchain DIR"):
        find_tool("riscv64-unknown-elf-gcc")
    outcome = cli("inspect", SHAPES, "--toolchain", tmp_path)
    assert (outcome.code, f"{tmp_path} has no {GCC}" in outcome.err) == (3, True)
    monkeypatch.setenv("ARENITE_TOOLCHAIN", str(mine.parent))
    assert Path(find_tool(GCC)).parent == mine


@pytest.mark.parametrize(
    ("listed", "typed"),
    [
        ("COM10", "COM10"),
        ("COM10", "com10"),
        ("COM10", r"\\.\COM10"),
        ("/dev/cu.usbmodem1403", "/dev/cu.usbmodem1403"),
        ("/dev/cu.usbmodem1403", "/dev/tty.usbmodem1403"),
    ],
)
def test_a_port_is_known_however_it_is_typed(plugged_in, listed, typed):
    plugged_in += [usb("COM1", "A"), usb(listed, "B")]
    assert ports.usb_port_at(typed).serial == "B"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([errno.EACCES, "Permission denied"], "sudo usermod -aG"),
        ([errno.EBUSY, "Resource busy"], "Another program has it open"),
        (["could not open port 'COM10': PermissionError(13, 'Access is denied.')"], "Another prog"),
    ],
)
def test_a_port_that_will_not_open_is_explained(monkeypatch, arguments, words):
    def refuse(port):
        raise serial.SerialException(*arguments)

    monkeypatch.setattr(serial.Serial, "open", refuse)
    with pytest.raises(LinkError, match=f"COM10 cannot be opened.*{words}"):
        ports.open_port("COM10", 115200)
