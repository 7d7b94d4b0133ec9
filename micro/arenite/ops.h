/* Each built-in operator's reference prepare, with the parameter block that it writes. A variant of
 * your own can name that prepare in ARN_KERNEL, or call it from one that declines some nodes. */
#ifndef ARENITE_OPS_H
#define ARENITE_OPS_H

#include "arenite/core/rescale.h"
#include "arenite/core/walk.h"
#include "arenite/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    uint32_t element_bytes;
    uint32_t from_input; /* nonzero if the fill is input 2, and not known until invoke */
    uint32_t words[2];   /* otherwise the fill element, repeated over 8 bytes */
} arn_pad_fill;

typedef struct {
    arn_pad_fill fill;
    uint32_t rank;
    uint32_t dims[ARN_MAX_RANK], before[ARN_MAX_RANK], after[ARN_MAX_RANK];
} arn_pad_params;

arn_status arn_pad_prepare(arn_setup *setup); /* PAD and PADV2 */

typedef struct {
    uint32_t count, input_type, output_type;
    int32_t input_zero_point, output_zero_point;
    float scale;               /* the output's, for a float32 input */
    arn_multiplier multiplier; /* input scale / output scale, for any other */
} arn_quantize_params;

arn_status arn_quantize_prepare(arn_setup *setup);

typedef struct {
    uint32_t count, input_type;
    int32_t zero_point;
    float scale;
} arn_dequantize_params;

arn_status arn_dequantize_prepare(arn_setup *setup);

/* A fused activation, as the range that results are clamped to. */
typedef struct {
    float low, high;
} arn_activation;

/* From the option at that position. */
arn_status arn_require_activation(arn_setup *setup, uint32_t option, arn_activation *activation);

static inline float arn_activate(float value, arn_activation activation) {
    return value < activation.low    ? activation.low
           : value > activation.high ? activation.high
                                     : value;
}

typedef struct {
    arn_walk walk; /* over the output, following inputs 0 and 1 */
    uint32_t type;
    arn_activation activation;
} arn_arithmetic_params;

arn_status arn_arithmetic_prepare(arn_setup *setup); /* ADD, SUB and MUL */

typedef struct {
    arn_walk walk; /* over the output, following inputs 0 and 1 */
    uint32_t type, quantized;
    int32_t zero_points[2];
    arn_multiplier scales[2];
} arn_comparison_params;

arn_status arn_equality_prepare(arn_setup *setup); /* EQUAL and NOT_EQUAL */
arn_status arn_ordering_prepare(arn_setup *setup); /* LESS, GREATER and their _EQUAL forms */
arn_status arn_logical_prepare(arn_setup *setup);  /* LOGICAL_AND and LOGICAL_OR */

typedef struct {
    uint32_t count;
} arn_unary_params;

arn_status arn_logical_not_prepare(arn_setup *setup);
arn_status arn_real_function_prepare(arn_setup *setup); /* LOGISTIC and TANH */

/* These four copy elements of one input, in the order of a walk. */
typedef struct {
    arn_walk walk; /* over the output, following that input */
    uint32_t input, first, element_bytes;
} arn_select_params;

arn_status arn_fill_prepare(arn_setup *setup);
arn_status arn_reshape_prepare(arn_setup *setup);
arn_status arn_slice_prepare(arn_setup *setup);
arn_status arn_strided_slice_prepare(arn_setup *setup);

/* The whole is `rows` rows, each made of one row of every part in turn. After this struct comes a
 * uint32_t for each part: the bytes in its row. */
typedef struct {
    uint32_t rows, parts;
} arn_parts_params;

arn_status arn_concatenation_prepare(arn_setup *setup);
arn_status arn_split_prepare(arn_setup *setup);

typedef struct {
    uint32_t batches, outer, length, inner_bytes; /* the input, around the axis */
    uint32_t indices, index_type;                 /* in each batch */
} arn_gather_params;

arn_status arn_gather_prepare(arn_setup *setup);

typedef struct {
    arn_walk walk; /* over the input, following the output */
    uint32_t type, output_bytes;
} arn_sum_params;

arn_status arn_sum_prepare(arn_setup *setup);

typedef struct {
    uint32_t batches, depth, units, has_bias;
    arn_activation activation;
} arn_fully_connected_params;

arn_status arn_fully_connected_prepare(arn_setup *setup);

#ifdef __cplusplus
}
#endif

#endif
