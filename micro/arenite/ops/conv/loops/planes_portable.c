/* The loops of planes.h in plain C. They read all that the assembly does. */
#include "arenite/ops/conv/loops/planes.h"

#ifndef ARN_HAS_DSP

/* Adds one step to the sums, and returns its jump. */
static int32_t take_step(const arn_word *in, const arn_word *step, bool strided, uint32_t *sums) {
    for (uint32_t i = 0; i < ARN_PLANE_OUTPUTS; i++) {
        if (strided) {
            sums[i] = arn_dot_halves(sums[i], in[8 * i], step[0]);
            sums[i] = arn_dot_halves(sums[i], in[8 * i + 8], step[1]);
        } else {
            const uint32_t pair = in[i / 2 * 4], next = in[i / 2 * 4 + 4];
            const uint32_t taps = i % 2 ? arn_low_halves(pair >> 16, next) : pair;
            sums[i] = arn_dot_halves(sums[i], taps, arn_low_halves(step[0] >> 16, step[0]));
            sums[i] = arn_dot_halves(sums[i], i % 2 ? next : next << 16, step[1] & 0xFFFF0000);
        }
    }
    return strided ? (int32_t)step[2] : (int16_t)step[1];
}

static void slide(const arn_planes_job *job, bool strided) {
    for (uint32_t channel = 0; channel < 4; channel++) {
        const arn_plane_scaling *own = (const void *)(job->records + channel * job->record_bytes);
        int32_t at = (int32_t)channel;
        for (arn_word *out = job->out; out != job->out_end; out += ARN_PLANE_OUTPUTS) {
            uint32_t sums[ARN_PLANE_OUTPUTS] = {0};
            int32_t jump = 0;
            for (const arn_word *step = (const void *)(own + 1); jump % 2 == 0;
                 step += 2 + strided) {
                jump = take_step(job->cells + at, step, strided, sums);
                at += jump >> 2;
            }
            for (uint32_t i = 0; i < ARN_PLANE_OUTPUTS; i++) {
                ((uint8_t *)(out + i))[channel] = arn_requantize_biased(
                    (int32_t)(sums[i] + (uint32_t)own->bias), own->multiplier, own->offset,
                    -(int32_t)job->has_negatives, (uint32_t)own->right);
            }
        }
    }
}

void arn_planes_dsp(const arn_planes_job *job) {
    slide(job, false);
}

void arn_strided_planes_dsp(const arn_planes_job *job) {
    slide(job, true);
}

#endif

#if !defined(ARN_HAS_DSP) || !defined(ARN_HAS_THUMB2)

void arn_fill_cells(const arn_cells_job *job) {
    size_t read = 0, written = 0;
    for (uint32_t row = 0; row < job->rows; written += (size_t)(job->skips[row++ % 2] / 4)) {
        for (uint32_t x = 0; x < job->width; x++, read += job->across) {
            const uint8_t *pixel = job->from + read;
            arn_i16 *halves = (arn_i16 *)(job->cell + written);
            for (uint32_t channel = 0; channel < 4; channel++) {
                halves[2 * channel + 1] = (int8_t)job->blank;
                halves[2 * channel + x % 2] = (int8_t)pixel[channel];
            }
            written += x % 2 * job->cell_bytes / 4;
        }
    }
}

void arn_spread_words(const arn_spread_job *job) {
    for (size_t i = 0; i < (size_t)job->rows * job->width; i++) {
        arn_store_word(job->to + i * job->across,
                       job->from[i + i / job->width * job->skip_bytes / 4]);
    }
}

#endif
