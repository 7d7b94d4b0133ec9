/* An int8 CONV_2D of several groups, as a GEMV for each. The scratch has the whole patch, and then
 * one group's share of it. */
#include "arenite/drivers/gemv.h"
#include "arenite/drivers/gemv_configs.h"

ARN_HOT static arn_status gemv_grouped_invoke(const arn_call *call) {
    const arn_gemv_layer *gemv = arn_call_params(call);
    const arn_layer *layer = &gemv->layer;
    const uint32_t depth = layer->pixel_bytes / gemv->groups, each = layer->channels / gemv->groups;
    const uint32_t taps = (uint32_t)(layer->window.y.taps * layer->window.x.taps);
    uint8_t *start = arn_call_output(call, 0), *out = start;
    uint8_t *share = (uint8_t *)arn_call_scratch(call) + layer->depth;
    arn_cursor at = {.image = arn_call_input(call, 0), .y = 0, .x = 0};
    for (uint32_t pixel = 0; pixel < layer->pixels; pixel++) {
        const uint8_t *patch = arn_next_patch(call, layer, false, &at);
        const uint8_t *packed = arn_call_weights(call);
        for (uint32_t group = 0; group < gemv->groups; group++, out += each) {
            for (uint32_t tap = 0; tap < taps; tap++) {
                arn_move(share + tap * depth, patch + tap * layer->pixel_bytes + group * depth,
                         depth);
            }
            arn_gemv_pixel(gemv, arn_gemv_ukernel_of(&gemv->matrix), packed, share, out, each);
            packed += gemv->group_bytes;
        }
    }
    arn_clamp_tensor(start, (uint32_t)(out - start), &layer->range);
    return ARN_OK;
}

/* ---- Prepare ---- */

static arn_status gemv_grouped_prepare(arn_setup *setup) {
    arn_packing node;
    arn_gemv_layer gemv;
    ARN_TRY(arn_start_packing(&node, setup, arn_check_conv, 0, ARN_INT8));
    if (node.filter.groups == 1) {
        return ARN_DECLINED;
    }
    ARN_TRY(arn_pack_gemv(&node, arn_best_gemv(setup), &gemv));
    setup->scratch_bytes += gemv.matrix.depth;
    const uint32_t depth = (uint32_t)node.filter.depth;
    arn_count_loop(setup, depth % 4 == 0 ? "move_words" : "move_bytes",
                   (uint64_t)node.layer.pixels * gemv.groups * (node.layer.depth / depth), depth);
    arn_allow_window_overlap(setup, &gemv.layer.window, true);
    return arn_save_params(setup, &gemv, sizeof gemv);
}

ARN_KERNEL(CONV_2D, gemv_grouped, 1, gemv_grouped_prepare, gemv_grouped_invoke);
