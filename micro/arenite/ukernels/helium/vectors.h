/* Helium's versions of the microkernels in portable/vectors.h, steps.h and f32x4.h. */
#include <arm_mve.h>

#define ARN_LONG_RUN UINT32_MAX /* arn_move is quicker at any length */

#define arn_move arn_move
ARN_INLINE void arn_move(uint8_t *to, const uint8_t *from, uint32_t bytes) {
    for (; bytes > 16; bytes -= 16, to += 16, from += 16) {
        vstrbq_u8(to, vldrbq_u8(from));
    }
    const mve_pred16_t rest = vctp8q(bytes);
    vstrbq_p_u8(to, vldrbq_z_u8(from, rest), rest);
}

#define arn_dot_int8 arn_dot_int8
ARN_INLINE int32_t arn_dot_int8(const int8_t *a, const int8_t *b, uint32_t count) {
    int32_t sum = 0;
    for (; count > 16; count -= 16, a += 16, b += 16) {
        sum = vmladavaq_s8(sum, vldrbq_s8(a), vldrbq_s8(b));
    }
    const mve_pred16_t rest = vctp8q(count);
    return vmladavaq_s8(sum, vldrbq_z_s8(a, rest), vldrbq_z_s8(b, rest));
}

#define arn_dot_int16 arn_dot_int16
ARN_INLINE uint32_t arn_dot_int16(uint32_t sum, const arn_i16 *inputs, const int8_t *weights) {
    return (uint32_t)vmladavaq_s16((int32_t)sum, vldrhq_s16(inputs), vldrbq_s16(weights));
}

/* Adds the products of a window's taps to the starts of four channels' accumulators. */
#define arn_add_window_int16 arn_add_window_int16
ARN_INLINE void arn_add_window_int16(const arn_patch_view *patch, const int8_t *weights,
                                     const arn_word *starts, uint32_t accs[4]) {
    int32x4_t lanes = vldrwq_s32((const int32_t *)starts);
    ARN_FOR_EACH_TAP(*patch, offset, tap) {
        const int32x4_t inputs = vldrhq_s32((const void *)(patch->input + offset));
        lanes = vaddq_s32(lanes, vmulq_s32(inputs, vldrbq_s32(weights + 4 * tap)));
    }
    vstrwq_s32((int32_t *)accs, lanes);
}

/* Adds four neighbouring channels of `count` pixels that are `stride` bytes apart. */
#define arn_add_column arn_add_column
ARN_INLINE void arn_add_column(const int8_t *in, uint32_t count, uint32_t stride, arn_i32 sums[4]) {
    int32x4_t lanes = vldrwq_s32(sums);
    for (uint32_t at = 0; count > 0; count--, at += stride) {
        lanes = vaddq_s32(lanes, vldrbq_s32(in + at));
    }
    vstrwq_s32(sums, lanes);
}

/* The maximum of each channel, clamped. */
#define arn_max_window_int8 arn_max_window_int8
ARN_INLINE void arn_max_window_int8(const arn_int8_window *window, int32_t least, int32_t most,
                                    int8_t *out) {
    const int32_t channels = window->channels;
    for (int32_t first = 0; first < channels; first += 16) {
        const mve_pred16_t some = vctp8q((uint32_t)(channels - first));
        int8x16_t found = vdupq_n_s8((int8_t)least);
        for (int32_t row = 0; row < window->rows; row++) {
            const int8_t *in = window->in + row * window->width * channels;
            for (int32_t i = first, end = window->columns * channels; i < end; i += channels) {
                found = vmaxq_s8(found, vldrbq_z_s8(in + i, some));
            }
        }
        vstrbq_p_s8(out + first, vminq_s8(found, vdupq_n_s8((int8_t)most)), some);
    }
}

#ifndef __NO_INLINE__ /* at -O0 these would fill the stack */

#define arn_steps arn_steps
typedef int32x4_t arn_steps;
#define ARN_STEPS_LANES 4

ARN_INLINE arn_steps arn_load_steps(const void *from, uint32_t bytes, uint32_t count) {
    const int8_t *narrow = from;
    const int16_t *wide = from;
    if (count == ARN_STEPS_LANES) {
        return bytes == 1 ? vldrbq_s32(narrow) : vldrhq_s32(wide);
    }
    return bytes == 1 ? vldrbq_z_s32(narrow, vctp32q(count)) : vldrhq_z_s32(wide, vctp32q(count));
}

ARN_INLINE void arn_store_steps(void *to, uint32_t bytes, uint32_t count, arn_steps steps) {
    /* Each narrowing saturates into the low half of a lane, which is the part that is stored. */
    const int16x8_t halves = vqmovnbq_s32(vreinterpretq_s16_s32(steps), steps);
    const arn_steps wide = vreinterpretq_s32_s16(halves);
    const arn_steps narrow =
        vreinterpretq_s32_s8(vqmovnbq_s16(vreinterpretq_s8_s16(halves), halves));
    if (count == ARN_STEPS_LANES) {
        bytes == 1 ? vstrbq_s32(to, narrow) : vstrhq_s32(to, wide);
    } else {
        bytes == 1 ? vstrbq_p_s32(to, narrow, vctp32q(count))
                   : vstrhq_p_s32(to, wide, vctp32q(count));
    }
}

ARN_INLINE arn_steps arn_multiply_steps(arn_steps steps, int32_t multiplier, int32_t offset,
                                        arn_steps nudge, int32_t right) {
    const arn_steps high = vrmulhq_s32(steps, vdupq_n_s32(multiplier));
    return vshlq_r_s32(vaddq_n_s32(high + nudge, offset), -right);
}

#define ARN_IF_NEGATIVE(steps, yes, no) vpselq_s32(yes, no, vcmpltq_n_s32(steps, 0))

#endif

#if __ARM_FEATURE_MVE & 2 /* it has floats too, and takes subnormal numbers as 0 */

#define arn_f32x4 arn_f32x4
typedef float32x4_t arn_f32x4;

ARN_INLINE arn_f32x4 arn_f32x4_splat(float value) {
    return vdupq_n_f32(value);
}

ARN_INLINE arn_f32x4 arn_f32x4_load(const arn_f32 *from) {
    return vldrwq_f32(from);
}

ARN_INLINE void arn_f32x4_store(arn_f32 *to, arn_f32x4 x) {
    vstrwq_f32(to, x);
}

ARN_INLINE arn_f32x4 arn_f32x4_add(arn_f32x4 x, arn_f32x4 y) {
    return vaddq_f32(x, y);
}

ARN_INLINE arn_f32x4 arn_f32x4_sub(arn_f32x4 x, arn_f32x4 y) {
    return vsubq_f32(x, y);
}

ARN_INLINE arn_f32x4 arn_f32x4_mul(arn_f32x4 x, arn_f32x4 y) {
    arn_f32x4 products = vmulq_f32(x, y);
    __asm__("" : "+w"(products));
    return products;
}

ARN_INLINE arn_f32x4 arn_f32x4_scale(arn_f32x4 x, float factor) {
    arn_f32x4 products = vmulq_n_f32(x, factor);
    __asm__("" : "+w"(products));
    return products;
}

ARN_INLINE arn_f32x4 arn_f32x4_max(arn_f32x4 x, arn_f32x4 other) {
    return vpselq_f32(other, x, vcmpgtq_f32(other, x));
}

ARN_INLINE arn_f32x4 arn_f32x4_min(arn_f32x4 x, arn_f32x4 other) {
    return vpselq_f32(other, x, vcmpgtq_f32(x, other));
}

#endif
