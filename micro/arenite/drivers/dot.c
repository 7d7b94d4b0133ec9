/* An int8 weighted layer with so few channels that a packed matrix would have much padding. Each
 * channel is one dot product. The weights are their plain rows, and each four have an
 * arn_requantizer.
 *
 * The variant `dot_offset` is for weights that have a zero point. They keep it, so each product is
 * too high by that times the sum of the patch. */
#include "arenite/drivers/gemv_storage.h"
#include "arenite/drivers/im2col.h"

typedef struct {
    arn_layer layer;
    uint8_t in_place;        /* nonzero if the input's pixels can serve as patches */
    uint8_t scalings_follow; /* nonzero if they follow this, and not the rows */
    int16_t weight_zero_point;
} dot_params;

#if defined(ARN_HAS_DSP) && !defined(ARN_HAS_VECTORS)
int32_t arn_dot_dsp(const int8_t *inputs, const int8_t *weights, uint32_t count);
#define DOT_OF_ROW arn_dot_dsp
#else
#define DOT_OF_ROW arn_dot_int8
#endif

ARN_INLINE arn_status run_dots(const arn_call *call, bool offset) {
    const dot_params *params = arn_call_params(call);
    const arn_layer *layer = &params->layer;
    const int8_t *weights = arn_call_weights(call);
    const arn_requantizer *scaling = params->scalings_follow
                                         ? (const void *)(params + 1)
                                         : weights + layer->channels * layer->depth;
    uint8_t *start = arn_call_output(call, 0);
    const uint32_t bytes = layer->pixels * layer->channels;
    arn_cursor at = {.image = arn_call_input(call, 0), .y = 0, .x = 0};
    for (uint8_t *out = start; out != start + bytes; out += layer->channels) {
        const void *patch = arn_next_patch(call, layer, params->in_place, &at);
        const uint32_t surplus = offset ? (uint32_t)params->weight_zero_point *
                                              (uint32_t)arn_sum_of_bytes(patch, layer->depth)
                                        : 0;
        int32_t accs[ARN_GEMV_MAX_ROWS];
        for (uint32_t i = 0; i < layer->channels; i++) {
            const int32_t product = DOT_OF_ROW(patch, weights + i * layer->depth, layer->depth);
            accs[i] = (int32_t)((uint32_t)product - surplus);
        }
        arn_requantize_row(scaling, accs, out, layer->channels);
    }
    arn_clamp_tensor(start, bytes, &layer->range);
    return ARN_OK;
}

ARN_HOT static arn_status dot_invoke(const arn_call *call) {
    return run_dots(call, false);
}

ARN_HOT static arn_status dot_offset_invoke(const arn_call *call) {
    return run_dots(call, true);
}

/* ---- Prepare ---- */

static arn_status prepare_dot(arn_setup *setup, arn_layer_check *check, bool offset) {
    arn_packing node;
    ARN_TRY(arn_start_packing(&node, setup, check, 0, ARN_INT8));
    const int32_t zero_point = node.filter.weight_zero_point;
    if (node.filter.groups != 1 || (zero_point != 0 && !offset) ||
        node.layer.channels > ARN_GEMV_MAX_ROWS || node.layer.channels % ARN_GEMV_ROWS == 0) {
        return ARN_DECLINED;
    }
    arn_flatten_window(setup, &node.layer);
    dot_params params = {node.layer, node.layer.pointwise && node.layer.depth % 4 == 0,
                         arn_channels_follow_params(setup), (int16_t)zero_point};
    arn_layer *layer = &params.layer;
    layer->depth = arn_round_up(layer->depth, 4);
    setup->scratch_bytes = params.in_place ? 0 : layer->depth;
    arn_allow_window_overlap(setup, &layer->window, true);
    if (!params.in_place) {
        arn_count_im2col(setup, layer, false);
    }
    arn_count_loop(setup, "dot", (uint64_t)layer->pixels * layer->channels, layer->depth);
    arn_count_loop(setup, "dot_offset", offset ? layer->pixels : 0, layer->depth);
    arn_count_loop(setup, "requantize", layer->pixels, layer->channels);
    arn_count_weights(setup, 1, layer->channels * layer->depth, layer->pixels);

    const uint32_t count = layer->channels * layer->depth;
    const arn_gemv_storage storage = arn_reserve_gemv(
        setup, &params, sizeof params, count, (layer->channels + 3) / 4 * sizeof(arn_requantizer));
    for (uint32_t first = 0; first < layer->channels; first += 4) {
        arn_requantizer unused, *all = (void *)storage.channels;
        if (!arn_fit_channels(&node, first, all != NULL ? all + first / 4 : &unused)) {
            return ARN_DECLINED;
        }
    }
    for (uint32_t i = 0; i < count && storage.matrix != NULL; i++) {
        storage.matrix[i] =
            (uint8_t)(arn_weight(&node, i / layer->depth, i % layer->depth) + zero_point);
    }
    return ARN_OK;
}

ARN_BIND_PREPARE(conv_dot, prepare_dot, arn_check_conv, false);
ARN_BIND_PREPARE(conv_dot_offset, prepare_dot, arn_check_conv, true);
ARN_BIND_PREPARE(dense_dot, prepare_dot, arn_check_fully_connected, false);
ARN_BIND_PREPARE(dense_dot_offset, prepare_dot, arn_check_fully_connected, true);

ARN_KERNEL(CONV_2D, dot, 1, conv_dot, dot_invoke);
ARN_KERNEL(CONV_2D, dot_offset, 1, conv_dot_offset, dot_offset_invoke);
ARN_KERNEL(FULLY_CONNECTED, dot, 1, dense_dot, dot_invoke);
ARN_KERNEL(FULLY_CONNECTED, dot_offset, 1, dense_dot_offset, dot_offset_invoke);
