/* An average over all the pixels of one image, as MEAN or AVERAGE_POOL_2D. It keeps a sum for each
 * channel in its scratch, so that it can take its input band by band. */
#include "arenite/ops/pool/columns.h"
#include "arenite/ops/pool/pool.h"
#include "arenite/ukernels/vectors.h"
#include "arenite/prepare/counts.h"

typedef struct {
    uint32_t channels, rows; /* the pixels of this band are the rows of a matrix */
    uint16_t begins, ends;   /* whether it is the first, and the last */
    int32_t pixels;          /* of the whole image */
    /* MEAN rescales each sum. A pool divides it, and has a mantissa of -1 here. */
    arn_multiplier multiplier;
    int32_t before, after; /* are added before and after that */
    uint32_t ties_up;
    arn_activation activation;
} running_params;

ARN_INLINE int32_t finish_average(const running_params *params, int32_t sum) {
    const int32_t steps =
        params->multiplier.mantissa >= 0
            ? arn_rescale_word(sum + params->before, &params->multiplier) + params->after
            : arn_pool_mean(sum, params->pixels, params->ties_up);
    return arn_clamp32(steps, params->activation.least, params->activation.most);
}

ARN_INLINE arn_status average_running_integers(const arn_call *call, uint32_t type) {
    const running_params *params = arn_call_params(call);
    const uint32_t channels = params->channels;
    arn_i32 *sums = arn_call_scratch(call);
    void *out = arn_call_output(call, 0);
    arn_clear_sums(sums, params->begins ? channels : 0);
    (type == ARN_INT8 ? arn_add_columns_int8 : arn_add_columns_int16)(
        arn_call_input(call, 0), params->rows, channels * arn_pooled_bytes(type), channels, sums);
    for (uint32_t channel = 0; params->ends && channel < channels; channel++) {
        arn_store_int(out, channel, type, finish_average(params, sums[channel]));
    }
    return ARN_OK;
}

/* In the reference's order, so that the sums have its bits. */
ARN_OPTIMIZED static arn_status running_float32_invoke(const arn_call *call) {
    const running_params *params = arn_call_params(call);
    const uint32_t channels = params->channels, elements = params->rows * channels;
    const arn_f32 *in = arn_call_input(call, 0);
    arn_f32 *sums = arn_call_scratch(call), *out = arn_call_output(call, 0);
    arn_clear_sums((arn_i32 *)sums, params->begins ? channels : 0);
    uint32_t first = 0;
    for (; first + 8 <= channels; first += 8) {
        arn_f32x4 low = arn_f32x4_load(sums + first), high = arn_f32x4_load(sums + first + 4);
        const arn_f32 *at = in + first, *end = at + elements;
        do {
            const arn_f32x4 one = arn_f32x4_load(at), other = arn_f32x4_load(at + 4);
            low = arn_f32x4_add(low, one);
            high = arn_f32x4_add(high, other);
        } while ((at += channels) != end);
        arn_f32x4_store(sums + first, low);
        arn_f32x4_store(sums + first + 4, high);
    }
    for (; first < channels; first++) {
        float sum = sums[first];
        for (uint32_t i = first; i < elements; i += channels) {
            sum += in[i];
        }
        sums[first] = sum;
    }
    for (uint32_t channel = 0; params->ends && channel < channels; channel++) {
        out[channel] =
            arn_activate(sums[channel] / ARN_DIVISOR((float)params->pixels), params->activation);
    }
    return ARN_OK;
}

ARN_BIND_INVOKE(running_int8_invoke, average_running_integers, ARN_INT8);
ARN_BIND_INVOKE(running_int16_invoke, average_running_integers, ARN_INT16);

/* ---- Prepare ---- */

/* `end_loop` is the one that turns sums of integers into averages. */
static void count_running(arn_setup *setup, const running_params *running, const char *end_loop) {
    const uint32_t type = setup->inputs[0].type, channels = running->channels;
    arn_count_loop(setup, "running_clear", running->begins, channels);
    if (type == ARN_FLOAT32) {
        arn_count_loop(setup, "running_f32x8", channels / 8, running->rows);
        arn_count_loop(setup, "running_f32x1", channels % 8, running->rows);
        arn_count_loop(setup, "running_end_f32", running->ends, channels);
    } else {
        arn_count_columns(setup, type, 1, running->rows, channels);
        arn_count_loop(setup, end_loop, running->ends, channels);
    }
}

/* Has a reference kernel's prepare check the node as it is before it is cut into bands. That
 * kernel's parameters, of so many `bytes`, go to `params`. */
static arn_status check_uncut(arn_setup *setup, arn_status prepare(arn_setup *), uint32_t type,
                              void *params, uint32_t bytes, running_params *running) {
    if (setup->input_count == 0 || setup->input_count > 2 || setup->inputs[0].type != type ||
        setup->inputs[0].rank < 2) {
        return ARN_DECLINED;
    }
    const arn_band band = setup->band;
    arn_tensor inputs[2] = {setup->inputs[0], setup->inputs[setup->input_count - 1]};
    int32_t *rows = &inputs[0].dims[band.axis];
    running->channels = (uint32_t)inputs[0].dims[inputs[0].rank - 1];
    running->rows = arn_span_of(&inputs[0], 0, inputs[0].rank - 1);
    running->begins = band.first_input == 0;
    running->ends = band.first_input + *rows >= band.inputs;
    if (band.outputs != 0) {
        *rows = band.inputs;
    }
    inputs[0].bytes = arn_span_of(&inputs[0], 0, inputs[0].rank) * arn_type_bytes(type);

    arn_setup whole = *setup;
    whole.inputs = inputs;
    whole.band = (arn_band){0};
    whole.params = params;
    whole.params_capacity = bytes;
    const uint32_t pixels = arn_span_of(&inputs[0], 0, inputs[0].rank - 1);
    if (prepare(&whole) != ARN_OK || (whole.traits & ARN_CHANNELWISE) == 0 ||
        arn_element_count(setup->outputs) != running->channels || setup->inputs[0].bytes == 0 ||
        pixels > ARN_MOST_SUMMED) {
        return ARN_DECLINED;
    }
    running->pixels = (int32_t)pixels;
    setup->absorbed = whole.absorbed;
    setup->traits = whole.traits | ARN_ACCUMULATES;
    setup->work = arn_element_count(&setup->inputs[0]);
    setup->scratch_bytes = running->channels * (uint32_t)sizeof(int32_t);
    return ARN_OK;
}

static arn_status prepare_running_mean(arn_setup *setup, uint32_t type) {
    running_params running = {0};
    arn_reduce_params mean;
    ARN_TRY(check_uncut(setup, type == ARN_INT16 ? arn_mean_int16_prepare : arn_mean_prepare, type,
                        &mean, sizeof mean, &running));
    count_running(setup, &running, "columns_rescale");
    running.multiplier = mean.multiplier;
    running.before = -mean.input_zero_point * running.pixels;
    running.after = mean.output_zero_point;
    running.activation = arn_activation_of(ARN_NO_ACTIVATION, setup->outputs);
    const bool fits = type != ARN_INT16 || mean.input_zero_point == 0;
    return fits ? arn_save_params(setup, &running, sizeof running) : ARN_DECLINED;
}

static arn_status prepare_running_pool(arn_setup *setup, uint32_t type) {
    running_params running = {.multiplier = {-1, 0}};
    arn_pool_params pool;
    ARN_TRY(check_uncut(setup, type == ARN_INT16 ? arn_pool_int16_prepare : arn_pool_prepare, type,
                        &pool, sizeof pool, &running));
    count_running(setup, &running, "columns_mean");
    running.ties_up = pool.ties_up;
    running.activation = pool.activation;
    return arn_is_global_pool(&pool) ? arn_save_params(setup, &running, sizeof running)
                                     : ARN_DECLINED;
}

ARN_BIND_PREPARE(running_mean_int8_prepare, prepare_running_mean, ARN_INT8);
ARN_BIND_PREPARE(running_mean_int16_prepare, prepare_running_mean, ARN_INT16);
ARN_BIND_PREPARE(running_mean_float32_prepare, prepare_running_mean, ARN_FLOAT32);
ARN_BIND_PREPARE(running_pool_int8_prepare, prepare_running_pool, ARN_INT8);
ARN_BIND_PREPARE(running_pool_int16_prepare, prepare_running_pool, ARN_INT16);
ARN_BIND_PREPARE(running_pool_float32_prepare, prepare_running_pool, ARN_FLOAT32);

ARN_KERNEL(MEAN, running, 1, running_mean_int8_prepare, running_int8_invoke);
ARN_KERNEL(MEAN, running_int16, 1, running_mean_int16_prepare, running_int16_invoke);
ARN_KERNEL(MEAN, running_float32, 1, running_mean_float32_prepare, running_float32_invoke);
ARN_KERNEL(AVERAGE_POOL_2D, running, 1, running_pool_int8_prepare, running_int8_invoke);
ARN_KERNEL(AVERAGE_POOL_2D, running_int16, 1, running_pool_int16_prepare, running_int16_invoke);
ARN_KERNEL(AVERAGE_POOL_2D, running_float32, 1, running_pool_float32_prepare,
           running_float32_invoke);
