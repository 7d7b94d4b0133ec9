/* The `gemv_float32` and `gemv_hybrid` variants of an LSTM with float32 inputs. */
#include "arenite/ops/recurrent/lstm_gemv.h"
#include "arenite/ops/weighted/accumulators.h"
#include "arenite/ukernels/gemv_float32.h"

/* ---- float32 weights. The parameters are followed by each row's bias. ---- */

ARN_HOT static void advance_gemv_float32(const arn_call *call, const arn_lstm_step *step) {
    const arn_real_lstm *lstm = step->params;
    const uint32_t depth = lstm->shape.depth, units = lstm->shape.units;
    const arn_f32 *inward = arn_call_weights(call), *recurrent = inward + ARN_GATES * units * depth;
    const arn_f32 *biases = (const void *)((const arn_real_lstm *)arn_call_params(call) + 1);
    for (uint32_t unit = 0; unit < units;) {
        float sums[2][ARN_GEMV_MAX_ROWS];
        const uint32_t left = ARN_GATES * (units - unit);
        const uint32_t rows = left < ARN_GEMV_MAX_ROWS ? left : ARN_GEMV_MAX_ROWS;
        inward = arn_gemv_float32(step->input, inward, depth, sums[0], rows);
        recurrent = arn_gemv_float32(step->hidden, recurrent, units, sums[1], rows);
        for (uint32_t row = 0; row != rows; row += 2, biases += 2) {
            const float one = sums[0][row] + biases[0] + sums[1][row],
                        other = sums[0][row + 1] + biases[1] + sums[1][row + 1];
            sums[0][row] = one, sums[0][row + 1] = other;
        }
        arn_update_real_units(step, unit, rows / ARN_GATES, sums[0]);
        unit += rows / ARN_GATES;
    }
}

static arn_status lstm_gemv_float32_invoke(const arn_call *call) {
    const arn_real_lstm in_ram = *(const arn_real_lstm *)arn_call_params(call);
    return arn_each_lstm_step(call, &in_ram, sizeof(float), sizeof(float), advance_gemv_float32);
}

/* ---- int8 weights. The parameters are followed by a hybrid_gate for each row, and the scratch has
 * both vectors as int8. ---- */

typedef struct {
    arn_hybrid_lstm hybrid;
    arn_matrix matrices[2];
} packed_hybrid_lstm;

typedef struct {
    uint32_t totals[2]; /* of each side's weights, since a zero point is not known until it runs */
    float bias;
} hybrid_gate;

ARN_HOT static void advance_gemv_hybrid(const arn_call *call, const arn_lstm_step *step) {
    const packed_hybrid_lstm *params = step->params;
    const arn_hybrid_lstm *lstm = &params->hybrid;
    const uint32_t units = lstm->real.shape.units;
    const uint8_t *packed = arn_call_weights(call);
    int8_t *codes = arn_call_scratch(call);
    arn_gemv_params sides[2];
    arn_batch_encoding encodings[2];
    for (uint32_t side = 0; side < 2; side++) {
        const arn_matrix *matrix = &params->matrices[side];
        encodings[side] =
            arn_quantize_values(side ? step->hidden : step->input,
                                arn_side_depth(&lstm->real.shape, side), 1, lstm->rules, codes);
        arn_start_product(&sides[side], matrix, packed, codes);
        codes += matrix->depth;
        packed += matrix->rows * matrix->row_bytes;
    }
    const hybrid_gate *own = (const void *)(params + 1);
    for (uint32_t unit = 0; unit < units;) {
        int32_t accs[2][ARN_GEMV_MAX_ROWS];
        arn_gemv_ukernel *ukernel = arn_gemv_ukernel_of(params->matrices);
        const uint32_t rows =
            arn_multiply_rows(&sides[0], ukernel, ARN_GATES * (units - unit), accs[0]);
        arn_multiply_rows(&sides[1], ukernel, rows, accs[1]);
        arn_f32 *sums = (void *)accs[0];
        for (uint32_t row = 0; row < rows; row++, own++) {
            float sum = own->bias;
            for (uint32_t side = 0; side < 2; side++) {
                const uint32_t acc = (uint32_t)accs[side][row] -
                                     own->totals[side] * (uint32_t)encodings[side].zero_point;
                sum += arn_hybrid_product(acc, lstm->scales[side][row % ARN_GATES],
                                          encodings[side].scale, 0);
            }
            sums[row] = sum;
        }
        arn_update_real_units(step, unit, rows / ARN_GATES, sums);
        unit += rows / ARN_GATES;
    }
}

ARN_BIND_INVOKE(lstm_gemv_hybrid_invoke, arn_each_lstm_step, arn_call_params(call), sizeof(float),
                sizeof(float), advance_gemv_hybrid);

/* ---- Prepare ---- */

static float real_gate_bias(const arn_setup *setup, uint32_t row) {
    const arn_f32 *biases = setup->inputs[ARN_GATE_BIASES + row % ARN_GATES].data;
    return biases[row / ARN_GATES];
}

static arn_status lstm_gemv_float32_prepare(arn_setup *setup) {
    arn_real_lstm params;
    ARN_TRY(arn_check_real_lstm(setup, &params));
    ARN_TRY(arn_absorb_lstm_weights(setup));
    const arn_lstm_shape *shape = &params.shape;
    const uint32_t rows = ARN_GATES * shape->units;
    const uint64_t steps = (uint64_t)shape->batches * shape->steps,
                   bytes = 4 * (uint64_t)rows * (shape->depth + shape->units);
    arn_count_loop(setup, "gemv_real", steps * rows, shape->depth);
    arn_count_loop(setup, "gemv_real", steps * rows, shape->units);
    arn_count_loop(setup, "lstm_cell_real", steps, shape->units);
    arn_count_weights(setup, 1, bytes, steps);

    const arn_gemv_storage storage =
        arn_reserve_gemv(setup, &params, sizeof params, bytes, 4 * (uint64_t)rows);
    for (uint32_t row = 0; row < rows && storage.channels != NULL; row++) {
        ((arn_f32 *)(void *)storage.channels)[row] = real_gate_bias(setup, row);
        for (uint32_t side = 0; side < 2; side++) {
            const uint32_t depth = arn_side_depth(shape, side);
            const arn_word *weights = setup->inputs[arn_side_weights(side) + row % ARN_GATES].data;
            arn_word *matrix = (arn_word *)(void *)storage.matrix + side * rows * shape->depth;
            for (uint32_t k = 0; k < depth; k++) {
                matrix[arn_gemv_real_place(row, k, depth)] = weights[row / ARN_GATES * depth + k];
            }
        }
    }
    return ARN_OK;
}

static arn_status lstm_gemv_hybrid_prepare(arn_setup *setup) {
    packed_hybrid_lstm params;
    ARN_TRY(arn_check_hybrid_lstm(setup, &params.hybrid));
    ARN_TRY(arn_absorb_lstm_weights(setup));
    const arn_lstm_shape *shape = &params.hybrid.real.shape;
    const arn_gemv_config *config = arn_best_gemv(setup);
    const uint64_t bytes = arn_plan_sides(setup, config, shape, params.matrices),
                   steps = (uint64_t)shape->batches * shape->steps;
    const uint32_t rows = ARN_GATES * shape->units;
    setup->scratch_bytes = params.matrices[0].depth + params.matrices[1].depth;
    arn_count_loop(setup, "hybrid_zero_point", params.hybrid.rules & ARN_ASYMMETRIC ? 2 * steps : 0,
                   0);
    arn_count_loop(setup, "hybrid_input", steps, shape->depth + shape->units);
    arn_count_loop(setup, "lstm_hybrid_sums", steps, rows);
    arn_count_loop(setup, "lstm_cell_real", steps, shape->units);

    const arn_gemv_storage storage = arn_reserve_gemv(setup, &params, sizeof params, bytes,
                                                      (uint64_t)rows * sizeof(hybrid_gate));
    hybrid_gate *gates = (void *)storage.channels;
    for (uint32_t side = 0; side < 2 && gates != NULL; side++) {
        const arn_matrix *matrix = &params.matrices[side];
        const arn_gemv_source source = arn_side_source(setup, side, 0);
        arn_pack_matrix(config, matrix, &source,
                        storage.matrix + side * arn_matrix_bytes(params.matrices));
        for (uint32_t row = 0; row < rows; row++) {
            gates[row].totals[side] = arn_row_sum(&source, row, matrix->depth);
            gates[row].bias = real_gate_bias(setup, row);
        }
    }
    return ARN_OK;
}

ARN_KERNEL(UNIDIRECTIONAL_SEQUENCE_LSTM, gemv_float32, 1, lstm_gemv_float32_prepare,
           lstm_gemv_float32_invoke);
ARN_KERNEL(UNIDIRECTIONAL_SEQUENCE_LSTM, gemv_hybrid, 1, lstm_gemv_hybrid_prepare,
           lstm_gemv_hybrid_invoke);
