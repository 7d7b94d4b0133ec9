/* The int8 filters whose every channel reads the whole patch, one pixel by 8 channels at a time. A
 * record is those channels' weights, as the core's loop wants them, and then two arn_scaling. */
#include "arenite/ops/patch.h"

typedef enum {
    PLAIN,
    DSP,
    HELIUM
} style;

typedef struct {
    arn_layer layer;
    uint32_t in_place; /* nonzero if the input's pixels can serve as patches */
    int32_t excess[2]; /* of each stored weight over the real one, in even rows and in odd */
} rows_params;

static uint32_t place_of(style kind, uint32_t row, uint32_t term) {
    switch (kind) {
    case DSP:
        return term / 4 * 32 + term % 2 * 16 + row / 2 * 4 + (term & 2) + row % 2;
    case HELIUM:
        return term / 16 * 128 + row * 16 + term % 16;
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
    rows_params rows = {node.layer,
                        node.layer.pointwise && terms == node.layer.terms,
                        {zero + (kind == HELIUM ? 0 : 128), zero + (kind == PLAIN ? 128 : 0)}};
    rows.layer.terms = terms;
    setup->scratch_bytes = rows.in_place ? 0 : terms;
    arn_allow_window_overlap(setup, &rows.layer.window, !rows.in_place);

    const uint32_t groups = (rows.layer.channels + 7) / 8;
    const size_t record_bytes = 8 * terms + 2 * sizeof(arn_scaling);
    rows_params *params = arn_reserve_params(setup, sizeof rows + (uint64_t)groups * record_bytes);
    for (uint32_t first = 0; first < 8 * groups; first += 4) {
        arn_scaling scaling;
        if (!arn_fit_channels(&node, first, &scaling)) {
            return ARN_DECLINED;
        }
        if (params == NULL) {
            continue;
        }
        *params = rows;
        uint8_t *record = (uint8_t *)(params + 1) + first / 8 * record_bytes;
        ((arn_scaling *)(void *)(record + 8 * terms))[first / 4 % 2] = scaling;
        for (uint32_t channel = first; channel < first + 4; channel++) {
            for (uint32_t term = 0; term < terms; term++) {
                record[place_of(kind, channel % 8, term)] =
                    (uint8_t)(arn_weight(&node, channel, term) + rows.excess[channel % 2]);
            }
        }
    }
    return ARN_OK;
}

ARN_INLINE uint32_t sum_of(const uint8_t *patch, uint32_t terms) {
    uint32_t sum = 0;
    for (const arn_word *word = (const void *)patch, *end = word + terms / 4; word != end; word++) {
        sum = arn_add_bytes(sum, *word ^ 0x80808080);
    }
    return sum - 128 * terms;
}

ARN_INLINE void run_pixel(const rows_params *rows, const uint8_t *patch, uint8_t *out, arn_dot *dot,
                          uint32_t most_terms) {
    const uint32_t terms = rows->layer.terms,
                   sum = rows->excess[0] | rows->excess[1] ? sum_of(patch, terms) : 0;
    const int32_t even = (int32_t)(sum * (uint32_t)-rows->excess[0]);
    const int32_t odd = (int32_t)(sum * (uint32_t)-rows->excess[1]);
    const uint8_t *record = (const uint8_t *)(rows + 1);
    for (int32_t left = (int32_t)rows->layer.channels;; left -= 8, out += 8) {
        int32_t sums[8] = {even, odd, even, odd, even, odd, even, odd};
        uint32_t done = 0;
        for (; terms - done > most_terms; done += most_terms) {
            dot((const int8_t *)patch + done, record + 8 * done, most_terms, sums);
        }
        dot((const int8_t *)patch + done, record + 8 * done, terms - done, sums);
        const arn_scaling *scaling = (const void *)(record + 8 * terms);
        record = (const uint8_t *)(scaling + 2);
        uint8_t last[8], *to = left < 8 ? last : out;
        arn_scale_four(scaling, sums, to);
        arn_scale_four(scaling + 1, sums + 4, to + 4);
        if (left <= 8) {
            arn_copy(out, last, (size_t)left % 8);
            return;
        }
    }
}

ARN_INLINE arn_status run(const arn_call *call, arn_dot *dot, uint32_t most_terms) {
    const rows_params *rows = arn_call_params(call);
    const arn_layer *layer = &rows->layer;
    uint8_t *out = arn_call_output(call, 0), *scratch = arn_call_scratch(call);
    arn_cursor at = {arn_call_input(call, 0), 0, 0};
    for (uint32_t pixel = 0; pixel < layer->pixels; pixel++) {
        if (!rows->in_place) {
            arn_gather(layer, &at, scratch);
            arn_advance(layer, &at, 1);
        }
        run_pixel(rows, rows->in_place ? at.image + pixel * layer->terms : scratch,
                  out + pixel * layer->channels, dot, most_terms);
    }
    arn_narrow(out, layer->pixels * layer->channels, &layer->steps);
    return ARN_OK;
}

ARN_HOT static arn_status rows_invoke(const arn_call *call) {
    return run(call, arn_dot_plain, UINT32_MAX);
}

ARN_HOT static arn_status rows_dsp_invoke(const arn_call *call) {
    return run(call, arn_dot_dsp, ARN_DSP_DEPTH);
}

ARN_HOT static arn_status rows_helium_invoke(const arn_call *call) {
    return run(call, arn_dot_helium, UINT32_MAX);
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

ARN_KERNEL(CONV_2D, rows, 1, conv_plain, rows_invoke);
ARN_KERNEL(CONV_2D, rows_dsp, 1, conv_dsp, rows_dsp_invoke);
ARN_KERNEL(CONV_2D, rows_helium, 1, conv_helium, rows_helium_invoke);
ARN_KERNEL(DEPTHWISE_CONV_2D, rows, 1, depthwise_plain, rows_invoke);
ARN_KERNEL(DEPTHWISE_CONV_2D, rows_dsp, 1, depthwise_dsp, rows_dsp_invoke);
ARN_KERNEL(DEPTHWISE_CONV_2D, rows_helium, 1, depthwise_helium, rows_helium_invoke);
ARN_KERNEL(FULLY_CONNECTED, rows, 1, fully_connected_plain, rows_invoke);
ARN_KERNEL(FULLY_CONNECTED, rows_dsp, 1, fully_connected_dsp, rows_dsp_invoke);
ARN_KERNEL(FULLY_CONNECTED, rows_helium, 1, fully_connected_helium, rows_helium_invoke);
