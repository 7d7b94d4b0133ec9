#include "arenite/drivers/gemm_generic.h"

enum {
    PATCH_BUDGET = 512,    /* bytes of patches in a batch, unless its least number take more */
    UNPACKED_PIXELS = 4,   /* that repay the unpacking of a tile */
    IN_PLACE_PIXELS = 252, /* in a batch that needs no copy: the most fours that fit a byte */
    MOST_GEMM_WEIGHTS = INT32_MAX / 64 /* so that no size overflows, with padding and scalings */
};

arn_status arn_start_gemm_plan(arn_packing *node, arn_layer_check *check,
                               const arn_gemm_config *config, arn_gemm_plan *plan) {
    arn_setup *setup = node->setup;
    ARN_TRY(check(setup, &node->filter));
    const arn_tensor *weights = &setup->inputs[ARN_LAYER_WEIGHTS];
    const bool real = config->type == ARN_FLOAT32;
    const bool small = weights->type == (real ? ARN_FLOAT16 : ARN_INT4);
    if (!arn_suits_core(setup, config->core, config->gives_way_to) ||
        weights->bytes > MOST_GEMM_WEIGHTS || (small && node->filter.weight_zero_point != 0)) {
        return ARN_DECLINED;
    }
    const uint32_t usual = real ? ARN_FLOAT32 : ARN_INT8;
    ARN_TRY(arn_describe_layer(node, config->type, small ? weights->type : usual));
    const uint32_t weight_bytes = config->type == ARN_INT16 ? 2 : 4;
    *plan = (arn_gemm_plan){.layer = node->layer,
                            .groups = (uint32_t)node->filter.groups,
                            .pixel_bytes = node->layer.channels * arn_type_bytes(config->type),
                            .small = small,
                            .weight_bytes = (uint8_t)(small ? weight_bytes / 2 : weight_bytes)};
    plan->layer.channels /= plan->groups;
    plan->layer.depth = arn_round_up(node->layer.depth, config->depth_tile);
    if (config->type == ARN_INT8) {
        arn_count_clamp(setup, node->layer.range.least, node->layer.range.most);
    }
    return config->start(node, arn_rounding_rules(setup, check, node->filter.groups), plan);
}

/* Returns the bytes of scratch that `multiply` then needs. */
static uint32_t set_gemm_batch(const arn_gemm_config *config, uint32_t batch, arn_gemm_plan *plan) {
    const uint32_t depth = plan->layer.depth;
    plan->batch = (uint8_t)batch;
    plan->in_place_batch = config->copy_factor > 0 ? plan->batch : IN_PLACE_PIXELS;
    return arn_round_up(batch, 2) * (config->copy_factor * depth + config->pixel_extra) +
           (plan->small && config->unpacks ? arn_gemm_tile_bytes(plan, 2 * depth) : 0);
}

uint32_t arn_size_gemm_batches(const arn_gemm_config *config, uint32_t pixels,
                               arn_gemm_plan *plan) {
    const uint32_t depth = plan->layer.depth;
    const bool unpacks = plan->small && config->unpacks;
    const int64_t wanted = arn_clamp(PATCH_BUDGET / depth / 2 * 2,
                                     unpacks ? UNPACKED_PIXELS : config->ample_batch, INT32_MAX);
    const uint32_t batch = (uint32_t)arn_clamp(wanted, config->least_batch, config->most_batch);
    return set_gemm_batch(config, batch < pixels ? batch : pixels, plan);
}

arn_status arn_pack_gemm_part(const arn_packing *node, const arn_gemm_config *config,
                              arn_gemm_plan *plan, uint32_t first, uint32_t depth,
                              uint8_t *packed) {
    for (uint32_t tile = 0; 4 * tile < plan->layer.channels; tile++) {
        if (!config->pack(node, plan, first + 4 * tile, depth / arn_type_bytes(config->type),
                          packed != NULL ? packed + tile * arn_gemm_tile_bytes(plan, depth)
                                         : NULL)) {
            return ARN_DECLINED;
        }
    }
    return ARN_OK;
}

static arn_status pack_gemm_groups(const arn_packing *node, const arn_gemm_config *config,
                                   arn_gemm_plan *plan, uint8_t *packed) {
    const uint32_t depth = plan->layer.depth;
    for (uint32_t group = 0; group < plan->groups; group++) {
        ARN_TRY(arn_pack_gemm_part(
            node, config, plan, group * plan->layer.channels, depth,
            packed != NULL ? packed + group * arn_gemm_part_bytes(plan, depth) : NULL));
    }
    return ARN_OK;
}

/* If each group's share of a pixel counts as a pixel, a group's window is a dilated one. */
static arn_status dilate_over_groups(arn_layer *layer, int32_t groups) {
    arn_window_axis *x = &layer->window.x;
    const int64_t span = (int64_t)x->outputs * x->stride + (int64_t)x->taps * x->dilation;
    if (span + x->inputs + x->before > INT32_MAX / groups) {
        return ARN_DECLINED;
    }
    x->inputs *= groups;
    x->stride *= groups;
    x->dilation *= groups;
    x->before *= groups;
    layer->pixel_bytes /= (uint32_t)groups;
    layer->pointwise = false;
    return ARN_OK;
}

/* The last few pixels cannot, if a whole depth tile of theirs would spill over the input's end. */
static uint32_t pixels_in_place(const arn_gemm_config *config, const arn_gemm_plan *plan) {
    const arn_layer *layer = &plan->layer;
    const uint32_t spilling = (layer->depth - 1) / layer->pixel_bytes;
    if (!layer->pointwise || layer->pixel_bytes % config->alignment != 0 ||
        layer->pixels <= spilling) {
        return 0;
    }
    return spilling == 0 ? layer->pixels : (layer->pixels - spilling) / plan->batch * plan->batch;
}

/* Lays out the scratch, and returns its bytes. */
static uint32_t place_gemm_scratch(const arn_gemm_config *config, uint32_t work_bytes,
                                   arn_gemm_plan *plan) {
    plan->in_place = pixels_in_place(config, plan);
    plan->work = plan->in_place < plan->layer.pixels ? plan->batch * plan->layer.depth : 0;
    return plan->work + work_bytes;
}

/* Weights that the cache cannot hold are read again for each batch, so this makes as few batches
 * as the spare scratch allows. */
static void lengthen_gemm_batches(arn_setup *setup, const arn_gemm_config *config,
                                  arn_gemm_plan *plan) {
    const uint32_t depth = plan->layer.depth, pairs = (plan->layer.pixels + 1) / 2;
    if (config->long_batch == 0 || plan->groups > 1 || pairs < 2 ||
        arn_gemm_tile_bytes(plan, depth) > setup->cached_bytes ||
        arn_gemm_part_bytes(plan, depth) <= setup->cached_bytes) {
        return;
    }
    setup->traits |= ARN_USES_ROOM;
    for (uint32_t most = config->long_batch / 2; 2 * most > plan->batch; most--) {
        arn_gemm_plan longer = *plan;
        const uint32_t work_bytes =
            set_gemm_batch(config, 2 * arn_even_share(pairs, most), &longer);
        const uint32_t bytes = place_gemm_scratch(config, work_bytes, &longer);
        if (bytes <= setup->room) {
            *plan = longer;
            setup->scratch_bytes = bytes;
            return;
        }
    }
}

arn_status arn_prepare_conv_gemm(arn_setup *setup, arn_layer_check *check,
                                 const arn_gemm_config *config) {
    arn_packing node = {.setup = setup};
    arn_gemm_plan plan;
    ARN_TRY(arn_start_gemm_plan(&node, check, config, &plan));
    arn_layer *layer = &plan.layer;
    if (plan.groups > 1) {
        if (check == arn_check_depthwise) {
            return ARN_DECLINED;
        }
        ARN_TRY(dilate_over_groups(layer, node.filter.groups));
    }
    ARN_TRY(pack_gemm_groups(&node, config, &plan, NULL));
    const uint32_t work_bytes = arn_size_gemm_batches(config, layer->pixels, &plan);
    setup->scratch_bytes = place_gemm_scratch(config, work_bytes, &plan);
    lengthen_gemm_batches(setup, config, &plan);

    const bool buffered = plan.groups == 1 && (config->copy_factor > 0 || plan.in_place == 0);
    arn_allow_window_overlap(setup, &node.layer.window, buffered);
    if (!buffered && setup->lead >= 0) {
        const uint32_t together = plan.groups > 1 ? plan.batch : config->least_batch;
        setup->lead += (int32_t)((together - 1) * plan.pixel_bytes);
    }
    if (plan.in_place == 0 && config->count_gather != NULL) {
        config->count_gather(setup, layer, plan.groups, plan.batch);
    } else if (plan.in_place == 0) {
        arn_count_patches(setup, layer, (uint64_t)plan.groups * layer->pixels,
                          plan.groups * (layer->pixels - arn_inner_pixels(layer)));
    }
    config->count(
        setup, &plan,
        (arn_gemm_size){plan.groups, layer->pixels, layer->depth / arn_type_bytes(config->type)});
    uint8_t *packed = arn_reserve_weights(setup, (uint64_t)plan.groups *
                                                     arn_gemm_part_bytes(&plan, layer->depth));
    if (packed != NULL) {
        ARN_TRY(pack_gemm_groups(&node, config, &plan, packed));
    }
    return arn_save_params(setup, &plan, sizeof plan);
}
