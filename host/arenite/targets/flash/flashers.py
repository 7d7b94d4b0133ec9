"""Writes a firmware to one board with an existing tool. None is asked for a mass erase."""

import shutil
from pathlib import Path

from arenite.errors import BoardError, ToolchainError
from arenite.formats.board_manifest import Board
from arenite.targets.flash import drives
from arenite.targets.serial import ports
from arenite.targets.serial.ports import UsbPort
from arenite.targets.setup import Setup
from arenite.toolchains.firmware import Firmware
from arenite.toolchains.programs import run_tool

_GDBS = ("gdb-multiarch", "arm-none-eabi-gdb", "riscv64-unknown-elf-gdb")


def find_gdb() -> str:
    return next(filter(shutil.which, _GDBS), _GDBS[0])


def write_firmware(
    board: Board, firmware: Firmware, setup: Setup, usb: UsbPort | None
) -> Path | None:
    """Returns the drive that it was copied to, if that was the way."""
    flashing, via = board.manifest.flashing, _choose(board, setup)
    if via == "gdb":
        _load_with_gdb(firmware, str(setup.gdb_server))
    elif via == "openocd":
        run_tool(
            "openocd",
            *openocd_arguments(board, firmware, _probe(board, setup, usb)),
            folder=firmware.folder,
        )
    elif via == "pyocd":
        run_tool(
            *("pyocd", "flash", "--no-wait", "--target", str(flashing.pyocd)),
            *("--uid", _probe(board, setup, usb), "--erase", "sector"),
            *("-O", "auto_unlock=false"),  # unlocking is a mass erase
            firmware.file("hex"),
        )
    else:
        drive = Path(setup.drive) if setup.drive else _find_drive(board, setup, usb)
        drives.copy_to_drive(firmware.file(flashing.drive_format), drive)
        return drive
    return None


def _choose(board: Board, setup: Setup) -> str:
    flashing = board.manifest.flashing
    named = [via for via, given in (("gdb", setup.gdb_server), ("drive", setup.drive)) if given]
    known = [via for via in ("openocd", "pyocd", "drive") if getattr(flashing, via)]
    usable = [via for via in known if via == "drive" or shutil.which(via)]
    via = setup.via or next(iter([*named, *usable, *known]), None)
    if via is None or via not in (*named, *known):
        raise BoardError(
            f"{board.name} cannot be flashed {f'via {via}' if via else 'by itself'}. "
            f"Use {', '.join([*(f'--via {way}' for way in known), '--gdb-server'])} or --drive."
        )
    return via


def _probe(board: Board, setup: Setup, usb: UsbPort | None) -> str:
    """A probe is always named, so that a tool never takes the first that it finds."""
    if usb and usb.serial and (usb.has_serial(setup.serial) if setup.serial else usb.may_be(board)):
        return usb.serial
    if setup.serial:
        return setup.serial
    raise BoardError(
        f"the port does not tell which probe or drive is this {board.name}'s, so nothing was "
        "flashed. Give --serial, --gdb-server or --drive."
    )


def _find_drive(board: Board, setup: Setup, usb: UsbPort | None) -> Path:
    serial = _probe(board, setup, usb)
    alike = {port.serial for port in ports.usb_ports() if port.may_be(board)}
    return drives.find_drive(str(board.manifest.flashing.drive), serial, alike == {serial})


def openocd_arguments(board: Board, firmware: Firmware, probe: str) -> list[str]:
    """To be run in the firmware's folder, so that no path needs quoting for Tcl."""
    own = {name: board.folder / name for name in board.manifest.flashing.openocd}
    scripts = [str(path) if path.is_file() else name for name, path in own.items()]
    return [
        *("-c", f"adapter serial {{{probe}}}"),  # first, since some scripts open the adapter
        *(argument for script in scripts for argument in ("-f", script)),
        *("-c", f"program {{{firmware.file('hex').name}}} verify reset exit"),
    ]


def _load_with_gdb(firmware: Firmware, server: str) -> None:
    # Servers differ in how they reset, and ignore the others' words for it.
    commands = [
        *("set tcp connect-timeout 5", f"target extended-remote {server}"),
        *("monitor reset halt", f"load {firmware.file('hex').name}", "compare-sections"),
        *("monitor system_reset", "monitor reset", "detach", "echo"),
    ]
    gdb = find_gdb()
    arguments = [argument for command in commands for argument in ("-ex", command)]
    said = run_tool(gdb, "-batch", "-nx", *arguments, firmware.file("elf"), folder=firmware.folder)
    if "Transfer rate" not in said or "MIS-MATCHED" in said:
        lines = said.strip().splitlines()
        cause = next((line for line in lines if "MIS-MATCHED" in line), " ".join(lines[:2]))
        raise ToolchainError(f"{gdb} could not load the firmware through {server}: {cause}")
