/* The inner loops of the tuned filters, and how each wants its weights. portable/loops.c has them
 * all in plain C, and an architecture's folder replaces those that it can beat. */
#ifndef ARENITE_ARCH_LOOPS_H
#define ARENITE_ARCH_LOOPS_H

#include "arenite/core/scaling.h"

/* ---- Rows: adds to each of 8 sums the product of `depth` inputs with a row of weights. ----
 *
 * The inputs are word-aligned, and `depth` is a positive multiple of the loop's step. */
typedef void arn_dot(const int8_t *inputs, const uint8_t *weights, uint32_t depth, int32_t sums[8]);

/* Step 4. The weights go input by input, and all are unsigned. */
arn_dot arn_dot_plain;

/* Step 4, and at most ARN_DSP_DEPTH. A word holds two rows' weights for two inputs: first 0 and 2
 * for all rows, then 1 and 3. An even row's are unsigned, and an odd row's lie above them, signed.
 * Multiplying by the halfword gives 256 * odd + even, so only the even weight needs unpacking. */
arn_dot arn_dot_dsp;

/* Step 16. The weights go row by row within a step, and all are signed. */
arn_dot arn_dot_helium;

enum {
    ARN_DSP_DEPTH = 480 /* over which an odd row's sum keeps to its 24 bits */
};

/* ---- Tiles: 2 pixels by 4 channels at a time. ----
 *
 * A step is two inputs as int16: a word for the pixel of lane 0, then one for that of lane 1. A
 * record has two words a step, for channels 0 and 1 and for 2 and 3, and then an arn_scaling whose
 * left shifts are 1. Each halfword is 256 * odd + even, and the odd sums keep to 24 bits. */
typedef struct {
    const arn_word *inputs;
    const uint8_t *records, *records_end;
    uint8_t *out;           /* of lane 0 */
    uint32_t lane_bytes;    /* from there to lane 1's */
    uint32_t skip_bytes;    /* from the last channel written to the next pixel */
    uint32_t steps;         /* at least 2 */
    uint32_t pairs;         /* of pixels */
    uint32_t has_negatives; /* 1 if every sign is -1, and 0 if none is */
} arn_tiles;

void arn_run_tiles(const arn_tiles *job);

/* ---- Taps: a run of depthwise pixels, 4 channels at a time. ----
 *
 * A record is an arn_scaling, and then an int16 for each tap and channel. */
typedef struct {
    const int8_t *const *taps; /* the first pixel's inputs, word-aligned */
    const uint8_t *records, *records_end;
    uint8_t *out;
    uint32_t skip_bytes; /* from the last channel read to the next pixel's first */
    uint32_t tap_count, pixels;
    uint32_t has_negatives;
} arn_taps;

/* The weights go tap by tap. */
void arn_run_taps(const arn_taps *job);

/* There are 4n + 1 taps, and at least 5. After the first, a word holds one channel's weights for
 * two taps. They are already shifted left, and the signs are as for tiles. */
void arn_run_taps_dsp(const arn_taps *job);

#ifdef ARN_HAS_HELIUM
#include "arenite/arch/helium/vectors.h"
#else
#include "arenite/arch/portable/vectors.h"
#endif

#endif
