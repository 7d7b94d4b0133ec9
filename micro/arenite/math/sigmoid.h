/* The logistic function and tanh: in float32, and in the 16-bit steps of TensorFlow Lite Micro. */
#ifndef ARENITE_MATH_SIGMOID_H
#define ARENITE_MATH_SIGMOID_H

#include "arenite/arch/intrinsics.h"
#include "arenite/math/exponential.h"

/* These two are within 3 ulp, except that the logistic function is 0 from -87 down. */
static inline float arn_real_logistic(float x) {
    const float small = arn_exp(x < 0 ? x : -x);
    return (x < 0 ? small : 1) / (1 + small);
}

static inline float arn_real_tanh(float x) {
    float rest;
    const float power = arn_split_exp(x < 0 ? 2 * x : -2 * x, &rest),
                less_one = (power - 1) + arn_product(power, rest);
    return (x < 0 ? less_one : x > 0 ? -less_one : x) / (2 + less_one);
}

enum {
    ARN_SIGMOID_ONE = 3 << 12 /* the argument of the two functions below that stands for 1 */
};

/* The results are in units of 2^-15. */
int32_t arn_logistic16(int32_t argument);
int32_t arn_tanh16(int32_t argument);

/* Turns an int16 into such an argument: (code * factor) / 2^shift, with ties up. */
typedef struct {
    int32_t factor, shift;
    int32_t reach; /* a code beyond this, whose product could overflow, saturates all the same */
} arn_sigmoid_scaling;

/* For a positive, finite scale. */
arn_sigmoid_scaling arn_sigmoid_scaling_of(float scale);

static inline int32_t arn_sigmoid_argument(int32_t code, arn_sigmoid_scaling scaling) {
    const int32_t half = (int32_t)(UINT32_C(1) << scaling.shift >> 1);
    return (arn_clamp32(code, -scaling.reach, scaling.reach) * scaling.factor + half) >>
           scaling.shift;
}

/* The power of two that a positive scale counts as, or 0 if there is none. TensorFlow Lite allows
 * its logarithm to be a thousandth off. */
float arn_nearby_power_of_two(float scale);

#endif
