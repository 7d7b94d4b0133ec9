/* The `gemm_dsp` variants, which bring the GEMM of gemm_dsp.h to the layers that drivers/gemm.c
 * leaves: those that are grouped or transposed, and those with under four channels. */
#include "arenite/drivers/gemm.h"
#include "arenite/drivers/gemm_generic.h"

enum {
    MOST_DSP_BATCH = 16
};

ARN_HOT static void multiply_dsp_batch(const arn_gemm_batch *batch) {
    const arn_gemm_plan *plan = batch->plan;
    const uint32_t count = batch->count, pairs = (count + 1) / 2, steps = batch->depth / 2;
    const uint32_t whole = plan->layer.channels / 4, rest = plan->layer.channels % 4;
    const uint32_t tile_bytes = arn_gemm_tile_bytes(plan, batch->depth);
    arn_word *lanes = (void *)batch->work;
    for (uint32_t lane = 0; lane < 2; lane++) {
        arn_widen(&(arn_widen_params){.to = lanes + lane,
                                      .from = batch->patches + lane * (count / 2) * batch->stride,
                                      .patches = 1,
                                      .rows = pairs,
                                      .steps = steps,
                                      .down = batch->stride,
                                      .across = 0,
                                      .gap = 0});
    }
    arn_gemm_ukernel *ukernel = plan->small ? arn_gemm_int4_dsp : arn_gemm_dsp;
    arn_gemm_params args = {.inputs = lanes,
                            .weights = batch->packed,
                            .weights_end = batch->packed + whole * tile_bytes,
                            .out = batch->out,
                            .lane_bytes = count / 2 * plan->pixel_bytes,
                            .pixel_bytes = plan->pixel_bytes,
                            .pair_bytes = ARN_STEP_BYTES * steps,
                            .pairs = pairs,
                            .steps = steps,
                            .has_negatives = arn_has_negatives(plan->layer.range),
                            .panel = plan->small ? lanes + 2 * steps * pairs : NULL};
    if (whole > 0) {
        ukernel(&args);
    }
    if (rest > 0) {
        uint8_t last[4 * MOST_DSP_BATCH];
        args.weights = args.weights_end;
        args.weights_end += tile_bytes;
        args.out = last;
        args.lane_bytes = count / 2 * 4;
        args.pixel_bytes = 4;
        ukernel(&args);
        for (uint32_t i = 0; i < count; i++) {
            arn_move(batch->out + i * plan->pixel_bytes + 4 * whole, last + 4 * i, rest);
        }
    }
}

ARN_HOT static arn_status gemm_dsp_invoke(const arn_call *call) {
    return arn_run_conv_gemm(call, ARN_INT8, multiply_dsp_batch);
}

ARN_BIND_INVOKE(transposed_dsp_invoke, arn_run_transposed_gemm, multiply_dsp_batch);

/* ---- Prepare ---- */

static arn_status start_generic_dsp(const arn_packing *node, uint32_t rules, arn_gemm_plan *plan) {
    (void)rules;
    plan->scaling_bytes = ARN_SHORT_REQUANTIZER_BYTES;
    const bool usual =
        node->source == ARN_LAYER_INPUT && plan->groups == 1 && plan->layer.channels >= 4;
    return usual ? ARN_DECLINED : ARN_OK;
}

static bool pack_generic_dsp(const arn_packing *node, arn_gemm_plan *plan, uint32_t first,
                             uint32_t depth, uint8_t *packed) {
    const arn_gemm_layer gemm = {.layer = node->layer,
                                 .rows = 1,
                                 .row_bytes = depth,
                                 .row_steps = depth / 2,
                                 .steps = depth / 2,
                                 .packed_bytes = arn_gemm_tile_bytes(plan, depth)};
    return arn_pack_tile_dsp(node, &gemm, false, first, packed);
}

static void count_generic_dsp(arn_setup *setup, const arn_gemm_plan *plan, arn_gemm_size size) {
    const uint64_t tiles = (plan->layer.channels + 3) / 4,
                   pairs = size.runs * ((size.pixels + 1) / 2);
    const uint64_t batches = arn_count_gemm_batches(plan, size);
    arn_count_loop(setup, "widen", 2 * pairs, size.depth / 2);
    arn_count_loop(setup, "gemm_dsp_batch", batches, tiles);
    arn_count_loop(setup, "gemm", pairs * tiles, size.depth / 2);
    const uint32_t rest = plan->layer.channels % 4;
    arn_count_loop(setup, "place_pixel", rest > 0 ? 2 * pairs : 0, rest);
    arn_count_loop(setup, "gemm_unpack", plan->small ? batches * tiles : 0, size.depth / 2);
    arn_count_weights(setup, batches * tiles, arn_gemm_tile_bytes(plan, size.depth),
                      plan->small ? 1 : (plan->batch + 1u) / 2);
}

static const arn_gemm_config gemm_config_dsp = {
    .type = ARN_INT8,
    .core = ARN_CORE_DSP,
    .depth_tile = 4,
    .alignment = 1,
    .least_batch = 2,
    .most_batch = MOST_DSP_BATCH,
    .copy_factor = 2,
    .unpacks = true,
    .start = start_generic_dsp,
    .pack = pack_generic_dsp,
    .count = count_generic_dsp,
};

ARN_BIND_PREPARE(conv_gemm_dsp, arn_prepare_conv_gemm, arn_check_conv, &gemm_config_dsp);
ARN_BIND_PREPARE(transposed_gemm_dsp, arn_prepare_transposed_gemm, &gemm_config_dsp);

ARN_KERNEL_FOR(DSP, CONV_2D, gemm_dsp, 1, conv_gemm_dsp, gemm_dsp_invoke);
ARN_KERNEL_FOR(DSP, TRANSPOSE_CONV, gemm_dsp, 1, transposed_gemm_dsp, transposed_dsp_invoke);
