"""Gives each buffer an arena offset, so that two share memory only when that is safe."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arenite.native import lib


@dataclass(frozen=True)
class Block:
    """A buffer that is in use from step `first` to step `last`, inclusive."""

    size: int
    first: int
    last: int
    over: int | None = None  # the index of a block that it may overlap...
    lead: int = 0  # ...if it starts at least this far before that one


def align(size: int) -> int:
    return -(-size // int(lib.ARN_ALIGNMENT)) * int(lib.ARN_ALIGNMENT)


def plan(blocks: Sequence[Block]) -> list[int]:
    """Places the largest first, each at the lowest offset that the ones before it allow."""
    firsts = np.array([block.first for block in blocks], np.int64)
    lasts = np.array([block.last for block in blocks], np.int64)
    placed = np.zeros(len(blocks), bool)
    offsets = [0] * len(blocks)

    def clearance(lower: int, upper: int) -> int:
        """How far `upper` must start after `lower`, if it does not start before it."""
        return align(blocks[lower].lead if blocks[lower].over == upper else blocks[lower].size)

    # Of two equal blocks the later goes first, since an output belongs below its input.
    for index in sorted(range(len(blocks)), key=lambda i: (-blocks[i].size, -blocks[i].first)):
        block = blocks[index]
        if block.size == 0:
            break
        neighbours = np.flatnonzero(placed & (firsts <= block.last) & (lasts >= block.first))
        barred = sorted(  # open intervals, in which this block may not start
            (offsets[other] - clearance(index, other), offsets[other] + clearance(other, index))
            for other in neighbours.tolist()
        )
        for low, high in barred:
            if low < offsets[index] < high:
                offsets[index] = high
        placed[index] = True
    return offsets
