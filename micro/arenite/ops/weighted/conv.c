/* CONV_2D, DEPTHWISE_CONV_2D and FULLY_CONNECTED: the input, the weights and an optional bias. All
 * are grouped convolutions, which differ only in how their tensors are laid out. */
#include "arenite/ops/weighted/accumulators.h"
#include "arenite/prepare/counts.h"

ARN_HOT static arn_taps conv_taps(const arn_window_axis *axis, int32_t output) {
    arn_taps taps = {.count = 0,
                     .input = arn_window_origin(axis, output),
                     .input_step = axis->dilation,
                     .weight = 0,
                     .weight_step = 1};
    for (; taps.input < 0 && taps.weight < axis->taps; taps.weight++) {
        taps.input += axis->dilation;
    }
    for (int32_t input = taps.input; input < axis->inputs && taps.weight + taps.count < axis->taps;
         input += axis->dilation) {
        taps.count++;
    }
    return taps;
}

ARN_HOT static arn_status conv_plain_invoke(const arn_call *call) {
    const arn_filter_params *filter = arn_call_params(call);
    arn_accumulation node = arn_start_accumulation(call, ARN_LAYER_INPUT, filter + 1, true);
    return arn_convolve(&node, conv_taps, NULL, arn_write_plain);
}

static arn_status run_conv(const arn_call *call, arn_batch_reader *read, arn_pixel_writer *write) {
    const arn_reference_params *params = arn_call_params(call);
    arn_accumulation node =
        arn_start_accumulation(call, ARN_LAYER_INPUT, params + 1, params->per_channel);
    return arn_convolve(&node, conv_taps, read, write);
}

ARN_BIND_INVOKE(conv_int16_invoke, run_conv, NULL, arn_write_int16);
ARN_BIND_INVOKE(conv_int4_invoke, run_conv, NULL, arn_write_int4);
ARN_BIND_INVOKE(conv_float16_invoke, run_conv, NULL, arn_write_float16);
ARN_BIND_INVOKE(conv_hybrid_invoke, run_conv, arn_quantize_batch, arn_write_hybrid);
ARN_BIND_INVOKE(dwconv_hybrid_invoke, run_conv, arn_quantize_batch, arn_write_hybrid_depthwise);

/* ---- Prepare ---- */

static arn_status prepare_conv(arn_setup *setup, arn_layer_check *check, arn_family family) {
    arn_reference_params params;
    const arn_filter_params *filter = &params.filter;
    ARN_TRY(arn_require_family(setup, ARN_LAYER_INPUT, family));
    ARN_TRY(check(setup, &params.filter));
    if (family == ARN_PLAIN_FAMILY) { /* whose parameter block is public */
        return arn_save_scales(setup, ARN_LAYER_INPUT, filter, sizeof *filter,
                               (uint32_t)filter->channels);
    }
    if (family == ARN_HYBRID_FAMILY) {
        arn_quantizes_batches(setup, filter);
    } else {
        arn_allow_window_overlap(setup, &filter->window, false);
    }
    return arn_save_reference(setup, ARN_LAYER_INPUT,
                              arn_rounding_rules(setup, check, filter->groups), &params,
                              sizeof params);
}

arn_status arn_conv_prepare(arn_setup *setup) {
    return prepare_conv(setup, arn_check_conv, ARN_PLAIN_FAMILY);
}

arn_status arn_depthwise_prepare(arn_setup *setup) {
    return prepare_conv(setup, arn_check_depthwise, ARN_PLAIN_FAMILY);
}

arn_status arn_fully_connected_prepare(arn_setup *setup) {
    return prepare_conv(setup, arn_check_fully_connected, ARN_PLAIN_FAMILY);
}

static arn_status dwconv_hybrid_prepare(arn_setup *setup) {
    arn_filter_params filter;
    ARN_TRY(arn_check_depthwise(setup, &filter));
    const arn_tensor *weights = &setup->inputs[ARN_LAYER_WEIGHTS];
    const arn_window *window = &filter.window;
    const uint64_t outputs = (uint64_t)window->y.outputs * (uint32_t)window->x.outputs;
    if (filter.type != ARN_FLOAT32 || weights->type != ARN_INT8 ||
        filter.channels != filter.groups || filter.channels < 4 || outputs == 0) {
        return ARN_DECLINED;
    }
    const uint64_t pixels = (uint32_t)window->batches * outputs;
    const uint64_t taps = arn_taps_read(&window->y) * arn_taps_read(&window->x);
    arn_count_loop(setup, "hybrid_zero_point", (uint32_t)window->batches, 0);
    arn_count_loop(setup, "hybrid_input", 1, arn_element_count(setup->inputs));
    arn_count_loop(setup, "dwconv_hybrid", pixels * (((uint32_t)filter.channels + 3) / 4),
                   (taps + outputs / 2) / outputs);
    arn_count_loop(setup, "dwconv_hybrid_output", pixels, (uint32_t)filter.channels);
    arn_count_weights(setup, 1, weights->bytes + 8 * (uint64_t)filter.channels, pixels);
    return prepare_conv(setup, arn_check_depthwise, ARN_HYBRID_FAMILY);
}

ARN_BIND_PREPARE(conv_int16_prepare, prepare_conv, arn_check_conv, ARN_INT16_FAMILY);
ARN_BIND_PREPARE(conv_int4_prepare, prepare_conv, arn_check_conv, ARN_INT4_FAMILY);
ARN_BIND_PREPARE(conv_float16_prepare, prepare_conv, arn_check_conv, ARN_FLOAT16_FAMILY);
ARN_BIND_PREPARE(conv_hybrid_prepare, prepare_conv, arn_check_conv, ARN_HYBRID_FAMILY);

ARN_BIND_PREPARE(depthwise_int16_prepare, prepare_conv, arn_check_depthwise, ARN_INT16_FAMILY);
ARN_BIND_PREPARE(depthwise_int4_prepare, prepare_conv, arn_check_depthwise, ARN_INT4_FAMILY);
ARN_BIND_PREPARE(depthwise_float16_prepare, prepare_conv, arn_check_depthwise, ARN_FLOAT16_FAMILY);
ARN_BIND_PREPARE(depthwise_hybrid_prepare, prepare_conv, arn_check_depthwise, ARN_HYBRID_FAMILY);

ARN_BIND_PREPARE(dense_int16_prepare, prepare_conv, arn_check_fully_connected, ARN_INT16_FAMILY);
ARN_BIND_PREPARE(dense_int4_prepare, prepare_conv, arn_check_fully_connected, ARN_INT4_FAMILY);
ARN_BIND_PREPARE(dense_float16_prepare, prepare_conv, arn_check_fully_connected,
                 ARN_FLOAT16_FAMILY);
ARN_BIND_PREPARE(dense_hybrid_prepare, prepare_conv, arn_check_fully_connected, ARN_HYBRID_FAMILY);

ARN_KERNEL(CONV_2D, reference, 1, arn_conv_prepare, conv_plain_invoke);
ARN_KERNEL(CONV_2D, reference_int16, 1, conv_int16_prepare, conv_int16_invoke);
ARN_KERNEL(CONV_2D, reference_int4, 1, conv_int4_prepare, conv_int4_invoke);
ARN_KERNEL(CONV_2D, reference_float16, 1, conv_float16_prepare, conv_float16_invoke);
ARN_KERNEL(CONV_2D, reference_hybrid, 1, conv_hybrid_prepare, conv_hybrid_invoke);

ARN_KERNEL(DEPTHWISE_CONV_2D, reference, 1, arn_depthwise_prepare, conv_plain_invoke);
ARN_KERNEL(DEPTHWISE_CONV_2D, reference_int16, 1, depthwise_int16_prepare, conv_int16_invoke);
ARN_KERNEL(DEPTHWISE_CONV_2D, reference_int4, 1, depthwise_int4_prepare, conv_int4_invoke);
ARN_KERNEL(DEPTHWISE_CONV_2D, reference_float16, 1, depthwise_float16_prepare, conv_float16_invoke);
ARN_KERNEL(DEPTHWISE_CONV_2D, reference_hybrid, 1, depthwise_hybrid_prepare, conv_hybrid_invoke);
ARN_KERNEL(DEPTHWISE_CONV_2D, dwconv_hybrid, 1, dwconv_hybrid_prepare, dwconv_hybrid_invoke);

ARN_KERNEL(FULLY_CONNECTED, reference, 1, arn_fully_connected_prepare, conv_plain_invoke);
ARN_KERNEL(FULLY_CONNECTED, reference_int16, 1, dense_int16_prepare, conv_int16_invoke);
ARN_KERNEL(FULLY_CONNECTED, reference_int4, 1, dense_int4_prepare, conv_int4_invoke);
ARN_KERNEL(FULLY_CONNECTED, reference_float16, 1, dense_float16_prepare, conv_float16_invoke);
ARN_KERNEL(FULLY_CONNECTED, reference_hybrid, 1, dense_hybrid_prepare, conv_hybrid_invoke);
