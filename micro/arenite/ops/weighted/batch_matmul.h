/* What the kernels of BATCH_MATMUL share. */
#ifndef ARENITE_OPS_WEIGHTED_BATCH_MATMUL_H
#define ARENITE_OPS_WEIGHTED_BATCH_MATMUL_H

#include "arenite/ops/weighted/accumulators.h"
#include "arenite/prepare/counts.h"
#include "arenite/ukernels/requantize.h"

enum {
    ARN_LEFT_MATRIX,
    ARN_RIGHT_MATRIX
};

enum {
    ARN_MOST_MATMUL_DEPTH = 1 << 14 /* in a variant, so that products of int8 add up in 32 bits */
};

typedef struct {
    arn_reference_params reference;
    arn_walk walk;  /* each of its rows is one of the output's, and it follows both inputs */
    arn_taps depth; /* along the axis that is summed */
} arn_matmul_params;

/* Checks a node, gives the output its shape, and describes it. */
arn_status arn_check_matmul(arn_setup *setup, arn_matmul_params *params);

/* ---- For the tuned variants ---- */

/* How an input is read. A line is a row of the left matrix, or a column of the right. */
typedef struct {
    uint32_t type;
    int32_t zero_point;
    uint32_t line_step, depth_step; /* in elements */
} arn_matmul_side;

/* How an integer accumulator becomes a result. */
typedef struct {
    int32_t multiplier, offset;
    uint32_t right;
    uint32_t nudge; /* for int16, the word below the offset */
} arn_matmul_scaling;

typedef struct {
    arn_walk walk; /* as above */
    arn_matmul_side sides[2];
    uint32_t rows; /* of the output, that follow each other and share a right matrix */
    uint32_t columns, depth;
    uint32_t panel_columns; /* that are copied at once */
    arn_matmul_scaling scaling;
} arn_matmul_plan;

/* Checks a node, and fills in all but `panel_columns`. It declines one that is empty or hybrid, has
 * a scale for each column, or has results that the functions below cannot give exactly. */
arn_status arn_plan_matmul(arn_setup *setup, arn_matmul_plan *plan);

/* Counts the waits for a constant right matrix, of which each line is read `passes` times for each
 * product. So many lines are read together. */
void arn_count_matmul_reads(arn_setup *setup, const arn_matmul_plan *plan, uint32_t passes,
                            uint32_t together);

/* Rounding a negative tie down does no harm where negatives are clamped, so it is always done. */
ARN_INLINE uint8_t arn_matmul_result_int8(const arn_matmul_scaling *scaling, int32_t acc) {
    return arn_requantize_biased(2 * acc, scaling->multiplier, scaling->offset, -1, scaling->right);
}

/* The product's high word is rounded if no shift follows, and otherwise the offset has the half. */
ARN_INLINE int16_t arn_matmul_result_int16(const arn_matmul_scaling *scaling, int64_t acc) {
    const uint64_t start = (uint64_t)(uint32_t)scaling->offset << 32 | scaling->nudge;
    const uint64_t product = start + (uint64_t)acc * (uint32_t)scaling->multiplier;
    const int32_t steps = (int32_t)(product >> 32) >> scaling->right;
    return (int16_t)ARN_SATURATE(steps, 16);
}

#endif
