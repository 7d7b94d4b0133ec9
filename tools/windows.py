"""Random sliding windows, for the declarations of convolutions and pools."""

from typing import Any, NamedTuple

import numpy as np
from cases import Maker

from arenite import Tensor

# Choices that keep a golden of the built-in suite within a micro:bit's RAM.
SMALL = {"batches": 1, "size": (6, 5), "dilations": (1, 1), "taps": (3, 3), "groups": 1}


class Window(NamedTuple):
    source: Tensor
    taps: list[int]
    made: list[int]  # the output's batches, rows and columns
    options: dict[str, Any]


def window(make: Maker, depth: int, dilated: bool) -> Window:
    valid = make.pick("padding", [0, 0, 1])
    taps = np.array(
        make.pick("taps", [(1, 1), (3, 3), (3, 3), *(make.between(1, 7, 2) for _ in range(3))])
    )
    strides = make.pick(
        "strides", [(1, 1), (1, 1), (2, 2), make.between(1, 3, 2), make.between(1, 3, 2)]
    )
    gaps = np.array(
        make.pick("dilations", [(1, 1)] * 3 + [make.between(1, 3, 2)]) if dilated else (1, 1)
    )
    size = make.pick("size", [make.between(1, 9, 2) + (taps - 1) * gaps * valid])
    source = make.source([make.pick("batches", [1, 1, 2]), *size, depth])
    size = np.array(source.shape[1:3])
    if valid:
        taps = np.minimum(taps, (size - 1) // gaps + 1)
    made = -(-(size - (taps - 1) * gaps * valid) // strides)
    options = {"padding": valid, "stride_h": strides[0], "stride_w": strides[1]} | make.activation()
    if dilated:
        options |= {"dilation_h_factor": gaps[0], "dilation_w_factor": gaps[1]}
    return Window(source, taps.tolist(), [source.shape[0], *made.tolist()], options)
