"""The range that each tensor must cover: all that was seen, less what no reader can tell apart.

So the input of a LOGISTIC ends where the curve is flat, and the -1e9 of an attention mask becomes
the least value that still masks.
"""

from typing import NamedTuple

import numpy as np

from arenite.arrays import integer_range
from arenite.ir.graph import Node
from arenite.ir.options import option
from arenite.native import lib
from arenite.quantizer.calls import Call, alone
from arenite.quantizer.design import Design
from arenite.quantizer.editing import is_control, key, operand, reals, values_of
from arenite.quantizer.extremes import HUGE

_NEGLIGIBLE = 12  # a logit that is so far below the greatest
_WORTH_CLIPPING = 0.9  # a range is clipped only if less than this share of it is left
_AVERAGING = ("AVERAGE_POOL_2D", "RESIZE_BILINEAR")  # the others that keep codes only pick some


class Range(NamedTuple):
    low: float
    high: float

    def hull(self, other: "Range") -> "Range":
        return Range(min(self.low, other.low), max(self.high, other.high))

    def within(self, other: "Range") -> "Range":
        return Range(*(min(max(end, other.low), other.high) for end in self))

    @property
    def span(self) -> float:
        """With zero, which every quantized tensor can hold."""
        return max(self.high, 0) - min(self.low, 0)


_EVERYTHING = Range(-HUGE, HUGE)


class Ranges:
    def __init__(self, design: Design) -> None:
        self._design, self._needed = design, dict[int, Range]()
        graph = design.graph
        # To clip the greatest of these costs next to nothing, so they need no headroom.
        self._logits = {node.inputs[0] for node in design.nodes if node.operator == "SOFTMAX"}
        for subgraph in graph.subgraphs:
            self._needed |= dict.fromkeys(subgraph.outputs, _EVERYTHING)
            for node in reversed(subgraph.nodes):
                for tensor in reals(graph, node.inputs):
                    need = self._need(node, tensor)
                    self._needed[tensor] = need.hull(self._needed.get(tensor, need))

    def seen(self, tensor: int) -> Range:
        design, values = self._design, np.zeros(0)
        if design.graph.tensors[tensor].constant:
            values = values_of(design.graph.tensors[tensor])
        elif extremes := design.observed.extremes.get(tensor):
            has_room = design.headroom and tensor not in self._logits
            values = extremes.expected(extremes.seen.shape[1]) if has_room else extremes.seen
        if not values.size:
            return Range(0, 0)
        return Range(float(values.min()), float(values.max())).within(_EVERYTHING)

    def __getitem__(self, tensor: int) -> Range:
        seen = self.seen(tensor)
        needed = seen.within(self._needed.get(tensor, _EVERYTHING))
        return needed if needed.span < _WORTH_CLIPPING * seen.span else seen

    def is_clipped(self, tensor: int) -> bool:
        return self[tensor] != self.seen(tensor)

    def _need(self, node: Node, tensor: int) -> Range:
        """Clipping this input to it changes none of the outputs, as far as those are needed."""
        design = self._design
        if is_control(node) or key(node) not in design.observed.examples:
            return _EVERYTHING
        choice, results = design.choices[key(node)], reals(design.graph, node.outputs)
        specs = [design.graph.tensors[t] for t in node.inputs if t is not None]
        if any("int" in spec.dtype and not spec.constant for spec in specs):
            return _EVERYTHING  # other indices may pick other values, as from an embedding
        if design.keeps_codes(node) and node.operator not in _AVERAGING:
            found = [self[result] for result in results]
            return Range(min(low for low, _ in found), max(high for _, high in found))
        if node.operator == "ADD":
            other = self.seen(operand(node, 1 if node.inputs[0] == tensor else 0))
            return Range(self[key(node)].low - other.high, self[key(node)].high - other.low)
        if key(node) in design.observed.row_peaks and option(node, "beta") > 0:
            least = design.observed.row_peaks[key(node)].expected().min()
            return Range(float(least - _NEGLIGIBLE / option(node, "beta")), HUGE)
        if len(node.inputs) == 1 and results and choice.rule.traits & lib.ARN_ELEMENTWISE:
            return self._where_it_slopes(node, choice.dtype)
        return _EVERYTHING

    def _where_it_slopes(self, node: Node, dtype: str) -> Range:
        """Beyond that, a function changes by less than a quarter of its output's step."""
        grid = np.linspace(*self.seen(operand(node, 0)), 4096, dtype=np.float32)
        (curve,) = Call(*alone(self._design.graph.tensors, node, [grid]))([grid])
        if not np.isfinite(curve).all():
            return _EVERYTHING
        low, high = integer_range(dtype)
        tolerance = np.ptp(curve) / (high - low) / 4
        rises, falls = (np.flatnonzero(abs(curve - end) > tolerance) for end in curve[[0, -1]])
        if not (rises.size and falls.size):
            return _EVERYTHING
        return Range(float(grid[rises[0] - 1]), float(grid[falls[-1] + 1]))
