/* SOFTMAX along the last axis, with the option beta. */
#include "arenite/ops/activation/softmax.h"

#include "arenite/ops/elementwise/runs.h"
#include "arenite/prepare/counts.h"

/* arn_exp_below, from the table if there is one. That ends with a 0, one step past the radius. */
ARN_INLINE uint32_t softmax_term(const arn_softmax_params *params, const arn_word *table,
                                 bool tabulated, uint32_t below) {
    const uint32_t last = (uint32_t)params->radius + 1;
    return tabulated ? table[below < last ? below : last]
                     : (uint32_t)arn_exp_below(params, (int32_t)below);
}

ARN_INLINE void quantized_softmax_row(const arn_softmax_params *params, const arn_word *table,
                                      bool tabulated, const uint8_t *in, uint8_t *out) {
    const uint32_t flip = params->type == ARN_INT8 ? 0x80 : 0;
    const uint8_t *end = in + params->depth, *at = in;
    uint32_t greatest = 0;
    do {
        const uint32_t code = *at++ ^ flip;
        greatest = code > greatest ? code : greatest;
    } while (at != end);
    /* Once the sum reaches 512, every share rounds to 0. So it may stop before it overflows. */
    const uint32_t one = 1u << (31 - ARN_SUM_BITS), half = 1u << (ARN_SUM_BITS - 1);
    uint32_t sum = 0;
    at = in;
    do {
        sum += (softmax_term(params, table, tabulated, greatest - (*at++ ^ flip)) + half) >>
               ARN_SUM_BITS;
    } while (at != end && sum < 1024 * one);
    const uint32_t length = arn_significant_bits(sum), bits = length - 1 - 8 + ARN_SUM_BITS;
    const int32_t reciprocal = arn_fixed_reciprocal((int32_t)(sum << (32 - length) & INT32_MAX));
    const int32_t twice = (int32_t)((uint32_t)reciprocal << 1);
    do {
        const uint32_t term = softmax_term(params, table, tabulated, greatest - (*in++ ^ flip));
        /* arn_fixed_product. If `twice` reads as negative, it is 2^32 too small. */
        const uint32_t share =
            (uint32_t)arn_add_high_product((int32_t)term & twice >> 31, (int32_t)term, twice);
        *out++ = (uint8_t)((uint32_t)ARN_SATURATE_UNSIGNED(
                               (int32_t)((share >> (bits - 2) >> 1) + 1) >> 1, 8) ^
                           flip);
    } while (in != end);
}

ARN_INLINE arn_status quantized_softmax(const arn_call *call, bool tabulated) {
    const arn_softmax_params params = *(const arn_softmax_params *)arn_call_params(call);
    const arn_word *table = tabulated ? arn_call_weights(call) : NULL;
    const uint8_t *in = arn_call_input(call, 0);
    uint8_t *out = arn_call_output(call, 0);
    for (uint32_t left = params.rows; left > 0; left--, in += params.depth, out += params.depth) {
        quantized_softmax_row(&params, table, tabulated, in, out);
    }
    return ARN_OK;
}

ARN_BIND_INVOKE(softmax_invoke, quantized_softmax, false);
ARN_BIND_INVOKE(softmax_table_invoke, quantized_softmax, true);

int32_t arn_exp_below(const arn_softmax_params *params, int32_t below) {
    if (below == 0 || below > params->radius) {
        return below == 0 ? INT32_MAX : 0;
    }
    return arn_fixed_exp((int32_t)arn_rescale(-below, params->multiplier), ARN_DIFFERENCE_BITS);
}

uint64_t arn_sum_exps(const arn_softmax_params *params, const void *row, int32_t *greatest) {
    *greatest = INT8_MIN;
    for (uint32_t i = 0; i < params->depth; i++) {
        const int32_t code = arn_load_int(row, i, params->type);
        *greatest = code > *greatest ? code : *greatest;
    }
    uint64_t sum = 0;
    for (uint32_t i = 0; i < params->depth; i++) {
        const int32_t term = arn_exp_below(params, *greatest - arn_load_int(row, i, params->type));
        sum += (uint32_t)arn_rounding_shift(term, ARN_SUM_BITS);
    }
    return sum;
}

/* ---- float32 ---- */

static arn_status softmax_float_invoke(const arn_call *call) {
    const arn_softmax_params params = *(const arn_softmax_params *)arn_call_params(call);
    const arn_f32 *in = arn_call_input(call, 0);
    arn_f32 *out = arn_call_output(call, 0);
    for (uint32_t left = params.rows; left > 0; left--, out += params.depth) {
        const float greatest = arn_greatest_real(in, params.depth);
        float sum = 0;
        for (arn_f32 *term = out; term != out + params.depth; term++) {
            const float x = (*in++ - greatest) * params.beta;
            *term = arn_exp(x);
            sum += *term;
        }
        const float inverse = 1 / sum;
        const arn_run terms = {.x = out, .y = out, .out = out, .count = params.depth};
        ARN_EACH_REAL(terms, 4, x * inverse);
    }
    return ARN_OK;
}

/* ---- Prepare ---- */

arn_status arn_require_beta(arn_setup *setup, float *beta) {
    *beta = arn_float_option(setup, ARN_OPTION_BETA);
    if (arn_float_bits(*beta) >= ARN_INFINITY_BITS) { /* infinite, NaN or negative */
        return arn_refuse(setup, ARN_UNSUPPORTED_OPTION, NULL, ARN_OPTION_BETA,
                          arn_int_option(setup, ARN_OPTION_BETA), 0);
    }
    return ARN_OK;
}

void arn_scale_differences(arn_softmax_params *params, float scale) {
    const int32_t unit = 1 << (31 - ARN_DIFFERENCE_BITS);
    const double real = (double)params->beta * (double)scale * unit;
    params->multiplier = arn_multiplier_of(real < INT32_MAX ? real : INT32_MAX);
    const int32_t shift = params->multiplier.shift, widest = 31 * unit;
    params->radius = arn_clamp32(shift > 0 ? widest >> shift : widest, 0, UINT8_MAX);
}

static arn_status check_softmax(arn_setup *setup, uint32_t own, arn_softmax_params *params) {
    ARN_TRY(arn_require_one_input(setup, own, ARN_SOFTMAX_TYPES));
    const arn_tensor *input = &setup->inputs[0];
    if (input->type == ARN_INT8) {
        ARN_TRY(arn_require_type(setup, &setup->outputs[0], ARN_I8 | ARN_I16));
        if (setup->outputs[0].type == ARN_INT16) {
            return ARN_DECLINED;
        }
    }
    ARN_TRY(arn_require_real_function(setup, ARN_NETWORK_TYPES, ARN_NETWORK_TYPES));
    *params = (arn_softmax_params){.type = input->type};
    ARN_TRY(arn_require_beta(setup, &params->beta));
    if (input->type != ARN_FLOAT32) {
        ARN_TRY(arn_require_output_encoding(setup, 1.0f / 256, arn_type_min(input->type)));
        arn_scale_differences(params, input->scales[0]);
    }
    setup->traits = ARN_SAME_AS_INT8;
    return arn_map_rows(setup, &params->rows, &params->depth);
}

static arn_status prepare_softmax(arn_setup *setup, uint32_t own) {
    arn_softmax_params params;
    ARN_TRY(check_softmax(setup, own, &params));
    return arn_save_params(setup, &params, sizeof params);
}

arn_status arn_softmax_prepare(arn_setup *setup) {
    return prepare_softmax(setup, ARN_NETWORK_TYPES);
}

ARN_BIND_PREPARE(softmax_8bit_prepare, prepare_softmax, ARN_I8 | ARN_U8);
ARN_BIND_PREPARE(softmax_float_prepare, prepare_softmax, ARN_F32);

static arn_status softmax_table_prepare(arn_setup *setup) {
    arn_softmax_params params;
    ARN_TRY(check_softmax(setup, ARN_I8 | ARN_U8, &params));
    arn_count_loop(setup, "softmax_table", params.rows, params.depth);
    arn_i32 *table = arn_reserve_weights(setup, (size_t)(params.radius + 2) * sizeof *table);
    for (int32_t below = 0; table != NULL && below <= params.radius; below++) {
        table[below] = arn_exp_below(&params, below);
    }
    return arn_save_params(setup, &params, sizeof params);
}

ARN_KERNEL(SOFTMAX, reference, 1, softmax_8bit_prepare, softmax_invoke);
ARN_KERNEL(SOFTMAX, reference_float32, 1, softmax_float_prepare, softmax_float_invoke);
ARN_KERNEL(SOFTMAX, table, 1, softmax_table_prepare, softmax_table_invoke);
