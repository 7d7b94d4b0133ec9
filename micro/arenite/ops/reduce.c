/* SUM and MEAN: the input and the axes, with the option keep_dims. Integer sums wrap. */
#include "arenite/arch/scalar.h"
#include "arenite/prepare/network.h"

static arn_status check_axes(arn_setup *setup, arn_reduce_params *params) {
    const arn_tensor *input = &setup->inputs[0], *axes = &setup->inputs[1];
    ARN_TRY(arn_require_type(setup, axes, ARN_INDEX_TYPES));
    ARN_TRY(arn_require_constant(setup, axes));
    setup->absorbed = 1u << 1;
    uint32_t reduced = 0, rank = 0;
    for (uint32_t i = 0, axis = 0; input->rank > 0 && i < arn_element_count(axes); i++) {
        ARN_TRY(arn_require_axis(setup, axes, arn_constant_int(axes, i), input->rank, &axis));
        reduced |= 1u << axis;
    }
    int64_t dims[ARN_MAX_RANK] = {0};
    for (uint32_t axis = 0; axis < input->rank; axis++) {
        dims[rank] = reduced >> axis & 1 ? 1 : input->dims[axis];
        rank += !(reduced >> axis & 1) || arn_option(setup, 0);
    }
    *params = (arn_reduce_params){
        .kept = arn_walk_start(), .reduced = arn_walk_start(), .type = input->type};
    for (uint32_t axis = input->rank; axis-- > 0;) {
        arn_walk_add(reduced >> axis & 1 ? &params->reduced : &params->kept,
                     (uint32_t)input->dims[axis],
                     (int32_t)arn_span_of(input, axis + 1, input->rank), 0);
    }
    params->count = params->reduced.rows * params->reduced.lengths[0];
    setup->traits = input->rank > 0 && !(reduced >> (input->rank - 1)) ? ARN_CHANNELWISE : 0;
    return arn_suggest_shape(setup, &setup->outputs[0], rank, dims);
}

arn_status arn_sum_prepare(arn_setup *setup) {
    arn_reduce_params params;
    ARN_TRY(arn_require_operands(setup, 2, 0, 1));
    const arn_tensor *input = &setup->inputs[0];
    ARN_TRY(arn_require_type(setup, input, ARN_TYPE_BIT(ARN_FLOAT32) | ARN_INDEX_TYPES));
    ARN_TRY(arn_require_same_type(setup, &setup->outputs[0], input));
    ARN_TRY(check_axes(setup, &params));
    return arn_save_params(setup, &params, sizeof params);
}

/* The division goes into the multiplier, whose mantissa is cut short and not rounded. */
static arn_multiplier divided(arn_multiplier multiplier, uint32_t count) {
    int32_t bits = 0;
    while (count >> bits > 1 && bits < 31 + multiplier.shift) {
        bits++;
    }
    const int64_t mantissa = count > 0 ? ((int64_t)multiplier.mantissa << bits) / count : 0;
    return (arn_multiplier){(int32_t)mantissa, multiplier.shift - bits};
}

arn_status arn_mean_prepare(arn_setup *setup) {
    arn_reduce_params params;
    ARN_TRY(arn_require_operands(setup, 2, 0, 1));
    ARN_TRY(arn_require_network_types(setup));
    ARN_TRY(check_axes(setup, &params));
    setup->traits |= ARN_SAME_AS_INT8;
    const arn_tensor *input = &setup->inputs[0], *output = &setup->outputs[0];
    if (input->type != ARN_FLOAT32) {
        ARN_TRY(arn_require_multiplier(setup, (double)input->scales[0] / (double)output->scales[0],
                                       &params.multiplier));
        params.multiplier = divided(params.multiplier, params.count);
        params.input_zero_point = (int32_t)input->zero_points[0];
        params.output_zero_point = (int32_t)output->zero_points[0];
    }
    return arn_save_params(setup, &params, sizeof params);
}

/* Sums, in the input's order, the elements that start at `first`, into element k of the output. */
ARN_INLINE void reduce_one(const arn_reduce_params *params, const void *in, int32_t first,
                           void *out, uint32_t k, bool mean, uint32_t type) {
    const arn_walk *walk = &params->reduced;
    float real = 0;
    uint32_t narrow = 0;
    uint64_t wide = 0;
    for (uint32_t row = 0; row < walk->rows; row++) {
        uint32_t i = (uint32_t)(first + arn_walk_row(walk, row, 0));
        for (uint32_t left = walk->lengths[0]; left > 0; left--) {
            if (type == ARN_FLOAT32) {
                real += ((const arn_f32 *)in)[i];
            } else if (type == ARN_INT64) {
                wide += (uint64_t)((const arn_i64 *)in)[i];
            } else {
                narrow += (uint32_t)arn_load_int(in, i, type);
            }
            i += (uint32_t)walk->strides[0][0];
        }
    }
    if (type == ARN_FLOAT32) {
        ((arn_f32 *)out)[k] = mean && params->count > 0 ? real / (float)params->count : real;
    } else if (type == ARN_INT64) {
        ((arn_i64 *)out)[k] = (int64_t)wide;
    } else if (type == ARN_INT32) {
        ((arn_word *)out)[k] = narrow;
    } else {
        narrow -= (uint32_t)params->input_zero_point * params->count;
        const int64_t steps = arn_rescale((int32_t)narrow, params->multiplier);
        const int32_t least = type == ARN_INT8 ? INT8_MIN : 0;
        ((uint8_t *)out)[k] =
            (uint8_t)arn_clamp(steps + params->output_zero_point, least, least + 255);
    }
}

ARN_INLINE arn_status reduce(const arn_call *call, bool mean, uint32_t narrow, uint32_t other) {
    const arn_reduce_params *params = arn_call_params(call);
    const arn_walk *walk = &params->kept;
    const void *in = arn_call_input(call, 0);
    void *out = arn_call_output(call, 0);
    for (uint32_t row = 0, k = 0; row < walk->rows; row++) {
        const int32_t start = arn_walk_row(walk, row, 0);
        for (int32_t i = 0; i < (int32_t)walk->lengths[0]; i++, k++) {
            const int32_t first = start + i * walk->strides[0][0];
            if (params->type == ARN_FLOAT32) {
                reduce_one(params, in, first, out, k, mean, ARN_FLOAT32);
            } else if (params->type == narrow) {
                reduce_one(params, in, first, out, k, mean, narrow);
            } else {
                reduce_one(params, in, first, out, k, mean, other);
            }
        }
    }
    return ARN_OK;
}

static arn_status sum_invoke(const arn_call *call) {
    return reduce(call, false, ARN_INT32, ARN_INT64);
}

static arn_status mean_invoke(const arn_call *call) {
    return reduce(call, true, ARN_INT8, ARN_UINT8);
}

ARN_KERNEL(SUM, reference, 1, arn_sum_prepare, sum_invoke);
ARN_KERNEL(MEAN, reference, 1, arn_mean_prepare, mean_invoke);
