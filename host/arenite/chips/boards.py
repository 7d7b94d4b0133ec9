"""Boards, from the manifest in each one's folder. docs/other-boards.md describes the keys."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from arenite import paths
from arenite.chips.chip import ChipTiming
from arenite.chips.cores import CORES
from arenite.chips.datasheet import Datasheet, find_chip
from arenite.errors import InputError, about, require_choice
from arenite.formats.settings import read_settings

MANIFEST = "board.toml"
VERSION = 1
DEFAULT_BAUD = 115200


@dataclass(frozen=True)
class Memory:
    origin: int
    bytes: int


@dataclass(frozen=True)
class Flashing:
    """The ways to flash a board, besides a GDB server."""

    openocd: tuple[str, ...] = ()  # its configuration files
    pyocd: str | None = None  # its name for the chip
    drive: str | None = None  # a pattern for the USB drive's label
    drive_format: str = "bin"
    uf2_family: int = 0  # the number by which a boot loader knows a UF2 file to be for its chip

    def __post_init__(self) -> None:
        if self.drive_format not in ("bin", "hex", "uf2"):
            raise InputError(
                f"drive_format is {self.drive_format!r}; it needs 'bin', 'hex' or 'uf2'."
            )
        if not 0 <= self.uf2_family < 2**32:
            raise InputError(f"uf2_family is {self.uf2_family:#x}; it needs a 32-bit number.")


@dataclass(frozen=True)
class Manifest:
    title: str
    core: str
    sources: tuple[str, ...]
    flash: Memory
    ram: Memory
    linker_script: str = "common/link.ld"
    defines: dict[str, int] = field(default_factory=dict)
    baud: int = DEFAULT_BAUD
    dtr: bool = True
    rts: bool = True
    usb_ids: tuple[str, ...] = ()
    usb_serial_prefixes: tuple[str, ...] = ()  # that tell it from another board with those ids
    usb_interface: int | None = None
    emulator: tuple[str, ...] = ()
    flashing: Flashing = Flashing()
    chip: str | None = None  # a shipped one's name, or a file in the board's folder
    timing: ChipTiming | None = None  # of a chip that has no file
    verified: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require_choice("core", self.core, [name for name, core in CORES.items() if core.toolchain])
        if self.timing and self.chip is not None:
            raise InputError("chip and [timing] both describe the chip. Keep one.")
        if self.baud <= 0:
            raise InputError(f"baud is {self.baud}; it needs a rate such as {DEFAULT_BAUD}.")
        for usb_id in self.usb_ids:
            if not re.fullmatch(r"[0-9a-fA-F]{4}:[0-9a-fA-F]{4}", usb_id):
                raise InputError(f"usb_ids holds {usb_id!r}; it needs the form '0483:374b'.")


@dataclass(frozen=True)
class Board:
    folder: Path
    manifest: Manifest
    datasheet: Datasheet | None = None  # of its chip, with the memory that the board gives a model

    @property
    def name(self) -> str:
        return self.folder.name

    def file(self, name: str) -> Path:
        """A file that the manifest names: the board's own, or else one that boards share."""
        for path in (self.folder / name, paths.SOURCES / "boards" / name):
            if path.is_file():
                return path
        raise InputError(f"{self.folder / MANIFEST} names {name}, which is not in its folder.")


def shipped_boards() -> list[Board]:
    return [_read(path.parent) for path in sorted(paths.SOURCES.glob(f"boards/*/{MANIFEST}"))]


def find_board(name: str) -> Board:
    """`name` is that of a shipped board, or the path of a folder with a manifest."""
    shipped = {board.name: board for board in shipped_boards()}
    if name in shipped:
        return shipped[name]
    if (Path(name) / MANIFEST).is_file():
        return _read(Path(name).resolve())
    raise InputError(
        f"there is no board {name!r}. Choose from {', '.join(shipped)}, "
        f"or give a folder that holds a {MANIFEST}."
    )


def _read(folder: Path) -> Board:
    manifest = read_settings(folder / MANIFEST, Manifest, VERSION)
    with about(folder / MANIFEST):
        return Board(folder, manifest, _datasheet(folder, manifest))


def _datasheet(folder: Path, manifest: Manifest) -> Datasheet | None:
    flash, ram = manifest.flash.bytes, manifest.ram.bytes
    if manifest.timing:
        return Datasheet(manifest.core, flash, ram, manifest.timing, name=folder.name)
    if manifest.chip is None:
        return None
    found = find_chip(manifest.chip, folder)
    if found.core != manifest.core:
        raise InputError(
            f"core is {manifest.core!r}, and that of the chip {found.name} is {found.core!r}. "
            "Make them the same."
        )
    return replace(found, flash_bytes=flash, ram_bytes=ram)
