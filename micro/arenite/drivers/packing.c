#include "arenite/drivers/packing.h"

#include "arenite/math/elements.h"

enum {
    MOST_LAYER_DEPTH = 1 << 16 /* so that no accumulator overflows */
};

static uint32_t layer_depth(const arn_filter_params *filter) {
    return (uint32_t)(filter->window.y.taps * filter->window.x.taps * filter->depth);
}

static bool is_point(const arn_window_axis *axis) {
    return axis->taps == 1 && axis->before == 0 && axis->outputs == axis->inputs &&
           (axis->stride == 1 || axis->inputs == 1);
}

static arn_range inner_range(const arn_window_axis *axis) {
    const int32_t room = axis->before + axis->inputs - (axis->taps - 1) * axis->dilation;
    const int32_t end = room > 0 ? (room + axis->stride - 1) / axis->stride : 0;
    return (arn_range){(axis->before + axis->stride - 1) / axis->stride,
                       end < axis->outputs ? end : axis->outputs};
}

arn_status arn_describe_layer(arn_packing *node, uint32_t type, uint32_t weight_type) {
    const arn_filter_params *filter = &node->filter;
    const arn_window *window = &filter->window;
    arn_setup *setup = node->setup;
    const arn_tensor *weights = &setup->inputs[ARN_LAYER_WEIGHTS];
    const uint32_t bias = arn_bias_index(node->source), size = arn_type_bytes(type);
    if (filter->type != type || weights->type != weight_type || weights->data == NULL ||
        (filter->has_bias && setup->inputs[bias].data == NULL) ||
        setup->inputs[node->source].bytes == 0 || setup->outputs[0].bytes == 0 ||
        filter->weight_zero_point > INT8_MAX || layer_depth(filter) > MOST_LAYER_DEPTH) {
        return ARN_DECLINED;
    }
    node->layer = (arn_layer){
        .window = *window,
        .pixel_bytes = (uint32_t)(filter->groups * filter->depth) * size,
        .channels = (uint32_t)filter->channels,
        .pixels = (uint32_t)(window->batches * window->y.outputs * window->x.outputs),
        .depth = layer_depth(filter) * size,
        .blank = (uint8_t)filter->input_zero_point * UINT32_C(0x01010101),
        .pointwise = is_point(&window->y) && is_point(&window->x),
        .inner_rows = inner_range(&window->y),
        .inner_columns = inner_range(&window->x),
        .range = {filter->output_zero_point, filter->activation.least, filter->activation.most},
    };
    setup->absorbed |= 1u << ARN_LAYER_WEIGHTS | 1u << bias;
    return ARN_OK;
}

arn_status arn_start_packing(arn_packing *node, arn_setup *setup, arn_layer_check *check,
                             uint32_t core, uint32_t weight_type) {
    *node = (arn_packing){.setup = setup};
    ARN_TRY(check(setup, &node->filter));
    if (!arn_suits_core(setup, core, 0)) {
        return ARN_DECLINED;
    }
    arn_count_clamp(setup, node->filter.activation.least, node->filter.activation.most);
    return arn_describe_layer(node, ARN_INT8, weight_type);
}

arn_status arn_pack_tiles(const arn_packing *node, uint32_t tiles, uint32_t bytes,
                          arn_packer *pack) {
    uint8_t *packed = arn_reserve_weights(node->setup, (uint64_t)tiles * bytes);
    for (uint32_t tile = 0; tile < tiles; tile++) {
        if (!pack(node, tile, packed != NULL ? packed + tile * bytes : NULL)) {
            return ARN_DECLINED;
        }
    }
    return ARN_OK;
}

/* Where a weight is in its tensor, or -1 beyond the layer. */
static int32_t weight_place(const arn_packing *node, uint32_t channel, uint32_t k) {
    const arn_filter_params *filter = &node->filter;
    if (channel >= node->layer.channels || k >= layer_depth(filter)) {
        return -1;
    }
    if (node->place_of != NULL) {
        return node->place_of(node, channel, k);
    }
    const uint32_t depth = (uint32_t)filter->depth;
    return (int32_t)(channel * (uint32_t)filter->channel_stride +
                     k / depth * (uint32_t)filter->tap_stride + k % depth);
}

int32_t arn_weight(const arn_packing *node, uint32_t channel, uint32_t k) {
    const arn_tensor *weights = &node->setup->inputs[ARN_LAYER_WEIGHTS];
    const int32_t place = weight_place(node, channel, k);
    return place < 0 ? 0
                     : arn_load_code(weights->data, (uint32_t)place, weights->type) -
                           node->filter.weight_zero_point;
}

uint32_t arn_weight_bits(const arn_packing *node, uint32_t channel, uint32_t k) {
    const arn_tensor *weights = &node->setup->inputs[ARN_LAYER_WEIGHTS];
    const int32_t place = weight_place(node, channel, k);
    if (place < 0) {
        return 0;
    }
    return weights->type == ARN_FLOAT16 ? (uint16_t)((const arn_i16 *)weights->data)[place]
                                        : ((const arn_word *)weights->data)[place];
}

bool arn_has_finite_weights(const arn_packing *node, uint32_t first, uint32_t channels) {
    const bool half = node->setup->inputs[ARN_LAYER_WEIGHTS].type == ARN_FLOAT16;
    const uint32_t exponent_bits = half ? 0x7C00 : ARN_INFINITY_BITS;
    for (uint32_t channel = first; channel < first + channels; channel++) {
        for (uint32_t k = 0; k < layer_depth(&node->filter); k++) {
            if ((arn_weight_bits(node, channel, k) & exponent_bits) == exponent_bits) {
                return false;
            }
        }
    }
    return true;
}

arn_channel arn_channel_of(const arn_packing *node, uint32_t channel) {
    arn_channel found = {.low = 0, .high = 0, .bias = 0, .multiplier = {0, 0}};
    if (channel >= node->layer.channels) {
        return found;
    }
    const arn_tensor *inputs = node->setup->inputs;
    const uint32_t own =
        node->place_of != NULL ? channel % (uint32_t)inputs[ARN_LAYER_WEIGHTS].dims[0] : channel;
    if (node->filter.has_bias) {
        found.bias = arn_constant_int(&inputs[arn_bias_index(node->source)], own);
    }
    found.multiplier = arn_multiplier_of(arn_requantize_ratio(node->setup, node->source, own));
    for (uint32_t k = 0; k < layer_depth(&node->filter); k++) {
        const int32_t weight = arn_weight(node, channel, k);
        found.low += weight * (weight > 0 ? INT8_MIN : INT8_MAX);
        found.high += weight * (weight > 0 ? INT8_MAX : INT8_MIN);
        found.bias -= weight * node->filter.input_zero_point;
    }
    return found;
}

bool arn_fit_channels(const arn_packing *node, uint32_t first, arn_requantizer *scaling) {
    for (unsigned lane = 0; lane < 4; lane++) {
        if (!arn_fit_requantizer(scaling, lane, arn_channel_of(node, first + lane),
                                 node->layer.range)) {
            return false;
        }
    }
    return true;
}

bool arn_fit_uniformly(const arn_packing *node, uint32_t first, arn_requantizer *scaling) {
    const int8_t *sign = scaling->sign;
    return arn_fit_channels(node, first, scaling) &&
           (!arn_has_negatives(node->layer.range) || (sign[0] && sign[1] && sign[2] && sign[3]));
}
