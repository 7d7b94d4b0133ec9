"""Looks for an order of independent nodes in which fewer bytes are in use at once."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from arenite.compiler.passes.editor import is_ordinary
from arenite.compiler.schedule.lifetimes import passing_bytes, sharings
from arenite.compiler.schedule.streamed_input import with_row_source
from arenite.compiler.select.search_space import SearchSpace
from arenite.ir.graph import Graph, Site
from arenite.kernels.binding import Prepared

_WIDEST = 12  # partial orders that are followed up, and next nodes that are tried for each
_MOST_TRIES = 40_000  # of those in all, which narrows the search in a large graph
_WINDOW = 48  # how far a node may move forward


class _Partial(NamedTuple):
    peak: int
    live: int
    earlier: "_Partial | None" = None  # the order so far without its last node...
    last: int = 0  # ...and that node


def orderings(space: SearchSpace) -> list[SearchSpace]:
    """With the nodes in the model's own order, and in a leaner one if there is any."""
    graph, options = space.graph, space.options
    own = [list(range(len(subgraph.nodes))) for subgraph in graph.subgraphs]
    lean = list(own)
    if options.kernels == "tuned" and "order" not in options.skip_pass:
        for s, subgraph in enumerate(graph.subgraphs):
            steps = [space.candidates[s, i][0] for i in own[s]]
            movable = [is_ordinary(graph.tensors, node, options) for node in subgraph.nodes]
            lean[s] = _leaner_order(graph, s, steps, movable) or own[s]
    return [_in_order(space, orders) for orders in ([own] if lean == own else [own, lean])]


def _in_order(space: SearchSpace, orders: Sequence[Sequence[int]]) -> SearchSpace:
    subgraphs, candidates = [], dict[Site, Sequence[Prepared]]()
    for s, (subgraph, order) in enumerate(zip(space.graph.subgraphs, orders, strict=True)):
        entries = [(subgraph.nodes[i], space.candidates[s, i]) for i in order]
        if s == 0 and space.options.stream_input:
            entries = with_row_source(space.graph, entries)
        subgraphs.append(replace(subgraph, nodes=tuple(node for node, _ in entries)))
        candidates |= {(s, i): found for i, (_, found) in enumerate(entries)}
    graph = replace(space.graph, subgraphs=tuple(subgraphs))
    return replace(space, graph=graph, candidates=candidates)


def _leaner_order(
    graph: Graph, subgraph: int, steps: Sequence[Prepared], movable: Sequence[bool]
) -> list[int] | None:
    """Positions in the subgraph, or None if its own order is as good as any that is found.

    No node passes one that is not movable.
    """
    nodes, outputs = graph.subgraphs[subgraph].nodes, graph.subgraphs[subgraph].outputs
    count, kept = len(nodes), {graph.owner(tensor) for tensor in outputs}
    reads = [{graph.owner(t) for t in node.inputs if t is not None} for node in nodes]
    writers = {tensor: i for i, node in enumerate(nodes) for tensor in node.outputs}
    readers: dict[int, list[int]] = defaultdict(list)
    needs, barrier = [], -1
    for i in range(count):
        for tensor in reads[i]:
            readers[tensor].append(i)
        earlier = range(barrier + 1, i) if not movable[i] else ()
        needs.append([barrier, *earlier, *(writers[t] for t in reads[i] if writers.get(t, i) < i)])
        barrier = barrier if movable[i] else i
    if all(i - 1 in needs[i] for i in range(count)):
        return None
    width = min(_WIDEST, max(1, math.isqrt(_MOST_TRIES // count)))

    # A set of finished nodes is the first that is not, and a bit for each from there on.
    def after(done: tuple[int, int], partial: _Partial, i: int) -> tuple[tuple[int, int], _Partial]:
        first, bits = done[0], done[1] | 1 << (i - done[0])

        def spent(tensor: int) -> bool:
            later = (r for r in reversed(readers[tensor]) if r >= first)
            return tensor not in kept and all(bits >> (r - first) & 1 for r in later)

        live = partial.live + sum(passing_bytes(graph, tensor) for tensor in nodes[i].outputs)
        shared = sum(s.saving(graph) for s in sharings(graph, nodes[i], steps[i], spent))
        peak = max(partial.peak, live + steps[i].scratch_bytes - shared)
        live -= sum(passing_bytes(graph, t) for t in {*reads[i], *nodes[i].outputs} if spent(t))
        run = (~bits & (bits + 1)).bit_length() - 1  # of finished nodes, from `first` on
        return (first + run, bits >> run), _Partial(peak, live, partial, i)

    def ready(first: int, bits: int) -> list[int]:
        return [
            i
            for i in range(first, min(count, first + _WINDOW))
            if not bits >> (i - first) & 1
            and all(n < first or bits >> (n - first) & 1 for n in needs[i])
        ][:width]

    plain = _Partial(0, 0)
    beam = {(0, 0): plain}
    for position in range(count):
        plain = after((position, 0), plain, position)[1]
        grown = [after(done, p, i) for done, p in beam.items() for i in ready(*done)]
        beam = {}
        for done, partial in sorted(grown, key=lambda pair: pair[1][:2]):
            if len(beam) < width:
                beam.setdefault(done, partial)
    (best,) = beam.values()
    if best.peak >= plain.peak:
        return None
    order = []
    while best.earlier:
        order.append(best.last)
        best = best.earlier
    return order[::-1]
