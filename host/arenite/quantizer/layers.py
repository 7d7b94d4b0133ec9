"""Where the layers keep their weights, and each as a product of matrices."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from arenite.arrays import Array
from arenite.ir.graph import Node, Shape, TensorSpec
from arenite.ir.linear import LINEAR
from arenite.ir.operators import SAME
from arenite.ir.options import option


class Product(NamedTuple):
    """Positions among a node's inputs: of weights, of what they multiply, and of their bias."""

    source: int
    weights: int
    bias: int | None = None
    axis: int | None = None  # of the output's channels, if each may have a scale
    dtype: str = "int8"


LSTM = "UNIDIRECTIONAL_SEQUENCE_LSTM"
HIDDEN_STATE, _CELL_STATE = 18, 19  # among its inputs
# A linear layer is one product, and only those are fitted to the samples.
PRODUCTS = {
    **{name: [Product(each.source, 1, each.bias, each.axis)] for name, each in LINEAR.items()},
    LSTM: [
        *(Product(0, 1 + gate, 12 + gate) for gate in range(4)),
        *(Product(HIDDEN_STATE, 5 + gate) for gate in range(4)),
    ],
    "SVDF": [Product(0, 1), Product(4, 2, 3, dtype="int16")],
}
WIDE_STATE = {LSTM: _CELL_STATE, "SVDF": 4}  # the input that is int16, whatever the others are


def optional_input(node: Node, position: int | None) -> int | None:
    return node.inputs[position] if position is not None and position < len(node.inputs) else None


def has_weights(tensors: Sequence[TensorSpec], node: Node) -> bool:
    """Whether it is one of those layers, with constants for its weights and biases."""
    stored = [
        tensor
        for product in PRODUCTS.get(node.operator, ())
        for tensor in (node.inputs[product.weights], optional_input(node, product.bias))
    ]
    return bool(stored) and all(tensor is None or tensors[tensor].constant for tensor in stored)


def is_linear(tensors: Sequence[TensorSpec], node: Node) -> bool:
    return node.operator in LINEAR and has_weights(tensors, node)


def group_count(node: Node, weights: Shape, source: Shape) -> int:
    """Into how many runs a layer cuts its input's channels, each with outputs of its own."""
    if node.operator == "DEPTHWISE_CONV_2D":
        return source[-1]
    return source[-1] // weights[-1] if node.operator == "CONV_2D" else 1


def as_matrices(node: Node, weights: Array, groups: int) -> Array:
    """By group, by output, and by tap and input channel."""
    by_output = np.moveaxis(weights, LINEAR[node.operator].axis, 0)
    return by_output.reshape(groups, len(by_output) // groups, -1)


def as_weights(node: Node, matrices: Array, shape: Shape) -> Array:
    """The inverse of `as_matrices`."""
    axis = LINEAR[node.operator].axis
    return np.moveaxis(matrices.reshape(shape[axis], *shape[:axis], *shape[axis + 1 :]), 0, axis)


class Patches:
    """What a layer's matrices are multiplied by: a row for each pixel of its output."""

    def __init__(self, node: Node, inputs: Sequence[Array]) -> None:
        source, weights = inputs[LINEAR[node.operator].source].shape, inputs[1].shape
        self._groups, self._channels = group_count(node, weights, source), source[-1]
        if node.operator == "FULLY_CONNECTED":
            self._channels = weights[-1]
            self._taps = np.arange(math.prod(source) // weights[-1])[:, None]
            return
        is_transposed = node.operator == "TRANSPOSE_CONV"
        self._taps = _pixels_read(
            source[0],
            *(
                _Axis(
                    source[axis],
                    weights[axis],
                    option(node, f"stride_{name}"),
                    1 if is_transposed else option(node, f"dilation_{name}_factor"),
                    padded=option(node, "padding") == SAME,
                    transposed_to=int(inputs[0][axis]) if is_transposed else 0,
                )
                for axis, name in ((1, "h"), (2, "w"))
            ),
        )

    def __len__(self) -> int:
        return len(self._taps)

    def of(self, source: Array, rows: Array) -> Array:
        """By group, by row, and by tap and input channel."""
        pixels = source.reshape(-1, self._channels)
        padded = np.concatenate([pixels, np.zeros((1, self._channels), pixels.dtype)])
        found = padded[self._taps[rows]].reshape(len(rows), self._taps.shape[1], self._groups, -1)
        return found.transpose(2, 0, 1, 3).reshape(self._groups, len(rows), -1)


class _Axis(NamedTuple):
    inputs: int
    taps: int
    stride: int
    dilation: int
    padded: bool
    transposed_to: int  # the outputs of a transposed convolution, or else 0

    def reads(self) -> Array:
        """By output and tap, the input that is read, or -1."""
        span, long = (self.taps - 1) * self.dilation + 1, self.transposed_to or self.inputs
        short = (long - (1 if self.padded else span)) // self.stride + 1
        before = max((short - 1) * self.stride + span - long, 0) // 2
        offsets = np.arange(self.taps) * self.dilation - before
        if self.transposed_to:
            found, between = np.divmod(np.arange(long)[:, None] - offsets, self.stride)
        else:
            found, between = np.arange(short)[:, None] * self.stride + offsets, np.zeros(1, int)
        return np.where((between == 0) & (found >= 0) & (found < self.inputs), found, -1)


@lru_cache(maxsize=1)
def _pixels_read(batch: int, rows: _Axis, columns: _Axis) -> Array:
    """By output pixel and tap, the input pixel that is read, or -1."""
    y, x = rows.reads()[:, None, :, None], columns.reads()[None, :, None, :]
    image = np.arange(batch).reshape(-1, 1, 1, 1, 1)
    pixels = np.where((y < 0) | (x < 0), -1, (image * rows.inputs + y) * columns.inputs + x)
    return pixels.reshape(-1, rows.taps * columns.taps)
