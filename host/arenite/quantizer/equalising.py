"""Scales up the small channels of activations, so that they get as many codes as the large ones.

Each channel of each tensor has a factor. The layers that write a channel multiply their weights by
it, and those that read it divide theirs. Operators between those pass a factor through, and so join
channels that must have the same one. Any other operator pins its channels' factors at 1.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from arenite.arrays import Array
from arenite.ir.graph import Node
from arenite.ir.linear import LINEAR
from arenite.native import lib
from arenite.quantizer.calls import Call, alone
from arenite.quantizer.codings import Codings
from arenite.quantizer.design import Design
from arenite.quantizer.editing import (
    Editor,
    activations,
    fused_activation,
    is_control,
    key,
    operand,
    reals,
    values_of,
    with_input,
)
from arenite.quantizer.groups import Groups
from arenite.quantizer.layers import as_matrices, as_weights, group_count, is_linear

_MOST_FACTOR = 64
_PINNED = 0  # the number of a channel whose factor is 1
_CEILINGS = {"RELU6": 6.0, "RELU_N1_TO_1": 1.0}  # which do not grow with a factor
# For these, f(s * x) = s * f(x) in each channel, if s is positive.
_RECTIFIERS = ("ABS", "LEAKY_RELU", "PRELU", "RELU")
_SUMS = ("MEAN", "SUM")  # if they keep the channels
_OF_TWO = ("ADD", "SUB", "MAXIMUM", "MINIMUM")  # with both inputs scaled


def equalised(design: Design) -> tuple[Design, set[int]]:
    """Also gives the tensors that it has scaled."""
    factors = _Channels(design).factors()
    graph = Editor(design.graph).rewrite(lambda editor, node: rescaled(editor, node, factors))
    return replace(design, graph=graph, observed=design.observed.scaled(factors)), set(factors)


class _Channels:
    def __init__(self, design: Design) -> None:
        self.design, self.graph, self.groups = design, design.graph, Groups[int]()
        self.numbers: dict[int, Array] = {}  # by tensor, one for each channel
        self.mixed: list[int] = []  # the tensors that a layer reads across their channels
        self.reads = Editor(self.graph).reads
        count = _PINNED + 1
        for tensor, extremes in design.observed.extremes.items():
            self.numbers[tensor] = np.arange(count, count + extremes.seen.shape[1])
            count += extremes.seen.shape[1]
        for tensor in self.numbers:
            if self.graph.tensors[tensor].flexible or not self.graph.tensors[tensor].shape:
                self._pin([tensor])
        for subgraph in self.graph.subgraphs:
            self._pin([*subgraph.inputs, *subgraph.outputs])
            for node in subgraph.nodes:
                if is_control(node) or key(node) not in self.numbers or not self._passes(node):
                    self._pin(node.tensors)

    def _pin(self, tensors: Sequence[int | None]) -> None:
        for tensor in tensors:
            if tensor in self.numbers:
                self.groups.join([_PINNED, *self.numbers[tensor].tolist()])

    def _join(self, *rows: Array) -> None:
        """Rows of different lengths repeat, as under a broadcast or a RESHAPE."""
        length = math.lcm(*map(len, rows))
        for column in np.unique([np.resize(row, length) for row in rows], axis=1).T:
            self.groups.join(column.tolist())

    def _passes(self, node: Node) -> bool:
        """Joins the channels that the node needs joined, unless it cannot take factors."""
        graph, sources = self.graph, activations(self.graph, node.inputs)
        rule, result = self.design.rule(node, "int8"), self.numbers[key(node)]
        if rule is None or not sources:
            return False
        if is_linear(graph.tensors, node):
            depth, row = graph.tensors[operand(node, 1)].shape[-1], self.numbers[sources[0]]
            if node.operator != "DEPTHWISE_CONV_2D":
                self.mixed.append(sources[0])
            if node.operator == "FULLY_CONNECTED" and depth % len(row):
                self._pin(sources)
            channels = graph.tensors[operand(node, 1)].shape[LINEAR[node.operator].axis]
            return self.reads[node.inputs[1]] == 1 and channels == len(result)
        if node.operator == "MUL":  # only one side may be scaled
            if len(sources) == 2:
                sources.sort(key=lambda tensor: -math.prod(graph.tensors[tensor].shape))
                self._pin(sources[1:])
            self._join(result, self.numbers[sources[0]])
        elif node.operator in _OF_TWO or (
            rule.traits & lib.ARN_CHANNELWISE and (rule.keeps_codes or node.operator in _SUMS)
        ):
            self._join(result, *(self.numbers[tensor] for tensor in sources))
        elif node.operator in _RECTIFIERS and sources == [node.inputs[0]]:
            self._join(result, self.numbers[sources[0]])
        else:
            return rule.keeps_codes and self._follows_moves(node)
        return True

    def _follows_moves(self, node: Node) -> bool:
        """Runs the kernel on the channels' numbers, to see where each ends up."""
        inputs, tensors = list(self.design.observed.examples[key(node)]), self.graph.tensors
        for position, tensor in enumerate(node.inputs):
            if tensor in self.numbers:
                numbers = np.resize(self.numbers[tensor], inputs[position].shape)
                inputs[position] = numbers.astype(np.float32)
            elif tensor is not None and not _is_alike_at_any_scale(self.design, tensor):
                return False
        if any(t not in self.numbers for t in node.outputs) or node.operator.startswith("REDUCE"):
            return False
        moved = Call(*alone(tensors, node, inputs))(inputs)
        for tensor, found in zip(node.outputs, moved, strict=True):
            row = self.numbers[tensor]
            pairs = np.stack([np.resize(row, found.size), found.ravel()])
            self._join(*pairs[:, np.isfinite(pairs[1]) & (pairs[1] > 0)].astype(int))
        return True

    def _limits(self) -> Iterator[tuple[Array, Array]]:
        """For each tensor, its channels and the factors that would just fill its range."""
        codings, observed = Codings(self.design), self.design.observed
        ceilings = {key(n): _CEILINGS.get(fused_activation(n), math.inf) for n in self.design.nodes}
        for tensor, numbers in self.numbers.items():
            if coding := codings.written(tensor):
                ceiling, needed = ceilings.get(tensor, math.inf), codings.ranges[tensor]
                low, high = observed.extremes[tensor].expected().clip(*needed)
                reach = np.abs(coding.reach).clip(coding.scale, ceiling)
                filled = np.maximum(-low / reach[0], high / reach[1]).clip(0, 1)
                filled = np.where(filled > 0, filled, 1)
                yield numbers, 1 / filled
            else:
                yield numbers, np.ones(len(numbers))

    def factors(self) -> dict[int, Array]:
        """For the tensors in which any is not 1."""
        count = 1 + sum(map(len, self.numbers.values()))
        roots = np.array([self.groups[number] for number in range(count)])
        factors = np.full(count, float(_MOST_FACTOR))
        for numbers, limits in self._limits():
            np.minimum.at(factors, roots[numbers], limits)
        # The weights that read across channels share a scale, so they take half of the burden.
        is_mixed = np.zeros(count, bool)
        for tensor in self.mixed:
            is_mixed[roots[self.numbers[tensor]]] = True
        factors = np.where(is_mixed, np.sqrt(factors), factors)
        factors[roots[_PINNED]] = 1
        found = {tensor: factors[roots[numbers]] for tensor, numbers in self.numbers.items()}
        return {tensor: row for tensor, row in found.items() if (row != 1).any()}


def _is_alike_at_any_scale(design: Design, tensor: int) -> bool:
    """As constant indices are, and the fill of a PAD."""
    spec = design.graph.tensors[tensor]
    if not spec.constant or not reals(design.graph, [tensor]):
        return spec.constant
    values = values_of(spec)
    return bool(((values == 0) | (values <= np.finfo(np.float32).min)).all())


def rescaled(editor: Editor, node: Node, factors: Mapping[int, Array]) -> Sequence[Node] | None:
    """The node, with its constants changed to suit the factors of its input and its output."""
    if not factors.keys() & set(node.tensors):
        return None
    after = factors.get(key(node), np.ones(1))
    if is_linear(editor.tensors, node):
        layer = LINEAR[node.operator]
        source, position = operand(node, layer.source), layer.bias
        weights, bias = (values_of(editor.tensors[operand(node, k)]) for k in (1, position))
        groups = group_count(node, weights.shape, editor.tensors[source].shape)
        matrices = as_matrices(node, weights, groups)
        if source in factors:
            before = factors[source].reshape(groups, 1, -1)
            matrices = matrices / np.tile(before, matrices.shape[2] // before.shape[2])
        matrices = matrices * np.resize(after, (*matrices.shape[:2], 1))
        weights = as_weights(node, matrices, weights.shape)
        node = with_input(node, 1, editor.changed(operand(node, 1), weights))
        node = with_input(node, position, editor.changed(operand(node, position), bias * after))
    elif node.operator in _OF_TWO:
        for position in (0, 1):
            if (values := editor.values(node.inputs[position])) is not None:
                node = with_input(
                    node, position, editor.changed(operand(node, position), values * after)
                )
    return [node]
