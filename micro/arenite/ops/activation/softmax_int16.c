/* SOFTMAX with an int16 output, from int8 or from int16. */
#include "arenite/math/elementary.h"
#include "arenite/math/interpolation.h"
#include "arenite/ops/activation/softmax.h"
#include "arenite/ops/elementwise/scaling.h"

/* ---- From int8: the 8-bit steps, with 8 more bits kept ---- */

static arn_status softmax_widening_invoke(const arn_call *call) {
    const arn_softmax_params *params = arn_call_params(call);
    const int8_t *in = arn_call_input(call, 0);
    arn_i16 *out = arn_call_output(call, 0);
    for (uint32_t row = 0; row < params->rows; row++) {
        int32_t greatest;
        uint64_t sum = arn_sum_exps(params, in, &greatest);
        uint32_t bits = 31 - 16 + ARN_SUM_BITS + 32;
        for (; sum <= INT64_MAX; sum *= 2) {
            bits--;
        }
        const int32_t reciprocal = arn_fixed_reciprocal((int32_t)(sum >> 32 & INT32_MAX));
        for (uint32_t i = 0; i < params->depth; i++) {
            const int32_t term = arn_exp_below(params, greatest - *in++);
            const int32_t share = arn_rounding_shift(arn_fixed_product(reciprocal, term), bits);
            *out++ = (int16_t)(arn_clamp32(share, 0, UINT16_MAX) + INT16_MIN);
        }
    }
    return ARN_OK;
}

/* ---- From int16: both tables give 15 bits of fraction ---- */

enum {
    /* So many elements repay a copy in RAM of the first table, which is more than the flash of a
     * small chip caches. */
    SOFTMAX_COPIES_FROM = 4 * ARN_SEGMENTS
};

typedef struct {
    uint32_t rows, depth;
    arn_scaling scaling; /* from steps below the greatest input to the first table's codes */
    int32_t reach;       /* from so many steps below on, every input is at that table's start */
    arn_segments exponential; /* e^x, for x from -10 to 0 */
    arn_segments reciprocal;  /* 1 / (1 + x), for x from 0 to 1 */
} softmax_int16_params;

static int32_t greatest_int16(const arn_i16 *in, uint32_t depth) {
    const arn_i16 *end = in + depth;
    int32_t greatest = INT16_MIN;
#ifdef ARN_HAS_DSP
    uint32_t both = 0x80008000;
    for (; end - in >= 4; in += 4) {
        const uint32_t a = ARN_LOAD_WORD(in), b = ARN_LOAD_WORD(in + 2);
        const uint32_t greater = arn_choose_halves(a, b, a, b);
        both = arn_choose_halves(greater, both, greater, both);
    }
    greatest = (int16_t)both > (int32_t)both >> 16 ? (int16_t)both : (int32_t)both >> 16;
#endif
    for (; in != end; in++) {
        greatest = *in > greatest ? *in : greatest;
    }
    return greatest;
}

/* `raised` is an input less the row's greatest, times the scaling's factor. */
ARN_INLINE int32_t add_int16_exp(const arn_segments *segments, const arn_scaling *scaling,
                                 uint32_t raised, uint32_t *sum) {
    const int32_t below =
        arn_add_high_product(scaling->offset, (int32_t)raised, scaling->multiplier) >>
        scaling->right;
    const int32_t term =
        arn_interpolate_unsigned(segments, ARN_SATURATE_UNSIGNED(below + 65535, 16));
    *sum += (uint32_t)term;
    return term;
}

/* Stores the exponentials of a part of a row, which is short enough for their sum to fit. */
ARN_ONE_COPY static uint32_t store_int16_exps(const softmax_int16_params *params,
                                              const arn_segments *exponential, const arn_i16 *in,
                                              arn_i16 *out, uint32_t count, int32_t greatest) {
    const arn_scaling scaling = params->scaling;
    const uint32_t factor = (uint32_t)scaling.factor, bias = (uint32_t)-greatest * factor;
    const arn_run run = {.x = in, .y = in, .out = out, .count = count};
    uint32_t sum = 0;
    ARN_EACH(run, arn_i16, int32_t, arn_i16, 4,
             add_int16_exp(exponential, &scaling, (uint32_t)x * factor + bias, &sum));
    return sum;
}

static void softmax_int16_row(const softmax_int16_params *params, const arn_segments *exponential,
                              const arn_i16 *in, arn_i16 *out) {
    const uint32_t depth = params->depth, longest = 1 << 16;
    const arn_run row = {.x = in, .y = in, .out = out, .count = depth};
    const int32_t greatest = greatest_int16(in, depth), least = greatest - params->reach;
    if (least > INT16_MIN) { /* only with a scale of over 1 */
        ARN_EACH(row, arn_i16, int32_t, arn_i16, 1, x < least ? least : x);
        in = out;
    }
    uint64_t sum = 0;
    for (uint32_t at = 0; at < depth; at += longest) {
        sum += store_int16_exps(params, exponential, in + at, out + at,
                                depth - at < longest ? depth - at : longest, greatest);
    }
    /* The sum is 2^bits (1 + fraction / 2^16). */
    uint32_t bits = 0;
    for (; sum > UINT32_MAX; sum /= 2) {
        bits++;
    }
    const uint32_t length = arn_significant_bits((uint32_t)sum);
    const int32_t fraction = (int32_t)((((uint32_t)sum << (32 - length) >> 14) + 1) / 2) - 65536;
    const int32_t inverse =
        arn_interpolate_unsigned(&params->reciprocal, ARN_SATURATE_UNSIGNED(fraction, 16));
    bits += length - 1;
    bits = bits < 31 ? bits : 31; /* which already rounds every product to 0 */
    const int32_t half = 1 << (bits - 1);
    const arn_run terms = {.x = out, .y = out, .out = out, .count = depth};
    ARN_EACH(terms, arn_i16, int32_t, arn_i16, 8,
             ARN_SATURATE_UNSIGNED((x * inverse + half) >> bits, 15));
}

static arn_status softmax_int16_invoke(const arn_call *call) {
    const softmax_int16_params *params = arn_call_params(call);
    const arn_i16 *in = arn_call_input(call, 0);
    arn_i16 *out = arn_call_output(call, 0);
    const uint32_t depth = params->depth, count = params->rows * depth;
    const arn_segments *exponential = &params->exponential;
    if (count >= SOFTMAX_COPIES_FROM) {
        arn_copy(arn_call_scratch(call), exponential, sizeof *exponential);
        exponential = arn_call_scratch(call);
    }
    for (const arn_i16 *end = in + count; in != end; in += depth, out += depth) {
        softmax_int16_row(params, exponential, in, out);
    }
    return ARN_OK;
}

/* ---- Prepare ---- */

static arn_status softmax_widening_prepare(arn_setup *setup) {
    ARN_TRY(arn_require_one_input(setup, ARN_I8, ARN_SOFTMAX_TYPES));
    const arn_tensor *input = &setup->inputs[0], *output = &setup->outputs[0];
    if (output->type != ARN_INT16) {
        return ARN_DECLINED;
    }
    arn_softmax_params params = {.type = ARN_INT8};
    ARN_TRY(arn_require_quantized(setup, input));
    ARN_TRY(arn_require_quantized(setup, output));
    ARN_TRY(arn_require_beta(setup, &params.beta));
    ARN_TRY(arn_require_output_encoding(setup, 1.0f / 65536, INT16_MIN));
    arn_scale_differences(&params, input->scales[0]);
    ARN_TRY(arn_map_rows(setup, &params.rows, &params.depth));
    setup->work = 30 * (uint64_t)arn_element_count(input);
    return arn_save_params(setup, &params, sizeof params);
}

static float reciprocal_of_one_plus(float x) {
    return 1 / (1 + x);
}

static arn_status softmax_int16_prepare(arn_setup *setup) {
    ARN_TRY(arn_require_real_function(setup, ARN_I16, ARN_SOFTMAX_TYPES));
    float beta;
    uint32_t rows, depth;
    ARN_TRY(arn_require_beta(setup, &beta));
    ARN_TRY(arn_require_output_encoding(setup, 1.0f / 32768, 0));
    ARN_TRY(arn_map_rows(setup, &rows, &depth));
    setup->scratch_bytes = rows * depth >= SOFTMAX_COPIES_FROM ? sizeof(arn_segments) : 0;
    setup->work = (8 * (uint64_t)depth + 20) * rows;
    softmax_int16_params *params = arn_reserve_params(setup, sizeof *params);
    if (params != NULL) {
        const double ratio =
            (double)setup->inputs[0].scales[0] * (double)beta / ARN_DIVISOR(10.0 / 65535);
        params->rows = rows;
        params->depth = depth;
        /* From 2^16 on, one step already spans the table. */
        const arn_multiplier multiplier = arn_multiplier_of(ratio < 65536 ? ratio : 65536);
        params->reach = multiplier.shift > 13 ? 8 : UINT16_MAX;
        arn_fit_scaling(&params->scaling, multiplier, -params->reach, 0, 0);
        params->scaling.offset += params->scaling.ties;
        arn_fit_segments(&params->exponential, arn_rounded_exp, 10.0f / 65535, INT16_MAX,
                         2.0f / 65535);
        arn_fit_segments(&params->reciprocal, reciprocal_of_one_plus, 1.0f / 65535, INT16_MIN,
                         2.0f / 65535);
    }
    return ARN_OK;
}

ARN_KERNEL(SOFTMAX, reference_widening, 1, softmax_widening_prepare, softmax_widening_invoke);
ARN_KERNEL(SOFTMAX, reference_int16, 1, softmax_int16_prepare, softmax_int16_invoke);
