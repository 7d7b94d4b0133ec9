"""Compiles arenite's own C once for each compiler and set of flags, and keeps what it builds."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from arenite import paths
from arenite.toolchains.programs import run_tool


def registry_source() -> Path:
    return paths.SOURCES / "micro/arenite/ops/registry.c"


def includes() -> list[str]:
    return [f"-I{paths.SOURCES / name}" for name in ("micro", "firmware")]


def cached(compiler: str, inputs: object, build: Callable[[Path], None]) -> Path:
    """A folder that is filled once for these inputs, arenite's own sources and the compiler."""
    ours = [
        file.read_bytes()
        for name in ("micro", "firmware")
        for file in sorted((paths.SOURCES / name).rglob("*.[chS]"))
    ]
    key = hashlib.sha256(repr([inputs, ours, run_tool(compiler, "--version")]).encode())
    folder = paths.cache_folder() / "objects" / key.hexdigest()[:20]
    if not folder.exists():
        folder.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            built = Path(scratch, "built")
            built.mkdir()
            build(built)
            try:
                built.rename(folder)
            except OSError:
                if not folder.exists():  # or else another command has just built the same
                    raise
    return folder


def library_sources() -> list[Path]:
    """All of micro/ but the registry, which differs with the user's kernels."""
    return sorted(set((paths.SOURCES / "micro").rglob("*.[cS]")) - {registry_source()})


def compile_sources(compiler: str, flags: Sequence[str], sources: Sequence[Path]) -> list[Path]:
    """Their object files. The sources are from micro/ and firmware/."""
    names = ["-".join(path.relative_to(paths.SOURCES).parts) + ".o" for path in sources]
    compiling = [flag for flag in flags if not flag.startswith("-Wl,")]

    def build(folder: Path) -> None:
        def one(source: Path, name: str) -> None:
            run_tool(compiler, *compiling, *includes(), "-c", source, "-o", folder / name)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(one, sources, names))

    folder = cached(compiler, [compiling, names], build)
    return [folder / name for name in names]
