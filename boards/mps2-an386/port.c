/* Arm's MPS2 with the AN386 image. The board's controller sets up the clock before the core starts.
 */
#include "cortex-m/cpu.h"
#include "mps/uart.h"

#define SYSCON_RSTINFO BOARD_REGISTER(0x4001F010)

enum {
    CLOCK_HZ = 25000000,
    UART0_RX_INTERRUPT = 0,
    RSTINFO_SOFTWARE = 1 << 0,
    RSTINFO_WATCHDOG = 1 << 1,
    RSTINFO_LOCKUP = 1 << 2
};

static arn_reset_cause take_reset_cause(void) {
    const uint32_t info = SYSCON_RSTINFO;
    SYSCON_RSTINFO = info; /* a 1 clears its bit */
    return info & RSTINFO_LOCKUP     ? ARN_RESET_LOCKUP
           : info & RSTINFO_WATCHDOG ? ARN_RESET_WATCHDOG
           : info & RSTINFO_SOFTWARE ? ARN_RESET_SOFTWARE
                                     : ARN_RESET_UNKNOWN;
}

board_info board_init(void) {
    systick_start(CLOCK_HZ);
    uart_start(CLOCK_HZ, UART0_RX_INTERRUPT);
    return (board_info){CLOCK_HZ, CLOCK_HZ, take_reset_cause(), cpu_is_emulated()};
}
