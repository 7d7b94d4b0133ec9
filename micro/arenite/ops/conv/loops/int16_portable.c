/* The loop of int16.h in C, and on Helium's intrinsics. */
#include "arenite/ops/conv/loops/int16.h"

#include "arenite/arch/vectors.h"
#include "arenite/kernel.h"

#if defined(ARN_HAS_HELIUM) || !defined(ARN_HAS_DSP)

ARN_INLINE uint32_t add_block(uint32_t sum, const arn_i16 *inputs, const int8_t *weights) {
#ifdef ARN_HAS_HELIUM
    return (uint32_t)vmladavaq_s16((int32_t)sum, vldrhq_s16(inputs), vldrbq_s16(weights));
#else
    for (int i = 0; i < ARN_INT16_BLOCK; i += 4) {
        sum += (uint32_t)(inputs[i] * weights[i] + inputs[i + 1] * weights[i + 1] +
                          inputs[i + 2] * weights[i + 2] + inputs[i + 3] * weights[i + 3]);
    }
    return sum;
#endif
}

ARN_HOT void arn_add_int16_products(const arn_i16 *inputs, const int8_t *weights, uint32_t terms,
                                    uint32_t sums[4]) {
    uint32_t a = sums[0], b = sums[1], c = sums[2], d = sums[3];
    for (const arn_i16 *end = inputs + terms; inputs != end; inputs += ARN_INT16_BLOCK) {
        a = add_block(a, inputs, weights);
        b = add_block(b, inputs, weights + ARN_INT16_BLOCK);
        c = add_block(c, inputs, weights + 2 * ARN_INT16_BLOCK);
        d = add_block(d, inputs, weights + 3 * ARN_INT16_BLOCK);
        weights += 4 * ARN_INT16_BLOCK;
    }
    sums[0] = a;
    sums[1] = b;
    sums[2] = c;
    sums[3] = d;
}

#endif
