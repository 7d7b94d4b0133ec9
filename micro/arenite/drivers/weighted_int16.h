/* What the drivers of 16x8 layers share. Those have int16 inputs, and narrower weights. */
#ifndef ARENITE_DRIVERS_WEIGHTED_INT16_H
#define ARENITE_DRIVERS_WEIGHTED_INT16_H

#include "arenite/drivers/packing.h"

/* Requantizes four channels. In most layers a result is just the rounded high word of (accumulator
 * + bias) times the multiplier, and a tile has only those two arrays. In the others, which are
 * called uneven, that word is also shifted right, and then halved with ties up. */
typedef struct {
    uint32_t bias[4];
    int32_t multiplier[4];
    int32_t high_bias[4];
    uint8_t right[4];
} arn_int16_scaling;

typedef struct {
    arn_layer layer;
    uint32_t uneven;
    uint32_t wide; /* nonzero if an accumulator can pass 32 bits, and must then saturate */
    int32_t nudge; /* for the first of the two roundings of ARN_INT32_ACCUMULATOR, or else 0 */
} arn_int16_params;

static inline uint32_t arn_int16_scaling_bytes(const arn_int16_params *params) {
    return (uint32_t)(params->uneven ? sizeof(arn_int16_scaling)
                                     : offsetof(arn_int16_scaling, high_bias));
}

/* From accumulators that have their biases. */
void arn_scale_unevenly(const arn_int16_params *params, const uint8_t *packed, const uint32_t *accs,
                        arn_i16 *out);

ARN_INLINE int16_t arn_scale_one_int16(uint32_t acc, int32_t multiplier, int32_t zero_point,
                                       int32_t least) {
    const int32_t code = arn_add_high_product(zero_point, (int32_t)acc, multiplier);
    const int32_t raised = code < least ? least : code;
    return (int16_t)ARN_SATURATE(raised, 16);
}

/* Starts `params` for a layer that has been described, and has those rules of rounding. Declines if
 * its input or its weights have a zero point. */
arn_status arn_describe_int16(const arn_packing *node, uint32_t rules, arn_int16_params *params);

/* Sets one lane, which starts as zeros. False unless 32 bits of the accumulator are enough. It may
 * find that the layer is uneven or wide, so call it for every channel before packing any. */
bool arn_fit_int16_scaling(const arn_packing *node, arn_int16_params *params, uint32_t channel,
                           arn_int16_scaling *scaling, uint32_t lane);

#endif
