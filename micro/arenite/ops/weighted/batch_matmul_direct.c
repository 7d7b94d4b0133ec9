/* BATCH_MATMUL with so few rows that a copy of the right matrix would not pay. Each row meets four
 * columns at a time, where they lie. The last four overlap those before them. */
#include "arenite/ops/weighted/batch_matmul.h"
#include "arenite/ukernels/dsp/matmul_words.h"

/* One row of the left matrix, and the columns that it meets. */
typedef struct {
    const arn_matmul_plan *plan;
    const void *row; /* of integers, a copy as int16 without their zero point */
    int32_t start;   /* of the accumulators of int8, which takes off the right's zero point */
    uint32_t across; /* elements from one column to the next */
} direct_row;

typedef void direct_writer(const direct_row *row, const void *columns, void *out);

ARN_HOT ARN_ONE_COPY static void write_direct_int8(const direct_row *row, const void *columns,
                                                   void *out) {
    const arn_matmul_plan *plan = row->plan;
    const size_t down = plan->sides[ARN_RIGHT_MATRIX].depth_step, across = row->across;
    const uint32_t start = (uint32_t)row->start;
    uint32_t accs[4] = {start, start, start, start};
    const uint32_t done = arn_add_byte_columns(row->row, plan->depth, columns, across, down, accs);
    uint32_t a = accs[0], b = accs[1], c = accs[2], d = accs[3];
    const arn_i16 *in = (const arn_i16 *)row->row + done, *end = in + (plan->depth - done);
    for (size_t at = done * down; in != end; in++, at += down) {
        const int8_t *own = (const int8_t *)columns + at;
        a += (uint32_t)(*in * own[0]);
        b += (uint32_t)(*in * own[across]);
        c += (uint32_t)(*in * own[2 * across]);
        d += (uint32_t)(*in * own[3 * across]);
    }
    const arn_matmul_scaling scaling = plan->scaling;
    uint8_t *results = out;
    results[0] = arn_matmul_result_int8(&scaling, (int32_t)a);
    results[1] = arn_matmul_result_int8(&scaling, (int32_t)b);
    results[2] = arn_matmul_result_int8(&scaling, (int32_t)c);
    results[3] = arn_matmul_result_int8(&scaling, (int32_t)d);
}

/* Two columns at a time, for want of registers. */
ARN_HOT ARN_ONE_COPY static void write_direct_int16(const direct_row *row, const void *columns,
                                                    void *out) {
    const arn_matmul_plan *plan = row->plan;
    const size_t down = plan->sides[ARN_RIGHT_MATRIX].depth_step, across = row->across;
    const arn_i16 *in = row->row;
    for (size_t column = 0; column < 4; column += 2) {
        const arn_i16 *one = (const arn_i16 *)columns + column * across, *other = one + across;
        int64_t accs[2] = {0, 0};
        size_t k = arn_add_half_columns(row->row, plan->depth, (const uint8_t *)one, 2 * across,
                                        2 * down, accs);
        for (; k < plan->depth; k++) {
            accs[0] += in[k] * one[k * down];
            accs[1] += in[k] * other[k * down];
        }
        ((arn_i16 *)out)[column] = arn_matmul_result_int16(&plan->scaling, accs[0]);
        ((arn_i16 *)out)[column + 1] = arn_matmul_result_int16(&plan->scaling, accs[1]);
    }
}

ARN_INLINE void add_direct_reals(float accs[4], float input, const arn_f32 *own, size_t across) {
    float a = own[0], b = own[across], c = own[2 * across], d = own[3 * across];
    ARN_SETTLE_REALS(a, b, c, d);
    a = arn_product(input, a), b = arn_product(input, b);
    c = arn_product(input, c), d = arn_product(input, d);
    accs[0] += a, accs[1] += b, accs[2] += c, accs[3] += d;
}

/* One of the two steps is a constant. */
ARN_INLINE void sum_direct_reals(const direct_row *row, const arn_f32 *columns, size_t across,
                                 size_t down, arn_f32 *out) {
    const size_t step = row->plan->sides[ARN_LEFT_MATRIX].depth_step, depth = row->plan->depth;
    const arn_f32 *in = row->row;
    float accs[4] = {0, 0, 0, 0};
    for (size_t k = 0; k + 1 < depth; k += 2) {
        add_direct_reals(accs, in[k * step], columns + k * down, across);
        add_direct_reals(accs, in[(k + 1) * step], columns + (k + 1) * down, across);
    }
    if (depth % 2 != 0) {
        add_direct_reals(accs, in[(depth - 1) * step], columns + (depth - 1) * down, across);
    }
    out[0] = accs[0], out[1] = accs[1], out[2] = accs[2], out[3] = accs[3];
}

ARN_HOT ARN_ONE_COPY static void write_direct_float32(const direct_row *row, const void *columns,
                                                      void *out) {
    if (row->across == 1) {
        sum_direct_reals(row, columns, 1, row->plan->sides[ARN_RIGHT_MATRIX].depth_step, out);
    } else {
        sum_direct_reals(row, columns, row->across, 1, out);
    }
}

ARN_INLINE void copy_direct_row(direct_row *row, uint32_t type, arn_i16 *copy) {
    const arn_matmul_side *sides = row->plan->sides, left = sides[ARN_LEFT_MATRIX];
    const void *codes = row->row;
    int32_t total = 0;
    for (uint32_t k = 0, depth = row->plan->depth; k < depth; k++) {
        const int32_t value = arn_load_int(codes, k * left.depth_step, type) - left.zero_point;
        copy[k] = (int16_t)value;
        total += value;
    }
    row->row = copy;
    row->start = -total * sides[ARN_RIGHT_MATRIX].zero_point;
}

ARN_INLINE arn_status run_direct(const arn_call *call, uint32_t size, direct_writer *write) {
    const arn_matmul_plan *plan = arn_call_params(call);
    const uint8_t *left = arn_call_input(call, ARN_LEFT_MATRIX),
                  *right = arn_call_input(call, ARN_RIGHT_MATRIX);
    const uint32_t columns = plan->columns, across = plan->sides[ARN_RIGHT_MATRIX].line_step;
    uint8_t *out = arn_call_output(call, 0);
    direct_row row = {.plan = plan, .row = NULL, .start = 0, .across = across};
    for (uint32_t i = 0; i < plan->walk.rows; i++, out += columns * size) {
        const uint8_t *matrix =
            right + (uint32_t)arn_walk_row(&plan->walk, i, ARN_RIGHT_MATRIX) * size;
        row.row = left + (uint32_t)arn_walk_row(&plan->walk, i, ARN_LEFT_MATRIX) * size;
        if (size < 4) {
            copy_direct_row(&row, size == 1 ? ARN_INT8 : ARN_INT16, arn_call_scratch(call));
        }
        for (uint32_t first = 0; first < columns; first += 4) {
            const uint32_t column = first + 4 < columns ? first : columns - 4;
            write(&row, matrix + column * across * size, out + column * size);
        }
    }
    return ARN_OK;
}

ARN_BIND_INVOKE(matmul_direct_int8_invoke, run_direct, 1, write_direct_int8);
ARN_BIND_INVOKE(matmul_direct_int16_invoke, run_direct, 2, write_direct_int16);
ARN_BIND_INVOKE(matmul_direct_float32_invoke, run_direct, 4, write_direct_float32);

/* ---- Prepare ---- */

static arn_status prepare_matmul_direct(arn_setup *setup, uint32_t type, const char *loop) {
    arn_matmul_plan plan;
    ARN_TRY(arn_plan_matmul(setup, &plan));
    const arn_matmul_side *right = &plan.sides[ARN_RIGHT_MATRIX];
    const bool wasteful = type == ARN_FLOAT32 && arn_may_lack_fpu(setup) && plan.columns % 4 != 0;
    if (plan.sides[ARN_LEFT_MATRIX].type != type || right->type != type || wasteful ||
        plan.columns < 4) {
        return ARN_DECLINED;
    }
    const bool copies = type != ARN_FLOAT32;
    setup->scratch_bytes = copies ? 2 * plan.depth : 0;
    arn_count_loop(setup, "matmul_direct_row", plan.walk.rows, copies ? plan.depth : 0);
    arn_count_loop(setup, loop, (uint64_t)plan.walk.rows * ((plan.columns + 3) / 4), plan.depth);
    arn_count_matmul_reads(setup, &plan, plan.rows, type == ARN_INT16 ? 2 : 4);
    return arn_save_params(setup, &plan, sizeof plan);
}

ARN_BIND_PREPARE(matmul_direct_int8_prepare, prepare_matmul_direct, ARN_INT8, "matmul_direct_int8");
ARN_BIND_PREPARE(matmul_direct_int16_prepare, prepare_matmul_direct, ARN_INT16,
                 "matmul_direct_int16");
ARN_BIND_PREPARE(matmul_direct_float32_prepare, prepare_matmul_direct, ARN_FLOAT32,
                 "matmul_direct_float32");

ARN_KERNEL(BATCH_MATMUL, direct, 1, matmul_direct_int8_prepare, matmul_direct_int8_invoke);
ARN_KERNEL(BATCH_MATMUL, direct_int16, 1, matmul_direct_int16_prepare, matmul_direct_int16_invoke);
ARN_KERNEL(BATCH_MATMUL, direct_float32, 1, matmul_direct_float32_prepare,
           matmul_direct_float32_invoke);
