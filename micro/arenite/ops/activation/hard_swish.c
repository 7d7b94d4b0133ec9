/* HARD_SWISH: x times a gate, which rises from 0 at x = -3 to 1 at x = 3. */
#include "arenite/ops/elementwise/lookup_table.h"
#include "arenite/ops/elementwise/runs.h"

enum {
    FINE_BITS = 7 /* by which an 8-bit input is shifted up, to fill an int16 */
};

typedef struct {
    uint32_t count, type;
    int32_t input_zero_point, output_zero_point;
    /* From the shifted input to the output's scale, and to one in which 3 is 2^15. Their mantissas
     * have 15 bits. */
    arn_multiplier to_output, to_gate;
} swish_params;

/* An int16 times 2^shift: saturated to an int16, or rounded with ties away from zero. */
ARN_INLINE int32_t shift_int16(int32_t x, int32_t shift) {
    if (shift < 0) {
        const int32_t half = 1 << ~shift; /* ~shift is -shift - 1 */
        return (x + half - (x < 0)) >> -shift;
    }
    return ARN_SATURATE(x * (1 << (shift < 16 ? shift : 16)), 16);
}

/* The product of two numbers with 15 bits of fraction, ties up. */
static int32_t q15_product(int32_t a, int32_t b) {
    return (a * b + (1 << 14)) >> 15;
}

/* In TensorFlow Lite's 16-bit steps. All but the last bit of a left shift comes before the product,
 * so that what saturates there would saturate anyway. */
static int32_t fixed_swish(const swish_params *params, int32_t code) {
    const int32_t x = (code - params->input_zero_point) * (1 << FINE_BITS);
    const int32_t shift = params->to_gate.shift, early = shift > 0 ? shift - 1 : 0;
    const int32_t ramp =
        shift_int16(q15_product(shift_int16(x, early), params->to_gate.mantissa), shift - early);
    const int32_t gate = (ramp + (1 << 15)) >> 1;
    const int32_t gated = gate * q15_product(x, params->to_output.mantissa) / (1 << 15);
    return shift_int16(gated, params->to_output.shift) + params->output_zero_point;
}

static void hard_swish(const void *checked, const void *input, void *output) {
    const swish_params *params = checked;
    const int32_t least = params->type == ARN_INT8 ? INT8_MIN : 0;
    const int32_t code = fixed_swish(params, arn_load_int(input, 0, params->type));
    *(uint8_t *)output = (uint8_t)arn_clamp32(code, least, least + 255);
}

static arn_status swish_invoke(const arn_call *call) {
    const swish_params *params = arn_call_params(call);
    if (params->type != ARN_FLOAT32) {
        return arn_apply_to_each(call, hard_swish, params, params->count);
    }
    ARN_EACH_REAL(arn_whole_run(call, params->count), 8,
                  x * arn_clamp_to_unit((x + 3) * (1.0f / 6)));
    return ARN_OK;
}

/* ---- Prepare ---- */

/* LiteRT divides in float32 for uint8, and TensorFlow Lite Micro in double for int8. */
static double swish_ratio(const arn_setup *setup, float from, float to) {
    return arn_is_unsigned(setup) ? (double)(from / to) : (double)from / (double)to;
}

static arn_status check_swish(arn_setup *setup, swish_params *params) {
    ARN_TRY(arn_require_real_function(setup, ARN_NETWORK_TYPES, ARN_NETWORK_TYPES));
    const arn_tensor *input = &setup->inputs[0], *output = &setup->outputs[0];
    *params = (swish_params){.count = arn_element_count(input), .type = input->type};
    if (input->type != ARN_FLOAT32) {
        const float fine = input->scales[0] / (1 << FINE_BITS);
        params->input_zero_point = (int32_t)input->zero_points[0];
        params->output_zero_point = (int32_t)output->zero_points[0];
        ARN_TRY(arn_require_multiplier(setup, swish_ratio(setup, fine, output->scales[0]),
                                       &params->to_output));
        params->to_output.mantissa = arn_short_mantissa(params->to_output);
        params->to_gate = arn_multiplier_of(swish_ratio(setup, fine, 3.0f / 32768));
        params->to_gate.mantissa = arn_short_mantissa(params->to_gate);
    }
    setup->traits = ARN_SAME_AS_INT8;
    return arn_map_elements(setup);
}

static arn_status swish_prepare(arn_setup *setup) {
    swish_params params;
    ARN_TRY(check_swish(setup, &params));
    return arn_save_params(setup, &params, sizeof params);
}

static arn_status swish_table_prepare(arn_setup *setup) {
    swish_params params;
    ARN_TRY(check_swish(setup, &params));
    return arn_lookup_prepare(setup, ARN_COSTLY_ENTRIES, hard_swish, &params);
}

ARN_KERNEL(HARD_SWISH, reference, 1, swish_prepare, swish_invoke);
ARN_KERNEL(HARD_SWISH, table, 1, swish_table_prepare, arn_lookup_invoke);
