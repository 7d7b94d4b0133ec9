"""Gives each buffer an arena offset, so that two share memory only when that is safe."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from heapq import heappop, heappush
from itertools import accumulate, filterfalse
from typing import NamedTuple

from arenite.compiler.alignment import Span, align

_FREE_PAIRS, _PAIRS_PER_BLOCK = 30_000, 20  # of blocks in use together; more get a cruder plan
_SEARCH_STEPS = 400_000  # each looks at one such pair, or at one block
_MOST_TRIES = 400


class Overlap(NamedTuple):
    """A block may overlap another that starts `lead` bytes after it, or more unless `exact`."""

    other: int
    lead: int
    exact: bool = False
    unchanged: bool = False  # it joins or splits the other, so the bytes that they share stay
    shift: int = 0  # any multiple of this would do as an exact lead, though it saves less


@dataclass(frozen=True)
class Block:
    """A buffer that is in use from step `first` to step `last`, inclusive."""

    size: int
    first: int
    last: int
    overlaps: tuple[Overlap, ...] = ()
    spares: tuple[tuple[int, Span], ...] = ()  # parts of earlier blocks that it must not cover


# Of another block: its index, and an open interval around its start in which this may not start.
_Bar = tuple[int, int, int]


def place(blocks: Sequence[Block]) -> list[int]:
    """Places the blocks one by one, each as low as it fits, and searches for the best order.

    The search is seeded and counted, so a model always gets the same plan.
    """
    return list(_search(tuple(blocks)))


@lru_cache(maxsize=16)  # since the plans that a budget tries often have the same blocks
def _search(blocks: tuple[Block, ...]) -> list[int]:
    bars = _bars(blocks)
    if bars is None:
        return _reuse_by_size(blocks)

    def attempt(order: list[int]) -> tuple[tuple[int, int], list[int], list[int]]:
        offsets = _first_fit(order, bars)
        ends = [offset + block.size for offset, block in zip(offsets, blocks, strict=True)]
        peak = max(ends, default=0)
        return (peak, ends.count(peak)), offsets, order

    # Later blocks go first, since an output belongs below its input.
    backwards = sorted(range(len(blocks)), key=lambda i: -blocks[i].first)
    families = _families(blocks)
    sizes = [block.size for block in blocks]
    largest = {f[0]: max(sizes[i] for i in f) for at, f in enumerate(families) if f[0] == at}
    urgencies = (  # the search starts from the best of these orders:
        [0] * len(blocks),  # by time alone,
        sizes,  # by size,
        [largest[family[0]] for family in families],  # by the largest of a block's family,
        [  # and the families first, and then the others by size
            (True, 0) if len(f) > 1 else (False, size)
            for f, size in zip(families, sizes, strict=True)
        ],
    )
    best = min(attempt(sorted(backwards, key=u.__getitem__, reverse=True)) for u in urgencies)
    least, chance = _least_peak(blocks), random.Random(0)
    tries = _SEARCH_STEPS // (1 + len(blocks) + sum(map(len, bars)))
    for _ in range(min(tries, _MOST_TRIES, len(blocks) ** 2)):
        (peak, _), offsets, order = best
        if peak <= least:
            break
        moved = next(i for i in order if offsets[i] + blocks[i].size == peak)
        # Moves the top block, or some that are near it in time, with or without their families.
        while True:
            if chance.random() < 0.7:
                group = families[moved] if chance.random() < 0.5 else [moved]
                order = list(filterfalse(set(group).__contains__, order))
                at = int(chance.random() ** 2 * (len(order) + 1))
                order[at:at] = group
            if not bars[moved] or chance.random() < 0.4:
                break
            moved = bars[moved][int(chance.random() * len(bars[moved]))][0]
        best = min(attempt(order), best, key=lambda found: found[0])
    return best[1]


def among(blocks: Sequence[Block], indices: Sequence[int]) -> list[Block]:
    """Only these, which then cannot overlap the others."""
    position = {index: at for at, index in enumerate(indices)}

    def renumbered(block: Block) -> Block:
        kept = (o._replace(other=position[o.other]) for o in block.overlaps if o.other in position)
        return replace(block, overlaps=tuple(kept))

    return [renumbered(blocks[index]) for index in indices]


def fill(
    blocks: Sequence[Block], placed: Mapping[int, int], order: Sequence[int], capacity: int
) -> dict[int, int]:
    """The offsets of those that are `placed`, and of each other block that still fits."""
    bars = _bars(blocks)
    if bars is None:
        return dict(placed)
    offsets = [placed.get(index, -1) for index in range(len(blocks))]
    for index in filterfalse(placed.__contains__, order):
        offset = _lowest(bars[index], offsets)
        if offset + blocks[index].size <= capacity:
            offsets[index] = offset
    return {index: offset for index, offset in enumerate(offsets) if offset >= 0}


def _families(blocks: Sequence[Block]) -> list[list[int]]:
    """For each block, all those that a series of overlaps links it to, the later ones first."""
    families = [[index] for index in range(len(blocks))]
    for index, block in enumerate(blocks):
        for overlap in block.overlaps:
            few, many = sorted((families[index], families[overlap.other]), key=len)
            if few is not many:
                many += few
                for member in few:
                    families[member] = many
    for family in {id(family): family for family in families}.values():
        family.sort(key=lambda member: -blocks[member].first)
    return families


def _bars(blocks: Sequence[Block]) -> list[list[_Bar]] | None:
    bars: list[list[_Bar]] = [[] for _ in blocks]
    live: list[int] = []
    allowed = {(i, found.other): found for i, b in enumerate(blocks) for found in b.overlaps}
    pairs, most_pairs = 0, _FREE_PAIRS + _PAIRS_PER_BLOCK * len(blocks)
    for index in sorted(range(len(blocks)), key=lambda i: blocks[i].first):
        if not blocks[index].size:
            continue
        live = [other for other in live if blocks[other].last >= blocks[index].first]
        if (pairs := pairs + len(live)) > most_pairs:
            return None
        for other in live:
            new, old = (other, index) if (other, index) in allowed else (index, other)
            below, above = align(blocks[new].size), align(blocks[old].size)
            barred = [(-below, above)]
            if overlap := allowed.get((new, old)):
                lead = align(overlap.lead)
                barred = [(-below, -lead), (-lead, above)] if overlap.exact else [(-lead, above)]
            bars[new] += [(old, low, high) for low, high in barred]
            bars[old] += [(new, -high, -low) for low, high in barred]
        live.append(index)
    for index, block in enumerate(blocks):
        for other, (start, end) in block.spares:
            low, high = -align(block.size - start), align(end)
            bars[index].append((other, low, high))
            bars[other].append((index, -high, -low))
    return bars


def _reuse_by_size(blocks: Sequence[Block]) -> list[int]:
    """Each block takes the place of a finished one of its size, or else a new one."""
    offsets, end = [0] * len(blocks), 0
    places: dict[int, list[tuple[int, int]]] = defaultdict(list)  # heaps of last step and offset
    for index in sorted(range(len(blocks)), key=lambda i: blocks[i].first):
        block = blocks[index]
        alike = places[align(block.size)]
        if alike and alike[0][0] < block.first:
            offsets[index] = heappop(alike)[1]
        else:
            offsets[index], end = end, end + align(block.size)
        heappush(alike, (block.last, offsets[index]))
    return offsets


def _first_fit(order: Sequence[int], bars: Sequence[Sequence[_Bar]]) -> list[int]:
    offsets = [-1] * len(bars)
    for index in order:
        offsets[index] = _lowest(bars[index], offsets)
    return offsets


def _lowest(bars: Sequence[_Bar], offsets: Sequence[int]) -> int:
    """The first offset that a block may have. Those that are not placed yet are at -1."""
    barred = [(at + low, at + high) for i, low, high in bars if (at := offsets[i]) >= 0]
    offset = 0
    for low, high in sorted(barred):
        if low >= offset:
            break
        if high > offset:
            offset = high
    return offset


def _least_peak(blocks: Sequence[Block]) -> int:
    """What the busiest step needs, with every overlap taken."""
    changes = [0] * (2 + max((block.last for block in blocks), default=0))
    for block in blocks:
        changes[block.first] += block.size
        changes[block.last + 1] -= block.size
        for other, lead, *_ in block.overlaps:
            saved = max(0, min(block.size - max(lead, 0), blocks[other].size))
            changes[block.first] -= saved
            changes[blocks[other].last + 1] += saved
    return max(accumulate(changes))
