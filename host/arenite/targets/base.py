"""The one interface through which a program is run, wherever that is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from types import TracebackType
from typing import Any, Literal

import numpy as np

from arenite.arrays import Array
from arenite.compiler.layout import Span
from arenite.compiler.messages import node_label, prepare_error
from arenite.compiler.program import Program
from arenite.errors import Error, KernelError
from arenite.native import STATUS_NAMES, lib

Where = Literal["host", "emulator", "hardware"]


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
    program: Program

    def __str__(self) -> str:
        return f"{self.board} ({self.where})" if self.board else self.where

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
    def fill_with_junk(self, pattern: int) -> None:
        """Overwrites the arena, but for its state, and the fences around it."""

    @abstractmethod
    def _write(self, buffer: int, data: bytes) -> None: ...

    @abstractmethod
    def _read(self, buffer: int, size: int) -> bytes: ...

    @abstractmethod
    def _invoke(self, subgraph: int, nodes: range, repeat: int) -> float: ...

    @abstractmethod
    def _find_damage(self, spans: Sequence[Span], pattern: int) -> int | None: ...

    def install(self, program: Program) -> None:
        """Loads a program, and has the target prepare what was left to it."""
        self.load(program)
        if program.layout.views:
            self.prepare()

    def write(self, tensor: int, values: Array) -> None:
        spec = self.program.graph.tensors[tensor]
        if values.dtype != np.dtype(spec.dtype) or values.shape != spec.shape:
            raise ValueError(f"{values.dtype}{values.shape} is not {spec.dtype}{spec.shape}")
        self._write(self.program.buffer_of[tensor], values.tobytes())

    def read(self, tensor: int) -> Array:
        spec = self.program.graph.tensors[tensor]
        data = self._read(self.program.buffer_of[tensor], spec.nbytes)
        return np.frombuffer(bytearray(data), spec.dtype).reshape(spec.shape)

    def invoke(self, subgraph: int = 0, nodes: range | None = None, repeat: int = 1) -> float:
        """Runs a subgraph or some of its nodes. Returns the seconds that one run took."""
        if nodes is None:
            nodes = range(len(self.program.graph.subgraphs[subgraph].nodes))
        return self._invoke(subgraph, nodes, repeat) / repeat

    def run(self, inputs: Sequence[Array], pattern: int) -> tuple[list[Array], float]:
        """One inference in an arena full of junk, with the guards checked afterwards."""
        main = self.program.graph.main
        self.fill_with_junk(pattern)
        for tensor, values in zip(main.inputs, inputs, strict=True):
            self.write(tensor, values)
        seconds = self.invoke()
        self._check_guards(pattern)
        return [self.read(tensor) for tensor in main.outputs], seconds

    def _check_guards(self, pattern: int) -> None:
        program, fence = self.program, lib.ARN_FENCE_BYTES
        end = program.layout.arena_bytes
        damage = self._find_damage(
            [*program.layout.guards, (-fence, 0), (end, end + fence)], pattern
        )
        if damage is None:
            return
        buffers = {f"tensor {program.graph.label(t)}": s for t, s in program.layout.tensors.items()}
        scratch = enumerate(program.layout.scratch)
        buffers |= {f"the scratch of op {i}": span for i, span in scratch if span[0] < span[1]}
        distance, side = min(
            (start - damage, f"before the start of {name}")
            if damage < start
            else (damage - stop + 1, f"past the end of {name}")
            for name, (start, stop) in buffers.items()
        )
        who = program.variants[0] if len(program.variants) == 1 else "A kernel"
        raise KernelError(f"{who} wrote outside its buffers, {distance} byte(s) {side}.")

    def _failure(self, action: str, error: Any) -> Error:
        """The exception for an arn_error."""
        if action == "prepare" and error.status >= lib.ARN_INPUT_COUNT:
            return prepare_error(self.program.graph, error.node, error)
        status = STATUS_NAMES.get(error.status, error.status)
        node = f" in {node_label(self.program.graph, error.node)}" if error.node >= 0 else ""
        values = f" (found {error.found}, needed {error.needed})" if error.needed else ""
        return KernelError(f"{action} failed on {self}{node}: {status}{values}.")
