"""Drops the channels that cannot affect a result: those that are constant, and those never read.

It works on runs of nodes: a weighted layer, then nodes that keep channels apart, and then weighted
layers that mix them. A constant channel goes into the biases of those last layers.
"""

from dataclasses import replace

import numpy as np

from arenite.arrays import Array, from_bytes
from arenite.compiler.alignment import round_up
from arenite.compiler.infer.fold import computed
from arenite.compiler.passes.editor import Editor
from arenite.ir.graph import Node
from arenite.native import lib

_WORD = 4  # channels, of which the tuned kernels like a whole number


def rewrite(editor: Editor) -> list[Node]:
    """Constants spread forwards and disuse backwards, so it goes both ways."""
    thinner = _Thinner(editor)
    order = range(len(thinner.nodes))
    for start in (*order, *reversed(order)):
        thinner.thin(start)
    return thinner.nodes


class _Thinner:
    """Nodes are known by their positions, which stay the same."""

    def __init__(self, editor: Editor) -> None:
        self.editor, self.nodes = editor, list(editor.subgraph.nodes)
        position = {id(node): index for index, node in enumerate(self.nodes)}
        self.readers = [
            [position[id(reader)] for tensor in node.outputs for reader in editor.readers[tensor]]
            for node in self.nodes
        ]

    def width(self, tensor: int) -> int:
        shape = self.editor.tensors[tensor].shape
        return shape[-1] if shape else 0

    def is_plain(self, node: Node) -> bool:
        """Quantized to int8, with a constant for every input but the first."""
        if len(node.outputs) != 1 or not node.inputs or not self.editor.may_change(node):
            return False
        source, *others, result = (self.editor.tensors[tensor] for tensor in node.tensors)
        return all(spec.constant for spec in others) and all(
            spec.dtype == "int8"
            and spec.quantization
            and len(spec.quantization.scales) == 1
            and spec.nbytes
            for spec in (source, result)
        )

    def mixes(self, node: Node) -> bool:
        return (
            node.has(lib.ARN_WEIGHTED)
            and not node.has(lib.ARN_CHANNELWISE)
            and self.is_plain(node)
            and self.width(node.tensors[1]) == self.width(node.tensors[0])
            and self.width(node.outputs[0]) == self.editor.tensors[node.tensors[1]].shape[0]
        )

    def keeps_apart(self, node: Node) -> bool:
        unary = node.has(lib.ARN_ELEMENTWISE) and len(node.inputs) == 1
        return (
            (unary or node.has(lib.ARN_CHANNELWISE | lib.ARN_VIEW))
            and self.is_plain(node)
            and self.width(node.tensors[0]) == self.width(node.outputs[0])
        )

    def weights(self, node: Node) -> Array:
        """Less their zero point, by output channel, tap and input channel."""
        values = self.editor.values(node.inputs[1])
        assert values is not None
        if node.has(lib.ARN_CHANNELWISE):
            values = values.swapaxes(0, 3)
        shaped = values.reshape(len(values), -1, values.shape[-1])
        return shaped.astype(np.int16) - self.editor.tensors[node.tensors[1]].zero_point

    def thin(self, start: int) -> None:
        if not self.mixes(self.nodes[start]):
            return
        run, ends = [start], self.readers[start]
        while len(ends) == 1 and self.keeps_apart(self.nodes[ends[0]]):
            run, ends = [*run, *ends], self.readers[ends[0]]
        inner, last = ([self.nodes[index] for index in part] for part in (run, ends))
        if (
            not last
            or not all(map(self.mixes, last))
            or any(node.outputs[0] in self.editor.subgraph.outputs for node in inner)
        ):
            return
        unread = np.all([~self.weights(node).any((0, 1)) for node in last], axis=0)
        constant, levels = self.constants(inner)
        if not all(map(self.sees_no_padding, last)):
            constant &= levels == 0
        dropped = np.flatnonzero(unread | constant)
        spare = len(unread) - max(_WORD, round_up(len(unread) - len(dropped), _WORD))
        if spare <= 0:
            return
        dropped = dropped[:spare]
        kept = np.delete(np.arange(len(unread)), dropped)
        tensor, thinned = self.nodes[start].tensors[0], {}
        for index in run:
            thinned[index] = self.narrowed(self.nodes[index], tensor, kept)
            tensor = thinned[index].outputs[0]
        for index, node in zip(ends, last, strict=True):
            gain = self.weights(node)[..., dropped].sum(1, dtype=np.int64) @ levels[dropped]
            inputs = (tensor, self.taken(node.tensors[1], -1, kept), self.biased(node, gain))
            thinned[index] = replace(node, inputs=inputs)
        # A node may have the count of its channels in a constant or an option, too.
        if all(map(self.editor.checked, thinned.values())):
            for index, node in thinned.items():
                self.nodes[index] = node

    def sees_no_padding(self, node: Node) -> bool:
        return not any(node.padding) and not any(w.before or w.after for w in node.report.window)

    def constants(self, run: list[Node]) -> tuple[Array, Array]:
        """Which channels end up the same everywhere for any input, and their steps from zero."""
        weighted = (node for node in run if node.has(lib.ARN_WEIGHTED))
        blind = np.any([~self.weights(node).any((1, 2)) for node in weighted], 0)
        none = np.zeros(len(blind), bool), np.zeros(len(blind), np.int64)
        if not blind.any():
            return none
        data = bytes(self.editor.tensors[run[0].tensors[0]].nbytes)
        for node in run:
            specs = [self.editor.tensors[tensor] for tensor in node.tensors]
            specs[0] = replace(specs[0], data=data)
            if (result := computed(node, specs)) is None:
                return none
            data = result
        pixels = from_bytes(data, "int8", (len(data) // len(blind), len(blind)))
        levels = pixels[0].astype(np.int64) - self.editor.tensors[run[-1].outputs[0]].zero_point
        return blind & (pixels == pixels[0]).all(0), levels

    def taken(self, tensor: int, axis: int, kept: Array) -> int:
        """A constant with only those indices of an axis."""
        values, found = self.editor.values(tensor), self.editor.tensors[tensor].quantization
        assert values is not None
        if found and len(found.scales) > 1 and found.axis == axis % values.ndim:
            scales, zeros = (tuple(p[i] for i in kept) for p in (found.scales, found.zero_points))
            found = replace(found, scales=scales, zero_points=zeros)
        values = values.take(kept, axis)
        data = self.editor.encoded(tensor, values)
        return self.editor.derive(tensor, shape=values.shape, data=data, quantization=found)

    def biases(self, node: Node) -> Array:
        values = self.editor.values(node.inputs[2]) if node.inputs[2:] else None
        return np.zeros(self.width(node.outputs[0]), np.int32) if values is None else values.ravel()

    def biased(self, node: Node, gain: Array) -> int:
        """Sums wrap, so a bias may."""
        return self.editor.constant((self.biases(node) + gain).astype(np.int32))

    def narrowed(self, node: Node, source: int, kept: Array) -> Node:
        spec = self.editor.tensors[node.outputs[0]]
        shape = (*spec.shape[:-1], len(kept))
        channels = tuple((kept if spec.channels is None else np.take(spec.channels, kept)).tolist())
        others = node.inputs[1:]
        if node.has(lib.ARN_WEIGHTED):
            weights = self.taken(node.tensors[1], -1 if node.has(lib.ARN_CHANNELWISE) else 0, kept)
            others = (weights, self.editor.constant(self.biases(node)[kept]))
        elif node.has(lib.ARN_VIEW):
            node = replace(node, operator="RESHAPE", options=b"")
            others = (self.editor.constant(np.array(shape, np.int32)),)
        result = self.editor.derive(node.outputs[0], shape=shape, channels=channels)
        return replace(node, inputs=(source, *others), outputs=(result,))
