/* The loops of loops.h in plain C, for each build that has no faster one. */
#include "arenite/arch/loops.h"

#ifndef ARN_HAS_THUMB1

ARN_HOT void arn_dot_plain(const int8_t *inputs, const uint8_t *weights, uint32_t depth,
                           int32_t sums[8]) {
    uint32_t a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0;
    for (const int8_t *end = inputs + depth; inputs != end; weights += 8) {
        const uint32_t value = (uint32_t)*inputs++;
        a += value * weights[0];
        b += value * weights[1];
        c += value * weights[2];
        d += value * weights[3];
        e += value * weights[4];
        f += value * weights[5];
        g += value * weights[6];
        h += value * weights[7];
    }
    uint32_t *total = (uint32_t *)sums;
    total[0] += a;
    total[1] += b;
    total[2] += c;
    total[3] += d;
    total[4] += e;
    total[5] += f;
    total[6] += g;
    total[7] += h;
}

#endif

#ifndef ARN_HAS_HELIUM

void arn_dot_helium(const int8_t *inputs, const uint8_t *weights, uint32_t depth, int32_t sums[8]) {
    for (uint32_t i = 0; i < 8 * depth; i++) {
        const int32_t product = inputs[i / 128 * 16 + i % 16] * (int8_t)weights[i];
        ((uint32_t *)sums)[i / 16 % 8] += (uint32_t)product;
    }
}

ARN_HOT void arn_run_taps(const arn_taps *job) {
    const int8_t *const *last = job->taps + job->tap_count;
    uint8_t *out = job->out;
    for (uint32_t pixel = 0, at = 0; pixel < job->pixels; pixel++, at += job->skip_bytes) {
        for (const uint8_t *record = job->records; record != job->records_end; at += 4, out += 4) {
            const arn_scaling *scaling = (const void *)record;
            const arn_i16 *weights = (const void *)(scaling + 1);
            int32_t sums[4] = {0, 0, 0, 0};
            for (const int8_t *const *tap = job->taps; tap != last; tap++, weights += 4) {
                const int8_t *inputs = *tap + at;
                sums[0] += inputs[0] * weights[0];
                sums[1] += inputs[1] * weights[1];
                sums[2] += inputs[2] * weights[2];
                sums[3] += inputs[3] * weights[3];
            }
            arn_scale_four(scaling, sums, out);
            record = (const uint8_t *)weights;
        }
    }
}

#endif

#ifndef ARN_HAS_DSP

/* These keep to the assembly's word sizes, so that the host meets the same limits. */

static uint32_t dot_halves(uint32_t a, uint32_t b) {
    return (uint32_t)((int16_t)a * (int16_t)b) +
           (uint32_t)((int16_t)(a >> 16) * (int16_t)(b >> 16));
}

static uint8_t finish(const arn_scaling *scaling, unsigned lane, uint32_t shifted,
                      uint32_t has_negatives) {
    return arn_scale_biased((int32_t)(shifted + (uint32_t)scaling->bias[lane]),
                            scaling->multiplier[lane], scaling->offset[lane],
                            -(int32_t)has_negatives, scaling->right[lane]);
}

void arn_dot_dsp(const int8_t *inputs, const uint8_t *weights, uint32_t depth, int32_t sums[8]) {
    for (uint32_t row = 0; row < 8; row += 2) {
        uint32_t both = 0, even = 0;
        for (uint32_t step = 0; step < depth / 2; step++) {
            const uint32_t word = ((const arn_word *)(const void *)inputs)[step / 2];
            const uint32_t values = step % 2 ? arn_odd_bytes(word) : arn_even_bytes(word);
            const uint32_t packed = ((const arn_word *)(const void *)weights)[4 * step + row / 2];
            both += dot_halves(values, packed);
            even += dot_halves(values, packed & 0x00FF00FF);
        }
        ((uint32_t *)sums)[row] += even;
        ((uint32_t *)sums)[row + 1] += (uint32_t)((int32_t)(both - even) >> 8);
    }
}

static void run_tile(const arn_tiles *job, const arn_word *inputs, const arn_word *weights,
                     uint8_t *out) {
    const arn_scaling *scaling = (const void *)(weights + 2 * job->steps);
    for (unsigned channel = 0; channel < 4; channel += 2) {
        uint32_t both = 0, even = 0;
        for (uint32_t i = 0; i < 2 * job->steps; i += 2) {
            both += dot_halves(inputs[i], weights[i + channel / 2]);
            even += dot_halves(inputs[i], arn_even_bytes(weights[i + channel / 2]));
        }
        const uint32_t twice_odd = (uint32_t)((int32_t)(both - even) >> 7);
        out[channel] = finish(scaling, channel, even << 1, job->has_negatives);
        out[channel + 1] = finish(scaling, channel + 1, twice_odd, job->has_negatives);
    }
}

void arn_run_tiles(const arn_tiles *job) {
    const size_t record_bytes = 8 * (size_t)job->steps + sizeof(arn_scaling);
    size_t at = 0;
    for (uint32_t pair = 0; pair < job->pairs; pair++, at += job->skip_bytes) {
        const arn_word *inputs = job->inputs + 2 * job->steps * pair;
        for (const uint8_t *record = job->records; record != job->records_end;
             record += record_bytes, at += 4) {
            run_tile(job, inputs, (const void *)record, job->out + at);
            run_tile(job, inputs + 1, (const void *)record, job->out + at + job->lane_bytes);
        }
    }
}

void arn_run_taps_dsp(const arn_taps *job) {
    uint8_t *out = job->out;
    for (uint32_t pixel = 0, at = 0; pixel < job->pixels; pixel++, at += job->skip_bytes) {
        for (const uint8_t *record = job->records; record != job->records_end;) {
            const arn_scaling *scaling = (const void *)record;
            const arn_i16 *weights = (const void *)(scaling + 1);
            for (unsigned lane = 0; lane < 4; lane++, at++) {
                uint32_t sum = (uint32_t)(job->taps[0][at] * weights[lane]);
                for (uint32_t tap = 1; tap < job->tap_count; tap += 2) {
                    const arn_i16 *pair = weights + 4 * tap + 2 * lane;
                    sum +=
                        (uint32_t)(job->taps[tap][at] * pair[0] + job->taps[tap + 1][at] * pair[1]);
                }
                *out++ = finish(scaling, lane, sum, job->has_negatives);
            }
            record = (const uint8_t *)(weights + 4 * job->tap_count);
        }
    }
}

#endif
