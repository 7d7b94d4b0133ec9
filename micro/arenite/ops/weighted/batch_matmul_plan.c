#include "arenite/ops/weighted/batch_matmul.h"

static arn_status scale_matmul_int8(arn_multiplier ratio, int32_t zero_point,
                                    arn_matmul_plan *plan) {
    const int64_t reach = 255 * 255 * (int64_t)plan->depth;
    const arn_channel sums = {.low = -reach, .high = reach, .bias = 0, .multiplier = ratio};
    arn_requantizer found;
    if (!arn_fit_linear(&found, 0, sums, (arn_output_range){zero_point, INT8_MIN, INT8_MAX}) ||
        found.right[0] == 0) {
        return ARN_DECLINED;
    }
    plan->scaling = (arn_matmul_scaling){
        .multiplier = found.multiplier[0], .offset = found.offset[0], .right = found.right[0]};
    return ARN_OK;
}

/* As arn_rescale_wide, with the multiplier shifted so that 32 bits or more are dropped. */
static arn_status scale_matmul_int16(arn_multiplier ratio, int32_t zero_point,
                                     arn_matmul_plan *plan) {
    const arn_matmul_side *sides = plan->sides;
    const int32_t dropped = 15 - ratio.shift, right = dropped > 32 ? dropped - 32 : 0;
    const bool both_wide = sides[ARN_RIGHT_MATRIX].type == ARN_INT16;
    if (dropped < 16 || sides[ARN_LEFT_MATRIX].zero_point != 0 ||
        (both_wide && sides[ARN_RIGHT_MATRIX].zero_point != 0)) {
        return ARN_DECLINED;
    }
    const int32_t multiplier = arn_short_mantissa(ratio) << (32 + right - dropped);
    const int64_t reach = (int64_t)plan->depth << (both_wide ? 30 : 23);
    plan->scaling = (arn_matmul_scaling){.multiplier = multiplier,
                                         .offset = zero_point * (1 << right) + (1 << right) / 2,
                                         .nudge = right == 0 ? UINT32_C(1) << 31 : 0,
                                         .right = (uint32_t)right};
    return multiplier < (INT64_C(1) << 62) / reach ? ARN_OK : ARN_DECLINED;
}

arn_status arn_plan_matmul(arn_setup *setup, arn_matmul_plan *plan) {
    arn_matmul_params shape;
    ARN_TRY(arn_check_matmul(setup, &shape));
    const arn_filter_params *filter = &shape.reference.filter;
    const arn_tensor *right = &setup->inputs[ARN_RIGHT_MATRIX];
    const arn_walk *walk = &shape.walk;
    const bool shared = walk->strides[ARN_RIGHT_MATRIX][1] == 0;
    *plan = (arn_matmul_plan){
        .walk = *walk,
        .sides = {{filter->type, filter->input_zero_point,
                   (uint32_t)walk->strides[ARN_LEFT_MATRIX][1], (uint32_t)shape.depth.input_step},
                  {right->type, filter->weight_zero_point, (uint32_t)filter->channel_stride,
                   (uint32_t)shape.depth.weight_step}},
        .rows = shared ? walk->lengths[1] : 1,
        .columns = (uint32_t)filter->channels,
        .depth = (uint32_t)shape.depth.count};
    if (walk->rows == 0 || plan->depth == 0 || plan->depth > ARN_MOST_MATMUL_DEPTH) {
        return ARN_DECLINED;
    }
    if (filter->type == ARN_FLOAT32) {
        return right->type == ARN_FLOAT32 || right->type == ARN_FLOAT16 ? ARN_OK : ARN_DECLINED;
    }
    if (filter->type == ARN_UINT8 || right->channels != 1) {
        return ARN_DECLINED;
    }
    const arn_multiplier ratio = arn_multiplier_of(arn_requantize_ratio(setup, ARN_LEFT_MATRIX, 0));
    return (filter->type == ARN_INT8 ? scale_matmul_int8
                                     : scale_matmul_int16)(ratio, filter->output_zero_point, plan);
}

void arn_count_matmul_reads(arn_setup *setup, const arn_matmul_plan *plan, uint32_t passes,
                            uint32_t together) {
    const arn_tensor *right = &setup->inputs[ARN_RIGHT_MATRIX];
    if (right->data == NULL || right->bytes <= setup->cached_bytes) {
        return;
    }
    const uint64_t lines = (uint64_t)plan->walk.rows / plan->rows * passes * plan->columns;
    if (plan->sides[ARN_RIGHT_MATRIX].depth_step == 1) {
        const uint32_t size = right->type == ARN_INT4 ? 1 : arn_type_bytes(right->type);
        arn_count_weights(setup, lines, size * plan->depth, 1);
    } else { /* each element lies in another read of the flash than the one before */
        arn_count_loop(setup, "flash_read", lines * plan->depth / together, 0);
    }
}
