/* A model's inputs and outputs as real values, by the encodings that its program carries. */
#include "arenite/arch/intrinsics.h"
#include "arenite/math/exponential.h"
#include "arenite/math/rescale.h"
#include "arenite/math/walk.h"

static const arn_encoding *encoding_at(const arn_model *model, size_t position) {
    const arn_header *header = arn_header_of(model);
    const uint32_t buffer = header->encodings;
    if (buffer >= header->tables[ARN_TABLE_BUFFERS].count ||
        position >= model->buffers[buffer].bytes / sizeof(arn_encoding)) {
        return NULL;
    }
    return (const arn_encoding *)arn_buffer_data(model, buffer) + position;
}

const arn_encoding *arn_input_encoding(const arn_model *model, size_t index) {
    const arn_subgraph *entry = model->subgraphs;
    return entry != NULL && index < entry->input_count ? encoding_at(model, index) : NULL;
}

const arn_encoding *arn_output_encoding(const arn_model *model, size_t index) {
    const arn_subgraph *entry = model->subgraphs;
    return entry != NULL && index < entry->output_count
               ? encoding_at(model, entry->input_count + index)
               : NULL;
}

static arn_status check_reals(const arn_encoding *encoding, const void *data, const void *values,
                              size_t count) {
    if (encoding == NULL || data == NULL || values == NULL) {
        return ARN_BAD_ARGUMENT;
    }
    const uint32_t type = encoding->type;
    const bool narrow = type == ARN_INT8 || type == ARN_UINT8 || type == ARN_INT16;
    if (type != ARN_FLOAT32 && !(narrow && encoding->scale > 0)) {
        return narrow ? ARN_NOT_QUANTIZED : ARN_UNSUPPORTED_TYPE;
    }
    return count > 0 && count == encoding->count ? ARN_OK : ARN_ELEMENT_COUNT;
}

arn_status arn_write_floats(arn_model *model, size_t index, const float *values, size_t count) {
    const arn_encoding *encoding = arn_input_encoding(model, index);
    void *data = arn_input(model, index);
    ARN_TRY(check_reals(encoding, data, values, count));
    const uint32_t type = encoding->type;
    for (uint32_t i = 0; i < count; i++) {
        if (type == ARN_FLOAT32) {
            ((arn_f32 *)data)[i] = values[i];
            continue;
        }
        const int64_t code =
            (int64_t)arn_round_away(values[i] / encoding->scale) + encoding->zero_point;
        arn_store_int(data, i, type,
                      (int32_t)arn_clamp(code, arn_type_min(type), arn_type_max(type)));
    }
    return ARN_OK;
}

arn_status arn_read_floats(const arn_model *model, size_t index, float *values, size_t count) {
    const arn_encoding *encoding = arn_output_encoding(model, index);
    const void *data = arn_output(model, index);
    ARN_TRY(check_reals(encoding, data, values, count));
    for (uint32_t i = 0; i < count; i++) {
        values[i] = encoding->type == ARN_FLOAT32
                        ? ((const arn_f32 *)data)[i]
                        : encoding->scale * ((float)arn_load_int(data, i, encoding->type) -
                                             (float)encoding->zero_point);
    }
    return ARN_OK;
}

/* An integer that sorts as the element does, so that a quantized model links no soft float. */
static int32_t rank_of(const void *data, uint32_t index, uint32_t type) {
    if (type != ARN_FLOAT32) {
        return arn_load_int(data, index, type);
    }
    const uint32_t bits = ((const arn_word *)data)[index];
    const int32_t size = (int32_t)(bits & INT32_MAX);
    return size > (int32_t)ARN_INFINITY_BITS ? INT32_MIN : bits >> 31 ? -size : size;
}

int32_t arn_best_class(const arn_model *model, size_t index) {
    const arn_encoding *encoding = arn_output_encoding(model, index);
    const void *data = arn_output(model, index);
    if (encoding == NULL || data == NULL || encoding->count < 2) {
        return -1;
    }
    const uint32_t type = encoding->type;
    if (type != ARN_FLOAT32 && type != ARN_INT8 && type != ARN_UINT8 && type != ARN_INT16 &&
        type != ARN_INT32) {
        return -1;
    }
    uint32_t best = 0;
    for (uint32_t i = 1; i < encoding->count; i++) {
        best = rank_of(data, i, type) > rank_of(data, best, type) ? i : best;
    }
    return (int32_t)best;
}
