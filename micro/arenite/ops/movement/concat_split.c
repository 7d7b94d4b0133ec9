/* CONCATENATION and PACK join parts into a whole. SPLIT, SPLIT_V and UNPACK take one apart. */
#include "arenite/ukernels/copy_runs.h"
#include "arenite/prepare/built_in.h"
#include "arenite/ukernels/intrinsics.h"

enum {
    PART_TABLE_BYTES = 256
};

/* Both directions copy part by part, in a circle. One part may share memory with the whole, and the
 * source then starts no earlier than the destination. So a join starts with that part, and a split
 * ends with it. */
typedef struct {
    uint32_t part, offset; /* of that part in a row of the whole */
} part_position;

ARN_INLINE uint32_t whole_row_bytes(const uint32_t *row_bytes, uint32_t parts) {
    uint32_t bytes = 0;
    for (uint32_t i = 0; i < parts; i++) {
        bytes += row_bytes[i];
    }
    return bytes;
}

ARN_INLINE part_position next_part(part_position at, const uint32_t *row_bytes, uint32_t parts) {
    return at.part + 1 < parts ? (part_position){at.part + 1, at.offset + row_bytes[at.part]}
                               : (part_position){0, 0};
}

ARN_INLINE bool lies_within(const void *address, const void *start, uint32_t bytes) {
    return (uintptr_t)address - (uintptr_t)start < bytes;
}

/* These two are built for size, since the time goes in arn_copy_runs. */
ARN_COLD static arn_status join_invoke(const arn_call *call) {
    const arn_parts_params *params = arn_call_params(call);
    const uint32_t *row_bytes = (const uint32_t *)(params + 1), rows = params->rows,
                   parts = params->parts;
    const uint32_t whole_row = whole_row_bytes(row_bytes, parts);
    uint8_t *whole = arn_call_output(call, 0);
    part_position at = {0, 0};
    while (at.part + 1 < parts &&
           !(row_bytes[at.part] > 0 &&
             lies_within(arn_call_input(call, at.part), whole, rows * whole_row))) {
        at = next_part(at, row_bytes, parts);
    }
    for (uint32_t i = 0; i < parts && rows > 0; i++, at = next_part(at, row_bytes, parts)) {
        const uint32_t bytes = row_bytes[at.part];
        const arn_copy_axis axis = {rows, (int32_t)whole_row, (int32_t)bytes};
        arn_copy_runs(whole + at.offset, arn_call_input(call, at.part), bytes, &axis);
    }
    return ARN_OK;
}

ARN_COLD static arn_status split_invoke(const arn_call *call) {
    const arn_parts_params *params = arn_call_params(call);
    const uint32_t *row_bytes = (const uint32_t *)(params + 1), rows = params->rows,
                   parts = params->parts;
    const uint32_t whole_row = whole_row_bytes(row_bytes, parts);
    const uint8_t *whole = arn_call_input(call, params->whole);
    part_position at = {0, 0};
    while (at.part + 1 < parts &&
           !lies_within(whole, arn_call_output(call, at.part), rows * row_bytes[at.part])) {
        at = next_part(at, row_bytes, parts);
    }
    for (uint32_t i = 0; i < parts && rows > 0; i++) {
        at = next_part(at, row_bytes, parts);
        const uint32_t bytes = row_bytes[at.part];
        const arn_copy_axis axis = {rows, (int32_t)bytes, (int32_t)whole_row};
        arn_copy_runs(arn_call_output(call, at.part), whole + at.offset, bytes, &axis);
    }
    return ARN_OK;
}

/* For a CONCATENATION whose parts each go through a table. */
static arn_status requantizing_join_invoke(const arn_call *call) {
    const arn_parts_params *params = arn_call_params(call);
    const uint32_t *row_bytes = (const uint32_t *)(params + 1);
    uint8_t *out = arn_call_output(call, 0);
    for (uint32_t row = 0; row < params->rows; row++) {
        const uint8_t *table = (const uint8_t *)(row_bytes + params->parts);
        for (uint32_t i = 0; i < params->parts; i++, table += PART_TABLE_BYTES) {
            const uint8_t *in = (const uint8_t *)arn_call_input(call, i) + row * row_bytes[i];
            for (const uint8_t *end = in + row_bytes[i]; in != end; in++) {
                *out++ = table[*in];
            }
        }
    }
    return ARN_OK;
}

/* ---- Prepare ---- */

/* As LiteRT requantizes a uint8 part: in float32. */
static void fill_part_table(uint8_t *table, const arn_tensor *part, const arn_tensor *whole) {
    const bool same =
        part->scales[0] == whole->scales[0] && part->zero_points[0] == whole->zero_points[0];
    const float scale = part->scales[0] * (1 / whole->scales[0]);
    const float offset = arn_product((float)-(int32_t)part->zero_points[0], scale);
    for (int32_t i = 0; i < PART_TABLE_BYTES; i++) {
        const int32_t steps = arn_round_away(arn_product((float)i, scale) + offset);
        table[i] = (uint8_t)(same ? i : arn_clamp(steps + whole->zero_points[0], 0, UINT8_MAX));
    }
}

static arn_status save_parts(arn_setup *setup, const arn_tensor *whole, const arn_tensor *parts,
                             uint32_t count, uint32_t axis, bool tables) {
    if (!tables) {
        setup->traits |= (parts == setup->inputs ? ARN_JOINS : ARN_SPLITS) |
                         (arn_span_of(whole, 0, axis) == 1 ? ARN_ONE_TURN : 0u);
    }
    arn_parts_params *params = arn_reserve_params(
        setup,
        sizeof *params + (uint64_t)count * (sizeof(uint32_t) + (tables ? PART_TABLE_BYTES : 0)));
    if (params != NULL) {
        const uint32_t source = parts == setup->outputs ? (uint32_t)(whole - setup->inputs) : 0;
        *params = (arn_parts_params){.rows = whole->bytes > 0 ? arn_span_of(whole, 0, axis) : 0,
                                     .parts = count,
                                     .whole = source,
                                     .tables = tables};
        uint32_t *row_bytes = (uint32_t *)(params + 1);
        for (uint32_t i = 0; i < count; i++) {
            row_bytes[i] =
                arn_span_of(&parts[i], axis, parts[i].rank) * arn_type_bytes(whole->type);
            if (tables) {
                fill_part_table((uint8_t *)(row_bytes + count) + i * PART_TABLE_BYTES, &parts[i],
                                whole);
            }
        }
    }
    return ARN_OK;
}

static arn_status check_part_types(arn_setup *setup, const arn_tensor *whole,
                                   const arn_tensor *parts, uint32_t count) {
    ARN_TRY(arn_require_type(setup, parts == setup->inputs ? parts : whole, ARN_EVERY_TYPE));
    for (uint32_t i = 0; i < count; i++) {
        ARN_TRY(arn_require_movable(setup, &parts[i], whole));
    }
    return ARN_OK;
}

/* Converters leave such differences, with which the codes are copied as they are. Neither of the
 * other runtimes compares the scales of int16. */
static bool is_nearly_alike(const arn_tensor *part, const arn_tensor *whole) {
    const float ratio = part->scales[0] / whole->scales[0];
    return part->zero_points[0] == whole->zero_points[0] &&
           (whole->type == ARN_INT16 || (ratio > 0.999f && ratio < 1.001f));
}

/* LiteRT requantizes uint8 parts, by `tables`, and both runtimes refuse other types'. */
static arn_status check_part_encodings(arn_setup *setup, bool *tables) {
    const uint32_t count = setup->input_count;
    ARN_TRY(arn_require_operands(setup, count > 0 ? count : 1, 0, 1));
    const arn_tensor *parts = setup->inputs, *whole = &setup->outputs[0];
    ARN_TRY(check_part_types(setup, whole, parts, count));
    for (uint32_t i = 0; i < count; i++) {
        const arn_status encoding = arn_require_same_encoding(setup, &parts[i], whole);
        const bool differs = encoding == ARN_SCALE_MISMATCH || encoding == ARN_ZERO_POINT_MISMATCH;
        if (differs && whole->type == ARN_UINT8) {
            *tables = true;
        } else if (!differs || !is_nearly_alike(&parts[i], whole)) {
            ARN_TRY(encoding);
        }
        setup->error.status = ARN_OK; /* or a refusal that was waived would hide a later one */
    }
    return ARN_OK;
}

/* The options are the axis and an activation, which LiteRT does not take either. */
arn_status arn_concatenation_prepare(arn_setup *setup) {
    bool tables = false;
    ARN_TRY(check_part_encodings(setup, &tables));
    const uint32_t count = setup->input_count;
    const arn_tensor *parts = setup->inputs;
    arn_tensor *whole = &setup->outputs[0];
    if (tables) {
        setup->traits = 0;
    }
    ARN_TRY(arn_require_option_up_to(setup, ARN_OPTION_FUSED_ACTIVATION_FUNCTION, 0));
    uint32_t axis = 0;
    int64_t dims[ARN_MAX_RANK], total = 0;
    ARN_TRY(arn_read_axis(setup, NULL, parts[0].rank, &axis));
    arn_copy_dims(&parts[0], dims);
    for (uint32_t i = 0; i < count; i++) {
        dims[axis] = parts[i].dims[axis];
        total += dims[axis];
        ARN_TRY(arn_require_shape(setup, &parts[i], parts[0].rank, dims));
    }
    dims[axis] = total;
    ARN_TRY(arn_set_shape(setup, whole, parts[0].rank, dims));
    return save_parts(setup, whole, parts, count, axis, tables);
}

/* It declines before it looks at any shape, since a dynamic node's are not known yet. */
static arn_status prepare_concatenation(arn_setup *setup, bool requantizes) {
    bool tables = false;
    ARN_TRY(check_part_encodings(setup, &tables));
    return tables == requantizes ? arn_concatenation_prepare(setup) : ARN_DECLINED;
}

ARN_BIND_PREPARE(plain_join_prepare, prepare_concatenation, false);
ARN_BIND_PREPARE(requantizing_join_prepare, prepare_concatenation, true);

/* The option `key` is the number of parts. Where it is left out, that is how many the node has. */
static arn_status read_part_count(arn_setup *setup, arn_option_key key, uint32_t operands,
                                  uint32_t *count) {
    const int32_t option = arn_int_option(setup, key);
    const int64_t given = option != 0 ? option : (int64_t)operands;
    *count = (uint32_t)given;
    return arn_require_within(setup, NULL, (int32_t)key, given, 1, INT32_MAX);
}

arn_status arn_pack_prepare(arn_setup *setup) {
    uint32_t count = 0, axis = 0;
    ARN_TRY(read_part_count(setup, ARN_OPTION_VALUES_COUNT, setup->input_count, &count));
    ARN_TRY(arn_require_operands(setup, count, 0, 1));
    const arn_tensor *parts = setup->inputs;
    ARN_TRY(check_part_types(setup, &setup->outputs[0], parts, count));
    ARN_TRY(arn_read_axis(setup, NULL, parts[0].rank + 1, &axis));
    int64_t dims[ARN_MAX_RANK + 1];
    arn_copy_dims(&parts[0], dims);
    for (uint32_t i = 1; i < count; i++) {
        ARN_TRY(arn_require_shape(setup, &parts[i], parts[0].rank, dims));
    }
    arn_insert_axis(dims, parts[0].rank, axis, count);
    ARN_TRY(arn_set_shape(setup, &setup->outputs[0], parts[0].rank + 1, dims));
    return save_parts(setup, &setup->outputs[0], parts, count, axis, false);
}

/* For an operator of that many inputs. All but the whole hold indices, which must be known. */
static arn_status check_split(arn_setup *setup, arn_option_key key, uint32_t inputs, uint32_t whole,
                              uint32_t *count) {
    ARN_TRY(read_part_count(setup, key, setup->output_count, count));
    ARN_TRY(arn_require_operands(setup, inputs, 0, *count));
    ARN_TRY(check_part_types(setup, &setup->inputs[whole], setup->outputs, *count));
    return arn_absorb_indices(setup, whole);
}

/* The inputs are the axis and the whole. */
arn_status arn_split_prepare(arn_setup *setup) {
    uint32_t count = 0, axis = 0;
    ARN_TRY(check_split(setup, ARN_OPTION_NUM_SPLITS, 2, 1, &count));
    const arn_tensor *whole = &setup->inputs[1];
    ARN_TRY(arn_read_axis(setup, &setup->inputs[0], whole->rank, &axis));
    int64_t dims[ARN_MAX_RANK];
    arn_copy_dims(whole, dims);
    ARN_TRY(arn_require_multiple(setup, whole, (int32_t)axis, dims[axis], count));
    dims[axis] /= count;
    for (uint32_t i = 0; i < count; i++) {
        ARN_TRY(arn_set_shape(setup, &setup->outputs[i], whole->rank, dims));
    }
    return save_parts(setup, whole, setup->outputs, count, axis, false);
}

/* The inputs are the whole, the parts' lengths, of which one may be -1, and the axis. */
arn_status arn_split_v_prepare(arn_setup *setup) {
    uint32_t count = 0, axis = 0;
    ARN_TRY(check_split(setup, ARN_OPTION_NUM_SPLITS, 3, 0, &count));
    const arn_tensor *whole = &setup->inputs[0], *lengths = &setup->inputs[1];
    ARN_TRY(arn_read_axis(setup, &setup->inputs[2], whole->rank, &axis));
    ARN_TRY(arn_require_count(setup, lengths, count));
    int64_t dims[ARN_MAX_RANK], rest = whole->dims[axis];
    bool inferred = false; /* whether a length so far is -1 */
    for (uint32_t i = 0; i < count; i++) {
        const int64_t length = arn_constant_int(lengths, i);
        const bool takes_rest = i + 1 == count && !inferred && length >= 0;
        const int64_t least = takes_rest ? rest : inferred ? 0 : -1;
        ARN_TRY(arn_require_within(setup, lengths, (int32_t)i, length, least, rest));
        if (length < 0) {
            inferred = true;
        } else {
            rest -= length;
        }
    }
    arn_copy_dims(whole, dims);
    for (uint32_t i = 0; i < count; i++) {
        dims[axis] = arn_constant_int(lengths, i) < 0 ? rest : arn_constant_int(lengths, i);
        ARN_TRY(arn_set_shape(setup, &setup->outputs[i], whole->rank, dims));
    }
    return save_parts(setup, whole, setup->outputs, count, axis, false);
}

arn_status arn_unpack_prepare(arn_setup *setup) {
    uint32_t count = 0, axis = 0;
    ARN_TRY(check_split(setup, ARN_OPTION_NUM, 1, 0, &count));
    const arn_tensor *whole = &setup->inputs[0];
    ARN_TRY(arn_read_axis(setup, NULL, whole->rank, &axis));
    ARN_TRY(arn_require_length(setup, whole, axis, count));
    int64_t dims[ARN_MAX_RANK] = {0};
    for (uint32_t i = 0; i + 1 < whole->rank; i++) {
        dims[i] = whole->dims[i < axis ? i : i + 1];
    }
    for (uint32_t i = 0; i < count; i++) {
        ARN_TRY(arn_set_shape(setup, &setup->outputs[i], whole->rank - 1, dims));
    }
    return save_parts(setup, whole, setup->outputs, count, axis, false);
}

ARN_KERNEL(CONCATENATION, reference, 1, plain_join_prepare, join_invoke);
ARN_KERNEL(CONCATENATION, reference_uint8, 1, requantizing_join_prepare, requantizing_join_invoke);
ARN_KERNEL(PACK, reference, 1, arn_pack_prepare, join_invoke);
ARN_KERNEL(SPLIT, reference, 1, arn_split_prepare, split_invoke);
ARN_KERNEL(SPLIT_V, reference, 1, arn_split_v_prepare, split_invoke);
ARN_KERNEL(UNPACK, reference, 1, arn_unpack_prepare, split_invoke);
