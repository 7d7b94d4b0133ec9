/* Generated from the ARN_KERNEL lines. In a checkout, tools/generate writes it. */
/* clang-format off */
#include "arenite/arch/features.h"
#include "arenite/kernel.h"

extern const arn_kernel arn_kernel_ADD_reference;
extern const arn_kernel arn_kernel_ADD_table;
extern const arn_kernel arn_kernel_ARG_MAX_reference;
extern const arn_kernel arn_kernel_AVERAGE_POOL_2D_bytes;
extern const arn_kernel arn_kernel_AVERAGE_POOL_2D_reference;
extern const arn_kernel arn_kernel_AVERAGE_POOL_2D_words;
extern const arn_kernel arn_kernel_CALL_ONCE_dynamic;
extern const arn_kernel arn_kernel_CALL_ONCE_static;
extern const arn_kernel arn_kernel_CONCATENATION_reference;
extern const arn_kernel arn_kernel_CONV_2D_reference;
extern const arn_kernel arn_kernel_CONV_2D_rows;
extern const arn_kernel arn_kernel_COPY_dynamic;
extern const arn_kernel arn_kernel_COPY_static;
extern const arn_kernel arn_kernel_DEFER_dynamic;
extern const arn_kernel arn_kernel_DEPTHWISE_CONV_2D_reference;
extern const arn_kernel arn_kernel_DEPTHWISE_CONV_2D_rows;
extern const arn_kernel arn_kernel_DEPTHWISE_CONV_2D_taps;
extern const arn_kernel arn_kernel_DEQUANTIZE_reference;
extern const arn_kernel arn_kernel_DEQUANTIZE_table;
extern const arn_kernel arn_kernel_DEQUANTIZE_tuned;
extern const arn_kernel arn_kernel_EQUAL_reference;
extern const arn_kernel arn_kernel_EXPAND_DIMS_reference;
extern const arn_kernel arn_kernel_FILL_reference;
extern const arn_kernel arn_kernel_FULLY_CONNECTED_reference;
extern const arn_kernel arn_kernel_FULLY_CONNECTED_rows;
extern const arn_kernel arn_kernel_GATHER_reference;
extern const arn_kernel arn_kernel_GREATER_EQUAL_reference;
extern const arn_kernel arn_kernel_GREATER_reference;
extern const arn_kernel arn_kernel_HARD_SWISH_reference;
extern const arn_kernel arn_kernel_HARD_SWISH_table;
extern const arn_kernel arn_kernel_IF_dynamic;
extern const arn_kernel arn_kernel_IF_static;
extern const arn_kernel arn_kernel_LEAKY_RELU_reference;
extern const arn_kernel arn_kernel_LEAKY_RELU_table;
extern const arn_kernel arn_kernel_LESS_EQUAL_reference;
extern const arn_kernel arn_kernel_LESS_reference;
extern const arn_kernel arn_kernel_LOGICAL_AND_reference;
extern const arn_kernel arn_kernel_LOGICAL_NOT_reference;
extern const arn_kernel arn_kernel_LOGICAL_OR_reference;
extern const arn_kernel arn_kernel_LOGISTIC_reference;
extern const arn_kernel arn_kernel_LOGISTIC_table;
extern const arn_kernel arn_kernel_MAX_POOL_2D_bytes;
extern const arn_kernel arn_kernel_MAX_POOL_2D_reference;
extern const arn_kernel arn_kernel_MAX_POOL_2D_words;
extern const arn_kernel arn_kernel_MEAN_reference;
extern const arn_kernel arn_kernel_MUL_reference;
extern const arn_kernel arn_kernel_MUL_scaled;
extern const arn_kernel arn_kernel_NOT_EQUAL_reference;
extern const arn_kernel arn_kernel_PACK_reference;
extern const arn_kernel arn_kernel_PADV2_reference;
extern const arn_kernel arn_kernel_PADV2_tuned;
extern const arn_kernel arn_kernel_PAD_reference;
extern const arn_kernel arn_kernel_PAD_tuned;
extern const arn_kernel arn_kernel_QUANTIZE_flip;
extern const arn_kernel arn_kernel_QUANTIZE_integer;
extern const arn_kernel arn_kernel_QUANTIZE_real;
extern const arn_kernel arn_kernel_QUANTIZE_reference;
extern const arn_kernel arn_kernel_QUANTIZE_table;
extern const arn_kernel arn_kernel_RELU6_reference;
extern const arn_kernel arn_kernel_RELU6_table;
extern const arn_kernel arn_kernel_RELU_reference;
extern const arn_kernel arn_kernel_RELU_table;
extern const arn_kernel arn_kernel_RESHAPE_reference;
extern const arn_kernel arn_kernel_RESIZE_NEAREST_NEIGHBOR_reference;
extern const arn_kernel arn_kernel_SHAPE_reference;
extern const arn_kernel arn_kernel_SLICE_reference;
extern const arn_kernel arn_kernel_SOFTMAX_reference;
extern const arn_kernel arn_kernel_SOFTMAX_table;
extern const arn_kernel arn_kernel_SPLIT_V_reference;
extern const arn_kernel arn_kernel_SPLIT_reference;
extern const arn_kernel arn_kernel_SQUEEZE_reference;
extern const arn_kernel arn_kernel_STRIDED_SLICE_reference;
extern const arn_kernel arn_kernel_SUB_reference;
extern const arn_kernel arn_kernel_SUB_table;
extern const arn_kernel arn_kernel_SUM_reference;
extern const arn_kernel arn_kernel_TANH_reference;
extern const arn_kernel arn_kernel_TRANSPOSE_reference;
extern const arn_kernel arn_kernel_UNPACK_reference;
extern const arn_kernel arn_kernel_WHILE_dynamic;
extern const arn_kernel arn_kernel_WHILE_static;
extern const arn_kernel arn_kernel_circular_buffer_reference;
extern const arn_kernel arn_kernel_whitespace_tokenizer_reference;
extern const arn_kernel arn_kernel_CONV_2D_rows_dsp;
extern const arn_kernel arn_kernel_CONV_2D_tiles;
extern const arn_kernel arn_kernel_CONV_2D_tiles_offset;
extern const arn_kernel arn_kernel_DEPTHWISE_CONV_2D_rows_dsp;
extern const arn_kernel arn_kernel_DEPTHWISE_CONV_2D_taps_dsp;
extern const arn_kernel arn_kernel_DEPTHWISE_CONV_2D_tiles;
extern const arn_kernel arn_kernel_DEPTHWISE_CONV_2D_tiles_offset;
extern const arn_kernel arn_kernel_FULLY_CONNECTED_rows_dsp;
extern const arn_kernel arn_kernel_FULLY_CONNECTED_tiles;
extern const arn_kernel arn_kernel_FULLY_CONNECTED_tiles_offset;
extern const arn_kernel arn_kernel_CONV_2D_rows_helium;
extern const arn_kernel arn_kernel_DEPTHWISE_CONV_2D_rows_helium;
extern const arn_kernel arn_kernel_FULLY_CONNECTED_rows_helium;

const arn_kernel *const arn_registry[] = {
    &arn_kernel_ADD_reference,
    &arn_kernel_ADD_table,
    &arn_kernel_ARG_MAX_reference,
    &arn_kernel_AVERAGE_POOL_2D_bytes,
    &arn_kernel_AVERAGE_POOL_2D_reference,
    &arn_kernel_AVERAGE_POOL_2D_words,
    &arn_kernel_CALL_ONCE_dynamic,
    &arn_kernel_CALL_ONCE_static,
    &arn_kernel_CONCATENATION_reference,
    &arn_kernel_CONV_2D_reference,
    &arn_kernel_CONV_2D_rows,
    &arn_kernel_COPY_dynamic,
    &arn_kernel_COPY_static,
    &arn_kernel_DEFER_dynamic,
    &arn_kernel_DEPTHWISE_CONV_2D_reference,
    &arn_kernel_DEPTHWISE_CONV_2D_rows,
    &arn_kernel_DEPTHWISE_CONV_2D_taps,
    &arn_kernel_DEQUANTIZE_reference,
    &arn_kernel_DEQUANTIZE_table,
    &arn_kernel_DEQUANTIZE_tuned,
    &arn_kernel_EQUAL_reference,
    &arn_kernel_EXPAND_DIMS_reference,
    &arn_kernel_FILL_reference,
    &arn_kernel_FULLY_CONNECTED_reference,
    &arn_kernel_FULLY_CONNECTED_rows,
    &arn_kernel_GATHER_reference,
    &arn_kernel_GREATER_EQUAL_reference,
    &arn_kernel_GREATER_reference,
    &arn_kernel_HARD_SWISH_reference,
    &arn_kernel_HARD_SWISH_table,
    &arn_kernel_IF_dynamic,
    &arn_kernel_IF_static,
    &arn_kernel_LEAKY_RELU_reference,
    &arn_kernel_LEAKY_RELU_table,
    &arn_kernel_LESS_EQUAL_reference,
    &arn_kernel_LESS_reference,
    &arn_kernel_LOGICAL_AND_reference,
    &arn_kernel_LOGICAL_NOT_reference,
    &arn_kernel_LOGICAL_OR_reference,
    &arn_kernel_LOGISTIC_reference,
    &arn_kernel_LOGISTIC_table,
    &arn_kernel_MAX_POOL_2D_bytes,
    &arn_kernel_MAX_POOL_2D_reference,
    &arn_kernel_MAX_POOL_2D_words,
    &arn_kernel_MEAN_reference,
    &arn_kernel_MUL_reference,
    &arn_kernel_MUL_scaled,
    &arn_kernel_NOT_EQUAL_reference,
    &arn_kernel_PACK_reference,
    &arn_kernel_PADV2_reference,
    &arn_kernel_PADV2_tuned,
    &arn_kernel_PAD_reference,
    &arn_kernel_PAD_tuned,
    &arn_kernel_QUANTIZE_flip,
    &arn_kernel_QUANTIZE_integer,
    &arn_kernel_QUANTIZE_real,
    &arn_kernel_QUANTIZE_reference,
    &arn_kernel_QUANTIZE_table,
    &arn_kernel_RELU6_reference,
    &arn_kernel_RELU6_table,
    &arn_kernel_RELU_reference,
    &arn_kernel_RELU_table,
    &arn_kernel_RESHAPE_reference,
    &arn_kernel_RESIZE_NEAREST_NEIGHBOR_reference,
    &arn_kernel_SHAPE_reference,
    &arn_kernel_SLICE_reference,
    &arn_kernel_SOFTMAX_reference,
    &arn_kernel_SOFTMAX_table,
    &arn_kernel_SPLIT_V_reference,
    &arn_kernel_SPLIT_reference,
    &arn_kernel_SQUEEZE_reference,
    &arn_kernel_STRIDED_SLICE_reference,
    &arn_kernel_SUB_reference,
    &arn_kernel_SUB_table,
    &arn_kernel_SUM_reference,
    &arn_kernel_TANH_reference,
    &arn_kernel_TRANSPOSE_reference,
    &arn_kernel_UNPACK_reference,
    &arn_kernel_WHILE_dynamic,
    &arn_kernel_WHILE_static,
    &arn_kernel_circular_buffer_reference,
    &arn_kernel_whitespace_tokenizer_reference,
#if defined(ARN_CORE_HAS_DSP) || defined(ARN_EVERY_KERNEL)
    &arn_kernel_CONV_2D_rows_dsp,
    &arn_kernel_CONV_2D_tiles,
    &arn_kernel_CONV_2D_tiles_offset,
    &arn_kernel_DEPTHWISE_CONV_2D_rows_dsp,
    &arn_kernel_DEPTHWISE_CONV_2D_taps_dsp,
    &arn_kernel_DEPTHWISE_CONV_2D_tiles,
    &arn_kernel_DEPTHWISE_CONV_2D_tiles_offset,
    &arn_kernel_FULLY_CONNECTED_rows_dsp,
    &arn_kernel_FULLY_CONNECTED_tiles,
    &arn_kernel_FULLY_CONNECTED_tiles_offset,
#endif
#if defined(ARN_CORE_HAS_HELIUM) || defined(ARN_EVERY_KERNEL)
    &arn_kernel_CONV_2D_rows_helium,
    &arn_kernel_DEPTHWISE_CONV_2D_rows_helium,
    &arn_kernel_FULLY_CONNECTED_rows_helium,
#endif
    NULL,
};
