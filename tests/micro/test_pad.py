import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arenite import KernelError, KernelRunner, PrepareError, Tensor, connect
from arenite.builders.draft import single_operator
from arenite.targets.host import HostTarget

TYPES = ["float32", "int8", "uint8", "int16", "int32", "int64", "bool"]
Q = {"scale": 0.5, "zero_point": -7}


def noise(dtype, shape, seed=0):
    """Any bit pattern of the type, NaNs too."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.random.default_rng(seed).integers(0, 2 if dtype == "bool" else 256, size, np.uint8)
    return raw.view(dtype).reshape(shape)


def assert_same_bytes(padded, expected):
    assert (padded.dtype, padded.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(padded.values.ravel().view("u1"), expected.ravel().view("u1"))


@st.composite
def layouts(draw, ranks=(0, 6), least=0):
    rank = draw(st.integers(*ranks))
    small = st.sampled_from([1, 1, 2, 2, 3, least])
    shape = [draw(small) for _ in range(rank)]
    paddings = [[draw(st.sampled_from([0, 0, 0, 1, 2])) for _ in "ab"] for _ in range(rank)]
    if 0 < rank < 5:
        shape[draw(st.integers(0, rank - 1))] = draw(st.integers(1, 80 // rank))
        paddings[-1][draw(st.integers(0, 1))] = draw(st.integers(0, 40 // rank))
    return shape, np.array(paddings, draw(st.sampled_from(["int32", "int64"]))).reshape(rank, 2)


def padded_bytes(dtype, shape, paddings):
    return np.prod(paddings.sum(axis=1) + shape) * np.dtype(dtype).itemsize


@given(st.sampled_from(TYPES), layouts(), st.sampled_from([None, Tensor, Tensor.constant]))
def test_equals_numpy(runner, dtype, layout, make_fill):
    shape, paddings = layout
    if runner.target.where != "host" and padded_bytes(dtype, shape, paddings) > 4000:
        return
    values, fill = noise(dtype, shape), noise(dtype, [1], seed=1)
    if make_fill:
        padded = runner.run("PADV2", Tensor(values), paddings, make_fill(fill))
    else:
        padded, fill = runner.run("PAD", Tensor(values), paddings), np.zeros(1, dtype)
    bits = f"u{values.itemsize}"  # numpy may change a NaN that it copies as a float
    expected = values.view(bits)
    if shape:
        expected = np.pad(expected, paddings, constant_values=fill.view(bits)[0])
    assert_same_bytes(padded, expected.view(dtype))


@given(st.sampled_from(["int8", "int16"]), layouts(ranks=(1, 4)))
def test_equals_numpy_on_a_core_with_no_unaligned_access(dtype, layout):
    shape, paddings = layout
    values = noise(dtype, shape)
    kernel = KernelRunner(
        "PAD", [Tensor(values, **Q), paddings], target=HostTarget("cortex-m0plus")
    )
    assert_same_bytes(kernel.invoke()[0], np.pad(values, paddings, constant_values=-7))


@pytest.mark.oracle
@given(st.sampled_from(["float32", "int8", "uint8", "int32", "int64"]), layouts((1, 4), least=1))
def test_equals_the_oracles(runner, dtype, layout):
    shape, paddings = layout
    encoding = {"scale": 0.5, "zero_point": 9} if dtype.endswith("int8") else {}
    source = Tensor(noise("int8", shape).astype(dtype), **encoding)
    output = Tensor.empty(paddings.sum(axis=1) + shape, dtype, **encoding)
    in_micro = dtype in ("float32", "int8", "int32") and paddings.dtype == np.int32
    oracle = oracles.micro if in_micro else oracles.litert
    expected = oracle(*single_operator("PAD", [source, paddings], [output]))
    assert_same_bytes(runner.run("PAD", source, paddings, output=output), expected)


@pytest.mark.parametrize("width", [*range(1, 18), 31, 32, 33, 63, 64, 65, 96, 255, 256, 257, 1025])
def test_widths_around_the_word_and_block_sizes(runner, width):
    values = noise("int8", (9 if width < 20 else 3, width))
    for sides in (0, 1), (2, 3), (4, 4), (9, 16):
        if runner.target.where == "host" or sides == (2, 3):
            padded = runner.run("PAD", Tensor(values, **Q), [(1, 0), sides])
            assert_same_bytes(padded, np.pad(values, [(1, 0), sides], constant_values=-7))
            assert (padded.scale, padded.zero_point) == (0.5, -7)


@pytest.mark.parametrize(
    ("dtype", "zero_point"), [("int8", -128), ("uint8", 255), ("int16", -300), ("int32", 70000)]
)
def test_fills_with_the_zero_point(runner, dtype, zero_point):
    padded = runner.run("PAD", Tensor([1, 2], dtype, scale=1, zero_point=zero_point), [[1, 1]])
    assert padded.values.tolist() == [zero_point, 1, 2, zero_point]


def test_a_stray_zero_point_on_floats_is_not_a_fill(runner):
    padded = runner.run("PAD", Tensor([1.5], scale=2, zero_point=5), [[1, 0]])
    assert padded.values.tolist() == [0, 1.5]


def test_an_omitted_fill_means_the_zero_point(runner):
    padded = runner.run("PADV2", Tensor([1], "int8", **Q), [[1, 0]], None)
    assert padded.values.tolist() == [-7, 1]


def test_wide_constants_are_aligned_after_an_odd_sized_one(runner):
    source, fill = Tensor.constant([2**40 + 1], "int64"), Tensor.constant([-(2**50)], "int64")
    padded = runner.run("PADV2", source, np.array([[1, 0]], "int64"), fill)
    assert padded.values.tolist() == [-(2**50), 2**40 + 1]


def int8(values=(1, 2), **changes):
    return Tensor(values, "int8", **{**Q, **changes})


def out(shape=(4,), **changes):
    return Tensor.empty(shape, "int8", name="padded", **{**Q, **changes})


ONE = [[1, 1]]
REFUSALS = {
    "shape_mismatch": (
        [int8(), ONE],
        out([5]),
        '"padded" has shape [5], with 5 on axis 0; it needs 4',
    ),
    "rank_mismatch": ([int8(), ONE], out([1, 4]), "shape [1, 4], of rank 2; it needs rank 1"),
    "negative_padding": ([int8(), [[0, -1]]], out([1]), "padding -1 at [0][1]; it needs 0 or more"),
    "size_overflow": ([int8(), [[2**32 + 1, 1]]], out(), "holds 4294967297 at [0][0]"),
    "size_overflow sum": ([int8(), [[2**31 - 1] * 2]], out(), "more than 2147483647 bytes"),
    "size_overflow product": ([int8([[1]]), [[0, 65535]] * 2], out(), "more than 2147483647 bytes"),
    "type_mismatch": ([int8(), ONE, Tensor([1.0])], out(), "is float32; it needs to be int8"),
    "element_count": ([int8(), ONE, int8()], out(), '"input2" has 2 elements; it needs 1'),
    "scale_mismatch": ([int8(), ONE, int8([0], scale=1)], out(), "has scale 1.0; it needs 0.5"),
    "scale_mismatch output": (
        [int8(), ONE],
        out(scale=0.1),
        '0.1; it needs 0.5, like tensor "input0"',
    ),
    "zero_point_mismatch": (
        [int8(), ONE, int8([0], zero_point=9, name="fill")],
        out(),
        'tensor "fill" has zero point 9; it needs -7, like tensor "padded". Quantize it as',
    ),
    "zero_point_range": ([int8(), ONE], out(zero_point=129), "129; as int8 it needs one from -128"),
    "zero_point_range both": ([int8(zero_point=129), ONE], out(zero_point=129), "zero point 129"),
    "zero_point_range wide": ([int8(), ONE], out(zero_point=2**32 - 7), "zero point 4294967289"),
    "quantization_mismatch": ([Tensor([1, 2], "int8"), ONE], out(), '"input0" is not quantized'),
    "per_channel": ([int8(scale=[1, 2]), ONE], out(), "has 2 scales; it needs 1"),
    "bad_scale": ([int8(), ONE], out(scale=np.nan), "has scale nan"),
    "unsupported_type": (
        [Tensor([1j], "complex128"), ONE],
        out(),
        "complex128; it needs float32, ",
    ),
    "unsupported_type paddings": (
        [int8(), [[1.0, 1.0]]],
        out(),
        "float32; it needs int32 or int64",
    ),
    "rank_too_high": ([int8(np.zeros([1] * 7)), ONE * 7], out(), "rank 7; it needs 6 or less"),
    "input_count": ([int8()], out(), "it has 1 input(s); it needs 2"),
    "input_count omitted": ([int8(), None], out(), "it has 1 input(s); it needs 2"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_refusals_name_the_tensor_and_both_values(runner, name):
    inputs, output, words = REFUSALS[name]
    with pytest.raises(PrepareError) as refusal:
        runner.run("PADV2", *inputs, output=output)
    assert refusal.value.status == name.split()[0]
    assert str(refusal.value).startswith("PADV2 (op 0): ")
    assert words in str(refusal.value)


def test_a_refusal_carries_its_details_as_fields():
    with connect() as host, pytest.raises(PrepareError) as refusal:
        KernelRunner("PAD", [int8(), ONE], [out(zero_point=4)], target=host).prepare()
    error = refusal.value
    assert (error.node, error.tensor, error.found, error.needed) == (0, "padded", 4, -7)


def test_paddings_given_at_run_time(runner):
    assert runner.run("PAD", int8(), Tensor([[2, 1]])).values.tolist() == [-7, -7, 1, 2, -7]
    with pytest.raises(KernelError, match=r"PAD \(op 0\).*negative padding -1 at element 1"):
        runner.run("PAD", int8(), Tensor([[0, -1]]))
