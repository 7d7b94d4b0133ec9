#include "arenite/ukernels/requantize.h"

#if defined(__ARM_ARCH) && !defined(__GNUC__) && !defined(ARN_NO_ASSEMBLY)
#pragma message(                                                                                   \
    "arenite: this compiler cannot build the assembly microkernels, so plain C runs instead. "     \
    "Compile models with --core generic, and define ARN_NO_ASSEMBLY to accept that.")
#endif

#if defined(ARN_HAS_DSP) && !defined(ARN_HAS_VECTORS)

/* It has a name of its own, since Arduino assembles it together with the one for Thumb-1. */
void arn_requantize_row_dsp(const arn_requantizer *scaling, const int32_t *sums, uint8_t *out,
                            uint32_t count);

ARN_HOT void arn_requantize_row(const arn_requantizer *scaling, const int32_t *sums, uint8_t *out,
                                uint32_t count) {
    arn_requantize_row_dsp(scaling, sums, out, count);
}

#elif !defined(ARN_HAS_THUMB1) && !defined(ARN_HAS_VECTORS)

ARN_HOT ARN_ONE_COPY void arn_requantize_row(const arn_requantizer *scaling, const int32_t *sums,
                                             uint8_t *out, uint32_t count) {
    for (; count >= 4; count -= 4, scaling++, sums += 4, out += 4) {
        out[0] = arn_requantize(scaling, 0, sums[0]);
        out[1] = arn_requantize(scaling, 1, sums[1]);
        out[2] = arn_requantize(scaling, 2, sums[2]);
        out[3] = arn_requantize(scaling, 3, sums[3]);
    }
    for (unsigned lane = 0; lane < count; lane++) {
        out[lane] = arn_requantize(scaling, lane, sums[lane]);
    }
}

#endif

ARN_HOT void arn_clamp_tensor(void *tensor, uint32_t bytes, const arn_output_range *range) {
    const int32_t least = range->least, most = range->most;
    if (least == INT8_MIN && most == INT8_MAX) {
        return;
    }
    int8_t *at = tensor;
    if ((uintptr_t)at % 4 == 0) { /* which a band's need not be */
#ifdef ARN_HAS_DSP
        const uint32_t low = (uint8_t)least * UINT32_C(0x01010101);
        for (; most == INT8_MAX && bytes >= 16; bytes -= 16, at += 16) { /* as after a RELU */
            arn_word *words = (void *)at;
            uint32_t a = words[0], b = words[1], c = words[2], d = words[3];
            ARN_SETTLE(a, b, c, d);
            words[0] = arn_choose_bytes(a, low, a, low);
            words[1] = arn_choose_bytes(b, low, b, low);
            words[2] = arn_choose_bytes(c, low, c, low);
            words[3] = arn_choose_bytes(d, low, d, low);
        }
#endif
        for (; bytes >= 4; bytes -= 4, at += 4) {
            *(arn_word *)(void *)at = arn_clamp_word(*(arn_word *)(void *)at, least, most);
        }
    }
    for (; bytes > 0; bytes--, at++) {
        *at = (int8_t)arn_clamp32(*at, least, most);
    }
}

/* ---- Prepare ---- */

enum {
    MOST_RIGHT = 23 /* which leaves the zero point room in the offset */
};

typedef struct {
    int64_t bias; /* before it is shifted */
    int32_t multiplier, offset, right, left;
} setting;

static bool is_int32(int64_t value) {
    return value >= INT32_MIN && value <= INT32_MAX;
}

static int32_t exact(arn_channel channel, arn_output_range range, int64_t sum) {
    const int64_t scaled = arn_rescale(sum + channel.bias, channel.multiplier);
    return (int32_t)arn_clamp(scaled + range.zero_point, range.least, range.most);
}

/* A channel that takes only one value needs no multiplier, and has that value in its offset. */
static bool fit_constant(arn_channel channel, arn_output_range range, setting *found) {
    const int32_t value = exact(channel, range, channel.low);
    *found = (setting){.bias = 0, .multiplier = 0, .offset = 2 * value + 1, .right = 1, .left = 1};
    return value == exact(channel, range, channel.high);
}

/* The high product does the first rounding, and the offset holds the half for the second. */
static bool fit_directly(arn_channel channel, arn_output_range range, setting *found) {
    const int32_t shift = channel.multiplier.shift, right = shift < 0 ? -shift : 0;
    if (right > MOST_RIGHT) {
        return false;
    }
    const int32_t unit = INT32_C(1) << right, left = 1 + (shift > 0 ? shift : 0);
    *found = (setting){.bias = channel.bias,
                       .multiplier = channel.multiplier.mantissa,
                       .offset = range.zero_point * unit + unit / 2,
                       .right = right,
                       .left = left};
    const int64_t low = (channel.low + channel.bias) * (INT64_C(1) << left);
    const int64_t high = (channel.high + channel.bias) * (INT64_C(1) << left);
    return is_int32(low) && is_int32(high) && is_int32(low / 2 + found->offset - 2) &&
           is_int32(high / 2 + found->offset + 1);
}

/* A channel that has all but died has a huge bias and a tiny multiplier, and takes just two values.
 * Moving its one threshold to 0 leaves only a sign to test. */
static bool fit_threshold(arn_channel channel, arn_output_range range, setting *found) {
    const int32_t upper = exact(channel, range, channel.high), unit = INT32_C(1) << MOST_RIGHT;
    if (upper - exact(channel, range, channel.low) != 1 || channel.high - channel.low >= unit) {
        return false;
    }
    int64_t below = channel.low, above = channel.high;
    while (above - below > 1) {
        const int64_t middle = below + (above - below) / 2;
        if (exact(channel, range, middle) == upper) {
            above = middle;
        } else {
            below = middle;
        }
    }
    *found = (setting){.bias = -above,
                       .multiplier = INT32_MAX,
                       .offset = upper * unit,
                       .right = MOST_RIGHT,
                       .left = 1};
    return true;
}

static void set_lane(arn_requantizer *scaling, unsigned lane, setting found,
                     arn_output_range range) {
    scaling->bias[lane] = (int32_t)((uint32_t)found.bias << found.left);
    scaling->multiplier[lane] = found.multiplier;
    scaling->offset[lane] = found.offset;
    scaling->right[lane] = (uint8_t)found.right;
    scaling->left[lane] = (uint8_t)found.left;
    scaling->sign[lane] = arn_has_negatives(range) && found.right > 0 ? -1 : 0;
}

static bool never_wraps(arn_channel channel) {
    return is_int32(channel.low + channel.bias) && is_int32(channel.high + channel.bias);
}

bool arn_fit_linear(arn_requantizer *scaling, unsigned lane, arn_channel channel,
                    arn_output_range range) {
    setting found;
    if (!never_wraps(channel) || !fit_directly(channel, range, &found)) {
        return false;
    }
    set_lane(scaling, lane, found, range);
    return true;
}

bool arn_fit_requantizer(arn_requantizer *scaling, unsigned lane, arn_channel channel,
                         arn_output_range range) {
    setting found;
    if (!never_wraps(channel) ||
        !(fit_constant(channel, range, &found) || fit_directly(channel, range, &found) ||
          fit_threshold(channel, range, &found))) {
        return false;
    }
    set_lane(scaling, lane, found, range);
    return true;
}
