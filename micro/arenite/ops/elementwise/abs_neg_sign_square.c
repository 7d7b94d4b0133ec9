/* ABS, NEG, SIGN and SQUARE. Plain integers, as index arithmetic has them, wrap. ABS and NEG also
 * take quantized ones, for which they are rectifiers. */
#include "arenite/math/elements.h"
#include "arenite/ops/elementwise/rectifier.h"
#include "arenite/ops/elementwise/unary.h"

ARN_BIND_REALS(abs_invoke, 8, arn_abs(x));
ARN_BIND_REALS(neg_invoke, 8, -x);
ARN_BIND_REALS(sign_invoke, 1, x > 0 ? 1 : x < 0 ? -1 : 0); /* NaN gives 0, as in LiteRT */
ARN_BIND_REALS(square_invoke, 8, (x * x));

typedef enum {
    INTEGER_ABS,
    INTEGER_NEG,
    INTEGER_SIGN,
    INTEGER_SQUARE
} integer_function;

typedef struct {
    uint32_t count, type, function;
} integer_unary_params;

ARN_INLINE uint64_t apply_to_integer(uint32_t function, int64_t x) {
    const uint64_t bits = (uint64_t)x;
    switch (function) {
    case INTEGER_ABS:
        return x < 0 ? 0 - bits : bits;
    case INTEGER_NEG:
        return 0 - bits;
    case INTEGER_SIGN:
        return x < 0 ? UINT64_MAX : x > 0;
    default:
        return bits * bits;
    }
}

static arn_status integer_unary_invoke(const arn_call *call) {
    const integer_unary_params *params = arn_call_params(call);
    const void *in = arn_call_input(call, 0);
    void *out = arn_call_output(call, 0);
    for (uint32_t i = 0; i < params->count; i++) {
        const int64_t x = arn_load_whole(in, i, params->type);
        arn_store_whole(out, i, params->type, (int64_t)apply_to_integer(params->function, x));
    }
    return ARN_OK;
}

ARN_INLINE arn_status map_int32(const arn_call *call, integer_function function) {
    const integer_unary_params *params = arn_call_params(call);
    ARN_EACH(arn_whole_run(call, params->count), arn_i32, int32_t, arn_word, 4,
             apply_to_integer(function, x));
    return ARN_OK;
}

ARN_BIND_INVOKE(abs_int32_invoke, map_int32, INTEGER_ABS);
ARN_BIND_INVOKE(neg_int32_invoke, map_int32, INTEGER_NEG);
ARN_BIND_INVOKE(sign_int32_invoke, map_int32, INTEGER_SIGN);
ARN_BIND_INVOKE(square_int32_invoke, map_int32, INTEGER_SQUARE);

/* ---- Prepare ---- */

#define ABS_TYPES (ARN_F32 | ARN_SIGNED_TYPES) /* and NEG's */
#define SIGN_TYPES (ARN_F32 | ARN_INDEX_TYPES) /* and SQUARE's */
#define OTHER_SIGNED_TYPES (ARN_SIGNED_TYPES & ~ARN_I32)

ARN_BIND_PREPARE(abs_neg_prepare, arn_prepare_real_unary, ABS_TYPES, 1);
ARN_BIND_PREPARE(sign_prepare, arn_prepare_real_unary, SIGN_TYPES, 2);
ARN_BIND_PREPARE(square_prepare, arn_prepare_real_unary, SIGN_TYPES, 1);

static arn_status prepare_integer_unary(arn_setup *setup, integer_function function, uint32_t own,
                                        uint32_t all) {
    ARN_TRY(arn_require_one_input(setup, own, all));
    const arn_tensor *input = &setup->inputs[0], *output = &setup->outputs[0];
    if (arn_is_quantized(input) && arn_type_bytes(input->type) <= 2) {
        return ARN_DECLINED;
    }
    ARN_TRY(arn_require_same_encoding(setup, output, input));
    ARN_TRY(arn_map_elements(setup));
    const integer_unary_params params = {
        .count = arn_element_count(input), .type = input->type, .function = function};
    return arn_save_params(setup, &params, sizeof params);
}

ARN_BIND_PREPARE(abs_int32_prepare, prepare_integer_unary, INTEGER_ABS, ARN_I32, ABS_TYPES);
ARN_BIND_PREPARE(abs_integer_prepare, prepare_integer_unary, INTEGER_ABS, OTHER_SIGNED_TYPES,
                 ABS_TYPES);
ARN_BIND_PREPARE(neg_int32_prepare, prepare_integer_unary, INTEGER_NEG, ARN_I32, ABS_TYPES);
ARN_BIND_PREPARE(neg_integer_prepare, prepare_integer_unary, INTEGER_NEG, OTHER_SIGNED_TYPES,
                 ABS_TYPES);
ARN_BIND_PREPARE(sign_int32_prepare, prepare_integer_unary, INTEGER_SIGN, ARN_I32, SIGN_TYPES);
ARN_BIND_PREPARE(sign_integer_prepare, prepare_integer_unary, INTEGER_SIGN, OTHER_SIGNED_TYPES,
                 SIGN_TYPES);
ARN_BIND_PREPARE(square_int32_prepare, prepare_integer_unary, INTEGER_SQUARE, ARN_I32, SIGN_TYPES);
ARN_BIND_PREPARE(square_integer_prepare, prepare_integer_unary, INTEGER_SQUARE, OTHER_SIGNED_TYPES,
                 SIGN_TYPES);
ARN_BIND_PREPARE(abs_quantized_prepare, arn_prepare_rectifier, ARN_ABSOLUTE, ARN_I8 | ARN_I16);
ARN_BIND_PREPARE(neg_quantized_prepare, arn_prepare_rectifier, ARN_NEGATED, ARN_I8 | ARN_I16);
ARN_BIND_PREPARE(abs_scaled_prepare, arn_prepare_scaled_rectifier, ARN_ABSOLUTE);
ARN_BIND_PREPARE(neg_scaled_prepare, arn_prepare_scaled_rectifier, ARN_NEGATED);
ARN_BIND_PREPARE(abs_table_prepare, arn_prepare_rectifier_table, ARN_ABSOLUTE);
ARN_BIND_PREPARE(neg_table_prepare, arn_prepare_rectifier_table, ARN_NEGATED);

ARN_KERNEL(ABS, reference, 1, abs_neg_prepare, abs_invoke);
ARN_KERNEL(NEG, reference, 1, abs_neg_prepare, neg_invoke);
ARN_KERNEL(SIGN, reference, 1, sign_prepare, sign_invoke);
ARN_KERNEL(SQUARE, reference, 1, square_prepare, square_invoke);
ARN_KERNEL(ABS, reference_int32, 1, abs_int32_prepare, abs_int32_invoke);
ARN_KERNEL(ABS, reference_integer, 1, abs_integer_prepare, integer_unary_invoke);
ARN_KERNEL(NEG, reference_int32, 1, neg_int32_prepare, neg_int32_invoke);
ARN_KERNEL(NEG, reference_integer, 1, neg_integer_prepare, integer_unary_invoke);
ARN_KERNEL(SIGN, reference_int32, 1, sign_int32_prepare, sign_int32_invoke);
ARN_KERNEL(SIGN, reference_integer, 1, sign_integer_prepare, integer_unary_invoke);
ARN_KERNEL(SQUARE, reference_int32, 1, square_int32_prepare, square_int32_invoke);
ARN_KERNEL(SQUARE, reference_integer, 1, square_integer_prepare, integer_unary_invoke);
ARN_KERNEL(ABS, reference_quantized, 1, abs_quantized_prepare, arn_quantized_rectifier_invoke);
ARN_KERNEL(NEG, reference_quantized, 1, neg_quantized_prepare, arn_quantized_rectifier_invoke);
ARN_KERNEL(ABS, table, 1, abs_table_prepare, arn_lookup_invoke);
ARN_KERNEL(NEG, table, 1, neg_table_prepare, arn_lookup_invoke);
ARN_KERNEL(ABS, scaled, 1, abs_scaled_prepare, arn_scaled_rectifier_invoke);
ARN_KERNEL(NEG, scaled, 1, neg_scaled_prepare, arn_scaled_rectifier_invoke);
