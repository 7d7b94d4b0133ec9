/* The nRF52840 DK; see the nRF52840 Product Specification. The core always runs at 64 MHz. The
 * counter is TIMER0, at a quarter of that, since SysTick stops while this chip sleeps. */
#include "cortex-m/cpu.h"
#include "nrf5/nrf5.h"

#define FICR_VARIANT BOARD_REGISTER(0x10000104)
#define UICR_APPROTECT BOARD_REGISTER(0x10001208)
#define APPROTECT_DISABLE BOARD_REGISTER(0x40000558)
#define NVMC_READY BOARD_REGISTER(0x4001E400)
#define NVMC_CONFIG BOARD_REGISTER(0x4001E504)
#define NVMC_ICACHECNF BOARD_REGISTER(0x4001E540)

enum {
    CLOCK_HZ = 64000000,
    PIN_TX = 6, /* to and from the J-Link */
    PIN_RX = 8,
    PROTECTION_OFF = 0x5A,
    NVMC_TRIES = 100000
};

/* From build code F (revision 3) on, the chip locks its debug port at each power-on unless both the
 * UICR and the firmware say otherwise, and only a mass erase opens it again. Earlier chips are open
 * as long as the UICR is left alone. A UICR that someone has set is respected. */
static void keep_debug_port_open(void) {
    const uint32_t build_code = FICR_VARIANT >> 8 & 0xFF;
    if (build_code < 'F' || build_code > 'Z') {
        return;
    }
    if (UICR_APPROTECT == UINT32_MAX) {
        NVMC_CONFIG = 1;
        board_wait(&NVMC_READY, 1, 1, NVMC_TRIES);
        UICR_APPROTECT = PROTECTION_OFF;
        board_wait(&NVMC_READY, 1, 1, NVMC_TRIES);
        NVMC_CONFIG = 0;
    }
    APPROTECT_DISABLE = UICR_APPROTECT;
}

board_info board_init(void) {
    keep_debug_port_open();
    NVMC_ICACHECNF = 1;
    board_info info = nrf5_start(PIN_TX, PIN_RX);
    info.clock_hz = CLOCK_HZ;
    info.emulated = cpu_is_emulated();
    return info;
}
