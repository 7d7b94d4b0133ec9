/* SignalFramer, SignalDelay and SignalStacker, which cut frames from streams of int16 samples.
 *
 * Each row of the input continues a stream of its own, whose latest samples are kept in a ring. A
 * frame that is not ready is all zeros, and the second output, if there is one, is then false. */
#include "arenite/ops/signal/front_end.h"

typedef struct {
    uint32_t rows, frames;  /* in one invoke, each row gives this many frames */
    uint32_t size, step;    /* a frame has `size` samples, and takes in `step` new ones */
    uint32_t kept;          /* it starts this many samples before the new ones */
    uint32_t warm_up, skip; /* frames that are not ready: at the start, and after each that is */
    uint32_t repeats; /* nonzero if the stream's first step stands for all before it, not zeros */
} framer_params;

/* Each row's ring follows. */
typedef struct {
    uint32_t started;
    uint32_t oldest; /* the place in the rings */
    uint32_t wait;   /* frames until the next that is ready */
} framer_state;

/* Writes the first `size` samples of the ring, from its oldest on, followed by `in`. */
static void cut_frame(const framer_params *params, const arn_i16 *ring, uint32_t oldest,
                      const arn_i16 *in, arn_i16 *out) {
    const arn_i16 *const parts[] = {ring + oldest, ring, in};
    const uint32_t lengths[] = {params->kept - oldest, oldest, params->step};
    for (uint32_t part = 0, left = params->size; part < 3; part++) {
        const uint32_t count = lengths[part] < left ? lengths[part] : left;
        arn_copy(out, parts[part], count * sizeof *out);
        out += count;
        left -= count;
    }
}

/* Puts a step's samples in place of the oldest, and returns where the oldest now is. */
static uint32_t remember(const framer_params *params, arn_i16 *ring, uint32_t oldest,
                         const arn_i16 *in) {
    const uint32_t kept = params->kept, step = params->step;
    for (uint32_t i = step > kept ? step - kept : 0; i < step; i++) {
        ring[oldest] = in[i];
        oldest = oldest + 1 < kept ? oldest + 1 : 0;
    }
    return oldest;
}

static arn_status framer_invoke(const arn_call *call) {
    const framer_params *params = arn_call_params(call);
    framer_state *state = arn_call_state(call);
    const arn_i16 *in = arn_call_input(call, 0);
    arn_i16 *out = arn_call_output(call, 0), *ring = (arn_i16 *)(state + 1);
    /* It also starts afresh if the state is damaged, and points outside the rings. */
    if (!state->started || (state->oldest > 0 && state->oldest >= params->kept)) {
        *state = (framer_state){.started = 1, .wait = params->warm_up};
        for (uint32_t i = 0; params->repeats && i < params->kept; i += params->step) {
            arn_copy(ring + i, in, params->step * sizeof *in);
        }
    }
    const framer_state before = *state;
    bool all_ready = true;
    for (uint32_t row = 0; row < params->rows; row++, ring += params->kept) {
        *state = before;
        for (uint32_t frame = 0; frame < params->frames; frame++) {
            if (state->wait == 0) {
                cut_frame(params, ring, state->oldest, in, out);
                state->wait = params->skip;
            } else {
                for (uint32_t i = 0; i < params->size; i++) {
                    out[i] = 0;
                }
                all_ready = false;
                state->wait--;
            }
            state->oldest = remember(params, ring, state->oldest, in);
            in += params->step;
            out += params->size;
        }
    }
    if (call->output_count == 2) {
        *(uint8_t *)arn_call_output(call, 1) = all_ready;
    }
    return ARN_OK;
}

/* ---- Prepare ---- */

static const uint8_t framer_types[] = {ARN_INT16, ARN_INT16, ARN_BOOL};

static arn_status finish_framer(arn_setup *setup, const framer_params *params) {
    if (setup->output_count == 2) {
        ARN_TRY(arn_suggest_shape(setup, &setup->outputs[1], 0, NULL));
    }
    const uint64_t rings = (uint64_t)params->rows * params->kept * sizeof(int16_t);
    setup->state_bytes = rings > INT32_MAX ? UINT32_MAX : (uint32_t)(sizeof(framer_state) + rings);
    return arn_save_params(setup, params, sizeof *params);
}

/* From [..., frames * step] to [..., frames, size]. */
static arn_status framer_prepare(arn_setup *setup) {
    framer_params params = {0};
    int64_t dims[ARN_MAX_RANK + 1];
    uint32_t length = 0;
    const bool prefill = arn_int_option(setup, ARN_OPTION_PREFILL) != 0;
    ARN_TRY(arn_require_signature(setup, 1, 2, framer_types));
    ARN_TRY(arn_read_option(setup, ARN_OPTION_FRAME_STEP, 1, INT32_MAX, &params.step));
    ARN_TRY(arn_read_option(setup, ARN_OPTION_FRAME_SIZE, prefill ? params.step : 1, INT32_MAX,
                            &params.size));
    ARN_TRY(arn_require_rows(setup, dims, &params.rows, &length));
    ARN_TRY(arn_require_multiple(setup, &setup->inputs[0], -1, length, params.step));
    const uint32_t rank = setup->inputs[0].rank;
    params.frames = length / params.step;
    dims[rank - 1] = params.frames;
    dims[rank] = params.size;
    ARN_TRY(arn_suggest_shape(setup, &setup->outputs[0], rank + 1, dims));
    params.warm_up = prefill ? 0 : (params.size - 1) / params.step;
    params.kept = prefill ? params.size - params.step : params.warm_up * params.step;
    return finish_framer(setup, &params);
}

static arn_status delay_prepare(arn_setup *setup) {
    framer_params params = {.frames = 1};
    int64_t dims[ARN_MAX_RANK];
    ARN_TRY(arn_require_signature(setup, 1, 1, framer_types));
    ARN_TRY(arn_read_option(setup, ARN_OPTION_DELAY_LENGTH, 0, INT32_MAX, &params.kept));
    ARN_TRY(arn_require_rows(setup, dims, &params.rows, &params.step));
    ARN_TRY(arn_keep_shape(setup));
    params.size = params.step;
    return finish_framer(setup, &params);
}

/* From one vector of channels to that vector with its neighbours in time, end to end. */
static arn_status stacker_prepare(arn_setup *setup) {
    framer_params params = {.rows = 1, .frames = 1, .repeats = 1};
    uint32_t left = 0, period = 0;
    ARN_TRY(arn_require_signature(setup, 1, 2, framer_types));
    ARN_TRY(arn_read_option(setup, ARN_OPTION_NUM_CHANNELS, 1, INT32_MAX, &params.step));
    ARN_TRY(arn_read_option(setup, ARN_OPTION_STACKER_LEFT_CONTEXT, 0, INT32_MAX, &left));
    ARN_TRY(
        arn_read_option(setup, ARN_OPTION_STACKER_RIGHT_CONTEXT, 0, INT32_MAX, &params.warm_up));
    ARN_TRY(arn_read_option(setup, ARN_OPTION_STACKER_STEP, 1, INT32_MAX, &period));
    ARN_TRY(arn_require_count(setup, &setup->inputs[0], params.step));
    const int64_t size = ((int64_t)left + 1 + params.warm_up) * params.step;
    ARN_TRY(arn_suggest_shape(setup, &setup->outputs[0], 1, &size));
    params.size = (uint32_t)size;
    params.kept = params.size - params.step;
    params.skip = period - 1;
    return finish_framer(setup, &params);
}

ARN_KERNEL(SignalFramer, reference, 1, framer_prepare, framer_invoke);
ARN_KERNEL(SignalDelay, reference, 1, delay_prepare, framer_invoke);
ARN_KERNEL(SignalStacker, reference, 1, stacker_prepare, framer_invoke);
