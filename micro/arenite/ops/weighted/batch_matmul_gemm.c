/* BATCH_MATMUL on the GEMM microkernels, for right matrices that cannot be packed ahead of time.
 *
 * A few columns at a time are copied into a panel, in the microkernel's order, and each tile of the
 * left's rows then meets those. Integers are widened to int16 and lose their zero points on the
 * way. The scratch has the panel, a tile of rows, and then the accumulators. */
#include "arenite/math/elements.h"
#include "arenite/ops/weighted/batch_matmul.h"
#include "arenite/ukernels/gemm_float32.h"
#include "arenite/ukernels/gemm_int16.h"

/* One input, and the element at which its lines start. */
typedef struct {
    const arn_matmul_side *side;
    const void *data;
    uint32_t first;
} matmul_lines;

/* Writes `columns` results in each of the plan's rows. */
typedef void matmul_panel_runner(const arn_matmul_plan *plan, matmul_lines left, matmul_lines right,
                                 uint32_t columns, void *scratch, void *out);

ARN_INLINE arn_status run_matmul_panels(const arn_call *call, uint32_t size,
                                        matmul_panel_runner *run) {
    const arn_matmul_plan *plan = arn_call_params(call);
    matmul_lines left = {&plan->sides[ARN_LEFT_MATRIX], arn_call_input(call, ARN_LEFT_MATRIX), 0};
    matmul_lines right = {&plan->sides[ARN_RIGHT_MATRIX], arn_call_input(call, ARN_RIGHT_MATRIX),
                          0};
    uint8_t *out = arn_call_output(call, 0);
    for (uint32_t top = 0; top < plan->walk.rows; top += plan->rows) {
        left.first = (uint32_t)arn_walk_row(&plan->walk, top, ARN_LEFT_MATRIX);
        right.first = (uint32_t)arn_walk_row(&plan->walk, top, ARN_RIGHT_MATRIX);
        for (uint32_t first = 0, count; first < plan->columns; first += count) {
            count = plan->columns - first < plan->panel_columns ? plan->columns - first
                                                                : plan->panel_columns;
            run(plan, left, right, count, arn_call_scratch(call),
                out + (top * plan->columns + first) * size);
            right.first += count * right.side->line_step;
        }
    }
    return ARN_OK;
}

/* ---- Integers ---- */

/* Four inputs of int8 or int16, which are `step` bytes apart. */
ARN_INLINE void widen_four(const uint8_t *from, size_t step, uint32_t type, int32_t zero,
                           arn_i16 *to) {
    int32_t a = arn_load_int(from, 0, type), b = arn_load_int(from + step, 0, type);
    int32_t c = arn_load_int(from + 2 * step, 0, type), d = arn_load_int(from + 3 * step, 0, type);
    ARN_SETTLE(a, b, c, d);
    to[0] = (int16_t)(a - zero), to[1] = (int16_t)(b - zero);
    to[2] = (int16_t)(c - zero), to[3] = (int16_t)(d - zero);
}

/* The whole blocks of each line, if they are int8 or int16. */
ARN_INLINE void widen_blocks(const matmul_lines *lines, uint32_t type, uint32_t count,
                             uint32_t depth, arn_i16 *pairs) {
    const size_t size = type == ARN_INT16 ? 2 : 1, step = size * lines->side->depth_step;
    const size_t across = size * lines->side->line_step, pair_length = (depth + 7) / 8 * 16;
    const int32_t zero = type == ARN_INT16 ? 0 : lines->side->zero_point;
    const uint8_t *const start = (const uint8_t *)lines->data + size * lines->first;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *from = start + i * across;
        arn_i16 *to = pairs + i / 2 * pair_length + i % 2 * 8;
        for (const arn_i16 *last = to + (depth / 8 - 1) * 16;; to += 16, from += 4 * step) {
            widen_four(from, step, type, zero, to);
            widen_four(from += 4 * step, step, type, zero, to + 4);
            if (to == last) {
                break;
            }
        }
    }
}

/* Copies `count` lines into pairs. If the count is odd, the last is paired with zeros. */
ARN_HOT ARN_ONE_COPY static void widen_lines(const matmul_lines *lines, uint32_t count,
                                             uint32_t depth, arn_i16 *pairs) {
    const arn_matmul_side *side = lines->side;
    const uint32_t padded = (depth + 7) / 8 * 8, done = side->type == ARN_INT4 ? 0 : depth / 8 * 8;
    if (done > 0 && side->type == ARN_INT8) {
        widen_blocks(lines, ARN_INT8, count, depth, pairs);
    } else if (done > 0) {
        widen_blocks(lines, ARN_INT16, count, depth, pairs);
    }
    for (uint32_t i = done == padded ? count : 0; i < count || i % 2 != 0; i++) {
        const uint32_t first = lines->first + i * side->line_step;
        arn_i16 *to = pairs + i / 2 * 2 * padded + i % 2 * 8;
        for (uint32_t k = i < count ? done : 0; k < padded; k++) {
            const int32_t code =
                i < count && k < depth
                    ? arn_load_code(lines->data, first + k * side->depth_step, side->type)
                    : side->zero_point;
            to[k / 8 * 16 + k % 8] = (int16_t)(code - side->zero_point);
        }
    }
}

/* One row, from every other two accumulators. */
ARN_HOT ARN_ONE_COPY static void store_matmul_int8(const arn_matmul_scaling *how, const void *sums,
                                                   uint32_t count, void *row) {
    const arn_matmul_scaling scaling = *how;
    const arn_i32 *accs = sums;
    uint8_t *out = row;
    for (const uint8_t *end = out + (count & ~3u); out != end; out += 4, accs += 8) {
        int32_t a = accs[0], b = accs[1], c = accs[4], d = accs[5];
        ARN_SETTLE(a, b, c, d);
        out[0] = arn_matmul_result_int8(&scaling, a);
        out[1] = arn_matmul_result_int8(&scaling, b);
        out[2] = arn_matmul_result_int8(&scaling, c);
        out[3] = arn_matmul_result_int8(&scaling, d);
    }
    for (uint32_t i = 0; i < count % 4; i++) {
        out[i] = arn_matmul_result_int8(&scaling, accs[i / 2 * 4 + i % 2]);
    }
}

ARN_HOT ARN_ONE_COPY static void store_matmul_int16(const arn_matmul_scaling *how, const void *sums,
                                                    uint32_t count, void *row) {
    const arn_matmul_scaling scaling = *how;
    const arn_i64 *accs = sums;
    arn_i16 *out = row;
    for (const arn_i16 *end = out + (count & ~1u); out != end; out += 2, accs += 4) {
        out[0] = arn_matmul_result_int16(&scaling, accs[0]);
        out[1] = arn_matmul_result_int16(&scaling, accs[1]);
    }
    if (count % 2 != 0) {
        *out = arn_matmul_result_int16(&scaling, *accs);
    }
}

/* `size` is that of a result, and an accumulator has four times as many bytes. */
ARN_INLINE void run_integer_panel(const arn_matmul_plan *plan, matmul_lines left,
                                  matmul_lines right, uint32_t columns, arn_i16 *panel,
                                  uint8_t *out, uint32_t size) {
    const uint32_t blocks = (plan->depth + 7) / 8, pairs = (columns + 1) / 2;
    arn_i16 *rows = panel + 16 * blocks * pairs;
    uint8_t *accs = (uint8_t *)(rows + 16 * blocks);
    widen_lines(&right, columns, plan->depth, panel);
    for (uint32_t row = 0; row < plan->rows; row++) {
        if (row % 2 == 0) {
            widen_lines(&left, row + 1 < plan->rows ? 2 : 1, plan->depth, rows);
            left.first += 2 * left.side->line_step;
            (size == 1 ? arn_matmul_int32 : arn_matmul_int64)(rows, panel, blocks, pairs, accs);
        }
        (size == 1 ? store_matmul_int8 : store_matmul_int16)(
            &plan->scaling, accs + row % 2 * 8 * size, columns, out + row * plan->columns * size);
    }
}

ARN_HOT static void run_int8_panel(const arn_matmul_plan *plan, matmul_lines left,
                                   matmul_lines right, uint32_t columns, void *scratch, void *out) {
    run_integer_panel(plan, left, right, columns, scratch, out, 1);
}

ARN_HOT static void run_int16_panel(const arn_matmul_plan *plan, matmul_lines left,
                                    matmul_lines right, uint32_t columns, void *scratch,
                                    void *out) {
    run_integer_panel(plan, left, right, columns, scratch, out, 2);
}

/* ---- Floats ---- */

/* Copies a line to places that are `apart`, and pads it with a zero to an even length. */
ARN_HOT ARN_ONE_COPY static void copy_real_line(const matmul_lines *lines, uint32_t line,
                                                uint32_t depth, uint32_t apart, arn_f32 *to) {
    const uint32_t step = lines->side->depth_step;
    uint32_t at = lines->first + line * lines->side->line_step, k = 0;
    if (lines->side->type == ARN_FLOAT32) {
        const arn_word *from = lines->data;
        arn_word *words = (void *)to;
        for (; k + 2 <= depth; k += 2, at += 2 * step) {
            const uint32_t one = from[at], other = from[at + step];
            words[k * apart] = one;
            words[(k + 1) * apart] = other;
        }
    }
    for (; k < depth; k++, at += step) {
        to[k * apart] = lines->side->type == ARN_FLOAT16 ? arn_load_half(lines->data, at)
                                                         : ((const arn_f32 *)lines->data)[at];
    }
    if (k % 2 != 0) {
        to[k * apart] = 0;
    }
}

static bool has_whole_rows(const arn_matmul_plan *plan) {
    const arn_matmul_side *left = &plan->sides[ARN_LEFT_MATRIX];
    return left->depth_step == 1 && left->line_step == plan->depth && plan->depth % 2 == 0;
}

ARN_HOT static void run_float32_panel(const arn_matmul_plan *plan, matmul_lines left,
                                      matmul_lines right, uint32_t columns, void *scratch,
                                      void *out) {
    static const float no_biases[4] = {0, 0, 0, 0};
    const uint32_t depth = (plan->depth + 1) / 2 * 2;
    arn_f32 *panel = scratch, *copies = panel + (columns + 3) / 4 * 4 * depth;
    for (uint32_t i = 0; i < columns || i % 4 != 0; i++) { /* the last column fills its tile */
        copy_real_line(&right, i < columns ? i : columns - 1, plan->depth, 4,
                       panel + i / 4 * 4 * depth + i % 4);
    }
    const float infinity = arn_bits_float(ARN_INFINITY_BITS);
    arn_float32_store store = {-infinity, infinity, plan->columns, 0, no_biases};
    for (uint32_t row = 0, count; row < plan->rows; row += count) {
        count = plan->rows - row < ARN_FLOAT32_ROWS ? 1 : ARN_FLOAT32_ROWS;
        const arn_f32 *rows = copies;
        if (has_whole_rows(plan)) {
            rows = (const arn_f32 *)left.data + left.first + row * depth;
        }
        for (uint32_t i = 0; i < count && rows == copies; i++) {
            copy_real_line(&left, row + i, plan->depth, 1, copies + i * depth);
        }
        for (uint32_t first = 0; first < columns; first += 4) {
            arn_f32 accs[4 * ARN_FLOAT32_ROWS];
            (count == 1 ? arn_gemm_float32_row : arn_gemm_float32)(rows, panel + first * depth,
                                                                   depth, accs);
            store.columns = columns - first;
            arn_store_float32(&store, accs, count, (arn_f32 *)out + row * plan->columns + first);
        }
    }
}

ARN_BIND_INVOKE(matmul_gemm_int8_invoke, run_matmul_panels, 1, run_int8_panel);
ARN_BIND_INVOKE(matmul_gemm_int16_invoke, run_matmul_panels, 2, run_int16_panel);
ARN_BIND_INVOKE(matmul_gemm_float32_invoke, run_matmul_panels, 4, run_float32_panel);

/* ---- Prepare ---- */

enum {
    MATMUL_PANEL_BYTES = 2048, /* unless the fewest columns take more */
    FEWEST_PANEL_COLUMNS = 4,
    MOST_PANEL_COLUMNS = 32
};

static arn_status prepare_matmul_gemm(arn_setup *setup, uint32_t type) {
    arn_matmul_plan plan;
    ARN_TRY(arn_plan_matmul(setup, &plan));
    const bool real = type == ARN_FLOAT32;
    const uint32_t tile = real ? 4 : 2,
                   depth = real ? (plan.depth + 1) / 2 * 2 : (plan.depth + 7) / 8 * 8;
    const uint32_t line_bytes = (real ? 4 : 2) * depth,
                   columns = (plan.columns + tile - 1) / tile * tile;
    const bool wasteful =
        real && arn_may_lack_fpu(setup) && (depth != plan.depth || columns != plan.columns);
    if (plan.sides[ARN_LEFT_MATRIX].type != type || wasteful) {
        return ARN_DECLINED;
    }
    const uint32_t most = (uint32_t)arn_clamp(MATMUL_PANEL_BYTES / line_bytes / tile * tile,
                                              FEWEST_PANEL_COLUMNS, MOST_PANEL_COLUMNS);
    const bool copies_rows = !real || !has_whole_rows(&plan);
    plan.panel_columns = real && !copies_rows ? tile : columns < most ? columns : most;
    setup->scratch_bytes = (plan.panel_columns + (copies_rows ? tile : 0)) * line_bytes +
                           (real ? 0 : 8 * arn_type_bytes(type) * plan.panel_columns);

    const uint64_t products = plan.walk.rows / plan.rows, tiles = columns / tile;
    const uint64_t panels = products * ((columns + plan.panel_columns - 1) / plan.panel_columns);
    const uint32_t right_type = plan.sides[ARN_RIGHT_MATRIX].type,
                   row_tiles = (plan.rows + tile - 1) / tile;
    const bool small = right_type == ARN_INT4 || right_type == ARN_FLOAT16;
    arn_count_loop(setup, small ? "matmul_small_line" : "matmul_line", products * columns, depth);
    arn_count_loop(setup, "matmul_line", copies_rows ? panels * plan.rows : 0, depth);
    arn_count_matmul_reads(setup, &plan, 1, 1);
    if (real) {
        arn_count_loop(setup, "gemm_float32", products * tiles * (plan.rows / tile), depth);
        arn_count_loop(setup, "gemm_float32_row", products * tiles * (plan.rows % tile), depth);
    } else {
        arn_count_loop(setup, "matmul_rows", panels * row_tiles, 0);
        arn_count_loop(setup, type == ARN_INT8 ? "matmul_int32" : "matmul_int64",
                       products * tiles * row_tiles, depth);
    }
    return arn_save_params(setup, &plan, sizeof plan);
}

ARN_BIND_PREPARE(matmul_gemm_int8_prepare, prepare_matmul_gemm, ARN_INT8);
ARN_BIND_PREPARE(matmul_gemm_int16_prepare, prepare_matmul_gemm, ARN_INT16);
ARN_BIND_PREPARE(matmul_gemm_float32_prepare, prepare_matmul_gemm, ARN_FLOAT32);

ARN_KERNEL(BATCH_MATMUL, gemm, 1, matmul_gemm_int8_prepare, matmul_gemm_int8_invoke);
ARN_KERNEL(BATCH_MATMUL, gemm_int16, 1, matmul_gemm_int16_prepare, matmul_gemm_int16_invoke);
ARN_KERNEL(BATCH_MATMUL, gemm_float32, 1, matmul_gemm_float32_prepare, matmul_gemm_float32_invoke);
