/* The reference kernels of AVERAGE_POOL_2D, MAX_POOL_2D and L2_POOL_2D. Padding counts towards none
 * of them. */
#include "arenite/math/elementary.h"
#include "arenite/ops/pool/pool.h"

ARN_INLINE float pool_reals(const arn_pool_run *run, arn_pool_cursor channel, bool max) {
    float found = max ? -arn_bits_float(ARN_INFINITY_BITS - 1) : 0;
    ARN_FOR_EACH_PIXEL(run, channel, tap) {
        const float value = *(const arn_f32 *)(const void *)tap;
        found = !max ? found + value : value > found ? value : found;
    }
    return max ? found : found / ARN_DIVISOR((float)run->taps);
}

ARN_INLINE int64_t pool_integers(const arn_pool_params *pool, const arn_pool_run *run,
                                 arn_pool_cursor channel, bool max) {
    const int64_t count = run->taps;
    int64_t found = max ? INT16_MIN : 0;
    if (count == 0) { /* a fused PAD can leave a window with nothing but padding */
        return found;
    }
    ARN_FOR_EACH_PIXEL(run, channel, tap) {
        const int32_t value = arn_load_int(tap, 0, pool->type);
        found = !max ? found + value : value > found ? value : found;
    }
    if (!max && pool->ties_up) {
        return (found + 128 * count + count / 2) / count - 128;
    }
    return max ? found : (found + (found > 0 ? count / 2 : -(count / 2))) / count;
}

ARN_INLINE void pool_plainly(const arn_pool_params *pool, const arn_pool_run *run, bool max) {
    const arn_activation activation = pool->activation;
    ARN_FOR_EACH_TILE(run, arn_pooled_bytes(pool->type), channel) {
        if (pool->type == ARN_FLOAT32) {
            *(arn_f32 *)(void *)channel.out =
                arn_activate(pool_reals(run, channel, max), activation);
        } else {
            const int32_t found = (int32_t)pool_integers(pool, run, channel, max);
            arn_store_int(channel.out, 0, pool->type,
                          arn_clamp32(found, activation.least, activation.most));
        }
    }
}

static void plain_average(const arn_pool_params *pool, const arn_pool_run *run) {
    pool_plainly(pool, run, false);
}

static void plain_max(const arn_pool_params *pool, const arn_pool_run *run) {
    pool_plainly(pool, run, true);
}

static void root_mean_square(const arn_pool_params *pool, const arn_pool_run *run) {
    ARN_FOR_EACH_TILE(run, 4, channel) {
        float sum = 0;
        ARN_FOR_EACH_PIXEL(run, channel, tap) {
            const float value = *(const arn_f32 *)(const void *)tap;
            sum += arn_product(value, value);
        }
        *(arn_f32 *)(void *)channel.out =
            arn_activate(arn_sqrt(sum / ARN_DIVISOR((float)run->taps)), pool->activation);
    }
}

ARN_BIND_INVOKE(average_pool_invoke, arn_slide_pool, plain_average);
ARN_BIND_INVOKE(max_pool_invoke, arn_slide_pool, plain_max);
ARN_BIND_INVOKE(l2_pool_invoke, arn_slide_pool, root_mean_square);

/* ---- Prepare ---- */

static uint64_t taps_inside(const arn_window_axis *axis) {
    return (uint64_t)(axis->taps < axis->inputs ? axis->taps : axis->inputs);
}

static arn_status check_pool_node(arn_setup *setup, uint32_t own, arn_pool_params *pool) {
    ARN_TRY(arn_require_real_function(setup, own, ARN_NETWORK_TYPES | ARN_I16));
    const arn_tensor *input = &setup->inputs[0], *output = &setup->outputs[0];
    if (input->type != ARN_FLOAT32) {
        /* Converters' scales for the two can differ a little. TensorFlow Lite Micro allows 1e-6. */
        arn_tensor alike = *output;
        const float gap = arn_abs(output->scales[0] - input->scales[0]);
        alike.scales =
            gap <= 1e-6f || gap < 0.001f * input->scales[0] ? input->scales : output->scales;
        ARN_TRY(arn_require_same_encoding(setup, &alike, input));
    }
    *pool = (arn_pool_params){.type = input->type, .channels = input->dims[3]};
    pool->ties_up = arn_is_unsigned(setup);
    ARN_TRY(arn_require_activation(setup, &pool->activation));
    ARN_TRY(arn_require_rank(setup, input, 4));
    ARN_TRY(arn_require_window(setup, NULL, pool->channels, &pool->window));
    setup->traits |= ARN_CHANNELWISE | ARN_SAME_AS_INT8 | ARN_FASTER_AS_INT8;
    setup->work =
        arn_element_count(output) * taps_inside(&pool->window.y) * taps_inside(&pool->window.x);
    return ARN_OK;
}

arn_status arn_check_pool(arn_setup *setup, uint32_t type, arn_pool_params *pool) {
    ARN_TRY(check_pool_node(setup, ARN_TYPE_BIT(type), pool));
    arn_allow_window_overlap(setup, &pool->window, false);
    return ARN_OK;
}

arn_status arn_pool_prepare(arn_setup *setup) {
    arn_pool_params pool;
    ARN_TRY(check_pool_node(setup, ARN_NETWORK_TYPES, &pool));
    return arn_save_params(setup, &pool, sizeof pool);
}

static arn_status max_pool_prepare(arn_setup *setup) {
    ARN_TRY(arn_pool_prepare(setup));
    setup->traits |= setup->inputs[0].type != ARN_FLOAT32 ? ARN_FUSES_LOW_PADDING : 0;
    return ARN_OK;
}

static arn_status prepare_pool_of_type(arn_setup *setup, uint32_t type) {
    arn_pool_params pool;
    ARN_TRY(arn_check_pool(setup, type, &pool));
    return arn_save_params(setup, &pool, sizeof pool);
}

arn_status arn_pool_int16_prepare(arn_setup *setup) {
    return prepare_pool_of_type(setup, ARN_INT16);
}

static arn_status max_int16_prepare(arn_setup *setup) {
    ARN_TRY(prepare_pool_of_type(setup, ARN_INT16));
    setup->traits |= ARN_FUSES_LOW_PADDING;
    return ARN_OK;
}

static arn_status l2_pool_prepare(arn_setup *setup) {
    ARN_TRY(arn_require_one_input(setup, ARN_F32, ARN_F32));
    return prepare_pool_of_type(setup, ARN_FLOAT32);
}

ARN_KERNEL(AVERAGE_POOL_2D, reference, 1, arn_pool_prepare, average_pool_invoke);
ARN_KERNEL(MAX_POOL_2D, reference, 1, max_pool_prepare, max_pool_invoke);
ARN_KERNEL(AVERAGE_POOL_2D, reference_int16, 1, arn_pool_int16_prepare, average_pool_invoke);
ARN_KERNEL(MAX_POOL_2D, reference_int16, 1, max_int16_prepare, max_pool_invoke);
ARN_KERNEL(L2_POOL_2D, reference, 1, l2_pool_prepare, l2_pool_invoke);
