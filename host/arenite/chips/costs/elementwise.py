"""The costs of the loops of element-wise layers and activations."""

from arenite.chips.costs.columns import Table

COSTS: Table = {
    # A run is a run of elements that are side by side, and a turn is an element.
    "add_linear": ((40, 25), (50, 8.4), (40, 4.2)),
    "add_int8": ((60, 88), (60, 25), (50, 7.7)),
    "add_int16": ((60, 86), (60, 17), (50, 6.4)),
    "mul_int8": ((60, 60), (60, 12.3), (50, 5.4)),
    "mul_int16": ((60, 67), (50, 10), (50, 4.1)),
    "add_f32": ((30, 130), (40, 5), (30, 2.5)),
    "mul_f32": ((30, 165), (40, 5), (30, 2.5)),
    "arithmetic_int32": ((30, 12), (40, 6.5), (30, 2.5)),
    "difference_int8": ((60, 103), (60, 28), (50, 9)),
    "difference_int16": ((60, 103), (60, 22), (50, 7)),
    "prelu": ((60, 66), (60, 16), (50, 8.3)),
    "rectify_int8": ((0, 70), (50, 15), (50, 6.7)),
    "rectify_int16": ((0, 58), (50, 14), (50, 5.7)),
    "compare_f32": ((30, 60), (40, 10), (30, 12)),
    "compare_int32": ((30, 15), (40, 9), (30, 10)),
    "compare_steps": ((60, 117), (60, 32), (50, 33)),
    "logic": ((30, 14), (40, 9), (30, 10.5)),
    "relu_f32": ((0, 67), (0, 9), (0, 3.7)),
    "clamp_f32": ((0, 150), (0, 13), (0, 6)),
    "clamp_int16": ((0, 14), (0, 5), (0, 5)),
    "clamp_int32": ((0, 14), (0, 12), (0, 13)),
    "flip_signs": ((0, 1), (0, 1.2), (0, 0.8)),
    "quantize_f32": ((0, 560), (0, 24), (0, 13)),
    "quantize_narrow": ((0, 58), (0, 10), (0, 4.4)),
    "quantize_integer": ((0, 120), (0, 44), (0, 43)),
    "quantize_int16_to_int32": ((0, 120), (0, 30), (0, 27)),
    "dequantize": ((0, 230), (0, 8), (0, 8)),
    "dequantize_uint8": ((0, 230), (0, 12), (0, 9)),
    "sigmoid_int16": ((800, 41), (500, 19), (400, 20)),
    "softmax_table": ((500, 110), (120, 65), (130, 50)),
    # A run is a line of a node that broadcasts, and a turn is one of that line's runs:
    "broadcast_line": ((100, 100), (60, 80), (50, 55)),
    # A run is a row that is staged, and a turn is a byte of it:
    "stage_row": ((20, 2), (12, 1.4), (12, 0.5)),
    "stage_element": ((30, 1.8), (20, 0.9), (35, 0.6)),
    # A run is an element, and a turn is a byte of its result:
    "look_up": ((4.5, 1.1), (3.7, 0.8), (4.1, 0.02)),
}
