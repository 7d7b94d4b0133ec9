// As much of Arduino as the sketch uses, on stdin and stdout.
#pragma once

#include <poll.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define F_CPU 48000000L

static struct {
    void begin(long) {}

    int read() {
        pollfd input = {STDIN_FILENO, POLLIN, 0};
        uint8_t byte;
        if (poll(&input, 1, 20) == 0) {
            return -1;
        }
        if (::read(STDIN_FILENO, &byte, 1) != 1) {
            _exit(0);
        }
        return byte;
    }

    void write(const uint8_t *data, size_t bytes) {
        if (::write(STDOUT_FILENO, data, bytes) != ssize_t(bytes)) {
            _exit(0);
        }
    }
} Serial;

// CLOCK_RATE is how fast the counter runs: 0 stops it, and 1.1 is ten percent fast.
static unsigned long micros() {
    const char *rate = getenv("CLOCK_RATE");
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const double exact = double(now.tv_sec) * 1e6 + double(now.tv_nsec) / 1e3;
    return (unsigned long)(exact * (rate != nullptr ? atof(rate) : 1));
}

void setup();
void loop();

int main() {
    for (setup();;) {
        loop();
    }
}
