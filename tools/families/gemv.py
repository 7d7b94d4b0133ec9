"""Dense and recurrent layers."""

from families.choices import DENSE, INT16, Choices, Row, Tile

_GEMV = DENSE | {"channels": Tile(8), "depth": Tile(16, 4)}
_GEMV_INT16 = DENSE | INT16 | {"channels": Tile(4), "depth": Tile(16, 8)}

_LSTM = {"units": Tile(16)}
_SVDF = {"memory": Tile(16), "units": 5, "rank": 1}
_DOT = DENSE | {"channels": 3, "depth": Tile(16, 4)}

LEADS: dict[str, Choices] = {
    "UNIDIRECTIONAL_SEQUENCE_LSTM": {"units": [1, 3, 4, 7, 19]},
    "SVDF": {"memory": [1, 3, 4, 8, 10, 23, 32], "units": [1, 4, 5, 35]},
    "FULLY_CONNECTED.gemv_skip": {
        "zero_point": [-128],
        "depth": [3, 8, 33, 100],
        "channels": [1, 9, 70],
    },
    "dot": {"channels": [1, 2, 3, 4, 7, 10, 63]},
    "dot_offset": {"channels": [1, 2, 3, 4, 7, 10, 63]},
    "SignalRfft": {"length": [2, 4, 8, 16, 32, 64, 256, 512]},
}

ORDINARY: dict[str, Choices] = {
    "FULLY_CONNECTED": {
        "source": [(1, 256), (1, 640), (1, 1280), (1, 128), (8, 64), (24, 32)],
        "channels": [4, 12, 32, 64, 128],
    },
    "SVDF": {"source": [(1, 40), (1, 96)], "units": [32, 64], "memory": [8, 10, 32]},
    "UNIDIRECTIONAL_SEQUENCE_LSTM": {"source": [(1, 4, 28), (1, 2, 64)], "units": [20, 32, 64]},
    "SignalRfft": {"source": [(256,), (512,), (1024,)], "length": [256]},
}

# fmt: off
UKERNELS = [
    Row("thumb1", "gemv_accumulate requantize_row", "FULLY_CONNECTED.gemv", _GEMV),
    Row("dsp", "gemv_stretch_dsp scale_short", "FULLY_CONNECTED.gemv_dsp", _GEMV),
    Row("dsp", "gemv_winograd_stretch_dsp scale_shared", "FULLY_CONNECTED.gemv_winograd",
        _GEMV | {"per_channel": False}),
    Row("dsp", "update_lstm_int8", "UNIDIRECTIONAL_SEQUENCE_LSTM.gemv_winograd", _LSTM),
    Row("dsp", "update_lstm_int16", "UNIDIRECTIONAL_SEQUENCE_LSTM.gemv_int16", _LSTM, "int16"),
    Row("dsp", "remember_int8_dsp", "SVDF.gemv", _SVDF | {"state": "int8"}),
    Row("dsp", "remember_int16_dsp", "SVDF.gemv", _SVDF | {"state": "int16"}),
    Row("dsp", "dot_dsp requantize_row_dsp", "FULLY_CONNECTED.dot", _DOT),
    Row("dsp", "gemv_int16_stretch_dsp", "FULLY_CONNECTED.gemv_int16", _GEMV_INT16, "int16"),
    Row("dsp", "gemv_int4_stretch_dsp", "FULLY_CONNECTED.gemv_int4", _GEMV | {"weights": "int4"}),
    Row("dsp", "gemv_skip_dsp", "FULLY_CONNECTED.gemv_skip", _GEMV | {"zero_point": -128}),
    Row("dsp", "fft_radix_4 fft_unfold", "SignalRfft.packed", {"length": 64, "row": 56}, "int16"),
    Row("helium", "gemv_helium requantize_row", "FULLY_CONNECTED.gemv_helium", _GEMV),
    Row("helium", "dot_int8", "FULLY_CONNECTED.dot", _DOT),
    Row("helium", "dot_int16", "FULLY_CONNECTED.gemv_int16", _GEMV_INT16, "int16"),
]
# fmt: on
