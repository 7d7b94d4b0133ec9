/* ARG_MAX: the input and one axis, which the output lacks. Ties go to the lower index. */
#include "arenite/arch/scalar.h"
#include "arenite/math/walk.h"
#include "arenite/prepare/built_in.h"

typedef struct {
    uint32_t outer, length, inner; /* the input, around the axis */
    uint32_t type, index_type;
} arg_params;

static arn_status arg_prepare(arn_setup *setup) {
    ARN_TRY(arn_require_operands(setup, 2, 0, 1));
    const arn_tensor *input = &setup->inputs[0], *where = &setup->inputs[1];
    arn_tensor *output = &setup->outputs[0];
    ARN_TRY(arn_require_type(
        setup, input, ARN_TYPE_BIT(ARN_FLOAT32) | (ARN_INTEGER_TYPES & ~ARN_TYPE_BIT(ARN_INT64))));
    ARN_TRY(arn_require_type(setup, output, ARN_INDEX_TYPES));
    ARN_TRY(arn_absorb_indices(setup, 0));
    ARN_TRY(arn_require_count(setup, where, 1));
    uint32_t axis = 0;
    ARN_TRY(arn_require_axis(setup, where, arn_constant_int(where, 0), input->rank, &axis));
    if (input->dims[axis] == 0) {
        return arn_refuse(setup, ARN_SHAPE_MISMATCH, input, (int32_t)axis, 0, 1);
    }
    int64_t dims[ARN_MAX_RANK] = {0};
    for (uint32_t i = 0; i + 1 < input->rank; i++) {
        dims[i] = input->dims[i + (i >= axis)];
    }
    ARN_TRY(arn_suggest_shape(setup, output, input->rank - 1, dims));
    const arg_params params = {
        .outer = arn_span_of(input, 0, axis),
        .length = (uint32_t)input->dims[axis],
        .inner = arn_span_of(input, axis + 1, input->rank),
        .type = input->type,
        .index_type = output->type,
    };
    return arn_save_params(setup, &params, sizeof params);
}

static bool is_greater(const void *data, uint32_t i, uint32_t j, uint32_t type) {
    return type == ARN_FLOAT32 ? ((const arn_f32 *)data)[i] > ((const arn_f32 *)data)[j]
                               : arn_load_int(data, i, type) > arn_load_int(data, j, type);
}

static arn_status arg_max_invoke(const arn_call *call) {
    const arg_params *params = arn_call_params(call);
    const void *in = arn_call_input(call, 0);
    void *out = arn_call_output(call, 0);
    for (uint32_t k = 0; k < params->outer * params->inner; k++) {
        const uint32_t first =
            k / params->inner * params->length * params->inner + k % params->inner;
        uint32_t best = 0;
        for (uint32_t i = 1; i < params->length; i++) {
            if (is_greater(in, first + i * params->inner, first + best * params->inner,
                           params->type)) {
                best = i;
            }
        }
        if (params->index_type == ARN_INT64) {
            ((arn_i64 *)out)[k] = best;
        } else {
            ((arn_word *)out)[k] = best;
        }
    }
    return ARN_OK;
}

ARN_KERNEL(ARG_MAX, reference, 1, arg_prepare, arg_max_invoke);
