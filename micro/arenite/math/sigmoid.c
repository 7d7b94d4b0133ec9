#include "arenite/math/sigmoid.h"

enum {
    LAST_SAMPLE = 255
};

/* With s(i) = 65536 / (1 + e^(-i / 24)), entry i is s(i) less half of the error that a straight
 * line to s(i + 1) has at its middle, rounded. The last is 65535. */
static const uint16_t logistic_samples[LAST_SAMPLE + 1] = {
    32768, 33451, 34133, 34813, 35493, 36169, 36843, 37513, 38180, 38841, 39498, 40149, 40794,
    41432, 42064, 42688, 43304, 43912, 44511, 45102, 45683, 46255, 46817, 47369, 47911, 48443,
    48964, 49475, 49975, 50464, 50942, 51409, 51865, 52311, 52745, 53169, 53581, 53983, 54374,
    54755, 55125, 55485, 55834, 56174, 56503, 56823, 57133, 57433, 57724, 58007, 58280, 58544,
    58800, 59048, 59288, 59519, 59743, 59959, 60168, 60370, 60565, 60753, 60935, 61110, 61279,
    61441, 61599, 61750, 61896, 62036, 62172, 62302, 62428, 62549, 62666, 62778, 62886, 62990,
    63090, 63186, 63279, 63368, 63454, 63536, 63615, 63691, 63765, 63835, 63903, 63968, 64030,
    64090, 64148, 64204, 64257, 64308, 64357, 64405, 64450, 64494, 64536, 64576, 64614, 64652,
    64687, 64721, 64754, 64786, 64816, 64845, 64873, 64900, 64926, 64950, 64974, 64997, 65019,
    65039, 65060, 65079, 65097, 65115, 65132, 65149, 65164, 65179, 65194, 65208, 65221, 65234,
    65246, 65258, 65269, 65280, 65291, 65301, 65310, 65319, 65328, 65337, 65345, 65352, 65360,
    65367, 65374, 65381, 65387, 65393, 65399, 65404, 65410, 65415, 65420, 65425, 65429, 65433,
    65438, 65442, 65445, 65449, 65453, 65456, 65459, 65462, 65465, 65468, 65471, 65474, 65476,
    65479, 65481, 65483, 65485, 65488, 65489, 65491, 65493, 65495, 65497, 65498, 65500, 65501,
    65503, 65504, 65505, 65507, 65508, 65509, 65510, 65511, 65512, 65513, 65514, 65515, 65516,
    65517, 65517, 65518, 65519, 65520, 65520, 65521, 65522, 65522, 65523, 65523, 65524, 65524,
    65525, 65525, 65526, 65526, 65526, 65527, 65527, 65528, 65528, 65528, 65529, 65529, 65529,
    65529, 65530, 65530, 65530, 65530, 65531, 65531, 65531, 65531, 65531, 65532, 65532, 65532,
    65532, 65532, 65532, 65533, 65533, 65533, 65533, 65533, 65533, 65533, 65533, 65534, 65534,
    65534, 65534, 65534, 65534, 65534, 65534, 65534, 65534, 65535};

/* Between two samples lie 2^bits positions. The result has that many more bits than a sample. */
ARN_INLINE uint32_t interpolate(uint32_t position, unsigned bits) {
    const uint32_t below = logistic_samples[position >> bits];
    const uint32_t above = logistic_samples[(position >> bits) + 1];
    return (below << bits) + (position & ((1u << bits) - 1u)) * (above - below);
}

static uint32_t magnitude(int32_t value) {
    return value < 0 ? 0u - (uint32_t)value : (uint32_t)value;
}

int32_t arn_logistic16(int32_t argument) {
    const uint32_t position = magnitude(argument);
    const int32_t upper =
        position >> 9 < LAST_SAMPLE ? (int32_t)((interpolate(position, 9) + 512) >> 10) : INT16_MAX;
    return argument < 0 ? 32768 - upper : upper;
}

/* tanh(x) is 2 * logistic(2x) - 1. */
int32_t arn_tanh16(int32_t argument) {
    const uint32_t position = magnitude(argument);
    const int32_t upper = position >> 8 < LAST_SAMPLE
                              ? (int32_t)((interpolate(position, 8) + 128) >> 8) - 32768
                              : INT16_MAX;
    return argument < 0 ? -upper : upper;
}

arn_sigmoid_scaling arn_sigmoid_scaling_of(float scale) {
    /* From a scale of 16 on, every code but 0 is past the last sample. */
    double factor = (double)(scale < 16 ? scale : 16) * ARN_SIGMOID_ONE;
    int32_t shift = 0;
    for (; factor <= INT16_MAX / 2.0 && shift < 31; shift++) {
        factor *= 2;
    }
    return (arn_sigmoid_scaling){
        .factor = (int32_t)factor, .shift = shift, .reach = factor < 32768 ? 32768 : 8};
}

float arn_nearby_power_of_two(float scale) {
    const uint32_t exponent = (arn_float_bits(scale) + (UINT32_C(1) << 22)) & ARN_INFINITY_BITS;
    const float power = arn_bits_float(exponent);
    return scale > power * 0.99930709f && scale < power * 1.00069339f ? power : 0;
}
