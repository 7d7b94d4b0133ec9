"""The cores that a program can be compiled for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Core:
    toolchain: str | None  # the prefix of its GNU tools
    flags: tuple[str, ...] = ()
    test: str = ""  # for the preprocessor, whether a build is for this core
    features: tuple[str, ...] = ()  # as in the ARN_CORE_* bits


def _arm(cpu: str, flags: str, test: str, *features: str) -> Core:
    return Core("arm-none-eabi", ("-mthumb", f"-mcpu={cpu}", *flags.split()), test, features)


_V6, _V7E, _V8 = (f"defined(__ARM_ARCH_{name}__)" for name in ("6M", "7EM", "8M_MAIN"))
_MVE, _HARD = "defined(__ARM_FEATURE_MVE)", "-mfloat-abi=hard"
_DSP = ("UNALIGNED", "DSP")

CORES = {
    "cortex-m0": _arm("cortex-m0", "", _V6),
    "cortex-m0plus": _arm("cortex-m0plus", "", _V6),
    "cortex-m3": _arm("cortex-m3", "", "defined(__ARM_ARCH_7M__)", "UNALIGNED"),
    "cortex-m4": _arm("cortex-m4", f"-mfpu=fpv4-sp-d16 {_HARD}", _V7E, *_DSP),
    "cortex-m7": _arm("cortex-m7", f"-mfpu=fpv5-sp-d16 {_HARD}", _V7E, *_DSP),
    "cortex-m33": _arm("cortex-m33", f"-mfpu=fpv5-sp-d16 {_HARD}", f"{_V8} && !{_MVE}", *_DSP),
    # A soft-float build has no Helium, and nothing else tells its core from a Cortex-M33.
    "cortex-m55": _arm(
        "cortex-m55", _HARD, f"{_MVE} || (__ARM_ARCH >= 8 && defined(__SOFTFP__))", *_DSP, "HELIUM"
    ),
    "rv32imac": Core(
        "riscv64-unknown-elf",
        ("-march=rv32imac", "-mabi=ilp32"),
        "defined(__riscv) && __riscv_xlen == 32",
    ),
    "generic": Core(None),
}
DEFAULT_CORE = "cortex-m4"
