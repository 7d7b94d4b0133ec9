"""The costs of the loops of dense and recurrent layers."""

from arenite.chips.costs.columns import Table

COSTS: Table = {
    # The GEMVs and the dot product. A run is an output, and a turn is a multiply-accumulate.
    "gemv": ((0, 4.9), (1.3, 3.7), (11, 3.7)),
    "gemv_dsp": (None, (9, 1.3), (10.5, 1.4)),
    "gemv_winograd": (None, (8, 1.16), (10.5, 1.3)),
    "gemv_helium": (None, None, (3, 0.19)),
    "gemv_int4": ((25, 5.9), (10, 1.24), (11, 1.45)),
    "gemv_int16": ((10, 8), (10, 8), (6, 0.58)),
    "gemv_int16_dsp": (None, (6, 1.36), None),
    "gemv_real": ((0, 275), (7, 4.1), (6, 2)),
    "gemv_half": ((0, 290), (6, 4.5), (6, 5.8)),
    "dot": ((29, 8.9), (55, 2.4), (32, 0.5)),
    # If a RELU leaves half of the inputs at zero, a quarter of the pairs are skipped. This is the
    # cost of the rest. It is 1.34 if none is skipped.
    "gemv_skip": (None, (8, 1.03), (10.5, 1.3)),
    # What goes with those. A run is a vector.
    "gemv_start": ((330, 1.5), (330, 2.3), (73, 1.8)),  # a turn is an input
    "dot_offset": ((50, 2.5), (25, 1.5), (20, 1.5)),  # the same
    "gemv_list": (None, (0, 8), (0, 9)),  # a turn is a pair of inputs
    "gemv_scaling": ((30, 45), (20, 12), (20, 12)),  # a turn is an output, as in the next two
    "gemv_int16_scaling": ((0, 55), (0, 11), (0, 15)),
    "gemv_int16_ragged": ((110, 0), (110, 0), (110, 0)),  # a last tile that is not full
    "gemv_real_output": ((300, 200), (200, 16), (150, 14)),
    "gemv_int16_wide": ((300, 0), (250, 2.5), (200, 0)),  # a run is a tile, and a turn an input
    # Hybrid layers.
    "hybrid_zero_point": ((5000, 0), (2400, 0), (1300, 0)),  # a batch, in double precision
    "hybrid_input": ((1100, 460), (530, 48), (450, 50)),  # a layer; a turn is an element
    "hybrid_output": ((84, 720), (0, 30), (0, 38)),  # a pixel; a turn is a channel
    "dwconv_hybrid": ((60, 45), (100, 45), (80, 36)),  # four channels; a turn is a tap
    "dwconv_hybrid_output": ((200, 720), (120, 40), (120, 40)),  # as hybrid_output
    # An LSTM's cells. A run is a time step, and a turn is a unit.
    "lstm_cell": ((500, 1100), (300, 280), (400, 260)),
    "lstm_cell_int16": ((500, 900), (300, 240), (400, 220)),
    "lstm_hybrid_sums": ((0, 750), (0, 32), (0, 28)),  # a turn is a gate
    "lstm_cell_real": ((300, 13000), (200, 280), (200, 270)),
    # An SVDF's memory. A run is a filter, and a turn is a time step.
    "svdf": ((170, 14), (60, 3.2), (60, 3.2)),
    "svdf_int16": ((170, 14), (60, 3.8), (60, 3.8)),
    "svdf_real": ((300, 280), (70, 10), (70, 7)),
    "rfft_int16": ((0, 3.3), (0, 2.1), (0, 2.3)),  # a turn is one of the kernel's `work`
}
