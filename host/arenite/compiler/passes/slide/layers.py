"""Follows the axis of time from the input, through every node that has a rule."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from arenite.compiler.alignment import divide_up
from arenite.compiler.passes.editor import Editor
from arenite.compiler.passes.slide.rules import Edges, Read, Rows, Rule, find_time, rule_for
from arenite.ir.graph import Node


@dataclass(frozen=True, eq=False)
class Layer:
    """A node that can be run on some of its rows, or else the model's input."""

    node: Node | None
    outputs: tuple[int, ...]
    rule: Rule
    reads: Mapping[int, Read]  # by the position of an input
    sources: Mapping[int, int]  # likewise, the tensors that own those inputs' memory
    length: int  # of the inputs' axis of time
    count: int  # of the outputs' rows
    stride: int  # from one of those to the next, in rows of the model's input
    inner: range  # the rows that depend on no padding, and so come again as the window moves

    def edges(self, rows: range) -> tuple[int, Edges]:
        """The first index of the inputs that these rows read, and all that they read."""
        reach = self.rule.reach
        first = rows.start * reach.stride - reach.before
        end = (rows.stop - 1) * reach.stride - reach.before + reach.span
        start, stop = (min(max(at, 0), self.length) for at in (first, end))
        if start == stop:
            return start, Edges(end - first, 0, 0)
        return start, Edges(start - first, stop - start, end - stop)

    def demands(self, rows: range) -> list[tuple[int, range]]:
        """Each source, with those of its rows that these are computed from."""
        start, edges = self.edges(rows)
        return [
            (self.sources[position], range(start * read.merged, (start + edges.rows) * read.merged))
            for position, read in self.reads.items()
        ]


def overlap(one: range, other: range) -> range:
    return range(max(one.start, other.start), min(one.stop, other.stop))


def rows_of(editor: Editor, tensor: int, layer: Layer) -> Rows:
    return Rows(math.prod(editor.tensors[tensor].shape[: layer.rule.axis or 0]), layer.count)


def find_layers(editor: Editor, window: int, axis: int) -> list[Layer]:
    """In the graph's order. The first stands for the tensor `window`, with time on that axis."""
    count = editor.tensors[window].shape[axis]
    layers = [Layer(None, (window,), Rule(axis), {}, {}, count, count, 1, range(count))]
    makers = {window: layers[0]}
    for node in editor.subgraph.nodes:
        if layer := _layer(editor, node, makers):
            layers.append(layer)
            makers |= dict.fromkeys(node.outputs, layer)
    return layers


def _layer(editor: Editor, node: Node, makers: Mapping[int, Layer]) -> Layer | None:
    reads, sources, paces, inner = {}, {}, set(), None
    for position, tensor in enumerate(node.inputs):
        if tensor is None or editor.tensors[tensor].constant:
            continue
        source, shape = editor.owner(tensor), editor.tensors[tensor].shape
        maker = makers.get(source)
        read = maker and find_time(shape, rows_of(editor, source, maker))
        if not maker or not read:
            return None
        reads[position], sources[position] = read, source
        paces.add((shape[read.axis], maker.stride * read.merged))
        own = range(divide_up(maker.inner.start, read.merged), maker.inner.stop // read.merged)
        inner = own if inner is None else overlap(inner, own)
    if inner is None or len(paces) > 1 or not (rule := rule_for(editor, node, reads)):
        return None
    (length, stride), reach = paces.pop(), rule.reach
    count = 1 if rule.axis is None else editor.tensors[node.outputs[0]].shape[rule.axis]
    first = divide_up(inner.start + reach.before, reach.stride)
    last = (inner.stop + reach.before - reach.span) // reach.stride
    inner = overlap(range(first, last + 1), range(count))
    return Layer(
        node, node.outputs, rule, reads, sources, length, count, stride * reach.stride, inner
    )
