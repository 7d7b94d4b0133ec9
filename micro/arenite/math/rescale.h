/* Multiplying integers by a real number, rounded as TensorFlow Lite rounds. */
#ifndef ARENITE_MATH_RESCALE_H
#define ARENITE_MATH_RESCALE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    ARN_MAX_SHIFT = 30
};

/* The number mantissa * 2^(shift - 31). */
typedef struct {
    int32_t mantissa, shift;
} arn_multiplier;

/* Gives the nearest multiplier to a finite number that is not negative. Its mantissa is at least
 * 2^30, or 0 for a number below 2^-32. */
arn_multiplier arn_multiplier_of(double real);

/* Multiplies `value`, and rounds twice: the product to 31 fewer bits, ties up, and then the right
 * shift, ties away from zero. Needs |value| < 2^32 and a shift of at most ARN_MAX_SHIFT, and then
 * cannot overflow. */
int64_t arn_rescale(int64_t value, arn_multiplier multiplier);

/* Private: the mantissa, rounded to 15 bits. */
static inline int32_t arn_short_mantissa(arn_multiplier multiplier) {
    return multiplier.mantissa < 0x7FFF0000 ? (multiplier.mantissa + 0x8000) >> 16 : 0x7FFF;
}

/* The rule for a sum of 64 bits: the mantissa is rounded to 15 bits, and the product is rounded
 * once, ties up. Needs a shift of at most ARN_MAX_SHIFT. A sum beyond 2^47 counts as 2^47. */
int64_t arn_rescale_wide(int64_t sum, arn_multiplier multiplier);

/* Rounds to a whole number, with ties away from zero. NaN gives 0. The result is limited to 2^20
 * either way, which is beyond every 8-bit and 16-bit type. */
int32_t arn_round_away(float value);

#ifdef __cplusplus
}
#endif

#endif
