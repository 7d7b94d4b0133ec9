"""Builds the integer graph for a design, with each weight rounded to the nearest code."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from arenite.ir.graph import Graph, Node, Subgraph
from arenite.ir.options import named_options
from arenite.measure.evaluate.feeding import Coding
from arenite.measure.evaluate.marks import CLIPPED, EQUALISED
from arenite.quantizer import portability
from arenite.quantizer.codings import Codings
from arenite.quantizer.constants import (
    encoded,
    least_scales,
    stored_bias,
    stored_weights,
    weight_range,
)
from arenite.quantizer.design import Design
from arenite.quantizer.editing import is_control, key, new_node, operand, reals, values_of
from arenite.quantizer.layers import PRODUCTS, WIDE_STATE, Product, optional_input

_Version = tuple[int, Coding | None]


def lowered(design: Design, equalised: Collection[int] = ()) -> Graph:
    """Each tensor keeps its number, in the type that it is made in."""
    return _Lowering(design).graph(equalised)


class _Lowering:
    def __init__(self, design: Design) -> None:
        self.design, self.source, self.codings = design, design.graph, Codings(design)
        self.tensors = list(design.graph.tensors)
        self.nodes: list[Node] = []  # of the subgraph at hand
        self.versions: dict[_Version, int] = {}
        self.weights: dict[object, int] = {}  # so that layers that share them still do

    def graph(self, equalised: Collection[int]) -> Graph:
        for tensor in self.design.types:
            spec, coding = self.tensors[tensor], self.codings.written(tensor)
            name = spec.name
            if tensor in equalised:
                name += EQUALISED
            if coding and self.codings.ranges.is_clipped(tensor):
                name += CLIPPED
            self.tensors[tensor] = replace(encoded(spec, coding), name=name)
        subgraphs = tuple(self._subgraph(index) for index in range(len(self.source.subgraphs)))
        graph = replace(self.source, tensors=tuple(self.tensors), subgraphs=subgraphs)
        return _with_names_of_ends(graph, self.source)

    def _subgraph(self, index: int) -> Subgraph:
        subgraph, links = self.source.subgraphs[index], self.design.links
        self.nodes = []
        for node in subgraph.nodes:
            if is_control(node):
                pairs = zip(node.inputs, links.of_inputs(node), strict=True)
                inputs = tuple(None if t is None else self._sent(t, to) for t, to in pairs)
                node = replace(node, inputs=inputs)
            elif key(node) in self.design.choices:
                node = self._computing(node)
            self.nodes.append(node)
        outputs = []
        for tensor, received in zip(subgraph.outputs, links.of_outputs(index), strict=True):
            if index == 0 and received is None and reals(self.source, [tensor]):
                coding = self.codings.of(tensor, self.design.output_type(tensor))
                outputs.append(self._in(tensor, coding))
            else:
                outputs.append(self._sent(tensor, received))
        return replace(subgraph, nodes=tuple(self.nodes), outputs=tuple(outputs))

    def _sent(self, tensor: int, received: int | None) -> int:
        if received is None or not reals(self.source, [tensor]):
            return tensor
        return self._in(tensor, self.codings.written(received))

    def _in(self, tensor: int, coding: Coding | None) -> int:
        """The tensor's values in that coding, converted if they need to be."""
        if Coding.of(self.tensors[tensor]) == coding:
            return tensor
        if (tensor, coding) not in self.versions:
            spec = encoded(self.source.tensors[tensor], coding)
            self.versions[tensor, coding] = version = len(self.tensors)
            self.tensors.append(replace(spec, name=f"{spec.name}/{spec.dtype}", variable=False))
            if not spec.constant:
                self.nodes.append(
                    new_node("QUANTIZE" if coding else "DEQUANTIZE", [tensor], version)
                )
        return self.versions[tensor, coding]

    def _computing(self, node: Node) -> Node:
        dtype, inputs = self.design.choices[key(node)].dtype, list(node.inputs)
        products = PRODUCTS.get(node.operator, []) if dtype != "float32" else []
        stored = {position for each in products for position in (each.weights, each.bias)}
        for position, tensor in enumerate(node.inputs):
            if tensor is None or position in stored or not reals(self.source, [tensor]):
                continue
            coding = self.codings.of(tensor, dtype, node)
            if products and position == WIDE_STATE.get(node.operator):
                coding = self.codings.of_state(node)
            if self.tensors[tensor].variable:  # which the kernel also writes
                self.tensors[tensor] = encoded(self.source.tensors[tensor], coding)
            inputs[position] = self._in(tensor, coding)
        for product in products:
            self._store(node, product, inputs)
        options = node.options
        if dtype == "int16" and "pot_scale_int16" in named_options(node):
            options = {**named_options(node), "pot_scale_int16": 0}
        return replace(node, inputs=tuple(inputs), options=options)

    def _store(self, node: Node, product: Product, inputs: list[int | None]) -> None:
        """Puts a product's weights and its bias among the inputs."""
        multiplied = inputs[product.source]
        assert multiplied is not None
        source = Coding.of(self.tensors[multiplied])
        result, bias = Coding.of(self.tensors[key(node)]), optional_input(node, product.bias)
        assert source
        assert result
        dtype = "int4" if key(node) in self.design.int4 else product.dtype
        offsets = np.zeros(1) if bias is None else values_of(self.source.tensors[bias]).ravel()
        identity = operand(node, product.weights), dtype
        if identity not in self.weights:
            spec, axis = self.source.tensors[identity[0]], product.axis or 0
            values = np.moveaxis(values_of(spec).astype(float), axis, -1)
            peaks = np.abs(values).reshape(-1, values.shape[-1]).max(0)
            floor = least_scales(offsets, values.size // len(peaks), source, result)
            scales = peaks / weight_range(dtype)[1]
            if product.axis is None or portability.has_one_scale(node, dtype):
                scales, floor = scales.max(keepdims=True), floor.max()
            scales = np.maximum(scales, floor).astype(np.float32)
            codes = np.moveaxis(np.rint(values / scales), -1, axis)
            self.weights[identity] = len(self.tensors)
            self.tensors.append(stored_weights(spec, codes, scales, dtype, axis))
        inputs[product.weights] = weights = self.weights[identity]
        if product.bias is not None and bias is not None:
            inputs[product.bias] = len(self.tensors)
            spec = self.source.tensors[bias]
            self.tensors.append(
                stored_bias(spec, offsets, source, self.tensors[weights], result.dtype)
            )


def _with_names_of_ends(graph: Graph, source: Graph) -> Graph:
    """The model's inputs and outputs keep their names, even after a conversion."""
    tensors = list(graph.tensors)
    ends = zip(
        (*graph.main.outputs, *graph.main.inputs),
        (*source.main.outputs, *source.main.inputs),
        strict=True,
    )
    for end, tensor in ends:
        spec, name = tensors[tensor], source.tensors[tensor].name
        tensors[tensor] = replace(spec, name=f"{name}/{spec.dtype}")
        tensors[end] = replace(tensors[end], name=name)
    return replace(graph, tensors=tuple(tensors))
