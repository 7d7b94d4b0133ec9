"""Each loop of the strided copy, the gather, the pools and the reductions, against NumPy."""

import numpy as np
import pytest
from support import slow
from support.boards import connected

from arenite import KernelRunner, Tensor
from arenite.builders.draft import single_operator
from arenite.compiler.options import Options
from arenite.compiler.pipeline import with_guards
from arenite.targets.compiling import compile_for
from arenite.testing.guards import run_checked

RANDOM = np.random.default_rng(0)
RUN_BYTES = [*range(1, 10), 12, 15, 16, 17, 24, 31, 32, 48, 63, 64, 100, 127, 128, 131]
CODES = {"scale": 1.0, "zero_point": 0}
SLOW_BOARDS = ("mps2-an383", "mps3-an547", "hifive1-revb")


@pytest.fixture(scope="module", params=["host", "mps2-an386", *map(slow, SLOW_BOARDS)])
def target(request):
    with connected(None if request.param == "host" else request.param) as opened:
        yield opened


def noise(*shape, dtype="int8"):
    most = 2**15 if dtype == "int16" else 2**7
    return RANDOM.integers(-most, most, shape).astype(dtype)


def tensor(values):
    return Tensor(values, **({} if values.dtype.kind == "f" else CODES))


def check(target, operator, inputs, expected, **options):
    """The output overlaps the input as far as the kernel allows."""
    wanted = expected if isinstance(expected, list) else [expected]
    outputs = [
        Tensor.empty(w.shape, w.dtype.name, **(CODES if w.itemsize < 4 else {})) for w in wanted
    ]
    graph, given = single_operator(operator, inputs, outputs, options)
    program = with_guards(compile_for(target, graph, Options()), 0)
    for found, answer in zip(run_checked(target, program, [given])[0], wanted, strict=True):
        np.testing.assert_array_equal(found, answer, f"{program.variants} {options}", strict=True)


@pytest.mark.parametrize("rows", [3, 4, 9])
def test_every_length_of_a_run(target, rows):
    for lengths in RUN_BYTES[::2], RUN_BYTES[1::2]:  # so that it fits a board of 16 KB
        parts = [noise(rows, length) for length in lengths]
        whole = np.concatenate(parts, axis=1)
        check(target, "CONCATENATION", [*map(tensor, parts)], whole, axis=1)
        check(target, "SPLIT_V", [tensor(whole), lengths, 1], parts, num_splits=len(parts))


@pytest.mark.parametrize("lengths", [(40, 4, 8), (4, 40, 8), (8, 4, 40), (3, 7, 0), (0, 8, 4)])
def test_any_part_may_share_memory_with_the_whole(target, lengths):
    parts = [noise(6, length) for length in lengths]
    whole = np.concatenate(parts, axis=1)
    check(target, "CONCATENATION", [*map(tensor, parts)], whole, axis=1)
    check(target, "SPLIT_V", [tensor(whole), list(lengths), 1], parts, num_splits=3)


@pytest.mark.parametrize("blocks", [2, 7])
def test_every_length_of_a_gathered_slice(target, blocks):
    indices = np.int32([4, 0, 4, 2])
    for length in (1, 2, 3, 4, 6, 8, 16, 20, 32, 64, 130) if blocks == 2 else (1, 20):
        table = noise(blocks, 5, length)
        check(target, "GATHER", [tensor(table), Tensor(indices)], table[:, indices], axis=1)


@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_blocks_of_a_transpose(target, dtype):
    for shape in (1, 4, 4), (2, 9, 6), (3, 8, 13):
        values = noise(*shape, dtype=dtype)
        check(target, "TRANSPOSE", [tensor(values), [0, 2, 1]], values.swapaxes(1, 2))


def windows_of(image, taps, stride):
    """With the windows' pixels on the last two axes."""
    windows = np.lib.stride_tricks.sliding_window_view(image, taps, (1, 2))
    return windows[:, ::stride, ::stride].astype(float)


def rounded_away(values, dtype):
    return np.trunc(values + np.copysign(0.5, values)).astype(dtype)


@pytest.mark.parametrize("dtype", ["int8", "int16", "float32"])
def test_every_tile_of_a_pool(target, dtype):
    options = {"filter_height": 2, "filter_width": 2, "stride_h": 2, "stride_w": 2, "padding": 1}
    for channels, relu in (1, 0), (3, 1), (5, 0), (8, 1), (12, 0), (19, 0), (20, 0):
        image = noise(1, 4, 6, channels, dtype=dtype)
        windows = windows_of(image, (2, 2), 2)
        means = windows.mean((-2, -1))
        for operator, exact in (
            ("MAX_POOL_2D", windows.max((-2, -1))),
            ("AVERAGE_POOL_2D", means if dtype == "float32" else rounded_away(means, dtype)),
        ):
            expected = (np.maximum(exact, 0) if relu else exact).astype(dtype)
            given = options | {"fused_activation_function": relu}
            check(target, operator, [tensor(image)], expected, **given)


@pytest.mark.parametrize("count", [2, 3, 6, 7, 9, 100, 255, 256, 257])
def test_a_mean_of_bytes_is_exact_for_every_sum(count):
    sums = np.arange(-128 * count, 127 * count + 1)
    sums = sums[(sums % count < 2) | (np.abs(sums % count - count / 2) <= 1)]
    pixels = (sums[:, None] + np.arange(count)) // count
    image = np.repeat(pixels[None, :, :, None], 4, axis=3).astype("int8")
    options = {"filter_height": 1, "filter_width": count, "padding": 1}
    found = KernelRunner("AVERAGE_POOL_2D", [tensor(image)], options=options, kernels="tuned")
    expected = rounded_away(sums / count, "int8")
    np.testing.assert_array_equal(found.invoke()[0].values[0, :, 0].T, [expected] * 4)


@pytest.mark.parametrize("shape", [(2, 5, 13), (1, 300, 4), (1, 3, 40), (3, 23, 1), (2, 36, 1)])
def test_rows_and_columns_of_a_reduction(target, shape):
    values = noise(*shape)
    check(target, "REDUCE_MAX", [tensor(values), [1]], values.max(1))
    values //= 16
    check(target, "SUM", [tensor(values), [1]], values.sum(1).clip(-128, 127).astype("int8"))


@pytest.mark.parametrize("length", [4, 7, 8, 21, 256])
def test_the_first_of_equal_extremes_wins(target, length):
    values = noise(9, length) // 32 * 32
    for operator, index in ("ARG_MAX", values.argmax(1)), ("ARG_MIN", values.argmin(1)):
        check(target, operator, [tensor(values), 1], index.astype("int32"), output_type="int32")
