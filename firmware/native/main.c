/* The test server as a program on stdin and stdout, which --sanitize builds with sanitizers. */
#define _XOPEN_SOURCE 700

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "arenite/server.h"
#include "native/supervisor.h"

static arn_server server;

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

/* The host takes this exit code for a missed deadline, and starts the server again. */
static void watch(int signal_number) {
    (void)signal_number;
    if (server.busy && nanoseconds() > server.deadline) {
        _exit(124);
    }
}

int main(void) {
    static uint8_t pool[64 << 20];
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
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = watch, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100000}, {0, 100000}}, NULL);
    arn_server_poll(&server);
}
