/* CONCATENATION and SPLIT, which are each other's inverse. */
#include "arenite/ops.h"

static arn_status save(arn_setup *setup, const arn_tensor *whole, const arn_tensor *parts,
                       uint32_t count, uint32_t axis) {
    arn_parts_params *params = arn_reserve_params(setup, sizeof *params + count * sizeof(uint32_t));
    if (params != NULL) {
        *params = (arn_parts_params){whole->bytes > 0 ? arn_span_of(whole, 0, axis) : 0, count};
        for (uint32_t i = 0; i < count; i++) {
            ((uint32_t *)(params + 1))[i] =
                arn_span_of(&parts[i], axis, parts[i].rank) * arn_type_bytes(whole->type);
        }
    }
    return ARN_OK;
}

static void copy_dims(const arn_tensor *tensor, int64_t *dims) {
    for (uint32_t axis = 0; axis < ARN_MAX_RANK; axis++) {
        dims[axis] = tensor->dims[axis];
    }
}

/* The options are the axis and an activation, which LiteRT does not take either. */
arn_status arn_concatenation_prepare(arn_setup *setup) {
    ARN_TRY(arn_require_operands(setup, setup->input_count > 0 ? setup->input_count : 1, 0, 1));
    const arn_tensor *parts = setup->inputs;
    ARN_TRY(arn_require_type(setup, &parts[0], ARN_EVERY_TYPE));
    for (uint32_t i = 0; i < setup->input_count; i++) {
        ARN_TRY(arn_require_same_encoding(setup, &parts[i], &setup->outputs[0]));
    }
    if (arn_option(setup, 1) != 0) {
        return arn_refuse(setup, ARN_UNSUPPORTED_OPTION, NULL, 1, arn_option(setup, 1), 0);
    }
    uint32_t axis = 0;
    int64_t dims[ARN_MAX_RANK], total = 0;
    ARN_TRY(arn_require_axis(setup, NULL, arn_option(setup, 0), parts[0].rank, &axis));
    copy_dims(&parts[0], dims);
    for (uint32_t i = 0; i < setup->input_count; i++) {
        total += dims[axis] = parts[i].dims[axis];
        ARN_TRY(arn_require_shape(setup, &parts[i], parts[0].rank, dims));
    }
    dims[axis] = total;
    ARN_TRY(arn_set_shape(setup, &setup->outputs[0], parts[0].rank, dims));
    return save(setup, &setup->outputs[0], parts, setup->input_count, axis);
}

/* The inputs are the axis and the whole, and the option is the number of parts. */
arn_status arn_split_prepare(arn_setup *setup) {
    ARN_TRY(arn_require_within(setup, NULL, -1, arn_option(setup, 0), 1, INT32_MAX));
    const uint32_t count = (uint32_t)arn_option(setup, 0);
    ARN_TRY(arn_require_operands(setup, 2, 0, count));
    const arn_tensor *where = &setup->inputs[0], *whole = &setup->inputs[1];
    ARN_TRY(arn_require_type(setup, whole, ARN_EVERY_TYPE));
    ARN_TRY(arn_require_type(setup, where, ARN_INDEX_TYPES));
    for (uint32_t i = 0; i < count; i++) {
        ARN_TRY(arn_require_same_encoding(setup, &setup->outputs[i], whole));
    }
    if (arn_element_count(where) != 1) {
        return arn_refuse(setup, ARN_ELEMENT_COUNT, where, -1, arn_element_count(where), 1);
    }
    ARN_TRY(arn_require_constant(setup, where));
    setup->absorbed = 1;
    uint32_t axis = 0;
    int64_t dims[ARN_MAX_RANK];
    ARN_TRY(arn_require_axis(setup, where, arn_constant_int(where, 0), whole->rank, &axis));
    copy_dims(whole, dims);
    if (dims[axis] % count != 0) {
        return arn_refuse(setup, ARN_INDIVISIBLE, whole, (int32_t)axis, dims[axis], count);
    }
    dims[axis] /= count;
    for (uint32_t i = 0; i < count; i++) {
        ARN_TRY(arn_set_shape(setup, &setup->outputs[i], whole->rank, dims));
    }
    return save(setup, whole, setup->outputs, count, axis);
}

static arn_status move_rows(const arn_call *call, bool joining) {
    const arn_parts_params *params = arn_call_params(call);
    const uint32_t *row_bytes = (const uint32_t *)(params + 1);
    for (uint32_t row = 0, at = 0; row < params->rows; row++) {
        for (uint32_t i = 0; i < params->parts; at += row_bytes[i++]) {
            const uint32_t within = row * row_bytes[i];
            const uint8_t *from = arn_call_input(call, joining ? i : 1);
            uint8_t *to = arn_call_output(call, joining ? 0 : i);
            arn_copy(to + (joining ? at : within), from + (joining ? within : at), row_bytes[i]);
        }
    }
    return ARN_OK;
}

static arn_status concatenation_invoke(const arn_call *call) {
    return move_rows(call, true);
}

static arn_status split_invoke(const arn_call *call) {
    return move_rows(call, false);
}

ARN_KERNEL(CONCATENATION, reference, 1, arn_concatenation_prepare, concatenation_invoke);
ARN_KERNEL(SPLIT, reference, 1, arn_split_prepare, split_invoke);
