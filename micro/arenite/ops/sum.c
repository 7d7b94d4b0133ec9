/* SUM for float32, int32 and int64: the input and the axes, with the option keep_dims. Integers
 * wrap. */
#include "arenite/arch/scalar.h"
#include "arenite/ops.h"

arn_status arn_sum_prepare(arn_setup *setup) {
    ARN_TRY(arn_require_operands(setup, 2, 0, 1));
    const arn_tensor *input = &setup->inputs[0], *axes = &setup->inputs[1];
    ARN_TRY(arn_require_type(setup, input, ARN_TYPE_BIT(ARN_FLOAT32) | ARN_INDEX_TYPES));
    ARN_TRY(arn_require_type(setup, axes, ARN_INDEX_TYPES));
    ARN_TRY(arn_require_same_type(setup, &setup->outputs[0], input));
    ARN_TRY(arn_require_constant(setup, axes));
    setup->absorbed = 1u << 1;
    uint32_t summed = 0, rank = 0;
    for (uint32_t i = 0, axis = 0; input->rank > 0 && i < arn_element_count(axes); i++) {
        ARN_TRY(arn_require_axis(setup, axes, arn_constant_int(axes, i), input->rank, &axis));
        summed |= 1u << axis;
    }
    int64_t dims[ARN_MAX_RANK] = {0};
    for (uint32_t axis = 0; axis < input->rank; axis++) {
        dims[rank] = summed >> axis & 1 ? 1 : input->dims[axis];
        rank += !(summed >> axis & 1) || arn_option(setup, 0);
    }
    ARN_TRY(arn_set_shape(setup, &setup->outputs[0], rank, dims));
    arn_sum_params params = {arn_walk_start(), input->type, setup->outputs[0].bytes};
    int32_t stride = 1;
    for (uint32_t axis = input->rank; axis-- > 0;) {
        arn_walk_add(&params.walk, (uint32_t)input->dims[axis], summed >> axis & 1 ? 0 : stride, 0);
        stride *= summed >> axis & 1 ? 1 : input->dims[axis];
    }
    return arn_save_params(setup, &params, sizeof params);
}

static arn_status sum_invoke(const arn_call *call) {
    const arn_sum_params *params = arn_call_params(call);
    const arn_walk *walk = &params->walk;
    const void *in = arn_call_input(call, 0);
    void *out = arn_call_output(call, 0);
    for (uint32_t i = 0; i < params->output_bytes / 4; i++) {
        ((arn_word *)out)[i] = 0;
    }
    for (uint32_t row = 0, i = 0; row < walk->rows; row++) {
        int32_t to = arn_walk_row(walk, row, 0);
        for (const uint32_t end = i + walk->lengths[0]; i < end; i++, to += walk->strides[0][0]) {
            if (params->type == ARN_FLOAT32) {
                ((arn_f32 *)out)[to] += ((const arn_f32 *)in)[i];
            } else if (params->type == ARN_INT32) {
                ((arn_word *)out)[to] += ((const arn_word *)in)[i];
            } else {
                ((arn_i64 *)out)[to] =
                    (int64_t)((uint64_t)((arn_i64 *)out)[to] + (uint64_t)((const arn_i64 *)in)[i]);
            }
        }
    }
    return ARN_OK;
}

ARN_KERNEL(SUM, reference, 1, arn_sum_prepare, sum_invoke);
