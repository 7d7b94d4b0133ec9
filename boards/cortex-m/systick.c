/* The counter and the tick, both from SysTick. It counts core cycles as DWT's CYCCNT does, but
 * needs no unlocking, is not stopped by a debugger that disconnects, and runs under QEMU. */
#include "cortex-m/cpu.h"

#define SYST_CSR BOARD_REGISTER(0xE000E010)
#define SYST_RVR BOARD_REGISTER(0xE000E014)
#define SYST_CVR BOARD_REGISTER(0xE000E018)
#define ICSR BOARD_REGISTER(0xE000ED04)

enum {
    CSR_ENABLE = 1 << 0,
    CSR_INTERRUPT = 1 << 1,
    CSR_CORE_CLOCK = 1 << 2,
    ICSR_SYSTICK_PENDING = 1 << 26
};

static uint32_t period;
static volatile uint64_t whole_periods; /* in cycles */

void systick_start(uint32_t clock_hz) {
    period = clock_hz / BOARD_TICK_HZ;
    SYST_RVR = period - 1;
    SYST_CVR = 0;
    SYST_CSR = CSR_ENABLE | CSR_INTERRUPT | CSR_CORE_CLOCK;
}

bool systick_interrupt(void) {
    whole_periods += period;
    return true;
}

/* SysTick counts down, and its interrupt becomes pending as it reaches 0. */
uint64_t board_counter(void) {
    const uint32_t state = cpu_mask_interrupts();
    uint64_t cycles = whole_periods;
    uint32_t left = SYST_CVR;
    if (ICSR & ICSR_SYSTICK_PENDING) {
        cycles += period;
        left = SYST_CVR;
    }
    cpu_restore_interrupts(state);
    return cycles + (left == 0 ? 0 : period - left);
}
