"""Writes the nodes of one step: all heads, then all tails, the clock, and what runs whole.

Heads go first since they read the oldest rows, which the tails then push out of the histories.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from arenite.compiler.passes.editor import Editor
from arenite.compiler.passes.slide.layers import Layer, overlap, rows_of
from arenite.compiler.passes.slide.plans import Plan
from arenite.errors import InternalError
from arenite.ir.graph import NO_TENSOR, Node, TensorSpec
from arenite.native import lib

MOVE_ROWS, WINDOW_CLOCK = "MOVE_ROWS", "WINDOW_CLOCK"  # as in ops/custom/slide.c
_FRESH, _HISTORY, _MORE = 0, 1, 5  # of MOVE_ROWS's inputs, those that hold rows


class Held(NamedTuple):
    """A tensor that holds these rows of one of the model's."""

    tensor: int
    rows: range


class Move(NamedTuple):
    """As row_move, but in rows."""

    source: int
    first: int
    target: int
    to: int
    length: int


def _moves(sources: Mapping[int, range], rows: range, target: int, to: int = 0) -> list[Move]:
    """Those that fill an operand, from its row `to` on. `sources` has the rows of some others."""
    moves, at = [], rows.start
    while at < rows.stop:
        source = next((source for source, held in sources.items() if at in held), None)
        if source is None:
            raise InternalError(f"a step needs row {at} of a layer, which it does not have")
        run = overlap(range(at, rows.stop), sources[source])
        moves.append(Move(source, at - sources[source].start, target, to, len(run)))
        at, to = run.stop, to + len(run)
    return moves


class StepWriter:
    def __init__(self, editor: Editor, plan: Plan) -> None:
        self.editor, self.plan = editor, plan
        self.nodes: list[Node] = []
        clock = TensorSpec("steps", "int32", (2,), variable=True, stands_for=NO_TENSOR)
        self._clock = editor.add(clock)
        self._held: dict[tuple[int, range], int] = {}  # the tensor with those rows of another
        self._histories = {
            tensor: self._history(tensor, layer)
            for layer in plan.pieces
            for tensor in layer.outputs
            if tensor in plan.histories
        }

    def write(self, newest: int, steps: int) -> list[Node]:
        """`newest` is the input with a hop's rows, and a window is whole after so many `steps`."""
        for is_tail in False, True:
            for layer, pieces in self.plan.pieces.items():
                rows = pieces.tail if is_tail else pieces.head
                if layer.node is None:  # the input's new rows are there from the start
                    self._held[layer.outputs[0], pieces.tail] = newest
                    is_stored = is_tail and layer.outputs[0] in self._histories
                    rows = range(0) if is_stored else pieces.tail
                elif rows:
                    self._compute(layer, layer.node, rows)
                for tensor in layer.outputs:
                    self._gather(tensor, layer, rows, is_tail)
        if steps > 1:
            period = math.lcm(*(pieces.phases for pieces in self.plan.pieces.values()))
            self._add(Node(WINDOW_CLOCK, (self._clock, self._integers([period, steps])), ()))
        return self.nodes

    def _add(self, node: Node, serves: Node | None = None) -> None:
        """What serves no node, such as the input's history, counts for the node before it."""
        before = self.nodes[-1:] or self.editor.subgraph.nodes[:1] or [node]
        self.nodes.append(self.editor.made(node, serves or before[0]))

    # ---- Tensors ----

    def _integers(self, values: Sequence[object]) -> int:
        return self.editor.constant(np.array(values, np.int32))

    def _cut(self, tensor: int, axis: int, length: int, **changes: object) -> int:
        shape = self.editor.tensors[tensor].shape
        shape = (*shape[:axis], length, *shape[axis + 1 :])
        changes = {"variable": False, "data": None, **changes}
        return self.editor.rearranged(tensor, shape=shape, **changes)

    def _history(self, tensor: int, layer: Layer) -> Held:
        """A tensor that is read whole is its own history, if it has one phase. Those and the
        input's are in place: they hold the fresh rows too. Zeros to start with take no flash."""
        spec, phases = self.editor.tensors[tensor], self.plan.pieces[layer].phases
        kept, every = self.plan.histories[tensor], range(layer.count)
        if phases == 1 and every in self.plan.demands[tensor].by_others:
            self.editor.tensors[tensor] = replace(spec, variable=True, data=bytes(spec.nbytes))
            self._held[tensor, every] = tensor
            return Held(tensor, every)
        if layer.node is None:
            kept = range(kept.start, layer.count)
        shape = phases, math.prod(spec.shape) // layer.count * len(kept)
        data, name = bytes(replace(spec, shape=shape).nbytes), f"history of {spec.name}"
        made = self.editor.rearranged(tensor, name=name, shape=shape, variable=True, data=data)
        return Held(made, kept)

    def _is_in_place(self, tensor: int, layer: Layer) -> bool:
        return tensor in self._histories and self._histories[tensor].rows.stop == layer.count

    def _part_of_history(self, tensor: int, layer: Layer, rows: range) -> int | None:
        """A view of those rows where they lie, if they are one run that is aligned as a tensor."""
        history = self._histories[tensor]
        row_bytes = self.editor.tensors[tensor].nbytes // layer.count
        offset = (rows.start - history.rows.start) * row_bytes
        one_run = rows_of(self.editor, tensor, layer).blocks == self.plan.pieces[layer].phases == 1
        if not one_run or overlap(rows, history.rows) != rows or offset % lib.ARN_ALIGNMENT:
            return None
        place = {"view_of": history.tensor, "part_at": offset, "variable": True}
        self._held[tensor, rows] = self._cut(tensor, layer.rule.axis or 0, len(rows), **place)
        return self._held[tensor, rows]

    def _new(self, tensor: int, layer: Layer, rows: range) -> int:
        """A tensor for those rows. With all of them, it is the model's own."""
        if len(rows) < layer.count:
            self._held[tensor, rows] = self._cut(tensor, layer.rule.axis or 0, len(rows))
        return self._held.setdefault((tensor, rows), tensor)

    # ---- Nodes ----

    def _compute(self, layer: Layer, node: Node, rows: range) -> None:
        _, edges = layer.edges(rows)
        if (len(rows), edges.rows) != (layer.count, layer.length):
            node = layer.rule.adapt(edges) if layer.rule.adapt else node
            inputs = list(node.inputs)
            for position, demand in zip(layer.reads, layer.demands(rows), strict=True):
                whole, axis = inputs[position] or 0, layer.reads[position].axis
                if edges.rows == 0:  # as for the first rows of a PAD
                    inputs[position] = self._cut(whole, axis, 0, view_of=None, data=b"")
                elif edges.rows < layer.length:
                    held = self._held[demand]
                    owner, offset = self.editor.owner(held), self.editor.tensors[held].part_at
                    inputs[position] = self._cut(
                        whole, axis, edges.rows, view_of=owner, part_at=offset
                    )
            node = replace(node, inputs=tuple(inputs))
        outputs = tuple(
            (self._is_in_place(tensor, layer) and self._part_of_history(tensor, layer, rows))
            or self._new(tensor, layer, rows)
            for tensor in node.outputs
        )
        self._add(replace(node, outputs=outputs), node)

    def _gather(self, tensor: int, layer: Layer, fresh: range, is_tail: bool) -> None:
        """After a head or a tail: puts together what others read, and updates the history."""
        history, demands = self._histories.get(tensor), self.plan.demands[tensor]
        pieces, in_place = self.plan.pieces[layer], self._is_in_place(tensor, layer)

        def is_at_hand(rows: range) -> bool:
            """A history that is apart from its tensor changes with the tail."""
            lasts = in_place or (rows not in demands.by_others and not overlap(rows, fresh))
            return (tensor, rows) in self._held or bool(
                history and lasts and self._part_of_history(tensor, layer, rows)
            )

        wanted = demands.by_others if is_tail else demands.by_heads
        runs = [rows for rows in wanted if not is_at_hand(rows)]
        is_apart = fresh and self.editor.tensors[self._held[tensor, fresh]].part_at is None
        sources = {_FRESH: fresh} if is_apart else {}
        if history:
            sources[_HISTORY] = history.rows
        if is_tail and not in_place and any(overlap(rows, pieces.head) for rows in runs):
            sources[_MORE] = pieces.head

        first_output = _MORE + 1 if _MORE in sources else _MORE
        moves = [m for i, rows in enumerate(runs) for m in _moves(sources, rows, first_output + i)]
        if history and in_place:
            updates = _moves(sources, fresh, _HISTORY, fresh.start - history.rows.start)
            moves = (updates if is_apart else []) + moves
            if not is_tail:
                old = self.plan.histories[tensor]
                at = old.start - history.rows.start
                moves.insert(0, Move(_HISTORY, at + pieces.shift, _HISTORY, at, len(old)))
        elif history and is_tail:
            later = range(history.rows.start + pieces.shift, history.rows.stop + pieces.shift)
            push = _moves({_HISTORY: history.rows, _FRESH: fresh}, later, _HISTORY)
            # The fresh rows go last, so that an output may lie over them.
            last = [move for move in moves if move.source == _FRESH]
            moves = [move for move in moves if move.source != _FRESH] + push + last
        if moves:
            self._move_rows(tensor, layer, sources, moves, runs)

    def _move_rows(
        self,
        tensor: int,
        layer: Layer,
        sources: Mapping[int, range],
        moves: Iterable[Move],
        runs: Sequence[range],
    ) -> None:
        blocks, history = rows_of(self.editor, tensor, layer).blocks, self._histories.get(tensor)
        size = self.editor.tensors[tensor].nbytes // blocks // layer.count
        phases = self.plan.pieces[layer].phases if history else 1
        table = [(m.source, m.first * size, m.target, m.to * size, m.length * size) for m in moves]
        inputs = [
            self._held[tensor, sources[_FRESH]] if _FRESH in sources else None,
            history.tensor if history else None,
            self._clock if phases > 1 else None,
            self._integers([phases, blocks]),
            self._integers(table),
        ]
        if _MORE in sources:
            inputs.append(self._held[tensor, sources[_MORE]])
        outputs = tuple(self._new(tensor, layer, rows) for rows in runs)
        self._add(Node(MOVE_ROWS, tuple(inputs), outputs), layer.node)
