/* The `gemv` variants of an int8 or 16x8 LSTM.
 *
 * The parameters are followed by two biases for each row, one for each side. They subtract the zero
 * points, and have been multiplied by their scaling's factor. The scratch has room for a copy of
 * each vector that is shorter than its matrix is deep. */
#include "arenite/ops/recurrent/lstm_gemv.h"

#include "arenite/ukernels/gemv_int16.h"

typedef struct {
    arn_lstm_shape shape;
    arn_matrix matrices[2];
    arn_lstm_scaling scaling;
} packed_lstm;

/* `is_signed` says that the matrices have no excess. */
ARN_INLINE void start_sides(const arn_call *call, const arn_lstm_step *step, bool is_signed,
                            uint32_t size, arn_gemv_params *sides) {
    const packed_lstm *lstm = step->params;
    const uint8_t *packed = arn_call_weights(call);
    uint8_t *room = arn_call_scratch(call);
    for (uint32_t side = 0; side < 2; side++) {
        const arn_matrix *matrix = &lstm->matrices[side];
        const void *vector = arn_padded_vector(side ? step->hidden : step->input,
                                               arn_side_depth(&lstm->shape, side) * size,
                                               matrix->depth * size, room);
        if (is_signed) {
            arn_start_signed_product(&sides[side], matrix, packed, vector);
        } else {
            arn_start_product(&sides[side], matrix, packed, vector);
        }
        room += vector == room ? matrix->depth * size : 0;
        packed += matrix->rows * matrix->row_bytes;
    }
}

ARN_INLINE void advance_packed(const arn_call *call, const arn_lstm_step *step,
                               arn_gemv_ukernel *ukernel, bool is_signed, uint32_t type) {
    const packed_lstm *lstm = step->params;
    const uint32_t size = type == ARN_INT8 ? 1 : 2, units = lstm->shape.units;
    arn_gemv_params sides[2];
    start_sides(call, step, is_signed, size, sides);
    const arn_word *biases = (const void *)((const packed_lstm *)arn_call_params(call) + 1);
    for (uint32_t unit = 0, rows; unit < units; unit += rows / ARN_GATES, biases += 2 * rows) {
        int32_t sums[2 * ARN_GEMV_MAX_ROWS];
        rows = arn_multiply_rows(&sides[0], ukernel, ARN_GATES * (units - unit), sums);
        arn_multiply_rows(&sides[1], ukernel, rows, sums + ARN_GEMV_MAX_ROWS);
        const arn_lstm_units some = {.scaling = &lstm->scaling,
                                     .sums = sums,
                                     .biases = biases,
                                     .samples = arn_logistic_samples,
                                     .cells = (arn_i16 *)step->cell + unit,
                                     .out = (uint8_t *)step->output + unit * size,
                                     .sums_end = sums + rows};
        if (type == ARN_INT8) {
            arn_update_lstm_int8(&some);
        } else {
            arn_update_lstm_int16(&some);
        }
    }
}

ARN_INLINE const arn_matrix *matrices_of(const arn_lstm_step *step) {
    return ((const packed_lstm *)step->params)->matrices;
}

ARN_HOT static void advance_gemv(const arn_call *call, const arn_lstm_step *step) {
    advance_packed(call, step, arn_gemv_ukernel_of(matrices_of(step)), false, ARN_INT8);
}

ARN_HOT static void advance_winograd(const arn_call *call, const arn_lstm_step *step) {
    advance_packed(call, step, arn_gemv_winograd_dsp, true, ARN_INT8);
}

ARN_HOT static void advance_gemv_int16(const arn_call *call, const arn_lstm_step *step) {
    advance_packed(call, step, arn_gemv_int16_ukernel(matrices_of(step)->config), true, ARN_INT16);
}

static inline arn_status run_packed_lstm(const arn_call *call, uint32_t value_bytes,
                                         void (*advance)(const arn_call *, const arn_lstm_step *)) {
    /* Every unit reads these, and the flash's cache is full of the sigmoids' table. */
    packed_lstm in_ram;
    arn_copy(&in_ram, arn_call_params(call), sizeof in_ram);
    return arn_each_lstm_step(call, &in_ram, value_bytes, sizeof(int16_t), advance);
}

ARN_BIND_INVOKE(lstm_gemv_invoke, run_packed_lstm, sizeof(int8_t), advance_gemv);
ARN_BIND_INVOKE(lstm_winograd_invoke, run_packed_lstm, sizeof(int8_t), advance_winograd);
ARN_BIND_INVOKE(lstm_gemv_int16_invoke, run_packed_lstm, sizeof(int16_t), advance_gemv_int16);

/* ---- Prepare ---- */

/* As arn_fit_sum_scaling, for the rule of arn_rescale_wide. */
static bool fit_int16_sum_scaling(arn_sum_scaling *scaling, arn_multiplier multiplier,
                                  int64_t reach) {
    const int32_t shift = multiplier.shift, left = shift > -1 ? shift + 1 : 0;
    if (shift < -17 || reach > INT32_MAX >> left) {
        return false;
    }
    *scaling =
        (arn_sum_scaling){.factor = UINT32_C(1) << left,
                          .rest.multiplier = arn_short_mantissa(multiplier) << (17 + shift - left)};
    return true;
}

static int64_t gate_bias(const arn_setup *setup, uint32_t side, uint32_t row) {
    return side ? 0
                : arn_constant_int(&setup->inputs[ARN_GATE_BIASES + row % ARN_GATES],
                                   row / ARN_GATES);
}

/* False if a gate's sums, for any inputs, are too large to be scaled in one multiplication. */
static bool fit_gates(const arn_setup *setup, const arn_integer_lstm *lstm, uint32_t side,
                      const arn_gemv_source *source, packed_lstm *packed) {
    const uint32_t type = setup->inputs[ARN_SEQUENCE].type, depth = packed->matrices[side].depth;
    const int64_t zero_point = source->input_zero_point;
    const int64_t span = -arn_type_min(type) + (zero_point < 0 ? -zero_point : zero_point);
    for (uint32_t gate = 0; gate < ARN_GATES; gate++) {
        int64_t most = 0;
        for (uint32_t row = gate; row < ARN_GATES * lstm->shape.units; row += ARN_GATES) {
            const int64_t bias =
                arn_clamp(gate_bias(setup, side, row), INT32_MIN, -(int64_t)INT32_MIN);
            const int64_t reach =
                arn_row_reach(source, row, depth, span) + (bias < 0 ? -bias : bias);
            most = reach > most ? reach : most;
        }
        arn_sum_scaling *scaling = &packed->scaling.gates[gate][side];
        const arn_multiplier multiplier = side ? lstm->from_hidden[gate] : lstm->from_input[gate];
        const bool fits = type == ARN_INT8 ? arn_fit_sum_scaling(scaling, multiplier, most)
                                           : fit_int16_sum_scaling(scaling, multiplier, most);
        if (!fits) {
            return false;
        }
    }
    return true;
}

static bool fit_product(arn_product_scaling *scaling, arn_multiplier multiplier) {
    arn_sum_scaling found;
    if (multiplier.shift >= 0 || !arn_fit_sum_scaling(&found, multiplier, INT16_MAX * INT16_MAX)) {
        return false;
    }
    *scaling = found.rest;
    return true;
}

static bool fit_cell(const arn_cell_params *cell, arn_lstm_scaling *scaling) {
    scaling->least = cell->least;
    scaling->most = cell->most;
    scaling->cell_factor = cell->scaling.factor;
    scaling->cell_half = (int32_t)(UINT32_C(1) << cell->scaling.shift >> 1);
    scaling->cell_shift = cell->scaling.shift;
    scaling->hidden_zero_point = cell->hidden_zero_point;
    return cell->scaling.reach > INT16_MAX && fit_product(&scaling->added, cell->added) &&
           fit_product(&scaling->to_hidden, cell->to_hidden);
}

static arn_status prepare_packed_lstm(arn_setup *setup, uint32_t type,
                                      const arn_gemv_config *config) {
    arn_integer_lstm lstm;
    ARN_TRY(arn_check_integer_lstm(setup, type, &lstm));
    ARN_TRY(arn_absorb_lstm_weights(setup));
    const arn_lstm_shape *shape = &lstm.shape;
    const arn_gemv_source sources[] = {arn_side_source(setup, 0, lstm.input_zero_point),
                                       arn_side_source(setup, 1, lstm.cell.hidden_zero_point)};
    packed_lstm params = {.shape = *shape};
    const uint64_t bytes = arn_plan_sides(setup, config, shape, params.matrices);
    for (uint32_t side = 0; side < 2; side++) {
        const arn_matrix *matrix = &params.matrices[side];
        if (!arn_suits_gemv(config, matrix, &sources[side]) ||
            !fit_gates(setup, &lstm, side, &sources[side], &params)) {
            return ARN_DECLINED;
        }
        if (matrix->depth != arn_side_depth(shape, side)) {
            setup->scratch_bytes += matrix->depth * arn_type_bytes(type);
        }
    }
    if (config->core & ~setup->core || !fit_cell(&lstm.cell, &params.scaling)) {
        return ARN_DECLINED;
    }
    arn_count_loop(setup, type == ARN_INT8 ? "lstm_cell" : "lstm_cell_int16",
                   (uint64_t)shape->batches * shape->steps, shape->units);

    const uint32_t rows = ARN_GATES * shape->units;
    const arn_gemv_storage storage =
        arn_reserve_gemv(setup, &params, sizeof params, bytes, 8 * (uint64_t)rows);
    arn_word *biases = (void *)storage.channels;
    for (uint32_t side = 0; side < 2 && biases != NULL; side++) {
        const arn_matrix *matrix = &params.matrices[side];
        arn_pack_matrix(config, matrix, &sources[side],
                        storage.matrix + side * arn_matrix_bytes(params.matrices));
        for (uint32_t row = 0; row < rows; row++) {
            const uint32_t bias = (uint32_t)gate_bias(setup, side, row) -
                                  arn_row_offset(config, &sources[side], row, matrix->depth);
            biases[2 * row + side] = bias * params.scaling.gates[row % ARN_GATES][side].factor;
        }
    }
    return ARN_OK;
}

ARN_BIND_PREPARE(lstm_gemv_prepare, prepare_packed_lstm, ARN_INT8, arn_best_gemv(setup));
ARN_BIND_PREPARE(lstm_winograd_prepare, prepare_packed_lstm, ARN_INT8, &arn_gemv_config_winograd);
ARN_BIND_PREPARE(lstm_gemv_int16_prepare, prepare_packed_lstm, ARN_INT16,
                 arn_best_gemv_int16(setup));

ARN_KERNEL(UNIDIRECTIONAL_SEQUENCE_LSTM, gemv, 1, lstm_gemv_prepare, lstm_gemv_invoke);
ARN_KERNEL_FOR(DSP, UNIDIRECTIONAL_SEQUENCE_LSTM, gemv_winograd, 1, lstm_winograd_prepare,
               lstm_winograd_invoke);
ARN_KERNEL(UNIDIRECTIONAL_SEQUENCE_LSTM, gemv_int16, 1, lstm_gemv_int16_prepare,
           lstm_gemv_int16_invoke);
