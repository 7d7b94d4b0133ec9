/* UNIDIRECTIONAL_SEQUENCE_LSTM, with four gates and no peepholes, projection or normalisation.
 *
 * A step works out one unit at a time, straight into its row of the output, and that row then
 * becomes the hidden state. So the gates need no memory. */
#include "arenite/math/walk.h"
#include "arenite/ops/recurrent/recurrent.h"

enum {
    INPUT_GATE,
    FORGET_GATE,
    CELL_GATE,
    OUTPUT_GATE,
    GATES
};

/* The inputs. Weights and biases have one for each gate. */
enum {
    SEQUENCE = 0,
    INPUT_WEIGHTS = 1,
    RECURRENT_WEIGHTS = 5,
    GATE_BIASES = 12,
    HIDDEN_STATE = 18,
    CELL_STATE = 19,
    LSTM_INPUTS = 24,
    TAKEN_INPUTS = 1 << SEQUENCE | 15 << INPUT_WEIGHTS | 15 << RECURRENT_WEIGHTS |
        15 << GATE_BIASES | 1 << HIDDEN_STATE | 1 << CELL_STATE,
    TAKEN_COUNT = 3 + 3 * GATES
};

enum {
    LSTM_ACTIVATION,
    CELL_CLIP,
    PROJECTION_CLIP,
    TIME_MAJOR,
    ASYMMETRIC_INPUTS,
    DIAGONAL_WEIGHTS
};

typedef struct {
    uint32_t batches, steps, depth, units, time_major;
} lstm_shape;

/* ---- What all types share ---- */

static arn_status check_lstm_operands(arn_setup *setup) {
    ARN_TRY(arn_require_operands(setup, 1, LSTM_INPUTS - 1, 1));
    uint32_t given = 0;
    for (uint32_t i = 0; i < setup->input_count; i++) {
        const arn_tensor *input = arn_optional_input(setup, i);
        if (input != NULL && !(TAKEN_INPUTS >> i & 1)) {
            return arn_refuse(setup, ARN_UNSUPPORTED_INPUT, input, -1, 0, 0);
        }
        given += input != NULL;
    }
    return given == TAKEN_COUNT ? ARN_OK
                                : arn_refuse(setup, ARN_INPUT_COUNT, NULL, -1, given, TAKEN_COUNT);
}

/* The types of the input and the weights tell the kernels apart. */
static arn_status check_lstm_types(arn_setup *setup, uint32_t input_type, uint32_t weight_type) {
    const arn_tensor *inputs = setup->inputs, *input = &inputs[SEQUENCE],
                     *weights = &inputs[INPUT_WEIGHTS], *biases = &inputs[GATE_BIASES];
    const uint32_t real = ARN_TYPE_BIT(ARN_FLOAT32), bytes = ARN_TYPE_BIT(ARN_INT8),
                   shorts = ARN_TYPE_BIT(ARN_INT16);
    const bool is_real = input->type == ARN_FLOAT32;
    const uint32_t sums = input->type == ARN_INT8 ? ARN_TYPE_BIT(ARN_INT32) : ARN_INDEX_TYPES;
    ARN_TRY(arn_require_type(setup, input, real | bytes | shorts));
    ARN_TRY(arn_require_type(setup, weights, is_real ? real : bytes));
    ARN_TRY(arn_require_type(setup, biases, is_real ? real : sums));
    for (uint32_t gate = 0; gate < GATES; gate++) {
        ARN_TRY(arn_require_same_type(setup, &weights[gate], weights));
        ARN_TRY(arn_require_same_type(setup, &inputs[RECURRENT_WEIGHTS + gate], weights));
        ARN_TRY(arn_require_same_type(setup, &biases[gate], biases));
    }
    ARN_TRY(arn_require_same_type(setup, &inputs[HIDDEN_STATE], input));
    ARN_TRY(arn_require_type(setup, &inputs[CELL_STATE], is_real ? real : shorts));
    ARN_TRY(arn_require_same_type(setup, &setup->outputs[0], input));
    return input->type == input_type && weights->type == weight_type ? ARN_OK : ARN_DECLINED;
}

static arn_status check_lstm(arn_setup *setup, uint32_t input_type, uint32_t weight_type,
                             lstm_shape *shape) {
    ARN_TRY(check_lstm_operands(setup));
    ARN_TRY(check_lstm_types(setup, input_type, weight_type));
    ARN_TRY(arn_require_option(setup, DIAGONAL_WEIGHTS, 0));
    const arn_tensor *inputs = setup->inputs, *input = &inputs[SEQUENCE];
    ARN_TRY(arn_require_rank(setup, input, 3));
    ARN_TRY(arn_require_rank(setup, &inputs[INPUT_WEIGHTS], 2));
    const bool time_major = arn_option(setup, TIME_MAJOR) != 0;
    const int64_t units = inputs[INPUT_WEIGHTS].dims[0], wide[] = {units, input->dims[2]},
                  square[] = {units, units}, dims[] = {input->dims[0], input->dims[1], units};
    for (uint32_t gate = 0; gate < GATES; gate++) {
        ARN_TRY(arn_require_shape(setup, &inputs[INPUT_WEIGHTS + gate], 2, wide));
        ARN_TRY(arn_require_shape(setup, &inputs[RECURRENT_WEIGHTS + gate], 2, square));
        ARN_TRY(arn_require_count(setup, &inputs[GATE_BIASES + gate], (uint32_t)units));
    }
    *shape = (lstm_shape){.batches = (uint32_t)dims[time_major],
                          .steps = (uint32_t)dims[!time_major],
                          .depth = (uint32_t)input->dims[2],
                          .units = (uint32_t)units,
                          .time_major = time_major};
    ARN_TRY(arn_require_state(setup, &inputs[HIDDEN_STATE], shape->batches, units));
    ARN_TRY(arn_require_state(setup, &inputs[CELL_STATE], shape->batches, units));
    ARN_TRY(arn_set_shape(setup, &setup->outputs[0], 3, dims));
    arn_allow_overlap(setup, shape->units * arn_type_bytes(input_type));
    setup->macs =
        (uint64_t)arn_element_count(&setup->outputs[0]) * (shape->depth + shape->units) * GATES;
    /* Each result also takes five logistic functions or tanh. */
    setup->work = setup->macs + (uint64_t)arn_element_count(&setup->outputs[0]) * 100;
    return ARN_OK;
}

/* One time step of one batch. */
typedef struct {
    const void *input, *hidden;
    void *cell, *output;
} lstm_step;

/* Takes the rows in the order of memory, which keeps each batch's steps in order. Every parameter
 * block starts with the shape. */
static arn_status each_step(const arn_call *call, uint32_t value_bytes, uint32_t cell_bytes,
                            void (*advance)(const arn_call *, const lstm_step *)) {
    const lstm_shape *shape = arn_call_params(call);
    const uint32_t row_bytes = shape->units * value_bytes;
    const uint8_t *in = arn_call_input(call, SEQUENCE);
    uint8_t *hiddens = arn_call_variable(call, HIDDEN_STATE),
            *cells = arn_call_variable(call, CELL_STATE), *out = arn_call_output(call, 0);
    for (uint32_t row = 0; row_bytes > 0 && row < shape->batches * shape->steps; row++) {
        const uint32_t batch = shape->time_major ? row % shape->batches : row / shape->steps;
        uint8_t *hidden = hiddens + batch * row_bytes;
        const lstm_step step = {.input = in + row * shape->depth * value_bytes,
                                .hidden = hidden,
                                .cell = cells + batch * shape->units * cell_bytes,
                                .output = out + row * row_bytes};
        advance(call, &step);
        arn_copy(hidden, step.output, row_bytes);
    }
    return ARN_OK;
}

/* ---- float32 ---- */

typedef struct {
    lstm_shape shape;
    arn_real_activation activation; /* of the cell gate, and of the cell on its way out */
    arn_activation clip;
} real_lstm_params;

static arn_status check_real_lstm(arn_setup *setup, uint32_t weight_type,
                                  real_lstm_params *params) {
    ARN_TRY(check_lstm(setup, ARN_FLOAT32, weight_type, &params->shape));
    const float given = arn_real_option(setup, CELL_CLIP),
                clip = given > 0 ? given : arn_bits_float(ARN_INFINITY_BITS);
    params->clip = (arn_activation){.low = -clip, .high = clip};
    return arn_require_real_activation(setup, LSTM_ACTIVATION, &params->activation);
}

static arn_status real_lstm_prepare(arn_setup *setup) {
    real_lstm_params params;
    ARN_TRY(check_real_lstm(setup, ARN_FLOAT32, &params));
    return arn_save_params(setup, &params, sizeof params);
}

/* So that the three gates share one copy. */
static float real_gate(float sum) {
    return arn_real_logistic(sum);
}

/* From each gate's sum, gives a unit its new cell and output. */
static void update_real_unit(const real_lstm_params *params, const lstm_step *step, uint32_t unit,
                             const float sums[GATES]) {
    arn_f32 *cell = (arn_f32 *)step->cell + unit;
    const float candidate = arn_activate_real(sums[CELL_GATE], &params->activation);
    *cell = arn_activate(arn_product(real_gate(sums[FORGET_GATE]), *cell) +
                             arn_product(real_gate(sums[INPUT_GATE]), candidate),
                         params->clip);
    ((arn_f32 *)step->output)[unit] =
        real_gate(sums[OUTPUT_GATE]) * arn_activate_real(*cell, &params->activation);
}

static void advance_real(const arn_call *call, const lstm_step *step) {
    const real_lstm_params *params = arn_call_params(call);
    const uint32_t depth = params->shape.depth, units = params->shape.units;
    for (uint32_t unit = 0; unit < units; unit++) {
        float sums[GATES];
        for (uint32_t gate = 0; gate < GATES; gate++) {
            const arn_f32 *weights = arn_call_input(call, INPUT_WEIGHTS + gate),
                          *recurrent = arn_call_input(call, RECURRENT_WEIGHTS + gate),
                          *bias = arn_call_input(call, GATE_BIASES + gate);
            sums[gate] = arn_real_dot(step->input, weights + unit * depth, depth) + bias[unit] +
                         arn_real_dot(step->hidden, recurrent + unit * units, units);
        }
        update_real_unit(params, step, unit, sums);
    }
}

static arn_status real_lstm_invoke(const arn_call *call) {
    return each_step(call, sizeof(float), sizeof(float), advance_real);
}

/* ---- int8 and int16, with int8 weights and an int16 cell ---- */

#define GATE_INPUT_SCALE (1.0f / 4096)
#define GATE_OUTPUT_SCALE (1.0f / 32768)

/* What takes a unit from its gates to its cell and its output. */
typedef struct {
    int32_t least, most, hidden_zero_point;
    arn_multiplier added, to_hidden; /* for products with the input gate and the output gate */
    arn_sigmoid_scaling scaling;
} cell_params;

typedef struct {
    lstm_shape shape;
    int32_t input_zero_point;
    uint32_t wide_biases; /* nonzero for int64 */
    arn_multiplier from_input[GATES], from_hidden[GATES];
    cell_params cell;
} integer_lstm_params;

static arn_status check_cell(arn_setup *setup, cell_params *params) {
    const arn_tensor *cell = &setup->inputs[CELL_STATE];
    ARN_TRY(arn_require_quantized(setup, cell));
    ARN_TRY(arn_require_zero_point(setup, cell, 0));
    const float scale = cell->scales[0], power = arn_nearby_power_of_two(scale);
    if (power == 0) {
        return arn_refuse(setup, ARN_NOT_POWER_OF_TWO, cell, -1, arn_float_bits(scale), 0);
    }
    const double clip = (double)arn_real_option(setup, CELL_CLIP) / (double)scale;
    params->most = clip > 0 && clip < INT16_MAX ? (int32_t)clip : INT16_MAX;
    params->least = clip > 0 ? -params->most : INT16_MIN;
    params->added = arn_product_multiplier(GATE_OUTPUT_SCALE, GATE_OUTPUT_SCALE, scale);
    params->scaling = arn_sigmoid_scaling_of(power);
    return ARN_OK;
}

/* The output has the codes of the hidden state, whatever its own quantization says. */
static arn_status check_integer_lstm(arn_setup *setup, uint32_t type, integer_lstm_params *params) {
    ARN_TRY(check_lstm(setup, type, ARN_INT8, &params->shape));
    const int32_t activation = arn_option(setup, LSTM_ACTIVATION);
    if (activation != ARN_TANH_ACTIVATION) {
        return arn_refuse(setup, ARN_UNSUPPORTED_OPTION, NULL, LSTM_ACTIVATION, activation, 0);
    }
    const arn_tensor *input = &setup->inputs[SEQUENCE], *hidden = &setup->inputs[HIDDEN_STATE];
    ARN_TRY(arn_require_quantized(setup, input));
    ARN_TRY(arn_require_quantized(setup, hidden));
    ARN_TRY(check_cell(setup, &params->cell));
    for (uint32_t gate = 0; gate < GATES; gate++) {
        const arn_tensor *weights = &setup->inputs[INPUT_WEIGHTS + gate],
                         *recurrent = &setup->inputs[RECURRENT_WEIGHTS + gate];
        ARN_TRY(arn_require_symmetric(setup, weights));
        ARN_TRY(arn_require_symmetric(setup, recurrent));
        params->from_input[gate] =
            arn_product_multiplier(input->scales[0], weights->scales[0], GATE_INPUT_SCALE);
        params->from_hidden[gate] =
            arn_product_multiplier(hidden->scales[0], recurrent->scales[0], GATE_INPUT_SCALE);
    }
    params->input_zero_point = (int32_t)input->zero_points[0];
    params->cell.hidden_zero_point = (int32_t)hidden->zero_points[0];
    params->wide_biases = setup->inputs[GATE_BIASES].type == ARN_INT64;
    params->cell.to_hidden =
        arn_product_multiplier(GATE_OUTPUT_SCALE, GATE_OUTPUT_SCALE, hidden->scales[0]);
    return ARN_OK;
}

static arn_status integer_lstm_prepare(arn_setup *setup, uint32_t type) {
    integer_lstm_params params;
    ARN_TRY(check_integer_lstm(setup, type, &params));
    return arn_save_params(setup, &params, sizeof params);
}

static int32_t saturate16(int64_t value) {
    return (int32_t)arn_clamp(value, INT16_MIN, INT16_MAX);
}

/* A row of weights times the input or the hidden state, at the scale of a gate's input. */
ARN_INLINE int32_t weigh(uint32_t type, const void *values, int32_t zero_point,
                         const int8_t *weights, uint32_t count, int64_t bias,
                         arn_multiplier multiplier) {
    if (type == ARN_INT8) {
        const uint32_t sum = arn_int8_dot(values, zero_point, weights, count) + (uint32_t)bias;
        return saturate16(arn_rescale((int32_t)sum, multiplier));
    }
    int64_t sum = arn_clamp(bias, INT64_MIN / 2, INT64_MAX / 2);
    for (uint32_t i = 0; i < count; i++) {
        sum += (((const arn_i16 *)values)[i] - zero_point) * weights[i];
    }
    return saturate16(arn_rescale_wide(sum, multiplier));
}

ARN_INLINE int32_t gate_argument(int32_t sum) {
    return ARN_SATURATE(sum, 16) * (ARN_SIGMOID_ONE >> 12);
}

/* From each gate's sum, gives a unit its new cell, and returns its output. */
ARN_INLINE int32_t update_integer_unit(const cell_params *params, arn_i16 *cell,
                                       const int32_t sums[GATES], uint32_t type) {
    const int32_t held = arn_logistic16(gate_argument(sums[FORGET_GATE])) * *cell;
    const int32_t half = (held + 1) >> 1; /* arn_rescale by 2^-15 rounds here, and then again */
    const int32_t kept = (half + (half >> 31) + (1 << 13)) >> 14;
    const int32_t added = arn_rescale_word(arn_logistic16(gate_argument(sums[INPUT_GATE])) *
                                               arn_tanh16(gate_argument(sums[CELL_GATE])),
                                           &params->added);
    const int32_t next =
        arn_clamp32(ARN_SATURATE(kept, 16) + ARN_SATURATE(added, 16), params->least, params->most);
    *cell = (int16_t)next;
    const int32_t shown = arn_tanh16(arn_sigmoid_argument(next, params->scaling)) *
                          arn_logistic16(gate_argument(sums[OUTPUT_GATE]));
    const int32_t code = arn_rescale_word(shown, &params->to_hidden) + params->hidden_zero_point;
    return type == ARN_INT8 ? ARN_SATURATE(code, 8) : ARN_SATURATE(code, 16);
}

ARN_INLINE void advance_integer(const arn_call *call, const lstm_step *step, uint32_t type) {
    const integer_lstm_params *params = arn_call_params(call);
    const uint32_t depth = params->shape.depth, units = params->shape.units;
    for (uint32_t unit = 0; unit < units; unit++) {
        int32_t sums[GATES];
        for (uint32_t gate = 0; gate < GATES; gate++) {
            const int8_t *weights = arn_call_input(call, INPUT_WEIGHTS + gate),
                         *recurrent = arn_call_input(call, RECURRENT_WEIGHTS + gate);
            const void *biases = arn_call_input(call, GATE_BIASES + gate);
            const int64_t bias = type == ARN_INT16 && params->wide_biases
                                     ? ((const arn_i64 *)biases)[unit]
                                     : ((const arn_i32 *)biases)[unit];
            sums[gate] = weigh(type, step->input, params->input_zero_point, weights + unit * depth,
                               depth, bias, params->from_input[gate]) +
                         weigh(type, step->hidden, params->cell.hidden_zero_point,
                               recurrent + unit * units, units, 0, params->from_hidden[gate]);
        }
        arn_store_int(step->output, unit, type,
                      update_integer_unit(&params->cell, (arn_i16 *)step->cell + unit, sums, type));
    }
}

static void advance_int8(const arn_call *call, const lstm_step *step) {
    advance_integer(call, step, ARN_INT8);
}

static void advance_int16(const arn_call *call, const lstm_step *step) {
    advance_integer(call, step, ARN_INT16);
}

static arn_status lstm_int8_prepare(arn_setup *setup) {
    return integer_lstm_prepare(setup, ARN_INT8);
}

static arn_status lstm_int16_prepare(arn_setup *setup) {
    return integer_lstm_prepare(setup, ARN_INT16);
}

static arn_status lstm_int8_invoke(const arn_call *call) {
    return each_step(call, sizeof(int8_t), sizeof(int16_t), advance_int8);
}

static arn_status lstm_int16_invoke(const arn_call *call) {
    return each_step(call, sizeof(int16_t), sizeof(int16_t), advance_int16);
}

ARN_KERNEL(UNIDIRECTIONAL_SEQUENCE_LSTM, reference, 1, real_lstm_prepare, real_lstm_invoke);
ARN_KERNEL(UNIDIRECTIONAL_SEQUENCE_LSTM, reference_int8, 1, lstm_int8_prepare, lstm_int8_invoke);
ARN_KERNEL(UNIDIRECTIONAL_SEQUENCE_LSTM, reference_int16, 1, lstm_int16_prepare, lstm_int16_invoke);

/* ---- rows: int8, on two packed matrices, of the input and of the hidden state ----
 *
 * A unit's gates are four neighbouring rows. After the matrices, the weights have the biases of
 * each, gate by gate, which take off the zero points and are already shifted left. The scratch has
 * room for a copy of each vector. */

enum {
    SIDE = ARN_SUMS_AT_ONCE /* from the input's sums to the hidden state's */
};

typedef struct {
    integer_lstm_params lstm;
    arn_matrix matrices[2];
    arn_requantizer scalings[2]; /* with a lane for each gate, and no bias */
} packed_lstm_params;

/* False if a gate's sums, for any inputs, are too large to be scaled in one multiplication. */
static bool fit_gates(const arn_setup *setup, uint32_t side, packed_lstm_params *params) {
    const integer_lstm_params *lstm = &params->lstm;
    const uint32_t depth = side ? lstm->shape.units : lstm->shape.depth;
    for (uint32_t gate = 0; gate < GATES; gate++) {
        const int8_t *weights =
            setup->inputs[(side ? RECURRENT_WEIGHTS : INPUT_WEIGHTS) + gate].data;
        const arn_i32 *biases = setup->inputs[GATE_BIASES + gate].data;
        arn_channel sums = {.multiplier = (side ? lstm->from_hidden : lstm->from_input)[gate]};
        for (uint32_t unit = 0; unit < lstm->shape.units; unit++) {
            int64_t reach = side ? 0 : biases[unit] < 0 ? -(int64_t)biases[unit] : biases[unit];
            for (uint32_t i = 0; i < depth; i++, weights++) {
                reach += 255 * (*weights < 0 ? -*weights : *weights);
            }
            sums.high = reach > sums.high ? reach : sums.high;
        }
        sums.low = -sums.high;
        if (!arn_fit_linear(
                &params->scalings[side], gate, sums,
                (arn_output_range){.zero_point = 0, .least = INT16_MIN, .most = INT16_MAX})) {
            return false;
        }
    }
    return true;
}

static arn_status rows_prepare(arn_setup *setup) {
    packed_lstm_params params;
    ARN_TRY(check_integer_lstm(setup, ARN_INT8, &params.lstm));
    const arn_tensor *inputs = setup->inputs;
    const lstm_shape *shape = &params.lstm.shape;
    const uint32_t depths[] = {shape->depth, shape->units}, rows = GATES * shape->units;
    for (uint32_t i = INPUT_WEIGHTS; i < HIDDEN_STATE; i++) {
        if (TAKEN_INPUTS >> i & 1 && (inputs[i].data == NULL || inputs[i].bytes == 0)) {
            return ARN_DECLINED;
        }
        setup->absorbed |= TAKEN_INPUTS & 1u << i;
    }
    uint64_t bytes = 0, cycles = 120 * (uint64_t)rows;
    for (uint32_t side = 0; side < 2; side++) {
        if (!fit_gates(setup, side, &params)) {
            return ARN_DECLINED;
        }
        params.matrices[side] = arn_plan_matrix(arn_best_rows(setup), rows, depths[side], 0);
        setup->scratch_bytes += params.matrices[side].depth;
        bytes += arn_matrix_bytes(&params.matrices[side]);
        cycles += arn_matrix_cycles(&params.matrices[side]);
    }
    setup->cost = cycles * shape->batches * shape->steps;
    uint8_t *packed = arn_reserve_weights(setup, bytes + 8 * (uint64_t)rows + 4);
    if (packed != NULL) { /* what the last gate reads past an odd number of units */
        ((arn_word *)(void *)(packed + bytes))[2 * rows] = 0;
    }
    for (uint32_t i = 0; i < 2 * params.matrices[0].rows && packed != NULL; i++) {
        const uint32_t side = i % 2, row = i / 2, gate = row % GATES,
                       unit = row < rows ? row / GATES : 0;
        const int8_t *weights = inputs[(side ? RECURRENT_WEIGHTS : INPUT_WEIGHTS) + gate].data;
        const uint32_t total = (uint32_t)arn_pack_row(
            &params.matrices[side], packed + side * arn_matrix_bytes(&params.matrices[0]), row,
            weights + unit * depths[side], depths[side]);
        if (row < rows) {
            const uint32_t bias = side ? 0u - total * (uint32_t)params.lstm.cell.hidden_zero_point
                                       : ((const arn_word *)inputs[GATE_BIASES + gate].data)[unit] -
                                             total * (uint32_t)params.lstm.input_zero_point;
            ((arn_word *)(void *)(packed + bytes))[(side * GATES + gate) * shape->units + unit] =
                bias << params.scalings[side].left[gate];
        }
    }
    return arn_save_params(setup, &params, sizeof params);
}

ARN_INLINE int32_t scale_sum(int32_t sum, uint32_t factor, uint32_t bias, int32_t multiplier,
                             int32_t offset, int32_t sign, uint32_t right) {
    const int32_t biased = (int32_t)((uint32_t)sum * factor + bias);
    const int32_t steps =
        arn_add_high_product(offset + (biased >> 31 & sign), biased, multiplier) >> right;
    return ARN_SATURATE(steps, 16);
}

/* Scales one gate's sums to its inputs, two units at a time, as the matrix has them. */
ARN_HOT ARN_ONE_COPY static void scale_gate(const arn_requantizer *scaling, uint32_t gate,
                                            const arn_word *biases, int32_t *sums,
                                            const int32_t *end) {
    const int32_t multiplier = scaling->multiplier[gate], offset = scaling->offset[gate],
                  sign = scaling->sign[gate];
    const uint32_t factor = 1u << scaling->left[gate], right = scaling->right[gate];
    do {
        const int32_t one = sums[0], other = sums[GATES];
        sums[0] = scale_sum(one, factor, biases[0], multiplier, offset, sign, right);
        sums[GATES] = scale_sum(other, factor, biases[1], multiplier, offset, sign, right);
        sums += 2 * GATES, biases += 2;
    } while (sums < end);
}

ARN_HOT ARN_ONE_COPY static void update_units(const cell_params *params, arn_i16 *cells,
                                              int8_t *out, const int32_t *sums, uint32_t count) {
    for (const int32_t *end = sums + count; sums != end; sums += GATES) {
        const int32_t *more = sums + SIDE;
        const int32_t both[GATES] = {sums[0] + more[0], sums[1] + more[1], sums[2] + more[2],
                                     sums[3] + more[3]};
        *out++ = (int8_t)update_integer_unit(params, cells++, both, ARN_INT8);
    }
}

ARN_HOT static void advance_packed(const arn_call *call, const lstm_step *step) {
    const packed_lstm_params *params = arn_call_params(call);
    const integer_lstm_params *lstm = &params->lstm;
    const arn_matrix *matrices = params->matrices;
    const uint8_t *packed = arn_call_weights(call),
                  *recurrent = packed + arn_matrix_bytes(matrices);
    const arn_word *biases = (const void *)(recurrent + arn_matrix_bytes(matrices + 1));
    uint8_t *room = arn_call_scratch(call);
    arn_gemv_job jobs[2];
    arn_start_vector(jobs, matrices, packed, step->input, lstm->shape.depth, room);
    arn_start_vector(jobs + 1, matrices + 1, recurrent, step->hidden, lstm->shape.units,
                     room + matrices->depth);
    const cell_params cell = lstm->cell; /* in RAM, since the sigmoids' table fills the cache */
    const uint32_t units = lstm->shape.units;
    for (uint32_t unit = 0, count = 0; unit < units; unit += count / GATES) {
        int32_t sums[2 * SIDE];
        for (uint32_t side = 0; side < 2; side++) {
            int32_t *own = sums + side * SIDE;
            count = arn_next_sums(jobs + side, arn_loop_for(matrices), GATES * (units - unit), own);
            for (uint32_t gate = 0; gate < GATES; gate++) {
                scale_gate(params->scalings + side, gate,
                           biases + (side * GATES + gate) * units + unit, own + gate, own + count);
            }
        }
        update_units(&cell, (arn_i16 *)step->cell + unit, (int8_t *)step->output + unit, sums,
                     count);
    }
}

static arn_status rows_invoke(const arn_call *call) {
    return each_step(call, sizeof(int8_t), sizeof(int16_t), advance_packed);
}

ARN_KERNEL(UNIDIRECTIONAL_SEQUENCE_LSTM, rows, 1, rows_prepare, rows_invoke);
