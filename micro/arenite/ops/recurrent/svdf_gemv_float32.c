/* The `gemv_float32` variant of a float32 SVDF, whose feature weights are a packed matrix. */
#include "arenite/ops/recurrent/recurrent_gemv.h"
#include "arenite/ops/recurrent/svdf.h"
#include "arenite/ukernels/gemv_float32.h"

ARN_HOT static arn_status svdf_gemv_float32_invoke(const arn_call *call) {
    const arn_real_svdf params = *(const arn_real_svdf *)arn_call_params(call);
    const arn_svdf_shape shape = params.shape;
    const uint32_t filters = shape.units * shape.rank;
    const arn_f32 *in = arn_call_input(call, ARN_SVDF_INPUT),
                  *bias = shape.has_bias ? arn_call_input(call, ARN_SVDF_BIAS) : NULL;
    arn_f32 *history = arn_call_variable(call, ARN_SVDF_STATE), *out = arn_call_output(call, 0);
    for (uint32_t batch = 0; batch < shape.batches; batch++, in += shape.depth) {
        /* Each filter's oldest feature lands in the place for the newest of the one before it. */
        arn_copy(history, history + 1, (filters * shape.memory - 1) * (uint32_t)sizeof *history);
        const void *weights = arn_call_weights(call);
        for (uint32_t first = 0, count; first < filters; first += count) {
            float features[ARN_GEMV_MAX_ROWS];
            count = filters - first < ARN_GEMV_MAX_ROWS ? filters - first : ARN_GEMV_MAX_ROWS;
            weights = arn_gemv_float32(in, weights, shape.depth, features, count);
            for (uint32_t i = 0; i < count; i++) {
                history[(first + i + 1) * shape.memory - 1] = features[i];
            }
        }
        const arn_f32 *times = arn_call_input(call, ARN_TIME_WEIGHTS);
        for (uint32_t unit = 0; unit < shape.units; unit++) {
            float sum = bias != NULL ? bias[unit] : 0;
            for (uint32_t filter = 0; filter < shape.rank; filter++) {
                sum += arn_real_dot(history, times, shape.memory);
                times += shape.memory, history += shape.memory;
            }
            *out++ = arn_activate_real(sum, &params.activation);
        }
    }
    return ARN_OK;
}

/* ---- Prepare ---- */

static arn_status svdf_gemv_float32_prepare(arn_setup *setup) {
    arn_real_svdf params;
    ARN_TRY(arn_check_real_svdf(setup, &params));
    const arn_svdf_shape *shape = &params.shape;
    const arn_word *features = setup->inputs[ARN_FEATURE_WEIGHTS].data;
    const uint32_t filters = shape->units * shape->rank,
                   rows = arn_round_up(filters, ARN_GEMV_REAL_ROWS);
    if (features == NULL || filters == 0 || shape->depth == 0 ||
        (rows != filters && arn_may_lack_fpu(setup))) {
        return ARN_DECLINED;
    }
    const uint64_t bytes = 4 * (uint64_t)rows * shape->depth;
    setup->absorbed = 1u << ARN_FEATURE_WEIGHTS;
    arn_count_loop(setup, "gemv_real", (uint64_t)shape->batches * rows, shape->depth);
    arn_count_loop(setup, "svdf_real", (uint64_t)shape->batches * filters, shape->memory);
    arn_count_weights(setup, 1, bytes + setup->inputs[ARN_TIME_WEIGHTS].bytes, shape->batches);
    arn_word *packed = arn_reserve_weights(setup, bytes);
    for (uint32_t i = 0; i < filters * shape->depth && packed != NULL; i++) {
        packed[arn_gemv_real_place(i / shape->depth, i % shape->depth, shape->depth)] = features[i];
    }
    return arn_save_params(setup, &params, sizeof params);
}

ARN_KERNEL(SVDF, gemv_float32, 1, svdf_gemv_float32_prepare, svdf_gemv_float32_invoke);
