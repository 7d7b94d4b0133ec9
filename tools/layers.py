"""Random layers of networks, for the property tests and for the built-in suite."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from arenite import Tensor
from arenite.arrays import Array
from arenite.builders.draft import single_operator
from arenite.graph import Graph

FILTERS = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")
POOLS = ("AVERAGE_POOL_2D", "MAX_POOL_2D")
ELEMENTWISE = ("ADD", "SUB", "MUL", "RELU", "RELU6", "LEAKY_RELU", "LOGISTIC")
OPERATORS = (*FILTERS, *POOLS, *ELEMENTWISE, "SOFTMAX", "MEAN", "RESIZE_NEAREST_NEIGHBOR")


@dataclass(frozen=True)
class Layer:
    operator: str
    inputs: list[Any]
    output: Tensor
    options: dict[str, Any] = field(default_factory=dict)

    def graph(self) -> tuple[Graph, list[Array]]:
        return single_operator(self.operator, self.inputs, [self.output], self.options)


class Maker:
    """A keyword of `layer` fixes the choice of that name. A `harsh` one has extreme values and
    scales, which other runtimes do not all take."""

    def __init__(self, seed: int, dtype: str, harsh: bool = False) -> None:
        self.random, self.dtype, self.harsh = np.random.default_rng(seed), dtype, harsh
        self.fixed: dict[str, Any] = {}

    def layer(self, operator: str, **fixed: Any) -> Layer:
        self.fixed = fixed
        family = (
            "filter" if operator in FILTERS else "pool" if operator in POOLS
            else "elementwise" if operator in ELEMENTWISE else operator.lower()
        )  # fmt: skip
        made: Layer = getattr(self, f"_{family}")(operator)
        return made

    def pick(self, name: str, choices: Sequence[Any]) -> Any:
        return self.fixed.get(name, choices[int(self.random.integers(len(choices)))])

    def encoding(self, scale: float | None = None) -> dict[str, Any]:
        if self.dtype == "float32":
            return {}
        zero = self.pick("zero_point", [-128, -128, 127, 0, *self.random.integers(-128, 128, 4)])
        scale = scale or float(np.exp(self.random.uniform(-5, -1)))
        return {"scale": scale, "zero_point": int(zero) + 128 * (self.dtype == "uint8")}

    def values(self, shape: Sequence[int], least: int = -128) -> Array:
        if self.dtype == "float32":
            return self.random.normal(0, 1, shape).astype(np.float32)
        steps = self.random.integers(least, 128, shape)
        if self.harsh:
            ends = np.where(steps < 0, least, 127)
            steps = self.pick("values", [steps, steps, ends, np.full(shape, least), steps // 64])
        return np.asarray(steps + 128 * (self.dtype == "uint8"), self.dtype)

    def tensor(self, shape: Sequence[int], encoding: dict[str, Any]) -> Tensor:
        return Tensor(self.values(shape), **encoding)

    def output(self, shape: Sequence[int], encoding: dict[str, Any]) -> Tensor:
        return Tensor.empty(shape, self.dtype, **encoding)

    def activation(self) -> dict[str, Any]:
        return {"fused_activation_function": self.pick("activation", [0, 0, 1, 1, 2, 3])}

    def _window(self, dilated: bool) -> tuple[list[int], list[int], list[int], dict[str, Any]]:
        """The input's and the output's batches, rows and columns; the taps; and the options."""
        valid = self.pick("padding", [0, 0, 1])
        taps = self.pick("taps", [(1, 1), (3, 3), (3, 3), *self.random.integers(1, 8, (3, 2))])
        strides = self.pick(
            "strides", [(1, 1), (1, 1), (2, 2), *self.random.integers(1, 4, (2, 2))]
        )
        gaps = self.pick("dilations", [(1, 1), (1, 1), (1, 1), self.random.integers(1, 4, 2)])
        reach = (np.array(taps) - 1) * (gaps if dilated else 1) + 1
        size = self.pick("size", [self.random.integers(1, 10, 2) + (reach - 1) * valid])
        made = -(-(size - (reach - 1) * valid) // np.array(strides))
        options = {"padding": valid, "stride_h": strides[0], "stride_w": strides[1]}
        if dilated:
            options |= {"dilation_h_factor": gaps[0], "dilation_w_factor": gaps[1]}
        batches = self.pick("batches", [1, 1, 2])
        return [batches, *size], [batches, *made], [*taps], options | self.activation()

    def _filter(self, operator: str) -> Layer:
        depth = self.pick("depth", [1, 2, 3, 4, 5, 8, 12, 17])
        channels = self.pick("channels", [1, 2, 3, 4, 7, 8, 12, 16, 19])
        if operator == "FULLY_CONNECTED":
            depth = self.pick("depth", [depth, 31, 32, 33, 64, 100])
            given = made = [self.pick("batches", [1, 1, 2, 3])]
            shape, options = [channels, depth], self.activation()
        else:
            given, made, taps, options = self._window(dilated=True)
            shape = [channels, *taps, depth]
        if operator == "DEPTHWISE_CONV_2D":
            options["depth_multiplier"] = times = self.pick("multiplier", [1, 1, 1, 2, 3])
            channels = depth * times
            shape = [1, *taps, channels]
        elif operator == "CONV_2D" and channels % 2 == 0:
            depth *= self.pick("groups", [1] * 9 + [2])
        source, terms = self.encoding(), math.prod(shape) // channels
        weights, bias = Tensor.constant(self.values(shape)), self.values([channels])
        result = self.encoding()
        if source:
            gain = np.exp(self.random.uniform(-1, 1, channels)) / (100 * math.sqrt(terms))
            if self.harsh:
                gain *= 2.0 ** self.pick(
                    "gain", [0, 0, 0, 7, self.random.integers(-28, 12, channels)]
                )
            scales = gain * result["scale"] / source["scale"]
            own = {"scale": scales, "axis": 3 * (operator == "DEPTHWISE_CONV_2D")}
            if self.dtype == "uint8" or not self.pick("per_channel", [True, True, False]):
                zero = self.random.integers(100, 156) if self.dtype == "uint8" else 0
                own = {"scale": scales[0], "zero_point": zero}
            least = self.pick("least", [-127, -127, -128])
            weights = Tensor.constant(self.values(shape, least), **own)
            widest = self.pick("bias", [5000, 5000, 2**23, 2**30] if self.harsh else [5000])
            bias = self.random.integers(-widest, widest, channels).astype(np.int32)
        encoded: dict[str, Any] = (
            {"scale": np.float32(source["scale"]) * np.float32(own["scale"])} if source else {}
        )
        biases = self.pick("biased", [Tensor.constant(bias, **encoded)] * 4 + [None])
        inputs = [self.tensor([*given, depth], source), weights, biases]
        return Layer(operator, inputs, self.output([*made, channels], result), options)

    def _pool(self, operator: str) -> Layer:
        given, made, taps, options = self._window(dilated=False)
        channels, encoding = self.pick("channels", [1, 2, 4, 5, 8, 12]), self.encoding()
        options |= {"filter_height": taps[0], "filter_width": taps[1]}
        source = self.tensor([*given, channels], encoding)
        return Layer(operator, [source], self.output([*made, channels], encoding), options)

    def _shape(self) -> list[int]:
        some = self.random.integers(1, 6, self.random.integers(1, 5)).tolist()
        return list(self.pick("shape", [some, some, [1, 5, 7, 9]]))

    def _probabilities(self) -> dict[str, Any]:
        least = {"int8": -128, "uint8": 0}.get(self.dtype)
        return {} if least is None else {"scale": 1 / 256, "zero_point": least}

    def _elementwise(self, operator: str) -> Layer:
        shape, source = self._shape(), self.encoding()
        inputs, options = [self.tensor(shape, source)], {}
        result = self.encoding(source.get("scale", 1) * np.exp(self.random.uniform(-1, 2)))
        if operator in ("ADD", "SUB", "MUL"):
            other = self.pick("other", [shape, shape, shape, shape[-1:], [*shape[:-1], 1], [1]])
            inputs.insert(self.pick("side", [0, 1]), self.tensor(other, self.encoding()))
            options = self.activation()
        elif operator == "LEAKY_RELU":
            options = {"alpha": self.pick("alpha", [0.01, 0.1, 0.2, 1.5, -0.5])}
        elif operator == "LOGISTIC":
            result = self._probabilities()
        elif operator == "RELU6" and self.dtype == "int8" and not self.harsh:
            result = source  # TensorFlow Lite Micro does not requantize it
        return Layer(operator, inputs, self.output(shape, result), options)

    def _softmax(self, operator: str) -> Layer:
        shape, options = self._shape(), {"beta": self.pick("beta", [1.0, 1.0, 0.3, 2.5])}
        source = self.tensor(shape, self.encoding(np.exp(self.random.uniform(-6, 1))))
        return Layer(operator, [source], self.output(shape, self._probabilities()), options)

    def _mean(self, operator: str) -> Layer:
        shape, source, keep = self._shape(), self.encoding(), self.pick("keep", [False, True])
        axes = self.random.permutation(len(shape))[: self.pick("axes", [1, 2])].tolist()
        made = np.zeros(shape).mean(tuple(axes), keepdims=keep).shape
        result = self.pick("result", [source, self.encoding(source.get("scale", 1) * 0.6)])
        inputs = [self.tensor(shape, source), axes]
        return Layer(operator, inputs, self.output(made, result), {"keep_dims": keep})

    def _resize_nearest_neighbor(self, operator: str) -> Layer:
        shape, encoding = self.random.integers(1, [3, 9, 9, 6]).tolist(), self.encoding()
        size = self.random.integers(1, 15, 2).tolist()
        options = self.pick("mode", [{}, {"align_corners": 1}, {"half_pixel_centers": 1}])
        made = self.output([shape[0], *size, shape[3]], encoding)
        return Layer(operator, [self.tensor(shape, encoding), size], made, dict(options))
