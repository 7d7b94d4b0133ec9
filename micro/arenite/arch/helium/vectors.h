/* portable/vectors.h for Helium. Included by loops.h. */
#include <arm_mve.h>

ARN_INLINE void arn_scale_vector(const arn_scaling *scaling, int32x4_t sums, uint8_t *out) {
    const int32x4_t shifted = vshlq_s32(sums, vldrbq_s32((const int8_t *)scaling->left));
    const int32x4_t biased = vaddq_s32(shifted, vldrwq_s32(scaling->bias));
    const int32x4_t fix = vandq_s32(vshrq_n_s32(biased, 31), vldrbq_s32(scaling->sign));
    int32x4_t high = vrmulhq_s32(biased, vldrwq_s32(scaling->multiplier));
    high = vaddq_s32(vaddq_s32(high, fix), vldrwq_s32(scaling->offset));
    high = vshlq_s32(high, vnegq_s32(vldrbq_s32((const int8_t *)scaling->right)));
    vstrbq_s32((int8_t *)out, vshrq_n_s32(vqshlq_n_s32(high, 24), 24));
}

ARN_INLINE void arn_scale_four(const arn_scaling *scaling, const int32_t sums[4], uint8_t *out) {
    arn_scale_vector(scaling, vldrwq_s32(sums), out);
}

ARN_INLINE void arn_move(uint8_t *to, const uint8_t *from, uint32_t bytes) {
    for (; bytes > 16; bytes -= 16, to += 16, from += 16) {
        vstrbq_u8(to, vldrbq_u8(from));
    }
    const mve_pred16_t rest = vctp8q(bytes);
    vstrbq_p_u8(to, vldrbq_z_u8(from, rest), rest);
}
