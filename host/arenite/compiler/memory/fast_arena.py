"""Chooses the buffers that go to the fast arena, and places them there.

That holds nothing from one invoke to the next: the model's inputs, outputs and state stay in the
arena. So any DMA reaches them, and other code may use the fast RAM between invokes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from arenite.compiler.alignment import Span, align
from arenite.compiler.memory.placement import Block, among, fill, place
from arenite.compiler.memory.ram import Life, Ram, between, in_a_row, with_views
from arenite.compiler.memory.usage import buffer_savings, copy_savings, largest_constant
from arenite.compiler.options import Harness, Options
from arenite.compiler.schedule.result import Schedule
from arenite.ir.graph import Site


@dataclass(frozen=True, kw_only=True)
class FastArena(Ram):
    copies: dict[Site, Span]  # of nodes' weights
    copy_lives: dict[Site, Life]

    def tenancies(self) -> list[tuple[int, int, Span]]:
        copies = [(*life, self.copies[site]) for site, life in self.copy_lives.items()]
        return super().tenancies() + copies

    def bytes_in_use(self) -> dict[Site, int]:
        return super().bytes_in_use() if self.arena_bytes else dict.fromkeys(self.times, 0)


class Ranking(Enum):
    BY_USE = auto()  # for the fewest cycles
    BY_SIZE = auto()  # for the smallest arena


def take_fast_arena(
    schedule: Schedule,
    tensors: Mapping[int, Block],
    scratch: Mapping[Site, Block],
    times: Mapping[Site, int],
    options: Options,
    harness: Harness,
    ranking: Ranking,
) -> tuple[FastArena, dict[int, Block], dict[Site, Block]]:
    """Gives the fast arena, and the blocks that it leaves for the arena."""
    capacity = 0 if harness.on_target else options.fast_arena or 0
    savings = copy_savings(schedule, options.chip, capacity) if capacity else {}
    copies = _copy_blocks(schedule, list(savings), times)
    buffers = [*tensors.values(), *scratch.values()]
    blocks, offsets = [*buffers, *copies.values()], {}
    if capacity:
        of_tensors, of_scratch = buffer_savings(schedule)
        pinned = _pinned(schedule, harness)
        worth = [0 if tensor in pinned else of_tensors[tensor] for tensor in tensors]
        worth += [of_scratch[site] for site in scratch]
        if ranking is Ranking.BY_USE:
            worth += savings.values()
        else:  # the largest come first, and copies last, since they free none of the arena
            worth = [b.size**2 if used else 0 for b, used in zip(buffers, worth, strict=True)]
            worth += [1] * len(copies)
        offsets = _most_worth(blocks, worth, capacity)
    spans = {index: (at, at + blocks[index].size) for index, at in sorted(offsets.items())}
    if not harness.shares_memory:  # for which a test has room beyond the capacity
        row = in_a_row([blocks[index].size for index in spans], 0, harness.guard_bytes)
        spans = dict(zip(spans, row, strict=True))

    # The index among the blocks of each that has been taken.
    fast_tensors = {t: i for i, t in enumerate(tensors) if i in spans}
    fast_scratch = {s: i for i, s in enumerate(scratch, len(tensors)) if i in spans}
    fast_copies = {s: i for i, s in enumerate(copies, len(buffers)) if i in spans}
    lives = [(block.first, block.last) for block in blocks]
    fast = FastArena(
        arena_bytes=max((end for _, end in spans.values()), default=0),
        state_bytes=0,
        tensors=with_views(schedule.graph, {t: spans[i] for t, i in fast_tensors.items()}),
        scratch={site: spans[i] for site, i in fast_scratch.items()},
        copies={site: spans[i] for site, i in fast_copies.items()},
        guards=between([(0, 0), *spans.values()]) if harness.guard_bytes else (),
        times=times,
        lives={tensor: lives[i] for tensor, i in fast_tensors.items()},
        scratch_lives={site: lives[i] for site, i in fast_scratch.items()},
        copy_lives={site: lives[i] for site, i in fast_copies.items()},
    )
    left = {t: i for i, t in enumerate(tensors) if i not in spans}
    return (
        fast,
        dict(zip(left, among(blocks, list(left.values())), strict=True)),
        {site: block for site, block in scratch.items() if site not in fast_scratch},
    )


def _pinned(schedule: Schedule, harness: Harness) -> set[int]:
    """The tensors that must be in the arena. MOVE_ROWS finds its operands by their offsets there,
    which makes each of its many short copies faster."""
    graph = schedule.graph
    entries = [graph.subgraphs[entry] for entry in harness.entries]
    ends = [tensor for entry in entries for tensor in (*entry.inputs, *entry.outputs)]
    moved = [t for n in graph.nodes.values() if n.operator == "MOVE_ROWS" for t in n.tensors]
    return set(map(graph.owner, (*ends, *moved)))


def _copy_blocks(
    schedule: Schedule, sites: Sequence[Site], times: Mapping[Site, int]
) -> dict[Site, Block]:
    """A stage's weights are copied once, and serve all of its bands."""
    graph, nodes, chained, blocks = schedule.graph, schedule.graph.nodes, schedule.chained, {}
    for site in sites:
        _, weights = largest_constant(graph, nodes[site], schedule.steps[site])
        during = chained[site].sites if site in chained else [site]
        blocks[site] = Block(len(weights), times[during[0]], times[during[-1]])
    return blocks


def _most_worth(blocks: Sequence[Block], worth: Sequence[float], capacity: int) -> dict[int, int]:
    """The offsets of some blocks that fit together, chosen greedily in two orders."""
    wanted = [i for i, block in enumerate(blocks) if worth[i] and 0 < block.size <= capacity]
    by_byte = sorted(wanted, key=lambda i: -worth[i] / blocks[i].size)
    in_all = sorted(wanted, key=lambda i: -worth[i])
    attempts = []
    for order in by_byte, in_all:
        # Placing them together finds the overlaps, and placing them in order spares the best.
        chosen = _within_the_capacity(blocks, order, capacity)
        offsets = zip(chosen, place(among(blocks, chosen)), strict=True)
        fitting = {i: at for i, at in offsets if at + blocks[i].size <= capacity}
        if len(fitting) == len(wanted):
            return fitting
        attempts += [fill(blocks, fitting, order, capacity), fill(blocks, {}, order, capacity)]
    return max(attempts, key=lambda found: sum(worth[index] for index in found))


def _within_the_capacity(blocks: Sequence[Block], order: Sequence[int], capacity: int) -> list[int]:
    """Takes each block in turn, unless the bytes in use at some time would then pass the capacity.
    Where two that are taken may overlap, they are counted as if they do."""
    shared: list[list[tuple[int, int]]] = [[] for _ in blocks]  # another block, and the bytes
    for index, block in enumerate(blocks):
        for other, lead, *_ in block.overlaps:
            saved = max(0, min(block.size - align(max(lead, 0)), blocks[other].size))
            shared[index].append((other, saved))
            shared[other].append((index, saved))
    in_use, taken = np.zeros(1 + max((b.last for b in blocks), default=0), np.int64), set[int]()
    for index in order:
        block = blocks[index]
        during = in_use[block.first : block.last + 1]
        after = during + block.size
        for other, saved in shared[index]:
            if other in taken:
                first, end = blocks[other].first, blocks[other].last + 1
                after[max(0, first - block.first) : max(0, end - block.first)] -= saved
        if after.max() <= capacity:
            during[:] = after
            taken.add(index)
    return sorted(taken)
