"""Compilers and SDKs from other releases of Debian, for the slow tests."""

from debian_packages import unpack


def gcc_8():
    """The folder of its programs."""
    packages = ("gcc-arm-none-eabi", "binutils-arm-none-eabi", "libnewlib-arm-none-eabi")
    root = unpack("bullseye", *packages, "libnewlib-dev")
    for link, target in {"lib": "newlib", "include": "../../include/newlib"}.items():
        if not (place := root / "usr/lib/arm-none-eabi" / link).is_symlink():
            place.symlink_to(target)  # as installing the packages would
    return root / "usr/bin"


def xtensa():
    names = ("gcc-xtensa-lx106", "binutils-xtensa-lx106", "picolibc-xtensa-lx106-elf")
    return unpack("bookworm", *names) / "usr/bin"


def pico_sdk():
    return unpack("trixie", "pico-sdk-source") / "usr/src/pico-sdk"
