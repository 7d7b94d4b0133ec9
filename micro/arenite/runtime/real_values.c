/* A model's inputs and outputs as real values, by the encodings that its program carries. */
#include "arenite/math/elements.h"
#include "arenite/math/rescale.h"
#include "arenite/kernel.h"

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

arn_status arn_write_floats(arn_model *model, size_t index, const float *values, size_t count) {
    const arn_encoding *encoding = arn_input_encoding(model, index);
    void *data = arn_input(model, index);
    if (encoding == NULL || data == NULL || values == NULL) {
        return ARN_BAD_ARGUMENT;
    }
    const bool narrow =
        encoding->type == ARN_INT8 || encoding->type == ARN_UINT8 || encoding->type == ARN_INT16;
    if (encoding->type != ARN_FLOAT32 && !(narrow && encoding->scale > 0)) {
        return narrow ? ARN_NOT_QUANTIZED : ARN_UNSUPPORTED_TYPE;
    }
    if (count == 0 || count != encoding->count) {
        return ARN_ELEMENT_COUNT;
    }
    const uint32_t type = encoding->type;
    for (uint32_t i = 0; i < count; i++) {
        if (type == ARN_FLOAT32) {
            ((arn_f32 *)data)[i] = values[i];
            continue;
        }
        const int64_t code = (int64_t)arn_round_away(values[i] / ARN_DIVISOR(encoding->scale)) +
                             encoding->zero_point;
        arn_store_int(data, i, type,
                      (int32_t)arn_clamp(code, arn_type_min(type), arn_type_max(type)));
    }
    return ARN_OK;
}

/* An output whose elements are real numbers. */
typedef struct {
    const void *data;
    const arn_encoding *encoding;
    uint32_t count;
} numbers;

static bool is_float(uint32_t type) {
    return type == ARN_FLOAT16 || type == ARN_FLOAT32 || type == ARN_FLOAT64;
}

static bool is_signed_integer(uint32_t type) {
    return type == ARN_INT8 || type == ARN_INT16 || type == ARN_INT32 || type == ARN_INT64;
}

static bool is_unsigned_integer(uint32_t type) {
    return type == ARN_UINT8 || type == ARN_UINT16 || type == ARN_UINT32 || type == ARN_UINT64;
}

static arn_status find_numbers(const arn_model *model, size_t index, numbers *found) {
    const arn_encoding *encoding = arn_output_encoding(model, index);
    const void *data = arn_output(model, index);
    if (encoding == NULL || data == NULL) {
        return encoding == NULL ? ARN_BAD_ARGUMENT : ARN_NO_VALUE;
    }
    const uint32_t type = encoding->type, width = arn_type_bytes(type);
    if (!is_float(type) && !is_signed_integer(type) && !is_unsigned_integer(type) &&
        type != ARN_BOOL) {
        return ARN_UNSUPPORTED_TYPE;
    }
    if (arn_float_bits(encoding->scale) == 0 && encoding->zero_point != 0 && !is_float(type)) {
        return ARN_PER_CHANNEL;
    }
    const arn_shape *dynamic = arn_output_shape(model, index);
    *found = (numbers){data, encoding, dynamic != NULL ? dynamic->bytes / width : encoding->count};
    return ARN_OK;
}

/* The bits of an element, at the top of the result. */
static uint64_t top_bits(const numbers *output, uint32_t index) {
    const uint32_t width = arn_type_bytes(output->encoding->type);
    const uint8_t *bytes = (const uint8_t *)output->data + index * width;
    uint64_t bits = 0;
    for (uint32_t i = 0; i < width; i++) {
        bits = bits >> 8 | (uint64_t)bytes[i] << 56;
    }
    return bits;
}

static float real_value(const numbers *output, uint32_t index) {
    const arn_encoding *encoding = output->encoding;
    const uint32_t shift = 64 - 8 * arn_type_bytes(encoding->type);
    const union {
        uint64_t bits;
        int64_t with_sign;
        double real;
    } element = {top_bits(output, index)};
    switch (encoding->type) {
    case ARN_FLOAT16:
        return arn_load_half(output->data, index);
    case ARN_FLOAT32:
        return ((const arn_f32 *)output->data)[index];
    case ARN_FLOAT64:
        return (float)element.real;
    default:
        break;
    }
    const float code = is_signed_integer(encoding->type) ? (float)(element.with_sign >> shift)
                                                         : (float)(element.bits >> shift);
    return encoding->scale > 0 ? encoding->scale * (code - (float)encoding->zero_point) : code;
}

arn_status arn_read_floats(const arn_model *model, size_t index, float *values, size_t count) {
    numbers output;
    ARN_TRY(values != NULL ? find_numbers(model, index, &output) : ARN_BAD_ARGUMENT);
    if (count != output.count) {
        return ARN_ELEMENT_COUNT;
    }
    for (uint32_t i = 0; i < count; i++) {
        values[i] = real_value(&output, i);
    }
    return ARN_OK;
}

/* An integer that sorts as the element does, so that a quantized model links no soft float. NaN
 * comes before every number. */
static uint64_t sort_key(const numbers *output, uint32_t index) {
    const uint32_t type = output->encoding->type;
    const uint64_t bits = top_bits(output, index), sign = UINT64_C(1) << 63;
    if (!is_float(type)) {
        return is_signed_integer(type) ? bits ^ sign : bits;
    }
    const uint32_t infinity = type == ARN_FLOAT16 ? 0x7C00 : type == ARN_FLOAT32 ? 0x7F80 : 0x7FF0;
    const uint64_t magnitude = bits & ~sign;
    if (magnitude > (uint64_t)infinity << 48) {
        return 0;
    }
    return bits & sign ? sign - magnitude : sign + magnitude;
}

int32_t arn_best_class(const arn_model *model, size_t index) {
    numbers output;
    if (find_numbers(model, index, &output) != ARN_OK || output.count < 2) {
        return -1;
    }
    uint32_t best = 0;
    uint64_t greatest = 0;
    for (uint32_t i = 0; i < output.count; i++) {
        const uint64_t key = sort_key(&output, i);
        if (key > greatest) {
            best = i;
            greatest = key;
        }
    }
    return (int32_t)best;
}
