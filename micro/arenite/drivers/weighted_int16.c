#include "arenite/drivers/weighted_int16.h"

ARN_ONE_COPY void arn_scale_unevenly(const arn_int16_params *params, const uint8_t *packed,
                                     const uint32_t *accs, arn_i16 *out) {
    const arn_int16_scaling *scaling = (const void *)packed;
    const arn_output_range range = params->layer.range;
    const int32_t nudge = params->nudge;
    for (int i = 0; i < 4; i++) {
        const int32_t total = (int32_t)accs[i], sign = total >> 31;
        const int64_t product =
            arn_add_product((nudge ^ sign) - sign, total, scaling->multiplier[i]);
        const int32_t steps = (((int32_t)(product >> 32) >> scaling->right[i]) + 1) >> 1;
        out[i] = (int16_t)arn_clamp32(steps + range.zero_point, range.least, range.most);
    }
}

/* ---- Prepare ---- */

bool arn_fit_int16_scaling(const arn_packing *node, arn_int16_params *params, uint32_t channel,
                           arn_int16_scaling *scaling, uint32_t lane) {
    const arn_tensor *biases = &node->setup->inputs[arn_bias_index(node->source)];
    const arn_multiplier ratio =
        channel < node->layer.channels
            ? arn_multiplier_of(arn_requantize_ratio(node->setup, node->source, channel))
            : (arn_multiplier){0, 0};
    if (ratio.mantissa == 0) {
        return true;
    }
    const int64_t far = INT64_C(1) << 46;
    const int64_t bias = !node->filter.has_bias ? 0
                         : biases->type == ARN_INT64
                             ? ((const arn_i64 *)biases->data)[channel]
                             : arn_load_int(biases->data, channel, biases->type);
    if (ratio.shift > -2 || bias < -far || bias > far) {
        return false;
    }
    int64_t reach = bias < 0 ? -bias : bias;
    for (uint32_t k = 0; k < node->layer.depth / 2; k++) {
        const int32_t weight = arn_weight(node, channel, k);
        reach += 32768 * (weight < 0 ? -weight : weight);
    }
    const bool overflows = reach > INT32_MAX && !params->nudge;
    const int32_t right = -ratio.shift - 2;
    params->wide |= overflows;
    params->uneven |= overflows || right > 15; /* so that the multiplier would lose bits */
    const int32_t multiplier = params->nudge ? ratio.mantissa : arn_short_mantissa(ratio) << 16;
    scaling->bias[lane] = (uint32_t)bias;
    scaling->high_bias[lane] = (int32_t)(bias >> 32);
    scaling->multiplier[lane] = params->uneven ? multiplier : multiplier >> (right + 1);
    scaling->right[lane] = (uint8_t)right;
    return !overflows || ratio.shift > -14; /* from which on 2^31 saturates any output */
}

arn_status arn_describe_int16(const arn_packing *node, uint32_t rules, arn_int16_params *params) {
    *params = (arn_int16_params){.layer = node->layer,
                                 .nudge = rules & ARN_INT32_ACCUMULATOR ? 1 << 30 : 0};
    params->uneven = params->nudge != 0 || node->layer.range.most != INT16_MAX;
    return node->filter.input_zero_point == 0 && node->filter.weight_zero_point == 0 ? ARN_OK
                                                                                     : ARN_DECLINED;
}
