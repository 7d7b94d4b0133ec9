"""Writes the program's bytes, in the format of micro/arenite/abi/program.h."""

import math
import zlib
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from arenite.compiler.alignment import Span, align
from arenite.compiler.infer.control_flow import OPERATORS, callees
from arenite.compiler.memory.allocation import Allocation
from arenite.compiler.memory.usage import largest_constant
from arenite.compiler.options import Harness, Options
from arenite.compiler.program import Program
from arenite.compiler.schedule.band_params import stage_params
from arenite.ir.graph import TYPES, Graph, Node, Quantization, Site, TensorSpec
from arenite.kernels.binding import Kernel, options_for, shape_fields, variants
from arenite.native import ffi, lib, pack

# Long blocks start where a read of a wide flash does, if the program itself does.
FLASH_LINE_BYTES, _LONG_BYTES = 16, 1024


def seal(program: bytes) -> bytes:
    """The program with its checksum made right."""
    at, start = (ffi.offsetof("arn_header", field) for field in ("checksum", "bytes"))
    return program[:at] + zlib.crc32(program[start:]).to_bytes(4, "little") + program[start:]


def _encoding(spec: TensorSpec) -> bytes:
    found = spec.quantization or Quantization((), ())
    scale, zero_point = 0.0, len(found.scales)
    if len(found.scales) == 1 and abs(found.zero_points[0]) < 2**31:
        scale, zero_point = found.scales[0], found.zero_points[0]
    return pack(
        "arn_encoding",
        type=TYPES.index(spec.dtype),
        count=0 if spec.dynamic else math.prod(spec.shape),
        scale=scale,
        zero_point=zero_point,
    )


def emit(source: Graph, allocation: Allocation, options: Options, harness: Harness) -> Program:
    emitter = Emitter(allocation, options, harness.entries)
    return Program(
        allocation.schedule,
        allocation.layout,
        emitter.finish(),
        source,
        tuple(emitter.kernels),
        emitter.buffer_of,
        emitter.node_bytes,
        options,
        harness,
    )


class Emitter:
    def __init__(self, allocation: Allocation, options: Options, entries: Sequence[int]) -> None:
        schedule, layout = allocation.schedule, allocation.layout
        graph, steps = schedule.graph, schedule.steps
        self.graph, self.steps, self.layout, self.options = graph, steps, layout, options
        self._entries, self._chains, self._states = entries, schedule.chained, schedule.states
        # The kernels that stand in for some nodes' own, and call those.
        self._outer = {s: variants("DEFER", "dynamic")[0] for s, p in steps.items() if p.deferred}
        self._outer |= dict.fromkeys(self._chains, variants("BANDS", "chain")[0])
        needed = (k for s, p in steps.items() for k in (p.kernel, self._outer.get(s, p.kernel)))
        self._fetch = variants("FETCH", "weights") if layout.fast.copies else []
        self._firsts = [*accumulate((len(sub.nodes) for sub in graph.subgraphs), initial=0)]
        self.kernels: list[Kernel] = list(dict.fromkeys([*options.linked, *needed, *self._fetch]))
        on_the_heap = [s for s, p in steps.items() if p.deferred or p.kernel.variant == "dynamic"]
        self._beginnings = {  # of each entry, the first node that uses the heap
            min((s for s in on_the_heap if s[0] == e), default=None) for e in entries
        }
        self._bodies = {callees(n)[1] for n in graph.nodes.values() if n.operator == "WHILE"}
        self.buffer_of: dict[int, int] = {}
        self.node_bytes: dict[Site, int] = {}
        start = bytes(ffi.sizeof("arn_header")) + np.array(layout.markers, "<u4").tobytes()
        self._body = bytearray(start.ljust(align(len(start)), b"\0"))
        self._offset_of: dict[bytes, int] = {}  # equal constants are stored once
        self._buffers = {pack("arn_buffer"): int(lib.ARN_NO_BUFFER)}  # and so are equal rows
        self._operands: list[int] = []

    def finish(self) -> bytes:
        layout = self.layout
        nodes = []
        for site, node in self.graph.nodes.items():
            before = self._bytes_so_far()
            nodes.append(self._node(site, node))
            self.node_bytes[site] = self._bytes_so_far() - before + len(nodes[-1])
        subgraphs = [self._subgraph(index) for index in range(len(self.graph.subgraphs))]
        initial = self._constant(self._initial_state())
        ends = (*self.graph.main.inputs, *self.graph.main.outputs)
        encodings = self._constant(b"".join(_encoding(self.graph.tensors[t]) for t in ends))
        kernels = [
            pack("arn_kernel_ref", name=self._constant(f"{k.name}\0".encode()), layout=k.layout)
            for k in self.kernels
        ]
        views, heap = (self._in_arena(span) if span else 0 for span in (layout.views, layout.heap))
        tables = {
            lib.ARN_TABLE_BUFFERS: list(self._buffers),
            lib.ARN_TABLE_OPERANDS: [index.to_bytes(4, "little") for index in self._operands],
            lib.ARN_TABLE_NODES: nodes,
            lib.ARN_TABLE_SUBGRAPHS: subgraphs,
            lib.ARN_TABLE_KERNELS: kernels,
        }
        places = [(self._store(b"".join(rows)), len(rows)) for _, rows in sorted(tables.items())]
        header = pack(
            "arn_header",
            magic=lib.ARN_PROGRAM_MAGIC,
            format=lib.ARN_PROGRAM_FORMAT,
            bytes=len(self._body),
            arena_bytes=self.layout.arena_bytes,
            fast_arena_bytes=self.layout.fast.arena_bytes,
            state_bytes=self.layout.state_bytes,
            views=views,
            heap=heap,
            initial=initial,
            reset_bytes=layout.reset_bytes,
            tables=places,
            encodings=encodings,
            marker_count=len(layout.markers),
            tagged=layout.tagged,
        )
        return seal(header + self._body[len(header) :])

    def _bytes_so_far(self) -> int:
        buffers = len(self._buffers) * ffi.sizeof("arn_buffer")
        return len(self._body) + int(buffers) + 4 * len(self._operands)

    def _store(self, data: bytes) -> int:
        if data not in self._offset_of:
            if len(data) >= _LONG_BYTES:
                self._body += bytes(-len(self._body) % FLASH_LINE_BYTES)
            self._offset_of[data] = len(self._body)
            self._body += data.ljust(align(len(data)), b"\0")
        return self._offset_of[data]

    def _buffer(self, memory: int, offset: int, size: int, description: int) -> int:
        fields = {"memory": memory, "offset": offset, "bytes": size, "description": description}
        return self._buffers.setdefault(pack("arn_buffer", **fields), len(self._buffers))

    def _constant(self, data: bytes, description: int = 0) -> int:
        if not data and not description:
            return int(lib.ARN_NO_BUFFER)
        return self._buffer(lib.ARN_IN_PROGRAM, self._store(data), len(data), description)

    def _in_arena(self, span: Span, description: int = 0) -> int:
        return self._buffer(lib.ARN_IN_ARENA, span[0], span[1] - span[0], description)

    def _in_fast_arena(self, span: Span, description: int = 0) -> int:
        return self._buffer(lib.ARN_IN_FAST_ARENA, span[0], span[1] - span[0], description)

    def _scratch(self, site: Site) -> int:
        if not self.steps[site].scratch_bytes:
            return int(lib.ARN_NO_BUFFER)
        if site in self.layout.fast.scratch:
            return self._in_fast_arena(self.layout.fast.scratch[site])
        return self._in_arena(self.layout.scratch[site])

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
            spec = self.graph.tensors[tensor]
            description = self._description(tensor) if self.layout.views or self.layout.heap else 0
            if spec.constant:
                self.buffer_of[tensor] = self._constant(spec.data or b"", description)
            elif span := self.layout.fast.tensors.get(tensor):
                self.buffer_of[tensor] = self._in_fast_arena(span, description)
            else:
                start, end = self.layout.tensors[tensor]
                memory = lib.ARN_IN_HEAP if spec.dynamic else lib.ARN_IN_ARENA
                self.buffer_of[tensor] = self._buffer(memory, start, end - start, description)
        return self.buffer_of[tensor]

    def _initial_state(self) -> bytes:
        """Variables start at their own data, or else at their zero point."""
        state = bytearray(self.layout.reset_bytes)
        for tensor, (start, end) in self.layout.tensors.items():
            spec = self.graph.tensors[tensor]
            if spec.variable and spec.view_of is None and not spec.dynamic and start < end:
                zeros = np.full(spec.shape, spec.zero_point).astype(spec.dtype)
                state[start:end] = spec.data or zeros.tobytes()
        return bytes(state).rstrip(b"\0")

    def _owners(self, tensors: Sequence[int | None]) -> set[int]:
        """To read a view is to read the tensor whose memory it shares."""
        return {self.graph.owner(tensor) for tensor in tensors if tensor is not None}

    def _subgraph(self, index: int) -> bytes:
        """What a callee ignores, or a loop's body hands back unchanged, is not copied."""
        subgraph = self.graph.subgraphs[index]
        inputs: list[int | None] = list(subgraph.inputs)
        outputs: list[int | None] = list(subgraph.outputs)
        if index in self._bodies:
            outputs = [
                None if made == given else made for given, made in zip(inputs, outputs, strict=True)
            ]
        if index not in self._entries:
            used = self._owners([*outputs, *(t for node in subgraph.nodes for t in node.inputs)])
            inputs = [tensor if tensor in used else None for tensor in inputs]
        if index == 0 and self.options.stream_input:
            inputs[0] = None
        return pack(
            "arn_subgraph",
            first_node=self._firsts[index],
            node_count=len(subgraph.nodes),
            operands=self._list([self._tensor(tensor) for tensor in (*inputs, *outputs)]),
            input_count=len(inputs),
            output_count=len(outputs),
        )

    def _flow_params(self, site: Site, node: Node) -> bytes:
        step = self.steps[site]
        # A deferred node names its own kernel, and a call names its subgraphs.
        named = [self.kernels.index(step.kernel)] if step.deferred else callees(node)
        first, second = [*named, 0, 0][:2]
        keeps = node.operator == "ASSIGN_VARIABLE" and self.graph.tensors[node.outputs[0]].dynamic
        return pack(
            "arn_flow_params",
            first=first,
            second=second,
            limit=self.options.max_iterations,
            begins=site in self._beginnings,
            spent=self.layout.spent[site],
            keeps=keeps,
        )

    def _node(self, site: Site, node: Node) -> bytes:
        step, inputs = self.steps[site], node.inputs
        options_or_weights = b"" if node.operator in OPERATORS else options_for(step.kernel, node)
        if site in self.layout.params:
            params = self._in_arena(self.layout.params[site])
        elif step.deferred or node.operator in OPERATORS:
            params = self._constant(self._flow_params(site, node))
        else:
            block = step.params
            if chain := self._chains.get(site):
                first = self._firsts[chain.subgraph] + chain.first
                kernel = self.kernels.index(step.kernel)
                block = stage_params(chain, site[1], step, kernel, self._store(block), first)
            params, inputs = self._constant(block), step.reads(node)
            options_or_weights = step.weights
        operands = [
            params,
            self._scratch(site),
            self._tensor(self._states.get(site)),
            self._constant(options_or_weights),
            *map(self._tensor, (*inputs, *node.outputs)),
        ]
        kernel = self.kernels.index(self._outer.get(site, step.kernel))
        if copy := self.layout.fast.copies.get(site):
            operand, weights = largest_constant(self.graph, node, step)
            operands[operand] = self._in_fast_arena(copy)
            fetch = pack(
                "arn_fetch_params", kernel=kernel, operand=operand, source=self._store(weights)
            )
            self._list([self._constant(fetch)])
            kernel = self.kernels.index(self._fetch[0])
        return pack(
            "arn_node",
            kernel=kernel,
            operands=self._list(operands),
            input_count=len(node.inputs),
            output_count=len(node.outputs),
        )
