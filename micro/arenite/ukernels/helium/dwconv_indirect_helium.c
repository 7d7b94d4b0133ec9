/* The indirect depthwise microkernels for Helium. A tile of eight channels is packed as an
 * arn_requantizer for the even ones and one for the odd, a word with the distance to the next
 * tile's channels, and then a weight for each channel, tap by tap. The right shifts are stored as
 * scaling_helium.h says.
 *
 * Weights are usually int8, with a left shift of 1 that neither they nor the biases have had. The
 * wide kernel takes the other layers. Its weights are int16, and are already shifted left. */
#include "arenite/drivers/dwconv_indirect.h"
#include "arenite/ukernels/helium/scaling_helium.h"

arn_indirect_ukernel arn_dwconv_indirect_helium, arn_dwconv_indirect_wide_helium;

#ifndef ARN_HAS_HELIUM

static void filter_like_helium(const arn_indirect_params *params, bool wide) {
    uint8_t *out = params->out;
    for (uint32_t pixel = 0, at = 0; pixel < params->pixels; pixel++, at += params->skip_bytes) {
        for (const uint8_t *packed = params->weights; packed != params->weights_end;) {
            const arn_requantizer *halves = (const void *)packed;
            const arn_word *advance = (const void *)(halves + 2);
            const void *weights = advance + 1;
            for (unsigned i = 0; i < 8; i++) {
                const arn_requantizer *scaling = &halves[i % 2];
                uint32_t acc = (uint32_t)scaling->bias[i / 2];
                for (uint32_t tap = 0; tap < params->tap_count; tap++) {
                    const int32_t weight = wide ? ((const arn_i16 *)weights)[8 * tap + i]
                                                : ((const int8_t *)weights)[8 * tap + i];
                    acc += (uint32_t)(params->taps[tap][at + i] * weight);
                }
                out[i] = arn_requantize_biased((int32_t)(wide ? acc : 2 * acc),
                                               scaling->multiplier[i / 2], scaling->offset[i / 2],
                                               -(int32_t)params->has_negatives,
                                               arn_opposite_shift(scaling->right[i / 2]));
            }
            at += *advance;
            out += *advance;
            packed = (const uint8_t *)weights + (wide ? 16 : 8) * params->tap_count;
        }
    }
}

void arn_dwconv_indirect_helium(const arn_indirect_params *params) {
    filter_like_helium(params, false);
}

void arn_dwconv_indirect_wide_helium(const arn_indirect_params *params) {
    filter_like_helium(params, true);
}

#endif

static const arn_indirect_config indirect_helium = {
    .name = "dwconv_indirect_helium",
    .core = ARN_CORE_HELIUM,
    .ukernel = arn_dwconv_indirect_helium,
    .least_taps = 1,
    .tap_tile = 1,
    .channel_tile = 8,
    .weight_bytes = 1,
    .overlaps = true,
};

static const arn_indirect_config indirect_wide_helium = {
    .name = "dwconv_indirect_helium",
    .core = ARN_CORE_HELIUM,
    .ukernel = arn_dwconv_indirect_wide_helium,
    .least_taps = 1,
    .tap_tile = 1,
    .channel_tile = 8,
    .weight_bytes = 2,
    .overlaps = true,
};

ARN_HOT static arn_status indirect_helium_invoke(const arn_call *call) {
    return arn_run_indirect(call, &indirect_helium);
}

ARN_HOT static arn_status indirect_wide_helium_invoke(const arn_call *call) {
    return arn_run_indirect(call, &indirect_wide_helium);
}

/* ---- Prepare ---- */

static bool pack_helium_tile(const arn_packing *node, uint32_t tile, bool wide, void *packed) {
    const uint32_t last = node->layer.channels - 8, first = 8 * tile < last ? 8 * tile : last;
    arn_requantizer unused[2], *halves = packed != NULL ? packed : unused;
    for (uint32_t i = 0; i < 8; i++) {
        arn_requantizer *scaling = &halves[i % 2];
        const uint32_t lane = i / 2;
        if (!arn_fit_requantizer(scaling, lane, arn_channel_of(node, first + i),
                                 node->layer.range) ||
            (arn_has_negatives(node->layer.range) && !scaling->sign[lane]) ||
            (!wide && scaling->left[lane] != 1)) {
            return false;
        }
        scaling->right[lane] = arn_opposite_shift(scaling->right[lane]);
        scaling->bias[lane] /= wide ? 1 : 2;
        const int64_t unit = wide ? INT64_C(1) << scaling->left[lane] : 1;
        for (uint32_t tap = 0; tap < node->layer.depth; tap++) {
            const int64_t weight = arn_weight(node, first + i, tap) * unit;
            if (weight != (wide ? (int16_t)weight : (int8_t)weight)) {
                return false;
            }
            if (packed != NULL && wide) {
                ((arn_i16 *)(halves + 2))[2 + 8 * tap + i] = (int16_t)weight;
            } else if (packed != NULL) {
                ((int8_t *)(halves + 2))[4 + 8 * tap + i] = (int8_t)weight;
            }
        }
    }
    if (packed != NULL) {
        const uint32_t beyond = last - first;
        *(arn_word *)(halves + 2) = beyond > 0 && beyond < 8 ? beyond : 8;
    }
    return true;
}

static bool pack_indirect_helium(const arn_packing *node, uint32_t tile, void *packed) {
    return pack_helium_tile(node, tile, false, packed);
}

static bool pack_indirect_wide_helium(const arn_packing *node, uint32_t tile, void *packed) {
    return pack_helium_tile(node, tile, true, packed);
}

ARN_BIND_PREPARE(indirect_helium_prepare, arn_prepare_indirect, &indirect_helium,
                 pack_indirect_helium);
ARN_BIND_PREPARE(indirect_wide_helium_prepare, arn_prepare_indirect, &indirect_wide_helium,
                 pack_indirect_wide_helium);

ARN_KERNEL_FOR(HELIUM, DEPTHWISE_CONV_2D, dwconv_indirect_helium, 1, indirect_helium_prepare,
               indirect_helium_invoke);
ARN_KERNEL_FOR(HELIUM, DEPTHWISE_CONV_2D, dwconv_indirect_wide_helium, 1,
               indirect_wide_helium_prepare, indirect_wide_helium_invoke);
