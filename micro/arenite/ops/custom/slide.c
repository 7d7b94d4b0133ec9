/* MOVE_ROWS and WINDOW_CLOCK, which no model has: the compiler adds them for --hop.
 *
 * Such a program computes only some rows of each layer at each step. MOVE_ROWS keeps the other rows
 * from earlier steps in a variable, their history, and puts together the rows that the next layers
 * read. WINDOW_CLOCK counts the steps, and ends an invoke until a whole window has arrived. */
#include "arenite/math/walk.h"
#include "arenite/prepare/built_in.h"

/* The inputs of MOVE_ROWS. The last two are constant. A sixth may hold more rows. */
enum {
    ROWS_FRESH,   /* rows that have just been computed, which the first output may overlap */
    ROWS_HISTORY, /* it has a slot for each phase, and steps use these in turn */
    ROWS_CLOCK,   /* needed only if there are several phases */
    ROWS_COUNTS,  /* the phases, and the blocks: a tensor has one for each index before its rows */
    ROWS_MOVES,   /* an array of row_move */
    ROWS_INPUTS
};

enum {
    SHORT_MOVE_BYTES = 48 /* the most that are copied without a call */
};

typedef struct {
    uint32_t phase, steps;
} window_clock;

/* Between two operands, which are numbered with the outputs after the inputs. It is done in each
 * block, and the offsets are from a block's start. */
typedef struct {
    uint32_t source, from, target, to, bytes;
} row_move;

typedef struct {
    uint32_t phases, blocks, count;
    row_move moves[];
} move_rows_params;

/* Most moves are a few words, for which a call would take longer than the copy. */
ARN_INLINE void copy_rows(uint8_t *to, const uint8_t *from, uint32_t bytes) {
    if (bytes > SHORT_MOVE_BYTES || ((uintptr_t)to | (uintptr_t)from | bytes) % 4 != 0) {
        arn_copy(to, from, bytes);
        return;
    }
    for (const uint8_t *end = from + bytes; from != end; from += 4, to += 4) {
        *(arn_word *)(void *)to = *(const arn_word *)(const void *)from;
    }
}

/* For one phase and one block. */
static arn_status move_runs_invoke(const arn_call *call) {
    const move_rows_params *params = arn_call_params(call);
    const uint32_t *operands = &call->operands[ARN_OPERAND_INPUTS];
    const arn_buffer *buffers = call->model->buffers;
    uint8_t *arena = call->model->arena;
    for (const row_move *move = params->moves, *end = move + params->count; move != end; move++) {
        copy_rows(arena + buffers[operands[move->target]].offset + move->to,
                  arena + buffers[operands[move->source]].offset + move->from, move->bytes);
    }
    return ARN_OK;
}

static arn_status move_rows_invoke(const arn_call *call) {
    const move_rows_params *params = arn_call_params(call);
    const uint32_t *operands = &call->operands[ARN_OPERAND_INPUTS];
    const arn_buffer *buffers = call->model->buffers;
    const uint32_t blocks = params->blocks, phases = params->phases;
    const window_clock *clock = arn_call_input(call, ROWS_CLOCK);
    const uint32_t slot = phases > 1 ? clock->phase % phases : 0;
    for (const row_move *move = params->moves, *end = move + params->count; move != end; move++) {
        const uint32_t from_history = move->source == ROWS_HISTORY;
        const uint32_t to_history = move->target == ROWS_HISTORY;
        const uint32_t in_bytes =
            buffers[operands[move->source]].bytes / (from_history ? phases : 1);
        const uint32_t out_bytes =
            buffers[operands[move->target]].bytes / (to_history ? phases : 1);
        const uint8_t *in = arn_buffer_data(call->model, operands[move->source]);
        uint8_t *out = arn_arena_data(call->model, operands[move->target]);
        in += move->from + (from_history ? slot * in_bytes : 0);
        out += move->to + (to_history ? slot * out_bytes : 0);
        for (uint32_t block = 0; block < blocks; block++) {
            arn_copy(out + block * (out_bytes / blocks), in + block * (in_bytes / blocks),
                     move->bytes);
        }
    }
    return ARN_OK;
}

typedef struct {
    uint32_t period; /* a multiple of every history's phases */
    uint32_t steps;  /* that fill a window */
} window_clock_params;

static arn_status window_clock_invoke(const arn_call *call) {
    const window_clock_params *params = arn_call_params(call);
    window_clock *clock = arn_call_variable(call, 0);
    clock->phase = clock->phase + 1 < params->period ? clock->phase + 1 : 0;
    clock->steps += clock->steps < params->steps;
    return clock->steps < params->steps ? ARN_NOT_YET : ARN_OK;
}

/* ---- Prepare ---- */

/* Reads a constant of two positive int32. */
static arn_status read_two_counts(arn_setup *setup, uint32_t input, uint32_t *one, uint32_t *two) {
    const arn_tensor *tensor = &setup->inputs[input];
    ARN_TRY(arn_require_type(setup, tensor, ARN_I32));
    ARN_TRY(arn_require_count(setup, tensor, 2));
    ARN_TRY(arn_require_constant(setup, tensor));
    const int64_t first = arn_constant_int(tensor, 0), second = arn_constant_int(tensor, 1);
    ARN_TRY(arn_require_within(setup, tensor, 0, first, 1, INT32_MAX));
    ARN_TRY(arn_require_within(setup, tensor, 1, second, 1, INT32_MAX));
    *one = (uint32_t)first;
    *two = (uint32_t)second;
    setup->absorbed |= 1u << input;
    return ARN_OK;
}

static arn_status require_clock(arn_setup *setup, const arn_tensor *clock) {
    ARN_TRY(arn_require_type(setup, clock, ARN_I32));
    ARN_TRY(arn_require_count(setup, clock, 2));
    return arn_is_variable(setup, clock) ? ARN_OK : ARN_DECLINED;
}

static bool is_in_a_block(const arn_setup *setup, const move_rows_params *params, uint32_t operand,
                          uint32_t offset, uint32_t bytes) {
    const uint32_t inputs = setup->input_count;
    if (operand >= inputs + setup->output_count ||
        (operand < 32 && setup->absorbed >> operand & 1)) {
        return false;
    }
    const arn_tensor *tensor =
        operand < inputs ? &setup->inputs[operand] : &setup->outputs[operand - inputs];
    const uint32_t slots = operand == ROWS_HISTORY ? params->phases : 1;
    return (uint64_t)offset + bytes <= tensor->bytes / slots / params->blocks;
}

/* It copies from an input in the arena to an output, or to the history, in which rows only move to
 * the front. */
static bool is_valid_move(const arn_setup *setup, const move_rows_params *params, row_move move) {
    const bool writable = move.target == ROWS_HISTORY
                              ? arn_is_variable(setup, &setup->inputs[ROWS_HISTORY])
                              : move.target >= setup->input_count;
    return writable && move.source < setup->input_count &&
           setup->inputs[move.source].data == NULL &&
           (move.source != move.target || move.to <= move.from) &&
           is_in_a_block(setup, params, move.source, move.from, move.bytes) &&
           is_in_a_block(setup, params, move.target, move.to, move.bytes);
}

/* How far before the fresh rows the first output must start, so that none is lost too soon. */
static int32_t lead_of_moves(const row_move *moves, uint32_t count, uint32_t output) {
    int64_t lead = 0, needed = INT32_MAX; /* the lowest fresh byte that a later move reads */
    for (const row_move *move = moves + count; move-- > moves;) {
        const int64_t own = move->source == ROWS_FRESH ? move->from : INT32_MAX;
        if (move->target == output) {
            lead = arn_clamp((int64_t)move->to + move->bytes - needed, lead, INT32_MAX);
            lead = arn_clamp((int64_t)move->to - own, lead, INT32_MAX);
        }
        needed = own < needed ? own : needed;
    }
    return (int32_t)lead;
}

/* Its outputs keep the shapes that they declare. */
static arn_status prepare_moves(arn_setup *setup, bool only_runs) {
    move_rows_params header = {0, 0, 0};
    ARN_TRY(arn_require_within(setup, NULL, -1, setup->input_count, ROWS_INPUTS, ROWS_INPUTS + 1));
    const arn_tensor *table = &setup->inputs[ROWS_MOVES];
    ARN_TRY(read_two_counts(setup, ROWS_COUNTS, &header.phases, &header.blocks));
    if (only_runs && (header.phases > 1 || header.blocks > 1)) {
        return ARN_DECLINED;
    }
    if (header.phases > 1) {
        ARN_TRY(require_clock(setup, &setup->inputs[ROWS_CLOCK]));
    }
    ARN_TRY(arn_require_type(setup, table, ARN_I32));
    ARN_TRY(arn_require_constant(setup, table));
    setup->absorbed |= 1u << ROWS_MOVES;
    for (uint32_t i = 0; i < setup->output_count; i++) {
        int64_t dims[ARN_MAX_RANK];
        arn_tensor *output = &setup->outputs[i];
        ARN_TRY(arn_require_type(setup, output, ARN_EVERY_TYPE & ~ARN_TYPE_BIT(ARN_STRING)));
        ARN_TRY(arn_require_within(setup, output, -1, output->rank, 0, ARN_MAX_RANK));
        arn_copy_dims(output, dims);
        ARN_TRY(arn_set_shape(setup, output, output->rank, dims));
    }
    const row_move *moves = table->data;
    header.count = table->bytes / sizeof *moves;
    for (uint32_t i = 0; i < header.count; i++) {
        if (!is_valid_move(setup, &header, moves[i])) {
            const int32_t element = (int32_t)(i * sizeof *moves / sizeof(int32_t));
            return arn_refuse(setup, ARN_OUT_OF_RANGE, table, element, moves[i].source, 0);
        }
        setup->work += (uint64_t)moves[i].bytes * header.blocks / 16;
    }
    if (header.blocks == 1 && setup->output_count > 0) {
        setup->lead = lead_of_moves(moves, header.count, setup->input_count);
    }
    move_rows_params *params =
        arn_reserve_params(setup, sizeof header + header.count * sizeof *moves);
    if (params != NULL) {
        *params = header;
        arn_copy(params->moves, moves, header.count * sizeof *moves);
    }
    return ARN_OK;
}

ARN_BIND_PREPARE(move_runs_prepare, prepare_moves, true);
ARN_BIND_PREPARE(move_rows_prepare, prepare_moves, false);

static arn_status window_clock_prepare(arn_setup *setup) {
    window_clock_params params = {0, 0};
    ARN_TRY(arn_require_operands(setup, 2, 0, 0));
    ARN_TRY(require_clock(setup, &setup->inputs[0]));
    ARN_TRY(read_two_counts(setup, 1, &params.period, &params.steps));
    return arn_save_params(setup, &params, sizeof params);
}

ARN_KERNEL(MOVE_ROWS, reference, 1, move_rows_prepare, move_rows_invoke);
ARN_KERNEL(MOVE_ROWS, reference_runs, 1, move_runs_prepare, move_runs_invoke);
ARN_KERNEL(WINDOW_CLOCK, reference, 1, window_clock_prepare, window_clock_invoke);
