/* The loops of loops.h that Helium speeds up. */
#include "arenite/arch/loops.h"

#ifdef ARN_HAS_HELIUM

ARN_INLINE int32_t add_row(int32_t sum, int8x16_t inputs, const uint8_t *weights, unsigned row) {
    return vmladavaq_s8(sum, inputs, vldrbq_s8((const int8_t *)weights + 16 * row));
}

/* Four rows at a time, since only the even registers can accumulate. */
ARN_HOT void arn_dot_helium(const int8_t *inputs, const uint8_t *weights, uint32_t depth,
                            int32_t sums[8]) {
    for (const int32_t *end = sums + 8; sums != end; sums += 4, weights += 4 * 16) {
        int32_t a = sums[0], b = sums[1], c = sums[2], d = sums[3];
        const uint8_t *step = weights;
        const int8_t *at = inputs;
        do {
            const int8x16_t values = vldrbq_s8(at);
            a = add_row(a, values, step, 0);
            b = add_row(b, values, step, 1);
            c = add_row(c, values, step, 2);
            d = add_row(d, values, step, 3);
            step += 8 * 16;
            at += 16;
        } while (at != inputs + depth);
        sums[0] = a;
        sums[1] = b;
        sums[2] = c;
        sums[3] = d;
    }
}

ARN_INLINE int32x4_t add_tap(int32x4_t sums, const int8_t *inputs, const int16_t *weights) {
    return vaddq_s32(sums, vmulq_s32(vldrbq_s32(inputs), vldrhq_s32(weights)));
}

ARN_HOT void arn_run_taps(const arn_taps *job) {
    const int8_t *const *last = job->taps + job->tap_count;
    uint8_t *out = job->out;
    for (uint32_t pixel = 0, at = 0; pixel < job->pixels; pixel++, at += job->skip_bytes) {
        for (const uint8_t *record = job->records; record != job->records_end; at += 4, out += 4) {
            const arn_scaling *scaling = (const void *)record;
            const int16_t *weights = (const void *)(scaling + 1);
            const int8_t *const *tap = job->taps;
            int32x4_t sums = vdupq_n_s32(0);
            for (; last - tap >= 3; tap += 3, weights += 12) {
                sums = add_tap(sums, tap[0] + at, weights);
                sums = add_tap(sums, tap[1] + at, weights + 4);
                sums = add_tap(sums, tap[2] + at, weights + 8);
            }
            for (; tap != last; tap++, weights += 4) {
                sums = add_tap(sums, *tap + at, weights);
            }
            arn_scale_vector(scaling, sums, out);
            record = (const uint8_t *)weights;
        }
    }
}

#endif
