import numpy as np
import oracles
import pytest
from cases import Layer, cases

from arenite import PrepareError, Tensor


@cases("RESIZE_NEAREST_NEIGHBOR", "int8 uint8 int16 float32", {"layer_{op}_{type}": {}})
def test_resize_nearest_neighbor(make):
    source = make.source([make.between(1, 2), *make.between(1, 8, 2), make.between(1, 4)])
    size = make.between(1, 12, 2)
    options = make.pick("mode", [{}, {"align_corners": 1}, {"half_pixel_centers": 1}])
    output = make.moved(source, [source.shape[0], *size, source.shape[3]])
    return Layer([source, size], [output], dict(options), tolerance=0)


@cases(
    "RESIZE_BILINEAR",
    "int8 uint8 int16 float32",
    {"layer_{op}_{type}": {"size": [7, 4], "depth": 5}},
)
def test_resize_bilinear(make):
    depth = make.pick("depth", [1, 2, 3, 4, 6])
    source = make.source([make.between(1, 2), *make.between(1, 8, 2), depth])
    size = make.pick("size", [make.between(1, 16, 2), [2 * n for n in source.shape[1:3]]])
    options = make.pick("mode", [{}, {"align_corners": 1}, {"half_pixel_centers": 1}])
    output = make.moved(source, [source.shape[0], *size, source.shape[3]])
    oracle = oracles.micro_or_litert(make.dtype, "int8 float32")
    return Layer([source, size], [output], dict(options), oracle, tolerance=1e-6)


@pytest.mark.parametrize("dtype", ["int8", "int16"])
def test_a_step_that_is_rounded_up_stops_at_the_edge(runner, dtype):
    """The step is 2 / 1024, so output 512 is at the last input, and 1024 would be past it."""
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    row = Tensor(np.array([[[[low], [high]]]], dtype), scale=1.0, zero_point=0)
    found = runner.run("RESIZE_BILINEAR", row, [1, 1300]).values.ravel()
    exact = np.interp(np.arange(1300) / 512, [0, 1], [low, high])
    np.testing.assert_array_equal(found, np.trunc(exact + np.copysign(0.5, exact)))


@pytest.mark.parametrize(
    ("dtype", "size", "options", "words"),
    [
        ("int32", [2, 2], {}, "is int32; it needs float32, uint8, int16 or int8"),
        ("float32", [2, -1], {}, "is -1; it needs 0 or more"),
        ("float32", [1, 2**20 + 1], {}, "it needs 1048576 or less"),
        ("float32", [2, 2], {"align_corners": 1, "half_pixel_centers": 1}, "half_pixel_centers"),
    ],
)
def test_bilinear_refusals(runner, dtype, size, options, words):
    with pytest.raises(PrepareError, match=words):
        runner.run("RESIZE_BILINEAR", Tensor(np.zeros((1, 1, 1, 1), dtype)), size, **options)
