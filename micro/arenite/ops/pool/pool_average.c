/* The tuned AVERAGE_POOL_2D of int8 and int16. `s8x4` and `s16x2` keep the sums of a few channels
 * in registers, which suits small windows. `columns` takes the int8 windows that are too large for
 * that. */
#include "arenite/ops/pool/columns.h"
#include "arenite/ops/pool/pool.h"
#include "arenite/prepare/counts.h"

/* ---- s8x4 and s16x2 ---- */

/* How two sums in the halves of a word become means, with no division. */
typedef struct {
    uint32_t to_sign;    /* sets the top bit of each sum that stands for 0 or more */
    uint32_t ties;       /* 1 in each half if the others' ties go down */
    uint32_t half;       /* in each half, and less that 1 */
    uint32_t reciprocal; /* in units of 2^-24, which is exact enough for any such sum */
} byte_division;

ARN_INLINE byte_division byte_division_by(uint32_t count, bool ties_up) {
    const uint32_t both = 0x00010001, ties = !ties_up && count % 2 == 0 ? both : 0;
    return (byte_division){.to_sign = (0x8000 - 128 * count) * both,
                           .ties = ties,
                           .half = count / 2 * both - ties,
                           .reciprocal = ((1u << 24) + count - 1) / count};
}

/* The two means, each 128 too high, as bytes 0 and 2. */
ARN_INLINE uint32_t divide_halves(uint32_t sums, const byte_division *by) {
    sums += by->half + ((sums + by->to_sign) >> 15 & by->ties);
    const uint32_t low = (sums & 0xFFFF) * by->reciprocal, high = (sums >> 16) * by->reciprocal;
    return low >> 24 | (high >> 24) << 16;
}

ARN_INLINE void store_byte_means(uint8_t *to, arn_byte_sums sums, const byte_division *by) {
    const uint32_t means = divide_halves(sums.even, by) | divide_halves(sums.odd, by) << 8;
    arn_store_unit(to, 4, means ^ 0x80808080);
}

ARN_INLINE void average_byte_words(const arn_pool_run *run, const byte_division *by, bool wide) {
    const arn_byte_sums start = arn_start_byte_sums(run->taps);
    ARN_FOR_EACH_TILE(run, wide ? 8 : 4, tile) {
        arn_byte_sums low = start, high = start;
        ARN_FOR_EACH_PIXEL(run, tile, tap) {
            const uint32_t first = arn_load_unit(tap, 4),
                           second = wide ? arn_load_unit(tap + 4, 4) : 0;
            arn_add_to_byte_sums(&low, first);
            arn_add_to_byte_sums(&high, second);
        }
        store_byte_means(tile.out, low, by);
        if (wide) {
            store_byte_means(tile.out + 4, high, by);
        }
    }
}

ARN_INLINE int32_t sum_of_channel(const arn_pool_run *run, arn_pool_cursor tile, uint32_t type) {
    int32_t sum = 0;
    ARN_FOR_EACH_PIXEL(run, tile, tap) {
        sum += arn_load_int(tap, 0, type);
    }
    return sum;
}

ARN_HOT static void average_s8x4(const arn_pool_params *pool, const arn_pool_run *run) {
    const byte_division by = byte_division_by(run->taps, pool->ties_up);
    if (!arn_pools_words(run->pixel_bytes)) {
        ARN_FOR_EACH_TILE(run, 1, tile) {
            const uint32_t sum = (uint32_t)sum_of_channel(run, tile, ARN_INT8) + 128 * run->taps;
            *tile.out = (uint8_t)(divide_halves(sum, &by) ^ 0x80);
        }
    } else if (ARN_WIDE_TILES && run->pixel_bytes >= 8) {
        average_byte_words(run, &by, true);
    } else {
        average_byte_words(run, &by, false);
    }
    arn_clamp_run(pool, run, ARN_INT8);
}

ARN_INLINE void store_half_mean(uint8_t *out, uint32_t index, int32_t sum, int32_t count) {
    arn_store_int(out, index, ARN_INT16, (sum + (sum > 0 ? count / 2 : -(count / 2))) / count);
}

ARN_HOT static void average_s16x2(const arn_pool_params *pool, const arn_pool_run *run) {
    const int32_t count = (int32_t)run->taps;
    if (run->pixel_bytes < 8 || !arn_pools_words(run->pixel_bytes)) {
        ARN_FOR_EACH_TILE(run, 2, tile) {
            store_half_mean(tile.out, 0, sum_of_channel(run, tile, ARN_INT16), count);
        }
    } else {
        ARN_FOR_EACH_TILE(run, 8, tile) {
            int32_t a = 0, b = 0, c = 0, d = 0;
            ARN_FOR_EACH_PIXEL(run, tile, tap) {
                const uint32_t first = arn_load_unit(tap, 4), second = arn_load_unit(tap + 4, 4);
                a += (int16_t)first;
                b += (int32_t)first >> 16;
                c += (int16_t)second;
                d += (int32_t)second >> 16;
            }
            store_half_mean(tile.out, 0, a, count);
            store_half_mean(tile.out, 1, b, count);
            store_half_mean(tile.out, 2, c, count);
            store_half_mean(tile.out, 3, d, count);
        }
    }
    arn_clamp_run(pool, run, ARN_INT16);
}

ARN_BIND_INVOKE(average_s8x4_invoke, arn_slide_pool, average_s8x4);
ARN_BIND_INVOKE(average_s16x2_invoke, arn_slide_pool, average_s16x2);

/* ---- columns ---- */

static void average_columns(const arn_pool_params *pool, const arn_pool_run *run) {
    const uint32_t channels = run->pixel_bytes, width = run->width_bytes / channels;
    uint8_t *out = run->out;
    for (const uint8_t *in = run->in; out != run->out_end; in += run->step) {
        for (uint32_t first = 0; first < channels; first += ARN_COLUMN_CHUNK) {
            const uint32_t left = channels - first;
            const uint32_t count = left < ARN_COLUMN_CHUNK ? left : ARN_COLUMN_CHUNK;
            int32_t sums[ARN_COLUMN_CHUNK];
            arn_clear_sums(sums, count);
            for (uint32_t row = 0; row != run->height_bytes; row += run->row_bytes) {
                arn_add_columns_int8(in + row + first, width, channels, count, sums);
            }
            for (uint32_t i = 0; i < count; i++) {
                const int32_t mean = arn_pool_mean(sums[i], (int32_t)run->taps, pool->ties_up);
                *out++ = (uint8_t)arn_clamp32(mean, pool->activation.least, pool->activation.most);
            }
        }
    }
}

ARN_BIND_INVOKE(average_columns_invoke, arn_slide_pool, average_columns);

/* ---- Prepare ---- */

static arn_status check_average(arn_setup *setup, uint32_t type, int64_t most_taps,
                                arn_pool_params *pool) {
    ARN_TRY(arn_check_pool(setup, type, pool));
    const int64_t taps = (int64_t)pool->window.y.taps * pool->window.x.taps;
    return taps <= most_taps && pool->channels > 0 && !arn_is_global_pool(pool) ? ARN_OK
                                                                                : ARN_DECLINED;
}

static arn_status average_s8x4_prepare(arn_setup *setup) {
    static const arn_pool_tile tiles[] = {
        {8, 8, "average_s8x8"}, {4, 4, "average_s8x4"}, {1, 0, "average_s8x1"}};
    arn_pool_params pool;
    ARN_TRY(check_average(setup, ARN_INT8, ARN_MOST_BYTE_TERMS, &pool));
    arn_count_pool_clamp(setup, &pool);
    return arn_save_tuned_pool(setup, &pool, tiles);
}

static arn_status average_s16x2_prepare(arn_setup *setup) {
    static const arn_pool_tile tiles[] = {{8, 8, "average_s16x4"}, {2, 0, "average_s16x1"}};
    arn_pool_params pool;
    ARN_TRY(check_average(setup, ARN_INT16, ARN_MOST_SUMMED, &pool));
    arn_count_pool_clamp(setup, &pool);
    return arn_save_tuned_pool(setup, &pool, tiles);
}

static arn_status average_columns_prepare(arn_setup *setup) {
    arn_pool_params pool;
    ARN_TRY(check_average(setup, ARN_INT8, ARN_MOST_SUMMED, &pool));
    if (pool.window.y.taps * pool.window.x.taps <= ARN_MOST_BYTE_TERMS) {
        return ARN_DECLINED;
    }
    const arn_pool_counts each = arn_count_pool(setup, &pool);
    const uint32_t channels = (uint32_t)pool.channels;
    arn_count_loop(setup, "columns_call", each.rows * arn_column_chunks(channels), 0);
    arn_count_columns(setup, ARN_INT8, each.rows,
                      each.rows > 0 ? (each.taps + each.rows / 2) / each.rows : 0, channels);
    arn_count_loop(setup, "columns_mean", each.windows, channels);
    return arn_save_params(setup, &pool, sizeof pool);
}

ARN_KERNEL(AVERAGE_POOL_2D, s8x4, 1, average_s8x4_prepare, average_s8x4_invoke);
ARN_KERNEL(AVERAGE_POOL_2D, s16x2, 1, average_s16x2_prepare, average_s16x2_invoke);
ARN_KERNEL(AVERAGE_POOL_2D, columns, 1, average_columns_prepare, average_columns_invoke);
