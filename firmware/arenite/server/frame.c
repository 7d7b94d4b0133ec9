#include "arenite/server/frame.h"

#include <string.h>

#include "arenite/kernel.h"

enum {
    CRC_BYTES = sizeof(uint32_t),
    OVERHEAD = sizeof(arn_frame_header) + CRC_BYTES,
    LONGEST_BLOCK = 254
};

ARN_STATIC_ASSERT(a_frame_has_no_holes, offsetof(arn_frame, body) == sizeof(arn_frame_header));

static void append(arn_decoder *decoder, uint8_t byte) {
    if (decoder->bytes == ARN_MAX_BODY + OVERHEAD) {
        decoder->too_long = true;
    } else {
        ((uint8_t *)&decoder->frame)[decoder->bytes++] = byte;
    }
}

static bool is_intact(const arn_decoder *decoder) {
    if (decoder->too_long || decoder->block_left > 0 || decoder->bytes < OVERHEAD) {
        return false;
    }
    uint32_t crc;
    memcpy(&crc, &decoder->frame.body[decoder->bytes - OVERHEAD], CRC_BYTES);
    return crc == arn_crc32(&decoder->frame, decoder->bytes - CRC_BYTES);
}

static arn_frame_state finish(arn_decoder *decoder) {
    arn_frame_state state = decoder->bytes == 0 ? ARN_FRAME_PENDING : ARN_FRAME_DAMAGED;
    if (is_intact(decoder)) {
        decoder->frame.body_bytes = decoder->bytes - OVERHEAD;
        state = ARN_FRAME_READY;
    }
    decoder->bytes = decoder->block_left = 0;
    decoder->zero_pending = decoder->too_long = false;
    return state;
}

arn_frame_state arn_frame_feed(arn_decoder *decoder, uint8_t byte) {
    if (byte == 0) {
        return finish(decoder);
    }
    if (decoder->block_left > 0) {
        append(decoder, byte);
        decoder->block_left--;
    } else {
        if (decoder->zero_pending) {
            append(decoder, 0);
        }
        decoder->block_left = (uint8_t)(byte - 1);
        decoder->zero_pending = decoder->block_left < LONGEST_BLOCK;
    }
    return ARN_FRAME_PENDING;
}

void arn_frame_send(arn_frame_header *frame, size_t body_bytes,
                    void (*write)(const uint8_t *, size_t)) {
    uint8_t *data = (uint8_t *)frame;
    const size_t bytes = body_bytes + OVERHEAD;
    const uint32_t crc = arn_crc32(data, bytes - CRC_BYTES);
    memcpy(&data[bytes - CRC_BYTES], &crc, CRC_BYTES);

    const uint8_t delimiter = 0;
    write(&delimiter, 1);
    for (size_t at = 0; at <= bytes;) {
        size_t length = 0;
        while (length < LONGEST_BLOCK && at + length < bytes && data[at + length] != 0) {
            length++;
        }
        const uint8_t code = (uint8_t)(length + 1);
        write(&code, 1);
        write(&data[at], length);
        at += length < LONGEST_BLOCK ? length + 1 : length; /* a short block implies a zero */
    }
    write(&delimiter, 1);
}
