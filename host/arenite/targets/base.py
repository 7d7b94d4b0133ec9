"""The one interface through which a program is run, wherever that is."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import TracebackType
from typing import Any, Literal

from arenite.arrays import Array, from_bytes, to_bytes, type_name
from arenite.compiler.kernels import Kernel
from arenite.compiler.layout import Span
from arenite.compiler.messages import prepare_error
from arenite.compiler.options import MAX_ITERATIONS, Options
from arenite.compiler.program import Program, compile_graph
from arenite.errors import Error, KernelError
from arenite.graph import Graph
from arenite.native import STATUS_NAMES, ffi, lib

Where = Literal["host", "emulator", "hardware"]


_HOST_DYNAMIC_BYTES = 16 << 20
_ARM_SAVED = [*(f"r{n}" for n in range(4, 12)), *(f"s{n}" for n in range(16, 32))]


@dataclass(frozen=True)
class Transcript:
    """What the last invoke showed, besides its outputs. A figure that was not measured is 0."""

    log: str = ""
    stack_bytes: int = 0
    dynamic_peak: int = 0

    @staticmethod
    def of(struct: Any) -> "Transcript":
        text = bytes(ffi.buffer(struct.text))[: struct.length].decode(errors="replace")
        cut = "...\n" if struct.length == len(struct.text) else ""
        return Transcript(text + cut, struct.stack_bytes, struct.dynamic_peak)


class RunError(KernelError):
    """A node failed as it ran. `status` is the name of its arn_status."""

    status = ""


class Target(ABC):
    """A place to run kernels, from `arenite.connect`. Close it, or use it in a `with`.

    `where`, `board`, `core` and `close` are public. The rest is how arenite drives it, with one
    program at a time.
    """

    where: Where
    board: str | None = None
    core: str
    build_id: str | None = None
    compiler: str | None = None
    retries = 0  # frames sent again so far
    clock_hz: int | None = None
    counts_instructions = False  # if so, a nanosecond of its time is one instruction
    prefer_flash = False  # for a program that would also fit in RAM
    weights_in = "ram"  # or "flash": where the loaded program is
    program: Program
    own_kernels: tuple[Kernel, ...] = ()  # the user's, of those that can run here
    dynamic_bytes: int | None = None  # by default, as much as there is room for
    max_iterations = MAX_ITERATIONS

    def __str__(self) -> str:
        return f"{self.board} ({self.where})" if self.board else self.where

    @property
    def debugged(self) -> bool:
        return False

    def __enter__(self) -> "Target":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None:
        """Releases the port, and stops the emulator if there is one."""

    @abstractmethod
    def recover(self) -> None:
        """Makes it usable again after a LinkError, with no program, or raises another."""

    @abstractmethod
    def load(self, program: Program) -> None:
        """Replaces the program. Its state is fresh."""

    @abstractmethod
    def prepare(self) -> None:
        """Prepares the nodes that were left to the target. Raises PrepareError."""

    @abstractmethod
    def reset(self) -> None:
        """Returns variables to their first values, and unsets dynamic tensors."""

    @abstractmethod
    def transcript(self) -> Transcript: ...

    @abstractmethod
    def _resize(self, buffer: int, shape: dict[str, Any]) -> None: ...

    @abstractmethod
    def _slot(self, buffer: int) -> Any: ...

    def _room(self, program: Program) -> int:
        """For dynamic tensors, given a program that has none."""
        return _HOST_DYNAMIC_BYTES

    def compile(self, graph: Graph, **options: Any) -> Program:
        """For this target's core, kernels and memory."""
        chosen = Options(
            self.core,
            own=self.own_kernels,
            max_iterations=self.max_iterations,
            dynamic_bytes=self.dynamic_bytes or 0,
        )
        chosen = replace(chosen, **options)
        program = compile_graph(graph, chosen)
        if program.layout.heap and self.dynamic_bytes is None and "dynamic_bytes" not in options:
            return compile_graph(graph, replace(chosen, dynamic_bytes=self._room(program)))
        return program

    def carry_over(self, program: Program) -> None:
        """Installs another build of the same model, with the variables that still suit it."""
        old = self.program.variables
        values = {key: self.read_if_set(t) for key, t in old.items() if t in self.program.buffer_of}
        self.install(program)
        for key, tensor in program.variables.items():
            spec, value = program.graph.tensors[tensor], values.get(key)
            if value is not None and (spec.dynamic or spec.shape == value.shape):
                self.write(tensor, value)

    @abstractmethod
    def fill_with_junk(self, pattern: int) -> None:
        """Overwrites the arena, but for its state, and the fences around it."""

    @abstractmethod
    def _write(self, buffer: int, data: bytes) -> None: ...

    @abstractmethod
    def _read(self, buffer: int, size: int) -> bytes: ...

    @abstractmethod
    def _invoke(self, subgraph: int, nodes: range, repeat: int, supervised: bool) -> float: ...

    @abstractmethod
    def _find_damage(self, spans: Sequence[Span], pattern: int) -> int | None: ...

    def install(self, program: Program) -> None:
        """Loads a program, and has the target prepare what was left to it."""
        self.load(program)
        if program.layout.views:
            self.prepare()

    def write(self, tensor: int, values: Array) -> None:
        """Strings are bytes objects."""
        spec, buffer = self.program.graph.tensors[tensor], self.program.buffer_of[tensor]
        if type_name(values) != spec.dtype or not (spec.dynamic or values.shape == spec.shape):
            raise ValueError(f"{values.dtype}{values.shape} is not {spec.dtype}{spec.shape}")
        data = to_bytes(values)
        if spec.dynamic:
            self._resize(buffer, {"rank": values.ndim, "dims": values.shape, "bytes": len(data)})
        self._write(buffer, data)

    def read_if_set(self, tensor: int) -> Array | None:
        spec, buffer = self.program.graph.tensors[tensor], self.program.buffer_of[tensor]
        shape, size = spec.shape, len(spec.data) if spec.data else spec.nbytes
        if spec.dynamic:
            slot = self._slot(buffer)
            if not slot.offset:
                return None
            shape, size = tuple(slot.shape.dims[0 : slot.shape.rank]), slot.shape.bytes
        return from_bytes(self._read(buffer, size), spec.dtype, shape)

    def read(self, tensor: int) -> Array:
        values = self.read_if_set(tensor)
        if values is None:
            raise KernelError(f"tensor {self.program.graph.label(tensor)} has no value.")
        return values

    def checksum(self, tensor: int) -> int:
        """The CRC-32 of its bytes."""
        return zlib.crc32(to_bytes(self.read(tensor)))

    def invoke(
        self,
        subgraph: int = 0,
        nodes: range | None = None,
        repeat: int = 1,
        supervised: bool = False,
    ) -> float:
        """Runs a subgraph or some of its nodes. Returns the seconds that one run took."""
        if nodes is None:
            nodes = range(len(self.program.graph.subgraphs[subgraph].nodes))
        return self._invoke(subgraph, nodes, repeat, supervised) / repeat

    def run(self, inputs: Sequence[Array], pattern: int) -> tuple[list[Array], float]:
        """One inference in an arena full of junk, with the guards checked afterwards."""
        main = self.program.graph.main
        self.fill_with_junk(pattern)
        for tensor, values in zip(main.inputs, inputs, strict=True):
            self.write(tensor, values)
        seconds = self.invoke(supervised=self.where == "host" or bool(self.program.folders))
        self._check_guards(pattern)
        return [self.read(tensor) for tensor in main.outputs], seconds

    @property
    def suspect(self) -> str:
        """The kernels to name when one of the program's has broken its contract."""
        kernels = self.program.kernels
        return " or ".join(kernel.name for kernel in [k for k in kernels if k.folder] or kernels)

    def _check_guards(self, pattern: int) -> None:
        program, fence = self.program, lib.ARN_FENCE_BYTES
        end = program.layout.arena_bytes
        damage = self._find_damage(
            [*program.layout.guards, (-fence, 0), (end, end + fence)], pattern
        )
        if damage is None:
            return
        buffers = {f"tensor {program.graph.label(t)}": s for t, s in program.layout.tensors.items()}
        scratch = program.layout.scratch.items()
        buffers |= {f"the scratch of {program.graph.node_label(s)}": span for s, span in scratch}
        distance, side = min(
            (start - damage, f"before the start of {name}")
            if damage < start
            else (damage - stop + 1, f"past the end of {name}")
            for name, (start, stop) in buffers.items()
        )
        raise KernelError(f"{self.suspect} wrote outside its buffers, {distance} byte(s) {side}.")

    def _failure(self, action: str, error: Any) -> Error:
        """The exception for an arn_error."""
        status = STATUS_NAMES.get(error.status, str(error.status))
        if error.node >= 0 and status == "broke_convention":
            saved = [f"s{n}" for n in range(12)] if self.core.startswith("rv") else _ARM_SAVED
            message = (
                f"{self.program.variants[error.node]} changed {saved[error.found]}, which the "
                "calling convention says that it must preserve."
            )
        elif error.node >= 0:
            graph = self.program.graph
            refusal = prepare_error(graph, list(graph.nodes)[error.node], error)
            if action == "prepare":
                return refusal
            message = str(refusal)
        elif status == "dynamic_full":
            message = (
                f"an input needs {error.needed} bytes of the arena's dynamic part, which has "
                f"{error.found}. Raise dynamic-bytes."
            )
        else:
            values = f" (found {error.found}, needed {error.needed})" if error.needed else ""
            message = f"{action} failed on {self}: {status}{values}."
        failure = RunError(message)
        failure.status = status
        return failure
