#include "arenite/ops/elementwise/rectifier.h"

#include "arenite/ops/elementwise/scaling.h"
#include "arenite/prepare/counts.h"

static void rectify(const void *checked, const void *input, void *output) {
    const arn_rectifier_params *params = checked;
    const int32_t x = arn_load_int(input, 0, params->type) - params->input_zero_point;
    const int64_t steps = arn_rescale(x, x >= 0 ? params->above : params->below);
    *(uint8_t *)output = arn_activate_steps(steps + params->output_zero_point, params->activation);
}

ARN_INLINE float at_most(float x, float high) {
    return x > high ? high : x;
}

arn_status arn_rectifier_invoke(const arn_call *call) {
    const arn_rectifier_params *params = arn_call_params(call);
    if (params->type != ARN_FLOAT32) {
        return arn_apply_to_each(call, rectify, params, params->count);
    }
    const arn_run run = arn_whole_run(call, params->count);
    const float alpha = params->alpha, low = params->activation.low, high = params->activation.high;
    if (low < -1) { /* no bounds, so LEAKY_RELU */
        ARN_EACH_REAL(run, 4, x > 0 ? x : x * alpha);
    } else if (high > 6) { /* no upper bound */
        ARN_EACH_REAL(run, 4, x < low ? low : x);
    } else {
        ARN_EACH_REAL(run, 4, at_most(x < low ? low : x, high));
    }
    return ARN_OK;
}

arn_status arn_quantized_rectifier_invoke(const arn_call *call) {
    const arn_rectifier_params *params = arn_call_params(call);
    const void *in = arn_call_input(call, 0);
    void *out = arn_call_output(call, 0);
    const arn_activation range = params->activation;
    for (uint32_t i = 0; i < params->count; i++) {
        const int32_t x = arn_load_int(in, i, params->type) - params->input_zero_point;
        const int64_t steps = arn_rescale(x, x >= 0 ? params->above : params->below);
        const int64_t code = arn_clamp(steps + params->output_zero_point, range.least, range.most);
        arn_store_int(out, i, params->type, (int32_t)code);
    }
    return ARN_OK;
}

typedef struct {
    uint32_t count, type;
    int32_t input_zero_point;
    arn_scaling above, below;
    arn_output_range range;
} scaled_rectifier_params;

ARN_INLINE arn_steps rectify_steps_scaled(const scaled_rectifier_params *params, arn_steps x) {
    const arn_scaling *above = &params->above, *below = &params->below;
    return ARN_IF_NEGATIVE(x, arn_scale_one_way(below, x * below->factor),
                           arn_scale_one_way(above, x * above->factor));
}

arn_status arn_scaled_rectifier_invoke(const arn_call *call) {
    const scaled_rectifier_params *saved = arn_call_params(call), params = *saved;
    const arn_run run = arn_whole_run(call, params.count);
    if (params.type == ARN_INT8) {
        ARN_EACH_STEP(run, int8_t, int8_t, int8_t, 1,
                      rectify_steps_scaled(&params, x - params.input_zero_point));
        arn_clamp_tensor(arn_call_output(call, 0), saved->count, &saved->range);
    } else {
        ARN_EACH_STEP(run, arn_i16, arn_i16, arn_i16, 2, rectify_steps_scaled(&params, x));
        arn_clamp_int16(arn_call_output(call, 0), saved->count, &saved->range);
    }
    return ARN_OK;
}

/* ---- Prepare ---- */

/* LiteRT works in float32, and TensorFlow Lite Micro, for the nodes that it takes, in double. */
static arn_status require_slope(arn_setup *setup, arn_rectifier kind, float slope,
                                arn_multiplier *multiplier) {
    const float from = setup->inputs[0].scales[0], to = setup->outputs[0].scales[0];
    const float size = slope < 0 ? -slope : slope;
    const double ratio = arn_is_unsigned(setup) || kind == ARN_WITHIN_ONE || kind == ARN_UP_TO_ONE
                             ? (double)(from * size / to)
                             : (double)from * (double)size / (double)to;
    ARN_TRY(arn_require_multiplier(setup, ratio, multiplier));
    multiplier->mantissa *= slope < 0 ? -1 : 1;
    return ARN_OK;
}

static arn_activation rectifier_range(arn_rectifier kind, const arn_tensor *output) {
    if (kind != ARN_UP_TO_ONE) {
        return arn_activation_of(kind < ARN_UP_TO_ONE ? kind : ARN_LEAKY, output);
    }
    const arn_activation lower = arn_activation_of(ARN_RELU, output);
    const arn_activation upper = arn_activation_of(ARN_RELU_N1_TO_1, output);
    return (arn_activation){
        .low = lower.low, .high = upper.high, .least = lower.least, .most = upper.most};
}

static arn_status check_rectifier(arn_setup *setup, arn_rectifier kind, uint32_t own,
                                  arn_rectifier_params *params) {
    const bool abs_or_neg = kind == ARN_ABSOLUTE || kind == ARN_NEGATED;
    if (abs_or_neg && (setup->input_count == 0 || !arn_is_quantized(&setup->inputs[0]))) {
        return ARN_DECLINED;
    }
    const uint32_t types = abs_or_neg ? ARN_F32 | ARN_SIGNED_TYPES : ARN_NETWORK_TYPES | ARN_I16;
    ARN_TRY(arn_require_real_function(setup, own, types));
    const arn_tensor *input = &setup->inputs[0], *output = &setup->outputs[0];
    *params = (arn_rectifier_params){
        .count = arn_element_count(input),
        .type = input->type,
        .alpha = kind == ARN_LEAKY ? arn_float_option(setup, ARN_OPTION_ALPHA)
                 : abs_or_neg      ? -1
                                   : 1,
        .activation = rectifier_range(kind, output),
    };
    if (input->type != ARN_FLOAT32) {
        params->input_zero_point = (int32_t)input->zero_points[0];
        params->output_zero_point = (int32_t)output->zero_points[0];
        ARN_TRY(require_slope(setup, kind, kind == ARN_NEGATED ? -1 : 1, &params->above));
        ARN_TRY(require_slope(setup, kind, params->alpha, &params->below));
    }
    setup->traits = ARN_SAME_AS_INT8;
    return arn_map_elements(setup);
}

arn_status arn_prepare_rectifier(arn_setup *setup, arn_rectifier kind, uint32_t own) {
    arn_rectifier_params params;
    ARN_TRY(check_rectifier(setup, kind, own, &params));
    return arn_save_params(setup, &params, sizeof params);
}

arn_status arn_prepare_rectifier_table(arn_setup *setup, arn_rectifier kind) {
    arn_rectifier_params params;
    ARN_TRY(check_rectifier(setup, kind, ARN_I8 | ARN_U8, &params));
    return arn_lookup_prepare(setup, ARN_CHEAP_ENTRIES, rectify, &params);
}

/* For the values from 0 to `far`, which is on either side of it. */
static bool fit_rectifier_side(arn_scaling *scaling, arn_multiplier slope, int64_t far,
                               int32_t zero_point) {
    if (!arn_fit_scaling(scaling, slope, far < 0 ? far : 0, far < 0 ? 0 : far, zero_point)) {
        return false;
    }
    if ((far < 0) != (slope.mantissa < 0)) { /* the results are negative */
        scaling->offset += scaling->ties;
    }
    return true;
}

arn_status arn_prepare_scaled_rectifier(arn_setup *setup, arn_rectifier kind) {
    arn_rectifier_params checked;
    ARN_TRY(check_rectifier(setup, kind, ARN_I8 | ARN_I16, &checked));
    const int32_t zero = checked.input_zero_point, result_zero = checked.output_zero_point;
    const int64_t min = arn_type_min(checked.type), max = arn_type_max(checked.type);
    scaled_rectifier_params params = {
        .count = checked.count,
        .type = checked.type,
        .input_zero_point = zero,
        .range = {result_zero, checked.activation.least, checked.activation.most}};
    if (checked.activation.low == 0) { /* a slope of 0 does the work of that bound */
        checked.below = (arn_multiplier){0, 0};
        params.range.least = (int32_t)min;
    }
    if ((checked.type == ARN_INT16 && zero != 0) ||
        !fit_rectifier_side(&params.above, checked.above, max - zero, result_zero) ||
        !fit_rectifier_side(&params.below, checked.below, min - zero, result_zero)) {
        return ARN_DECLINED;
    }
    arn_count_loop(setup, checked.type == ARN_INT8 ? "rectify_int8" : "rectify_int16", 1,
                   params.count);
    arn_count_clamping(setup, params.range);
    return arn_save_params(setup, &params, sizeof params);
}
