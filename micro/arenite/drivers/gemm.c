/* The `gemm` variants: int8 convolutions and dense layers of one group, as a GEMM for cores with
 * the DSP extension.
 *
 * A batch of patches is widened into the two lanes of gemm.h. Each row of a patch is read as
 * words, straight from the input unless it has padding. A word makes two steps, of its even bytes
 * and of its odd. Bytes beyond the row meet weights of 0.
 *
 * The variant `gemm_offset` is for weights that have a zero point, or include -128. Each is stored
 * with a constant added, which makes the accumulator too high by that constant times the sum of the
 * patch. A few extra steps subtract this again: their inputs add up to minus that sum.
 *
 * The variant `gemm_int4` is for int4 weights. */
#include "arenite/drivers/gemm.h"

typedef struct {
    arn_gemm_layer gemm;
    uint32_t direct; /* nonzero if a patch's rows are runs of the input */
    uint32_t down;   /* from one of those to the next */
    uint32_t reach;  /* from a patch's first input to the end of its last word */
    uint32_t input_bytes;
} gemm_params;

/* The patches of `count` pixels, from the cursor on. It stops at the last. */
ARN_INLINE void load_lane(const gemm_params *params, arn_cursor *at, uint32_t count, arn_word *lane,
                          uint8_t *patch, const uint8_t *end) {
    const arn_gemm_layer *gemm = &params->gemm;
    const arn_layer *layer = &gemm->layer;
    const arn_window *window = &layer->window;
    arn_widen_params args = {.to = lane,
                             .from = NULL,
                             .patches = 0,
                             .rows = gemm->rows,
                             .steps = gemm->row_steps,
                             .down = 0,
                             .across = (uint32_t)window->x.stride * layer->pixel_bytes,
                             .gap = ARN_STEP_BYTES * gemm->extra_steps};
    for (;; arn_advance(layer, at, 1)) {
        uint32_t run = params->direct ? arn_inner_run(layer, at) : 0;
        if (run > 0) {
            args.from = arn_pixel_at(layer, at, arn_window_origin(&window->y, at->y),
                                     arn_window_origin(&window->x, at->x));
            args.down = params->down;
            run = run < count ? run : count;
            while (run > 0 && (run - 1) * args.across + params->reach > (size_t)(end - args.from)) {
                run--;
            }
        }
        if (run == 0) {
            arn_im2col(layer, at, patch);
            args.from = patch;
            args.down = gemm->row_bytes;
            run = 1;
        }
        args.patches = run;
        arn_widen(&args);
        args.to += 2 * gemm->steps * (count > run ? run : 0);
        at->x += (int32_t)run - 1;
        if ((count -= run) == 0) {
            return;
        }
    }
}

ARN_INLINE uint32_t take_from_sum(int32_t *sum) {
    const int32_t low = ARN_SATURATE(*sum, 16), high = ARN_SATURATE(*sum - low, 16);
    *sum -= low + high;
    return (uint16_t)low | (uint32_t)high << 16;
}

ARN_INLINE void fill_extra_steps(const arn_gemm_layer *gemm, arn_word *step, uint32_t pairs) {
    const uint32_t words = 2 * (gemm->steps - gemm->extra_steps);
    for (; pairs > 0; pairs--) {
        const arn_word *end = step + words;
        int32_t one = 0, other = 0;
        if (words % 4 != 0) {
            one = arn_add_halves(one, step[0]);
            other = arn_add_halves(other, step[1]);
            step += 2;
        }
        for (; step != end; step += 4) {
            const uint32_t a = step[0], b = step[1], c = step[2], d = step[3];
            one = arn_add_halves(arn_add_halves(one, a), c);
            other = arn_add_halves(arn_add_halves(other, b), d);
        }
        one = -one;
        other = -other;
        for (end += 2 * gemm->extra_steps; step != end; step += 2) {
            step[0] = take_from_sum(&one);
            step[1] = take_from_sum(&other);
        }
    }
}

ARN_INLINE arn_status run_gemm(const arn_call *call, bool offset, arn_gemm_ukernel *ukernel) {
    const gemm_params *params = arn_call_params(call);
    const arn_gemm_layer *gemm = &params->gemm;
    const arn_layer *layer = &gemm->layer;
    const uint8_t *in = arn_call_input(call, 0);
    arn_word *lanes = arn_call_scratch(call);
    arn_cursor at = {.image = in, .y = 0, .x = 0};
    arn_gemm_params args = arn_start_gemm(call, gemm);
    uint8_t *const start = args.out;
    for (uint32_t left = layer->pixels, count; left > 0; left -= count) {
        count = left < 2 * gemm->pairs ? left : 2 * gemm->pairs;
        const uint32_t pairs = (count + 1) / 2;
        for (uint32_t lane = 0; lane < 2; lane++) {
            const uint32_t passed = lane == 0 ? count / 2 : pairs;
            if (layer->pointwise && layer->pixel_bytes % 4 == 0) {
                const uint32_t runs = offset ? pairs : 1; /* or else they make one */
                arn_widen(&(arn_widen_params){.to = lanes + lane,
                                              .from = at.image,
                                              .patches = runs,
                                              .rows = 1,
                                              .steps = (offset ? 1 : pairs) * gemm->row_steps,
                                              .down = 0,
                                              .across = layer->pixel_bytes,
                                              .gap = ARN_STEP_BYTES * gemm->extra_steps});
                at.image += passed * layer->pixel_bytes;
                continue;
            }
            load_lane(params, &at, pairs, lanes + lane, (uint8_t *)lanes + arn_lanes_bytes(gemm),
                      in + params->input_bytes);
            /* The cursor is on the lane's last pixel, which an odd count puts in both lanes. */
            arn_advance(layer, &at, passed == pairs ? 1 : 0);
        }
        if (offset) {
            fill_extra_steps(gemm, lanes, pairs);
        }
        arn_run_gemm(gemm, &args, count, ukernel);
    }
    arn_clamp_tensor(start, layer->pixels * layer->channels, &layer->range);
    return ARN_OK;
}

ARN_HOT static arn_status gemm_invoke(const arn_call *call) {
    return run_gemm(call, false, arn_gemm_dsp);
}

ARN_HOT static arn_status gemm_offset_invoke(const arn_call *call) {
    return run_gemm(call, true, arn_gemm_offset_dsp);
}

ARN_HOT static arn_status gemm_int4_invoke(const arn_call *call) {
    return run_gemm(call, false, arn_gemm_int4_dsp);
}

/* ---- Prepare ---- */

static gemm_params plan_gemm(const arn_packing *node, bool offset) {
    const arn_layer *layer = &node->layer;
    const arn_window_axis *y = &layer->window.y, *x = &layer->window.x;
    gemm_params params = {.gemm.layer = *layer, .input_bytes = node->setup->inputs[0].bytes};
    arn_gemm_layer *gemm = &params.gemm;
    const uint32_t run = (uint32_t)x->taps * layer->pixel_bytes;
    const uint64_t down = (uint64_t)y->dilation * (uint32_t)x->inputs * layer->pixel_bytes;
    params.direct =
        x->dilation == 1 && (run > 2 || y->taps == 1) && down * (uint32_t)y->taps <= INT32_MAX;
    gemm->rows = params.direct ? (uint32_t)y->taps : 1;
    gemm->row_bytes = layer->depth / gemm->rows;
    const uint32_t read = arn_round_up(gemm->row_bytes, 4);
    /* If a row has only the first byte of its last word, that word needs no step for odd bytes. */
    const bool ends_early = gemm->row_bytes % 4 == 1 && layer->depth > 1;
    gemm->row_steps = ends_early ? read / 2 - 1 : read / 2;
    gemm->steps = gemm->rows * gemm->row_steps;
    gemm->extra_steps = offset ? (gemm->steps + 254) / 255 : 0; /* each holds 255 others' sum */
    gemm->steps += gemm->extra_steps;
    gemm->pair_bytes = ARN_STEP_BYTES * gemm->steps;
    gemm->layer.depth = arn_round_up(layer->depth - gemm->row_bytes + read, 4);
    params.down = (uint32_t)down;
    params.reach = (gemm->rows - 1) * params.down + read;
    return params;
}

static arn_status prepare_gemm(arn_setup *setup, arn_layer_check *check, uint32_t weight_type,
                               bool offset) {
    arn_packing node;
    ARN_TRY(arn_start_packing(&node, setup, check, ARN_CORE_DSP, weight_type));
    if (node.filter.groups != 1 || node.layer.channels < 4) {
        return ARN_DECLINED;
    }
    gemm_params params = plan_gemm(&node, offset);
    arn_gemm_layer *gemm = &params.gemm;
    const arn_layer *layer = &gemm->layer;
    arn_plan_batches(setup, gemm, 1, layer->depth);
    if (layer->pointwise && layer->pixel_bytes % 4 == 0 && !offset) { /* its pixels are one run */
        arn_count_loop(setup, "widen", 1, (uint64_t)layer->pixels * gemm->row_steps);
    } else {
        arn_count_im2col(setup, layer, params.direct);
        arn_count_loop(setup, "widen", (uint64_t)layer->pixels * gemm->rows, gemm->row_steps);
    }
    arn_count_loop(setup, "gemm_offset", offset ? (layer->pixels + 1) / 2 : 0, gemm->steps);
    arn_allow_window_overlap(setup, &layer->window, true);
    ARN_TRY(arn_pack_gemm_dsp(&node, gemm, false));
    return arn_save_params(setup, &params, sizeof params);
}

ARN_BIND_PREPARE(conv_gemm, prepare_gemm, arn_check_conv, ARN_INT8, false);
ARN_BIND_PREPARE(conv_gemm_offset, prepare_gemm, arn_check_conv, ARN_INT8, true);
ARN_BIND_PREPARE(conv_gemm_int4, prepare_gemm, arn_check_conv, ARN_INT4, false);
ARN_BIND_PREPARE(depthwise_gemm, prepare_gemm, arn_check_depthwise, ARN_INT8, false);
ARN_BIND_PREPARE(depthwise_gemm_offset, prepare_gemm, arn_check_depthwise, ARN_INT8, true);
ARN_BIND_PREPARE(depthwise_gemm_int4, prepare_gemm, arn_check_depthwise, ARN_INT4, false);
ARN_BIND_PREPARE(dense_gemm, prepare_gemm, arn_check_fully_connected, ARN_INT8, false);
ARN_BIND_PREPARE(dense_gemm_offset, prepare_gemm, arn_check_fully_connected, ARN_INT8, true);
ARN_BIND_PREPARE(dense_gemm_int4, prepare_gemm, arn_check_fully_connected, ARN_INT4, false);

ARN_KERNEL_FOR(DSP, CONV_2D, gemm, 3, conv_gemm, gemm_invoke);
ARN_KERNEL_FOR(DSP, CONV_2D, gemm_offset, 3, conv_gemm_offset, gemm_offset_invoke);
ARN_KERNEL_FOR(DSP, CONV_2D, gemm_int4, 1, conv_gemm_int4, gemm_int4_invoke);
ARN_KERNEL_FOR(DSP, DEPTHWISE_CONV_2D, gemm, 3, depthwise_gemm, gemm_invoke);
ARN_KERNEL_FOR(DSP, DEPTHWISE_CONV_2D, gemm_offset, 3, depthwise_gemm_offset, gemm_offset_invoke);
ARN_KERNEL_FOR(DSP, DEPTHWISE_CONV_2D, gemm_int4, 1, depthwise_gemm_int4, gemm_int4_invoke);
ARN_KERNEL_FOR(DSP, FULLY_CONNECTED, gemm, 3, dense_gemm, gemm_invoke);
ARN_KERNEL_FOR(DSP, FULLY_CONNECTED, gemm_offset, 3, dense_gemm_offset, gemm_offset_invoke);
ARN_KERNEL_FOR(DSP, FULLY_CONNECTED, gemm_int4, 1, dense_gemm_int4, gemm_int4_invoke);
