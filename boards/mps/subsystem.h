/* The reset logic of Arm's subsystems: the IoT Kit of the AN505, and the SSE-300 of the AN547. */
#ifndef ARENITE_MPS_SUBSYSTEM_H
#define ARENITE_MPS_SUBSYSTEM_H

#include "board.h"

enum {
    RESET_SYNDROME = 0x100, /* from the start of the system control registers */
    RESET_MASK = 0x104,
    RESET_POWER = 1 << 0,
    RESET_WATCHDOGS = 7 << 1
};

/* Lets the core reset the system, which otherwise ignores SYSRESETREQ, and returns the cause of the
 * last reset. `request` is the bit that stands for that core in both registers. */
static inline arn_reset_cause subsystem_start(uintptr_t system_control, uint32_t request) {
    BOARD_REGISTER(system_control + RESET_MASK) |= request;
    const uint32_t syndrome = BOARD_REGISTER(system_control + RESET_SYNDROME);
    BOARD_REGISTER(system_control + RESET_SYNDROME) = 0;
    return syndrome & RESET_WATCHDOGS ? ARN_RESET_WATCHDOG
           : syndrome & request       ? ARN_RESET_SOFTWARE
           : syndrome & RESET_POWER   ? ARN_RESET_POWER
                                      : ARN_RESET_UNKNOWN;
}

#endif
