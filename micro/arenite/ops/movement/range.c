/* RANGE: from the start up to, but not including, the limit. */
#include "arenite/math/elements.h"
#include "arenite/prepare/network.h"

enum {
    RANGE_START,
    RANGE_LIMIT,
    RANGE_DELTA
};

typedef struct {
    uint32_t count, type;
} range_params;

static arn_status range_invoke(const arn_call *call) {
    const range_params *params = arn_call_params(call);
    const int64_t delta = arn_load_integer(arn_call_input(call, RANGE_DELTA), 0, params->type);
    int64_t value = arn_load_integer(arn_call_input(call, RANGE_START), 0, params->type);
    for (uint32_t i = 0; i < params->count; i++) {
        value += i > 0 ? delta : 0; /* a step past the last element could overflow */
        arn_store_index(arn_call_output(call, 0), i, params->type, value);
    }
    return ARN_OK;
}

/* Each element is the rounded sum of the one before and the delta, as in LiteRT. */
static arn_status real_range_invoke(const arn_call *call) {
    const range_params *params = arn_call_params(call);
    const float delta = *(const arn_f32 *)arn_call_input(call, RANGE_DELTA);
    float value = *(const arn_f32 *)arn_call_input(call, RANGE_START);
    arn_f32 *out = arn_call_output(call, 0);
    for (uint32_t i = 0; i < params->count; i++, value += delta) {
        out[i] = value;
    }
    return ARN_OK;
}

/* ---- Prepare ---- */

/* Refuses a delta of 0, or one that leads away from the limit. `direction` is the sign that the
 * limit calls for, or 0 if either will do. */
static arn_status require_delta(arn_setup *setup, int64_t delta, int32_t direction) {
    const bool down = direction != 0 ? direction < 0 : delta < 0;
    return arn_require_within(setup, &setup->inputs[RANGE_DELTA], 0, delta, down ? INT64_MIN : 1,
                              down ? -1 : INT64_MAX);
}

static arn_status count_integers(arn_setup *setup, int64_t *count) {
    const int64_t start = arn_constant_int(&setup->inputs[RANGE_START], 0);
    const int64_t limit = arn_constant_int(&setup->inputs[RANGE_LIMIT], 0);
    const int64_t delta = arn_constant_int(&setup->inputs[RANGE_DELTA], 0);
    ARN_TRY(require_delta(setup, delta, (limit > start) - (limit < start)));
    const uint64_t rise = (uint64_t)limit - (uint64_t)start;
    const uint64_t distance = delta > 0 ? rise : 0 - rise;
    const uint64_t step = delta > 0 ? (uint64_t)delta : 0 - (uint64_t)delta;
    const uint64_t steps = distance > 0 ? (distance - 1) / step + 1 : 0;
    *count = steps < INT32_MAX ? (int64_t)steps : INT32_MAX;
    return ARN_OK;
}

/* A quotient that is infinite or NaN gives a count that arn_set_shape refuses. */
static arn_status count_reals(arn_setup *setup, int64_t *count) {
    const float start = *(const arn_f32 *)setup->inputs[RANGE_START].data;
    const float limit = *(const arn_f32 *)setup->inputs[RANGE_LIMIT].data;
    const float delta = *(const arn_f32 *)setup->inputs[RANGE_DELTA].data;
    ARN_TRY(require_delta(setup, (delta > 0) - (delta < 0), (limit > start) - (limit < start)));
    const float steps = (limit - start) / delta;
    const int32_t whole = steps < 0x1p30f ? (int32_t)steps : INT32_MAX;
    *count = steps > (float)whole ? (int64_t)whole + 1 : whole;
    return ARN_OK;
}

static arn_status prepare_range(arn_setup *setup, bool real) {
    ARN_TRY(arn_require_operands(setup, 3, 0, 1));
    const arn_tensor *start = &setup->inputs[RANGE_START];
    ARN_TRY(arn_require_kernel_type(setup, real ? ARN_F32 : ARN_INDEX_TYPES,
                                    ARN_F32 | ARN_INDEX_TYPES));
    ARN_TRY(arn_require_same_type(setup, &setup->inputs[RANGE_LIMIT], start));
    ARN_TRY(arn_require_same_type(setup, &setup->inputs[RANGE_DELTA], start));
    ARN_TRY(arn_require_same_type(setup, &setup->outputs[0], start));
    for (uint32_t i = RANGE_START; i <= RANGE_DELTA; i++) {
        ARN_TRY(arn_require_count(setup, &setup->inputs[i], 1));
        ARN_TRY(arn_require_constant(setup, &setup->inputs[i]));
    }
    setup->absorbed = 1u << RANGE_LIMIT;
    int64_t count = 0;
    ARN_TRY(real ? count_reals(setup, &count) : count_integers(setup, &count));
    ARN_TRY(arn_set_shape(setup, &setup->outputs[0], 1, &count));
    const range_params params = {(uint32_t)count, start->type};
    return arn_save_params(setup, &params, sizeof params);
}

ARN_BIND_PREPARE(range_prepare, prepare_range, false);
ARN_BIND_PREPARE(real_range_prepare, prepare_range, true);

ARN_KERNEL(RANGE, reference, 1, range_prepare, range_invoke);
ARN_KERNEL(RANGE, reference_float32, 1, real_range_prepare, real_range_invoke);
