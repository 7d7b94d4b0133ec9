"""Finds the fastest way to run a graph within a number of bytes, by estimates of both.

The nodes are cut into segments: a chain, or one node with one of its kernels. What a segment needs
does not depend on the others, so the best cuts follow by dynamic programming.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from arenite.compiler.alignment import align, divide_up
from arenite.compiler.passes.editor import is_ordinary
from arenite.compiler.schedule.band_params import usual_band
from arenite.compiler.schedule.lifetimes import Sharing, Timeline, passing_bytes, sharings
from arenite.compiler.schedule.rows import INPUT_ROWS, Sweep, sweep_of
from arenite.compiler.schedule.timetable import Chain, RowBuffer, Stage, Timetable, in_place
from arenite.compiler.select.candidates import band_kernels, cycles_of
from arenite.compiler.select.search_space import SearchSpace
from arenite.kernels.binding import Kernel, Prepared
from arenite.native import lib

_HEIGHTS = (1, 2, 4, 8, 16, 32, 64, 128, 256)
_FEWEST_BANDS = 3
_MOST_STAGES, _MOST_WHOLE = 96, 8  # in a chain: nodes, and results that still await a reader
_FREE_EFFORT, _EFFORT_PER_NODE = 16_000, 4  # in stages that are tried, which bounds the time
_STEP = 0.01  # by which each plan is smaller than the last, or more
_STAGE_BYTES, _KERNEL_BYTES = 150, 1000  # of flash


class Segment(NamedTuple):
    """The nodes from `first` up to `end`, in the order of graph.nodes."""

    first: int
    end: int
    bytes: int
    cycles: int
    step: Prepared | None = None  # of one node...
    height: int = 0  # ...or else of a chain's first stage


@dataclass(frozen=True, eq=False)
class Plan:
    scheduler: "Scheduler"
    segments: tuple[Segment, ...]
    bytes: int
    cycles: int
    flash: int  # more than the fastest plan's


@dataclass
class _Draft:
    """A chain as it grows."""

    table: Timetable
    buffers: dict[int, RowBuffer] = field(default_factory=dict)
    spent: list[int] = field(default_factory=list)  # whole inputs that no later node reads

    @property
    def whole(self) -> list[int]:
        """The tensors that it writes, and that have no row buffer."""
        return [tensor for tensor in self.table.writers if tensor not in self.buffers]


class Scheduler:
    """It remembers the limits that it has been given, so each search needs a new one."""

    def __init__(self, space: SearchSpace, in_bands: bool) -> None:
        graph, options = space.graph, space.options
        self.graph, self.chip = graph, options.chip
        self.sites, self.nodes = list(graph.nodes), list(graph.nodes.values())
        self.candidates = [space.candidates[site] for site in self.sites]
        self.time = time = Timeline(graph, options, space.harness, states={})
        changes = [0] * (time.now + 2)
        for tensor, first in time.first.items():
            changes[first] += self._size(tensor)
            changes[time.last[tensor] + 1] -= self._size(tensor)
        live = list(accumulate(changes))
        self.times = [time.ends[site] for site in self.sites]
        self.live = [live[at] for at in self.times]
        # What is in use between the nodes, which no choice of kernels or chains can lower.
        self.floor = max(live[at] for at in {*range(time.now + 1)} - {*self.times})
        self.state = sum(spec.nbytes for t in time.first if (spec := graph.tensors[t]).variable)
        own_states = {
            graph.node_label(site): found[0].state_bytes
            for site, found in space.candidates.items()
            if found[0].state_bytes
        }
        self.state += sum(own_states.values())
        self.singles = [self._singles(i) for i in range(len(self.nodes))]
        in_bands = in_bands and options.kernels == "tuned" and "bands" not in options.skip_pass
        self._may_chain = [
            (in_bands or options.stream_input) and is_ordinary(graph.tensors, node, options)
            for node in self.nodes
        ]
        self.sweep = cache(self._sweep)
        self._band = cache(self._query_band)
        self._effort = _FREE_EFFORT + _EFFORT_PER_NODE * len(self.nodes)  # that is left
        self._grown: dict[tuple[int, int], list[Segment]] = {}

    def _cycles(self, loop: str, runs: float) -> int:
        return int(runs * self.chip.costs[loop][0])

    def _size(self, tensor: int) -> int:
        return align(passing_bytes(self.graph, tensor))

    def _singles(self, i: int) -> list[Segment]:
        """A node by itself: with its preferred kernel, and then with each that needs less RAM."""
        node, found = self.nodes[i], list[Segment]()
        if node.operator == INPUT_ROWS:  # which runs only in a chain
            return []
        for step in self.candidates[i]:
            shared = sharings(self.graph, node, step, lambda t: self.time.last[t] == self.times[i])
            size = self.live[i] + step.scratch_bytes - sum(s.saving(self.graph) for s in shared)
            cycles = cycles_of(self.graph, node, step)
            if found:  # a reference kernel is no faster than a tuned one, whatever its guess says
                cycles = max(found[-1].cycles, cycles)
            if not found or size < found[-1].bytes:
                found.append(Segment(i, i + 1, size, cycles, step))
        return found

    # ---- Chains ----

    def _sweep(self, i: int) -> Sweep | None:
        if not self._may_chain[i]:
            return None
        accumulates = any(step.has(lib.ARN_ACCUMULATES) for step in self.candidates[i])
        node = self.nodes[i]
        found = sweep_of(self.graph.tensors, node, accumulates)
        if found and node.operator == INPUT_ROWS:
            return self._like_its_reader(i, found)
        return found

    def _like_its_reader(self, i: int, sweep: Sweep) -> Sweep:
        """A unit is what its reader steps by. Through a RESHAPE, that one may see longer rows."""
        (made,), reader = sweep.cuts, self.sweep(i + 1)
        cuts = zip(self._operands(i + 1), reader.cuts if reader else (), strict=False)
        for tensor, cut in cuts:
            if made and cut and tensor == self.nodes[i].outputs[0] and made.rows % cut.rows == 0:
                rows = cut._replace(axis=made.axis, span=cut.stride, before=0)
                return Sweep(divide_up(cut.rows, cut.stride), (rows,))
        return sweep

    def _operands(self, i: int) -> list[int | None]:
        node = self.nodes[i]
        return [None if t is None else self.graph.owner(t) for t in (*node.inputs, *node.outputs)]

    def stage_kernels(self, i: int) -> list[Kernel]:
        sweep = self.sweep(i)
        return band_kernels(self.candidates[i], bool(sweep and sweep.accumulates))

    def _query_band(self, i: int, height: int) -> Prepared | None:
        sweep = self.sweep(i)
        kernels, tensors = self.stage_kernels(i), self.graph.tensors
        assert sweep
        return usual_band(kernels, tensors, self.nodes[i], sweep, height, self.chip)

    def _stage_needs(self, i: int, stage: Stage) -> tuple[int, int] | None:
        """A stage's scratch and cycles, or None if no kernel takes its bands."""
        band, sweep = self._band(i, stage.height), stage.sweep
        if band is None:
            return None
        node, height = self.nodes[i], min(stage.height, sweep.units)
        if node.operator == INPUT_ROWS:
            rows = self.graph.tensors[node.outputs[0]].shape[1]
            return 0, self._cycles("band", stage.bands) + self._cycles("streamed_row", rows)
        work = band.cost * sweep.units // height or cycles_of(self.graph, node, band)
        scratch, uneven = align(band.scratch_bytes), stage.shift or sweep.units % height
        if uneven or sweep.accumulates or any(cut and cut.span > cut.stride for cut in sweep.cuts):
            scratch += align(band.sizes[0])  # the bands at the edges patch a copy of the parameters
        return scratch, max(work, self.singles[i][0].cycles) + self._cycles("band", stage.bands)

    def grow(self, first: int, height: int) -> Iterator[tuple[Segment, int, _Draft]]:
        """Ever longer chains from a node on, each with bytes that no longer one can go below."""
        draft = _Draft(Timetable(height))
        table, scratches, cycles = draft.table, list[int](), 0
        entry = self.live[first] - self._size(self.nodes[first].outputs[0])
        for i in range(first, min(first + _MOST_STAGES, len(self.nodes))):
            sweep, operands = self.sweep(i), self._operands(i)
            if not sweep or self.sites[i][0] != self.sites[first][0]:
                return
            if i > first and self.nodes[i].operator == INPUT_ROWS:
                return
            needs = table.add(sweep, operands) and self._stage_needs(i, table.stages[-1])
            if not needs:
                return
            cycles += needs[1]
            if sweep.accumulates:  # its scratch lasts all through the chain
                entry += needs[0]
            scratches.append(0 if sweep.accumulates else needs[0])
            for tensor in dict.fromkeys(operands):
                if tensor is None or self.time.last.get(tensor) != self.times[i]:
                    continue
                if tensor not in table.writers:
                    draft.spent.append(tensor)
                elif buffer := table.row_buffer(tensor):
                    draft.buffers[tensor] = buffer
                    at = table.writers[tensor]
                    writer = table.stages[at]
                    cycles += self._cycles("kept_byte", buffer.kept * writer.bands / buffer.turn)
                    if buffer.lasting:
                        entry += align(buffer.bytes)
                    else:
                        scratches[at:] = [size + align(buffer.bytes) for size in scratches[at:]]
                    scratches[at] -= self._saved_in_place(first + at, writer, draft.buffers)
            whole = draft.whole
            if len(whole) > _MOST_WHOLE:
                return
            overlap = self._overlap(draft, whole, exactly=False)
            shared = overlap.saving(self.graph) if overlap else 0
            least = entry + max(scratches)
            ticks = max(stage.tick(stage.bands) for stage in (table.stages[0], table.stages[-1]))
            size = least + sum(map(self._size, whole)) - shared
            overhead = self._cycles("tick", ticks * len(table.stages))
            yield Segment(first, i + 1, size, cycles + overhead, height=height), least, draft

    def _saved_in_place(self, i: int, stage: Stage, buffers: dict[int, RowBuffer]) -> int:
        pair, band = in_place(stage, buffers), self._band(i, stage.height)
        if not pair or not band or band.lead is None or self.time.last[pair[1]] != self.times[i]:
            return 0
        output, source = (buffers[tensor].bytes for tensor in pair)
        return max(0, min(output - max(band.lead, 0), source))

    def _overlap(self, draft: _Draft, whole: Sequence[int], exactly: bool) -> Sharing | None:
        """Of the largest tensor that leaves the chain, and the largest input that ends in it."""
        source = max(draft.spent, key=self._size, default=None)
        output = max(whole, key=self._size, default=None)
        if source is None or output is None or not self._size(source):
            return None
        lead = draft.table.lead(output, source, exactly)
        return None if lead is None else Sharing(output, source, lead)

    def chain(self, segment: Segment) -> Chain:
        grown = self.grow(segment.first, segment.height)
        draft = next(draft for found, _, draft in grown if found.end == segment.end)
        overlap = self._overlap(draft, draft.whole, exactly=True)
        stages = draft.table.finished(draft.buffers)
        return Chain(*self.sites[segment.first], stages, draft.buffers, overlap and overlap[:3])

    def _chains(self, first: int, limit: float) -> Iterator[Segment]:
        """The chains that start at a node. They are remembered, since later limits are lower."""
        sweep, node = self.sweep(first), self.nodes[first]
        streamed = node.outputs[0] if node.operator == INPUT_ROWS else None
        for height in _HEIGHTS:
            if not sweep or height > max(1, sweep.units // _FEWEST_BANDS):
                return
            if (first, height) not in self._grown:
                if self._effort < 0 and streamed is None:
                    return
                found = self._grown[first, height] = []
                for segment, least, draft in self.grow(first, height):
                    self._effort -= 1
                    if least > limit or (limit == math.inf and len(found) > 2):
                        break
                    if draft.buffers and (streamed is None or streamed in draft.buffers):
                        found.append(segment)
                if limit == math.inf:
                    del self._grown[first, height]
                    yield from found
                    continue
            yield from self._grown[first, height]

    # ---- Plans ----

    def fastest_within(self, limit: float, most_cycles: float) -> Plan | None:
        """By the estimates. The limits of successive calls must not rise."""
        count = len(self.nodes)
        tight = [not found or found[0].bytes > limit for found in self.singles]
        if self._fewest_cycles(limit) > most_cycles:
            return None
        reach, distance = [0] * count, _MOST_STAGES  # to the next node that may need a chain
        for i in reversed(range(count)):
            reach[i] = distance = 0 if tight[i] else distance + 1
        # For the nodes before each: the fewest cycles, their peak, and the last segment.
        best: dict[int, tuple[int, int, Segment | None]] = {0: (0, self.floor, None)}
        for i in range(count):
            if i not in best:
                continue
            cycles, peak, _ = best[i]
            useful = reach[i] < _MOST_STAGES and all(map(self.sweep, range(i, i + reach[i] + 1)))
            for segment in (*self.singles[i], *(self._chains(i, limit) if useful else ())):
                if segment.bytes <= limit:
                    reached = (cycles + segment.cycles, max(peak, segment.bytes), segment)
                    if segment.end not in best or reached[:2] < best[segment.end][:2]:
                        best[segment.end] = reached
        if count not in best or self.floor > limit:
            return None
        segments, at = [], count
        while last := best[at][2]:
            segments.append(last)
            at = last.first
        cycles, peak, _ = best[count]
        return Plan(
            self, tuple(reversed(segments)), self.state + peak, cycles, self._flash(segments)
        )

    def _fewest_cycles(self, limit: float) -> int:
        """A lower bound: each node either fits by itself, or is in a chain."""
        total = 0
        for found in filter(None, self.singles):
            chained = found[0].cycles + self._cycles("band", _FEWEST_BANDS)
            total += min([chained, *(single.cycles for single in found if single.bytes <= limit)])
        return total

    def stream_blocker(self) -> str:
        """The node that keeps a row-by-row input from being let go row by row."""
        first = next(i for i, node in enumerate(self.nodes) if node.operator == INPUT_ROWS)
        last = self.times.index(self.time.last[self.nodes[first].outputs[0]])
        end = max([first + 1, *(segment.end for segment, _, _ in self.grow(first, 1))])
        return self.graph.node_label(self.sites[min(end, last)])

    def _flash(self, segments: Sequence[Segment]) -> int:
        """What chains, and kernels other than the preferred ones, add to it."""
        stages = sum(segment.end - segment.first for segment in segments if not segment.step)
        preferred = {found[0].kernel for found in self.candidates}
        others = {segment.step.kernel for segment in segments if segment.step} - preferred
        kernels = len(others) + 1 if stages else len(others)  # one more runs the chains
        return _STAGE_BYTES * stages + _KERNEL_BYTES * kernels

    def frontier(self, max_slowdown: float) -> Iterator[Plan]:
        """From the fastest plan to the smallest of those that are at most that much slower."""
        plan = self.fastest_within(math.inf, math.inf)
        most = (plan.cycles + 1) * (1 + max_slowdown) if plan else 0
        while plan and plan.cycles <= most:
            yield plan
            size = plan.bytes - self.state
            plan = self.fastest_within(int(size * (1 - _STEP)) - 1, most)
            plan = plan or self.fastest_within(size - 1, most)
