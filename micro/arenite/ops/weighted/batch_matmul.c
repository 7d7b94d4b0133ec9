/* BATCH_MATMUL: products of the matrices in the last two axes, with the other axes broadcast.
 *
 * Each row of the left matrix is a pixel, and the right matrix is its weights. Either may be stored
 * transposed, which only changes the steps that they are read with. */
#include "arenite/drivers/gemv_configs.h"
#include "arenite/ops/weighted/batch_matmul.h"
#include "arenite/prepare/network.h"

static arn_status run_matmul(const arn_call *call, arn_batch_reader *read,
                             arn_pixel_writer *write) {
    const arn_matmul_params *params = arn_call_params(call);
    arn_accumulation node =
        arn_start_accumulation(call, ARN_LEFT_MATRIX, params + 1, params->reference.per_channel);
    node.rows = (arn_taps){.count = 1};
    node.columns = params->depth;
    for (uint32_t row = 0; row < params->walk.rows; row++) {
        node.first = (uint32_t)arn_walk_row(&params->walk, row, ARN_LEFT_MATRIX);
        node.rows.weight = arn_walk_row(&params->walk, row, ARN_RIGHT_MATRIX);
        if (read != NULL) {
            read(&node, (uint32_t)params->depth.count, (uint32_t)params->depth.input_step);
        }
        write(&node);
    }
    return ARN_OK;
}

ARN_BIND_INVOKE(matmul_plain_invoke, run_matmul, NULL, arn_write_plain);
ARN_BIND_INVOKE(matmul_int16_invoke, run_matmul, NULL, arn_write_int16);
ARN_BIND_INVOKE(matmul_int4_invoke, run_matmul, NULL, arn_write_int4);
ARN_BIND_INVOKE(matmul_float16_invoke, run_matmul, NULL, arn_write_float16);
ARN_BIND_INVOKE(matmul_hybrid_invoke, run_matmul, arn_quantize_batch, arn_write_hybrid);

/* ---- gemv: int8 ----
 *
 * The right matrix is packed as it runs, a few columns at a time, and each row of the left then
 * meets those. The scratch has their biases, which take off the left's zero point, then the packed
 * columns, and then a copy of the row. */

typedef struct {
    arn_matmul_params shape;
    arn_matrix matrix;       /* of the columns that are packed at once */
    arn_requantizer scaling; /* in lane 0 */
} matmul_gemv_params;

ARN_HOT ARN_ONE_COPY static void pack_columns(const matmul_gemv_params *params, const int8_t *right,
                                              uint32_t count, int32_t *biases) {
    const arn_filter_params *filter = &params->shape.reference.filter;
    const arn_matrix matrix = params->matrix;
    const uint32_t depth = (uint32_t)params->shape.depth.count;
    const uint32_t step = (uint32_t)params->shape.depth.weight_step;
    const int32_t zero = filter->weight_zero_point;
    for (uint32_t column = 0; column < count; column++) {
        const int8_t *values = right + column * (uint32_t)filter->channel_stride;
        int32_t total = 0;
        for (uint32_t k = 0; k < matrix.depth; k++) {
            const int32_t weight = k < depth ? values[k * step] - zero : 0;
            arn_pack_weight(&matrix, (uint8_t *)(biases + matrix.rows), column, k, weight);
            total += weight;
        }
        biases[column] = -filter->input_zero_point * total;
    }
}

ARN_INLINE void multiply_left_row(const matmul_gemv_params *params, const int8_t *left,
                                  int32_t *biases, uint32_t count, uint8_t *out) {
    const arn_matrix *matrix = &params->matrix;
    const uint32_t depth = (uint32_t)params->shape.depth.count;
    const uint32_t step = (uint32_t)params->shape.depth.input_step;
    uint8_t *packed = (uint8_t *)(biases + matrix->rows);
    if (step != 1 || depth != matrix->depth) {
        int8_t *copy = (int8_t *)packed + matrix->rows * matrix->depth;
        for (uint32_t k = 0; k < depth; k++) {
            copy[k] = left[k * step];
        }
        left = copy;
    }
    arn_gemv_params args;
    int32_t accs[ARN_GEMV_MAX_ROWS];
    arn_start_product(&args, matrix, packed, left);
    arn_multiply_rows(&args, arn_gemv_ukernel_of(matrix), count, accs);
    const arn_requantizer scaling = params->scaling;
    for (uint32_t i = 0; i < count; i++) {
        out[i] = arn_requantize(&scaling, 0, accs[i] + biases[i]);
    }
}

ARN_HOT static arn_status matmul_gemv_invoke(const arn_call *call) {
    const matmul_gemv_params *params = arn_call_params(call);
    const arn_walk *walk = &params->shape.walk;
    const arn_filter_params *filter = &params->shape.reference.filter;
    const uint32_t columns = (uint32_t)filter->channels, height = walk->lengths[1];
    const int8_t *left = arn_call_input(call, ARN_LEFT_MATRIX),
                 *right = arn_call_input(call, ARN_RIGHT_MATRIX);
    uint8_t *out = arn_call_output(call, 0);
    int32_t *biases = arn_call_scratch(call);
    for (uint32_t top = 0; top < walk->rows; top += height) { /* these rows share a right matrix */
        const int8_t *rows = left + arn_walk_row(walk, top, ARN_LEFT_MATRIX);
        for (uint32_t first = 0, count; first < columns; first += count) {
            count = columns - first < params->matrix.rows ? columns - first : params->matrix.rows;
            pack_columns(params,
                         right + arn_walk_row(walk, top, ARN_RIGHT_MATRIX) +
                             first * (uint32_t)filter->channel_stride,
                         count, biases);
            for (uint32_t row = 0; row < height; row++) {
                multiply_left_row(params, rows + row * (uint32_t)walk->strides[ARN_LEFT_MATRIX][1],
                                  biases, count, out + (top + row) * columns + first);
            }
        }
    }
    return ARN_OK;
}

/* ---- Prepare ---- */

/* Adds the axes before the matrices to the walk, and gives the output its shape. */
static arn_status broadcast_matrices(arn_setup *setup, int32_t rows, int32_t columns,
                                     arn_walk *walk) {
    const arn_tensor *left = &setup->inputs[ARN_LEFT_MATRIX],
                     *right = &setup->inputs[ARN_RIGHT_MATRIX];
    const uint32_t rank = left->rank > right->rank ? left->rank : right->rank;
    int64_t dims[ARN_MAX_RANK];
    dims[rank - 1] = columns;
    dims[rank - 2] = rows;
    for (uint32_t back = 2; back < rank; back++) {
        const int32_t m = arn_length_from_end(left, back), n = arn_length_from_end(right, back);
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

arn_status arn_check_matmul(arn_setup *setup, arn_matmul_params *params) {
    arn_filter_params *filter = &params->reference.filter;
    ARN_TRY(arn_require_operands(setup, 2, 0, 1));
    const arn_tensor *left = &setup->inputs[ARN_LEFT_MATRIX],
                     *right = &setup->inputs[ARN_RIGHT_MATRIX];
    ARN_TRY(arn_check_layer_types(setup, ARN_LEFT_MATRIX, filter));
    filter->activation = arn_activation_of(ARN_NO_ACTIVATION, &setup->outputs[0]);
    ARN_TRY(arn_require_least_rank(setup, left, 2));
    ARN_TRY(arn_require_least_rank(setup, right, 2));
    const bool adj_x = arn_int_option(setup, ARN_OPTION_ADJ_X) != 0,
               adj_y = arn_int_option(setup, ARN_OPTION_ADJ_Y) != 0;
    const int32_t rows = left->dims[left->rank - (adj_x ? 1 : 2)],
                  depth = left->dims[left->rank - (adj_x ? 2 : 1)];
    const uint32_t depth_axis = right->rank - (adj_y ? 1 : 2),
                   column_axis = right->rank - (adj_y ? 2 : 1);
    ARN_TRY(arn_check_channels(setup, ARN_LEFT_MATRIX, (int32_t)column_axis, filter));
    ARN_TRY(arn_require_length(setup, right, depth_axis, depth));
    filter->depth = 1;
    filter->channel_stride = adj_y ? depth : 1;
    params->depth = (arn_taps){.count = depth,
                               .input_step = adj_x ? rows : 1,
                               .weight_step = adj_y ? 1 : filter->channels};
    params->walk = (arn_walk){.rank = 2,
                              .rows = (uint32_t)rows,
                              .lengths = {1, (uint32_t)rows},
                              .strides = {{0, adj_x ? 1 : depth}}};
    ARN_TRY(broadcast_matrices(setup, rows, filter->channels, &params->walk));
    if (setup->outputs[0].bytes == 0) {
        params->walk.rows = 0;
    }
    setup->work = setup->macs = (uint64_t)arn_element_count(&setup->outputs[0]) * (uint32_t)depth;
    return ARN_OK;
}

static arn_status prepare_matmul(arn_setup *setup, arn_family family) {
    arn_matmul_params params;
    ARN_TRY(arn_require_family(setup, ARN_LEFT_MATRIX, family));
    ARN_TRY(arn_check_matmul(setup, &params));
    if (family == ARN_HYBRID_FAMILY) {
        setup->scratch_bytes = (uint32_t)(params.depth.count * params.depth.input_step);
    }
    return arn_save_reference(
        setup, ARN_LEFT_MATRIX,
        arn_int_option(setup, ARN_OPTION_ASYMMETRIC_QUANTIZE_INPUTS) ? ARN_ASYMMETRIC : 0u,
        &params.reference, sizeof params);
}

ARN_BIND_PREPARE(matmul_plain_prepare, prepare_matmul, ARN_PLAIN_FAMILY);
ARN_BIND_PREPARE(matmul_int16_prepare, prepare_matmul, ARN_INT16_FAMILY);
ARN_BIND_PREPARE(matmul_int4_prepare, prepare_matmul, ARN_INT4_FAMILY);
ARN_BIND_PREPARE(matmul_float16_prepare, prepare_matmul, ARN_FLOAT16_FAMILY);
ARN_BIND_PREPARE(matmul_hybrid_prepare, prepare_matmul, ARN_HYBRID_FAMILY);

enum {
    PACKED_BYTES = 2048, /* unless one tile of columns takes more */
    FEWEST_ROWS = 2      /* that repay the packing */
};

static arn_status matmul_gemv_prepare(arn_setup *setup) {
    matmul_gemv_params params = {0};
    const arn_filter_params *filter = &params.shape.reference.filter;
    ARN_TRY(arn_check_matmul(setup, &params.shape));
    const uint32_t depth = (uint32_t)params.shape.depth.count, rows = params.shape.walk.rows;
    const arn_tensor *right = &setup->inputs[ARN_RIGHT_MATRIX];
    if (filter->type != ARN_INT8 || right->type != ARN_INT8 || right->channels != 1 || rows == 0 ||
        params.shape.walk.lengths[1] < FEWEST_ROWS ||
        params.shape.walk.strides[ARN_RIGHT_MATRIX][1] != 0 || depth == 0 ||
        depth > ARN_MOST_MATMUL_DEPTH) {
        return ARN_DECLINED;
    }
    const int64_t reach = 255 * 255 * (int64_t)depth;
    const arn_channel range = {
        .low = -reach,
        .high = reach,
        .bias = 0,
        .multiplier = arn_multiplier_of(arn_requantize_ratio(setup, ARN_LEFT_MATRIX, 0))};
    if (!arn_fit_linear(&params.scaling, 0, range,
                        (arn_output_range){.zero_point = filter->output_zero_point,
                                           .least = INT8_MIN,
                                           .most = INT8_MAX})) {
        return ARN_DECLINED;
    }
    const uint32_t columns = (uint32_t)filter->channels;
    const uint32_t most = (uint32_t)arn_clamp(PACKED_BYTES / depth / ARN_GEMV_ROWS * ARN_GEMV_ROWS,
                                              ARN_GEMV_ROWS, ARN_GEMV_MAX_ROWS);
    params.matrix = arn_plan_matrix(arn_best_gemv(setup), columns < most ? columns : most, depth,
                                    filter->weight_zero_point);
    setup->scratch_bytes = (4 + params.matrix.depth) * params.matrix.rows + params.matrix.depth;
    arn_count_loop(setup, "matmul_pack", (uint64_t)rows / params.shape.walk.lengths[1] * columns,
                   depth);
    arn_count_products(setup, &params.matrix, (uint64_t)rows * ((columns + most - 1) / most));
    arn_count_loop(setup, "requantize", rows, columns);
    return arn_save_params(setup, &params, sizeof params);
}

ARN_KERNEL(BATCH_MATMUL, reference, 1, matmul_plain_prepare, matmul_plain_invoke);
ARN_KERNEL(BATCH_MATMUL, reference_int16, 1, matmul_int16_prepare, matmul_int16_invoke);
ARN_KERNEL(BATCH_MATMUL, reference_int4, 1, matmul_int4_prepare, matmul_int4_invoke);
ARN_KERNEL(BATCH_MATMUL, reference_float16, 1, matmul_float16_prepare, matmul_float16_invoke);
ARN_KERNEL(BATCH_MATMUL, reference_hybrid, 1, matmul_hybrid_prepare, matmul_hybrid_invoke);
ARN_KERNEL(BATCH_MATMUL, gemv, 1, matmul_gemv_prepare, matmul_gemv_invoke);
