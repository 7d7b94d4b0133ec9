"""Follows a chain's timetable in a finished program, for the audit, a band at a time."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from arenite.native import ffi, lib


class Run(NamedTuple):
    """Bytes of the arena that hold bytes of a tensor, whose byte 0 would be at `origin`."""

    start: int
    end: int
    tensor: int  # of those that share these bytes as views, the one that owns them
    origin: int

    def agrees_with(self, other: "Run") -> bool:
        """Whether both would hold the same bytes at the same address."""
        return (self.tensor, self.origin) == (other.tensor, other.origin)


class Extent(NamedTuple):
    """Of a buffer, in a range of addresses that has room for both arenas."""

    offset: int
    bytes: int


class Member(NamedTuple):
    """A node of the chain. An operand is a tensor and its buffer, or None if it is constant."""

    stage: Any  # an arn_stage
    operands: Sequence[tuple[int, Extent] | None]  # with the output last
    scratch: Run | None
    keeps_scratch: bool
    lead: int | None  # as in arn_setup


class Arena:
    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = list(runs)  # in order, and never overlapping

    def _under(self, start: int, end: int) -> slice:
        first = bisect_right(self.runs, start, key=lambda run: run.end)
        return slice(first, bisect_left(self.runs, end, key=lambda run: run.start))

    def under(self, run: Run) -> list[Run]:
        return self.runs[self._under(run.start, run.end)]

    def write(self, new: Run) -> None:
        place = self._under(new.start - 1, new.end + 1)
        before, after = [], []
        for old in self.runs[place]:
            if old.agrees_with(new):
                new = new._replace(start=min(new.start, old.start), end=max(new.end, old.end))
                continue
            if old.start < new.start:
                before.append(old._replace(end=min(old.end, new.start)))
            if old.end > new.end:
                after.append(old._replace(start=max(old.start, new.end)))
        self.runs[place] = [*before, new, *after]

    def holds(self, run: Run) -> bool:
        alike = filter(run.agrees_with, self.under(run))
        return any(held.start <= run.start and held.end >= run.end for held in alike)

    def move_down(self, start: int, end: int, distance: int) -> None:
        moved = self.runs[self._under(start, end)]
        self.write(Run(start - distance, end - distance, -1, 0))
        for run in moved:
            ends = max(run.start, start) - distance, min(run.end, end) - distance
            self.write(Run(*ends, run.tensor, run.origin - distance))


def _parts(member: Member) -> list[Any]:
    """With None for an operand that is used whole."""
    stored = iter(ffi.cast("arn_part *", member.stage + 1)[0 : member.stage.parts])
    return [
        next(stored) if member.stage.cut >> i & 1 else None for i in range(len(member.operands))
    ]


def _rows(operand: tuple[int, Extent] | None, part: Any, band: int) -> Run | None:
    if operand is None:
        return None
    tensor, buffer = operand
    if part is None:
        return Run(buffer.offset, buffer.offset + buffer.bytes, tensor, buffer.offset)
    start = part.first + band * part.step
    first, end = max(start, 0), min(start + part.bytes, part.total)
    origin = buffer.offset + part.at + (part.bias + band * part.step) % part.wrap - start
    return Run(origin + first, origin + end, tensor, origin) if first < end else None


def _turns(members: Sequence[Member]) -> Iterator[tuple[int, int]]:
    """Each member's index with a band, in the order that they run."""
    ticks = members[-1].stage.ticks
    timed = (
        (tick, index, band)
        for index, member in enumerate(members)
        for band, tick in enumerate(range(member.stage.start, ticks, member.stage.period))
    )
    return ((index, band) for _, index, band in sorted(timed))


def follow(
    members: Sequence[Member], arena: Arena, fault: Callable[[int, int, str], Exception]
) -> None:
    """`fault` makes the error from a member's index, a tensor and the problem."""
    every_part = [*map(_parts, members)]
    for index, band in _turns(members):
        stage, operands, scratch, keeps_scratch, lead = members[index]
        parts = every_part[index]
        output = parts[-1]
        wraps = output and output.at > 0 and (output.bias + band * output.step) % output.wrap == 0
        if operands[-1] and wraps:
            at = operands[-1][1].offset + output.wrap
            arena.move_down(at, at + output.at, output.wrap)
        if band >= stage.bands:
            continue
        *given, made = rows = [_rows(*pair, band) for pair in zip(operands, parts, strict=True)]
        for run, operand in zip(rows, operands, strict=True):
            if not run or not operand:
                continue
            buffer = operand[1]
            if run.start < buffer.offset or run.end > buffer.offset + buffer.bytes:
                raise fault(index, run.tensor, "has a band outside the buffer of {}")
        if keeps_scratch and band > 0 and scratch and not arena.holds(scratch):
            raise fault(index, scratch.tensor, "has lost the sums in {}")
        if scratch:
            arena.write(scratch)
        if lead is not None and made and (source := given[0]) and arena.holds(source):
            gap = source.start - made.start
            may_overwrite = gap == 0 if lead == lib.ARN_SAME_PLACE else gap >= lead
            if may_overwrite:
                given = given[1:]
        if made:
            arena.write(made)
        for run in filter(None, (*given, scratch, made)):
            if not arena.holds(run):
                raise fault(
                    index, run.tensor, "uses rows of {} that are not set or were overwritten"
                )
