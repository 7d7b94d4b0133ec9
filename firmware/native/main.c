/* The test server as a program on stdin and stdout, which --sanitize builds with sanitizers. */
#define _POSIX_C_SOURCE 200809L

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "arenite/server.h"
#include "native/sanitize.h"

static int read_byte(void) {
    fflush(stdout);
    const int byte = getchar();
    if (byte == EOF) {
        exit(0);
    }
    return byte;
}

static void write_bytes(const uint8_t *data, size_t bytes) {
    fwrite(data, 1, bytes, stdout);
}

static uint64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

int main(void) {
    static uint8_t pool[64 << 20];
    static arn_server server;
    const arn_server_config config = {
        .pool = pool,
        .pool_bytes = sizeof pool,
        .read = read_byte,
        .write = write_bytes,
        .counter = nanoseconds,
        .counter_hz = 1000000000,
        .clock_hz = 100000000, /* only scales deadlines */
        .board = "sanitizers",
        .core = "cortex-m4",
        .supervisor = arn_invoke_sanitized,
    };
    arn_server_init(&server, &config);
    arn_server_poll(&server);
}
