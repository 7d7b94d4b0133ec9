#include "arenite/arch/scalar.h"
#include "arenite/ops.h"

arn_status arn_require_activation(arn_setup *setup, uint32_t option, arn_activation *activation) {
    const union {
        uint32_t bits;
        float value;
    } infinity = {ARN_INFINITY_BITS};
    /* NONE, RELU, RELU_N1_TO_1 and RELU6 */
    const arn_activation ranges[] = {
        {-infinity.value, infinity.value}, {0, infinity.value}, {-1, 1}, {0, 6}};
    const int32_t kind = arn_option(setup, option);
    if (kind < 0 || kind > 3) {
        return arn_refuse(setup, ARN_UNSUPPORTED_OPTION, NULL, (int32_t)option, kind, 0);
    }
    *activation = ranges[kind];
    return ARN_OK;
}
