/* The part of starting, and of restarting after a fault, that is the same on every architecture. */
#ifndef ARENITE_COMMON_START_H
#define ARENITE_COMMON_START_H

#include "board.h"

extern uint8_t stack_start[], stack_end[]; /* from the linker script */

/* Sets up the C program's memory and runs the firmware. Needs only a stack. */
_Noreturn void start_firmware(void);

/* Keeps a fault for after the next start, when the firmware can be trusted to report it. */
void keep_fault(const arn_fault *fault);

#endif
