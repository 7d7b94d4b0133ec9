"""Decides what is in the arena and for how long, and has it placed."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from arenite import limits
from arenite.compiler.alignment import Span, align
from arenite.compiler.hard_limits import require_at_most
from arenite.compiler.memory.fast_arena import FastArena, Ranking, take_fast_arena
from arenite.compiler.memory.markers import Placement, place_with_markers
from arenite.compiler.memory.placement import Block, Overlap, place
from arenite.compiler.memory.ram import Life, Ram, between, in_a_row, with_views
from arenite.compiler.options import DYNAMIC_BYTES, Harness, Options
from arenite.compiler.schedule.lifetimes import Sharing, Timeline, sharings
from arenite.compiler.schedule.result import Schedule
from arenite.compiler.schedule.timetable import Chain, Stage, in_place
from arenite.ir.graph import Graph, Site
from arenite.kernels.binding import stored_bytes
from arenite.native import ffi, lib


@dataclass(frozen=True, kw_only=True)
class Layout(Ram):
    """The arena. The state comes first: its tag, variables, nodes' own state, the slots of
    dynamic tensors, their heap, and the parameters that the target prepares itself."""

    reset_bytes: int  # the part of the state that a reset rewrites
    heap: Span | None
    params: dict[Site, Span]  # of the nodes that the target prepares once
    views: Span | None  # arn_prepare's working space
    spent: dict[Site, int]  # one bit for each dynamic input that no later node reads
    chains: tuple[Chain, ...]
    tagged: bool  # whether the state starts with a word that says whose it is
    markers: tuple[int, ...]  # one in each input that is overwritten
    fast: FastArena  # which is empty without --fast-arena


def lay_out(schedule: Schedule, options: Options, harness: Harness) -> Layout:
    layout = _lay_out(schedule, options, harness, Ranking.BY_USE)
    fits = options.max_arena is None or layout.arena_bytes <= options.max_arena
    if fits or not options.fast_arena:
        return layout
    leaner = _lay_out(schedule, options, harness, Ranking.BY_SIZE)
    return min(layout, leaner, key=lambda found: found.arena_bytes)


def whole_inputs(graph: Graph, options: Options) -> set[int]:
    """The tensors that own the memory of the model's inputs, but for one that comes row by row."""
    inputs = graph.main.inputs[1:] if options.stream_input else graph.main.inputs
    return set(map(graph.owner, inputs))


def _lay_out(schedule: Schedule, options: Options, harness: Harness, ranking: Ranking) -> Layout:
    graph, nodes = schedule.graph, schedule.graph.nodes
    time = Timeline(graph, options, harness, schedule.states)
    specs = {t: graph.tensors[t] for t in time.first if not graph.tensors[t].constant}
    lasting = {
        tensor: ffi.sizeof("arn_slot") if spec.dynamic else stored_bytes(spec)
        for tensor, spec in specs.items()
        if spec.dynamic or spec.variable
    }
    marked = harness.leaves_markers
    tagged = marked and any(lasting.values())
    *state, (state_end, _) = in_a_row(
        [*lasting.values(), 0],
        start=lib.ARN_ALIGNMENT if tagged else 0,
        gap=harness.guard_bytes if lasting else 0,
    )

    heap_header = heap_bytes = 0
    if any(spec.dynamic for spec in specs.values()):
        heap_header = ffi.sizeof("arn_heap")
        dynamic_bytes = DYNAMIC_BYTES if options.dynamic_bytes is None else options.dynamic_bytes
        heap_bytes = heap_header + align(dynamic_bytes)
    prepared_once = {
        site: len(step.params)
        for site, step in schedule.steps.items()
        if harness.on_target and step.kernel.pointer.prepare and not step.deferred
    }
    widest = max((len(nodes[s].inputs) + len(nodes[s].outputs) for s in prepared_once), default=0)
    heap, *params, views = in_a_row(
        [heap_bytes, *prepared_once.values(), widest * lib.ARN_VIEW_BYTES], state_end
    )
    state_bytes = align(views[1])

    lives = {t: (time.first[t], time.last[t]) for t in specs if t not in lasting}
    blocks, scratch = _blocks(schedule, lives, time.ends)
    fast, blocks, scratch = take_fast_arena(
        schedule, blocks, scratch, time.ends, options, harness, ranking
    )
    every, markers = [*blocks.values(), *scratch.values()], list[int]()
    if not harness.shares_memory:
        row = in_a_row([block.size for block in every], 0, harness.guard_bytes)
        placement = Placement(every, [start for start, _ in row])
    elif marked:
        inputs, outputs = whole_inputs(graph, options), set(map(graph.owner, graph.main.outputs))
        placement, markers = place_with_markers(
            every,
            {index for index, tensor in enumerate(blocks) if tensor in inputs},
            {index for index, tensor in enumerate(blocks) if tensor in outputs},
        )
    else:
        placement = Placement(every, place(every))
    spans = [
        (state_bytes + offset, state_bytes + offset + block.size)
        for offset, block in zip(placement.offsets, every, strict=True)
    ]
    arena_bytes = max(1, state_bytes, *(end for _, end in spans))  # C has no empty arrays
    require_at_most("bytes of arena", arena_bytes, limits.MEMORY_BYTES)
    placed = dict(zip(lasting, state, strict=True)) | dict(zip(blocks, spans, strict=False))
    in_order = [(0, 0), *state, (state_end, state_bytes), *spans]

    def spent(site: Site) -> int:
        inputs = enumerate(nodes[site].inputs[:32])
        return sum(1 << i for i, t in inputs if t in lasting and time.last[t] == time.ends[site])

    return Layout(
        arena_bytes=arena_bytes,
        state_bytes=state_bytes,
        reset_bytes=heap[0] + heap_header,
        tensors=with_views(graph, placed),
        heap=heap if heap_bytes else None,
        scratch=dict(zip(scratch, spans[len(blocks) :], strict=True)),
        params=dict(zip(prepared_once, params, strict=True)),
        views=views if prepared_once else None,
        guards=between(in_order) if harness.guard_bytes else (),
        spent={site: spent(site) for site in nodes},
        times=time.ends,
        lives={t: (b.first, b.last) for t, b in zip(blocks, placement.blocks, strict=False)},
        scratch_lives={site: (block.first, block.last) for site, block in scratch.items()},
        chains=schedule.chains,
        tagged=tagged,
        markers=tuple(state_bytes + offset for offset in markers),
        fast=fast,
    )


def _blocks(
    schedule: Schedule, lives: Mapping[int, Life], times: Mapping[Site, int]
) -> tuple[dict[int, Block], dict[Site, Block]]:
    """For the tensors that take turns, and for each node's scratch. A chain's stages run again and
    again, so what one band leaves for another lasts all through the chain."""
    graph, steps, nodes = schedule.graph, schedule.steps, schedule.graph.nodes
    blocks = {t: Block(stored_bytes(graph.tensors[t]), *life) for t, life in lives.items()}
    scratch = {
        site: Block(step.scratch_bytes, times[site], times[site])
        for site, step in steps.items()
        if step.scratch_bytes
    }
    position = {tensor: index for index, tensor in enumerate(blocks)}
    overlaps = defaultdict[int, list[Overlap]](list)

    def allow(sharing: Sharing, unchanged: bool = False, shift: int = 0) -> None:
        output, source, lead, exact = sharing
        overlap = Overlap(position[source], lead)
        if exact:
            overlap = Overlap(position[source], lead, exact, unchanged, shift)
        overlaps[output].append(overlap)

    for chain in schedule.chains:
        if chain.overlap:
            allow(Sharing(*chain.overlap))
        first, last = times[chain.sites[0]], times[chain.sites[-1]]
        for site, stage in zip(chain.sites, chain.stages, strict=True):
            if stage.sweep.accumulates:
                scratch[site] = replace(scratch[site], first=first, last=last)
            sharing = _band_sharing(chain, stage, steps[site].lead)
            if sharing and lives[sharing.source][1] == times[site]:
                allow(sharing)
            for tensor in (t for t in stage.operands if t is not None and t in blocks):
                block, rows = blocks[tensor], chain.buffers.get(tensor)
                if not rows or rows.lasting:
                    block = replace(
                        block, first=min(block.first, first), last=max(block.last, last)
                    )
                blocks[tensor] = replace(block, size=rows.bytes) if rows else block
    chained = schedule.chained
    for site, node in nodes.items():
        if site not in chained:
            owners = map(graph.owner, node.tensors)
            spent = {t for t in owners if t in lives and lives[t][1] == times[site]}
            for sharing in sharings(graph, node, steps[site], spent.__contains__):
                allow(sharing, node.has(lib.ARN_JOINS | lib.ARN_SPLITS), steps[site].shift)
    return {t: replace(b, overlaps=tuple(overlaps[t])) for t, b in blocks.items()}, scratch


def _band_sharing(chain: Chain, stage: Stage, lead: int | None) -> Sharing | None:
    """How a stage's output may overlap its input, given the kernel's lead."""
    pair = in_place(stage, chain.buffers)
    if pair is None or lead is None:
        return None
    read, made = stage.parts[0], stage.parts[-1]
    filled = (band for band in range(stage.bands) if read.span(band)[0] < read.span(band)[1])
    gaps = {made.offset(band) - read.offset(band) for band in filled}
    if lead != lib.ARN_SAME_PLACE:
        return Sharing(*pair, lead + max(0, *gaps))
    return Sharing(*pair, 0, exact=True) if gaps == {0} else None
