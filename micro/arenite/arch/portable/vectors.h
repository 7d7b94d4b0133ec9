/* The steps around the inner loops that a vector unit can do at once. Included by loops.h. */

ARN_INLINE void arn_scale_four(const arn_scaling *scaling, const int32_t sums[4], uint8_t *out) {
    out[0] = arn_scale(scaling, 0, sums[0]);
    out[1] = arn_scale(scaling, 1, sums[1]);
    out[2] = arn_scale(scaling, 2, sums[2]);
    out[3] = arn_scale(scaling, 3, sums[3]);
}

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
