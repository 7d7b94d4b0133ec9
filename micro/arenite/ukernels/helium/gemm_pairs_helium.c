/* The GEMM of two pixels for Helium. The weights are signed, and the channels take turns every 16
 * inputs. With int4 weights, two channels share each byte, the first in its low nibble. A short
 * arn_requantizer follows a tile's weights. Each left shift is 1, and is not in the bias. Each
 * right shift is stored as scaling_helium.h says. */
#include "arenite/drivers/gemm_generic.h"
#include "arenite/math/elements.h"
#include "arenite/ukernels/helium/im2col_helium.h"
#include "arenite/ukernels/helium/scaling_helium.h"

/* The assembly loads these all at once, in this order. */
typedef struct {
    uint32_t apart; /* the bytes from one pixel's outputs to the next's */
    const uint8_t *weights_end;
    uint32_t has_negatives; /* 1 if negative ties are rounded down, as in arn_requantizer */
    uint32_t pairs;
    const uint8_t *weights;
    uint32_t stride;   /* from one pixel's inputs to the next's */
    uint32_t out_skip; /* from the end of a first pixel's outputs to the next pair's */
    uint8_t *out;
    const int8_t *inputs;
    uint32_t depth; /* a multiple of 16 */
} arn_pairs_params;

typedef void arn_pairs_ukernel(const arn_pairs_params *args);

arn_pairs_ukernel arn_gemm_pairs_helium, arn_gemm_pairs_int4_helium;

/* Where weight `k` of a tile's channel is, in elements. */
static inline uint32_t helium_pairs_place(uint32_t lane, uint32_t k, bool int4) {
    return k / 16 * 64 + (int4 ? lane / 2 * 32 + k % 16 * 2 + lane % 2 : lane * 16 + k % 16);
}

#ifndef ARN_HAS_HELIUM

static uint8_t channel_like_helium(const uint8_t *tile, uint32_t lane, const int8_t *inputs,
                                   const arn_pairs_params *args, bool int4) {
    arn_requantizer scaling;
    arn_copy(&scaling, tile + (int4 ? 2 : 4) * args->depth, ARN_SHORT_REQUANTIZER_BYTES);
    uint32_t acc = (uint32_t)scaling.bias[lane];
    for (uint32_t k = 0; k < args->depth; k++) {
        const int32_t weight =
            arn_load_code(tile, helium_pairs_place(lane, k, int4), int4 ? ARN_INT4 : ARN_INT8);
        acc += (uint32_t)(inputs[k] * weight);
    }
    return arn_requantize_biased((int32_t)(2 * acc), scaling.multiplier[lane], scaling.offset[lane],
                                 -(int32_t)args->has_negatives,
                                 arn_opposite_shift(scaling.right[lane]));
}

static void multiply_like_helium(const arn_pairs_params *args, bool int4) {
    const size_t tile_bytes = (int4 ? 2 : 4) * args->depth + ARN_SHORT_REQUANTIZER_BYTES;
    for (uint32_t pair = 0, at = 0; pair < args->pairs; pair++, at += args->out_skip) {
        const int8_t *inputs = args->inputs + 2 * pair * args->stride;
        for (const uint8_t *tile = args->weights; tile != args->weights_end; tile += tile_bytes) {
            for (uint32_t lane = 0; lane < 4; lane++, at++) {
                args->out[at] = channel_like_helium(tile, lane, inputs, args, int4);
                args->out[at + args->apart] =
                    channel_like_helium(tile, lane, inputs + args->stride, args, int4);
            }
        }
    }
}

void arn_gemm_pairs_helium(const arn_pairs_params *args) {
    multiply_like_helium(args, false);
}

void arn_gemm_pairs_int4_helium(const arn_pairs_params *args) {
    multiply_like_helium(args, true);
}

#endif

/* The last tile, if it has under four channels. */
ARN_ONE_COPY static void finish_helium_pair(const arn_pairs_params *whole,
                                            arn_pairs_ukernel *ukernel, uint32_t tile_bytes,
                                            uint32_t channels) {
    uint8_t last[8];
    arn_pairs_params args = *whole;
    args.weights = args.weights_end;
    args.weights_end += tile_bytes;
    args.out = last;
    args.apart = 4;
    ukernel(&args);
    arn_move(whole->out + channels / 4 * 4, last, channels % 4);
    arn_move(whole->out + whole->apart + channels / 4 * 4, last + 4, channels % 4);
}

/* A last, odd pixel is paired with itself. Outputs may overwrite earlier inputs, so each pair's
 * last tile is done before the next pair. */
ARN_HOT static void multiply_helium_pairs(const arn_gemm_batch *batch) {
    const arn_gemm_plan *plan = batch->plan;
    const uint32_t channels = plan->layer.channels,
                   tile_bytes = arn_gemm_tile_bytes(plan, batch->depth);
    arn_pairs_ukernel *ukernel = plan->small ? arn_gemm_pairs_int4_helium : arn_gemm_pairs_helium;
    arn_pairs_params args;
    args.apart = plan->pixel_bytes;
    args.weights_end = batch->packed + channels / 4 * tile_bytes;
    args.has_negatives = arn_has_negatives(plan->layer.range);
    args.weights = batch->packed;
    args.stride = batch->stride;
    args.out_skip = 2 * args.apart - channels;
    args.depth = batch->depth;
    for (uint32_t done = 0; done < batch->count; done += 2 * args.pairs) {
        const uint32_t pairs = (batch->count - done) / 2;
        args.out = batch->out + done * args.apart;
        args.inputs = (const int8_t *)batch->patches + done * args.stride;
        args.pairs = pairs > 0 && channels % 4 == 0 ? pairs : 1;
        if (pairs == 0) {
            args.apart = args.stride = 0;
        }
        if (channels >= 4) {
            ukernel(&args);
        }
        if (channels % 4 != 0) {
            finish_helium_pair(&args, ukernel, tile_bytes, channels);
        }
    }
}

ARN_HOT static arn_status pairs_helium_invoke(const arn_call *call) {
    return arn_run_gathered_gemm(call, ARN_INT8, arn_gather_helium, multiply_helium_pairs);
}

ARN_BIND_INVOKE(transposed_helium_invoke, arn_run_transposed_gemm, multiply_helium_pairs);

/* ---- Prepare ---- */

static arn_status start_pairs_helium(const arn_packing *node, uint32_t rules, arn_gemm_plan *plan) {
    (void)rules;
    plan->scaling_bytes = ARN_SHORT_REQUANTIZER_BYTES;
    return node->filter.weight_zero_point == 0 ? ARN_OK : ARN_DECLINED;
}

static bool pack_pairs_helium(const arn_packing *node, arn_gemm_plan *plan, uint32_t first,
                              uint32_t depth, uint8_t *packed) {
    arn_requantizer scaling;
    if (!arn_fit_uniformly(node, first, &scaling)) {
        return false;
    }
    for (uint32_t lane = 0; lane < 4; lane++) {
        if (scaling.left[lane] != 1) {
            return false;
        }
        scaling.bias[lane] /= 2;
        scaling.right[lane] = arn_opposite_shift(scaling.right[lane]);
        for (uint32_t k = 0; k < depth && packed != NULL; k++) {
            const uint32_t place = helium_pairs_place(lane, k, plan->small);
            const uint32_t weight = (uint32_t)arn_weight(node, first + lane, k);
            if (plan->small) {
                packed[place / 2] |= (uint8_t)((weight & 15) << place % 2 * 4);
            } else {
                packed[place] = (uint8_t)weight;
            }
        }
    }
    if (packed != NULL) {
        arn_copy(packed + plan->weight_bytes * depth, &scaling, ARN_SHORT_REQUANTIZER_BYTES);
    }
    return true;
}

static void count_pairs_helium(arn_setup *setup, const arn_gemm_plan *plan, arn_gemm_size size) {
    const uint64_t tiles = (plan->layer.channels + 3) / 4,
                   pairs = size.runs * ((size.pixels + 1) / 2);
    const bool ragged = plan->layer.channels % 4 != 0;
    const uint32_t calls = tiles > 1 ? 2 : 1; /* for a ragged pair: whole tiles, and the last */
    arn_count_loop(setup, "gemm_helium_batch",
                   plan->in_place == 0 ? arn_count_gemm_batches(plan, size) : 0, 0);
    arn_count_loop(setup, "gemm_pairs_input", pairs, ragged ? calls : 0);
    arn_count_loop(setup, plan->small ? "gemm_pairs_int4_helium" : "gemm_pairs_helium",
                   pairs * tiles, size.depth);
    arn_count_weights(setup, 1, arn_gemm_part_bytes(plan, size.depth), pairs);
}

static const arn_gemm_config gemm_config_helium = {
    .type = ARN_INT8,
    .core = ARN_CORE_HELIUM,
    .depth_tile = 16,
    .alignment = 1,
    .least_batch = 2,
    .most_batch = 8,
    .ample_batch = 4,
    .start = start_pairs_helium,
    .pack = pack_pairs_helium,
    .count = count_pairs_helium,
    .count_gather = arn_count_gather_helium,
};

ARN_BIND_PREPARE(conv_pairs_helium, arn_prepare_conv_gemm, arn_check_conv, &gemm_config_helium);
ARN_BIND_PREPARE(depthwise_pairs_helium, arn_prepare_conv_gemm, arn_check_depthwise,
                 &gemm_config_helium);
ARN_BIND_PREPARE(dense_pairs_helium, arn_prepare_conv_gemm, arn_check_fully_connected,
                 &gemm_config_helium);
ARN_BIND_PREPARE(transposed_pairs_helium, arn_prepare_transposed_gemm, &gemm_config_helium);

ARN_KERNEL_FOR(HELIUM, CONV_2D, gemm_pairs_helium, 1, conv_pairs_helium, pairs_helium_invoke);
ARN_KERNEL_FOR(HELIUM, DEPTHWISE_CONV_2D, gemm_pairs_helium, 1, depthwise_pairs_helium,
               pairs_helium_invoke);
ARN_KERNEL_FOR(HELIUM, FULLY_CONNECTED, gemm_pairs_helium, 1, dense_pairs_helium,
               pairs_helium_invoke);
ARN_KERNEL_FOR(HELIUM, TRANSPOSE_CONV, gemm_pairs_helium, 1, transposed_pairs_helium,
               transposed_helium_invoke);
