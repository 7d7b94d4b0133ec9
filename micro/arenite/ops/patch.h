/* A patch is the inputs under one output pixel's window, gathered in the order of the terms. */
#ifndef ARENITE_OPS_PATCH_H
#define ARENITE_OPS_PATCH_H

#include "arenite/ops/packing.h"

/* An output pixel, with the input image of its batch. */
typedef struct {
    const uint8_t *image;
    int32_t y, x;
} arn_cursor;

ARN_INLINE void arn_advance(const arn_layer *layer, arn_cursor *at, int32_t pixels) {
    const arn_window *window = &layer->window;
    if ((at->x += pixels) == window->x.outputs) {
        at->x = 0;
        if (++at->y == window->y.outputs) {
            at->y = 0;
            at->image += (uint32_t)(window->y.inputs * window->x.inputs) * layer->pixel_bytes;
        }
    }
}

/* The taps that are not on padding, along one axis. The first of them reads `input`. */
typedef struct {
    int32_t first, count, input;
} arn_inside;

ARN_INLINE arn_inside arn_taps_inside(const arn_window_axis *axis, int32_t output) {
    arn_inside taps = {0, axis->taps, arn_window_origin(axis, output)};
    for (int32_t last = taps.input + (taps.count - 1) * axis->dilation; last >= axis->inputs;
         last -= axis->dilation) {
        taps.count--;
    }
    for (; taps.input < 0; taps.input += axis->dilation) {
        taps.first++;
        taps.count--;
    }
    return taps;
}

/* `put` writes some inputs, and `fill` a whole patch of padding. Each input takes up `spread`
 * bytes. */
ARN_INLINE void arn_gather_with(const arn_layer *layer, const arn_cursor *at, uint8_t *patch,
                                uint32_t spread, void put(uint8_t *, const uint8_t *, uint32_t),
                                void fill(uint8_t *, const arn_layer *)) {
    const arn_window_axis *y = &layer->window.y, *x = &layer->window.x;
    const arn_inside rows = arn_taps_inside(y, at->y), columns = arn_taps_inside(x, at->x);
    if (rows.count != y->taps || columns.count != x->taps) {
        fill(patch, layer);
        if (rows.count <= 0 || columns.count <= 0) {
            return;
        }
    }
    const uint32_t pixel = layer->pixel_bytes, run = x->dilation == 1 ? (uint32_t)columns.count : 1;
    const size_t down = (size_t)y->dilation * (size_t)x->inputs * pixel;
    const size_t patch_row = (uint32_t)x->taps * pixel * spread;
    for (int32_t column = 0; column < columns.count; column += (int32_t)run) {
        const int32_t input = rows.input * x->inputs + columns.input + column * x->dilation;
        const uint8_t *from = at->image + (uint32_t)input * pixel;
        uint8_t *to =
            patch + (uint32_t)(rows.first * x->taps + columns.first + column) * pixel * spread;
        for (int32_t left = rows.count;; from += down, to += patch_row) {
            put(to, from, run * pixel);
            if (--left == 0) {
                break;
            }
        }
    }
}

/* As bytes, into room for layer->terms, a multiple of 4. */
void arn_gather(const arn_layer *layer, const arn_cursor *at, uint8_t *patch);

#endif
