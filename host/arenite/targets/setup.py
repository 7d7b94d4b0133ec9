"""Which target to use, and how to reach it: from flags, pytest's options or a lab file."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from os import PathLike
from typing import Any

from arenite.chips.cores import CORES
from arenite.errors import InputError, require_choice

HOST_SETTINGS = ("kernel_dir", "timeout", "dynamic_bytes", "max_iterations")
FLASHERS = ("openocd", "pyocd", "gdb", "drive")


def strings(given: str | PathLike[str] | Iterable[object]) -> tuple[str, ...]:
    """The values of a flag that may be repeated. One may be given without a list."""
    return (str(given),) if isinstance(given, str | PathLike) else tuple(map(str, given))


@dataclass(frozen=True)
class Setup:
    """With nothing set, it is the host."""

    name: str | None = None  # in reports
    board: str | None = None
    port: str | None = None
    serial: str | None = None
    emulate: bool = False
    core: str | None = None  # whose programs the host runs, or which a board must have
    baud: int | None = None
    dtr: bool = True  # False clears the line, whatever the board's manifest says
    rts: bool = True
    timeout: float | None = None
    reset: tuple[str, ...] = ()  # a command that restarts the board
    firmware: str | None = None  # a folder that `arenite build` wrote
    flash: bool = False  # if the board holds something else
    via: str | None = None
    gdb_server: str | None = None
    drive: str | None = None
    serial_log: str | None = None
    kernel_dir: tuple[str, ...] = ()
    sanitize: bool = False
    dynamic_bytes: int | None = None
    max_iterations: int | None = None

    @staticmethod
    def of(flags: Mapping[str, Any]) -> "Setup":
        """From those flags that are its fields. None stands for one that is not given."""
        given = {f.name: flags[f.name] for f in fields(Setup) if flags.get(f.name) is not None}
        given["kernel_dir"] = strings(given.get("kernel_dir") or ())
        given |= {name: str(value) for name, value in given.items() if isinstance(value, PathLike)}
        return Setup(**given)

    def __post_init__(self) -> None:
        if self.board == "host":
            object.__setattr__(self, "board", None)
        for key in ("emulate", "firmware", "flash"):
            if getattr(self, key) not in (None, False) and not self.board:
                raise InputError(f"{key} needs a board. Name one; `arenite boards` lists them.")
        for key in ("port", "serial", "via", "gdb-server", "drive"):
            if self.emulate and getattr(self, key.replace("-", "_")) is not None:
                raise InputError(f"emulate and {key} cannot go together. Keep one.")
        if self.sanitize and not self.is_host:
            raise InputError("the sanitizers run on the host. Leave out the board.")
        for key in ("board", "port", "serial"):
            if getattr(self, key) == "":
                raise InputError(f"{key} is empty. Give it a value, or leave it out.")
        for key, value in (("baud", self.baud), ("timeout", self.timeout)):
            if value is not None and not 0 < value < 2**31:
                raise InputError(f"{key} is {value}; it needs a number above 0 and below 2^31.")
        if self.serial and not re.fullmatch(r"[\w.:-]+", self.serial):
            raise InputError(f"serial is {self.serial!r}; `arenite boards` shows what to give.")
        require_choice("core", self.core, CORES)
        require_choice("via", self.via, FLASHERS)
        if self.gdb_server is not None and not re.fullmatch(r"[\w.:/\[\]-]+", self.gdb_server):
            raise InputError(f"gdb-server is {self.gdb_server!r}; it needs HOST:PORT or a device.")
        if self.via == "gdb" and not self.gdb_server:
            raise InputError("flashing via gdb needs gdb-server, such as localhost:3333.")

    @property
    def is_host(self) -> bool:
        return not (self.board or self.port or self.serial)

    @property
    def label(self) -> str:
        board = self.board and re.split(r"[/\\]", self.board.rstrip("/\\"))[-1]
        place = " at ".join(filter(None, [board, self.serial or self.port]))
        return self.name or place or ("sanitizers" if self.sanitize else "host")
