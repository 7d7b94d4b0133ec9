"""Each stage and pass leaves a graph that is well formed, and --dump-after shows it."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_graphs import dead_channel_graph, random_graph, random_stack
from support import slow

from arenite import SubgraphBuilder
from arenite.compiler.dump import dump_after
from arenite.compiler.infer.check import is_deferred
from arenite.compiler.infer.control_flow import OPERATORS
from arenite.compiler.infer.validation import validate
from arenite.compiler.memory.occupancy import free_over_time
from arenite.compiler.options import PASSES, STAGES, Options
from arenite.compiler.pipeline import compile_graph
from arenite.errors import InputError
from arenite.frontends.tflite.reader import parse_model
from arenite.kernels.binding import Prepared


def check_well_formed(graph, source):
    """Each tensor is written once, before it is read, and the reference takes every node."""
    tensors = graph.tensors
    assert (graph.main.inputs, graph.main.outputs) == (source.main.inputs, source.main.outputs)
    used = {tensor for node in graph.nodes.values() for tensor in node.tensors}
    used.update(tensor for subgraph in graph.subgraphs for tensor in subgraph.outputs)
    for spec in (tensors[tensor] for tensor in used):
        if spec.view_of is not None:
            owner = tensors[spec.view_of]
            assert (owner.view_of, owner.nbytes) == (None, spec.nbytes), "a bad view"
    for subgraph in graph.subgraphs:
        written = set(subgraph.inputs)

        def has_value(tensor, written=written):
            spec = tensors[graph.owner(tensor)]
            return (
                graph.owner(tensor) in written or spec.constant or spec.variable or 0 in spec.shape
            )

        for node in subgraph.nodes:
            assert all(has_value(t) for t in node.inputs if t is not None), "read before written"
            for tensor in node.outputs:
                assert tensor not in written or tensors[tensor].variable, "written twice"
                assert not tensors[tensor].constant
                written.add(tensor)
            if node.operator not in OPERATORS and not is_deferred(tensors, node):
                _, answer = validate(tensors, node, Options())
                assert isinstance(answer, Prepared), f"{node.operator} is refused"
                assert answer.shapes == tuple(tensors[t].shape for t in node.outputs)
        assert all(map(has_value, subgraph.outputs)), "an output is not written"


def results_of(source):
    results = {}
    compile_graph(source, observe=results.__setitem__)
    return results


@pytest.mark.parametrize("count", [12, slow(150)])
def test_the_graph_is_well_formed_after_each_pass(count):
    changed = set()
    sources = [make(seed).graph for make in (random_graph, random_stack) for seed in range(count)]
    for source in (*sources, dead_channel_graph(0).graph, padded_convolution()):
        results = results_of(source)
        assert tuple(results) == STAGES
        before = results["infer"]
        check_well_formed(before, source)
        for name in PASSES:
            if results[name] != before:
                check_well_formed(before := results[name], source)
                changed.add(name)
        check_well_formed(results["schedule"].graph, source)
    assert changed >= {"uint8", "pads", "channels", "views", "state"}


def padded_convolution():
    net = SubgraphBuilder()
    image = net.input("float32", (1, 4, 4, 1))
    padded = net.op("PAD", image, net.constant([[0, 0], [1, 2], [0, 1], [0, 0]], "int32"))
    weights = net.constant(np.ones((2, 3, 3, 1)), "float32")
    return parse_model(net.returns(net.op("CONV_2D", padded, weights)).tflite())


def test_the_check_finds_nodes_that_are_out_of_order():
    graph = results_of(padded_convolution())["infer"]
    backwards = replace(graph.main, nodes=graph.main.nodes[::-1])
    with pytest.raises(AssertionError, match="read before written"):
        check_well_formed(replace(graph, subgraphs=(backwards,)), graph)


def test_a_dump_shows_what_each_stage_has_done():
    graph = padded_convolution()
    dumps = {stage: dump_after(graph, Options(), stage) for stage in STAGES}
    assert "%2: float32[1, 7, 5, 1]" in dumps["infer"]
    assert "%2 = PAD(%0, %1)" in dumps["uint8"]
    assert "PAD(" not in dumps["pads"]
    assert "= CONV_2D(%0, %3" in dumps["pads"]
    assert "fused_padding=[1, 2, 0, 1]" in dumps["pads"]
    program = compile_graph(graph)
    assert f"# op 1; {program.variants[0]}\n" in dumps["schedule"]
    assert f"# arena: {program.arena_bytes} bytes" in dumps["memory"]
    assert "bytes of the program" in dumps["emit"]


@pytest.mark.parametrize(
    ("options", "stage", "words"),
    [
        (Options(), "parse", "there is no stage 'parse'"),
        (Options(skip_pass=("pads",)), "pads", "the pass pads does not run"),
        (Options(max_arena=1000), "emit", "Leave out --max-arena"),
    ],
)
def test_a_dump_that_cannot_be_made_says_why(options, stage, words):
    with pytest.raises(InputError, match=words):
        dump_after(padded_convolution(), options, stage)


def ordered_pairs(most):
    return st.tuples(st.integers(0, most), st.integers(0, most)).map(sorted).map(tuple)


@given(st.lists(st.tuples(ordered_pairs(5), ordered_pairs(40)), max_size=12))
def test_free_bytes_are_those_that_no_span_in_use_covers(uses):
    tenancies = [(*life, span) for life, span in uses]
    for (_, now), free in free_over_time((0, 40), tenancies, {(0, t): t for t in range(7)}):
        spans = [span for (first, last), span in uses if first <= now <= last]
        picture = "".join("#" if any(a <= at < b for a, b in spans) else "." for at in range(40))
        widest = max(picture.split("#"), key=len)
        assert free.bytes == picture.count(".")
        assert free.widest[1] - free.widest[0] == len(widest)
        assert not widest or free.widest[0] == picture.index(widest)
