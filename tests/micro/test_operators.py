"""The operators that graphs are made of, against numpy and LiteRT."""

import numpy as np
import oracles
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from record_graphs import WHITE_SPACE, tokens

from arenite import KernelError, PrepareError, Tensor, assert_close
from arenite.builders.draft import single_operator

NUMBERS = st.sampled_from(["float32", "int32", "int64"])
EVERY = st.sampled_from(
    ["float32", "int8", "int16", "float16", "int64", "uint32", "bool", "complex64", "string"]
)
shapes = npst.array_shapes(min_dims=1, max_dims=4, min_side=0, max_side=3)
pairs = npst.mutually_broadcastable_shapes(num_shapes=2, max_dims=5, min_side=0, max_side=3)


def noise(dtype, shape, seed=0):
    numbers = np.asarray(np.random.default_rng(seed).normal(0, 4, shape))
    if dtype == "string":
        words = [b"w\0rd"[: int(abs(n))] + b"%d" % n * int(n > 0) for n in numbers.ravel()]
        return np.array(words, object).reshape(shape)
    return np.asarray(
        numbers > 0 if dtype == "bool" else np.abs(numbers) if dtype[0] == "u" else numbers, dtype
    )


def same(tensor, expected):
    np.testing.assert_array_equal(tensor.values, np.asarray(expected, tensor.dtype), strict=True)


def indices(data, values):
    """Constant, or given at run time; of either type."""
    make = data.draw(st.sampled_from([Tensor, Tensor.constant]))
    return make(values, data.draw(st.sampled_from(["int32", "int64"])))


@given(st.sampled_from(["ADD", "SUB", "MUL"]), NUMBERS, pairs, st.sampled_from([0, 1, 2, 3]))
def test_arithmetic_broadcasts(runner, operator, dtype, pair, activation):
    a, b = (noise(dtype, shape, seed) for seed, shape in enumerate(pair.input_shapes))
    exact = {"ADD": np.add, "SUB": np.subtract, "MUL": np.multiply}[operator](a, b)
    low, high = [(-1e9, 1e9), (0, 1e9), (-1, 1), (0, 6)][activation]
    result = runner.run(operator, Tensor(a), Tensor(b), fused_activation_function=activation)
    same(result, np.clip(exact, low, high))


def test_integers_wrap(runner):
    same(runner.run("ADD", Tensor([2**31 - 1]), Tensor([1])), [-(2**31)])
    same(runner.run("MUL", Tensor([2**62]), Tensor([6], "int64")), [-(2**63)])


COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]


@given(st.sampled_from([*COMPARISONS, "logical_and", "logical_or"]), pairs, st.data())
def test_comparisons_broadcast(runner, name, pair, data):
    types = ["float32", "int8", "uint8", "int16", "int32", "int64"]
    if name in ("equal", "not_equal"):
        types += ["bool", "string"]
    dtype = "bool" if "logical" in name else data.draw(st.sampled_from(types))
    a, b = (noise(dtype, shape, seed) for seed, shape in enumerate(pair.input_shapes))
    a.flat[:1] = b.flat[:1] if b.size else a.flat[:1]
    if dtype == "float32":
        a.flat[1:2] = np.nan
    result = runner.run(name.upper(), Tensor(a), Tensor(b), output=Tensor.empty(None, "bool"))
    same(result, getattr(np, name)(a, b))


@pytest.mark.oracle
@given(
    st.sampled_from(COMPARISONS), st.floats(0.001, 0.9), st.floats(0.001, 0.9), st.integers(-9, 9)
)
def test_quantized_comparisons_equal_litert(runner, name, first, second, zero_point):
    a = Tensor(noise("int8", 64), scale=first, zero_point=zero_point)
    b, output = Tensor(noise("int8", 64, 1), scale=second), Tensor.empty([64], "bool")
    expected = oracles.litert(*single_operator(name.upper(), [a, b], [output]))
    same(runner.run(name.upper(), a, b, output=output), expected)


def test_real_functions_are_good_to_a_few_bits_everywhere(runner):
    x = np.float32([*np.geomspace(1e-30, 80, 150), *np.linspace(0, 9, 50), 1e30, np.inf])
    x = np.concatenate([x, -x, np.float32([np.nan])])
    with np.errstate(over="ignore"):
        wanted = {"TANH": np.tanh(x.astype(float)), "LOGISTIC": 1 / (1 + np.exp(-x.astype(float)))}
    for operator, exact in wanted.items():
        np.testing.assert_allclose(runner.run(operator, Tensor(x)).values, exact, rtol=5e-7)
    same(runner.run("LOGICAL_NOT", Tensor([True, False])), [False, True])


@settings(max_examples=1 + settings.default.max_examples // 5)  # each runs five kernels
@given(EVERY, shapes, st.data())
def test_fill_reshape_slice_and_pad(runner, dtype, shape, data):
    x, value = noise(dtype, shape), noise(dtype, (), 3)
    filled = runner.run(
        "FILL", indices(data, shape), Tensor(value), output=Tensor.empty(None, dtype)
    )
    same(filled, np.broadcast_to(value, shape))
    wanted = [-1 if x.size else shape[-1], *shape[-2::-1]]
    same(runner.run("RESHAPE", Tensor(x), indices(data, wanted)), x.reshape(shape[::-1]))
    same(runner.run("RESHAPE", Tensor(x), new_shape=wanted), x.reshape(shape[::-1]))
    begins = [data.draw(st.integers(0, n)) for n in shape]
    sizes = [data.draw(st.integers(-1, n - b)) for n, b in zip(shape, begins, strict=True)]
    part = tuple(slice(b, None if s < 0 else b + s) for b, s in zip(begins, sizes, strict=True))
    same(runner.run("SLICE", Tensor(x), indices(data, begins), indices(data, sizes)), x[part])
    padded = np.full([n + 1 for n in shape], b"" if dtype == "string" else 0, x.dtype)
    padded[(slice(1, None),) * len(shape)] = x
    same(runner.run("PAD", Tensor(x), indices(data, [[1, 0]] * len(shape))), padded)


@given(EVERY, shapes, st.data())
def test_strided_slice_is_pythons(runner, dtype, shape, data):
    x = noise(dtype, shape)
    key = data.draw(npst.basic_indices(shape, allow_newaxis=True, max_dims=6))
    key = key if isinstance(key, tuple) else (key,)
    rows, masks = [], dict.fromkeys(["begin", "end", "ellipsis", "new_axis", "shrink_axis"], 0)
    for bit, entry in enumerate(key):
        if isinstance(entry, slice):
            rows.append([entry.start or 0, entry.stop or 0, entry.step or 1])
            masks["begin"] |= (entry.start is None) << bit
            masks["end"] |= (entry.stop is None) << bit
        else:
            rows.append([entry if isinstance(entry, int) else 0, 0, 1])
            masks[
                "ellipsis" if entry is ... else "new_axis" if entry is None else "shrink_axis"
            ] |= 1 << bit
    vectors = [indices(data, column) for column in np.reshape(rows, (-1, 3)).T]
    options = {f"{name}_mask": mask for name, mask in masks.items()}
    same(runner.run("STRIDED_SLICE", Tensor(x), *vectors, **options), x[key])


@given(EVERY, shapes, st.integers(1, 3), st.data())
def test_concatenation_and_split(runner, dtype, shape, count, data):
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    parts = [noise(dtype, shape, seed) for seed in range(count)]
    uneven = [*parts, np.concatenate(parts, axis)]
    same(runner.run("CONCATENATION", *map(Tensor, uneven), axis=axis), np.concatenate(uneven, axis))
    outputs = [Tensor.empty(None, dtype)] * count
    found = runner.run_many(
        "SPLIT", [indices(data, axis), Tensor(uneven[-1])], outputs, {"num_splits": count}
    )
    for tensor, part in zip(found, parts, strict=True):
        same(tensor, part)


@given(EVERY, npst.array_shapes(max_dims=4, max_side=3), st.data())
def test_gather(runner, dtype, shape, data):
    x, axis = noise(dtype, shape), data.draw(st.integers(0, len(shape) - 1))
    batch = data.draw(st.integers(0, min(axis, 1)))
    extra = data.draw(npst.array_shapes(min_dims=0, max_dims=2, min_side=0, max_side=2))
    picks = np.random.default_rng(0).integers(0, shape[axis], shape[:batch] + extra)
    expected = np.take(x, picks, axis)
    if batch:
        expected = np.stack([np.take(a, p, axis - 1) for a, p in zip(x, picks, strict=True)])
    same(
        runner.run("GATHER", Tensor(x), indices(data, picks), axis=axis, batch_dims=batch), expected
    )


@given(NUMBERS, shapes, st.booleans(), st.data())
def test_sum(runner, dtype, shape, keep, data):
    x, axes = (
        noise(dtype, shape),
        data.draw(st.lists(st.integers(-len(shape), len(shape) - 1), max_size=3)),
    )
    expected = x.sum(tuple({axis % len(shape) for axis in axes}), keepdims=keep)
    assert_close(
        runner.run("SUM", Tensor(x), indices(data, axes), keep_dims=keep), expected, atol=1e-4
    )


@given(shapes, st.integers(1, 19), st.integers(1, 5), st.booleans(), st.booleans())
def test_fully_connected(runner, batches, depth, units, biased, keep):
    x, weights, bias = (noise("float32", s) for s in ((*batches[:2], depth), (units, depth), units))
    expected = np.maximum(x.astype(float) @ weights.T + bias * biased, 0)
    options = {"keep_num_dims": keep, "fused_activation_function": "RELU"}
    result = runner.run("FULLY_CONNECTED", Tensor(x), weights, bias if biased else None, **options)
    assert_close(result, expected if keep else expected.reshape(-1, units), atol=1e-4)


PIECES = [
    *(chr(code).encode() for code in WHITE_SPACE),
    b"ab",
    b"\xc2",
    b"\xe2\x80",
    b"\xff",
    b"\0",
    b"\x1c",
    "\u200b\u180e".encode(),
]
texts = st.lists(st.sampled_from(PIECES) | st.sampled_from(PIECES[25:]), max_size=8).map(b"".join)


@given(npst.array_shapes(max_dims=3, min_side=0, max_side=2), st.data())
def test_the_tokenizer(runner, shape, data):
    x = np.array([data.draw(texts) for _ in range(int(np.prod(shape)))], object).reshape(shape)
    rows, name = [tokens(text) for text in x.flat], "tftext:WhitespaceTokenizer"
    width = max(map(len, rows), default=0)
    padded = np.array([t for row in rows for t in row + [b""] * (width - len(row))], object)
    same(runner.run(name, Tensor(x)), padded.reshape(*shape, width))
    outputs = [Tensor.empty(None, "string"), *[Tensor.empty(None, "int64")] * len(shape)]
    flat, *splits = runner.run_many(name, [Tensor(x)], outputs)
    same(flat, np.array([token for row in rows for token in row], object))
    same(splits[-1], np.cumsum([0, *map(len, rows)]))
    for axis, outer in enumerate(splits[:-1]):
        same(outer, np.arange(np.prod(shape[: axis + 1]) + 1) * shape[axis + 1])


X = Tensor([[1, 2, 3], [4, 5, 6]])


@pytest.mark.parametrize(
    ("operator", "inputs", "options", "words"),
    [
        ("ADD", [X, [1, 2]], {}, 'a length of 2 where tensor "input0" has 3'),
        ("ADD", [X, [1.0]], {}, "is float32; it needs to be int32"),
        ("MUL", [X, X], {"fused_activation_function": "TANH"}, "fused_activation_function is 4"),
        ("RESHAPE", [X, [4]], {}, "has 6 elements; it needs 4"),
        ("RESHAPE", [X, [4, -1]], {}, "a length of 6; it needs a multiple of 4"),
        ("RESHAPE", [X, [-1, -1]], {}, "is -1; it needs 0 or more"),
        ("SLICE", [X, [0, 2], [1, 2]], {}, 'tensor "input2" is 2; it needs 1 or less'),
        ("STRIDED_SLICE", [X, [2], [0], [1]], {"shrink_axis_mask": 1}, "is 2; it needs 1 or less"),
        ("CONCATENATION", [X, [[1]]], {}, "with 1 on axis 1; it needs 3"),
        ("GATHER", [X, [0]], {"axis": 2}, "is 2; it needs 1 or less"),
        ("FULLY_CONNECTED", [Tensor([1.0]), np.int32([[1]])], {}, "is int32; it needs float32"),
        ("tftext:WhitespaceTokenizer", [X], {}, "is int32; it needs string"),
    ],
)
def test_refusals(runner, operator, inputs, options, words):
    with pytest.raises(PrepareError) as refusal:
        runner.run(operator, *inputs, **options)
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("index", "words"),
    [(-1, "-1; it needs 0 or more"), (2**40, "1099511627776; it needs 1 or less")],
)
def test_an_index_out_of_range_fails_as_it_runs(runner, index, words):
    with pytest.raises(KernelError, match=f"GATHER .op 0.: .* is {words}"):
        runner.run("GATHER", X, Tensor([index]))
