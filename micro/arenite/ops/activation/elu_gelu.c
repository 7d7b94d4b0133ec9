/* ELU, and GELU with the option approximate. */
#include "arenite/math/exponential.h"
#include "arenite/ops/elementwise/unary.h"

/* Within 1.5 ulp, since e^x - 1 is never formed from a rounded e^x. */
static float real_elu(float x) {
    if (!(x < 0) || !arn_is_within(x, 87)) {
        return x < 0 ? -1 : x;
    }
    float rest;
    const float power = arn_nearest_power(x, &rest);
    return (power - 1) + arn_product(power, arn_exp_less_one(rest));
}

/* x times the normal distribution's share below x, within 2^-21 |x|. The share beyond |x| is
 * e^(-x^2/2) t P(t), where t = 4 / (4 + |x|), and P interpolates at Chebyshev's points in 0.2..1.
 */
static float real_gelu(float x) {
    static const float terms[] = {0.0997972118f, 0.0984971717f, 0.104052251f,
                                  0.0311268249f, 0.207307352f,  -0.215572162f,
                                  0.30607906f,   -0.158243539f, 0.0269558179f};
    const float t = 4 / (4 + arn_abs(x));
    const float tail = arn_product(arn_exp(-(x * x) / 2), t * arn_polynomial(terms, 9, t));
    return x * (x < 0 ? tail : 1 - tail);
}

/* x (1 + tanh u) / 2 = x / (1 + e^-2u), with u = sqrt(2/pi) (x + 0.044715 x^3), within 2^-22 |x|.
 */
static float real_approximate_gelu(float x) {
    const float small = arn_exp(-1.59576912f * arn_abs(x + arn_product(0.044715f * x * x, x)));
    return x * ((x < 0 ? small : 1) / (1 + small));
}

ARN_BIND_REALS(gelu_invoke, 1, params->approximate ? real_approximate_gelu(x) : real_gelu(x));
ARN_BIND_REALS(elu_invoke, 1, real_elu(x));

/* ---- Prepare ---- */

static float rounded_elu(float x) {
    return x < 0 ? arn_rounded_exp(x) - 1 : x;
}

/* erf z = 2/sqrt(pi) e^(-z^2) (z + z 2z^2/3 + z (2z^2)^2/15 and so on), whose terms never cancel.
 */
static float rounded_gelu(float x) {
    const double z = (double)(x * 0.70710678f), square = z * z;
    if (!(square <= 25)) { /* also for NaN, from a scale so large that its range overflows */
        return x > 0 ? x : 0;
    }
    double sum = 0, term = z;
    for (int32_t odd = 3; sum + term != sum; odd += 2) {
        sum += term;
        term = term * (2 * square) / ARN_DIVISOR((double)odd);
    }
    return 0.5f * x *
           (float)(1 + arn_precise_product(1.1283791670955126 * sum, arn_precise_exp(-square)));
}

static float rounded_approximate_gelu(float x) {
    const float u = 0.79788456f * (x + arn_product(0.044715f * x * x, x));
    return 0.5f * x * (1 + (float)(1 - 2 / (1 + arn_precise_exp(2 * (double)u))));
}

static arn_real_function *chosen_gelu(const arn_setup *setup) {
    return arn_int_option(setup, ARN_OPTION_APPROXIMATE) ? rounded_approximate_gelu : rounded_gelu;
}

ARN_BIND_PREPARE(elu_prepare, arn_prepare_real_unary, ARN_CURVE_TYPES, 20);
ARN_BIND_PREPARE(gelu_prepare, arn_prepare_real_unary, ARN_CURVE_TYPES, 40);
ARN_BIND_PREPARE(elu_table_prepare, arn_prepare_curve_table, rounded_elu);
ARN_BIND_PREPARE(elu_int16_prepare, arn_prepare_curve_segments, rounded_elu);
ARN_BIND_PREPARE(gelu_table_prepare, arn_prepare_curve_table, chosen_gelu(setup));
ARN_BIND_PREPARE(gelu_int16_prepare, arn_prepare_curve_segments, chosen_gelu(setup));

ARN_KERNEL(ELU, reference, 1, elu_prepare, elu_invoke);
ARN_KERNEL(GELU, reference, 1, gelu_prepare, gelu_invoke);
ARN_KERNEL(ELU, reference_table, 1, elu_table_prepare, arn_tabulated_invoke);
ARN_KERNEL(ELU, reference_int16, 1, elu_int16_prepare, arn_segments_invoke);
ARN_KERNEL(GELU, reference_table, 1, gelu_table_prepare, arn_tabulated_invoke);
ARN_KERNEL(GELU, reference_int16, 1, gelu_int16_prepare, arn_segments_invoke);
