"""Links a model as a product would, and follows one inference through unicorn.

On RV32 the cost is the count of instructions. On the Cortex-M4 it is an estimate of cycles, for
memory with no wait states, from the timings in the core's Technical Reference Manual.
"""

import tempfile
from bisect import bisect
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import capstone
import numpy as np
import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import arm_const, riscv_const

from arenite import assert_close
from arenite.arrays import to_bytes
from arenite.compiler.program import Options, compile_graph
from arenite.formats.golden import read_golden
from arenite.testing.inputs import first_inputs
from arenite.toolchains.cross import link_model, sizes

_STOP, _RAM, _BYTES = 0x100, 0x2000_0000, 1 << 24
_STACK_TOP, _STACK_BYTES, _PAINT = _RAM + _BYTES, 1 << 13, b"\xa5"
_ARENA = _RAM + 128  # after the arn_model
_SECONDS = 600

_BRANCH_CYCLES = 2  # to refill the pipeline
_SLOW = {
    ("ldrd", "strd", "vmla", "vmls", "vnml", "vfm", "vfnm"): 3,
    ("tbb", "tbh"): 2,
    ("sdiv", "udiv"): 7,
    ("vdiv", "vsqrt"): 14,
}
_LISTS = ("ldm", "stm", "push", "pop")
_THUMB = capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS)


@dataclass(frozen=True)
class Trace:
    costs: Counter[str]  # by function
    arena: int  # with the arn_model
    stack: int
    code: int
    flash: int


def _m4_cycles(code: bytes) -> int:
    """A load takes two cycles, or one if it follows another."""
    cycles, loading = 0, False
    for _, _, name, operands in _THUMB.disasm_lite(code, 0):
        slow = [count for names, count in _SLOW.items() if name.startswith(names)]
        was_loading, loading = loading, not slow and name.removeprefix("v").startswith("ldr")
        if name.removeprefix("v").startswith(_LISTS):
            registers = operands.partition("{")[2].split(", ")
            cycles += 1 + len(registers) * (2 if registers[0].startswith("d") else 1)
        else:
            cycles += slow[0] if slow else 1 + (loading and not was_loading)
    return cycles


def _rv32_instructions(code: bytes) -> int:
    count = at = 0
    while at < len(code):
        count, at = count + 1, at + (4 if code[at] & 3 == 3 else 2)
    return count


class _Machine:
    def __init__(self, core: str, elf: Path) -> None:
        self.arm = core == "cortex-m4"
        self.cpu: Any
        if self.arm:
            self.cpu = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
            self.cpu.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M4)
            self.registers = [
                getattr(arm_const, f"UC_ARM_REG_{n}") for n in ("SP", "LR", "R0", "R1", "R2")
            ]
        else:
            self.cpu = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
            self.registers = [
                getattr(riscv_const, f"UC_RISCV_REG_{n}") for n in ("SP", "RA", "A0", "A1", "A2")
            ]
        for origin in 0, _RAM:
            self.cpu.mem_map(origin, _BYTES)
        with elf.open("rb") as file:
            image: Any = ELFFile(file)
            for segment in image.iter_segments("PT_LOAD"):
                self.cpu.mem_write(segment["p_vaddr"], segment.data())
            self.functions = {
                symbol.name: symbol["st_value"]
                for symbol in image.get_section_by_name(".symtab").iter_symbols()
                if symbol["st_info"]["type"] == "STT_FUNC"
            }

    def call(self, function: str, *arguments: int) -> int:
        for register, value in zip(
            self.registers, (_STACK_TOP, _STOP + self.arm, *arguments), strict=False
        ):
            self.cpu.reg_write(register, value)
        self.cpu.emu_start(self.functions[function], _STOP, _SECONDS * 10**6)
        return int(self.cpu.reg_read(self.registers[2]))

    def profile(self, function: str, *arguments: int) -> Counter[str]:
        visits: Counter[tuple[int, int, bool]] = Counter()
        following = 0

        def visit(_: object, address: int, size: int, __: object) -> None:
            nonlocal following
            visits[address, size, address != following] += 1
            following = address + size

        hook = self.cpu.hook_add(unicorn.UC_HOOK_BLOCK, visit)
        self.cpu.ctl_flush_tb()
        self.call(function, *arguments)
        self.cpu.hook_del(hook)
        starts = sorted((address & ~1, name) for name, address in self.functions.items())
        costs: Counter[str] = Counter()
        for (address, size, jumped), times in visits.items():
            code = bytes(self.cpu.mem_read(address, size))
            cost = (
                _m4_cycles(code) + _BRANCH_CYCLES * jumped if self.arm else _rv32_instructions(code)
            )
            costs[starts[bisect(starts, (address + 1,)) - 1][1]] += cost * times
        return costs


def trace(model: Path, core: str, kernels: str = "tuned", optimize: str | None = None) -> Trace:
    """Of the first golden case, whose outputs must be right, or else of random inputs."""
    golden = read_golden(model)
    program = compile_graph(golden.graph, Options(core, kernels, optimize=optimize))
    with tempfile.TemporaryDirectory() as folder:
        elf = link_model(program, core, Path(folder))
        machine, size = _Machine(core, elf), sizes(elf)
    memory, arena = machine.cpu, program.layout.arena_bytes
    if status := machine.call("model_init", _RAM, _ARENA, arena):
        raise RuntimeError(f"{model} failed to load, with status {status}")
    for index, values in enumerate(first_inputs(golden)):
        memory.mem_write(machine.call("arn_input", _RAM, index), to_bytes(values))
    memory.mem_write(_STACK_TOP - _STACK_BYTES, _PAINT * _STACK_BYTES)
    costs = machine.profile("arn_invoke", _RAM)
    stack = len(memory.mem_read(_STACK_TOP - _STACK_BYTES, _STACK_BYTES).lstrip(_PAINT))
    for index, expected in enumerate(golden.cases[0].outputs if golden.cases else ()):
        data = memory.mem_read(machine.call("arn_output", _RAM, index), expected.nbytes)
        assert_close(np.frombuffer(data, expected.dtype), expected.ravel(), golden.atol)
    return Trace(costs, arena + _ARENA - _RAM, stack, size.code, size.flash)
