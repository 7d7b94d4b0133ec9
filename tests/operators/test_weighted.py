"""TRANSPOSE_CONV and BATCH_MATMUL, and the types of layer that test_conv.py leaves out.

`cases.layer` takes an operator's first declaration, so this file's name must sort after that one.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import oracles
import pytest
from cases import Layer, as_signed, cases, encoding_of
from windows import SMALL, window

from arenite import PrepareError, Tensor, assert_close

CONV, DEPTHWISE, DENSE = "CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"
TRANSPOSE, MATMUL = "TRANSPOSE_CONV", "BATCH_MATMUL"
FILTERS = f"{CONV} {DEPTHWISE} {DENSE} {TRANSPOSE}"
TENSOR_TYPES = {"int32": 2, "int64": 4, "int16": 7}  # as the schema numbers them
BITS = {"int4": 4, "int8": 8, "uint8": 8, "int16": 16}


def extreme_values(make, shape, dtype):
    if dtype == "float32":
        real = make.values(shape, dtype)
        ties = np.clip(np.round(real * 200) / 2, -127, 127)  # halfway between two codes
        first_blank = real * (np.indices(shape)[0] > 0)
        return make.pick(
            "extremes", [abs(real), -abs(real), ties, first_blank, real * 1e30, real * 1e-30]
        )
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return np.where(make.random.random(shape) < make.pick("extremes", [0, 0.5, 1]), low, high)


def sometimes_extreme(make, source):
    if not make.alone or not make.pick("extreme", [False, False, True]):
        return source
    shape = source.shape
    return make.input(
        shape, encoding_of(source), draw=lambda: extreme_values(make, shape, make.dtype)
    )


def is_hybrid(make, kind):
    return make.dtype == "float32" and kind in BITS


def weights_for(make, source, result, kind, shape, axis, terms):
    """Their scales keep most sums of that many terms within the result's range."""
    if kind not in BITS:
        return Tensor.constant(make.values(shape, "float32") / math.sqrt(terms), kind)
    narrow = kind == "int16" and make.operator not in (DENSE, MATMUL)  # no oracle takes more
    top = 2 ** (8 if narrow else BITS[kind]) // 2
    codes = make.random.integers(-top, top, shape)
    codes = make.pick("codes", [codes] * 4 + [np.where(codes < 0, -top, top - 1), codes * 0 - top])
    if is_hybrid(make, kind):  # LiteRT's x86 code cannot negate -128, and converters avoid it
        codes = np.maximum(codes, -127)
    gain = np.exp(make.random.uniform(-1, 1, shape[axis])) / (top * math.sqrt(terms))
    if result:
        gain *= make.pick("gain", [1, 1, 1, 1 / math.sqrt(terms), 2.0**-13, 64])
        gain *= result["scale"] / source.scale
    if kind == "uint8":
        return Tensor.constant(codes + 128, kind, scale=gain[0], zero_point=make.between(100, 155))
    scales = {"one": gain[0], "equal": np.full_like(gain, gain[0]), "each": gain}
    scale = scales[make.pick("scales", ["one", "one", "equal", "each", "each", "each"])]
    return Tensor.constant(codes, kind, scale=scale, axis=axis * (np.size(scale) > 1))


def bias_for(make, source, result, weights, channels):
    kinds = {"int16": ["int64", "int64", "int32", "int32", "int16"], "float32": ["float32"]}
    kind = make.pick("bias", [*kinds.get(make.dtype, ["int32"] * 3), None, "usual"])
    kind = kinds.get(make.dtype, ["int32"])[0] if kind == "usual" else kind
    if kind is None or not result:
        return kind and Tensor.constant(make.values([channels]))
    scale = np.float32(source.scale) * np.float32(weights.scale)
    steps = make.random.normal(0, 2 ** BITS[make.dtype] / 10, channels)
    far = np.iinfo(kind).max // 2
    return Tensor.constant(
        np.clip(np.round(steps * result["scale"] / scale), -far, far), kind, scale=scale
    )


def recast(tensor, dtype, **changes):
    """A constant with the same numbers."""
    found = tensor._spec.quantization
    encoding = encoding_of(tensor) | {"axis": found.axis if found else 0}
    return Tensor.constant(tensor.values, dtype, **encoding | changes)


def equivalent(make, source, weights, bias, axis, declared):
    """A runtime, with the weights and the bias in forms that it reads correctly."""
    operator, kind, channels = make.operator, weights._spec.dtype, weights.shape[axis]
    hybrid, several = is_hybrid(make, kind), isinstance(weights.scale, tuple)
    oracle = oracles.LITERT if hybrid or make.dtype == "uint8" else oracles.MICRO
    takes_int4 = {
        "int8": operator in (CONV, DEPTHWISE) or (operator == DENSE and not several),
        "float32": operator in (CONV, DENSE),
    }
    if kind == "float16":
        weights = recast(weights, "float32")
    elif kind == "int16" and operator == DENSE:
        oracle = oracles.LITERT
    elif kind == "int16" or (kind == "int4" and not takes_int4.get(make.dtype)):
        weights = recast(weights, "int8")
    grouped = operator == CONV and weights.shape[3] != source.shape[3]
    if hybrid and (operator == DEPTHWISE or grouped) and not several:
        weights = recast(weights, "int8", scale=[weights.scale] * channels, axis=axis)

    if make.dtype != "int16" and bias is None and operator in (CONV, DEPTHWISE):
        scale = source.scale and np.float32(source.scale) * np.float32(weights.scale)
        bias = Tensor.constant(
            np.zeros(channels), "int32" if scale is not None else "float32", scale=scale
        )
    elif make.dtype == "int16" and bias is not None:
        takes = {CONV: "int32", DENSE: "int32", TRANSPOSE: "int16"}.get(operator)
        if kind == "int16":  # always summed in 64 bits
            bias = recast(bias, "int64")
        elif operator == TRANSPOSE and declared == bias.dtype == "int32":
            oracle = oracles.LITERT
        elif bias.dtype.name not in (takes, "int64"):
            bias = recast(bias, "int64")
    return oracle, weights, bias


def convolution(make):
    """The input, the weights' shape, the output's shape but for its channels, and the options."""
    depth, groups = make.pick("depth", [1, 2, 3, 5, 8]), make.pick("groups", [1] * 5 + [2])
    source, taps, made, options = window(make, depth * groups, dilated=True)
    depth, channels = source.shape[3], make.pick("channels", [1, 2, 3, 4, 6])
    if make.operator == DEPTHWISE:
        options["depth_multiplier"] = times = make.pick("multiplier", [1, 1, 2, 3])
        return source, [1, *taps, depth * times], made, options
    return source, [channels, *taps, depth // math.gcd(groups, channels, depth)], made, options


def dense(make):
    leading = [*make.pick("leading", [[], [], [2], [1, 2]]), make.pick("batches", [1, 2, 3])]
    source = make.source([*leading, make.pick("depth", [1, 2, 5, 16, 33, 700])])
    *leading, depth = source.shape
    options = make.activation() | {
        "keep_num_dims": make.pick("keep", [False, True]),
        "asymmetric_quantize_inputs": make.pick("asymmetric", [False, True]),
    }
    made = leading if options["keep_num_dims"] else [math.prod(leading)]
    return source, [make.pick("channels", [1, 2, 3, 4, 9]), depth], made, options


def transposed(make, any_size):
    size, depth = make.pick("size", [make.between(1, 5, 2)]), make.pick("depth", [1, 2, 3, 8])
    source = make.source([make.pick("batches", [1, 1, 2]), *size, depth])
    taps = np.array(make.pick("taps", [(2, 2), (3, 3), *(make.between(1, 5, 2) for _ in range(3))]))
    strides = np.array(make.pick("strides", [(2, 2), *(make.between(1, 4, 2) for _ in range(2))]))
    valid = make.pick("padding", [0, 1])
    # A convolution takes each of these sizes back to the input's. LiteRT allows no other.
    least = (np.array(source.shape[1:3]) - 1) * strides + (taps if valid else 1)
    sizes = [least, least + strides - 1, least + make.random.integers(strides)]
    odd = np.maximum(least + make.between(-4, 4, 2), 1)
    size = make.pick("made", [*sizes, odd] if any_size else sizes)
    options = {"padding": valid, "stride_h": strides[0], "stride_w": strides[1]} | make.activation()
    shape = [make.pick("channels", [1, 2, 3, 5]), *taps.tolist(), source.shape[3]]
    return source, shape, [source.shape[0], *map(int, size)], options


def filtered(make, kind):
    """A layer of one of FILTERS, with weights of that type."""
    spread = partial(transposed, any_size=kind == make.dtype and kind in ("int8", "float32"))
    geometry = {DENSE: dense, TRANSPOSE: spread}.get(make.operator, convolution)
    source, shape, made, options = geometry(make)
    source, axis = sometimes_extreme(make, source), 3 if make.operator == DEPTHWISE else 0
    result, channels = make.encoding(), shape[axis]
    weights = weights_for(make, source, result, kind, shape, axis, math.prod(shape) // channels)
    bias, declared = bias_for(make, source, result, weights, channels), None
    may_declare = make.dtype == "int16" and kind != "int16" and make.operator != DEPTHWISE
    if may_declare and make.pick("declared", [0, 1]):
        declared = "int32" if bias is None else bias.dtype.name
        options["quantized_bias_type"] = TENSOR_TYPES[declared]

    def layer(weights, bias):
        inputs = [source, weights]
        if make.operator == TRANSPOSE:
            inputs = [[*made, channels], weights, source]
        inputs += [] if bias is None else [bias]
        output = make.output([*made, channels], result)
        return Layer(inputs, [output], options, steep=is_hybrid(make, kind), operator=make.operator)

    oracle, *theirs = equivalent(make, source, weights, bias, axis, declared)
    if theirs[0] is not weights or theirs[1] is not bias:
        oracle = oracle.given(layer(*theirs).graph()[0])
    return replace(layer(weights, bias), oracle=oracle)


_SMALL = SMALL | {"size": (4, 3), "depth": 3, "channels": 5, "multiplier": 2, "strides": (2, 1)}
_SMALL |= {"gain": 1, "extreme": False, "scales": "each", "bias": "usual", "activation": 0}


_ONE_PIXEL = _SMALL | {"size": (3, 3), "padding": 1, "channels": 8, "ops": CONV}
_ROWS = {"leading": [], "batches": 8, "depth": 16, "channels": 8, "ops": DENSE}


@cases(
    TRANSPOSE,
    "int8 uint8 float32",
    {
        "layer_{op}_{type}": _SMALL,
        "layer_{op}_int8_deep": _SMALL | {"depth": 16, "channels": 8, "types": "int8"},
    },
)
def test_transpose_conv(make):
    return filtered(make, make.dtype)


@cases(
    FILTERS,
    "int16",
    {
        "layer_{op}_int16": _SMALL | {"weights": "int8"},
        "layer_{op}_int16_bias32": _SMALL | {"weights": "int8", "bias": "int32", "declared": 1},
        "layer_{op}_int16_wide_bias": _SMALL | {"weights": "int8", "gain": 2.0**-13, "ops": CONV},
        "layer_{op}_int16_channels": _SMALL
        | {"weights": "int8", "gain": 1, "depth": 6, "multiplier": 1, "ops": "DEPTHWISE_CONV_2D"},
        "layer_{op}_int16_one_channel": _SMALL
        | {"weights": "int8", "gain": 1, "depth": 1, "multiplier": 5, "ops": "DEPTHWISE_CONV_2D"},
        "layer_{op}_int16_one_pixel": _ONE_PIXEL | {"weights": "int8"},
        "layer_{op}_int16_one_input": _ONE_PIXEL
        | {"weights": "int8", "depth": 1, "multiplier": 8, "ops": DEPTHWISE},
        "layer_{op}_int16_rows": _SMALL | _ROWS | {"weights": "int8"},
        "layer_{op}_int16_int4": _SMALL | {"weights": "int4", "bias": None, "ops": DENSE},
    },
)
def test_int16_activations(make):
    return filtered(make, make.pick("weights", ["int8"] * 4 + ["int4", "int16"]))


_ONE_CHANNEL = {"depth": 1, "multiplier": 8, "ops": DEPTHWISE}
_WORDS = {"depth": 8, "channels": 8, "strides": (1, 1), "padding": 0}


@cases(
    FILTERS,
    "int8",
    {
        "layer_{op}_int4": _SMALL,
        "layer_{op}_int4_words": _SMALL | _WORDS | {"size": (4, 12), "ops": CONV},
        "layer_{op}_int4_one_channel": _SMALL | _ONE_CHANNEL,
        "layer_{op}_int4_one_pixel": _ONE_PIXEL,
        "layer_{op}_int4_rows": _SMALL | _ROWS,
    },
)
def test_int4_weights(make):
    return filtered(make, "int4")


@cases(
    FILTERS, "float32", {"layer_{op}_float16": _SMALL, "layer_{op}_float16_one_pixel": _ONE_PIXEL}
)
def test_float16_weights(make):
    return filtered(make, "float16")


@cases(
    FILTERS,
    "float32",
    {
        "layer_{op}_hybrid": _SMALL | {"weights": "int8", "batches": 2, "asymmetric": True},
        "layer_{op}_hybrid_channels": _SMALL
        | {"weights": "int8", "depth": 6, "multiplier": 1, "ops": DEPTHWISE},
        "layer_{op}_hybrid_symmetric": _SMALL
        | {"weights": "int4", "scales": "one", "asymmetric": False, "ops": f"{CONV} {DENSE}"},
    },
)
def test_hybrid(make):
    return filtered(make, make.pick("weights", ["int8", "int8", "int4"]))


def column_by_column(oracle, layers):
    """Each column comes from a layer of its own, since neither runtime has a scale for each."""

    def run(graph, turns):
        found = [oracle.given(layer.graph()[0]).answers(graph, turns) for layer in layers]
        return [
            [np.stack([outputs[0][..., k] for k, outputs in enumerate(turn)], -1)]
            for turn in zip(*found, strict=True)
        ]

    return replace(oracle, run=run)


def product(make, kind):
    """A BATCH_MATMUL whose right matrices have that type."""
    hybrid = is_hybrid(make, kind)  # LiteRT then mixes up the rows' scales of two batch axes
    left = sometimes_extreme(make, make.source(make.shape(2, 3 if hybrid else 5)))
    adj_x, adj_y = make.pick("adj_x", [False, True]), make.pick("adj_y", [False, True])
    rows, depth = left.shape[-2:][:: -1 if adj_x else 1]
    columns, result = make.pick("columns", [1, 2, 3, 5]), make.encoding()
    batches = [
        make.between(1, 3) if n == 1 else make.pick("shared", [1, n])
        for n in (1, 1, 1, *left.shape[:-2])[-3:]
    ]
    batches = batches[make.pick("dropped", [2, 3] if hybrid else [0, 1, 2, 3]) :]
    shape = [*batches, *((columns, depth) if adj_y else (depth, columns))]
    right = weights_for(make, left, result, kind, shape, len(shape) - 1 - adj_y, depth)
    several = isinstance(right.scale, tuple)
    if kind == make.dtype and not several:
        # A power of two, since the product of uint8 scales is rounded and that of int8 is not.
        scale = 2.0 ** round(math.log2(right.scale)) if kind == "uint8" else right.scale
        encoding = make.encoding(scale)
        right = make.pick("right", [recast(right, kind, **encoding), make.input(shape, encoding)])
    options = {"adj_x": adj_x, "adj_y": adj_y}
    options["asymmetric_quantize_inputs"] = make.pick("asymmetric", [False, True])
    made = [*np.broadcast_shapes(left.shape[:-2], tuple(batches)), rows, columns]
    layer = Layer(
        [left, right], [make.output(made, result)], options, steep=hybrid, operator=MATMUL
    )
    if kind == "uint8":
        return replace(layer, oracle=as_signed(layer))
    oracle, wide = (oracles.LITERT, "int8") if hybrid else (oracles.MICRO, make.dtype)
    if several:
        scaled = (recast(right, wide, scale=scale, zero_point=0, axis=0) for scale in right.scale)
        oracle = column_by_column(oracle, [replace(layer, inputs=[left, r]) for r in scaled])
    elif wide != kind:
        oracle = oracle.given(replace(layer, inputs=[left, recast(right, wide)]).graph()[0])
    return replace(layer, oracle=oracle)


_MATRICES = {"shape": (2, 3, 5), "dropped": 2, "columns": 3, "gain": 1, "extreme": False}
_COMPUTED = _MATRICES | {
    "shared": 2,
    "adj_x": False,
    "scales": "one",
    "types": "int8 int16 float32",
}


@cases(
    MATMUL,
    "int8 uint8 int16 float32",
    {
        "layer_{op}_{type}": _MATRICES | {"adj_x": False, "adj_y": False, "scales": "one"},
        "layer_{op}_int8_adjoint": _MATRICES | {"adj_x": True, "adj_y": True, "types": "int8"},
        "layer_{op}_{type}_rows": _COMPUTED | {"shape": (2, 12, 10), "columns": 8},
        "layer_{op}_{type}_one_row": _COMPUTED | {"shape": (2, 1, 10), "columns": 6},
        "layer_{op}_int8_tall": _COMPUTED | {"shape": (2, 24, 32), "columns": 8, "types": "int8"},
    },
)
def test_batch_matmul(make):
    return product(make, make.dtype)


@cases(
    MATMUL,
    "int8 int16 float32",
    {
        "layer_{op}_int4": _MATRICES | {"types": "int8"},
        "layer_{op}_float16": _MATRICES | {"types": "float32", "weights": "float16"},
        "layer_{op}_hybrid": _MATRICES | {"types": "float32", "weights": "int8", "adj_x": True},
    },
)
def test_batch_matmul_with_narrower_weights(make):
    kinds = {"int16": ["int8", "int4"], "float32": ["float16", "int8", "int8", "int4"]}
    return product(make, make.pick("weights", kinds.get(make.dtype, ["int4"])))


def ones(*shape):
    return Tensor.constant(np.ones(shape), "float32")


@pytest.mark.parametrize(
    ("operator", "inputs", "words"),
    [
        (TRANSPOSE, [[1, 4, 4], ones(2, 1, 1, 3), ones(1, 4, 4, 3)], "has 3 elements; it needs 4"),
        (TRANSPOSE, [[1, 4, 4, 5], ones(2, 1, 1, 3), ones(1, 4, 4, 3)], "is 5; it needs 2 or less"),
        (TRANSPOSE, [[1, -4, 4, 2], ones(2, 1, 1, 3), ones(1, 4, 4, 3)], "is -4; it needs 0 or"),
        (TRANSPOSE, [[1, 4, 4, 2], ones(2, 1, 1, 3), ones(1, 4, 4, 6)], "6 on axis 3; it needs 3"),
        (MATMUL, [ones(3), ones(3, 2)], "of rank 1; it needs rank 2"),
        (MATMUL, [ones(2, 3), ones(4, 2)], "4 on axis 0; it needs 3"),
        (MATMUL, [ones(2, 1, 3), ones(3, 3, 2)], "to broadcast"),
    ],
)
def test_refusals(runner, operator, inputs, words):
    options = {"stride_h": 1, "stride_w": 1} if operator == TRANSPOSE else {}
    with pytest.raises(PrepareError, match=words):
        runner.run(operator, *inputs, output=Tensor.empty(None, "float32"), **options)


@pytest.mark.parametrize("dtype", ["int8", "int16"])
@pytest.mark.parametrize("scale", [0.0, 1e-42])
def test_a_channel_with_no_scale_to_speak_of_gives_the_zero_point(runner, dtype, scale):
    source = Tensor([[3, -4]], dtype, scale=1.0)
    weights = Tensor.constant([[0, 0], [2, 1]], "int8", scale=[scale, 1.0])
    found = runner.run(DENSE, source, weights, output=Tensor.empty(None, dtype, scale=0.5))
    assert_close(found, [[0, 4]])


@pytest.mark.parametrize(
    ("operator", "shape"), [(CONV, (8, 3, 3, 8)), (DEPTHWISE, (1, 3, 3, 8))], ids=[CONV, DEPTHWISE]
)
def test_an_infinite_weight_does_not_meet_the_padding(runner, operator, shape):
    """A kernel that multiplied it by zeros would give NaN along the top and the left."""
    weights = np.zeros(shape, "float32")
    weights[:, 0, 0] = np.inf
    options = {"stride_h": 1, "stride_w": 1, "padding": "SAME"}
    found = runner.run(operator, ones(1, 6, 6, 8), weights, **options)
    largest = np.finfo("float32").max  # the upper end of a layer with no activation
    expected = np.zeros((1, 6, 6, 8), "float32")
    expected[:, 1:, 1:] = largest
    np.testing.assert_array_equal(np.minimum(found.values, largest), expected)
