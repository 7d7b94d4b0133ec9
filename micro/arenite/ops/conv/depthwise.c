/* int8 DEPTHWISE_CONV_2D, which reads its input where it lies, through a pointer for each tap.
 *
 * The scratch has those pointers and a pixel of padding. If the channels are no multiple of 4, or
 * have a multiplier, it also has a copy of each tap with whole words of them, and then their
 * results. */
#include "arenite/ops/conv/im2col.h"

enum {
    POINTER_BYTES = 8 /* on any target */
};

typedef struct {
    arn_layer layer;
    uint32_t width;   /* the channels, rounded up */
    uint32_t repeats; /* of each input channel, if the taps are copied; or else 0 */
} depthwise_params;

static uint32_t record_bytes(const arn_layer *layer) {
    return (uint32_t)sizeof(arn_requantizer) + 8 * layer->terms;
}

/* With NULL for the record, it only checks. */
static bool pack_record(const arn_packing *node, uint32_t first, bool dsp,
                        arn_requantizer *record) {
    arn_requantizer scaling;
    if (!arn_fit_channels(node, first, &scaling) ||
        (dsp && !arn_has_uniform_signs(node, &scaling))) {
        return false;
    }
    for (uint32_t i = 0; i < 4 * node->layer.terms; i++) {
        const uint32_t tap = i / 4, lane = i % 4, second = (tap + 1) % 2;
        const int64_t weight =
            arn_weight(node, first + lane, tap) * (INT64_C(1) << (dsp ? scaling.left[lane] : 0));
        if (weight != (int16_t)weight) {
            return false;
        }
        if (record != NULL) {
            *record = scaling;
            const uint32_t place = dsp && tap > 0 ? 4 * (tap - second) + 2 * lane + second : i;
            ((arn_i16 *)(record + 1))[place] = (int16_t)weight;
        }
    }
    return true;
}

static arn_status prepare(arn_setup *setup, bool dsp) {
    arn_packing node;
    ARN_TRY(arn_start_packing(&node, setup, arn_check_depthwise, dsp ? ARN_CORE_DSP : 0,
                              dsp ? ARN_CORE_HELIUM : 0));
    arn_layer *layer = &node.layer;
    if (dsp) {
        layer->terms = layer->terms < 5 ? 5 : arn_round_up(layer->terms - 1, 4) + 1;
    }
    depthwise_params taps = {*layer, arn_round_up(layer->channels, 4), 0};
    if (taps.width != layer->pixel_bytes) {
        taps.repeats = layer->channels / layer->pixel_bytes;
    }
    const uint64_t pixels = taps.repeats ? 2 + layer->terms : 1;
    setup->scratch_bytes = (uint32_t)arn_clamp(
        (int64_t)(POINTER_BYTES * layer->terms + pixels * taps.width), 0, UINT32_MAX);
    arn_allow_window_overlap(setup, &layer->window, false);
    const uint32_t copying = taps.repeats ? 20 + 5 * taps.width : 0;
    arn_report_cost(&node, taps.width, layer->terms,
                    (arn_prices){dsp ? 40 : 96, 14, 4 + copying, 150});

    uint8_t *records = arn_reserve_weights(setup, (uint64_t)taps.width / 4 * record_bytes(layer));
    for (uint32_t group = 0; group < taps.width / 4; group++) {
        void *record = records != NULL ? records + group * record_bytes(layer) : NULL;
        if (!pack_record(&node, 4 * group, dsp, record)) {
            return ARN_DECLINED;
        }
    }
    return arn_save_params(setup, &taps, sizeof taps);
}

/* A tap that only fills the loop has weights of 0, and may point at anything that can be read. */
ARN_INLINE void point_taps(const arn_layer *layer, const arn_cursor *at, const int8_t **taps,
                           const int8_t *blank, bool inner) {
    const arn_window_axis *y = &layer->window.y, *x = &layer->window.x;
    const int32_t top = arn_window_origin(y, at->y), left = arn_window_origin(x, at->x);
    const uint32_t pixel = layer->pixel_bytes, row_bytes = (uint32_t)x->inputs * pixel;
    const uint32_t across = (uint32_t)x->dilation * pixel;
    const int8_t *image = (const int8_t *)at->image, **end = taps + layer->terms;
    for (int32_t row = top, rows = y->taps; rows > 0; rows--, row += y->dilation) {
        const uint32_t room = (uint32_t)row < (uint32_t)y->inputs ? (uint32_t)x->inputs : 0;
        uint32_t from = (uint32_t)row * row_bytes + (uint32_t)left * pixel, column = (uint32_t)left;
        for (const int8_t **last = taps + x->taps; taps != last; from += across) {
            *taps++ = column < room ? image + from : blank;
            column += (uint32_t)x->dilation;
        }
    }
    while (taps != end) {
        *taps++ = inner ? image : blank;
    }
}

ARN_HOT static void copy_taps(const depthwise_params *params, const int8_t **taps, int8_t *copies) {
    const uint32_t repeats = params->repeats, count = params->layer.pixel_bytes;
    for (uint32_t tap = 0; tap < params->layer.terms; tap++, copies += params->width) {
        const uint8_t *from = (const uint8_t *)taps[tap];
        taps[tap] = copies;
        if (repeats == 1) {
            arn_move((uint8_t *)copies, from, count);
            continue;
        }
        for (uint32_t repeat = 0; repeat < repeats; repeat++) {
            for (uint32_t i = 0; i < count; i++) {
                copies[i * repeats + repeat] = (int8_t)from[i];
            }
        }
    }
}

ARN_INLINE arn_status run(const arn_call *call, void loop(const arn_depthwise_job *)) {
    const depthwise_params *params = arn_call_params(call);
    const arn_layer *layer = &params->layer;
    const uint32_t width = params->width, bytes = layer->pixels * layer->channels;
    const uint8_t *records = arn_call_weights(call);
    const int8_t **taps = arn_call_scratch(call);
    int8_t *blank = (int8_t *)taps + POINTER_BYTES * layer->terms;
    for (uint32_t i = 0; i < width / 4; i++) {
        ((arn_word *)(void *)blank)[i] = layer->blank;
    }
    uint8_t *start = arn_call_output(call, 0);
    arn_cursor at = {arn_call_input(call, 0), 0, 0};
    arn_depthwise_job job = {taps,
                             records,
                             records + width / 4 * record_bytes(layer),
                             NULL,
                             (uint32_t)(layer->window.x.stride - 1) * width,
                             layer->terms,
                             1,
                             arn_has_negatives(layer->range)};
    for (uint8_t *out = start; out != start + bytes; out += job.pixels * layer->channels) {
        const uint32_t inner = arn_inner_run(layer, &at);
        point_taps(layer, &at, taps, blank, inner > 0);
        if (params->repeats == 0) {
            job.pixels = inner > 0 ? inner : 1;
            job.out = out;
            loop(&job);
        } else {
            copy_taps(params, taps, blank + 2 * width);
            job.out = (uint8_t *)blank + width;
            loop(&job);
            arn_copy(out, job.out, layer->channels);
        }
        arn_advance(layer, &at, (int32_t)job.pixels);
    }
    arn_clamp_tensor(start, bytes, &layer->range);
    return ARN_OK;
}

static arn_status taps_prepare(arn_setup *setup) {
    return prepare(setup, false);
}

static arn_status taps_dsp_prepare(arn_setup *setup) {
    return prepare(setup, true);
}

ARN_HOT static arn_status taps_invoke(const arn_call *call) {
    return run(call, arn_depthwise);
}

ARN_HOT static arn_status taps_dsp_invoke(const arn_call *call) {
    return run(call, arn_depthwise_dsp);
}

ARN_KERNEL(DEPTHWISE_CONV_2D, taps, 2, taps_prepare, taps_invoke);
ARN_KERNEL_FOR(DSP, DEPTHWISE_CONV_2D, taps_dsp, 2, taps_dsp_prepare, taps_dsp_invoke);
