"""Writes the program's bytes, in the format of micro/arenite/abi/program.h."""

import zlib
from collections.abc import Sequence

import numpy as np

from arenite.compiler.kernels import Kernel, Prepared, shape_fields
from arenite.compiler.layout import Layout, Span
from arenite.compiler.plan import align
from arenite.graph import Graph, Node, Quantization
from arenite.native import ffi, lib, pack


def seal(program: bytes) -> bytes:
    """The program with its checksum made right."""
    at, start = (ffi.offsetof("arn_header", field) for field in ("checksum", "bytes"))
    return program[:at] + zlib.crc32(program[start:]).to_bytes(4, "little") + program[start:]


class Emitter:
    """After `finish`, `kernels` is the program's kernel list and `buffer_of` maps its tensors."""

    def __init__(self, graph: Graph, steps: Sequence[Prepared], layout: Layout) -> None:
        self.graph, self.steps, self.layout = graph, steps, layout
        self.kernels: list[Kernel] = list(dict.fromkeys(step.kernel for step in steps))
        self.buffer_of: dict[int, int] = {}
        self._body = bytearray(align(ffi.sizeof("arn_header")))
        self._offset_of: dict[bytes, int] = {}  # equal constants are stored once
        self._buffers = [pack("arn_buffer")]  # ARN_NO_BUFFER
        self._operands: list[int] = []

    def finish(self) -> bytes:
        main, views = self.graph.main, self.layout.views
        nodes = [self._node(index, node) for index, node in enumerate(main.nodes)]
        subgraph = pack(
            "arn_subgraph",
            node_count=len(nodes),
            operands=self._list([self._tensor(t) for t in (*main.inputs, *main.outputs)]),
            input_count=len(main.inputs),
            output_count=len(main.outputs),
        )
        kernels = [
            pack("arn_kernel_ref", name=self._constant(f"{k.name}\0".encode()), layout=k.layout)
            for k in self.kernels
        ]
        views_buffer = self._in_arena(views) if views else lib.ARN_NO_BUFFER
        tables = {
            lib.ARN_TABLE_BUFFERS: self._buffers,
            lib.ARN_TABLE_OPERANDS: [index.to_bytes(4, "little") for index in self._operands],
            lib.ARN_TABLE_NODES: nodes,
            lib.ARN_TABLE_SUBGRAPHS: [subgraph],
            lib.ARN_TABLE_KERNELS: kernels,
        }
        places = [(self._store(b"".join(rows)), len(rows)) for _, rows in sorted(tables.items())]
        header = pack(
            "arn_header",
            magic=lib.ARN_PROGRAM_MAGIC,
            format=lib.ARN_PROGRAM_FORMAT,
            bytes=len(self._body),
            arena_bytes=self.layout.arena_bytes,
            state_bytes=self.layout.state_bytes,
            views=views_buffer,
            tables=places,
        )
        return seal(header + self._body[len(header) :])

    def _store(self, data: bytes) -> int:
        if data not in self._offset_of:
            self._offset_of[data] = len(self._body)
            self._body += data.ljust(align(len(data)), b"\0")
        return self._offset_of[data]

    def _buffer(self, storage: int, offset: int, size: int, description: int) -> int:
        fields = {"storage": storage, "offset": offset, "bytes": size, "description": description}
        self._buffers.append(pack("arn_buffer", **fields))
        return len(self._buffers) - 1

    def _constant(self, data: bytes, description: int = 0) -> int:
        if not data and not description:
            return int(lib.ARN_NO_BUFFER)
        return self._buffer(lib.ARN_IN_PROGRAM, self._store(data), len(data), description)

    def _in_arena(self, span: Span, description: int = 0) -> int:
        return self._buffer(lib.ARN_IN_ARENA, span[0], span[1] - span[0], description)

    def _list(self, buffers: list[int]) -> int:
        self._operands += buffers
        return len(self._operands) - len(buffers)

    def _description(self, tensor: int) -> int:
        spec = self.graph.tensors[tensor]
        quantization = spec.quantization or Quantization((), ())
        record = pack(
            "arn_description",
            **shape_fields(tensor, spec),
            scales=self._constant(np.array(quantization.scales, "<f4").tobytes()),
            zero_points=self._constant(np.array(quantization.zero_points, "<i8").tobytes()),
        )
        return self._constant(record)

    def _tensor(self, tensor: int | None) -> int:
        if tensor is None:
            return int(lib.ARN_NO_BUFFER)
        if tensor not in self.buffer_of:
            data = self.graph.tensors[tensor].data
            description = self._description(tensor) if self.layout.views else 0
            self.buffer_of[tensor] = (
                self._in_arena(self.layout.tensors[tensor], description)
                if data is None
                else self._constant(data, description)
            )
        return self.buffer_of[tensor]

    def _node(self, index: int, node: Node) -> bytes:
        step, scratch = self.steps[index], self.layout.scratch[index]
        if self.layout.views:
            params, options = self._in_arena(self.layout.params[index]), node.options
            inputs = node.inputs
        else:
            params, options = self._constant(step.params), b""
            inputs = tuple(None if step.absorbed >> i & 1 else t for i, t in enumerate(node.inputs))
        operands = [
            params,
            self._in_arena(scratch) if step.scratch_bytes else lib.ARN_NO_BUFFER,
            self._constant(options),
            *map(self._tensor, (*inputs, *node.outputs)),
        ]
        return pack(
            "arn_node",
            kernel=self.kernels.index(step.kernel),
            operands=self._list(operands),
            input_count=len(node.inputs),
            output_count=len(node.outputs),
        )
