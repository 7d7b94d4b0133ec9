"""Turns a Setup into a Target that is known to hold the right firmware."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

from arenite.chips.boards import Board, find_board, shipped_boards
from arenite.chips.cores import CORES, DEFAULT_CORE
from arenite.compiler.options import Options
from arenite.compiler.program import Program
from arenite.deploy.toolchains import own_kernels
from arenite.deploy.toolchains.firmware import (
    Firmware,
    FlashOverflowError,
    Needs,
    build_firmware,
    cached_elf,
    read_firmware,
    source_id,
)
from arenite.deploy.toolchains.programs import command_line
from arenite.errors import DoesNotFitError, InputError, LinkError
from arenite.outputs import require_replaceable, signed
from arenite.targets.base import Target
from arenite.targets.flash import drives
from arenite.targets.flash.flashers import write_firmware
from arenite.targets.host import HostTarget
from arenite.targets.serial.connection import (
    EmulatedConnection,
    PortConnection,
    SanitizedConnection,
)
from arenite.targets.serial.emulator import require_emulator
from arenite.targets.serial.target import (
    RECOVERY_SECONDS,
    Handshake,
    SerialTarget,
    WrongFirmwareError,
)
from arenite.targets.setup import Setup

FLASH_SECONDS = 30.0  # for a board to come back with the firmware that it was just given

_Installer = Callable[[Firmware, Program | None], None]  # with that program after it in flash


def connect(
    board: str | PathLike[str] | None = None,
    *,
    port: str | None = None,
    serial: str | None = None,
    emulate: bool = False,
    baud: int | None = None,
    dtr: bool = True,
    rts: bool = True,
    timeout: float | None = None,
    flash: bool = False,
    kernel_dir: str | PathLike[str] | None = None,
    sanitize: bool = False,
    dynamic_bytes: int | None = None,
    max_iterations: int | None = None,
) -> Target:
    """Opens a target: the host, unless given a board, a port or a USB serial number.

    The arguments mean what the `arenite test` flags of the same names do, and `dtr=False`
    and `rts=False` what `--no-dtr` and `--no-rts` do.
    """
    return open_target(Setup.of(locals()))


def open_target(setup: Setup) -> Target:
    if not setup.is_host:
        return open_board(setup)
    target: Target = HostTarget(setup.core or DEFAULT_CORE, setup.timeout)
    if setup.sanitize:
        server = own_kernels.sanitized_server(own_kernels.folders(setup.kernel_dir))
        target = SerialTarget(SanitizedConnection([str(server)]), setup.timeout, None)
        target.attach()
    _configure(target, setup)
    return target


def _require_core(setup: Setup, board: str, core: str) -> None:
    if setup.core and CORES[setup.core] != CORES[core]:
        raise InputError(
            f"the core of {board} is {core}, and not {setup.core}. Leave out --core, or leave out "
            f"the board to run the program for {setup.core} on the host."
        )


def _configure(target: Target, setup: Setup) -> None:
    _require_core(setup, setup.label, target.core)
    own = own_kernels.load(setup.kernel_dir)
    if isinstance(target, SerialTarget):
        own = tuple(kernel for kernel in own if (kernel.name, kernel.layout) in target.kernels)
    else:
        own = tuple(kernel for kernel in own if kernel.pointer.invoke)
    target.options = Options(own=own, dynamic_bytes=setup.dynamic_bytes)
    if setup.max_iterations is not None:
        target.options = replace(target.options, max_iterations=setup.max_iterations)


def open_board(
    setup: Setup,
    *,
    always_flash: bool = False,
    debugged: bool = False,
    greeted: Callable[[Handshake], None] | None = None,
) -> SerialTarget:
    """`greeted` is told of each handshake, even one with a firmware that is then refused."""
    board = find_board(setup.board) if setup.board else None
    if board:
        _require_core(setup, board.name, board.manifest.core)
        if setup.emulate:
            require_emulator(board)  # before the firmware is built
    firmware = None
    if board and setup.firmware:
        firmware = read_firmware(Path(setup.firmware), board.name)
    elif board and (setup.emulate or setup.flash):
        firmware = build_firmware(board, setup.baud, own_kernels.folders(setup.kernel_dir))
    log = _log_to(Path(setup.serial_log), setup.label) if setup.serial_log else None

    with ExitStack() as on_failure:
        if board and firmware and setup.emulate:
            emulated = EmulatedConnection(board, firmware, debugged)
            target = SerialTarget(emulated, setup.timeout, log, greeted)
            on_failure.callback(target.close)
            target.attach()
            if not debugged:
                _allow_reflashing(target, board, setup, firmware, partial(_boot, target, emulated))
        else:
            baud = setup.baud or (firmware.baud if firmware else None)
            connection = PortConnection(setup, board, baud)
            target = SerialTarget(connection, setup.timeout, log, greeted)
            on_failure.callback(target.close)
            if not (board and firmware and setup.flash):
                _attach_or_advise(target, setup, board, firmware)
            else:
                if always_flash or not _holds(target, board, firmware):
                    _flash(target, connection, board, firmware)
                _allow_reflashing(
                    target, board, setup, firmware, partial(_flash, target, connection, board)
                )
        target.elf = firmware.file("elf") if firmware else cached_elf(target.board, target.build_id)
        _configure(target, setup)
        on_failure.pop_all()
    return target


def _log_to(path: Path, label: str) -> Callable[[str, bytes], None]:
    """Each line is the time, the target, > for sent or < for received, and the bytes."""
    require_replaceable(path, signed("a serial log", rb"\A\d+\.\d{3} .* [<>] b"))
    path.parent.mkdir(parents=True, exist_ok=True)

    def log(direction: str, data: bytes) -> None:
        with path.open("a", encoding="utf-8") as file:
            file.write(f"{time.time():.3f} {label} {direction} {data!r}\n")

    return log


def _attach(target: SerialTarget, board: Board | None, firmware: Firmware | None) -> None:
    try:
        target.attach()
    except LinkError:
        if not target.connection.can_reset:
            raise
        target.connection.reset()  # an earlier run may have left it hung
        target.attach(RECOVERY_SECONDS)
    _require_firmware(target, board, firmware)


def _require_firmware(target: SerialTarget, board: Board | None, firmware: Firmware | None) -> None:
    """Without a firmware at hand, a build from the same sources by any compiler will do."""
    if board is None and target.build_id:
        board = next((known for known in shipped_boards() if known.name == target.board), None)
    if board is None:
        return
    holds = f"the board on {target.link.port.name} holds"
    if target.board != board.name:
        raise WrongFirmwareError(
            f"{holds} firmware for {target.board or 'another board'}, not {board.name}."
        )
    assert isinstance(target.connection, PortConnection)
    own = own_kernels.folders(target.connection.setup.kernel_dir)
    wanted = firmware.build_id if firmware else source_id(board, own)
    if not (target.build_id or "").startswith(wanted):
        raise WrongFirmwareError(f"{holds} another build ({target.build_id}, not {wanted}).")


def _attach_or_advise(
    target: SerialTarget, setup: Setup, board: Board | None, firmware: Firmware | None
) -> None:
    try:
        _attach(target, board, firmware)
    except (WrongFirmwareError, LinkError) as error:
        if not hasattr(target, "link"):  # the port did not even open
            raise
        advice = f"Flash it with: {_flash_command(target, setup)}"
        if isinstance(error, LinkError):
            advice = f"If it holds other firmware, flash it with: {_flash_command(target, setup)}"
            if board is None and setup.dtr and setup.rts:
                advice = f"If DTR or RTS holds it in reset, give --no-dtr --no-rts. {advice}"
        raise type(error)(f"{error} {advice}") from None


def _flash_command(target: SerialTarget, setup: Setup) -> str:
    assert isinstance(target.connection, PortConnection)
    usb = target.connection.usb
    fitting = [board.name for board in shipped_boards() if usb and usb.may_be(board)]
    flags = {
        "board": setup.board or target.board or (fitting[0] if len(fitting) == 1 else "NAME"),
        "port": setup.port,
        "serial": setup.serial,
        "firmware": setup.firmware,
        "baud": setup.baud,
        "via": setup.via,
        "gdb-server": setup.gdb_server,
        "drive": setup.drive,
    }
    words = [word for flag, value in flags.items() if value for word in (f"--{flag}", str(value))]
    words += [word for folder in setup.kernel_dir for word in ("--kernel-dir", folder)]
    words += [f"--no-{line}" for line in ("dtr", "rts") if not getattr(setup, line)]
    return f"arenite flash {command_line(words)}"


def _holds(target: SerialTarget, board: Board, firmware: Firmware) -> bool:
    try:
        _attach(target, board, firmware)
    except (WrongFirmwareError, LinkError):
        return False
    return True


def _allow_reflashing(
    target: SerialTarget, board: Board, setup: Setup, firmware: Firmware, install: _Installer
) -> None:
    """Lets the target change what its flash holds."""

    def refit(program: Program, room: int) -> None:
        needs = Needs(tuple(sorted(kernel.name for kernel in program.kernels)), room)
        size = board.manifest.flash.bytes
        if room > size:
            message = f"needs {room:,} bytes of flash for the program; {board.name} has {size:,}."
            raise DoesNotFitError(message, room, size)
        try:
            other = build_firmware(board, setup.baud, own_kernels.folders(setup.kernel_dir), needs)
        except FlashOverflowError:
            message = f"needs more kernels than fit in the {size:,} bytes of {board.name}'s flash."
            raise DoesNotFitError(message, size + 1, size) from None
        install(other, None)
        target.elf, target.append = other.file("elf"), partial(install, other)

    target.append = partial(install, firmware)
    target.refit = None if setup.firmware else refit


def _image(
    target: SerialTarget, firmware: Firmware, program: Program | None
) -> AbstractContextManager[Firmware]:
    if program is None:
        return nullcontext(firmware)
    return firmware.with_program(target.stored_address, program.data)


def _boot(
    target: SerialTarget,
    connection: EmulatedConnection,
    firmware: Firmware,
    program: Program | None,
) -> None:
    connection.boot(_image(target, firmware, program))
    target.attach()
    if program:
        target.load_stored(program)


def _flash(
    target: SerialTarget,
    connection: PortConnection,
    board: Board,
    firmware: Firmware,
    program: Program | None = None,
) -> None:
    with _image(target, firmware, program) as image:
        connection.release_port()
        drive = write_firmware(board, image, connection.setup, connection.usb)
    deadline = time.monotonic() + FLASH_SECONDS
    while True:  # a drive goes on running the old firmware for a while after the copy
        try:
            target.attach()
            _require_firmware(target, board, firmware)
            if program:
                target.load_stored(program)
            return
        except (WrongFirmwareError, LinkError) as error:
            if time.monotonic() > deadline:
                complaint = drives.complaint(drive) if drive else ""
                raise type(error)(f"after flashing, {error} {complaint}".strip()) from None
            time.sleep(0.1)
