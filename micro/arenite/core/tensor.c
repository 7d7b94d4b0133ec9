/* Facts about types and tensors, for prepare. */
#include "arenite/kernel.h"

uint32_t arn_type_bytes(uint32_t type) {
    switch (type) {
    case ARN_BOOL:
    case ARN_INT8:
    case ARN_UINT8:
        return 1;
    case ARN_INT16:
        return 2;
    case ARN_FLOAT32:
    case ARN_INT32:
        return 4;
    case ARN_INT64:
        return 8;
    default:
        return 0;
    }
}

int64_t arn_type_max(uint32_t type) {
    switch (type) {
    case ARN_INT8:
        return INT8_MAX;
    case ARN_UINT8:
        return UINT8_MAX;
    case ARN_INT16:
        return INT16_MAX;
    case ARN_INT32:
        return INT32_MAX;
    default:
        return INT64_MAX;
    }
}

int64_t arn_type_min(uint32_t type) {
    return type == ARN_UINT8 ? 0 : -arn_type_max(type) - 1;
}

bool arn_is_quantized(const arn_tensor *tensor) {
    return tensor->channels > 0 && tensor->type != ARN_FLOAT32 && tensor->type != ARN_BOOL;
}

uint32_t arn_element_count(const arn_tensor *tensor) {
    uint32_t count = 1;
    for (uint32_t axis = 0; axis < tensor->rank; axis++) {
        count *= (uint32_t)tensor->dims[axis];
    }
    return count;
}

int64_t arn_constant_int(const arn_tensor *tensor, uint32_t index) {
    return tensor->type == ARN_INT64 ? ((const int64_t *)tensor->data)[index]
                                     : ((const int32_t *)tensor->data)[index];
}
