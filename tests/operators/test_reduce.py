import numpy as np
import oracles
import pytest
from cases import Layer, cases, encoding_of

from arenite import PrepareError, Tensor

INTEGERS = "int8 uint8 int16 int32 int64"


def reduced(make):
    source, keep = make.source(make.shape()), make.pick("keep", [False, True])
    some = make.random.permutation(len(source.shape))[: make.between(1, 2)].tolist()
    axes = make.pick("axes", [some, [1, 2] if len(source.shape) == 4 else some])
    shape = np.zeros(source.shape).sum(tuple(axes), keepdims=keep).shape
    result = make.pick("result", [encoding_of(source), make.near(source, -0.5, 0)])
    return [source, axes], [make.output(shape, result)], {"keep_dims": keep}


@cases(
    "MEAN",
    f"{INTEGERS} float32",
    {
        "layer_{op}_{type}": {"types": "int8 uint8 float32"},
        "op_{op}_int16": {"types": "int16"},
        "layer_{op}_int8_rows": {"types": "int8", "shape": [2, 5, 8], "axes": [1]},
        "layer_{op}_int8_last": {"types": "int8", "shape": [3, 22], "axes": [1]},
    },
)
def test_mean(make):
    return Layer(*reduced(make), oracles.micro_or_litert(make.dtype, "int8 int16 float32"))


@cases(
    "MEAN AVERAGE_POOL_2D",
    "int8 uint8 int16 float32",
    {
        "global_{op}_{type}": {"types": "int8 int16 float32", "size": [12, 6], "depth": 11},
        "global_{op}_int8_one_pixel": {"ops": "MEAN", "types": "int8", "size": [1, 1], "depth": 11},
    },
)
def test_the_average_of_a_whole_image(make):
    source = make.source(
        [1, *make.pick("size", [make.between(1, 12, 2)]), make.pick("depth", [1, 3, 6, 7, 11, 16])]
    )
    batches, rows, columns, depth = source.shape
    if make.operator == "MEAN":
        output = make.output([batches, depth], make.near(source, -2, 0))
        return Layer([source, [1, 2]], [output], {"keep_dims": False})
    options = {"filter_height": rows, "filter_width": columns, "padding": 1, **make.activation()}
    options |= {"stride_h": 1, "stride_w": 1}
    return Layer([source], [make.moved(source, [batches, 1, 1, depth])], options)


@cases(
    "SUM",
    f"{INTEGERS} float32",
    {
        "op_{op}_{type}": {"types": "int8 int16 float32"},
        "op_{op}_int8_rows": {"types": "int8", "shape": [2, 5, 8], "axes": [1]},
        "op_{op}_int8_last": {"types": "int8", "shape": [3, 22], "axes": [1]},
    },
)
def test_sum(make):
    inputs, (output,), options = reduced(make)
    outputs = [make.output(output.shape, make.near(inputs[0], 0, 2))]
    return Layer(
        inputs, outputs, options, oracles.micro_or_litert(make.dtype, "int8 int16 float32")
    )


@cases(
    "REDUCE_MAX REDUCE_MIN",
    f"{INTEGERS} float32",
    {
        "op_{op}_{type}": {"types": "int8 float32"},
        "op_{op}_{type}_rows": {
            "ops": "REDUCE_MAX",
            "types": "int8 int16 float32",
            "shape": [2, 3, 9],
            "axes": [1],
        },
    },
)
def test_extremes(make):
    inputs, (output,), options = reduced(make)
    outputs = [make.moved(inputs[0], output.shape)]
    return Layer(
        inputs, outputs, options, oracles.micro_or_litert(make.dtype, "int8 float32"), tolerance=0
    )


@cases("REDUCE_ALL REDUCE_ANY", "bool")
def test_all_and_any(make):
    inputs, outputs, options = reduced(make)
    shape, every = inputs[0].shape, make.operator == "REDUCE_ALL"
    if make.alone:  # with even odds, nearly every result would be the same
        inputs[0] = make.input(shape, draw=lambda: (make.random.random(shape) < 0.8) == every)
    return Layer(inputs, outputs, options, oracles.MICRO if every else oracles.LITERT)


@cases(
    "REDUCE_PROD",
    "int8 int16 int32 int64 float32",
    {"op_{op}_{type}": {"types": "int8 int32 float32"}},
)
def test_product(make):
    (source, axes), (output,), options = reduced(make)
    oracle, result = oracles.LITERT, {}
    if source.scale:  # one short axis, since LiteRT's product overflows
        source, axes = make.input([*source.shape[:2], make.between(1, 4)]), [-1]
        output = make.output([*source.shape[:-1], *[1] * options["keep_dims"]])
        steps = 2**14 if make.dtype == "int16" else 2**7
        result = make.encoding((source.scale * steps) ** source.shape[-1] / steps)
    elif make.dtype != "float32":
        keep = options["keep_dims"]
        oracle = oracles.formula(lambda x: x.prod(tuple(axes), x.dtype, keepdims=keep))
    return Layer([source, axes], [make.output(output.shape, result)], options, oracle)


@pytest.mark.parametrize(
    ("operator", "dtype", "expected"),
    [
        *((op, t, 0) for op in ("SUM", "MEAN") for t in ("int8", "int16", "int32", "float32")),
        *(("REDUCE_PROD", t, 1) for t in ("int8", "int32", "float32")),
        *(("REDUCE_MAX", "int8", -128), ("REDUCE_MIN", "int64", 2**63 - 1)),
        *(("REDUCE_ALL", "bool", True), ("REDUCE_ANY", "bool", False)),
        ("REDUCE_MAX", "float32", np.finfo("f").min),
    ],
)
def test_no_elements_give_the_identity(runner, operator, dtype, expected):
    encoding = {"scale": 1, "zero_point": 0} if dtype in ("int8", "int16") else {}
    found = runner.run(operator, Tensor(np.zeros((2, 0), dtype), **encoding), [1])
    assert found.values.tolist() == [expected] * 2


def test_axes_may_be_negative_repeated_or_given_at_run_time(runner):
    values = np.arange(24, dtype="int32").reshape(2, 3, 4)
    found = runner.run("REDUCE_MAX", Tensor(values), Tensor([-1, 0, 2], "int32"))
    assert found.values.tolist() == values.max((0, 2)).tolist()


def test_an_int16_sum_may_pass_32_bits(runner):
    source = Tensor(np.full(40000, 32767), "int16", scale=1, zero_point=-32768)
    mean = runner.run("MEAN", source, [0], output=Tensor.empty([], "int16", scale=5, zero_point=0))
    assert mean.values == 65535 // 5


def test_refusals(runner):
    source = Tensor([1, 2], "int8", scale=0.5, zero_point=0)
    with pytest.raises(PrepareError, match=r"has scale 1\.0; it needs 0\.5"):
        runner.run(
            "REDUCE_MAX", source, [0], output=Tensor.empty([], "int8", scale=1, zero_point=0)
        )
    with pytest.raises(PrepareError, match="is 1; it needs 0 or less"):
        runner.run("REDUCE_MIN", source, [1])
    with pytest.raises(PrepareError, match="is int8; it needs bool"):
        runner.run("REDUCE_ANY", source, [0])
