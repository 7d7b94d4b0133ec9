/* The built-in kernels. Only the host and the test firmware link this file. */
#include "arenite/kernel.h"

/* An operator's variants go in order of preference, and its reference last. */
/* clang-format off */
#define DENSE(X, op) \
    X(op, rows_helium) X(op, tiles) X(op, tiles_offset) X(op, rows_dsp) X(op, rows)
#define KERNELS(X) \
    X(ADD, table) X(ADD, reference) X(SUB, table) X(SUB, reference) \
    X(MUL, scaled) X(MUL, reference) \
    X(EQUAL, reference) X(NOT_EQUAL, reference) X(LESS, reference) X(LESS_EQUAL, reference) \
    X(GREATER, reference) X(GREATER_EQUAL, reference) \
    X(LOGICAL_AND, reference) X(LOGICAL_OR, reference) X(LOGICAL_NOT, reference) \
    X(CONCATENATION, reference) X(PACK, reference) \
    X(SPLIT, reference) X(SPLIT_V, reference) X(UNPACK, reference) \
    X(DEQUANTIZE, table) X(DEQUANTIZE, tuned) X(DEQUANTIZE, reference) \
    X(FILL, reference) X(RESHAPE, reference) X(SQUEEZE, reference) X(EXPAND_DIMS, reference) \
    X(TRANSPOSE, reference) X(GATHER, reference) X(SHAPE, reference) \
    X(RESIZE_NEAREST_NEIGHBOR, reference) \
    DENSE(X, CONV_2D) X(CONV_2D, reference) \
    DENSE(X, FULLY_CONNECTED) X(FULLY_CONNECTED, reference) \
    DENSE(X, DEPTHWISE_CONV_2D) X(DEPTHWISE_CONV_2D, taps_dsp) X(DEPTHWISE_CONV_2D, taps) \
    X(DEPTHWISE_CONV_2D, reference) \
    X(AVERAGE_POOL_2D, words) X(AVERAGE_POOL_2D, bytes) X(AVERAGE_POOL_2D, reference) \
    X(MAX_POOL_2D, words) X(MAX_POOL_2D, bytes) X(MAX_POOL_2D, reference) \
    X(SOFTMAX, table) X(SOFTMAX, reference) \
    X(LOGISTIC, table) X(LOGISTIC, reference) X(TANH, reference) \
    X(RELU, table) X(RELU, reference) X(RELU6, table) X(RELU6, reference) \
    X(LEAKY_RELU, table) X(LEAKY_RELU, reference) \
    X(PAD, tuned) X(PAD, reference) X(PADV2, tuned) X(PADV2, reference) \
    X(QUANTIZE, flip) X(QUANTIZE, table) X(QUANTIZE, real) X(QUANTIZE, integer) X(QUANTIZE, reference) \
    X(SLICE, reference) X(STRIDED_SLICE, reference) \
    X(SUM, reference) X(MEAN, reference) \
    X(whitespace_tokenizer, reference) \
    X(WHILE, static) X(WHILE, dynamic) X(IF, static) X(IF, dynamic) X(CALL_ONCE, static) X(CALL_ONCE, dynamic) \
    X(COPY, static) X(COPY, dynamic) X(DEFER, dynamic)
/* clang-format on */

/* A firmware with users' kernels is given a file that declares and lists them. */
#ifdef ARN_MORE_KERNELS
#include ARN_MORE_KERNELS
#else
#define MORE_KERNELS
#endif

#define DECLARE(op, variant) extern const arn_kernel arn_kernel_##op##_##variant;
#define ENTRY(op, variant) &arn_kernel_##op##_##variant,

KERNELS(DECLARE)

const arn_kernel *const arn_registry[] = {KERNELS(ENTRY) MORE_KERNELS NULL};
