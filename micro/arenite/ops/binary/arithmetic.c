/* ADD, SUB and MUL. int32 and int64 wrap, and the narrower integers are quantized. */
#include "arenite/arch/vectors.h"
#include "arenite/math/requantize.h"
#include "arenite/ops/binary/binary.h"

#define TYPES (ARN_REAL_TYPES | ARN_INTEGER_TYPES)

/* The bits of fraction with which quantized values are added. */
enum {
    HEADROOM = 20,
    INT16_HEADROOM = 15
};

static arn_status check_scales(arn_setup *setup, bool product, arn_arithmetic_params *params) {
    float scales[3];
    ARN_TRY(arn_binary_scales(setup, params, scales));
    const float a = scales[0], b = scales[1], result = scales[2];
    const double common = arn_common_scale(params, scales);
    const int32_t headroom = params->type == ARN_INT16 ? INT16_HEADROOM : HEADROOM;
    const double real = !product                 ? common / ((double)result * (1 << headroom))
                        : arn_is_unsigned(setup) ? (double)(a * b / result)
                                                 : (double)a * (double)b / (double)result;
    return arn_require_multiplier(setup, real, &params->multipliers[2]);
}

static arn_status check_node(arn_setup *setup, uint32_t own, bool product,
                             arn_arithmetic_params *params) {
    ARN_TRY(arn_start_binary(setup, own, TYPES, params));
    if (ARN_TYPE_BIT(params->type) & ARN_NARROW_TYPES) {
        ARN_TRY(check_scales(setup, product, params));
    }
    return arn_require_activation(setup, 0, &params->activation);
}

/* For every type but int16. Users' variants rely on it to allow no overlap. */
static arn_status check(arn_setup *setup, bool product, arn_arithmetic_params *params) {
    ARN_TRY(check_node(setup, TYPES & ~ARN_TYPE_BIT(ARN_INT16), product, params));
    setup->traits = ARN_ELEMENTWISE | ARN_SAME_AS_INT8 | ARN_FASTER_AS_INT8;
    return arn_broadcast(setup, &params->walk);
}

static arn_status prepare(arn_setup *setup, bool product) {
    arn_arithmetic_params params;
    ARN_TRY(check(setup, product, &params));
    return arn_save_params(setup, &params, sizeof params);
}

arn_status arn_add_prepare(arn_setup *setup) {
    return prepare(setup, false);
}

arn_status arn_mul_prepare(arn_setup *setup) {
    return prepare(setup, true);
}

/* ---- reference ---- */

/* A quantized value of input 0 or 1, in the scale in which it is added. */
static int32_t addend(const arn_arithmetic_params *params, unsigned side, int32_t value) {
    return arn_addend(params, side, value - params->zero_points[side], HEADROOM);
}

static uint8_t combine_steps(const arn_arithmetic_params *params, char sign, int32_t x, int32_t y) {
    const int32_t exact = sign == '*' ? (x - params->zero_points[0]) * (y - params->zero_points[1])
                          : sign == '+' ? addend(params, 0, x) + addend(params, 1, y)
                                        : addend(params, 0, x) - addend(params, 1, y);
    return arn_activate_steps(arn_rescale(exact, params->multipliers[2]) + params->zero_points[2],
                              params->activation);
}

#define APPLY(sign, a, b) ((sign) == '+' ? (a) + (b) : (sign) == '-' ? (a) - (b) : (a) * (b))

ARN_INLINE arn_status combine(const arn_call *call, char sign) {
    const arn_arithmetic_params *params = arn_call_params(call);
    const void *a = arn_call_input(call, 0), *b = arn_call_input(call, 1);
    void *out = arn_call_output(call, 0);
    ARN_FOR_EACH(&params->walk, k, i, j) {
        if (params->type == ARN_FLOAT32) {
            const float x = ((const arn_f32 *)a)[i], y = ((const arn_f32 *)b)[j];
            ((arn_f32 *)out)[k] = arn_activate(APPLY(sign, x, y), params->activation);
        } else if (params->type == ARN_INT32) {
            const uint32_t x = ((const arn_word *)a)[i], y = ((const arn_word *)b)[j];
            ((arn_i32 *)out)[k] =
                (int32_t)arn_activate_integer((int32_t)APPLY(sign, x, y), params->activation);
        } else if (params->type != ARN_INT64) {
            ((uint8_t *)out)[k] = combine_steps(params, sign, arn_load_int(a, i, params->type),
                                                arn_load_int(b, j, params->type));
        } else {
            const uint64_t x = (uint64_t)((const arn_i64 *)a)[i],
                           y = (uint64_t)((const arn_i64 *)b)[j];
            ((arn_i64 *)out)[k] =
                arn_activate_integer((int64_t)APPLY(sign, x, y), params->activation);
        }
    }
    return ARN_OK;
}

static arn_status add_invoke(const arn_call *call) {
    return combine(call, '+');
}

static arn_status sub_invoke(const arn_call *call) {
    return combine(call, '-');
}

static arn_status mul_invoke(const arn_call *call) {
    return combine(call, '*');
}

ARN_KERNEL(ADD, reference, 1, arn_add_prepare, add_invoke);
ARN_KERNEL(SUB, reference, 1, arn_add_prepare, sub_invoke);
ARN_KERNEL(MUL, reference, 1, arn_mul_prepare, mul_invoke);

/* ---- reference_int16 ---- */

static arn_status int16_prepare(arn_setup *setup, bool product) {
    arn_arithmetic_params params;
    ARN_TRY(check_node(setup, ARN_TYPE_BIT(ARN_INT16), product, &params));
    return arn_finish_binary(setup, &params, sizeof params);
}

static arn_status add_int16_prepare(arn_setup *setup) {
    return int16_prepare(setup, false);
}

static arn_status mul_int16_prepare(arn_setup *setup) {
    return int16_prepare(setup, true);
}

static int64_t add_int16(const arn_arithmetic_params *params, int32_t x, int32_t y) {
    return arn_rescale(arn_addend(params, 0, x, INT16_HEADROOM) +
                           arn_addend(params, 1, y, INT16_HEADROOM),
                       params->multipliers[2]);
}

static int64_t sub_int16(const arn_arithmetic_params *params, int32_t x, int32_t y) {
    return arn_rescale(arn_addend(params, 0, x, INT16_HEADROOM) -
                           arn_addend(params, 1, y, INT16_HEADROOM),
                       params->multipliers[2]);
}

static int64_t mul_int16(const arn_arithmetic_params *params, int32_t x, int32_t y) {
    return arn_rescale((int64_t)x * y, params->multipliers[2]);
}

static arn_status add_int16_invoke(const arn_call *call) {
    return arn_combine_quantized(call, ARN_INT16, add_int16);
}

static arn_status sub_int16_invoke(const arn_call *call) {
    return arn_combine_quantized(call, ARN_INT16, sub_int16);
}

static arn_status mul_int16_invoke(const arn_call *call) {
    return arn_combine_quantized(call, ARN_INT16, mul_int16);
}

ARN_KERNEL(ADD, reference_int16, 1, add_int16_prepare, add_int16_invoke);
ARN_KERNEL(SUB, reference_int16, 1, add_int16_prepare, sub_int16_invoke);
ARN_KERNEL(MUL, reference_int16, 1, mul_int16_prepare, mul_int16_invoke);

/* ---- halves: int16 with no zero points, where both inputs have the output's size ---- */

static arn_status halves_prepare(arn_setup *setup, bool product) {
    arn_arithmetic_params params;
    ARN_TRY(check_node(setup, ARN_TYPE_BIT(ARN_INT16), product, &params));
    ARN_TRY(arn_finish_binary(setup, &params, sizeof params));
    const uint32_t bytes = setup->outputs[0].bytes;
    setup->cost = 16 * (uint64_t)bytes;
    const bool centred =
        (params.zero_points[0] | params.zero_points[1] | params.zero_points[2]) == 0;
    return centred && params.multipliers[2].shift < 0 && setup->inputs[0].bytes == bytes &&
                   setup->inputs[1].bytes == bytes
               ? ARN_OK
               : ARN_DECLINED;
}

static arn_status add_halves_prepare(arn_setup *setup) {
    return halves_prepare(setup, false);
}

static arn_status mul_halves_prepare(arn_setup *setup) {
    return halves_prepare(setup, true);
}

ARN_INLINE arn_status combine_halves(const arn_call *call, bool product) {
    const arn_arithmetic_params *params = arn_call_params(call);
    const arn_multiplier first = params->multipliers[0], second = params->multipliers[1],
                         last = params->multipliers[2];
    const int32_t least = params->activation.least, most = params->activation.most;
    const arn_i16 *a = arn_call_input(call, 0), *b = arn_call_input(call, 1);
    arn_i16 *out = arn_call_output(call, 0);
    for (const arn_i16 *end = a + params->walk.rows * params->walk.lengths[0]; a != end; a++, b++) {
        const int32_t exact = product ? *a * *b
                                      : arn_rescale_word(*a * (1 << INT16_HEADROOM), &first) +
                                            arn_rescale_word(*b * (1 << INT16_HEADROOM), &second);
        *out++ = (int16_t)arn_clamp32(arn_rescale_word(exact, &last), least, most);
    }
    return ARN_OK;
}

ARN_HOT static arn_status add_halves_invoke(const arn_call *call) {
    return combine_halves(call, false);
}

ARN_HOT static arn_status mul_halves_invoke(const arn_call *call) {
    return combine_halves(call, true);
}

ARN_KERNEL(ADD, halves, 1, add_halves_prepare, add_halves_invoke);
ARN_KERNEL(MUL, halves, 1, mul_halves_prepare, mul_halves_invoke);

/* ---- fours: float32, where each row of the walk is a run of both inputs, or of one and a single
 * element of the other ---- */

static arn_status fours_prepare(arn_setup *setup, bool product) {
    arn_arithmetic_params params;
    ARN_TRY(check(setup, product, &params));
    if (params.type != ARN_FLOAT32 || params.walk.lengths[0] % 4 != 0) {
        return ARN_DECLINED;
    }
    setup->cost = 4 * (uint64_t)setup->outputs[0].bytes;
    return arn_finish_binary(setup, &params, sizeof params);
}

static arn_status sum_fours_prepare(arn_setup *setup) {
    return fours_prepare(setup, false);
}

static arn_status mul_fours_prepare(arn_setup *setup) {
    return fours_prepare(setup, true);
}

ARN_INLINE arn_status combine_fours(const arn_call *call, char sign) {
    const arn_arithmetic_params *params = arn_call_params(call);
    const arn_walk *walk = &params->walk;
    const float low = params->activation.low, high = params->activation.high;
    arn_f32 *out = arn_call_output(call, 0);
    for (uint32_t row = 0; row < walk->rows; row++) {
        const arn_f32 *a = (const arn_f32 *)arn_call_input(call, 0) + arn_walk_row(walk, row, 0);
        const arn_f32 *b = (const arn_f32 *)arn_call_input(call, 1) + arn_walk_row(walk, row, 1);
        for (uint32_t i = 0; i < walk->lengths[0]; i += 4, out += 4) {
            const arn_four x = walk->strides[0][0] ? arn_load_four(a + i) : arn_four_of(*a);
            const arn_four y = walk->strides[1][0] ? arn_load_four(b + i) : arn_four_of(*b);
            const arn_four result = sign == '*'
                                        ? arn_four_products(x, y)
                                        : arn_four_sums(x, sign == '-' ? arn_four_times(y, -1) : y);
            arn_store_four(out, arn_clamp_four(result, low, high));
        }
    }
    return ARN_OK;
}

ARN_HOT static arn_status add_fours_invoke(const arn_call *call) {
    return combine_fours(call, '+');
}

ARN_HOT static arn_status sub_fours_invoke(const arn_call *call) {
    return combine_fours(call, '-');
}

ARN_HOT static arn_status mul_fours_invoke(const arn_call *call) {
    return combine_fours(call, '*');
}

ARN_KERNEL(ADD, fours, 1, sum_fours_prepare, add_fours_invoke);
ARN_KERNEL(SUB, fours, 1, sum_fours_prepare, sub_fours_invoke);
ARN_KERNEL(MUL, fours, 1, mul_fours_prepare, mul_fours_invoke);

/* ---- What the int8 variants share ---- */

typedef struct {
    arn_walk walk;
    uint32_t bytes; /* of the output */
    arn_output_range range;
    arn_requantizer scaling; /* in lane 0 */
} tuned_params;

/* `results` is the range of what is to be scaled. */
static arn_status fit(arn_setup *setup, const arn_arithmetic_params *checked, arn_channel results,
                      tuned_params *tuned) {
    *tuned = (tuned_params){
        .walk = checked->walk,
        .bytes = setup->outputs[0].bytes,
        .range = {checked->zero_points[2], checked->activation.least, checked->activation.most},
    };
    setup->cost = 12 * (uint64_t)tuned->bytes;
    if (setup->inputs[0].bytes == tuned->bytes) {
        arn_allow_overlap(setup, 0);
    }
    return arn_fit_requantizer(&tuned->scaling, 0, results, tuned->range) ? ARN_OK : ARN_DECLINED;
}

/* The parameters of ADD and SUB, or of MUL. */
typedef struct {
    const uint32_t *table; /* NULL for MUL */
    uint32_t factor;
    int32_t zero_points[2];
    uint32_t bias;
} combination;

/* What is to be scaled, shifted and with its bias. */
ARN_INLINE uint32_t combine_pair(const combination *how, bool product, int32_t x, int32_t y) {
    return product
               ? (uint32_t)((x - how->zero_points[0]) * (y - how->zero_points[1])) * how->factor +
                     how->bias
               : how->table[(uint8_t)y] + (uint32_t)x * how->factor;
}

typedef struct {
    int32_t multiplier, offset, sign;
    uint32_t right;
} lane_scaling;

ARN_INLINE uint8_t scale_one(lane_scaling scaling, uint32_t biased) {
    return arn_requantize_biased((int32_t)biased, scaling.multiplier, scaling.offset, scaling.sign,
                                 scaling.right);
}

#ifdef ARN_HAS_HELIUM

#define AT_ONCE 4

ARN_INLINE void combine_some(const combination *how, bool product, lane_scaling scaling,
                             const int8_t *x, const int8_t *y, uint8_t *out) {
    int32x4_t values = vldrbq_s32(x), rest = vdupq_n_s32((int32_t)how->bias);
    if (product) {
        values = vmulq_s32(vsubq_n_s32(values, how->zero_points[0]),
                           vsubq_n_s32(vldrbq_s32(y), how->zero_points[1]));
    } else {
        rest = vldrwq_gather_shifted_offset_s32((const int32_t *)how->table,
                                                vldrbq_u32((const uint8_t *)y));
    }
    values = vmlaq_n_s32(rest, values, (int32_t)how->factor);
    rest =
        vaddq_n_s32(vandq_s32(vshrq_n_s32(values, 31), vdupq_n_s32(scaling.sign)), scaling.offset);
    values = vaddq_s32(vrmulhq_s32(values, vdupq_n_s32(scaling.multiplier)), rest);
    values = vshlq_r_s32(values, -(int32_t)scaling.right);
    vstrbq_s32((int8_t *)out,
               vminq_s32(vmaxq_s32(values, vdupq_n_s32(INT8_MIN)), vdupq_n_s32(INT8_MAX)));
}

#else

#define AT_ONCE 2

ARN_INLINE void combine_some(const combination *how, bool product, lane_scaling scaling,
                             const int8_t *x, const int8_t *y, uint8_t *out) {
    const uint32_t one = combine_pair(how, product, x[0], y[0]),
                   other = combine_pair(how, product, x[1], y[1]);
    out[0] = scale_one(scaling, one);
    out[1] = scale_one(scaling, other);
}

#endif

/* `x` comes from input `first`, and `y` from the other. */
ARN_INLINE arn_status run_pairs(const arn_call *call, uint32_t first, bool product,
                                combination how) {
    const tuned_params *tuned = arn_call_params(call);
    const arn_walk *walk = &tuned->walk;
    const lane_scaling scaling = {.multiplier = tuned->scaling.multiplier[0],
                                  .offset = tuned->scaling.offset[0],
                                  .sign = tuned->scaling.sign[0],
                                  .right = tuned->scaling.right[0]};
    const int32_t x_step = walk->strides[first][0], y_step = walk->strides[!first][0];
    uint8_t *out = arn_call_output(call, 0);
    for (uint32_t row = 0, left = 0, i = 0, j = 0; row < walk->rows; row++, left--) {
        if (left == 0) { /* rows along the next axis only step on, which saves dividing */
            left = walk->rank > 1 ? walk->lengths[1] : 1;
            i = (uint32_t)arn_walk_row(walk, row, first);
            j = (uint32_t)arn_walk_row(walk, row, !first);
        }
        const int8_t *x = (const int8_t *)arn_call_input(call, first) + i;
        const int8_t *y = (const int8_t *)arn_call_input(call, !first) + j;
        const uint8_t *end = out + walk->lengths[0];
        if (x_step == 1 && y_step == 1) {
            for (const uint8_t *stop = end - walk->lengths[0] % AT_ONCE; out != stop;
                 x += AT_ONCE, y += AT_ONCE, out += AT_ONCE) {
                combine_some(&how, product, scaling, x, y, out);
            }
        }
        for (; out != end; x += x_step, y += y_step) {
            *out++ = scale_one(scaling, combine_pair(&how, product, *x, *y));
        }
        i += (uint32_t)walk->strides[first][1];
        j += (uint32_t)walk->strides[!first][1];
    }
    arn_clamp_tensor(arn_call_output(call, 0), tuned->bytes, &tuned->range);
    return ARN_OK;
}

/* ---- table: ADD and SUB. The input with the larger scale has a multiplier of exactly a half, so
 * only the other needs a table. ---- */

typedef struct {
    tuned_params tuned;
    uint32_t linear; /* which input that is */
    uint32_t factor;
    uint32_t table[256];
} table_params;

static arn_status table_prepare(arn_setup *setup, int32_t sign) {
    arn_arithmetic_params sum;
    ARN_TRY(check(setup, false, &sum));
    if (sum.type != ARN_INT8) {
        return ARN_DECLINED;
    }
    const unsigned linear = setup->inputs[1].scales[0] > setup->inputs[0].scales[0];
    const int32_t signs[2] = {1, sign};
    arn_channel channel = {.low = 0, .high = 0, .bias = 0, .multiplier = sum.multipliers[2]};
    for (unsigned side = 0; side < 2; side++) {
        channel.low += signs[side] * addend(&sum, side, signs[side] > 0 ? INT8_MIN : INT8_MAX);
        channel.high += signs[side] * addend(&sum, side, signs[side] > 0 ? INT8_MAX : INT8_MIN);
    }
    tuned_params tuned;
    ARN_TRY(fit(setup, &sum, channel, &tuned));
    const arn_requantizer scaling = tuned.scaling;
    table_params *params = arn_reserve_params(setup, sizeof *params);
    if (params != NULL) {
        params->tuned = tuned;
        params->linear = linear;
        params->factor = (uint32_t)(signs[linear] * (1 << (HEADROOM - 1))) << scaling.left[0];
        for (int32_t value = INT8_MIN; value <= INT8_MAX; value++) {
            const int32_t rest = signs[!linear] * addend(&sum, !linear, value) +
                                 signs[linear] * addend(&sum, linear, 0);
            params->table[(uint8_t)value] =
                ((uint32_t)rest << scaling.left[0]) + (uint32_t)scaling.bias[0];
        }
    }
    return ARN_OK;
}

static arn_status add_table_prepare(arn_setup *setup) {
    return table_prepare(setup, 1);
}

static arn_status sub_table_prepare(arn_setup *setup) {
    return table_prepare(setup, -1);
}

ARN_HOT static arn_status table_invoke(const arn_call *call) {
    const table_params *params = arn_call_params(call);
    return run_pairs(call, params->linear, false,
                     (combination){.table = params->table, .factor = params->factor});
}

ARN_KERNEL(ADD, table, 1, add_table_prepare, table_invoke);
ARN_KERNEL(SUB, table, 1, sub_table_prepare, table_invoke);

/* ---- scaled: MUL ---- */

typedef struct {
    tuned_params tuned;
    int32_t zero_points[2];
} scaled_params;

static arn_status scaled_prepare(arn_setup *setup) {
    arn_arithmetic_params product;
    ARN_TRY(check(setup, true, &product));
    if (product.type != ARN_INT8) {
        return ARN_DECLINED;
    }
    scaled_params params;
    ARN_TRY(fit(
        setup, &product,
        (arn_channel){
            .low = -255 * 255, .high = 255 * 255, .bias = 0, .multiplier = product.multipliers[2]},
        &params.tuned));
    params.zero_points[0] = product.zero_points[0];
    params.zero_points[1] = product.zero_points[1];
    return arn_save_params(setup, &params, sizeof params);
}

ARN_HOT static arn_status scaled_invoke(const arn_call *call) {
    const scaled_params *params = arn_call_params(call);
    const arn_requantizer *scaling = &params->tuned.scaling;
    return run_pairs(call, 0, true,
                     (combination){.table = NULL,
                                   .factor = UINT32_C(1) << scaling->left[0],
                                   .zero_points = {params->zero_points[0], params->zero_points[1]},
                                   .bias = (uint32_t)scaling->bias[0]});
}

ARN_KERNEL(MUL, scaled, 2, scaled_prepare, scaled_invoke);
