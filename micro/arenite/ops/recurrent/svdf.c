/* SVDF: each filter projects the input to one feature, remembers its last few, and weighs those
 * over time. A unit of the output is the sum of `rank` filters and a bias.
 *
 * The integer form ignores the fused activation, as every runtime does: converters put a ReLU into
 * the output's range. */
#include "arenite/ops/recurrent/svdf.h"

/* ---- float32 ---- */

static arn_status real_svdf_invoke(const arn_call *call) {
    const arn_real_svdf *params = arn_call_params(call);
    const arn_svdf_shape shape = params->shape;
    const arn_f32 *in = arn_call_input(call, ARN_SVDF_INPUT),
                  *bias = shape.has_bias ? arn_call_input(call, ARN_SVDF_BIAS) : NULL;
    arn_f32 *history = arn_call_variable(call, ARN_SVDF_STATE), *out = arn_call_output(call, 0);
    for (uint32_t batch = 0; batch < shape.batches; batch++, in += shape.depth) {
        const arn_f32 *features = arn_call_input(call, ARN_FEATURE_WEIGHTS),
                      *times = arn_call_input(call, ARN_TIME_WEIGHTS);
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

/* A filter's feature, from its product with the input. */
ARN_INLINE int32_t svdf_feature(const arn_integer_svdf *params, uint32_t dot) {
    return params->state_zero_point + arn_clamp32(arn_rescale_word((int32_t)dot, &params->to_state),
                                                  params->least_feature, params->most_feature);
}

/* Moves a filter's features on by one, from that slot of the state, and weighs them. */
ARN_INLINE uint32_t svdf_remember(const arn_integer_svdf *params, void *state, uint32_t slot,
                                  const void *times, uint32_t weight, int32_t newest,
                                  uint32_t type) {
    const int32_t zero = params->state_zero_point;
    uint32_t sum = 0; /* which wraps */
    for (uint32_t left = params->shape.memory; left > 0; left--, slot++, weight++) {
        const int32_t value = left > 1 ? arn_load_int(state, slot + 1, type) : newest;
        arn_store_int(state, slot, type, value);
        sum += (uint32_t)((value - zero) * arn_load_int(times, weight, type));
    }
    return sum;
}

ARN_INLINE int8_t svdf_result(const arn_integer_svdf *params, uint32_t sum) {
    const int32_t code =
        arn_rescale_word((int32_t)sum, &params->to_output) + params->output_zero_point;
    return (int8_t)ARN_SATURATE(code, 8);
}

ARN_INLINE arn_status integer_svdf(const arn_call *call, uint32_t type) {
    const arn_integer_svdf *params = arn_call_params(call);
    const arn_svdf_shape shape = params->shape;
    const int8_t *in = arn_call_input(call, ARN_SVDF_INPUT);
    const void *times = arn_call_input(call, ARN_TIME_WEIGHTS);
    const arn_word *bias = shape.has_bias ? arn_call_input(call, ARN_SVDF_BIAS) : NULL;
    void *state = arn_call_variable(call, ARN_SVDF_STATE);
    int8_t *out = arn_call_output(call, 0);
    for (uint32_t batch = 0, slot = 0; batch < shape.batches; batch++, in += shape.depth) {
        const int8_t *features = arn_call_input(call, ARN_FEATURE_WEIGHTS);
        for (uint32_t unit = 0, weight = 0; unit < shape.units; unit++) {
            uint32_t sum = bias != NULL ? bias[unit] : 0; /* which wraps */
            for (uint32_t filter = 0; filter < shape.rank; filter++, features += shape.depth) {
                const uint32_t dot =
                    arn_int8_dot(in, params->input_zero_point, features, shape.depth);
                sum += svdf_remember(params, state, slot, times, weight, svdf_feature(params, dot),
                                     type);
                slot += shape.memory, weight += shape.memory;
            }
            *out++ = svdf_result(params, sum);
        }
    }
    return ARN_OK;
}

ARN_BIND_INVOKE(svdf_int8_invoke, integer_svdf, ARN_INT8);
ARN_BIND_INVOKE(svdf_state16_invoke, integer_svdf, ARN_INT16);

/* ---- Prepare ---- */

/* The state's type tells the kernels apart. */
static arn_status check_svdf_types(arn_setup *setup, uint32_t state_type) {
    ARN_TRY(arn_require_operands(setup, ARN_SVDF_BIAS, ARN_SVDF_INPUTS - ARN_SVDF_BIAS, 1));
    const arn_tensor *inputs = setup->inputs, *bias = arn_optional_input(setup, ARN_SVDF_BIAS),
                     *state = arn_optional_input(setup, ARN_SVDF_STATE);
    if (state == NULL) {
        return arn_refuse(setup, ARN_INPUT_COUNT, NULL, -1, ARN_SVDF_STATE, ARN_SVDF_INPUTS);
    }
    const bool is_real = inputs[ARN_SVDF_INPUT].type == ARN_FLOAT32;
    ARN_TRY(arn_require_type(setup, &inputs[ARN_SVDF_INPUT], ARN_F32 | ARN_I8));
    ARN_TRY(arn_require_same_type(setup, &setup->outputs[0], &inputs[ARN_SVDF_INPUT]));
    ARN_TRY(arn_require_type(setup, &inputs[ARN_FEATURE_WEIGHTS], is_real ? ARN_F32 : ARN_I8));
    ARN_TRY(arn_require_type(setup, state, is_real ? ARN_F32 : ARN_I8 | ARN_I16));
    ARN_TRY(arn_require_same_type(setup, &inputs[ARN_TIME_WEIGHTS], state));
    if (bias != NULL) {
        ARN_TRY(arn_require_type(setup, bias, is_real ? ARN_F32 : ARN_I32));
    }
    return state->type == state_type ? ARN_OK : ARN_DECLINED;
}

static arn_status check_svdf(arn_setup *setup, uint32_t state_type, arn_svdf_shape *shape) {
    ARN_TRY(check_svdf_types(setup, state_type));
    const arn_tensor *input = &setup->inputs[ARN_SVDF_INPUT],
                     *features = &setup->inputs[ARN_FEATURE_WEIGHTS],
                     *times = &setup->inputs[ARN_TIME_WEIGHTS],
                     *bias = arn_optional_input(setup, ARN_SVDF_BIAS);
    const int32_t rank = arn_int_option(setup, ARN_OPTION_RANK);
    ARN_TRY(arn_require_within(setup, NULL, ARN_OPTION_RANK, rank, 1, INT32_MAX));
    ARN_TRY(arn_require_option_up_to(setup, ARN_OPTION_FUSED_ACTIVATION_FUNCTION,
                                     ARN_SIGN_BIT_ACTIVATION));
    ARN_TRY(arn_require_rank(setup, input, 2));
    ARN_TRY(arn_require_rank(setup, features, 2));
    ARN_TRY(arn_require_rank(setup, times, 2));
    const int32_t batches = input->dims[0], depth = input->dims[1], filters = features->dims[0],
                  memory = times->dims[1] > 0 ? times->dims[1] : 1, units = filters / rank;
    ARN_TRY(arn_require_shape(setup, features, 2, (const int64_t[]){filters, depth}));
    ARN_TRY(arn_require_shape(setup, times, 2, (const int64_t[]){filters, memory}));
    ARN_TRY(arn_require_multiple(setup, features, -1, filters, rank));
    if (bias != NULL) {
        ARN_TRY(arn_require_count(setup, bias, (uint32_t)units));
    }
    ARN_TRY(arn_require_state(setup, &setup->inputs[ARN_SVDF_STATE], batches, filters * memory));
    *shape = (arn_svdf_shape){.batches = (uint32_t)batches,
                              .depth = (uint32_t)depth,
                              .units = (uint32_t)units,
                              .rank = (uint32_t)rank,
                              .memory = (uint32_t)memory,
                              .has_bias = bias != NULL};
    setup->work = setup->macs =
        (uint64_t)batches * (uint32_t)filters * (shape->depth + shape->memory);
    return arn_set_shape(setup, &setup->outputs[0], 2, (const int64_t[]){batches, units});
}

arn_status arn_check_real_svdf(arn_setup *setup, arn_real_svdf *params) {
    ARN_TRY(check_svdf(setup, ARN_FLOAT32, &params->shape));
    return arn_require_real_activation(setup, &params->activation);
}

static arn_status real_svdf_prepare(arn_setup *setup) {
    arn_real_svdf params;
    ARN_TRY(arn_check_real_svdf(setup, &params));
    return arn_save_params(setup, &params, sizeof params);
}

arn_status arn_check_integer_svdf(arn_setup *setup, uint32_t state_type, arn_integer_svdf *params) {
    ARN_TRY(check_svdf(setup, state_type, &params->shape));
    const arn_tensor *input = &setup->inputs[ARN_SVDF_INPUT],
                     *state = &setup->inputs[ARN_SVDF_STATE],
                     *features = &setup->inputs[ARN_FEATURE_WEIGHTS],
                     *times = &setup->inputs[ARN_TIME_WEIGHTS], *output = &setup->outputs[0];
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

static arn_status prepare_integer_svdf(arn_setup *setup, uint32_t state_type) {
    arn_integer_svdf params;
    ARN_TRY(arn_check_integer_svdf(setup, state_type, &params));
    return arn_save_params(setup, &params, sizeof params);
}

ARN_BIND_PREPARE(svdf_int8_prepare, prepare_integer_svdf, ARN_INT8);
ARN_BIND_PREPARE(svdf_state16_prepare, prepare_integer_svdf, ARN_INT16);

ARN_KERNEL(SVDF, reference, 1, real_svdf_prepare, real_svdf_invoke);
ARN_KERNEL(SVDF, reference_int8, 1, svdf_int8_prepare, svdf_int8_invoke);
ARN_KERNEL(SVDF, reference_state16, 1, svdf_state16_prepare, svdf_state16_invoke);
