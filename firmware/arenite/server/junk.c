#include "arenite/server.h"

static uint8_t junk(int32_t offset, uint32_t pattern) {
    const uint32_t mixed = ((uint32_t)offset + 0x5A5) * UINT32_C(0x9E3779B1);
    return (uint8_t)(mixed >> 24 ^ (pattern & 1 ? 0xFF : 0));
}

void arn_junk_fill(uint8_t *arena, arn_span span, uint32_t pattern) {
    for (int32_t at = span.start; at < span.end; at++) {
        arena[at] = junk(at, pattern);
    }
}

int32_t arn_junk_scan(const uint8_t *arena, arn_span span, uint32_t pattern) {
    for (int32_t at = span.start; at < span.end; at++) {
        if (arena[at] != junk(at, pattern)) {
            return at;
        }
    }
    return span.end;
}
