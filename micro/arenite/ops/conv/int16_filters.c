/* Convolutions and dense layers of int16 inputs with int8 weights, which are known as 16x8.
 *
 * A record is for four channels: their scalings, and then their weights. */
#include "arenite/ops/conv/loops/int16.h"
#include "arenite/ops/conv/row_slide.h"
#include "arenite/ops/conv/sums.h"

enum {
    BLOCK = ARN_INT16_BLOCK,
    STRETCH = 504 /* terms, whose products add up to under 2^31 */
};

/* The high word of (sum + bias) * multiplier is shifted right, and then halved with ties up. */
typedef struct {
    arn_i64 bias;
    int32_t multiplier;
    uint32_t right;
} int16_scaling;

typedef struct {
    arn_layer layer;
    uint32_t in_place; /* nonzero if the input's pixels can serve as patches */
    uint32_t wide;     /* nonzero if a sum can pass 32 bits, and must then saturate */
    uint32_t uneven;   /* nonzero unless every multiplier can take its shift, and lose no bit */
    int32_t nudge;     /* for the first of the two roundings of ARN_SUM_IN_INT32, or else 0 */
} int16_params;

/* False unless 32 bits of each sum tell its result. */
static bool fit_scaling(const arn_packing *node, int16_params *params, uint32_t channel,
                        int16_scaling *scaling) {
    const arn_tensor *bias = &node->setup->inputs[ARN_FILTER_BIAS];
    *scaling = (int16_scaling){0, 0, 0};
    if (channel >= node->layer.channels) {
        return true;
    }
    const arn_multiplier scale = arn_multiplier_of(arn_sum_ratio(node->setup, 0, channel));
    if (scale.mantissa == 0) {
        return true;
    }
    if (node->filter.has_bias) {
        scaling->bias = bias->type == ARN_INT64 ? ((const arn_i64 *)bias->data)[channel]
                                                : arn_load_int(bias->data, channel, bias->type);
    }
    const int64_t far = INT64_C(1) << 46;
    if (scale.shift > -2 || scaling->bias < -far || scaling->bias > far) {
        return false;
    }
    scaling->right = (uint32_t)(-scale.shift - 2);
    scaling->multiplier = params->nudge ? scale.mantissa : arn_short_mantissa(scale) << 16;
    params->uneven |= params->nudge || scaling->right > 15;
    int64_t reach = scaling->bias < 0 ? -scaling->bias : scaling->bias;
    for (uint32_t term = 0; term < node->layer.terms / 2; term++) {
        const int32_t weight = arn_weight(node, channel, term);
        reach += 32768 * (weight < 0 ? -weight : weight);
    }
    const bool passes = reach > INT32_MAX && !params->nudge;
    params->wide |= passes;
    return !passes || scale.shift > -14; /* from which on 2^31 saturates any output */
}

static arn_status start(arn_packing *node, arn_filter_check *check, int16_params *params) {
    ARN_TRY(check(node->setup, &node->filter));
    ARN_TRY(arn_describe_layer(node, ARN_INT16, ARN_INT8));
    const uint32_t rules = arn_filter_rules(node->setup, check, node->filter.groups);
    *params = (int16_params){node->layer, 0, 0, 0, rules & ARN_SUM_IN_INT32 ? 1 << 30 : 0};
    return node->filter.input_zero_point == 0 && node->filter.weight_zero_point == 0 ? ARN_OK
                                                                                     : ARN_DECLINED;
}

/* The weights of the four channels take turns every `block` terms. With `overlapping`, the last
 * record is for the last four channels. */
static arn_status finish(const arn_packing *node, int16_params *params, uint32_t block,
                         bool overlapping) {
    const uint32_t terms = params->layer.terms / 2, channels = params->layer.channels;
    const uint32_t groups = (channels + 3) / 4;
    const size_t bytes = 4 * sizeof(int16_scaling) + arn_round_up(4 * terms, 8);
    uint8_t *records = arn_reserve_weights(node->setup, (uint64_t)groups * bytes);
    for (uint32_t i = 0; i < 4 * groups; i++) {
        const uint32_t channel = overlapping && i / 4 + 1 == groups ? channels - 4 + i % 4 : i;
        int16_scaling scaling;
        if (!fit_scaling(node, params, channel, &scaling)) {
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
    return overlapping && params->wide ? ARN_DECLINED
                                       : arn_save_params(node->setup, params, sizeof *params);
}

ARN_INLINE void start_sums(const int16_scaling *scalings, uint32_t sums[4]) {
    sums[0] = (uint32_t)scalings[0].bias;
    sums[1] = (uint32_t)scalings[1].bias;
    sums[2] = (uint32_t)scalings[2].bias;
    sums[3] = (uint32_t)scalings[3].bias;
}

/* From sums that have their biases. The count is not 0. */
ARN_ONE_COPY static void scale_unevenly(const int16_params *params, const int16_scaling *scaling,
                                        const uint32_t *sums, arn_i16 *out, uint32_t count) {
    const arn_output_range range = params->layer.range;
    const int32_t nudge = params->nudge, rounding = 2 * range.zero_point + 1;
    do {
        const int32_t total = (int32_t)*sums++;
        const int32_t sign = total >> 31;
        const int64_t product = arn_add_product((nudge ^ sign) - sign, total, scaling->multiplier);
        const int32_t code = (((int32_t)(product >> 32) >> scaling++->right) + rounding) >> 1;
        *out++ = (int16_t)arn_clamp32(code, range.least, range.most);
    } while (--count > 0);
}

ARN_INLINE int16_t scale_one(const int16_scaling *scaling, uint32_t sum, arn_output_range range) {
    const int32_t multiplier = scaling->multiplier >> 1 >> scaling->right;
    const int32_t code = arn_add_high_product(range.zero_point, (int32_t)sum, multiplier);
    const int32_t raised = code < range.least ? range.least : code;
    return (int16_t)(raised > range.most ? range.most : raised);
}

ARN_HOT ARN_ONE_COPY static void scale(const int16_params *params, const int16_scaling *scalings,
                                       const uint32_t *sums, arn_i16 *out, uint32_t count) {
    if (params->uneven || count < 4) {
        scale_unevenly(params, scalings, sums, out, count);
        return;
    }
    const arn_output_range range = params->layer.range;
    out[0] = scale_one(scalings, sums[0], range);
    out[1] = scale_one(scalings + 1, sums[1], range);
    out[2] = scale_one(scalings + 2, sums[2], range);
    out[3] = scale_one(scalings + 3, sums[3], range);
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

/* Works out each sum in 64 bits, a stretch at a time, and saturates it. */
ARN_ONE_COPY static void sum_widely(const arn_i16 *patch, const int16_scaling *record,
                                    uint32_t terms, uint32_t sums[4]) {
    int64_t totals[4] = {record[0].bias, record[1].bias, record[2].bias, record[3].bias};
    for (uint32_t done = 0; done < terms; done += STRETCH) {
        sums[0] = sums[1] = sums[2] = sums[3] = 0;
        arn_add_int16_products(patch + done, (const int8_t *)(record + 4) + 4 * done,
                               terms - done < STRETCH ? terms - done : STRETCH, sums);
        for (int i = 0; i < 4; i++) {
            totals[i] += (int32_t)sums[i];
            sums[i] = (uint32_t)arn_clamp(totals[i], INT32_MIN, INT32_MAX);
        }
    }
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
        for (uint32_t left = layer->channels, count; left > 0; left -= count, out += count) {
            const int8_t *weights = (const int8_t *)(record + 4);
            uint32_t sums[4];
            if (params->wide) {
                sum_widely(patch, record, terms, sums);
            } else {
                start_sums(record, sums);
                arn_add_int16_products(patch, weights, terms, sums);
            }
            count = left < 4 ? left : 4;
            scale(params, record, sums, out, count);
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
    if (node.filter.groups != node.filter.channels || layer->channels < 4) {
        return ARN_DECLINED;
    }
    arn_allow_row_overlap(setup, layer);
    setup->cost =
        (uint64_t)layer->pixels * arn_round_up(layer->channels, 4) * (3 * layer->terms + 40);
    return finish(&node, &params, 1, true);
}

ARN_HOT ARN_ONE_COPY static void add_taps(const arn_patch_view *patch, const int8_t *weights,
                                          uint32_t sums[4]) {
    const arn_patch_view view = *patch;
#ifdef ARN_HAS_HELIUM
    int32x4_t lanes = vldrwq_s32((int32_t *)sums);
    ARN_FOR_EACH_TAP(view, offset, tap) {
        const int32x4_t inputs = vldrhq_s32((const void *)(view.input + offset));
        lanes = vaddq_s32(lanes, vmulq_s32(inputs, vldrbq_s32(weights + 4 * tap)));
    }
    vstrwq_s32((int32_t *)sums, lanes);
#else
    uint32_t a = sums[0], b = sums[1], c = sums[2], d = sums[3];
    ARN_FOR_EACH_TAP(view, offset, tap) {
#ifdef ARN_HAS_DSP
        const uint32_t low = arn_load_word(view.input + offset),
                       high = arn_load_word(view.input + offset + 4);
        const uint32_t four = ((const arn_word *)(const void *)weights)[tap];
        const uint32_t even = arn_even_bytes(four), odd = arn_odd_bytes(four);
        a += (uint32_t)((int16_t)low * (int16_t)even);
        b += (uint32_t)(((int32_t)low >> 16) * (int16_t)odd);
        c += (uint32_t)((int16_t)high * ((int32_t)even >> 16));
        d += (uint32_t)(((int32_t)high >> 16) * ((int32_t)odd >> 16));
#else
        const arn_i16 *x = (const void *)(view.input + offset);
        const int8_t *w = weights + 4 * tap;
        a += (uint32_t)(x[0] * w[0]);
        b += (uint32_t)(x[1] * w[1]);
        c += (uint32_t)(x[2] * w[2]);
        d += (uint32_t)(x[3] * w[3]);
#endif
    }
    sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d;
#endif
}

ARN_INLINE void filter_pixel(const void *params, const uint8_t *record, const arn_patch_view *patch,
                             uint8_t *out) {
    const int16_scaling *scalings = (const void *)record;
    uint32_t sums[4];
    start_sums(scalings, sums);
    add_taps(patch, (const int8_t *)(scalings + 4), sums);
    scale(params, scalings, sums, (void *)out, 4);
}

ARN_HOT static arn_status taps_invoke(const arn_call *call) {
    const arn_layer *layer = &((const int16_params *)arn_call_params(call))->layer;
    const uint32_t bytes = 4 * (uint32_t)sizeof(int16_scaling) + arn_round_up(2 * layer->terms, 8);
    arn_slide_rows(call, layer, sizeof(int16_t), 4, bytes, filter_pixel);
    return ARN_OK;
}

ARN_KERNEL(DEPTHWISE_CONV_2D, int16_taps, 1, taps_prepare, taps_invoke);
