/* The `dwconv_float32` variant: a float32 depthwise convolution, with float32 or float16 weights.
 *
 * Each accumulator takes its products in the reference's order, and rounds each one, so it has the
 * same bits. A tile's scaling is just its four biases. */
#include "arenite/drivers/dwconv_direct.h"

typedef struct {
    arn_direct_layer direct;
    float low, high; /* of the activation */
} dwconv_float32_params;

ARN_INLINE ARN_OPTIMIZED void add_float32_tap(void *sums, const uint8_t *input,
                                              const uint8_t *weights) {
    arn_f32x4 *accs = sums;
    *accs = arn_f32x4_add(*accs, arn_f32x4_mul(arn_f32x4_load((const void *)input),
                                               arn_f32x4_load((const void *)weights)));
}

ARN_INLINE ARN_OPTIMIZED void write_float32_tile(const arn_direct_run *run, const uint8_t *input,
                                                 const uint8_t *biases, const uint8_t *weights,
                                                 uint8_t *out) {
    const dwconv_float32_params *params = run->params;
    arn_f32x4 accs = arn_f32x4_splat(0);
    arn_add_taps(&run->patch, input, weights, 4 * sizeof(float), add_float32_tap, &accs);
    accs = arn_f32x4_add(accs, arn_f32x4_load((const void *)biases));
    accs = arn_f32x4_clamp(accs, params->low, params->high);
    if (run->places[0] == sizeof(float)) {
        arn_f32x4_store((void *)out, accs);
        return;
    }
    arn_f32 results[4];
    arn_f32x4_store(results, accs);
    *(arn_f32 *)(void *)out = results[0];
    for (uint32_t i = 0; i < 3; i++) {
        *(arn_f32 *)(void *)(out + run->places[i]) = results[i + 1];
    }
}

ARN_HOT ARN_OPTIMIZED static void write_float32_run(const arn_direct_run *run) {
    arn_write_run(run, sizeof(float), write_float32_tile);
}

ARN_HOT static void unpack_float16_tile(void *panel, const void *packed, uint32_t panel_bytes) {
    arn_unpack_float16(panel, packed, panel_bytes / sizeof(float));
}

ARN_HOT static arn_status dwconv_float32_invoke(const arn_call *call) {
    static const arn_direct_config config = {sizeof(float), write_float32_run, unpack_float16_tile};
    const dwconv_float32_params *params = arn_call_params(call);
    return arn_run_direct(call, &params->direct, &config);
}

/* ---- Prepare ---- */

static arn_status dwconv_float32_prepare(arn_setup *setup) {
    arn_packing node;
    ARN_TRY(arn_start_dwconv(&node, setup, ARN_FLOAT32));
    if (!arn_has_finite_weights(&node, 0, node.layer.channels)) {
        return ARN_DECLINED;
    }
    const dwconv_float32_params params = {
        .direct = arn_plan_direct(&node, 4 * sizeof(float), "dwconv_float32"),
        .low = node.filter.activation.low,
        .high = node.filter.activation.high};
    const uint32_t count = arn_tile_count(&node, &params.direct.tiles);
    uint8_t *packed = arn_reserve_weights(setup, (uint64_t)count * params.direct.tiles.bytes);
    for (uint32_t tile = 0; tile < count; tile++) {
        arn_word biases[4] = {0, 0, 0, 0};
        for (uint32_t lane = 0; lane < 4; lane++) {
            const uint32_t channel = arn_lane_channel(&node, &params.direct.tiles, tile, lane);
            if (node.filter.has_bias && channel < node.layer.channels) {
                biases[lane] = ((const arn_word *)setup->inputs[ARN_LAYER_BIAS].data)[channel];
            }
        }
        arn_pack_tile(&node, &params.direct.tiles, tile, biases, packed);
    }
    return arn_save_params(setup, &params, sizeof params);
}

ARN_KERNEL(DEPTHWISE_CONV_2D, dwconv_float32, 1, dwconv_float32_prepare, dwconv_float32_invoke);
