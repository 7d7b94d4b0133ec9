"""Takes leaner variants for some nodes, until their parameters and weights fit a number of bytes.

Equal blocks are stored once. So nodes that have the same weights change together, to one variant.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from heapq import heappop, heappush
from typing import NamedTuple

from arenite.compiler.infer.validation import validate
from arenite.compiler.options import Options
from arenite.compiler.select.candidates import cycles_of
from arenite.ir.graph import Graph, Site
from arenite.kernels.binding import Kernel, Prepared, Refused, pack
from arenite.native import lib

Candidates = Mapping[Site, list[Prepared]]  # the first of each is preferred, and is packed


class _Choice(NamedTuple):
    steps: dict[Site, Prepared]  # for a group of nodes
    blocks: frozenset[bytes]  # that the program then stores
    cycles: int


def _choice(graph: Graph, steps: dict[Site, Prepared]) -> _Choice:
    blocks, cycles = set(), 0
    for site, step in steps.items():
        node = graph.node_at(site)
        read = (graph.tensors[tensor] for tensor in step.reads(node) if tensor is not None)
        blocks |= {step.params, step.weights, *(spec.data or b"" for spec in read)}
        cycles += cycles_of(graph, node, step)
    return _Choice(steps, frozenset(blocks), cycles)


def _choices(
    graph: Graph, sites: Sequence[Site], found: Candidates, options: Options
) -> list[_Choice]:
    """One for each kernel that takes all of these nodes."""
    by_kernel = defaultdict[Kernel, dict[Site, Prepared]](dict)
    for site in sites:
        node, (preferred, *others) = graph.node_at(site), found[site]
        by_kernel[preferred.kernel][site] = preferred
        # A reference kernel would make a layer with weights some ten times slower.
        verdict = None if node.report.macs else validate(graph.tensors, node, options)
        if verdict and isinstance(verdict[1], Prepared):
            others.append(verdict[1])
        for step in others:
            with suppress(Refused):  # some verdicts come only as the weights are packed
                by_kernel[step.kernel][site] = pack(step, graph.tensors, node, options.chip)
    return [_choice(graph, steps) for steps in by_kernel.values() if len(steps) == len(sites)]


def _groups(graph: Graph, found: Candidates) -> list[list[Site]]:
    """Of the nodes that have one of our tuned variants."""
    groups = defaultdict[object, list[Site]](list)
    for site, node in graph.nodes.items():
        step = found[site][0]
        if step.kernel.pointer.prepare and not (step.kernel.is_reference or step.kernel.folder):
            weights = graph.tensors[node.tensors[1]].data if node.has(lib.ARN_WEIGHTED) else None
            groups[node.operator, weights or step.weights or site].append(site)
    return list(groups.values())


def leaner(
    graph: Graph, found: Candidates, options: Options, saving: int
) -> dict[Site, list[Prepared]]:
    """The candidates, with those first that save so many bytes for the fewest cycles."""
    groups = _groups(graph, found)
    chosen = [_choice(graph, {site: found[site][0] for site in sites}) for sites in groups]
    users = Counter(block for choice in chosen for block in choice.blocks)
    offers: list[tuple[float, int, int]] = []  # cycles for each byte, a group, and its choice
    choices = [_choices(graph, sites, found, options) for sites in groups]

    def saved(old: _Choice, new: _Choice) -> int:
        freed = sum(len(block) for block in old.blocks - new.blocks if users[block] == 1)
        return freed - sum(len(block) for block in new.blocks - old.blocks if not users[block])

    def offer(group: int) -> None:
        prices = [
            ((new.cycles - chosen[group].cycles) / size, group, number)
            for number, new in enumerate(choices[group])
            if (size := saved(chosen[group], new)) > 0
        ]
        if prices:
            heappush(offers, min(prices))

    for group in range(len(groups)):
        offer(group)
    result = dict(found)
    while offers and saving > 0:
        _, group, number = heappop(offers)
        old, new = chosen[group], choices[group][number]
        saving -= saved(old, new)
        users.subtract(old.blocks)
        users.update(new.blocks)
        chosen[group] = new
        result |= {site: [step] for site, step in new.steps.items()}
        offer(group)
    return result
