/* The int8 filters whose every channel reads the whole patch, for cores with the DSP extension.
 *
 * A batch of patches is widened into the two lanes of arn_gemm_job: its first half, and its second.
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

/* If the channels are no multiple of 4, the last record of weights is for the last four. */
typedef struct {
    arn_layer layer;
    uint32_t rows, row_bytes, row_steps; /* of a patch */
    uint32_t steps, pairs;               /* in a patch, and in a batch */
    uint32_t extra_steps;                /* of those steps, the ones that take off the excess */
    uint32_t direct;                     /* nonzero if its rows are runs of the input */
    uint32_t down;                       /* from one of those to the next */
    uint32_t reach; /* from a patch's first input to the end of its last word */
    uint32_t input_bytes;
} gemm_params;

static uint32_t record_bytes(const gemm_params *gemm) {
    return STEP_BYTES * gemm->steps + (uint32_t)sizeof(arn_requantizer);
}

/* With NULL for the record, it only checks. */
static bool pack_record(const arn_packing *node, const gemm_params *gemm, uint32_t first,
                        arn_i16 *record) {
    arn_requantizer scaling;
    if (!arn_fit_channels(node, first, &scaling) || !arn_has_uniform_signs(node, &scaling)) {
        return false;
    }
    const int32_t excess = gemm->extra_steps > 0 ? 257 * node->filter.weight_zero_point + 128 : 0;
    for (uint32_t lane = 0; lane < 4; lane += 2) {
        const arn_channel odd = arn_channel_of(node, first + lane + 1);
        if (odd.low < -(1 << 23) || odd.high >= 1 << 23 || scaling.left[lane] != 1 ||
            scaling.left[lane + 1] != 1) {
            return false;
        }
        for (uint32_t half = 0; half < 2 * gemm->steps; half++) {
            const uint32_t row = half / 2 / gemm->row_steps, step = half / 2 % gemm->row_steps;
            const uint32_t byte = step / 2 * 4 + step % 2 + half % 2 * 2;
            const uint32_t term =
                byte < gemm->row_bytes ? row * gemm->row_bytes + byte : UINT32_MAX;
            const int32_t even = arn_weight(node, first + lane, term);
            const int32_t both = 256 * arn_weight(node, first + lane + 1, term) + even + excess;
            if ((gemm->extra_steps == 0 && even != (int8_t)even) || both != (int16_t)both) {
                return false;
            }
            if (record != NULL) {
                record[half / 2 * 4 + lane + half % 2] = (int16_t)both;
            }
        }
    }
    if (record != NULL) {
        *(arn_requantizer *)(void *)(record + 4 * gemm->steps) = scaling;
    }
    return true;
}

static gemm_params plan(const arn_packing *node, bool offset) {
    const arn_layer *layer = &node->layer;
    const arn_window_axis *y = &layer->window.y, *x = &layer->window.x;
    gemm_params gemm = {.layer = *layer, .input_bytes = node->setup->inputs[0].bytes};
    const uint32_t run = (uint32_t)x->taps * layer->pixel_bytes;
    const uint64_t down = (uint64_t)y->dilation * (uint32_t)x->inputs * layer->pixel_bytes;
    gemm.direct =
        x->dilation == 1 && (run > 2 || y->taps == 1) && down * (uint32_t)y->taps <= INT32_MAX;
    gemm.rows = gemm.direct ? (uint32_t)y->taps : 1;
    gemm.row_bytes = layer->terms / gemm.rows;
    const uint32_t read = arn_round_up(gemm.row_bytes, 4);
    gemm.row_steps = read / 2 - (gemm.row_bytes % 4 == 1 && layer->terms > 1);
    gemm.steps = gemm.rows * gemm.row_steps;
    gemm.extra_steps = offset ? (gemm.steps + 254) / 255 : 0; /* a step holds 255 others' sum */
    gemm.steps += gemm.extra_steps;
    /* As few batches as there is room for, and then as small as they can be. */
    const uint32_t pairs = layer->pixels > 0 ? (layer->pixels + 1) / 2 : 1;
    const uint32_t most = (uint32_t)arn_clamp(BATCH_BYTES / (STEP_BYTES * gemm.steps), 1, pairs);
    const uint32_t batches = (pairs + most - 1) / most;
    gemm.pairs = (pairs + batches - 1) / batches;
    gemm.down = (uint32_t)down;
    gemm.reach = (gemm.rows - 1) * gemm.down + read;
    gemm.layer.terms = arn_round_up(layer->terms - gemm.row_bytes + read, 4);
    return gemm;
}

static arn_status prepare(arn_setup *setup, arn_filter_check *check, bool offset) {
    arn_packing node;
    ARN_TRY(arn_start_packing(&node, setup, check, ARN_CORE_DSP, 0));
    const uint32_t channels = node.layer.channels, groups = (channels + 3) / 4;
    if (node.filter.groups != 1 || channels < 4) {
        return ARN_DECLINED;
    }
    const gemm_params gemm = plan(&node, offset);
    setup->scratch_bytes = gemm.pairs * STEP_BYTES * gemm.steps + gemm.layer.terms;
    arn_allow_window_overlap(setup, &gemm.layer.window, true);
    node.layer.pixels = arn_round_up(node.layer.pixels, 2); /* for the cost */
    arn_report_cost(&node, 4 * groups, 2 * gemm.steps, (arn_prices){17, 12, 2, 40});

    uint8_t *records = arn_reserve_weights(setup, (uint64_t)groups * record_bytes(&gemm));
    for (uint32_t group = 0; group < groups; group++) {
        void *record = records != NULL ? records + group * record_bytes(&gemm) : NULL;
        if (!pack_record(&node, &gemm, group + 1 < groups ? 4 * group : channels - 4, record)) {
            return ARN_DECLINED;
        }
    }
    return arn_save_params(setup, &gemm, sizeof gemm);
}

/* The patches of `count` pixels, from the cursor on. It stops at the last. */
ARN_INLINE void load_lane(const gemm_params *gemm, arn_cursor *at, uint32_t count, arn_word *lane,
                          uint8_t *patch, const uint8_t *end) {
    const arn_layer *layer = &gemm->layer;
    const arn_window *window = &layer->window;
    arn_widen_job job = {lane,
                         NULL,
                         0,
                         gemm->rows,
                         gemm->row_steps,
                         0,
                         (uint32_t)window->x.stride * layer->pixel_bytes,
                         STEP_BYTES * gemm->extra_steps};
    for (;; arn_advance(layer, at, 1)) {
        uint32_t run = gemm->direct ? arn_inner_run(layer, at) : 0;
        if (run > 0) {
            job.from = arn_pixel_at(layer, at, arn_window_origin(&window->y, at->y),
                                    arn_window_origin(&window->x, at->x));
            job.down = gemm->down;
            run = run < count ? run : count;
            while (run > 0 && (run - 1) * job.across + gemm->reach > (size_t)(end - job.from)) {
                run--;
            }
        }
        if (run == 0) {
            arn_im2col(layer, at, patch);
            job.from = patch;
            job.down = gemm->row_bytes;
            run = 1;
        }
        job.patches = run;
        arn_widen(&job);
        job.to += 2 * gemm->steps * (count > run ? run : 0);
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

ARN_INLINE void fill_extra_steps(const gemm_params *gemm, arn_word *step, uint32_t pairs) {
    const uint32_t words = 2 * (gemm->steps - gemm->extra_steps);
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
        for (end += 2 * gemm->extra_steps; step != end; step += 2) {
            step[0] = take_step(&one);
            step[1] = take_step(&other);
        }
    }
}

ARN_INLINE arn_status run(const arn_call *call, bool offset) {
    void (*const loop)(const arn_gemm_job *) = offset ? arn_gemm_offset_dsp : arn_gemm_dsp;
    const gemm_params *gemm = arn_call_params(call);
    const arn_layer *layer = &gemm->layer;
    const uint32_t channels = layer->channels;
    const uint8_t *records = arn_call_weights(call), *in = arn_call_input(call, 0);
    uint8_t *out = arn_call_output(call, 0);
    arn_word *lanes = arn_call_scratch(call);
    arn_cursor at = {in, 0, 0};
    arn_gemm_job job = {lanes,       records, records + channels / 4 * record_bytes(gemm),
                        out,         0,       channels % 4,
                        gemm->steps, 0,       arn_has_negatives(layer->range)};
    for (uint32_t left = layer->pixels, count; left > 0; left -= count) {
        count = left < 2 * gemm->pairs ? left : 2 * gemm->pairs;
        job.pairs = (count + 1) / 2; /* the middle pixel of an odd count is in both lanes */
        job.lane_bytes = count / 2 * channels;
        for (uint32_t lane = 0; lane < 2; lane++) {
            const uint32_t passed = lane == 0 ? count / 2 : job.pairs;
            if (layer->pointwise && layer->pixel_bytes % 4 == 0) {
                const uint32_t runs = offset ? job.pairs : 1; /* or else they make one */
                arn_widen(&(arn_widen_job){lanes + lane, at.image, runs, 1,
                                           (offset ? 1 : job.pairs) * gemm->row_steps, 0,
                                           layer->pixel_bytes, STEP_BYTES * gemm->extra_steps});
                at.image += passed * layer->pixel_bytes;
                continue;
            }
            load_lane(gemm, &at, job.pairs, lanes + lane,
                      (uint8_t *)(lanes + 2 * gemm->pairs * gemm->steps), in + gemm->input_bytes);
            arn_advance(layer, &at, passed == job.pairs);
        }
        if (offset) {
            fill_extra_steps(gemm, lanes, job.pairs);
        }
        loop(&job);
        if (channels % 4 != 0) {
            arn_gemm_job last = job;
            last.records = job.records_end;
            last.records_end += record_bytes(gemm);
            last.skip_bytes = channels - 4;
            last.out += channels - 4;
            loop(&last);
        }
        job.out += count * channels;
    }
    arn_clamp_tensor(out, layer->pixels * channels, &layer->range);
    return ARN_OK;
}

ARN_HOT static arn_status gemm_invoke(const arn_call *call) {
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

ARN_KERNEL_FOR(DSP, CONV_2D, tiles, 2, conv_tiles, gemm_invoke);
ARN_KERNEL_FOR(DSP, CONV_2D, tiles_offset, 2, conv_offset, offset_invoke);
ARN_KERNEL_FOR(DSP, DEPTHWISE_CONV_2D, tiles, 2, depthwise_tiles, gemm_invoke);
ARN_KERNEL_FOR(DSP, DEPTHWISE_CONV_2D, tiles_offset, 2, depthwise_offset, offset_invoke);
ARN_KERNEL_FOR(DSP, FULLY_CONNECTED, tiles, 2, fully_connected_tiles, gemm_invoke);
ARN_KERNEL_FOR(DSP, FULLY_CONNECTED, tiles_offset, 2, fully_connected_offset, offset_invoke);
