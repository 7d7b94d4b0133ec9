#include "arenite/drivers/gemv.h"

#include "arenite/drivers/gemv_storage.h"

ARN_HOT ARN_ONE_COPY void arn_gemv_pixel(const arn_gemv_layer *gemv, arn_gemv_ukernel *ukernel,
                                         const uint8_t *packed, const void *patch, uint8_t *out,
                                         uint32_t channels) {
    const arn_gemv_scaling *scaling = &gemv->scaling;
    const uint32_t form = scaling->form;
    const void *own = scaling->follows_layer ? (const void *)(gemv + 1)
                                             : packed + gemv->matrix.rows * gemv->matrix.row_bytes;
    arn_gemv_params args;
    arn_start_product(&args, &gemv->matrix, packed, patch);
    for (uint32_t done = 0, count; done < channels; done += count) {
        int32_t accs[ARN_GEMV_MAX_ROWS];
        count = arn_multiply_rows(&args, ukernel, channels - done, accs);
        if (form == ARN_SHARED_SCALING) {
            arn_scale_shared(&scaling->shared, (const arn_i32 *)own + done, accs, out + done,
                             count);
        } else if (form == ARN_SHORT_SCALING) {
            arn_scale_short(&scaling->shared, (const arn_i32 *)own + 2 * done, accs, out + done,
                            count);
        } else {
            arn_requantize_row((const arn_requantizer *)own + done / 4, accs, out + done, count);
        }
    }
}

ARN_HOT ARN_ONE_COPY arn_status arn_run_gemv(const arn_call *call, arn_gemv_ukernel *ukernel) {
    const arn_gemv_layer *gemv = arn_call_params(call);
    const arn_layer *layer = &gemv->layer;
    const uint8_t *packed = arn_call_weights(call);
    uint8_t *start = arn_call_output(call, 0);
    const uint32_t bytes = layer->pixels * layer->channels;
    arn_cursor at = {.image = arn_call_input(call, 0), .y = 0, .x = 0};
    for (uint8_t *out = start; out != start + bytes; out += layer->channels) {
        arn_gemv_pixel(gemv, ukernel, packed, arn_next_patch(call, layer, gemv->in_place, &at), out,
                       layer->channels);
    }
    arn_clamp_tensor(start, bytes, &layer->range);
    return ARN_OK;
}

/* ---- Prepare ---- */

/* One group of a layer, and the microkernel that it is packed for. */
typedef struct {
    const arn_packing *node;
    const arn_gemv_config *config;
    uint32_t first, channels;
} gemv_group;

static uint32_t group_channel(const gemv_group *group, uint32_t row) {
    return row < group->channels ? group->first + row : UINT32_MAX;
}

static int32_t group_weight(const arn_gemv_source *source, uint32_t row, uint32_t k) {
    const gemv_group *group = source->context;
    return arn_weight(group->node, group_channel(group, row), k);
}

static arn_gemv_source group_source(const gemv_group *group) {
    return (arn_gemv_source){group_weight, group, group->node->filter.input_zero_point};
}

static gemv_group group_of(const arn_packing *node, const arn_gemv_config *config, uint32_t index) {
    const uint32_t each = node->layer.channels / (uint32_t)node->filter.groups;
    return (gemv_group){node, config, index * each, each};
}

/* Sets a lane for the microkernel's results. With `linear`, it has the form that the smaller
 * scalings are cut from. */
static bool fit_group_row(const gemv_group *group, uint32_t row, bool linear,
                          arn_requantizer *scaling, uint32_t lane) {
    const arn_layer *layer = &group->node->layer;
    const arn_channel found = arn_channel_of(group->node, group_channel(group, row));
    if (!(linear ? arn_fit_linear : arn_fit_requantizer)(scaling, lane, found, layer->range)) {
        return false;
    }
    const arn_gemv_source source = group_source(group);
    const uint32_t surplus = arn_row_surplus(group->config, &source, row, layer->depth);
    scaling->bias[lane] =
        (int32_t)((uint32_t)scaling->bias[lane] - (surplus << scaling->left[lane]));
    return !linear || (scaling->left[lane] == 1 && scaling->right[lane] > 0);
}

static arn_gemv_scaling choose_scaling(const arn_packing *node, const arn_gemv_config *config) {
    const arn_gemv_scaling full = {.form = ARN_FULL_SCALING};
    if (!config->scales_in_line) {
        return full;
    }
    const bool shared = node->setup->inputs[ARN_LAYER_WEIGHTS].channels <= 1;
    arn_requantizer own = {0};
    for (uint32_t index = 0; index < (uint32_t)node->filter.groups; index++) {
        const gemv_group group = group_of(node, config, index);
        for (uint32_t row = 0; row < group.channels; row++) {
            if (!fit_group_row(&group, row, true, &own, 0) ||
                (!shared && (own.bias[0] < -(1 << 24) || own.bias[0] >= 1 << 24))) {
                return full;
            }
        }
    }
    if (shared) {
        return (arn_gemv_scaling){.shared = {own.multiplier[0], own.offset[0], own.right[0]},
                                  .form = ARN_SHARED_SCALING};
    }
    return (arn_gemv_scaling){.shared.offset = 2 * node->layer.range.zero_point + 1,
                              .form = ARN_SHORT_SCALING};
}

static uint32_t gemv_scaling_bytes(const arn_gemv_layer *gemv) {
    const uint32_t channels = gemv->layer.channels / gemv->groups;
    return gemv->scaling.form == ARN_SHARED_SCALING ? 4 * channels
           : gemv->scaling.form == ARN_SHORT_SCALING
               ? 8 * channels
               : (channels + 3) / 4 * (uint32_t)sizeof(arn_requantizer);
}

/* With NULL for `scalings`, it only checks. */
static bool pack_scalings(const gemv_group *group, uint32_t form, void *scalings) {
    arn_requantizer own, *all = scalings;
    if (form == ARN_FULL_SCALING) {
        for (uint32_t row = 0; row < arn_round_up(group->channels, 4); row++) {
            if (!fit_group_row(group, row, false, all != NULL ? all + row / 4 : &own, row % 4)) {
                return false;
            }
        }
        return true;
    }
    arn_word *words = scalings;
    for (uint32_t row = 0; row < group->channels && words != NULL; row++) {
        fit_group_row(group, row, true, &own, 0);
        if (form == ARN_SHARED_SCALING) {
            *words++ = (uint32_t)own.bias[0];
        } else {
            *words++ = (uint32_t)own.bias[0] << 7 | (own.right[0] - 1u);
            *words++ = (uint32_t)own.multiplier[0];
        }
    }
    return true;
}

/* Fills in the parameters, and reports the counts and the scratch. */
static arn_status plan_gemv(const arn_packing *node, const arn_gemv_config *config,
                            arn_gemv_layer *gemv) {
    arn_setup *setup = node->setup;
    const uint32_t groups = (uint32_t)node->filter.groups, each = node->layer.channels / groups;
    const arn_matrix matrix =
        arn_plan_matrix(config, each, node->layer.depth, node->filter.weight_zero_point);
    const gemv_group all = {node, config, 0, node->layer.channels};
    const arn_gemv_source source = group_source(&all);
    if (groups * arn_matrix_bytes(&matrix) > INT32_MAX / 16 ||
        !arn_suits_gemv(config, &matrix, &source)) {
        return ARN_DECLINED;
    }
    *gemv = (arn_gemv_layer){.layer = node->layer,
                             .matrix = matrix,
                             .groups = groups,
                             .scaling = choose_scaling(node, config)};
    gemv->in_place = node->layer.pointwise && matrix.depth == node->layer.depth && groups == 1;
    gemv->layer.depth = groups > 1 ? arn_round_up(groups * node->layer.depth, 4) : matrix.depth;
    gemv->group_bytes = matrix.rows * matrix.row_bytes + gemv_scaling_bytes(gemv);
    setup->scratch_bytes = gemv->in_place ? 0 : gemv->layer.depth;
    const uint64_t products = (uint64_t)node->layer.pixels * groups;
    if (!gemv->in_place) {
        arn_count_im2col(setup, &gemv->layer, false);
    }
    arn_count_gemv(setup, config, &matrix, products);
    arn_count_loop(setup, gemv->scaling.form == ARN_FULL_SCALING ? "requantize" : "gemv_scaling",
                   products, each);
    arn_count_weights(setup, 1, (uint64_t)groups * gemv->group_bytes, node->layer.pixels);
    return ARN_OK;
}

static arn_status pack_group(const gemv_group *group, const arn_gemv_layer *gemv,
                             arn_gemv_storage storage) {
    if (storage.matrix != NULL) {
        const arn_gemv_source source = group_source(group);
        arn_pack_matrix(group->config, &gemv->matrix, &source, storage.matrix);
    }
    return pack_scalings(group, gemv->scaling.form, storage.channels) ? ARN_OK : ARN_DECLINED;
}

arn_status arn_pack_gemv(arn_packing *node, const arn_gemv_config *config, arn_gemv_layer *gemv) {
    ARN_TRY(plan_gemv(node, config, gemv));
    uint8_t *packed = arn_reserve_weights(node->setup, (uint64_t)gemv->groups * gemv->group_bytes);
    for (uint32_t index = 0; index < gemv->groups; index++) {
        const gemv_group group = group_of(node, config, index);
        arn_gemv_storage storage = {NULL, NULL};
        if (packed != NULL) {
            storage.matrix = packed + index * gemv->group_bytes;
            storage.channels = storage.matrix + arn_matrix_bytes(&gemv->matrix);
        }
        ARN_TRY(pack_group(&group, gemv, storage));
    }
    return ARN_OK;
}

arn_status arn_save_gemv(arn_packing *node, const arn_gemv_config *config) {
    arn_setup *setup = node->setup;
    if (node->filter.groups != 1) {
        return ARN_DECLINED;
    }
    arn_flatten_window(setup, &node->layer);
    arn_gemv_layer gemv;
    ARN_TRY(plan_gemv(node, config, &gemv));
    gemv.scaling.follows_layer = arn_channels_follow_params(setup);
    /* A pixel of few channels is read to its end before any of them is written. */
    arn_allow_window_overlap(setup, &gemv.layer.window,
                             !gemv.in_place || gemv.layer.channels <= ARN_GEMV_MAX_ROWS);
    const gemv_group group = group_of(node, config, 0);
    return pack_group(&group, &gemv,
                      arn_reserve_gemv(setup, &gemv, sizeof gemv, arn_matrix_bytes(&gemv.matrix),
                                       gemv_scaling_bytes(&gemv)));
}

arn_status arn_prepare_gemv(arn_setup *setup, arn_layer_check *check,
                            const arn_gemv_config *config) {
    arn_packing node;
    ARN_TRY(arn_start_packing(&node, setup, check, config->core, config->weight_type));
    return arn_save_gemv(&node, config);
}
