/* ARG_MAX and ARG_MIN: the inputs are the values and one axis, which the output lacks. If
 * several values are equal, the lowest index wins. */
#include "arenite/ops/reduce/reduce.h"
#include "arenite/prepare/counts.h"
#include "arenite/ukernels/pooling.h"

typedef struct {
    uint32_t outer, length, inner; /* the input, around the axis */
    uint32_t type, index_type;
} arg_params;

/* The index of the extreme among `length` values that are `step` elements apart. */
ARN_INLINE uint32_t extreme_real_index(const arn_f32 *in, uint32_t length, uint32_t step,
                                       bool greatest) {
    float best = *in;
    uint32_t found = 0;
    for (uint32_t i = 1; i < length; i++) {
        const float value = in[i * step];
        if (ARN_RARELY(greatest ? value > best : value < best)) {
            best = value;
            found = i;
        }
    }
    return found;
}

/* It goes backwards, which needs no test for the end. */
ARN_INLINE uint32_t extreme_integer_index(const void *in, uint32_t first, uint32_t length,
                                          uint32_t step, uint32_t type, bool greatest) {
    uint32_t found = length - 1;
    int32_t best = arn_load_int(in, first + found * step, type);
    for (uint32_t i = found; i-- > 0;) {
        const int32_t value = arn_load_int(in, first + i * step, type);
        if (greatest ? value >= best : value <= best) {
            best = value;
            found = i;
        }
    }
    return found;
}

ARN_INLINE void find_extremes_of(const arn_call *call, uint32_t type, bool greatest) {
    const arg_params params = *(const arg_params *)arn_call_params(call);
    const uint32_t length = params.length, inner = params.inner;
    const void *in = arn_call_input(call, 0);
    void *out = arn_call_output(call, 0);
    for (uint32_t k = 0, first = 0, left = inner; k < params.outer * inner; k++, first++) {
        const uint32_t found =
            type == ARN_FLOAT32
                ? extreme_real_index((const arn_f32 *)in + first, length, inner, greatest)
                : extreme_integer_index(in, first, length, inner, type, greatest);
        arn_store_index(out, k, params.index_type, found);
        if (--left == 0) {
            left = inner;
            first += (length - 1) * inner;
        }
    }
}

ARN_INLINE arn_status find_extremes(const arn_call *call, bool greatest) {
    switch (((const arg_params *)arn_call_params(call))->type) {
    case ARN_FLOAT32:
        find_extremes_of(call, ARN_FLOAT32, greatest);
        break;
    case ARN_INT8:
        find_extremes_of(call, ARN_INT8, greatest);
        break;
    case ARN_UINT8:
        find_extremes_of(call, ARN_UINT8, greatest);
        break;
    case ARN_INT16:
        find_extremes_of(call, ARN_INT16, greatest);
        break;
    default:
        find_extremes_of(call, ARN_INT32, greatest);
    }
    return ARN_OK;
}

ARN_BIND_INVOKE(arg_max_invoke, find_extremes, true);
ARN_BIND_INVOKE(arg_min_invoke, find_extremes, false);

/* ---- s8x4: short rows of bytes ----
 *
 * Each lane keeps its greatest value, and that value's mark, which is 255 less its index. */

typedef struct {
    uint32_t rows, length, index_type;
    uint32_t flip; /* the bits that make the wanted value the greatest int8, in each byte */
} arg_rows_params;

/* With a value above its mark in a half, the greatest half has the first of the greatest values. */
ARN_INLINE uint32_t index_of_best_lane(uint32_t values, uint32_t marks) {
    const uint32_t even = (values << 8 & 0xFF00FF00) | (marks & 0x00FF00FF);
    const uint32_t odd = (values & 0xFF00FF00) | (marks >> 8 & 0x00FF00FF);
    const uint32_t two = arn_greater_lanes(even, odd, 2);
    return ~arn_greater_lanes(two, two >> 16, 2) & 0xFF;
}

ARN_HOT static arn_status arg_s8x4_invoke(const arn_call *call) {
    const arg_rows_params params = *(const arg_rows_params *)arn_call_params(call);
    const uint32_t last = params.length - 4, first_marks = 0xFCFDFEFF;
    const uint32_t last_marks = first_marks - last * 0x01010101;
    const uint8_t *in = arn_call_input(call, 0);
    void *out = arn_call_output(call, 0);
    for (uint32_t k = 0; k < params.rows; k++, in += params.length) {
        uint32_t best = arn_load_word(in + last) ^ params.flip, marks = last_marks;
        /* Backwards, so that of equal values the earliest stays. The last word may overlap. */
        for (uint32_t at = (last + 3) / 4 * 4; at > 0;) {
            at -= 4;
            const uint32_t values = arn_load_word(in + at) ^ params.flip;
            marks = arn_choose_bytes(values, best, first_marks - at * 0x01010101, marks);
            best = arn_greater_lanes(best, values, 1);
        }
        arn_store_index(out, k, params.index_type, index_of_best_lane(best, marks));
    }
    return ARN_OK;
}

/* ---- Prepare ---- */

#define ARG_TYPES (ARN_F32 | ARN_NARROW_TYPES | ARN_I32 | ARN_TYPE_BIT(ARN_BOOL))

static arn_status check_arg(arn_setup *setup, arg_params *params) {
    ARN_TRY(arn_require_operands(setup, 2, 0, 1));
    const arn_tensor *input = &setup->inputs[0];
    arn_tensor *output = &setup->outputs[0];
    ARN_TRY(arn_require_type(setup, input, ARG_TYPES));
    ARN_TRY(arn_require_type(setup, output, ARN_INDEX_TYPES));
    uint32_t axis = 0;
    ARN_TRY(arn_absorb_indices(setup, 0));
    ARN_TRY(arn_read_axis(setup, &setup->inputs[1], input->rank, &axis));
    if (input->dims[axis] == 0) {
        return arn_refuse(setup, ARN_SHAPE_MISMATCH, input, (int32_t)axis, 0, 1);
    }
    int64_t dims[ARN_MAX_RANK] = {0};
    for (uint32_t i = 0; i + 1 < input->rank; i++) {
        dims[i] = input->dims[i < axis ? i : i + 1];
    }
    ARN_TRY(arn_suggest_shape(setup, output, input->rank - 1, dims));
    *params = (arg_params){
        .outer = arn_span_of(input, 0, axis),
        .length = (uint32_t)input->dims[axis],
        .inner = arn_span_of(input, axis + 1, input->rank),
        .type = input->type == ARN_BOOL ? ARN_UINT8 : input->type,
        .index_type = output->type,
    };
    return ARN_OK;
}

static arn_status arg_prepare(arn_setup *setup) {
    arg_params params;
    ARN_TRY(check_arg(setup, &params));
    return arn_save_params(setup, &params, sizeof params);
}

static arn_status prepare_arg_s8x4(arn_setup *setup, bool greatest) {
    arg_params arg = {0};
    ARN_TRY(check_arg(setup, &arg));
    if (arn_type_bytes(arg.type) != 1 || arg.inner != 1 || arg.length < 4 || arg.length > 256) {
        return ARN_DECLINED;
    }
    const uint32_t flip = (arg.type == ARN_UINT8 ? 0x80808080 : 0) ^ (greatest ? 0 : UINT32_MAX);
    const arg_rows_params params = {arg.outer, arg.length, arg.index_type, flip};
    arn_count_loop(setup, "arg_s8x4", arg.outer, (arg.length - 1) / 4);
    return arn_save_params(setup, &params, sizeof params);
}

ARN_BIND_PREPARE(arg_max_s8x4_prepare, prepare_arg_s8x4, true);
ARN_BIND_PREPARE(arg_min_s8x4_prepare, prepare_arg_s8x4, false);

ARN_KERNEL(ARG_MAX, reference, 1, arg_prepare, arg_max_invoke);
ARN_KERNEL(ARG_MIN, reference, 1, arg_prepare, arg_min_invoke);
ARN_KERNEL_FOR(DSP, ARG_MAX, s8x4, 1, arg_max_s8x4_prepare, arg_s8x4_invoke);
ARN_KERNEL_FOR(DSP, ARG_MIN, s8x4, 1, arg_min_s8x4_prepare, arg_s8x4_invoke);
