/* SHAPE, as int32 or int64. The compiler folds it away unless its input is dynamic. */
#include "arenite/arch/scalar.h"
#include "arenite/ops.h"

arn_status arn_shape_prepare(arn_setup *setup) {
    ARN_TRY(arn_require_operands(setup, 1, 0, 1));
    const arn_tensor *input = &setup->inputs[0];
    arn_tensor *output = &setup->outputs[0];
    ARN_TRY(arn_require_type(setup, output, ARN_INDEX_TYPES));
    ARN_TRY(arn_set_shape(setup, output, 1, (const int64_t[]){input->rank}));
    setup->absorbed = 1;
    arn_shape_params params = {.bytes = output->bytes};
    for (uint32_t axis = 0; axis < input->rank; axis++) {
        params.words[output->type == ARN_INT64 ? 2 * axis : axis] = input->dims[axis];
    }
    return arn_save_params(setup, &params, sizeof params);
}

static arn_status shape_invoke(const arn_call *call) {
    const arn_shape_params *params = arn_call_params(call);
    arn_copy(arn_call_output(call, 0), params->words, params->bytes);
    return ARN_OK;
}

ARN_KERNEL(SHAPE, reference, 1, arn_shape_prepare, shape_invoke);
