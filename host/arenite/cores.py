"""The cores that a program can be compiled for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Core:
    toolchain: str | None  # the prefix of its GNU tools
    flags: tuple[str, ...] = ()
    unaligned: bool = False  # whether it loads and stores words at any address


def _arm(cpu: str, *flags: str, unaligned: bool = True) -> Core:
    return Core("arm-none-eabi", ("-mthumb", f"-mcpu={cpu}", *flags), unaligned)


CORES = {
    "cortex-m0": _arm("cortex-m0", unaligned=False),
    "cortex-m0plus": _arm("cortex-m0plus", unaligned=False),
    "cortex-m3": _arm("cortex-m3"),
    "cortex-m4": _arm("cortex-m4", "-mfpu=fpv4-sp-d16", "-mfloat-abi=hard"),
    "cortex-m7": _arm("cortex-m7", "-mfpu=fpv5-sp-d16", "-mfloat-abi=hard"),
    "cortex-m33": _arm("cortex-m33", "-mfpu=fpv5-sp-d16", "-mfloat-abi=hard"),
    "cortex-m55": _arm("cortex-m55", "-mfloat-abi=hard"),
    "rv32imac": Core("riscv64-unknown-elf", ("-march=rv32imac", "-mabi=ilp32")),
    "generic": Core(None),
}
DEFAULT_CORE = "cortex-m4"
