"""Finds and runs the outside programs that boards need."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from arenite.errors import ToolchainError

_ARM = "gcc-arm-none-eabi libnewlib-arm-none-eabi"
_RISCV = "gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf"
_DEBIAN_PACKAGES = {
    "arm-none-eabi-gcc": _ARM,
    "arm-none-eabi-objcopy": _ARM,
    "riscv64-unknown-elf-gcc": _RISCV,
    "riscv64-unknown-elf-objcopy": _RISCV,
    "cc": "gcc g++",
    "qemu-system-riscv32": "qemu-system-misc",
}


def _find_in(name: str, folders: Iterable[Path]) -> str | None:
    return next(filter(None, (shutil.which(name, path=folder) for folder in folders)), None)


def _platformio_folders() -> list[Path]:
    """A package with no version in its name is the one that a platform asked for first."""
    home = Path(os.environ.get("PLATFORMIO_CORE_DIR") or Path.home() / ".platformio")
    packages = Path(os.environ.get("PLATFORMIO_PACKAGES_DIR") or home / "packages")
    return sorted(packages.glob("toolchain-*/bin"))


def find_tool(name: str) -> str:
    """A cross compiler's tools come from ARENITE_TOOLCHAIN if it is set, or else from PATH, or else
    from PlatformIO's packages."""
    cross = name.endswith(("-gcc", "-objcopy"))
    if cross and (given := os.environ.get("ARENITE_TOOLCHAIN")):
        if found := _find_in(name, [Path(given).resolve(), Path(given, "bin").resolve()]):
            return found
        raise ToolchainError(f"the toolchain folder {given} has no {name}, nor has its bin.")
    if found := shutil.which(name) or _find_in(name, _platformio_folders()):
        return found
    raise ToolchainError(
        f"{name} is not on PATH. {'Give --toolchain DIR, or install' if cross else 'Install'} it; "
        "on Debian or Ubuntu: "
        f"sudo apt-get install {_DEBIAN_PACKAGES.get(name, name)}"
    )


def run_tool(
    name: str, *arguments: str | PathLike[str], folder: Path | None = None, timeout: float = 300
) -> str:
    """Returns what it printed."""
    try:
        result = subprocess.run(
            [find_tool(name), *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise ToolchainError(f"{name} did not finish in {timeout:g} s.") from None
    if result.returncode:
        last_lines = "\n".join(result.stdout.strip().splitlines()[-30:])
        raise ToolchainError(f"{name} failed with exit code {result.returncode}:\n{last_lines}")
    return result.stdout
