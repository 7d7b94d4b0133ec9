"""Says when each band of a chain runs, and how many rows each tensor between two stages must keep.

Time goes in ticks. Each stage has a period, and starts as soon as its inputs allow. All of that is
periodic, so a few bands tell the whole story, however tall the tensors are. The bands before the
first and after the last count too: they are merely empty.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

from arenite.compiler.alignment import Span, divide_up
from arenite.compiler.schedule.rows import Cut, Sweep
from arenite.ir.graph import Site

MOST_TICKS = 8192
_LONGEST_CYCLE = 64  # in bands of one stage, before a pattern of stages repeats
_NEVER = 2**32 - 1


class Part(NamedTuple):
    """As arn_part."""

    first: int = 0
    at: int = 0
    step: int = 0
    bytes: int = 0
    total: int = 0
    bias: int = 0
    wrap: int = _NEVER

    def start(self, band: int) -> int:
        return self.first + band * self.step

    def span(self, band: int) -> Span:
        """Of the tensor's bytes."""
        start = self.start(band)
        return min(max(start, 0), self.total), min(max(start + self.bytes, 0), self.total)

    def offset(self, band: int) -> int:
        """Of that span in the buffer."""
        skipped = self.span(band)[0] - self.start(band)
        return self.at + skipped + (self.bias + band * self.step) % self.wrap


@dataclass(frozen=True)
class Stage:
    sweep: Sweep
    operands: tuple[int | None, ...]  # the tensors that own their memory, with the output last
    height: int  # units in a band
    shift: int  # units that the first band lacks
    start: int
    period: int
    parts: tuple[Part, ...]

    @property
    def bands(self) -> int:
        return divide_up(self.sweep.units + self.shift, self.height)

    def units(self, band: int) -> range:
        return range(band * self.height - self.shift, (band + 1) * self.height - self.shift)

    def tick(self, band: int) -> int:
        return self.start + band * self.period

    def band_from(self, tick: int) -> int:
        """The first to run at that tick or later."""
        return divide_up(tick - self.start, self.period)


def in_place(stage: Stage, buffers: dict[int, "RowBuffer"]) -> tuple[int, int] | None:
    """Its output and its first input, if both hold only the band at hand. The one may then
    overwrite the other, as a whole tensor may."""
    if len(stage.operands) < 2:
        return None
    source, *others, output = stage.operands
    if source is None or output is None or source in others:
        return None
    passing = all(tensor in buffers and not buffers[tensor].lasting for tensor in (output, source))
    return (output, source) if passing else None


class RowBuffer(NamedTuple):
    """Holds `kept` bytes from earlier bands, and then those of `turn` new bands."""

    bytes: int
    kept: int
    turn: int
    phase: int  # a band of the writer's before which the kept bytes move to the front
    lasting: bool  # or else it is free between its last reader and the next tick


@dataclass(frozen=True)
class Chain:
    """Nodes in a row, from `first` on in their subgraph."""

    subgraph: int
    first: int
    stages: tuple[Stage, ...]
    buffers: dict[int, RowBuffer]  # by tensor. The others are whole.
    overlap: tuple[int, int, int] | None  # a whole output, an input under it, and their lead

    @property
    def positions(self) -> range:
        return range(self.first, self.first + len(self.stages))

    @property
    def sites(self) -> list[Site]:
        return [(self.subgraph, position) for position in self.positions]

    @property
    def ticks(self) -> int:
        return 1 + max(stage.tick(stage.bands - 1) for stage in self.stages)


def _part(cut: Cut | None, height: int, shift: int) -> Part:
    if cut is None:
        return Part()
    first, rows = cut.first_row(-shift) * cut.row_bytes, (height - 1) * cut.stride + cut.span
    step = height * cut.stride * cut.row_bytes
    return Part(first, first, step, rows * cut.row_bytes, cut.rows * cut.row_bytes)


@dataclass
class Timetable:
    """Grows by one stage at a time. Its first stage does `height` units a tick."""

    height: int
    stages: list[Stage] = field(default_factory=list)
    writers: dict[int, int] = field(default_factory=dict)  # from a tensor to a stage's index
    # From a tensor to the index of each stage that reads it, with its position among the operands.
    readers: dict[int, list[tuple[int, int]]] = field(default_factory=dict)

    def add(self, sweep: Sweep, operands: Sequence[int | None]) -> bool:
        """False if the node cannot keep step with the stages that it reads from."""
        supplies = []
        for tensor, cut in zip(operands[:-1], sweep.cuts, strict=False):
            if tensor in self.writers:
                writer = self.stages[self.writers[tensor]]
                if cut is None or writer.sweep.accumulates:
                    return False
                supplies.append((writer, cut))
        rates = {
            Fraction(writer.parts[-1].step, writer.period * cut.stride * cut.row_bytes)
            for writer, cut in supplies
        } or {self._free_rate(sweep, operands)}
        if len(rates) > 1:
            return False
        (rate,) = rates
        period = rate.denominator * divide_up(self.height, rate.numerator)
        height = period * rate.numerator // rate.denominator
        cycle = math.lcm(period, *(writer.period for writer, _ in supplies))
        if cycle > _LONGEST_CYCLE * min([period, *(writer.period for writer, _ in supplies)]):
            return False
        start, shift = _earliest(supplies, height, period, cycle) if supplies else (0, 0)
        parts = tuple(_part(cut, height, shift) for cut in sweep.cuts)
        stage = Stage(sweep, tuple(operands), height, shift, start, period, parts)
        if max(period, -start, stage.tick(stage.bands)) > MOST_TICKS:
            return False
        for position, tensor in enumerate(operands[:-1]):
            if tensor is not None:
                self.readers.setdefault(tensor, []).append((len(self.stages), position))
        assert operands[-1] is not None
        self.writers[operands[-1]] = len(self.stages)
        self.stages.append(stage)
        return True

    def _free_rate(self, sweep: Sweep, operands: Sequence[int | None]) -> Fraction:
        """In units a tick, for a stage that reads only whole tensors: abreast of another reader."""
        for tensor, cut in zip(operands[:-1], sweep.cuts, strict=False):
            for index, position in self.readers.get(tensor, ()) if tensor is not None else ():
                other = self.stages[index]
                if cut and (step := other.parts[position].step):
                    return Fraction(step, other.period * cut.stride * cut.row_bytes)
        units = self.stages[0].sweep.units if self.stages else sweep.units
        return self.height * Fraction(2) ** round(math.log2(sweep.units / units))

    def _reads(self, tensor: int) -> list[tuple[Stage, Part]]:
        found = self.readers.get(tensor, ())
        return [(self.stages[index], self.stages[index].parts[at]) for index, at in found]

    def row_buffer(self, tensor: int) -> RowBuffer | None:
        """For the readers so far, or None if it would be no smaller than the tensor."""
        writer, reads = self.stages[self.writers[tensor]], self._reads(tensor)
        made = writer.parts[-1]
        turn = math.lcm(writer.period, *(reader.period for reader, _ in reads)) // writer.period
        if not made.step or turn > _LONGEST_CYCLE:
            return None
        cuts = [self.stages[i].sweep.cuts[at] for i, at in self.readers.get(tensor, ())]
        grain = max(math.gcd(cut.row_bytes, 8) for cut in (writer.sweep.cuts[-1], *cuts) if cut)

        def kept(band: int) -> int:
            needed = (part.start(r.band_from(writer.tick(band))) for r, part in reads)
            return made.start(band) - min([made.start(band), *needed]) // grain * grain

        keeps, phase = min((kept(band), band) for band in range(turn))
        abreast = all(r.period == writer.period and r.start == writer.start for r, _ in reads)
        size = keeps + turn * made.step
        found = RowBuffer(size, keeps, turn, phase, lasting=keeps > 0 or not abreast)
        return found if size < made.total else None

    def lead(self, output: int, source: int, exactly: bool) -> int | None:
        """How far before a whole input a whole output must start, to overwrite only spent rows."""
        position, reads = self.writers[output], self.readers[source]
        writer = self.stages[position]
        made, last = writer.parts[-1], writer.bands - 1
        if not made.step or not all(part.step for _, part in self._reads(source)):
            return None
        lead = 0
        for band in range(writer.bands) if exactly else self._likely_peaks(writer, source, last):
            for index, at in reads:
                reader = self.stages[index]
                pending = max(0, reader.band_from(writer.tick(band) + (index < position)))
                if pending < reader.bands:
                    lead = max(lead, made.span(band)[1] - reader.parts[at].span(pending)[0])
        return lead if lead < made.total else None

    def _likely_peaks(self, writer: Stage, source: int, last: int) -> Iterable[int]:
        """The bands at which the lead is likely to peak: those at the ends of the readers' runs."""
        ends = (writer.band_from(r.tick(r.bands - 1)) for r, _ in self._reads(source))
        return {min(max(band, 0), last) for end in (1, 3, *ends) for band in (end - 1, end)}

    def finished(self, buffers: dict[int, RowBuffer]) -> tuple[Stage, ...]:
        """The stages from tick 0 on, with their parts placed in these row buffers."""
        origin = min(stage.start for stage in self.stages)

        def placed(stage: Stage, tensor: int | None, part: Part) -> Part:
            if tensor is None or tensor not in buffers:
                return part
            writer, buffer = self.stages[self.writers[tensor]], buffers[tensor]
            front = writer.parts[-1].start(buffer.phase) - buffer.kept
            band = stage.band_from(writer.tick(buffer.phase))
            wrap = buffer.bytes - buffer.kept
            return part._replace(
                at=part.start(band) - front, bias=-band * part.step % wrap, wrap=wrap
            )

        def moved(stage: Stage) -> Stage:
            pairs = zip(stage.operands, stage.parts, strict=True)
            parts = tuple(placed(stage, tensor, part) for tensor, part in pairs)
            return replace(stage, start=stage.start - origin, parts=parts)

        return tuple(map(moved, self.stages))


def _earliest(
    supplies: Sequence[tuple[Stage, Cut]], height: int, period: int, cycle: int
) -> tuple[int, int]:
    """A stage's start, and the shift with which its bands take all the rows that are there."""
    needs = [
        (writer, cut, band, (part := _part(cut, height, 0)).start(band) + part.bytes)
        for writer, cut in supplies
        for band in range(cycle // period)
    ]
    start = max(
        writer.tick((end - 1 - writer.parts[-1].first) // writer.parts[-1].step) - band * period
        for writer, _, band, end in needs
    )
    spare = min(
        (writer.parts[-1].start(writer.band_from(start + band * period + 1)) - end)
        // (cut.stride * cut.row_bytes)
        for writer, cut, band, end in needs
    )
    return (start - period, height - spare) if spare else (start, 0)
