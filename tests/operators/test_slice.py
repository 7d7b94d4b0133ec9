import math

import numpy as np
import oracles
import pytest
from cases import Layer, cases, moving

from arenite import KernelError, PrepareError, Tensor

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


@cases(
    "TRANSPOSE",
    "any",
    {
        "op_{op}_{type}": {"types": "int32", "shape": [2, 3, 4], "order": [2, 0, 1]},
        "op_{op}_{type}_blocks": {"types": "int8 int32", "shape": [2, 5, 6], "order": [0, 2, 1]},
    },
)
def test_transpose(make):
    source = make.source(make.shape())
    order = make.random.permutation(len(source.shape)).tolist()
    order = make.fixed.get("order", order)
    return moving(make, [source, order], lambda x: x.transpose(order))


ONE_RUN = {"op_{op}_int8_run": {"types": "int8", "shape": [9], "step": 1}}


@cases("SLICE", "any", REAL | ONE_RUN)
def test_slice(make):
    source = make.source(make.shape())
    begins = [make.between(0, length - 1) for length in source.shape]
    sizes = [
        make.pick("size", [-1, make.between(1, n - b)])
        for n, b in zip(source.shape, begins, strict=True)
    ]
    part = tuple(slice(b, None if s < 0 else b + s) for b, s in zip(begins, sizes, strict=True))
    return moving(make, [source, begins, sizes], lambda x: x[part])


@cases("STRIDED_SLICE", "any", REAL | ONE_RUN)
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


@cases("SHAPE", "any", WHOLE)
def test_shape(make):
    source = make.source(make.shape())
    dtype = make.pick("result", ["int32", "int32", "int64"])
    oracle = oracles.MICRO if dtype == "int32" else oracles.formula(lambda x: np.array(x.shape))
    return Layer([source], [make.output([len(source.shape)], dtype=dtype)], oracle=oracle)


@cases("SPACE_TO_DEPTH", "any", REAL)
def test_space_to_depth(make):
    side = make.pick("side", [1, 2, 2, 3])
    source = make.source(
        [make.between(1, 2), *(side * n for n in make.between(1, 3, 2)), make.between(1, 3)]
    )
    batches, rows, columns, depth = source.shape
    side = math.gcd(side, rows, columns)
    tiles = [batches, rows // side, side, columns // side, side, depth]

    def stacked(x):
        return x.reshape(tiles).swapaxes(2, 3).reshape(batches, tiles[1], tiles[3], -1)

    return moving(make, [source], stacked, {"block_size": side})


@cases("DEPTH_TO_SPACE", "any", REAL)
def test_depth_to_space(make):
    side = make.pick("side", [1, 2, 2, 3])
    source = make.source([make.between(1, 2), *make.between(1, 3, 2), side**2 * make.between(1, 3)])
    batches, rows, columns, depth = source.shape
    side = 1 if depth % side**2 else side

    def spread(x):
        tiles = x.reshape(batches, rows, columns, side, side, -1).swapaxes(2, 3)
        return tiles.reshape(batches, rows * side, columns * side, -1)

    return moving(make, [source], spread, {"block_size": side})


@cases("BROADCAST_TO", "any", WHOLE)
def test_broadcast_to(make):
    source = make.source([make.pick("length", [1, n]) for n in make.shape()])
    shape = [n if n > 1 else make.between(1, 3) for n in source.shape]
    shape = [*make.between(1, 3, make.between(0, 1)), *shape]
    given = np.array(shape, make.pick("index_type", ["int32", "int64"]))
    micro = "float32 int8 int16 int32 int64 bool"
    return moving(make, [source, given], lambda x: np.broadcast_to(x, shape), micro=micro)


@cases("REVERSE_V2", "any", WHOLE)
def test_reverse(make):
    """TensorFlow Lite Micro takes only axes that are next to each other."""
    source = make.source(make.shape())
    rank = len(source.shape)
    axes = make.random.permutation(rank)[: make.between(1, rank)]
    given = np.int32(axes - make.pick("from_the_end", [0, rank]))
    micro = "float32 int8 uint8 int16 int32 int64 bool" if np.ptp(axes) < len(axes) else ""
    return moving(make, [source, given], lambda x: np.flip(x, axes.tolist()), micro=micro)


@cases("BROADCAST_ARGS", "int32 int64", WHOLE)
def test_broadcast_args(make):
    shape = np.array(make.between(0, 9, 5))

    def part(rank):
        return make.input([rank], draw=lambda: np.where(make.between(0, 1, 5), shape, 1)[-rank:])

    ranks = make.between(1, 5, 2)
    return Layer([part(rank) for rank in ranks], [make.output([max(ranks)])])


def test_shapes_that_do_not_broadcast_fail_the_invoke(runner):
    with pytest.raises(KernelError, match="need to be equal or 1"):
        runner.run("BROADCAST_ARGS", Tensor([2, 3], "int32"), Tensor([4], "int32"))


IMAGE = Tensor(np.zeros((1, 4, 6, 6), "float32"))


@pytest.mark.parametrize(
    ("operator", "others", "options", "words"),
    [
        ("SPACE_TO_DEPTH", [], {"block_size": 0}, "block_size is 0; it needs 1 or more"),
        ("SPACE_TO_DEPTH", [], {"block_size": 4}, "length of 6; it needs a multiple of 4"),
        ("DEPTH_TO_SPACE", [], {"block_size": 2}, "length of 6; it needs a multiple of 4"),
        ("BROADCAST_TO", [[1, 8, 6, 6]], {}, "with 4 on axis 1; it needs 8"),
        ("BROADCAST_TO", [[4, 6, 6]], {}, "has rank 4; it needs 3 or less"),
        ("BROADCAST_TO", [[2**30, 4, 6, 6]], {}, "would take more than"),
        ("REVERSE_V2", [[1, -3]], {}, "names axis 1 twice"),
        ("REVERSE_V2", [[4]], {}, "is 4; it needs 3 or less"),
    ],
)
def test_refusals(runner, operator, others, options, words):
    with pytest.raises(PrepareError, match=words):
        runner.run(operator, IMAGE, *others, **options)
