/* The conversation: each request is carried out once, however often it is sent. */
#include "arenite/server.h"

#include <string.h>

#include "arenite/server/commands.h"
#include "arenite/server/frame.h"

static void ask_to_resend(const arn_server *server) {
    struct {
        arn_frame_header header;
        uint32_t crc;
    } frame = {{ARN_REPLY_RESEND, 0}, 0};
    arn_frame_send(&frame.header, 0, server->config.write);
}

static void explain_restart(arn_server *server) {
    const arn_fault *fault = server->config.fault;
    server->reply.header.kind = fault != NULL ? ARN_REPLY_FAULT : ARN_REPLY_RESTARTED;
    server->reply.body_bytes = fault != NULL ? sizeof *fault : 0;
    if (fault != NULL) {
        memcpy(server->reply.body, fault, sizeof *fault);
    }
}

static void answer(arn_server *server, const arn_frame *request) {
    const bool hello = request->header.kind == ARN_REQUEST_HELLO;
    server->greeted |= hello;
    if (!server->greeted) {
        explain_restart(server);
    } else if (hello || request->header.sequence != server->reply.header.sequence) {
        server->deadline =
            server->allowance > 0 ? server->config.counter() + server->allowance : UINT64_MAX;
        server->busy = !hello && request->header.kind != ARN_REQUEST_DEADLINE;
        arn_server_execute(server, request);
        server->busy = false;
    }
    server->reply.header.sequence = request->header.sequence;
    arn_frame_send(&server->reply.header, server->reply.body_bytes, server->config.write);
}

void arn_server_init(arn_server *server, const arn_server_config *config) {
    memset(server, 0, sizeof *server);
    server->config = *config;
    const size_t skip = (0 - (uintptr_t)config->pool) % ARN_ALIGNMENT;
    server->config.pool = (uint8_t *)config->pool + skip;
    server->config.pool_bytes = config->pool_bytes > skip ? config->pool_bytes - skip : 0;
    ask_to_resend(server); /* a host that is waiting then learns at once why the board restarted */
}

void arn_server_poll(arn_server *server) {
    for (int byte; (byte = server->config.read()) >= 0;) {
        const arn_frame_state state = arn_frame_feed(&server->decoder, (uint8_t)byte);
        if (state == ARN_FRAME_DAMAGED) {
            ask_to_resend(server);
        } else if (state == ARN_FRAME_READY && server->decoder.frame.header.kind < ARN_REPLY_OK) {
            answer(server, &server->decoder.frame);
        }
    }
}

bool arn_server_watch(arn_server *server) {
    if (!server->busy) {
        return false;
    }
    const uint8_t empty_frame = 0;
    server->config.write(&empty_frame, 1);
    return server->config.counter() > server->deadline;
}
