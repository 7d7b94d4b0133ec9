"""Chooses which layers get int4 weights, so that a model fits its flash with the least error."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from arenite.arrays import to_bytes
from arenite.compiler.options import Options
from arenite.compiler.pipeline import compile_graph
from arenite.deploy.budgets import OverBudgetError, compile_within, linked_code_bytes
from arenite.ir.graph import Graph, Node
from arenite.quantizer import portability
from arenite.quantizer.constants import nearest_codes
from arenite.quantizer.design import Design
from arenite.quantizer.editing import compacted, key, values_of
from arenite.quantizer.judging import Judge
from arenite.quantizer.layers import as_matrices, as_weights
from arenite.quantizer.lowering import lowered
from arenite.quantizer.recipes import Outcome, best_outcome
from arenite.quantizer.rounding import best_scales
from arenite.quantizer.samples import Progress, Samples

_KNAPSACK_STEPS = 4096


def all_int4(design: Design) -> Design:
    layers = design.layers_for_int4().values()
    return replace(design, int4=frozenset(key(node) for nodes in layers for node in nodes))


def flash_bytes(graph: Graph, options: Options) -> int:
    """Of the program and the code, as `compile` makes them when it has no budget."""
    program = compile_graph(compacted(graph), replace(options, max_flash=None))
    return len(program.data) + linked_code_bytes(program)


def within_flash(first: Outcome, samples: Samples, options: Options, progress: Progress) -> Outcome:
    """Slower and smaller kernels are counted on only if no mix fits with the usual ones."""
    limit = options.max_flash or 0
    if (excess := flash_bytes(first.graph, options) - limit) <= 0:
        return first
    tried = [first]
    if not first.design.int4:
        for design in _mixes(first.design, excess, samples, options, progress):
            tried.append(best_outcome(design, samples, progress))
            if flash_bytes(tried[-1].graph, options) <= limit:
                return tried[-1]
    errors = []
    for outcome in tried:
        try:
            compile_within(compacted(outcome.graph), options)
        except OverBudgetError as error:
            errors.append(error)
        else:
            return outcome
    raise min(errors, key=lambda error: error.least)


def _mixes(
    design: Design, excess: int, samples: Samples, options: Options, progress: Progress
) -> Iterator[Design]:
    """Ever smaller ones that seem to fit, and last the one with every layer in int4.

    Halving a layer's weights may save less than it seems to, since the passes drop some and
    kernels add code. So each mix is compiled, and what it lacks is asked of the next.
    """
    layers = design.layers_for_int4()
    judge = Judge(design.graph, samples.for_trials(design.observed.calls))
    savings = {weights: math.prod(design.graph.tensors[weights].shape) // 2 for weights in layers}
    noises = {
        weights: judge.of_graph(_with_int4(design.graph, weights, nodes[0])).noise
        for weights, nodes in progress(layers.items(), "Trying int4", total=len(layers))
    }
    while len(chosen := least_noise(noises, savings, excess)) < len(layers):
        mix = replace(design, int4=frozenset(key(n) for weights in chosen for n in layers[weights]))
        lacking = flash_bytes(lowered(mix), options) - (options.max_flash or 0)
        if lacking <= 0:
            yield mix
        excess = sum(savings[weights] for weights in chosen) + max(lacking, 1)
    if layers:
        yield all_int4(design)


def least_noise(noises: Mapping[int, float], savings: Mapping[int, int], needed: int) -> list[int]:
    """Solves the knapsack: the layers that save that many bytes, or all if none do."""
    unit = math.ceil(needed / _KNAPSACK_STEPS)
    goal = math.ceil(needed / unit)
    best: dict[int, tuple[float, list[int]]] = {0: (0.0, [])}  # by the units that it saves
    for layer, noise in noises.items():
        for saved, (total, chosen) in list(best.items()):
            reached = min(saved + savings[layer] // unit, goal)
            if reached not in best or total + noise < best[reached][0]:
                best[reached] = total + noise, [*chosen, layer]
    return best[goal][1] if goal in best else list(noises)


def _with_int4(graph: Graph, weights: int, node: Node) -> Graph:
    """The float graph, with one layer's weights rounded."""
    spec, tensors = graph.tensors[weights], list(graph.tensors)
    matrices = as_matrices(node, values_of(spec).astype(float), 1)
    scales = best_scales(matrices, np.ones(1), "int4", portability.has_one_scale(node, "int4"))
    matrices = nearest_codes(matrices, scales, "int4") * scales
    tensors[weights] = replace(
        spec, data=to_bytes(as_weights(node, matrices, spec.shape).astype("f4"))
    )
    return replace(graph, tensors=tuple(tensors))
