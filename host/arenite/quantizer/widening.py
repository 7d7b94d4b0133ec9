"""Finds the nodes that their type would ruin, and gives them more bits."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from arenite.arrays import Array
from arenite.ir.graph import Node
from arenite.measure.evaluate.feeding import Coding
from arenite.quantizer.codings import Codings
from arenite.quantizer.design import PRECISIONS, Choice, Design
from arenite.quantizer.editing import activations, key
from arenite.quantizer.equalising import equalised
from arenite.quantizer.extremes import UNEVEN
from arenite.quantizer.judging import Judge, decibels
from arenite.quantizer.layers import LSTM, has_weights
from arenite.quantizer.machine import Compute, Machine
from arenite.quantizer.recurrence import RECURRENT
from arenite.quantizer.samples import Progress, Samples


def widened(design: Design, samples: Samples, least_db: float, progress: Progress) -> Design:
    """A node is ruined if rounding its tensors, and no others, brings the SQNR below `least_db`."""
    judge = Judge(design.graph, samples)
    for narrow, wide in progress(pairwise(PRECISIONS), "Finding what needs more bits", total=2):
        suspects = [
            node
            for node in design.nodes
            if design.precision(node) == narrow
            and key(node) in design.observed.examples
            and not (wide == "float32" and has_weights(design.graph.tensors, node))
        ]
        found = {
            key(node): Choice(wide, _reason(design, node, narrow, db))
            for node, db in _Trials(equalised(design)[0], judge, narrow).ruined(suspects, least_db)
        }
        if narrow == "int8":  # its state is rounded inside the kernel, where no trial reaches
            found |= {key(n): RECURRENT for n in suspects if n.operator == LSTM}
        design = design.widened(found)
    return design


class _Trials:
    def __init__(self, design: Design, judge: Judge, dtype: str) -> None:
        self.design, self.judge, self.dtype = design, judge, dtype
        self.machine, self.codings = Machine(design.graph), Codings(design)

    def ruined(self, nodes: Sequence[Node], least_db: float) -> Iterator[tuple[Node, float]]:
        """Noise adds up, so one trial can clear many nodes."""
        if not nodes or (db := self._with_rounding(nodes)) >= least_db:
            return
        if len(nodes) == 1:
            yield nodes[0], db
        else:
            yield from self.ruined(nodes[: len(nodes) // 2], least_db)
            yield from self.ruined(nodes[len(nodes) // 2 :], least_db)

    def _with_rounding(self, nodes: Sequence[Node]) -> float:
        codings: dict[int, dict[int | None, Coding | None]] = {
            key(node): {
                tensor: self.codings.of(tensor, self.dtype)
                for tensor in activations(self.design.graph, node.tensors)
                if not self.design.graph.tensors[tensor].variable
            }
            for node in nodes
        }

        def rounding(node: Node, inputs: list[Array], compute: Compute) -> list[Array]:
            if (known := codings.get(key(node))) is None:
                return compute(inputs)
            given = [_rounded(v, known.get(t)) for t, v in zip(node.inputs, inputs, strict=True)]
            return [
                _rounded(v, known.get(t)) for t, v in zip(node.outputs, compute(given), strict=True)
            ]

        samples = self.judge.samples
        frames = self.machine.invokes(samples, samples.keep_state, rounding)
        return decibels(self.judge.tally(self.machine, frames).noise)


def _rounded(values: Array, coding: Coding | None) -> Array:
    if coding is None:
        return values
    return np.asarray(np.rint(values.clip(*coding.reach) / coding.scale) * coding.scale, np.float32)


def _reason(design: Design, node: Node, dtype: str, db: float) -> str:
    reason = f"{dtype} there alone would bring the SQNR down to {db:.0f} dB"
    ratio = max(
        (design.observed.extremes[t].unevenness for t in activations(design.graph, node.inputs)),
        default=1,
    )
    if ratio >= UNEVEN and not has_weights(design.graph.tensors, node):
        return f"{reason}; its input's channels differ {ratio:,.0f}-fold"
    return reason
