#include "arenite/program.h"

arn_status arn_fail(arn_error *error, arn_status status, uint32_t found, uint32_t needed) {
    if (error->status == ARN_OK) {
        error->status = status;
        error->found = found;
        error->needed = needed;
        error->node = error->tensor = error->other = error->index = -1;
    }
    return status;
}

const arn_error *arn_last_error(const arn_model *model) {
    return &model->error;
}
