#include "arenite/math/interpolation.h"

#include "arenite/math/rescale.h"

static float in_steps(float value, float least, float steps_per_unit) {
    return arn_product(value == -arn_bits_float(ARN_INFINITY_BITS) ? least : value, steps_per_unit);
}

/* Each segment's start is moved by half of the error at its middle. Every rounding here, float32's
 * too, decides some entry. */
void arn_fit_segments(arn_segments *segments, float (*function)(float), float input_scale,
                      int32_t input_zero_point, float output_scale) {
    const float first = arn_product(input_scale, (float)(INT16_MIN - input_zero_point));
    const float last = arn_product(input_scale, (float)(INT16_MAX - input_zero_point));
    const float least = arn_product(output_scale, INT16_MIN);
    const float steps = 65536 / (arn_product(output_scale, INT16_MAX) - least);
    const float width = (last - first) / ARN_SEGMENTS;
    float x = first, y = in_steps(function(x), least, steps);
    for (int32_t i = 0; i < ARN_SEGMENTS; i++) {
        const int32_t start = arn_round_away(y);
        const int32_t middle = arn_round_away(in_steps(function(x + width / 2), least, steps));
        x = first + arn_product((float)(i + 1), width);
        y = in_steps(function(x), least, steps);
        const int32_t error = arn_round_away((y + (float)start) / 2) - middle;
        const int32_t moved = start - arn_round_away((float)error / 2);
        segments->ends[i] = (int16_t)arn_clamp32(moved, INT16_MIN, INT16_MAX);
    }
    const int32_t end = arn_round_away(in_steps(function(last), least, steps));
    segments->ends[ARN_SEGMENTS] = (int16_t)arn_clamp32(end, INT16_MIN, INT16_MAX);
}
