/* UNIDIRECTIONAL_SEQUENCE_LSTM, with four gates and no peepholes, projection or normalisation.
 *
 * A step works out one unit at a time, straight into its row of the output, and that row then
 * becomes the hidden state. So the gates need no memory. */
#include "arenite/ops/recurrent/lstm.h"

#include "arenite/ops/weighted/accumulators.h"

/* ---- float32 ---- */

/* These two take one gate of each unit, which keeps their constants in registers. */
ARN_HOT ARN_ONE_COPY static void open_gates(arn_f32 *gate, uint32_t units) {
    for (uint32_t i = 0; i != ARN_GATES * units; i += ARN_GATES) {
        gate[i] = arn_real_logistic(gate[i]);
    }
}

ARN_HOT ARN_ONE_COPY static void activate_gates(arn_f32 *gate, uint32_t units,
                                                const arn_real_activation *activation) {
    if (activation->kind == ARN_TANH_ACTIVATION) {
        for (uint32_t i = 0; i != ARN_GATES * units; i += ARN_GATES) {
            gate[i] = arn_real_tanh(gate[i]);
        }
        return;
    }
    for (uint32_t i = 0; i != ARN_GATES * units; i += ARN_GATES) {
        gate[i] = arn_activate_real(gate[i], activation);
    }
}

ARN_HOT void arn_update_real_units(const arn_lstm_step *step, uint32_t first, uint32_t count,
                                   arn_f32 *sums) {
    const arn_real_lstm *params = step->params;
    const arn_activation clip = params->clip;
    const arn_f32 *end = sums + ARN_GATES * count;
    open_gates(sums + ARN_INPUT_GATE, count);
    open_gates(sums + ARN_FORGET_GATE, count);
    open_gates(sums + ARN_OUTPUT_GATE, count);
    activate_gates(sums + ARN_CELL_GATE, count, &params->activation);
    arn_f32 *cell = (arn_f32 *)step->cell + first, *out = (arn_f32 *)step->output + first;
    for (arn_f32 *gates = sums; gates != end; gates += ARN_GATES, cell++) {
        const float kept = arn_product(gates[ARN_FORGET_GATE], *cell);
        *cell = gates[ARN_CELL_GATE] =
            arn_activate(kept + arn_product(gates[ARN_INPUT_GATE], gates[ARN_CELL_GATE]), clip);
    }
    activate_gates(sums + ARN_CELL_GATE, count, &params->activation);
    for (const arn_f32 *gates = sums; gates != end; gates += ARN_GATES) {
        *out++ = gates[ARN_OUTPUT_GATE] * gates[ARN_CELL_GATE];
    }
}

static void advance_real(const arn_call *call, const arn_lstm_step *step) {
    const arn_real_lstm *params = step->params;
    const uint32_t depth = params->shape.depth, units = params->shape.units;
    for (uint32_t unit = 0; unit < units; unit++) {
        float sums[ARN_GATES];
        for (uint32_t gate = 0; gate < ARN_GATES; gate++) {
            const arn_f32 *weights = arn_call_input(call, ARN_INPUT_WEIGHTS + gate),
                          *recurrent = arn_call_input(call, ARN_RECURRENT_WEIGHTS + gate),
                          *bias = arn_call_input(call, ARN_GATE_BIASES + gate);
            sums[gate] = arn_real_dot(step->input, weights + unit * depth, depth) + bias[unit] +
                         arn_real_dot(step->hidden, recurrent + unit * units, units);
        }
        arn_update_real_units(step, unit, 1, sums);
    }
}

ARN_BIND_INVOKE(real_lstm_invoke, arn_each_lstm_step, arn_call_params(call), sizeof(float),
                sizeof(float), advance_real);

/* ---- hybrid. The scratch has the input and the hidden state, as int8. ---- */

static void advance_hybrid(const arn_call *call, const arn_lstm_step *step) {
    const arn_hybrid_lstm *params = step->params;
    const arn_lstm_shape *shape = &params->real.shape;
    int8_t *scratch = arn_call_scratch(call), *codes[] = {scratch, scratch + shape->depth};
    const arn_batch_encoding encodings[] = {
        arn_quantize_values(step->input, shape->depth, 1, params->rules, codes[0]),
        arn_quantize_values(step->hidden, shape->units, 1, params->rules, codes[1])};
    for (uint32_t unit = 0; unit < shape->units; unit++) {
        float sums[ARN_GATES];
        for (uint32_t gate = 0; gate < ARN_GATES; gate++) {
            sums[gate] = ((const arn_f32 *)arn_call_input(call, ARN_GATE_BIASES + gate))[unit];
            for (uint32_t side = 0; side < 2; side++) {
                const uint32_t depth = arn_side_depth(shape, side);
                const int8_t *weights = arn_call_input(call, arn_side_weights(side) + gate);
                const uint32_t acc = arn_int8_dot(codes[side], encodings[side].zero_point,
                                                  weights + unit * depth, depth);
                sums[gate] += arn_hybrid_product(acc, params->scales[side][gate],
                                                 encodings[side].scale, params->rules);
            }
        }
        arn_update_real_units(step, unit, 1, sums);
    }
}

ARN_BIND_INVOKE(hybrid_lstm_invoke, arn_each_lstm_step, arn_call_params(call), sizeof(float),
                sizeof(float), advance_hybrid);

/* ---- int8 and int16, with int8 weights and an int16 cell ---- */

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
ARN_INLINE int32_t update_integer_unit(const arn_cell_params *params, arn_i16 *cell,
                                       const int32_t sums[ARN_GATES], uint32_t type) {
    const int32_t held = arn_logistic16(gate_argument(sums[ARN_FORGET_GATE])) * *cell;
    const int32_t half = (held + 1) >> 1; /* arn_rescale by 2^-15 rounds here, and then again */
    const int32_t kept = (half + (half >> 31) + (1 << 13)) >> 14;
    const int32_t added = arn_rescale_word(arn_logistic16(gate_argument(sums[ARN_INPUT_GATE])) *
                                               arn_tanh16(gate_argument(sums[ARN_CELL_GATE])),
                                           &params->added);
    const int32_t next =
        arn_clamp32(ARN_SATURATE(kept, 16) + ARN_SATURATE(added, 16), params->least, params->most);
    *cell = (int16_t)next;
    const int32_t shown = arn_tanh16(arn_sigmoid_argument(next, params->scaling)) *
                          arn_logistic16(gate_argument(sums[ARN_OUTPUT_GATE]));
    const int32_t code = arn_rescale_word(shown, &params->to_hidden) + params->hidden_zero_point;
    return type == ARN_INT8 ? ARN_SATURATE(code, 8) : ARN_SATURATE(code, 16);
}

ARN_INLINE void advance_integer(const arn_call *call, const arn_lstm_step *step, uint32_t type) {
    const arn_integer_lstm *params = step->params;
    const uint32_t depth = params->shape.depth, units = params->shape.units;
    for (uint32_t unit = 0; unit < units; unit++) {
        int32_t sums[ARN_GATES];
        for (uint32_t gate = 0; gate < ARN_GATES; gate++) {
            const int8_t *weights = arn_call_input(call, ARN_INPUT_WEIGHTS + gate),
                         *recurrent = arn_call_input(call, ARN_RECURRENT_WEIGHTS + gate);
            const void *biases = arn_call_input(call, ARN_GATE_BIASES + gate);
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

static void advance_int8(const arn_call *call, const arn_lstm_step *step) {
    advance_integer(call, step, ARN_INT8);
}

static void advance_int16(const arn_call *call, const arn_lstm_step *step) {
    advance_integer(call, step, ARN_INT16);
}

ARN_BIND_INVOKE(lstm_int8_invoke, arn_each_lstm_step, arn_call_params(call), sizeof(int8_t),
                sizeof(int16_t), advance_int8);
ARN_BIND_INVOKE(lstm_int16_invoke, arn_each_lstm_step, arn_call_params(call), sizeof(int16_t),
                sizeof(int16_t), advance_int16);

/* ---- Prepare ---- */

static arn_status check_lstm_operands(arn_setup *setup) {
    ARN_TRY(arn_require_operands(setup, 1, ARN_LSTM_INPUTS - 1, 1));
    /* The sequence and both states, and for each gate two matrices and a bias. */
    const uint32_t needed = 3 + 3 * ARN_GATES;
    uint32_t given = 0;
    int32_t missing = -1; /* the first that is needed and left out */
    for (uint32_t i = 0; i < setup->input_count; i++) {
        const arn_tensor *input = arn_optional_input(setup, i);
        const bool taken = ARN_LSTM_TAKEN >> i & 1;
        if (input != NULL && !taken) {
            return arn_refuse(setup, ARN_UNSUPPORTED_INPUT, input, (int32_t)i, 0, 0);
        }
        if (input == NULL && taken && missing < 0) {
            missing = (int32_t)i;
        }
        if (input != NULL) {
            given++;
        }
    }
    return given == needed ? ARN_OK
                           : arn_refuse(setup, ARN_INPUT_COUNT, NULL, missing, given, needed);
}

/* The types of the input and of the weights tell the kernels apart. */
static arn_status check_lstm_types(arn_setup *setup, uint32_t input_type, uint32_t weight_type) {
    const arn_tensor *inputs = setup->inputs, *input = &inputs[ARN_SEQUENCE],
                     *weights = &inputs[ARN_INPUT_WEIGHTS], *biases = &inputs[ARN_GATE_BIASES];
    const bool is_real = input->type == ARN_FLOAT32;
    const uint32_t sums = input->type == ARN_INT8 ? ARN_I32 : ARN_INDEX_TYPES;
    ARN_TRY(arn_require_type(setup, input, ARN_F32 | ARN_I8 | ARN_I16));
    ARN_TRY(arn_require_type(setup, weights, is_real ? ARN_F32 | ARN_I8 : ARN_I8));
    ARN_TRY(arn_require_type(setup, biases, is_real ? ARN_F32 : sums));
    for (uint32_t gate = 0; gate < ARN_GATES; gate++) {
        ARN_TRY(arn_require_same_type(setup, &weights[gate], weights));
        ARN_TRY(arn_require_same_type(setup, &inputs[ARN_RECURRENT_WEIGHTS + gate], weights));
        ARN_TRY(arn_require_same_type(setup, &biases[gate], biases));
    }
    ARN_TRY(arn_require_same_type(setup, &inputs[ARN_HIDDEN_STATE], input));
    ARN_TRY(arn_require_type(setup, &inputs[ARN_CELL_STATE], is_real ? ARN_F32 : ARN_I16));
    ARN_TRY(arn_require_same_type(setup, &setup->outputs[0], input));
    return input->type == input_type && weights->type == weight_type ? ARN_OK : ARN_DECLINED;
}

static arn_status check_lstm(arn_setup *setup, uint32_t input_type, uint32_t weight_type,
                             arn_lstm_shape *shape) {
    ARN_TRY(check_lstm_operands(setup));
    ARN_TRY(check_lstm_types(setup, input_type, weight_type));
    ARN_TRY(arn_require_option_up_to(setup, ARN_OPTION_DIAGONAL_RECURRENT_TENSORS, 0));
    const arn_tensor *inputs = setup->inputs, *input = &inputs[ARN_SEQUENCE];
    ARN_TRY(arn_require_rank(setup, input, 3));
    ARN_TRY(arn_require_rank(setup, &inputs[ARN_INPUT_WEIGHTS], 2));
    const bool time_major = arn_int_option(setup, ARN_OPTION_TIME_MAJOR) != 0;
    const int64_t units = inputs[ARN_INPUT_WEIGHTS].dims[0], wide[] = {units, input->dims[2]},
                  square[] = {units, units}, dims[] = {input->dims[0], input->dims[1], units};
    for (uint32_t gate = 0; gate < ARN_GATES; gate++) {
        ARN_TRY(arn_require_shape(setup, &inputs[ARN_INPUT_WEIGHTS + gate], 2, wide));
        ARN_TRY(arn_require_shape(setup, &inputs[ARN_RECURRENT_WEIGHTS + gate], 2, square));
        ARN_TRY(arn_require_count(setup, &inputs[ARN_GATE_BIASES + gate], (uint32_t)units));
    }
    *shape = (arn_lstm_shape){.batches = (uint32_t)dims[time_major ? 1 : 0],
                              .steps = (uint32_t)dims[time_major ? 0 : 1],
                              .depth = (uint32_t)input->dims[2],
                              .units = (uint32_t)units,
                              .time_major = time_major};
    ARN_TRY(arn_require_state(setup, &inputs[ARN_HIDDEN_STATE], shape->batches, units));
    ARN_TRY(arn_require_state(setup, &inputs[ARN_CELL_STATE], shape->batches, units));
    ARN_TRY(arn_set_shape(setup, &setup->outputs[0], 3, dims));
    arn_allow_overlap(setup, shape->units * arn_type_bytes(input_type));
    setup->macs =
        (uint64_t)arn_element_count(&setup->outputs[0]) * (shape->depth + shape->units) * ARN_GATES;
    /* Each result also takes five logistic functions or tanh. */
    setup->work = setup->macs + (uint64_t)arn_element_count(&setup->outputs[0]) * 100;
    return ARN_OK;
}

static arn_status check_real_cell(arn_setup *setup, uint32_t weight_type, arn_real_lstm *params) {
    ARN_TRY(check_lstm(setup, ARN_FLOAT32, weight_type, &params->shape));
    const float given = arn_float_option(setup, ARN_OPTION_CELL_CLIP),
                clip = given > 0 ? given : arn_bits_float(ARN_INFINITY_BITS);
    params->clip = (arn_activation){.low = -clip, .high = clip};
    return arn_require_real_activation(setup, &params->activation);
}

arn_status arn_check_real_lstm(arn_setup *setup, arn_real_lstm *params) {
    return check_real_cell(setup, ARN_FLOAT32, params);
}

static arn_status real_lstm_prepare(arn_setup *setup) {
    arn_real_lstm params;
    ARN_TRY(arn_check_real_lstm(setup, &params));
    return arn_save_params(setup, &params, sizeof params);
}

arn_status arn_check_hybrid_lstm(arn_setup *setup, arn_hybrid_lstm *params) {
    ARN_TRY(check_real_cell(setup, ARN_INT8, &params->real));
    params->rules =
        arn_int_option(setup, ARN_OPTION_ASYMMETRIC_QUANTIZE_INPUTS) ? ARN_ASYMMETRIC : 0;
    for (uint32_t side = 0; side < 2; side++) {
        for (uint32_t gate = 0; gate < ARN_GATES; gate++) {
            const arn_tensor *weights = &setup->inputs[arn_side_weights(side) + gate];
            ARN_TRY(arn_require_symmetric(setup, weights));
            params->scales[side][gate] = weights->scales[0];
        }
    }
    return ARN_OK;
}

static arn_status hybrid_lstm_prepare(arn_setup *setup) {
    arn_hybrid_lstm params;
    ARN_TRY(arn_check_hybrid_lstm(setup, &params));
    setup->scratch_bytes = params.real.shape.depth + params.real.shape.units;
    return arn_save_params(setup, &params, sizeof params);
}

#define GATE_INPUT_SCALE (1.0f / 4096)
#define GATE_OUTPUT_SCALE (1.0f / 32768)

static arn_status check_cell(arn_setup *setup, arn_cell_params *params) {
    const arn_tensor *cell = &setup->inputs[ARN_CELL_STATE];
    ARN_TRY(arn_require_quantized(setup, cell));
    ARN_TRY(arn_require_zero_point(setup, cell, 0));
    const float scale = cell->scales[0], power = arn_nearby_power_of_two(scale);
    if (power == 0) {
        return arn_refuse(setup, ARN_NOT_POWER_OF_TWO, cell, -1, arn_float_bits(scale), 0);
    }
    const double clip = (double)arn_float_option(setup, ARN_OPTION_CELL_CLIP) / (double)scale;
    params->most = clip > 0 && clip < INT16_MAX ? (int32_t)clip : INT16_MAX;
    params->least = clip > 0 ? -params->most : INT16_MIN;
    params->added = arn_product_multiplier(GATE_OUTPUT_SCALE, GATE_OUTPUT_SCALE, scale);
    params->scaling = arn_sigmoid_scaling_of(power);
    return ARN_OK;
}

/* The output has the codes of the hidden state, whatever its own quantization says. */
arn_status arn_check_integer_lstm(arn_setup *setup, uint32_t type, arn_integer_lstm *params) {
    ARN_TRY(check_lstm(setup, type, ARN_INT8, &params->shape));
    const int32_t activation = arn_int_option(setup, ARN_OPTION_FUSED_ACTIVATION_FUNCTION);
    if (activation != ARN_TANH_ACTIVATION) {
        return arn_refuse(setup, ARN_UNSUPPORTED_OPTION, NULL, ARN_OPTION_FUSED_ACTIVATION_FUNCTION,
                          activation, 0);
    }
    const arn_tensor *input = &setup->inputs[ARN_SEQUENCE],
                     *hidden = &setup->inputs[ARN_HIDDEN_STATE];
    ARN_TRY(arn_require_quantized(setup, input));
    ARN_TRY(arn_require_quantized(setup, hidden));
    ARN_TRY(check_cell(setup, &params->cell));
    for (uint32_t gate = 0; gate < ARN_GATES; gate++) {
        const arn_tensor *weights = &setup->inputs[ARN_INPUT_WEIGHTS + gate],
                         *recurrent = &setup->inputs[ARN_RECURRENT_WEIGHTS + gate];
        ARN_TRY(arn_require_symmetric(setup, weights));
        ARN_TRY(arn_require_symmetric(setup, recurrent));
        params->from_input[gate] =
            arn_product_multiplier(input->scales[0], weights->scales[0], GATE_INPUT_SCALE);
        params->from_hidden[gate] =
            arn_product_multiplier(hidden->scales[0], recurrent->scales[0], GATE_INPUT_SCALE);
    }
    params->input_zero_point = (int32_t)input->zero_points[0];
    params->cell.hidden_zero_point = (int32_t)hidden->zero_points[0];
    params->wide_biases = setup->inputs[ARN_GATE_BIASES].type == ARN_INT64;
    params->cell.to_hidden =
        arn_product_multiplier(GATE_OUTPUT_SCALE, GATE_OUTPUT_SCALE, hidden->scales[0]);
    return ARN_OK;
}

static arn_status prepare_integer_lstm(arn_setup *setup, uint32_t type) {
    arn_integer_lstm params;
    ARN_TRY(arn_check_integer_lstm(setup, type, &params));
    return arn_save_params(setup, &params, sizeof params);
}

ARN_BIND_PREPARE(lstm_int8_prepare, prepare_integer_lstm, ARN_INT8);
ARN_BIND_PREPARE(lstm_int16_prepare, prepare_integer_lstm, ARN_INT16);

ARN_KERNEL(UNIDIRECTIONAL_SEQUENCE_LSTM, reference, 1, real_lstm_prepare, real_lstm_invoke);
ARN_KERNEL(UNIDIRECTIONAL_SEQUENCE_LSTM, reference_hybrid, 1, hybrid_lstm_prepare,
           hybrid_lstm_invoke);
ARN_KERNEL(UNIDIRECTIONAL_SEQUENCE_LSTM, reference_int8, 1, lstm_int8_prepare, lstm_int8_invoke);
ARN_KERNEL(UNIDIRECTIONAL_SEQUENCE_LSTM, reference_int16, 1, lstm_int16_prepare, lstm_int16_invoke);
