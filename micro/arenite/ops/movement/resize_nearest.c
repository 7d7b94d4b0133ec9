/* RESIZE_NEAREST_NEIGHBOR: the input, and the output's rows and columns. */
#include "arenite/ukernels/copy_runs.h"
#include "arenite/prepare/built_in.h"

/* It follows the offsets of arn_resize_params. Output columns that are `columns` apart come from
 * pixels that are `bytes` apart. */
typedef struct {
    uint32_t columns, bytes;
} resize_period;

/* It is built for size, since the time goes in the copies. */
ARN_COLD static arn_status resize_invoke(const arn_call *call) {
    const arn_resize_params *params = arn_call_params(call);
    const uint32_t *rows = (const uint32_t *)(params + 1), *columns = rows + params->rows;
    const resize_period *period = (const resize_period *)(columns + params->columns);
    const uint32_t pixel = params->pixel_bytes, row_bytes = params->columns * pixel;
    const uint32_t periods = params->columns / period->columns;
    const uint32_t rest = params->columns % period->columns;
    arn_copy_axis axis = {0, (int32_t)(period->columns * pixel), (int32_t)period->bytes};
    const uint8_t *in = arn_call_input(call, 0);
    uint8_t *out = arn_call_output(call, 0);
    for (uint32_t batch = 0; batch < params->batches; batch++, in += params->batch_bytes) {
        for (uint32_t y = 0; y < params->rows; y++, out += row_bytes) {
            if (y > 0 && rows[y] == rows[y - 1]) {
                arn_copy(out, out - row_bytes, row_bytes);
                continue;
            }
            for (uint32_t x = 0; x < period->columns && x < params->columns; x++) {
                axis.count = periods + (x < rest);
                arn_copy_runs(out + x * pixel, in + rows[y] + columns[x], pixel, &axis);
            }
        }
    }
    return ARN_OK;
}

/* ---- Prepare ---- */

/* In float32, whose rounding decides some ties. */
static uint32_t nearest_input(const arn_setup *setup, int32_t at, int32_t inputs, int32_t outputs) {
    const bool corners = arn_int_option(setup, ARN_OPTION_ALIGN_CORNERS);
    const int32_t less = corners && outputs > 1 ? 1 : 0;
    const float scale = (float)(inputs - less) / (float)(outputs - less);
    const float exact =
        ((float)at + (arn_int_option(setup, ARN_OPTION_HALF_PIXEL_CENTERS) ? 0.5f : 0)) * scale;
    const int64_t below = (int64_t)exact;
    const bool rounds_up = corners && exact >= (float)below + 0.5f;
    return (uint32_t)arn_clamp(rounds_up ? below + 1 : below, 0, inputs - 1);
}

/* Reports a window if each input gives the same number of outputs, in the same way. */
static void report_reach(arn_setup *setup, uint32_t axis) {
    const int32_t inputs = setup->inputs[0].dims[axis], outputs = setup->outputs[0].dims[axis];
    const int32_t less = arn_int_option(setup, ARN_OPTION_ALIGN_CORNERS) ? 1 : 0;
    const int32_t repeats = inputs > less ? (outputs - less) / (inputs - less) : 0;
    for (int32_t at = 0; repeats > 0 && at < outputs; at++) {
        const uint32_t within = nearest_input(setup, at % repeats, inputs, outputs);
        if (within > (uint32_t)less ||
            nearest_input(setup, at, inputs, outputs) != (uint32_t)(at / repeats) + within) {
            return;
        }
    }
    setup->window[axis - 1] = (arn_reach){.span = repeats > 0 ? 1 + less : 0,
                                          .stride = 1,
                                          .before = 0,
                                          .after = less,
                                          .repeats = repeats};
}

static uint32_t source_of(const arn_setup *setup, uint32_t axis, int32_t at) {
    const arn_band *band = &setup->band;
    if (arn_is_band(setup, axis)) {
        return nearest_input(setup, band->first_output + at, band->inputs, band->outputs) -
               (uint32_t)band->first_input;
    }
    return nearest_input(setup, at, setup->inputs[0].dims[axis], setup->outputs[0].dims[axis]);
}

enum {
    LONGEST_PERIOD = 32 /* no longer one is looked for, which keeps the search linear */
};

/* If the offsets have no short period, each column is a phase of its own. */
static resize_period period_of(const uint32_t *offsets, uint32_t count) {
    for (uint32_t columns = 1; columns < count && columns <= LONGEST_PERIOD; columns++) {
        const uint32_t bytes = offsets[columns] - offsets[0];
        uint32_t x = columns;
        while (x < count && offsets[x] - offsets[x - columns] == bytes) {
            x++;
        }
        if (x == count) {
            return (resize_period){columns, bytes};
        }
    }
    return (resize_period){count > 0 ? count : 1, 0};
}

arn_status arn_resize_prepare(arn_setup *setup) {
    ARN_TRY(arn_require_operands(setup, 2, 0, 1));
    const arn_tensor *input = &setup->inputs[0], *size = &setup->inputs[1];
    ARN_TRY(arn_require_type(setup, size, ARN_INDEX_TYPES));
    ARN_TRY(arn_require_movable(setup, &setup->outputs[0], input));
    ARN_TRY(arn_require_rank(setup, input, 4));
    ARN_TRY(arn_require_count(setup, size, 2));
    ARN_TRY(arn_require_constant(setup, size));
    setup->absorbed = 1u << 1;
    setup->traits |= ARN_CHANNELWISE;
    int64_t dims[ARN_MAX_RANK];
    arn_copy_dims(input, dims);
    for (uint32_t i = 0; i < 2; i++) {
        const int64_t most = dims[i + 1] > 0 ? INT32_MAX : 0;
        dims[i + 1] = arn_constant_int(size, i);
        ARN_TRY(arn_require_within(setup, size, (int32_t)i, dims[i + 1], 0, most));
        if (arn_is_band(setup, i + 1)) {
            dims[i + 1] = setup->outputs[0].dims[i + 1];
        }
    }
    ARN_TRY(arn_set_shape(setup, &setup->outputs[0], 4, dims));
    if (setup->model == NULL) { /* only the compiler has a use for windows */
        report_reach(setup, 1);
        report_reach(setup, 2);
    }
    const uint32_t element = arn_type_bytes(input->type);
    const arn_resize_params shape = {.batches = (uint32_t)dims[0],
                                     .rows = (uint32_t)dims[1],
                                     .columns = (uint32_t)dims[2],
                                     .pixel_bytes = (uint32_t)dims[3] * element,
                                     .batch_bytes = arn_span_of(input, 1, 4) * element};
    const uint64_t table_bytes = (uint64_t)(dims[1] + dims[2]) * sizeof(uint32_t);
    arn_resize_params *params =
        arn_reserve_params(setup, sizeof shape + table_bytes + sizeof(resize_period));
    if (params != NULL) {
        *params = shape;
        uint32_t *offset = (uint32_t *)(params + 1);
        for (uint32_t axis = 1; axis <= 2; axis++) {
            const uint32_t stride = arn_span_of(input, axis + 1, 4) * element;
            for (int32_t at = 0; at < dims[axis]; at++) {
                *offset++ = source_of(setup, axis, at) * stride;
            }
        }
        *(resize_period *)offset = period_of(offset - shape.columns, shape.columns);
    }
    return ARN_OK;
}

ARN_KERNEL(RESIZE_NEAREST_NEIGHBOR, reference, 1, arn_resize_prepare, resize_invoke);
