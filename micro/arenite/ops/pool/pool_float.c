/* The `f32x4` variant of the float32 pools. Its tile is two vectors of four channels, which overlap
 * if a pixel has under eight, or else one channel. Each sum is in the reference's order. */
#include "arenite/ops/pool/pool.h"
#include "arenite/ukernels/vectors.h"

#ifdef ARN_HAS_FPU
#define VECTORS_PAY true
#else
#define VECTORS_PAY false /* each operation is a call, so no channel should be done twice */
#endif

ARN_INLINE arn_f32x4 fold_f32x4(arn_f32x4 found, const uint8_t *tap, bool max) {
    const arn_f32x4 values = arn_f32x4_load((const void *)tap);
    return max ? arn_f32x4_max(found, values) : arn_f32x4_add(found, values);
}

ARN_INLINE void pool_vectors(const arn_pool_run *run, bool max) {
    const uint32_t gap = run->pixel_bytes < 32 ? run->pixel_bytes - 16 : 16;
    ARN_FOR_EACH_TILE(run, gap + 16, tile) {
        arn_f32x4 low = arn_f32x4_splat(max ? -ARN_GREATEST_REAL : 0), high = low;
        ARN_FOR_EACH_PIXEL(run, tile, tap) {
            low = fold_f32x4(low, tap, max);
            high = fold_f32x4(high, tap + gap, max);
        }
        arn_f32x4_store((void *)tile.out, low);
        arn_f32x4_store((void *)(tile.out + gap), high);
    }
}

ARN_INLINE void pool_single_reals(const arn_pool_run *run, bool max) {
    ARN_FOR_EACH_TILE(run, 4, tile) {
        float found = max ? -ARN_GREATEST_REAL : 0;
        ARN_FOR_EACH_PIXEL(run, tile, tap) {
            const float value = *(const arn_f32 *)(const void *)tap;
            found = !max ? found + value : value > found ? value : found;
        }
        *(arn_f32 *)(void *)tile.out = found;
    }
}

ARN_INLINE void pool_f32x4(const arn_pool_params *pool, const arn_pool_run *run, bool max) {
    if (VECTORS_PAY && run->pixel_bytes >= 16) {
        pool_vectors(run, max);
    } else {
        pool_single_reals(run, max);
    }
    arn_f32 *first = (void *)run->out, *end = (void *)run->out_end;
    for (arn_f32 *sum = first; !max && sum != end; sum++) {
        *sum /= ARN_DIVISOR((float)run->taps);
    }
    const arn_activation activation = pool->activation;
    for (arn_f32 *value = first; activation.low > -ARN_GREATEST_REAL && value != end; value++) {
        *value = arn_activate(*value, activation);
    }
}

ARN_HOT ARN_OPTIMIZED static void average_f32x4(const arn_pool_params *pool,
                                                const arn_pool_run *run) {
    pool_f32x4(pool, run, false);
}

ARN_HOT ARN_OPTIMIZED static void max_f32x4(const arn_pool_params *pool, const arn_pool_run *run) {
    pool_f32x4(pool, run, true);
}

/* The usual case alone, in half the code: four channels or more, and no activation. */
ARN_HOT ARN_OPTIMIZED static void max_f32x8(const arn_pool_params *pool, const arn_pool_run *run) {
    (void)pool;
    pool_vectors(run, true);
}

arn_status arn_max_f32x8_invoke(const arn_call *call) {
    return arn_slide_pool(call, max_f32x8);
}

ARN_BIND_INVOKE(average_f32x4_invoke, arn_slide_pool, average_f32x4);

arn_status arn_max_f32x4_invoke(const arn_call *call) {
    return arn_slide_pool(call, max_f32x4);
}

/* ---- Prepare ---- */

static arn_status average_f32x4_prepare(arn_setup *setup) {
    static const arn_pool_tile tiles[] = {{32, 16, "average_f32x8"}, {4, 0, "average_f32x1"}};
    arn_pool_params pool;
    ARN_TRY(arn_check_pool(setup, ARN_FLOAT32, &pool));
    arn_count_pool_clamp(setup, &pool);
    return arn_is_global_pool(&pool) ? ARN_DECLINED : arn_save_tuned_pool(setup, &pool, tiles);
}

ARN_KERNEL(AVERAGE_POOL_2D, f32x4, 1, average_f32x4_prepare, average_f32x4_invoke);
