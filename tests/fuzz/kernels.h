/* Finds the registry's index of each kernel that a program lists, however damaged it is. */

static const void *entry(const arn_header *header, unsigned table, uint32_t index, size_t size) {
    const uint64_t at = header->tables[table].offset + (uint64_t)index * size;
    const bool inside = index < header->tables[table].count && at + size <= header->bytes;
    return inside && at % 4 == 0 ? (const uint8_t *)header + at : NULL;
}

static size_t find_kernels(const arn_header *header, uint16_t indices[ARN_MAX_KERNELS]) {
    uint32_t count = 0;
    for (; count < ARN_MAX_KERNELS; count++) {
        const arn_kernel_ref *wanted = entry(header, ARN_TABLE_KERNELS, count, sizeof *wanted);
        const arn_buffer *name =
            wanted != NULL ? entry(header, ARN_TABLE_BUFFERS, wanted->name, sizeof *name) : NULL;
        if (name == NULL || (uint64_t)name->offset + name->bytes > header->bytes) {
            break;
        }
        indices[count] = 0;
        for (uint16_t i = 0; arn_registry[i] != NULL; i++) {
            if (strlen(arn_registry[i]->name) + 1 == name->bytes &&
                !memcmp(arn_registry[i]->name, (const char *)header + name->offset, name->bytes)) {
                indices[count] = i;
            }
        }
    }
    return count;
}
