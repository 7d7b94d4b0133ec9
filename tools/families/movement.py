"""Pools, reductions and layers that move data."""

from families.choices import CONV, IMAGES, ODD, Choices, Row, Tile

_POOLS: Choices = {
    "source": IMAGES + ODD,
    "taps": [(2, 2), (3, 3), (3, 3), (25, 20), (25, 20)],
    "strides": [(2, 2)],
    "padding": [0, 1, 1],
}
_POOL = CONV | {"channels": Tile(16, 4)}

_SMALL: Choices = {"source": [(1, 12, 12, 8), (1, 8, 8, 16), (1, 25, 5, 8)]}
_ROW: Choices = {"source": [(1, 512), (1, 2048)]}
_REDUCED: Choices = {"source": IMAGES + ODD, "axes": [[1, 2], [1, 2], [3]]}
_CLASSES: Choices = {"source": [(1, 24, 24, 8), (1, 16, 16, 21), (40, 100)], "axis": [-1]}

LEADS: dict[str, Choices] = {
    "AVERAGE_POOL_2D.columns": {"taps": [(17, 16)], "size": [(18, 17)], "channels": [3, 12, 37]},
    "RESIZE_BILINEAR": {"depth": [4, 8, 7, 21]},
    "MAX_POOL_2D": {"channels": [3, 5, 8, 16, 20]},
    "REDUCE_MAX": {"shape": [[2, 3, 5, 8], [3, 7, 19], [3, 12]]},
    "MEAN.columns": {"shape": [[2, 3, 5, 8], [1, 300, 4], [2, 3, 37]]},
    "MEAN.rows": {"shape": [[2, 3, 5, 8], [3, 300], [2, 23]]},
    "ARG_MAX": {"shape": [[3, 4], [2, 3, 21]], "axis": [-1]},
    "ARG_MIN": {"shape": [[3, 4], [2, 3, 21]], "axis": [-1]},
    "TRANSPOSE": {"shape": [[4, 8], [2, 5, 7], [1, 2, 3, 9]]},
    "f32x4": {"channels": [4, 5, 8], "shape": [[2, 3, 8], [12], [3, 1, 4]]},
}

ORDINARY: dict[str, Choices] = {
    "AVERAGE_POOL_2D": _POOLS,
    "MAX_POOL_2D": _POOLS | {"taps": [(2, 2), (3, 3)]},
    "RESIZE_BILINEAR": {"source": IMAGES, "size": [[16, 16], [24, 24]]},
    "TRANSPOSE": {"source": IMAGES + ODD, "order": [[0, 3, 1, 2], [0, 2, 3, 1]]},
    "CONCATENATION": _SMALL | {"axis": [1]},
    **dict.fromkeys(("PACK", "SPLIT", "SPLIT_V", "UNPACK"), _SMALL),
    **dict.fromkeys(("SLICE", "STRIDED_SLICE"), _ROW),
    **dict.fromkeys(("MEAN", "SUM", "REDUCE_MAX"), _REDUCED),
    **dict.fromkeys(("ARG_MAX", "ARG_MIN"), _CLASSES),
}

# fmt: off
UKERNELS = [
    Row("dsp", "copy_runs", "CONCATENATION.reference", {"shape": (5, Tile(4)), "axis": -1}),
    Row("helium", "add_column", "MEAN.columns", {"shape": (3, 5, Tile(8, 4)), "axes": [1]}),
    Row("helium", "max_window_int8", "MAX_POOL_2D.s8x4", _POOL),
]
# fmt: on
