/* The variants of ADD, SUB and MUL for float32 and int32. An activation is a pass of its own. */
#include "arenite/ops/elementwise/add_sub_mul.h"
#include "arenite/ukernels/vectors.h"
#include "arenite/prepare/counts.h"

/* ---- f32x4 ---- */

typedef struct {
    arn_runs runs;
    uint32_t activation;
    float low, high;
} f32x4_arithmetic_params;

#define TAKE_F32X4(run, tile, ...)                                                                 \
    ARN_HEAD_START(run, arn_f32, arn_f32, arn_f32, arn_f32x4, 4, tile, tile, arn_f32x4_load,       \
                   arn_f32x4_store, __VA_ARGS__)

ARN_HOT static void add_f32x4_run(const void *params, const arn_run *run) {
    (void)params;
    arn_run rest = *run;
    TAKE_F32X4(rest, 2, arn_f32x4_add(x, y));
    ARN_EACH_REAL(rest, 1, x + y);
}

ARN_HOT static void sub_f32x4_run(const void *params, const arn_run *run) {
    (void)params;
    arn_run rest = *run;
    TAKE_F32X4(rest, 2, arn_f32x4_sub(x, y));
    ARN_EACH_REAL(rest, 1, x - y);
}

ARN_HOT static void mul_f32x4_run(const void *params, const arn_run *run) {
    (void)params;
    arn_run rest = *run;
    TAKE_F32X4(rest, 2, arn_f32x4_mul(x, y));
    ARN_EACH_REAL(rest, 1, x * y);
}

ARN_HOT ARN_ONE_COPY ARN_OPTIMIZED static arn_status
combine_f32x4(const arn_call *call, arn_runner *runner, arn_run_function *function) {
    const f32x4_arithmetic_params *params = arn_call_params(call);
    runner(call, function);
    if (params->activation != ARN_NO_ACTIVATION) {
        const float low = params->low, high = params->high;
        arn_f32 *out = arn_call_output(call, 0);
        const arn_f32 *end = out + params->runs.count;
        for (; end - out >= 4; out += 4) {
            const arn_f32x4 x = arn_f32x4_max(arn_f32x4_load(out), arn_f32x4_splat(low));
            arn_f32x4_store(
                out, params->activation == ARN_RELU ? x : arn_f32x4_min(x, arn_f32x4_splat(high)));
        }
        for (; out != end; out++) {
            *out = *out < low ? low : *out > high ? high : *out;
        }
    }
    return ARN_OK;
}

ARN_BIND_INVOKE(add_f32x4_invoke, combine_f32x4, arn_invoke_one_run, add_f32x4_run);
ARN_BIND_INVOKE(add_f32x4_broadcast_invoke, combine_f32x4, arn_invoke_runs, add_f32x4_run);
ARN_BIND_INVOKE(sub_f32x4_invoke, combine_f32x4, arn_invoke_one_run, sub_f32x4_run);
ARN_BIND_INVOKE(sub_f32x4_broadcast_invoke, combine_f32x4, arn_invoke_runs, sub_f32x4_run);
ARN_BIND_INVOKE(mul_f32x4_invoke, combine_f32x4, arn_invoke_one_run, mul_f32x4_run);
ARN_BIND_INVOKE(mul_f32x4_broadcast_invoke, combine_f32x4, arn_invoke_runs, mul_f32x4_run);

/* ---- s32x4 ---- */

static void add_s32x4_run(const void *params, const arn_run *run) {
    (void)params;
    ARN_EACH(*run, arn_word, uint32_t, arn_word, 4, x + y);
}

static void sub_s32x4_run(const void *params, const arn_run *run) {
    (void)params;
    ARN_EACH(*run, arn_word, uint32_t, arn_word, 4, x - y);
}

static void mul_s32x4_run(const void *params, const arn_run *run) {
    (void)params;
    ARN_EACH(*run, arn_word, uint32_t, arn_word, 4, (x * y));
}

ARN_BIND_INVOKE(add_s32x4_invoke, arn_invoke_int32_runs, add_s32x4_run);
ARN_BIND_INVOKE(sub_s32x4_invoke, arn_invoke_int32_runs, sub_s32x4_run);
ARN_BIND_INVOKE(mul_s32x4_invoke, arn_invoke_int32_runs, mul_s32x4_run);

/* ---- Prepare ---- */

static arn_status prepare_arithmetic_f32x4(arn_setup *setup, bool product, bool broadcasts) {
    arn_arithmetic_params checked;
    ARN_TRY(arn_check_arithmetic_form(setup, ARN_FLOAT32, product, broadcasts, &checked));
    f32x4_arithmetic_params params = {
        .activation = (uint32_t)arn_int_option(setup, ARN_OPTION_FUSED_ACTIVATION_FUNCTION),
        .low = checked.activation.low,
        .high = checked.activation.high};
    arn_count_loop(setup, params.activation == ARN_RELU ? "relu_f32" : "clamp_f32",
                   params.activation != ARN_NO_ACTIVATION, arn_element_count(&setup->outputs[0]));
    return arn_save_runs(setup, &params.runs, sizeof params, product ? "mul_f32" : "add_f32");
}

static arn_status arithmetic_s32x4_prepare(arn_setup *setup) {
    arn_arithmetic_params checked;
    ARN_TRY(arn_check_arithmetic(setup, ARN_I32, false, &checked));
    return arn_save_int32_runs(setup, checked.activation, "arithmetic_int32");
}

ARN_BIND_PREPARE(sum_f32x4_prepare, prepare_arithmetic_f32x4, false, false);
ARN_BIND_PREPARE(sum_f32x4_broadcast_prepare, prepare_arithmetic_f32x4, false, true);
ARN_BIND_PREPARE(mul_f32x4_prepare, prepare_arithmetic_f32x4, true, false);
ARN_BIND_PREPARE(mul_f32x4_broadcast_prepare, prepare_arithmetic_f32x4, true, true);

ARN_KERNEL(ADD, f32x4, 1, sum_f32x4_prepare, add_f32x4_invoke);
ARN_KERNEL(ADD, f32x4_broadcast, 1, sum_f32x4_broadcast_prepare, add_f32x4_broadcast_invoke);
ARN_KERNEL(SUB, f32x4, 1, sum_f32x4_prepare, sub_f32x4_invoke);
ARN_KERNEL(SUB, f32x4_broadcast, 1, sum_f32x4_broadcast_prepare, sub_f32x4_broadcast_invoke);
ARN_KERNEL(MUL, f32x4, 1, mul_f32x4_prepare, mul_f32x4_invoke);
ARN_KERNEL(MUL, f32x4_broadcast, 1, mul_f32x4_broadcast_prepare, mul_f32x4_broadcast_invoke);
ARN_KERNEL(ADD, s32x4, 1, arithmetic_s32x4_prepare, add_s32x4_invoke);
ARN_KERNEL(SUB, s32x4, 1, arithmetic_s32x4_prepare, sub_s32x4_invoke);
ARN_KERNEL(MUL, s32x4, 1, arithmetic_s32x4_prepare, mul_s32x4_invoke);
