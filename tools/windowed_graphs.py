"""Runs seeded random models of a window with --hop, against TensorFlow Lite Micro on each window.

usage: windowed_graphs.py COUNT [FIRST_SEED [BOARD]], where a board is emulated
"""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import oracles

from arenite import SubgraphBuilder, Target, Tensor, connect
from arenite.arrays import Array
from arenite.compiler.options import SKIPPABLE, Options
from arenite.compiler.pipeline import with_guards
from arenite.frontends.tflite.reader import parse_model
from arenite.ir.graph import Graph
from arenite.targets.compiling import compile_for
from arenite.targets.host import HostTarget
from arenite.testing.compare import compare
from arenite.testing.guards import GUARD_BYTES, run_in_junk

_CORES = ("cortex-m4", "cortex-m4", "cortex-m0plus", "cortex-m55")
_REAL_RANGE = 4  # of every activation, which the weights are scaled to keep
_TOLERANCE = 1e-4


class Image(NamedTuple):
    """A tensor of rank 4, with time on axis 1 or 2."""

    tensor: int
    shape: tuple[int, ...]
    axis: int
    encoding: dict[str, Any]

    @property
    def length(self) -> int:
        return self.shape[self.axis]

    def shape_with(self, axis: int, length: int) -> tuple[int, ...]:
        return (*self.shape[:axis], length, *self.shape[axis + 1 :])


@dataclass(frozen=True)
class Windowed:
    graph: Graph
    axis: int
    hop: int
    recording: Array  # a whole number of hops along that axis

    def cut(self, start: int, stop: int) -> Array:
        return np.take(self.recording, range(start, stop), self.axis)


class _Maker:
    def __init__(self, seed: int) -> None:
        self.random, self.net = np.random.default_rng(seed), SubgraphBuilder()
        self.dtype = self.choose(["int8", "int8", "int16", "float32"])

    def choose(self, choices: Sequence[Any]) -> Any:
        return choices[int(self.random.integers(len(choices)))]

    def encoding(self) -> dict[str, Any]:
        if self.dtype == "float32":
            return {}
        scale = _REAL_RANGE * self.random.uniform(0.7, 1.4) / np.iinfo(self.dtype).max
        zero_point = int(self.random.integers(-20, 20)) if self.dtype == "int8" else 0
        return {"scale": scale, "zero_point": zero_point}

    def values(self, shape: Sequence[int]) -> Array:
        real = self.random.uniform(-1, 1, shape)
        top = 2 if self.dtype == "float32" else np.iinfo(self.dtype).max
        return np.asarray(real * top, self.dtype)

    def integers(self, values: Any) -> int:
        return self.net.constant(values, "int32")

    def op(
        self,
        operator: str,
        source: Image,
        *others: int,
        shape: Sequence[int] | None = None,
        rescales: bool = False,
        **options: Any,
    ) -> Image:
        shape = tuple(source.shape if shape is None else shape)
        encoding = self.encoding() if rescales else source.encoding
        output = Tensor.empty(shape, self.dtype, **encoding)
        made = self.net.op(operator, source.tensor, *others, output=output, **options)
        return Image(made, shape, source.axis, encoding)

    def reshape(self, source: Image, shape: Sequence[int]) -> Image:
        return self.op("RESHAPE", source, self.integers(shape), shape=shape)

    def transpose(self, source: Image, order: Sequence[int]) -> Image:
        shape = [source.shape[axis] for axis in order]
        made = self.op("TRANSPOSE", source, self.integers(order), shape=shape)
        return made._replace(axis=order.index(source.axis))

    def weights(self, source: Image, shape: Sequence[int], channels: int) -> tuple[int, int]:
        """With a bias."""
        real = self.random.uniform(-1, 1, shape)
        size, bias = 2 / math.sqrt(real.size / channels), self.random.uniform(-0.5, 0.5, channels)
        if self.dtype == "float32":
            return self.net.constant(real * size, "float32"), self.net.constant(bias, "float32")
        scale = float(np.float32(size / 127))
        step = scale * float(np.float32(source.encoding["scale"]))
        bias_type = "int32" if self.dtype == "int8" else "int64"
        return (
            self.net.constant(np.round(real * 127), "int8", scale=scale),
            self.net.constant(np.round(bias / step), bias_type, scale=step),
        )

    # ---- Inputs ----

    def start(self) -> tuple[Image, int, int]:
        """The first image, the input's axis of time, and its indices for each row of the image."""
        length, width = int(self.random.integers(12, 50)), self.choose([1, 1, 2, 3, 5])
        channels, encoding = self.choose([1, 2, 3, 4, 8]), self.encoding()

        def given(shape: tuple[int, ...], axis: int) -> Image:
            return Image(self.net.input(self.dtype, shape, **encoding), shape, axis, encoding)

        match self.choose(["rows", "rows", "columns", "flat", "channels first", "steps first"]):
            case "rows":
                return given((1, length, width, channels), 1), 1, 1
            case "columns":
                return given((1, width, length, channels), 2), 2, 1
            case "flat":
                flat = given((1, length * width * channels), 1)
                return self.reshape(flat, (1, length, width, channels)), 1, width * channels
            case "channels first":
                last = self.transpose(given((1, channels, length), 2), (0, 2, 1))
                return self.reshape(last, (1, 1, length, channels))._replace(axis=2), 2, 1
        first = given((length, channels), 0)
        return self.reshape(first, (1, length, 1, channels))._replace(axis=1), 0, 1

    # ---- Layers ----

    def window(self, source: Image, operator: str, **fixed: Any) -> Image:
        """`fixed` may have the taps, stride and dilation in time, the padding and the channels."""
        pool, depth = operator.endswith("POOL_2D"), source.shape[3]
        taps = fixed.get("taps", self.choose([1, 2, 3, 3, 4, 5]))
        stride = fixed.get("stride", self.choose([1, 1, 1, 2, 2, 3]))
        dilation = fixed.get("dilation", 1 if pool or stride > 1 else self.choose([1, 1, 2, 3]))
        span = (taps - 1) * dilation + 1
        valid = fixed.get("valid", span <= source.length and self.choose([False, True]))
        across = min(source.shape[3 - source.axis], 1 if valid else self.choose([1, 2, 3]))
        length = (source.length - (span if valid else 1)) // stride + 1

        def pair(in_time: int, other: int) -> tuple[int, int]:
            return (in_time, other) if source.axis == 1 else (other, in_time)

        options: dict[str, Any] = dict(zip(("stride_h", "stride_w"), pair(stride, 1), strict=True))
        options["padding"], shape = (
            "VALID" if valid else "SAME",
            source.shape_with(source.axis, length),
        )
        height, width = pair(taps, across)
        if pool:
            return self.op(
                operator, source, shape=shape, filter_height=height, filter_width=width, **options
            )
        options["dilation_h_factor"], options["dilation_w_factor"] = pair(dilation, 1)
        options["fused_activation_function"] = self.choose(["NONE", "NONE", "RELU"])
        if operator == "CONV_2D":
            channels = fixed.get("channels", self.choose([2, 4, 5, 8, 12]))
            weights = self.weights(source, (channels, height, width, depth), channels)
        else:
            options["depth_multiplier"] = self.choose([1, 1, 2]) if depth < 8 else 1
            channels = depth * options["depth_multiplier"]
            weights = self.weights(source, (1, height, width, channels), channels)
        shape = (*shape[:3], channels)
        return self.op(operator, source, *weights, shape=shape, rescales=True, **options)

    def any_window(self, source: Image) -> Image:
        operators = ["CONV_2D", "DEPTHWISE_CONV_2D"] * 2 + ["MAX_POOL_2D", "AVERAGE_POOL_2D"]
        return self.window(source, self.choose(operators))

    def pad(self, source: Image, *amounts: int) -> Image:
        before, after = amounts or (self.choose([0, 1, 2, 5]), self.choose([0, 0, 1, 3]))
        paddings = [(before, after) if axis == source.axis else (0, 0) for axis in range(4)]
        shape = source.shape_with(source.axis, before + source.length + after)
        return self.op("PAD", source, self.integers(paddings), shape=shape)

    def crop(self, source: Image, kept: range | None = None) -> Image:
        if kept is None:
            start = int(self.random.integers(source.length // 3 + 1))
            stop = max(start + 1, source.length - self.choose([0, 1, 3]))
            kept = range(start, stop, self.choose([1, 1, 2]))
        cuts = [kept if axis == source.axis else range(n) for axis, n in enumerate(source.shape)]
        bounds = np.array([(cut.start, cut.stop, cut.step) for cut in cuts]).T
        return self.op(
            "STRIDED_SLICE", source, *map(self.integers, bounds), shape=[*map(len, cuts)]
        )

    def residual(self, source: Image) -> Image:
        taps, dilation = self.choose([2, 3, 4]), self.choose([1, 1, 2, 4])
        fixed = {"taps": taps, "dilation": dilation, "stride": 1, "channels": source.shape[3]}
        lost, kind = (taps - 1) * dilation, self.choose(["same", "causal", "cropped"])
        if kind == "causal":
            branch = self.window(self.pad(source, lost, 0), "CONV_2D", valid=True, **fixed)
        elif kind == "cropped" and lost < source.length:
            branch, start = self.window(source, "CONV_2D", valid=True, **fixed), lost // 2
            source = self.crop(source, range(start, start + branch.length))
        else:
            branch = self.window(source, "CONV_2D", valid=False, **fixed)
        return self.op("ADD", source, branch.tensor, rescales=True)

    def joined(self, source: Image) -> Image:
        branch = self.window(source, "MAX_POOL_2D", stride=1, valid=False)
        shape = source.shape_with(3, 2 * source.shape[3])
        return self.op("CONCATENATION", source, branch.tensor, shape=shape, axis=3)

    def scaled(self, source: Image) -> Image:
        """By a constant, which may vary with time, or by a mean over time or over channels."""
        axis = self.choose([source.axis, 3, 3])
        if self.choose([False, True]):
            shape = [n if each == axis else 1 for each, n in enumerate(source.shape)]
            encoding = self.encoding()
            factor = self.net.constant(self.values(shape), self.dtype, **encoding)
        else:
            mean, shape = self.integers([axis]), list(source.shape_with(axis, 1))
            factor = self.op("MEAN", source, mean, shape=shape, keep_dims=1).tensor
        return self.op("SUB", source, factor, rescales=True)

    def dense(self, source: Image) -> Image:
        weights, shape = self.weights(source, (6, source.shape[-1]), 6), (*source.shape[:-1], 6)
        return self.op(
            "FULLY_CONNECTED", source, *weights, shape=shape, rescales=True, keep_num_dims=1
        )

    def rectified(self, source: Image) -> Image:
        return self.op("LEAKY_RELU", source, rescales=True, alpha=0.25)

    def turned(self, source: Image) -> Image:
        return self.transpose(source, (0, 2, 1, 3))

    def layer(self, source: Image) -> Image:
        kinds: list[Callable[[Image], Image]] = [*[self.any_window] * 8, *[self.residual] * 3]
        kinds += [self.pad, self.crop, self.joined, self.scaled, self.dense, self.rectified]
        kind: Callable[[Image], Image] = self.choose([*kinds, self.turned])
        return kind(source)

    def finish(self, source: Image) -> Image:
        match self.choose(["rows", "last row", "mean", "flattened"]):
            case "last row":
                return self.crop(source, range(source.length - 1, source.length))
            case "mean":
                return self.op("MEAN", source, self.integers([1, 2]), shape=(1, source.shape[3]))
            case "flattened":
                return self.dense(self.reshape(source, (1, math.prod(source.shape))))
        return source


def windowed_graph(seed: int) -> Windowed:
    make = _Maker(seed)
    first, axis, merged = make.start()
    images = [first]
    for _ in range(make.choose(range(1, 7))):
        images.append(make.layer(images[-1]))
    outputs = [make.finish(images[-1]), *make.choose([[], [], [], [make.choose(images[1:])]])]
    graph = parse_model(make.net.returns(*dict.fromkeys(o.tensor for o in outputs)).tflite())

    shape = list(graph.tensors[graph.main.inputs[0]].shape)
    window = shape[axis]
    any_hop = int(make.random.integers(1, window + 1))
    hop = make.choose([any_hop, *(min(rows * merged, window) for rows in (1, 1, 2, 3, 4, 6))])
    shape[axis] = hop * (-(-window // hop) + min(2 * window // hop + 2, 12))
    return Windowed(graph, axis, hop, make.values(shape))


def disagreement(seed: int, board: Target | None = None) -> str | None:
    """The seed also chooses the core that the host stands in for, and the compiler's options."""
    made, random = windowed_graph(seed), np.random.default_rng([seed, 1])
    window = made.graph.tensors[made.graph.main.inputs[0]].shape[made.axis]
    ends = range(made.hop, made.recording.shape[made.axis] + 1, made.hop)
    windows = [[made.cut(end - window, end)] for end in ends if end >= window]
    expected: list[list[Array]] = [[] for end in ends if end < window]
    expected += oracles.MICRO.answers(made.graph, windows)

    target = board or HostTarget(str(random.choice(_CORES)))
    options = Options(
        hop=made.hop,
        hop_axis=made.axis,
        kernels="reference" if random.random() < 0.1 else "tuned",
        skip_pass=tuple(name for name in SKIPPABLE if random.random() < 0.08),
        optimize=(None, None, "speed", "ram")[random.integers(4)],
        state_share=(1, 1, 1, 0.5)[random.integers(4)],
    )
    program = compile_for(target, made.graph, options)
    for each in program, with_guards(program, GUARD_BYTES):
        target.install(each)
        run_in_junk(target, [made.cut(0, made.hop)], 0)
        target.reset()
        for step, (end, wanted) in enumerate(zip(ends, expected, strict=True)):
            found, _ = run_in_junk(target, [made.cut(end - made.hop, end)], step % 2)
            if len(found) != len(wanted):
                return f"seed {seed}, step {step}: {len(found)} outputs, and not {len(wanted)}"
            for output, answer in zip(found, wanted, strict=True):
                if mismatch := compare(output, answer, _TOLERANCE * _REAL_RANGE):
                    return f"seed {seed}, step {step}: {mismatch.message}"
    return None


def main(count: str, first: str = "0", board: str | None = None) -> int:
    seeds = range(int(first), int(first) + int(count))
    with connect(board, emulate=bool(board)) as target:
        found = [text for seed in seeds if (text := disagreement(seed, target if board else None))]
    print(*found, f"{len(seeds) - len(found)} of {len(seeds)} windowed graphs agree.", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
