/* DEQUANTIZE: from int8, uint8, int16 or float16 to float32. quantize_per_channel.c has the kernel
 * for int4, and for an input with several scales. */
#include "arenite/math/elements.h"
#include "arenite/ops/elementwise/lookup_table.h"
#include "arenite/ops/elementwise/runs.h"
#include "arenite/prepare/counts.h"

/* ---- reference ---- */

static void dequantize_element(const void *checked, const void *input, void *output) {
    const arn_dequantize_params *params = checked;
    const int32_t steps = arn_load_int(input, 0, params->input_type) - params->zero_point;
    *(arn_f32 *)output = (float)((double)params->scale * steps);
}

static arn_status dequantize_reference_invoke(const arn_call *call) {
    const arn_dequantize_params *params = arn_call_params(call);
    const uint8_t *in = arn_call_input(call, 0);
    arn_f32 *out = arn_call_output(call, 0);
    for (uint32_t i = 0; i < params->count; i++) {
        dequantize_element(params, &in[i * arn_type_bytes(params->input_type)], &out[i]);
    }
    return ARN_OK;
}

/* ---- reference_float16 ---- */

static arn_status dequantize_float16_invoke(const arn_call *call) {
    const arn_dequantize_params *params = arn_call_params(call);
    const void *in = arn_call_input(call, 0);
    arn_f32 *out = arn_call_output(call, 0);
    for (uint32_t i = 0; i < params->count; i++) {
        out[i] = arn_load_half(in, i);
    }
    return ARN_OK;
}

/* ---- tuned: in single precision ----
 *
 * A 24-bit scale times a 17-bit integer is exact in a double, so the reference rounds only once,
 * and a float product gives the same bits. */

ARN_INLINE float real_of_code(const arn_dequantize_params *params, int32_t code) {
    return params->scale * (float)(code - params->zero_point);
}

static arn_status dequantize_tuned_invoke(const arn_call *call) {
    const arn_dequantize_params params = *(const arn_dequantize_params *)arn_call_params(call);
    const arn_run run = arn_whole_run(call, params.count);
    if (params.input_type == ARN_INT16) {
        ARN_EACH(run, arn_i16, int32_t, arn_f32, 4, real_of_code(&params, x));
    } else if (params.input_type == ARN_INT8) {
        ARN_EACH(run, int8_t, int32_t, arn_f32, 4, real_of_code(&params, x));
    } else {
        ARN_EACH(run, uint8_t, int32_t, arn_f32, 1, real_of_code(&params, x));
    }
    return ARN_OK;
}

/* ---- Prepare ---- */

static arn_status check_dequantize(arn_setup *setup, arn_dequantize_params *params) {
    const uint32_t others = ARN_TYPE_BIT(ARN_FLOAT16) | ARN_TYPE_BIT(ARN_INT4);
    ARN_TRY(arn_require_one_input(setup, ARN_NARROW_TYPES, ARN_NARROW_TYPES | others));
    const arn_tensor *input = &setup->inputs[0];
    if (input->channels > 1) {
        return ARN_DECLINED;
    }
    ARN_TRY(arn_require_type(setup, &setup->outputs[0], ARN_F32));
    ARN_TRY(arn_require_quantized(setup, input));
    *params = (arn_dequantize_params){
        .count = arn_element_count(input),
        .input_type = input->type,
        .zero_point = (int32_t)input->zero_points[0],
        .scale = input->scales[0],
    };
    setup->traits = ARN_ELEMENTWISE | ARN_SAME_AS_INT8;
    return arn_keep_shape(setup);
}

arn_status arn_dequantize_prepare(arn_setup *setup) {
    arn_dequantize_params checked;
    ARN_TRY(check_dequantize(setup, &checked));
    return arn_save_params(setup, &checked, sizeof checked);
}

static arn_status dequantize_float16_prepare(arn_setup *setup) {
    const arn_tensor *input = arn_optional_input(setup, 0);
    if (input == NULL || input->type != ARN_FLOAT16) {
        return ARN_DECLINED;
    }
    ARN_TRY(arn_require_operands(setup, 1, 0, 1));
    ARN_TRY(arn_require_type(setup, &setup->outputs[0], ARN_F32));
    ARN_TRY(arn_map_elements(setup));
    const arn_dequantize_params params = {.count = arn_element_count(input),
                                          .input_type = ARN_FLOAT16};
    return arn_save_params(setup, &params, sizeof params);
}

static arn_status dequantize_table_prepare(arn_setup *setup) {
    arn_dequantize_params params;
    ARN_TRY(check_dequantize(setup, &params));
    return arn_lookup_prepare(setup, ARN_CHEAP_ENTRIES, dequantize_element, &params);
}

static arn_status dequantize_tuned_prepare(arn_setup *setup) {
    ARN_TRY(arn_dequantize_prepare(setup));
    arn_allow_overlap(setup, 0);
    arn_count_loop(setup, setup->inputs[0].type == ARN_UINT8 ? "dequantize_uint8" : "dequantize", 1,
                   arn_element_count(&setup->inputs[0]));
    return ARN_OK;
}

ARN_KERNEL(DEQUANTIZE, reference, 1, arn_dequantize_prepare, dequantize_reference_invoke);
ARN_KERNEL(DEQUANTIZE, reference_float16, 1, dequantize_float16_prepare, dequantize_float16_invoke);
ARN_KERNEL(DEQUANTIZE, table, 1, dequantize_table_prepare, arn_lookup_invoke);
ARN_KERNEL(DEQUANTIZE, tuned, 1, dequantize_tuned_prepare, dequantize_tuned_invoke);
