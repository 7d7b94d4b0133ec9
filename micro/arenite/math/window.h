/* A window that slides over the rows and columns of [batch, row, column, channel] tensors. */
#ifndef ARENITE_MATH_WINDOW_H
#define ARENITE_MATH_WINDOW_H

#include "arenite/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The options that convolutions and pools start with. */
enum {
    ARN_WINDOW_PADDING,
    ARN_WINDOW_STRIDE_X,
    ARN_WINDOW_STRIDE_Y,
    ARN_WINDOW_ACTIVATION,
    ARN_WINDOW_EXTENT_X, /* a convolution's dilation, or a pool's size */
    ARN_WINDOW_EXTENT_Y
};

/* Tap t of output o reads input o * stride + t * dilation - before, if there is one. */
typedef struct {
    int32_t inputs, outputs, taps, stride, dilation, before;
} arn_window_axis;

typedef struct {
    int32_t batches;
    arn_window_axis y, x;
} arn_window;

/* Makes the window over input 0, which has rank 4, and gives output 0 its shape. `weights` has the
 * taps on its axes 1 and 2, and is NULL for a pool. */
arn_status arn_require_window(arn_setup *setup, const arn_tensor *weights, int32_t channels,
                              arn_window *window);

static inline int32_t arn_window_origin(const arn_window_axis *axis, int32_t output) {
    return output * axis->stride - axis->before;
}

/* The inputs from `first` up to `end`, which may be none. */
typedef struct {
    int32_t first, end;
} arn_range;

/* Of those between an output's first tap and its last, the ones that are not padding. */
static inline arn_range arn_window_range(const arn_window_axis *axis, int32_t output) {
    const int32_t origin = arn_window_origin(axis, output);
    const int32_t end = origin + (axis->taps - 1) * axis->dilation + 1;
    const int32_t first = origin < 0 ? 0 : origin, last = end < axis->inputs ? end : axis->inputs;
    const arn_range range = {first, last > first ? last : first};
    return range;
}

/* Lets output 0 overlap input 0, for an invoke that goes through the output's pixels in order.
 * `buffered` says that it has read all of a pixel's window before it writes any of that pixel. */
void arn_allow_window_overlap(arn_setup *setup, const arn_window *window, bool buffered);

#ifdef __cplusplus
}
#endif

#endif
