/* The six comparisons, LOGICAL_AND and LOGICAL_OR, which all broadcast, and LOGICAL_NOT. */
#include "arenite/math/elements.h"
#include "arenite/ops/elementwise/broadcasting.h"
#include "arenite/ops/elementwise/scaling.h"

/* ---- reference ---- */

/* How a pair of elements turns out. An operator is the set of outcomes that make it true. */
enum {
    BELOW = 1,
    EQUALS = 2,
    ABOVE = 4,
    UNORDERED = 8, /* a NaN, or strings that differ */
    BOTH_TRUE = 16 /* two true bools, which have this in place of EQUALS */
};

static int64_t compared_integer(const arn_comparison_params *params, const void *data,
                                unsigned side, uint32_t index) {
    if (params->type == ARN_INT64) {
        return ((const arn_i64 *)data)[index];
    }
    if (params->type == ARN_BOOL) {
        return ((const uint8_t *)data)[index] != 0;
    }
    const int64_t value = arn_load_int(data, index, params->type);
    return params->quantized
               ? arn_rescale((value - params->zero_points[side]) * 256, params->scales[side])
               : value;
}

static bool same_text(const arn_model *model, arn_string a, arn_string b) {
    uint32_t same = 0;
    while (a.length == b.length && same < a.length &&
           arn_text(model, a)[same] == arn_text(model, b)[same]) {
        same++;
    }
    return a.length == b.length && same == a.length;
}

static unsigned outcome(const arn_call *call, const arn_comparison_params *params, uint32_t i,
                        uint32_t j) {
    const void *a = arn_call_input(call, 0), *b = arn_call_input(call, 1);
    if (params->type == ARN_STRING) {
        return same_text(call->model, ((const arn_string *)a)[i], ((const arn_string *)b)[j])
                   ? EQUALS
                   : UNORDERED;
    }
    if (params->type == ARN_FLOAT32) {
        const float x = ((const arn_f32 *)a)[i], y = ((const arn_f32 *)b)[j];
        return x < y ? BELOW : x > y ? ABOVE : x == y ? EQUALS : UNORDERED;
    }
    const int64_t x = compared_integer(params, a, 0, i), y = compared_integer(params, b, 1, j);
    return x < y ? BELOW : x > y ? ABOVE : params->type == ARN_BOOL && x ? BOTH_TRUE : EQUALS;
}

static arn_status compare(const arn_call *call, unsigned true_for) {
    const arn_comparison_params *params = arn_call_params(call);
    uint8_t *out = arn_call_output(call, 0);
    ARN_FOR_EACH(&params->walk, k, i, j) {
        out[k] = (outcome(call, params, i, j) & true_for) != 0;
    }
    return ARN_OK;
}

ARN_BIND_INVOKE(equal_invoke, compare, EQUALS | BOTH_TRUE);
ARN_BIND_INVOKE(not_equal_invoke, compare, BELOW | ABOVE | UNORDERED);
ARN_BIND_INVOKE(less_invoke, compare, BELOW);
ARN_BIND_INVOKE(less_equal_invoke, compare, BELOW | EQUALS);
ARN_BIND_INVOKE(greater_invoke, compare, ABOVE);
ARN_BIND_INVOKE(greater_equal_invoke, compare, ABOVE | EQUALS);
ARN_BIND_INVOKE(and_invoke, compare, BOTH_TRUE);
ARN_BIND_INVOKE(or_invoke, compare, BELOW | ABOVE | BOTH_TRUE);

static arn_status not_invoke(const arn_call *call) {
    const arn_unary_params *params = arn_call_params(call);
    ARN_EACH(arn_whole_run(call, params->count), uint8_t, uint32_t, uint8_t, 4, !x);
    return ARN_OK;
}

/* ---- runs: float32, int32, bool, and quantized values. GREATER is LESS, swapped. ---- */

typedef enum {
    IS_LESS,
    IS_AT_MOST,
    IS_EQUAL,
    IS_UNEQUAL
} relation;

#define RELATED(test, a, b)                                                                        \
    ((test) == IS_LESS      ? (a) < (b)                                                            \
     : (test) == IS_AT_MOST ? (a) <= (b)                                                           \
     : (test) == IS_EQUAL   ? (a) == (b)                                                           \
                            : (a) != (b))

/* Turns a code into steps that can be compared with the other input's. */
typedef struct {
    int32_t factor, bias, multiplier, offset, right, ties;
} common_steps;

typedef struct {
    arn_runs runs;
    uint32_t type;
    common_steps sides[2]; /* only for quantized values */
} compare_runs_params;

ARN_INLINE int32_t in_common_steps(const common_steps *side, int32_t code) {
    const int32_t raised = code * side->factor + side->bias;
    return arn_add_high_product(side->offset + (raised >> 31 & side->ties), raised,
                                side->multiplier) >>
           side->right;
}

ARN_INLINE void compare_run(const compare_runs_params *params, const arn_run *run, relation test) {
    if (params->type == ARN_FLOAT32) {
        ARN_EACH(*run, arn_f32, float, uint8_t, 4, RELATED(test, x, y));
    } else if (params->type == ARN_INT32) {
        ARN_EACH(*run, arn_i32, int32_t, uint8_t, 4, RELATED(test, x, y));
    } else {
        const common_steps a = params->sides[0], b = params->sides[1];
        if (params->type == ARN_INT8) {
            ARN_EACH(*run, int8_t, int32_t, uint8_t, 1,
                     RELATED(test, in_common_steps(&a, x), in_common_steps(&b, y)));
        } else {
            ARN_EACH(*run, arn_i16, int32_t, uint8_t, 1,
                     RELATED(test, in_common_steps(&a, x), in_common_steps(&b, y)));
        }
    }
}

static void less_run(const void *params, const arn_run *run) {
    compare_run(params, run, IS_LESS);
}

static void at_most_run(const void *params, const arn_run *run) {
    compare_run(params, run, IS_AT_MOST);
}

static void equal_run(const void *params, const arn_run *run) {
    compare_run(params, run, IS_EQUAL);
}

static void unequal_run(const void *params, const arn_run *run) {
    compare_run(params, run, IS_UNEQUAL);
}

ARN_BIND_INVOKE(less_runs_invoke, arn_invoke_runs, less_run);
ARN_BIND_INVOKE(at_most_runs_invoke, arn_invoke_runs, at_most_run);
ARN_BIND_INVOKE(equal_runs_invoke, arn_invoke_runs, equal_run);
ARN_BIND_INVOKE(unequal_runs_invoke, arn_invoke_runs, unequal_run);

ARN_INLINE void combine_bools(const arn_run *run, bool both) {
    ARN_EACH(*run, uint8_t, uint32_t, uint8_t, 4, (both ? x * y : x | y) != 0);
}

ARN_BIND_RUNS(and_runs_invoke, combine_bools, true);
ARN_BIND_RUNS(or_runs_invoke, combine_bools, false);

/* ---- Prepare ---- */

/* Quantized values are compared in steps of 1/256, as LiteRT compares them. It orders int16 by the
 * stored values instead, which is right only for equal scales. So there the step is 1/256 of the
 * larger scale, which agrees with it wherever it is right. */
static arn_status check_comparison_scales(arn_setup *setup, bool ordering,
                                          arn_comparison_params *params) {
    const arn_tensor *inputs = setup->inputs;
    ARN_TRY(arn_require_quantized(setup, &inputs[0]));
    ARN_TRY(arn_require_quantized(setup, &inputs[1]));
    const float a = inputs[0].scales[0], b = inputs[1].scales[0], larger = a > b ? a : b;
    const double unit = ordering && params->type == ARN_INT16 ? (double)larger : 1;
    for (unsigned i = 0; i < 2; i++) {
        params->zero_points[i] = (int32_t)inputs[i].zero_points[0];
        params->scales[i] = arn_multiplier_of((double)inputs[i].scales[0] / unit);
        if (params->scales[i].shift > ARN_MAX_SHIFT) {
            return arn_refuse(setup, ARN_BAD_SCALE, &inputs[i], -1,
                              arn_float_bits(inputs[i].scales[0]), 0);
        }
    }
    return ARN_OK;
}

static arn_status check_comparison(arn_setup *setup, uint32_t types, bool ordering,
                                   arn_comparison_params *params) {
    ARN_TRY(arn_require_operands(setup, 2, 0, 1));
    const arn_tensor *inputs = setup->inputs;
    ARN_TRY(arn_require_type(setup, &inputs[0], types));
    ARN_TRY(arn_require_same_type(setup, &inputs[1], &inputs[0]));
    ARN_TRY(arn_require_type(setup, &setup->outputs[0], ARN_TYPE_BIT(ARN_BOOL)));
    *params = (arn_comparison_params){.type = inputs[0].type};
    params->quantized = arn_type_bytes(params->type) <= 2 &&
                        (arn_is_quantized(&inputs[0]) || arn_is_quantized(&inputs[1]));
    setup->traits = ARN_ELEMENTWISE;
    if (params->quantized) {
        ARN_TRY(check_comparison_scales(setup, ordering, params));
        setup->traits |= ARN_SAME_AS_INT8 | ARN_FASTER_AS_INT8;
    }
    return arn_broadcast(setup, &params->walk);
}

static arn_status prepare_comparison(arn_setup *setup, uint32_t types, bool ordering) {
    arn_comparison_params params;
    ARN_TRY(check_comparison(setup, types, ordering, &params));
    return arn_save_params(setup, &params, sizeof params);
}

arn_status arn_ordering_prepare(arn_setup *setup) {
    return prepare_comparison(setup, ARN_NUMBER_TYPES, true);
}

arn_status arn_equality_prepare(arn_setup *setup) {
    return prepare_comparison(
        setup, ARN_NUMBER_TYPES | ARN_TYPE_BIT(ARN_BOOL) | ARN_TYPE_BIT(ARN_STRING), false);
}

arn_status arn_logical_prepare(arn_setup *setup) {
    return prepare_comparison(setup, ARN_TYPE_BIT(ARN_BOOL), false);
}

arn_status arn_logical_not_prepare(arn_setup *setup) {
    const arn_tensor *input = setup->inputs;
    ARN_TRY(arn_require_one_input(setup, ARN_TYPE_BIT(ARN_BOOL), ARN_TYPE_BIT(ARN_BOOL)));
    ARN_TRY(arn_require_same_type(setup, &setup->outputs[0], input));
    ARN_TRY(arn_map_elements(setup));
    const arn_unary_params params = {.count = arn_element_count(input), .type = ARN_BOOL};
    return arn_save_params(setup, &params, sizeof params);
}

static bool fit_common_steps(const arn_comparison_params *checked, const arn_tensor *input,
                             unsigned side, common_steps *steps) {
    /* Plain integers are compared as they are, which is as if their scale were 1. */
    const arn_multiplier multiplier =
        checked->quantized ? checked->scales[side] : arn_multiplier_of(1);
    const int64_t size = 256 * (checked->quantized ? arn_most_steps(input) : 32768);
    arn_scaling found;
    if (!arn_fit_scaling(&found, multiplier, -size, size, 0)) {
        return false;
    }
    *steps = (common_steps){.factor = 256 * found.factor,
                            .bias = -checked->zero_points[side] * 256 * found.factor,
                            .multiplier = found.multiplier,
                            .offset = found.offset,
                            .right = found.right,
                            .ties = found.ties};
    return true;
}

static arn_status prepare_compare_runs(arn_setup *setup, bool ordering, bool swapped) {
    arn_comparison_params checked;
    ARN_TRY(arn_require_operands(setup, 2, 0, 1));
    ARN_TRY(arn_require_kernel_type(setup, ARN_F32 | ARN_I32 | ARN_I8 | ARN_I16, ARN_EVERY_TYPE));
    ARN_TRY(check_comparison(setup, ARN_NUMBER_TYPES, ordering, &checked));
    compare_runs_params params = {.runs.first = swapped, .type = checked.type};
    if (arn_type_bytes(checked.type) == 4) {
        return arn_save_runs(setup, &params.runs, sizeof params - sizeof params.sides,
                             checked.type == ARN_FLOAT32 ? "compare_f32" : "compare_int32");
    }
    for (unsigned side = 0; side < 2; side++) {
        common_steps *steps = &params.sides[swapped ? 1 - side : side];
        if (!fit_common_steps(&checked, &setup->inputs[side], side, steps)) {
            return ARN_DECLINED;
        }
    }
    return arn_save_runs(setup, &params.runs, sizeof params, "compare_steps");
}

ARN_BIND_PREPARE(equal_runs_prepare, prepare_compare_runs, false, false);
ARN_BIND_PREPARE(less_runs_prepare, prepare_compare_runs, true, false);
ARN_BIND_PREPARE(greater_runs_prepare, prepare_compare_runs, true, true);

static arn_status logical_runs_prepare(arn_setup *setup) {
    arn_comparison_params checked;
    ARN_TRY(check_comparison(setup, ARN_TYPE_BIT(ARN_BOOL), false, &checked));
    arn_runs runs = {.first = 0};
    return arn_save_runs(setup, &runs, sizeof runs, "logic");
}

ARN_KERNEL(EQUAL, reference, 1, arn_equality_prepare, equal_invoke);
ARN_KERNEL(NOT_EQUAL, reference, 1, arn_equality_prepare, not_equal_invoke);
ARN_KERNEL(LESS, reference, 1, arn_ordering_prepare, less_invoke);
ARN_KERNEL(LESS_EQUAL, reference, 1, arn_ordering_prepare, less_equal_invoke);
ARN_KERNEL(GREATER, reference, 1, arn_ordering_prepare, greater_invoke);
ARN_KERNEL(GREATER_EQUAL, reference, 1, arn_ordering_prepare, greater_equal_invoke);
ARN_KERNEL(LOGICAL_AND, reference, 1, arn_logical_prepare, and_invoke);
ARN_KERNEL(LOGICAL_OR, reference, 1, arn_logical_prepare, or_invoke);
ARN_KERNEL(LOGICAL_NOT, reference, 1, arn_logical_not_prepare, not_invoke);
ARN_KERNEL(EQUAL, runs, 1, equal_runs_prepare, equal_runs_invoke);
ARN_KERNEL(NOT_EQUAL, runs, 1, equal_runs_prepare, unequal_runs_invoke);
ARN_KERNEL(LESS, runs, 1, less_runs_prepare, less_runs_invoke);
ARN_KERNEL(LESS_EQUAL, runs, 1, less_runs_prepare, at_most_runs_invoke);
ARN_KERNEL(GREATER, runs, 1, greater_runs_prepare, less_runs_invoke);
ARN_KERNEL(GREATER_EQUAL, runs, 1, greater_runs_prepare, at_most_runs_invoke);
ARN_KERNEL(LOGICAL_AND, runs, 1, logical_runs_prepare, and_runs_invoke);
ARN_KERNEL(LOGICAL_OR, runs, 1, logical_runs_prepare, or_runs_invoke);
