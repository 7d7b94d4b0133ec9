/* Prepares nodes on the target, from the tensor descriptions in the program. */
#include "arenite/kernel.h"

_Static_assert(sizeof(arn_tensor) <= ARN_VIEW_BYTES, "the host plans ARN_VIEW_BYTES for each view");

static bool in_arena(const arn_model *model, uint32_t buffer) {
    return model->buffers[buffer].storage == ARN_IN_ARENA;
}

/* What prepare reads must be in the program, where nothing that prepare writes can change it. */
static bool in_program(const arn_model *model, uint32_t buffer) {
    return buffer < arn_header_of(model)->tables[ARN_TABLE_BUFFERS].count &&
           !in_arena(model, buffer);
}

static bool overlap(const arn_buffer *a, const arn_buffer *b) {
    return a->offset < b->offset + b->bytes && b->offset < a->offset + a->bytes;
}

/* Fills in what prepare sees of a buffer. False if the program describes it wrongly. */
static bool describe(const arn_model *model, uint32_t index, arn_tensor *view) {
    *view = (arn_tensor){.id = -1};
    if (index == ARN_NO_BUFFER) {
        return true;
    }
    const arn_buffer *buffers = model->buffers;
    const uint32_t description = buffers[index].description;
    if (!in_program(model, description) || buffers[description].bytes != sizeof(arn_description)) {
        return false;
    }
    const arn_description *from = arn_buffer_data(model, description);
    if (from->id < 0 || !in_program(model, from->scales) || !in_program(model, from->zero_points)) {
        return false;
    }
    view->id = from->id;
    view->type = from->type;
    view->rank = from->rank;
    for (unsigned axis = 0; axis < ARN_MAX_RANK; axis++) {
        view->dims[axis] = from->dims[axis];
    }
    view->bytes = buffers[index].bytes;
    view->channels = buffers[from->scales].bytes / (uint32_t)sizeof(float);
    view->axis = from->axis;
    view->scales = arn_buffer_data(model, from->scales);
    view->zero_points = arn_buffer_data(model, from->zero_points);
    view->data = in_arena(model, index) ? NULL : arn_buffer_data(model, index);
    return buffers[from->zero_points].bytes / sizeof(int64_t) == view->channels;
}

/* Whether the program's plan has room for all that the prepared node will touch. */
static bool plan_agrees(const arn_model *model, const uint32_t *operands, const arn_setup *setup) {
    const uint32_t scratch = operands[ARN_OPERAND_SCRATCH];
    if (setup->params_bytes > setup->params_capacity ||
        setup->scratch_bytes > (in_arena(model, scratch) ? model->buffers[scratch].bytes : 0)) {
        return false;
    }
    for (uint32_t i = 0; i < setup->input_count + setup->output_count; i++) {
        const uint32_t index = operands[ARN_OPERAND_INPUTS + i];
        if (model->buffers[index].bytes != setup->inputs[i].bytes ||
            (i >= setup->input_count && !in_arena(model, index))) {
            return false;
        }
    }
    return true;
}

static arn_status prepare_node(arn_model *model, const arn_node *node) {
    const uint32_t *operands = &model->operands[node->operands];
    const uint32_t count = node->input_count + node->output_count;
    const uint32_t room = arn_header_of(model)->views;
    const arn_kernel *kernel = model->kernels[node->kernel];
    if (kernel->prepare == NULL) {
        return arn_fail(&model->error, ARN_MISSING_KERNEL, 0, kernel->layout);
    }
    if (!in_arena(model, room) || count > model->buffers[room].bytes / ARN_VIEW_BYTES ||
        overlap(&model->buffers[room], &model->buffers[operands[ARN_OPERAND_PARAMS]]) ||
        !in_program(model, operands[ARN_OPERAND_OPTIONS])) {
        return arn_fail(&model->error, ARN_BAD_PROGRAM, 0, 0);
    }
    arn_tensor *views = arn_arena_data(model, room);
    for (uint32_t i = 0; i < count; i++) {
        if (!describe(model, operands[ARN_OPERAND_INPUTS + i], &views[i])) {
            return arn_fail(&model->error, ARN_BAD_PROGRAM, 0, 0);
        }
    }
    arn_setup setup = {
        .inputs = views,
        .outputs = views + node->input_count,
        .input_count = node->input_count,
        .output_count = node->output_count,
        .options = arn_buffer_data(model, operands[ARN_OPERAND_OPTIONS]),
        .options_bytes = model->buffers[operands[ARN_OPERAND_OPTIONS]].bytes,
        .shapes_bind = true,
        .params = arn_arena_data(model, operands[ARN_OPERAND_PARAMS]),
        .params_capacity = model->buffers[operands[ARN_OPERAND_PARAMS]].bytes,
    };
    const arn_status status = arn_prepare_node(kernel, &setup);
    if (status != ARN_OK) {
        model->error = setup.error;
        return status;
    }
    return plan_agrees(model, operands, &setup) ? ARN_OK
                                                : arn_fail(&model->error, ARN_BAD_PROGRAM, 0, 0);
}

arn_status arn_prepare(arn_model *model) {
    if (model->subgraphs == NULL) {
        return arn_fail(&model->error, ARN_NOT_READY, 0, 0);
    }
    model->ready = 0;
    for (uint32_t i = 0; i < arn_header_of(model)->tables[ARN_TABLE_NODES].count; i++) {
        const arn_node *node = &model->nodes[i];
        if (in_arena(model, model->operands[node->operands + ARN_OPERAND_PARAMS])) {
            const arn_status status = prepare_node(model, node);
            if (status != ARN_OK) {
                model->error.node = (int32_t)i;
                return status;
            }
        }
    }
    model->ready = 1;
    return ARN_OK;
}
