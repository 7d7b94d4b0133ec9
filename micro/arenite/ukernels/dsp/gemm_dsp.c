/* The plain C twins of the microkernels in gemm_dsp.h, and the packing of their weights. */
#include "arenite/drivers/gemm.h"
#include "arenite/drivers/unpack.h"

#ifndef ARN_HAS_DSP

/* It keeps to the assembly's word sizes, so that the host meets the same limits. */
static void multiply_tile(const arn_gemm_params *params, const arn_word *inputs,
                          const arn_word *weights, uint8_t *out, bool offset) {
    arn_requantizer scaling;
    arn_copy(&scaling, weights + 2 * params->steps, ARN_SHORT_REQUANTIZER_BYTES);
    for (unsigned channel = 0; channel < 4; channel += 2) {
        uint32_t both = 0, even = 0;
        for (uint32_t i = 0; i < 2 * params->steps; i += 2) {
            both = arn_dot_halves(both, inputs[i], weights[i + channel / 2]);
            const uint32_t low = weights[i + channel / 2] & 0x00FF00FF;
            even = arn_dot_halves(even, inputs[i], offset ? low : arn_even_bytes(low));
        }
        const uint32_t twice_odd = (uint32_t)((int32_t)(both - even) >> 7);
        out[channel] = arn_requantize_shifted(&scaling, channel, even << 1, params->has_negatives);
        out[channel + 1] =
            arn_requantize_shifted(&scaling, channel + 1, twice_odd, params->has_negatives);
    }
}

static void unpack_dsp_tile(const arn_word *packed, uint32_t steps, arn_word *panel) {
    for (uint32_t i = 0; i < 2 * steps; i++) {
        panel[i] = arn_halves_difference(packed[i / 2] >> i % 2 * 4 & 0x0F0F0F0F, 0x08080808);
    }
    arn_copy(panel + 2 * steps, packed + steps, ARN_SHORT_REQUANTIZER_BYTES);
}

static void multiply_tiles(const arn_gemm_params *params, bool offset, bool int4) {
    const size_t bytes = arn_dsp_tile_bytes(params->steps, int4);
    for (size_t tile = 0; params->weights + tile * bytes != params->weights_end; tile++) {
        const void *packed = params->weights + tile * bytes;
        if (int4) {
            unpack_dsp_tile(packed, params->steps, params->panel);
            packed = params->panel;
        } else if (params->panel != NULL) {
            arn_copy(params->panel, packed,
                     (bytes + ARN_PANEL_UNIT - 1) / ARN_PANEL_UNIT * ARN_PANEL_UNIT);
            packed = params->panel;
        }
        for (size_t pair = 0; pair < params->pairs; pair++) {
            const arn_word *inputs = params->inputs + params->pair_bytes / 4 * pair;
            uint8_t *out = params->out + params->pixel_bytes * pair + 4 * tile;
            multiply_tile(params, inputs, packed, out, offset);
            multiply_tile(params, inputs + 1, packed, out + params->lane_bytes, offset);
        }
    }
}

void arn_gemm_dsp(const arn_gemm_params *params) {
    multiply_tiles(params, false, false);
}

void arn_gemm_offset_dsp(const arn_gemm_params *params) {
    multiply_tiles(params, true, false);
}

void arn_gemm_int4_dsp(const arn_gemm_params *params) {
    multiply_tiles(params, false, true);
}

void arn_winograd_dsp(const arn_word *inputs, const arn_word *weights, uint32_t steps,
                      uint32_t accs[16 * 8]) {
    for (uint32_t i = 0; i < 16 * 8; i++) {
        accs[i] = 0;
        for (uint32_t step = i / 8 * steps; step < (i / 8 + 1) * steps; step++) {
            accs[i] =
                arn_dot_halves(accs[i], inputs[2 * step + i / 4 % 2], weights[4 * step + i % 4]);
        }
    }
}

#endif

#if !defined(ARN_HAS_DSP) || !defined(ARN_HAS_THUMB2)

ARN_HOT void arn_widen(const arn_widen_params *params) {
    size_t written = 0;
    for (size_t patch = 0; patch < params->patches; patch++, written += params->gap / 4) {
        for (size_t row = 0; row < params->rows; row++) {
            const uint8_t *from = params->from + patch * params->across + row * params->down;
            for (uint32_t step = 0; step < params->steps; step++, written += 2) {
                const uint32_t word = arn_load_word(from + step / 2 * 4);
                params->to[written] = step % 2 ? arn_odd_bytes(word) : arn_even_bytes(word);
            }
        }
    }
}

#endif

/* ---- Prepare ---- */

/* The `k` that meets one half of a step, or UINT32_MAX if none does. */
static uint32_t depth_index_at(const arn_gemm_layer *gemm, uint32_t half, bool by_column) {
    const uint32_t step = half / 2 % gemm->row_steps, tall = (uint32_t)gemm->layer.window.y.taps;
    const uint32_t byte = step / 2 * 4 + step % 2 + half % 2 * 2;
    uint32_t row = half / 2 / gemm->row_steps;
    if (by_column) {
        row = row % tall * (uint32_t)gemm->layer.window.x.taps + row / tall;
    }
    return byte < gemm->row_bytes ? row * gemm->row_bytes + byte : UINT32_MAX;
}

bool arn_pack_tile_dsp(const arn_packing *node, const arn_gemm_layer *gemm, bool by_column,
                       uint32_t first, uint8_t *packed) {
    arn_requantizer scaling;
    const bool int4 = arn_has_int4_weights(node->setup);
    if (!arn_fit_uniformly(node, first, &scaling) ||
        (int4 && node->filter.weight_zero_point != 0)) {
        return false;
    }
    /* For gemm_offset: both weights keep their zero point, and the even one is made unsigned. */
    const int32_t excess = gemm->extra_steps > 0 ? 257 * node->filter.weight_zero_point + 128 : 0;
    for (uint32_t lane = 0; lane < 4; lane += 2) {
        const arn_channel odd = arn_channel_of(node, first + lane + 1);
        if (odd.low < -(1 << 23) || odd.high >= 1 << 23 || scaling.left[lane] != 1 ||
            scaling.left[lane + 1] != 1) {
            return false;
        }
        for (uint32_t half = 0; half < 2 * gemm->steps; half++) {
            const uint32_t k = depth_index_at(gemm, half, by_column);
            const int32_t even = arn_weight(node, first + lane, k);
            const int32_t upper = arn_weight(node, first + lane + 1, k);
            const int32_t both = 256 * upper + even + excess;
            if ((gemm->extra_steps == 0 && even != (int8_t)even) || both != (int16_t)both) {
                return false;
            }
            const uint32_t place = half / 2 * 4 + lane + half % 2; /* in halfwords */
            if (packed != NULL && int4) {
                arn_pack_int4(packed, 2 * place, even);
                arn_pack_int4(packed, 2 * place + 1, upper);
            } else if (packed != NULL) {
                ((arn_i16 *)(void *)packed)[place] = (int16_t)both;
            }
        }
    }
    if (packed != NULL) {
        arn_copy(packed + gemm->packed_bytes - ARN_SHORT_REQUANTIZER_BYTES, &scaling,
                 ARN_SHORT_REQUANTIZER_BYTES);
    }
    return true;
}

arn_status arn_pack_gemm_dsp(const arn_packing *node, const arn_gemm_layer *gemm, bool by_column) {
    const uint32_t channels = node->layer.channels, tiles = (channels + 3) / 4;
    const uint32_t bytes = gemm->packed_bytes;
    const bool copied = bytes > node->setup->cached_bytes && !arn_has_int4_weights(node->setup);
    const uint32_t last = copied ? arn_round_up(bytes, ARN_PANEL_UNIT) : bytes;
    uint8_t *weights = arn_reserve_weights(node->setup, (uint64_t)(tiles - 1) * bytes + last);
    for (uint32_t tile = 0; tile < tiles; tile++) {
        void *packed = weights != NULL ? weights + tile * bytes : NULL;
        const uint32_t first = tile + 1 < tiles ? 4 * tile : channels - 4;
        if (!arn_pack_tile_dsp(node, gemm, by_column, first, packed)) {
            return ARN_DECLINED;
        }
    }
    return ARN_OK;
}
