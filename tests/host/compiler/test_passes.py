"""Each pass does what it says, and none changes a bit."""

from dataclasses import replace

import numpy as np
import pytest
from support.networks import Network
from support.programs import checked_program, operators_of, outputs_of

from arenite import SubgraphBuilder, Tensor
from arenite.compiler.options import Options
from arenite.compiler.pipeline import compile_graph
from arenite.deploy.toolchains import own_kernels
from arenite.frontends.tflite.reader import parse_model
from arenite.testing.inputs import random_inputs


def operators(graph):
    return operators_of(compile_graph(graph))


def answers(graph):
    return outputs_of(compile_graph(graph), random_inputs(graph, 2))


def test_shape_arithmetic_is_folded_and_a_reshape_is_free():
    g = SubgraphBuilder()
    x = g.input("float32", (2, 3, 4))
    one = g.constant([1])
    first = g.op(
        "STRIDED_SLICE", g.op("SHAPE", x, dtype="int32"), one, one, one, shrink_axis_mask=1
    )
    flat = g.op("RESHAPE", x, g.op("PACK", first, g.constant(-1), values_count=2))
    graph = parse_model(g.returns(g.op("RELU", flat)).tflite())
    program = compile_graph(graph, Options())
    assert program.variants == ("RELU.reference",)
    assert program.graph.node_label((0, 0)) == "RELU (op 4)"
    assert program.layout.arena_bytes == 2 * 3 * 4 * 4 + 8  # with a marker
    assert program.layout.heap is None
    ((x,),), ((y,), _) = random_inputs(graph, 1), answers(graph)
    np.testing.assert_equal(y, np.maximum(x, 0).reshape(3, 8))


def test_a_constant_that_would_outgrow_its_inputs_stays_out_of_flash():
    g = SubgraphBuilder()
    ones = g.op("FILL", g.constant([5000]), g.constant(1))
    assert operators(parse_model(g.returns(g.op("ADD", g.input(), ones)).tflite())) == [
        "FILL",
        "ADD",
    ]


def test_a_view_of_a_tensor_keeps_it_from_being_overwritten():
    g = SubgraphBuilder()
    x = g.input("float32", (2, 3))
    view = g.op("RESHAPE", x, g.constant([6]))
    checked_program(parse_model(g.returns(g.op("RELU", x), g.op("TANH", view)).tflite()))


@pytest.mark.parametrize(
    ("reader", "fill", "paddings", "fused"),
    [
        ("CONV_2D", None, (1, 2, 0, 3), True),
        ("DEPTHWISE_CONV_2D", None, (5, 0, 0, 4), True),
        ("CONV_2D", -128, (1, 1, 1, 1), False),
        ("MAX_POOL_2D", -128, (4, 1, 1, 4), True),
        ("MAX_POOL_2D", None, (1, 1, 1, 1), False),
        ("AVERAGE_POOL_2D", None, (1, 1, 1, 1), False),
    ],
)
@pytest.mark.parametrize("padding", [0, 1])
def test_a_pad_is_fused_only_where_its_fill_is_ignored(reader, fill, paddings, fused, padding):
    net = Network(0, "int8", (1, 5, 6, 4), zero_point=7)
    graph = net.finish(net.window(reader, net.pad(net.input, paddings, fill), padding=padding))
    assert len(operators_of(checked_program(graph))) == (1 if fused else 2)


def test_a_pad_that_is_also_an_output_stays():
    net = Network(0, "int8", (1, 5, 6, 4))
    padded = net.pad(net.input, (1, 1, 1, 1))
    assert operators(net.finish(padded, net.window("CONV_2D", padded))) == ["PAD", "CONV_2D"]


def test_uint8_is_converted_once_at_each_end():
    net = Network(0, "uint8", (1, 5, 6, 4))
    graph = net.finish(net.window("MAX_POOL_2D", net.reshape(net.window("CONV_2D", net.input))))
    program = compile_graph(graph, Options())
    assert operators(graph) == ["QUANTIZE", "CONV_2D", "MAX_POOL_2D", "QUANTIZE"]
    assert program.variants[0] == program.variants[-1] == "QUANTIZE.flip"


def test_a_users_kernel_gets_its_node_as_the_model_has_it(tmp_path):
    net = Network(0, "uint8", (1, 5, 6, 4))
    graph = net.finish(net.window("CONV_2D", net.pad(net.input, (1, 1, 1, 1))))
    (tmp_path / "mine.c").write_text(
        '#include "arenite/ops.h"\nARN_KERNEL(CONV_2D, mine, 1, arn_conv_prepare, NULL);'
    )
    own = own_kernels.load([tmp_path])
    assert compile_graph(graph, Options(own=own)).variants == ("PAD.tuned", "CONV_2D.mine")


def test_an_op_can_give_its_output_an_encoding():
    g = SubgraphBuilder()
    steps = g.op(
        "QUANTIZE", g.input("float32", (4,)), output=Tensor.empty(None, "int8", scale=0.25)
    )
    graph = parse_model(g.returns(steps).tflite())
    np.testing.assert_equal(answers(graph)[0][0], np.round(random_inputs(graph, 1)[0][0] * 4))


def thinned(graph):
    program = checked_program(graph)
    return [program.graph.tensors[node.outputs[0]].shape[-1] for node in program.graph.main.nodes]


def dead_first_layer(zero_point, **fixed):
    """Only its first two filters have weights."""
    net = Network(1, "int8", (1, 6, 6, 4), zero_point=-128)
    first = net.window("CONV_2D", net.input, channels=16, zero_point=zero_point, **fixed)
    weights = net.draft.nodes[0][0].inputs[1]
    spec = net.spec(weights)
    data = spec.data[: len(spec.data) // 8].ljust(len(spec.data), b"\0")
    net.draft.tensors[weights] = replace(spec, data=data)
    return net, first


def test_constant_channels_go_into_the_next_filters_bias():
    net, first = dead_first_layer(0, activation=0)
    pooled = net.reshape(net.window("MAX_POOL_2D", first))
    last = net.window("CONV_2D", pooled, channels=8, taps=(1, 1))
    assert thinned(net.finish(last)) == [4, 4, 8]
    assert thinned(net.finish(last, pooled)) == [16, 16, 8]


@pytest.mark.parametrize(("padding", "left"), [(1, 4), (0, 16)])
def test_a_constant_that_is_not_zero_differs_from_padding(padding, left):
    net, first = dead_first_layer(
        0, activation=0, bias=Tensor.constant(np.full(16, 9000, np.int32))
    )
    last = net.window("CONV_2D", first, channels=8, taps=(3, 3), padding=padding)
    assert thinned(net.finish(last)) == [left, 8]


@pytest.mark.parametrize("caller", ["IF", "WHILE"])
def test_a_subgraph_that_reads_its_input_only_through_a_view_is_given_it(caller):
    inner, test, main = SubgraphBuilder(), SubgraphBuilder(), SubgraphBuilder()
    count, values = inner.input(), inner.input()
    flat = inner.op("RESHAPE", values, inner.constant([-1]))
    inner.returns(inner.op("ADD", count, inner.constant([1])), inner.op("MUL", flat, flat))
    counter, _ = test.input(), test.input()
    test.returns(test.op("LESS", counter, test.constant([1]), dtype="bool"))
    state = main.constant([0]), main.input(shape=(3,))
    if caller == "IF":
        outputs = main.if_(main.constant([True]), inner, inner, *state)
    else:
        outputs = main.while_(test, inner, *state)
    program = compile_graph(parse_model(main.returns(outputs[1]).tflite()))
    np.testing.assert_equal(outputs_of(program, [[np.int32([2, 3, 4])]]), [[[4, 9, 16]]])


def test_layers_that_differ_only_in_geometry_share_their_packed_weights():
    net = Network(0, "int8", (1, 9, 9, 16))
    first = net.window(
        "CONV_2D", net.input, channels=16, taps=(3, 3), strides=(1, 1), dilations=(1, 1)
    )
    alone, node = len(compile_graph(net.finish(first)).data), net.draft.nodes[0][0]
    second = net.draft.add(net.spec(first), "second")
    net.draft.add_node("CONV_2D", node.inputs, [second], {**node.options, "stride_w": 2})
    assert 9 * 16 * 16 < alone < len(compile_graph(net.finish(first, second)).data) < alone + 400


def test_the_cheapest_variant_is_chosen_unless_one_that_is_linked_is_nearly_as_good():
    net = Network(0, "int8", (1, 80, 80, 3))
    fixed = {"strides": (1, 1), "dilations": (1, 1), "taps": (3, 3), "channels": 8, "least": -127}
    large = net.window("CONV_2D", net.input, **fixed)
    for source, variant in (
        (large, "gemm_strips"),
        (net.window("MAX_POOL_2D", large, strides=(20, 10)), "gemm"),
    ):
        last = net.window("CONV_2D", source, **fixed)
        assert compile_graph(net.finish(last)).variants[-1] == f"CONV_2D.{variant}"
        net.draft.nodes.pop()
