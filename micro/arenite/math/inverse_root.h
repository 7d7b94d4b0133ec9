/* 1 / sqrt x in the fixed-point steps that decide TensorFlow Lite's last bit. */
#ifndef ARENITE_MATH_INVERSE_ROOT_H
#define ARENITE_MATH_INVERSE_ROOT_H

#include "arenite/math/rescale.h"

/* The shift is 0 or less, and the mantissa may be under 2^30. An x of 0 counts as 1. */
arn_multiplier arn_inverse_root(uint64_t x);

#endif
