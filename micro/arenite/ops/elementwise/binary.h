/* What the operators of two inputs share. They broadcast those, and work on pairs of elements. */
#ifndef ARENITE_OPS_ELEMENTWISE_BINARY_H
#define ARENITE_OPS_ELEMENTWISE_BINARY_H

#include "arenite/math/elements.h"
#include "arenite/prepare/network.h"

/* ---- For prepare, in this order ---- */

/* Starts the parameters of a node whose inputs and output have one type. `all` has the operator's
 * types, and `own` those of this kernel, which declines the others. */
arn_status arn_start_binary(arn_setup *setup, uint32_t own, uint32_t all,
                            arn_arithmetic_params *params);

/* Fills in the zero points, and gives the scales of the inputs and then the output. That of a
 * constant may be 0, which converters give to one that is all zeros. */
arn_status arn_binary_scales(arn_setup *setup, arn_arithmetic_params *params, float scales[3]);

/* Sets the inputs' multipliers to those of arn_addend, and returns the scale that they lead to. */
double arn_common_scale(arn_arithmetic_params *params, const float scales[2]);

/* The input whose multiplier that makes exactly a half, unless both scales are 0. */
static inline bool arn_coarser_input(const arn_setup *setup) {
    return setup->inputs[1].scales[0] > setup->inputs[0].scales[0];
}

/* Broadcasts, lets the output overlap, and saves the block of `bytes` that starts with `params`. */
arn_status arn_finish_binary(arn_setup *setup, arn_arithmetic_params *params, size_t bytes);

/* ---- For invoke ---- */

/* An input's steps from its zero point, in the common scale and with `bits` bits of fraction. */
static inline int32_t arn_addend(const arn_arithmetic_params *params, unsigned side, int32_t steps,
                                 unsigned bits) {
    return (int32_t)arn_rescale(steps * (1 << bits), params->multipliers[side]);
}

/* For plain integers. An activation's bounds are from -1 to 6, unless they are infinite. */
ARN_INLINE int64_t arn_activate_integer(int64_t value, arn_activation range) {
    return arn_clamp(value, range.low < -1 ? INT64_MIN : (int32_t)range.low,
                     range.high > 6 ? INT64_MAX : (int32_t)range.high);
}

ARN_INLINE arn_status arn_combine_reals(const arn_call *call, float (*function)(float x, float y)) {
    const arn_arithmetic_params *params = arn_call_params(call);
    const arn_f32 *a = arn_call_input(call, 0), *b = arn_call_input(call, 1);
    arn_f32 *out = arn_call_output(call, 0);
    ARN_FOR_EACH(&params->walk, k, i, j) {
        out[k] = function(a[i], b[j]);
    }
    return ARN_OK;
}

/* Takes and gives steps from the zero points. */
typedef int64_t arn_quantized_pair(const arn_arithmetic_params *params, int32_t x, int32_t y);

/* Results are clamped to the activation's range. `second_type` is that of input 1. */
arn_status arn_combine_quantized(const arn_call *call, uint32_t second_type,
                                 arn_quantized_pair *function);

static inline uint32_t arn_binary_type(const arn_call *call) {
    return ((const arn_arithmetic_params *)arn_call_params(call))->type;
}

#endif
