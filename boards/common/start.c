#include "common/start.h"

#include <string.h>

enum {
    FAULT_KEPT = 0x0FA17ED0
};

extern uint8_t data_load[], data_start[], data_end[], bss_start[], bss_end[];

__attribute__((section(".noinit"))) static struct {
    uint32_t mark;
    arn_fault fault;
} kept;

void keep_fault(const arn_fault *fault) {
    kept.fault = *fault;
    kept.mark = FAULT_KEPT;
}

void start_firmware(void) {
    memcpy(data_start, data_load, (uintptr_t)data_end - (uintptr_t)data_start);
    memset(bss_start, 0, (uintptr_t)bss_end - (uintptr_t)bss_start);
    const bool faulted = kept.mark == FAULT_KEPT;
    kept.mark = 0;
    firmware_main(faulted ? &kept.fault : NULL);
}
