/* LOGICAL_NOT, TANH and LOGISTIC. In float32 they are good to a few units in the last place. */
#include "arenite/arch/intrinsics.h"
#include "arenite/math/exponential.h"
#include "arenite/math/lookup_table.h"
#include "arenite/prepare/network.h"

static arn_status check(arn_setup *setup, uint32_t types, arn_unary_params *params) {
    ARN_TRY(arn_require_operands(setup, 1, 0, 1));
    const arn_tensor *input = &setup->inputs[0];
    ARN_TRY(arn_require_type(setup, input, types));
    ARN_TRY(arn_require_same_type(setup, &setup->outputs[0], input));
    *params = (arn_unary_params){.count = arn_element_count(input), .type = input->type};
    if (input->type == ARN_INT8 || input->type == ARN_UINT8) {
        ARN_TRY(arn_require_network_types(setup));
        ARN_TRY(arn_require_probabilities(setup));
        params->scale = input->scales[0];
        params->zero_point = (int32_t)input->zero_points[0];
        params->multiplier = arn_multiplier_of((double)params->scale * (1 << 27));
    }
    ARN_TRY(arn_keep_shape(setup));
    arn_allow_overlap(setup, 0);
    setup->traits = ARN_ELEMENTWISE;
    return ARN_OK;
}

static arn_status prepare(arn_setup *setup, uint32_t types) {
    arn_unary_params params;
    ARN_TRY(check(setup, types, &params));
    return arn_save_params(setup, &params, sizeof params);
}

arn_status arn_logical_not_prepare(arn_setup *setup) {
    return prepare(setup, ARN_TYPE_BIT(ARN_BOOL));
}

arn_status arn_tanh_prepare(arn_setup *setup) {
    return prepare(setup, ARN_TYPE_BIT(ARN_FLOAT32));
}

arn_status arn_logistic_prepare(arn_setup *setup) {
    return prepare(setup, ARN_NETWORK_TYPES);
}

static void logical_not(const void *params, const void *input, void *output) {
    (void)params;
    *(uint8_t *)output = !*(const uint8_t *)input;
}

static void hyperbolic_tangent(const void *params, const void *input, void *output) {
    (void)params;
    float rest;
    const float x = *(const arn_f32 *)input, power = arn_split_exp(x < 0 ? 2 * x : -2 * x, &rest),
                less_one = (power - 1) + arn_product(power, rest);
    *(arn_f32 *)output = (x < 0 ? less_one : 0 - less_one) / (2 + less_one);
}

/* In 256ths, by TensorFlow Lite Micro's steps for int8: through Q4, within a radius. */
static int32_t fixed_logistic(int32_t steps, arn_multiplier multiplier) {
    const int32_t shift = arn_clamp32(multiplier.shift, 0, 31), radius = (15 << 27) >> shift;
    if (steps <= -radius || steps >= radius) { /* which is 0 for a scale of 8 or more */
        return steps < 0 ? 0 : steps > 0 ? 256 : 128;
    }
    const int32_t x = (int32_t)arn_rescale(steps, multiplier);
    const int32_t upper = arn_fixed_reciprocal(arn_fixed_exp(x < 0 ? x : -x, 4));
    return x == 0 ? 128 : arn_rounding_shift(x > 0 ? upper : INT32_MAX - upper, 23);
}

/* In 256ths, by LiteRT's steps for uint8: in float32, from a correctly rounded e^-x. */
static int32_t rounded_logistic(float x) {
    const double step = (x < -32 ? 32 : x > 32 ? -32 : (double)-x) / 64;
    double power = 1;
    for (int n = 16; n > 0; n--) {
        power = 1 + power * step / n;
    }
    for (int squarings = 0; squarings < 6; squarings++) {
        power *= power;
    }
    return arn_round_away(1 / (1 + (float)power) * 256);
}

static void logistic(const void *checked, const void *input, void *output) {
    const arn_unary_params *params = checked;
    if (params->type == ARN_FLOAT32) {
        const float x = *(const arn_f32 *)input, small = arn_exp(x < 0 ? x : -x);
        *(arn_f32 *)output = (x < 0 ? small : 1) / (1 + small);
        return;
    }
    const int32_t steps = arn_load_int(input, 0, params->type) - params->zero_point;
    const int32_t share = params->type == ARN_INT8 ? fixed_logistic(steps, params->multiplier)
                                                   : rounded_logistic(params->scale * (float)steps);
    *(uint8_t *)output =
        (uint8_t)(arn_clamp32(share, 0, UINT8_MAX) ^ (params->type == ARN_INT8 ? 0x80 : 0));
}

ARN_INLINE arn_status map(const arn_call *call, arn_element_function *function) {
    const arn_unary_params *params = arn_call_params(call);
    const uint8_t *in = arn_call_input(call, 0);
    uint8_t *out = arn_call_output(call, 0);
    const uint32_t bytes = params->type == ARN_FLOAT32 ? 4 : 1;
    for (uint32_t at = 0; at < params->count * bytes; at += bytes) {
        function(params, in + at, out + at);
    }
    return ARN_OK;
}

static arn_status not_invoke(const arn_call *call) {
    return map(call, logical_not);
}

static arn_status tanh_invoke(const arn_call *call) {
    return map(call, hyperbolic_tangent);
}

static arn_status logistic_invoke(const arn_call *call) {
    return map(call, logistic);
}

static arn_status logistic_table_prepare(arn_setup *setup) {
    arn_unary_params params;
    ARN_TRY(check(setup, ARN_NETWORK_TYPES, &params));
    return arn_lookup_prepare(setup, logistic, &params);
}

ARN_KERNEL(LOGICAL_NOT, reference, 1, arn_logical_not_prepare, not_invoke);
ARN_KERNEL(TANH, reference, 1, arn_tanh_prepare, tanh_invoke);
ARN_KERNEL(LOGISTIC, reference, 1, arn_logistic_prepare, logistic_invoke);
ARN_KERNEL(LOGISTIC, table, 1, logistic_table_prepare, arn_lookup_invoke);
