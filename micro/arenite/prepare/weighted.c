#include "arenite/prepare/weighted.h"

#include "arenite/prepare/network.h"

#define NARROW_WEIGHTS (ARN_TYPE_BIT(ARN_INT8) | ARN_TYPE_BIT(ARN_INT4))
#define REAL_TYPES (ARN_TYPE_BIT(ARN_FLOAT32) | ARN_TYPE_BIT(ARN_FLOAT16))

static arn_family family_of(const arn_setup *setup, uint32_t source) {
    const arn_tensor *input = arn_optional_input(setup, source),
                     *weights = arn_optional_input(setup, ARN_LAYER_WEIGHTS);
    if (input == NULL || weights == NULL) {
        return ARN_PLAIN_FAMILY;
    }
    switch (input->type) {
    case ARN_INT16:
        return ARN_INT16_FAMILY;
    case ARN_INT8:
        return weights->type == ARN_INT4 ? ARN_INT4_FAMILY : ARN_PLAIN_FAMILY;
    case ARN_FLOAT32:
        if (weights->type == ARN_INT8 || weights->type == ARN_INT4) {
            return ARN_HYBRID_FAMILY;
        }
        return weights->type == ARN_FLOAT16 ? ARN_FLOAT16_FAMILY : ARN_PLAIN_FAMILY;
    default:
        return ARN_PLAIN_FAMILY;
    }
}

arn_status arn_require_family(const arn_setup *setup, uint32_t source, arn_family family) {
    return family_of(setup, source) == family ? ARN_OK : ARN_DECLINED;
}

arn_status arn_check_layer_types(arn_setup *setup, uint32_t source, arn_filter_params *filter) {
    const arn_tensor *input = &setup->inputs[source], *output = &setup->outputs[0],
                     *bias = arn_optional_input(setup, arn_bias_index(source));
    const uint32_t type = input->type;
    ARN_TRY(arn_require_type(setup, input, ARN_NETWORK_TYPES | ARN_TYPE_BIT(ARN_INT16)));
    ARN_TRY(arn_require_type(setup, output, ARN_TYPE_BIT(type)));
    *filter = (arn_filter_params){.type = type, .has_bias = bias != NULL, .groups = 1};
    uint32_t weight_types = REAL_TYPES | NARROW_WEIGHTS, bias_types = ARN_TYPE_BIT(ARN_FLOAT32);
    if (type != ARN_FLOAT32) {
        ARN_TRY(arn_require_quantized(setup, input));
        ARN_TRY(arn_require_quantized(setup, output));
        filter->input_zero_point = (int32_t)input->zero_points[0];
        filter->output_zero_point = (int32_t)output->zero_points[0];
        weight_types = ARN_TYPE_BIT(type) | (type == ARN_UINT8 ? 0 : NARROW_WEIGHTS);
        bias_types =
            type == ARN_INT16 ? ARN_TYPE_BIT(ARN_INT16) | ARN_INDEX_TYPES : ARN_TYPE_BIT(ARN_INT32);
    }
    ARN_TRY(arn_require_type(setup, &setup->inputs[ARN_LAYER_WEIGHTS], weight_types));
    return bias != NULL ? arn_require_type(setup, bias, bias_types) : ARN_OK;
}

static bool is_real(const arn_tensor *weights) {
    return (ARN_TYPE_BIT(weights->type) & REAL_TYPES) != 0;
}

static float weight_scale(const arn_setup *setup, uint32_t channel) {
    const arn_tensor *weights = &setup->inputs[ARN_LAYER_WEIGHTS];
    return weights->scales[weights->channels > 1 ? channel : 0];
}

double arn_requantize_ratio(const arn_setup *setup, uint32_t source, uint32_t channel) {
    const arn_tensor *input = &setup->inputs[source];
    const float a = input->scales[0], b = weight_scale(setup, channel);
    const bool in_float32 = setup->lowered || input->type == ARN_UINT8;
    return (in_float32 ? (double)(a * b) : (double)a * (double)b) /
           (double)setup->outputs[0].scales[0];
}

/* The weights have one zero point throughout, which is 0 in a hybrid layer. */
static arn_status check_scales(arn_setup *setup, uint32_t source, int32_t axis,
                               arn_filter_params *filter) {
    const arn_tensor *weights = &setup->inputs[ARN_LAYER_WEIGHTS], *input = &setup->inputs[source],
                     *output = &setup->outputs[0];
    ARN_TRY(arn_require_scales(setup, weights, axis));
    const bool hybrid = filter->type == ARN_FLOAT32;
    filter->weight_zero_point = hybrid ? 0 : (int32_t)weights->zero_points[0];
    for (uint32_t i = 0; i < weights->channels; i++) {
        if (weights->zero_points[i] != filter->weight_zero_point) {
            return arn_refuse(setup, ARN_ZERO_POINT_MISMATCH, weights, -1, weights->zero_points[i],
                              filter->weight_zero_point);
        }
        if (!hybrid &&
            arn_multiplier_of(arn_requantize_ratio(setup, source, i)).shift > ARN_MAX_SHIFT) {
            return arn_refuse_pair(setup, ARN_SCALE_RATIO, output, input,
                                   arn_float_bits(output->scales[0]),
                                   arn_float_bits(input->scales[0]));
        }
    }
    return ARN_OK;
}

arn_status arn_check_channels(arn_setup *setup, uint32_t source, int32_t axis,
                              arn_filter_params *filter) {
    const arn_tensor *weights = &setup->inputs[ARN_LAYER_WEIGHTS],
                     *bias = arn_optional_input(setup, arn_bias_index(source));
    filter->channels = weights->dims[axis];
    if (!is_real(weights)) {
        ARN_TRY(check_scales(setup, source, axis, filter));
    }
    return bias != NULL ? arn_require_count(setup, bias, (uint32_t)filter->channels) : ARN_OK;
}

arn_status arn_save_scales(arn_setup *setup, uint32_t source, const void *params, size_t bytes,
                           uint32_t count) {
    const bool hybrid = setup->inputs[source].type == ARN_FLOAT32;
    count = is_real(&setup->inputs[ARN_LAYER_WEIGHTS]) ? 0 : count;
    uint8_t *block = arn_reserve_params(
        setup, bytes + (uint64_t)count * (hybrid ? sizeof(float) : sizeof(arn_multiplier)));
    if (block == NULL) {
        return ARN_OK;
    }
    arn_copy(block, params, bytes);
    void *scales = block + bytes;
    for (uint32_t i = 0; i < count; i++) {
        if (hybrid) {
            ((float *)scales)[i] = weight_scale(setup, i);
        } else {
            ((arn_multiplier *)scales)[i] =
                arn_multiplier_of(arn_requantize_ratio(setup, source, i));
        }
    }
    return ARN_OK;
}

arn_status arn_save_reference(arn_setup *setup, uint32_t source, uint32_t rules,
                              arn_reference_params *params, size_t bytes) {
    const arn_tensor *weights = &setup->inputs[ARN_LAYER_WEIGHTS],
                     *bias = arn_optional_input(setup, arn_bias_index(source));
    params->weight_type = weights->type;
    params->bias_type = bias != NULL ? bias->type : 0;
    /* Two products of int16 values can fill 32 bits. */
    params->rules = weights->type == ARN_INT16 ? rules & ~(uint32_t)ARN_INT32_ACCUMULATOR : rules;
    params->per_channel = weights->channels > 1;
    return arn_save_scales(setup, source, params, bytes, weights->channels);
}

/* ---- CONV_2D, DEPTHWISE_CONV_2D and FULLY_CONNECTED ---- */

/* All but the shapes. The weights have this rank, and their output channels on `axis`. */
static arn_status check_conv_types(arn_setup *setup, uint32_t rank, int32_t axis,
                                   arn_filter_params *filter) {
    ARN_TRY(arn_require_operands(setup, 2, 1, 1));
    ARN_TRY(arn_check_layer_types(setup, ARN_LAYER_INPUT, filter));
    ARN_TRY(arn_require_activation(setup, &filter->activation));
    ARN_TRY(arn_require_rank(setup, &setup->inputs[ARN_LAYER_WEIGHTS], rank));
    return arn_check_channels(setup, ARN_LAYER_INPUT, axis, filter);
}

static arn_status report_conv_work(arn_setup *setup, const arn_filter_params *filter) {
    const arn_window *window = &filter->window;
    setup->work = setup->macs = (uint64_t)arn_element_count(&setup->outputs[0]) *
                                (uint32_t)window->y.taps * (uint32_t)window->x.taps *
                                (uint32_t)filter->depth;
    setup->traits |= ARN_WEIGHTED | ARN_SAME_AS_INT8 | ARN_FASTER_AS_INT8;
    return ARN_OK;
}

static arn_status check_conv_image(arn_setup *setup, bool depthwise, arn_filter_params *filter) {
    ARN_TRY(check_conv_types(setup, 4, depthwise ? 3 : 0, filter));
    const arn_tensor *input = &setup->inputs[0], *weights = &setup->inputs[ARN_LAYER_WEIGHTS];
    ARN_TRY(arn_require_rank(setup, input, 4));
    if (depthwise) {
        ARN_TRY(arn_require_length(setup, weights, 0, 1));
    }
    filter->depth = depthwise ? 1 : weights->dims[3];
    if (filter->depth == 0 || input->dims[3] == 0 || input->dims[3] % filter->depth != 0) {
        return arn_refuse(setup, ARN_SHAPE_MISMATCH, input, 3, input->dims[3],
                          filter->depth > 0 ? filter->depth : 1);
    }
    filter->groups = input->dims[3] / filter->depth;
    ARN_TRY(arn_require_multiple(setup, weights, -1, filter->channels, filter->groups));
    filter->tap_stride = weights->dims[3];
    filter->channel_stride = depthwise ? 1 : (int32_t)arn_span_of(weights, 1, 4);
    ARN_TRY(arn_require_window(setup, weights, filter->channels, &filter->window));
    setup->traits |= ARN_FUSES_ZERO_PADDING | (depthwise ? ARN_CHANNELWISE : 0u);
    return report_conv_work(setup, filter);
}

arn_status arn_check_conv(arn_setup *setup, arn_filter_params *filter) {
    return check_conv_image(setup, false, filter);
}

/* The depth multiplier follows from the shapes. Some files have it wrong in their options. */
arn_status arn_check_depthwise(arn_setup *setup, arn_filter_params *filter) {
    return check_conv_image(setup, true, filter);
}

arn_status arn_check_fully_connected(arn_setup *setup, arn_filter_params *filter) {
    ARN_TRY(check_conv_types(setup, 2, 0, filter));
    ARN_TRY(arn_require_option_up_to(setup, ARN_OPTION_WEIGHTS_FORMAT, 0));
    const arn_tensor *input = &setup->inputs[0];
    const int32_t count = (int32_t)arn_element_count(input),
                  depth = setup->inputs[ARN_LAYER_WEIGHTS].dims[1];
    ARN_TRY(arn_require_multiple(setup, input, -1, count, depth));
    const arn_window_axis point = {
        .inputs = 1, .outputs = 1, .taps = 1, .stride = 1, .dilation = 1, .before = 0};
    filter->window = (arn_window){.batches = count / depth, .y = point, .x = point};
    filter->depth = filter->tap_stride = filter->channel_stride = depth;
    int64_t dims[ARN_MAX_RANK] = {count / depth};
    uint32_t rank = 2;
    if (arn_int_option(setup, ARN_OPTION_KEEP_NUM_DIMS)) {
        rank = input->rank > 0 ? input->rank : 1;
        arn_copy_dims(input, dims);
        dims[rank - 1] = depth;
        ARN_TRY(arn_require_shape(setup, input, rank, dims));
    }
    dims[rank - 1] = filter->channels;
    ARN_TRY(arn_suggest_shape(setup, &setup->outputs[0], rank, dims));
    return report_conv_work(setup, filter);
}

static bool scales_differ(const arn_tensor *weights) {
    for (uint32_t i = 1; i < weights->channels; i++) {
        if (weights->scales[i] != weights->scales[0]) {
            return true;
        }
    }
    return false;
}

/* Each operator has its own habits in TensorFlow Lite, and they decide the last bit. */
uint32_t arn_rounding_rules(const arn_setup *setup, arn_layer_check *check, int32_t groups) {
    if (check == arn_check_depthwise) {
        return ARN_ASYMMETRIC;
    }
    const bool dense = check == arn_check_fully_connected,
               transposed = check == arn_check_transpose_conv;
    const arn_tensor *bias = arn_optional_input(
        setup, arn_bias_index(transposed ? ARN_TRANSPOSED_INPUT : ARN_LAYER_INPUT));
    const int32_t declared = arn_int_option(setup, ARN_OPTION_QUANTIZED_BIAS_TYPE);
    if (transposed) {
        const bool narrow = bias != NULL && bias->type == ARN_INT32 && declared == ARN_INT32;
        return ARN_ASYMMETRIC | (narrow ? ARN_INT32_ACCUMULATOR : 0u);
    }
    const uint32_t rules =
        (bias != NULL ? (int32_t)bias->type : declared) == ARN_INT32 ? ARN_INT32_ACCUMULATOR : 0u;
    if (dense) {
        return rules |
               (arn_int_option(setup, ARN_OPTION_ASYMMETRIC_QUANTIZE_INPUTS) ? ARN_ASYMMETRIC : 0u);
    }
    const bool by_channel = groups > 1 || scales_differ(&setup->inputs[ARN_LAYER_WEIGHTS]);
    return rules | (by_channel ? ARN_ASYMMETRIC | ARN_SCALE_TWICE : 0u);
}

/* Each result depends on its whole batch, which is read before any of them is written. */
void arn_quantizes_batches(arn_setup *setup, const arn_filter_params *filter) {
    setup->traits &= ARN_FUSES_ZERO_PADDING;
    setup->window[0] = setup->window[1] = (arn_reach){0};
    setup->scratch_bytes = arn_batch_elements(filter);
    arn_allow_overlap(setup, 0);
}
