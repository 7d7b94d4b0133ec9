"""The operators that have options, with each option's name and default.

A front end maps its own format onto these tables, and tools/generate makes the names that kernels
use from them. An operator that is in neither table has no named options.
"""

import zlib
from collections.abc import Mapping
from typing import Any

# An option's default also gives its type: an int, a float, a str, or a tuple for a list of numbers.
Defaults = Mapping[str, Any]

# The options whose numbers stand for names. Each name's position is its number.
ENUMERATIONS = {
    "fused_activation_function": ("NONE", "RELU", "RELU_N1_TO_1", "RELU6", "TANH", "SIGN_BIT"),
    "padding": ("SAME", "VALID"),
}
SAME, VALID = map(ENUMERATIONS["padding"].index, ("SAME", "VALID"))
FLOAT_LISTS = ("boundaries",)  # every other list holds integers


def _ints(names: str, default: int = 0) -> dict[str, Any]:
    return dict.fromkeys(names.split(), default)


def _floats(names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), 0.0)


def _lists(names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), ())


def _by_operator(rows: Mapping[str, Defaults]) -> dict[str, Defaults]:
    return {name: defaults for names, defaults in rows.items() for name in names.split()}


_ACTIVATION = _ints("fused_activation_function")
_WINDOW = _ints("padding") | _ints("stride_w stride_h", 1) | _ACTIVATION
_DILATION = _ints("dilation_w_factor dilation_h_factor", 1)
_BIAS_TYPE = _ints("quantized_bias_type")
_HYBRID = _ints("asymmetric_quantize_inputs")
_CELL = _ACTIVATION | _floats("cell_clip proj_clip")
_INT32 = 2  # the number of that type

# A node of one of these holds its options by name.
BUILT_IN = _by_operator({
    # Layers with weights, and pools.
    "CONV_2D": _WINDOW | _DILATION | _BIAS_TYPE,
    "CONV_3D CONV_3D_TRANSPOSE": _WINDOW | _DILATION | _ints("stride_d dilation_d_factor", 1),
    "DEPTHWISE_CONV_2D": _WINDOW | _DILATION | {"depth_multiplier": 1},
    "TRANSPOSE_CONV": _WINDOW | _BIAS_TYPE,
    "FULLY_CONNECTED": _ACTIVATION | _ints("weights_format keep_num_dims") | _HYBRID | _BIAS_TYPE,
    "BATCH_MATMUL": _ints("adj_x adj_y") | _HYBRID,
    "AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D": _WINDOW | _ints("filter_width filter_height", 1),
    # Recurrent layers.
    "SVDF": _ints("rank") | _ACTIVATION | _HYBRID,
    "RNN": _ACTIVATION | _HYBRID,
    "UNIDIRECTIONAL_SEQUENCE_RNN": _ints("time_major") | _ACTIVATION | _HYBRID,
    "BIDIRECTIONAL_SEQUENCE_RNN": _ints("time_major merge_outputs") | _ACTIVATION | _HYBRID,
    "LSTM": _CELL | _ints("kernel_type") | _HYBRID,
    "UNIDIRECTIONAL_SEQUENCE_LSTM":
        _CELL | _ints("time_major") | _HYBRID | _ints("diagonal_recurrent_tensors"),
    "BIDIRECTIONAL_SEQUENCE_LSTM": _CELL | {"merge_outputs": 0, "time_major": 1} | _HYBRID,
    # Element-wise operators, activations and normalizations.
    "ADD SUB": _ACTIVATION | {"pot_scale_int16": 1},
    "MUL DIV L2_NORMALIZATION": _ACTIVATION,
    "CAST": _ints("in_data_type out_data_type"),
    "FAKE_QUANT": _floats("min max") | _ints("num_bits narrow_range"),
    "BUCKETIZE": _lists("boundaries"),
    "GELU": _ints("approximate"),
    "LEAKY_RELU": _floats("alpha"),
    "SOFTMAX": {"beta": 1.0},
    "LOCAL_RESPONSE_NORMALIZATION": _ints("radius") | _floats("bias alpha") | {"beta": 1.0},
    # Reductions.
    "MEAN SUM REDUCE_PROD REDUCE_MAX REDUCE_MIN REDUCE_ANY REDUCE_ALL": _ints("keep_dims"),
    "ARG_MAX ARG_MIN": _ints("output_type"),
    "CUMSUM": _ints("exclusive reverse"),
    "REDUCE_WINDOW": _ints("reduce_function"),
    # Shapes and data movement.
    "CONCATENATION": _ints("axis") | _ACTIVATION,
    "PACK": _ints("values_count axis"),
    "UNPACK": _ints("num axis"),
    "SPLIT SPLIT_V": _ints("num_splits"),
    "GATHER": _ints("axis batch_dims"),
    "ONE_HOT": _ints("axis"),
    "RESHAPE": _lists("new_shape"),
    "SQUEEZE": _lists("squeeze_dims"),
    "SHAPE": {"out_type": _INT32},
    "STRIDED_SLICE":
        _ints("begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask offset"),
    "DEPTH_TO_SPACE SPACE_TO_DEPTH": _ints("block_size"),
    "MIRROR_PAD": _ints("mode"),
    "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR": _ints("align_corners half_pixel_centers"),
    "REVERSE_SEQUENCE": _ints("seq_dim batch_dim"),
    "SPARSE_TO_DENSE": _ints("validate_indices"),
    "UNIQUE": {"idx_out_type": _INT32},
    # Control flow and variables.
    "CALL": _ints("subgraph"),
    "CALL_ONCE": _ints("init_subgraph_index"),
    "IF": _ints("then_subgraph_index else_subgraph_index"),
    "WHILE STABLEHLO_WHILE": _ints("cond_subgraph_index body_subgraph_index"),
    "VAR_HANDLE": {"container": "", "shared_name": ""},
    # Text, lookups and random numbers.
    "CONCAT_EMBEDDINGS":
        _ints("num_channels") | _lists("num_columns_per_channel embedding_dim_per_channel"),
    "EMBEDDING_LOOKUP_SPARSE": _ints("combiner"),
    "HASHTABLE": _ints("table_id key_dtype value_dtype"),
    "LSH_PROJECTION": _ints("type"),
    "SKIP_GRAM": _ints("ngram_size max_skip_size include_all_ngrams"),
    "MULTINOMIAL RANDOM_STANDARD_NORMAL RANDOM_UNIFORM": _ints("seed seed2"),
    # StableHLO.
    "STABLEHLO_BROADCAST_IN_DIM": _lists("broadcast_dimensions"),
    "STABLEHLO_CASE": _lists("branch_subgraph_indices"),
    "STABLEHLO_COMPARE": _ints("comparison_direction compare_type"),
    "STABLEHLO_COMPOSITE": {"name": ""} | _lists("composite_attributes")
        | _ints("decomposition_subgraph_index composite_attributes_format version"),
    "STABLEHLO_CONCATENATE": _ints("dimension"),
    "STABLEHLO_CONVOLUTION": _ints("feature_group_count batch_group_count")
        | _ints("input_batch_dimension input_feature_dimension")
        | _ints("kernel_input_feature_dimension kernel_output_feature_dimension")
        | _ints("output_batch_dimension output_feature_dimension")
        | _lists("input_spatial_dimensions kernel_spatial_dimensions output_spatial_dimensions")
        | _lists("window_strides padding lhs_dilation rhs_dilation window_reversal")
        | _lists("precision_config"),
    "STABLEHLO_CUSTOM_CALL": {"call_target_name": "", "backend_config": ""}
        | _ints("has_side_effect api_version") | _lists("called_computations custom_attributes"),
    "STABLEHLO_DOT_GENERAL": _lists("lhs_batching_dimensions rhs_batching_dimensions")
        | _lists("lhs_contracting_dimensions rhs_contracting_dimensions precision_config"),
    "STABLEHLO_DYNAMIC_SLICE": _lists("slice_sizes"),
    "STABLEHLO_GATHER": _ints("index_vector_dim indices_are_sorted")
        | _lists("offset_dims collapsed_slice_dims start_index_map slice_sizes"),
    "STABLEHLO_IOTA": _ints("iota_dimension"),
    "STABLEHLO_PAD": _lists("edge_padding_low edge_padding_high interior_padding"),
    "STABLEHLO_REDUCE": _ints("body_subgraph_index") | _lists("dimensions"),
    "STABLEHLO_REDUCE_WINDOW": _ints("body_subgraph_index")
        | _lists("window_dimensions window_strides base_dilations window_dilations padding"),
    "STABLEHLO_RNG_BIT_GENERATOR": _ints("algorithm"),
    "STABLEHLO_SCATTER": _ints("index_vector_dim indices_are_sorted unique_indices")
        | _ints("update_computation_subgraph_index")
        | _lists("update_window_dims inserted_window_dims scatter_dims_to_operand_dims"),
    "STABLEHLO_SLICE": _lists("start_indices limit_indices strides"),
    "STABLEHLO_SORT": _ints("dimension is_stable comparator_subgraph_index"),
    "STABLEHLO_TRANSPOSE": _lists("permutation"),
})  # fmt: skip

# The custom operators that arenite has kernels for. A node of one keeps its options as a flexbuffer
# map, which is what a user's ARN_CUSTOM_KERNEL is given. `t` only repeats the tensors' type.
CUSTOM = _by_operator({
    "CIRCULAR_BUFFER": _ints("cycles_max"),
    "SignalDelay": _ints("delay_length"),
    "SignalEnergy": _ints("start_index end_index"),
    "SignalFilterBank": _ints("num_channels"),
    "SignalFilterBankLog": _ints("input_correction_bits output_scale"),
    "SignalFilterBankSpectralSubtraction": _ints("num_channels smoothing one_minus_smoothing")
        | _ints("alternate_smoothing alternate_one_minus_smoothing smoothing_bits")
        | _ints("min_signal_remaining spectral_subtraction_bits clamping"),
    "SignalFramer": _ints("frame_size frame_step prefill"),
    "SignalOverlapAdd": _ints("t frame_step"),
    "SignalPCAN": _ints("snr_shift"),
    "SignalRfft SignalIrfft": _ints("t fft_length"),
    "SignalStacker": _ints("num_channels stacker_left_context stacker_right_context stacker_step"),
    "SignalWindow": _ints("shift"),
    "TFLite_Detection_PostProcess": _ints("max_detections max_classes_per_detection")
        | _ints("detections_per_class use_regular_nms num_classes")
        | _floats("nms_score_threshold nms_iou_threshold y_scale x_scale h_scale w_scale"),
})  # fmt: skip


def defaults_of(operator: str) -> Defaults:
    return BUILT_IN.get(operator) or CUSTOM.get(operator, {})


def option_key(name: str) -> int:
    """The number of ARN_OPTION_<NAME>. Programs store it, so it follows from the name alone."""
    return zlib.crc32(name.encode()) >> 1
