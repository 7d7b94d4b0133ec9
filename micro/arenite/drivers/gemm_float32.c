/* The `gemm_float32` variants: float32 layers, on the microkernels of ukernels/gemm_float32.h.
 *
 * Each accumulator takes its products in the reference's order, and rounds each one, so it has the
 * same bits. Padding reads as zeros, which change nothing as long as every weight is finite. A tile
 * is packed as four channels' weights, input by input, and then their biases. */
#include "arenite/ukernels/gemm_float32.h"

#include "arenite/drivers/gemm_generic.h"
#include "arenite/drivers/unpack.h"

ARN_HOT static void multiply_float32_batch(const arn_gemm_batch *batch) {
    const arn_gemm_plan *plan = batch->plan;
    const uint32_t depth = batch->depth / 4, channels = plan->layer.channels;
    arn_float32_store store = {
        .low = plan->own.real.low, .high = plan->own.real.high, .stride = plan->pixel_bytes / 4};
    for (uint32_t done = 0, count; done < batch->count; done += count) {
        count = batch->count - done < ARN_FLOAT32_ROWS ? 1 : ARN_FLOAT32_ROWS;
        const arn_f32 *patches = (const arn_f32 *)(const void *)batch->patches + done * depth;
        const arn_f32 *packed = (const void *)batch->packed;
        arn_f32 *out = (arn_f32 *)(void *)batch->out + done * store.stride;
        for (uint32_t first = 0; first < channels; first += 4, packed += 4) {
            const arn_f32 *weights = packed;
            if (plan->small) {
                weights = (const void *)batch->work;
                arn_unpack_float16((void *)batch->work, (const void *)packed, 4 * depth);
            }
            packed += plan->weight_bytes * depth;
            arn_f32 accs[4 * ARN_FLOAT32_ROWS];
            (count == 1 ? arn_gemm_float32_row : arn_gemm_float32)(patches, weights, depth, accs);
            store.biases = packed;
            store.columns = channels - first;
            arn_store_float32(&store, accs, count, out + first);
        }
    }
}

ARN_HOT static arn_status gemm_float32_invoke(const arn_call *call) {
    return arn_run_conv_gemm(call, ARN_FLOAT32, multiply_float32_batch);
}

ARN_BIND_INVOKE(transposed_float32_invoke, arn_run_transposed_gemm, multiply_float32_batch);

/* ---- Prepare ---- */

static arn_status start_gemm_float32(const arn_packing *node, uint32_t rules, arn_gemm_plan *plan) {
    (void)rules;
    plan->scaling_bytes = 4 * sizeof(float);
    plan->own.real.low = node->filter.activation.low;
    plan->own.real.high = node->filter.activation.high;
    const bool wasteful = plan->layer.channels % 4 != 0 || node->layer.depth % 8 != 0;
    return wasteful && arn_may_lack_fpu(node->setup) ? ARN_DECLINED : ARN_OK;
}

static bool pack_gemm_float32(const arn_packing *node, arn_gemm_plan *plan, uint32_t first,
                              uint32_t depth, uint8_t *packed) {
    if (packed == NULL) {
        return arn_has_finite_weights(node, first, 4);
    }
    for (uint32_t i = 0; i < 4 * depth; i++) {
        const uint32_t bits = arn_weight_bits(node, first + i % 4, i / 4);
        arn_store_int(packed, i, plan->small ? ARN_INT16 : ARN_INT32, (int32_t)bits);
    }
    if (node->filter.has_bias) {
        const arn_word *biases = node->setup->inputs[arn_bias_index(node->source)].data;
        const uint32_t left = node->layer.channels - first;
        arn_copy(packed + 4 * depth * plan->weight_bytes, biases + first,
                 4 * (left < 4 ? left : 4));
    }
    return true;
}

static void count_gemm_float32(arn_setup *setup, const arn_gemm_plan *plan, arn_gemm_size size) {
    const uint64_t tiles = size.runs * ((plan->layer.channels + 3) / 4);
    const uint32_t fours = size.pixels / ARN_FLOAT32_ROWS, ones = size.pixels % ARN_FLOAT32_ROWS;
    arn_count_loop(setup, "gemm_float32", fours * tiles, size.depth);
    arn_count_loop(setup, "gemm_float32_row", ones * tiles, size.depth);
    arn_count_loop(setup, "panel_float16", plan->small ? (fours + ones) * tiles : 0,
                   4 * size.depth);
    arn_count_weights(setup, 1, tiles * arn_gemm_tile_bytes(plan, 4 * size.depth), fours + ones);
}

static const arn_gemm_config gemm_config_float32 = {
    .type = ARN_FLOAT32,
    .depth_tile = 8,
    .alignment = 8,
    .least_batch = ARN_FLOAT32_ROWS,
    .most_batch = ARN_FLOAT32_ROWS,
    .unpacks = true,
    .start = start_gemm_float32,
    .pack = pack_gemm_float32,
    .count = count_gemm_float32,
};

ARN_BIND_PREPARE(conv_gemm_float32, arn_prepare_conv_gemm, arn_check_conv, &gemm_config_float32);
ARN_BIND_PREPARE(depthwise_gemm_float32, arn_prepare_conv_gemm, arn_check_depthwise,
                 &gemm_config_float32);
ARN_BIND_PREPARE(dense_gemm_float32, arn_prepare_conv_gemm, arn_check_fully_connected,
                 &gemm_config_float32);
ARN_BIND_PREPARE(transposed_gemm_float32, arn_prepare_transposed_gemm, &gemm_config_float32);

ARN_KERNEL(CONV_2D, gemm_float32, 1, conv_gemm_float32, gemm_float32_invoke);
ARN_KERNEL(DEPTHWISE_CONV_2D, gemm_float32, 1, depthwise_gemm_float32, gemm_float32_invoke);
ARN_KERNEL(FULLY_CONNECTED, gemm_float32, 1, dense_gemm_float32, gemm_float32_invoke);
ARN_KERNEL(TRANSPOSE_CONV, gemm_float32, 1, transposed_gemm_float32, transposed_float32_invoke);
