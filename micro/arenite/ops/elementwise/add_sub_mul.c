/* The reference kernels of ADD, SUB and MUL. int32 and int64 wrap, and the narrower integers are
 * quantized. */
#include "arenite/ops/elementwise/add_sub_mul.h"

/* ---- reference ---- */

static uint8_t combine_steps(const arn_arithmetic_params *params, char sign, int32_t x, int32_t y) {
    const int32_t exact = sign == '*' ? (x - params->zero_points[0]) * (y - params->zero_points[1])
                          : sign == '+'
                              ? arn_byte_addend(params, 0, x) + arn_byte_addend(params, 1, y)
                              : arn_byte_addend(params, 0, x) - arn_byte_addend(params, 1, y);
    return arn_activate_steps(arn_rescale(exact, params->multipliers[2]) + params->zero_points[2],
                              params->activation);
}

#define APPLY(sign, a, b) ((sign) == '+' ? (a) + (b) : (sign) == '-' ? (a) - (b) : (a) * (b))

ARN_INLINE arn_status combine_elements(const arn_call *call, char sign) {
    const arn_arithmetic_params *params = arn_call_params(call);
    const void *a = arn_call_input(call, 0), *b = arn_call_input(call, 1);
    void *out = arn_call_output(call, 0);
    ARN_FOR_EACH(&params->walk, k, i, j) {
        if (params->type == ARN_FLOAT32) {
            const float x = ((const arn_f32 *)a)[i], y = ((const arn_f32 *)b)[j];
            ((arn_f32 *)out)[k] = arn_activate(APPLY(sign, x, y), params->activation);
        } else if (params->type == ARN_INT32) {
            const uint32_t x = ((const arn_word *)a)[i], y = ((const arn_word *)b)[j];
            ((arn_i32 *)out)[k] =
                (int32_t)arn_activate_integer((int32_t)APPLY(sign, x, y), params->activation);
        } else if (params->type != ARN_INT64) {
            ((uint8_t *)out)[k] = combine_steps(params, sign, arn_load_int(a, i, params->type),
                                                arn_load_int(b, j, params->type));
        } else {
            const uint64_t x = (uint64_t)((const arn_i64 *)a)[i],
                           y = (uint64_t)((const arn_i64 *)b)[j];
            ((arn_i64 *)out)[k] =
                arn_activate_integer((int64_t)APPLY(sign, x, y), params->activation);
        }
    }
    return ARN_OK;
}

ARN_BIND_INVOKE(add_invoke, combine_elements, '+');
ARN_BIND_INVOKE(sub_invoke, combine_elements, '-');
ARN_BIND_INVOKE(mul_invoke, combine_elements, '*');

/* ---- reference_int16 ---- */

static int64_t add_int16(const arn_arithmetic_params *params, int32_t x, int32_t y) {
    return arn_rescale(arn_addend(params, 0, x, ARN_INT16_ADD_HEADROOM) +
                           arn_addend(params, 1, y, ARN_INT16_ADD_HEADROOM),
                       params->multipliers[2]);
}

static int64_t sub_int16(const arn_arithmetic_params *params, int32_t x, int32_t y) {
    return arn_rescale(arn_addend(params, 0, x, ARN_INT16_ADD_HEADROOM) -
                           arn_addend(params, 1, y, ARN_INT16_ADD_HEADROOM),
                       params->multipliers[2]);
}

static int64_t mul_int16(const arn_arithmetic_params *params, int32_t x, int32_t y) {
    return arn_rescale((int64_t)x * y, params->multipliers[2]);
}

ARN_BIND_INVOKE(add_int16_invoke, arn_combine_quantized, ARN_INT16, add_int16);
ARN_BIND_INVOKE(sub_int16_invoke, arn_combine_quantized, ARN_INT16, sub_int16);
ARN_BIND_INVOKE(mul_int16_invoke, arn_combine_quantized, ARN_INT16, mul_int16);

/* ---- Prepare ---- */

static arn_status check_arithmetic_scales(arn_setup *setup, bool product,
                                          arn_arithmetic_params *params) {
    float scales[3];
    ARN_TRY(arn_binary_scales(setup, params, scales));
    const float a = scales[0], b = scales[1], result = scales[2];
    const double common = arn_common_scale(params, scales);
    const int32_t headroom = params->type == ARN_INT16 ? ARN_INT16_ADD_HEADROOM : ARN_ADD_HEADROOM;
    double real = common / ((double)result * (1 << headroom));
    if (product) { /* which LiteRT works out in float32 for uint8 */
        real = arn_is_unsigned(setup) ? (double)(a * b / result)
                                      : (double)a * (double)b / (double)result;
    }
    return arn_require_multiplier(setup, real, &params->multipliers[2]);
}

arn_status arn_check_arithmetic(arn_setup *setup, uint32_t own, bool product,
                                arn_arithmetic_params *params) {
    ARN_TRY(arn_start_binary(setup, own, ARN_NUMBER_TYPES, params));
    if (ARN_TYPE_BIT(params->type) & ARN_NARROW_TYPES) {
        ARN_TRY(check_arithmetic_scales(setup, product, params));
    }
    ARN_TRY(arn_require_activation(setup, &params->activation));
    setup->traits = ARN_ELEMENTWISE | ARN_SAME_AS_INT8 | ARN_FASTER_AS_INT8;
    return arn_broadcast(setup, &params->walk);
}

arn_status arn_check_arithmetic_form(arn_setup *setup, uint32_t type, bool product, bool broadcasts,
                                     arn_arithmetic_params *params) {
    ARN_TRY(arn_check_arithmetic(setup, ARN_TYPE_BIT(type), product, params));
    return arn_broadcasts(setup) == broadcasts ? ARN_OK : ARN_DECLINED;
}

/* It allows no overlap, since users' variants call it and may not cope with one. */
static arn_status prepare_arithmetic(arn_setup *setup, bool product) {
    arn_arithmetic_params params;
    ARN_TRY(arn_check_arithmetic(setup, ARN_NUMBER_TYPES & ~ARN_I16, product, &params));
    return arn_save_params(setup, &params, sizeof params);
}

arn_status arn_add_prepare(arn_setup *setup) {
    return prepare_arithmetic(setup, false);
}

arn_status arn_mul_prepare(arn_setup *setup) {
    return prepare_arithmetic(setup, true);
}

static arn_status prepare_reference_int16(arn_setup *setup, bool product) {
    arn_arithmetic_params params;
    ARN_TRY(arn_check_arithmetic(setup, ARN_I16, product, &params));
    return arn_finish_binary(setup, &params, sizeof params);
}

ARN_BIND_PREPARE(add_int16_prepare, prepare_reference_int16, false);
ARN_BIND_PREPARE(mul_int16_prepare, prepare_reference_int16, true);

ARN_KERNEL(ADD, reference, 1, arn_add_prepare, add_invoke);
ARN_KERNEL(SUB, reference, 1, arn_add_prepare, sub_invoke);
ARN_KERNEL(MUL, reference, 1, arn_mul_prepare, mul_invoke);
ARN_KERNEL(ADD, reference_int16, 1, add_int16_prepare, add_int16_invoke);
ARN_KERNEL(SUB, reference_int16, 1, add_int16_prepare, sub_int16_invoke);
ARN_KERNEL(MUL, reference_int16, 1, mul_int16_prepare, mul_int16_invoke);
