/* What the reference kernels of convolutions and matrix products share.
 *
 * Each result is a sum of products of an input with weights, plus a bias. An operator supplies the
 * geometry: which elements meet in each pixel of the output. A family of types supplies the
 * arithmetic. Each pair of the two is a kernel, so a deployment links only what it uses. */
#ifndef ARENITE_OPS_WEIGHTED_ACCUMULATORS_H
#define ARENITE_OPS_WEIGHTED_ACCUMULATORS_H

#include "arenite/prepare/weighted.h"
#include "arenite/ukernels/intrinsics.h"

/* Along one axis, the taps of a window that meet an input: where they start in the input and in the
 * weights, and the steps to the next. There are none if `count` is not positive. */
typedef struct {
    int32_t count, input, input_step, weight, weight_step;
} arn_taps;

/* A node as it runs. */
typedef struct {
    const arn_call *call;
    /* Except in the plain family, this is the start of an arn_reference_params. */
    const arn_filter_params *filter;
    const void *input, *weights, *bias, *scales;
    void *output;
    uint32_t per_channel;
    uint32_t first;         /* the element of the input at which the batch starts */
    uint32_t written;       /* elements of the output so far */
    arn_taps rows, columns; /* of the pixel at hand, in elements */
    int32_t zero_point;     /* of the input */
    float scale;            /* of the input, in a hybrid layer */
} arn_accumulation;

ARN_INLINE arn_accumulation arn_start_accumulation(const arn_call *call, uint32_t source,
                                                   const void *scales, uint32_t per_channel) {
    arn_accumulation node;
    node.call = call;
    node.filter = arn_call_params(call);
    node.input = arn_call_input(call, source);
    node.weights = arn_call_input(call, ARN_LAYER_WEIGHTS);
    node.bias = node.filter->has_bias ? arn_call_input(call, arn_bias_index(source)) : NULL;
    node.scales = scales;
    node.output = arn_call_output(call, 0);
    node.per_channel = per_channel;
    node.written = 0;
    node.zero_point = node.filter->input_zero_point;
    return node;
}

/* Writes every channel of the next pixel. */
typedef void arn_pixel_writer(arn_accumulation *node);
arn_pixel_writer arn_write_plain, arn_write_int16, arn_write_int4, arn_write_float16,
    arn_write_hybrid;

/* As arn_write_hybrid, for a depthwise layer of int8 weights with four channels or more and no
 * depth multiplier. It takes four channels at a time. */
arn_pixel_writer arn_write_hybrid_depthwise;

/* Readies a batch, whose `count` elements are `step` apart, for its pixels. */
typedef void arn_batch_reader(arn_accumulation *node, uint32_t count, uint32_t step);

typedef struct {
    float scale;
    int32_t zero_point;
} arn_batch_encoding;

/* Quantizes `count` values of a hybrid layer's input. Both values and codes are `step` apart. */
arn_batch_encoding arn_quantize_values(const arn_f32 *values, uint32_t count, uint32_t step,
                                       uint32_t rules, int8_t *codes);

/* The real value of a hybrid layer's accumulator. */
ARN_INLINE float arn_hybrid_product(uint32_t acc, float weight_scale, float input_scale,
                                    uint32_t rules) {
    const float real = (float)(int32_t)acc;
    return rules & ARN_SCALE_TWICE ? arn_product(real * weight_scale, input_scale)
                                   : arn_product(real, weight_scale * input_scale);
}

/* For hybrid layers. It needs count * step bytes of scratch. */
arn_batch_reader arn_quantize_batch;

/* Gives the taps of one row or column of the output, counted in pixels. */
typedef arn_taps arn_tap_finder(const arn_window_axis *axis, int32_t output);

/* Goes through the pixels of `filter->window`. `read` may be NULL. */
arn_status arn_convolve(arn_accumulation *node, arn_tap_finder *find, arn_batch_reader *read,
                        arn_pixel_writer *write);

#endif
