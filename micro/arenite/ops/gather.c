/* GATHER: the input and the indices, with the options axis and batch_dims. */
#include "arenite/arch/scalar.h"
#include "arenite/ops.h"
#include "arenite/prepare/built_in.h"

arn_status arn_gather_prepare(arn_setup *setup) {
    ARN_TRY(arn_require_operands(setup, 2, 0, 1));
    const arn_tensor *input = &setup->inputs[0], *indices = &setup->inputs[1];
    ARN_TRY(arn_require_type(setup, indices, ARN_INDEX_TYPES | ARN_TYPE_BIT(ARN_INT16)));
    ARN_TRY(arn_require_movable(setup, &setup->outputs[0], input));
    uint32_t axis = 0, rank = 0;
    ARN_TRY(arn_require_axis(setup, NULL, arn_option(setup, 0), input->rank, &axis));
    const int64_t given = arn_option(setup, 1), shared = given < 0 ? given + indices->rank : given;
    ARN_TRY(arn_require_within(setup, NULL, -1, shared, 0,
                               axis < indices->rank ? axis : indices->rank));
    const uint32_t batch_rank = (uint32_t)shared;

    int64_t dims[2 * ARN_MAX_RANK] = {0};
    for (uint32_t i = 0; i < input->rank; i++) {
        if (i < batch_rank && indices->dims[i] != input->dims[i]) {
            return arn_refuse(setup, ARN_SHAPE_MISMATCH, indices, (int32_t)i, indices->dims[i],
                              input->dims[i]);
        }
        for (uint32_t j = batch_rank; i == axis && j < indices->rank; j++) {
            dims[rank++] = indices->dims[j];
        }
        dims[rank] = input->dims[i];
        rank += i != axis;
    }
    ARN_TRY(arn_set_shape(setup, &setup->outputs[0], rank, dims));
    const arn_gather_params params = {
        .batches = arn_span_of(input, 0, batch_rank),
        .outer = arn_span_of(input, batch_rank, axis),
        .length = (uint32_t)input->dims[axis],
        .inner_bytes = arn_span_of(input, axis + 1, input->rank) * arn_type_bytes(input->type),
        .indices = arn_span_of(indices, batch_rank, indices->rank),
        .index_type = indices->type,
    };
    return arn_save_params(setup, &params, sizeof params);
}

static arn_status gather_invoke(const arn_call *call) {
    const arn_gather_params *params = arn_call_params(call);
    const uint8_t *in = arn_call_input(call, 0);
    const void *indices = arn_call_input(call, 1);
    uint8_t *out = arn_call_output(call, 0);
    for (uint32_t block = 0; block < params->batches * params->outer; block++) {
        const uint32_t first = block / params->outer * params->indices;
        for (uint32_t i = first; i < first + params->indices; i++, out += params->inner_bytes) {
            const int64_t index = params->index_type == ARN_INT64
                                      ? ((const arn_i64 *)indices)[i]
                                      : arn_load_int(indices, i, params->index_type);
            if (index < 0 || index >= params->length) {
                return arn_call_fail(call, ARN_OUT_OF_RANGE, index,
                                     index < 0 ? 0 : (int64_t)params->length - 1);
            }
            arn_copy(out,
                     in + (block * params->length + (uint32_t)index) * (size_t)params->inner_bytes,
                     params->inner_bytes);
        }
    }
    return ARN_OK;
}

ARN_KERNEL(GATHER, reference, 1, arn_gather_prepare, gather_invoke);
