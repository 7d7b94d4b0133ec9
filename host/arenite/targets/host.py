"""Runs programs in this process, through cffi."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from arenite.chips.cores import DEFAULT_CORE
from arenite.compiler.alignment import Span
from arenite.compiler.hard_limits import operand_bytes
from arenite.compiler.program import Program
from arenite.native import aligned_copy, ffi, interruptibly, lib
from arenite.targets.base import Target, fast_start, fenced_bytes, fences
from arenite.targets.deadlines import most_cycles
from arenite.targets.failures import failure, timeout_error

_DYNAMIC_BYTES = 16 << 20
_BRIEF_WORK = 10**7  # operations, which take a small part of a second
_OWN_KERNEL_SECONDS, _SLOWEST_HZ = 60, 10**9  # for the default deadline of a user's kernel


class HostTarget(Target):
    """Runs the very program that `core` would be given, on the portable intrinsics."""

    where = "host"

    def __init__(self, core: str = DEFAULT_CORE, timeout: float | None = None) -> None:
        self.core, self.timeout = core, timeout
        self._size = ffi.new("uint32_t *")
        self.close()

    def close(self) -> None:
        self._model, self._run = ffi.new("arn_model *"), ffi.new("arn_stoppable *")
        self._memory: list[Any] = []  # all that the model points to

    def recover(self) -> None:
        self.close()

    def dynamic_room(self, program: Program) -> int:
        return _DYNAMIC_BYTES

    def load(self, program: Program) -> None:
        self.program = program
        size, fence = program.layout.arena_bytes, lib.ARN_FENCE_BYTES
        data, pool = aligned_copy(program.data), ffi.new("uint8_t[]", fenced_bytes(program))
        table = ffi.new("arn_kernel *[]", [kernel.pointer for kernel in program.kernels])
        caller = ffi.new("arn_caller *", {"transcript": ffi.addressof(self._run, "transcript")})
        self._memory = [data, pool, table, program, self._run, caller]
        image = ffi.new("arn_image *", (data, len(data), table, len(table)))
        self._require("load", lib.arn_load(self._model, image, pool + fence, size))
        fast = pool + fence + fast_start(program)
        self._require("load", lib.arn_set_fast_arena(self._model, fast, program.fast_arena_bytes))
        self._model.caller = caller
        self._model.supervisor = ffi.addressof(lib, "arn_invoke_stoppable")
        self._brief = _is_brief(program) and self.timeout is None
        self.reset()

    def reset(self) -> None:
        self._require("reset", lib.arn_reset(self._model))

    def _transcript(self) -> Any:
        self._run.transcript.dynamic_peak = lib.arn_dynamic_peak(self._model)
        return self._run.transcript

    def _resize(self, buffer: int, shape: dict[str, Any]) -> None:
        self._require("resize", lib.arn_resize(self._model, buffer, ffi.new("arn_shape *", shape)))

    def _slot(self, buffer: int) -> Any:
        return ffi.cast("arn_slot *", self._model.arena + self._model.buffers[buffer].offset)

    def prepare(self) -> None:
        self._require("prepare", lib.arn_prepare(self._model))

    def fill_with_junk(self, pattern: int) -> None:
        layout, (before, *_, (_, end)) = self.program.layout, fences(self.program)
        for span in (before, (layout.state_bytes, end), *layout.guards):
            lib.arn_junk_fill(self._model.arena, span, pattern)
        lib.arn_heap_use_junk(self._model, pattern)

    def _address(self, buffer: int) -> Any:
        return ffi.cast("uint8_t *", lib.arn_locate(self._model, buffer, self._size))

    def _write(self, buffer: int, data: bytes, offset: int = 0) -> None:
        ffi.memmove(self._address(buffer) + offset, data, len(data))

    def _read(self, buffer: int, size: int, offset: int = 0) -> bytes:
        data: bytes = ffi.buffer(self._address(buffer) + offset, size)[:]
        return data

    def _invoke(
        self, subgraph: int, nodes: range, ticks: range, repeat: int, supervised: bool
    ) -> float:
        self._run.transcript.length = 0
        model = self._model
        call = partial(lib.arn_invoke_nodes, model, subgraph, nodes.start, len(nodes))
        if ticks:
            call = partial(
                lib.arn_invoke_stages, model, nodes.start, len(nodes), ticks.start, len(ticks)
            )

        def work() -> tuple[int, float]:
            status, start = lib.ARN_OK, time.perf_counter()
            for _ in range(repeat):
                status = status or call()
            return status, time.perf_counter() - start

        status, seconds = work() if self._brief else self._interruptibly(work, repeat)
        self._require("invoke", status)
        return seconds

    def _interruptibly(
        self, work: Callable[[], tuple[int, float]], repeat: int
    ) -> tuple[int, float]:
        allowed = self.timeout or math.inf
        if self.timeout is None and self.program.folders and not self.program.graph.has_loops:
            allowed = _OWN_KERNEL_SECONDS + most_cycles(self.program) / _SLOWEST_HZ

        def holding(memory: object) -> tuple[int, float]:
            """A kernel that never returns keeps the memory, and the target starts afresh."""
            return work()

        def stop() -> None:
            self._run.stop = 1

        try:
            return interruptibly(partial(holding, self._memory), stop, allowed * repeat)
        except BaseException as error:
            self.close()
            self.install(self.program)
            if isinstance(error, TimeoutError):
                raise timeout_error(allowed) from None
            raise

    def find_damage(self, spans: Sequence[Span], pattern: int) -> int | None:
        scans = ((lib.arn_junk_scan(self._model.arena, span, pattern), span[1]) for span in spans)
        return next((int(found) for found, end in scans if found != end), None)

    def _require(self, action: str, status: int) -> None:
        if status != lib.ARN_OK:
            lib.arn_fail(ffi.addressof(self._model, "error"), status, 0, 0)
            error = failure(self, action, self._model.error)
            self._model.error.status = lib.ARN_OK  # so that the next failure is recorded too
            raise error


def _is_brief(program: Program) -> bool:
    """Whether an invoke surely ends too soon for anyone to want to interrupt it."""
    nodes = program.graph.nodes.values()
    unknown = any(
        step.deferred and step.report.traits & (lib.ARN_WEIGHTED | lib.ARN_WINDOWED)
        for step in program.steps
    )
    work = sum(node.report.work + operand_bytes(program.graph.tensors, node) for node in nodes)
    return work < _BRIEF_WORK and not (unknown or program.folders or program.graph.has_loops)
