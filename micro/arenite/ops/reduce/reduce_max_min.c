/* REDUCE_MAX and REDUCE_MIN, and the same for bools: REDUCE_ANY and REDUCE_ALL. As in TensorFlow
 * Lite, each starts from the farthest finite value of its type, and passes over NaN. */
#include "arenite/ops/pool/pool.h"
#include "arenite/ops/reduce/reduce.h"

ARN_INLINE void extreme_real(arn_group group, bool greatest) {
    float best = greatest ? -ARN_GREATEST_REAL : ARN_GREATEST_REAL;
    ARN_FOR_GROUP(group, i) {
        const float value = ((const arn_f32 *)group.in)[i];
        best = (greatest ? value > best : value < best) ? value : best;
    }
    ((arn_f32 *)group.out)[group.k] = best;
}

ARN_INLINE void extreme_integer(arn_group group, bool greatest) {
    const uint32_t type = group.params->type;
    int64_t best = greatest ? arn_type_min(type) : arn_type_max(type);
    ARN_FOR_GROUP(group, i) {
        const int64_t value = arn_load_integer(group.in, i, type);
        best = (greatest ? value > best : value < best) ? value : best;
    }
    arn_store_integer(group.out, group.k, type, best);
}

ARN_INLINE void extreme_bool(arn_group group, bool greatest) {
    bool found = false;
    ARN_FOR_GROUP(group, i) {
        found |= (((const uint8_t *)group.in)[i] != 0) == greatest;
    }
    ((uint8_t *)group.out)[group.k] = found == greatest;
}

#define EXTREME(invoke, fold, extreme, greatest)                                                   \
    ARN_INLINE ARN_OPTIMIZED void fold(arn_group group) {                                          \
        extreme(group, greatest);                                                                  \
    }                                                                                              \
    ARN_OPTIMIZED static arn_status invoke(const arn_call *call) {                                 \
        return arn_reduce(call, fold);                                                             \
    }

EXTREME(reduce_max_invoke, greatest_real, extreme_real, true)
EXTREME(reduce_min_invoke, least_real, extreme_real, false)
EXTREME(reduce_max_integer_invoke, greatest_integer, extreme_integer, true)
EXTREME(reduce_min_integer_invoke, least_integer, extreme_integer, false)
EXTREME(reduce_any_invoke, greatest_bool, extreme_bool, true)
EXTREME(reduce_all_invoke, least_bool, extreme_bool, false)

/* ---- Prepare ---- */

static arn_status prepare_extreme(arn_setup *setup, uint32_t own, uint32_t all) {
    arn_reduce_params params;
    ARN_TRY(arn_check_reduction(setup, own, all, &params));
    ARN_TRY(arn_require_same_encoding(setup, &setup->outputs[0], &setup->inputs[0]));
    return arn_save_params(setup, &params, sizeof params);
}

ARN_BIND_PREPARE(extreme_real_prepare, prepare_extreme, ARN_F32, ARN_NUMBER_TYPES);
ARN_BIND_PREPARE(extreme_integer_prepare, prepare_extreme, ARN_INTEGER_TYPES, ARN_NUMBER_TYPES);
ARN_BIND_PREPARE(extreme_bool_prepare, prepare_extreme, ARN_TYPE_BIT(ARN_BOOL),
                 ARN_TYPE_BIT(ARN_BOOL));

/* Along neighbouring axes, it is a pool whose windows lie side by side in one row of pixels. */
static arn_status prepare_max_as_pool(arn_setup *setup, uint32_t type) {
    arn_reduce_params params;
    ARN_TRY(arn_check_reduction(setup, ARN_TYPE_BIT(type), ARN_NUMBER_TYPES, &params));
    ARN_TRY(arn_require_same_encoding(setup, &setup->outputs[0], &setup->inputs[0]));
    const uint32_t inner = arn_inner_length(setup, &params);
    if (inner == 0) {
        return ARN_DECLINED;
    }
    const int32_t windows = (int32_t)(arn_element_count(setup->outputs) / inner);
    const int32_t taps = (int32_t)params.count;
    arn_pool_params pool = {
        .window = {.batches = 1,
                   .y = {.inputs = 1, .outputs = 1, .taps = 1, .stride = 1, .dilation = 1},
                   .x = {.inputs = windows * taps,
                         .outputs = windows,
                         .taps = taps,
                         .stride = taps,
                         .dilation = 1}},
        .type = type,
        .channels = (int32_t)inner,
        .activation = {.low = -arn_bits_float(ARN_INFINITY_BITS)}};
    if (type != ARN_FLOAT32) {
        pool.activation.least = (int32_t)arn_type_min(type);
        pool.activation.most = (int32_t)arn_type_max(type);
    }
    return arn_save_max_pool(setup, &pool);
}

ARN_BIND_PREPARE(reduce_max_s8x4_prepare, prepare_max_as_pool, ARN_INT8);
ARN_BIND_PREPARE(reduce_max_s16x2_prepare, prepare_max_as_pool, ARN_INT16);
ARN_BIND_PREPARE(reduce_max_f32x4_prepare, prepare_max_as_pool, ARN_FLOAT32);

ARN_KERNEL(REDUCE_MAX, reference, 1, extreme_real_prepare, reduce_max_invoke);
ARN_KERNEL(REDUCE_MIN, reference, 1, extreme_real_prepare, reduce_min_invoke);
ARN_KERNEL(REDUCE_MAX, reference_integer, 1, extreme_integer_prepare, reduce_max_integer_invoke);
ARN_KERNEL(REDUCE_MIN, reference_integer, 1, extreme_integer_prepare, reduce_min_integer_invoke);
ARN_KERNEL(REDUCE_ANY, reference, 1, extreme_bool_prepare, reduce_any_invoke);
ARN_KERNEL(REDUCE_ALL, reference, 1, extreme_bool_prepare, reduce_all_invoke);
ARN_KERNEL(REDUCE_MAX, s8x4, 1, reduce_max_s8x4_prepare, arn_max_s8x4_invoke);
ARN_KERNEL(REDUCE_MAX, s16x2, 1, reduce_max_s16x2_prepare, arn_max_s16x2_invoke);
ARN_KERNEL(REDUCE_MAX, f32x4, 1, reduce_max_f32x4_prepare, arn_max_f32x4_invoke);
