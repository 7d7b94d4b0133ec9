"""The C library, and its structs as bytes. Layouts and numbers come from the C headers alone."""

from typing import Any

from arenite._native import ffi, lib

__all__ = ["STATUS_NAMES", "aligned_copy", "ffi", "lib", "pack", "unpack"]

STATUS_NAMES: dict[int, str] = {
    number: name.removeprefix("ARN_").lower()
    for number, name in ffi.typeof("arn_status").elements.items()
}


def pack(ctype: str, **fields: object) -> bytes:
    return bytes(ffi.buffer(ffi.new(f"{ctype} *", fields)))


def unpack(ctype: str, data: bytes) -> Any:
    """The struct at the start of `data`. Fields that `data` is too short for are 0."""
    struct = ffi.new(f"{ctype} *")
    ffi.memmove(struct, data, min(len(data), ffi.sizeof(ctype)))
    return struct


def aligned_copy(data: bytes) -> Any:
    """Exactly len(data) bytes from the C heap, which is aligned, and which sanitizers watch."""
    copy = ffi.new("uint8_t[]", len(data))
    ffi.memmove(copy, data, len(data))
    return copy
