/* What the tuned int8 filters share. Each packs its weights ahead of time into records, and folds
 * the input's zero point into the bias, so padding reads as that zero point. */
#ifndef ARENITE_OPS_CONV_PACKING_H
#define ARENITE_OPS_CONV_PACKING_H

#include "arenite/ops/conv/loops/loops.h"
#include "arenite/prepare/built_in.h"
#include "arenite/ops/conv/conv.h"

typedef struct {
    arn_window window;
    uint32_t pixel_bytes, channels; /* of the input, and of the output */
    uint32_t pixels;                /* of the output, in all batches */
    uint32_t terms;                 /* in each sum, which a variant rounds up to suit its loop */
    uint32_t blank;                 /* the input's zero point, in every byte */
    uint32_t pointwise;             /* nonzero if each pixel's window is just that pixel */
    arn_range inner_rows, inner_columns; /* the outputs whose windows have no padding */
    arn_output_range range;
} arn_layer;

/* A node that is being packed. */
typedef struct {
    arn_setup *setup;
    arn_filter_params filter;
    arn_layer layer;
} arn_packing;

/* Checks the node. Declines unless it is int8 with constant weights and bias, and the core has the
 * ARN_CORE_* bits of `needed` and none of `unwanted`. */
arn_status arn_start_packing(arn_packing *node, arn_setup *setup, arn_filter_check *check,
                             uint32_t needed, uint32_t unwanted);

/* Less its zero point. Terms go by row, column and input channel. It is 0 beyond the filter. */
int32_t arn_weight(const arn_packing *node, uint32_t channel, uint32_t term);

/* Describes a channel. One beyond the last has only zeros. */
arn_channel arn_channel_of(const arn_packing *node, uint32_t channel);

/* For the four channels from `first` on. False if any has no exact scaling. */
bool arn_fit_channels(const arn_packing *node, uint32_t first, arn_requantizer *scaling);

/* Whether a loop that takes one sign for the whole layer can use it. */
bool arn_has_uniform_signs(const arn_packing *node, const arn_requantizer *scaling);

/* What a variant takes, in cycles. */
typedef struct {
    uint32_t sixteen_macs;        /* for 16 multiply-accumulates */
    uint32_t output, term, pixel; /* for each output, each input of a patch, and each patch */
} arn_prices;

/* Reports the cost of a loop that runs over this many channels and terms for each pixel. */
void arn_report_cost(const arn_packing *node, uint32_t channels, uint32_t terms, arn_prices prices);

static inline uint32_t arn_round_up(uint32_t count, uint32_t step) {
    return (count + step - 1) / step * step;
}

#endif
