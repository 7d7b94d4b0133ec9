/* RFFT2D: the spectrum of the last two axes of a float32 tensor, as complex64. Input 1 has the two
 * lengths of the transform, to which those axes are cut, or padded with zeros.
 *
 * Each row gets a real transform, and then each column of those a complex one, in the scratch. */
#include "arenite/ops/signal/fft_plan.h"
#include "arenite/ops/signal/front_end.h"

/* The plan for the rows follows, and then that for the columns. */
typedef struct {
    uint32_t batches, input_rows, input_columns;
    uint32_t row_plan_bytes;
} rfft2d_params;

static void transform_columns(const arn_fft_plan *plan, uint32_t bins, arn_f32 *spectrum,
                              arn_f32 *column) {
    for (arn_f32 *top = spectrum; top < spectrum + 2 * bins; top += 2) {
        for (uint32_t y = 0, at = 0; y < plan->points; y++, at = arn_next_fft_place(plan, at)) {
            column[2 * at] = top[2 * bins * y];
            column[2 * at + 1] = top[2 * bins * y + 1];
        }
        arn_fft_float32(plan, column);
        for (uint32_t y = 0; y < plan->points; y++) {
            top[2 * bins * y] = column[2 * y];
            top[2 * bins * y + 1] = column[2 * y + 1];
        }
    }
}

static arn_status rfft2d_invoke(const arn_call *call) {
    const rfft2d_params *params = arn_call_params(call);
    const arn_fft_plan *rows = (const void *)(params + 1);
    const arn_fft_plan *columns = (const void *)((const uint8_t *)rows + params->row_plan_bytes);
    const uint32_t bins = rows->points + 1, height = columns->points;
    const arn_f32 *in = arn_call_input(call, 0);
    arn_f32 *out = arn_call_output(call, 0);
    for (uint32_t batch = 0; batch < params->batches; batch++) {
        for (uint32_t y = 0; y < rows->rows; y++) {
            arn_rfft_row_float32(rows, in + y * params->input_columns, out + 2 * bins * y);
        }
        for (uint32_t i = 2 * bins * rows->rows; i < 2 * bins * height; i++) {
            out[i] = 0;
        }
        if (height > 1) {
            transform_columns(columns, bins, out, arn_call_scratch(call));
        }
        in += params->input_rows * params->input_columns;
        out += 2 * bins * height;
    }
    return ARN_OK;
}

/* ---- Prepare ---- */

/* Element `index` of input 1 must be a power of two, as in LiteRT. */
static arn_status read_fft_length(arn_setup *setup, uint32_t index, int64_t least, int64_t most,
                                  uint32_t *length) {
    const arn_tensor *lengths = &setup->inputs[1];
    const int64_t value = arn_constant_int(lengths, index);
    ARN_TRY(arn_require_within(setup, lengths, (int32_t)index, value, least, most));
    *length = (uint32_t)value;
    if ((*length & (*length - 1)) != 0) {
        return arn_refuse(setup, ARN_NOT_POWER_OF_TWO, lengths, (int32_t)index, value, 0);
    }
    return ARN_OK;
}

static arn_status rfft2d_prepare(arn_setup *setup) {
    ARN_TRY(arn_require_operands(setup, 2, 0, 1));
    const arn_tensor *input = &setup->inputs[0];
    ARN_TRY(arn_require_type(setup, input, ARN_F32));
    ARN_TRY(arn_require_type(setup, &setup->outputs[0], ARN_TYPE_BIT(ARN_COMPLEX64)));
    ARN_TRY(arn_absorb_indices(setup, 0));
    ARN_TRY(arn_require_count(setup, &setup->inputs[1], 2));
    ARN_TRY(arn_require_least_rank(setup, input, 2));
    uint32_t height = 0, width = 0;
    /* A column has a complex point for each element, and a row has one for each two. */
    ARN_TRY(read_fft_length(setup, 0, 1, ARN_FFT_MAX_LENGTH / 2, &height));
    ARN_TRY(read_fft_length(setup, 1, 2, ARN_FFT_MAX_LENGTH, &width));
    int64_t dims[ARN_MAX_RANK];
    arn_copy_dims(input, dims);
    dims[input->rank - 2] = height;
    dims[input->rank - 1] = width / 2 + 1;
    ARN_TRY(arn_set_shape(setup, &setup->outputs[0], input->rank, dims));

    rfft2d_params header = {.batches = arn_span_of(input, 0, input->rank - 2),
                            .input_rows = (uint32_t)arn_length_from_end(input, 1),
                            .input_columns = (uint32_t)arn_length_from_end(input, 0)};
    arn_fft_plan columns = {.points = height};
    arn_fft_plan rows = {.rows = (uint32_t)arn_clamp(header.input_rows, 0, height),
                         .length = (uint32_t)arn_clamp(header.input_columns, 0, width),
                         .points = width / 2};
    arn_split_fft(&rows);
    arn_split_fft(&columns);
    header.row_plan_bytes = arn_fft_plan_bytes(&rows, ARN_FLOAT32);
    setup->scratch_bytes = height > 1 ? 2 * height * (uint32_t)sizeof(float) : 0;
    setup->work = (uint64_t)header.batches * height * width * 2 *
                  (arn_significant_bits(height) + arn_significant_bits(width));
    uint8_t *params = arn_reserve_params(setup, sizeof header + header.row_plan_bytes +
                                                    arn_fft_plan_bytes(&columns, ARN_FLOAT32));
    if (params != NULL) {
        arn_copy(params, &header, sizeof header);
        arn_write_fft_plan(params + sizeof header, &rows, ARN_FLOAT32);
        arn_write_fft_plan(params + sizeof header + header.row_plan_bytes, &columns, ARN_FLOAT32);
    }
    return ARN_OK;
}

ARN_KERNEL(RFFT2D, reference, 1, rfft2d_prepare, rfft2d_invoke);
