#include "arenite/drivers/dwconv_indirect.h"
#include "arenite/drivers/dwconv_tiles.h"

/* ---- Prepare ---- */

arn_status arn_prepare_indirect(arn_setup *setup, const arn_indirect_config *config,
                                arn_packer *pack) {
    arn_packing node;
    ARN_TRY(arn_start_dwconv(&node, setup, ARN_INT8));
    if (!arn_suits_core(setup, config->core, config->gives_way_to) ||
        setup->inputs[ARN_LAYER_WEIGHTS].type != ARN_INT8) {
        return ARN_DECLINED;
    }
    arn_layer *layer = &node.layer;
    layer->depth = layer->depth < config->least_taps
                       ? config->least_taps
                       : 1 + arn_round_up(layer->depth - 1, config->tap_tile);
    const uint32_t tile = config->channel_tile;
    const uint32_t channels = layer->channels, tiles = (channels + tile - 1) / tile;
    if (channels != layer->pixel_bytes ||
        (config->overlaps ? channels < tile : channels % tile != 0)) {
        return ARN_DECLINED;
    }
    const uint32_t bytes =
        tile / 4 * ((uint32_t)sizeof(arn_requantizer) + 4 * config->weight_bytes * layer->depth) +
        (config->overlaps ? 4 : 0);
    const arn_indirect_layer params = {.layer = *layer, .weights_bytes = tiles * bytes};
    setup->scratch_bytes = ARN_POINTER_BYTES * layer->depth + arn_round_up(channels, 4);
    arn_allow_window_overlap(setup, &layer->window, false);
    arn_count_clamp(setup, layer->range.least, layer->range.most);
    /* One set of pointers serves all the pixels of a row that have no padding. */
    const uint32_t rows = layer->pixels / (uint32_t)layer->window.x.outputs;
    arn_count_loop(setup, "dwconv_pointers", layer->pixels - arn_inner_pixels(layer) + rows,
                   layer->depth);
    arn_count_loop(setup, config->name, (uint64_t)layer->pixels * tiles, layer->depth);
    arn_count_weights(setup, 1, params.weights_bytes, layer->pixels);
    ARN_TRY(arn_pack_tiles(&node, tiles, bytes, pack));
    return arn_save_params(setup, &params, sizeof params);
}
