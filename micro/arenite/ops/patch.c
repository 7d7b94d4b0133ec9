#include "arenite/ops/patch.h"

ARN_INLINE void fill_bytes(uint8_t *patch, const arn_layer *layer) {
    const uint32_t blank = layer->blank;
    for (arn_word *word = (void *)patch, *end = word + layer->terms / 4; word != end; word++) {
        *word = blank;
    }
}

ARN_HOT void arn_gather(const arn_layer *layer, const arn_cursor *at, uint8_t *patch) {
    arn_gather_with(layer, at, patch, 1, arn_move, fill_bytes);
}
