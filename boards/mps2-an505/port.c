/* Arm's MPS2+ with the AN505 image. The board's controller sets up the clock before the core
 * starts. The firmware stays in the Secure state, so every address is a Secure alias. */
#include "cortex-m/cpu.h"
#include "mps/subsystem.h"
#include "mps/uart.h"

enum {
    CLOCK_HZ = 20000000,
    UART0_RX_INTERRUPT = 32,
    SYSTEM_CONTROL = 0x50021000,
    RESET_CPU0_REQUEST = 1 << 4
};

board_info board_init(void) {
    const arn_reset_cause cause = subsystem_start(SYSTEM_CONTROL, RESET_CPU0_REQUEST);
    systick_start(CLOCK_HZ);
    uart_start(CLOCK_HZ, UART0_RX_INTERRUPT);
    return (board_info){CLOCK_HZ, CLOCK_HZ, cause, cpu_is_emulated()};
}
