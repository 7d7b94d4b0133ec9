#include "arenite/ops/recurrent/recurrent.h"

ARN_HOT ARN_ONE_COPY float arn_activate_real(float x, const arn_real_activation *activation) {
    switch (activation->kind) {
    case ARN_TANH_ACTIVATION:
        return arn_real_tanh(x);
    case ARN_SIGN_BIT_ACTIVATION:
        return arn_float_bits(x) >> 31 ? 1.0f : 0.0f;
    default:
        return arn_activate(x, activation->range);
    }
}

ARN_HOT float arn_real_dot(const arn_f32 *values, const arn_f32 *weights, uint32_t count) {
    float sum = 0;
    for (; count >= 4; count -= 4, values += 4, weights += 4) {
        float a = values[0], b = values[1], c = values[2], d = values[3];
        const float first = weights[0], second = weights[1], third = weights[2],
                    fourth = weights[3];
        ARN_SETTLE_REALS(a, b, c, d);
        sum = sum + arn_product(a, first) + arn_product(b, second) + arn_product(c, third) +
              arn_product(d, fourth);
    }
    for (; count > 0; count--) {
        sum += arn_product(*values++, *weights++);
    }
    return sum;
}

ARN_HOT uint32_t arn_int8_dot(const int8_t *values, int32_t zero_point, const int8_t *weights,
                              uint32_t count) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum += (uint32_t)((values[i] - zero_point) * weights[i]);
    }
    return sum;
}

/* ---- Prepare ---- */

arn_status arn_require_real_activation(arn_setup *setup, arn_real_activation *activation) {
    ARN_TRY(arn_require_option_up_to(setup, ARN_OPTION_FUSED_ACTIVATION_FUNCTION,
                                     ARN_SIGN_BIT_ACTIVATION));
    const uint32_t kind = (uint32_t)arn_int_option(setup, ARN_OPTION_FUSED_ACTIVATION_FUNCTION);
    activation->kind = kind;
    activation->range =
        arn_activation_of(kind <= ARN_RELU6 ? kind : ARN_NO_ACTIVATION, &setup->outputs[0]);
    return ARN_OK;
}

arn_status arn_require_state(arn_setup *setup, const arn_tensor *state, int64_t rows,
                             int64_t columns) {
    if (!arn_is_variable(setup, state)) {
        return arn_refuse(setup, ARN_NOT_VARIABLE, state, -1, 0, 0);
    }
    if (arn_element_count(state) != rows * columns) {
        return arn_refuse(setup, ARN_ELEMENT_COUNT, state, -1, arn_element_count(state),
                          rows * columns);
    }
    return ARN_OK;
}

arn_status arn_require_symmetric(arn_setup *setup, const arn_tensor *weights) {
    const bool all_zeros = weights->channels == 1 && weights->scales[0] == 0;
    if (!all_zeros) {
        ARN_TRY(arn_require_quantized(setup, weights));
    }
    return arn_require_zero_point(setup, weights, 0);
}

arn_multiplier arn_product_multiplier(float a, float b, float result) {
    arn_multiplier multiplier = arn_multiplier_of((double)a * (double)b / (double)result);
    /* By then a product of 1 saturates every result, so a greater factor changes nothing. */
    multiplier.shift = multiplier.shift < ARN_MAX_SHIFT ? multiplier.shift : ARN_MAX_SHIFT;
    return multiplier;
}
