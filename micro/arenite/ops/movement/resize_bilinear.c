/* RESIZE_BILINEAR: the input, and the output's rows and columns. Codes are interpolated as they
 * are: int8 and int16 at positions in 1024ths of a pixel, and uint8 in float32, as LiteRT does. */
#include "arenite/prepare/network.h"
#include "arenite/ukernels/intrinsics.h"
#include "arenite/prepare/counts.h"

enum {
    BILINEAR_FRACTION_BITS = 10,
    WHOLE_PIXEL = 1 << BILINEAR_FRACTION_BITS,
    LONGEST_SIDE = 1 << 20 /* so that a position fits in 32 bits */
};

typedef struct {
    int32_t inputs, outputs;
    int32_t step, origin;          /* output i is at i * step + origin, in 1024ths... */
    float real_step, centre, back; /* ...or at (i + centre) * real_step - back */
} bilinear_axis;

typedef struct {
    int32_t batches, channels;
    bilinear_axis y, x;
} bilinear_params;

/* The inputs on both sides of an output, and the weight of the second in the type's own form. */
typedef struct {
    int32_t low, high, weight;
    float real_weight;
} bilinear_pair;

ARN_INLINE bool is_fixed_point(uint32_t type) {
    return type == ARN_INT8 || type == ARN_INT16;
}

/* A position is never below -0.5, so truncating it clamps it to the first input. */
ARN_INLINE bilinear_pair neighbours_of(const bilinear_axis *axis, int32_t output, uint32_t type) {
    const int32_t last = axis->inputs - 1;
    bilinear_pair found = {0, 0, 0, 0};
    if (is_fixed_point(type)) {
        const int32_t at = arn_clamp32(output * axis->step + axis->origin, 0, last * WHOLE_PIXEL);
        found.low = at >> BILINEAR_FRACTION_BITS;
        found.weight = at & (WHOLE_PIXEL - 1);
        found.high = found.low + (found.weight > 0);
    } else {
        const float at = arn_product((float)output + axis->centre, axis->real_step) - axis->back;
        found.low = arn_clamp32((int32_t)at, 0, last);
        found.real_weight = at - (float)found.low;
        found.high = found.low + (found.real_weight > 0 && found.low < last);
    }
    return found;
}

/* `at` has the indices of the four inputs: the left two, from the top, and then the right two. */
ARN_INLINE int32_t blend_codes(const void *in, const uint32_t at[4], bilinear_pair y,
                               bilinear_pair x, uint32_t type) {
    int32_t sides[2];
    ARN_UNROLL for (uint32_t side = 0; side < 2; side++) {
        sides[side] = arn_load_int(in, at[2 * side], type) * (WHOLE_PIXEL - y.weight) +
                      arn_load_int(in, at[2 * side + 1], type) * y.weight;
    }
    const int32_t half = WHOLE_PIXEL * WHOLE_PIXEL / 2; /* ties go away from zero */
    if (type == ARN_INT8) {
        const int32_t sum = sides[0] * (WHOLE_PIXEL - x.weight) + sides[1] * x.weight;
        return (sum + half - (sum < 0)) >> 2 * BILINEAR_FRACTION_BITS;
    }
    const int64_t sum = (int64_t)sides[0] * (WHOLE_PIXEL - x.weight) + (int64_t)sides[1] * x.weight;
    return (int32_t)((sum + half - (sum < 0)) >> 2 * BILINEAR_FRACTION_BITS);
}

/* The order of the roundings is the other runtimes', so the result is theirs to the bit. */
ARN_INLINE float blend_reals(const void *in, const uint32_t at[4], bilinear_pair y, bilinear_pair x,
                             uint32_t type) {
    float sum = -0.0f;
    ARN_UNROLL for (uint32_t i = 0; i < 4; i++) {
        const float value =
            type == ARN_UINT8 ? (float)((const uint8_t *)in)[at[i]] : ((const arn_f32 *)in)[at[i]];
        sum += arn_product(value * (i & 1 ? y.real_weight : 1 - y.real_weight),
                           i & 2 ? x.real_weight : 1 - x.real_weight);
    }
    return sum;
}

ARN_INLINE arn_status resize_bilinear(const arn_call *call, uint32_t type) {
    const bilinear_params *params = arn_call_params(call);
    const int32_t channels = params->channels, row = params->x.inputs * channels;
    const void *in = arn_call_input(call, 0);
    void *out = arn_call_output(call, 0);
    uint32_t k = 0;
    for (int32_t line = 0; line < params->batches * params->y.outputs; line++) {
        const bilinear_pair y = neighbours_of(&params->y, line % params->y.outputs, type);
        const int32_t image = line / params->y.outputs * params->y.inputs;
        const int32_t top = (image + y.low) * row, bottom = (image + y.high) * row;
        for (int32_t column = 0; column < params->x.outputs; column++) {
            const bilinear_pair x = neighbours_of(&params->x, column, type);
            for (int32_t channel = 0; channel < channels; channel++, k++) {
                const int32_t left = x.low * channels + channel;
                const int32_t right = x.high * channels + channel;
                const uint32_t at[4] = {(uint32_t)(top + left), (uint32_t)(bottom + left),
                                        (uint32_t)(top + right), (uint32_t)(bottom + right)};
                if (is_fixed_point(type)) {
                    arn_store_int(out, k, type, blend_codes(in, at, y, x, type));
                } else if (type == ARN_UINT8) {
                    arn_store_int(out, k, type, (int32_t)(blend_reals(in, at, y, x, type) + 0.5f));
                } else {
                    ((arn_f32 *)out)[k] = blend_reals(in, at, y, x, type);
                }
            }
        }
    }
    return ARN_OK;
}

ARN_BIND_INVOKE(bilinear_int8_invoke, resize_bilinear, ARN_INT8);
ARN_BIND_INVOKE(bilinear_int16_invoke, resize_bilinear, ARN_INT16);
ARN_BIND_INVOKE(bilinear_uint8_invoke, resize_bilinear, ARN_UINT8);
ARN_BIND_INVOKE(bilinear_float32_invoke, resize_bilinear, ARN_FLOAT32);

/* ---- s8x4: blend_codes for four channels, all along a row of the output. The outputs between two
 * columns of the input share those columns' blends of the upper row with the lower. ---- */

typedef struct {
    int32_t a, b, c, d;
} four_blends;

/* `down` has the weights of the two pixels as its halves. */
ARN_INLINE four_blends blend_down(const uint8_t *upper, uint32_t below, uint32_t down) {
    const uint32_t one = arn_load_word(upper), other = arn_load_word(upper + below);
    const uint32_t low = arn_low_halves(one, other), high = arn_high_halves(one, other);
    return (four_blends){(int32_t)arn_dot_halves(0, arn_even_bytes(low), down),
                         (int32_t)arn_dot_halves(0, arn_odd_bytes(low), down),
                         (int32_t)arn_dot_halves(0, arn_even_bytes(high), down),
                         (int32_t)arn_dot_halves(0, arn_odd_bytes(high), down)};
}

ARN_INLINE const uint8_t *pixel_at(const bilinear_params *params, const uint8_t *row,
                                   int32_t column) {
    const int32_t last = params->x.inputs - 1;
    return row + (column < 0 ? 0 : column < last ? column : last) * params->channels;
}

ARN_INLINE uint8_t blend_across(int32_t start, int32_t slope, int32_t weight) {
    const int32_t sum = start + slope * weight;
    return (uint8_t)((sum + (sum >> 31) + WHOLE_PIXEL * WHOLE_PIXEL / 2) >>
                     2 * BILINEAR_FRACTION_BITS);
}

/* The volatile keeps a compiler from merging the four stores, for which it lacks the registers. */
ARN_HOT ARN_ONE_COPY ARN_OPTIMIZED static void blend_row(const bilinear_params *params,
                                                         const uint8_t *upper, uint32_t below,
                                                         uint32_t down, volatile uint8_t *out) {
    const int32_t channels = params->channels;
    const volatile uint8_t *end = out + params->x.outputs * channels;
    int32_t at = params->x.origin;
    do {
        /* A stretch of neighbouring columns. Outside the input, the edge stands for each. */
        int32_t column = at >> BILINEAR_FRACTION_BITS, past = at & (WHOLE_PIXEL - 1);
        four_blends start = blend_down(pixel_at(params, upper, column), below, down);
        start = (four_blends){start.a * WHOLE_PIXEL, start.b * WHOLE_PIXEL, start.c * WHOLE_PIXEL,
                              start.d * WHOLE_PIXEL};
        do {
            const four_blends right = blend_down(pixel_at(params, upper, ++column), below, down);
            const four_blends slope = {right.a - (start.a >> BILINEAR_FRACTION_BITS),
                                       right.b - (start.b >> BILINEAR_FRACTION_BITS),
                                       right.c - (start.c >> BILINEAR_FRACTION_BITS),
                                       right.d - (start.d >> BILINEAR_FRACTION_BITS)};
            do {
                out[0] = blend_across(start.a, slope.a, past);
                out[1] = blend_across(start.b, slope.b, past);
                out[2] = blend_across(start.c, slope.c, past);
                out[3] = blend_across(start.d, slope.d, past);
                out += channels;
                past += params->x.step;
            } while (past < WHOLE_PIXEL && out != end);
            past -= WHOLE_PIXEL;
            start = (four_blends){start.a + slope.a * WHOLE_PIXEL, start.b + slope.b * WHOLE_PIXEL,
                                  start.c + slope.c * WHOLE_PIXEL, start.d + slope.d * WHOLE_PIXEL};
            ARN_SETTLE(start.a, start.b, start.c, start.d);
        } while (past < WHOLE_PIXEL && out != end);
        at = column * WHOLE_PIXEL + past;
    } while (out != end);
}

/* The last four channels may overlap those before. */
static arn_status bilinear_s8x4_invoke(const arn_call *call) {
    const bilinear_params *params = arn_call_params(call);
    const int32_t channels = params->channels, row = params->x.inputs * channels;
    const uint8_t *in = arn_call_input(call, 0);
    uint8_t *out = arn_call_output(call, 0);
    for (int32_t batch = 0; batch < params->batches; batch++, in += params->y.inputs * row) {
        for (int32_t line = 0; line < params->y.outputs;
             line++, out += params->x.outputs * channels) {
            const bilinear_pair y = neighbours_of(&params->y, line, ARN_INT8);
            const uint32_t down =
                arn_low_halves((uint32_t)(WHOLE_PIXEL - y.weight), (uint32_t)y.weight);
            for (int32_t next = 0; next < channels; next += 4) {
                const int32_t first = next < channels - 4 ? next : channels - 4;
                blend_row(params, in + y.low * row + first, (uint32_t)((y.high - y.low) * row),
                          down, out + first);
            }
        }
    }
    return ARN_OK;
}

/* ---- Prepare ---- */

/* Positions are exact if the axis grows by a power of two. Then it has a window, and can have
 * bands. */
static bilinear_axis bilinear_axis_of(arn_setup *setup, uint32_t axis) {
    const int32_t inputs = setup->inputs[0].dims[axis], outputs = setup->outputs[0].dims[axis];
    const arn_band all =
        arn_is_band(setup, axis) ? setup->band : (arn_band){.inputs = inputs, .outputs = outputs};
    /* Aligned corners scale the gaps between pixels, of which there is one fewer. */
    const bool corners = arn_int_option(setup, ARN_OPTION_ALIGN_CORNERS) && all.outputs > 1;
    const int32_t less = corners ? 1 : 0;
    const int32_t from = all.inputs - less, to = all.outputs > 0 ? all.outputs - less : 1;
    const int32_t step = (from * WHOLE_PIXEL + to / 2) / to;
    const bool centred = arn_int_option(setup, ARN_OPTION_HALF_PIXEL_CENTERS);
    if (from > 0 && to % from == 0 && WHOLE_PIXEL / 2 % (to / from) == 0) {
        setup->window[axis - 1] = (arn_reach){.span = centred ? 3 : 2,
                                              .stride = 1,
                                              .before = centred ? 1 : 0,
                                              .after = 1,
                                              .repeats = to / from};
    }
    const int32_t moved = all.first_output * step - all.first_input * WHOLE_PIXEL;
    return (bilinear_axis){
        .inputs = inputs,
        .outputs = outputs,
        .step = step,
        .origin = moved + (centred ? step / 2 - WHOLE_PIXEL / 2 : 0),
        .real_step = (float)from / (float)to,
        .centre = centred ? 0.5f : 0,
        .back = (centred ? 0.5f : 0) - (float)moved / WHOLE_PIXEL,
    };
}

/* Each row of the output must end before the first row of the input that it reads. */
static void allow_row_overlap(arn_setup *setup, const bilinear_params *params) {
    const int64_t in = setup->inputs[0].bytes, out = setup->outputs[0].bytes;
    if (out == 0) {
        return;
    }
    const int64_t in_image = in / params->batches, out_image = out / params->batches;
    const int64_t in_row = in_image / params->y.inputs, out_row = out_image / params->y.outputs;
    int64_t lead = 0;
    for (int32_t y = 0; y < params->y.outputs; y++) {
        const int32_t row = neighbours_of(&params->y, y, setup->inputs[0].type).low;
        const int64_t ahead = (y + 1) * out_row - row * in_row;
        lead = ahead > lead ? ahead : lead;
    }
    lead += out > in ? (params->batches - 1) * (out_image - in_image) : 0;
    setup->lead = lead < out ? (int32_t)lead : ARN_NO_OVERLAP;
}

static arn_status prepare_bilinear(arn_setup *setup, uint32_t type) {
    ARN_TRY(arn_require_operands(setup, 2, 0, 1));
    const arn_tensor *input = &setup->inputs[0], *size = &setup->inputs[1];
    ARN_TRY(arn_require_kernel_type(setup, ARN_TYPE_BIT(type), ARN_NETWORK_TYPES | ARN_I16));
    ARN_TRY(arn_require_same_type(setup, &setup->outputs[0], input));
    ARN_TRY(arn_require_option_up_to(setup, ARN_OPTION_HALF_PIXEL_CENTERS,
                                     !arn_int_option(setup, ARN_OPTION_ALIGN_CORNERS)));
    ARN_TRY(arn_absorb_indices(setup, 0));
    ARN_TRY(arn_require_rank(setup, input, 4));
    ARN_TRY(arn_require_count(setup, size, 2));
    int64_t dims[ARN_MAX_RANK];
    arn_copy_dims(input, dims);
    for (uint32_t i = 0; i < 2; i++) {
        if (dims[i + 1] > LONGEST_SIDE) {
            return arn_refuse(setup, ARN_SHAPE_MISMATCH, input, (int32_t)i + 1, dims[i + 1],
                              LONGEST_SIDE);
        }
        const int64_t most = dims[i + 1] > 0 ? LONGEST_SIDE : 0;
        dims[i + 1] = arn_constant_int(size, i);
        ARN_TRY(arn_require_within(setup, size, (int32_t)i, dims[i + 1], 0, most));
        if (arn_is_band(setup, i + 1)) {
            dims[i + 1] = setup->outputs[0].dims[i + 1];
        }
    }
    ARN_TRY(arn_set_shape(setup, &setup->outputs[0], 4, dims));
    const bilinear_params params = {.batches = input->dims[0],
                                    .channels = input->dims[3],
                                    .y = bilinear_axis_of(setup, 1),
                                    .x = bilinear_axis_of(setup, 2)};
    setup->traits |= ARN_CHANNELWISE;
    setup->work = 4 * (uint64_t)arn_element_count(&setup->outputs[0]);
    allow_row_overlap(setup, &params);
    return arn_save_params(setup, &params, sizeof params);
}

ARN_BIND_PREPARE(bilinear_int8_prepare, prepare_bilinear, ARN_INT8);
ARN_BIND_PREPARE(bilinear_int16_prepare, prepare_bilinear, ARN_INT16);
ARN_BIND_PREPARE(bilinear_uint8_prepare, prepare_bilinear, ARN_UINT8);
ARN_BIND_PREPARE(bilinear_float32_prepare, prepare_bilinear, ARN_FLOAT32);

static arn_status bilinear_s8x4_prepare(arn_setup *setup) {
    ARN_TRY(prepare_bilinear(setup, ARN_INT8));
    const uint32_t channels = (uint32_t)setup->inputs[0].dims[3];
    if (channels < 4 || setup->outputs[0].bytes == 0) {
        return ARN_DECLINED;
    }
    const int32_t inputs = setup->inputs[0].dims[2], outputs = setup->outputs[0].dims[2];
    const uint64_t rows = (uint64_t)arn_span_of(setup->outputs, 0, 2) * ((channels + 3) / 4);
    arn_count_loop(setup, "bilinear_row", rows, (uint32_t)outputs);
    arn_count_loop(setup, "bilinear_column", rows * (uint32_t)(inputs < outputs ? inputs : outputs),
                   0);
    return ARN_OK;
}

ARN_KERNEL(RESIZE_BILINEAR, reference, 1, bilinear_int8_prepare, bilinear_int8_invoke);
ARN_KERNEL(RESIZE_BILINEAR, reference_int16, 1, bilinear_int16_prepare, bilinear_int16_invoke);
ARN_KERNEL(RESIZE_BILINEAR, reference_uint8, 1, bilinear_uint8_prepare, bilinear_uint8_invoke);
ARN_KERNEL(RESIZE_BILINEAR, reference_float32, 1, bilinear_float32_prepare,
           bilinear_float32_invoke);
ARN_KERNEL_FOR(DSP, RESIZE_BILINEAR, s8x4, 1, bilinear_s8x4_prepare, bilinear_s8x4_invoke);
