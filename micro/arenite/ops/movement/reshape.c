/* RESHAPE, SQUEEZE and EXPAND_DIMS. */
#include "arenite/ops/movement/strided_copy.h"

static arn_status reshape_invoke(const arn_call *call) {
    arn_copy(arn_call_output(call, 0), arn_call_input(call, 0),
             *(const uint32_t *)arn_call_params(call));
    return ARN_OK;
}

/* ---- Prepare ---- */

static arn_status finish_reshape(arn_setup *setup, uint32_t rank, const int64_t *dims) {
    ARN_TRY(arn_suggest_shape(setup, &setup->outputs[0], rank, dims));
    setup->traits |= ARN_VIEW;
    arn_walk walk = arn_walk_start();
    arn_walk_add(&walk, arn_element_count(&setup->outputs[0]), 1, 0);
    return arn_save_selection(setup, 0, 0, &walk);
}

/* The shape is input 1, unless that is no vector and the options have one. With neither, it is the
 * output's own. One length may be -1. */
arn_status arn_reshape_prepare(arn_setup *setup) {
    int64_t dims[ARN_MAX_RANK] = {0}, known = 1, *unknown = NULL;
    ARN_TRY(arn_require_operands(setup, 1, 1, 1));
    ARN_TRY(arn_require_movable(setup, &setup->outputs[0], &setup->inputs[0]));
    ARN_TRY(arn_absorb_indices(setup, 0));
    const arn_tensor *input = &setup->inputs[0], *shape = arn_optional_input(setup, 1);
    uint32_t listed = 0;
    arn_list_option(setup, ARN_OPTION_NEW_SHAPE, &listed);
    if (shape != NULL && shape->rank != 1 && listed > 0) {
        shape = NULL;
    }
    const uint32_t count = arn_element_count(input);
    uint32_t rank = shape != NULL ? arn_element_count(shape) : listed;
    ARN_TRY(arn_read_shape(setup, shape, rank, dims));
    if (shape == NULL && rank == 0 && count != 1) {
        rank = setup->outputs[0].rank < ARN_MAX_RANK ? setup->outputs[0].rank : ARN_MAX_RANK;
        arn_copy_dims(&setup->outputs[0], dims);
    } else if (shape == NULL && rank == 1 && dims[0] == 0 && count == 1) {
        rank = 0; /* how old converters wrote a scalar */
    }
    for (uint32_t axis = 0; axis < rank; axis++) {
        ARN_TRY(arn_require_within(setup, shape,
                                   shape != NULL ? (int32_t)axis : ARN_OPTION_NEW_SHAPE, dims[axis],
                                   unknown == NULL ? -1 : 0, INT32_MAX));
        if (dims[axis] < 0) {
            unknown = &dims[axis];
        } else {
            known = arn_clamp(known * dims[axis], 0, UINT32_MAX);
        }
    }
    if (unknown != NULL) {
        ARN_TRY(arn_require_multiple(setup, input, -1, count, known));
        *unknown = count / known;
    } else if (known != count) {
        return arn_refuse(setup, ARN_ELEMENT_COUNT, input, -1, count, known);
    }
    return finish_reshape(setup, rank, dims);
}

/* The option squeeze_dims lists the axes that go. With none, every axis of length 1 does. */
arn_status arn_squeeze_prepare(arn_setup *setup) {
    int64_t dims[ARN_MAX_RANK] = {0};
    ARN_TRY(arn_require_move(setup, 1, 0));
    const arn_tensor *input = &setup->inputs[0];
    uint32_t listed = 0;
    const int32_t *axes = arn_list_option(setup, ARN_OPTION_SQUEEZE_DIMS, &listed);
    uint32_t named = listed == 0 ? UINT32_MAX : 0, rank = 0;
    for (uint32_t i = 0, axis = 0; i < listed; i++) {
        ARN_TRY(arn_require_axis(setup, NULL, axes[i], input->rank, &axis));
        ARN_TRY(arn_require_length(setup, input, axis, 1));
        named |= 1u << axis;
    }
    for (uint32_t axis = 0; axis < input->rank; axis++) {
        if (input->dims[axis] != 1 || !(named >> axis & 1)) {
            dims[rank++] = input->dims[axis];
        }
    }
    return finish_reshape(setup, rank, dims);
}

arn_status arn_expand_dims_prepare(arn_setup *setup) {
    int64_t dims[ARN_MAX_RANK + 1];
    uint32_t axis = 0;
    ARN_TRY(arn_require_move(setup, 2, 0));
    const arn_tensor *input = &setup->inputs[0];
    ARN_TRY(arn_read_axis(setup, &setup->inputs[1], input->rank + 1, &axis));
    arn_copy_dims(input, dims);
    arn_insert_axis(dims, input->rank, axis, 1);
    return finish_reshape(setup, input->rank + 1, dims);
}

static arn_status prepare_reshaping(arn_setup *setup, arn_status prepare(arn_setup *)) {
    arn_strided_copy copy;
    ARN_TRY(arn_check_selection(setup, prepare, &copy));
    return arn_save_params(setup, &copy.bytes, sizeof copy.bytes);
}

ARN_BIND_PREPARE(reshape_copy_prepare, prepare_reshaping, arn_reshape_prepare);
ARN_BIND_PREPARE(squeeze_copy_prepare, prepare_reshaping, arn_squeeze_prepare);
ARN_BIND_PREPARE(expand_dims_copy_prepare, prepare_reshaping, arn_expand_dims_prepare);

ARN_KERNEL(RESHAPE, reference, 1, reshape_copy_prepare, reshape_invoke);
ARN_KERNEL(SQUEEZE, reference, 1, squeeze_copy_prepare, reshape_invoke);
ARN_KERNEL(EXPAND_DIMS, reference, 1, expand_dims_copy_prepare, reshape_invoke);
