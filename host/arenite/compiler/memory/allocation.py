"""Lays out the arena, and then lends its idle parts to kernels that more scratch makes faster."""

from bisect import bisect_left
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import TypeVar

from arenite.chips.chip import Chip
from arenite.compiler.alignment import align
from arenite.compiler.memory.layout import Layout, lay_out, whole_inputs
from arenite.compiler.memory.occupancy import free_over_time
from arenite.compiler.memory.ram import Ram
from arenite.compiler.options import Harness, Options
from arenite.compiler.schedule.result import Schedule
from arenite.ir.graph import Graph, Site
from arenite.kernels.binding import with_spare_scratch
from arenite.native import lib

_MOST_GROWTH = 8 << 10  # of an arena that is planned for speed; more would gain under 1%

_R = TypeVar("_R", bound=Ram)


@dataclass(frozen=True)
class Allocation:
    schedule: Schedule
    layout: Layout

    @property
    def graph(self) -> Graph:
        """With its shapes worked out, after the passes, and in the order that it runs."""
        return self.schedule.graph


def allocate(schedule: Schedule, options: Options, harness: Harness) -> Allocation:
    layout = lay_out(schedule, options, harness)
    if not harness.shares_memory:
        return Allocation(schedule, layout)
    kept = _unmarked_inputs(schedule.graph, layout, options) if harness.leaves_markers else set()
    return _lend_spare_scratch(schedule, layout, options, kept)


def _unmarked_inputs(graph: Graph, layout: Layout, options: Options) -> set[int]:
    """Nothing would notice if one of these were overwritten, and then read by the next invoke."""
    markers = sorted(layout.markers)
    spans = {tensor: layout.tensors[tensor] for tensor in whole_inputs(graph, options)}
    return {
        tensor
        for tensor, (start, end) in spans.items()
        if bisect_left(markers, start) == bisect_left(markers, end)
    }


def _lend_spare_scratch(
    schedule: Schedule, layout: Layout, options: Options, kept: set[int]
) -> Allocation:
    """The memory of the `kept` tensors is never lent. The arena grows only for speed, or within a
    budget, and then by half at most. The fast arena is lent first, and may always grow."""
    fast = layout.fast
    if options.fast_arena:
        ceiling = max(fast.arena_bytes, min(fast.arena_bytes + _MOST_GROWTH, options.fast_arena))
        schedule, fast = _lend(schedule, fast, ceiling, options.chip, barred=fast.copies)
        layout = replace(
            layout,
            scratch={s: span for s, span in layout.scratch.items() if s not in fast.scratch},
            scratch_lives={s: t for s, t in layout.scratch_lives.items() if s not in fast.scratch},
        )
    ceiling = layout.arena_bytes
    if options.wants_speed:
        grown = ceiling + min(ceiling // 2, _MOST_GROWTH)
        ceiling = max(ceiling, min(grown, options.max_arena or grown))
    barred = {*fast.scratch, *fast.copies}
    schedule, layout = _lend(schedule, layout, ceiling, options.chip, barred, kept)
    return Allocation(schedule, replace(layout, fast=fast))


def _lend(
    schedule: Schedule,
    ram: _R,
    ceiling: int,
    chip: Chip,
    barred: Collection[Site],
    kept: Collection[int] = (),
) -> tuple[Schedule, _R]:
    """Lends what is idle below the ceiling to each node that is not `barred`."""
    graph, chained = schedule.graph, schedule.chained
    nodes, steps = graph.nodes, dict(schedule.steps)
    scratch, scratch_lives = dict(ram.scratch), dict(ram.scratch_lives)
    borrowers = {
        site: ram.times[site]
        for site, step in steps.items()
        if step.has(lib.ARN_USES_ROOM) and not (step.deferred or site in chained or site in barred)
    }
    # Outside a chain, no other node's scratch or weights are in use as a node runs.
    tenancies, finish = [], max(ram.times.values(), default=0)
    for tensor, (first, last) in ram.lives.items():
        start, end = ram.tensors[tensor]
        tenancies.append(
            (first, finish if tensor in kept else last, (start, min(align(end), ceiling)))
        )
    for site, free in free_over_time((ram.state_bytes, ceiling), tenancies, borrowers):
        step, (start, end) = steps[site], free.widest
        if end - start > step.scratch_bytes:
            found = with_spare_scratch(step, graph.tensors, nodes[site], chip, end - start)
            if found.cost < step.cost and found.scratch_bytes <= end - start:
                steps[site], scratch[site] = found, (start, start + found.scratch_bytes)
                scratch_lives[site] = ram.times[site], ram.times[site]
    arena_bytes = max([ram.arena_bytes, *(end for _, end in scratch.values())])
    lent = replace(ram, scratch=scratch, scratch_lives=scratch_lives, arena_bytes=arena_bytes)
    return replace(schedule, steps=steps), lent
