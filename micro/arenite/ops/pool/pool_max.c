/* The tuned MAX_POOL_2D of int8 and int16. Its tile is four words of channels, one word, or one
 * channel: the widest that a pixel holds. */
#include "arenite/ops/pool/pool.h"
#include "arenite/ukernels/vectors.h"

ARN_INLINE void max_of_words(const arn_pool_run *run, uint32_t size, bool wide) {
    ARN_FOR_EACH_TILE(run, wide ? 16 : 4, tile) {
        uint32_t a = size == 1 ? 0x80808080 : 0x80008000, b = a, c = a, d = a;
        ARN_FOR_EACH_PIXEL(run, tile, tap) {
            uint32_t e = arn_load_unit(tap, 4);
            if (wide) {
                uint32_t f = arn_load_unit(tap + 4, 4), g = arn_load_unit(tap + 8, 4);
                uint32_t h = arn_load_unit(tap + 12, 4);
                ARN_SETTLE(e, f, g, h);
                b = arn_greater_lanes(b, f, size);
                c = arn_greater_lanes(c, g, size);
                d = arn_greater_lanes(d, h, size);
            }
            a = arn_greater_lanes(a, e, size);
        }
        arn_store_unit(tile.out, 4, a);
        if (wide) {
            arn_store_unit(tile.out + 4, 4, b);
            arn_store_unit(tile.out + 8, 4, c);
            arn_store_unit(tile.out + 12, 4, d);
        }
    }
}

ARN_INLINE void max_of_channels(const arn_pool_run *run, uint32_t type) {
    ARN_FOR_EACH_TILE(run, arn_pooled_bytes(type), tile) {
        int32_t found = type == ARN_INT8 ? INT8_MIN : INT16_MIN;
        ARN_FOR_EACH_PIXEL(run, tile, tap) {
            const int32_t value = arn_load_int(tap, 0, type);
            found = value > found ? value : found;
        }
        arn_store_int(tile.out, 0, type, found);
    }
}

ARN_INLINE void max_of_integers(const arn_pool_params *pool, const arn_pool_run *run,
                                uint32_t type) {
    if (!arn_pools_words(run->pixel_bytes)) {
        max_of_channels(run, type);
    } else if (ARN_WIDE_TILES && run->pixel_bytes >= 16) {
        max_of_words(run, arn_pooled_bytes(type), true);
    } else {
        max_of_words(run, arn_pooled_bytes(type), false);
    }
    arn_clamp_run(pool, run, type);
}

#ifdef ARN_HAS_VECTORS /* which take any number of channels */
ARN_HOT static void max_s8x4(const arn_pool_params *pool, const arn_pool_run *run) {
    arn_int8_window window = {.in = (const int8_t *)run->in,
                              .rows = (int32_t)(run->height_bytes / run->row_bytes),
                              .columns = (int32_t)(run->width_bytes / run->pixel_bytes),
                              .width = pool->window.x.inputs,
                              .channels = pool->channels};
    for (uint8_t *out = run->out; out != run->out_end; out += window.channels) {
        arn_max_window_int8(&window, pool->activation.least, pool->activation.most, (int8_t *)out);
        window.in += run->step;
    }
}
#else
ARN_HOT static void max_s8x4(const arn_pool_params *pool, const arn_pool_run *run) {
    max_of_integers(pool, run, ARN_INT8);
}
#endif

ARN_HOT static void max_s16x2(const arn_pool_params *pool, const arn_pool_run *run) {
    max_of_integers(pool, run, ARN_INT16);
}

/* The usual case alone, in half the code: 16 channels or more in whole words, and no activation. */
ARN_HOT static void max_s8x16(const arn_pool_params *pool, const arn_pool_run *run) {
#ifdef ARN_HAS_VECTORS
    max_s8x4(pool, run);
#else
    (void)pool;
    max_of_words(run, 1, true);
#endif
}

ARN_BIND_INVOKE(max_s8x16_invoke, arn_slide_pool, max_s8x16);

arn_status arn_max_s8x4_invoke(const arn_call *call) {
    return arn_slide_pool(call, max_s8x4);
}

arn_status arn_max_s16x2_invoke(const arn_call *call) {
    return arn_slide_pool(call, max_s16x2);
}

/* ---- Prepare ---- */

arn_status arn_save_max_pool(arn_setup *setup, const arn_pool_params *pool) {
    static const arn_pool_tile int8[] = {
        {16, 16, "max_s8x16"}, {4, 4, "max_s8x4"}, {1, 0, "max_single"}};
    static const arn_pool_tile vectors[] = {{16, 0, "max_s8x16"}};
    static const arn_pool_tile int16[] = {
        {16, 16, "max_s16x8"}, {4, 4, "max_s16x2"}, {2, 0, "max_single"}};
    static const arn_pool_tile real[] = {{32, 16, "max_f32x8"}, {4, 0, "max_f32x1"}};
    if (pool->type == ARN_INT8) {
        return arn_save_tuned_pool(setup, pool, setup->core & ARN_VECTOR_SETS ? vectors : int8);
    }
    return arn_save_tuned_pool(setup, pool, pool->type == ARN_INT16 ? int16 : real);
}

/* A fused PAD can leave a window with nothing but padding, which only the reference takes. */
static bool has_empty_window(const arn_window_axis *axis) {
    const int32_t last = arn_window_origin(axis, axis->outputs - 1);
    return axis->inputs == 0 || axis->before >= axis->taps || last >= axis->inputs;
}

static arn_status check_max_pool(arn_setup *setup, uint32_t type, arn_pool_params *pool) {
    ARN_TRY(arn_check_pool(setup, type, pool));
    const bool empty = has_empty_window(&pool->window.y) || has_empty_window(&pool->window.x);
    return empty || pool->channels == 0 ? ARN_DECLINED : ARN_OK;
}

static arn_status prepare_max_pool(arn_setup *setup, uint32_t type) {
    arn_pool_params pool;
    ARN_TRY(check_max_pool(setup, type, &pool));
    const bool clamps_for_free = type == ARN_INT8 && setup->core & ARN_VECTOR_SETS;
    if (!clamps_for_free) {
        arn_count_pool_clamp(setup, &pool);
    }
    return arn_save_max_pool(setup, &pool);
}

static arn_status prepare_usual_max_pool(arn_setup *setup, uint32_t type) {
    arn_pool_params pool;
    ARN_TRY(check_max_pool(setup, type, &pool));
    const uint32_t bytes = (uint32_t)pool.channels * arn_pooled_bytes(type);
    const bool usual = bytes >= 16 && bytes % 4 == 0 && !arn_pool_clamps(&pool);
    return usual ? arn_save_max_pool(setup, &pool) : ARN_DECLINED;
}

ARN_BIND_PREPARE(max_s8x4_prepare, prepare_max_pool, ARN_INT8);
ARN_BIND_PREPARE(max_s16x2_prepare, prepare_max_pool, ARN_INT16);
ARN_BIND_PREPARE(max_f32x4_prepare, prepare_max_pool, ARN_FLOAT32);
ARN_BIND_PREPARE(max_s8x16_prepare, prepare_usual_max_pool, ARN_INT8);
ARN_BIND_PREPARE(max_f32x8_prepare, prepare_usual_max_pool, ARN_FLOAT32);

ARN_KERNEL(MAX_POOL_2D, s8x4, 1, max_s8x4_prepare, arn_max_s8x4_invoke);
ARN_KERNEL(MAX_POOL_2D, s16x2, 1, max_s16x2_prepare, arn_max_s16x2_invoke);
ARN_KERNEL(MAX_POOL_2D, f32x4, 1, max_f32x4_prepare, arn_max_f32x4_invoke);
ARN_KERNEL_FOR(DSP, MAX_POOL_2D, s8x16, 1, max_s8x16_prepare, max_s8x16_invoke);
ARN_KERNEL_FOR(DSP, MAX_POOL_2D, f32x8, 1, max_f32x8_prepare, arn_max_f32x8_invoke);
