"""The C library, and its structs as bytes. Layouts and numbers come from the C headers alone."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from arenite._native import ffi, lib

__all__ = ["STATUS_NAMES", "aligned_copy", "ffi", "interruptibly", "lib", "pack", "unpack"]

T = TypeVar("T")
_POLL_SECONDS, _STOP_TRIES = 0.05, 6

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


def interruptibly(
    work: Callable[[], T], stop: Callable[[], object] | None = None, seconds: float = math.inf
) -> T:
    """Makes a long call into C on another thread, since Python handles no signal during one.

    Raises TimeoutError once it has taken `seconds`. After that or an interrupt, `stop` asks it to
    end. If it does not, it is left to run on, so `work` must itself refer to all its memory.
    """
    outcome: Future[T] = Future()
    deadline = time.monotonic() + seconds

    def worker() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    try:
        threading.Thread(target=worker, daemon=True).start()
        while not wait([outcome], _POLL_SECONDS).done:
            if time.monotonic() > deadline:
                raise TimeoutError
    finally:
        for _ in range(_STOP_TRIES):  # a request that comes before the call has begun is lost
            if stop and not outcome.done():
                stop()
                wait([outcome], _POLL_SECONDS)
    return outcome.result()
