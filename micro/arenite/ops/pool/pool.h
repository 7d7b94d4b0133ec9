/* What the pools' kernels share: the checks, and the walk over the windows. */
#ifndef ARENITE_OPS_POOL_POOL_H
#define ARENITE_OPS_POOL_POOL_H

#include "arenite/prepare/network.h"
#include "arenite/ukernels/pooling.h"

#define ARN_GREATEST_REAL 0x1.fffffep127f /* the greatest finite float32 */

/* Checks a node, fills in its parameters, and lets the output overlap the input. It declines the
 * pools' other types. */
arn_status arn_check_pool(arn_setup *setup, uint32_t type, arn_pool_params *pool);

/* Some neighbouring output pixels, whose windows have the same shape once padding is cut off. Such
 * a window has one row if its rows follow each other in the input. */
typedef struct {
    const uint8_t *in;
    uint8_t *out, *out_end;
    uint32_t taps; /* the pixels in a window */
    /* In the input, the bytes to the next pixel, to the next row and to the next window... */
    uint32_t pixel_bytes, row_bytes, step;
    uint32_t width_bytes, height_bytes; /* ...and past a window's last pixel and its last row */
} arn_pool_run;

/* Writes every channel of those pixels, one pixel after another. */
typedef void arn_pool_function(const arn_pool_params *pool, const arn_pool_run *run);

arn_status arn_slide_pool(const arn_call *call, arn_pool_function *function);

/* The size of an element, for the types that pools take. */
ARN_INLINE uint32_t arn_pooled_bytes(uint32_t type) {
    return type == ARN_FLOAT32 ? 4 : type == ARN_INT16 ? 2 : 1;
}

/* A tile is some channels of one window. A pixel's last tile may overlap the one before. */
typedef struct {
    const uint8_t *in;
    uint8_t *out;
    uint32_t left; /* the bytes of its pixel that follow it */
} arn_pool_cursor;

ARN_INLINE void arn_next_tile(arn_pool_cursor *tile, const arn_pool_run *run, uint32_t bytes) {
    if (tile->left == 0) {
        tile->left = run->pixel_bytes - bytes;
        tile->in += run->step - tile->left;
        tile->out += bytes;
    } else {
        const uint32_t step = tile->left < bytes ? tile->left : bytes;
        tile->left -= step;
        tile->in += step;
        tile->out += step;
    }
}

/* Runs a statement for each tile of a run, whose pixels have that many bytes or more. */
#define ARN_FOR_EACH_TILE(run, bytes, tile)                                                        \
    for (arn_pool_cursor tile = {(run)->in, (run)->out, (run)->pixel_bytes - (bytes)};             \
         tile.out != (run)->out_end; arn_next_tile(&tile, run, bytes))

/* Runs a statement for a tile's place in each pixel of its window. That is not empty, so each loop
 * tests only at its end. */
#define ARN_FOR_EACH_PIXEL(run, tile, tap)                                                         \
    for (arn_pool_taps at_ = {(tile).in, (tile).in + (run)->height_bytes, true, true};             \
         at_.more_rows;                                                                            \
         at_.row += (run)->row_bytes, at_.more_rows = at_.row != at_.stop, at_.more = true)        \
        for (const uint8_t *tap = at_.row, *end_ = tap + (run)->width_bytes; at_.more;             \
             tap += (run)->pixel_bytes, at_.more = tap != end_)

typedef struct {
    const uint8_t *row, *stop;
    bool more_rows, more;
} arn_pool_taps;

/* Whether a kernel can take pixels of that size a word at a time. */
ARN_INLINE bool arn_pools_words(uint32_t pixel_bytes) {
    return pixel_bytes >= 4 && arn_can_access(pixel_bytes, 4);
}

/* Whether the activation leaves out any value of int8 or int16. */
ARN_INLINE bool arn_clamps_integers(const arn_pool_params *pool, uint32_t type) {
    const int32_t span = pool->activation.most - pool->activation.least;
    return span < (type == ARN_INT8 ? INT8_MAX - INT8_MIN : INT16_MAX - INT16_MIN);
}

/* Applies such an activation to the pixels that a run has written. */
ARN_INLINE void arn_clamp_run(const arn_pool_params *pool, const arn_pool_run *run, uint32_t type) {
    const int32_t least = pool->activation.least, most = pool->activation.most;
    if (!arn_clamps_integers(pool, type)) {
        return;
    }
    for (uint8_t *at = run->out, *end = run->out_end; at != end; at += arn_pooled_bytes(type)) {
        arn_store_int(at, 0, type, arn_clamp32(arn_load_int(at, 0, type), least, most));
    }
}

/* The mean of `count` integers, with ties as the pool has them. */
ARN_INLINE int32_t arn_pool_mean(int32_t sum, int32_t count, bool ties_up) {
    const uint32_t size = sum < 0 ? 0 - (uint32_t)sum : (uint32_t)sum;
    const uint32_t half = (uint32_t)(count - (sum < 0 && ties_up)) / 2;
    const int32_t mean = (int32_t)((size + half) / (uint32_t)count);
    return sum < 0 ? -mean : mean;
}

/* ---- For the prepare of a tuned variant ---- */

/* One of its loops over a window, which takes pixels that have at least `least_bytes`. */
typedef struct {
    uint32_t bytes, least_bytes;
    const char *loop;
} arn_pool_tile;

/* Of one channel, the windows, and the rows and the taps in all of those. */
typedef struct {
    uint64_t windows, rows, taps;
} arn_pool_counts;

/* Counts the loops of arn_slide_pool too. */
arn_pool_counts arn_count_pool(arn_setup *setup, const arn_pool_params *pool);

/* Counts the first of a variant's tiles that suits, and saves the parameters. The last tile takes
 * any pixel, and the others need the core to take its words. */
arn_status arn_save_tuned_pool(arn_setup *setup, const arn_pool_params *pool,
                               const arn_pool_tile *tiles);

/* Whether its activation can change any value, and the counts of a variant that tests for that. */
bool arn_pool_clamps(const arn_pool_params *pool);
void arn_count_pool_clamp(arn_setup *setup, const arn_pool_params *pool);

/* Whether it has one window, which covers the input. Those are left to the `running` averages. */
bool arn_is_global_pool(const arn_pool_params *pool);

/* The maximum is also REDUCE_MAX's. This takes int8, int16 and float32, for the invokes below. */
arn_status arn_save_max_pool(arn_setup *setup, const arn_pool_params *pool);
arn_status arn_max_s8x4_invoke(const arn_call *call);
arn_status arn_max_s16x2_invoke(const arn_call *call);
arn_status arn_max_f32x4_invoke(const arn_call *call);
arn_status arn_max_f32x8_invoke(const arn_call *call);

#endif
