"""Depthwise convolutions."""

from families.choices import CONV, GREY, IMAGES, INT16, ODD, STEPS, WINDOW, Choices, Row, Tile

_CHANNELWISE: Choices = {"multiplier": [1], "depth": [4, 8, 12, 20]}
_PLANES = STEPS | _CHANNELWISE | {"size": [(9, 14), (20, 5), (7, 7), (40, 1), (1, 23), (4, 6)]}
_PLANES |= {"taps": [(3, 3), (3, 3), (5, 5), (1, 1), (2, 4), (4, 1), (3, 7), (1, 2)]}
_DEPTHWISE = CONV | {"multiplier": 1, "depth": Tile(8, 4)}
_INDIRECT = _DEPTHWISE | {"taps": (3, Tile(3))}
_PLANAR = _INDIRECT | {"size": (3, Tile(6))}
_DWCONV_INT16 = _INDIRECT | INT16 | {"depth": Tile(8)}
_ANY: Choices = {"multiplier": [1, 1, 2, 3, 5], "depth": [1, 2, 3, 4, 5, 6, 7, 8, 11]}
_EIGHTS: Choices = {"multiplier": [1], "depth": [8, 9, 12, 17]}
_WINDOWS: Choices = {key: _PLANES[key] for key in ("size", "taps")}

LEADS: dict[str, Choices] = {
    "DEPTHWISE_CONV_2D": {"depth": [1], "multiplier": [4, 7, 9]},
    **dict.fromkeys(("dwconv_planar", "dwconv_planar_dsp"), _PLANES),
    **dict.fromkeys(("dwconv_planar_any", "dwconv_planar_any_dsp"), _PLANES | _ANY),
    **dict.fromkeys(("dwconv_indirect", "dwconv_indirect_dsp"), _CHANNELWISE),
    **dict.fromkeys(("dwconv_indirect_helium", "dwconv_indirect_wide_helium"), _EIGHTS),
    "dwconv_hybrid": _WINDOWS | {"multiplier": [1], "depth": [4, 5, 7, 8, 11]},
    **dict.fromkeys(("dwconv_direct", "dwconv_float32", "dwconv_int16"), _WINDOWS | _ANY),
}

ORDINARY: dict[str, Choices] = {
    "DEPTHWISE_CONV_2D": WINDOW | {"source": IMAGES + ODD + GREY, "multiplier": [1] * 4 + [2]},
}

# fmt: off
UKERNELS = [
    Row("thumb1", "dwconv_accumulate", "DEPTHWISE_CONV_2D.dwconv_indirect", _INDIRECT),
    Row("thumb1", "dwconv_plane", "DEPTHWISE_CONV_2D.dwconv_planar", _PLANAR),
    Row("thumb1", "dwconv_plane", "DEPTHWISE_CONV_2D.dwconv_planar", _PLANAR | {"strides": (2, 2)}),
    Row("dsp", "dwconv_indirect_dsp", "DEPTHWISE_CONV_2D.dwconv_indirect_dsp", _INDIRECT),
    Row("dsp", "dwconv_planar_dsp expand_tile fill_cells spread_words",
        "DEPTHWISE_CONV_2D.dwconv_planar_dsp", _PLANAR),
    Row("dsp", "dwconv_planar_dsp", "DEPTHWISE_CONV_2D.dwconv_planar_any_dsp",
        _PLANAR | {"depth": Tile(6)}),
    Row("dsp", "dwconv_int8_dsp", "DEPTHWISE_CONV_2D.dwconv_direct",
        _DEPTHWISE | {"depth": Tile(6), "taps": (3, Tile(5)), "size": (4, Tile(12))}),
    Row("dsp", "dwconv_int16_dsp", "DEPTHWISE_CONV_2D.dwconv_int16",
        _DWCONV_INT16 | {"taps": (3, Tile(5)), "size": (4, Tile(12))}, "int16"),
    Row("dsp", "dwconv_planar_strided_dsp", "DEPTHWISE_CONV_2D.dwconv_planar_dsp",
        _PLANAR | {"strides": (2, 2), "size": (3, Tile(12, 2))}),
    Row("helium", "dwconv_indirect_helium", "DEPTHWISE_CONV_2D.dwconv_indirect_helium",
        _INDIRECT | {"depth": Tile(16)}),
    Row("helium", "dwconv_indirect_wide_helium", "DEPTHWISE_CONV_2D.dwconv_indirect_wide_helium",
        _INDIRECT | {"depth": Tile(16)}),
    Row("helium", "add_window_int16", "DEPTHWISE_CONV_2D.dwconv_int16", _DWCONV_INT16, "int16"),
]
# fmt: on
