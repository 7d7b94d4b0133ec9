/* The `linear` variants of ADD and SUB for int8: (x * a + y * b + c) >> right, with no other
 * rounding.
 *
 * The reference rounds four times, but so finely that this only matters to a sum that is very near
 * a tie. There are just 65,536 pairs of inputs, so prepare looks for constants that are right for
 * all of them, and nearly always finds some. `scaled` takes the other nodes. */
#include "arenite/ops/elementwise/add_sub_mul.h"
#include "arenite/ops/elementwise/scaling.h"

typedef struct {
    int32_t factors[2], offset, right;
} linear_form;

typedef struct {
    arn_clamped_runs node;
    linear_form form;
} linear_params;

ARN_HOT static void linear_run(const void *block, const arn_run *run) {
    const linear_form form = ((const linear_params *)block)->form;
    ARN_EACH_STEP(*run, int8_t, int8_t, int8_t, 8,
                  (y * form.factors[1] + (x * form.factors[0] + form.offset)) >> form.right);
}

ARN_BIND_INVOKE(linear_invoke, arn_combine_int8, arn_invoke_one_run, linear_run);
ARN_BIND_INVOKE(linear_broadcast_invoke, arn_combine_int8, arn_invoke_runs, linear_run);

/* ---- Prepare ---- */

enum {
    LINEAR_MOST_RIGHT = 24,
    /* How far the offset may move, which is more than the factors' errors come to. */
    LINEAR_LEEWAY = 512
};

typedef struct {
    arn_arithmetic_params node;
    int32_t sign; /* of input 1 */
} linear_target;

static int64_t reference_sum(const linear_target *target, int32_t x, int32_t y) {
    const arn_arithmetic_params *node = &target->node;
    const int32_t sum = arn_byte_addend(node, 0, x) + target->sign * arn_byte_addend(node, 1, y);
    return arn_clamp(arn_rescale(sum, node->multipliers[2]) + node->zero_points[2],
                     node->activation.least, node->activation.most);
}

/* Moves the offset so that every pair gives the reference's result, if that can be done. A pair
 * that is further from a step than both formulas can be from the true sum is right without a look.
 */
static bool fit_linear_offset(const linear_target *target, linear_form *form) {
    const arn_activation range = target->node.activation;
    const int64_t unit = INT64_C(1) << form->right;
    const int64_t doubt = 2 * LINEAR_LEEWAY + (4 * unit >> -target->node.multipliers[2].shift);
    int64_t low = -LINEAR_LEEWAY, high = LINEAR_LEEWAY;
    for (int32_t x = INT8_MIN; x <= INT8_MAX && low <= high; x++) {
        int64_t sum =
            form->offset + (int64_t)x * form->factors[0] + (int64_t)INT8_MIN * form->factors[1];
        for (int32_t y = INT8_MIN; y <= INT8_MAX; y++, sum += form->factors[1]) {
            if (((sum + doubt) & (unit - 1)) <= 2 * doubt) {
                const int64_t wanted = reference_sum(target, x, y), gap = wanted * unit - sum;
                low = wanted > range.least && gap > low ? gap : low;
                high = wanted < range.most && gap + unit - 1 < high ? gap + unit - 1 : high;
            }
        }
    }
    if (low > high) {
        return false;
    }
    form->offset += (int32_t)low;
    return true;
}

static int32_t nearest_whole(double real) {
    return (int32_t)(real < 0 ? real - 0.5 : real + 0.5);
}

static bool fit_linear_form(const linear_target *target, const double ratios[2],
                            linear_form *form) {
    const int32_t *zeros = target->node.zero_points;
    const double centre = zeros[2] + 0.5 - ratios[0] * zeros[0] - ratios[1] * zeros[1];
    const double size =
        128 * (ratios[0] + ratios[1] * target->sign) + (centre < 0 ? -centre : centre);
    int32_t right = LINEAR_MOST_RIGHT;
    while (right > 0 && size * (1 << right) > INT32_MAX - 4 * LINEAR_LEEWAY) {
        right--;
    }
    /* Each factor is tried as it rounds, and one to either side. */
    static const int8_t nudges[] = {0, 1, -1};
    for (unsigned i = 0; i < 9 && right > 0; i++) {
        *form = (linear_form){.factors = {nearest_whole(ratios[0] * (1 << right)) + nudges[i % 3],
                                          nearest_whole(ratios[1] * (1 << right)) + nudges[i / 3]},
                              .offset = nearest_whole(centre * (1 << right)),
                              .right = right};
        if (fit_linear_offset(target, form)) {
            return true;
        }
    }
    return false;
}

static double real_of(arn_multiplier multiplier) {
    return multiplier.mantissa / (double)(INT64_C(1) << (31 - multiplier.shift));
}

static arn_status prepare_linear(arn_setup *setup, int32_t sign, bool broadcasts) {
    linear_target target = {.sign = sign};
    const arn_arithmetic_params *node = &target.node;
    linear_params params;
    ARN_TRY(arn_check_clamped_runs(setup, ARN_INT8, false, broadcasts, &target.node, &params.node));
    if (node->multipliers[2].shift >= 0) {
        return ARN_DECLINED;
    }
    const double gain = real_of(node->multipliers[2]) * (1 << ARN_ADD_HEADROOM);
    const double ratios[2] = {gain * real_of(node->multipliers[0]),
                              gain * real_of(node->multipliers[1]) * sign};
    if (!fit_linear_form(&target, ratios, &params.form)) {
        return ARN_DECLINED;
    }
    return arn_save_runs(setup, &params.node.runs, sizeof params, "add_linear");
}

ARN_BIND_PREPARE(add_linear_prepare, prepare_linear, 1, false);
ARN_BIND_PREPARE(add_linear_broadcast_prepare, prepare_linear, 1, true);
ARN_BIND_PREPARE(sub_linear_prepare, prepare_linear, -1, false);
ARN_BIND_PREPARE(sub_linear_broadcast_prepare, prepare_linear, -1, true);

ARN_KERNEL(ADD, linear, 1, add_linear_prepare, linear_invoke);
ARN_KERNEL(ADD, linear_broadcast, 1, add_linear_broadcast_prepare, linear_broadcast_invoke);
ARN_KERNEL(SUB, linear, 1, sub_linear_prepare, linear_invoke);
ARN_KERNEL(SUB, linear_broadcast, 1, sub_linear_broadcast_prepare, linear_broadcast_invoke);
