"""Cancels the transposes that exporters from PyTorch leave round each convolution.

A transpose is put off for as long as its readers can work on its input instead, so that it meets
its inverse, or a dense layer whose weights can take it. That is kept only if fewer bytes are moved.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from arenite.compiler.passes.editor import Editor
from arenite.ir.graph import Node, Shape
from arenite.ir.options import option
from arenite.native import lib


class _Owed(NamedTuple):
    """A tensor that has not been made: its axis i is axis order[i] of the source."""

    source: int
    order: tuple[int, ...]
    maker: Node


def rewrite(editor: Editor) -> list[Node]:
    def moved(nodes: list[Node]) -> int:
        return sum(editor.tensors[n.outputs[0]].nbytes for n in nodes if n.operator == "TRANSPOSE")

    nodes = list(editor.subgraph.nodes)
    if not moved(nodes):
        return nodes
    attempts = [_Deferral(editor, sinking).nodes for sinking in (False, True)]
    return min(nodes, *attempts, key=moved)


class _Deferral:
    """Without `sinking`, transposes pass only each other."""

    def __init__(self, editor: Editor, sinking: bool) -> None:
        self.editor, self.nodes = editor, list[Node]()
        self.owed: dict[int | None, _Owed] = {}
        self.flattened: dict[int | None, int] = {}  # views that are owed, with what they view
        self.paid: set[int] = set()
        steps = [self._transpose, self._view, self._dense]
        if sinking:
            steps.append(self._sink)
        for node in editor.subgraph.nodes:
            if not (editor.may_change(node) and any(step(node) for step in steps)):
                if editor.may_change(node):
                    node = replace(node, inputs=tuple(map(self._as_it_is, node.inputs)))
                self._pay(node.tensors)
                self.nodes.append(node)
        self._pay(editor.subgraph.outputs)

    def _shape(self, tensor: int) -> Shape:
        return self.editor.tensors[tensor].shape

    def _pay(self, tensors: tuple[int, ...]) -> None:
        """Makes those that are owed. A view needs what it views, which may be a view in turn."""
        for tensor in tensors:
            unpaid = []
            while tensor in self.owed and tensor not in self.paid:
                self.paid.add(tensor)
                unpaid.append(tensor)
                if tensor in self.flattened:
                    tensor = self.owed[tensor].maker.tensors[0]
            self.nodes += map(self._making, reversed(unpaid))

    def _making(self, tensor: int) -> Node:
        source, order, maker = self.owed[tensor]
        if tensor in self.flattened:
            return maker
        long = [axis for axis in order if self._shape(source)[axis] != 1]
        if long == sorted(long):
            return self.editor.reshape(source, tensor, maker)
        inputs = (source, self.editor.constant(np.array(order, np.int32)))
        return self.editor.made(Node("TRANSPOSE", inputs, (tensor,)), maker)

    def _in_order(self, tensor: int | None) -> _Owed | None:
        return None if tensor in self.flattened else self.owed.get(tensor)

    def _as_it_is(self, tensor: int | None) -> int | None:
        """The source of a tensor whose transposes have cancelled; or else that tensor."""
        owed = self._in_order(tensor)
        return owed.source if owed and owed.order == tuple(sorted(owed.order)) else tensor

    def _transpose(self, node: Node) -> bool:
        given = self.editor.values(node.inputs[1]) if node.operator == "TRANSPOSE" else None
        if given is None or not self.editor.alike(node.tensors[0], node.outputs[0]):
            return False
        if not (earlier := self._in_order(node.inputs[0])):
            self._pay(node.tensors[:1])
        source, order, _ = earlier or (node.tensors[0], tuple(range(len(given))), node)
        self.owed[node.outputs[0]] = _Owed(source, tuple(order[i] for i in given.tolist()), node)
        return True

    def _view(self, node: Node) -> bool:
        owed = self.owed.get(node.inputs[0]) if node.has(lib.ARN_VIEW) else None
        if owed is None or not self.editor.alike(owed.source, node.outputs[0]):
            return False
        self._pay(node.tensors[1:-1])
        self.owed[node.outputs[0]] = owed._replace(maker=node)
        self.flattened[node.outputs[0]] = owed.source
        return True

    def _dense(self, node: Node) -> bool:
        """Not in float32, where the order of a sum decides its last bits."""
        owed = self.owed.get(node.inputs[0]) if node.operator == "FULLY_CONNECTED" else None
        if owed is None or "int" not in self.editor.tensors[node.tensors[1]].dtype:
            return False
        shape, weights = self._shape(owed.source), self.editor.values(node.inputs[1])
        if weights is None or weights.shape[1] != np.prod(shape):
            return False
        places = np.arange(weights.shape[1]).reshape(shape).transpose(owed.order).ravel()
        data = self.editor.encoded(node.tensors[1], weights[:, places.argsort()])
        moved = self.editor.rearranged(node.tensors[1], data=data)
        flat = self.editor.rearranged(node.tensors[0])
        self._pay(node.tensors[2:])
        self.nodes.append(self.editor.reshape(owed.source, flat, node))
        self.nodes.append(replace(node, inputs=(flat, moved, *node.inputs[2:])))
        return True

    def _sink(self, node: Node) -> bool:
        """Runs a node on the sources of its inputs, if the order of their axes is all one to it."""
        padded, joined = node.operator in ("PAD", "PADV2"), node.operator == "CONCATENATION"
        data = node.inputs[:1] if padded else node.inputs
        orders = {owed.order for tensor in data if (owed := self._in_order(tensor))}
        if not (padded or joined or node.has(lib.ARN_ELEMENTWISE)) or len(orders) != 1:
            return False
        (order,), (result, *more) = orders, node.outputs
        back = np.argsort(order).tolist()
        inputs = [self._before(tensor, back) for tensor in data]
        options = node.options
        if padded:
            paddings = self.editor.values(node.inputs[1])
            inputs.append(None if paddings is None else self.editor.constant(paddings[back]))
            self._pay(node.tensors[2:-1])
        elif joined and not isinstance(options, bytes):
            options = {**options, "axis": order[option(node, "axis")]}
        if None in inputs or more or len(self._shape(result)) != len(order):
            return False
        if self.editor.tensors[result].per_channel:
            return False
        shape = tuple(self._shape(result)[axis] for axis in back)
        made = self.editor.rearranged(result, shape=shape)
        inputs += node.inputs[len(inputs) :]
        moved = replace(node, inputs=tuple(inputs), outputs=(made,), options=options)
        if checked := self.editor.checked(moved):
            self.nodes.append(checked)
            self.owed[result] = _Owed(made, order, node)
        return checked is not None

    def _before(self, tensor: int | None, back: list[int]) -> int | None:
        """What gives this tensor when it is transposed, if that is at hand."""
        if tensor is None:
            return None
        spec, owed = self.editor.tensors[tensor], self._in_order(tensor)
        if spec.per_channel or len(spec.shape) > len(back):
            return None
        if owed or (values := self.editor.values(tensor)) is None:
            return owed and owed.source
        values = values.reshape((1,) * (len(back) - values.ndim) + values.shape).transpose(back)
        return self.editor.rearranged(tensor, shape=values.shape, data=values.tobytes())
