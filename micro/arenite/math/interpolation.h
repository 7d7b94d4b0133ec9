/* A smooth function of an int16, as 512 straight segments, made as TensorFlow Lite makes them. */
#ifndef ARENITE_MATH_INTERPOLATION_H
#define ARENITE_MATH_INTERPOLATION_H

#include <stdint.h>

enum {
    ARN_SEGMENTS = 512
};

typedef struct {
    int16_t ends[ARN_SEGMENTS + 2]; /* the last is padding */
} arn_segments;

/* The output has no zero point. A value of minus infinity counts as the output's least. */
void arn_fit_segments(arn_segments *segments, float (*function)(float), float input_scale,
                      int32_t input_zero_point, float output_scale);

/* For a code within int16. */
static inline int32_t arn_interpolate(const arn_segments *segments, int32_t code) {
    const int16_t *start = &segments->ends[ARN_SEGMENTS / 2 + (code >> 7)];
    return start[0] + (((start[1] - start[0]) * (int32_t)((uint32_t)code % 128) + 64) >> 7);
}

#endif
