/* Integer and memory intrinsics in plain C. Included by intrinsics.h. */

/* A word at any address. */
ARN_INLINE uint32_t arn_load_word(const uint8_t *from) {
    return from[0] | (uint32_t)from[1] << 8 | (uint32_t)from[2] << 16 | (uint32_t)from[3] << 24;
}

ARN_INLINE void arn_store_word(uint8_t *to, uint32_t word) {
    to[0] = (uint8_t)word;
    to[1] = (uint8_t)(word >> 8);
    to[2] = (uint8_t)(word >> 16);
    to[3] = (uint8_t)(word >> 24);
}

/* Whether arn_move_word can copy these bytes, with its last word ending at their end. */
ARN_INLINE bool arn_moves_words(const uint8_t *to, const uint8_t *from, uint32_t bytes) {
    return ((uintptr_t)to | (uintptr_t)from | bytes) % 4 == 0;
}

ARN_INLINE void arn_move_word(uint8_t *to, const uint8_t *from) {
    *(arn_word *)(void *)to = *(const arn_word *)(const void *)from;
}

/* Copies one or more blocks of ARN_BLOCK_BYTES from front to back, and advances both pointers.
 * `*from` is word-aligned. `*to` is any address, and may overlap the source from below. */
ARN_INLINE void arn_copy_blocks(uint8_t **to, const uint8_t **from, uint32_t blocks) {
    const arn_word *in = (const arn_word *)(const void *)*from;
    const arn_word *end = in + blocks * (ARN_BLOCK_BYTES / 4);
    uint8_t *out = *to;
    if ((uintptr_t)out % 4 == 0) {
        for (; in != end; in += 8, out += ARN_BLOCK_BYTES) {
            arn_word *words = (arn_word *)(void *)out;
            words[0] = in[0];
            words[1] = in[1];
            words[2] = in[2];
            words[3] = in[3];
            words[4] = in[4];
            words[5] = in[5];
            words[6] = in[6];
            words[7] = in[7];
        }
    } else {
        for (; in != end; in += 2, out += 8) {
            arn_store_word(out, in[0]);
            arn_store_word(out + 4, in[1]);
        }
    }
    *to = out;
    *from = (const uint8_t *)end;
}

/* Says that four words have just been loaded. Where loads in a row are faster, compilers then keep
 * them together. */
#define ARN_LOADED(a, b, c, d) ((void)0)

/* Saturates to a signed number of `bits` bits, a constant below 32. */
#define ARN_SATURATE(value, bits)                                                                  \
    arn_clamp32(value, -(INT32_C(1) << ((bits) - 1)), (INT32_C(1) << ((bits) - 1)) - 1)

/* Saturates to an unsigned number of `bits` bits, a constant below 31. */
#define ARN_SATURATE_UNSIGNED(value, bits) arn_clamp32(value, 0, (INT32_C(1) << (bits)) - 1)
