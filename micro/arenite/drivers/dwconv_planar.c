#include "arenite/drivers/dwconv_planar.h"

static uint32_t count_windows(const arn_planar_layer *planar, uint32_t rows) {
    return arn_round_up((rows - 1) * planar->windows + planar->skip +
                            (uint32_t)planar->window.x.outputs,
                        ARN_PLANE_OUTPUTS);
}

/* Plans the widening of the input's rows from `first` up to `end`. Row `top` goes to `line`. */
ARN_INLINE void plan_load(const arn_planar_layer *planar, int32_t top, int32_t first, int32_t end,
                          arn_word *line, arn_cells_params *args) {
    const uint32_t width = (uint32_t)planar->window.x.inputs, stride = planar->stride;
    const uint32_t index = (uint32_t)(first - top), odd = index & (stride - 1),
                   whole = arn_line_bytes(planar);
    const int32_t filled = (int32_t)(width / 2 * stride * ARN_CELL_BYTES);
    args->cell = line + (index >> (stride - 1)) * whole / 4 + 4 * (planar->lead * stride + odd);
    args->from = (const uint8_t *)&planar->blank;
    args->rows = (uint32_t)(end - first);
    args->width = width;
    args->across = 0;
    args->cell_bytes = stride * ARN_CELL_BYTES;
    args->skips[odd] = (int32_t)(stride == 2 ? ARN_CELL_BYTES : whole) - filled;
    args->skips[!odd] = (int32_t)(stride == 2 ? whole - ARN_CELL_BYTES : whole) - filled;
    args->blank = planar->blank;
}

ARN_HOT ARN_ONE_COPY void arn_plan_strip(const arn_planar_layer *planar, uint32_t first,
                                         arn_word *lines, arn_strip *own) {
    const arn_window_axis *y = &planar->window.y, *x = &planar->window.x;
    const uint32_t left = (uint32_t)y->outputs - first,
                   rows = left < planar->rows ? left : planar->rows;
    const uint32_t kept = first > 0 ? planar->kept : 0, width = (uint32_t)x->outputs;
    const int32_t top = (int32_t)((first + kept) * planar->stride) - y->before;
    /* The last line's odd row may lie beyond the last window. */
    const int32_t wanted = arn_window_origin(y, y->outputs - 1) + (y->taps - 1) * y->dilation + 1;
    const int32_t end =
        arn_clamp32(wanted, top, top + (int32_t)((rows + planar->kept - kept) * planar->stride));
    const int32_t edges[] = {top, arn_clamp32(0, top, end), arn_clamp32(y->inputs, top, end), end};
    /* If there is only one strip, its padding never gets overwritten, and is not loaded. */
    for (int i = 0; i < 3; i++) {
        own->loads[i].rows = 0;
        if (edges[i] < edges[i + 1] && (i == 1 || rows < (uint32_t)y->outputs)) {
            plan_load(planar, top, edges[i], edges[i + 1],
                      lines + kept * arn_line_bytes(planar) / 4, &own->loads[i]);
        }
    }
    own->first = first;
    own->loads[1].across = planar->pixel_bytes;
    own->read = (uint32_t)(edges[1] * x->inputs) * planar->pixel_bytes;
    own->written = first * width * planar->channels;
    arn_word *results = lines + planar->results / 4;
    own->slide.cells = lines;
    own->slide.out = (uint8_t *)results;
    own->slide.out_end = (uint8_t *)(results + count_windows(planar, rows));
    own->slide.filter_bytes = planar->filter_bytes;
    own->slide.has_negatives = arn_has_negatives(planar->range);
    own->store = (arn_spread_params){.to = NULL,
                                     .from = results + planar->skip,
                                     .rows = rows,
                                     .width = width,
                                     .across = planar->channels,
                                     .skip_bytes = 4 * (planar->windows - width)};
}

/* ---- Prepare ---- */

enum {
    STRIP_BYTES = 1280 /* of lines and results, unless a row takes more or there is room for more */
};

/* At stride 2 a window starts on a cell, so an odd amount of padding puts a tap of 0 before it. */
static uint32_t idle_taps(const arn_planar_layer *planar) {
    return planar->stride == 2 ? (uint32_t)planar->window.x.before % 2 : 0;
}

/* A step starts every two taps at stride 1, and every four at stride 2. */
static uint32_t steps_in_row(const arn_planar_layer *planar) {
    const uint32_t taps = (uint32_t)planar->window.x.taps + idle_taps(planar);
    return planar->stride == 2 ? (taps + 3) / 4 : taps > 1 ? taps / 2 : 1;
}

/* Idle steps make up the least number that the microkernel takes. */
static uint32_t count_steps(const arn_planar_layer *planar) {
    const uint32_t steps = (uint32_t)planar->window.y.taps * steps_in_row(planar);
    return steps + planar->stride < 4 ? 4 - planar->stride : steps;
}

/* In bytes from the first step's inputs. */
static int64_t step_offset(const arn_planar_layer *planar, uint32_t step) {
    const uint32_t across = steps_in_row(planar), stride = planar->stride;
    const uint32_t row = step / across * (uint32_t)planar->window.y.dilation;
    return step / across >= (uint32_t)planar->window.y.taps
               ? 0
               : (int64_t)(row / stride) * arn_line_bytes(planar) +
                     (row % stride + step % across * stride * stride) * ARN_CELL_BYTES;
}

/* Writes the jumps of a filter's steps, unless `steps` is NULL. False if one is too long. */
static bool plan_jumps(const arn_planar_layer *planar, arn_word *steps) {
    const uint32_t stride = planar->stride, count = count_steps(planar);
    const int64_t onwards = ARN_PLANE_OUTPUTS / 2 * stride * stride * ARN_CELL_BYTES + 1;
    for (uint32_t step = 0; step < count; step++) {
        const int64_t jump = (step + 1 < count ? step_offset(planar, step + 1) : onwards) -
                             step_offset(planar, step);
        if (jump != (int16_t)jump) {
            return false;
        }
        if (steps != NULL) {
            steps[step * (stride + 1) + stride] = stride == 1 ? (uint16_t)jump : (uint32_t)jump;
        }
    }
    return true;
}

/* Where a tap's weight is among a filter's steps, in halves of a word. At stride 1, the steps of a
 * row overlap by one tap, whose weight goes in the earlier step. */
static uint32_t tap_place(const arn_planar_layer *planar, uint32_t row, uint32_t tap) {
    const uint32_t first = row * steps_in_row(planar), column = tap + idle_taps(planar);
    if (planar->stride == 2) {
        return 6 * (first + column / 4) + column % 4;
    }
    return column == 0 ? 4 * first + 1 : 4 * (first + (column - 1) / 2) + (column % 2 ? 0 : 3);
}

/* The first of the layer's taps that the trimmed window has. */
static uint32_t first_live_tap(const arn_window_axis *whole, const arn_window_axis *trimmed) {
    return (uint32_t)((whole->before - trimmed->before) / whole->dilation);
}

/* A tap that was trimmed goes to the place of the next one that was not, which overwrites it.
 * Returns the number of taps up to the last of those. With NULL for `moves`, it only counts. */
static uint32_t plan_moves(const arn_planar_layer *planar, const arn_window *whole, int8_t *moves) {
    const arn_window_axis *y = &planar->window.y, *x = &planar->window.x;
    const uint32_t top = first_live_tap(&whole->y, y), left = first_live_tap(&whole->x, x);
    uint32_t taps = 0, place = 0;
    for (uint32_t row = 0; row < (uint32_t)y->taps; row++) {
        for (uint32_t tap = 0; tap < (uint32_t)x->taps; tap++) {
            if (moves != NULL) { /* which start as zeros */
                moves[taps] = (int8_t)(2 * (tap_place(planar, row, tap) - place));
            }
            place = tap_place(planar, row, tap);
            taps = (top + row) * (uint32_t)whole->x.taps + left + tap + 1;
        }
    }
    return taps;
}

static arn_status save_planar(const arn_packing *node, const arn_planar_layer *planar) {
    const uint32_t step_bytes = planar->filter_bytes - (uint32_t)sizeof(arn_plane_scaling);
    arn_planar_layer *saved =
        arn_reserve_params(node->setup, sizeof *planar + step_bytes + planar->taps);
    if (saved != NULL) {
        arn_copy(saved, planar, sizeof *planar);
        plan_jumps(planar, (arn_word *)(saved + 1));
        plan_moves(planar, &node->layer.window, (int8_t *)(saved + 1) + step_bytes);
    }
    return ARN_OK;
}

/* Returns the bytes of lines and results for strips of that many rows. */
static uint64_t size_strips(arn_planar_layer *planar, uint32_t rows) {
    const uint32_t stride = planar->stride, windows = count_windows(planar, rows);
    const uint64_t lines = (uint64_t)(rows + planar->kept) * arn_line_bytes(planar);
    const uint64_t read =
        (uint64_t)step_offset(planar, (uint32_t)planar->window.y.taps * steps_in_row(planar) - 1) +
        ((uint64_t)windows / 2 * stride * stride + stride) * ARN_CELL_BYTES;
    const uint64_t padded = lines + planar->lead * stride * ARN_CELL_BYTES;
    planar->rows = rows;
    planar->results = (uint32_t)(read > padded ? read : padded);
    /* One more word lets the end pointer of each channel lie within the scratch. */
    return (read > padded ? read : padded) + 4 * (uint64_t)windows + 4;
}

/* Without the taps at both ends that only ever meet padding, as when a window is wider than its
 * image. The first or last band of an image has such taps at one end. It keeps them, since
 * all bands must have the same biases. */
static arn_window_axis trimmed_axis(arn_window_axis axis) {
    const int32_t lowest = -arn_window_origin(&axis, axis.outputs - 1);
    const int32_t first = lowest > 0 ? (lowest + axis.dilation - 1) / axis.dilation : 0;
    const int32_t end = (axis.before + axis.inputs + axis.dilation - 1) / axis.dilation;
    if (0 < first && first < end && end < axis.taps && first * axis.dilation <= axis.before) {
        axis.before -= first * axis.dilation;
        axis.taps = end - first;
    }
    return axis;
}

static bool plan_planes(const arn_packing *node, const arn_dwconv_tiles *tiles,
                        arn_planar_layer *planar) {
    const arn_layer *layer = &node->layer;
    *planar = (arn_planar_layer){.window = {layer->window.batches, trimmed_axis(layer->window.y),
                                            trimmed_axis(layer->window.x)},
                                 .pixel_bytes = layer->pixel_bytes,
                                 .channels = layer->channels,
                                 .blank = layer->blank,
                                 .range = layer->range,
                                 .tile_bytes = tiles->bytes,
                                 .panel_bytes = tiles->panel_bytes,
                                 .weight_offsets = arn_byte_offsets(node->filter.weight_zero_point),
                                 .multiplier = layer->channels / layer->pixel_bytes};
    const arn_window_axis *y = &planar->window.y, *x = &planar->window.x;
    const int32_t after = (x->outputs - 1) * x->stride + x->taps - x->before - x->inputs;
    if ((x->dilation != 1 && x->taps > 1) || x->stride > 2 ||
        (y->stride != x->stride && y->outputs > 1) || x->before < 0 ||
        x->inputs + x->before + after > INT16_MAX / 8 || y->taps * y->dilation > INT16_MAX / 16) {
        return false;
    }
    const uint32_t stride = planar->stride = (uint32_t)x->stride;
    planar->lead = (uint32_t)(x->before + 1) / 2;
    planar->skip = stride == 1 ? (uint32_t)x->before % 2 : 0;
    planar->cells = (uint32_t)(x->inputs + (after > x->before ? after : x->before) + 1) / 2;
    while (2 * planar->cells / stride < (uint32_t)x->outputs) {
        planar->cells++;
    }
    planar->windows = 2 * planar->cells / stride;
    planar->kept = (uint32_t)((y->taps - 1) * y->dilation) / stride;
    planar->filter_bytes =
        (uint32_t)sizeof(arn_plane_scaling) + 4 * (stride + 1) * count_steps(planar);
    planar->taps = plan_moves(planar, &layer->window, NULL);
    return plan_jumps(planar, NULL);
}

static bool is_plain_planar(const arn_planar_layer *planar) {
    return planar->multiplier == 1 && planar->channels % 4 == 0 && planar->panel_bytes == 0;
}

bool arn_fills_planes(const arn_packing *node) {
    const arn_dwconv_tiles tiles = arn_plan_tiles(node, 1, sizeof(arn_tile_scaling));
    arn_planar_layer planar;
    return plan_planes(node, &tiles, &planar) && is_plain_planar(&planar) &&
           planar.window.y.outputs * planar.window.x.outputs >= ARN_PLANE_OUTPUTS;
}

/* The microkernels round negative ties alike in all channels, which takes a right shift. */
static bool shifts_right(const arn_packing *node, const arn_tile_scaling *scaling) {
    for (uint32_t lane = 0; lane < 4 && arn_has_negatives(node->layer.range); lane++) {
        if (arn_tile_right(scaling->shifts[lane]) == 0) {
            return false;
        }
    }
    return true;
}

/* Adds to a tile's biases what the trimmed taps would have added to its accumulators. */
static void add_trimmed_taps(const arn_packing *node, const arn_planar_layer *planar,
                             const arn_dwconv_tiles *tiles, uint32_t tile, int32_t padding,
                             arn_tile_scaling *scaling) {
    const arn_window *whole = &node->layer.window, *live = &planar->window;
    const uint32_t top = first_live_tap(&whole->y, &live->y),
                   left = first_live_tap(&whole->x, &live->x);
    const uint32_t width = (uint32_t)whole->x.taps;
    for (uint32_t tap = 0; tap < node->layer.depth; tap++) {
        if (tap / width - top < (uint32_t)live->y.taps &&
            tap % width - left < (uint32_t)live->x.taps) {
            continue;
        }
        for (uint32_t lane = 0; lane < 4; lane++) {
            const int32_t weight = arn_weight(node, arn_lane_channel(node, tiles, tile, lane), tap);
            const int32_t product = padding * weight * arn_tile_unit(scaling->shifts[lane]);
            scaling->bias[lane] = (int32_t)((uint32_t)scaling->bias[lane] + (uint32_t)product);
        }
    }
}

static arn_status pack_planar(const arn_packing *node, const arn_planar_layer *planar,
                              const arn_dwconv_tiles *tiles, int32_t raised) {
    const uint32_t count = arn_tile_count(node, tiles);
    uint8_t *packed = arn_reserve_weights(node->setup, (uint64_t)count * tiles->bytes);
    for (uint32_t tile = 0; tile < count; tile++) {
        arn_tile_scaling scaling;
        if (!arn_fit_int8_tile(node, tiles, tile, raised, &scaling) ||
            !shifts_right(node, &scaling)) {
            return ARN_DECLINED;
        }
        add_trimmed_taps(node, planar, tiles, tile, node->filter.input_zero_point + raised,
                         &scaling);
        arn_pack_tile(node, tiles, tile, &scaling, packed);
    }
    return ARN_OK;
}

static void count_planar(arn_setup *setup, const arn_planar_layer *planar,
                         const arn_planar_config *config) {
    const arn_window_axis *y = &planar->window.y, *x = &planar->window.x;
    const uint32_t height = (uint32_t)y->outputs,
                   strips = (height + planar->rows - 1) / planar->rows;
    const uint32_t channels = planar->channels, steps = count_steps(planar);
    const uint64_t batches = (uint64_t)planar->window.batches,
                   tiles = batches * ((channels + 3) / 4);
    const uint64_t windows = (uint64_t)(strips - 1) * count_windows(planar, planar->rows) +
                             count_windows(planar, height - (strips - 1) * planar->rows);
    const uint64_t slid = batches * channels * windows / 4;
    const uint32_t rows_in =
        strips > 1 ? planar->stride * (height + planar->kept) : (uint32_t)y->inputs;
    const bool gathered = planar->multiplier > 1 || channels < 4;
    const uint64_t ragged = channels % 4 == 0 ? 0 : config->core & ARN_CORE_DSP ? batches : tiles;
    arn_count_clamp(setup, planar->range.least, planar->range.most);
    arn_count_loop(setup, "planar_start", 1, planar->results);
    arn_count_loop(setup, "planar_tile", tiles, planar->taps);
    arn_count_loop(setup, "planar_any", config->gather != NULL ? tiles : 0, planar->panel_bytes);
    arn_count_loop(setup, "planar_strip", strips > 1 ? tiles * strips : 0,
                   planar->kept * arn_line_bytes(planar));
    arn_count_loop(setup, gathered ? "planar_gather" : "planar_load", tiles * rows_in,
                   (uint32_t)x->inputs);
    arn_count_loop(setup, config->name, slid, steps);
    arn_count_loop(setup, "planar_strided", planar->stride == 2 ? slid : 0, steps);
    arn_count_loop(setup, "planar_store", tiles * height, (uint32_t)x->outputs);
    arn_count_loop(setup, "planar_ragged", ragged * height, (uint32_t)x->outputs);
    arn_count_weights(setup, tiles, planar->tile_bytes, 1);
}

arn_status arn_prepare_planar(arn_setup *setup, const arn_planar_config *config) {
    arn_packing node;
    arn_planar_layer planar;
    ARN_TRY(arn_start_dwconv(&node, setup, ARN_INT8));
    const arn_dwconv_tiles tiles = arn_plan_tiles(&node, 1, sizeof(arn_tile_scaling));
    if (!arn_suits_core(setup, config->core, config->gives_way_to) ||
        !plan_planes(&node, &tiles, &planar)) {
        return ARN_DECLINED;
    }
    if (config->gather == NULL && !is_plain_planar(&planar)) {
        return ARN_DECLINED;
    }
    const arn_window_axis *y = &planar.window.y, *x = &planar.window.x;
    const uint32_t weights = 4 * planar.filter_bytes + planar.panel_bytes;
    const uint32_t room = setup->room > weights + STRIP_BYTES ? setup->room - weights : STRIP_BYTES;
    uint32_t most = 1;
    while (most < (uint32_t)y->outputs && size_strips(&planar, most + 1) <= room) {
        most++;
    }
    setup->scratch_bytes =
        weights + (uint32_t)size_strips(&planar, arn_even_share((uint32_t)y->outputs, most));
    setup->traits |= ARN_USES_ROOM;
    const bool behind = planar.multiplier == 1 && x->outputs <= x->inputs &&
                        y->outputs <= y->inputs && y->before <= (y->taps - 1) * y->dilation;
    setup->lead = behind ? ARN_SAME_PLACE : ARN_NO_OVERLAP;
    setup->shift = planar.channels; /* whole pixels, since it goes channel by channel */
    count_planar(setup, &planar, config);
    ARN_TRY(pack_planar(&node, &planar, &tiles, config->raised));
    return save_planar(&node, &planar);
}
