"""The passes that undo what converters leave behind. None changes a bit."""

import sys

import cases
import numpy as np
import pytest
from support.networks import Network
from support.programs import checked_program, operators_of

from arenite import SubgraphBuilder, Tensor
from arenite.compiler.options import Options
from arenite.compiler.pipeline import compile_graph
from arenite.frontends.tflite.reader import parse_model
from arenite.measure.traces import results

TO_CHANNELS_LAST, TO_CHANNELS_FIRST = [0, 2, 3, 1], [0, 3, 1, 2]


def rewritten(graph, turns=2):
    """The operators that are left, once their results have been checked against the reference's."""
    return operators_of(checked_program(graph, turns))


def transposed(net, source, order):
    return net.node("TRANSPOSE", source, Tensor.constant(order))


def constant(net, shape):
    return Tensor.constant(net.maker.values(shape), **net.maker.encoding(0.03))


# ---- transposes ----


@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_transposes_round_convolutions_cancel(dtype):
    net = Network(0, dtype, [1, 4, 7, 6])

    def convolve(source):
        image = transposed(net, source, TO_CHANNELS_LAST)
        same = {"channels": 4, "strides": (1, 1), "taps": (3, 3), "dilations": (1, 1)}
        return transposed(net, net.window("CONV_2D", image, **same), TO_CHANNELS_FIRST)

    first = convolve(net.input)
    second = convolve(net.node("MUL", first, constant(net, [4, 1, 1])))
    joined = net.node("CONCATENATION", *[net.node("ADD", first, second)] * 2, options={"axis": -3})
    padded = net.node("PAD", joined, Tensor.constant([(0, 0), (0, 0), (1, 2), (3, 0)]))
    left = rewritten(net.finish(convolve(padded)))
    assert (left.count("TRANSPOSE"), "PAD" in left) == (2, False)


@pytest.mark.parametrize(("dtype", "left"), [("int8", []), ("float32", ["TRANSPOSE"])])
def test_a_dense_layer_takes_a_transpose_into_its_integer_weights(dtype, left):
    net = Network(1, dtype, [1, 3, 5, 4])
    flat = net.node(
        "RESHAPE", transposed(net, net.input, TO_CHANNELS_FIRST), Tensor.constant([1, 60])
    )
    weights = Tensor.constant(net.maker.values([7, 60]), **({"scale": 0.002} if left == [] else {}))
    assert rewritten(net.finish(net.node("FULLY_CONNECTED", flat, weights))) == [
        *left,
        "FULLY_CONNECTED",
    ]


def test_a_transpose_stays_before_a_layer_that_makes_more_bytes():
    net = Network(2, "int8", [2, 3])
    padded = net.node("PAD", transposed(net, net.input, [1, 0]), Tensor.constant([(4, 4), (0, 9)]))
    assert rewritten(net.finish(padded)) == ["TRANSPOSE", "PAD"]


def test_a_transpose_may_be_followed_by_more_views_than_python_can_nest_calls():
    g = SubgraphBuilder()
    made = g.op("TRANSPOSE", g.input("float32", (2, 3)), g.constant([1, 0]))
    shapes = g.constant([6]), g.constant([3, 2])
    for count in range(sys.getrecursionlimit()):
        made = g.op("RESHAPE", made, shapes[count % 2])
    assert rewritten(parse_model(g.returns(made).tflite()), turns=1) == ["TRANSPOSE"]


def test_verify_does_not_compare_a_tensor_that_is_in_another_order():
    net = Network(3, "int8", [2, 3])
    result = transposed(net, net.node("RELU", transposed(net, net.input, [1, 0])), [1, 0])
    graph = compile_graph(net.finish(result), Options()).graph
    assert [results(graph, node) for node in graph.main.nodes] == [{}]


@pytest.mark.parametrize("seed", range(40))
def test_any_mix_of_transposes_keeps_its_results(seed):
    net = Network(seed, ("int8", "float32")[seed % 2], [1 + seed % 3, 2, 3, 2])
    random, made = net.maker.random, [net.input]
    for _ in range(10):
        source = made[max(0, len(made) - random.geometric(0.7))]
        shape, kind = net.spec(source).shape, random.integers(8)
        twin = random.choice([t for t in made if net.spec(t).shape == shape]).item()
        if kind < 3:
            made.append(transposed(net, source, random.permutation(4).tolist()))
        elif kind == 3:
            made.append(net.node("SUB", source, twin))
        elif kind == 4:
            made.append(net.node("ADD", source, constant(net, shape[random.integers(4) :])))
        elif kind == 5:
            made.append(net.node("PAD", source, Tensor.constant(random.integers(0, 2, (4, 2)))))
        elif kind == 6:
            axis = {"axis": int(random.integers(-4, 4))}
            made.append(net.node("CONCATENATION", source, twin, options=axis))
        else:
            made.append(net.reshape(source))
    rewritten(net.finish(made[-1], made[1 + seed % 9]))


# ---- dilations ----


def in_batches(net, blocks, paddings, crops, operator, axis=None, **fixed):
    """With `axis`, the rows become an image by a new axis there."""
    blocks = Tensor.constant(blocks)
    made = net.node("SPACE_TO_BATCH_ND", net.input, blocks, Tensor.constant(paddings))
    if axis:
        made = net.node("EXPAND_DIMS", made, Tensor.constant(axis))
    made = net.window(operator, made, **({"padding": 1, "strides": (1, 1)} | fixed))
    if axis:
        made = net.node("SQUEEZE", made, options={"squeeze_dims": [axis]})
    return net.finish(net.node("BATCH_TO_SPACE_ND", made, blocks, Tensor.constant(crops)))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "float32"])
@pytest.mark.parametrize("operator", ["CONV_2D", "DEPTHWISE_CONV_2D"])
def test_batches_round_a_convolution_become_its_dilation(operator, dtype):
    net = Network(4, dtype, [2, 7, 8, 4])
    graph = in_batches(net, [2, 3], [(2, 3), (3, 4)], [(0, 1), (0, 1)], operator)
    assert [name for name in rewritten(graph) if name != "QUANTIZE"] == [operator]


@pytest.mark.parametrize("axis", [1, 2])
def test_so_do_those_along_one_axis(axis):
    graph = in_batches(Network(5, "int8", [1, 21, 3]), [4], [(1, 2)], [(1, 2)], "CONV_2D", axis)
    assert rewritten(graph) == ["CONV_2D"]


@pytest.mark.parametrize(
    ("crops", "fixed"),
    [([(3, 0), (0, 0)], {}), ([(0, 0)] * 2, {"strides": (2, 1)}), ([(0, 0)] * 2, {"padding": 0})],
)
def test_batches_that_are_no_dilation_stay(crops, fixed):
    graph = in_batches(
        Network(6, "int8", [1, 10, 8, 2]), [2, 2], [(2, 2)] * 2, crops, "CONV_2D", **fixed
    )
    assert rewritten(graph) == ["SPACE_TO_BATCH_ND", "CONV_2D", "BATCH_TO_SPACE_ND"]


def test_so_do_those_with_a_block_size_for_the_channels():
    none = [(0, 0)] * 3
    graph = in_batches(Network(7, "int8", [1, 8, 8, 4]), [2, 2, 1], none, none, "CONV_2D")
    assert rewritten(graph) == ["SPACE_TO_BATCH_ND", "CONV_2D", "BATCH_TO_SPACE_ND"]


# ---- matmuls ----


@pytest.mark.parametrize("adj_y", [False, True])
def test_a_product_by_one_constant_matrix_becomes_a_dense_layer(adj_y):
    """In each type, with a scale for each column where the type can have one."""
    fixed = {"shape": (2, 3, 5), "dropped": 3, "adj_x": False, "adj_y": adj_y, "scales": "each"}
    for declared in (d for d in cases.catalogue() if d.operator == "BATCH_MATMUL"):
        for seed, dtype in enumerate(declared.dtypes * 2):
            graph = declared.make(cases.Maker(seed, "BATCH_MATMUL", dtype, **fixed)).graph()[0]
            constant = graph.tensors[graph.main.nodes[0].inputs[1]].constant
            assert ("FULLY_CONNECTED" in rewritten(graph)) == constant


@pytest.mark.parametrize("choices", [{"adj_x": True, "dropped": 3}, {"adj_x": False, "dropped": 2}])
def test_an_adjoint_or_several_matrices_stay_a_product(choices):
    layer = cases.layer("BATCH_MATMUL", "int8", shape=(2, 3, 5), shared=2, scales="each", **choices)
    assert rewritten(layer.graph()[0]) == ["BATCH_MATMUL"]


# ---- tables ----


def swish(net, source):
    gate = net.node("LOGISTIC", source, encoding={"scale": 1 / 256, "zero_point": -128})
    return gate, net.node("MUL", source, gate)


def test_layers_that_follow_from_one_tensor_become_a_table():
    net = Network(7, "int8", [1, 40, 40])
    _, made = swish(net, net.node("ADD", net.input, constant(net, [1])))
    assert rewritten(net.finish(net.node("LEAKY_RELU", made, options={"alpha": 0.3}))) == ["TABLE"]


def test_a_table_may_pass_through_floats():
    g = SubgraphBuilder()
    x = g.op("DEQUANTIZE", g.input("uint8", (3000,), scale=0.02, zero_point=100), dtype="float32")
    y = g.op(
        "QUANTIZE", g.op("SIN", g.op("EXP", x)), output=Tensor.empty(None, "int8", scale=1 / 127)
    )
    assert rewritten(parse_model(g.returns(y).tflite())) == ["TABLE"]


def test_a_result_that_others_read_is_still_made():
    net = Network(8, "int8", [1, 40, 40])
    raised = net.node("RELU", net.node("ADD", net.input, constant(net, [1])))
    assert rewritten(net.finish(raised, swish(net, raised)[1])) == ["TABLE", "TABLE"]
    assert rewritten(net.finish(*swish(net, net.input)))[-2:] == ["LOGISTIC", "MUL"]


def test_a_constant_for_each_channel_makes_no_table():
    net = Network(9, "int8", [1, 40, 4])
    made = net.node("RELU", net.node("ADD", net.input, constant(net, [4])))
    assert rewritten(net.finish(made)) == ["ADD", "RELU"]


# ---- state ----


def with_a_variable(shape):
    g, start = SubgraphBuilder(), SubgraphBuilder()
    handles = [each.op("VAR_HANDLE", dtype="resource", shared_name="kept") for each in (g, start)]
    start.ops("ASSIGN_VARIABLE", [handles[1], start.constant(np.ones(shape), "int32")], [])
    g.call_once(start.returns())
    return (
        g,
        lambda: g.op("READ_VARIABLE", handles[0], dtype="int32"),
        lambda value: g.ops("ASSIGN_VARIABLE", [handles[0], value], []),
    )


def test_a_streaming_layers_state_is_read_and_written_where_it_lies():
    g, read, assign = with_a_variable((4, 2))
    window = g.op("CONCATENATION", read(), g.input("int32", (1, 2)), axis=0)
    assign(g.op("SLICE", window, g.constant([1, 0]), g.constant([4, 2])))
    graph = parse_model(g.returns(g.op("SUM", window, g.constant([0]))).tflite())
    assert rewritten(graph, 7) == ["CALL_ONCE", "APPEND_ROWS", "SUM"]


@pytest.mark.parametrize("seed", range(40))
def test_any_order_of_reads_and_assignments_keeps_its_results(seed):
    g, read, assign = with_a_variable((2, 3))
    random, made = np.random.default_rng(seed), [g.input("int32", (2, 3))]
    for kind in random.integers(4, size=12):
        one, other = (made[max(0, len(made) - random.geometric(0.5))] for _ in range(2))
        if kind == 0:
            assign(one)
        elif kind == 1:
            made.append(read())
        elif kind == 2:
            made.append(g.op("RESHAPE", one, g.constant([2, 3])))
        else:
            made.append(g.op("SUB", g.op("REVERSE_V2", one, g.constant([1])), other))
    rewritten(parse_model(g.returns(g.op("ADD", made[-1], made[seed % len(made)])).tflite()), 4)
