/* Visits a shape row by row, while following up to two other tensors through it. Broadcasting,
 * slicing and reducing are all walks, with different strides. */
#ifndef ARENITE_MATH_WALK_H
#define ARENITE_MATH_WALK_H

#include "arenite/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Axis 0 is the innermost: a row has lengths[0] elements. Strides are in elements. */
typedef struct {
    uint32_t rank, rows;
    uint32_t lengths[ARN_MAX_RANK];
    int32_t strides[2][ARN_MAX_RANK];
} arn_walk;

/* Gives a walk over one element, to which axes are then added from the inside out. */
arn_walk arn_walk_start(void);

/* Adds an axis outside those that it has, or merges it into the last where that is the same. */
void arn_walk_add(arn_walk *walk, uint32_t length, int32_t stride0, int32_t stride1);

/* The index of the element at which a row starts, in the first (0) or second (1) tensor. */
int32_t arn_walk_row(const arn_walk *walk, uint32_t row, unsigned which);

/* Gives output 0 the shape that inputs 0 and 1 broadcast to, and makes the walk over it. */
arn_status arn_broadcast(arn_setup *setup, arn_walk *walk);

/* The product of a tensor's lengths from axis `first` up to, but not including, axis `end`. */
uint32_t arn_span_of(const arn_tensor *tensor, uint32_t first, uint32_t end);

/* Private: the length of the axis that is `back` before the last, or 1 if there is no such axis. */
static inline int32_t arn_length_from_end(const arn_tensor *tensor, uint32_t back) {
    return back < tensor->rank ? tensor->dims[tensor->rank - 1 - back] : 1;
}

/* Inserts an axis of that length at position `axis`. `dims` has room for one more than `rank`. */
void arn_insert_axis(int64_t *dims, uint32_t rank, uint32_t axis, int64_t length);

/* Copies bytes. The buffers may overlap only if `to` is the lower. */
void arn_copy(void *to, const void *from, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
