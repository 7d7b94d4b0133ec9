"""The one interface through which a program is run, wherever that is."""

import math
import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from arenite.arrays import Array, from_bytes, to_bytes, type_name
from arenite.compiler.alignment import Span, align
from arenite.compiler.options import DEFAULTS
from arenite.compiler.passes.slide.steps import WINDOW_CLOCK
from arenite.compiler.program import Program
from arenite.errors import KernelError
from arenite.native import ffi, lib

Where = Literal["host", "emulator", "hardware"]


@dataclass(frozen=True)
class Transcript:
    """What the last invoke showed, besides its outputs. A figure that was not measured is 0."""

    log: str = ""
    stack_bytes: int = 0
    dynamic_peak: int = 0


def fast_start(program: Program) -> int:
    """A target has one RAM, in which the fast arena lies this far from the start of the arena."""
    return align(program.arena_bytes) + int(lib.ARN_FENCE_BYTES)


def fences(program: Program) -> list[Span]:
    """The guard bytes before, between and after the arenas, by their offsets from the first."""
    fence, end = int(lib.ARN_FENCE_BYTES), program.arena_bytes
    if not program.fast_arena_bytes:
        return [(-fence, 0), (end, end + fence)]
    fast_end = fast_start(program) + program.fast_arena_bytes
    return [(-fence, 0), (end, fast_start(program)), (fast_end, fast_end + fence)]


def fenced_bytes(program: Program) -> int:
    """The RAM that a target needs for the arenas and their fences."""
    spans = fences(program)
    return spans[-1][1] - spans[0][0]


class Target(ABC):
    """A place to run kernels, from `arenite.connect`. Close it, or use it in a `with`.

    `where`, `board`, `core` and `close` are public. The rest carries programs and tensors, with
    one program at a time.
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
    streamed: Array  # the value of a row-by-row input, which the target gets only band by band
    options = DEFAULTS  # the limits that it was opened with, and the user's kernels that run here

    def __str__(self) -> str:
        return f"{self.board} ({self.where})" if self.board else self.where

    @property
    def debugged(self) -> bool:
        return False

    def __enter__(self) -> "Target":
        return self

    def __exit__(self, *exception: object) -> None:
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
    def _transcript(self) -> Any: ...

    @abstractmethod
    def _resize(self, buffer: int, shape: dict[str, Any]) -> None: ...

    @abstractmethod
    def _slot(self, buffer: int) -> Any: ...

    @abstractmethod
    def dynamic_room(self, program: Program) -> int:
        """The bytes that it has for dynamic tensors, beside a program that reserves none."""

    def carry_over(self, program: Program) -> None:
        """Installs another build of the same model, with the variables that still suit it."""
        old = self.program.graph.variables
        values = {key: self._variable(t) for key, t in old.items() if t in self.program.buffer_of}
        self.install(program)
        for key, tensor in program.graph.variables.items():
            spec, value = program.graph.tensors[tensor], values.get(key)
            if value is None:
                continue
            if spec.stands_for is None:
                if spec.dynamic or spec.shape == value.shape:
                    self.write(tensor, value)
            elif program.graph.tensors[spec.stands_for].shape == value.shape:
                before = np.zeros(math.prod(spec.shape) - value.size, value.dtype)
                self.write(tensor, np.append(before, value).reshape(spec.shape))

    def _variable(self, tensor: int) -> Array | None:
        """Its value as the model has it. A pass may have made that the end of a longer one."""
        tensors, value = self.program.graph.tensors, self.read_if_set(tensor)
        declared = tensors[tensor].stands_for
        if value is None or declared is None:
            return value
        shape = tensors[declared].shape
        return value.ravel()[value.size - math.prod(shape) :].reshape(shape)

    @abstractmethod
    def fill_with_junk(self, pattern: int) -> None:
        """Overwrites the arenas, but for the state, and the guard bytes in and around them."""

    @abstractmethod
    def _write(self, buffer: int, data: bytes, offset: int = 0) -> None: ...

    @abstractmethod
    def _read(self, buffer: int, size: int, offset: int = 0) -> bytes: ...

    @abstractmethod
    def _invoke(
        self, subgraph: int, nodes: range, ticks: range, repeat: int, supervised: bool
    ) -> float: ...

    @abstractmethod
    def find_damage(self, spans: Sequence[Span], pattern: int) -> int | None:
        """The arena offset of the first byte in these spans that is no longer that junk."""

    def install(self, program: Program) -> None:
        """Loads a program, and has the target prepare what was left to it."""
        self.load(program)
        if program.layout.views:
            self.prepare()

    def transcript(self) -> Transcript:
        """Only users' kernels and dynamic tensors leave anything in it."""
        if not (self.program.folders or self.program.layout.heap):
            return Transcript()
        transcript = self._transcript()
        text = bytes(ffi.buffer(transcript.text))[: transcript.length].decode(errors="replace")
        cut = "...\n" if transcript.length == len(transcript.text) else ""
        return Transcript(text + cut, transcript.stack_bytes, transcript.dynamic_peak)

    def _is_streamed(self, tensor: int) -> bool:
        return self.program.options.stream_input and tensor == self.program.graph.main.inputs[0]

    def write(self, tensor: int, values: Array) -> None:
        """Strings are bytes objects. With --hop, input 0 may also be a whole window."""
        spec, buffer = self.program.graph.tensors[tensor], self.program.buffer_of[tensor]
        if self._is_window(tensor, values):
            values = self._slide_to_the_last_hop(tensor, values)
        if type_name(values) != spec.dtype or not (spec.dynamic or values.shape == spec.shape):
            raise ValueError(f"{values.dtype}{values.shape} is not {spec.dtype}{spec.shape}")
        if self._is_streamed(tensor):
            self.streamed = values
            return
        data = to_bytes(values)
        if spec.dynamic:
            self._resize(buffer, {"rank": values.ndim, "dims": values.shape, "bytes": len(data)})
        self._write(buffer, data)

    def _is_window(self, tensor: int, values: Array) -> bool:
        graph, source = self.program.graph, self.program.source
        slides = graph.sliding is not None and tensor == graph.main.inputs[0]
        return slides and values.shape == source.tensors[tensor].shape

    def _slide_to_the_last_hop(self, tensor: int, window: Array) -> Array:
        """The earlier steps need only fill the histories, so they end at the clock."""
        *earlier, last = self.program.hops_of(window)
        operators = [node.operator for node in self.program.graph.main.nodes]
        for rows in earlier:
            self.write(tensor, rows)
            try:
                self.invoke(0, range(operators.index(WINDOW_CLOCK) + 1))
            except KernelError as error:
                if getattr(error, "status", None) != "not_yet":
                    raise
        return last

    def write_inputs(self, inputs: Sequence[Array]) -> None:
        for tensor, values in zip(self.program.graph.main.inputs, inputs, strict=True):
            self.write(tensor, values)

    def read_if_set(self, tensor: int) -> Array | None:
        spec, buffer = self.program.graph.tensors[tensor], self.program.buffer_of[tensor]
        if self._is_streamed(tensor):
            return self.streamed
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

    # These three take an offset in the tensor's buffer, which may hold only some of its rows.

    def write_bytes(self, tensor: int, data: bytes, offset: int) -> None:
        self._write(self.program.buffer_of[tensor], data, offset)

    def read_bytes(self, tensor: int, size: int, offset: int) -> bytes:
        return self._read(self.program.buffer_of[tensor], size, offset)

    def checksum(self, tensor: int, size: int, offset: int) -> int:
        """The CRC-32 of those bytes."""
        return zlib.crc32(self.read_bytes(tensor, size, offset))

    def invoke(
        self,
        subgraph: int = 0,
        nodes: range | None = None,
        repeat: int = 1,
        supervised: bool = False,
        ticks: range = range(0),
    ) -> float:
        """Runs a subgraph or some of its nodes. Returns the seconds that one run took.

        With `ticks`, the nodes are stages of a chain, and run for only those. A row-by-row input is
        whatever its row buffer holds: `streaming.try_invoke` feeds it.
        """
        if nodes is None:
            nodes = range(len(self.program.graph.subgraphs[subgraph].nodes))
        return self._invoke(subgraph, nodes, ticks, repeat, supervised) / repeat
