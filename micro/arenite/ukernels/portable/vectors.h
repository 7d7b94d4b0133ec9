/* The inline microkernels in plain C, for the sets that lack their own. Included by vectors.h. */

#ifndef ARN_LONG_RUN
#define ARN_LONG_RUN (2 * ARN_BLOCK_BYTES) /* from which on arn_copy is quicker than arn_move */
#endif

#ifndef arn_move
/* Copies one byte or more, between buffers that do not overlap. */
ARN_INLINE void arn_move(uint8_t *to, const uint8_t *from, uint32_t bytes) {
    if (!arn_moves_words(to, from, bytes)) {
        do {
            bytes--;
            to[bytes] = from[bytes];
        } while (bytes != 0);
        return;
    }
    for (bytes -= 4; (int32_t)bytes > 0; bytes -= 4) {
        arn_move_word(to + bytes, from + bytes);
    }
    arn_move_word(to, from);
}
#endif

#ifndef arn_dot_int8
/* `count` is a positive multiple of 4, and both vectors are word-aligned. */
ARN_INLINE int32_t arn_dot_int8(const int8_t *a, const int8_t *b, uint32_t count) {
    int32_t sum = 0;
    for (const int8_t *end = a + count; a != end; a += 4, b += 4) {
        sum += a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
    }
    return sum;
}
#endif

#ifndef arn_dot_int16
/* Adds eight products. It wraps. */
ARN_INLINE uint32_t arn_dot_int16(uint32_t sum, const arn_i16 *inputs, const int8_t *weights) {
    for (int i = 0; i < 8; i += 4) {
        sum += (uint32_t)(inputs[i] * weights[i] + inputs[i + 1] * weights[i + 1] +
                          inputs[i + 2] * weights[i + 2] + inputs[i + 3] * weights[i + 3]);
    }
    return sum;
}
#endif
