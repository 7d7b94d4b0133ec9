/* A variant of ADD for float32 tensors of one shape, which need no broadcasting. */
#include "arenite/ops.h"

static arn_status flat_prepare(arn_setup *setup) {
    ARN_TRY(arn_add_prepare(setup)); /* every check, and the parameter block */
    const arn_tensor *a = &setup->inputs[0], *b = &setup->inputs[1];
    const uint32_t bytes = setup->outputs[0].bytes;
    return a->type == ARN_FLOAT32 && a->bytes == bytes && b->bytes == bytes ? ARN_OK : ARN_DECLINED;
}

static arn_status flat_invoke(const arn_call *call) {
    const arn_arithmetic_params *params = arn_call_params(call);
    const float *a = arn_call_input(call, 0), *b = arn_call_input(call, 1);
    float *sum = arn_call_output(call, 0);
    const uint32_t count = params->walk.rows * params->walk.lengths[0];
    arn_log(call, "adding %u elements", (unsigned)count);
    for (uint32_t i = 0; i < count; i++) {
        sum[i] = arn_activate(a[i] + b[i], params->activation);
    }
    return ARN_OK;
}

ARN_KERNEL(ADD, flat, 1, flat_prepare, flat_invoke);
