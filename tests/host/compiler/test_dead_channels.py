"""Training leaves filters that are all zeros. Whatever operator follows them, no bit changes."""

from dataclasses import replace

import numpy as np
import pytest
from cases import catalogue
from graph_check import dead_channel_disagreement
from random_graphs import dead_channel_graph
from support import slow
from support.programs import outputs_of, reference_outputs

from arenite.compiler.options import Options
from arenite.compiler.pipeline import compile_graph
from arenite.deploy.updates import compile_updatable, compile_update

LAYERS = [declaration for declaration in catalogue() if "int8" in declaration.dtypes]


def layer(operator):
    return next(declaration for declaration in LAYERS if declaration.operator == operator)


def is_thinned(graph):
    program = compile_graph(graph)
    used = (tensor for node in program.graph.main.nodes for tensor in node.tensors)
    return any(program.graph.tensors[tensor].channels for tensor in used)


@pytest.mark.oracle
@pytest.mark.parametrize("seeds", [range(1), slow(range(1, 12))])
def test_dead_channels_before_every_operator(seeds):
    thinned = set()
    for position, declaration in enumerate(LAYERS):
        for seed in seeds:
            made = dead_channel_graph(seed * len(LAYERS) + position)
            assert dead_channel_disagreement(made, f"{declaration.operator}, seed {seed}") is None
            if is_thinned(made.graph):
                thinned.add(declaration.operator)
    assert len(thinned) >= 20
    assert {"TANH", "LOGISTIC", "GELU", "MAX_POOL_2D"} <= thinned


@pytest.mark.parametrize("operator", ["TANH", "REDUCE_MAX"])
def test_an_update_may_bring_dead_channels(operator):
    made = dead_channel_graph(0, layer(operator))
    assert is_thinned(made.graph)
    tensors = list(made.graph.tensors)
    for node in made.graph.main.nodes[0], made.graph.main.nodes[-1]:
        weights = tensors[node.inputs[1]]
        tensors[node.inputs[1]] = replace(weights, data=weights.data.replace(b"\0", b"\1"))
    alive = replace(made.graph, tensors=tuple(tensors))
    assert not is_thinned(alive)

    _, record = compile_updatable(alive, Options(), "model")
    _, updated = compile_update(made.graph, record, Options())

    expected = reference_outputs(made.graph, made.turns)
    np.testing.assert_equal(outputs_of(updated, made.turns), expected)
