/* Between the start-up code of an architecture, and the part that is the same on all. */
#ifndef ARENITE_COMMON_START_H
#define ARENITE_COMMON_START_H

#include "board.h"

extern uint8_t stack_start[], stack_end[]; /* from the linker script */

enum {
    CPU_MOST_SAVED = 24
};

/* From the architecture: calls `invoke` with the callee-saved registers loaded from `registers`,
 * and stores them back there afterwards. They are r4 to r11 and then s16 to s31, or s0 to s11. */
arn_status cpu_call_with(arn_status (*invoke)(const arn_call *), const arn_call *call,
                         uint32_t *registers);

uintptr_t cpu_stack_pointer(void);

/* Sets up the C program's memory and runs the firmware. Needs only a stack. */
_Noreturn void start_firmware(void);

/* Keeps a fault for after the next start, when the firmware can be trusted to report it. */
void keep_fault(const arn_fault *fault);

#endif
