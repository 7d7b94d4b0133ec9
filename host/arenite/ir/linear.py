"""The layers that multiply one input by weights and add a bias, and where each keeps those."""

from typing import NamedTuple


class Linear(NamedTuple):
    """The weights are always input 1."""

    source: int  # the position of the input that they multiply
    bias: int  # the position of the bias, which is optional
    axis: int  # the weights' axis of output channels


LINEAR = {
    "CONV_2D": Linear(source=0, bias=2, axis=0),
    "DEPTHWISE_CONV_2D": Linear(source=0, bias=2, axis=3),
    "FULLY_CONNECTED": Linear(source=0, bias=2, axis=0),
    "TRANSPOSE_CONV": Linear(source=2, bias=3, axis=0),
}
