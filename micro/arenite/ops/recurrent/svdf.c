/* SVDF: each filter projects the input to one feature, remembers its last few, and weighs those
 * over time. A unit of the output is the sum of `rank` filters and a bias.
 *
 * The integer form ignores the fused activation, as every runtime does: converters put a ReLU into
 * the output's range. */
#include "arenite/math/walk.h"
#include "arenite/ops/recurrent/recurrent.h"

enum {
    SVDF_INPUT,
    FEATURE_WEIGHTS,
    TIME_WEIGHTS,
    SVDF_BIAS,
    SVDF_STATE, /* by batch, filter and time, with the newest last */
    SVDF_INPUTS
};

enum {
    SVDF_RANK,
    SVDF_ACTIVATION
};

typedef struct {
    uint32_t batches, depth, units, rank, memory, has_bias;
} svdf_shape;

typedef struct {
    svdf_shape shape;
    arn_real_activation activation;
} real_svdf_params;

typedef struct {
    svdf_shape shape;
    int32_t input_zero_point, state_zero_point, output_zero_point;
    int32_t least_feature, most_feature;
    arn_multiplier to_state, to_output;
} integer_svdf_params;

/* The state's type tells the kernels apart. */
static arn_status check_svdf_types(arn_setup *setup, uint32_t state_type) {
    ARN_TRY(arn_require_operands(setup, SVDF_BIAS, SVDF_INPUTS - SVDF_BIAS, 1));
    const arn_tensor *inputs = setup->inputs, *bias = arn_optional_input(setup, SVDF_BIAS),
                     *state = arn_optional_input(setup, SVDF_STATE);
    if (state == NULL) {
        return arn_refuse(setup, ARN_INPUT_COUNT, NULL, -1, SVDF_STATE, SVDF_INPUTS);
    }
    const uint32_t real = ARN_TYPE_BIT(ARN_FLOAT32), bytes = ARN_TYPE_BIT(ARN_INT8);
    const bool is_real = inputs[SVDF_INPUT].type == ARN_FLOAT32;
    ARN_TRY(arn_require_type(setup, &inputs[SVDF_INPUT], real | bytes));
    ARN_TRY(arn_require_same_type(setup, &setup->outputs[0], &inputs[SVDF_INPUT]));
    ARN_TRY(arn_require_type(setup, &inputs[FEATURE_WEIGHTS], is_real ? real : bytes));
    ARN_TRY(arn_require_type(setup, state, is_real ? real : bytes | ARN_TYPE_BIT(ARN_INT16)));
    ARN_TRY(arn_require_same_type(setup, &inputs[TIME_WEIGHTS], state));
    if (bias != NULL) {
        ARN_TRY(arn_require_type(setup, bias, is_real ? real : ARN_TYPE_BIT(ARN_INT32)));
    }
    return state->type == state_type ? ARN_OK : ARN_DECLINED;
}

static arn_status check_svdf(arn_setup *setup, uint32_t state_type, svdf_shape *shape) {
    ARN_TRY(check_svdf_types(setup, state_type));
    const arn_tensor *input = &setup->inputs[SVDF_INPUT],
                     *features = &setup->inputs[FEATURE_WEIGHTS],
                     *times = &setup->inputs[TIME_WEIGHTS],
                     *bias = arn_optional_input(setup, SVDF_BIAS);
    const int32_t rank = arn_option(setup, SVDF_RANK);
    ARN_TRY(arn_require_within(setup, NULL, SVDF_RANK, rank, 1, INT32_MAX));
    ARN_TRY(arn_require_rank(setup, input, 2));
    ARN_TRY(arn_require_rank(setup, features, 2));
    ARN_TRY(arn_require_rank(setup, times, 2));
    const int32_t batches = input->dims[0], depth = input->dims[1], filters = features->dims[0],
                  memory = times->dims[1] > 0 ? times->dims[1] : 1, units = filters / rank;
    ARN_TRY(arn_require_shape(setup, features, 2, (const int64_t[]){filters, depth}));
    ARN_TRY(arn_require_shape(setup, times, 2, (const int64_t[]){filters, memory}));
    if (filters % rank != 0) {
        return arn_refuse(setup, ARN_INDIVISIBLE, features, -1, filters, rank);
    }
    if (bias != NULL) {
        ARN_TRY(arn_require_count(setup, bias, (uint32_t)units));
    }
    ARN_TRY(arn_require_state(setup, &setup->inputs[SVDF_STATE], batches, filters * memory));
    *shape = (svdf_shape){.batches = (uint32_t)batches,
                          .depth = (uint32_t)depth,
                          .units = (uint32_t)units,
                          .rank = (uint32_t)rank,
                          .memory = (uint32_t)memory,
                          .has_bias = bias != NULL};
    setup->work = setup->macs =
        (uint64_t)batches * (uint32_t)filters * (shape->depth + shape->memory);
    return arn_set_shape(setup, &setup->outputs[0], 2, (const int64_t[]){batches, units});
}

/* ---- float32 ---- */

static arn_status real_svdf_prepare(arn_setup *setup) {
    real_svdf_params params;
    ARN_TRY(check_svdf(setup, ARN_FLOAT32, &params.shape));
    ARN_TRY(arn_require_real_activation(setup, SVDF_ACTIVATION, &params.activation));
    return arn_save_params(setup, &params, sizeof params);
}

static arn_status real_svdf_invoke(const arn_call *call) {
    const real_svdf_params *params = arn_call_params(call);
    const svdf_shape shape = params->shape;
    const arn_f32 *in = arn_call_input(call, SVDF_INPUT),
                  *bias = shape.has_bias ? arn_call_input(call, SVDF_BIAS) : NULL;
    arn_f32 *history = arn_call_variable(call, SVDF_STATE), *out = arn_call_output(call, 0);
    for (uint32_t batch = 0; batch < shape.batches; batch++, in += shape.depth) {
        const arn_f32 *features = arn_call_input(call, FEATURE_WEIGHTS),
                      *times = arn_call_input(call, TIME_WEIGHTS);
        for (uint32_t unit = 0; unit < shape.units; unit++) {
            float sum = bias != NULL ? bias[unit] : 0;
            for (uint32_t filter = 0; filter < shape.rank; filter++) {
                arn_copy(history, history + 1, (shape.memory - 1) * sizeof *history);
                history[shape.memory - 1] = arn_real_dot(in, features, shape.depth);
                sum += arn_real_dot(history, times, shape.memory);
                features += shape.depth, times += shape.memory, history += shape.memory;
            }
            *out++ = arn_activate_real(sum, &params->activation);
        }
    }
    return ARN_OK;
}

/* ---- int8, with a state of int8 or int16 ---- */

static arn_status check_integer_svdf(arn_setup *setup, uint32_t state_type,
                                     integer_svdf_params *params) {
    ARN_TRY(check_svdf(setup, state_type, &params->shape));
    const arn_tensor *input = &setup->inputs[SVDF_INPUT], *state = &setup->inputs[SVDF_STATE],
                     *features = &setup->inputs[FEATURE_WEIGHTS],
                     *times = &setup->inputs[TIME_WEIGHTS], *output = &setup->outputs[0];
    ARN_TRY(arn_require_quantized(setup, input));
    ARN_TRY(arn_require_symmetric(setup, features));
    ARN_TRY(arn_require_symmetric(setup, times));
    ARN_TRY(arn_require_quantized(setup, state));
    ARN_TRY(arn_require_quantized(setup, output));
    params->input_zero_point = (int32_t)input->zero_points[0];
    params->state_zero_point = (int32_t)state->zero_points[0];
    params->output_zero_point = (int32_t)output->zero_points[0];
    /* TensorFlow Lite Micro saturates a feature before it adds the zero point, and lets that sum
     * wrap. Here both saturate. */
    const int32_t zero = params->state_zero_point;
    params->least_feature = (int32_t)arn_type_min(state_type) - (zero < 0 ? zero : 0);
    params->most_feature = (int32_t)arn_type_max(state_type) - (zero > 0 ? zero : 0);
    params->to_state =
        arn_product_multiplier(input->scales[0], features->scales[0], state->scales[0]);
    params->to_output =
        arn_product_multiplier(state->scales[0], times->scales[0], output->scales[0]);
    return ARN_OK;
}

static arn_status integer_svdf_prepare(arn_setup *setup, uint32_t state_type) {
    integer_svdf_params params;
    ARN_TRY(check_integer_svdf(setup, state_type, &params));
    return arn_save_params(setup, &params, sizeof params);
}

/* A filter's feature, from its product with the input. */
ARN_INLINE int32_t feature_of(const integer_svdf_params *params, uint32_t dot) {
    return params->state_zero_point + arn_clamp32(arn_rescale_word((int32_t)dot, &params->to_state),
                                                  params->least_feature, params->most_feature);
}

/* Moves a filter's features on by one, from that slot of the state, and weighs them. */
ARN_INLINE uint32_t remember(const integer_svdf_params *params, void *state, uint32_t slot,
                             const void *times, uint32_t weight, int32_t newest, uint32_t type) {
    const int32_t zero = params->state_zero_point;
    uint32_t sum = 0; /* which wraps */
    for (uint32_t left = params->shape.memory; left > 0; left--, slot++, weight++) {
        const int32_t value = left > 1 ? arn_load_int(state, slot + 1, type) : newest;
        arn_store_int(state, slot, type, value);
        sum += (uint32_t)((value - zero) * arn_load_int(times, weight, type));
    }
    return sum;
}

ARN_INLINE int8_t result_of(const integer_svdf_params *params, uint32_t sum) {
    const int32_t code =
        arn_rescale_word((int32_t)sum, &params->to_output) + params->output_zero_point;
    return (int8_t)ARN_SATURATE(code, 8);
}

ARN_INLINE arn_status integer_svdf(const arn_call *call, uint32_t type) {
    const integer_svdf_params *params = arn_call_params(call);
    const svdf_shape shape = params->shape;
    const int8_t *in = arn_call_input(call, SVDF_INPUT);
    const void *times = arn_call_input(call, TIME_WEIGHTS);
    const arn_word *bias = shape.has_bias ? arn_call_input(call, SVDF_BIAS) : NULL;
    void *state = arn_call_variable(call, SVDF_STATE);
    int8_t *out = arn_call_output(call, 0);
    for (uint32_t batch = 0, slot = 0; batch < shape.batches; batch++, in += shape.depth) {
        const int8_t *features = arn_call_input(call, FEATURE_WEIGHTS);
        for (uint32_t unit = 0, weight = 0; unit < shape.units; unit++) {
            uint32_t sum = bias != NULL ? bias[unit] : 0; /* which wraps */
            for (uint32_t filter = 0; filter < shape.rank; filter++, features += shape.depth) {
                const uint32_t dot =
                    arn_int8_dot(in, params->input_zero_point, features, shape.depth);
                sum += remember(params, state, slot, times, weight, feature_of(params, dot), type);
                slot += shape.memory, weight += shape.memory;
            }
            *out++ = result_of(params, sum);
        }
    }
    return ARN_OK;
}

static arn_status svdf_int8_prepare(arn_setup *setup) {
    return integer_svdf_prepare(setup, ARN_INT8);
}

static arn_status svdf_state16_prepare(arn_setup *setup) {
    return integer_svdf_prepare(setup, ARN_INT16);
}

static arn_status svdf_int8_invoke(const arn_call *call) {
    return integer_svdf(call, ARN_INT8);
}

static arn_status svdf_state16_invoke(const arn_call *call) {
    return integer_svdf(call, ARN_INT16);
}

ARN_KERNEL(SVDF, reference, 1, real_svdf_prepare, real_svdf_invoke);
ARN_KERNEL(SVDF, reference_int8, 1, svdf_int8_prepare, svdf_int8_invoke);
ARN_KERNEL(SVDF, reference_state16, 1, svdf_state16_prepare, svdf_state16_invoke);

/* ---- rows: the same, with the feature weights as a packed matrix. After it, the weights have a
 * bias for each filter, which takes off the input's zero point. ---- */

typedef struct {
    integer_svdf_params svdf;
    arn_matrix matrix;
    uint32_t state_type;
    uint32_t paired; /* nonzero if its features are int16 that come in fours, with no zero point */
} packed_svdf_params;

static arn_status rows_prepare(arn_setup *setup) {
    const arn_tensor *state = arn_optional_input(setup, SVDF_STATE);
    packed_svdf_params params = {
        .state_type = state != NULL && state->type == ARN_INT16 ? ARN_INT16 : ARN_INT8};
    ARN_TRY(check_integer_svdf(setup, params.state_type, &params.svdf));
    const svdf_shape *shape = &params.svdf.shape;
    const uint32_t filters = shape->units * shape->rank;
    const int8_t *features = setup->inputs[FEATURE_WEIGHTS].data;
    if (features == NULL || filters == 0 || shape->depth == 0) {
        return ARN_DECLINED;
    }
    const arn_matrix *matrix = &params.matrix;
    params.matrix = arn_plan_matrix(arn_best_rows(setup), filters, shape->depth, 0);
    params.paired = params.state_type == ARN_INT16 && shape->memory % 4 == 0 &&
                    params.svdf.state_zero_point == 0 && setup->core & ARN_CORE_DSP;
    setup->absorbed = 1u << FEATURE_WEIGHTS;
    setup->scratch_bytes = matrix->depth != shape->depth ? matrix->depth : 0;
    setup->cost = shape->batches *
                  (arn_matrix_cycles(matrix) + (uint64_t)filters * (6 * shape->memory + 100));
    uint8_t *packed =
        arn_reserve_weights(setup, arn_matrix_bytes(matrix) + 4 * (uint64_t)matrix->rows);
    for (uint32_t row = 0; row < matrix->rows && packed != NULL; row++) {
        const int8_t *own = features + (row < filters ? row : 0) * shape->depth;
        const uint32_t total = (uint32_t)arn_pack_row(matrix, packed, row, own, shape->depth);
        ((arn_word *)(void *)(packed + arn_matrix_bytes(matrix)))[row] =
            0u - total * (uint32_t)params.svdf.input_zero_point;
    }
    return arn_save_params(setup, &params, sizeof params);
}

/* Moves on the four features of two words, and weighs them. `first` is what the first word holds.
 */
ARN_INLINE uint32_t shift_four(uint32_t sum, arn_word *state, const arn_word *times, uint32_t first,
                               uint32_t next) {
    const uint32_t second = state[1], one = times[0], other = times[1];
    const uint32_t older = arn_low_halves(first >> 16, second),
                   newer = arn_low_halves(second >> 16, next);
    state[0] = older, state[1] = newer;
    return arn_dot_halves(arn_dot_halves(sum, older, one), newer, other);
}

/* `remember`, for `count` filters in a row. Their sums take the place of their features. */
ARN_HOT ARN_ONE_COPY static void remember_pairs(arn_word *state, const arn_word *times,
                                                uint32_t words, int32_t *values, uint32_t count) {
    for (const int32_t *end = values + count; values != end; values++, state += 2, times += 2) {
        uint32_t sum = 0, oldest = state[0];
        for (const arn_word *last = state + words - 2; state != last; state += 2, times += 2) {
            const uint32_t next = state[2];
            sum = shift_four(sum, state, times, oldest, next);
            oldest = next;
        }
        *values = (int32_t)shift_four(sum, state, times, oldest, (uint32_t)*values);
    }
}

/* Turns the products of `count` filters with the input into their sums over time. */
ARN_HOT ARN_ONE_COPY static void weigh_filters(const arn_call *call, uint32_t batch, uint32_t first,
                                               int32_t *values, uint32_t count) {
    const packed_svdf_params *params = arn_call_params(call);
    const integer_svdf_params *svdf = &params->svdf;
    const arn_word *offsets =
        (const void *)((const uint8_t *)arn_call_weights(call) + arn_matrix_bytes(&params->matrix));
    const integer_svdf_params own = *svdf; /* which the stores below cannot change */
    offsets += first;
    for (int32_t *value = values, *end = values + count; value != end; value++) {
        *value = feature_of(&own, (uint32_t)*value + *offsets++);
    }
    const void *times = arn_call_input(call, TIME_WEIGHTS);
    void *state = arn_call_variable(call, SVDF_STATE);
    const uint32_t memory = svdf->shape.memory;
    uint32_t weight = first * memory,
             slot = batch * svdf->shape.units * svdf->shape.rank * memory + weight;
    if (params->paired) {
        remember_pairs((arn_word *)state + slot / 2, (const arn_word *)times + weight / 2,
                       memory / 2, values, count);
        return;
    }
    for (uint32_t i = 0; i < count; i++, slot += memory, weight += memory) {
        values[i] =
            (int32_t)(params->state_type == ARN_INT16
                          ? remember(svdf, state, slot, times, weight, values[i], ARN_INT16)
                          : remember(svdf, state, slot, times, weight, values[i], ARN_INT8));
    }
}

/* From the sums of `count` units. `bias` is NULL if they have none. */
ARN_HOT ARN_ONE_COPY static void write_units(const integer_svdf_params *params, const int32_t *sums,
                                             const arn_word *bias, int8_t *out, uint32_t count) {
    const integer_svdf_params own = *params;
    for (const int32_t *end = sums + count; sums != end; sums++) {
        *out++ = result_of(&own, (uint32_t)*sums + (bias != NULL ? *bias++ : 0));
    }
}

ARN_HOT static arn_status rows_invoke(const arn_call *call) {
    const packed_svdf_params *params = arn_call_params(call);
    const svdf_shape *shape = &params->svdf.shape;
    const uint32_t rank = shape->rank, filters = shape->units * rank;
    const uint8_t *in = arn_call_input(call, SVDF_INPUT);
    const arn_word *bias = shape->has_bias ? arn_call_input(call, SVDF_BIAS) : NULL;
    int8_t *out = arn_call_output(call, 0);
    for (uint32_t batch = 0; batch < shape->batches; batch++, in += shape->depth) {
        arn_gemv_job job;
        arn_start_vector(&job, &params->matrix, arn_call_weights(call), in, shape->depth,
                         arn_call_scratch(call));
        for (uint32_t first = 0, sum = 0, left = rank, count; first < filters; first += count) {
            int32_t values[ARN_SUMS_AT_ONCE];
            count = arn_next_sums(&job, arn_loop_for(&params->matrix), filters - first, values);
            weigh_filters(call, batch, first, values, count);
            uint32_t units = rank == 1 ? count : 0;
            for (uint32_t i = 0; rank > 1 && i < count; i++) {
                sum += (uint32_t)values[i];
                if (--left == 0) {
                    values[units++] = (int32_t)sum;
                    sum = 0, left = rank;
                }
            }
            write_units(&params->svdf, values, bias != NULL ? bias + first / rank : NULL, out,
                        units);
            out += units;
        }
    }
    return ARN_OK;
}

ARN_KERNEL(SVDF, rows, 1, rows_prepare, rows_invoke);
