import math

import numpy as np
import oracles
from cases import Layer, cases, moving

REAL, WHOLE = ({f"op_{{op}}_{t}": {"types": t}} for t in ("float32", "int32"))


@cases("RESHAPE", "any", REAL, common=True)
def test_reshape(make):
    source = make.source(make.shape())
    *leading, last = source.shape
    count = math.prod(leading)
    shapes = [[*leading[::-1], last], [1, count, 1, last], [count, last], [1, count * last]]
    shape = make.pick("new_shape", [*shapes, source.shape[::-1]])
    given = [-1, *shape[1:]] if make.pick("inferred", [False, True]) else list(shape)
    return moving(make, [source, given], lambda x: x.reshape(shape))


@cases("SQUEEZE", "any", WHOLE)
def test_squeeze(make):
    source = make.source(make.shape(2))
    axes = [axis for axis, length in enumerate(source.shape) if length == 1]
    named = make.pick("axes", [axes, [axis - len(source.shape) for axis in axes[:1]], []])
    return moving(
        make, [source], lambda x: x.squeeze(tuple(named or axes)), {"squeeze_dims": named}
    )


@cases("EXPAND_DIMS", "any", WHOLE)
def test_expand_dims(make):
    source = make.source(make.shape(1, 3))
    axis = make.between(-len(source.shape) - 1, len(source.shape))
    return moving(make, [source, axis], lambda x: np.expand_dims(x, axis))


@cases("TRANSPOSE", "any", WHOLE)
def test_transpose(make):
    source = make.source(make.shape())
    order = make.random.permutation(len(source.shape)).tolist()
    return moving(make, [source, order], lambda x: x.transpose(order))


@cases("SLICE", "any", REAL)
def test_slice(make):
    source = make.source(make.shape())
    begins = [make.between(0, length - 1) for length in source.shape]
    sizes = [
        make.pick("size", [-1, make.between(1, n - b)])
        for n, b in zip(source.shape, begins, strict=True)
    ]
    part = tuple(slice(b, None if s < 0 else b + s) for b, s in zip(begins, sizes, strict=True))
    return moving(make, [source, begins, sizes], lambda x: x[part])


@cases("STRIDED_SLICE", "any", REAL)
def test_strided_slice(make):
    source = make.source(make.shape())
    begins = [make.between(-length, length - 1) for length in source.shape]
    steps = [make.pick("step", [1, 1, 2, -1, -2]) for _ in begins]
    part = tuple(slice(begin, None, step) for begin, step in zip(begins, steps, strict=True))
    options = {"end_mask": 2 ** len(begins) - 1}
    return moving(make, [source, begins, [0] * len(begins), steps], lambda x: x[part], options)


@cases("FILL", "any", REAL)
def test_fill(make):
    shape = make.shape()
    return moving(make, [shape, make.input([])], lambda x: np.full(shape, x))


@cases("GATHER", "any", REAL)
def test_gather(make):
    source = make.source(make.shape(1, 3))
    axis, shape = make.between(0, len(source.shape) - 1), make.between(1, 3, make.between(1, 2))
    indices = make.input(
        shape, dtype="int32", draw=lambda: make.random.integers(source.shape[axis], size=shape)
    )
    return moving(make, [source, indices], lambda x, i: x.take(i, axis), {"axis": axis})


@cases("SHAPE", "any", WHOLE)
def test_shape(make):
    source = make.source(make.shape())
    dtype = make.pick("result", ["int32", "int32", "int64"])
    oracle = oracles.MICRO if dtype == "int32" else oracles.formula(lambda x: np.array(x.shape))
    return Layer([source], [make.output([len(source.shape)], dtype=dtype)], oracle=oracle)
