/* The microkernels that multiply a matrix of packed integers by one vector of int8 or int16. */
#ifndef ARENITE_UKERNELS_GEMV_H
#define ARENITE_UKERNELS_GEMV_H

#include "arenite/ukernels/requantize.h"

enum {
    ARN_GEMV_ROWS = 8,       /* in a tile, whose weights lie together */
    ARN_GEMV_INT16_ROWS = 4, /* the same, for int16 inputs */
    ARN_GEMV_MAX_ROWS = 64   /* in one call, since drivers keep the accumulators on the stack */
};

typedef struct {
    const void *inputs; /* word-aligned */
    const uint8_t *weights;
    int32_t *accs, *accs_end;     /* of one tile or more; they wrap */
    uint32_t depth;               /* a positive multiple of the depth tile */
    int32_t starts[2];            /* of the accumulators of even rows, and of odd */
    uint32_t row_bytes, row_tile; /* a tile of weights has their product of bytes */
    /* 1 if a microkernel that takes one stretch is to add to the accumulators, or else 0. */
    uint32_t adds;
} arn_gemv_params;

typedef void arn_gemv_ukernel(const arn_gemv_params *params);

/* The weights that prepare is to pack. */
typedef struct arn_gemv_source {
    /* A weight, less its zero point. It is 0 beyond the real matrix. */
    int32_t (*weight)(const struct arn_gemv_source *source, uint32_t row, uint32_t k);
    const void *context;
    int32_t input_zero_point;
} arn_gemv_source;

/* Describes one GEMV microkernel, and the layout of its weights. */
typedef struct {
    const char *name;
    uint32_t id;   /* programs store it, so it never changes */
    uint32_t core; /* the ARN_CORE_* bits that it needs */
    arn_gemv_ukernel *ukernel;
    uint32_t row_tile, depth_tile;
    uint32_t weight_type; /* ARN_INT8 or ARN_INT4 */
    int32_t excess[2]; /* is added to the weights of even rows, and of odd, to make them unsigned */
    /* Where weight `k` of a tile's row is, in weights from the tile's start. */
    uint32_t (*place)(uint32_t row, uint32_t k, uint32_t depth);
    /* If a weight is not simply a byte, this adds it to a tile that started as zeros. */
    void (*store)(uint8_t *tile, uint32_t place, int32_t weight);
    /* If the microkernel's result for a row is off by a constant, this gives it. */
    uint32_t (*surplus)(const arn_gemv_source *source, uint32_t row, uint32_t depth);
    bool symmetric;      /* it takes only weights from -127 to 127 that have no zero point */
    bool scales_in_line; /* arn_requantize_row would be no quicker than plain C with less to read */
} arn_gemv_config;

/* Starts the definition of one in a header. A deployment's one C file may not use it. */
#ifdef __GNUC__
#define ARN_GEMV_CONFIG __attribute__((unused)) static const arn_gemv_config
#else
#define ARN_GEMV_CONFIG static const arn_gemv_config
#endif

/* The sum of `count` values, which is a positive multiple of 4. They are word-aligned. */
int32_t arn_sum_of_bytes(const void *values, uint32_t count);

#endif
