#include "arenite/math/elementary.h"

static const uint32_t sign_bit = UINT32_C(1) << 31, nan_bits = UINT32_C(0x7FC00000);

static float with_sign_of(float x, float magnitude) {
    return arn_bits_float(arn_float_bits(magnitude) | (arn_float_bits(x) & sign_bit));
}

float arn_trunc(float x) {
    const uint32_t bits = arn_float_bits(x), exponent = bits >> 23 & 0xFFu;
    if (exponent >= 127 + 23) {
        return x;
    }
    return arn_bits_float(bits & (exponent < 127 ? sign_bit : UINT32_MAX << (127 + 23 - exponent)));
}

float arn_floor(float x) {
    const float whole = arn_trunc(x);
    return whole > x ? whole - 1 : whole;
}

float arn_round_even(float x) {
    const float size = arn_abs(x), whole = 0x1p23f; /* from which on a float has no fraction */
    return size < whole ? with_sign_of(x, (size + whole) - whole) : x;
}

float arn_sqrt(float x) {
    return arn_square_root(x);
}

/* x = 2^n (1 + f), with 1 + f within a factor of sqrt 2 of 1. With s = f / (2 + f), its logarithm
 * is 2s + 2s^3/3 + 2s^5/5 and so on, where 2s = f - f^2/2 + s f^2/2 keeps the large terms exact. */
float arn_ln(float x) {
    if (!(x > 0) || arn_float_bits(x) == ARN_INFINITY_BITS) {
        return x == 0 ? -arn_bits_float(ARN_INFINITY_BITS) : x < 0 ? arn_bits_float(nan_bits) : x;
    }
    static const float terms[] = {2.0f / 3, 2.0f / 5, 2.0f / 7, 2.0f / 9};
    const bool subnormal = x < 0x1p-126f;
    const int32_t bits = (int32_t)arn_float_bits(subnormal ? x * 0x1p23f : x);
    const int32_t shift = (bits - (int32_t)arn_float_bits(0.70710678f)) >> 23;
    const float n = (float)(subnormal ? shift - 23 : shift);
    const float f = arn_bits_float((uint32_t)(bits - shift * (1 << 23))) - 1, s = f / (2 + f);
    const float curve = arn_product(f / 2, f);
    const float tail = arn_product(s * s, arn_polynomial(terms, 4, s * s));
    /* ln 2 in two parts, of which the first times n is exact */
    const float small = arn_product(s, curve + tail) - arn_product(n, 2.12194440e-4f);
    return n * 0.693359375f + (f - (curve - small));
}

/* ---- Sines ---- */

/* The fraction of a turn in a finite angle of at least 1/2, in units of 2^-64. The bits of 1 / 2pi
 * that would only add whole turns are skipped, so a large angle loses nothing. */
static uint64_t turns_in(float angle) {
    static const uint32_t inverse[] = {0,          0x28BE60DB, 0x9391054A, 0x7F09D5F4, 0x7D4D3770,
                                       0x36D8A566, 0x4F10E410, 0x7F9458EA}; /* 2^224 / 2pi */
    const uint32_t bits = arn_float_bits(angle), mantissa = (bits & 0x7FFFFFu) | 0x800000u;
    const uint32_t skipped = (bits >> 23) - (127 + 23) + 32, *word = &inverse[skipped / 32];
    const uint32_t shift = skipped % 32;
    const uint64_t low = ((uint64_t)word[2] << 32 | word[3]) << shift >> 32;
    const uint64_t high =
        ((uint64_t)word[0] << 32 | word[1]) << shift | (uint64_t)word[2] << shift >> 32;
    return mantissa * high + (mantissa * low >> 32);
}

/* sin(size + quarters * pi/2), by Taylor's series about the nearest multiple of pi/2. */
static float sine(float size, uint32_t quarters) {
    static const float odd[] = {-1.0f / 6, 1.0f / 120, -1.0f / 5040, 1.0f / 362880};
    static const float even[] = {-1.0f / 2, 1.0f / 24, -1.0f / 720, 1.0f / 40320};
    if (arn_float_bits(size) >= ARN_INFINITY_BITS) {
        return arn_bits_float(nan_bits);
    }
    float x = size;
    if (size > 0.785f) {
        const uint64_t turns = turns_in(size) + (UINT64_C(1) << 61);
        /* What is left over, in two pieces, since no FPU of ours converts 64 bits. */
        const int32_t coarse = (int32_t)(turns >> 38 & 0xFFFFFFu) - (1 << 23);
        const int32_t fine = (int32_t)(turns >> 7 & INT32_MAX);
        const int32_t borrow = coarse < 0; /* so that the pieces do not cancel */
        const float rest = (float)(borrow ? fine + INT32_MIN : fine) * 0x1p-31f;
        x = arn_product((float)(coarse + borrow) + rest, 6.28318531f * 0x1p-26f);
        quarters += (uint32_t)(turns >> 62);
    }
    const float square = x * x;
    const float result = quarters % 2 ? 1 + arn_product(square, arn_polynomial(even, 4, square))
                                      : x + arn_product(x * square, arn_polynomial(odd, 4, square));
    return quarters & 2u ? -result : result;
}

float arn_sin(float x) {
    const float result = sine(arn_abs(x), 0);
    return arn_float_bits(x) & sign_bit ? -result : result;
}

float arn_cos(float x) {
    return sine(arn_abs(x), 1);
}

/* ---- In double ---- */

typedef union {
    double value;
    int64_t bits;
} double_bits;

static const double ln_2_high = 0x1.62E42FEEp-1, ln_2_low = 0x1.A39EF35793C76p-33;

double arn_precise_exp(double x) {
    static const double inverse_factorials[] = {1,
                                                1,
                                                1.0 / 2,
                                                1.0 / 6,
                                                1.0 / 24,
                                                1.0 / 120,
                                                1.0 / 720,
                                                1.0 / 5040,
                                                1.0 / 40320,
                                                1.0 / 362880,
                                                1.0 / 3628800,
                                                1.0 / 39916800,
                                                1.0 / 479001600};
    if (x != x) {
        return x;
    }
    x = x < -700 ? -700 : x > 700 ? 700 : x;
    const int32_t n = (int32_t)(arn_precise_product(x, 1.4426950408889634) + (x < 0 ? -0.5 : 0.5));
    const double rest = (x - n * ln_2_high) - arn_precise_product(n, ln_2_low);
    double_bits sum = {0};
    for (unsigned i = 13; i-- > 0;) {
        sum.value = inverse_factorials[i] + arn_precise_product(sum.value, rest);
    }
    sum.bits += n * (INT64_C(1) << 52);
    return sum.value;
}

double arn_precise_ln(double x) {
    static const double terms[] = {2,        2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,
                                   2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19};
    const double_bits least = {0.7071067811865476};
    double_bits near_one = {x};
    const int32_t n = (int32_t)((near_one.bits - least.bits) >> 52);
    near_one.bits -= n * (INT64_C(1) << 52);
    const double s = (near_one.value - 1) / (near_one.value + 1), square = s * s;
    double sum = 0;
    for (unsigned i = 10; i-- > 0;) {
        sum = terms[i] + arn_precise_product(sum, square);
    }
    return n * ln_2_high + (arn_precise_product(s, sum) + arn_precise_product(n, ln_2_low));
}

/* Newton's steps, from the number whose bits are halfway to those of 1. */
double arn_precise_sqrt(double x) {
    const double_bits one = {1};
    double_bits root = {x};
    root.bits = root.bits / 2 + one.bits / 2;
    for (unsigned i = 0; i < 5; i++) {
        root.value = (root.value + x / root.value) / 2;
    }
    return root.value;
}

/* For a finite size above 0, and a y that is not NaN. */
static float positive_power(float base, float y) {
    if (y == 2 || y == 0.5f || y == -1) { /* which need one rounding, and so no double */
        return y == 2 ? base * base : y == 0.5f ? arn_sqrt(base) : 1 / base;
    }
    const double size = (double)base;
    if (arn_abs(y) > 4 || arn_trunc(y) != y) {
        return (float)arn_precise_exp((double)y * arn_precise_ln(size));
    }
    double power = size;
    for (int32_t factors = (int32_t)arn_abs(y); factors > 1; factors--) {
        power *= size;
    }
    return (float)(y < 0 ? 1 / power : power);
}

float arn_pow(float x, float y) {
    const float size = arn_abs(x), infinity = arn_bits_float(ARN_INFINITY_BITS);
    const bool whole = arn_trunc(y) == y, odd = whole && arn_trunc(y / 2) != y / 2;
    float power;
    if (y == 0 || x == 1 || (x == -1 && whole)) {
        power = 1;
    } else if (x != x || y != y || (x < 0 && size != infinity && !whole)) {
        return arn_bits_float(nan_bits);
    } else if (size == 0 || size == infinity) {
        power = (size == 0) == (y < 0) ? infinity : 0;
    } else {
        power = positive_power(size, y);
    }
    return odd ? with_sign_of(x, power) : power;
}

float arn_rounded_exp(float x) {
    return (float)arn_precise_exp((double)x);
}
