/* For the variants of CONV_2D, DEPTHWISE_CONV_2D and FULLY_CONNECTED. */
#ifndef ARENITE_OPS_CONV_CONV_H
#define ARENITE_OPS_CONV_CONV_H

#include "arenite/ops.h"

enum {
    ARN_FILTER_INPUT,
    ARN_FILTER_WEIGHTS,
    ARN_FILTER_BIAS
};

/* Each checks a node of its operator, gives the output its shape, and describes it. */
typedef arn_status arn_filter_check(arn_setup *setup, arn_filter_params *filter);
arn_filter_check arn_check_conv, arn_check_depthwise, arn_check_fully_connected;

/* From a checked, quantized node's sums to its output's steps. */
arn_multiplier arn_filter_multiplier(const arn_setup *setup, int32_t channel);

#endif
