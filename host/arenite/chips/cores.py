"""The cores that a program can be compiled for."""

from collections.abc import Callable
from dataclasses import dataclass

_CFSR_BITS = {
    0: "a jump to memory that cannot be executed",
    1: "a forbidden data access",
    4: "a stack overflow",
    8: "a jump to an address with no memory",
    9: "a bus error",
    10: "a bus error in an earlier store",
    12: "a stack overflow",
    16: "an undefined instruction",
    17: "a jump to an even address",
    19: "an FPU instruction with the FPU off",
    24: "an unaligned access",
    25: "a division by zero",
}
_MCAUSES = {
    0: "a jump to an unaligned address",
    1: "a jump to an address with no memory",
    2: "an undefined instruction",
    3: "a breakpoint",
    4: "an unaligned load",
    5: "a load from an address with no memory",
    6: "an unaligned store",
    7: "a store to an address with no memory",
}


@dataclass(frozen=True)
class Architecture:
    """What a family of cores shares."""

    toolchain: str | None = None  # the prefix of its GNU tools
    c_libraries: tuple[str, ...] = ()  # GCC's specs for those that it may come with, best first
    saved_registers: tuple[str, ...] = ()  # in the order of a board's supervisor
    explain_fault: Callable[[int], str | None] = lambda cause: None


_ARM = Architecture(
    "arm-none-eabi",
    ("nano.specs", "picolibc.specs"),
    (*(f"r{n}" for n in range(4, 12)), *(f"s{n}" for n in range(16, 32))),
    lambda cfsr: next((text for bit, text in _CFSR_BITS.items() if cfsr >> bit & 1), None),
)
_RISCV = Architecture(
    "riscv64-unknown-elf",
    ("nano.specs", "picolibc.specs"),
    tuple(f"s{n}" for n in range(12)),
    _MCAUSES.get,
)


@dataclass(frozen=True)
class Core:
    architecture: Architecture
    flags: tuple[str, ...] = ()
    test: str = ""  # for the preprocessor, whether a build can run programs for this core
    features: tuple[str, ...] = ()  # as in the ARN_CORE_* bits
    assembly: tuple[str, ...] = ()  # the endings of the names of its assembly files

    @property
    def toolchain(self) -> str | None:
        return self.architecture.toolchain


def _arm(
    cpu: str, flags: str, test: str, features: tuple[str, ...] = (), assembly: tuple[str, ...] = ()
) -> Core:
    """The test is in the macros of Arm's C Language Extensions, which all its compilers have."""
    return Core(
        _ARM,
        ("-mthumb", f"-mcpu={cpu}", *flags.split()),
        f"defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M' && {test}",
        features,
        assembly,
    )


def _riscv(extensions: str) -> Core:
    return Core(
        _RISCV,
        (f"-march=rv32{extensions}", "-mabi=ilp32"),
        "defined(__riscv) && __riscv_xlen == 32",
    )


_V6, _V7 = "__ARM_ARCH == 6", "__ARM_ARCH == 7"
_V8_BASELINE = "__ARM_ARCH >= 8 && __ARM_ARCH_ISA_THUMB == 1"
_V8_MAINLINE = "__ARM_ARCH >= 8 && __ARM_ARCH_ISA_THUMB == 2"
_HAS_DSP, _HAS_MVE = "defined(__ARM_FEATURE_DSP)", "defined(__ARM_FEATURE_MVE)"


def _thumb1(cpu: str, test: str) -> Core:
    return _arm(cpu, "", test, assembly=("thumb1",))


def _dsp(cpu: str, fpu: str, test: str, more_flags: str = "") -> Core:
    flags = f"-mfpu={fpu} -mfloat-abi=hard {more_flags}"
    return _arm(cpu, flags, test, ("UNALIGNED", "DSP"), ("dsp",))


# A soft-float build has no Helium, and nothing else tells its core from a Cortex-M33.
_HELIUM = _arm(
    "cortex-m55",
    "-mfloat-abi=hard",
    f"{_V8_MAINLINE} && ({_HAS_MVE} || defined(__SOFTFP__))",
    ("UNALIGNED", "DSP", "HELIUM"),
    ("dsp", "helium"),
)

CORES = {
    "cortex-m0": _thumb1("cortex-m0", _V6),
    "cortex-m0plus": _thumb1("cortex-m0plus", _V6),
    "cortex-m3": _arm("cortex-m3", "", f"{_V7} && !{_HAS_DSP}", ("UNALIGNED",)),
    "cortex-m4": _dsp("cortex-m4", "fpv4-sp-d16", f"{_V7} && {_HAS_DSP}"),
    "cortex-m7": _dsp("cortex-m7", "fpv5-sp-d16", f"{_V7} && {_HAS_DSP}", "-DARN_DUAL_ISSUE"),
    "cortex-m23": _thumb1("cortex-m23", _V8_BASELINE),
    "cortex-m33": _dsp("cortex-m33", "fpv5-sp-d16", f"{_V8_MAINLINE} && !{_HAS_MVE}"),
    "cortex-m55": _HELIUM,
    "cortex-m85": _HELIUM,  # it has the same instructions, and GCC 12 does not know its name
    "rv32imac": _riscv("imac"),
    "rv32imc": _riscv("imc"),
    # A build for either kind runs the other's programs, only more slowly.
    "esp32": Core(Architecture(), (), "defined(__XTENSA__)", ("MAC16",), ("xtensa",)),
    "xtensa": Core(Architecture(), test="defined(__XTENSA__)"),
    "generic": Core(Architecture()),
}
DEFAULT_CORE = "cortex-m4"
