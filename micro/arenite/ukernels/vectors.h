/* The microkernels that are small enough to inline, and that need no packing of their own. A set
 * with vector registers marks each one that it has by defining its name as a macro. portable/ has
 * the others and says what they do, except for a few whose only caller has a plain loop of its own.
 *
 * They are apart from intrinsics.h because a vector unit's header is slow to compile. */
#ifndef ARENITE_UKERNELS_VECTORS_H
#define ARENITE_UKERNELS_VECTORS_H

#include "arenite/ukernels/requantize.h"

/* The pixels of a window of int8, with no padding. `in` and `channels` are multiples of 4. */
typedef struct {
    const int8_t *in;
    int32_t rows, columns;
    int32_t width, channels; /* of the whole image */
} arn_int8_window;

/* The taps of one window that are not on padding. */
typedef struct {
    const uint8_t *input;
    uint32_t across, down; /* in bytes of the input */
    uint32_t first, width; /* in taps: the first one's number, and those in a row of the window */
    uint32_t rows, columns;
} arn_patch_view;

/* Runs a statement for each, with the offset of its inputs, and its number. */
#define ARN_FOR_EACH_TAP(view, offset, tap)                                                        \
    for (uint32_t rows_ = (view).rows, row_ = 0, first_ = (view).first; rows_ > 0;                 \
         rows_--, row_ += (view).down, first_ += (view).width)                                     \
        for (uint32_t offset = row_, tap = first_; tap != first_ + (view).columns;                 \
             tap++, offset += (view).across)

#ifdef ARN_HAS_HELIUM
#include "arenite/ukernels/helium/vectors.h"
#endif

#include "arenite/ukernels/portable/f32x4.h"
#include "arenite/ukernels/portable/steps.h"
#include "arenite/ukernels/portable/vectors.h"

/* As arn_activate, for each lane. */
ARN_INLINE arn_f32x4 arn_f32x4_clamp(arn_f32x4 x, float low, float high) {
    return arn_f32x4_min(arn_f32x4_max(x, arn_f32x4_splat(low)), arn_f32x4_splat(high));
}

#endif
