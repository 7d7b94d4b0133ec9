/* The `dwconv_int16` variant: a 16x8 depthwise convolution, with int8 or int4 weights. */
#include "arenite/drivers/dwconv_direct.h"
#include "arenite/drivers/weighted_int16.h"

/* An arn_int16_scaling for accumulators of 32 bits. A tile has `right` only in an uneven layer. */
typedef struct {
    uint32_t bias[4];
    int32_t multiplier[4];
    uint8_t right[4];
} dwconv_int16_scaling;

/* The assembly reads the first four words. */
typedef struct {
    int32_t zero_point;
    uint32_t uneven;
    int16_t leasts[2], mosts[2]; /* the activation's range, twice over */
    arn_direct_layer direct;
} dwconv_int16_params;

#if defined(ARN_HAS_DIRECT_DSP) && !defined(ARN_HAS_VECTORS)
#define write_int16_run arn_dwconv_int16_dsp
#else

#ifndef ARN_HAS_VECTORS
ARN_INLINE ARN_OPTIMIZED void add_int16_tap(void *sums, const uint8_t *input,
                                            const uint8_t *weights) {
    const arn_i16 *x = (const void *)input;
    const int8_t *own = (const int8_t *)weights;
    uint32_t *accs = sums;
    accs[0] += (uint32_t)(x[0] * own[0]);
    accs[1] += (uint32_t)(x[1] * own[1]);
    accs[2] += (uint32_t)(x[2] * own[2]);
    accs[3] += (uint32_t)(x[3] * own[3]);
}
#endif

ARN_INLINE int16_t scale_int16_lane(const dwconv_int16_scaling *scaling, uint32_t lane,
                                    uint32_t acc, arn_output_range range, bool uneven) {
    const int32_t multiplier = scaling->multiplier[lane];
    int32_t code;
    if (uneven) {
        const int32_t high = (int32_t)(arn_add_product(0, (int32_t)acc, multiplier) >> 32);
        code = range.zero_point + (((high >> scaling->right[lane]) + 1) >> 1);
    } else {
        code = arn_add_high_product(range.zero_point, (int32_t)acc, multiplier);
    }
    return (int16_t)arn_clamp32(code, range.least, range.most);
}

ARN_INLINE ARN_OPTIMIZED void write_int16_tile(const arn_direct_run *run, const uint8_t *input,
                                               const uint8_t *packed, const uint8_t *weights,
                                               uint8_t *out) {
    const dwconv_int16_scaling *scaling = (const void *)packed;
    const arn_word *biases = (const void *)packed;
#ifdef ARN_HAS_VECTORS
    arn_patch_view patch = run->patch;
    patch.input = input;
    uint32_t accs[4];
    arn_add_window_int16(&patch, (const int8_t *)weights, biases, accs);
#else
    uint32_t accs[4] = {biases[0], biases[1], biases[2], biases[3]};
    arn_add_taps(&run->patch, input, weights, 4, add_int16_tap, accs);
#endif
    const dwconv_int16_params *params = run->params;
    const arn_output_range range = params->direct.layer.range;
    const bool uneven = params->uneven;
    *(arn_i16 *)(void *)out = scale_int16_lane(scaling, 0, accs[0], range, uneven);
    *(arn_i16 *)(void *)(out + run->places[0]) =
        scale_int16_lane(scaling, 1, accs[1], range, uneven);
    *(arn_i16 *)(void *)(out + run->places[1]) =
        scale_int16_lane(scaling, 2, accs[2], range, uneven);
    *(arn_i16 *)(void *)(out + run->places[2]) =
        scale_int16_lane(scaling, 3, accs[3], range, uneven);
}

ARN_HOT ARN_OPTIMIZED static void write_int16_run(const arn_direct_run *run) {
    arn_write_run(run, sizeof(int16_t), write_int16_tile);
}

#endif

ARN_HOT static arn_status dwconv_int16_invoke(const arn_call *call) {
    static const arn_direct_config config = {sizeof(int16_t), write_int16_run,
                                             arn_unpack_int4_tile};
    const dwconv_int16_params *params = arn_call_params(call);
    return arn_run_direct(call, &params->direct, &config);
}

/* ---- Prepare ---- */

static arn_status dwconv_int16_prepare(arn_setup *setup) {
    arn_packing node;
    ARN_TRY(arn_start_dwconv(&node, setup, ARN_INT16));
    if (node.filter.input_zero_point != 0 || node.filter.weight_zero_point != 0) {
        return ARN_DECLINED;
    }
    arn_int16_params found = {.layer = node.layer};
    for (uint32_t channel = 0; channel < node.layer.channels; channel++) {
        arn_int16_scaling unused;
        if (!arn_fit_int16_scaling(&node, &found, channel, &unused, 0) || found.wide) {
            return ARN_DECLINED;
        }
    }
    const size_t bytes =
        found.uneven ? sizeof(dwconv_int16_scaling) : offsetof(dwconv_int16_scaling, right);
    const arn_output_range range = node.layer.range;
    const dwconv_int16_params params = {
        .zero_point = range.zero_point,
        .uneven = found.uneven,
        .leasts = {(int16_t)range.least, (int16_t)range.least},
        .mosts = {(int16_t)range.most, (int16_t)range.most},
        .direct = arn_plan_direct(&node, (uint32_t)bytes, "dwconv_int16")};
    const uint32_t count = arn_tile_count(&node, &params.direct.tiles);
    arn_count_loop(setup, "dwconv_int16_uneven",
                   found.uneven ? (uint64_t)node.layer.pixels * count : 0, 0);
    uint8_t *packed = arn_reserve_weights(setup, (uint64_t)count * params.direct.tiles.bytes);
    for (uint32_t tile = 0; tile < count; tile++) {
        arn_int16_scaling whole = {{0}, {0}, {0}, {0}};
        dwconv_int16_scaling scaling;
        for (uint32_t lane = 0; lane < 4; lane++) {
            const uint32_t channel = arn_lane_channel(&node, &params.direct.tiles, tile, lane);
            arn_fit_int16_scaling(&node, &found, channel, &whole, lane);
            scaling.bias[lane] = whole.bias[lane];
            scaling.multiplier[lane] = whole.multiplier[lane];
            scaling.right[lane] = whole.right[lane];
        }
        arn_pack_tile(&node, &params.direct.tiles, tile, &scaling, packed);
    }
    return arn_save_params(setup, &params, sizeof params);
}

ARN_KERNEL(DEPTHWISE_CONV_2D, dwconv_int16, 1, dwconv_int16_prepare, dwconv_int16_invoke);
