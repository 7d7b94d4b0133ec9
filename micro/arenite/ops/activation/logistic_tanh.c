/* LOGISTIC and TANH. math/sigmoid.h states their errors in float32. */
#include "arenite/math/sigmoid.h"
#include "arenite/ops/elementwise/lookup_table.h"
#include "arenite/ops/elementwise/runs.h"
#include "arenite/prepare/counts.h"

typedef enum {
    LOGISTIC,
    TANH
} sigmoid_kind;

ARN_INLINE arn_status map_real_sigmoid(const arn_call *call, sigmoid_kind kind) {
    const arn_unary_params *params = arn_call_params(call);
    ARN_EACH_REAL(arn_whole_run(call, params->count), 2,
                  kind == TANH ? arn_real_tanh(x) : arn_real_logistic(x));
    return ARN_OK;
}

ARN_BIND_INVOKE(tanh_invoke, map_real_sigmoid, TANH);
ARN_BIND_INVOKE(logistic_float_invoke, map_real_sigmoid, LOGISTIC);

/* ---- 8 bits ---- */

/* TensorFlow Lite Micro takes int8 through Q4, which holds only the steps within a radius. That is
 * 0 for a scale of 8 or more. */
static bool saturates(int32_t steps, arn_multiplier multiplier) {
    const int32_t radius = (15 << 27) >> arn_clamp32(multiplier.shift, 0, 31);
    return steps <= -radius || steps >= radius;
}

/* In 256ths. */
static int32_t fixed_logistic(int32_t steps, arn_multiplier multiplier) {
    if (saturates(steps, multiplier)) {
        return steps < 0 ? 0 : steps > 0 ? 256 : 128;
    }
    const int32_t x = (int32_t)arn_rescale(steps, multiplier);
    const int32_t upper = arn_fixed_reciprocal(arn_fixed_exp(x < 0 ? x : -x, 4));
    return x == 0 ? 128 : arn_rounding_shift(x > 0 ? upper : INT32_MAX - upper, 23);
}

/* tanh(x) is 2 * logistic(2x) - 1, and the bits of a Q4 are twice as much as a Q5. */
static void fixed_tanh(const void *checked, const void *input, void *output) {
    const arn_unary_params *params = checked;
    const int32_t steps = *(const int8_t *)input - params->zero_point;
    int32_t upper = steps == 0 ? 0 : 128;
    if (!saturates(steps, params->multiplier)) {
        const int32_t x = (int32_t)arn_rescale(steps, params->multiplier);
        const int32_t share = arn_fixed_reciprocal(arn_fixed_exp(x < 0 ? x : -x, 5));
        upper = arn_rounding_shift(share - (1 << 30), 23);
    }
    *(int8_t *)output = (int8_t)ARN_SATURATE(steps < 0 ? -upper : upper, 8);
}

/* e^-x, close enough to round correctly to float32. LiteRT takes uint8 through that type. */
ARN_INLINE double precise_decay(float x) {
    const double step = (x < -32 ? 32 : x > 32 ? -32 : (double)-x) / 64;
    double power = 1;
    for (int n = 16; n > 0; n--) {
        power = 1 + power * step / ARN_DIVISOR((double)n);
    }
    for (int squarings = 0; squarings < 6; squarings++) {
        power *= power;
    }
    return power;
}

/* In 256ths. */
static int32_t rounded_logistic(float x) {
    return arn_round_away(1 / (1 + (float)precise_decay(x)) * 256);
}

static void rounded_tanh(const void *checked, const void *input, void *output) {
    const arn_unary_params *params = checked;
    const int32_t steps = *(const uint8_t *)input - params->zero_point;
    const double decay = precise_decay(params->scale * (float)steps * 2);
    const int32_t share = arn_round_away((float)((1 - decay) / (1 + decay)) * 128);
    *(uint8_t *)output = (uint8_t)ARN_SATURATE_UNSIGNED(share + 128, 8);
}

static void logistic(const void *checked, const void *input, void *output) {
    const arn_unary_params *params = checked;
    const int32_t steps = arn_load_int(input, 0, params->type) - params->zero_point;
    const int32_t share = params->type == ARN_INT8 ? fixed_logistic(steps, params->multiplier)
                                                   : rounded_logistic(params->scale * (float)steps);
    *(uint8_t *)output =
        (uint8_t)(arn_clamp32(share, 0, UINT8_MAX) ^ (params->type == ARN_INT8 ? 0x80 : 0));
}

ARN_INLINE arn_status map_sigmoid(const arn_call *call, arn_element_function *function) {
    const arn_unary_params *params = arn_call_params(call);
    return arn_apply_to_each(call, function, params, params->count);
}

ARN_BIND_INVOKE(tanh_int8_invoke, map_sigmoid, fixed_tanh);
ARN_BIND_INVOKE(tanh_uint8_invoke, map_sigmoid, rounded_tanh);
ARN_BIND_INVOKE(logistic_invoke, map_sigmoid, logistic);

/* ---- int16 ---- */

typedef struct {
    uint32_t count;
    arn_sigmoid_scaling scaling;
} sigmoid_int16_params;

/* Gives the node's run, whose inputs are all within the scaling's reach. If any might not be, they
 * are first clamped into the output, which the run then reads. */
ARN_ONE_COPY static arn_run sigmoid_int16_run(const arn_call *call, arn_sigmoid_scaling *scaling) {
    const sigmoid_int16_params *params = arn_call_params(call);
    const int32_t reach = params->scaling.reach;
    arn_run run = arn_whole_run(call, params->count);
    *scaling = params->scaling;
    if (reach <= INT16_MAX) { /* only with a scale of over 1 */
        ARN_EACH(run, arn_i16, int32_t, arn_i16, 1, arn_clamp32(x, -reach, reach));
        run.x = run.out;
    }
    return run;
}

ARN_INLINE int32_t sigmoid16(sigmoid_kind kind, const uint16_t *samples,
                             arn_sigmoid_scaling scaling, int32_t code) {
    const int32_t argument = arn_near_sigmoid_argument(code, scaling);
    return kind == TANH ? arn_tanh16_from(samples, argument)
                        : arn_logistic16_from(samples, argument);
}

ARN_INLINE arn_status map_sigmoid_int16(const arn_call *call, sigmoid_kind kind) {
    arn_sigmoid_scaling found;
    const arn_run run = sigmoid_int16_run(call, &found);
    const arn_sigmoid_scaling scaling = found;
    ARN_EACH(run, arn_i16, int32_t, arn_i16, 1, sigmoid16(kind, arn_logistic_samples, scaling, x));
    return ARN_OK;
}

ARN_BIND_INVOKE(tanh_int16_invoke, map_sigmoid_int16, TANH);
ARN_BIND_INVOKE(logistic_int16_invoke, map_sigmoid_int16, LOGISTIC);

/* ---- s16x4: for enough elements to repay a copy of the samples, which are more than the flash of
 * a small chip caches ---- */

ARN_INLINE arn_status map_sigmoid_s16x4(const arn_call *call, sigmoid_kind kind) {
    uint16_t copy[ARN_LOGISTIC_SAMPLES], *samples = copy;
    ARN_IN_REGISTER(samples);
    arn_copy(samples, arn_logistic_samples, sizeof copy);
    arn_sigmoid_scaling found;
    arn_run run = sigmoid_int16_run(call, &found);
    const arn_sigmoid_scaling scaling = found;
    ARN_HEAD_START(run, arn_i16, arn_i16, arn_i16, int32_t, 1, 4, 2, ARN_LOAD_ONE, ARN_STORE_ONE,
                   (int16_t)sigmoid16(kind, samples, scaling, x));
    ARN_EACH(run, arn_i16, int32_t, arn_i16, 1, sigmoid16(kind, samples, scaling, x));
    return ARN_OK;
}

ARN_BIND_INVOKE(tanh_s16x4_invoke, map_sigmoid_s16x4, TANH);
ARN_BIND_INVOKE(logistic_s16x4_invoke, map_sigmoid_s16x4, LOGISTIC);

/* ---- Prepare ---- */

/* The output's codes span the function's range: -1 to 1, but 0 to 1 for an 8-bit LOGISTIC. */
static arn_status require_sigmoid_encodings(arn_setup *setup, sigmoid_kind kind) {
    const arn_tensor *input = &setup->inputs[0], *output = &setup->outputs[0];
    const bool wide = input->type == ARN_INT16;
    ARN_TRY(arn_require_quantized(setup, input));
    ARN_TRY(arn_require_quantized(setup, output));
    if (wide) {
        ARN_TRY(arn_require_zero_point(setup, input, 0));
    } else if (kind == LOGISTIC) {
        return arn_require_output_encoding(setup, 1.0f / 256, arn_type_min(output->type));
    }
    return arn_require_output_encoding(setup, wide ? 1.0f / 32768 : 1.0f / 128,
                                       output->type == ARN_UINT8 ? 128 : 0);
}

static arn_status check_sigmoid(arn_setup *setup, sigmoid_kind kind, uint32_t own,
                                arn_unary_params *params) {
    ARN_TRY(arn_require_one_input(setup, own, ARN_NETWORK_TYPES | ARN_I16));
    const arn_tensor *input = &setup->inputs[0];
    ARN_TRY(arn_require_same_type(setup, &setup->outputs[0], input));
    *params = (arn_unary_params){.count = arn_element_count(input), .type = input->type};
    if (ARN_TYPE_BIT(input->type) & ARN_INTEGER_TYPES) {
        ARN_TRY(require_sigmoid_encodings(setup, kind));
        params->scale = input->scales[0];
        params->zero_point = (int32_t)input->zero_points[0];
        params->multiplier = arn_multiplier_of((double)params->scale * (1 << 27));
    }
    return arn_map_elements(setup);
}

static arn_status prepare_sigmoid(arn_setup *setup, sigmoid_kind kind, uint32_t own) {
    arn_unary_params params;
    ARN_TRY(check_sigmoid(setup, kind, own, &params));
    return arn_save_params(setup, &params, sizeof params);
}

arn_status arn_tanh_prepare(arn_setup *setup) {
    return prepare_sigmoid(setup, TANH, ARN_F32);
}

ARN_BIND_PREPARE(tanh_int8_prepare, prepare_sigmoid, TANH, ARN_I8);
ARN_BIND_PREPARE(tanh_uint8_prepare, prepare_sigmoid, TANH, ARN_U8);

arn_status arn_logistic_prepare(arn_setup *setup) {
    return prepare_sigmoid(setup, LOGISTIC, ARN_NETWORK_TYPES);
}

ARN_BIND_PREPARE(logistic_float_prepare, prepare_sigmoid, LOGISTIC, ARN_F32);
ARN_BIND_PREPARE(logistic_8bit_prepare, prepare_sigmoid, LOGISTIC, ARN_I8 | ARN_U8);

static arn_status prepare_sigmoid_table(arn_setup *setup, sigmoid_kind kind) {
    arn_unary_params params;
    ARN_TRY(check_sigmoid(setup, kind, ARN_I8 | ARN_U8, &params));
    arn_element_function *function = kind == LOGISTIC          ? logistic
                                     : params.type == ARN_INT8 ? fixed_tanh
                                                               : rounded_tanh;
    return arn_lookup_prepare(setup, ARN_COSTLY_ENTRIES, function, &params);
}

ARN_BIND_PREPARE(tanh_table_prepare, prepare_sigmoid_table, TANH);
ARN_BIND_PREPARE(logistic_table_prepare, prepare_sigmoid_table, LOGISTIC);

/* TensorFlow Lite Micro takes a scale that is close to 2^-12, or for TANH to 2^-11, as just that.
 */
static arn_status prepare_sigmoid_int16(arn_setup *setup, sigmoid_kind kind) {
    arn_unary_params checked;
    ARN_TRY(check_sigmoid(setup, kind, ARN_I16, &checked));
    const float power = arn_nearby_power_of_two(checked.scale);
    const bool exact = power == 1.0f / 4096 || (kind == TANH && power == 1.0f / 2048);
    const sigmoid_int16_params params = {
        .count = checked.count, .scaling = arn_sigmoid_scaling_of(exact ? power : checked.scale)};
    return arn_save_params(setup, &params, sizeof params);
}

ARN_BIND_PREPARE(tanh_int16_prepare, prepare_sigmoid_int16, TANH);
ARN_BIND_PREPARE(logistic_int16_prepare, prepare_sigmoid_int16, LOGISTIC);

static arn_status prepare_sigmoid_s16x4(arn_setup *setup, sigmoid_kind kind) {
    ARN_TRY(prepare_sigmoid_int16(setup, kind));
    const uint32_t count = arn_element_count(&setup->inputs[0]);
    arn_count_loop(setup, "sigmoid_int16", 1, count);
    return count >= 2 * ARN_LOGISTIC_SAMPLES ? ARN_OK : ARN_DECLINED;
}

ARN_BIND_PREPARE(tanh_s16x4_prepare, prepare_sigmoid_s16x4, TANH);
ARN_BIND_PREPARE(logistic_s16x4_prepare, prepare_sigmoid_s16x4, LOGISTIC);

ARN_KERNEL(TANH, reference, 1, arn_tanh_prepare, tanh_invoke);
ARN_KERNEL(TANH, reference_int8, 1, tanh_int8_prepare, tanh_int8_invoke);
ARN_KERNEL(TANH, reference_uint8, 1, tanh_uint8_prepare, tanh_uint8_invoke);
ARN_KERNEL(TANH, reference_int16, 1, tanh_int16_prepare, tanh_int16_invoke);
ARN_KERNEL(TANH, table, 1, tanh_table_prepare, arn_lookup_invoke);
ARN_KERNEL(TANH, s16x4, 1, tanh_s16x4_prepare, tanh_s16x4_invoke);
ARN_KERNEL(LOGISTIC, reference, 1, logistic_8bit_prepare, logistic_invoke);
ARN_KERNEL(LOGISTIC, reference_float32, 1, logistic_float_prepare, logistic_float_invoke);
ARN_KERNEL(LOGISTIC, reference_int16, 1, logistic_int16_prepare, logistic_int16_invoke);
ARN_KERNEL(LOGISTIC, table, 1, logistic_table_prepare, arn_lookup_invoke);
ARN_KERNEL(LOGISTIC, s16x4, 1, logistic_s16x4_prepare, logistic_s16x4_invoke);
