/* LOGICAL_NOT, and LOGISTIC and TANH for float32. Those two are good to a few units in the last
 * place. */
#include "arenite/arch/scalar.h"
#include "arenite/ops.h"

static arn_status prepare(arn_setup *setup, uint32_t type) {
    ARN_TRY(arn_require_operands(setup, 1, 0, 1));
    ARN_TRY(arn_require_type(setup, &setup->inputs[0], ARN_TYPE_BIT(type)));
    ARN_TRY(arn_require_same_type(setup, &setup->outputs[0], &setup->inputs[0]));
    ARN_TRY(arn_keep_shape(setup));
    arn_allow_overlap(setup, 0);
    const arn_unary_params params = {arn_element_count(&setup->inputs[0])};
    return arn_save_params(setup, &params, sizeof params);
}

arn_status arn_logical_not_prepare(arn_setup *setup) {
    return prepare(setup, ARN_BOOL);
}

arn_status arn_real_function_prepare(arn_setup *setup) {
    return prepare(setup, ARN_FLOAT32);
}

static arn_status not_invoke(const arn_call *call) {
    const uint8_t *in = arn_call_input(call, 0);
    uint8_t *out = arn_call_output(call, 0);
    for (uint32_t i = 0; i < ((const arn_unary_params *)arn_call_params(call))->count; i++) {
        out[i] = !in[i];
    }
    return ARN_OK;
}

/* e^x = power * (1 + rest), for x <= 0. The power is of two, and 0 below the normal range. */
static float split_exp(float x, float *rest) {
    *rest = x == x ? 0 : x;
    if (!(x > -87)) {
        return 0;
    }
    const int32_t n = (int32_t)(x * 1.44269504f - 0.5f);
    /* ln 2 in two parts, of which the first times n is exact */
    const float r = (x - (float)n * 0.693359375f) + (float)n * 2.12194440e-4f;
    const float tail = 1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720 + r * (1.0f / 5040)));
    *rest = r + r * r * (0.5f + r * (1.0f / 6 + r * tail));
    const union {
        uint32_t bits;
        float value;
    } power = {(uint32_t)(n + 127) << 23};
    return power.value;
}

static float logistic(float x) {
    float rest;
    const float power = split_exp(x < 0 ? x : -x, &rest), small = power + power * rest;
    return (x < 0 ? small : 1) / (1 + small);
}

static float hyperbolic_tangent(float x) {
    float rest;
    const float power = split_exp(x < 0 ? 2 * x : -2 * x, &rest),
                less_one = (power - 1) + power * rest;
    return (x < 0 ? less_one : 0 - less_one) / (2 + less_one);
}

ARN_INLINE arn_status map(const arn_call *call, float (*function)(float)) {
    const arn_f32 *in = arn_call_input(call, 0);
    arn_f32 *out = arn_call_output(call, 0);
    for (uint32_t i = 0; i < ((const arn_unary_params *)arn_call_params(call))->count; i++) {
        out[i] = function(in[i]);
    }
    return ARN_OK;
}

static arn_status logistic_invoke(const arn_call *call) {
    return map(call, logistic);
}

static arn_status tanh_invoke(const arn_call *call) {
    return map(call, hyperbolic_tangent);
}

ARN_KERNEL(LOGICAL_NOT, reference, 1, arn_logical_not_prepare, not_invoke);
ARN_KERNEL(LOGISTIC, reference, 1, arn_real_function_prepare, logistic_invoke);
ARN_KERNEL(TANH, reference, 1, arn_real_function_prepare, tanh_invoke);
