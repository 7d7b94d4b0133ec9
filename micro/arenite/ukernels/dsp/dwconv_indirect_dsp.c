/* The indirect depthwise microkernel for the DSP extension. A tile of four channels is packed as an
 * arn_requantizer, and an int16 for each channel's first tap. After those, a word holds one
 * channel's weights for two taps. All weights are already shifted left. */
#include "arenite/drivers/dwconv_indirect.h"

arn_indirect_ukernel arn_dwconv_indirect_dsp;

#ifndef ARN_HAS_DSP

void arn_dwconv_indirect_dsp(const arn_indirect_params *params) {
    uint8_t *out = params->out;
    for (uint32_t pixel = 0, at = 0; pixel < params->pixels; pixel++, at += params->skip_bytes) {
        for (const uint8_t *packed = params->weights; packed != params->weights_end;) {
            const arn_requantizer *scaling = (const void *)packed;
            const arn_i16 *weights = (const void *)(scaling + 1);
            for (unsigned lane = 0; lane < 4; lane++, at++) {
                uint32_t acc = (uint32_t)(params->taps[0][at] * weights[lane]);
                for (uint32_t tap = 1; tap < params->tap_count; tap += 2) {
                    const arn_i16 *pair = weights + 4 * tap + 2 * lane;
                    acc += (uint32_t)(params->taps[tap][at] * pair[0] +
                                      params->taps[tap + 1][at] * pair[1]);
                }
                *out++ = arn_requantize_shifted(scaling, lane, acc, params->has_negatives);
            }
            packed = (const uint8_t *)(weights + 4 * params->tap_count);
        }
    }
}

#endif

static const arn_indirect_config indirect_dsp = {
    .name = "dwconv_indirect_dsp",
    .core = ARN_CORE_DSP,
    .gives_way_to = ARN_VECTOR_SETS,
    .ukernel = arn_dwconv_indirect_dsp,
    .least_taps = 5,
    .tap_tile = 4,
    .channel_tile = 4,
    .weight_bytes = 2,
};

ARN_HOT static arn_status indirect_dsp_invoke(const arn_call *call) {
    return arn_run_indirect(call, &indirect_dsp);
}

/* ---- Prepare ---- */

static bool pack_indirect_dsp(const arn_packing *node, uint32_t tile, void *packed) {
    arn_requantizer unused, *scaling = packed != NULL ? packed : &unused;
    if (!arn_fit_uniformly(node, 4 * tile, scaling)) {
        return false;
    }
    for (uint32_t i = 0; i < 4 * node->layer.depth; i++) {
        const uint32_t tap = i / 4, lane = i % 4, second = (tap + 1) % 2;
        const int64_t weight =
            arn_weight(node, 4 * tile + lane, tap) * (INT64_C(1) << scaling->left[lane]);
        if (weight != (int16_t)weight) {
            return false;
        }
        if (packed != NULL) {
            const uint32_t place = tap > 0 ? 4 * (tap - second) + 2 * lane + second : lane;
            ((arn_i16 *)(scaling + 1))[place] = (int16_t)weight;
        }
    }
    return true;
}

ARN_BIND_PREPARE(indirect_dsp_prepare, arn_prepare_indirect, &indirect_dsp, pack_indirect_dsp);

ARN_KERNEL_FOR(DSP, DEPTHWISE_CONV_2D, dwconv_indirect_dsp, 3, indirect_dsp_prepare,
               indirect_dsp_invoke);
