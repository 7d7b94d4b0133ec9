"""What Windows and macOS do differently, as far as Linux can show it."""

import errno
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import serial
from support import SHAPES, edit, need_board
from support.usb import usb
from support.wire import Wire

from arenite import FaultError, LinkError, ToolchainError, connect
from arenite.chips.boards import find_board
from arenite.deploy.toolchains import programs
from arenite.deploy.toolchains.programs import find_tool
from arenite.targets.flash import drives
from arenite.targets.serial import link, ports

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
    edit(manifest, '"-M", "microbit"', '"-M", "nonesuch"')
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


def test_an_absent_com_port_gets_a_plain_message(cli, plugged_in, monkeypatch):
    def refuse(port):  # as pyserial's serialwin32.py words it
        cause = "FileNotFoundError(2, 'The system cannot find the file specified.', None, 2)"
        raise serial.SerialException(f"could not open port 'COM7': {cause}")

    monkeypatch.setattr(serial.Serial, "open", refuse)
    plugged_in.append(usb("COM4", "A"))
    outcome = cli("test", "-k", "worked_pad_int8", "--port", "COM7")
    assert (outcome.code, "Error" in outcome.err) == (3, False)
    assert (
        "COM7 cannot be opened: The system cannot find the file specified. Plug the board in, or "
        "give another port (USB serial ports: COM4 (USB 0483:374b, serial A))."
    ) in outcome.err


def test_a_com_port_that_is_unplugged_gets_a_plain_message():
    def refuse(data):
        cause = PermissionError(13, "Le périphérique n'est pas prêt.")
        raise serial.SerialException(f"WriteFile failed ({cause!r})")

    port = SimpleNamespace(name="COM7", baudrate=115200, write=refuse)
    with pytest.raises(LinkError, match=r"^COM7 failed: Le périphérique n'est pas prêt\. Check"):
        link.Link(port).request(1)


def test_the_command_that_flashes_can_be_pasted_on_windows(cli, monkeypatch):
    monkeypatch.setattr(programs, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(link, "PATIENCE", 0.1)
    with Wire(None) as wire:
        where = ["--board", "microbit", "--port", wire.port, "--drive"]
        for drive, quoted in ("E:\\", "E:\\"), ("C:\\My drive", '"C:\\My drive"'):
            said = cli("test", "-k", "worked_pad_int8", *where, drive).err
            assert f"arenite flash {' '.join(where)} {quoted}\n" in said


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("/dev/cu.usbmodem0010501670471", "20-1.4"), ("/dev/cu.usbmodem0010501670473", "20-1.4")),
        (("COM9", "1-4:x.0"), ("COM10", "1-4:x.2")),
    ],
    ids=["macOS", "Windows"],
)
def test_the_first_of_a_j_links_two_ports_is_found(plugged_in, first, second):
    for device, location in second, first:
        plugged_in.append(usb(device, "001050167047", "1366:1061"))
        plugged_in[-1].location = location
    for number in None, "1050167047":
        assert ports.find_port(find_board("nrf52840-dk"), number).device == first[0]
    assert [port.interface for port in ports.usb_ports() if port.device == second[0]] == [2]


def test_a_board_is_followed_though_its_serial_number_changes_case(plugged_in):
    plugged_in.append(usb("COM5", "9900AB"))
    assert ports.follow(ports.UsbPort("COM4", "0483:374b", "9900ab", 2)).device == "COM5"


def test_a_drive_is_found_by_its_label_on_windows(monkeypatch):
    labels = {"C:\\": "Windows", "D:\\": None, "E:\\": "JLINK"}

    def volume_information(root, label, *rest):
        if labels[root]:
            label.value = labels[root]

    listed = [SimpleNamespace(mountpoint=root, device=root) for root in labels]
    windll = SimpleNamespace(kernel32=SimpleNamespace(GetVolumeInformationW=volume_information))
    monkeypatch.setattr(drives.psutil, "disk_partitions", lambda: listed)
    monkeypatch.setattr(drives.ctypes, "windll", windll, raising=False)
    monkeypatch.setattr(drives, "sys", SimpleNamespace(platform="win32"))
    assert list(drives.mounted_drives("JLINK")) == [Path("E:\\")]
