"""Decides what is in the arena and for how long, and has it planned."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from arenite import limits
from arenite.compiler.arena_plan import Block, align, plan
from arenite.compiler.budget import require_at_most
from arenite.compiler.control_flow import callees
from arenite.compiler.kernels import Prepared, stored_bytes
from arenite.compiler.options import DYNAMIC_BYTES, Harness, Options
from arenite.graph import Graph, Site
from arenite.native import ffi, lib

Span = tuple[int, int]  # start and end


@dataclass(frozen=True)
class Layout:
    """Arena offsets. The state comes first: variables, nodes' own state, the slots of dynamic
    tensors, their heap, and the parameters that the target prepares itself."""

    arena_bytes: int
    state_bytes: int
    reset_bytes: int  # the part of the state that a reset rewrites
    tensors: dict[int, Span]  # for a dynamic one, its slot
    heap: Span | None
    scratch: dict[Site, Span]
    params: dict[Site, Span]  # of the nodes that the target prepares once
    views: Span | None  # arn_prepare's working space
    guards: tuple[Span, ...]  # what lies between the buffers of a guarded layout
    spent: dict[Site, int]  # one bit for each dynamic input that no later node reads
    times: dict[Site, int]  # the step at which each node ends
    lives: dict[int, tuple[int, int]]  # the first and last step of each tensor outside the state


class _Timeline:
    """Numbers the nodes in the order that they run. A call's own tensors last all through it."""

    def __init__(self, graph: Graph, options: Options, harness: Harness) -> None:
        self.graph, self.now = graph, 0
        self.first: dict[int, int] = {}
        self.last: dict[int, int] = {}
        self.ends: dict[Site, int] = {}
        entries = [graph.subgraphs[entry] for entry in harness.entries]
        kept = [t for e in entries for t in e.inputs] if options.keep_inputs else []
        if len(entries) > 1:  # which may run in any order
            kept = [tensor for entry in entries for tensor in (*entry.inputs, *entry.outputs)]
        self._touch(kept)
        for entry in harness.entries:
            self._run(entry)
        self._touch([*kept, *(self.first if harness.keep_all else ())])

    def _touch(self, tensors: Sequence[int]) -> None:
        self.now += 1
        for tensor in map(self.graph.owner, tensors):
            self.first.setdefault(tensor, self.now)
            self.last[tensor] = self.now

    def _run(self, index: int) -> None:
        subgraph = self.graph.subgraphs[index]
        self._touch(subgraph.inputs)
        for position, node in enumerate(subgraph.nodes):
            self._touch(node.tensors if node.state is None else (*node.tensors, node.state))
            for callee in callees(node):
                self._run(callee)
                self._touch(node.tensors)
            self.ends[index, position] = self.now
        self._touch(subgraph.outputs)


def _in_a_row(sizes: Sequence[int], start: int = 0, gap: int = 0) -> list[Span]:
    offsets = accumulate((align(size + gap) for size in sizes), initial=start + align(gap))
    return [(offset, offset + size) for offset, size in zip(offsets, sizes, strict=False)]


def _between(spans: Sequence[Span]) -> tuple[Span, ...]:
    return tuple((end, start) for (_, end), (start, _) in pairwise(spans) if end < start)


def lay_out(
    graph: Graph, steps: Mapping[Site, Prepared], options: Options, harness: Harness
) -> Layout:
    time, nodes = _Timeline(graph, options, harness), graph.nodes
    specs = {
        tensor: graph.tensors[tensor] for tensor in time.first if not graph.tensors[tensor].constant
    }
    lasting = {
        t: ffi.sizeof("arn_slot") if s.dynamic else stored_bytes(s)
        for t, s in specs.items()
        if s.dynamic or s.variable
    }
    header = ffi.sizeof("arn_heap") * any(spec.dynamic for spec in specs.values())
    once = [
        s
        for s, step in steps.items()
        if harness.on_target and step.kernel.pointer.prepare and not step.deferred
    ]
    widest = max((len(nodes[site].inputs) + len(nodes[site].outputs) for site in once), default=0)
    room = DYNAMIC_BYTES if options.dynamic_bytes is None else options.dynamic_bytes
    *state, (state_end, _) = _in_a_row(
        [*lasting.values(), 0], gap=harness.guard_bytes * bool(lasting)
    )
    heap, *params, views = _in_a_row(
        [
            header and header + align(room),
            *(len(steps[s].params) for s in once),
            widest * lib.ARN_VIEW_BYTES,
        ],
        state_end,
    )
    state_bytes = align(views[1])

    blocks = {
        t: Block(stored_bytes(s), time.first[t], time.last[t])
        for t, s in specs.items()
        if t not in lasting
    }
    position = {tensor: index for index, tensor in enumerate(blocks)}
    for site, step in steps.items():
        node = nodes[site]
        if step.lead is None or node.outputs[0] not in blocks:
            continue
        source, *others = (None if t is None else graph.owner(t) for t in node.inputs)
        if source in blocks and source not in others and blocks[source].last == time.ends[site]:
            result = node.outputs[0]
            blocks[result] = replace(blocks[result], over=position[source], lead=step.lead)
    scratch = {
        s: Block(p.scratch_bytes, time.ends[s], time.ends[s])
        for s, p in steps.items()
        if p.scratch_bytes
    }
    every = [*blocks.values(), *scratch.values()]
    if harness.guard_bytes or harness.keep_all:  # nothing is shared
        spans = _in_a_row([block.size for block in every], state_bytes, harness.guard_bytes)
    else:
        spans = [
            (state_bytes + at, state_bytes + at + b.size)
            for at, b in zip(plan(every), every, strict=True)
        ]
    guards = (
        _between([(0, 0), *state, (state_end, state_bytes), *spans]) if harness.guard_bytes else ()
    )
    arena_bytes = max(1, state_bytes, *(end for _, end in spans))  # C has no empty arrays
    require_at_most("bytes of arena", arena_bytes, limits.MEMORY_BYTES)

    placed = dict(zip(lasting, state, strict=False)) | dict(zip(blocks, spans, strict=False))

    def spent(site: Site) -> int:
        inputs = enumerate(nodes[site].inputs[:32])
        return sum(
            1 << i
            for i, t in inputs
            if t is not None and t in lasting and time.last[t] == time.ends[site]
        )

    return Layout(
        arena_bytes,
        state_bytes,
        reset_bytes=heap[0] + header,
        tensors={
            t: placed[o] for t in range(len(graph.tensors)) if (o := graph.owner(t)) in placed
        },
        heap=heap if header else None,
        scratch=dict(zip(scratch, spans[len(blocks) :], strict=True)),
        params=dict(zip(once, params, strict=True)),
        views=views if once else None,
        guards=guards,
        spent={site: spent(site) for site in steps},
        times=time.ends,
        lives={tensor: (block.first, block.last) for tensor, block in blocks.items()},
    )
