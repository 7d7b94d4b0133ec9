"""What ONNX models become: the right answers, from the operators that an expert would choose."""

import numpy as np
import onnx.parser
import pytest
from support.onnx_models import checked_operators, onnx_model

import arenite

pytestmark = pytest.mark.oracle
IMAGE, SIGNAL = "float[1,3,8,8] x", "float[1,3,12] x"
NORM = {"gain": (4,), "bias": (4,), "mean": (4,), "var": (4,)}
GRAPHS = {
    "batch norm and activations are fused, and flattening moves nothing": (
        IMAGE,
        """a = Conv <pads = [1,1,1,1]> (x, w, b) c = BatchNormalization (a, gain, bias, mean, var)
        d = Clip (c, zero, six) e = Flatten (d) f = Gemm <transB = 1, alpha = 0.5> (e, m, b)
        y = Relu (f)""",
        {"w": (4, 3, 3, 3), "b": (4,), "m": (4, 256), "zero": 0.0, "six": 6.0} | NORM,
        "TRANSPOSE CONV_2D FULLY_CONNECTED",
    ),
    "a batch norm after an activation goes into the next layer": (
        SIGNAL,
        """a = Conv (x, w) b = Relu (a) c = BatchNormalization (b, gain, bias, mean, var)
        d = Conv (c, v) e = Relu (d) f = BatchNormalization (e, gain, bias, mean, var)
        g = Flatten (f) y = MatMul (g, m)""",
        {"w": (4, 3, 3), "v": (4, 4, 3), "m": (32, 2)} | NORM,
        "TRANSPOSE CONV_2D CONV_2D FULLY_CONNECTED",
    ),
    "the input's normaliser stays": (
        "float[1,4] x",
        "a = Sub (x, mean) b = Div (a, var) y = MatMul (b, m)",
        {"mean": (4,), "var": (4,), "m": (4, 2)},
        "SUB MUL FULLY_CONNECTED",
    ),
    "a tensor with two readers is not fused away": (
        "float[1,4] x",
        "a = MatMul (x, m) b = Relu (a) c = Mul (a, gain) y = Add (b, c)",
        {"m": (4, 4), "gain": (4,)},
        "FULLY_CONNECTED RELU MUL ADD",
    ),
    "TensorFlow's transposes and padding cancel": (
        "float[1,8,8,3] x",
        """a = Pad (x, pads) b = Transpose <perm = [0,3,1,2]> (a)
        c = Conv <strides = [2,2]> (b, w) d = Conv <group = 4, auto_pad = "SAME_UPPER"> (c, v)
        y = Transpose <perm = [0,2,3,1]> (d)""",
        {"pads": [0, 0, 0, 0, 0, 1, 1, 0], "w": (4, 3, 3, 3), "v": (8, 1, 2, 2)},
        "CONV_2D DEPTHWISE_CONV_2D",
    ),
    "a causal convolution computes nothing that is cut off": (
        SIGNAL,
        """a = Conv <pads = [4,4], dilations = [2]> (x, w, b) c = Slice (a, zero, end, two)
        d = Relu (c) y = ReduceMean <keepdims = 0> (d, two)""",
        {"w": (4, 3, 3), "b": (4,), "zero": [0], "end": [-4], "two": [2]},
        "TRANSPOSE PAD CONV_2D MEAN",
    ),
    "flattened branches are joined as they lie": (
        "float[1,1,8,8] x",
        """a = Conv (x, w) b = MaxPool <kernel_shape = [3,3], strides = [3,3]> (a)
        c = Flatten (a) d = Flatten (b) e = Concat <axis = 1> (c, d) y = MatMul (e, m)""",
        {"w": (4, 1, 3, 3), "m": (160, 2)},
        "CONV_2D MAX_POOL_2D CONCATENATION FULLY_CONNECTED",
    ),
    "shuffles of channels go into the weights": (
        "float[1,1,4,4] x",
        """a = Conv (x, w) b = Reshape (a, groups) c = Transpose <perm = [0,2,1,3,4]> (b)
        d = Reshape (c, whole) e = Conv (d, v) f = DepthToSpace <blocksize = 2, mode = "CRD"> (e)
        y = Transpose <perm = [0,2,3,1]> (f)""",
        {"w": (6, 1, 1, 1), "v": (8, 6, 1, 1), "groups": [1, 2, 3, 4, 4], "whole": [1, 6, 4, 4]},
        "CONV_2D CONV_2D DEPTH_TO_SPACE",
    ),
    "GELU and hard swish are found": (
        "float[1,9] x",
        """a = Div (x, root) b = Erf (a) c = Add (b, one) d = Mul (x, c) e = Mul (d, half)
        f = HardSigmoid <alpha = 0.16666667> (e) y = Mul (e, f)""",
        {"root": 2**0.5, "one": 1.0, "half": 0.5},
        "GELU HARD_SWISH",
    ),
    "shape arithmetic and a known If leave nothing": (
        "float[2,3,4] x",
        """s = Shape (x) n = Gather (s, zero) t = Concat <axis = 0> (n, rest) a = Reshape (x, t)
        c = Greater (n, zero)
        y = If <then_branch = t () => (float[] r) { r = Tanh (a) },
                else_branch = e () => (float[] r) { r = Acos (a) }> (c)""",
        {"zero": [0], "rest": [-1]},
        "TANH",
    ),
    "a GRU's last step needs no sequence": (
        "float[1,7,3] x",
        """a = Transpose <perm = [1,0,2]> (x)
        s = GRU <hidden_size = 4, linear_before_reset = 1> (a, w, r, b)
        c = Squeeze (s, one) d = Transpose <perm = [1,0,2]> (c) y = Gather <axis = 1> (d, last)""",
        {"w": (1, 12, 3), "r": (1, 12, 4), "b": (1, 24), "one": [1], "last": -1},
        "WHILE",
    ),
    "a transposed convolution takes its batch norm through the crop": (
        "float[1,1,4,4] x",
        """a = ConvTranspose <strides = [2,2], pads = [1,1,1,1], output_padding = [1,1]> (x, w)
        b = BatchNormalization (a, gain, bias, mean, var) y = Relu (b)""",
        {"w": (1, 4, 3, 3)} | NORM,
        "TRANSPOSE_CONV SLICE TRANSPOSE",
    ),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_the_graph_is_the_one_that_an_expert_would_write(name):
    inputs, body, constants, operators = GRAPHS[name]
    assert checked_operators(onnx_model(inputs, body, **constants)) == operators.split()


@pytest.mark.parametrize(
    ("opset", "body"),
    [
        (8, "y = Pad <pads = [0,0,1,2,0,0,0,1], value = 1.5> (x)"),
        (8, "a = Clip <min = -0.5> (x) y = Slice <starts = [1], ends = [-1], axes = [3]> (a)"),
        (8, 'y = Upsample <mode = "linear", scales = [1.0,1.0,2.0,3.0]> (x)'),
        (8, "a, y = Split <axis = 1, split = [1,2]> (x)"),
        (8, "a = Dropout <ratio = 0.3> (x) y, i = TopK <k = 2, axis = 2> (a)"),
        (9, "y = Upsample (x, scales)"),
        (10, "y = Resize (x, scales)"),
        (10, "y = Resize (x, fractions)"),
        (11, "y = Softmax <axis = 1> (x)"),
        (
            11,
            'y = MaxPool <kernel_shape = [3,3], strides = [2,2], auto_pad = "VALID", '
            "ceil_mode = 1> (x)",
        ),
        (11, "a = ReduceMean <axes = [1], keepdims = 0> (x) y = Unsqueeze <axes = [-1,0]> (a)"),
    ],
)
def test_the_forms_of_older_opsets(opset, body):
    scales = {"scales": np.float32([1, 1, 2, 1.5]), "fractions": np.float32([1, 1, 0.6, 0.8])}
    checked_operators(onnx_model(IMAGE, body, opset=opset, **scales))


@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize(
    ("operator", "gates", "attributes"),
    [
        ("RNN", 1, ""),
        ("GRU", 3, ", clip = 0.4"),
        ("LSTM", 4, ""),
        ("LSTM", 4, ", input_forget = 1"),
    ],
)
def test_a_recurrent_layer_is_a_loop_with_its_state(operator, gates, attributes, direction):
    n, is_lstm = 2 if direction == "bidirectional" else 1, operator == "LSTM"
    outputs = "y, yh, yc" if is_lstm else "y, yh"
    model = onnx_model(
        f"float[5,2,3] x, float[{n},2,4] h, float[{n},2,4] c",
        f'{outputs} = {operator} <hidden_size = 4, direction = "{direction}"{attributes}> '
        f'(x, w, r, b, "", h{", c, p" if is_lstm else ""})',
        outputs,
        w=(n, 4 * gates, 3),
        r=(n, 4 * gates, 4),
        b=(n, 8 * gates),
        p=(n, 12),
    )
    operators = checked_operators(model)
    assert operators.count("WHILE") == n
    assert "FULLY_CONNECTED" not in operators


@pytest.mark.parametrize("sign", [-1, 1])
def test_an_if_may_depend_on_the_input(sign):
    body = """s = ReduceSum <keepdims = 0> (x) c = Greater (s, zero) a = Neg (x)
    y = If <then_branch = t () => (float[] r) { r = MatMul (a, m) },
            else_branch = e () => (float[] r) { r = Identity (x) }> (c)"""
    model = onnx_model("float[1,3] x", body, zero=0.0, m=(3, 3))
    assert "IF" in checked_operators(model, inputs=[np.float32([[1, 2, 3]]) * sign])


def test_a_loop_as_tensorflow_writes_it_collects_a_sequence():
    body = """i, h, y = Loop <body = b (int64 n, bool go, int32 t, float[1,3] s) =>
        (bool more, int32 u, float[1,3] z, float[1,3] out) {
            row = Gather (x, t) a = MatMul (s, m) b = Add (a, row) z = Tanh (b) out = Identity (z)
            u = Add (t, one) more = Less (u, end)
        }> (most, yes, zero, first)"""
    counts = {"zero": np.int32(0), "one": np.int32(1), "end": np.int32(5), "most": 2**62}
    model = onnx_model("float[5,1,3] x", body, "y, h", m=(3, 3), first=(1, 3), yes=True, **counts)
    assert checked_operators(model).count("WHILE") == 1


def test_a_loop_may_end_by_its_values():
    body = """y = Loop <body = b (int64 n, bool go, float[3] s) => (bool more, float[3] z) {
        z = Add (s, s) top = ReduceL1 <keepdims = 0> (z) more = Less (top, bound)
    }> ("", yes, x)"""
    assert checked_operators(onnx_model("float[3] x", body, yes=True, bound=99.0)) == ["WHILE"]


def test_a_quotient_that_is_rounded_is_exact():
    model = onnx_model("float[2] x", "a = Div (x, d) y = Floor (a)", d=41.0)
    assert checked_operators(model, inputs=[np.float32([41, 82])]) == ["DIV", "FLOOR"]


def test_the_values_of_a_top_k_may_be_indices_from_the_end():
    body = "a, places = TopK (x, two) i = Cast <to = 7> (a) y = Gather (table, i)"
    model = onnx_model("float[3] x", body, two=[2], table=(4,))
    checked_operators(model, inputs=[np.float32([-3, -1, -2])])


def test_a_models_own_functions_are_inlined_with_their_attributes():
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 18, "own": 1]>
        main (float[5] x) => (float[5] y) { a = own.Leak <slope = 0.25> (x) y = own.Leak (a) }
        <domain: "own", opset_import: ["": 18]>
        Leak <slope: float = 0.5> (p) => (q) { q = LeakyRelu <alpha: float = @slope> (p) }""")
    checked_operators(model)
    nodes = arenite.load(model.SerializeToString()).graph.main.nodes
    assert [node.options["alpha"] for node in nodes] == [0.25, 0.5]


TREES = """nodes_treeids = [0,0,0,0,0,1,1,1], nodes_nodeids = [0,1,2,3,4,0,1,2],
    nodes_featureids = [0,1,0,0,0,2,0,0], nodes_values = [0.1,-0.2,0.0,0.0,0.0,0.3,0.0,0.0],
    nodes_modes = ["BRANCH_LEQ","BRANCH_LEQ","LEAF","LEAF","LEAF","BRANCH_LEQ","LEAF","LEAF"],
    nodes_truenodeids = [1,3,0,0,0,1,0,0], nodes_falsenodeids = [2,4,0,0,0,2,0,0],
    class_treeids = [0,0,0,1,1], class_nodeids = [2,3,4,1,2], class_ids = [0,0,0,0,0]"""
CLASSIFIERS = [
    f"TreeEnsembleClassifier <{TREES}, class_weights = [0.1,0.45,0.3,0.0,0.35], "
    "classlabels_int64s = [0,1]>",
    f"TreeEnsembleClassifier <{TREES}, class_weights = [-1.0,2.0,0.5,-0.7,0.4], "
    'classlabels_int64s = [0,1], base_values = [0.1], post_transform = "LOGISTIC">',
    "LinearClassifier <coefficients = [1.0,-2.0,0.5,0.3,0.2,-1.0], intercepts = [0.1,-0.1], "
    'classlabels_ints = [4,7], post_transform = "SOFTMAX">',
    "SVMClassifier <support_vectors = [1.0,0.0,0.0,0.0,1.0,0.0,0.0,0.0,1.0], rho = [0.1,0.0,-0.1], "
    "vectors_per_class = [1,1,1], coefficients = [1.0,-1.0,-0.8,0.9,0.7,-1.1], "
    'kernel_type = "RBF", kernel_params = [0.5,0.0,3.0], classlabels_ints = [3,5,9]>',
]


@pytest.mark.parametrize("node", CLASSIFIERS, ids=lambda node: node.split()[0])
def test_scikit_learns_classifiers(node):
    body = f"label, y = ai.onnx.ml.{node} (x)"
    checked_operators(onnx_model("float[20,3] x", body, "int64[] label, y"))
