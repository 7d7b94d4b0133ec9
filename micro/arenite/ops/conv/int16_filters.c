/* Convolutions and dense layers of int16 inputs with int8 weights, which are known as 16x8.
 *
 * A record is for four channels: their scalings, and then their weights. Sums are kept in 32 bits
 * over a stretch of terms that cannot overflow them, and in 64 from one stretch to the next. */
#include "arenite/ops/conv/row_slide.h"
#include "arenite/ops/conv/sums.h"

enum {
    BLOCK = 8,    /* terms of one channel that lie together */
    STRETCH = 504 /* terms */
};

/* A result is the high word of (sum + bias) * multiplier + rounding, shifted right. */
typedef struct {
    arn_i64 bias, rounding;
    int32_t multiplier;
    uint32_t right;
} int16_scaling;

typedef struct {
    arn_layer layer;
    uint32_t in_place; /* nonzero if the input's pixels can serve as patches */
    uint32_t narrow;   /* nonzero for the rule ARN_SUM_IN_INT32 */
} int16_params;

/* False if the product of a sum that has been saturated to 32 bits would not do. */
static bool fit_scaling(const arn_packing *node, bool narrow, uint32_t channel,
                        int16_scaling *scaling) {
    const arn_tensor *bias = &node->setup->inputs[ARN_FILTER_BIAS];
    *scaling = (int16_scaling){0, 0, 0, 0};
    if (channel >= node->layer.channels) {
        return true;
    }
    if (node->filter.has_bias) {
        scaling->bias = bias->type == ARN_INT64 ? ((const arn_i64 *)bias->data)[channel]
                                                : arn_load_int(bias->data, channel, bias->type);
    }
    const arn_multiplier scale = arn_multiplier_of(arn_sum_ratio(node->setup, 0, channel));
    if (scale.mantissa == 0) {
        return scaling->bias >= INT32_MIN && scaling->bias <= INT32_MAX;
    }
    if (scale.shift >= 0 || scaling->bias < -(INT64_C(1) << 46) ||
        scaling->bias > INT64_C(1) << 46) {
        return false;
    }
    scaling->right = (uint32_t)(-scale.shift - 1);
    scaling->rounding = (INT64_C(1) << (30 - scale.shift)) + (narrow ? 1 << 30 : 0);
    scaling->multiplier = narrow ? scale.mantissa : arn_short_mantissa(scale) << 16;
    int64_t reach = scaling->bias < 0 ? -scaling->bias : scaling->bias;
    for (uint32_t term = 0; term < node->layer.terms / 2; term++) {
        const int32_t weight = arn_weight(node, channel, term);
        reach += 32768 * (weight < 0 ? -weight : weight);
    }
    return narrow || reach <= INT32_MAX || scale.shift > -14; /* when 2^31 saturates any output */
}

static arn_status start(arn_packing *node, arn_filter_check *check, int16_params *params) {
    ARN_TRY(check(node->setup, &node->filter));
    ARN_TRY(arn_describe_layer(node, ARN_INT16, ARN_INT8));
    const uint32_t rules = arn_filter_rules(node->setup, check, node->filter.groups);
    *params = (int16_params){node->layer, 0, rules & ARN_SUM_IN_INT32};
    return node->filter.input_zero_point == 0 && node->filter.weight_zero_point == 0 ? ARN_OK
                                                                                     : ARN_DECLINED;
}

/* The weights of the four channels take turns every `block` terms. With `overlapping`, the last
 * record is for the last four channels. */
static arn_status finish(const arn_packing *node, const int16_params *params, uint32_t block,
                         bool overlapping) {
    const uint32_t terms = params->layer.terms / 2, channels = params->layer.channels;
    const uint32_t groups = (channels + 3) / 4;
    const size_t bytes = 4 * sizeof(int16_scaling) + arn_round_up(4 * terms, 8);
    uint8_t *records = arn_reserve_weights(node->setup, (uint64_t)groups * bytes);
    for (uint32_t i = 0; i < 4 * groups; i++) {
        const uint32_t channel = overlapping && i / 4 + 1 == groups ? channels - 4 + i % 4 : i;
        int16_scaling scaling;
        if (!fit_scaling(node, params->narrow, channel, &scaling)) {
            return ARN_DECLINED;
        }
        if (records != NULL) {
            int16_scaling *record = (void *)(records + i / 4 * bytes);
            record[i % 4] = scaling;
            for (uint32_t term = 0; term < terms; term++) {
                ((int8_t *)(record + 4))[(term / block * 4 + i % 4) * block + term % block] =
                    (int8_t)arn_weight(node, channel, term);
            }
        }
    }
    return arn_save_params(node->setup, params, sizeof *params);
}

ARN_INLINE int16_t scale(const int16_params *params, const int16_scaling *scaling, int64_t sum) {
    sum += scaling->bias;
    int32_t total = (int32_t)sum;
    int64_t rounding = scaling->rounding;
    if (params->narrow) { /* which wraps, and rounds a negative tie down */
        rounding -= total < 0 && scaling->multiplier != 0 ? INT64_C(1) << 31 : 0;
    } else if (total != sum) {
        total = sum < 0 ? INT32_MIN : INT32_MAX;
    }
    const int32_t high = (int32_t)(((int64_t)total * scaling->multiplier + rounding) >> 32);
    const arn_output_range *range = &params->layer.range;
    return (int16_t)arn_clamp32((high >> scaling->right) + range->zero_point, range->least,
                                range->most);
}

/* ---- int16_rows: every channel reads the whole patch ---- */

static arn_status rows_prepare(arn_setup *setup, arn_filter_check *check) {
    arn_packing node = {.setup = setup};
    int16_params params;
    ARN_TRY(start(&node, check, &params));
    arn_layer *layer = &params.layer;
    params.in_place = layer->pointwise && layer->terms % (2 * BLOCK) == 0;
    layer->terms = arn_round_up(layer->terms, 2 * BLOCK);
    setup->scratch_bytes = params.in_place ? 0 : layer->terms;
    arn_allow_window_overlap(setup, &layer->window, !params.in_place);
    setup->cost =
        (uint64_t)layer->pixels * (arn_round_up(layer->channels, 4) * (layer->terms + 50) + 40) +
        (params.in_place ? 0 : arn_im2col_cycles(layer, false));
    return node.filter.groups == 1 ? finish(&node, &params, BLOCK, false) : ARN_DECLINED;
}

#ifdef ARN_HAS_HELIUM

ARN_INLINE void add_block(int32_t sums[4], const arn_i16 *inputs, const int8_t *weights) {
    const int16x8_t values = vldrhq_s16(inputs);
    sums[0] = vmladavaq_s16(sums[0], values, vldrbq_s16(weights));
    sums[1] = vmladavaq_s16(sums[1], values, vldrbq_s16(weights + BLOCK));
    sums[2] = vmladavaq_s16(sums[2], values, vldrbq_s16(weights + 2 * BLOCK));
    sums[3] = vmladavaq_s16(sums[3], values, vldrbq_s16(weights + 3 * BLOCK));
}

#elif defined(ARN_HAS_DSP)

ARN_INLINE int32_t add_word(int32_t sum, uint32_t even, uint32_t odd, uint32_t weights) {
    const uint32_t half = arn_dot_halves((uint32_t)sum, even, arn_even_bytes(weights));
    return (int32_t)arn_dot_halves(half, odd, arn_odd_bytes(weights));
}

ARN_INLINE void add_four(int32_t sums[4], const arn_word *inputs, const arn_word *weights) {
    const uint32_t one = inputs[0], other = inputs[1];
    uint32_t a = weights[0], b = weights[2], c = weights[4], d = weights[6];
    ARN_LOADED(a, b, c, d);
    const uint32_t even = arn_low_halves(one, other), odd = arn_high_halves(one, other);
    sums[0] = add_word(sums[0], even, odd, a);
    sums[1] = add_word(sums[1], even, odd, b);
    sums[2] = add_word(sums[2], even, odd, c);
    sums[3] = add_word(sums[3], even, odd, d);
}

ARN_INLINE void add_block(int32_t sums[4], const arn_i16 *inputs, const int8_t *weights) {
    add_four(sums, (const void *)inputs, (const void *)weights);
    add_four(sums, (const void *)(inputs + 4), (const void *)(weights + 4));
}

#else

ARN_INLINE void add_block(int32_t sums[4], const arn_i16 *inputs, const int8_t *weights) {
    for (const arn_i16 *end = inputs + BLOCK; inputs != end; inputs++, weights++) {
        sums[0] += *inputs * weights[0];
        sums[1] += *inputs * weights[BLOCK];
        sums[2] += *inputs * weights[2 * BLOCK];
        sums[3] += *inputs * weights[3 * BLOCK];
    }
}

#endif

ARN_HOT ARN_ONE_COPY static void add_stretch(int64_t totals[4], const arn_i16 *inputs,
                                             const int8_t *weights, uint32_t terms) {
    int32_t sums[4] = {0, 0, 0, 0};
    const arn_i16 *end = inputs + terms;
    do {
        add_block(sums, inputs, weights);
        weights += 4 * BLOCK;
    } while ((inputs += BLOCK) != end);
    totals[0] += sums[0];
    totals[1] += sums[1];
    totals[2] += sums[2];
    totals[3] += sums[3];
}

ARN_HOT static arn_status rows_invoke(const arn_call *call) {
    const int16_params *params = arn_call_params(call);
    const arn_layer *layer = &params->layer;
    const uint32_t terms = layer->terms / 2;
    arn_i16 *out = arn_call_output(call, 0);
    arn_cursor at = {arn_call_input(call, 0), 0, 0};
    for (uint32_t pixel = 0; pixel < layer->pixels; pixel++) {
        const arn_i16 *patch = (const void *)arn_next_patch(call, layer, params->in_place, &at);
        const int16_scaling *record = arn_call_weights(call);
        for (uint32_t left = layer->channels; left > 0;) {
            const int8_t *weights = (const int8_t *)(record + 4);
            int64_t totals[4];
            totals[0] = totals[1] = totals[2] = totals[3] = 0;
            for (uint32_t done = 0; done < terms; done += STRETCH) {
                add_stretch(totals, patch + done, weights + 4 * done,
                            terms - done < STRETCH ? terms - done : STRETCH);
            }
            for (uint32_t i = 0; i < 4 && left > 0; i++, left--) {
                *out++ = scale(params, record + i, totals[i]);
            }
            record = (const void *)(weights + 4 * terms);
        }
    }
    return ARN_OK;
}

static arn_status conv_prepare(arn_setup *setup) {
    return rows_prepare(setup, arn_check_conv);
}

static arn_status one_channel_prepare(arn_setup *setup) {
    return rows_prepare(setup, arn_check_depthwise);
}

static arn_status dense_prepare(arn_setup *setup) {
    return rows_prepare(setup, arn_check_fully_connected);
}

ARN_KERNEL(CONV_2D, int16_rows, 1, conv_prepare, rows_invoke);
ARN_KERNEL(DEPTHWISE_CONV_2D, int16_rows, 1, one_channel_prepare, rows_invoke);
ARN_KERNEL(FULLY_CONNECTED, int16_rows, 1, dense_prepare, rows_invoke);

/* ---- int16_taps: depthwise ---- */

static arn_status taps_prepare(arn_setup *setup) {
    arn_packing node = {.setup = setup};
    int16_params params;
    ARN_TRY(start(&node, arn_check_depthwise, &params));
    const arn_layer *layer = &params.layer;
    if (node.filter.groups != node.filter.channels || layer->channels < 4 ||
        layer->terms > 2 * STRETCH) {
        return ARN_DECLINED;
    }
    arn_allow_row_overlap(setup, layer);
    setup->cost =
        (uint64_t)layer->pixels * arn_round_up(layer->channels, 4) * (3 * layer->terms + 40);
    return finish(&node, &params, 1, true);
}

ARN_INLINE void filter_pixel(const void *params, const uint8_t *record, const arn_patch_view *patch,
                             uint8_t *out) {
    const int16_scaling *scalings = (const void *)record;
    int32_t sums[4] = {0, 0, 0, 0};
#ifdef ARN_HAS_HELIUM
    int32x4_t lanes = vdupq_n_s32(0);
    ARN_FOR_EACH_TAP(patch, (const uint8_t *)(scalings + 4), 4, inputs, weights) {
        lanes = vaddq_s32(lanes, vmulq_s32(vldrhq_s32(inputs), vldrbq_s32(weights)));
    }
    vstrwq_s32(sums, lanes);
#else
    ARN_FOR_EACH_TAP(patch, (const uint8_t *)(scalings + 4), 4, inputs, weights) {
        const arn_i16 *x = inputs;
        const int8_t *w = weights;
        sums[0] += x[0] * w[0];
        sums[1] += x[1] * w[1];
        sums[2] += x[2] * w[2];
        sums[3] += x[3] * w[3];
    }
#endif
    for (uint32_t i = 0; i < 4; i++) {
        ((arn_i16 *)(void *)out)[i] = scale(params, scalings + i, sums[i]);
    }
}

ARN_HOT static arn_status taps_invoke(const arn_call *call) {
    const arn_layer *layer = &((const int16_params *)arn_call_params(call))->layer;
    const uint32_t bytes = 4 * (uint32_t)sizeof(int16_scaling) + arn_round_up(2 * layer->terms, 8);
    arn_slide_rows(call, layer, sizeof(int16_t), 4, bytes, filter_pixel);
    return ARN_OK;
}

ARN_KERNEL(DEPTHWISE_CONV_2D, int16_taps, 1, taps_prepare, taps_invoke);
