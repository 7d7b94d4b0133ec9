"""Fits the layers to the samples one at a time, each to the input that it really gets from the
quantized layers before it."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from arenite.ir.graph import Graph, Node, TensorSpec
from arenite.ir.linear import LINEAR
from arenite.measure.evaluate.feeding import Coding
from arenite.quantizer.constants import least_scales, stored_bias, stored_weights
from arenite.quantizer.editing import computing_nodes, key, operand, values_of, with_callees
from arenite.quantizer.layers import Patches, as_matrices, as_weights, group_count
from arenite.quantizer.machine import Machine
from arenite.quantizer.replay import Replay
from arenite.quantizer.rounding import Moments, rounded
from arenite.quantizer.samples import Samples

# Of the pixels of a large layer, enough are drawn at random to give this many rows.
_LEAST_ROWS, _ROWS_PER_INPUT = 16_000, 32
# A layer in a loop gets many rows from each sample, at the cost of running the whole loop.
_MOST_VISITS, _LEAST_SAMPLES = 800, 16


def layers_of(integer: Graph) -> list[list[Node]]:
    """In the order that they first run. Nodes that share their weights are one layer."""
    found: dict[int, dict[int, Node]] = {}
    for outer in integer.main.nodes:
        for node in with_callees(integer, outer):
            if node.operator in LINEAR and integer.tensors[key(node)].quantization:
                found.setdefault(operand(node, 1), {})[key(node)] = node
    return [[*nodes.values()] for nodes in found.values()]


def fitted(
    real: Graph, integer: Graph, layers: Iterable[list[Node]], samples: Samples, refit: bool
) -> Graph:
    """Corrects the layers' biases, and with `refit` also chooses their weights."""
    fitter = _Fitter(real, integer, samples)
    for nodes in layers:
        moments = fitter.measure(nodes, refit)
        if moments.count:
            fitter.store(nodes, moments)
    return replace(integer, tensors=tuple(fitter.machine.tensors))


class _Fitter:
    def __init__(self, real: Graph, integer: Graph, samples: Samples) -> None:
        self.real, self.machine, self.count = real, Machine(integer), len(samples)
        self.twins = {key(node): node for node in computing_nodes(real)}
        self.replays = Replay(Machine(real), samples), Replay(self.machine, samples)

    def _real(self, node: Node, position: int) -> TensorSpec:
        return self.real.tensors[operand(self.twins[key(node)], position)]

    def _coding(self, tensor: int) -> Coding:
        coding = Coding.of(self.machine.tensors[tensor])
        assert coding
        return coding

    def measure(self, nodes: list[Node], refit: bool) -> Moments:
        position, weights = LINEAR[nodes[0].operator].source, values_of(self._real(nodes[0], 1))
        groups = group_count(nodes[0], weights.shape, self._real(nodes[0], position).shape)
        moments = Moments(as_matrices(nodes[0], weights.astype(float), groups), refit)
        wanted = max(_LEAST_ROWS, _ROWS_PER_INPUT * moments.weights.shape[2])
        quota, random = math.ceil(wanted / self.count), np.random.default_rng(0)
        codings = {key(node): self._coding(operand(node, position)) for node in nodes}
        runs = zip(*(replay.visits(codings) for replay in self.replays), strict=True)
        for done, (exact, rough) in enumerate(runs):
            if done * len(exact) > _MOST_VISITS and done > _LEAST_SAMPLES:
                break
            forms = [[(key(n), inputs[position].shape) for n, inputs in v] for v in (exact, rough)]
            if forms[0] != forms[1]:  # rounding has changed the way that a branch or a loop goes
                continue
            for (_, inputs), (node, codes) in zip(exact, rough, strict=True):
                patches = Patches(node, inputs)
                if len(patches) and np.isfinite(inputs[position]).all():
                    rows = random.permutation(len(patches))[:quota]
                    given = codings[key(node)].real(codes[position])
                    moments.add(patches.of(inputs[position], rows), patches.of(given, rows))
        return moments

    def store(self, nodes: list[Node], moments: Moments) -> None:
        first, layer = nodes[0], LINEAR[nodes[0].operator]
        spec = self.machine.tensors[operand(first, 1)]
        groups, outputs, depth = moments.weights.shape
        biases = [values_of(self._real(node, layer.bias)).ravel() for node in nodes]
        sources = [self._coding(operand(node, layer.source)) for node in nodes]
        assert spec.quantization
        codes = as_matrices(first, values_of(spec), groups)
        scales = np.resize(spec.quantization.scales, (groups, outputs, 1))
        if moments.has_covariances or spec.dtype == "int4":
            floors = [
                least_scales(bias, depth, source, self._coding(key(node)))
                for node, bias, source in zip(nodes, biases, sources, strict=True)
            ]
            count, floor = len(spec.quantization.scales), np.max(floors, 0).reshape(scales.shape)
            codes, scales = rounded(moments, spec.dtype, floor, shared=count == 1)
            weights = as_weights(first, codes, spec.shape)
            spec = stored_weights(spec, weights, scales.ravel()[:count], spec.dtype, layer.axis)
        correction = moments.mean_error(codes * scales.astype(float))
        for node, bias, source in zip(nodes, biases, sources, strict=True):
            corrected = stored_bias(
                self._real(node, layer.bias), bias + correction, source, spec, source.dtype
            )
            self.machine.replace(node, 1, spec)
            self.machine.replace(node, layer.bias, corrected)
