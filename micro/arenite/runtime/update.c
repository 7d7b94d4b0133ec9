/* Loads a program that came after the firmware, with the kernels of the built-in one. */
#include "arenite/kernel.h"

static arn_status check_update(arn_error *error, const arn_update_header *header, size_t bytes,
                               uint32_t firmware) {
    const uint32_t skew = (uint32_t)((uintptr_t)header % ARN_ALIGNMENT);
    if (header == NULL || skew != 0) {
        return arn_fail(error, header == NULL ? ARN_BAD_ARGUMENT : ARN_MISALIGNED, skew,
                        ARN_ALIGNMENT);
    }
    if (bytes < sizeof *header || header->magic != ARN_UPDATE_MAGIC) {
        return arn_fail(error, ARN_BAD_PROGRAM, 0, 0);
    }
    if (header->format != ARN_UPDATE_FORMAT) {
        return arn_fail(error, ARN_PROGRAM_VERSION, header->format, ARN_UPDATE_FORMAT);
    }
    if (header->firmware != firmware) {
        return arn_fail(error, ARN_FOREIGN_IMAGE, header->firmware, firmware);
    }
    return header->program_bytes <= bytes - sizeof *header ? ARN_OK
                                                           : arn_fail(error, ARN_BAD_PROGRAM, 0, 0);
}

ARN_COLD arn_status arn_load_update(arn_model *model, const arn_image *update, uint32_t firmware,
                                    void *arena, size_t arena_bytes) {
    const arn_update_header *header = update->program;
    model->error.status = ARN_OK;
    model->ready = 0;
    model->subgraphs = NULL;
    ARN_TRY(check_update(&model->error, header, update->program_bytes, firmware));
    const arn_image image = {.program = header + 1,
                             .program_bytes = header->program_bytes,
                             .kernels = update->kernels,
                             .kernel_count = update->kernel_count};
    ARN_TRY(arn_load(model, &image, arena, arena_bytes));
    return arn_reset(model);
}
