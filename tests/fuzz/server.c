/* For libFuzzer: frames, commands, and tensor and string data, sent to a server that holds a sound
 * program. Those come from the files 0, 1 and so on in the folder that PROGRAMS names.
 *
 * An input is a byte that picks the program, and then records: a kind, a length, and that many
 * bytes. Kind 0 sends them as they are, and any other makes them the body of a sound frame. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arenite/server.h"
#include "arenite/server/frame.h"
#include "kernels.h"

static arn_header *programs[256];
static size_t program_count;
static arn_server server;
static uint8_t line[1024];
static size_t line_read, line_written;

static int from_line(void) {
    return line_read < line_written ? line[line_read++] : -1;
}

static void to_line(const uint8_t *data, size_t bytes) {
    memcpy(line + line_written, data, bytes);
    line_written += bytes;
}

static void discard(const uint8_t *data, size_t bytes) {
    (void)arn_crc32(data, bytes); /* which shows any byte that may not be read */
}

static uint64_t counter(void) {
    return 0;
}

static void request(uint8_t kind, const void *body, size_t bytes) {
    static uint16_t sequence;
    arn_frame frame = {.header = {kind, ++sequence}};
    memcpy(frame.body, body, bytes);
    line_read = line_written = 0;
    if (kind == ARN_REQUEST_INVOKE) { /* which may rightly take for ever */
        memset(&frame.body[offsetof(arn_invocation, repeat) + 1], 0, 3);
        frame.body[offsetof(arn_invocation, repeat)] %= 3;
    }
    if (kind == 0) {
        to_line(body, bytes);
    } else if (kind != ARN_REQUEST_TRAP && kind != ARN_REQUEST_SPIN) {
        arn_frame_send(&frame.header, bytes, to_line);
    }
    arn_server_poll(&server);
}

static void read_programs(void) {
    for (char path[1024];; program_count++) {
        snprintf(path, sizeof path, "%s/%zu", getenv("PROGRAMS"), program_count);
        FILE *file = fopen(path, "rb");
        if (file == NULL) {
            return;
        }
        fread(programs[program_count] = malloc(1 << 16), 1, 1 << 16, file);
        fclose(file);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    if (program_count == 0) {
        read_programs();
    }
    const arn_header *program = programs[bytes > 0 ? data[0] % program_count : 0];
    const size_t outside = program->bytes + ARN_FENCE_BYTES, inside = program->arena_bytes;
    const size_t size = outside + inside + ARN_FENCE_BYTES;
    uint8_t *pool = memcpy(calloc(size, 1), program, program->bytes), *before = malloc(size);
    arn_server_init(&server,
                    &(arn_server_config){pool, size, from_line, discard, counter, 1, 1,
                                         .stored = program, .stored_bytes = program->bytes});
    struct {
        uint32_t bytes;
        uint16_t indices[ARN_MAX_KERNELS];
    } load = {program->bytes, {0}};
    const size_t kernels = find_kernels(program, load.indices);
    request(ARN_REQUEST_HELLO, "", 0);
    request(ARN_REQUEST_LOAD, &load, sizeof load.bytes + 2 * kernels);
    request(ARN_REQUEST_PREPARE, "", 0);
    if (!server.model.ready) {
        abort();
    }
    for (size_t at = 1; at + 2 <= bytes && at + 2 + data[at + 1] <= bytes;
         at += 2u + data[at + 1]) {
        memcpy(before, pool, size);
        const uint8_t kind = data[at];
        request(kind, &data[at + 2], data[at + 1]);
        if (kind == ARN_REQUEST_STORE || kind == ARN_REQUEST_LOAD_STORED) {
            break; /* the arena is now elsewhere, or the program is no longer sound */
        }
        if (kind != ARN_REQUEST_JUNK &&
            (memcmp(pool, before, outside) ||
             memcmp(pool + outside + inside, before + outside + inside, ARN_FENCE_BYTES))) {
            abort();
        }
    }
    free(before);
    free(pool);
    return 0;
}
