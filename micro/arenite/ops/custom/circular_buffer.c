/* CIRCULAR_BUFFER, for stateful convolutions: its output is its last few inputs along axis 1,
 * oldest first, and zeros before it has had that many.
 *
 * Only every `cycles_max`th invoke goes on to the later layers; the others end with ARN_NOT_YET. A
 * node with a second output gives that verdict as a bool instead, and always goes on. */
#include "arenite/prepare/built_in.h"

typedef struct {
    uint32_t batches, frame_bytes;
    uint32_t older_bytes; /* of a batch's frames but the newest */
    uint32_t cycles;
    uint32_t in_place; /* nonzero if the output is a variable, and so is its own history */
} buffer_params;

/* Unless the output is a variable, each batch's older frames follow. */
typedef struct {
    uint32_t turns, unused;
} buffer_state;

static arn_status buffer_invoke(const arn_call *call) {
    const buffer_params *params = arn_call_params(call);
    const uint32_t frame = params->frame_bytes, older = params->older_bytes;
    buffer_state *state = arn_call_state(call);
    const uint8_t *in = arn_call_input(call, 0);
    uint8_t *out = arn_call_output(call, 0), *history = (uint8_t *)(state + 1);
    for (uint32_t batch = 0; batch < params->batches; batch++, in += frame, out += older + frame) {
        arn_copy(out, params->in_place ? out + frame : history, older);
        arn_copy(out + older, in, frame);
        if (!params->in_place) {
            arn_copy(history, out + frame, older);
            history += older;
        }
    }
    const bool ready = ++state->turns >= params->cycles;
    state->turns = ready ? 0 : state->turns;
    if (call->output_count == 2) {
        *(uint8_t *)arn_call_output(call, 1) = ready;
    }
    return ready || call->output_count == 2 ? ARN_OK : ARN_NOT_YET;
}

/* ---- Prepare ---- */

/* TensorFlow Lite Micro's rule for a node that does not have the option. */
static uint32_t usual_cycles(int64_t frames) {
    return frames == 5 || frames == 13 || frames == 25 ? 1 : 2;
}

static arn_status buffer_prepare(arn_setup *setup) {
    ARN_TRY(arn_require_operands(setup, 1, 0, setup->output_count == 2 ? 2 : 1));
    const arn_tensor *input = &setup->inputs[0];
    arn_tensor *output = &setup->outputs[0];
    ARN_TRY(arn_require_type(setup, input, ARN_NUMBER_TYPES));
    ARN_TRY(arn_require_same_type(setup, output, input));
    if (setup->output_count == 2) {
        ARN_TRY(arn_require_type(setup, &output[1], ARN_TYPE_BIT(ARN_BOOL)));
        ARN_TRY(arn_suggest_shape(setup, &output[1], 1, (const int64_t[]){1}));
    }
    ARN_TRY(arn_require_rank(setup, input, 4));
    ARN_TRY(arn_require_rank(setup, output, 4)); /* whose declared shape says how many it keeps */
    int64_t dims[] = {input->dims[0], 1, input->dims[2], input->dims[3]};
    ARN_TRY(arn_require_shape(setup, input, 4, dims));
    dims[1] = output->dims[1] > 0 ? output->dims[1] : 1;
    ARN_TRY(arn_set_shape(setup, output, 4, dims));

    const int32_t cycles = arn_int_option(setup, ARN_OPTION_CYCLES_MAX);
    const uint32_t frame_bytes = arn_span_of(input, 2, 4) * arn_type_bytes(input->type);
    const buffer_params params = {
        .batches = (uint32_t)dims[0],
        .frame_bytes = frame_bytes,
        .older_bytes = (uint32_t)(dims[1] - 1) * frame_bytes,
        .cycles = cycles > 0 ? (uint32_t)cycles : usual_cycles(dims[1]),
        .in_place = arn_is_variable(setup, output),
    };
    setup->state_bytes = (uint32_t)sizeof(buffer_state) +
                         (params.in_place ? 0 : params.batches * params.older_bytes);
    return arn_save_params(setup, &params, sizeof params);
}

ARN_CUSTOM_KERNEL(circular_buffer, "CIRCULAR_BUFFER", 1, buffer_prepare, buffer_invoke);
