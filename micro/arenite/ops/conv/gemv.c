/* The int8 filters whose every channel reads the whole patch, one pixel at a time. A record is 8
 * channels' weights (4 for Helium), as the core's loop wants them, and then their arn_requantizer.
 */
#include "arenite/ops/conv/im2col.h"

typedef enum {
    PLAIN,
    DSP,
    HELIUM
} style;

typedef struct {
    arn_layer layer;
    uint32_t in_place; /* nonzero if the input's pixels can serve as patches */
    int32_t excess[2]; /* of each stored weight over the real one, in even rows and in odd */
} gemv_params;

static uint32_t place_of(style kind, uint32_t row, uint32_t term) {
    switch (kind) {
    case DSP:
        return term / 4 * 32 + term % 2 * 16 + row / 2 * 4 + (term & 2) + row % 2;
    case HELIUM:
        return term / 16 * 64 + row * 16 + term % 16;
    default:
        return term * 8 + row;
    }
}

static arn_status prepare(arn_setup *setup, arn_filter_check *check, style kind) {
    static const uint32_t cores[] = {0, ARN_CORE_DSP, ARN_CORE_HELIUM};
    arn_packing node;
    ARN_TRY(arn_start_packing(&node, setup, check, cores[kind], 0));
    if (node.filter.groups != 1) {
        return ARN_DECLINED;
    }
    const uint32_t terms = arn_round_up(node.layer.terms, kind == HELIUM ? 16 : 4);
    const int32_t zero = node.filter.weight_zero_point;
    gemv_params rows = {node.layer,
                        node.layer.pointwise && terms == node.layer.terms,
                        {zero + (kind == HELIUM ? 0 : 128), zero + (kind == PLAIN ? 128 : 0)}};
    rows.layer.terms = terms;
    setup->scratch_bytes = rows.in_place ? 0 : terms;
    arn_allow_window_overlap(setup, &rows.layer.window, !rows.in_place);

    const uint32_t size = kind == HELIUM ? 4 : 8, groups = (rows.layer.channels + size - 1) / size;
    const size_t record_bytes = size * terms + size / 4 * sizeof(arn_requantizer);
    static const arn_prices prices[] = {{64, 20, 2, 120}, {22, 14, 2, 120}, {5, 3, 1, 40}};
    arn_report_cost(&node, size * groups, terms, prices[kind]);
    uint8_t *records = arn_reserve_weights(setup, (uint64_t)groups * record_bytes);
    for (uint32_t first = 0; first < size * groups; first += 4) {
        arn_requantizer scaling;
        if (!arn_fit_channels(&node, first, &scaling)) {
            return ARN_DECLINED;
        }
        if (records == NULL) {
            continue;
        }
        uint8_t *record = records + first / size * record_bytes;
        ((arn_requantizer *)(void *)(record + size * terms))[first % size / 4] = scaling;
        for (uint32_t channel = first; channel < first + 4; channel++) {
            for (uint32_t term = 0; term < terms; term++) {
                record[place_of(kind, channel % size, term)] =
                    (uint8_t)(arn_weight(&node, channel, term) + rows.excess[channel % 2]);
            }
        }
    }
    return arn_save_params(setup, &rows, sizeof rows);
}

/* What the stored weights add to a sum, for each step of excess. */
ARN_INLINE uint32_t sum_of(const uint8_t *patch, uint32_t terms) {
    const arn_word *word = (const void *)patch, *end = word + terms / 4;
    uint32_t sum = 0;
    do {
        sum = arn_add_bytes(sum, *word++ ^ 0x80808080);
    } while (word != end);
    return sum - 128 * terms;
}

ARN_INLINE arn_status run(const arn_call *call, void loop(const arn_gemv_job *)) {
    const gemv_params *rows = arn_call_params(call);
    const arn_layer *layer = &rows->layer;
    uint8_t *start = arn_call_output(call, 0), *scratch = arn_call_scratch(call);
    const uint32_t bytes = layer->pixels * layer->channels;
    arn_cursor at = {arn_call_input(call, 0), 0, 0};
    arn_gemv_job job = {NULL, arn_call_weights(call), start, layer->channels, layer->terms, {0, 0}};
    for (; job.out != start + bytes; job.out += layer->channels) {
        const uint8_t *patch = scratch;
        if (rows->in_place) {
            patch = at.image;
            at.image += layer->terms;
        } else {
            arn_im2col(layer, &at, scratch);
            arn_advance(layer, &at, 1);
        }
        if (rows->excess[0] != 0 || rows->excess[1] != 0) {
            const uint32_t sum = sum_of(patch, layer->terms);
            job.starts[0] = (int32_t)(sum * (uint32_t)-rows->excess[0]);
            job.starts[1] = (int32_t)(sum * (uint32_t)-rows->excess[1]);
        }
        job.inputs = (const int8_t *)patch;
        loop(&job);
    }
    arn_clamp_tensor(start, bytes, &layer->range);
    return ARN_OK;
}

ARN_HOT static arn_status rows_invoke(const arn_call *call) {
    return run(call, arn_gemv);
}

ARN_HOT static arn_status rows_dsp_invoke(const arn_call *call) {
    return run(call, arn_gemv_dsp);
}

ARN_HOT static arn_status rows_helium_invoke(const arn_call *call) {
    return run(call, arn_gemv_helium);
}

#define PREPARES(name)                                                                             \
    static arn_status name##_plain(arn_setup *setup) {                                             \
        return prepare(setup, arn_check_##name, PLAIN);                                            \
    }                                                                                              \
    static arn_status name##_dsp(arn_setup *setup) {                                               \
        return prepare(setup, arn_check_##name, DSP);                                              \
    }                                                                                              \
    static arn_status name##_helium(arn_setup *setup) {                                            \
        return prepare(setup, arn_check_##name, HELIUM);                                           \
    }

PREPARES(conv)
PREPARES(depthwise) /* of one input channel */
PREPARES(fully_connected)

ARN_KERNEL(CONV_2D, rows, 2, conv_plain, rows_invoke);
ARN_KERNEL_FOR(DSP, CONV_2D, rows_dsp, 2, conv_dsp, rows_dsp_invoke);
ARN_KERNEL_FOR(HELIUM, CONV_2D, rows_helium, 2, conv_helium, rows_helium_invoke);
ARN_KERNEL(DEPTHWISE_CONV_2D, rows, 2, depthwise_plain, rows_invoke);
ARN_KERNEL_FOR(DSP, DEPTHWISE_CONV_2D, rows_dsp, 2, depthwise_dsp, rows_dsp_invoke);
ARN_KERNEL_FOR(HELIUM, DEPTHWISE_CONV_2D, rows_helium, 2, depthwise_helium, rows_helium_invoke);
ARN_KERNEL(FULLY_CONNECTED, rows, 2, fully_connected_plain, rows_invoke);
ARN_KERNEL_FOR(DSP, FULLY_CONNECTED, rows_dsp, 2, fully_connected_dsp, rows_dsp_invoke);
ARN_KERNEL_FOR(HELIUM, FULLY_CONNECTED, rows_helium, 2, fully_connected_helium, rows_helium_invoke);
