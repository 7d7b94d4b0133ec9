/* What the drivers of weighted layers share. A driver's prepare packs the weights in tiles, each of
 * which has all that the microkernel needs for a few output channels. It also folds the input's
 * zero point into the bias, so the microkernel multiplies the stored inputs as they are, and
 * padding must be filled with that zero point.
 *
 * A layer's depth is the number of products in one accumulator, and `k` counts them by row, column
 * and input channel. A tap is one position of the window. */
#ifndef ARENITE_DRIVERS_PACKING_H
#define ARENITE_DRIVERS_PACKING_H

#include "arenite/prepare/counts.h"
#include "arenite/prepare/weighted.h"
#include "arenite/ukernels/requantize.h"

typedef struct {
    arn_window window;
    uint32_t pixel_bytes, channels;      /* of the input, and of the output */
    uint32_t pixels;                     /* of the output, in all batches */
    uint32_t depth;                      /* bytes of a patch, rounded up to suit the microkernel */
    uint32_t blank;                      /* the input's zero point, in every byte */
    uint32_t pointwise;                  /* nonzero if each pixel's window is just that pixel */
    arn_range inner_rows, inner_columns; /* the outputs whose windows have no padding */
    arn_output_range range;
} arn_layer;

/* A node that is being packed. */
typedef struct arn_packing {
    arn_setup *setup;
    arn_filter_params filter;
    arn_layer layer;
    uint32_t source; /* the input that the weights are applied to */
    /* For a node that stands for another layer than its own: where a weight of that one is in the
     * tensor, or -1 if it is 0. Channels beyond the tensor's repeat their scales and biases. */
    int32_t (*place_of)(const struct arn_packing *node, uint32_t channel, uint32_t k);
} arn_packing;

/* Describes the layer of a checked node. Declines unless its input and weights have these types,
 * and its weights and bias are constant. */
arn_status arn_describe_layer(arn_packing *node, uint32_t type, uint32_t weight_type);

/* Checks a node and describes it as int8, with weights of ARN_INT8 or ARN_INT4. Declines unless the
 * core has those ARN_CORE_* bits. */
arn_status arn_start_packing(arn_packing *node, arn_setup *setup, arn_layer_check *check,
                             uint32_t core, uint32_t weight_type);

static inline bool arn_has_int4_weights(const arn_setup *setup) {
    return setup->inputs[ARN_LAYER_WEIGHTS].type == ARN_INT4;
}

/* An int8 or int4 weight, less its zero point. It is 0 beyond the layer. */
int32_t arn_weight(const arn_packing *node, uint32_t channel, uint32_t k);

/* The bits of a float32 or float16 weight. They are 0 beyond the layer. */
uint32_t arn_weight_bits(const arn_packing *node, uint32_t channel, uint32_t k);

/* Whether so many channels, from `first` on, have no infinity or NaN. Only then is a product with
 * padding always 0, so that it does not matter whether it is added or left out. */
bool arn_has_finite_weights(const arn_packing *node, uint32_t first, uint32_t channels);

/* An output channel's bias, its multiplier and the range of its accumulator. A channel beyond the
 * last has only zeros. */
arn_channel arn_channel_of(const arn_packing *node, uint32_t channel);

/* Packs one tile of channels, and says whether they suit the microkernel. With NULL for
 * `packed`, it only checks. */
typedef bool arn_packer(const arn_packing *node, uint32_t tile, void *packed);

/* Reserves `bytes` of packed weights for each tile. Declines unless `pack` takes them all. */
arn_status arn_pack_tiles(const arn_packing *node, uint32_t tiles, uint32_t bytes,
                          arn_packer *pack);

/* Sets the requantizer of the four channels from `first` on. False if any cannot be made exact. */
bool arn_fit_channels(const arn_packing *node, uint32_t first, arn_requantizer *scaling);

/* The same, for a microkernel that rounds negative ties alike in the whole layer. */
bool arn_fit_uniformly(const arn_packing *node, uint32_t first, arn_requantizer *scaling);

static inline uint32_t arn_round_up(uint32_t count, uint32_t step) {
    return (count + step - 1) / step * step;
}

/* The size of the fewest equal parts of `count` that are at most `most` each. */
static inline uint32_t arn_even_share(uint32_t count, uint32_t most) {
    const uint32_t parts = (count + most - 1) / most;
    return (count + parts - 1) / parts;
}

#endif
