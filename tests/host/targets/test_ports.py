"""Finding a board, following it, and keeping other runs off it."""

import json
import re
import sys
import threading
from dataclasses import replace

import pytest
import serial
from support import copy_sources, need_board, run
from support.usb import usb
from support.wire import Wire, qemu

from arenite import BoardError, InputError, LinkError, connect, paths
from arenite.chips.boards import Board, find_board
from arenite.deploy.toolchains.firmware import build_firmware
from arenite.targets.serial import link, ports
from arenite.targets.serial.connection import PortConnection
from arenite.targets.setup import Setup


def test_a_board_is_found_by_its_usb_ids_serial_and_interface(plugged_in):
    plugged_in += [
        usb("/dev/a", "AAA"),
        usb("/dev/b", "BBB"),
        usb("/dev/c", "000979", "1366:1051", interface=2),
        usb("/dev/d", "000979", "1366:1051", interface=0),
    ]
    nucleo, hifive = find_board("nucleo-f446re"), find_board("hifive1-revb")
    assert ports.find_port(hifive, None).device == ports.find_port(hifive, "979").device == "/dev/d"
    assert ports.find_port(nucleo, "bbb").device == ports.find_port(None, "BBB").device == "/dev/b"
    with pytest.raises(
        BoardError, match=r"/dev/a \(USB 0483:374b, serial AAA\); /dev/b .*--serial"
    ):
        ports.find_port(nucleo, None)
    with pytest.raises(LinkError, match=r"no microbit is plugged in .*/dev/a.*--emulate"):
        ports.find_port(find_board("microbit"), None)


def test_boards_lists_what_is_plugged_in(cli, plugged_in):
    plugged_in.append(usb("/dev/x", "9900", "0d28:0204"))
    listing = json.loads(cli("boards", "--json").out)
    assert [(port["serial"], port["boards"]) for port in listing["attached"]] == [
        ("9900", ["microbit"])
    ]
    assert all(board["verified"][-1].startswith("Not run on") for board in listing["boards"])
    assert "/dev/x" in cli("boards").out


def test_a_board_that_comes_back_under_another_name_is_followed(sketch, plugged_in):
    with Wire([sketch]) as first, Wire([sketch]) as second, Wire(None) as stranger:
        plugged_in.append(usb(first.port, "MINE"))
        with connect(port=first.port) as board:
            first.unplug()
            plugged_in[:] = [usb(stranger.port, "OTHER")]
            threading.Timer(0.5, plugged_in.append, [usb(second.port, "MINE")]).start()
            board.recover()
            assert (board.link.port.name, board.ask("echo", b"x")) == (second.port, b"x")
        assert stranger.sent == b""


def test_without_a_serial_number_a_lookalike_is_only_listed(plugged_in):
    plugged_in.append(usb("/dev/new", None))
    with pytest.raises(LinkError, match=r"/dev/old .* has gone.*/dev/new"):
        ports.follow(ports.UsbPort("/dev/old", "0483:374b", None, 2))


def test_two_runs_never_share_a_port(sketch):
    other = (
        "import sys; from arenite.targets.serial import ports; from arenite.cli.main import main;"
        "ports._LOCK_SECONDS = 0.1; sys.exit(main(sys.argv[1:]))"
    )
    with Wire([sketch]) as wire:
        command = [
            sys.executable,
            "-c",
            other,
            "test",
            "-k",
            "worked_pad_int8",
            "--port",
            wire.port,
        ]
        with connect(port=wire.port):
            before = wire.sent
            assert "in use by another run" in run(*command, code=3)
            assert wire.sent == before
        run(*command)


def test_the_boards_rate_and_control_lines_are_applied(monkeypatch):
    opened = []
    monkeypatch.setattr(serial.Serial, "open", lambda p: opened.append((p.baudrate, p.dtr, p.rts)))
    board = find_board("microbit")
    board = replace(board, manifest=replace(board.manifest, baud=9600, rts=False))
    for baud in None, 230400:
        connection = PortConnection(Setup(port="/dev/none"), board, baud)
        connection.open()
        connection.close()
    assert opened == [(9600, True, False), (230400, True, False)]


@pytest.mark.parametrize("board", [[], ["--board", "microbit"]])
@pytest.mark.parametrize(
    ("flags", "lines"),
    [([], (True, True)), (["--no-dtr"], (False, True)), (["--no-rts"], (True, False))],
)
def test_dtr_and_rts_are_cleared_before_the_port_opens(cli, monkeypatch, board, flags, lines):
    def refuse(port):
        raise serial.SerialException(f"lines {port.dtr, port.rts}")

    monkeypatch.setattr(serial.Serial, "open", refuse)
    assert f"lines {lines}" in cli("test", "-k", "worked", "--port", "COM3", *board, *flags).err
    with pytest.raises(LinkError, match=re.escape(f"lines {lines}")):
        connect(*board[1:], port="COM3", dtr=lines[0], rts=lines[1])


@pytest.fixture
def microbits(monkeypatch):
    """V1 and V2, which have the same USB ids."""
    board = find_board("microbit")
    pair = [
        Board(board.folder.with_name(name), replace(board.manifest, usb_serial_prefixes=starts))
        for name, starts in (("v1", ("9900", "9901")), ("v2", ("9903", "9904")))
    ]
    monkeypatch.setattr(ports, "shipped_boards", lambda: pair)
    return pair


def test_boards_with_the_same_usb_ids_are_told_apart_by_serial_number(plugged_in, microbits):
    v1, v2 = microbits
    plugged_in.append(usb("/dev/new", "9904360258", "0d28:0204"))
    for place in {}, {"serial": "9904360258"}, {"port": "/dev/new"}:
        with pytest.raises(BoardError, match=r"9904360258 is a v2, not a v1\. Give --board v2"):
            PortConnection(Setup(**place), v1, None)
    plugged_in += [usb("/dev/old", "9901000051", "0d28:0204"), usb("/dev/x", "0240", "0d28:0204")]
    assert [ports.find_port(board, None).device for board in microbits] == ["/dev/old", "/dev/new"]
    PortConnection(Setup(serial="0240"), v2, None).close()  # a separate probe, which is named


def test_a_silent_board_is_named_in_the_advice_by_its_usb_identity(cli, plugged_in, monkeypatch):
    monkeypatch.setattr(link, "PATIENCE", 0.1)
    with Wire(None) as wire:
        arguments = ["test", "-k", "worked", "--port", wire.port]
        assert "give --no-dtr --no-rts" in cli(*arguments).err
        plugged_in.append(usb(wire.port, "9900000031", "0d28:0204"))
        said = cli(*arguments, "--no-rts").err
    assert f"arenite flash --board microbit --port {wire.port} --no-rts\n" in said


def test_a_port_that_cannot_be_opened(tmp_path):
    with pytest.raises(LinkError, match="cannot be opened: No such file"):
        connect(port=str(tmp_path / "ttyACM0"))
    with pytest.raises(InputError, match="not a port or a pyserial URL"):
        connect(port="carrier-pigeon://x")


def test_other_firmware_and_older_builds_get_the_command_that_flashes(cli, tmp_path, monkeypatch):
    board = need_board("microbit")
    with Wire(qemu(board, build_firmware(board).file("hex"))) as wire:
        arguments = ["test", "-k", "worked_pad_int8", "--port", wire.port]
        assert cli(*arguments).out.startswith(f"{wire.port} (emulator): 2 passed")
        outcome = cli(*arguments, "--board", "nucleo-f446re")
        assert outcome.code == 3
        assert "holds firmware for microbit, not nucleo-f446re" in outcome.err

        copy_sources(tmp_path)
        with (tmp_path / "micro/arenite/ops/movement/pad.c").open("a") as source:
            source.write("/* newer */\n")
        monkeypatch.setattr(paths, "SOURCES", tmp_path)
        outcome = cli(*arguments)
    assert (outcome.code, "holds another build" in outcome.err) == (3, True)
    assert f"arenite flash --board microbit --port {wire.port}\n" in outcome.err
