#include "arenite/math/inverse_root.h"

#include "arenite/math/exponential.h"

/* Powers of 4 bring x between 1/4 and 1 as a Q3, and five of Newton's steps start from 1. */
arn_multiplier arn_inverse_root(uint64_t x) {
    if (x <= 1) {
        return (arn_multiplier){INT32_MAX, 0};
    }
    int32_t shift = -11;
    for (; x >= 1 << 29; x /= 4) {
        shift--;
    }
    int32_t scaled = (int32_t)x;
    for (; scaled < 1 << 27; scaled *= 4) {
        shift++;
    }
    const int32_t half = (scaled / 2 + 1) / 2, one = 1 << 28, root_of_half = 1518500250;
    int32_t guess = one;
    for (unsigned i = 0; i < 5; i++) {
        const int32_t cube = 64 * arn_fixed_product(arn_fixed_product(guess, guess), guess);
        guess = 8 * (arn_fixed_product(one + one / 2, guess) - arn_fixed_product(half, cube));
    }
    guess = arn_fixed_product(guess, root_of_half);
    return shift > 0 ? (arn_multiplier){guess << shift, 0} : (arn_multiplier){guess, shift};
}
