/* int8 CONV_2D of 3x3 at stride 1, by Winograd's F(2x2, 3x3), for cores with the DSP extension.
 *
 * A block of 2x2 outputs comes from 4x4 inputs in 16 products for each pair of channels, and
 * not 36. The weights' transform has halves in it, so it is doubled along both axes. All is then
 * exact in integers, and gives four times each accumulator. Partial results may wrap, but the last
 * ones do not.
 *
 * A tile of four channels is packed as their transformed weights, as arn_winograd_dsp wants them,
 * and then an arn_requantizer. The scratch has two blocks' transformed inputs, and then a block's
 * patch. */
#include "arenite/drivers/im2col.h"
#include "arenite/ukernels/dsp/gemm_dsp.h"

enum {
    BLOCK_PLACES = 16 /* in a transformed block */
};

typedef struct {
    arn_layer blocks;      /* as if each were one pixel of a convolution of 4x4 at stride 2 */
    int32_t height, width; /* of the output */
} winograd_params;

static uint32_t winograd_tile_bytes(const arn_layer *layer) {
    return BLOCK_PLACES * 8 * layer->pixel_bytes + (uint32_t)sizeof(arn_requantizer);
}

/* The transform along one axis, of two channels at once. Its results are `step` words apart. */
ARN_INLINE void transform_four(uint32_t a, uint32_t b, uint32_t c, uint32_t d, arn_word *to,
                               uint32_t step) {
    to[0] = arn_halves_difference(a, c);
    to[step] = arn_halves_sum(b, c);
    to[2 * step] = arn_halves_difference(c, b);
    to[3 * step] = arn_halves_difference(b, d);
}

/* Along the rows from the patch into the lane, and then down the columns where they lie. */
ARN_HOT ARN_ONE_COPY static void transform_patch(const arn_word *patch, uint32_t depth,
                                                 arn_word *lane) {
    const uint32_t words = depth / 4;
    for (uint32_t row = 0; row < 4; row++) {
        const arn_word *in = patch + row * depth, *end = in + words;
        for (arn_word *to = lane + 4 * row * depth; in != end; in++, to += 4) {
            uint32_t a = in[0], b = in[words], c = in[2 * words], d = in[3 * words];
            ARN_SETTLE(a, b, c, d);
            transform_four(arn_even_bytes(a), arn_even_bytes(b), arn_even_bytes(c),
                           arn_even_bytes(d), to, depth);
            transform_four(arn_odd_bytes(a), arn_odd_bytes(b), arn_odd_bytes(c), arn_odd_bytes(d),
                           to + 2, depth);
        }
    }
    for (uint32_t i = 0, down = 4 * depth; i < down; i += 2) {
        arn_word *at = lane + i;
        uint32_t a = at[0], b = at[down], c = at[2 * down], d = at[3 * down];
        ARN_SETTLE(a, b, c, d);
        transform_four(a, b, c, d, at, down);
    }
}

/* The inverse along one axis, of values that are `step` apart. */
ARN_INLINE void fold_four(const uint32_t *values, uint32_t step, uint32_t *one, uint32_t *other) {
    uint32_t a = values[0], b = values[step], c = values[2 * step], d = values[3 * step];
    ARN_SETTLE(a, b, c, d);
    *one = a + b + c;
    *other = b - c - d;
    ARN_SETTLE(*one, *other, b, c);
}

/* From four times an accumulator. Rounding a negative tie down does no harm where negatives are
 * clamped. */
ARN_INLINE uint8_t scale_quadruple(uint32_t acc, int32_t bias, int32_t multiplier, int32_t offset,
                                   uint32_t right) {
    return arn_requantize_biased((int32_t)((uint32_t)((int32_t)acc >> 1) + (uint32_t)bias),
                                 multiplier, offset, -1, right);
}

/* Four channels of a block. Its products are 8 words apart. */
ARN_HOT ARN_ONE_COPY static void write_block(const uint32_t *products,
                                             const arn_requantizer *scaling, uint8_t out[4][4]) {
    for (unsigned lane = 0; lane < 4; lane++, products++) {
        uint32_t top[4], bottom[4], accs[4];
        fold_four(products, 32, &top[0], &bottom[0]);
        fold_four(products + 8, 32, &top[1], &bottom[1]);
        fold_four(products + 16, 32, &top[2], &bottom[2]);
        fold_four(products + 24, 32, &top[3], &bottom[3]);
        fold_four(top, 1, &accs[0], &accs[1]);
        fold_four(bottom, 1, &accs[2], &accs[3]);
        const int32_t bias = scaling->bias[lane], multiplier = scaling->multiplier[lane],
                      offset = scaling->offset[lane];
        const uint32_t right = scaling->right[lane];
        out[0][lane] = scale_quadruple(accs[0], bias, multiplier, offset, right);
        out[1][lane] = scale_quadruple(accs[1], bias, multiplier, offset, right);
        out[2][lane] = scale_quadruple(accs[2], bias, multiplier, offset, right);
        out[3][lane] = scale_quadruple(accs[3], bias, multiplier, offset, right);
    }
}

/* The first `columns` pixels of `rows` rows, from two blocks. */
ARN_INLINE void write_blocks(const winograd_params *params, const arn_word *lanes,
                             const uint8_t *packed, uint32_t rows, uint32_t columns, uint8_t *out) {
    const uint32_t channels = params->blocks.channels, bytes = winograd_tile_bytes(&params->blocks);
    const uint32_t down = rows > 1 ? (uint32_t)params->width * channels : 0;
    for (const uint8_t *end = out + channels; out != end; out += 4, packed += bytes) {
        uint32_t products[8 * BLOCK_PLACES];
        arn_winograd_dsp(lanes, (const void *)packed, params->blocks.pixel_bytes / 2, products);
        arn_word block[4];
        for (uint32_t x = 0; x < columns; x++) {
            if (x % 2 == 0) {
                write_block(products + 2 * x,
                            (const arn_requantizer *)(const void *)(packed + bytes) - 1,
                            (void *)block);
            }
            *(arn_word *)(void *)(out + x * channels + down) = block[2 + x % 2];
            *(arn_word *)(void *)(out + x * channels) = block[x % 2];
        }
    }
}

ARN_HOT static arn_status winograd_invoke(const arn_call *call) {
    const winograd_params *params = arn_call_params(call);
    const arn_layer *blocks = &params->blocks;
    const uint32_t depth = blocks->pixel_bytes, width = (uint32_t)params->width;
    arn_word *lanes = arn_call_scratch(call), *patch = lanes + BLOCK_PLACES * depth;
    uint8_t *start = arn_call_output(call, 0), *out = start;
    arn_cursor at = {.image = arn_call_input(call, 0), .y = 0, .x = 0};
    for (uint32_t done = 0; done < blocks->pixels; done += (width + 1) / 2) {
        const uint32_t rows = 2 * at.y + 1 < params->height ? 2 : 1;
        for (uint32_t x = 0; x < width; x += 4) {
            const uint32_t columns = width - x < 4 ? width - x : 4;
            for (uint32_t lane = 0; 2 * lane < columns; lane++, arn_advance(blocks, &at, 1)) {
                arn_im2col(blocks, &at, (uint8_t *)patch);
                transform_patch(patch, depth, lanes + lane);
            }
            write_blocks(params, lanes, arn_call_weights(call), rows, columns,
                         out + x * blocks->channels);
        }
        out += rows * width * blocks->channels;
    }
    arn_clamp_tensor(start, (uint32_t)(out - start), &blocks->range);
    return ARN_OK;
}

/* ---- Prepare ---- */

static int32_t transformed_weight(const arn_packing *node, uint32_t channel, uint32_t input,
                                  uint32_t place) {
    static const int8_t factors[4][3] = {{2, 0, 0}, {1, 1, 1}, {1, -1, 1}, {0, 0, 2}};
    int32_t weight = 0;
    for (uint32_t tap = 0; tap < 9; tap++) {
        weight += factors[place / 4][tap / 3] * factors[place % 4][tap % 3] *
                  arn_weight(node, channel, tap * node->layer.pixel_bytes + input);
    }
    return weight;
}

static bool pack_winograd(const arn_packing *node, uint32_t tile, void *packed) {
    const uint32_t depth = node->layer.pixel_bytes, first = 4 * tile;
    arn_i16 *weights = packed;
    arn_requantizer scaling;
    for (uint32_t lane = 0; lane < 4; lane++) {
        const arn_channel channel = arn_channel_of(node, first + lane);
        if (channel.low < INT32_MIN / 4 || channel.high > INT32_MAX / 4 ||
            !arn_fit_requantizer(&scaling, lane, channel, node->layer.range) ||
            scaling.left[lane] != 1 || scaling.right[lane] == 0) {
            return false;
        }
        for (uint32_t i = 0; i < BLOCK_PLACES * depth && packed != NULL; i++) {
            const uint32_t step = i / 4 * 2 + i % 2; /* of even bytes, or of odd */
            weights[8 * step + 2 * lane + i / 2 % 2] =
                (int16_t)transformed_weight(node, first + lane, i % depth, i / depth);
        }
    }
    if (packed != NULL) {
        *(arn_requantizer *)(void *)(weights + 4 * BLOCK_PLACES * depth) = scaling;
    }
    return true;
}

static bool suits_winograd(const arn_window_axis *axis) {
    return axis->taps == 3 && axis->stride == 1 && axis->dilation == 1;
}

static arn_window_axis in_2x2_blocks(arn_window_axis axis) {
    return (arn_window_axis){.inputs = axis.inputs,
                             .outputs = (axis.outputs + 1) / 2,
                             .taps = 4,
                             .stride = 2,
                             .dilation = 1,
                             .before = axis.before};
}

static arn_status winograd_prepare(arn_setup *setup) {
    arn_packing node;
    ARN_TRY(arn_start_packing(&node, setup, arn_check_conv, ARN_CORE_DSP, ARN_INT8));
    const arn_window *window = &node.layer.window;
    const uint32_t depth = node.layer.pixel_bytes, channels = node.layer.channels;
    if ((setup->core & ARN_VECTOR_SETS) != 0 || node.filter.groups != 1 ||
        !suits_winograd(&window->y) || !suits_winograd(&window->x) || depth % 8 != 0 ||
        channels % 4 != 0) {
        return ARN_DECLINED;
    }
    arn_packing whole = node;
    whole.filter.window = (arn_window){
        .batches = window->batches, .y = in_2x2_blocks(window->y), .x = in_2x2_blocks(window->x)};
    ARN_TRY(arn_describe_layer(&whole, ARN_INT8, ARN_INT8));
    const winograd_params params = {
        .blocks = whole.layer, .height = window->y.outputs, .width = window->x.outputs};
    const arn_layer *blocks = &params.blocks;
    setup->scratch_bytes = 5 * BLOCK_PLACES * depth;
    setup->traits |= ARN_SPENDS_FLASH;
    arn_allow_window_overlap(setup, window, false);
    if (setup->lead >= 0) { /* two blocks reach that much further than their first pixel */
        setup->lead += (params.width + 3) * (int32_t)channels;
    }
    const uint32_t across = (uint32_t)blocks->window.x.outputs;
    const uint64_t pairs = blocks->pixels / across * ((across + 1) / 2);
    arn_count_im2col(setup, blocks, false);
    arn_count_loop(setup, "winograd_input", blocks->pixels, depth);
    arn_count_loop(setup, "winograd", pairs * channels / 4, depth);
    arn_count_weights(setup, 1, (uint64_t)channels / 4 * winograd_tile_bytes(blocks), pairs);

    ARN_TRY(arn_pack_tiles(&node, channels / 4, winograd_tile_bytes(blocks), pack_winograd));
    return arn_save_params(setup, &params, sizeof params);
}

ARN_KERNEL_FOR(DSP, CONV_2D, winograd, 1, winograd_prepare, winograd_invoke);
