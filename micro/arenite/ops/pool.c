/* AVERAGE_POOL_2D, MAX_POOL_2D and L2_POOL_2D. Padding counts towards none of them. */
#include "arenite/prepare/network.h"
#include "arenite/math/column_sums.h"
#include "arenite/math/elementary.h"
#include "arenite/math/requantize.h"

static uint64_t taps_inside(const arn_window_axis *axis) {
    return (uint64_t)(axis->taps < axis->inputs ? axis->taps : axis->inputs);
}

/* It declines the types that are not among `type_bits`, and that another kernel takes. */
static arn_status check_pool(arn_setup *setup, uint32_t type_bits, arn_pool_params *pool) {
    ARN_TRY(arn_require_operands(setup, 1, 0, 1));
    const arn_tensor *input = &setup->inputs[0], *output = &setup->outputs[0];
    ARN_TRY(arn_require_type(setup, input, ARN_NETWORK_TYPES | ARN_TYPE_BIT(ARN_INT16)));
    if ((ARN_TYPE_BIT(input->type) & type_bits) == 0) {
        return ARN_DECLINED;
    }
    ARN_TRY(arn_require_type(setup, output, ARN_TYPE_BIT(input->type)));
    if (input->type != ARN_FLOAT32) {
        ARN_TRY(arn_require_quantized(setup, input));
        ARN_TRY(arn_require_quantized(setup, output));
        /* Converters' scales for the two can differ a little. TensorFlow Lite Micro allows 1e-6. */
        arn_tensor alike = *output;
        const float gap = arn_abs(output->scales[0] - input->scales[0]);
        alike.scales =
            gap <= 1e-6f || gap < 0.001f * input->scales[0] ? input->scales : output->scales;
        ARN_TRY(arn_require_same_encoding(setup, &alike, input));
    }
    *pool = (arn_pool_params){.type = input->type, .channels = input->dims[3]};
    pool->ties_up = arn_is_unsigned(setup);
    ARN_TRY(arn_require_activation(setup, ARN_WINDOW_ACTIVATION, &pool->activation));
    ARN_TRY(arn_require_rank(setup, input, 4));
    ARN_TRY(arn_require_window(setup, NULL, pool->channels, &pool->window));
    setup->traits |= ARN_CHANNELWISE | ARN_SAME_AS_INT8 | ARN_FASTER_AS_INT8;
    setup->work =
        arn_element_count(output) * taps_inside(&pool->window.y) * taps_inside(&pool->window.x);
    return ARN_OK;
}

arn_status arn_pool_prepare(arn_setup *setup) {
    arn_pool_params pool;
    ARN_TRY(check_pool(setup, ARN_NETWORK_TYPES, &pool));
    return arn_save_params(setup, &pool, sizeof pool);
}

static arn_status max_prepare(arn_setup *setup) {
    ARN_TRY(arn_pool_prepare(setup));
    setup->traits |= setup->inputs[0].type != ARN_FLOAT32 ? ARN_FUSES_LOW_PADDING : 0;
    return ARN_OK;
}

/* The part of the input under one output pixel's window. */
typedef struct {
    const void *in;
    int32_t first, rows, columns; /* `first` is the index of its first element */
} patch;

/* Writes every channel of one output pixel, from element k on. */
typedef void pixel_function(const arn_pool_params *pool, patch from, void *out, int32_t k);

ARN_INLINE arn_status slide(const arn_call *call, pixel_function *function) {
    const arn_pool_params *pool = arn_call_params(call);
    const arn_window *window = &pool->window;
    const void *in = arn_call_input(call, 0);
    void *out = arn_call_output(call, 0);
    for (int32_t batch = 0, k = 0; batch < window->batches; batch++) {
        for (int32_t y = 0; y < window->y.outputs; y++) {
            const arn_range rows = arn_window_range(&window->y, y);
            for (int32_t x = 0; x < window->x.outputs; x++, k += pool->channels) {
                const arn_range columns = arn_window_range(&window->x, x);
                patch from = {.in = in,
                              .first = 0,
                              .rows = rows.end - rows.first,
                              .columns = columns.end - columns.first};
                if (from.rows > 0 && from.columns > 0) {
                    const int32_t row = batch * window->y.inputs + rows.first;
                    from.first = (row * window->x.inputs + columns.first) * pool->channels;
                } else {
                    from.rows = 0;
                }
                function(pool, from, out, k);
            }
        }
    }
    return ARN_OK;
}

/* ---- reference ---- */

static void pool_pixel(const arn_pool_params *pool, patch from, void *out, int32_t k, bool max) {
    const int32_t count = from.rows * from.columns;
    for (int32_t channel = 0; channel < pool->channels; channel++) {
        float real = max ? -arn_bits_float(ARN_INFINITY_BITS - 1) : 0;
        int64_t whole = max ? INT8_MIN : 0;
        for (int32_t n = 0; n < count; n++) {
            const int32_t pixel = n / from.columns * pool->window.x.inputs + n % from.columns;
            const int32_t i = from.first + pixel * pool->channels + channel;
            if (pool->type == ARN_FLOAT32) {
                const float value = ((const arn_f32 *)from.in)[i];
                real = !max ? real + value : value > real ? value : real;
            } else {
                const int32_t value = arn_load_int(from.in, (uint32_t)i, pool->type);
                whole = !max ? whole + value : value > whole ? value : whole;
            }
        }
        if (pool->type == ARN_FLOAT32) {
            ((arn_f32 *)out)[k + channel] =
                arn_activate(max ? real : real / (float)count, pool->activation);
            continue;
        }
        if (!max && pool->ties_up) {
            whole = (whole + 128 * (int64_t)count + count / 2) / count - 128;
        } else if (!max) {
            whole = (whole + (whole > 0 ? count / 2 : -(count / 2))) / count;
        }
        ((uint8_t *)out)[k + channel] = arn_activate_steps(whole, pool->activation);
    }
}

static void average_pixel(const arn_pool_params *pool, patch from, void *out, int32_t k) {
    pool_pixel(pool, from, out, k, false);
}

static void max_pixel(const arn_pool_params *pool, patch from, void *out, int32_t k) {
    pool_pixel(pool, from, out, k, true);
}

static arn_status average_invoke(const arn_call *call) {
    return slide(call, average_pixel);
}

static arn_status max_invoke(const arn_call *call) {
    return slide(call, max_pixel);
}

ARN_KERNEL(AVERAGE_POOL_2D, reference, 1, arn_pool_prepare, average_invoke);
ARN_KERNEL(MAX_POOL_2D, reference, 1, max_prepare, max_invoke);

/* ---- words and bytes: int8, four channels at a time or one ---- */

static arn_status tuned_prepare(arn_setup *setup, int32_t step) {
    arn_pool_params pool;
    ARN_TRY(check_pool(setup, ARN_NETWORK_TYPES, &pool));
    if (pool.type != ARN_INT8 || pool.channels % step != 0 ||
        (int64_t)pool.window.y.taps * pool.window.x.taps > INT16_MAX) {
        return ARN_DECLINED;
    }
    arn_allow_window_overlap(setup, &pool.window, false);
    setup->cost = setup->work * (step == 4 ? 2 : 6) + (step == 1);
    return arn_save_params(setup, &pool, sizeof pool);
}

static arn_status bytes_prepare(arn_setup *setup) {
    return tuned_prepare(setup, 1);
}

static arn_status words_prepare(arn_setup *setup) {
    return tuned_prepare(setup, 4);
}

static arn_status average_words_prepare(arn_setup *setup) {
    /* A row's sums of unsigned bytes must fit in halfwords. */
    return arn_option(setup, ARN_WINDOW_EXTENT_X) > 257 ? ARN_DECLINED : words_prepare(setup);
}

/* From a sum of values that are each 128 too high. */
ARN_INLINE int8_t mean_of(const arn_pool_params *pool, uint32_t sum, uint32_t count) {
    const bool ties_down = !pool->ties_up && sum < 128 * count;
    const uint32_t mean = (sum + (count - ties_down) / 2) / count;
    return (int8_t)arn_clamp32((int32_t)mean - 128, pool->activation.least, pool->activation.most);
}

ARN_INLINE void pool_bytes(const arn_pool_params *pool, patch from, int8_t *out, bool max) {
    const int32_t channels = pool->channels, count = from.rows * from.columns;
    const int32_t down = pool->window.x.inputs * channels, end = from.columns * channels;
    for (int32_t channel = 0; channel < channels; channel++) {
        int32_t found = max ? pool->activation.least : 128 * count;
        for (int32_t row = 0; row < from.rows; row++) {
            const int8_t *in = (const int8_t *)from.in + from.first + row * down;
            for (int32_t i = channel; i < end; i += channels) {
                found = !max ? found + in[i] : in[i] > found ? in[i] : found;
            }
        }
        const int32_t most = pool->activation.most;
        out[channel] = (int8_t)(!max           ? mean_of(pool, (uint32_t)found, (uint32_t)count)
                                : found < most ? found
                                               : most);
    }
}

ARN_INLINE void average_bytes(const arn_pool_params *pool, patch from, void *out, int32_t k) {
    pool_bytes(pool, from, (int8_t *)out + k, false);
}

ARN_INLINE void max_bytes(const arn_pool_params *pool, patch from, void *out, int32_t k) {
    pool_bytes(pool, from, (int8_t *)out + k, true);
}

#ifdef ARN_HAS_HELIUM

ARN_INLINE void average_words(const arn_pool_params *pool, patch from, void *out, int32_t k) {
    const int32_t channels = pool->channels, count = from.rows * from.columns;
    const bool whole = from.columns == pool->window.x.inputs; /* so that its rows are one run */
    for (int32_t first = 0; first < channels; first += 4) {
        int32_t sums[4] = {0, 0, 0, 0};
        for (int32_t row = 0; row < (whole ? 1 : from.rows); row++) {
            arn_add_column((const int8_t *)from.in + from.first +
                               row * pool->window.x.inputs * channels + first,
                           (uint32_t)(whole ? count : from.columns), (uint32_t)channels, sums);
        }
        for (int32_t lane = 0; lane < 4; lane++) {
            ((int8_t *)out)[k + first + lane] =
                mean_of(pool, (uint32_t)(sums[lane] + 128 * count), (uint32_t)count);
        }
    }
}

ARN_INLINE void max_words(const arn_pool_params *pool, patch from, void *out, int32_t k) {
    const int32_t channels = pool->channels;
    for (int32_t first = 0; first < channels; first += 16) {
        const mve_pred16_t some = vctp8q((uint32_t)(channels - first));
        int8x16_t most = vdupq_n_s8((int8_t)pool->activation.least);
        for (int32_t row = 0; row < from.rows; row++) {
            const int8_t *in =
                (const int8_t *)from.in + from.first + row * pool->window.x.inputs * channels;
            for (int32_t i = first, end = from.columns * channels; i < end; i += channels) {
                most = vmaxq_s8(most, vldrbq_z_s8(in + i, some));
            }
        }
        vstrbq_p_s8((int8_t *)out + k + first,
                    vminq_s8(most, vdupq_n_s8((int8_t)pool->activation.most)), some);
    }
}

#else

ARN_INLINE void average_words(const arn_pool_params *pool, patch from, void *out, int32_t k) {
    const int32_t words = pool->channels / 4, count = from.rows * from.columns;
    for (int32_t word = 0; word < words; word++) {
        uint32_t sums[4] = {0, 0, 0, 0};
        for (int32_t row = 0; row < from.rows; row++) {
            const arn_word *in =
                (const arn_word *)from.in + from.first / 4 + row * pool->window.x.inputs * words;
            uint32_t even = 0, odd = 0;
            for (int32_t i = word, end = from.columns * words; i < end; i += words) {
                const uint32_t bytes = in[i] ^ 0x80808080;
                even += bytes & 0x00FF00FF;
                odd += bytes >> 8 & 0x00FF00FF;
            }
            sums[0] += even & 0xFFFF;
            sums[1] += odd & 0xFFFF;
            sums[2] += even >> 16;
            sums[3] += odd >> 16;
        }
        for (int32_t lane = 0; lane < 4; lane++) {
            ((int8_t *)out)[k + 4 * word + lane] = mean_of(pool, sums[lane], (uint32_t)count);
        }
    }
}

ARN_INLINE void max_words(const arn_pool_params *pool, patch from, void *out, int32_t k) {
    const int32_t words = pool->channels / 4;
    for (int32_t word = 0; word < words; word++) {
        uint32_t most = 0x80808080;
        for (int32_t row = 0; row < from.rows; row++) {
            const arn_word *in =
                (const arn_word *)from.in + from.first / 4 + row * pool->window.x.inputs * words;
            for (int32_t i = word, end = from.columns * words; i < end; i += words) {
                most = arn_choose_bytes(in[i], most, in[i], most);
            }
        }
        ((arn_word *)out)[k / 4 + word] =
            arn_clamp_word(most, pool->activation.least, pool->activation.most);
    }
}

#endif

ARN_HOT static arn_status average_words_invoke(const arn_call *call) {
    return slide(call, average_words);
}

ARN_HOT static arn_status max_words_invoke(const arn_call *call) {
    return slide(call, max_words);
}

ARN_HOT static arn_status average_bytes_invoke(const arn_call *call) {
    return slide(call, average_bytes);
}

ARN_HOT static arn_status max_bytes_invoke(const arn_call *call) {
    return slide(call, max_bytes);
}

ARN_KERNEL(AVERAGE_POOL_2D, bytes, 1, bytes_prepare, average_bytes_invoke);
ARN_KERNEL(MAX_POOL_2D, bytes, 1, bytes_prepare, max_bytes_invoke);
ARN_KERNEL(AVERAGE_POOL_2D, words, 1, average_words_prepare, average_words_invoke);
ARN_KERNEL(MAX_POOL_2D, words, 1, words_prepare, max_words_invoke);

/* ---- fours: float32, four channels at a time. The last four may overlap those before. ---- */

static arn_status fours_prepare(arn_setup *setup) {
    arn_pool_params pool;
    ARN_TRY(check_pool(setup, ARN_TYPE_BIT(ARN_FLOAT32), &pool));
    arn_allow_window_overlap(setup, &pool.window, false);
    setup->cost = 6 * setup->work + 5 * (uint64_t)setup->outputs[0].bytes;
    return pool.channels >= 4 ? arn_save_params(setup, &pool, sizeof pool) : ARN_DECLINED;
}

ARN_INLINE void pool_fours(const arn_pool_params *pool, patch from, arn_f32 *out, bool max) {
    const int32_t channels = pool->channels;
    const int32_t down = pool->window.x.inputs * channels, end = from.columns * channels;
    for (int32_t next = 0; next < channels; next += 4) {
        const int32_t first = next < channels - 4 ? next : channels - 4;
        arn_four found = arn_four_of(max ? -arn_bits_float(ARN_INFINITY_BITS - 1) : 0);
        for (int32_t row = 0; row < from.rows; row++) {
            const arn_f32 *in = (const arn_f32 *)from.in + from.first + row * down;
            for (int32_t i = first; i < end; i += channels) {
                found = max ? arn_four_at_least(found, arn_load_four(in + i))
                            : arn_four_sums(found, arn_load_four(in + i));
            }
        }
        if (!max) {
            arn_store_four(out + first, found);
            for (int32_t i = first; i < first + 4; i++) {
                out[i] /= (float)(from.rows * from.columns);
            }
            found = arn_load_four(out + first);
        }
        arn_store_four(out + first,
                       arn_clamp_four(found, pool->activation.low, pool->activation.high));
    }
}

ARN_INLINE void average_fours(const arn_pool_params *pool, patch from, void *out, int32_t k) {
    pool_fours(pool, from, (arn_f32 *)out + k, false);
}

ARN_INLINE void max_fours(const arn_pool_params *pool, patch from, void *out, int32_t k) {
    pool_fours(pool, from, (arn_f32 *)out + k, true);
}

ARN_HOT static arn_status average_fours_invoke(const arn_call *call) {
    return slide(call, average_fours);
}

ARN_HOT static arn_status max_fours_invoke(const arn_call *call) {
    return slide(call, max_fours);
}

ARN_KERNEL(AVERAGE_POOL_2D, fours, 1, fours_prepare, average_fours_invoke);
ARN_KERNEL(MAX_POOL_2D, fours, 1, fours_prepare, max_fours_invoke);

/* ---- int16, and L2_POOL_2D in float32 ---- */

static arn_status prepare_one_type(arn_setup *setup, uint32_t type) {
    arn_pool_params pool;
    ARN_TRY(check_pool(setup, ARN_TYPE_BIT(type), &pool));
    arn_allow_window_overlap(setup, &pool.window, false);
    return arn_save_params(setup, &pool, sizeof pool);
}

arn_status arn_pool_int16_prepare(arn_setup *setup) {
    return prepare_one_type(setup, ARN_INT16);
}

static arn_status max_int16_prepare(arn_setup *setup) {
    ARN_TRY(prepare_one_type(setup, ARN_INT16));
    setup->traits |= ARN_FUSES_LOW_PADDING;
    return ARN_OK;
}

static arn_status l2_pool_prepare(arn_setup *setup) {
    ARN_TRY(arn_require_operands(setup, 1, 0, 1));
    ARN_TRY(arn_require_type(setup, &setup->inputs[0], ARN_TYPE_BIT(ARN_FLOAT32)));
    return prepare_one_type(setup, ARN_FLOAT32);
}

ARN_INLINE void pool_int16(const arn_pool_params *pool, patch from, arn_i16 *out, bool max) {
    const int32_t channels = pool->channels, count = from.rows * from.columns;
    const int32_t down = pool->window.x.inputs * channels, end = from.columns * channels;
    for (int32_t channel = 0; channel < channels; channel++) {
        int64_t found = max ? INT16_MIN : 0;
        for (int32_t row = 0; row < from.rows; row++) {
            const arn_i16 *in = (const arn_i16 *)from.in + from.first + row * down;
            for (int32_t i = channel; i < end; i += channels) {
                found = !max ? found + in[i] : in[i] > found ? in[i] : found;
            }
        }
        if (!max) {
            found = (found + (found > 0 ? count / 2 : -(count / 2))) / count;
        }
        out[channel] =
            (int16_t)arn_clamp32((int32_t)found, pool->activation.least, pool->activation.most);
    }
}

ARN_INLINE void average_int16(const arn_pool_params *pool, patch from, void *out, int32_t k) {
    pool_int16(pool, from, (arn_i16 *)out + k, false);
}

ARN_INLINE void max_int16(const arn_pool_params *pool, patch from, void *out, int32_t k) {
    pool_int16(pool, from, (arn_i16 *)out + k, true);
}

ARN_INLINE void root_mean_square(const arn_pool_params *pool, patch from, void *out, int32_t k) {
    const int32_t channels = pool->channels, count = from.rows * from.columns;
    const int32_t down = pool->window.x.inputs * channels, end = from.columns * channels;
    for (int32_t channel = 0; channel < channels; channel++) {
        float sum = 0;
        for (int32_t row = 0; row < from.rows; row++) {
            const arn_f32 *in = (const arn_f32 *)from.in + from.first + row * down;
            for (int32_t i = channel; i < end; i += channels) {
                sum += arn_product(in[i], in[i]);
            }
        }
        ((arn_f32 *)out)[k + channel] =
            arn_activate(arn_sqrt(sum / (float)count), pool->activation);
    }
}

static arn_status average_int16_invoke(const arn_call *call) {
    return slide(call, average_int16);
}

static arn_status max_int16_invoke(const arn_call *call) {
    return slide(call, max_int16);
}

static arn_status l2_pool_invoke(const arn_call *call) {
    return slide(call, root_mean_square);
}

ARN_KERNEL(AVERAGE_POOL_2D, reference_int16, 1, arn_pool_int16_prepare, average_int16_invoke);
ARN_KERNEL(MAX_POOL_2D, reference_int16, 1, max_int16_prepare, max_int16_invoke);
ARN_KERNEL(L2_POOL_2D, reference, 1, l2_pool_prepare, l2_pool_invoke);
