/* CONV_2D, DEPTHWISE_CONV_2D and FULLY_CONNECTED: the input, the weights and an optional bias. All
 * are grouped convolutions, which differ only in how their tensors are laid out. */
#include "arenite/ops/conv/conv.h"

#include "arenite/arch/intrinsics.h"
#include "arenite/prepare/network.h"

enum {
    DENSE_ACTIVATION,
    WEIGHTS_FORMAT,
    KEEP_NUM_DIMS
};

static double real_multiplier(const arn_setup *setup, int32_t channel) {
    const arn_tensor *weights = &setup->inputs[ARN_FILTER_WEIGHTS];
    const float a = setup->inputs[0].scales[0],
                b = weights->scales[weights->channels > 1 ? channel : 0];
    const double product = arn_is_unsigned(setup) ? (double)(a * b) : (double)a * (double)b;
    return product / (double)setup->outputs[0].scales[0];
}

arn_multiplier arn_filter_multiplier(const arn_setup *setup, int32_t channel) {
    return arn_multiplier_of(real_multiplier(setup, channel));
}

/* One scale, or one for each index of `axis`; and one zero point throughout. */
static arn_status check_scales(arn_setup *setup, int32_t axis) {
    const arn_tensor *weights = &setup->inputs[ARN_FILTER_WEIGHTS];
    if (weights->channels == 0) {
        return arn_require_quantized(setup, weights);
    }
    if (weights->channels > 1 &&
        (weights->axis != axis || (int64_t)weights->channels != weights->dims[axis])) {
        return arn_refuse(setup, ARN_SCALE_AXIS, weights, axis, weights->channels,
                          weights->dims[axis]);
    }
    for (uint32_t i = 0; i < weights->channels; i++) {
        arn_tensor one = *weights;
        one.channels = 1;
        one.scales += i;
        one.zero_points += i;
        if (one.scales[0] != 0) { /* which some converters give to a filter of zeros */
            ARN_TRY(arn_require_quantized(setup, &one));
        }
        ARN_TRY(arn_require_zero_point(setup, &one, weights->zero_points[0]));
        arn_multiplier multiplier;
        ARN_TRY(arn_require_multiplier(setup, real_multiplier(setup, (int32_t)i), &multiplier));
    }
    return ARN_OK;
}

/* All but the shapes. The weights have this rank, and their output channels on `axis`. */
static arn_status check_types(arn_setup *setup, uint32_t activation, uint32_t rank, int32_t axis,
                              arn_filter_params *filter) {
    ARN_TRY(arn_require_operands(setup, 2, 1, 1));
    const arn_tensor *input = &setup->inputs[ARN_FILTER_INPUT], *output = &setup->outputs[0],
                     *weights = &setup->inputs[ARN_FILTER_WEIGHTS],
                     *bias = arn_optional_input(setup, ARN_FILTER_BIAS);
    ARN_TRY(arn_require_network_types(setup));
    ARN_TRY(arn_require_type(setup, weights, ARN_TYPE_BIT(input->type)));
    const bool real = input->type == ARN_FLOAT32;
    if (bias != NULL) {
        ARN_TRY(arn_require_type(setup, bias, ARN_TYPE_BIT(real ? ARN_FLOAT32 : ARN_INT32)));
    }
    *filter = (arn_filter_params){.type = input->type, .has_bias = bias != NULL, .groups = 1};
    ARN_TRY(arn_require_activation(setup, activation, &filter->activation));
    ARN_TRY(arn_require_rank(setup, weights, rank));
    filter->channels = weights->dims[axis];
    if (!real) {
        ARN_TRY(check_scales(setup, axis));
        filter->input_zero_point = (int32_t)input->zero_points[0];
        filter->weight_zero_point = (int32_t)arn_clamp(weights->zero_points[0], -128, 255);
        filter->output_zero_point = (int32_t)output->zero_points[0];
    }
    return bias != NULL ? arn_require_count(setup, bias, (uint32_t)filter->channels) : ARN_OK;
}

static arn_status report_work(arn_setup *setup, const arn_filter_params *filter) {
    const arn_window *window = &filter->window;
    setup->work = setup->macs = (uint64_t)arn_element_count(&setup->outputs[0]) *
                                (uint32_t)window->y.taps * (uint32_t)window->x.taps *
                                (uint32_t)filter->depth;
    setup->traits |= ARN_WEIGHTED | ARN_SAME_AS_INT8 | ARN_FASTER_AS_INT8;
    return ARN_OK;
}

static arn_status check_image(arn_setup *setup, bool depthwise, arn_filter_params *filter) {
    ARN_TRY(check_types(setup, ARN_WINDOW_ACTIVATION, 4, depthwise ? 3 : 0, filter));
    const arn_tensor *input = &setup->inputs[0], *weights = &setup->inputs[ARN_FILTER_WEIGHTS];
    ARN_TRY(arn_require_rank(setup, input, 4));
    if (depthwise && weights->dims[0] != 1) {
        return arn_refuse(setup, ARN_SHAPE_MISMATCH, weights, 0, weights->dims[0], 1);
    }
    filter->depth = depthwise ? 1 : weights->dims[3];
    if (filter->depth == 0 || input->dims[3] == 0 || input->dims[3] % filter->depth != 0) {
        return arn_refuse(setup, ARN_SHAPE_MISMATCH, input, 3, input->dims[3],
                          filter->depth > 0 ? filter->depth : 1);
    }
    filter->groups = input->dims[3] / filter->depth;
    if (filter->channels % filter->groups != 0) {
        return arn_refuse(setup, ARN_INDIVISIBLE, weights, -1, filter->channels, filter->groups);
    }
    filter->tap_stride = weights->dims[3];
    filter->channel_stride = depthwise ? 1 : (int32_t)arn_span_of(weights, 1, 4);
    ARN_TRY(arn_require_window(setup, weights, filter->channels, &filter->window));
    setup->traits |= ARN_FUSES_ZERO_PADDING | (depthwise ? ARN_CHANNELWISE : 0u);
    return report_work(setup, filter);
}

arn_status arn_check_conv(arn_setup *setup, arn_filter_params *filter) {
    return check_image(setup, false, filter);
}

/* The depth multiplier follows from the shapes. Some files have it wrong in their options. */
arn_status arn_check_depthwise(arn_setup *setup, arn_filter_params *filter) {
    return check_image(setup, true, filter);
}

arn_status arn_check_fully_connected(arn_setup *setup, arn_filter_params *filter) {
    ARN_TRY(check_types(setup, DENSE_ACTIVATION, 2, 0, filter));
    ARN_TRY(arn_require_option(setup, WEIGHTS_FORMAT, 0));
    const arn_tensor *input = &setup->inputs[0];
    const int32_t count = (int32_t)arn_element_count(input),
                  depth = setup->inputs[ARN_FILTER_WEIGHTS].dims[1];
    if (depth == 0 || count % depth != 0) {
        return arn_refuse(setup, ARN_INDIVISIBLE, input, -1, count, depth);
    }
    const arn_window_axis point = {1, 1, 1, 1, 1, 0};
    filter->window = (arn_window){count / depth, point, point};
    filter->depth = filter->tap_stride = filter->channel_stride = depth;
    int64_t dims[ARN_MAX_RANK] = {count / depth};
    uint32_t rank = 2;
    if (arn_option(setup, KEEP_NUM_DIMS)) {
        rank = input->rank > 0 ? input->rank : 1;
        arn_copy_dims(input, dims);
        dims[rank - 1] = depth;
        ARN_TRY(arn_require_shape(setup, input, rank, dims));
    }
    dims[rank - 1] = filter->channels;
    ARN_TRY(arn_suggest_shape(setup, &setup->outputs[0], rank, dims));
    return report_work(setup, filter);
}

static arn_status prepare(arn_setup *setup, arn_filter_check *check) {
    arn_filter_params filter;
    ARN_TRY(check(setup, &filter));
    const int32_t count = filter.type == ARN_FLOAT32 ? 0 : filter.channels;
    arn_filter_params *params =
        arn_reserve_params(setup, sizeof filter + (uint64_t)count * sizeof(arn_multiplier));
    if (params != NULL) {
        *params = filter;
        for (int32_t channel = 0; channel < count; channel++) {
            ((arn_multiplier *)(params + 1))[channel] = arn_filter_multiplier(setup, channel);
        }
    }
    return ARN_OK;
}

arn_status arn_conv_prepare(arn_setup *setup) {
    return prepare(setup, arn_check_conv);
}

arn_status arn_depthwise_prepare(arn_setup *setup) {
    return prepare(setup, arn_check_depthwise);
}

arn_status arn_fully_connected_prepare(arn_setup *setup) {
    return prepare(setup, arn_check_fully_connected);
}

typedef struct {
    int32_t batch, y, x, channel;
} place;

typedef struct {
    float real;
    uint32_t whole; /* which wraps */
} sum;

ARN_INLINE sum dot(const arn_filter_params *filter, const void *in, const void *weights, place at,
                   uint32_t type) {
    const arn_window_axis *rows = &filter->window.y, *columns = &filter->window.x;
    const int32_t group = at.channel / (filter->channels / filter->groups);
    sum total = {0, 0};
    for (int32_t ty = 0; ty < rows->taps; ty++) {
        const int32_t y = arn_window_origin(rows, at.y) + ty * rows->dilation;
        for (int32_t tx = 0; y >= 0 && y < rows->inputs && tx < columns->taps; tx++) {
            const int32_t x = arn_window_origin(columns, at.x) + tx * columns->dilation;
            if (x < 0 || x >= columns->inputs) {
                continue;
            }
            const int32_t pixel = (at.batch * rows->inputs + y) * columns->inputs + x;
            uint32_t i = (uint32_t)((pixel * filter->groups + group) * filter->depth);
            uint32_t k = (uint32_t)(at.channel * filter->channel_stride +
                                    (ty * columns->taps + tx) * filter->tap_stride);
            for (const uint32_t end = i + (uint32_t)filter->depth; i < end; i++, k++) {
                if (type == ARN_FLOAT32) {
                    total.real +=
                        arn_product(((const arn_f32 *)in)[i], ((const arn_f32 *)weights)[k]);
                } else {
                    total.whole +=
                        (uint32_t)((arn_load_int(in, i, type) - filter->input_zero_point) *
                                   (arn_load_int(weights, k, type) - filter->weight_zero_point));
                }
            }
        }
    }
    return total;
}

ARN_HOT static void compute(const arn_call *call, const arn_filter_params *filter, place at,
                            uint32_t k) {
    const void *in = arn_call_input(call, ARN_FILTER_INPUT),
               *weights = arn_call_input(call, ARN_FILTER_WEIGHTS);
    const uint32_t bias =
        filter->has_bias ? ((const arn_word *)arn_call_input(call, ARN_FILTER_BIAS))[at.channel]
                         : 0;
    void *out = arn_call_output(call, 0);
    if (filter->type == ARN_FLOAT32) {
        const float total = dot(filter, in, weights, at, ARN_FLOAT32).real;
        ((arn_f32 *)out)[k] = arn_activate(total + arn_bits_float(bias), filter->activation);
        return;
    }
    const sum total = filter->type == ARN_INT8 ? dot(filter, in, weights, at, ARN_INT8)
                                               : dot(filter, in, weights, at, ARN_UINT8);
    const int64_t steps = arn_rescale((int32_t)(total.whole + bias),
                                      ((const arn_multiplier *)(filter + 1))[at.channel]);
    ((uint8_t *)out)[k] = arn_activate_steps(steps + filter->output_zero_point, filter->activation);
}

ARN_HOT static arn_status filter_invoke(const arn_call *call) {
    const arn_filter_params *filter = arn_call_params(call);
    uint32_t k = 0;
    for (place at = {0, 0, 0, 0}; at.batch < filter->window.batches; at.batch++) {
        for (at.y = 0; at.y < filter->window.y.outputs; at.y++) {
            for (at.x = 0; at.x < filter->window.x.outputs; at.x++) {
                for (at.channel = 0; at.channel < filter->channels; at.channel++) {
                    compute(call, filter, at, k++);
                }
            }
        }
    }
    return ARN_OK;
}

ARN_KERNEL(CONV_2D, reference, 1, arn_conv_prepare, filter_invoke);
ARN_KERNEL(DEPTHWISE_CONV_2D, reference, 1, arn_depthwise_prepare, filter_invoke);
ARN_KERNEL(FULLY_CONNECTED, reference, 1, arn_fully_connected_prepare, filter_invoke);
