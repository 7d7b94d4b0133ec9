/* Arm's MPS3 with the AN547 image. The board's controller sets up the clocks before the core
 * starts. The firmware stays in the Secure state and in the tightly coupled memories, which have no
 * wait states and need no cache. */
#include "cortex-m/cpu.h"
#include "mps/subsystem.h"
#include "mps/uart.h"

#define CCR BOARD_REGISTER(0xE000ED14)
#define CPDLPSTATE BOARD_REGISTER(0xE001E300)

enum {
    CLOCK_HZ = 32000000,
    PERIPHERAL_HZ = 25000000,
    UART0_RX_INTERRUPT = 33,
    SYSTEM_CONTROL = 0x58021000,
    RESET_CPU0_REQUEST = 1 << 8,
    CCR_LOOP_CACHE = 1 << 19,
    ELPSTATE = 3 << 4,
    ELPSTATE_CLOCK_OFF = 1 << 4
};

board_info board_init(void) {
    const arn_reset_cause cause = subsystem_start(SYSTEM_CONTROL, RESET_CPU0_REQUEST);
    CCR |= CCR_LOOP_CACHE; /* without it, low-overhead loops still pay for each branch */
    /* By default an idle Helium unit may lose its power, and the next instruction waits for it. */
    CPDLPSTATE = (CPDLPSTATE & ~(uint32_t)ELPSTATE) | ELPSTATE_CLOCK_OFF;
    cpu_barrier();
    systick_start(CLOCK_HZ);
    uart_start(PERIPHERAL_HZ, UART0_RX_INTERRUPT);
    return (board_info){CLOCK_HZ, CLOCK_HZ, cause, cpu_is_emulated()};
}
