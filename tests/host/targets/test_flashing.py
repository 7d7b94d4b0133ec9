import threading
import time
from types import SimpleNamespace

import cases
import pytest
from support import need, need_board, run
from support.usb import usb
from support.wire import Wire, on_loopback, qemu

from arenite.formats.board_manifest import shipped_boards
from arenite.formats.tflite_writer import write_model
from arenite.targets import connect
from arenite.targets.flash import drives, flashers
from arenite.targets.serial import link
from arenite.toolchains.firmware import Firmware, build_firmware

ONE = ["-k", "worked_pad_int8"]


@pytest.fixture(autouse=True)
def mounted(monkeypatch, tmp_path):
    """The drives that arenite sees. No test sees this machine's own."""
    found = []
    monkeypatch.setattr(drives.psutil, "disk_partitions", lambda: found)
    monkeypatch.setattr(drives, "DISKS_BY_ID", tmp_path / "by-id")

    def mount(label, serial=None, details=None):
        folder, device = tmp_path / "media" / label, tmp_path / f"sd{len(found)}"
        folder.mkdir(parents=True)
        found.append(SimpleNamespace(mountpoint=str(folder), device=str(device)))
        if serial:
            drives.DISKS_BY_ID.mkdir(exist_ok=True)
            (drives.DISKS_BY_ID / f"usb-MBED_microcontroller_{serial}-0:0").symlink_to(device)
        if details:
            (folder / "DETAILS.TXT").write_text(details)
        return folder

    return mount


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """Puts stand-ins alone on PATH. Each records its arguments, and fails."""
    folder = tmp_path / "bin"
    folder.mkdir()

    def install(*names):
        monkeypatch.setenv("PATH", str(folder))
        for name in names:
            (folder / name).write_text(
                f'#!/bin/sh\nprintf "%s\\n" "$@" > {folder}/{name}.ran\nexit 1\n'
            )
            (folder / name).chmod(0o755)
        return lambda: {file.stem: file.read_text().splitlines() for file in folder.glob("*.ran")}

    return install


@pytest.fixture
def prebuilt(cli, tmp_path):
    def build(board):
        need_board(board)
        assert cli("build", "--board", board, "-o", tmp_path / "fw").code == 0
        return ["--board", board, "--firmware", tmp_path / "fw"]

    return build


@pytest.mark.parametrize("name", ["nucleo-f446re", "hifive1-revb"])
def test_the_gdb_route_into_a_halted_emulator(cli, name, monkeypatch):
    board = need_board(name)
    need("gdb-multiarch")
    with on_loopback(board, None, halted_for_gdb=True) as (_, url, server):
        where = ["--board", name, "--port", url, "--gdb-server", server]
        outcome = cli("flash", *where)
        assert outcome.code == 0, outcome.err
        assert f"with build {build_firmware(board).build_id}" in outcome.out
        monkeypatch.setattr(connect, "write_firmware", None)  # it holds this build already
        assert cli("test", *ONE, "--flash", *where).code == 0


def test_a_model_too_big_for_ram_is_flashed_once_after_the_firmware(cli, tmp_path, monkeypatch):
    board = need_board("microbit")
    need("gdb-multiarch")
    layer = cases.layer("FULLY_CONNECTED", "int8", 1, depth=300, channels=100)
    (tmp_path / "big.tflite").write_bytes(write_model(layer.graph()[0]))
    with on_loopback(board, None, halted_for_gdb=True) as (_, url, server):
        where = ["--board", "microbit", "--port", url, "--gdb-server", server]
        verify = ["verify", tmp_path / "big.tflite", "--cases", "1", *where]
        assert cli("flash", *where).code == 0
        assert "Add --flash, to run it from flash." in cli(*verify).err
        outcome = cli(*verify, "--flash")
        assert outcome.code == 0, outcome.err
        monkeypatch.setattr(connect, "write_firmware", None)
        assert cli(*verify).code == 0


def test_a_gdb_server_that_does_not_answer(cli, tmp_path):
    need("gdb-multiarch")
    need_board("microbit")
    with Wire(None) as wire:
        outcome = cli(
            "flash", "--board", "microbit", "--port", wire.port, "--gdb-server", tmp_path / "no"
        )
    assert (outcome.code, "could not load the firmware" in outcome.err) == (3, True)


@pytest.mark.parametrize(
    ("name", "label", "usb_id", "image"),
    [
        ("nucleo-f446re", "NOD_F446RE", "0483:374b", "bin"),
        ("microbit", "MICROBIT", "0d28:0204", "hex"),
    ],
)
def test_the_drive_route_by_booting_the_copied_file(
    cli, prebuilt, mounted, plugged_in, tools, monkeypatch, name, label, usb_id, image
):
    """With no compiler, between two boards; the port goes, and is back two seconds later."""
    monkeypatch.setattr(link, "PATIENCE", 1.5)
    where = prebuilt(name)
    mine, other = mounted(label, details="Unique ID: AAA\n"), mounted(f"{label}1", serial="BBB")
    copied = mine / f"firmware.{image}"
    board = need_board(name)
    command = qemu(board, copied) if image == "hex" else [*qemu(board, None), "-kernel", copied]
    tools()

    with Wire(None) as before, Wire(None) as after, Wire(None) as stranger:
        plugged_in += [usb(stranger.port, "BBB", usb_id), usb(before.port, "AAA", usb_id)]

        def interface_chip():
            deadline = time.monotonic() + 30
            while not copied.exists() and time.monotonic() < deadline:
                time.sleep(0.01)
            plugged_in.pop()
            before.unplug()
            time.sleep(2)
            after.boot(command)
            plugged_in.append(usb(after.port, "AAA", usb_id))

        chip = threading.Thread(target=interface_chip)
        chip.start()
        outcome = cli("test", *ONE, "--flash", "--serial", "AAA", *where)
        chip.join()
        assert outcome.code == 0, outcome.err
        assert (stranger.sent, list(other.iterdir())) == (b"", [])


def test_a_drive_that_rejects_the_file_is_quoted(cli, prebuilt, mounted, monkeypatch):
    monkeypatch.setattr(link, "PATIENCE", 0.3)
    monkeypatch.setattr(connect, "FLASH_SECONDS", 0)
    drive = mounted("NODE_F446RE")
    (drive / "FAIL.TXT").write_text("The application file format is unknown.\r\n")
    with Wire(None) as wire:
        outcome = cli("flash", *prebuilt("nucleo-f446re"), "--port", wire.port, "--drive", drive)
    assert outcome.code == 3
    assert "FAIL.TXT says: The application file format is unknown." in outcome.err


def test_with_several_candidates_nothing_is_flashed(cli, prebuilt, mounted, plugged_in, tools):
    where = prebuilt("nucleo-f446re")
    ran = tools("openocd", "pyocd")
    folders = [mounted("NOD_F446RE"), mounted("NOD_F446RE1")]
    plugged_in += [usb("/dev/none-a", "AAA"), usb("/dev/none-b", "BBB")]
    for extra, words in (
        ([], "several ports could be"),
        (["--port", "/dev/none-c"], "does not tell which probe"),
        (["--serial", "AAA", "--via", "drive"], "cannot tell which drive has serial AAA"),
        (["--serial", "AAA", "--via", "pyocd"], "cannot be flashed via pyocd"),
    ):
        outcome = cli("flash", *where, *extra)
        assert (outcome.code, words in outcome.err) == (3, True), outcome.err
    assert (ran(), [file for folder in folders for file in folder.iterdir()]) == ({}, [])


def test_the_serial_number_picks_the_probe_and_nothing_is_mass_erased(
    cli, prebuilt, plugged_in, tools
):
    where = prebuilt("nrf52840-dk")
    plugged_in += [usb(f"/dev/none-{n}", f"00068{n}", "1366:1051", interface=0) for n in (1, 2)]
    ran = tools("pyocd")
    assert "pyocd failed with exit code 1" in cli("flash", *where, "--serial", "682").err
    pyocd = " ".join(ran()["pyocd"])
    assert "--no-wait --target nrf52840 --uid 000682 --erase sector -O auto_unlock=false" in pyocd
    tools("openocd")
    assert cli("flash", *where, "--serial", "682").code == 3
    assert ran()["openocd"][:2] == ["-c", "adapter serial {000682}"]
    assert ran()["openocd"][-1] == "program {nrf52840-dk.hex} verify reset exit"


@pytest.mark.parametrize(
    "board", [b for b in shipped_boards() if b.manifest.flashing.openocd], ids=lambda b: b.name
)
def test_the_real_openocd_takes_each_configuration(board, tmp_path):
    """`init` is what would look for a probe, and is replaced."""
    arguments = flashers.openocd_arguments(board, Firmware(tmp_path, board.name, "", 0), "123")
    stop = 'proc init {} { echo "configured [adapter name] [target names]"; shutdown }'
    said = run("openocd", "-c", "rename init {}", "-c", stop, *arguments, code=None)
    assert "configured " in said
    assert "Error" not in said.partition("configured ")[0]


def test_the_real_pyocd_takes_the_arguments_and_knows_the_chips(cli, prebuilt, plugged_in, tools):
    from pyocd.__main__ import PyOCDTool
    from pyocd.core.options import OPTIONS_INFO
    from pyocd.target import TARGET

    where, ran = prebuilt("microbit"), tools("pyocd")
    plugged_in.append(usb("/dev/none", "9900", "0d28:0204"))
    cli("flash", *where)
    parsed = PyOCDTool()._parser.parse_args(ran()["pyocd"])
    assert (parsed.no_wait, parsed.erase, parsed.unique_id) == (True, "sector", "9900")
    assert "auto_unlock" in OPTIONS_INFO
    assert {b.manifest.flashing.pyocd for b in shipped_boards()} - {None} <= set(TARGET)
