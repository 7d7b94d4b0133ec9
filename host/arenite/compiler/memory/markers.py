"""Finds room for the markers by which the runtime notices a second invoke on a spent input.

An invoke may use an input's memory for other tensors. It then ends by leaving a marker of a few
bytes there, which the firmware wipes out as it writes the next input. The outputs must stay whole,
so each such input needs a place that no output covers. An input that is smaller than a marker is
never overwritten.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from arenite.compiler.alignment import Span, round_up
from arenite.compiler.memory.placement import Block, Overlap, place
from arenite.native import lib

_BYTES: int = lib.ARN_MARKER_BYTES
_STEP = 4  # a marker is written as two words


class Placement(NamedTuple):
    blocks: Sequence[Block]  # some inputs may last longer than they were asked to
    offsets: list[int]

    def spans(self, indices: Iterable[int]) -> list[Span]:
        """In order, and without the empty ones."""
        sizes = ((self.offsets[i], self.blocks[i].size) for i in indices)
        return sorted((offset, offset + size) for offset, size in sizes if size)

    def peak(self) -> int:
        return max(end for _, end in self.spans(range(len(self.blocks))))

    def holders(self) -> list[list[int]]:
        """For each block, those that have its bytes unchanged: itself, and any that join or split
        it in place."""
        found = [[index] for index in range(len(self.blocks))]
        for index, block in enumerate(self.blocks):
            for overlap in block.overlaps:
                lead = self.offsets[overlap.other] - self.offsets[index]
                if overlap.unchanged and overlap.lead == lead:
                    found[overlap.other].append(index)
        return found


def place_with_markers(
    blocks: Sequence[Block], inputs: set[int], outputs: set[int]
) -> tuple[Placement, list[int]]:
    """As `place`, and gives the offset of a marker in each input block that is overwritten."""
    small = {index for index in inputs if blocks[index].size < _BYTES}
    blocks, inputs = _lasting(blocks, small), inputs - small

    def placed(attempt: Sequence[Block]) -> Placement:
        return Placement(attempt, place(attempt))

    def covered(found: Placement) -> set[int]:
        return {index for index, at in _markers(found, inputs, outputs) if at is None}

    best = placed(blocks)
    if lacking := covered(best):
        attempts = [
            _sparing(blocks, inputs, outputs, at_the_end=True),
            _sparing(blocks, inputs, outputs, at_the_end=False),
            _sparing(_shifted(blocks), inputs, outputs, at_the_end=True),
            _lasting(blocks, lacking),
        ]
        if usable := [found for found in map(placed, attempts) if not covered(found)]:
            best = min(usable, key=Placement.peak)
        else:
            best = placed(_lasting(blocks, inputs))
    return best, [at for _, at in _markers(best, inputs, outputs) if at is not None]


def _markers(
    found: Placement, inputs: set[int], outputs: set[int]
) -> Iterator[tuple[int, int | None]]:
    """Each input that is overwritten, with the offset of its marker, or None if it has no room."""
    every, taken = found.spans(range(len(found.blocks))), found.spans(outputs)
    starts, ends = [start for start, _ in every], sorted(end for _, end in every)
    holders = found.holders()
    for index in sorted(inputs):
        ((start, end),) = found.spans([index])
        overlapping = bisect_left(starts, end) - bisect_right(ends, start)
        if overlapping > len(holders[index]):
            yield index, _lowest_free(start, end, taken)


def _lowest_free(at: int, end: int, taken: Sequence[Span]) -> int | None:
    """The first place for a marker from `at` on. The `taken` spans are in order, and apart."""
    index = bisect_right(taken, at, key=lambda span: span[1])
    while index < len(taken) and taken[index][0] < at + _BYTES <= end:
        at, index = round_up(taken[index][1], _STEP), index + 1
    return at if at + _BYTES <= end else None


def _lasting(blocks: Sequence[Block], kept: set[int]) -> list[Block]:
    """With these blocks in use to the end, so that nothing writes over them."""
    end = max((block.last for block in blocks), default=0)
    return [
        replace(
            block,
            last=end if index in kept else block.last,
            overlaps=tuple(o for o in block.overlaps if o.other not in kept),
        )
        for index, block in enumerate(blocks)
    ]


def _sparing(
    blocks: Sequence[Block], inputs: set[int], outputs: set[int], at_the_end: bool
) -> list[Block]:
    """With the outputs kept off one end of each input."""

    def marker(index: int) -> Span:
        at = (blocks[index].size - _BYTES) // _STEP * _STEP if at_the_end else 0
        return at, at + _BYTES

    spared = tuple((index, marker(index)) for index in sorted(inputs - outputs))
    return [replace(b, spares=spared) if i in outputs else b for i, b in enumerate(blocks)]


def _shifted(blocks: Sequence[Block]) -> list[Block]:
    """A layer that works in the very place of its input would leave none of that free."""

    def moved(block: Block, found: Overlap) -> Overlap:
        if not found.shift:
            return found
        needed = _BYTES + -block.size % _STEP
        return found._replace(lead=round_up(needed, found.shift))

    return [replace(b, overlaps=tuple(moved(b, found) for found in b.overlaps)) for b in blocks]
