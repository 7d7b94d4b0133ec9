"""Finds a board's serial port by its USB identity, and opens it for this process alone."""

import errno
import hashlib
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import serial
from filelock import BaseFileLock, FileLock, Timeout
from serial.tools import list_ports

from arenite.chips.boards import Board, shipped_boards
from arenite.deploy.toolchains.object_cache import cache_folder
from arenite.errors import AbsentError, BoardError, InputError, LinkError

_LOCK_SECONDS = 5.0  # for another run to let go of a board
_WRITE_SECONDS = 5.0  # for a port to take the bytes that it is given
_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class UsbPort:
    device: str
    usb_id: str  # as "0483:374b"
    serial: str | None
    interface: int | None

    def __str__(self) -> str:
        return f"{self.device} (USB {self.usb_id}, serial {self.serial or 'none'})"

    def may_be(self, board: Board) -> bool:
        interface = board.manifest.usb_interface
        if None not in (interface, self.interface) and interface != self.interface:
            return False
        any_number = not board.manifest.usb_serial_prefixes
        return self.has_ids_of(board) and (any_number or _is_numbered_as(board, self.serial or ""))

    def has_ids_of(self, board: Board) -> bool:
        return self.usb_id in map(str.lower, board.manifest.usb_ids)

    def has_serial(self, number: str) -> bool:
        return canonical_serial(self.serial or "") == canonical_serial(number)


def canonical_serial(number: str) -> str:
    """Windows puts a serial number in capitals, and a J-Link's label omits its leading zeros."""
    return number.lstrip("0").lower()


def _is_numbered_as(board: Board, number: str) -> bool:
    return number.lower().startswith(tuple(map(str.lower, board.manifest.usb_serial_prefixes)))


def refuse_lookalike(board: Board, number: str) -> None:
    """Raises if the serial number is that of another board with the same USB ids."""
    if not board.manifest.usb_serial_prefixes or _is_numbered_as(board, number):
        return
    for other in shipped_boards():
        if {*other.manifest.usb_ids} & {*board.manifest.usb_ids} and _is_numbered_as(other, number):
            raise BoardError(
                f"the board with serial {number} is a {other.name}, not a {board.name}. "
                f"Give --board {other.name}."
            )


def _interface(device: str, location: str | None) -> int | None:
    """A location such as "1-2:1.0" ends in it. On macOS none does, but the port's name ends in the
    number of its data interface, which is the next one."""
    if found := re.search(r":.*\.(\d+)$", location or ""):
        return int(found[1])
    found = re.fullmatch(r"/dev/cu\.usbmodem.*([1-9])", device)
    return int(found[1]) - 1 if found else None


def usb_ports() -> list[UsbPort]:
    return [
        UsbPort(
            p.device, f"{p.vid:04x}:{p.pid:04x}", p.serial_number, _interface(p.device, p.location)
        )
        for p in sorted(list_ports.comports(), key=lambda port: port.device)
        if p.vid is not None
    ]


def canonical(device: str) -> str:
    """Windows takes COM10 in any case and behind \\\\.\\, and macOS has two nodes for each port."""
    if windows := re.fullmatch(r"(?:\\\\\.\\)?(COM\d+)", device, re.I):
        return windows[1].upper()
    path = str(Path(device).resolve()) if device.startswith(("/", ".")) else device
    return re.sub(r"^/dev/tty\.", "/dev/cu.", path)


def usb_port_at(device: str) -> UsbPort | None:
    return next((p for p in usb_ports() if canonical(p.device) == canonical(device)), None)


def find_port(board: Board | None, number: str | None) -> UsbPort:
    """The one port that has this board's USB ids, or this serial number. It never guesses."""
    ports = usb_ports()
    matches = [port for port in ports if number is None or port.has_serial(number)]
    if board and (number is None or len(matches) > 1):
        matches = [port for port in matches if port.may_be(board)]
    if len(matches) == 1:
        return matches[0]
    wanted = (board.name if board else "board") + (f" with serial {number}" if number else "")
    if matches:
        raise BoardError(
            f"several ports could be the {wanted}: {'; '.join(map(str, matches))}. "
            "Pick one with --serial or --port."
        )
    for port in ports:
        if board and number is None and port.has_ids_of(board):
            refuse_lookalike(board, port.serial or "")
    emulate = ", or use --emulate" if board and board.manifest.emulator else ""
    raise AbsentError(
        f"no {wanted} is plugged in ({_listed()}). Plug it in or give --port{emulate}."
    )


def _listed() -> str:
    ports = usb_ports()
    return f"USB serial ports: {'; '.join(map(str, ports))}" if ports else "no USB serial ports"


def follow(known: UsbPort) -> UsbPort:
    """Where a port is now. Without a serial number, only its old name is safe to use."""
    ports = usb_ports()
    same = [
        port
        for port in ports
        if (port.usb_id, port.interface) == (known.usb_id, known.interface)
        and port.has_serial(known.serial or "")
    ]
    if known.serial and len(same) == 1:
        return same[0]
    if known in same:
        return known
    others = f" USB serial ports now: {'; '.join(map(str, ports))}." if ports else ""
    raise LinkError(f"{known} has gone. Plug it in again.{others}")


def reserve(identity: str) -> BaseFileLock:
    """The lock keeps this user's other runs away from a board, even while its port is closed."""
    name = hashlib.sha256(identity.encode()).hexdigest()[:16]
    lock = FileLock(cache_folder() / f"port-{name}.lock", thread_local=False)
    try:
        lock.acquire(timeout=_LOCK_SECONDS)
    except Timeout:
        raise BoardError(f"{identity} is in use by another run. Wait for it to end.") from None
    return lock


def open_port(url: str, baud: int, *, dtr: bool = True, rts: bool = True) -> serial.Serial:
    try:
        port: serial.Serial = serial.serial_for_url(
            url, baud, timeout=_POLL_SECONDS, exclusive=True, do_not_open=True
        )
    except ValueError as error:
        raise InputError(f"{url!r} is not a port or a pyserial URL: {error}.") from None
    if not url.startswith("rfc2217:"):  # which has a deadline of its own, and refuses another
        port.write_timeout = _WRITE_SECONDS
    port.dtr, port.rts = dtr, rts  # open() applies them where the port has them
    try:
        port.open()
    except (serial.SerialException, OSError, ValueError) as error:
        said = in_words(error)
        raise LinkError(f"{url} cannot be opened: {said}.{_way_out(url, error)}") from None
    return port


def in_words(error: BaseException) -> str:
    """The system's own sentence, which on Windows pyserial keeps only inside an error's repr."""
    if windows := re.search(r"""Error\(\d+, (['"])(.+?)\.?\1[,)]""", str(error)):
        return windows[2]
    cause = error.__context__ if isinstance(error.__context__, OSError) else error
    return str(getattr(cause, "strerror", None) or cause)


def _way_out(url: str, error: Exception) -> str:
    """Windows denies access to a port that is in use, and pyserial puts that only in the text."""
    number = getattr(error, "errno", None)
    if number == errno.ENOENT or "FileNotFoundError(" in str(error):
        return f" Plug the board in, or give another port ({_listed()})."
    if number in (errno.EAGAIN, errno.EBUSY) or "PermissionError(13" in str(error):
        return " Another program has it open: close any serial monitor."
    if number not in (errno.EACCES, errno.EPERM):
        return ""
    group = "dialout"
    with suppress(OSError, KeyError, NotImplementedError):
        group = Path(url).group()
    if sys.platform == "darwin":
        return " Allow the accessory in System Settings, under Privacy & Security."
    return f" Join its group with `sudo usermod -aG {group} $USER`, and log in again."
