/* How a tuned variant's prepare reports what its invoke will do. It gives only counts, and the
 * host works out their cycles on the chip at hand. */
#ifndef ARENITE_PREPARE_COUNTS_H
#define ARENITE_PREPARE_COUNTS_H

#include "arenite/kernel.h"
#include "arenite/math/window.h"

/* The loop of this name in chips/costs/ is entered `runs` times, for `turns` turns each. */
static inline void arn_count_loop(arn_setup *setup, const char *name, uint64_t runs,
                                  uint64_t turns) {
    arn_counts *counts = setup->counts;
    if (counts != NULL && counts->loop_count++ < ARN_MAX_LOOPS) { /* the host refuses any more */
        counts->loops[counts->loop_count - 1] = (arn_loop_count){name, runs, turns};
    }
}

/* Scattered reads of a table, of which the cache holds a share. */
static inline void arn_count_lookups(arn_setup *setup, uint32_t lookups, uint32_t bytes) {
    const uint32_t uncached = bytes > setup->cached_bytes ? bytes - setup->cached_bytes : 0;
    arn_count_loop(setup, "flash_read", (uint64_t)lookups * uncached / bytes, 0);
}

/* For arn_clamp_tensor, on the whole output. */
static inline void arn_count_clamp(arn_setup *setup, int32_t least, int32_t most) {
    const bool clamps = least != INT8_MIN || most != INT8_MAX;
    arn_count_loop(setup, "clamp", clamps ? 1 : 0, setup->outputs[0].bytes);
}

/* The taps that are not on padding, in all of the windows along an axis. */
static inline uint64_t arn_taps_read(const arn_window_axis *axis) {
    uint64_t taps = 0;
    for (int32_t output = 0; output < axis->outputs; output++) {
        const arn_range range = arn_window_range(axis, output);
        taps +=
            (uint64_t)(((int64_t)range.end - range.first + axis->dilation - 1) / axis->dilation);
    }
    return taps;
}

#endif
