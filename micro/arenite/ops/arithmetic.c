/* ADD, SUB and MUL, with broadcasting, for float32, int32 and int64. Integers wrap. */
#include "arenite/arch/scalar.h"
#include "arenite/ops.h"

arn_status arn_arithmetic_prepare(arn_setup *setup) {
    ARN_TRY(arn_require_operands(setup, 2, 0, 1));
    const arn_tensor *a = &setup->inputs[0];
    ARN_TRY(arn_require_type(setup, a, ARN_TYPE_BIT(ARN_FLOAT32) | ARN_INDEX_TYPES));
    ARN_TRY(arn_require_same_type(setup, &setup->inputs[1], a));
    ARN_TRY(arn_require_same_type(setup, &setup->outputs[0], a));
    arn_arithmetic_params params = {.type = a->type};
    ARN_TRY(arn_require_activation(setup, 0, &params.activation));
    ARN_TRY(arn_broadcast(setup, &params.walk));
    return arn_save_params(setup, &params, sizeof params);
}

#define APPLY(sign, a, b) ((sign) == '+' ? (a) + (b) : (sign) == '-' ? (a) - (b) : (a) * (b))

static int64_t activate_integer(int64_t value, arn_activation range) {
    return arn_clamp(value, range.low < -1 ? INT64_MIN : (int32_t)range.low,
                     range.high > 6 ? INT64_MAX : (int32_t)range.high);
}

ARN_INLINE arn_status combine(const arn_call *call, char sign) {
    const arn_arithmetic_params *params = arn_call_params(call);
    const arn_walk *walk = &params->walk;
    const void *a = arn_call_input(call, 0), *b = arn_call_input(call, 1);
    void *out = arn_call_output(call, 0);
    for (uint32_t row = 0, k = 0; row < walk->rows; row++) {
        int32_t i = arn_walk_row(walk, row, 0), j = arn_walk_row(walk, row, 1);
        for (const uint32_t end = k + walk->lengths[0]; k < end;
             k++, i += walk->strides[0][0], j += walk->strides[1][0]) {
            if (params->type == ARN_FLOAT32) {
                const float x = ((const arn_f32 *)a)[i], y = ((const arn_f32 *)b)[j];
                ((arn_f32 *)out)[k] = arn_activate(APPLY(sign, x, y), params->activation);
            } else if (params->type == ARN_INT32) {
                const uint32_t x = ((const arn_word *)a)[i], y = ((const arn_word *)b)[j];
                ((arn_i32 *)out)[k] =
                    (int32_t)activate_integer((int32_t)APPLY(sign, x, y), params->activation);
            } else {
                const uint64_t x = (uint64_t)((const arn_i64 *)a)[i],
                               y = (uint64_t)((const arn_i64 *)b)[j];
                ((arn_i64 *)out)[k] =
                    activate_integer((int64_t)APPLY(sign, x, y), params->activation);
            }
        }
    }
    return ARN_OK;
}

static arn_status add_invoke(const arn_call *call) {
    return combine(call, '+');
}

static arn_status sub_invoke(const arn_call *call) {
    return combine(call, '-');
}

static arn_status mul_invoke(const arn_call *call) {
    return combine(call, '*');
}

ARN_KERNEL(ADD, reference, 1, arn_arithmetic_prepare, add_invoke);
ARN_KERNEL(SUB, reference, 1, arn_arithmetic_prepare, sub_invoke);
ARN_KERNEL(MUL, reference, 1, arn_arithmetic_prepare, mul_invoke);
