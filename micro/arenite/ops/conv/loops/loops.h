/* The inner loops of the tuned filters, and how each wants its weights. portable/loops.c has them
 * all in plain C, and an architecture's folder replaces those that it can beat. */
#ifndef ARENITE_OPS_CONV_LOOPS_LOOPS_H
#define ARENITE_OPS_CONV_LOOPS_LOOPS_H

#include "arenite/math/requantize.h"
#include "arenite/math/walk.h"

/* ---- Rows: one pixel, whose every channel is the product of the inputs with a row of weights.
 * ----
 *
 * A record has the weights of a few rows, and then an arn_requantizer for each four. */
typedef struct {
    const int8_t *inputs; /* word-aligned */
    const uint8_t *records;
    uint8_t *out;
    uint32_t channels;
    uint32_t depth;    /* a positive multiple of 4 */
    int32_t starts[2]; /* of the sums of even rows, and of odd */
} arn_gemv_job;

/* 8 rows. The weights go input by input, and all are unsigned. */
void arn_gemv(const arn_gemv_job *job);

/* Its inner loop, which adds to the sums. */
void arn_gemv_accumulate(const int8_t *inputs, const uint8_t *weights, uint32_t depth,
                         int32_t sums[8]);

/* 8 rows. A word holds two rows' weights for two inputs: first 0 and 2 for all rows, then 1 and 3.
 * An even row's are unsigned, and an odd row's lie above them, signed. Multiplying by the halfword
 * gives 256 * odd + even, so only the even weight needs unpacking. */
void arn_gemv_dsp(const arn_gemv_job *job);

/* 4 rows of signed weights, which take turns every 16 inputs. The depth is a multiple of 16, and
 * the two starts are equal. */
void arn_gemv_helium(const arn_gemv_job *job);

#ifdef ARN_HAS_THUMB1
void arn_requantize_four(const arn_requantizer *scaling, const int32_t sums[4], uint8_t *out);
#else
ARN_INLINE void arn_requantize_four(const arn_requantizer *scaling, const int32_t sums[4],
                                    uint8_t *out) {
    out[0] = arn_requantize(scaling, 0, sums[0]);
    out[1] = arn_requantize(scaling, 1, sums[1]);
    out[2] = arn_requantize(scaling, 2, sums[2]);
    out[3] = arn_requantize(scaling, 3, sums[3]);
}
#endif

/* ---- Tiles: 2 pixels by 4 channels at a time. ----
 *
 * A step is two inputs as int16: a word for the pixel of lane 0, then one for that of lane 1. A
 * record has two words a step, for channels 0 and 1 and for 2 and 3, and then an arn_requantizer
 * whose left shifts are 1. Each halfword is 256 * odd + even, and the odd sums keep to 24 bits. */
typedef struct {
    const arn_word *inputs;
    const uint8_t *records, *records_end;
    uint8_t *out;           /* of lane 0 */
    uint32_t lane_bytes;    /* from there to lane 1's */
    uint32_t skip_bytes;    /* from the last channel written to the next pixel */
    uint32_t steps;         /* at least 2 */
    uint32_t pairs;         /* of pixels */
    uint32_t has_negatives; /* 1 if every sign is -1, and 0 if none is */
} arn_gemm_job;

void arn_gemm_dsp(const arn_gemm_job *job);

/* The same where the even weights are unsigned. */
void arn_gemm_offset_dsp(const arn_gemm_job *job);

/* Fills one lane from rows of int8, at any address. A word gives a step of its even bytes, and
 * then, if the row has another, one of its odd bytes. No count is 0. */
typedef struct {
    arn_word *to;
    const uint8_t *from;
    uint32_t patches, rows, steps; /* in all, in a patch, and in a row */
    uint32_t down, across;         /* bytes to the next row, and to the next patch */
    uint32_t gap;                  /* bytes to leave after each patch */
} arn_widen_job;

void arn_widen(const arn_widen_job *job);

/* ---- Taps: a run of depthwise pixels, 4 channels at a time. ----
 *
 * A record is an arn_requantizer, and then an int16 for each tap and channel. */
typedef struct {
    const int8_t *const *taps; /* the first pixel's inputs, word-aligned */
    const uint8_t *records, *records_end;
    uint8_t *out;
    uint32_t skip_bytes; /* from the last channel read to the next pixel's first */
    uint32_t tap_count, pixels;
    uint32_t has_negatives;
} arn_depthwise_job;

/* The weights go tap by tap. */
void arn_depthwise(const arn_depthwise_job *job);

/* Its sums for the four channels that are `at` bytes from each tap. */
void arn_depthwise_accumulate(const arn_depthwise_job *job, uint32_t at, const arn_i16 *weights,
                              int32_t sums[4]);

/* There are 4n + 1 taps, and at least 5. After the first, a word holds one channel's weights for
 * two taps. They are already shifted left, and the signs are as for tiles. */
void arn_depthwise_dsp(const arn_depthwise_job *job);

#ifdef ARN_HAS_HELIUM
#include "arenite/arch/helium/move.h"
#else
#include "arenite/arch/portable/move.h"
#endif

#endif
