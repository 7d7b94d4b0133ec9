"""Builds folders of the user's kernels: for the host, for the sanitizers and for a firmware."""

import os
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from cffi import FFI

from arenite import paths
from arenite.compiler.kernels import Kernel
from arenite.errors import InputError
from arenite.formats.kernel_dir import LANGUAGES, KernelDir, definitions_in
from arenite.native import ffi
from arenite.toolchains.object_cache import (
    cached,
    compile_sources,
    includes,
    library_sources,
    registry_source,
)
from arenite.toolchains.programs import run_tool

_HOST_FLAGS = ("-O1", "-g", "-fPIC", "-ffp-contract=off")
_SANITIZERS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")
_STANDARDS = {
    "c": ["-std=gnu11", "-Werror=implicit-function-declaration"],
    "c++": ["-std=gnu++17", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics"],
    "assembly": [],
}


def folders(names: Iterable[str]) -> list[KernelDir]:
    found = [KernelDir.read(path) for path in dict.fromkeys(Path(n).resolve() for n in names)]
    definitions_in(file for folder in found for file in folder.sources)  # no name twice
    return found


def compile_folders(
    own: Sequence[KernelDir], compiler: str, flags: Sequence[str], into: Path, *, board: bool
) -> list[Path]:
    """Assembly is for boards alone."""
    objects: list[Path] = []
    for folder in own:
        settings = folder.settings
        for source in folder.sources:
            language = LANGUAGES[source.suffix]
            if board or language != "assembly":
                objects.append(into / f"own{len(objects)}.o")
                run_tool(
                    compiler,
                    *(flag for flag in flags if not flag.startswith(("-std=", "-Wl,"))),
                    *_STANDARDS[language],
                    *(f"-I{path}" for path in (paths.SOURCES / "micro", *folder.include_folders)),
                    *(f"-D{define}" for define in settings.defines),
                    *settings.flags,
                    *(settings.board_flags if board else ()),
                    *("-c", source, "-o", objects[-1]),
                )
    return objects


def link_arguments(
    own: Sequence[KernelDir], compiler: str, flags: Sequence[str], into: Path, *, board: bool
) -> list[str]:
    """For a build that also compiles ops/registry.c, which then lists these kernels too."""
    symbols = [d.symbol for folder in own for d in folder.definitions.values()]
    declarations = "".join(f"extern const arn_kernel {symbol};\n" for symbol in symbols)
    entries = "".join(f"&{symbol}, " for symbol in symbols)
    (into / "more_kernels.h").write_text(f"{declarations}#define MORE_KERNELS {entries}\n")
    objects = compile_folders(own, compiler, flags, into, board=board)
    return [f"-I{into}", '-DARN_MORE_KERNELS="more_kernels.h"', *map(str, objects)]


def _cc() -> str:
    return os.environ.get("CC", "cc")


def _link(own: Sequence[KernelDir], flags: Sequence[str], extra: Sequence[Path], *how: str) -> Path:
    name = "kernels.so" if how else "server"

    def build(folder: Path) -> None:
        arguments = link_arguments(own, _cc(), flags, folder, board=False)
        sources = [*(path for path in library_sources() if path.suffix == ".c"), *extra]
        ours = compile_sources(_cc(), ["-std=c11", *flags], sources)
        run_tool(
            _cc(),
            *flags,
            *how,
            *includes(),
            registry_source(),
            *ours,
            *arguments,
            "-lm",
            "-o",
            folder / name,
        )

    return cached(_cc(), [name, flags, [folder.contents() for folder in own]], build) / name


def sanitized_server(own: Sequence[KernelDir]) -> Path:
    firmware = paths.SOURCES / "firmware"
    server = [*firmware.glob("native/*.c"), *firmware.glob("arenite/server/*.c")]
    return _link(own, (*_HOST_FLAGS, *_SANITIZERS), sorted(server))


@cache
def _open(library: Path) -> Any:
    """It stays open, since kernels point into it."""
    opener = FFI()
    opener.cdef("extern void *const arn_registry[];")
    return opener.dlopen(str(library))


def load(names: Sequence[str]) -> tuple[Kernel, ...]:
    """The kernels of these folders, with their prepare for this machine."""
    own = folders(names)
    if not own:
        return ()
    shared = (
        ("-shared", "-Wl,--no-undefined,-Bsymbolic") if sys.platform == "linux" else ("-shared",)
    )
    table = ffi.cast("arn_kernel **", _open(_link(own, _HOST_FLAGS, (), *shared)).arn_registry)
    homes = {name: folder for folder in own for name in folder.definitions}
    kernels = []
    while table[0]:
        kernel = Kernel.at(table[0], homes.get(ffi.string(table[0].name).decode()))
        if kernel.folder and (not kernel.pointer.prepare or not kernel.layout):
            raise InputError(f"{kernel.name} needs a prepare, and a layout version of 1 or more.")
        kernels += [kernel] if kernel.folder else []
        table += 1
    return tuple(kernels)
