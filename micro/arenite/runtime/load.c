/* Checks a program once, so that running it needs no checks. */
#include "arenite/runtime/markers.h"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "arenite's programs are little-endian, and this target is not."
#endif

ARN_STATIC_ASSERT(arenite_needs_a_32_bit_core, sizeof(int) >= 4);
ARN_STATIC_ASSERT(arenite_needs_right_shifts_to_keep_the_sign, -1 >> 1 == -1);
ARN_STATIC_ASSERT(arn_model_is_promised_to_fit_128_bytes, sizeof(arn_model) <= 128);
ARN_STATIC_ASSERT(arn_model_starts_with_its_memories,
                  offsetof(arn_model, fast_arena) == ARN_IN_FAST_ARENA * sizeof(uint8_t *));

static bool within(uint32_t first, uint32_t count, uint32_t total) {
    return first <= total && count <= total - first;
}

static const void *table(const arn_model *model, unsigned which) {
    return model->program + arn_header_of(model)->tables[which].offset;
}

static uint32_t entries(const arn_model *model, unsigned which) {
    return arn_header_of(model)->tables[which].count;
}

static bool tables_fit(const arn_header *header) {
    static const uint8_t entry_bytes[ARN_TABLE_COUNT] = {
        sizeof(arn_buffer),   sizeof(uint32_t),       sizeof(arn_node),
        sizeof(arn_subgraph), sizeof(arn_kernel_ref),
    };
    for (unsigned i = 0; i < ARN_TABLE_COUNT; i++) {
        const arn_table *place = &header->tables[i];
        if (place->offset % ARN_ALIGNMENT != 0 ||
            place->offset + (uint64_t)place->count * entry_bytes[i] > header->bytes) {
            return false;
        }
    }
    return header->tables[ARN_TABLE_SUBGRAPHS].count > 0 &&
           header->state_bytes <= header->arena_bytes;
}

static bool buffers_fit(const arn_model *model) {
    const arn_header *header = arn_header_of(model);
    const uint32_t count = entries(model, ARN_TABLE_BUFFERS);
    /* A dynamic tensor's buffer is its slot in the arena. Only a program with a heap has any. */
    const uint32_t slots = header->heap == ARN_NO_BUFFER ? ARN_IN_ARENA : ARN_IN_HEAP;
    const uint32_t totals[] = {header->bytes, header->arena_bytes, header->fast_arena_bytes};
    for (uint32_t i = 0; i < count; i++) {
        const arn_buffer *buffer = &model->buffers[i];
        const uint32_t memory = buffer->memory == slots ? ARN_IN_ARENA : buffer->memory;
        if (memory > ARN_IN_FAST_ARENA || buffer->offset % ARN_ALIGNMENT != 0 ||
            !within(buffer->offset, buffer->bytes, totals[memory]) ||
            buffer->description >= count) {
            return false;
        }
    }
    for (uint32_t i = 0; i < entries(model, ARN_TABLE_OPERANDS); i++) {
        if (model->operands[i] >= count) {
            return false;
        }
    }
    return true;
}

static bool operands_fit(const arn_model *model, uint64_t first, uint32_t inputs,
                         uint32_t outputs) {
    return first + inputs + outputs <= entries(model, ARN_TABLE_OPERANDS);
}

static bool graph_fits(const arn_model *model) {
    const uint32_t node_count = entries(model, ARN_TABLE_NODES);
    for (uint32_t i = 0; i < node_count; i++) {
        const arn_node *node = &model->nodes[i];
        if (node->kernel >= entries(model, ARN_TABLE_KERNELS) ||
            !operands_fit(model, (uint64_t)node->operands + ARN_OPERAND_INPUTS, node->input_count,
                          node->output_count)) {
            return false;
        }
        const uint32_t params = model->operands[node->operands + ARN_OPERAND_PARAMS];
        if (model->buffers[params].memory != ARN_IN_PROGRAM &&
            arn_header_of(model)->views == ARN_NO_BUFFER) {
            return false; /* nothing would prepare it */
        }
    }
    const arn_subgraph *subgraph = table(model, ARN_TABLE_SUBGRAPHS);
    for (uint32_t i = 0; i < entries(model, ARN_TABLE_SUBGRAPHS); i++, subgraph++) {
        if (!within(subgraph->first_node, subgraph->node_count, node_count) ||
            !operands_fit(model, subgraph->operands, subgraph->input_count,
                          subgraph->output_count)) {
            return false;
        }
    }
    return true;
}

static bool markers_fit(const arn_model *model) {
    const arn_header *header = arn_header_of(model);
    if (header->marker_count > (header->bytes - sizeof *header) / sizeof(uint32_t)) {
        return false;
    }
    for (uint32_t i = 0; i < header->marker_count; i++) {
        const uint32_t offset = arn_marker_offsets(model)[i];
        if (offset % 4 != 0 || offset < header->state_bytes ||
            !within(offset, ARN_MARKER_BYTES, header->arena_bytes)) {
            return false;
        }
    }
    return !header->tagged ||
           (header->reset_bytes >= sizeof(arn_word) && header->reset_bytes <= header->state_bytes);
}

/* A kernel has no invoke if this build lacks the instructions that it was written for. */
static bool kernel_matches(const arn_model *model, const arn_kernel_ref *wanted,
                           const arn_kernel *kernel) {
    if (kernel->invoke == NULL || kernel->layout != wanted->layout ||
        wanted->name >= entries(model, ARN_TABLE_BUFFERS) ||
        model->buffers[wanted->name].memory != ARN_IN_PROGRAM) {
        return false;
    }
    const char *name = (const char *)model->program + model->buffers[wanted->name].offset;
    for (uint32_t i = 0; i < model->buffers[wanted->name].bytes && name[i] == kernel->name[i];
         i++) {
        if (name[i] == '\0') {
            return true;
        }
    }
    return false;
}

static uint32_t checksum_of(const arn_header *header) {
    const size_t start = offsetof(arn_header, bytes);
    return arn_crc32((const uint8_t *)header + start, header->bytes - start);
}

ARN_COLD arn_status arn_load(arn_model *model, const arn_image *image, void *arena,
                             size_t arena_bytes) {
    arn_error *error = &model->error;
    error->status = ARN_OK;
    model->ready = 0;
    model->iterations = 0;
    model->supervisor = NULL;
    model->caller = NULL;
    model->subgraphs = NULL;
    if (arena == NULL) {
        return arn_fail(error, ARN_BAD_ARGUMENT, 0, 0);
    }
    const uint32_t skew =
        (uint32_t)(((uintptr_t)arena | (uintptr_t)image->program) % ARN_ALIGNMENT);
    if (skew != 0) {
        return arn_fail(error, ARN_MISALIGNED, skew, ARN_ALIGNMENT);
    }
    const arn_header *header = image->program;
    if (image->program_bytes < sizeof *header || header->magic != ARN_PROGRAM_MAGIC ||
        header->bytes != image->program_bytes) {
        return arn_fail(error, ARN_BAD_PROGRAM, 0, 0);
    }
    if (header->format != ARN_PROGRAM_FORMAT) {
        return arn_fail(error, ARN_PROGRAM_VERSION, header->format, ARN_PROGRAM_FORMAT);
    }
    const uint32_t checksum = checksum_of(header);
    if (checksum != header->checksum) {
        return arn_fail(error, ARN_BAD_CHECKSUM, checksum, header->checksum);
    }
    if (arena_bytes < header->arena_bytes) {
        return arn_fail(error, ARN_ARENA_TOO_SMALL, (uint32_t)arena_bytes, header->arena_bytes);
    }
    if (!tables_fit(header)) {
        return arn_fail(error, ARN_BAD_PROGRAM, 0, 0);
    }
    model->program = image->program;
    model->arena = model->fast_arena = arena;
    model->kernels = image->kernels;
    model->buffers = table(model, ARN_TABLE_BUFFERS);
    model->operands = table(model, ARN_TABLE_OPERANDS);
    model->nodes = table(model, ARN_TABLE_NODES);
    if (!buffers_fit(model) || !graph_fits(model) || !markers_fit(model)) {
        return arn_fail(error, ARN_BAD_PROGRAM, 0, 0);
    }

    const arn_kernel_ref *wanted = table(model, ARN_TABLE_KERNELS);
    for (uint32_t i = 0; i < entries(model, ARN_TABLE_KERNELS); i++) {
        if (i >= image->kernel_count || !kernel_matches(model, &wanted[i], image->kernels[i])) {
            arn_fail(error, ARN_MISSING_KERNEL, 0, wanted[i].layout);
            error->index = (int32_t)i;
            return ARN_MISSING_KERNEL;
        }
    }
    model->subgraphs = table(model, ARN_TABLE_SUBGRAPHS);
    model->marker_count = (uint16_t)header->marker_count;
    model->tagged = (uint8_t)header->tagged;
    model->ready = header->views == ARN_NO_BUFFER && header->fast_arena_bytes == 0 ? ARN_READY : 0;
    return ARN_OK;
}
