/* SUM and MEAN. int32 and int64 wrap, and their mean is rounded towards zero. The narrower integers
 * are quantized. The mean of no elements is 0. */
#include "arenite/ops/pool/columns.h"
#include "arenite/ops/reduce/reduce.h"
#include "arenite/prepare/counts.h"
#include "arenite/ukernels/pooling.h"
#include "arenite/ukernels/requantize.h"

ARN_INLINE float real_total(arn_group group) {
    float total = 0;
    ARN_FOR_GROUP(group, i) {
        total += ((const arn_f32 *)group.in)[i];
    }
    return total;
}

ARN_INLINE int64_t integer_total(arn_group group, uint32_t type) {
    uint64_t total = 0;
    ARN_FOR_GROUP(group, i) {
        total += (uint64_t)arn_load_integer(group.in, i, type);
    }
    return (int64_t)total;
}

ARN_INLINE ARN_OPTIMIZED void sum_plain(arn_group group) {
    const uint32_t type = group.params->type;
    if (type == ARN_FLOAT32) {
        ((arn_f32 *)group.out)[group.k] = real_total(group);
    } else if (type == ARN_INT32) {
        ((arn_i32 *)group.out)[group.k] = (int32_t)integer_total(group, ARN_INT32);
    } else {
        ((arn_i64 *)group.out)[group.k] = integer_total(group, ARN_INT64);
    }
}

/* With a sum of 32 bits, which holds 2^23 elements. */
ARN_INLINE ARN_OPTIMIZED void mean_of_bytes(arn_group group, uint32_t type) {
    const arn_reduce_params *params = group.params;
    const uint32_t total = (uint32_t)integer_total(group, type);
    const uint32_t sum = total - (uint32_t)params->input_zero_point * params->count;
    ((uint8_t *)group.out)[group.k] =
        (uint8_t)arn_saturate_steps(params, arn_rescale((int32_t)sum, params->multiplier), type);
}

ARN_INLINE ARN_OPTIMIZED void mean_of_group(arn_group group) {
    const uint32_t type = group.params->type, count = group.params->count;
    if (type == ARN_FLOAT32) {
        ((arn_f32 *)group.out)[group.k] =
            count > 0 ? real_total(group) / ARN_DIVISOR((float)count) : 0;
    } else if (type == ARN_INT8) {
        mean_of_bytes(group, ARN_INT8);
    } else {
        mean_of_bytes(group, ARN_UINT8);
    }
}

ARN_INLINE ARN_OPTIMIZED void mean_of_integers(arn_group group) {
    const uint32_t type = group.params->type, count = group.params->count;
    arn_store_integer(group.out, group.k, type, count > 0 ? integer_total(group, type) / count : 0);
}

ARN_INLINE ARN_OPTIMIZED void sum_quantized(arn_group group) {
    const arn_reduce_params *params = group.params;
    const uint32_t type = params->type;
    const int64_t sum =
        integer_total(group, type) - (int64_t)params->input_zero_point * params->count;
    arn_store_int(group.out, group.k, type,
                  arn_saturate_steps(params, arn_rescale_sum(sum, params->multiplier), type));
}

ARN_OPTIMIZED ARN_BIND_INVOKE(sum_invoke, arn_reduce, sum_plain);
ARN_OPTIMIZED ARN_BIND_INVOKE(mean_invoke, arn_reduce, mean_of_group);
ARN_OPTIMIZED ARN_BIND_INVOKE(mean_integer_invoke, arn_reduce, mean_of_integers);
ARN_OPTIMIZED ARN_BIND_INVOKE(sum_quantized_invoke, arn_reduce, sum_quantized);

/* ---- int8, along axes that follow each other. Each output is the sum of one of the `rows` of a
 * matrix if those are the last axes, and otherwise of one of its `columns`. ---- */

typedef struct {
    uint32_t outer, length, inner; /* the input, around those axes */
    int32_t before, after;         /* are added to a sum before and after it is rescaled */
    arn_multiplier multiplier;
} summing_params;

ARN_INLINE uint8_t rescaled_sum(const summing_params *params, int32_t sum) {
    const int32_t steps = arn_rescale_word(sum + params->before, &params->multiplier);
    return (uint8_t)ARN_SATURATE(steps + params->after, 8);
}

ARN_INLINE int32_t sum_of_row(const uint8_t *in, uint32_t length) {
    const uint8_t *end = in + length;
    uint32_t sum = 0;
    if (arn_can_access(length, 4)) {
        for (const uint8_t *stop = in + length / 16 * 16; ARN_WIDE_TILES && in != stop; in += 16) {
            uint32_t a = arn_load_unit(in, 4), b = arn_load_unit(in + 4, 4);
            uint32_t c = arn_load_unit(in + 8, 4), d = arn_load_unit(in + 12, 4);
            ARN_SETTLE(a, b, c, d);
            sum = arn_add_bytes(arn_add_bytes(sum, a ^ 0x80808080), b ^ 0x80808080);
            sum = arn_add_bytes(arn_add_bytes(sum, c ^ 0x80808080), d ^ 0x80808080);
        }
        for (; end - in >= 4; in += 4) {
            sum = arn_add_bytes(sum, arn_load_unit(in, 4) ^ 0x80808080);
        }
    }
    for (; in != end; in++) {
        sum += *in ^ 0x80u;
    }
    return (int32_t)(sum - 128 * length);
}

ARN_HOT static arn_status sum_rows_invoke(const arn_call *call) {
    const summing_params params = *(const summing_params *)arn_call_params(call);
    const uint8_t *in = arn_call_input(call, 0);
    uint8_t *out = arn_call_output(call, 0);
    for (const uint8_t *end = out + params.outer; out != end; in += params.length) {
        *out++ = rescaled_sum(&params, sum_of_row(in, params.length));
    }
    return ARN_OK;
}

static arn_status sum_columns_invoke(const arn_call *call) {
    const summing_params params = *(const summing_params *)arn_call_params(call);
    const uint8_t *in = arn_call_input(call, 0);
    uint8_t *out = arn_call_output(call, 0);
    for (uint32_t block = 0; block < params.outer; block++, in += params.length * params.inner) {
        for (uint32_t first = 0; first < params.inner; first += ARN_COLUMN_CHUNK) {
            const uint32_t left = params.inner - first;
            const uint32_t count = left < ARN_COLUMN_CHUNK ? left : ARN_COLUMN_CHUNK;
            int32_t sums[ARN_COLUMN_CHUNK];
            arn_clear_sums(sums, count);
            arn_add_columns_int8(in + first, params.length, params.inner, count, sums);
            for (uint32_t i = 0; i < count; i++) {
                *out++ = rescaled_sum(&params, sums[i]);
            }
        }
    }
    return ARN_OK;
}

/* ---- Prepare ---- */

/* The division goes into the multiplier, whose mantissa is cut short and not rounded. */
static arn_multiplier divide_multiplier(arn_multiplier multiplier, uint32_t count) {
    int32_t bits = 0;
    while (count >> bits > 1 && bits < 31 + multiplier.shift) {
        bits++;
    }
    const int64_t mantissa = count > 0 ? ((int64_t)multiplier.mantissa << bits) / count : 0;
    return (arn_multiplier){(int32_t)mantissa, multiplier.shift - bits};
}

static arn_status check_sum(arn_setup *setup, uint32_t own, bool mean, arn_reduce_params *params) {
    ARN_TRY(arn_check_reduction(setup, own, ARN_NUMBER_TYPES, params));
    if (ARN_TYPE_BIT(params->type) & ARN_NARROW_TYPES) {
        ARN_TRY(arn_check_sum_scales(setup, params));
        if (mean) {
            params->multiplier = divide_multiplier(params->multiplier, params->count);
        }
    }
    return ARN_OK;
}

static arn_status prepare_sum(arn_setup *setup, uint32_t own, bool mean) {
    arn_reduce_params params;
    ARN_TRY(check_sum(setup, own, mean, &params));
    return arn_save_params(setup, &params, sizeof params);
}

arn_status arn_sum_prepare(arn_setup *setup) {
    return prepare_sum(setup, ARN_F32 | ARN_INDEX_TYPES, false);
}

arn_status arn_mean_prepare(arn_setup *setup) {
    return prepare_sum(setup, ARN_NETWORK_TYPES, true);
}

ARN_BIND_PREPARE(sum_quantized_prepare, prepare_sum, ARN_NARROW_TYPES, false);

arn_status arn_mean_int16_prepare(arn_setup *setup) {
    return prepare_sum(setup, ARN_I16, true);
}

ARN_BIND_PREPARE(mean_integer_prepare, prepare_sum, ARN_INDEX_TYPES, true);

static arn_status prepare_summing(arn_setup *setup, bool mean, bool rows) {
    arn_reduce_params sum;
    ARN_TRY(check_sum(setup, ARN_I8, mean, &sum));
    const uint32_t inner = arn_inner_length(setup, &sum), length = sum.count;
    const uint32_t longest = 1 << 22; /* so that no sum can pass 2^30 */
    if (inner == 0 || length > longest || rows != (inner == 1)) {
        return ARN_DECLINED;
    }
    const summing_params params = {.outer = setup->outputs[0].bytes / inner,
                                   .length = length,
                                   .inner = inner,
                                   .before = -sum.input_zero_point * (int32_t)length,
                                   .after = sum.output_zero_point,
                                   .multiplier = sum.multiplier};
    if (rows) {
        const bool words = length % 4 == 0 || setup->core & ARN_CORE_UNALIGNED;
        arn_count_loop(setup, "row_sum_s8x16", params.outer, words ? length / 16 : 0);
        arn_count_loop(setup, "row_sum_s8x4", params.outer, words ? length % 16 / 4 : 0);
        arn_count_loop(setup, "row_sum_single", params.outer, words ? length % 4 : length);
    } else {
        arn_count_loop(setup, "columns_call", (uint64_t)params.outer * arn_column_chunks(inner), 0);
        arn_count_columns(setup, ARN_INT8, params.outer, length, inner);
        arn_count_loop(setup, "columns_rescale", params.outer, inner);
    }
    return arn_save_params(setup, &params, sizeof params);
}

ARN_BIND_PREPARE(sum_rows_prepare, prepare_summing, false, true);
ARN_BIND_PREPARE(sum_columns_prepare, prepare_summing, false, false);
ARN_BIND_PREPARE(mean_rows_prepare, prepare_summing, true, true);
ARN_BIND_PREPARE(mean_columns_prepare, prepare_summing, true, false);

ARN_KERNEL(SUM, reference, 1, arn_sum_prepare, sum_invoke);
ARN_KERNEL(SUM, reference_quantized, 1, sum_quantized_prepare, sum_quantized_invoke);
ARN_KERNEL(MEAN, reference, 1, arn_mean_prepare, mean_invoke);
ARN_KERNEL(MEAN, reference_int16, 1, arn_mean_int16_prepare, sum_quantized_invoke);
ARN_KERNEL(MEAN, reference_integer, 1, mean_integer_prepare, mean_integer_invoke);
ARN_KERNEL(SUM, rows, 1, sum_rows_prepare, sum_rows_invoke);
ARN_KERNEL(SUM, columns, 1, sum_columns_prepare, sum_columns_invoke);
ARN_KERNEL(MEAN, rows, 1, mean_rows_prepare, sum_rows_invoke);
ARN_KERNEL(MEAN, columns, 1, mean_columns_prepare, sum_columns_invoke);
