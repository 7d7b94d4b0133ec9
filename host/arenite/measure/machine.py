"""A model that is linked as a product would link it, and run under the unicorn emulator."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import arm_const

from arenite.arrays import Array, blank, to_bytes
from arenite.compiler.alignment import align
from arenite.compiler.program import Program
from arenite.deploy.toolchains.cross import Sizes, link_model, sizes
from arenite.errors import KernelError
from arenite.native import interruptibly

RAM = 0x2000_0000  # which starts with the arn_model
MODEL_ROOM = 128  # the bytes that are set aside for the arn_model, before the arena
STACK_BYTES = 1 << 16
_STOP, _NO_ROWS = 0x100, 0x200  # below the code
_PAGE = 1 << 12
_SECONDS = 300
_PAINT = b"\xa5"  # of the stack, until it is used


class Cpu(NamedTuple):
    architecture: int
    mode: int
    model: int | None
    registers: tuple[int, ...]  # the stack pointer, the return address, and three arguments
    code_bit: int  # of the address of a function
    return_zero: bytes  # a function that does so


CORTEX_M4 = Cpu(
    unicorn.UC_ARCH_ARM,
    unicorn.UC_MODE_THUMB,
    arm_const.UC_CPU_ARM_CORTEX_M4,
    tuple(getattr(arm_const, f"UC_ARM_REG_{name}") for name in ("SP", "LR", "R0", "R1", "R2")),
    1,
    bytes.fromhex("0020 7047"),
)
# It also runs the code of smaller cores. These have instructions that it lacks.
_LATER_CORES = {
    "cortex-m7": CORTEX_M4._replace(model=arm_const.UC_CPU_ARM_CORTEX_M7),
    "cortex-m33": CORTEX_M4._replace(model=arm_const.UC_CPU_ARM_CORTEX_M33),
}


class Executable(NamedTuple):
    """Linked code, which has a `model_init`."""

    image: bytes  # the memory from address 0
    functions: dict[str, int]  # their addresses
    sizes: Sizes

    @staticmethod
    def read(elf: Path) -> "Executable":
        with elf.open("rb") as file:
            parsed: Any = ELFFile(file)
            segments = [(s["p_vaddr"], s.data()) for s in parsed.iter_segments("PT_LOAD")]
            symbols = parsed.get_section_by_name(".symtab").iter_symbols()
            found = {s.name: s["st_value"] for s in symbols if s["st_info"]["type"] == "STT_FUNC"}
        image = bytearray(max(start + len(data) for start, data in segments))
        for start, data in segments:
            image[start : start + len(data)] = data
        return Executable(bytes(image), found, sizes(elf))


class Machine:
    """Raises ToolchainError without a cross compiler, and KernelError if the model does not run."""

    def __init__(
        self, program: Program, cpu: Cpu | None = None, linked: Executable | None = None
    ) -> None:
        cpu = cpu or _LATER_CORES.get(program.options.core, CORTEX_M4)
        if linked is None:
            with tempfile.TemporaryDirectory() as folder:
                linked = Executable.read(link_model(program, program.options.core, Path(folder)))
        self.program, self._kind = program, cpu
        self.functions, self.sizes = linked.functions, linked.sizes
        self.image = bytearray(linked.image.ljust(_in_pages(len(linked.image) + 4), b"\0"))
        self.image[_NO_ROWS : _NO_ROWS + len(cpu.return_zero)] = cpu.return_zero
        self.cpu: Any = unicorn.Uc(cpu.architecture, cpu.mode)
        if cpu.model is not None:
            self.cpu.ctl_set_cpu_model(cpu.model)
        self.fast_ram = RAM + MODEL_ROOM + align(program.arena_bytes)  # with the stack
        self.stack_top = RAM + _in_pages(MODEL_ROOM + program.total_arena_bytes + STACK_BYTES)
        self.cpu.mem_map(0, len(self.image))
        self.cpu.mem_map(RAM, self.stack_top - RAM)
        self.cpu.mem_write(0, bytes(self.image))
        self.cpu.mem_write(self.stack_top - STACK_BYTES, _PAINT * STACK_BYTES)
        self._require("model_init", RAM, RAM + MODEL_ROOM, program.total_arena_bytes)
        self._fill_the_window()

    def _fill_the_window(self) -> None:
        """So that each later invoke of a model with --hop is a whole step."""
        graph = self.program.graph
        specs = [graph.tensors[tensor] for tensor in graph.main.inputs]
        for _ in range(1, graph.sliding.steps if graph.sliding else 0):
            self.write_inputs([blank(spec.shape, spec.dtype) for spec in specs])
            self.call("arn_invoke", RAM)

    def stack_used(self) -> int:
        """The most bytes that any call has taken so far."""
        return len(self.cpu.mem_read(self.stack_top - STACK_BYTES, STACK_BYTES).lstrip(_PAINT))

    def call(self, function: str, *arguments: int) -> int:
        values = (self.stack_top, _STOP + self._kind.code_bit, *arguments)
        for register, value in zip(self._kind.registers, values, strict=False):
            self.cpu.reg_write(register, value)
        start = partial(self.cpu.emu_start, self.functions[function], _STOP, _SECONDS * 10**6)
        try:
            interruptibly(start, self.cpu.emu_stop)
        except unicorn.UcError as error:
            raise KernelError(f"{function} faulted under unicorn: {error}.") from None
        if self.cpu.query(unicorn.UC_QUERY_TIMEOUT):
            raise KernelError(f"{function} took over {_SECONDS} s under unicorn.")
        return int(self.cpu.reg_read(self._kind.registers[2]))

    def _require(self, function: str, *arguments: int) -> None:
        if status := self.call(function, *arguments):
            raise KernelError(f"{function} returned status {status} under unicorn.")

    def write_inputs(self, inputs: Sequence[Array]) -> None:
        """A row-by-row input is left out, so its rows are whatever the arena holds."""
        for index, values in enumerate(inputs):
            if index == 0 and self.program.options.stream_input:
                continue
            if index == 0 and self.program.options.hop:
                values = self.program.hops_of(values)[-1]
            if not (address := self.call("arn_input", RAM, index)):
                raise KernelError(f"input {index} has no fixed size, so it cannot be traced.")
            self.cpu.mem_write(address, to_bytes(values))

    def invoke(self) -> None:
        if self.program.options.stream_input:
            self._require("arn_invoke_rows", RAM, _NO_ROWS + self._kind.code_bit, 0)
        else:
            self._require("arn_invoke", RAM)


def _in_pages(size: int) -> int:
    return -(-size // _PAGE) * _PAGE
