/* The check of TRANSPOSE_CONV. */
#include "arenite/prepare/network.h"
#include "arenite/prepare/weighted.h"

enum {
    DECONV_SHAPE = 0 /* the input that has the output's shape */
};

/* `which` is the tensors' axis: 1 for rows, 2 for columns. */
static arn_status check_deconv_axis(arn_setup *setup, uint32_t which, arn_window_axis *axis) {
    const arn_tensor *shape = &setup->inputs[DECONV_SHAPE],
                     *input = &setup->inputs[ARN_TRANSPOSED_INPUT];
    const arn_option_key option = which == 1 ? ARN_OPTION_STRIDE_H : ARN_OPTION_STRIDE_W;
    const int32_t stride = arn_int_option(setup, option),
                  taps = setup->inputs[ARN_LAYER_WEIGHTS].dims[which];
    const int64_t length = arn_constant_int(shape, which);
    ARN_TRY(arn_require_within(setup, NULL, (int32_t)option, stride, 1, ARN_LONGEST_REACH));
    ARN_TRY(arn_require_within(setup, shape, (int32_t)which, length, 0, ARN_LONGEST_REACH));
    if (taps == 0 || taps > ARN_LONGEST_REACH) {
        return arn_refuse(setup, ARN_WINDOW_SIZE, input, (int32_t)which, taps, input->dims[which]);
    }
    /* The padding is that of a convolution from the output's size, whatever the input's is. */
    const int32_t outputs = (int32_t)length;
    const bool valid = arn_int_option(setup, ARN_OPTION_PADDING) == ARN_VALID_PADDING;
    const int32_t windows = (outputs + stride - (valid ? taps : 1)) / stride;
    const int32_t extra = (windows - 1) * stride + taps - outputs;
    *axis = (arn_window_axis){.inputs = input->dims[which],
                              .outputs = outputs,
                              .taps = taps,
                              .stride = stride,
                              .dilation = 1,
                              .before = extra > 0 ? extra / 2 : 0};
    return ARN_OK;
}

arn_status arn_check_transpose_conv(arn_setup *setup, arn_filter_params *filter) {
    ARN_TRY(arn_require_operands(setup, 3, 1, 1));
    const arn_tensor *shape = &setup->inputs[DECONV_SHAPE],
                     *weights = &setup->inputs[ARN_LAYER_WEIGHTS],
                     *input = &setup->inputs[ARN_TRANSPOSED_INPUT];
    ARN_TRY(arn_require_type(setup, shape, ARN_INDEX_TYPES));
    ARN_TRY(arn_check_layer_types(setup, ARN_TRANSPOSED_INPUT, filter));
    ARN_TRY(arn_require_option_up_to(setup, ARN_OPTION_PADDING, ARN_VALID_PADDING));
    ARN_TRY(arn_require_activation(setup, &filter->activation));
    ARN_TRY(arn_require_rank(setup, weights, 4));
    ARN_TRY(arn_check_channels(setup, ARN_TRANSPOSED_INPUT, 0, filter));
    ARN_TRY(arn_require_rank(setup, input, 4));
    ARN_TRY(arn_require_length(setup, input, 3, weights->dims[3]));
    filter->depth = filter->tap_stride = weights->dims[3];
    filter->channel_stride = (int32_t)arn_span_of(weights, 1, 4);

    ARN_TRY(arn_require_count(setup, shape, 4));
    ARN_TRY(arn_require_constant(setup, shape));
    setup->absorbed = 1u << DECONV_SHAPE;
    arn_window *window = &filter->window;
    ARN_TRY(check_deconv_axis(setup, 1, &window->y));
    ARN_TRY(check_deconv_axis(setup, 2, &window->x));
    const int64_t dims[] = {input->dims[0], window->y.outputs, window->x.outputs, filter->channels};
    for (uint32_t axis = 0; axis < 4; axis++) {
        ARN_TRY(arn_require_within(setup, shape, (int32_t)axis, arn_constant_int(shape, axis),
                                   dims[axis], dims[axis]));
    }
    ARN_TRY(arn_set_shape(setup, &setup->outputs[0], 4, dims));
    window->batches = setup->outputs[0].bytes > 0 ? input->dims[0] : 0;
    setup->work = setup->macs = (uint64_t)arn_span_of(input, 0, 3) * arn_element_count(weights);
    return ARN_OK;
}
