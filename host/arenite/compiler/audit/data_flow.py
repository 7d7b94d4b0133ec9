"""Checks a finished program: no node may read bytes that nothing wrote, or that were overwritten.

It follows the program's own tables, as the runtime would, and tracks which tensor each part of the
arena holds. It shares no logic with the passes, the layout or the emitter, which it checks.
"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from arenite.compiler.audit.chains import Arena, Extent, Member, Run, follow
from arenite.compiler.options import Options
from arenite.compiler.program import Program
from arenite.errors import InternalError
from arenite.ir.graph import Node, Site
from arenite.kernels.binding import Prepared, stored_bytes
from arenite.native import ffi, lib

_SCRATCH = -1  # in place of a tensor
_COPIES = -(1 << 32)  # likewise, each different copy of weights has a number from here down
_FAST_START = 1 << 32  # the fast arena is followed as if it lay this far after the arena


Pairs = list[tuple[int, int]]  # a tensor, and the buffer that the program has for it


def audit(program: Program) -> None:
    """Raises InternalError."""
    for entry in program.harness.entries:
        _Audit(program).run_entry(entry, program.options)


def _allows(step: Prepared, lead: int) -> bool:
    """Whether the kernel's output may start that many bytes before its input."""
    if step.lead != lib.ARN_SAME_PLACE:
        return step.lead is not None and lead >= step.lead
    return lead == 0 or (lead > 0 and step.shift > 0 and lead % step.shift == 0)


def _extent(buffer: Any) -> Extent:
    start = _FAST_START if buffer.memory == lib.ARN_IN_FAST_ARENA else 0
    return Extent(start + buffer.offset, buffer.bytes)


def _last_before(places: Sequence[Run], offset: int) -> Run | None:
    count = bisect_left(places, offset, key=lambda held: held.start)
    return places[count - 1] if count else None


class _Audit:
    """In its methods, `first` is where a node's operands start in the program's table of those."""

    def __init__(self, program: Program) -> None:
        self.graph, self.steps = program.graph, program.schedule.steps
        self.states, self.bytes = program.schedule.states, ffi.from_buffer(program.data)
        # The indices of the kernels that run the stages of chains, and that copy weights.
        self.chained, self.fetching = (
            next((i for i, k in enumerate(program.kernels) if k.operator == operator), None)
            for operator in ("BANDS", "FETCH")
        )
        self.copies: dict[bytes, int] = {}  # the number of each
        header = ffi.cast("arn_header *", self.bytes)
        self.markers = ffi.cast("uint32_t *", header + 1)[0 : header.marker_count]
        tables = header.tables
        self.buffers, self.operands, self.nodes, self.subgraphs = (
            ffi.cast(f"{kind} *", self.bytes + tables[index].offset)
            for kind, index in (
                ("arn_buffer", lib.ARN_TABLE_BUFFERS),
                ("uint32_t", lib.ARN_TABLE_OPERANDS),
                ("arn_node", lib.ARN_TABLE_NODES),
                ("arn_subgraph", lib.ARN_TABLE_SUBGRAPHS),
            )
        )
        self.arena = Arena([])
        self.lasting: set[int] = set()  # dynamic inputs of the model, which no node frees
        self.site: Site | None = None
        self.expects_markers = program.harness.leaves_markers
        self.unmarked: list[Run] = []  # the inputs that the next invoke would trust, in order

    def fault(self, tensor: int, problem: str) -> InternalError:
        who = self.graph.node_label(self.site) if self.site else "the caller"
        what = "its scratch" if tensor <= _SCRATCH else f"tensor {self.graph.label(tensor)}"
        if tensor <= _COPIES:
            what = "the copy of its weights"
        return InternalError(f"in the compiled program, {who} {problem.format(what)}")

    # ---- The arena ----

    def place(self, tensor: int, buffer: int) -> Run | None:
        """None for a constant, and for a tensor with no bytes."""
        found, spec = self.buffers[buffer], self.graph.tensors[tensor] if tensor >= 0 else None
        if spec and spec.constant:
            return None
        size = 0 if found.memory == lib.ARN_IN_PROGRAM else found.bytes
        if spec and not spec.dynamic and size != stored_bytes(spec):
            raise self.fault(tensor, f"has {size} bytes of arena for {{}}")
        owner = self.graph.owner(tensor) if spec else tensor
        if spec and (spec.variable or spec.dynamic):
            self.require_in_arena([(tensor, buffer)])
        start = _extent(found).offset
        origin = start - (spec.part_at or 0) if spec else start
        return Run(start, start + size, owner, origin) if size else None

    def require_in_arena(self, pairs: Pairs) -> None:
        for tensor, buffer in pairs:
            if self.buffers[buffer].memory == lib.ARN_IN_FAST_ARENA:
                raise self.fault(tensor, "needs {} in the arena, and it is in the fast arena")

    def write(self, pairs: Pairs) -> None:
        for held in filter(None, (self.place(*pair) for pair in pairs)):
            for lost in self.arena.under(held):
                is_state = lost.tensor >= 0 and self.graph.tensors[lost.tensor].variable
                if is_state and not lost.agrees_with(held):
                    raise self.fault(lost.tensor, "overwrites {}, which is state")
            self.arena.write(held)

    def read(
        self, pairs: Pairs, problem: str = "reads {}, which is not set or was overwritten"
    ) -> None:
        for tensor, buffer in pairs:
            held = self.place(tensor, buffer)
            is_state = tensor >= 0 and self.graph.tensors[tensor].variable
            if held and not self.arena.holds(held) and not is_state:
                raise self.fault(tensor, problem)

    def copy(self, to: Pairs, source: Pairs) -> None:
        """As the runtime does it, which skips a pair that lacks either buffer."""
        for made, given in zip(to, source, strict=True):
            if made[1] and given[1]:
                self.read([given])
                self.write([made])
                if made[0] != given[0]:
                    self.read([given], "copies {} over itself")

    # ---- Copies of weights ----

    def copy_of(self, data: bytes, buffer: Any) -> Run:
        start, size = _extent(buffer)
        number = self.copies.setdefault(data, _COPIES - len(self.copies))
        return Run(start, start + size, number, start)

    def fetch(self, first: int) -> int:
        """Does what FETCH does for the node with those operands, and gives its own kernel."""
        at = self.buffers[self.operands[first - 1]].offset
        params = ffi.cast("arn_fetch_params *", self.bytes + at)
        to = self.buffers[self.operands[first + params.operand]]
        if to.memory != lib.ARN_IN_FAST_ARENA:
            raise self.fault(_COPIES, "has {} outside the fast arena")
        self.arena.write(self.copy_of(ffi.buffer(self.bytes + params.source, to.bytes)[:], to))
        return int(params.kernel)

    def check_copies(self, site: Site) -> None:
        """Once a node has run, each constant that it took from RAM must still be whole there."""
        node, step = self.graph.node_at(site), self.steps[site]
        first = self.entry(site).operands
        constants = [(step.weights, self.operands[first + lib.ARN_OPERAND_WEIGHTS])]
        for tensor, buffer in self.pairs(step.reads(node), first + lib.ARN_OPERAND_INPUTS):
            if (spec := self.graph.tensors[tensor]).constant:
                constants.append((spec.data or b"", buffer))
        for data, buffer in constants:
            found = self.buffers[buffer]
            in_ram = found.memory != lib.ARN_IN_PROGRAM
            if in_ram and not self.arena.holds(self.copy_of(data, found)):
                self.site = site
                raise self.fault(_COPIES, "reads {}, which is not set or was overwritten")

    # ---- The program ----

    def entry(self, site: Site) -> Any:
        """A node's arn_node."""
        return self.nodes[self.subgraphs[site[0]].first_node + site[1]]

    def pairs(self, tensors: Sequence[Any], first: int) -> Pairs:
        return [(t, self.operands[first + i]) for i, t in enumerate(tensors) if t is not None]

    def ends(self, index: int) -> tuple[Pairs, Pairs]:
        subgraph, first = self.graph.subgraphs[index], self.subgraphs[index].operands
        return (
            self.pairs(subgraph.inputs, first),
            self.pairs(subgraph.outputs, first + len(subgraph.inputs)),
        )

    def run_entry(self, index: int, options: Options) -> None:
        for site, node in self.graph.nodes.items():
            first = self.entry(site).operands
            operands = [*self.steps[site].reads(node), *node.outputs]
            used = self.pairs([self.states.get(site)], first + lib.ARN_OPERAND_STATE)
            used += self.pairs(operands, first + lib.ARN_OPERAND_INPUTS)
            self.write([pair for pair in used if self.graph.tensors[pair[0]].variable])
        inputs, outputs = self.ends(index)
        self.require_in_arena([*inputs, *outputs])
        if options.stream_input:
            inputs = inputs[1:]
        self.lasting = {tensor for tensor, _ in inputs}
        if self.expects_markers:
            self.unmarked = self.without_markers(inputs)
        self.write(inputs)
        self.read(inputs)
        self.run(index)
        self.site = None
        self.read([*outputs, *inputs] if options.keep_inputs else outputs)
        self.check_markers(inputs, outputs)

    def without_markers(self, inputs: Pairs) -> list[Run]:
        markers = sorted(self.markers)
        return [
            held
            for held in sorted(filter(None, (self.place(*pair) for pair in inputs)))
            if bisect_left(markers, held.start) == bisect_left(markers, held.end)
        ]

    def spare_unmarked(self, written: Pairs) -> None:
        for held in filter(None, (self.place(*pair) for pair in written)):
            if (lost := _last_before(self.unmarked, held.end)) and held.start < lost.end:
                raise self.fault(lost.tensor, "overwrites {}, an input that has no marker")

    def check_markers(self, inputs: Pairs, outputs: Pairs) -> None:
        """A marker must lie in an input, which the firmware writes, and outside every output."""
        written, kept = (
            sorted(filter(None, (self.place(*pair) for pair in pairs)))
            for pairs in (inputs, outputs)
        )
        for start in self.markers:
            end = start + lib.ARN_MARKER_BYTES
            if (held := _last_before(kept, end)) and start < held.end:
                raise self.fault(held.tensor, "finds a marker in {}")
            if not (held := _last_before(written, start + 1)) or held.end < end:
                raise InternalError(f"the marker at arena offset {start} is in no input")

    def run(self, index: int) -> None:
        caller = self.site
        for position, node in enumerate(self.graph.subgraphs[index].nodes):
            self.site, step = (index, position), self.steps[index, position]
            entry = self.entry(self.site)
            first = entry.operands
            kernel = self.fetch(first) if entry.kernel == self.fetching else entry.kernel
            if kernel == self.chained:
                self.chain(index, position)
                continue
            inputs = self.pairs(step.reads(node), first + lib.ARN_OPERAND_INPUTS)
            outputs = self.pairs(node.outputs, first + lib.ARN_OPERAND_INPUTS + len(node.inputs))
            params = self.buffers[self.operands[first + lib.ARN_OPERAND_PARAMS]]
            if node.operator == "MOVE_ROWS" and params.memory == lib.ARN_IN_PROGRAM:
                self.require_in_arena([*inputs, *outputs])
                self.check_moves(node, self.bytes + params.offset, outputs)
            if step.kernel.pointer.prepare and not step.deferred:
                self.compute(node, step, inputs, outputs, first)
                self.check_copies((index, position))
                continue
            flow = ffi.cast("arn_flow_params *", self.bytes + params.offset)
            if step.deferred:
                self.compute(node, step, inputs, outputs, first)
            elif node.operator == "WHILE":
                self.loop(flow, inputs, outputs)
            elif node.operator == "IF":
                self.branch(flow, inputs, outputs)
            elif node.operator == "CALL_ONCE":
                self.call(flow.first, [], [])
            elif inputs:
                self.copy(outputs, inputs)
            self.free(node, flow.spent, first)
        self.site = caller

    def compute(
        self, node: Node, step: Prepared, inputs: Pairs, outputs: Pairs, first: int
    ) -> None:
        made = [*outputs, (_SCRATCH, self.operands[first + lib.ARN_OPERAND_SCRATCH])]
        self.read(inputs)
        # A join or a split that lies over its input leaves those bytes as they are.
        self.spare_unmarked(made[-1:] if step.has(lib.ARN_JOINS | lib.ARN_SPLITS) else made)
        if step.has(lib.ARN_JOINS | lib.ARN_SPLITS) and not (step.deferred or step.kernel.folder):
            inputs = self.still_needed(step.report.traits, inputs, outputs)
        elif step.lead is not None and inputs and inputs[0][0] == node.inputs[0]:
            source, result = self.place(*inputs[0]), self.place(*outputs[0])
            lead = source and result and source.start - result.start
            if lead is not None and _allows(step, lead):
                self.write(made[1:])
                self.read(inputs[:1], "writes over {} while it reads it")
                inputs = inputs[1:]
        self.write(made)
        self.read(inputs, "writes over {} while it reads it")
        self.read(made, "has two uses for the memory of {}")

    def check_moves(self, node: Node, params: Any, outputs: Pairs) -> None:
        """Those of a window that slides must fill each output, and write no byte of it twice."""
        # A move_rows_params is three words, and then five for each move.
        _, blocks, count = ffi.cast("uint32_t *", params)[0:3]
        moves = ffi.cast("uint32_t(*)[5]", params + 12)[0:count]
        for operand, (tensor, buffer) in enumerate(outputs, len(node.inputs)):
            runs = sorted((to, to + size) for _, _, target, to, size in moves if target == operand)
            starts, ends = [start for start, _ in runs], [end for _, end in runs]
            if [*starts, self.buffers[buffer].bytes // blocks] != [0, *ends]:
                raise self.fault(tensor, "does not set each row of {} once")

    def still_needed(self, traits: int, inputs: Pairs, outputs: Pairs) -> Pairs:
        """Of a join or a split, the inputs that it does not copy in time, as it goes forwards."""
        joins, offset, harmed = traits & lib.ARN_JOINS, 0, set()
        (whole,), parts = (outputs, inputs) if joins else (inputs, outputs)
        for part in parts:
            one, all_ = self.place(*part), self.place(*whole)
            if one and all_:
                in_place = traits & lib.ARN_ONE_TURN and one.start == all_.start + offset
                behind = one.end >= all_.end if joins else one.start <= all_.start
                apart = one.end <= all_.start or one.start >= all_.end
                if not (in_place or behind or apart):
                    harmed.add(part if joins else whole)
            offset += stored_bytes(self.graph.tensors[part[0]])
        return [pair for pair in inputs if pair in harmed]

    def member(self, index: int, position: int) -> Member:
        node, step = self.graph.subgraphs[index].nodes[position], self.steps[index, position]
        first = self.entry((index, position)).operands
        params, scratch, _, _, *buffers = (
            _extent(self.buffers[self.operands[first + i]])
            for i in range(lib.ARN_OPERAND_INPUTS + len(node.inputs) + 1)
        )
        operands = [
            None if t is None or self.graph.tensors[t].constant else (self.graph.owner(t), buffer)
            for t, buffer in zip((*step.reads(node), *node.outputs), buffers, strict=True)
        ]
        end = scratch.offset + scratch.bytes
        return Member(
            ffi.cast("arn_stage *", self.bytes + params.offset),
            operands,
            Run(scratch.offset, end, _SCRATCH - 1 - position, 0) if scratch.bytes else None,
            step.kernel.variant.startswith("running"),
            step.lead,
        )

    def chain(self, index: int, last: int) -> None:
        """Its last node runs it."""
        stage = self.member(index, last).stage
        if not stage.ticks:
            return
        first = stage.first_node - self.subgraphs[index].first_node
        members = [self.member(index, i) for i in range(first, first + stage.stages)]

        def fault(member: int, tensor: int, problem: str) -> InternalError:
            self.site = index, first + member
            return self.fault(tensor, problem)

        follow(members, self.arena, fault)
        for position in range(first, first + stage.stages):
            self.check_copies((index, position))

    def free(self, node: Node, spent: int, first: int) -> None:
        freed = [tensor if spent >> i & 1 else None for i, tensor in enumerate(node.inputs)]
        for tensor, buffer in self.pairs(freed, first + lib.ARN_OPERAND_INPUTS):
            spec, held = self.graph.tensors[tensor], self.place(tensor, buffer)
            kept = spec.variable or tensor in self.lasting
            if held and spec.dynamic and not kept and self.arena.holds(held):
                self.arena.write(held._replace(tensor=_SCRATCH))

    def call(self, index: int, arguments: Pairs, results: Pairs | None) -> Pairs:
        inputs, outputs = self.ends(index)
        self.copy(inputs, arguments)
        self.run(index)
        if results is not None:
            self.copy(results, outputs)
        return outputs

    def loop(self, flow: Any, inputs: Pairs, state: Pairs) -> None:
        """A subgraph reads only what it is given, so each round is like the first if the state is
        whole at the end of that."""
        self.copy(state, inputs)
        self.read(self.call(flow.first, state, None) + state)
        given, made = self.ends(flow.second)
        for (before, _), (after, buffer) in zip(given, made, strict=True):
            if not buffer and before != after:
                raise self.fault(after, "does not hand on {}")
        self.call(flow.second, state, state)
        self.read(state)

    def branch(self, flow: Any, inputs: Pairs, outputs: Pairs) -> None:
        self.read(inputs[:1])
        before = list(self.arena.runs)
        self.call(flow.first, inputs[1:], outputs)
        after_first, self.arena = set(self.arena.runs), Arena(before)
        self.call(flow.second, inputs[1:], outputs)
        self.arena = Arena([run for run in self.arena.runs if run in after_first])
