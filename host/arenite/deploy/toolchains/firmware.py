"""Builds a board's test firmware, once for each build id."""

import hashlib
import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from intelhex import IntelHex, IntelHexError

from arenite import paths
from arenite.chips.boards import Board
from arenite.deploy.toolchains import own_kernels
from arenite.deploy.toolchains.boot_stage import seal_boot_stage
from arenite.deploy.toolchains.cross import Toolchain, sizes
from arenite.deploy.toolchains.object_cache import (
    cache_folder,
    library_sources,
    registry_file,
    server_sources,
)
from arenite.deploy.toolchains.programs import run_tool
from arenite.errors import InputError, ToolchainError
from arenite.formats.uf2 import to_uf2
from arenite.formats.versions import require_known_version
from arenite.kernels.kernel_dir import KernelDir
from arenite.outputs import Purpose, write_files
from arenite.registry import Definition, built_in_definitions

VERSION = 1
_PROGRAM_ALIGNMENT = 512  # what the linker script may skip before a program, and a margin
_SUFFIXES = ("elf", "hex", "bin", "json")


@dataclass(frozen=True)
class Firmware:
    """The files BOARD.elf, .hex, .bin and .json in a folder, and for some boards .uf2."""

    folder: Path
    board: str
    build_id: str
    baud: int
    uf2_family: int | None = None  # None if there is no UF2 file

    @property
    def suffixes(self) -> tuple[str, ...]:
        return _SUFFIXES if self.uf2_family is None else ("uf2", *_SUFFIXES)

    def file(self, suffix: str) -> Path:
        return self.folder / f"{self.board}.{suffix}"

    def copy_to(self, folder: Path) -> "Firmware":
        files = map(self.file, self.suffixes)
        write_files({folder / file.name: file.read_bytes() for file in files}, _BUILT)
        return read_firmware(folder, self.board)

    @contextmanager
    def with_program(self, address: int, program: bytes) -> Iterator["Firmware"]:
        """A copy whose HEX, BIN and UF2 files also hold a program. Its build id is the same."""
        with tempfile.TemporaryDirectory() as scratch:
            copy = self.copy_to(Path(scratch))
            image = IntelHex(str(copy.file("hex")))
            image.frombytes(program, address)
            image.write_hex_file(str(copy.file("hex")))
            image.tobinfile(str(copy.file("bin")))
            _write_uf2(copy)
            yield copy


@dataclass(frozen=True)
class Needs:
    """What a firmware must have, on a board whose flash cannot hold every kernel."""

    kernels: tuple[str, ...] = ()  # by name
    room: int = 0  # bytes of flash to leave for a program


class FlashOverflowError(ToolchainError):
    pass


def _is_built(file: Path) -> bool:
    """Whether it holds the build id that the JSON file beside it names."""
    try:
        build_id = json.loads(file.with_suffix(".json").read_bytes())["build_id"]
        if file.suffix == ".hex":
            content = IntelHex(str(file)).tobinstr()
        else:  # in a UF2 file the id may straddle two blocks, so the ELF file speaks for it
            content = (file.with_suffix(".elf") if file.suffix == ".uf2" else file).read_bytes()
        return build_id.encode() in content
    except (OSError, ValueError, LookupError, TypeError, AttributeError, IntelHexError):
        return False


_BUILT = Purpose("a firmware from `arenite build`", _is_built, "Name another folder.")


def _write_uf2(firmware: Firmware) -> None:
    if firmware.uf2_family is not None:
        image = IntelHex(str(firmware.file("hex")))
        blocks = to_uf2(image.minaddr(), image.tobinstr(), firmware.uf2_family)
        firmware.file("uf2").write_bytes(blocks)


def read_firmware(folder: Path, board: str) -> Firmware:
    way_out = f"`arenite build --board {board} -o DIR` writes them."

    def require(suffix: str) -> Path:
        file = folder / f"{board}.{suffix}"
        if not file.is_file():
            raise InputError(f"{folder} lacks {file.name}, one of a firmware's files. {way_out}")
        return file

    *_, file = map(require, _SUFFIXES)
    try:
        record = json.loads(file.read_bytes())
        require_known_version(file, record["version"], VERSION)
        build_id, baud = str(record["build_id"]), int(record["baud"])
        family = int(record["uf2_family"]) % 2**32 if "uf2_family" in record else None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{file} does not describe a firmware's files. {way_out}") from None
    if family is not None:
        require("uf2")
    return Firmware(folder.resolve(), board, build_id, baud, family)


def _uf2_family(board: Board) -> int | None:
    flashing = board.manifest.flashing
    return flashing.uf2_family if flashing.drive_format == "uf2" else None


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]


def _include_folders(board: Board) -> list[Path]:
    return [*(paths.SOURCES / name for name in ("micro", "firmware", "boards")), board.folder]


def _sources(board: Board) -> list[Path]:
    return [
        paths.SOURCES / "firmware" / "main.c",
        *map(board.file, ("common/start.c", "common/supervise.c", *board.manifest.sources)),
    ]


def source_id(board: Board, own: Sequence[KernelDir] = ()) -> str:
    """The first half of a build id: it covers the sources, and needs no compiler to work out."""
    manifest = board.manifest
    headers = [path for root in _include_folders(board) for path in sorted(root.rglob("*.h"))]
    files = [*library_sources(), *server_sources(), *_sources(board), *headers]
    files += [board.file(manifest.linker_script)]
    texts = [file.read_bytes().replace(b"\r\n", b"\n") for file in files]
    chip = manifest.core, manifest.defines, manifest.flash, manifest.ram, _uf2_family(board)
    return _digest(board.name, *chip, texts, [folder.contents() for folder in own])


def build_firmware(
    board: Board, baud: int | None = None, own: Sequence[KernelDir] = (), needs: Needs | None = None
) -> Firmware:
    """It has every kernel if they fit, and otherwise those of `needs` and as many more as do."""
    toolchain, baud = Toolchain(board.manifest.core), baud or board.manifest.baud
    needs = needs or Needs()
    how = _digest(toolchain.version(), toolchain.flags, baud, needs)
    build_id = f"{source_id(board, own)}-{how}"
    folder = cache_folder() / "firmware" / build_id
    cached = Firmware(folder, board.name, build_id, baud, _uf2_family(board))
    if not all(cached.file(suffix).is_file() for suffix in cached.suffixes):
        with tempfile.TemporaryDirectory() as scratch:
            built = replace(cached, folder=Path(scratch))
            _link_what_fits(board, toolchain, built, own, needs)
            _write_images(toolchain, built)
            built.copy_to(folder)
    return read_firmware(folder, board.name)


def cached_elf(board: str | None, build_id: str | None) -> Path | None:
    """The ELF file of a build that a board reports, if it was made on this machine."""
    builds = (cache_folder() / "firmware").glob("*/*.elf")
    return next((elf for elf in builds if (elf.stem, elf.parent.name) == (board, build_id)), None)


def _link_what_fits(
    board: Board, toolchain: Toolchain, firmware: Firmware, own: Sequence[KernelDir], needs: Needs
) -> None:
    """Runs mostly go through the operators by name, so the spare flash goes to those that follow a
    needed one. With none needed, it goes to the common ones, which are those with variants."""
    every = built_in_definitions()
    tuned = {name.split(".")[0] for name in every if ".reference" not in name}
    start = min(needs.kernels, default="").split(".")[0]
    others = sorted(
        every.keys() - needs.kernels,
        key=lambda name: (name < start if start else name.split(".")[0] not in tuned, name),
    )
    while True:
        kernels = [every[name] for name in (*needs.kernels, *others) if name in every]
        try:
            _link(board, toolchain, firmware, own, kernels)
            spare = board.manifest.flash.bytes - sizes(firmware.file("elf")).flash
            if not others or not needs.room or spare >= needs.room + _PROGRAM_ALIGNMENT:
                return
        except ToolchainError as error:
            if "overflowed" not in str(error):
                raise
            if not others:
                raise FlashOverflowError(str(error)) from None
        others = others[: len(others) * 2 // 3 if len(others) > 16 else 0]


def _link(
    board: Board,
    toolchain: Toolchain,
    firmware: Firmware,
    own: Sequence[KernelDir],
    built_in: Sequence[Definition],
) -> None:
    manifest, elf = board.manifest, firmware.file("elf")
    texts = {"BUILD_ID": firmware.build_id, "BOARD_NAME": board.name, "BOARD_CORE": manifest.core}
    defines = {**manifest.defines, "BOARD_BAUD": firmware.baud, **texts}
    memory = {"flash": manifest.flash, "ram": manifest.ram}
    kernels = [*built_in, *own_kernels.definitions_of(own)]
    toolchain.link(
        elf,
        *(f"-D{name}={json.dumps(value)}" for name, value in defines.items()),
        *(f"-I{folder}" for folder in _include_folders(board)),
        *(f"-Wl,--defsym={name}_origin={region.origin}" for name, region in memory.items()),
        *(f"-Wl,--defsym={name}_bytes={region.bytes}" for name, region in memory.items()),
        *("-T", board.file(manifest.linker_script)),
        *_sources(board),
        *toolchain.compile([*server_sources(), registry_file(kernels)]),
        *own_kernels.compile_folders(
            own, toolchain.gcc, toolchain.flags, firmware.folder, board=True
        ),
    )


def _write_images(toolchain: Toolchain, firmware: Firmware) -> None:
    elf = firmware.file("elf")
    seal_boot_stage(elf)
    run_tool(toolchain.objcopy, "-O", "ihex", elf, firmware.file("hex"))
    run_tool(toolchain.objcopy, "-O", "binary", elf, firmware.file("bin"))
    record = {"version": VERSION, "build_id": firmware.build_id, "baud": firmware.baud}
    if firmware.uf2_family is not None:
        _write_uf2(firmware)
        record["uf2_family"] = firmware.uf2_family
    firmware.file("json").write_text(json.dumps(record, indent=2) + "\n")
