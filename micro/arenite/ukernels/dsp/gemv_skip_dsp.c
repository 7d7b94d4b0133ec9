/* The `gemv_skip` variant of a dense layer, for inputs that a RELU has left at their zero point.
 * The scratch has the patch, if that is needed, and then the microkernel's list. */
#include "arenite/ukernels/dsp/gemv_skip_dsp.h"

#include "arenite/drivers/gemv.h"

#ifndef ARN_HAS_DSP

void arn_gemv_skip_dsp(const arn_gemv_params *params) {
    for (uint32_t row = 0; params->accs + row != params->accs_end; row += 2) {
        const uint8_t *weights = params->weights + row / 8 * 8 * params->row_bytes + row % 8 * 2;
        uint32_t both = 0, even = 0;
        for (const arn_word *list = (const arn_word *)params->inputs + 1; (int32_t)list[0] >= 0;
             list += 2) {
            weights += list[0];
            const uint32_t packed = *(const arn_word *)(const void *)weights;
            both = arn_dot_halves(both, list[1], packed);
            even = arn_dot_halves(even, list[1], arn_even_bytes(packed));
        }
        params->accs[row] = (int32_t)even;
        params->accs[row + 1] = (int32_t)(both - even) >> 8;
    }
}

#endif

/* `jump` is the way to this pair's weights. It becomes the way to the next one's. */
ARN_INLINE arn_word *list_pair(arn_word *list, uint32_t pair, uint32_t *jump) {
    if (pair != 0) {
        *list++ = *jump;
        *list++ = pair;
        *jump = 0;
    }
    *jump += ARN_PAIR_BYTES;
    return list;
}

ARN_HOT ARN_ONE_COPY static void list_pairs(const arn_word *inputs, uint32_t depth,
                                            arn_word *start) {
    arn_word *list = start + 1;
    uint32_t jump = 0;
    for (const arn_word *end = inputs + depth / 4; inputs != end; inputs++) {
        const uint32_t four = *inputs ^ 0x80808080; /* less the zero point */
        list = list_pair(list, four & 0x00FF00FF, &jump);
        list = list_pair(list, four >> 8 & 0x00FF00FF, &jump);
    }
    *list = jump - (depth / 2 + 1) * ARN_PAIR_BYTES;
    *start = (uint32_t)(list - start) / 2;
}

ARN_HOT static arn_status gemv_skip_invoke(const arn_call *call) {
    const arn_gemv_layer *gemv = arn_call_params(call);
    const arn_layer *layer = &gemv->layer;
    arn_word *list = (arn_word *)arn_call_scratch(call) + (gemv->in_place ? 0 : layer->depth / 4);
    uint8_t *start = arn_call_output(call, 0);
    const uint32_t bytes = layer->pixels * layer->channels;
    arn_cursor at = {.image = arn_call_input(call, 0), .y = 0, .x = 0};
    for (uint8_t *out = start; out != start + bytes; out += layer->channels) {
        const void *patch = arn_next_patch(call, layer, gemv->in_place, &at);
        list_pairs(patch, layer->depth, list);
        arn_gemv_pixel(gemv, arn_gemv_skip_dsp, arn_call_weights(call), list, out, layer->channels);
    }
    arn_clamp_tensor(start, bytes, &layer->range);
    return ARN_OK;
}

/* ---- Prepare ---- */

/* The list has taken the zero point off the inputs. */
static uint32_t skip_surplus(const arn_gemv_source *source, uint32_t row, uint32_t depth) {
    return 0u - arn_row_sum(source, row, depth) * (uint32_t)source->input_zero_point;
}

static const arn_gemv_config gemv_skip_config = {
    .name = "gemv_skip",
    .id = 7,
    .core = ARN_CORE_DSP,
    .ukernel = arn_gemv_skip_dsp,
    .row_tile = ARN_GEMV_ROWS,
    .depth_tile = 4,
    .weight_type = ARN_INT8,
    .place = arn_gemv_place_dsp,
    .store = arn_gemv_store_symmetric,
    .surplus = skip_surplus,
    .symmetric = true,
    .scales_in_line = true,
};

/* Only a zero point of -128 is a sign of a RELU. */
static arn_status gemv_skip_prepare(arn_setup *setup) {
    arn_packing node;
    ARN_TRY(arn_start_packing(&node, setup, arn_check_fully_connected, ARN_CORE_DSP, ARN_INT8));
    if (node.filter.input_zero_point != INT8_MIN) {
        return ARN_DECLINED;
    }
    for (uint32_t odd = 1; odd < node.layer.channels; odd += 2) {
        const arn_channel sums = arn_channel_of(&node, odd);
        if (sums.high - sums.low >= 1 << 23) {
            return ARN_DECLINED;
        }
    }
    ARN_TRY(arn_save_gemv(&node, &gemv_skip_config));
    const uint32_t pairs = arn_round_up(node.layer.depth, 4) / 2;
    setup->scratch_bytes += (2 * pairs + 2) * (uint32_t)sizeof(arn_word);
    setup->traits |= ARN_TIME_VARIES;
    arn_count_loop(setup, "gemv_list", node.layer.pixels, pairs);
    return ARN_OK;
}

ARN_KERNEL_FOR(DSP, FULLY_CONNECTED, gemv_skip, 1, gemv_skip_prepare, gemv_skip_invoke);
