import numpy as np
import oracles
import pytest
from cases import Layer, cases, moving

from arenite import KernelError, PrepareError, Tensor

REAL = {"op_{op}_float32": {"types": "float32"}}


@cases("GATHER", "any", REAL)
def test_gather(make):
    source = make.source(make.shape(1, 3))
    axis, shape = make.between(0, len(source.shape) - 1), make.between(1, 3, make.between(1, 2))
    indices = make.input(
        shape, dtype="int32", draw=lambda: make.random.integers(source.shape[axis], size=shape)
    )
    return moving(make, [source, indices], lambda x, i: x.take(i, axis), {"axis": axis})


@cases("GATHER_ND", "any", REAL)
def test_gather_nd(make):
    source = make.source(make.shape())
    depth = make.between(1, len(source.shape))
    shape = [*make.between(1, 3, make.between(depth == len(source.shape), 2)), depth]
    kind = make.pick("index_type", ["int32", "int32", "int64", "int16"])
    indices = make.input(
        shape, {}, kind, lambda: make.random.integers(source.shape[:depth], size=shape)
    )
    micro = "int8 float32" if kind == "int32" else ""
    return moving(make, [source, indices], lambda x, i: x[tuple(np.moveaxis(i, -1, 0))], {}, micro)


def row_numbers(make, rows):
    count = make.between(1, 6)
    return make.input([count], {}, "int32", lambda: make.between(0, rows - 1, count))


@cases("EMBEDDING_LOOKUP", "any", REAL)
def test_embedding_lookup(make):
    table = make.source(make.shape(2))
    rows = row_numbers(make, table.shape[0])
    output = make.moved(table, [*rows.shape, *table.shape[1:]])
    oracle = oracles.MICRO if make.dtype in ("int8", "float32") else oracles.formula(take_rows)
    return Layer([rows, table], [output], oracle=oracle, tolerance=0)


def take_rows(rows, table):
    return table[rows]


@cases(
    "EMBEDDING_LOOKUP",
    "float32",
    {f"op_{{op}}_hybrid_{kind}": {"table": kind} for kind in ("int8", "int4")},
)
def test_hybrid_embedding_lookup(make):
    """LiteRT starts each row of int4 on a whole byte, so it is wrong for rows of odd length."""
    shape, kind = make.between(2, 5, make.between(2, 3)), make.pick("table", ["int8", "int4"])
    codes = make.values(shape, "int8") >> (4 if kind == "int4" else 0)
    scales = np.float32(make.random.uniform(0.01, 1, make.pick("scales", [1, shape[0]])))
    table = Tensor.constant(
        codes, kind, scale=scales.tolist(), zero_point=[0] * len(scales), axis=0
    )
    rows = row_numbers(make, shape[0])
    oracle = oracles.MICRO if (kind, len(scales)) == ("int8", 1) else oracles.LITERT
    if kind == "int4" and codes[0].size % 2:
        oracle = oracles.formula(lambda rows: (codes.T * scales).T[rows])
    return Layer([rows, table], [make.output([*rows.shape, *shape[1:]])], {}, oracle, tolerance=0)


TABLE = np.arange(6, dtype="int8").reshape(2, 3)


@pytest.mark.parametrize(
    ("indices", "words"),
    [([0, 3], "is 3; it needs 2"), ([-1, 0], "is -1; it needs 0"), ([2**32, 0], "it needs 1 or")],
)
def test_each_index_is_checked_against_its_own_axis(runner, indices, words):
    with pytest.raises(KernelError, match=f"GATHER_ND .op 0.*{words}"):
        runner.run("GATHER_ND", Tensor(TABLE), Tensor([indices], "int64"))


@pytest.mark.parametrize("result", ["int8", "float32"])
def test_a_row_that_the_table_lacks_fails_the_invoke(runner, result):
    table, output = Tensor.constant(TABLE, scale=0.5, zero_point=0), Tensor.empty(None, result)
    with pytest.raises(KernelError, match="is 2; it needs 1 or less"):
        runner.run("EMBEDDING_LOOKUP", Tensor([0, 2], "int32"), table, output=output)


def test_gather_nd_refuses_more_indices_than_axes(runner):
    with pytest.raises(PrepareError, match="of rank 2; it needs rank 3"):
        runner.run("GATHER_ND", Tensor(TABLE), Tensor([[0, 0, 0]], "int32"))


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ({}, "with no scale"),
        ({"scale": 1.0, "zero_point": 3}, "has zero point 3; this operator needs 0"),
        ({"scale": [1.0] * 3, "zero_point": [0] * 3, "axis": 1}, "or 2 along axis 0"),
    ],
)
def test_a_hybrid_table_is_symmetric_with_its_scales_along_the_rows(runner, encoding, words):
    table, output = Tensor.constant(TABLE, **encoding), Tensor.empty(None, "float32")
    with pytest.raises(PrepareError, match=words):
        runner.run("EMBEDDING_LOOKUP", Tensor([0], "int32"), table, output=output)
