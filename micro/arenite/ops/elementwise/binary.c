#include "arenite/ops/elementwise/binary.h"

arn_status arn_combine_quantized(const arn_call *call, uint32_t second_type,
                                 arn_quantized_pair *function) {
    const arn_arithmetic_params *params = arn_call_params(call);
    const void *a = arn_call_input(call, 0), *b = arn_call_input(call, 1);
    void *out = arn_call_output(call, 0);
    ARN_FOR_EACH(&params->walk, k, i, j) {
        const int32_t x = arn_load_int(a, i, params->type) - params->zero_points[0];
        const int32_t y = arn_load_int(b, j, second_type) - params->zero_points[1];
        const int64_t code = function(params, x, y) + params->zero_points[2];
        arn_store_int(out, k, params->type,
                      (int32_t)arn_clamp(code, params->activation.least, params->activation.most));
    }
    return ARN_OK;
}

/* ---- Prepare ---- */

arn_status arn_start_binary(arn_setup *setup, uint32_t own, uint32_t all,
                            arn_arithmetic_params *params) {
    ARN_TRY(arn_require_operands(setup, 2, 0, 1));
    ARN_TRY(arn_require_kernel_type(setup, own, all));
    const arn_tensor *first = &setup->inputs[0];
    ARN_TRY(arn_require_same_type(setup, &setup->inputs[1], first));
    *params = (arn_arithmetic_params){.type = first->type};
    return arn_require_same_type(setup, &setup->outputs[0], first);
}

arn_status arn_binary_scales(arn_setup *setup, arn_arithmetic_params *params, float scales[3]) {
    for (unsigned i = 0; i < 3; i++) {
        const arn_tensor *tensor = i < 2 ? &setup->inputs[i] : &setup->outputs[0];
        const bool all_zeros = i < 2 && tensor->data != NULL && tensor->channels == 1 &&
                               arn_float_bits(tensor->scales[0]) == 0 &&
                               tensor->zero_points[0] == 0;
        if (!all_zeros) {
            ARN_TRY(arn_require_quantized(setup, tensor));
        }
        scales[i] = tensor->scales[0];
        params->zero_points[i] = (int32_t)tensor->zero_points[0];
    }
    params->activation = arn_activation_of(ARN_NO_ACTIVATION, &setup->outputs[0]);
    return ARN_OK;
}

double arn_common_scale(arn_arithmetic_params *params, const float scales[2]) {
    const double common = 2 * (double)(scales[0] > scales[1] ? scales[0] : scales[1]);
    for (unsigned i = 0; i < 2; i++) {
        params->multipliers[i] = arn_multiplier_of(common > 0 ? (double)scales[i] / common : 0);
    }
    return common;
}

arn_status arn_finish_binary(arn_setup *setup, arn_arithmetic_params *params, size_t bytes) {
    setup->traits |= ARN_ELEMENTWISE;
    ARN_TRY(arn_broadcast(setup, &params->walk));
    if (setup->inputs[0].bytes == setup->outputs[0].bytes) {
        arn_allow_overlap(setup, 0);
    }
    return arn_save_params(setup, params, bytes);
}
