/* The loops of loops.h in plain C, for each build that has no faster one. */
#include "arenite/ops/conv/loops/loops.h"

#if defined(__ARM_ARCH) && !defined(__GNUC__) && !defined(ARN_NO_ASSEMBLY)
#pragma message(                                                                                   \
    "arenite: this compiler cannot build the assembly loops, so plain C runs instead. "            \
    "Compile models with --core generic, and define ARN_NO_ASSEMBLY to accept that.")
#endif

ARN_HOT void arn_gemv(const arn_gemv_job *job) {
    const int32_t even = job->starts[0], odd = job->starts[1];
    const uint32_t depth = job->depth;
    const uint8_t *record = job->records;
    uint8_t *out = job->out, last[8];
    for (uint32_t left = job->channels; left > 0; left -= 8, out += 8) {
        int32_t sums[8] = {even, odd, even, odd, even, odd, even, odd};
        arn_gemv_accumulate(job->inputs, record, depth, sums);
        const arn_requantizer *scaling = (const void *)(record + 8 * depth);
        record = (const uint8_t *)(scaling + 2);
        uint8_t *to = left < 8 ? last : out;
        arn_requantize_four(scaling, sums, to);
        arn_requantize_four(scaling + 1, sums + 4, to + 4);
        if (left < 8) {
            arn_copy(out, last, left);
            return;
        }
    }
}

#ifndef ARN_HAS_THUMB1

ARN_HOT void arn_gemv_accumulate(const int8_t *inputs, const uint8_t *weights, uint32_t depth,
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

ARN_HOT void arn_depthwise_accumulate(const arn_depthwise_job *job, uint32_t at,
                                      const arn_i16 *weights, int32_t sums[4]) {
    int32_t a = 0, b = 0, c = 0, d = 0;
    for (const int8_t *const *tap = job->taps, *const *end = tap + job->tap_count; tap != end;
         tap++) {
        const int8_t *inputs = *tap + at;
        a += inputs[0] * weights[0];
        b += inputs[1] * weights[1];
        c += inputs[2] * weights[2];
        d += inputs[3] * weights[3];
        weights += 4;
    }
    sums[0] = a;
    sums[1] = b;
    sums[2] = c;
    sums[3] = d;
}

#endif

#ifndef ARN_HAS_HELIUM

void arn_gemv_helium(const arn_gemv_job *job) {
    for (uint32_t channel = 0; channel < job->channels; channel++) {
        const uint8_t *record =
            job->records + channel / 4 * (4 * job->depth + sizeof(arn_requantizer));
        uint32_t sum = (uint32_t)job->starts[0];
        for (uint32_t i = 0; i < job->depth; i++) {
            sum += (uint32_t)(job->inputs[i] *
                              (int8_t)record[i / 16 * 64 + channel % 4 * 16 + i % 16]);
        }
        job->out[channel] =
            arn_requantize((const void *)(record + 4 * job->depth), channel % 4, (int32_t)sum);
    }
}

ARN_HOT void arn_depthwise(const arn_depthwise_job *job) {
    const size_t record_bytes = sizeof(arn_requantizer) + 8 * (size_t)job->tap_count;
    uint8_t *out = job->out;
    for (uint32_t pixel = 0, at = 0; pixel < job->pixels; pixel++, at += job->skip_bytes) {
        for (const uint8_t *record = job->records; record != job->records_end;
             record += record_bytes, at += 4, out += 4) {
            const arn_requantizer *scaling = (const void *)record;
            int32_t sums[4];
            arn_depthwise_accumulate(job, at, (const void *)(scaling + 1), sums);
            arn_requantize_four(scaling, sums, out);
        }
    }
}

#endif

#ifndef ARN_HAS_DSP

static uint32_t dot_halves(uint32_t a, uint32_t b) {
    return (uint32_t)((int16_t)a * (int16_t)b) +
           (uint32_t)((int16_t)(a >> 16) * (int16_t)(b >> 16));
}

static uint8_t finish(const arn_requantizer *scaling, unsigned lane, uint32_t shifted,
                      uint32_t has_negatives) {
    return arn_requantize_biased((int32_t)(shifted + (uint32_t)scaling->bias[lane]),
                                 scaling->multiplier[lane], scaling->offset[lane],
                                 -(int32_t)has_negatives, scaling->right[lane]);
}

void arn_gemv_dsp(const arn_gemv_job *job) {
    const arn_word *inputs = (const void *)job->inputs;
    for (uint32_t channel = 0; channel < job->channels; channel++) {
        const uint8_t *record =
            job->records + channel / 8 * (8 * job->depth + 2 * sizeof(arn_requantizer));
        const arn_word *weights = (const arn_word *)(const void *)record + channel % 8 / 2;
        uint32_t sum = (uint32_t)job->starts[channel % 2];
        for (uint32_t step = 0; step < job->depth / 2; step++) {
            const uint32_t word = inputs[step / 2], packed = weights[4 * step];
            sum += dot_halves(step % 2 ? arn_odd_bytes(word) : arn_even_bytes(word),
                              channel % 2 ? arn_odd_bytes(packed) : packed & 0x00FF00FF);
        }
        const arn_requantizer *scaling = (const void *)(record + 8 * job->depth);
        job->out[channel] = arn_requantize(scaling + channel % 8 / 4, channel % 4, (int32_t)sum);
    }
}

/* It keeps to the assembly's word sizes, so that the host meets the same limits. */
static void run_tile(const arn_gemm_job *job, const arn_word *inputs, const arn_word *weights,
                     uint8_t *out, bool offset) {
    const arn_requantizer *scaling = (const void *)(weights + 2 * job->steps);
    for (unsigned channel = 0; channel < 4; channel += 2) {
        uint32_t both = 0, even = 0;
        for (uint32_t i = 0; i < 2 * job->steps; i += 2) {
            both += dot_halves(inputs[i], weights[i + channel / 2]);
            const uint32_t low = weights[i + channel / 2] & 0x00FF00FF;
            even += dot_halves(inputs[i], offset ? low : arn_even_bytes(low));
        }
        const uint32_t twice_odd = (uint32_t)((int32_t)(both - even) >> 7);
        out[channel] = finish(scaling, channel, even << 1, job->has_negatives);
        out[channel + 1] = finish(scaling, channel + 1, twice_odd, job->has_negatives);
    }
}

static void run_tiles(const arn_gemm_job *job, bool offset) {
    const size_t record_bytes = 8 * (size_t)job->steps + sizeof(arn_requantizer);
    size_t at = 0;
    for (uint32_t pair = 0; pair < job->pairs; pair++, at += job->skip_bytes) {
        const arn_word *inputs = job->inputs + 2 * job->steps * pair;
        for (const uint8_t *record = job->records; record != job->records_end;
             record += record_bytes, at += 4) {
            run_tile(job, inputs, (const void *)record, job->out + at, offset);
            run_tile(job, inputs + 1, (const void *)record, job->out + at + job->lane_bytes,
                     offset);
        }
    }
}

void arn_gemm_dsp(const arn_gemm_job *job) {
    run_tiles(job, false);
}

void arn_gemm_offset_dsp(const arn_gemm_job *job) {
    run_tiles(job, true);
}

void arn_depthwise_dsp(const arn_depthwise_job *job) {
    uint8_t *out = job->out;
    for (uint32_t pixel = 0, at = 0; pixel < job->pixels; pixel++, at += job->skip_bytes) {
        for (const uint8_t *record = job->records; record != job->records_end;) {
            const arn_requantizer *scaling = (const void *)record;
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

#if !defined(ARN_HAS_DSP) || !defined(ARN_HAS_THUMB2)

ARN_HOT void arn_widen(const arn_widen_job *job) {
    size_t written = 0;
    for (size_t patch = 0; patch < job->patches; patch++, written += job->gap / 4) {
        for (size_t row = 0; row < job->rows; row++) {
            const uint8_t *from = job->from + patch * job->across + row * job->down;
            for (uint32_t step = 0; step < job->steps; step++, written += 2) {
                const uint32_t word = arn_load_word(from + step / 2 * 4);
                job->to[written] = step % 2 ? arn_odd_bytes(word) : arn_even_bytes(word);
            }
        }
    }
}

#endif
