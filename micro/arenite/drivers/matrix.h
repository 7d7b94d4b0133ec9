/* A matrix of integer weights that is packed for one GEMV microkernel. Dense layers, convolutions,
 * matrix products and recurrent cells all multiply by these. */
#ifndef ARENITE_DRIVERS_MATRIX_H
#define ARENITE_DRIVERS_MATRIX_H

#include "arenite/prepare/counts.h"
#include "arenite/ukernels/gemv.h"

typedef struct {
    uint16_t config; /* the id of its arn_gemv_config */
    uint16_t row_tile;
    uint32_t rows, depth; /* rounded up to whole tiles */
    uint32_t row_bytes;
    int16_t excess[2]; /* of each stored weight over the real one, in even rows and in odd */
} arn_matrix;

/* The fastest GEMV of the node's core that takes any int8 weights. */
const arn_gemv_config *arn_best_gemv(const arn_setup *setup);

/* `zero_point` is that of the weights. */
arn_matrix arn_plan_matrix(const arn_gemv_config *config, uint32_t rows, uint32_t depth,
                           int32_t zero_point);

static inline uint64_t arn_matrix_bytes(const arn_matrix *matrix) {
    return (uint64_t)matrix->rows * matrix->row_bytes;
}

/* Whether the microkernel takes those weights. */
bool arn_suits_gemv(const arn_gemv_config *config, const arn_matrix *matrix,
                    const arn_gemv_source *source);

/* `packed` starts as zeros. */
void arn_pack_matrix(const arn_gemv_config *config, const arn_matrix *matrix,
                     const arn_gemv_source *source, uint8_t *packed);

/* The sum of a row's weights, which wraps. */
uint32_t arn_row_sum(const arn_gemv_source *source, uint32_t row, uint32_t depth);

/* By how much the microkernel's result exceeds the row's product with the stored inputs. */
static inline uint32_t arn_row_surplus(const arn_gemv_config *config, const arn_gemv_source *source,
                                       uint32_t row, uint32_t depth) {
    return config->surplus != NULL ? config->surplus(source, row, depth) : 0;
}

/* Counts that many products with a vector, but not the reading of their weights from flash. */
void arn_count_gemv(arn_setup *setup, const arn_gemv_config *config, const arn_matrix *matrix,
                    uint64_t products);

/* The same, for a matrix of arn_best_gemv. */
void arn_count_products(arn_setup *setup, const arn_matrix *matrix, uint64_t products);

/* Readies the product with `inputs`, which are word-aligned and have room for the whole depth. The
 * matrix has no excess. */
ARN_INLINE void arn_start_signed_product(arn_gemv_params *args, const arn_matrix *matrix,
                                         const uint8_t *packed, const void *inputs) {
    args->inputs = inputs;
    args->weights = packed;
    args->depth = matrix->depth;
    args->starts[0] = args->starts[1] = 0;
    args->row_bytes = matrix->row_bytes;
    args->row_tile = matrix->row_tile;
    args->adds = 0;
}

/* The same for any matrix. */
ARN_INLINE void arn_start_product(arn_gemv_params *args, const arn_matrix *matrix,
                                  const uint8_t *packed, const void *inputs) {
    arn_start_signed_product(args, matrix, packed, inputs);
    if (matrix->excess[0] != 0 || matrix->excess[1] != 0) {
        const uint32_t sum = (uint32_t)arn_sum_of_bytes(inputs, matrix->depth);
        args->starts[0] = (int32_t)(sum * (uint32_t)-matrix->excess[0]);
        args->starts[1] = (int32_t)(sum * (uint32_t)-matrix->excess[1]);
    }
}

/* Gives the accumulators of its next rows, in whole tiles, and says how many of those were wanted.
 */
ARN_INLINE uint32_t arn_multiply_rows(arn_gemv_params *args, arn_gemv_ukernel *ukernel,
                                      uint32_t rows_left, int32_t accs[ARN_GEMV_MAX_ROWS]) {
    const uint32_t count = rows_left < ARN_GEMV_MAX_ROWS ? rows_left : ARN_GEMV_MAX_ROWS;
    const uint32_t rows = ((count - 1) | (args->row_tile - 1)) + 1;
    args->accs = accs;
    args->accs_end = accs + rows;
    ukernel(args);
    args->weights += rows * args->row_bytes;
    return count;
}

#endif
