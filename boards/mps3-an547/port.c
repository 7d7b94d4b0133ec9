/* Arm's MPS3 with the AN547 image. The board's controller sets up the clocks before the core
 * starts. The firmware stays in the Secure state and in the tightly coupled memories, which have no
 * wait states and need no cache. */
#include "cortex-m/cpu.h"
#include "mps/uart.h"

#define SYSCTRL_RESET_SYNDROME BOARD_REGISTER(0x58021100)
#define SYSCTRL_RESET_MASK BOARD_REGISTER(0x58021104)
#define CCR BOARD_REGISTER(0xE000ED14)

enum {
    CLOCK_HZ = 32000000,
    PERIPHERAL_HZ = 25000000,
    UART0_RX_INTERRUPT = 33,
    RESET_POWER = 1 << 0,
    RESET_WATCHDOGS = 7 << 1,
    RESET_CPU0_REQUEST = 1 << 8, /* in both registers */
    CCR_LOOP_CACHE = 1 << 19
};

static arn_reset_cause take_reset_cause(void) {
    const uint32_t syndrome = SYSCTRL_RESET_SYNDROME;
    SYSCTRL_RESET_SYNDROME = 0;
    return syndrome & RESET_WATCHDOGS      ? ARN_RESET_WATCHDOG
           : syndrome & RESET_CPU0_REQUEST ? ARN_RESET_SOFTWARE
           : syndrome & RESET_POWER        ? ARN_RESET_POWER
                                           : ARN_RESET_UNKNOWN;
}

board_info board_init(void) {
    SYSCTRL_RESET_MASK |= RESET_CPU0_REQUEST; /* or the subsystem ignores SYSRESETREQ */
    CCR |= CCR_LOOP_CACHE;                    /* or low-overhead loops are not */
    systick_start(CLOCK_HZ);
    uart_start(PERIPHERAL_HZ, UART0_RX_INTERRUPT);
    return (board_info){CLOCK_HZ, CLOCK_HZ, take_reset_cause(), cpu_is_emulated()};
}
