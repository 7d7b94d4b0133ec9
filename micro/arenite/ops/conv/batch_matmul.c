/* BATCH_MATMUL: products of the matrices in the last two axes, with the other axes broadcast.
 *
 * Each row of the left matrix is a pixel, and the right matrix is its weights. Either may be stored
 * transposed, which only changes the steps that they are read with. */
#include "arenite/ops/conv/sums.h"
#include "arenite/prepare/network.h"

enum {
    LEFT,
    RIGHT
};

enum {
    ADJ_X,
    ADJ_Y,
    ASYMMETRIC
};

typedef struct {
    arn_sum_params sums;
    arn_walk walk;  /* each of its rows is one of the output's, and it follows both inputs */
    arn_taps terms; /* along the axis that is summed */
} matmul_params;

/* An axis of length 1 is added in front of a tensor that has too few. */
static int32_t length_from_end(const arn_tensor *tensor, uint32_t back) {
    return back < tensor->rank ? tensor->dims[tensor->rank - 1 - back] : 1;
}

/* Adds the axes before the matrices to the walk, and gives the output its shape. */
static arn_status broadcast(arn_setup *setup, int32_t rows, int32_t columns, arn_walk *walk) {
    const arn_tensor *left = &setup->inputs[LEFT], *right = &setup->inputs[RIGHT];
    const uint32_t rank = left->rank > right->rank ? left->rank : right->rank;
    int64_t dims[ARN_MAX_RANK];
    dims[rank - 1] = columns;
    dims[rank - 2] = rows;
    for (uint32_t back = 2; back < rank; back++) {
        const int32_t m = length_from_end(left, back), n = length_from_end(right, back);
        if (m != n && m != 1 && n != 1) {
            return arn_refuse_pair(setup, ARN_BROADCAST, right, left, n, m);
        }
        dims[rank - 1 - back] = m == 1 ? n : m;
        arn_walk_add(walk, (uint32_t)dims[rank - 1 - back],
                     m == 1 ? 0 : (int32_t)arn_span_of(left, left->rank - back, left->rank),
                     n == 1 ? 0 : (int32_t)arn_span_of(right, right->rank - back, right->rank));
    }
    return arn_set_shape(setup, &setup->outputs[0], rank, dims);
}

static arn_status check(arn_setup *setup, matmul_params *params) {
    arn_filter_params *filter = &params->sums.filter;
    ARN_TRY(arn_require_operands(setup, 2, 0, 1));
    const arn_tensor *left = &setup->inputs[LEFT], *right = &setup->inputs[RIGHT];
    ARN_TRY(arn_check_sum_types(setup, LEFT, filter));
    filter->activation = arn_activation_of(ARN_NO_ACTIVATION, &setup->outputs[0]);
    if (left->rank < 2 || right->rank < 2) {
        return arn_require_rank(setup, left->rank < 2 ? left : right, 2);
    }
    const bool adj_x = arn_option(setup, ADJ_X) != 0, adj_y = arn_option(setup, ADJ_Y) != 0;
    ARN_TRY(arn_check_channels(setup, LEFT, (int32_t)right->rank - 1 - adj_y, filter));
    const int32_t rows = length_from_end(left, !adj_x), depth = length_from_end(left, adj_x);
    if (length_from_end(right, !adj_y) != depth) {
        return arn_refuse(setup, ARN_SHAPE_MISMATCH, right, (int32_t)right->rank - 2 + adj_y,
                          length_from_end(right, !adj_y), depth);
    }
    filter->depth = 1;
    filter->channel_stride = adj_y ? depth : 1;
    params->terms = (arn_taps){.count = depth,
                               .input_step = adj_x ? rows : 1,
                               .weight_step = adj_y ? 1 : filter->channels};
    params->walk = (arn_walk){.rank = 2,
                              .rows = (uint32_t)rows,
                              .lengths = {1, (uint32_t)rows},
                              .strides = {{0, adj_x ? 1 : depth}}};
    ARN_TRY(broadcast(setup, rows, filter->channels, &params->walk));
    if (setup->outputs[0].bytes == 0) {
        params->walk.rows = 0;
    }
    setup->work = setup->macs = (uint64_t)arn_element_count(&setup->outputs[0]) * (uint32_t)depth;
    return ARN_OK;
}

static arn_status prepare(arn_setup *setup, arn_family family) {
    matmul_params params;
    ARN_TRY(arn_require_family(setup, LEFT, family));
    ARN_TRY(check(setup, &params));
    if (family == ARN_HYBRID_SUMS) {
        setup->scratch_bytes = (uint32_t)(params.terms.count * params.terms.input_step);
    }
    return arn_save_sums(setup, LEFT, arn_option(setup, ASYMMETRIC) ? ARN_ASYMMETRIC : 0u,
                         &params.sums, sizeof params);
}

static arn_status run(const arn_call *call, arn_batch_reader *read, arn_pixel_writer *write) {
    const matmul_params *params = arn_call_params(call);
    arn_sums sums = arn_start_sums(call, LEFT, params + 1, params->sums.per_channel);
    sums.rows = (arn_taps){.count = 1};
    sums.columns = params->terms;
    for (uint32_t row = 0; row < params->walk.rows; row++) {
        sums.first = (uint32_t)arn_walk_row(&params->walk, row, LEFT);
        sums.rows.weight = arn_walk_row(&params->walk, row, RIGHT);
        if (read != NULL) {
            read(&sums, (uint32_t)params->terms.count, (uint32_t)params->terms.input_step);
        }
        write(&sums);
    }
    return ARN_OK;
}

static arn_status plain_prepare(arn_setup *setup) {
    return prepare(setup, ARN_PLAIN_SUMS);
}

static arn_status plain_invoke(const arn_call *call) {
    return run(call, NULL, arn_write_plain);
}

static arn_status int16_prepare(arn_setup *setup) {
    return prepare(setup, ARN_INT16_SUMS);
}

static arn_status int16_invoke(const arn_call *call) {
    return run(call, NULL, arn_write_int16);
}

static arn_status int4_prepare(arn_setup *setup) {
    return prepare(setup, ARN_INT4_SUMS);
}

static arn_status int4_invoke(const arn_call *call) {
    return run(call, NULL, arn_write_int4);
}

static arn_status float16_prepare(arn_setup *setup) {
    return prepare(setup, ARN_FLOAT16_SUMS);
}

static arn_status float16_invoke(const arn_call *call) {
    return run(call, NULL, arn_write_float16);
}

static arn_status hybrid_prepare(arn_setup *setup) {
    return prepare(setup, ARN_HYBRID_SUMS);
}

static arn_status hybrid_invoke(const arn_call *call) {
    return run(call, arn_quantize_batch, arn_write_hybrid);
}

ARN_KERNEL(BATCH_MATMUL, reference, 1, plain_prepare, plain_invoke);
ARN_KERNEL(BATCH_MATMUL, reference_int16, 1, int16_prepare, int16_invoke);
ARN_KERNEL(BATCH_MATMUL, reference_int4, 1, int4_prepare, int4_invoke);
ARN_KERNEL(BATCH_MATMUL, reference_float16, 1, float16_prepare, float16_invoke);
ARN_KERNEL(BATCH_MATMUL, reference_hybrid, 1, hybrid_prepare, hybrid_invoke);
