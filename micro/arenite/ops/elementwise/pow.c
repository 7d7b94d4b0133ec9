/* POW. float32 has the error of arn_pow. int32 wraps, and a negative exponent fails the invoke. */
#include "arenite/math/elementary.h"
#include "arenite/ops/elementwise/binary.h"

ARN_BIND_INVOKE(pow_real_invoke, arn_combine_reals, arn_pow);

static uint32_t raise_word(uint32_t base, uint32_t exponent) {
    uint32_t power = 1;
    for (; exponent > 0; exponent /= 2, base *= base) {
        power *= exponent % 2 ? base : 1;
    }
    return power;
}

static arn_status pow_int32_invoke(const arn_call *call) {
    const arn_arithmetic_params *params = arn_call_params(call);
    const arn_word *bases = arn_call_input(call, 0);
    const arn_i32 *exponents = arn_call_input(call, 1);
    arn_word *out = arn_call_output(call, 0);
    ARN_FOR_EACH(&params->walk, k, i, j) {
        if (exponents[j] < 0) {
            return arn_call_fail(call, ARN_OUT_OF_RANGE, exponents[j], 0);
        }
        out[k] = raise_word(bases[i], (uint32_t)exponents[j]);
    }
    return ARN_OK;
}

/* ---- Prepare ---- */

#define POW_TYPES (ARN_F32 | ARN_I32)

enum {
    POW_WORK = 64 /* for each element: the terms of two series, or two products for each bit */
};

static arn_status prepare_pow(arn_setup *setup, uint32_t own) {
    arn_arithmetic_params params;
    ARN_TRY(arn_start_binary(setup, own, POW_TYPES, &params));
    ARN_TRY(arn_finish_binary(setup, &params, sizeof params));
    setup->work = (uint64_t)POW_WORK * arn_element_count(&setup->outputs[0]);
    return ARN_OK;
}

ARN_BIND_PREPARE(pow_real_prepare, prepare_pow, ARN_F32);
ARN_BIND_PREPARE(pow_int32_prepare, prepare_pow, ARN_I32);

ARN_KERNEL(POW, reference, 1, pow_real_prepare, pow_real_invoke);
ARN_KERNEL(POW, reference_int32, 1, pow_int32_prepare, pow_int32_invoke);
