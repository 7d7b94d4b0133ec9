#include "arenite/drivers/unpack.h"

#ifndef ARN_HAS_VECTORS

ARN_HOT ARN_ONE_COPY void arn_unpack_int4(arn_word *panel, const arn_word *packed, uint32_t bytes,
                                          uint32_t form) {
    /* A nibble is its weight plus 8, and adding 120 to each byte makes that plus 128. */
    const uint32_t nibbles = 0x0F0F0F0F, raise = 0x78787878;
    const arn_word *const end = panel + bytes / 4;
    do {
        const uint32_t one = packed[0], other = packed[1];
        uint32_t a = ((one & nibbles) + raise) ^ form, b = ((one >> 4 & nibbles) + raise) ^ form;
        uint32_t c = ((other & nibbles) + raise) ^ form,
                 d = ((other >> 4 & nibbles) + raise) ^ form;
        ARN_SETTLE(a, b, c, d);
        panel[0] = a, panel[1] = b, panel[2] = c, panel[3] = d;
        packed += 2;
    } while ((panel += 4) != end);
}

#endif
