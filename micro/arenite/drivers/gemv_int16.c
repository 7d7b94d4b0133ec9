/* The `gemv_int16` variant: a 16x8 layer of one group, as a matrix-vector product for each pixel.
 * Each four channels have an arn_int16_scaling, or its first part. */
#include "arenite/ukernels/gemv_int16.h"

#include "arenite/drivers/gemv_storage.h"
#include "arenite/drivers/im2col.h"
#include "arenite/drivers/weighted_int16.h"

typedef struct {
    arn_int16_params int16;
    arn_matrix matrix;
    uint16_t in_place;        /* nonzero if the input's pixels can serve as patches */
    uint16_t scalings_follow; /* nonzero if they follow this, and not the matrix */
} gemv_int16_params;

/* Works out the accumulators of the next tile in 64 bits, a stretch at a time, and saturates them.
 * The biases count, but are left for the caller to add. */
ARN_ONE_COPY static void accumulate_widely(arn_gemv_params *whole, arn_gemv_ukernel *ukernel,
                                           const arn_int16_scaling *scaling, int32_t accs[4]) {
    int64_t totals[4];
    for (int i = 0; i < 4; i++) {
        totals[i] = scaling->high_bias[i] * (INT64_C(1) << 32) + scaling->bias[i];
    }
    arn_gemv_params part = *whole;
    part.accs = accs;
    part.accs_end = accs + 4;
    for (uint32_t done = 0; done < whole->depth; done += ARN_DSP_STRETCH) {
        const uint32_t left = whole->depth - done;
        part.inputs = (const arn_i16 *)whole->inputs + done;
        part.weights = whole->weights + 4 * done;
        part.depth = left < ARN_DSP_STRETCH ? left : ARN_DSP_STRETCH;
        ukernel(&part);
        for (int i = 0; i < 4; i++) {
            totals[i] += accs[i];
            accs[i] =
                (int32_t)((uint32_t)arn_clamp(totals[i], INT32_MIN, INT32_MAX) - scaling->bias[i]);
        }
    }
    whole->weights += 4 * whole->row_bytes;
}

ARN_INLINE void scale_even_tile(const arn_word *scaling, const int32_t *accs, arn_i16 *out,
                                int32_t zero_point, int32_t least) {
    uint32_t a = scaling[0] + (uint32_t)accs[0], b = scaling[1] + (uint32_t)accs[1];
    uint32_t c = scaling[2] + (uint32_t)accs[2], d = scaling[3] + (uint32_t)accs[3];
    ARN_SETTLE(a, b, c, d);
    int32_t e = (int32_t)scaling[4], f = (int32_t)scaling[5], g = (int32_t)scaling[6],
            h = (int32_t)scaling[7];
    ARN_SETTLE(e, f, g, h);
    out[0] = arn_scale_one_int16(a, e, zero_point, least);
    out[1] = arn_scale_one_int16(b, f, zero_point, least);
    out[2] = arn_scale_one_int16(c, g, zero_point, least);
    out[3] = arn_scale_one_int16(d, h, zero_point, least);
}

/* For whole tiles of a layer that is not uneven. */
ARN_HOT ARN_ONE_COPY static void scale_even_tiles(const arn_output_range *range,
                                                  const arn_word *scalings, const int32_t *accs,
                                                  arn_i16 *out, uint32_t count) {
    const int32_t zero_point = range->zero_point, least = range->least;
    const arn_i16 *end = out + count;
    if (least > INT16_MIN) {
        for (; out != end; scalings += 8, accs += 4, out += 4) {
            scale_even_tile(scalings, accs, out, zero_point, least);
        }
    }
    for (; out != end; scalings += 8, accs += 4, out += 4) {
        scale_even_tile(scalings, accs, out, zero_point, INT32_MIN);
    }
}

/* Requantizes `count` channels, and gives the scalings of the next. */
ARN_INLINE const uint8_t *scale_int16_row(const arn_int16_params *params, const uint8_t *scalings,
                                          int32_t *accs, arn_i16 *out, uint32_t count) {
    const uint32_t bytes = arn_int16_scaling_bytes(params);
    uint32_t done = params->uneven ? 0 : count & ~3u;
    scale_even_tiles(&params->layer.range, (const void *)scalings, accs, out, done);
    for (scalings += done / 4 * bytes; done < count; done += 4, scalings += bytes) {
        arn_i16 last[4], *to = count - done < 4 ? last : out + done;
        if (params->uneven) {
            uint32_t *biased = (uint32_t *)accs + done;
            for (int i = 0; i < 4; i++) {
                biased[i] += ((const arn_word *)(const void *)scalings)[i];
            }
            arn_scale_unevenly(params, scalings, biased, to);
        } else {
            scale_even_tiles(&params->layer.range, (const void *)scalings, accs + done, to, 4);
        }
        if (to == last) {
            arn_copy(out + done, last, 2 * (count - done));
        }
    }
    return scalings;
}

ARN_HOT static arn_status gemv_int16_invoke(const arn_call *call) {
    const gemv_int16_params *stored = arn_call_params(call);
    const gemv_int16_params params = *stored; /* which leaves the flash's cache to the weights */
    const arn_layer *layer = &params.int16.layer;
    arn_gemv_ukernel *ukernel = arn_gemv_int16_ukernel(params.matrix.config);
    const uint8_t *packed = arn_call_weights(call);
    arn_i16 *out = arn_call_output(call, 0);
    arn_cursor at = {.image = arn_call_input(call, 0), .y = 0, .x = 0};
    for (uint32_t pixel = 0; pixel < layer->pixels; pixel++) {
        const uint8_t *scalings = params.scalings_follow
                                      ? (const uint8_t *)(stored + 1)
                                      : packed + arn_matrix_bytes(&params.matrix);
        arn_gemv_params args;
        arn_start_signed_product(&args, &params.matrix, packed,
                                 arn_next_patch(call, layer, params.in_place, &at));
        for (uint32_t left = layer->channels, count; left > 0; left -= count, out += count) {
            int32_t accs[ARN_GEMV_MAX_ROWS];
            if (params.int16.wide) {
                accumulate_widely(&args, ukernel, (const void *)scalings, accs);
                count = left < 4 ? left : 4;
            } else {
                count = arn_multiply_rows(&args, ukernel, left, accs);
            }
            scalings = scale_int16_row(&params.int16, scalings, accs, out, count);
        }
    }
    return ARN_OK;
}

/* ---- Prepare ---- */

/* With NULL for `scalings`, it only checks, and finds whether the layer is uneven or wide. */
static arn_status pack_int16_scalings(const arn_packing *node, arn_int16_params *params,
                                      uint8_t *scalings) {
    for (uint32_t first = 0; first < params->layer.channels; first += 4) {
        arn_int16_scaling scaling = {{0}, {0}, {0}, {0}};
        for (uint32_t lane = 0; lane < 4; lane++) {
            if (!arn_fit_int16_scaling(node, params, first + lane, &scaling, lane)) {
                return ARN_DECLINED;
            }
        }
        if (scalings != NULL) {
            arn_copy(scalings, &scaling, arn_int16_scaling_bytes(params));
            scalings += arn_int16_scaling_bytes(params);
        }
    }
    return ARN_OK;
}

static arn_status prepare_gemv_int16(arn_setup *setup, arn_layer_check *check) {
    arn_packing node = {.setup = setup};
    gemv_int16_params params;
    ARN_TRY(check(setup, &node.filter));
    ARN_TRY(arn_describe_layer(&node, ARN_INT16, ARN_INT8));
    if (node.filter.groups != 1) {
        return ARN_DECLINED;
    }
    ARN_TRY(arn_describe_int16(&node, arn_rounding_rules(setup, check, 1), &params.int16));
    ARN_TRY(pack_int16_scalings(&node, &params.int16, NULL));
    const arn_gemv_config *config = arn_best_gemv_int16(setup);
    arn_layer *layer = &params.int16.layer;
    arn_flatten_window(setup, layer);
    params.matrix = arn_plan_matrix(config, layer->channels, layer->depth / 2, 0);
    layer->depth = 2 * params.matrix.depth;
    params.in_place = layer->pointwise && layer->pixel_bytes == layer->depth;
    params.scalings_follow = arn_channels_follow_params(setup);
    setup->scratch_bytes = params.in_place ? 0 : layer->depth;
    const uint32_t at_once = params.int16.wide ? ARN_GEMV_INT16_ROWS : ARN_GEMV_MAX_ROWS;
    arn_allow_window_overlap(setup, &layer->window, !params.in_place || layer->channels <= at_once);

    const uint64_t tiles = params.matrix.rows / 4, bytes = arn_matrix_bytes(&params.matrix),
                   scaling_bytes = tiles * arn_int16_scaling_bytes(&params.int16);
    if (!params.in_place) {
        arn_count_im2col(setup, layer, false);
    }
    arn_count_gemv(setup, config, &params.matrix, layer->pixels);
    arn_count_loop(setup, "gemv_int16_scaling", layer->pixels, params.matrix.rows);
    arn_count_loop(setup, "gemv_int16_ragged", layer->channels % 4 != 0 ? layer->pixels : 0, 0);
    arn_count_loop(setup, "int16_uneven", params.int16.uneven ? layer->pixels * tiles : 0, 0);
    arn_count_loop(setup, "gemv_int16_wide", params.int16.wide ? layer->pixels * tiles : 0,
                   params.matrix.depth);
    arn_count_weights(setup, 1, bytes + scaling_bytes, layer->pixels);

    const arn_gemv_storage storage =
        arn_reserve_gemv(setup, &params, sizeof params, bytes, scaling_bytes);
    if (storage.channels == NULL) {
        return ARN_OK;
    }
    const arn_gemv_source source = arn_layer_source(&node);
    arn_pack_matrix(config, &params.matrix, &source, storage.matrix);
    return pack_int16_scalings(&node, &params.int16, storage.channels);
}

ARN_BIND_PREPARE(conv_gemv_int16, prepare_gemv_int16, arn_check_conv);
ARN_BIND_PREPARE(depthwise_gemv_int16, prepare_gemv_int16, arn_check_depthwise);
ARN_BIND_PREPARE(dense_gemv_int16, prepare_gemv_int16, arn_check_fully_connected);

ARN_KERNEL(CONV_2D, gemv_int16, 1, conv_gemv_int16, gemv_int16_invoke);
ARN_KERNEL(DEPTHWISE_CONV_2D, gemv_int16, 1, depthwise_gemv_int16, gemv_int16_invoke);
ARN_KERNEL(FULLY_CONNECTED, gemv_int16, 1, dense_gemv_int16, gemv_int16_invoke);
