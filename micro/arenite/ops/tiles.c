/* The int8 filters whose every channel reads the whole patch, for cores with the DSP extension. A
 * batch of patches is widened into the two lanes of arn_tiles: its first half, and its second. */
#include "arenite/ops/patch.h"

enum {
    BATCH_BYTES = 512, /* of widened patches, unless one pair takes more */
    SPREAD = 4         /* bytes for each term of a pair */
};

/* The records follow. If the channels are no multiple of 4, the last is for the last four. */
typedef struct {
    arn_layer layer;
    uint32_t pairs; /* in a batch */
} tiles_params;

static uint32_t record_bytes(const arn_layer *layer) {
    return 4 * layer->terms + (uint32_t)sizeof(arn_scaling);
}

/* With NULL for the record, it only checks. */
static bool pack_record(const arn_packing *node, uint32_t first, int16_t *record) {
    arn_scaling scaling;
    if (!arn_fit_channels(node, first, &scaling) || !arn_has_uniform_signs(node, &scaling)) {
        return false;
    }
    for (uint32_t lane = 0; lane < 4; lane += 2) {
        const arn_channel odd = arn_channel_of(node, first + lane + 1);
        if (odd.low < -(1 << 23) || odd.high >= 1 << 23 || scaling.left[lane] != 1 ||
            scaling.left[lane + 1] != 1) {
            return false;
        }
        for (uint32_t term = 0; term < node->layer.terms; term++) {
            const int32_t even = arn_weight(node, first + lane, term);
            const int32_t both = 256 * arn_weight(node, first + lane + 1, term) + even;
            if (even != (int8_t)even || both != (int16_t)both) {
                return false;
            }
            if (record != NULL) { /* widening pairs terms 0 and 2, and then 1 and 3 */
                record[term / 4 * 8 + term % 2 * 4 + lane + term / 2 % 2] = (int16_t)both;
            }
        }
    }
    if (record != NULL) {
        *(arn_scaling *)(void *)(record + 2 * node->layer.terms) = scaling;
    }
    return true;
}

static arn_status prepare(arn_setup *setup, arn_filter_check *check) {
    arn_packing node;
    ARN_TRY(arn_start_packing(&node, setup, check, ARN_CORE_DSP, 0));
    arn_layer *layer = &node.layer;
    if (node.filter.groups != 1 || layer->channels < 4 || layer->pixels < 2) {
        return ARN_DECLINED;
    }
    layer->terms = arn_round_up(layer->terms, 4);
    const uint32_t pair_bytes = SPREAD * layer->terms, groups = (layer->channels + 3) / 4;
    const uint32_t pairs =
        (uint32_t)arn_clamp(BATCH_BYTES / pair_bytes, 1, (layer->pixels + 1) / 2);
    setup->scratch_bytes = pairs * pair_bytes + (layer->pixel_bytes % 4 != 0 ? layer->terms : 0);
    arn_allow_window_overlap(setup, &layer->window, true);

    tiles_params *params =
        arn_reserve_params(setup, sizeof *params + (uint64_t)groups * record_bytes(layer));
    if (params != NULL) {
        *params = (tiles_params){*layer, pairs};
    }
    for (uint32_t group = 0; group < groups; group++) {
        void *record =
            params != NULL ? (uint8_t *)(params + 1) + group * record_bytes(layer) : NULL;
        if (!pack_record(&node, group + 1 < groups ? 4 * group : layer->channels - 4, record)) {
            return ARN_DECLINED;
        }
    }
    return ARN_OK;
}

ARN_INLINE void widen_word(arn_word *lane, uint32_t word) {
    lane[0] = arn_even_bytes(word);
    lane[2] = arn_odd_bytes(word);
}

/* Whole, aligned words, into one lane. */
ARN_INLINE void widen(uint8_t *to, const uint8_t *from, uint32_t bytes) {
    const arn_word *in = (const void *)from, *end = in + bytes / 4;
    arn_word *lane = (void *)to;
    if (bytes & 4) {
        widen_word(lane, *in++);
        lane += 4;
    }
    if (bytes & 8) {
        const uint32_t a = in[0], b = in[1];
        widen_word(lane, a);
        widen_word(lane + 4, b);
        in += 2;
        lane += 8;
    }
    for (; in != end; in += 4, lane += 16) {
        const uint32_t a = in[0], b = in[1], c = in[2], d = in[3];
        widen_word(lane, a);
        widen_word(lane + 4, b);
        widen_word(lane + 8, c);
        widen_word(lane + 12, d);
    }
}

ARN_INLINE void fill_lane(uint8_t *to, const arn_layer *layer) {
    const uint32_t blank = arn_even_bytes(layer->blank);
    arn_word *lane = (void *)to;
    for (uint32_t i = 0, end = layer->terms; i != end; i += 4) {
        lane[i] = lane[i + 2] = blank;
    }
}

/* The patches of `count` pixels, from the cursor on. It stops at the last. */
ARN_HOT static void load_lane(const arn_layer *layer, arn_cursor *at, uint32_t count, uint8_t *lane,
                              uint8_t *patch) {
    for (;; lane += SPREAD * layer->terms, arn_advance(layer, at, 1)) {
        if (layer->pixel_bytes % 4 == 0) {
            arn_gather_with(layer, at, lane, SPREAD, widen, fill_lane);
        } else {
            arn_gather(layer, at, patch);
            widen(lane, patch, layer->terms);
        }
        if (--count == 0) {
            return;
        }
    }
}

ARN_HOT static arn_status tiles_invoke(const arn_call *call) {
    const tiles_params *params = arn_call_params(call);
    const arn_layer *layer = &params->layer;
    const uint32_t terms = layer->terms, channels = layer->channels;
    const uint8_t *records = (const uint8_t *)(params + 1);
    uint8_t *out = arn_call_output(call, 0), *lanes = arn_call_scratch(call);
    arn_cursor at = {arn_call_input(call, 0), 0, 0};
    arn_tiles job = {(void *)lanes, records, records + channels / 4 * record_bytes(layer),
                     out,           0,       channels % 4,
                     terms / 2,     0,       arn_has_negatives(layer->steps)};
    for (uint32_t left = layer->pixels, count; left > 0; left -= count) {
        count = left < 2 * params->pairs ? left : 2 * params->pairs;
        job.pairs = (count + 1) / 2; /* the middle pixel of an odd count is in both lanes */
        job.lane_bytes = count / 2 * channels;
        for (uint32_t lane = 0; lane < 2; lane++) {
            const uint32_t passed = lane == 0 ? count / 2 : job.pairs;
            if (layer->pointwise && layer->pixel_bytes == terms) {
                widen(lanes + 4 * lane, at.image, job.pairs * terms);
                at.image += passed * terms;
                continue;
            }
            load_lane(layer, &at, job.pairs, lanes + 4 * lane,
                      lanes + params->pairs * SPREAD * terms);
            arn_advance(layer, &at, passed == job.pairs);
        }
        arn_run_tiles(&job);
        if (channels % 4 != 0) {
            arn_tiles last = job;
            last.records = job.records_end;
            last.records_end += record_bytes(layer);
            last.skip_bytes = channels - 4;
            last.out += channels - 4;
            arn_run_tiles(&last);
        }
        job.out += count * channels;
    }
    arn_narrow(out, layer->pixels * channels, &layer->steps);
    return ARN_OK;
}

static arn_status conv_prepare(arn_setup *setup) {
    return prepare(setup, arn_check_conv);
}

static arn_status depthwise_prepare(arn_setup *setup) { /* of one input channel */
    return prepare(setup, arn_check_depthwise);
}

static arn_status fully_connected_prepare(arn_setup *setup) {
    return prepare(setup, arn_check_fully_connected);
}

ARN_KERNEL(CONV_2D, tiles, 1, conv_prepare, tiles_invoke);
ARN_KERNEL(DEPTHWISE_CONV_2D, tiles, 1, depthwise_prepare, tiles_invoke);
ARN_KERNEL(FULLY_CONNECTED, tiles, 1, fully_connected_prepare, tiles_invoke);
