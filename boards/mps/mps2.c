/* Arm's MPS2 with the AN383, AN386 or AN500 image. The board's controller sets up the clock before
 * the core starts. */
#include "cortex-m/cpu.h"
#include "mps/uart.h"

#define CCR BOARD_REGISTER(0xE000ED14)
#define SYSCON_RSTINFO BOARD_REGISTER(0x4001F010)

enum {
    CLOCK_HZ = 25000000,
    CCR_TRAP_UNALIGNED = 1 << 3,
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
#ifdef __ARM_ARCH_6M__
    /* A Cortex-M0+ always traps, but the Cortex-M3 that stands in for it in QEMU must be asked. */
    CCR |= CCR_TRAP_UNALIGNED;
#endif
    systick_start(CLOCK_HZ);
    uart_start(CLOCK_HZ, UART0_RX_INTERRUPT);
    return (board_info){CLOCK_HZ, CLOCK_HZ, take_reset_cause(), cpu_is_emulated()};
}
