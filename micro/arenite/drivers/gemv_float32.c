/* The `gemv_float32` and `gemv_float16` variants: a float32 layer of one group, as a matrix-vector
 * product for each pixel. Padding reads as zeros, which change nothing as long as every weight is
 * finite. Each channel has a bias. */
#include "arenite/ukernels/gemv_float32.h"

#include "arenite/drivers/gemv_storage.h"
#include "arenite/drivers/im2col.h"

typedef struct {
    arn_layer layer;
    arn_activation activation;
    uint32_t matrix_bytes;
    uint32_t biases_follow; /* nonzero if they follow this, and not the matrix */
} real_gemv_params;

ARN_HOT static arn_status real_gemv_invoke(const arn_call *call, arn_real_gemv_ukernel *ukernel) {
    const real_gemv_params *params = arn_call_params(call);
    const arn_layer *layer = &params->layer;
    const arn_activation activation = params->activation;
    const uint8_t *packed = arn_call_weights(call);
    arn_f32 *out = arn_call_output(call, 0);
    arn_cursor at = {.image = arn_call_input(call, 0), .y = 0, .x = 0};
    for (uint32_t pixel = 0; pixel < layer->pixels; pixel++) {
        const void *patch = arn_next_patch(call, layer, layer->pointwise, &at), *weights = packed;
        const arn_f32 *biases =
            params->biases_follow ? (const void *)(params + 1) : packed + params->matrix_bytes;
        for (uint32_t left = layer->channels, count; left > 0; left -= count) {
            float accs[ARN_GEMV_MAX_ROWS];
            count = left < ARN_GEMV_MAX_ROWS ? left : ARN_GEMV_MAX_ROWS;
            weights = ukernel(patch, weights, layer->depth / 4, accs, count);
            for (uint32_t i = 0; i < count; i++) {
                *out++ = arn_activate(accs[i] + *biases++, activation);
            }
        }
    }
    return ARN_OK;
}

ARN_BIND_INVOKE(gemv_float32_invoke, real_gemv_invoke, arn_gemv_float32);
ARN_BIND_INVOKE(gemv_float16_invoke, real_gemv_invoke, arn_gemv_float16);

/* ---- Prepare ---- */

static void pack_real_matrix(const arn_packing *node, uint32_t type, void *packed) {
    const uint32_t depth = node->layer.depth / 4;
    for (uint32_t row = 0; row < node->layer.channels; row++) {
        for (uint32_t k = 0; k < depth; k++) {
            arn_store_int(packed, (uint32_t)arn_gemv_real_place(row, k, depth),
                          type == ARN_FLOAT32 ? ARN_INT32 : ARN_INT16,
                          (int32_t)arn_weight_bits(node, row, k));
        }
    }
}

static arn_status prepare_real_gemv(arn_setup *setup, arn_layer_check *check, uint32_t type) {
    arn_packing node = {.setup = setup};
    ARN_TRY(check(setup, &node.filter));
    ARN_TRY(arn_describe_layer(&node, ARN_FLOAT32, type));
    const arn_layer *layer = &node.layer;
    const uint32_t rows = arn_round_up(layer->channels, ARN_GEMV_REAL_ROWS),
                   depth = layer->depth / 4;
    if (node.filter.groups != 1 || (rows != layer->channels && arn_may_lack_fpu(setup)) ||
        !arn_has_finite_weights(&node, 0, layer->channels)) {
        return ARN_DECLINED;
    }
    arn_flatten_window(setup, &node.layer);
    const uint64_t bytes = (uint64_t)rows * depth * (type == ARN_FLOAT32 ? 4 : 2);
    const real_gemv_params params = {.layer = *layer,
                                     .activation = node.filter.activation,
                                     .matrix_bytes = (uint32_t)bytes,
                                     .biases_follow = arn_channels_follow_params(setup)};
    if (!layer->pointwise) {
        setup->scratch_bytes = layer->depth;
        arn_count_im2col(setup, layer, false);
    }
    arn_allow_window_overlap(setup, &layer->window,
                             !layer->pointwise || layer->channels <= ARN_GEMV_MAX_ROWS);
    arn_count_loop(setup, type == ARN_FLOAT32 ? "gemv_real" : "gemv_half",
                   (uint64_t)layer->pixels * rows, depth);
    arn_count_loop(setup, "gemv_real_output", layer->pixels, layer->channels);
    arn_count_weights(setup, 1, bytes, layer->pixels);

    const arn_gemv_storage storage =
        arn_reserve_gemv(setup, &params, sizeof params, bytes, 4 * (uint64_t)layer->channels);
    if (storage.channels != NULL && node.filter.has_bias) {
        arn_copy(storage.channels, setup->inputs[ARN_LAYER_BIAS].data, 4 * layer->channels);
    }
    if (storage.matrix != NULL) {
        pack_real_matrix(&node, type, storage.matrix);
    }
    return ARN_OK;
}

ARN_BIND_PREPARE(conv_gemv_float32, prepare_real_gemv, arn_check_conv, ARN_FLOAT32);
ARN_BIND_PREPARE(conv_gemv_float16, prepare_real_gemv, arn_check_conv, ARN_FLOAT16);
ARN_BIND_PREPARE(dense_gemv_float32, prepare_real_gemv, arn_check_fully_connected, ARN_FLOAT32);
ARN_BIND_PREPARE(dense_gemv_float16, prepare_real_gemv, arn_check_fully_connected, ARN_FLOAT16);

ARN_KERNEL(CONV_2D, gemv_float32, 1, conv_gemv_float32, gemv_float32_invoke);
ARN_KERNEL(CONV_2D, gemv_float16, 1, conv_gemv_float16, gemv_float16_invoke);
ARN_KERNEL(FULLY_CONNECTED, gemv_float32, 1, dense_gemv_float32, gemv_float32_invoke);
ARN_KERNEL(FULLY_CONNECTED, gemv_float16, 1, dense_gemv_float16, gemv_float16_invoke);
