/* Arithmetic on shapes, broadcasting, and the geometry of a sliding window. */
#include "arenite/prepare/built_in.h"

void arn_insert_axis(int64_t *dims, uint32_t rank, uint32_t axis, int64_t length) {
    for (; rank > axis; rank--) {
        dims[rank] = dims[rank - 1];
    }
    dims[axis] = length;
}

arn_walk arn_broadcast_walk(const arn_tensor *output, const arn_tensor *a, const arn_tensor *b) {
    arn_walk walk = arn_walk_start();
    int32_t stride_a = 1, stride_b = 1;
    for (uint32_t back = 0; back < output->rank; back++) {
        const int32_t m = arn_length_from_end(a, back), n = arn_length_from_end(b, back);
        arn_walk_add(&walk, (uint32_t)arn_length_from_end(output, back), m == 1 ? 0 : stride_a,
                     n == 1 ? 0 : stride_b);
        stride_a *= m;
        stride_b *= n;
    }
    return walk;
}

arn_status arn_broadcast_shape(arn_setup *setup, const arn_tensor *inputs, uint32_t count) {
    uint32_t rank = 0;
    for (uint32_t i = 0; i < count; i++) {
        rank = inputs[i].rank > rank ? inputs[i].rank : rank;
    }
    int64_t dims[ARN_MAX_RANK] = {0};
    for (uint32_t back = 0; back < rank; back++) {
        const arn_tensor *longest = &inputs[0];
        for (uint32_t i = 1; i < count; i++) {
            const int32_t length = arn_length_from_end(&inputs[i], back);
            const int32_t needed = arn_length_from_end(longest, back);
            if (length != needed && length != 1 && needed != 1) {
                return arn_refuse_pair(setup, ARN_BROADCAST, &inputs[i], longest, length, needed);
            }
            longest = needed == 1 ? &inputs[i] : longest;
        }
        dims[rank - 1 - back] = arn_length_from_end(longest, back);
    }
    return arn_set_shape(setup, &setup->outputs[0], rank, dims);
}

arn_status arn_broadcast(arn_setup *setup, arn_walk *walk) {
    ARN_TRY(arn_broadcast_shape(setup, setup->inputs, 2));
    *walk = arn_broadcast_walk(&setup->outputs[0], &setup->inputs[0], &setup->inputs[1]);
    return ARN_OK;
}

static arn_status require_positive(arn_setup *setup, arn_option_key key, int32_t *value) {
    *value = arn_int_option(setup, key);
    return arn_require_within(setup, NULL, (int32_t)key, *value, 1, ARN_LONGEST_REACH);
}

/* `which` is the tensors' axis: 1 for rows, 2 for columns. */
static arn_status require_window_axis(arn_setup *setup, const arn_tensor *weights, uint32_t which,
                                      arn_window_axis *axis) {
    const arn_tensor *input = &setup->inputs[0];
    const int32_t *fused = setup->padding[which - 1];
    const bool band = arn_is_band(setup, which);
    *axis = (arn_window_axis){.dilation = 1, .before = fused[0]};
    axis->inputs = band ? setup->band.inputs : input->dims[which];
    ARN_TRY(require_positive(setup, which == 1 ? ARN_OPTION_STRIDE_H : ARN_OPTION_STRIDE_W,
                             &axis->stride));
    if (weights != NULL) {
        const arn_option_key key =
            which == 1 ? ARN_OPTION_DILATION_H_FACTOR : ARN_OPTION_DILATION_W_FACTOR;
        ARN_TRY(require_positive(setup, key, &axis->dilation));
        axis->taps = weights->dims[which];
    } else {
        const arn_option_key key = which == 1 ? ARN_OPTION_FILTER_HEIGHT : ARN_OPTION_FILTER_WIDTH;
        ARN_TRY(require_positive(setup, key, &axis->taps));
    }
    const int64_t reach = (int64_t)(axis->taps - 1) * axis->dilation + 1;
    const int64_t padded = (int64_t)fused[0] + axis->inputs + fused[1];
    if (axis->taps == 0 || reach > ARN_LONGEST_REACH || padded > ARN_LONGEST_REACH) {
        return arn_refuse(setup, ARN_WINDOW_SIZE, input, (int32_t)which, axis->taps > 0 ? reach : 0,
                          padded);
    }
    const int32_t length = (int32_t)padded, span = (int32_t)reach;
    if (arn_int_option(setup, ARN_OPTION_PADDING) == ARN_SAME_PADDING) {
        axis->outputs = (length + axis->stride - 1) / axis->stride;
        const int32_t extra = (axis->outputs - 1) * axis->stride + span - length;
        axis->before += extra > 0 ? extra / 2 : 0;
    } else if (span > length) {
        return arn_refuse(setup, ARN_WINDOW_SIZE, input, (int32_t)which, span, length);
    } else {
        axis->outputs = (length - span) / axis->stride + 1;
    }
    if (band) {
        axis->before += setup->band.first_input - setup->band.first_output * axis->stride;
        axis->inputs = input->dims[which];
        axis->outputs = setup->outputs[0].dims[which];
    }
    const int32_t after = (axis->outputs - 1) * axis->stride + span - axis->before - axis->inputs;
    setup->window[which - 1] = (arn_reach){.span = span,
                                           .stride = axis->stride,
                                           .before = axis->before,
                                           .after = after > 0 ? after : 0,
                                           .repeats = 1};
    setup->traits |= ARN_WINDOWED;
    return ARN_OK;
}

arn_status arn_require_window(arn_setup *setup, const arn_tensor *weights, int32_t channels,
                              arn_window *window) {
    ARN_TRY(arn_require_option_up_to(setup, ARN_OPTION_PADDING, ARN_VALID_PADDING));
    window->batches = setup->inputs[0].dims[0];
    ARN_TRY(require_window_axis(setup, weights, 1, &window->y));
    ARN_TRY(require_window_axis(setup, weights, 2, &window->x));
    const int64_t dims[] = {window->batches, window->y.outputs, window->x.outputs, channels};
    return arn_set_shape(setup, &setup->outputs[0], 4, dims);
}

void arn_allow_window_overlap(arn_setup *setup, const arn_window *window, bool buffered) {
    const arn_window_axis *rows = &window->y, *columns = &window->x;
    const int64_t in = setup->inputs[0].bytes, out = setup->outputs[0].bytes;
    if (in == 0 || out == 0) {
        return;
    }
    const int64_t in_pixel = in / window->batches / rows->inputs / columns->inputs;
    const int64_t out_pixel = out / window->batches / rows->outputs / columns->outputs;
    /* From the last pixel back, `needed` is the lowest input that is still to be read. */
    int64_t lead = 0, needed = in, written = out;
    for (int64_t batch = window->batches; batch-- > 0;) {
        for (int32_t y = rows->outputs; y-- > 0;) {
            const int64_t row = batch * rows->inputs + arn_window_range(rows, y).first;
            for (int32_t x = columns->outputs; x-- > 0; written -= out_pixel) {
                const int64_t own =
                    (row * columns->inputs + arn_window_range(columns, x).first) * in_pixel;
                const int64_t lowest = own < needed ? own : needed;
                const int64_t ahead = written - (buffered ? needed : lowest);
                lead = ahead > lead ? ahead : lead;
                needed = lowest;
            }
        }
    }
    setup->lead = lead < out ? (int32_t)lead : ARN_NO_OVERLAP;
}
