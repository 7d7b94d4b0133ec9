/* The int8 filters whose every channel reads the whole patch, for cores with the DSP extension.
 *
 * A batch of patches is widened into the two lanes of arn_tiles: its first half, and its second.
 * Each row of a patch is read as words, straight from the input unless it has padding. A word makes
 * two steps, of its even bytes and of its odd. Bytes beyond the row meet weights of 0.
 *
 * The variant `tiles_offset` is for weights that have a zero point, or include -128. Each is stored
 * with an excess, and a few more steps take that off again: their inputs add up to minus the
 * patch's sum. */
#include "arenite/ops/conv/im2col.h"

enum {
    BATCH_BYTES = 1024, /* of widened patches, unless one pair takes more */
    STEP_BYTES = 8
};

/* The records follow. If the channels are no multiple of 4, the last is for the last four. */
typedef struct {
    arn_layer layer;
    uint32_t rows, row_bytes, row_steps; /* of a patch */
    uint32_t steps, pairs;               /* in a patch, and in a batch */
    uint32_t extra_steps;                /* of those steps, the ones that take off the excess */
    uint32_t direct;                     /* nonzero if its rows are runs of the input */
    uint32_t down;                       /* from one of those to the next */
    uint32_t reach; /* from a patch's first input to the end of its last word */
    uint32_t input_bytes;
} tiles_params;

static uint32_t record_bytes(const tiles_params *tiles) {
    return STEP_BYTES * tiles->steps + (uint32_t)sizeof(arn_scaling);
}

/* With NULL for the record, it only checks. */
static bool pack_record(const arn_packing *node, const tiles_params *tiles, uint32_t first,
                        arn_i16 *record) {
    arn_scaling scaling;
    if (!arn_fit_channels(node, first, &scaling) || !arn_has_uniform_signs(node, &scaling)) {
        return false;
    }
    const int32_t excess = tiles->extra_steps > 0 ? 257 * node->filter.weight_zero_point + 128 : 0;
    for (uint32_t lane = 0; lane < 4; lane += 2) {
        const arn_channel odd = arn_channel_of(node, first + lane + 1);
        if (odd.low < -(1 << 23) || odd.high >= 1 << 23 || scaling.left[lane] != 1 ||
            scaling.left[lane + 1] != 1) {
            return false;
        }
        for (uint32_t half = 0; half < 2 * tiles->steps; half++) {
            const uint32_t row = half / 2 / tiles->row_steps, step = half / 2 % tiles->row_steps;
            const uint32_t byte = step / 2 * 4 + step % 2 + half % 2 * 2;
            const uint32_t term =
                byte < tiles->row_bytes ? row * tiles->row_bytes + byte : UINT32_MAX;
            const int32_t even = arn_weight(node, first + lane, term);
            const int32_t both = 256 * arn_weight(node, first + lane + 1, term) + even + excess;
            if ((tiles->extra_steps == 0 && even != (int8_t)even) || both != (int16_t)both) {
                return false;
            }
            if (record != NULL) {
                record[half / 2 * 4 + lane + half % 2] = (int16_t)both;
            }
        }
    }
    if (record != NULL) {
        *(arn_scaling *)(void *)(record + 4 * tiles->steps) = scaling;
    }
    return true;
}

static tiles_params plan(const arn_packing *node, bool offset) {
    const arn_layer *layer = &node->layer;
    const arn_window_axis *y = &layer->window.y, *x = &layer->window.x;
    tiles_params tiles = {.layer = *layer, .input_bytes = node->setup->inputs[0].bytes};
    const uint32_t run = (uint32_t)x->taps * layer->pixel_bytes;
    const uint64_t down = (uint64_t)y->dilation * (uint32_t)x->inputs * layer->pixel_bytes;
    tiles.direct = x->dilation == 1 && (run > 2 || y->taps == 1) &&
                   down * (uint32_t)(y->taps - 1) < tiles.input_bytes;
    tiles.rows = tiles.direct ? (uint32_t)y->taps : 1;
    tiles.row_bytes = layer->terms / tiles.rows;
    const uint32_t read = arn_round_up(tiles.row_bytes, 4);
    tiles.row_steps = read / 2 - (tiles.row_bytes % 4 == 1 && layer->terms > 1);
    tiles.steps = tiles.rows * tiles.row_steps;
    tiles.extra_steps = offset ? (tiles.steps + 254) / 255 : 0; /* a step holds 255 others' sum */
    tiles.steps += tiles.extra_steps;
    tiles.pairs =
        (uint32_t)arn_clamp(BATCH_BYTES / (STEP_BYTES * tiles.steps), 1, (layer->pixels + 1) / 2);
    tiles.down = (uint32_t)down;
    tiles.reach = (tiles.rows - 1) * tiles.down + read;
    tiles.layer.terms = arn_round_up(layer->terms - tiles.row_bytes + read, 4);
    return tiles;
}

static arn_status prepare(arn_setup *setup, arn_filter_check *check, bool offset) {
    arn_packing node;
    ARN_TRY(arn_start_packing(&node, setup, check, ARN_CORE_DSP, 0));
    const uint32_t channels = node.layer.channels, groups = (channels + 3) / 4;
    if (node.filter.groups != 1 || channels < 4 || node.layer.pixels < 2) {
        return ARN_DECLINED;
    }
    const tiles_params tiles = plan(&node, offset);
    setup->scratch_bytes = tiles.pairs * STEP_BYTES * tiles.steps + tiles.layer.terms;
    arn_allow_window_overlap(setup, &tiles.layer.window, true);

    tiles_params *params =
        arn_reserve_params(setup, sizeof tiles + (uint64_t)groups * record_bytes(&tiles));
    if (params != NULL) {
        *params = tiles;
    }
    for (uint32_t group = 0; group < groups; group++) {
        void *record =
            params != NULL ? (uint8_t *)(params + 1) + group * record_bytes(&tiles) : NULL;
        if (!pack_record(&node, &tiles, group + 1 < groups ? 4 * group : channels - 4, record)) {
            return ARN_DECLINED;
        }
    }
    return ARN_OK;
}

/* The patches of `count` pixels, from the cursor on. It stops at the last. */
ARN_INLINE void load_lane(const tiles_params *tiles, arn_cursor *at, uint32_t count, arn_word *lane,
                          uint8_t *patch, const uint8_t *end) {
    const arn_layer *layer = &tiles->layer;
    const arn_window *window = &layer->window;
    arn_widening job = {lane,
                        NULL,
                        0,
                        tiles->rows,
                        tiles->row_steps,
                        0,
                        (uint32_t)window->x.stride * layer->pixel_bytes,
                        STEP_BYTES * tiles->extra_steps};
    for (;; arn_advance(layer, at, 1)) {
        uint32_t run = tiles->direct ? arn_inner_run(layer, at) : 0;
        if (run > 0) {
            job.from = arn_pixel_at(layer, at, arn_window_origin(&window->y, at->y),
                                    arn_window_origin(&window->x, at->x));
            job.down = tiles->down;
            run = run < count ? run : count;
            while (run > 0 && (run - 1) * job.across + tiles->reach > (size_t)(end - job.from)) {
                run--;
            }
        }
        if (run == 0) {
            arn_gather(layer, at, patch);
            job.from = patch;
            job.down = tiles->row_bytes;
            run = 1;
        }
        job.patches = run;
        arn_widen(&job);
        job.to += 2 * tiles->steps * (count > run ? run : 0);
        at->x += (int32_t)run - 1;
        if ((count -= run) == 0) {
            return;
        }
    }
}

ARN_INLINE uint32_t take_step(int32_t *sum) {
    const int32_t low = ARN_SATURATE(*sum, 16), high = ARN_SATURATE(*sum - low, 16);
    *sum -= low + high;
    return (uint16_t)low | (uint32_t)high << 16;
}

ARN_INLINE void fill_extra_steps(const tiles_params *tiles, arn_word *step, uint32_t pairs) {
    const uint32_t words = 2 * (tiles->steps - tiles->extra_steps);
    for (; pairs > 0; pairs--) {
        const arn_word *end = step + words;
        int32_t one = 0, other = 0;
        if (words % 4 != 0) {
            one = arn_add_halves(one, step[0]);
            other = arn_add_halves(other, step[1]);
            step += 2;
        }
        for (; step != end; step += 4) {
            const uint32_t a = step[0], b = step[1], c = step[2], d = step[3];
            one = arn_add_halves(arn_add_halves(one, a), c);
            other = arn_add_halves(arn_add_halves(other, b), d);
        }
        one = -one;
        other = -other;
        for (end += 2 * tiles->extra_steps; step != end; step += 2) {
            step[0] = take_step(&one);
            step[1] = take_step(&other);
        }
    }
}

ARN_INLINE arn_status run(const arn_call *call, bool offset) {
    void (*const loop)(const arn_tiles *) = offset ? arn_run_offset_tiles : arn_run_tiles;
    const tiles_params *tiles = arn_call_params(call);
    const arn_layer *layer = &tiles->layer;
    const uint32_t channels = layer->channels;
    const uint8_t *records = (const uint8_t *)(tiles + 1), *in = arn_call_input(call, 0);
    uint8_t *out = arn_call_output(call, 0);
    arn_word *lanes = arn_call_scratch(call);
    arn_cursor at = {in, 0, 0};
    arn_tiles job = {lanes,        records, records + channels / 4 * record_bytes(tiles),
                     out,          0,       channels % 4,
                     tiles->steps, 0,       arn_has_negatives(layer->steps)};
    for (uint32_t left = layer->pixels, count; left > 0; left -= count) {
        count = left < 2 * tiles->pairs ? left : 2 * tiles->pairs;
        job.pairs = (count + 1) / 2; /* the middle pixel of an odd count is in both lanes */
        job.lane_bytes = count / 2 * channels;
        for (uint32_t lane = 0; lane < 2; lane++) {
            const uint32_t passed = lane == 0 ? count / 2 : job.pairs;
            if (layer->pointwise && layer->pixel_bytes % 4 == 0) {
                const uint32_t runs = offset ? job.pairs : 1; /* or else they make one */
                arn_widen(&(arn_widening){lanes + lane, at.image, runs, 1,
                                          (offset ? 1 : job.pairs) * tiles->row_steps, 0,
                                          layer->pixel_bytes, STEP_BYTES * tiles->extra_steps});
                at.image += passed * layer->pixel_bytes;
                continue;
            }
            load_lane(tiles, &at, job.pairs, lanes + lane,
                      (uint8_t *)(lanes + 2 * tiles->pairs * tiles->steps),
                      in + tiles->input_bytes);
            arn_advance(layer, &at, passed == job.pairs);
        }
        if (offset) {
            fill_extra_steps(tiles, lanes, job.pairs);
        }
        loop(&job);
        if (channels % 4 != 0) {
            arn_tiles last = job;
            last.records = job.records_end;
            last.records_end += record_bytes(tiles);
            last.skip_bytes = channels - 4;
            last.out += channels - 4;
            loop(&last);
        }
        job.out += count * channels;
    }
    arn_narrow(out, layer->pixels * channels, &layer->steps);
    return ARN_OK;
}

ARN_HOT static arn_status tiles_invoke(const arn_call *call) {
    return run(call, false);
}

ARN_HOT static arn_status offset_invoke(const arn_call *call) {
    return run(call, true);
}

#define PREPARES(name)                                                                             \
    static arn_status name##_tiles(arn_setup *setup) {                                             \
        return prepare(setup, arn_check_##name, false);                                            \
    }                                                                                              \
    static arn_status name##_offset(arn_setup *setup) {                                            \
        return prepare(setup, arn_check_##name, true);                                             \
    }

PREPARES(conv)
PREPARES(depthwise) /* of one input channel */
PREPARES(fully_connected)

ARN_KERNEL(CONV_2D, tiles, 1, conv_tiles, tiles_invoke);
ARN_KERNEL(CONV_2D, tiles_offset, 1, conv_offset, offset_invoke);
ARN_KERNEL(DEPTHWISE_CONV_2D, tiles, 1, depthwise_tiles, tiles_invoke);
ARN_KERNEL(DEPTHWISE_CONV_2D, tiles_offset, 1, depthwise_offset, offset_invoke);
ARN_KERNEL(FULLY_CONNECTED, tiles, 1, fully_connected_tiles, tiles_invoke);
ARN_KERNEL(FULLY_CONNECTED, tiles_offset, 1, fully_connected_offset, offset_invoke);
