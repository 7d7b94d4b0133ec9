/* What the built-in operators of networks share. */
#ifndef ARENITE_PREPARE_NETWORK_H
#define ARENITE_PREPARE_NETWORK_H

#include "arenite/ops.h"
#include "arenite/prepare/built_in.h"

#define ARN_NETWORK_TYPES                                                                          \
    (ARN_TYPE_BIT(ARN_FLOAT32) | ARN_TYPE_BIT(ARN_INT8) | ARN_TYPE_BIT(ARN_UINT8))

/* Input 0 and output 0 have the same one of those types, and are quantized unless it is float32. */
arn_status arn_require_network_types(arn_setup *setup);

arn_status arn_require_zero_point(arn_setup *setup, const arn_tensor *tensor, int64_t needed);

/* One scale, or one for each index of `axis`, each with a zero point within the type. A scale may
 * be 0, which some converters give to a channel of zeros. */
arn_status arn_require_scales(arn_setup *setup, const arn_tensor *tensor, int32_t axis);

/* The quantized output 0 runs from 0 to 1, in 256ths. */
arn_status arn_require_probabilities(arn_setup *setup);

/* Refuses a ratio of scales that is too big for arn_rescale. */
arn_status arn_require_multiplier(arn_setup *setup, double real, arn_multiplier *multiplier);

/* As arn_mean_prepare and arn_pool_prepare, for an average in int16. */
arn_status arn_mean_int16_prepare(arn_setup *setup);
arn_status arn_pool_int16_prepare(arn_setup *setup);

/* Whether the node is uint8 in the model, where a few operators round differently. */
static inline bool arn_is_unsigned(const arn_setup *setup) {
    return setup->lowered || setup->inputs[0].type == ARN_UINT8;
}

enum {
    ARN_NO_ACTIVATION,
    ARN_RELU,
    ARN_RELU_N1_TO_1,
    ARN_RELU6
};

/* For an output whose quantization has been checked. It gives steps for int16 as for 8 bits. */
arn_activation arn_activation_of(uint32_t kind, const arn_tensor *output);

/* The same for output 0, from the option at that position. */
arn_status arn_require_activation(arn_setup *setup, uint32_t option, arn_activation *activation);

#endif
