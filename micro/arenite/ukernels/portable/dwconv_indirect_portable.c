/* The indirect depthwise microkernel for any core. A tile of four channels is packed as an
 * arn_requantizer, and then an int16 for each channel, tap by tap. */
#include "arenite/drivers/dwconv_indirect.h"

/* The accumulators of the four channels that are `at` bytes from each tap. */
void arn_dwconv_accumulate(const arn_indirect_params *params, uint32_t at, const arn_i16 *weights,
                           int32_t accs[4]);

#ifndef ARN_HAS_THUMB1

ARN_HOT void arn_dwconv_accumulate(const arn_indirect_params *params, uint32_t at,
                                   const arn_i16 *weights, int32_t accs[4]) {
    int32_t a = 0, b = 0, c = 0, d = 0;
    for (const int8_t *const *tap = params->taps, *const *end = tap + params->tap_count; tap != end;
         tap++) {
        const int8_t *inputs = *tap + at;
        a += inputs[0] * weights[0];
        b += inputs[1] * weights[1];
        c += inputs[2] * weights[2];
        d += inputs[3] * weights[3];
        weights += 4;
    }
    accs[0] = a;
    accs[1] = b;
    accs[2] = c;
    accs[3] = d;
}

#endif

ARN_HOT ARN_ONE_COPY static void filter_indirectly(const arn_indirect_params *params) {
    const size_t packed_bytes = sizeof(arn_requantizer) + 8 * (size_t)params->tap_count;
    uint8_t *out = params->out;
    for (uint32_t pixel = 0, at = 0; pixel < params->pixels; pixel++, at += params->skip_bytes) {
        for (const uint8_t *packed = params->weights; packed != params->weights_end;
             packed += packed_bytes, at += 4, out += 4) {
            const arn_requantizer *scaling = (const void *)packed;
            int32_t accs[4];
            arn_dwconv_accumulate(params, at, (const void *)(scaling + 1), accs);
            arn_requantize_row(scaling, accs, out, 4);
        }
    }
}

static const arn_indirect_config indirect_portable = {
    .name = "dwconv_indirect",
    .ukernel = filter_indirectly,
    .least_taps = 1,
    .tap_tile = 1,
    .channel_tile = 4,
    .weight_bytes = 2,
};

ARN_HOT static arn_status indirect_portable_invoke(const arn_call *call) {
    return arn_run_indirect(call, &indirect_portable);
}

/* ---- Prepare ---- */

static bool pack_indirect_portable(const arn_packing *node, uint32_t tile, void *packed) {
    arn_requantizer unused, *scaling = packed != NULL ? packed : &unused;
    for (uint32_t i = 0; i < 4 * node->layer.depth && packed != NULL; i++) {
        ((arn_i16 *)(scaling + 1))[i] = (int16_t)arn_weight(node, 4 * tile + i % 4, i / 4);
    }
    return arn_fit_channels(node, 4 * tile, scaling);
}

ARN_BIND_PREPARE(indirect_portable_prepare, arn_prepare_indirect, &indirect_portable,
                 pack_indirect_portable);

ARN_KERNEL(DEPTHWISE_CONV_2D, dwconv_indirect, 3, indirect_portable_prepare,
           indirect_portable_invoke);
