/* The variants of ADD, SUB and MUL that round as the reference does, in 32 bits: `scaled` for int8,
 * and `s16x2` for int16 with no zero points. */
#include "arenite/ops/elementwise/add_sub_mul.h"
#include "arenite/ops/elementwise/scaling.h"

ARN_ONE_COPY arn_status arn_combine_int8(const arn_call *call, arn_runner *runner,
                                         arn_run_function *function) {
    const arn_clamped_runs *node = arn_call_params(call);
    runner(call, function);
    const arn_output_range range = {.least = node->least, .most = node->most};
    arn_clamp_tensor(arn_call_output(call, 0), node->runs.count, &range);
    return ARN_OK;
}

ARN_ONE_COPY arn_status arn_combine_int16(const arn_call *call, arn_runner *runner,
                                          arn_run_function *function) {
    const arn_clamped_runs *node = arn_call_params(call);
    runner(call, function);
    const arn_output_range range = {.least = node->least, .most = node->most};
    arn_clamp_int16(arn_call_output(call, 0), node->runs.count, &range);
    return ARN_OK;
}

/* ---- ADD and SUB. `x` is the input with the larger scale, which is only halved. ---- */

typedef struct {
    arn_scaling other;
    arn_wide_scaling result;
    int32_t zero_points[2];
} scaled_sum;

typedef struct {
    arn_clamped_runs node;
    scaled_sum sum;
} scaled_sum_params;

ARN_INLINE arn_steps add_steps(const scaled_sum *sum, int32_t x_sign, arn_steps x, int32_t y_sign,
                               arn_steps y, int32_t headroom) {
    const arn_steps other = arn_scale_down(&sum->other, y * (2 << headroom));
    return arn_scale_wide(&sum->result, x * (x_sign * (1 << (headroom - 1))) + other * y_sign);
}

ARN_INLINE void sum_run(const void *block, const arn_run *run, uint32_t type, int32_t x_sign,
                        int32_t y_sign) {
    const scaled_sum sum = ((const scaled_sum_params *)block)->sum;
    if (type == ARN_INT8) {
        ARN_EACH_STEP(*run, int8_t, int8_t, int8_t, 1,
                      add_steps(&sum, x_sign, x - sum.zero_points[0], y_sign,
                                y - sum.zero_points[1], ARN_ADD_HEADROOM));
    } else {
        ARN_EACH_STEP(*run, arn_i16, arn_i16, arn_i16, 4,
                      add_steps(&sum, x_sign, x, y_sign, y, ARN_INT16_ADD_HEADROOM));
    }
}

ARN_INLINE void difference_run(const void *block, const arn_run *run, uint32_t type) {
    if (((const arn_runs *)block)->first == 0) {
        sum_run(block, run, type, 1, -1);
    } else {
        sum_run(block, run, type, -1, 1);
    }
}

ARN_HOT static void add_int8_run(const void *block, const arn_run *run) {
    sum_run(block, run, ARN_INT8, 1, 1);
}

ARN_HOT static void add_int16_run(const void *block, const arn_run *run) {
    sum_run(block, run, ARN_INT16, 1, 1);
}

ARN_HOT static void sub_int8_run(const void *block, const arn_run *run) {
    difference_run(block, run, ARN_INT8);
}

ARN_HOT static void sub_int16_run(const void *block, const arn_run *run) {
    difference_run(block, run, ARN_INT16);
}

ARN_BIND_INVOKE(add_scaled_invoke, arn_combine_int8, arn_invoke_one_run, add_int8_run);
ARN_BIND_INVOKE(add_scaled_broadcast_invoke, arn_combine_int8, arn_invoke_runs, add_int8_run);
ARN_BIND_INVOKE(sub_scaled_invoke, arn_combine_int8, arn_invoke_one_run, sub_int8_run);
ARN_BIND_INVOKE(sub_scaled_broadcast_invoke, arn_combine_int8, arn_invoke_runs, sub_int8_run);
ARN_BIND_INVOKE(add_s16x2_invoke, arn_combine_int16, arn_invoke_one_run, add_int16_run);
ARN_BIND_INVOKE(add_s16x2_broadcast_invoke, arn_combine_int16, arn_invoke_runs, add_int16_run);
ARN_BIND_INVOKE(sub_s16x2_invoke, arn_combine_int16, arn_invoke_one_run, sub_int16_run);
ARN_BIND_INVOKE(sub_s16x2_broadcast_invoke, arn_combine_int16, arn_invoke_runs, sub_int16_run);

/* ---- MUL ---- */

typedef struct {
    arn_clamped_runs node;
    arn_scaling scaling;
    int32_t zero_points[2];
} mul_scaled_params;

ARN_HOT static void mul_int8_run(const void *block, const arn_run *run) {
    const mul_scaled_params *params = block;
    const arn_scaling scaling = params->scaling;
    const int32_t x_zero = params->zero_points[0], y_zero = params->zero_points[1];
    int32_t y_bias = -2 * y_zero;
    ARN_IN_REGISTER(y_bias);
    if (scaling.right > 0) { /* as it nearly always is, and then the factor is 2 */
        ARN_EACH_STEP(*run, int8_t, int8_t, int8_t, 4,
                      arn_scale_down(&scaling, (x - x_zero) * (2 * y + y_bias)));
    } else {
        ARN_EACH_STEP(*run, int8_t, int8_t, int8_t, 1,
                      arn_scale(&scaling, (x - x_zero) * (y - y_zero) * scaling.factor));
    }
}

typedef struct {
    arn_clamped_runs node;
    arn_wide_scaling scaling;
} mul_s16x2_params;

#if defined(ARN_HAS_WORDS) && ARN_STEPS_LANES == 1
/* The core multiplies the halves of words as they are, so both come from one load. */
ARN_INLINE uint32_t multiply_halves(const arn_wide_scaling *scaling, uint32_t x, uint32_t y) {
    const int32_t low = arn_scale_wide(scaling, (int16_t)x * (int16_t)y);
    const int32_t high = arn_scale_wide(scaling, ((int32_t)x >> 16) * ((int32_t)y >> 16));
    return arn_low_halves((uint32_t)ARN_SATURATE(low, 16), (uint32_t)ARN_SATURATE(high, 16));
}
#endif

ARN_HOT static void mul_int16_run(const void *block, const arn_run *run) {
    const arn_wide_scaling scaling = ((const mul_s16x2_params *)block)->scaling;
    arn_run rest = *run;
#if ARN_STEPS_LANES == 1
    ARN_TAKE_WORDS(rest, arn_i16, 2, multiply_halves(&scaling, x, y));
#endif
    ARN_EACH_STEP(rest, arn_i16, arn_i16, arn_i16, 1, arn_scale_wide(&scaling, x * y));
}

ARN_BIND_INVOKE(mul_scaled_invoke, arn_combine_int8, arn_invoke_one_run, mul_int8_run);
ARN_BIND_INVOKE(mul_scaled_broadcast_invoke, arn_combine_int8, arn_invoke_runs, mul_int8_run);
ARN_BIND_INVOKE(mul_s16x2_invoke, arn_combine_int16, arn_invoke_one_run, mul_int16_run);
ARN_BIND_INVOKE(mul_s16x2_broadcast_invoke, arn_combine_int16, arn_invoke_runs, mul_int16_run);

/* ---- Prepare ---- */

arn_status arn_check_clamped_runs(arn_setup *setup, uint32_t type, bool product, bool broadcasts,
                                  arn_arithmetic_params *checked, arn_clamped_runs *node) {
    ARN_TRY(arn_check_arithmetic_form(setup, type, product, broadcasts, checked));
    const int32_t *zeros = checked->zero_points;
    const int32_t least = checked->activation.least, most = checked->activation.most;
    *node = (arn_clamped_runs){.least = (int16_t)least, .most = (int16_t)most};
    arn_count_clamping(setup, (arn_output_range){.least = least, .most = most});
    return type == ARN_INT8 || (zeros[0] == 0 && zeros[1] == 0) ? ARN_OK : ARN_DECLINED;
}

static arn_status prepare_scaled_sum(arn_setup *setup, uint32_t type, bool broadcasts) {
    arn_arithmetic_params checked;
    scaled_sum_params params;
    ARN_TRY(arn_check_clamped_runs(setup, type, false, broadcasts, &checked, &params.node));
    const uint16_t first = arn_coarser_input(setup);
    params.node.runs.first = first;
    params.sum.zero_points[0] = checked.zero_points[first];
    params.sum.zero_points[1] = checked.zero_points[!first];
    /* arn_scale_down needs a multiplier under a half. If the other input's is a half too, the next
     * one down has the same results. */
    const arn_multiplier found = checked.multipliers[!first];
    const bool half = found.shift == 0 && found.mantissa != 0;
    const arn_multiplier other = half ? (arn_multiplier){INT32_MAX, -1} : found;
    const int64_t size =
        type == ARN_INT8 ? 255 << ARN_ADD_HEADROOM : 32768 << ARN_INT16_ADD_HEADROOM;
    if (checked.multipliers[first].mantissa == 0 ||
        !arn_fit_scaling(&params.sum.other, other, -size, size - 1, 0) ||
        !arn_fit_wide_scaling(&params.sum.result, checked.multipliers[2], size,
                              checked.zero_points[2])) {
        return ARN_DECLINED;
    }
    return arn_save_runs(setup, &params.node.runs, sizeof params,
                         type == ARN_INT8 ? "add_int8" : "add_int16");
}

static arn_status prepare_mul_scaled(arn_setup *setup, bool broadcasts) {
    arn_arithmetic_params checked;
    mul_scaled_params params;
    ARN_TRY(arn_check_clamped_runs(setup, ARN_INT8, true, broadcasts, &checked, &params.node));
    params.zero_points[0] = checked.zero_points[0];
    params.zero_points[1] = checked.zero_points[1];
    return arn_fit_scaling(&params.scaling, checked.multipliers[2], -255 * 255, 255 * 255,
                           checked.zero_points[2])
               ? arn_save_runs(setup, &params.node.runs, sizeof params, "mul_int8")
               : ARN_DECLINED;
}

static arn_status prepare_mul_s16x2(arn_setup *setup, bool broadcasts) {
    arn_arithmetic_params checked;
    mul_s16x2_params params;
    ARN_TRY(arn_check_clamped_runs(setup, ARN_INT16, true, broadcasts, &checked, &params.node));
    return arn_fit_wide_scaling(&params.scaling, checked.multipliers[2], 1 << 30,
                                checked.zero_points[2])
               ? arn_save_runs(setup, &params.node.runs, sizeof params, "mul_int16")
               : ARN_DECLINED;
}

ARN_BIND_PREPARE(sum_scaled_prepare, prepare_scaled_sum, ARN_INT8, false);
ARN_BIND_PREPARE(sum_scaled_broadcast_prepare, prepare_scaled_sum, ARN_INT8, true);
ARN_BIND_PREPARE(sum_s16x2_prepare, prepare_scaled_sum, ARN_INT16, false);
ARN_BIND_PREPARE(sum_s16x2_broadcast_prepare, prepare_scaled_sum, ARN_INT16, true);
ARN_BIND_PREPARE(mul_scaled_prepare, prepare_mul_scaled, false);
ARN_BIND_PREPARE(mul_scaled_broadcast_prepare, prepare_mul_scaled, true);
ARN_BIND_PREPARE(mul_s16x2_prepare, prepare_mul_s16x2, false);
ARN_BIND_PREPARE(mul_s16x2_broadcast_prepare, prepare_mul_s16x2, true);

ARN_KERNEL(ADD, scaled, 1, sum_scaled_prepare, add_scaled_invoke);
ARN_KERNEL(ADD, scaled_broadcast, 1, sum_scaled_broadcast_prepare, add_scaled_broadcast_invoke);
ARN_KERNEL(SUB, scaled, 1, sum_scaled_prepare, sub_scaled_invoke);
ARN_KERNEL(SUB, scaled_broadcast, 1, sum_scaled_broadcast_prepare, sub_scaled_broadcast_invoke);
ARN_KERNEL(ADD, s16x2, 1, sum_s16x2_prepare, add_s16x2_invoke);
ARN_KERNEL(ADD, s16x2_broadcast, 1, sum_s16x2_broadcast_prepare, add_s16x2_broadcast_invoke);
ARN_KERNEL(SUB, s16x2, 1, sum_s16x2_prepare, sub_s16x2_invoke);
ARN_KERNEL(SUB, s16x2_broadcast, 1, sum_s16x2_broadcast_prepare, sub_s16x2_broadcast_invoke);
ARN_KERNEL(MUL, scaled, 2, mul_scaled_prepare, mul_scaled_invoke);
ARN_KERNEL(MUL, scaled_broadcast, 1, mul_scaled_broadcast_prepare, mul_scaled_broadcast_invoke);
ARN_KERNEL(MUL, s16x2, 1, mul_s16x2_prepare, mul_s16x2_invoke);
ARN_KERNEL(MUL, s16x2_broadcast, 1, mul_s16x2_broadcast_prepare, mul_s16x2_broadcast_invoke);
