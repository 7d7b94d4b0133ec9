"""Runs programs in this process, through cffi."""

import time
from collections.abc import Sequence
from typing import Any

from arenite.compiler.layout import Span
from arenite.compiler.program import Program
from arenite.cores import DEFAULT_CORE
from arenite.native import aligned_copy, ffi, lib
from arenite.targets.base import Target, Transcript


class HostTarget(Target):
    """Runs the very program that `core` would be given, on the portable intrinsics."""

    where = "host"

    def __init__(self, core: str = DEFAULT_CORE) -> None:
        self.core = core
        self._model = ffi.new("arn_model *")
        self._transcript, self._size = ffi.new("arn_transcript *"), ffi.new("uint32_t *")
        self._memory: list[Any] = []  # all that the model points to

    def close(self) -> None:
        self._model = ffi.new("arn_model *")
        self._memory = []

    def recover(self) -> None:
        self.close()

    def load(self, program: Program) -> None:
        self.program = program
        size, fence = program.layout.arena_bytes, lib.ARN_FENCE_BYTES
        data, pool = aligned_copy(program.data), ffi.new("uint8_t[]", size + 2 * fence)
        table = ffi.new("arn_kernel *[]", [kernel.pointer for kernel in program.kernels])
        self._memory = [data, pool, table]
        image = ffi.new("arn_image *", (data, len(data), table, len(table)))
        self._require("load", lib.arn_load(self._model, image, pool + fence, size))
        self._model.transcript = self._transcript
        self._model.supervisor = ffi.addressof(lib, "arn_invoke_sanitized")
        self.reset()

    def reset(self) -> None:
        self._require("reset", lib.arn_reset(self._model))

    def transcript(self) -> Transcript:
        self._transcript.dynamic_peak = lib.arn_dynamic_peak(self._model)
        return Transcript.of(self._transcript)

    def _resize(self, buffer: int, shape: dict[str, Any]) -> None:
        self._require("resize", lib.arn_resize(self._model, buffer, ffi.new("arn_shape *", shape)))

    def _slot(self, buffer: int) -> Any:
        return ffi.cast("arn_slot *", self._model.arena + self._model.buffers[buffer].offset)

    def prepare(self) -> None:
        self._require("prepare", lib.arn_prepare(self._model))

    def fill_with_junk(self, pattern: int) -> None:
        layout, fence = self.program.layout, lib.ARN_FENCE_BYTES
        for span in ((-fence, 0), (layout.state_bytes, layout.arena_bytes + fence)):
            lib.arn_junk_fill(self._model.arena, span, pattern)
        lib.arn_heap_use_junk(self._model, pattern)

    def _address(self, buffer: int) -> Any:
        return lib.arn_locate(self._model, buffer, self._size)

    def _write(self, buffer: int, data: bytes) -> None:
        ffi.memmove(self._address(buffer), data, len(data))

    def _read(self, buffer: int, size: int) -> bytes:
        data: bytes = ffi.buffer(self._address(buffer), size)[:]
        return data

    def _invoke(self, subgraph: int, nodes: range, repeat: int, supervised: bool) -> float:
        self._transcript.length = 0
        start = time.perf_counter()
        for _ in range(repeat):
            status = lib.arn_invoke_nodes(self._model, subgraph, nodes.start, len(nodes))
            self._require("invoke", status)
        return time.perf_counter() - start

    def _find_damage(self, spans: Sequence[Span], pattern: int) -> int | None:
        scans = ((lib.arn_junk_scan(self._model.arena, span, pattern), span[1]) for span in spans)
        return next((int(found) for found, end in scans if found != end), None)

    def _require(self, action: str, status: int) -> None:
        if status != lib.ARN_OK:
            failure = self._failure(action, self._model.error)
            self._model.error.status = lib.ARN_OK  # so that the next failure is recorded too
            raise failure
