/* What the layers with weights and state share. */
#ifndef ARENITE_OPS_RECURRENT_RECURRENT_H
#define ARENITE_OPS_RECURRENT_RECURRENT_H

#include "arenite/math/sigmoid.h"
#include "arenite/prepare/network.h"
#include "arenite/ukernels/requantize.h"

/* The fused activations that only these layers have. */
enum {
    ARN_TANH_ACTIVATION = ARN_RELU6 + 1,
    ARN_SIGN_BIT_ACTIVATION
};

typedef struct {
    uint32_t kind;
    arn_activation range; /* for the kinds that only clamp */
} arn_real_activation;

arn_status arn_require_real_activation(arn_setup *setup, arn_real_activation *activation);

float arn_activate_real(float x, const arn_real_activation *activation);

/* A variable of `rows` times `columns` elements, in any shape. */
arn_status arn_require_state(arn_setup *setup, const arn_tensor *state, int64_t rows,
                             int64_t columns);

/* Quantized weights with one scale and no zero point. Converters give weights that are all zeros a
 * scale of 0. */
arn_status arn_require_symmetric(arn_setup *setup, const arn_tensor *weights);

/* Takes products of numbers with the scales `a` and `b` to the scale `result`. */
arn_multiplier arn_product_multiplier(float a, float b, float result);

float arn_real_dot(const arn_f32 *values, const arn_f32 *weights, uint32_t count);

/* The sum wraps. */
uint32_t arn_int8_dot(const int8_t *values, int32_t zero_point, const int8_t *weights,
                      uint32_t count);

#endif
