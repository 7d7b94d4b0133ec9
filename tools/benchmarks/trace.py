"""Follows one inference of a model through unicorn, with the code behind `arenite bench`.

On the Cortex-M4 the costs are its estimates of cycles. On other cores they count instructions.
"""

from bisect import bisect
from collections import Counter
from dataclasses import dataclass

import numpy as np
import unicorn
from unicorn import riscv_const

from arenite import assert_close
from arenite.chips.boards import find_board
from arenite.compiler.options import Options
from arenite.deploy.budgets import compile_within
from arenite.measure.estimate import estimate
from arenite.measure.machine import CORTEX_M4, MODEL_ROOM, RAM, Cpu, Machine
from arenite.testing.golden import Golden
from arenite.testing.inputs import first_inputs

BOARD = "nucleo-l4r5zi"  # whose flash the published records were set on
_RV32 = Cpu(
    unicorn.UC_ARCH_RISCV,
    unicorn.UC_MODE_RISCV32,
    None,
    tuple(getattr(riscv_const, f"UC_RISCV_REG_{name}") for name in ("SP", "RA", "A0", "A1", "A2")),
    0,
    bytes.fromhex("0145 8280"),
)


@dataclass(frozen=True)
class Trace:
    costs: Counter[str]  # by function, for memory that never waits
    stalls: dict[str, int]
    arena: int  # with the arn_model
    stack: int
    code: int
    flash: int
    macs: int

    @property
    def cycles(self) -> int:
        return self.costs.total() + sum(self.stalls.values())


def _count_instructions(code: bytes, thumb: bool) -> int:
    count = at = 0
    while at < len(code):
        wide = code[at + 1] >= 0xE8 if thumb else code[at] & 3 == 3
        count, at = count + 1, at + (4 if wide else 2)
    return count


def _instructions(machine: Machine, thumb: bool) -> Counter[str]:
    visits: Counter[tuple[int, int]] = Counter()
    hook = machine.cpu.hook_add(
        unicorn.UC_HOOK_BLOCK, lambda _, address, size, __: visits.update([(address, size)])
    )
    machine.cpu.ctl_flush_tb()
    machine.invoke()
    machine.cpu.hook_del(hook)
    starts = sorted((address & ~1, name) for name, address in machine.functions.items())
    costs: Counter[str] = Counter()
    for (address, size), times in visits.items():
        count = _count_instructions(bytes(machine.image[address : address + size]), thumb)
        costs[starts[bisect(starts, (address + 1,)) - 1][1]] += count * times
    return costs


def trace(
    golden: Golden,
    core: str,
    kernels: str = "tuned",
    optimize: str | None = None,
    single_bank: bool = True,
    hop: int | None = None,
) -> Trace:
    """Of the first golden case, whose outputs must be right, or else of random inputs.

    The baseline's cycles and the published records are for the flash as a single bank.
    """
    program = compile_within(golden.graph, Options(core, kernels, optimize=optimize, hop=hop))
    thumb, inputs = core.startswith("cortex"), first_inputs(golden)
    machine = Machine(program, CORTEX_M4 if thumb else _RV32)
    for rows in program.hops_of(inputs[0]) if hop else inputs[:1]:
        machine.write_inputs([rows, *inputs[1:]])
        machine.invoke()
    stack = machine.stack_used()
    for index, expected in enumerate(golden.cases[0].outputs if golden.cases else ()):
        data = machine.cpu.mem_read(machine.call("arn_output", RAM, index), expected.nbytes)
        assert_close(np.frombuffer(data, expected.dtype), expected.ravel(), golden.atol)
    if core == "cortex-m4" and (sheet := find_board(BOARD).datasheet):
        chip = sheet.timing
        found = estimate(machine, chip.as_single_bank() if single_bank else chip, inputs)
        costs, stalls = found.by_function, found.stalls
    else:
        machine.write_inputs(inputs)
        costs, stalls = _instructions(machine, thumb), {}
    size, arena = machine.sizes, program.arena_bytes + MODEL_ROOM
    return Trace(costs, stalls, arena, stack, size.code, size.flash, program.graph.macs)
