/* For libFuzzer: an unprepared program, whose size and checksum are repaired. It is loaded,
 * prepared and run in an arena of exactly the size that it asks for. */
#include <stdlib.h>
#include <string.h>

#include "arenite/server.h"
#include "kernels.h"

enum {
    MOST_ARENA_BYTES = 1 << 14
};

/* The kernels whose blocks the compiler writes make a program trusted, and so does having no work
 * for prepare. */
static bool is_unprepared(const arn_image *image) {
    for (size_t i = 0; i < image->kernel_count; i++) {
        if (image->kernels[i]->prepare == NULL) {
            return false;
        }
    }
    return ((const arn_header *)image->program)->views != ARN_NO_BUFFER;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t bytes, size_t most);

/* A program is mostly words, which refer to each other. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t most, unsigned seed) {
    srand(seed);
    if (bytes < 4 || rand() % 4 == 0) {
        return LLVMFuzzerMutate(data, bytes, most);
    }
    uint32_t other;
    memcpy(&other, data + (size_t)rand() % (bytes / 4) * 4, 4);
    const uint32_t small = (uint32_t)rand() % 20;
    const uint32_t values[] = {small,     8 * small,         other, other + 1, other - 8,
                               0 - small, 1u << (small + 12)};
    memcpy(data + (size_t)rand() % (bytes / 4) * 4, &values[rand() % 7], 4);
    return bytes;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    if (bytes < sizeof(arn_header)) {
        return 0;
    }
    arn_header *header = memcpy(malloc(bytes), data, bytes);
    header->bytes = (uint32_t)bytes;
    header->checksum = arn_crc32(&header->bytes, bytes - offsetof(arn_header, bytes));
    const arn_kernel *kernels[ARN_MAX_KERNELS];
    uint16_t indices[ARN_MAX_KERNELS];
    const arn_image image = {header, bytes, kernels, find_kernels(header, indices)};
    for (size_t i = 0; i < image.kernel_count; i++) {
        kernels[i] = arn_registry[indices[i]];
    }
    const uint32_t size = header->arena_bytes % MOST_ARENA_BYTES;
    uint8_t *arena = malloc(size);
    arn_model model;
    if (arn_load(&model, &image, arena, size) == ARN_OK && arn_reset(&model) == ARN_OK &&
        is_unprepared(&image) && arn_prepare(&model) == ARN_OK) {
        const uint32_t kept = header->state_bytes - header->reset_bytes;
        const uint32_t params = arn_crc32(arena + header->reset_bytes, kept);
        for (uint32_t pattern = 0; pattern < 2; pattern++) {
            arn_junk_fill(arena, (arn_span){(int32_t)header->state_bytes, (int32_t)size}, pattern);
            arn_invoke(&model);
        }
        arn_output(&model, 0);
        if (arn_crc32(arena + header->reset_bytes, kept) != params) {
            abort();
        }
    }
    free(arena);
    free(header);
    return 0;
}
