/* Frames on the wire: COBS-encoded, with a zero byte before and after. */
#ifndef ARENITE_SERVER_FRAME_H
#define ARENITE_SERVER_FRAME_H

#include "arenite/server.h"

typedef enum {
    ARN_FRAME_PENDING,
    ARN_FRAME_READY, /* in decoder->frame, until the next byte is fed */
    ARN_FRAME_DAMAGED
} arn_frame_state;

/* A decoder starts zeroed. */
arn_frame_state arn_frame_feed(arn_decoder *decoder, uint8_t byte);

/* Sends the header and `body_bytes` after it, and appends their CRC there first. */
void arn_frame_send(arn_frame_header *frame, size_t body_bytes,
                    void (*write)(const uint8_t *, size_t));

#endif
