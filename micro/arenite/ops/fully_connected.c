/* FULLY_CONNECTED for float32: the input, weights[units][depth] and an optional bias. */
#include "arenite/arch/scalar.h"
#include "arenite/ops.h"

enum {
    ACTIVATION,
    WEIGHTS_FORMAT,
    KEEP_NUM_DIMS
};

arn_status arn_fully_connected_prepare(arn_setup *setup) {
    ARN_TRY(arn_require_operands(setup, 2, 1, 1));
    const arn_tensor *input = &setup->inputs[0], *weights = &setup->inputs[1],
                     *bias = arn_optional_input(setup, 2);
    const arn_tensor *const all[] = {input, weights, bias != NULL ? bias : input,
                                     &setup->outputs[0]};
    for (unsigned i = 0; i < 4; i++) {
        ARN_TRY(arn_require_type(setup, all[i], ARN_TYPE_BIT(ARN_FLOAT32)));
    }
    arn_fully_connected_params params = {.has_bias = bias != NULL};
    ARN_TRY(arn_require_activation(setup, ACTIVATION, &params.activation));
    if (arn_option(setup, WEIGHTS_FORMAT) != 0) {
        return arn_refuse(setup, ARN_UNSUPPORTED_OPTION, NULL, WEIGHTS_FORMAT,
                          arn_option(setup, WEIGHTS_FORMAT), 0);
    }
    if (weights->rank != 2) {
        return arn_refuse(setup, ARN_RANK_MISMATCH, weights, -1, weights->rank, 2);
    }
    params.units = (uint32_t)weights->dims[0];
    params.depth = (uint32_t)weights->dims[1];
    if (params.depth == 0 || arn_element_count(input) % params.depth != 0) {
        return arn_refuse(setup, ARN_INDIVISIBLE, input, -1, arn_element_count(input),
                          params.depth);
    }
    if (bias != NULL && arn_element_count(bias) != params.units) {
        return arn_refuse(setup, ARN_ELEMENT_COUNT, bias, -1, arn_element_count(bias),
                          params.units);
    }
    params.batches = arn_element_count(input) / params.depth;
    int64_t dims[ARN_MAX_RANK] = {params.batches};
    uint32_t rank = 2;
    if (arn_option(setup, KEEP_NUM_DIMS)) {
        rank = input->rank > 0 ? input->rank : 1;
        for (uint32_t axis = 0; axis < rank; axis++) {
            dims[axis] = axis + 1 < rank ? input->dims[axis] : (int64_t)params.depth;
        }
        ARN_TRY(arn_require_shape(setup, input, rank, dims));
    }
    dims[rank - 1] = params.units;
    ARN_TRY(arn_set_shape(setup, &setup->outputs[0], rank, dims));
    return arn_save_params(setup, &params, sizeof params);
}

static arn_status fully_connected_invoke(const arn_call *call) {
    const arn_fully_connected_params *params = arn_call_params(call);
    const arn_f32 *in = arn_call_input(call, 0),
                  *bias = params->has_bias ? arn_call_input(call, 2) : NULL;
    arn_f32 *out = arn_call_output(call, 0);
    for (uint32_t batch = 0; batch < params->batches; batch++, in += params->depth) {
        const arn_f32 *weights = arn_call_input(call, 1);
        for (uint32_t unit = 0; unit < params->units; unit++, weights += params->depth) {
            float sum = 0;
            for (uint32_t i = 0; i < params->depth; i++) {
                sum += in[i] * weights[i];
            }
            *out++ = arn_activate(sum + (bias != NULL ? bias[unit] : 0), params->activation);
        }
    }
    return ARN_OK;
}

ARN_KERNEL(FULLY_CONNECTED, reference, 1, arn_fully_connected_prepare, fully_connected_invoke);
