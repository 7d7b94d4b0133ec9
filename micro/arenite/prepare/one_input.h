/* The checks of operators whose one output has the shape of their one input. */
#ifndef ARENITE_PREPARE_ONE_INPUT_H
#define ARENITE_PREPARE_ONE_INPUT_H

#include "arenite/prepare/network.h"

/* Sets of types. */
enum {
    ARN_F32 = ARN_TYPE_BIT(ARN_FLOAT32),
    ARN_I8 = ARN_TYPE_BIT(ARN_INT8),
    ARN_U8 = ARN_TYPE_BIT(ARN_UINT8),
    ARN_I16 = ARN_TYPE_BIT(ARN_INT16),
    ARN_SIGNED = ARN_I8 | ARN_I16 | ARN_INDEX_TYPES
};

/* Refuses an input that has none of the operator's `types`, and declines one that has none of this
 * kernel's `own`. */
arn_status arn_require_one_input(arn_setup *setup, uint32_t types, uint32_t own);

/* The same, and the output has the input's type. Unless that is float32, both are quantized. */
arn_status arn_require_real_function(arn_setup *setup, uint32_t types, uint32_t own);

/* The quantized output has this zero point, and this scale to within 0.1%. */
arn_status arn_require_output_encoding(arn_setup *setup, float scale, int64_t zero_point);

/* Gives the output its shape and lets it overlap the input, for an invoke that goes from front to
 * back: element by element, or else row by row along the last axis. */
arn_status arn_map_elements(arn_setup *setup);
arn_status arn_map_rows(arn_setup *setup, uint32_t *rows, uint32_t *depth);

#endif
