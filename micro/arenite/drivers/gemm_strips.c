/* The `gemm_strips` variant: the GEMM of gemm.c, for an int8 CONV_2D whose windows overlap along a
 * row.
 *
 * A lane holds a strip of the input, column after column, and a column is the pixels under the
 * window's rows. Each patch is then a run of its strip, so an input is widened once for a batch,
 * and not once for each patch that has it.
 *
 * In `gemm_strips_grouped`, each group of a batch in turn has the lanes to itself. Its weights may
 * be int8 or int4. */
#include "arenite/drivers/gemm.h"

/* Fills both lanes of the columns from `first` up to `end` with padding. */
static void pad_columns(const arn_gemm_layer *gemm, arn_word *lanes, int32_t first, int32_t end) {
    const arn_layer *layer = &gemm->layer;
    const uint32_t words = (uint32_t)layer->window.y.taps * gemm->row_bytes;
    const uint32_t blank = arn_even_bytes(layer->blank);
    for (arn_word *at = lanes + (uint32_t)first * words, *last = lanes + (uint32_t)end * words;
         at < last; at += 4) {
        at[0] = at[1] = at[2] = at[3] = blank;
    }
}

/* The strips under `count` pixels of a row, from the cursor on. */
ARN_INLINE void load_strips(const arn_gemm_layer *gemm, const arn_cursor *at, arn_inside rows,
                            int32_t count, arn_word *lanes) {
    const arn_layer *layer = &gemm->layer;
    const arn_window_axis *y = &layer->window.y, *x = &layer->window.x;
    const int32_t columns = (count - 1) / 2 * x->stride + x->taps;
    const int32_t origins[2] = {arn_window_origin(x, at->x),
                                arn_window_origin(x, at->x + count / 2)};
    const int32_t left = rows.count < y->taps ? columns : arn_clamp32(-origins[0], 0, columns);
    pad_columns(gemm, lanes, 0, left);
    pad_columns(gemm, lanes, arn_clamp32(x->inputs - origins[1], left, columns), columns);
    for (int lane = 0; lane < 2 && rows.count > 0; lane++) {
        const int32_t first = arn_clamp32(-origins[lane], 0, columns);
        const int32_t end = arn_clamp32(x->inputs - origins[lane], 0, columns);
        const uint32_t pixel = layer->pixel_bytes, words = gemm->row_bytes; /* of both lanes */
        if (first < end) {
            arn_widen(&(arn_widen_params){
                .to = lanes + lane + (uint32_t)(first * y->taps + rows.first) * words,
                .from = arn_pixel_at(layer, at, rows.input, origins[lane] + first),
                .patches = (uint32_t)(end - first),
                .rows = (uint32_t)rows.count,
                .steps = gemm->row_steps,
                .down = (uint32_t)(y->dilation * x->inputs) * pixel,
                .across = pixel,
                .gap = 4 * (uint32_t)(y->taps - rows.count) * words});
        }
    }
}

ARN_INLINE arn_status run_strips(const arn_call *call, bool grouped, arn_gemm_ukernel *ukernel) {
    const arn_gemm_layer *gemm = arn_call_params(call);
    const arn_layer *layer = &gemm->layer;
    const uint32_t groups = grouped ? layer->pixel_bytes / gemm->row_bytes : 1;
    arn_gemm_params args = arn_start_gemm(call, gemm);
    const size_t group_bytes = (size_t)(args.weights_end - args.weights) / groups;
    uint8_t *const start = args.out;
    const uint32_t bytes = layer->pixels * layer->channels;
    arn_cursor at = {.image = arn_call_input(call, 0), .y = 0, .x = 0};
    while (args.out != start + bytes) {
        const int32_t count =
            arn_clamp32(layer->window.x.outputs - at.x, 0, 2 * (int32_t)gemm->pairs);
        const arn_inside rows = arn_taps_inside(&layer->window.y, at.y);
        if (grouped) {
            for (uint32_t group = 0; group < groups; group++) {
                const arn_cursor share = {at.image + group * gemm->row_bytes, at.y, at.x};
                load_strips(gemm, &share, rows, count, arn_call_scratch(call));
                arn_gemm_params own = args;
                own.weights += group * group_bytes;
                own.weights_end = own.weights + group_bytes;
                own.out += group * layer->channels / groups;
                arn_run_gemm(gemm, &own, (uint32_t)count, ukernel);
            }
            args.out += (uint32_t)count * layer->channels;
        } else {
            load_strips(gemm, &at, rows, count, arn_call_scratch(call));
            arn_run_gemm(gemm, &args, (uint32_t)count, ukernel);
        }
        arn_advance(layer, &at, count);
    }
    arn_clamp_tensor(start, bytes, &layer->range);
    return ARN_OK;
}

ARN_HOT static arn_status strips_invoke(const arn_call *call) {
    return run_strips(call, false, arn_gemm_dsp);
}

ARN_HOT static arn_status strips_int4_invoke(const arn_call *call) {
    return run_strips(call, false, arn_gemm_int4_dsp);
}

ARN_HOT static arn_status strips_grouped_invoke(const arn_call *call) {
    const arn_gemm_layer *gemm = arn_call_params(call);
    const bool int4 = gemm->packed_bytes == arn_dsp_tile_bytes(gemm->steps, true);
    return run_strips(call, true, int4 ? arn_gemm_int4_dsp : arn_gemm_dsp);
}

/* ---- Prepare ---- */

static arn_status prepare_strips(arn_setup *setup, uint32_t weight_type, bool grouped) {
    arn_packing node;
    ARN_TRY(arn_start_packing(&node, setup, arn_check_conv, ARN_CORE_DSP, weight_type));
    const arn_layer *layer = &node.layer;
    const arn_window_axis *y = &layer->window.y, *x = &layer->window.x;
    const uint64_t down = (uint64_t)y->dilation * (uint32_t)x->inputs * layer->pixel_bytes;
    const uint32_t groups = (uint32_t)node.filter.groups, share = layer->pixel_bytes / groups;
    if ((groups > 1) != grouped || (grouped && layer->channels / groups % 4 != 0) ||
        layer->channels < 4 || share % 4 != 0 || x->dilation != 1 || x->stride >= x->taps ||
        down * (uint32_t)y->taps > INT32_MAX) {
        return ARN_DECLINED;
    }
    const uint32_t column_steps = (uint32_t)y->taps * share / 2;
    arn_gemm_layer gemm = {.layer = *layer,
                           .rows = (uint32_t)(y->taps * x->taps),
                           .row_bytes = share,
                           .row_steps = share / 2,
                           .steps = layer->depth / 2,
                           .pair_bytes = ARN_STEP_BYTES * column_steps * (uint32_t)x->stride};
    const uint64_t batches =
        arn_plan_batches(setup, &gemm, layer->pixels / (uint32_t)x->outputs, 0);
    const uint64_t columns = (uint64_t)layer->pixels * (uint32_t)x->stride +
                             2 * batches * (uint32_t)(x->taps - x->stride);
    arn_count_loop(setup, "gemm_strips", batches * groups, 0);
    arn_count_loop(setup, "gemm_group", batches * (groups - 1), 0);
    arn_count_loop(setup, "widen", groups * columns * (uint32_t)y->taps, gemm.row_steps);
    arn_allow_window_overlap(setup, &layer->window, !grouped);
    if (grouped && setup->lead >= 0) { /* a batch is within a row */
        setup->lead += (x->outputs - 1) * (int32_t)layer->channels;
    }
    ARN_TRY(arn_pack_gemm_dsp(&node, &gemm, true));
    return arn_save_params(setup, &gemm, sizeof gemm);
}

ARN_BIND_PREPARE(strips_prepare, prepare_strips, ARN_INT8, false);
ARN_BIND_PREPARE(strips_int4_prepare, prepare_strips, ARN_INT4, false);

static arn_status strips_grouped_prepare(arn_setup *setup) {
    const arn_tensor *weights = arn_optional_input(setup, ARN_LAYER_WEIGHTS);
    return prepare_strips(setup, weights != NULL && weights->type == ARN_INT4 ? ARN_INT4 : ARN_INT8,
                          true);
}

ARN_KERNEL_FOR(DSP, CONV_2D, gemm_strips, 1, strips_prepare, strips_invoke);
ARN_KERNEL_FOR(DSP, CONV_2D, gemm_strips_int4, 1, strips_int4_prepare, strips_int4_invoke);
ARN_KERNEL_FOR(DSP, CONV_2D, gemm_strips_grouped, 1, strips_grouped_prepare, strips_grouped_invoke);
