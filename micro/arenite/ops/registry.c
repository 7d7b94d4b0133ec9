/* The built-in kernels. Only the host and the test firmware link this file. */
#include "arenite/kernel.h"

/* An operator's variants go in order of preference, and its reference last. */
/* clang-format off */
#define KERNELS(X) \
    X(DEQUANTIZE, table) X(DEQUANTIZE, tuned) X(DEQUANTIZE, reference) \
    X(PAD, tuned) X(PAD, reference) \
    X(PADV2, tuned) X(PADV2, reference) \
    X(QUANTIZE, flip) X(QUANTIZE, table) X(QUANTIZE, real) X(QUANTIZE, integer) X(QUANTIZE, reference)
/* clang-format on */

#define DECLARE(op, variant) extern const arn_kernel arn_kernel_##op##_##variant;
#define ENTRY(op, variant) &arn_kernel_##op##_##variant,

KERNELS(DECLARE)

const arn_kernel *const arn_registry[] = {KERNELS(ENTRY) NULL};
