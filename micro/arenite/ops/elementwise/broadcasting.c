#include "arenite/ops/elementwise/broadcasting.h"

#include "arenite/ops/elementwise/binary.h"
#include "arenite/ukernels/vectors.h"
#include "arenite/prepare/counts.h"

enum {
    STAGE_BYTES = 384,    /* of the buffer, which the two inputs share if both are staged */
    STAGE_FILL_BYTES = 16 /* a fill writes so many at a time, and so may run past its end */
};

typedef enum {
    IN_PLACE,
    REPEATED_ROW,     /* it has one row for all of a run's */
    REPEATED_ELEMENTS /* it has one element for each row */
} runs_staging;

typedef struct {
    uint32_t advance; /* in bytes, from one run of a line to the next */
    uint16_t buffer;  /* where it is staged */
    uint8_t staging, element_bytes;
} runs_input;

typedef struct {
    uint32_t length, strides[2]; /* in bytes */
} runs_axis;

/* The output is a series of lines, and each line is a series of runs. A run is some whole rows of
 * the innermost axis, or a part of one. */
typedef struct {
    uint32_t line, run, row; /* in elements */
    uint32_t output_bytes;
    runs_input inputs[2];
    runs_axis axes[]; /* that the lines lie along, from the inside out */
} runs_plan;

ARN_INLINE void fill_staged_row(uint8_t *to, const uint8_t *end, const void *element,
                                uint32_t bytes) {
    const uint32_t low = bytes == 1   ? *(const uint8_t *)element * UINT32_C(0x01010101)
                         : bytes == 2 ? (uint16_t)*(const arn_i16 *)element * UINT32_C(0x00010001)
                                      : *(const arn_word *)element;
    const uint32_t high = bytes == 8 ? ((const arn_word *)element)[1] : low;
    do {
        arn_store_word(to, low);
        arn_store_word(to + 4, high);
        arn_store_word(to + 8, low);
        arn_store_word(to + 12, high);
    } while ((to += STAGE_FILL_BYTES) < end);
}

ARN_ONE_COPY static void stage_input(const runs_input *input, const uint8_t *from, uint8_t *to,
                                     uint32_t count, uint32_t row) {
    const uint32_t bytes = input->element_bytes, row_bytes = row * bytes;
    const bool whole_rows = input->staging == REPEATED_ROW;
    for (const uint8_t *end = to + count * bytes; to < end; to += row_bytes) {
        if (whole_rows) {
            arn_move(to, from, row_bytes);
        } else {
            fill_staged_row(to, to + row_bytes, from, bytes);
            from += bytes;
        }
    }
}

ARN_ONE_COPY static void follow_plan(const arn_runs *runs, arn_run *run,
                                     arn_run_function *function) {
    const runs_plan *plan = (const void *)((const uint8_t *)runs + runs->plan);
    arn_i64 buffer[(STAGE_BYTES + 2 * STAGE_FILL_BYTES) / sizeof(arn_i64)];
    const uint8_t *const inputs[2] = {run->x, run->y};
    const uint8_t *staged[2] = {NULL, NULL}; /* what the buffer has been filled from */
    const void **const sources[2] = {&run->x, &run->y};
    for (uint32_t line = 0, done = 0; done < runs->count; line++, done += plan->line) {
        uint32_t offsets[2] = {0, 0};
        for (uint32_t axis = 0, rest = line; rest > 0; rest /= plan->axes[axis++].length) {
            offsets[0] += rest % plan->axes[axis].length * plan->axes[axis].strides[0];
            offsets[1] += rest % plan->axes[axis].length * plan->axes[axis].strides[1];
        }
        for (uint32_t left = plan->line; left > 0; left -= run->count) {
            run->count = left < plan->run ? left : plan->run;
            for (unsigned side = 0; side < 2; side++) {
                const runs_input *input = &plan->inputs[side];
                const uint8_t *from = inputs[side] + offsets[side];
                offsets[side] += input->advance;
                if (input->staging == IN_PLACE) {
                    *sources[side] = from;
                } else if (from != staged[side]) { /* no later run from there is longer */
                    uint8_t *to = (uint8_t *)buffer + input->buffer;
                    stage_input(input, from, to, run->count, plan->row);
                    staged[side] = from;
                    *sources[side] = to;
                }
            }
            function(runs, run);
            run->out = (uint8_t *)run->out + run->count * plan->output_bytes;
        }
    }
}

/* For a node that has a plan, this is only where its runs start. */
ARN_INLINE arn_run all_as_one_run(const arn_call *call, const arn_runs *runs) {
    return (arn_run){.x = arn_call_input(call, runs->first),
                     .y = arn_call_input(call, runs->first ^ 1u),
                     .out = arn_call_output(call, 0),
                     .count = runs->count};
}

ARN_ONE_COPY arn_status arn_invoke_one_run(const arn_call *call, arn_run_function *function) {
    const arn_runs *runs = arn_call_params(call);
    const arn_run run = all_as_one_run(call, runs);
    function(runs, &run);
    return ARN_OK;
}

ARN_ONE_COPY arn_status arn_invoke_runs(const arn_call *call, arn_run_function *function) {
    const arn_runs *runs = arn_call_params(call);
    arn_run run = all_as_one_run(call, runs);
    if (runs->plan == 0) {
        function(runs, &run);
    } else {
        follow_plan(runs, &run, function);
    }
    return ARN_OK;
}

ARN_ONE_COPY arn_status arn_invoke_int32_runs(const arn_call *call, arn_run_function *function) {
    const arn_int32_runs params = *(const arn_int32_runs *)arn_call_params(call);
    arn_invoke_runs(call, function);
    if (params.least != INT32_MIN) {
        arn_i32 *out = arn_call_output(call, 0);
        for (const arn_i32 *end = out + params.runs.count; out != end; out++) {
            *out = arn_clamp32(*out, params.least, params.most);
        }
    }
    return ARN_OK;
}

/* ---- Prepare ---- */

enum {
    RUN_AS_STAGED_BYTES = 48 /* starting a run takes about as long as staging so many */
};

/* Joins as many rows as fit, unless copying one more would cost more than the runs that it saves.
 */
static uint32_t rows_in_a_run(const arn_walk *walk, uint32_t capacity, uint32_t element_bytes) {
    const uint64_t row = walk->lengths[0], all = walk->rank > 1 ? walk->lengths[1] : 1;
    const bool copies = walk->strides[0][0] != 0 && walk->strides[1][0] != 0;
    uint32_t rows = 1;
    while (rows < all && (rows + 1) * row <= capacity &&
           (!copies || rows * (rows + 1) * row * element_bytes < all * RUN_AS_STAGED_BYTES)) {
        rows++;
    }
    return rows;
}

/* Fills in all but the axes, and gives the first of the walk's that is outside a line. */
static uint32_t plan_runs(const arn_walk *walk, const uint32_t bytes[2], runs_plan *plan) {
    const uint32_t row = walk->lengths[0], widest = bytes[0] > bytes[1] ? bytes[0] : bytes[1];
    bool repeats[2];
    for (unsigned side = 0; side < 2; side++) {
        repeats[side] =
            walk->strides[side][0] == 0 || (walk->rank > 1 && walk->strides[side][1] == 0);
    }
    const bool shared = repeats[0] && repeats[1];
    const uint32_t capacity = (shared ? STAGE_BYTES / 2 : STAGE_BYTES) / widest;
    const bool fills = walk->strides[0][0] == 0 || walk->strides[1][0] == 0;
    const uint32_t outer = walk->rank == 1 || (fills && row > capacity) ? 1 : 2;
    const uint32_t rows = rows_in_a_run(walk, capacity, widest);
    plan->row = fills && row > capacity ? capacity : row;
    plan->run = rows * plan->row;
    plan->line = outer == 2 ? row * walk->lengths[1] : row;
    for (unsigned side = 0; side < 2; side++) {
        const uint32_t stride = (uint32_t)walk->strides[side][outer - 1];
        plan->inputs[side] = (runs_input){
            .advance = (outer == 2 ? rows : plan->run) * stride * bytes[side],
            .buffer = shared && side == 1 ? STAGE_BYTES / 2 + STAGE_FILL_BYTES : 0,
            .staging = walk->strides[side][0] == 0 ? REPEATED_ELEMENTS
                       : repeats[side] && rows > 1 ? REPEATED_ROW
                                                   : IN_PLACE,
            .element_bytes = (uint8_t)bytes[side],
        };
    }
    return outer;
}

static void count_plan(arn_setup *setup, const runs_plan *plan, uint32_t count, const char *loop) {
    const uint32_t lines = count / plan->line, runs = lines * ((plan->line - 1) / plan->run + 1);
    arn_count_loop(setup, loop, runs, (count + runs / 2) / runs);
    arn_count_loop(setup, "broadcast_line", lines, runs / lines);
    for (unsigned side = 0; side < 2; side++) {
        const runs_input *input = &plan->inputs[side];
        if (input->staging != IN_PLACE) {
            const uint32_t elements = input->advance != 0 ? count : lines * plan->run;
            arn_count_loop(setup, input->staging == REPEATED_ROW ? "stage_row" : "stage_element",
                           elements / plan->row, plan->row * input->element_bytes);
        }
    }
}

bool arn_broadcasts(const arn_setup *setup) {
    const uint32_t count = arn_element_count(&setup->outputs[0]);
    return count > 0 && (arn_element_count(&setup->inputs[0]) != count ||
                         arn_element_count(&setup->inputs[1]) != count);
}

static arn_status save_plan(arn_setup *setup, arn_runs *runs, size_t bytes, const char *loop) {
    const arn_tensor *x = &setup->inputs[runs->first], *y = &setup->inputs[!runs->first];
    const arn_walk walk = arn_broadcast_walk(&setup->outputs[0], x, y);
    const uint32_t sizes[2] = {arn_type_bytes(x->type), arn_type_bytes(y->type)};
    runs_plan plan = {.output_bytes = arn_type_bytes(setup->outputs[0].type)};
    const uint32_t outer = plan_runs(&walk, sizes, &plan), rank = walk.rank - outer;
    if (loop != NULL) {
        count_plan(setup, &plan, runs->count, loop);
    }
    runs->plan = (uint16_t)bytes;
    uint8_t *block = arn_reserve_params(setup, bytes + sizeof plan + rank * sizeof(runs_axis));
    if (block != NULL) {
        runs_plan *saved = (void *)(block + bytes);
        arn_copy(block, runs, bytes);
        *saved = plan;
        for (uint32_t axis = outer; axis < walk.rank; axis++) {
            saved->axes[axis - outer] = (runs_axis){walk.lengths[axis],
                                                    {(uint32_t)walk.strides[0][axis] * sizes[0],
                                                     (uint32_t)walk.strides[1][axis] * sizes[1]}};
        }
    }
    return ARN_OK;
}

arn_status arn_save_runs(arn_setup *setup, arn_runs *runs, size_t bytes, const char *loop) {
    ARN_TRY(arn_broadcast_shape(setup, setup->inputs, 2));
    setup->traits |= ARN_ELEMENTWISE;
    runs->count = arn_element_count(&setup->outputs[0]);
    if (arn_element_count(&setup->inputs[0]) == runs->count) {
        arn_allow_overlap(setup, 0);
    }
    if (arn_broadcasts(setup)) {
        return save_plan(setup, runs, bytes, loop);
    }
    if (loop != NULL) {
        arn_count_loop(setup, loop, 1, runs->count);
    }
    return arn_save_params(setup, runs, bytes);
}

arn_status arn_save_int32_runs(arn_setup *setup, arn_activation activation, const char *loop) {
    const uint32_t y_count = setup->inputs[0].bytes > 0 ? arn_element_count(&setup->inputs[1]) : 0;
    arn_int32_runs params = {.y_count = y_count,
                             .least = (int32_t)arn_activate_integer(INT32_MIN, activation),
                             .most = (int32_t)arn_activate_integer(INT32_MAX, activation)};
    ARN_TRY(arn_save_runs(setup, &params.runs, sizeof params, loop));
    if (loop != NULL) {
        arn_count_loop(setup, "clamp_int32", params.least != INT32_MIN, params.runs.count);
    }
    return ARN_OK;
}

arn_status arn_prepare_runs(arn_setup *setup, uint32_t own, uint32_t all) {
    arn_arithmetic_params checked;
    ARN_TRY(arn_start_binary(setup, own, all, &checked));
    arn_runs runs = {.first = 0};
    return arn_save_runs(setup, &runs, sizeof runs, NULL);
}
