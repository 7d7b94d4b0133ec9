/* The test server receives models and inputs from the host over a serial link, runs them, and sends
 * back the outputs. It has no code for any particular board. */
#ifndef ARENITE_SERVER_H
#define ARENITE_SERVER_H

#include <stdbool.h>

#include "arenite/program.h"

#ifdef __cplusplus
extern "C" {
#endif

#include "arenite/server/protocol.h"

typedef struct {
    void *pool; /* holds the program under test, and then its arena */
    size_t pool_bytes;
    int (*read)(void); /* the next byte received, or -1 if there is none yet */
    void (*write)(const uint8_t *data, size_t bytes);
    uint64_t (*counter)(void);
    uint32_t counter_hz, clock_hz;

    /* The rest may be left zero. */
    const char *board, *build_id; /* for the handshake, which sends up to 47 characters of each */
    const char *core;             /* as for `arenite compile`; by default, the compiler's target */
    const void *stored;           /* flash that may hold a program, aligned to ARN_ALIGNMENT */
    size_t stored_bytes;
    arn_reset_cause reset_cause;
    bool emulated;
    bool watched;               /* whether a timer interrupt calls arn_server_watch */
    arn_supervisor *supervisor; /* calls each kernel, when the host asks for checks */
    const arn_fault *fault;     /* what ended the run before this start */
} arn_server_config;

typedef struct {
    arn_frame_header header;
    uint8_t body[ARN_MAX_BODY + sizeof(uint32_t)]; /* and the CRC after it */
    size_t body_bytes;
} arn_frame;

typedef struct {
    arn_frame frame;
    size_t bytes;
    uint8_t block_left;
    bool zero_pending, too_long;
} arn_decoder;

/* The server's state. The caller provides this struct, and must not touch its fields. */
typedef struct {
    arn_server_config config;
    arn_decoder decoder;
    arn_frame reply; /* kept, for a request that comes again */
    bool greeted;
    uint64_t allowance;         /* ticks for each request, or 0 for no limit */
    volatile uint64_t deadline; /* of the request under way */
    volatile bool busy;
    arn_model model;
    arn_transcript transcript;
    const struct arn_kernel *kernels[ARN_MAX_KERNELS];
} arn_server;

/* Call this once, before the others. It copies the configuration. */
void arn_server_init(arn_server *server, const arn_server_config *config);

/* Takes the bytes that have arrived, and answers each request that they complete. */
void arn_server_poll(arn_server *server);

/* Call this from a timer interrupt, ten times a second or more. During a request it writes one
 * byte, which tells the host that the board is alive. If it returns true, the request is past its
 * deadline. Restart the board then, and pass a fault of the kind ARN_FAULT_DEADLINE to
 * arn_server_init. */
bool arn_server_watch(arn_server *server);

#ifdef __cplusplus
}
#endif

#endif
