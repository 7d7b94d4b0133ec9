"""Finds and runs the outside programs that boards need."""

import shutil
import subprocess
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


def find_tool(name: str) -> str:
    if found := shutil.which(name):
        return found
    raise ToolchainError(
        f"{name} is not on PATH. Install it; on Debian or Ubuntu: "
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
