/* RELU, RELU6 and LEAKY_RELU, which has the option alpha. */
#include "arenite/arch/scalar.h"
#include "arenite/math/lookup_table.h"
#include "arenite/prepare/network.h"

/* LiteRT works in float32 for uint8, and TensorFlow Lite Micro in double for int8. */
static double ratio(const arn_setup *setup, float from, float slope, float to) {
    return arn_is_unsigned(setup) ? (double)(from * slope / to)
                                  : (double)from * (double)slope / (double)to;
}

static arn_status check(arn_setup *setup, uint32_t kind, arn_rectifier_params *params) {
    ARN_TRY(arn_require_operands(setup, 1, 0, 1));
    ARN_TRY(arn_require_network_types(setup));
    const arn_tensor *input = &setup->inputs[0], *output = &setup->outputs[0];
    *params = (arn_rectifier_params){
        .count = arn_element_count(input),
        .type = input->type,
        .alpha = kind == ARN_NO_ACTIVATION ? arn_real_option(setup, 0) : 1,
        .activation = arn_activation_of(kind, output),
    };
    if (input->type != ARN_FLOAT32) {
        const float from = input->scales[0], to = output->scales[0];
        const float slope = params->alpha < 0 ? -params->alpha : params->alpha;
        params->input_zero_point = (int32_t)input->zero_points[0];
        params->output_zero_point = (int32_t)output->zero_points[0];
        ARN_TRY(arn_require_multiplier(setup, ratio(setup, from, 1, to), &params->above));
        ARN_TRY(arn_require_multiplier(setup, ratio(setup, from, slope, to), &params->below));
        params->below.mantissa *= params->alpha < 0 ? -1 : 1;
    }
    ARN_TRY(arn_keep_shape(setup));
    arn_allow_overlap(setup, 0);
    setup->traits = ARN_ELEMENTWISE | ARN_SAME_AS_INT8;
    return ARN_OK;
}

static void rectify(const void *checked, const void *input, void *output) {
    const arn_rectifier_params *params = checked;
    if (params->type == ARN_FLOAT32) {
        const float x = *(const arn_f32 *)input;
        *(arn_f32 *)output = arn_activate(x > 0 ? x : x * params->alpha, params->activation);
        return;
    }
    const int32_t x = arn_load_int(input, 0, params->type) - params->input_zero_point;
    const int64_t steps = arn_rescale(x, x >= 0 ? params->above : params->below);
    *(uint8_t *)output = arn_activate_steps(steps + params->output_zero_point, params->activation);
}

static arn_status rectifier_invoke(const arn_call *call) {
    const arn_rectifier_params *params = arn_call_params(call);
    const uint8_t *in = arn_call_input(call, 0);
    uint8_t *out = arn_call_output(call, 0);
    const uint32_t bytes = params->type == ARN_FLOAT32 ? 4 : 1;
    for (uint32_t at = 0; at < params->count * bytes; at += bytes) {
        rectify(params, in + at, out + at);
    }
    return ARN_OK;
}

static arn_status prepare(arn_setup *setup, uint32_t kind, bool table) {
    arn_rectifier_params params;
    ARN_TRY(check(setup, kind, &params));
    return table ? arn_lookup_prepare(setup, rectify, &params)
                 : arn_save_params(setup, &params, sizeof params);
}

#define PREPARES(name, kind)                                                                       \
    arn_status arn_##name##_prepare(arn_setup *setup) {                                            \
        return prepare(setup, kind, false);                                                        \
    }                                                                                              \
    static arn_status name##_table_prepare(arn_setup *setup) {                                     \
        return prepare(setup, kind, true);                                                         \
    }

PREPARES(relu, ARN_RELU)
PREPARES(relu6, ARN_RELU6)
PREPARES(leaky_relu, ARN_NO_ACTIVATION)

ARN_KERNEL(RELU, reference, 1, arn_relu_prepare, rectifier_invoke);
ARN_KERNEL(RELU6, reference, 1, arn_relu6_prepare, rectifier_invoke);
ARN_KERNEL(LEAKY_RELU, reference, 1, arn_leaky_relu_prepare, rectifier_invoke);
ARN_KERNEL(RELU, table, 1, relu_table_prepare, arn_lookup_invoke);
ARN_KERNEL(RELU6, table, 1, relu6_table_prepare, arn_lookup_invoke);
ARN_KERNEL(LEAKY_RELU, table, 1, leaky_relu_table_prepare, arn_lookup_invoke);
