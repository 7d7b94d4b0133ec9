"""Decides which rows of each layer a step computes, and which it keeps from earlier steps.

Of the rows that the outputs need, a layer's first few may depend on the padding before the window:
its head. Its last few are new, or depend on the padding after it: its tail. Both are computed at
each step. The old rows between them were in the tail some steps ago.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from arenite.compiler.alignment import divide_up
from arenite.compiler.passes.editor import Editor
from arenite.compiler.passes.slide.layers import Layer, overlap

# By the goal of --optimize: the share of more work that is worth doing for less state.
_MOST_SLOWDOWN = {None: 0.03, "ram": 0.1, "speed": 0.0}
_MOST_TRIES = 48  # of each kind of plan, in a graph that has more layers


class Pieces(NamedTuple):
    head: range
    old: range
    tail: range  # if no row is old, this has them all
    phases: int  # after so many steps, its rows have moved by a whole number of rows...
    shift: int  # ...which is this


class Demands(NamedTuple):
    """The runs of a tensor's rows that are read, each listed once."""

    by_heads: dict[range, None]
    by_others: dict[range, None]  # by tails, by layers that run whole, or as an output


@dataclass(frozen=True, eq=False)
class Plan:
    layers: Sequence[Layer]  # the other nodes run whole
    pieces: Mapping[Layer, Pieces]  # in the graph's order, of the layers that an output needs
    demands: Mapping[int, Demands]
    histories: Mapping[int, range]  # the old rows that are kept of each tensor
    work: int  # of a step
    state_bytes: int


def best_plan(
    editor: Editor, layers: Sequence[Layer], hop: int, goal: str | None, share: float = 1
) -> Plan:
    """Two things save state: to end the sliding sooner, and to compute again the old rows that the
    first layers keep only for the heads of the next. The plan has at most that `share` of the
    state of the one that the goal would pick, if any has."""
    step = divide_up(len(layers), _MOST_TRIES)
    counts = [*range(len(layers), 1, -step), 1]
    plans = [_plan(editor, layers[:count], hop, 0) for count in counts]
    sliding = layers[: counts[plans.index(_balanced(plans, goal))]]
    plans += [_plan(editor, sliding, hop, again) for again in range(1, len(sliding), step)]
    usual = _balanced(plans, goal)
    if share == 1:
        return usual
    most = max(share * usual.state_bytes, min(plan.state_bytes for plan in plans))
    return min((plan for plan in plans if plan.state_bytes <= most), key=lambda plan: plan.work)


def _balanced(plans: Sequence[Plan], goal: str | None) -> Plan:
    most_work = min(plan.work for plan in plans) * (1 + _MOST_SLOWDOWN[goal])
    near = (plan for plan in plans if plan.work <= most_work)
    return min(near, key=lambda plan: (plan.state_bytes * plan.work, plan.work))


def _hull(runs: Iterable[range]) -> range:
    runs = [run for run in runs if run]
    return range(min(r.start for r in runs), max(r.stop for r in runs)) if runs else range(0)


def _plan(editor: Editor, layers: Sequence[Layer], hop: int, again: int) -> Plan:
    """The first `again` nodes keep no old rows for heads."""
    sliding = {id(layer.node) for layer in layers}
    others = [node for node in editor.subgraph.nodes if id(node) not in sliding]
    read = [*(tensor for node in others for tensor in node.tensors), *editor.subgraph.outputs]
    whole = set(map(editor.owner, read))
    needed = defaultdict[int, list[range]](list)  # for one window, however its rows are come by
    demands = defaultdict[int, Demands](lambda: Demands({}, {}))
    pieces, histories, state_bytes = {}, {}, 0
    work = sum(_work(editor, node.report.work, node.outputs) for node in others)

    for index, layer in reversed(list(enumerate(layers))):
        for tensor in whole.intersection(layer.outputs):
            needed[tensor].append(range(layer.count))
            demands[tensor].by_others[range(layer.count)] = None
        rows = _hull(run for tensor in layer.outputs for run in needed[tensor])
        if not rows:
            continue
        # The input's last rows are kept for later steps, even if no window needs its own.
        found = _pieces(layer, rows if layer.node else range(rows.start, layer.count), hop)
        if 0 < index <= again and found.old:
            by_heads = (run for tensor in layer.outputs for run in demands[tensor].by_heads)
            found = found._replace(head=_hull([found.head, *by_heads]))
        pieces[layer] = found

        for tensor in layer.outputs:
            if kept := _history(found, demands[tensor]):
                histories[tensor] = kept
                row_bytes = editor.tensors[tensor].nbytes // layer.count
                state_bytes += found.phases * len(kept) * row_bytes
        for source, run in layer.demands(rows):
            needed[source].append(run)
        for source, run in _reads(layer, found.head):
            demands[source].by_heads[run] = None
        for source, run in _reads(layer, found.tail):
            demands[source].by_others[run] = None
        if layer.node:
            computed = len(found.head) + len(found.tail)
            work += _work(editor, layer.node.report.work, layer.outputs) * computed // layer.count
    in_order = dict(reversed(pieces.items()))
    return Plan(layers, in_order, demands, histories, work + state_bytes // 4, state_bytes)


def _reads(layer: Layer, rows: range) -> list[tuple[int, range]]:
    """The layer's demands for these rows, without the empty ones."""
    return [(source, run) for source, run in layer.demands(rows) if run] if rows else []


def _work(editor: Editor, reported: int, outputs: Sequence[int]) -> int:
    """In multiply-accumulates, of which it takes a few to write one byte."""
    return reported + 4 * sum(editor.tensors[tensor].nbytes for tensor in outputs)


def _pieces(layer: Layer, needed: range, hop: int) -> Pieces:
    common = math.gcd(hop, layer.stride)
    phases, shift = layer.stride // common, hop // common
    inner = overlap(layer.inner, needed)
    old = range(inner.start, inner.stop - shift)
    if not old:
        tail = needed if layer.node else range(layer.count - hop, layer.count)
        return Pieces(range(0), range(0), tail, 1, 0)
    return Pieces(range(needed.start, old.start), old, range(old.stop, needed.stop), phases, shift)


def _history(pieces: Pieces, demands: Demands) -> range:
    """A row is kept from the step that makes it to the last one that reads it."""
    missing = range(max(pieces.old.start, pieces.head.stop), pieces.old.stop)
    read = _hull(overlap(run, missing) for run in (*demands.by_heads, *demands.by_others))
    return range(read.start, pieces.old.stop) if read else range(0)
