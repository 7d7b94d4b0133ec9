/* What the test firmware needs of a board, and the calls that a board makes in return. */
#ifndef ARENITE_BOARD_H
#define ARENITE_BOARD_H

#include "arenite/server.h"

#define BOARD_REGISTER(address) (*(volatile uint32_t *)(uintptr_t)(address))

enum {
    BOARD_TICK_HZ = 100
};

/* ---- From the board's port ---- */

typedef struct {
    uint32_t clock_hz;   /* the core's, as it really came up */
    uint32_t counter_hz; /* board_counter's */
    arn_reset_cause reset_cause;
    bool emulated;
} board_info;

/* Brings up the clocks, the pins, the counter with its tick at about BOARD_TICK_HZ, and the UART at
 * BOARD_BAUD with its receive interrupt. Every wait in it has a bound. */
board_info board_init(void);

/* Sends a byte over the UART. It waits only while an earlier byte is in the way. */
void board_write(uint8_t byte);

/* Gives the ticks of a counter that runs at counter_hz. It is also called from interrupts. */
uint64_t board_counter(void);

/* Handles every interrupt that the port enables. It returns true if the tick was among them. */
bool board_interrupt(void);

/* Looks at a register up to `tries` times, for the masked bits to be `wanted`. */
static inline bool board_wait(const volatile uint32_t *status, uint32_t mask, uint32_t wanted,
                              uint32_t tries) {
    while ((*status & mask) != wanted) {
        if (tries-- == 0) {
            return false;
        }
    }
    return true;
}

/* ---- From the start-up code of the board's architecture ---- */

uint32_t cpu_mask_interrupts(void);
void cpu_restore_interrupts(uint32_t state);

/* Returns once an interrupt is pending, even a masked one. */
void cpu_sleep(void);

/* A supervisor for arn_model, which checks the calling convention and measures the stack. */
arn_status board_supervise(const arn_kernel *kernel, const arn_call *call);

/* ---- From the firmware ---- */

/* `fault` is what ended the run before this start, or NULL. */
_Noreturn void firmware_main(const arn_fault *fault);

/* The port calls this from its receive interrupt, with each byte. */
void firmware_receive(uint8_t byte);

/* Call this at each tick. If it returns true, a request is past its deadline, and must be ended by
 * a restart. */
bool firmware_tick(void);

#endif
