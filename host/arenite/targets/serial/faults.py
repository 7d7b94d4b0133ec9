"""Puts a board's fault record into words."""

from pathlib import Path
from typing import Any

from arenite.errors import FaultError
from arenite.native import lib
from arenite.toolchains.cross import function_at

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


def fault_error(fault: Any, core: str, elf: Path | None, allowed: float) -> FaultError:
    """`fault` is an arn_fault, and `allowed` the seconds that the request had."""
    function = function_at(elf, fault.pc) if elf and fault.pc else None
    place = f"at {fault.pc:#010x}" + (f" in {function}" if function else "")
    if fault.kind == lib.ARN_FAULT_DEADLINE:
        message = (
            f"timed out after {allowed:.3g} s, {place}. If it is only slow, raise the timeout."
        )
        return FaultError(message, fault.pc, function, timed_out=True)
    if not fault.pc and not fault.caller:
        return FaultError("hard fault with the stack pointer outside the stack: a stack overflow.")
    caller = function_at(elf, fault.caller) if elf else None
    if caller and caller != function:
        place += f" (return address in {caller})"
    if core.startswith("rv"):
        cause = _MCAUSES.get(fault.cause)
    else:
        cause = next((text for bit, text in _CFSR_BITS.items() if fault.cause >> bit & 1), None)
    details = f": {cause}" if cause else ""
    if fault.kind == lib.ARN_FAULT_ACCESS:
        details += f", reaching for {fault.address:#010x}"
    return FaultError(f"hard fault {place}{details}.", fault.pc, function)
