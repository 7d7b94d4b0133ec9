/* DIV, FLOOR_DIV and FLOOR_MOD. DIV of integers rounds towards zero, and a remainder has its
 * divisor's sign. The least integer over -1 wraps. A divisor of 0 fails the invoke, except that
 * float32 DIV and FLOOR_MOD give an infinity or NaN, as TensorFlow Lite's do. */
#include "arenite/math/elementary.h"
#include "arenite/math/exponential.h"
#include "arenite/ops/elementwise/binary.h"
#include "arenite/ops/elementwise/broadcasting.h"

/* ---- float32 ---- */

typedef struct {
    arn_runs runs;
    arn_activation activation;
} real_division_params;

static void divide_reals(const void *params, const arn_run *run) {
    const arn_activation range = ((const real_division_params *)params)->activation;
    if (range.low < -1) { /* no activation */
        ARN_EACH_REAL(*run, 4, x / y);
    } else {
        ARN_EACH_REAL(*run, 1, arn_activate(x / y, range));
    }
}

ARN_BIND_INVOKE(div_invoke, arn_invoke_runs, divide_reals);

/* Long division. Each subtraction is exact, so only the last line can round. */
static float floor_remainder(float x, float y) {
    const float size = arn_abs(y);
    float rest = arn_abs(x), step = size;
    if (arn_float_bits(rest) >= ARN_INFINITY_BITS || !(size > 0)) {
        return arn_bits_float(ARN_INFINITY_BITS | UINT32_C(1) << 22); /* NaN */
    }
    while (step + step <= rest) {
        step += step;
    }
    for (; rest >= size; step /= 2) {
        rest -= rest >= step ? step : 0;
    }
    rest = arn_float_bits(x) > INT32_MAX ? -rest : rest; /* the sign of x, even if that is -0 */
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

/* The floor of the exact quotient, up to 2^24. If rounding took that up to a whole number, as it
 * does with 1 / 0.1f, then most of the divisor remains. */
static float floor_quotient(float x, float y) {
    const float rounded = x / y, whole = arn_floor(rounded);
    const bool rounded_up = whole == rounded && arn_abs(whole) <= 0x1p24f &&
                            2 * arn_abs(floor_remainder(x, y)) > arn_abs(y);
    return rounded_up ? whole - 1 : whole;
}

static arn_status floor_div_invoke(const arn_call *call) {
    const arn_arithmetic_params *params = arn_call_params(call);
    const arn_f32 *divisors = arn_call_input(call, 1);
    ARN_FOR_EACH(&params->walk, k, i, j) {
        if (divisors[j] == 0) {
            return arn_call_fail(call, ARN_ZERO_DIVISOR, 0, 0);
        }
    }
    return arn_combine_reals(call, floor_quotient);
}

ARN_BIND_INVOKE(floor_mod_invoke, arn_combine_reals, floor_remainder);

/* ---- Plain integers. int64 has kernels of its own, since it links a long division. ---- */

typedef enum {
    TRUNCATED,
    FLOORED,
    REMAINDER
} division_result;

ARN_INLINE arn_status divide_integers(const arn_call *call, division_result wanted, uint32_t type,
                                      bool wide) {
    const arn_arithmetic_params *params = arn_call_params(call);
    const void *a = arn_call_input(call, 0), *b = arn_call_input(call, 1);
    void *out = arn_call_output(call, 0);
    ARN_FOR_EACH(&params->walk, k, i, j) {
        const int64_t x = arn_load_integer(a, i, type), y = arn_load_integer(b, j, type);
        if (y == 0) {
            return arn_call_fail(call, ARN_ZERO_DIVISOR, 0, 0);
        }
        const int64_t whole = wide ? (y == -1 ? (int64_t)(0 - (uint64_t)x) : x / y)
                                   : (y == -1 ? (int32_t)-x : (int32_t)x / (int32_t)y);
        const int64_t rest = y == -1 ? 0 : x - whole * y;
        const bool rounded_up = rest != 0 && (rest < 0) != (y < 0);
        arn_store_integer(out, k, type,
                          wanted == TRUNCATED ? arn_activate_integer(whole, params->activation)
                          : wanted == FLOORED ? whole - rounded_up
                                              : rest + (rounded_up ? y : 0));
    }
    return ARN_OK;
}

ARN_BIND_INVOKE(div_int64_invoke, divide_integers, TRUNCATED, ARN_INT64, true);
ARN_BIND_INVOKE(floor_div_integer_invoke, divide_integers, FLOORED, arn_binary_type(call), false);
ARN_BIND_INVOKE(floor_div_int64_invoke, divide_integers, FLOORED, ARN_INT64, true);
ARN_BIND_INVOKE(floor_mod_integer_invoke, divide_integers, REMAINDER, arn_binary_type(call), false);
ARN_BIND_INVOKE(floor_mod_int64_invoke, divide_integers, REMAINDER, ARN_INT64, true);

/* ---- DIV of int32 ---- */

/* Invoke has checked that no divisor is 0. */
static void divide_words(const void *params, const arn_run *run) {
    (void)params;
    ARN_EACH(*run, arn_i32, int32_t, arn_word, 1, y == -1 ? 0 - (uint32_t)x : (uint32_t)(x / y));
}

static arn_status div_int32_invoke(const arn_call *call) {
    const arn_int32_runs *params = arn_call_params(call);
    const arn_i32 *divisors = arn_call_input(call, 1);
    for (uint32_t i = 0; i < params->y_count; i++) {
        if (divisors[i] == 0) {
            return arn_call_fail(call, ARN_ZERO_DIVISOR, 0, 0);
        }
    }
    return arn_invoke_int32_runs(call, divide_words);
}

/* ---- Quantized DIV ---- */

/* Shifts a number other than 0 as far left as int32 allows, and returns by how many bits. */
static int32_t normalize(int32_t *value) {
    const uint32_t bits = 31 - arn_significant_bits((uint32_t)(*value < 0 ? ~*value : *value));
    *value = (int32_t)((uint32_t)*value << bits);
    return (int32_t)bits;
}

/* Multiplies by the divisor's reciprocal, with the roundings of TensorFlow Lite. */
static int64_t divide_steps(const arn_arithmetic_params *params, int32_t x, int32_t y) {
    if (x == 0) {
        return 0;
    }
    int32_t dividend = y < 0 ? -x : x, divisor = y < 0 ? -y : y;
    arn_multiplier multiplier = params->multipliers[2];
    multiplier.shift += normalize(&divisor) - 30 - normalize(&dividend);
    const int32_t reciprocal = arn_fixed_reciprocal(2 * (divisor - (1 << 30)));
    return multiplier.shift < -32
               ? 0
               : arn_rescale(arn_fixed_product(dividend, reciprocal), multiplier);
}

static arn_status div_quantized_invoke(const arn_call *call) {
    const arn_arithmetic_params *params = arn_call_params(call);
    const void *divisors = arn_call_input(call, 1);
    ARN_FOR_EACH(&params->walk, k, i, j) {
        if (arn_load_int(divisors, j, params->type) == params->zero_points[1]) {
            return arn_call_fail(call, ARN_ZERO_DIVISOR, 0, 0);
        }
    }
    return arn_combine_quantized(call, params->type, divide_steps);
}

/* ---- Prepare ---- */

enum {
    REMAINDER_WORK = 512 /* for each element: up and down through the exponents of float32 */
};

static arn_status prepare_div(arn_setup *setup, uint32_t own) {
    arn_arithmetic_params params;
    ARN_TRY(arn_start_binary(setup, own, ARN_NUMBER_TYPES, &params));
    if (own == ARN_NARROW_TYPES) {
        float scales[3];
        ARN_TRY(arn_binary_scales(setup, &params, scales));
        const float ratio = scales[0] / (scales[1] * scales[2]);
        ARN_TRY(arn_require_multiplier(setup, (double)ratio, &params.multipliers[2]));
        setup->traits = ARN_SAME_AS_INT8;
    }
    ARN_TRY(arn_require_activation(setup, &params.activation));
    if (own == ARN_F32) {
        real_division_params real = {.activation = params.activation};
        return arn_save_runs(setup, &real.runs, sizeof real, NULL);
    }
    return own == ARN_I32 ? arn_save_int32_runs(setup, params.activation, NULL)
                          : arn_finish_binary(setup, &params, sizeof params);
}

/* These two take narrow integers only as plain numbers. */
static arn_status prepare_floor_division(arn_setup *setup, uint32_t own) {
    arn_arithmetic_params params;
    ARN_TRY(arn_start_binary(setup, own, ARN_NUMBER_TYPES, &params));
    for (unsigned i = 0; i < 2; i++) {
        if (arn_is_quantized(&setup->inputs[i])) {
            ARN_TRY(arn_require_type(setup, &setup->inputs[i], ARN_F32 | ARN_INDEX_TYPES));
        }
    }
    ARN_TRY(arn_finish_binary(setup, &params, sizeof params));
    if (own == ARN_F32) {
        setup->work = (uint64_t)REMAINDER_WORK * arn_element_count(&setup->outputs[0]);
    }
    return ARN_OK;
}

ARN_BIND_PREPARE(div_real_prepare, prepare_div, ARN_F32);
ARN_BIND_PREPARE(div_quantized_prepare, prepare_div, ARN_NARROW_TYPES);
ARN_BIND_PREPARE(div_int32_prepare, prepare_div, ARN_I32);
ARN_BIND_PREPARE(div_int64_prepare, prepare_div, ARN_I64);
ARN_BIND_PREPARE(floor_real_prepare, prepare_floor_division, ARN_F32);
ARN_BIND_PREPARE(floor_integer_prepare, prepare_floor_division, ARN_NARROW_TYPES | ARN_I32);
ARN_BIND_PREPARE(floor_int64_prepare, prepare_floor_division, ARN_I64);

ARN_KERNEL(DIV, reference, 1, div_real_prepare, div_invoke);
ARN_KERNEL(FLOOR_DIV, reference, 1, floor_real_prepare, floor_div_invoke);
ARN_KERNEL(FLOOR_MOD, reference, 1, floor_real_prepare, floor_mod_invoke);
ARN_KERNEL(DIV, reference_int32, 1, div_int32_prepare, div_int32_invoke);
ARN_KERNEL(DIV, reference_int64, 1, div_int64_prepare, div_int64_invoke);
ARN_KERNEL(FLOOR_DIV, reference_integer, 1, floor_integer_prepare, floor_div_integer_invoke);
ARN_KERNEL(FLOOR_DIV, reference_int64, 1, floor_int64_prepare, floor_div_int64_invoke);
ARN_KERNEL(FLOOR_MOD, reference_integer, 1, floor_integer_prepare, floor_mod_integer_invoke);
ARN_KERNEL(FLOOR_MOD, reference_int64, 1, floor_int64_prepare, floor_mod_int64_invoke);
ARN_KERNEL(DIV, reference_quantized, 1, div_quantized_prepare, div_quantized_invoke);
