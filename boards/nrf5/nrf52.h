/* What an nRF52 needs beyond nrf5.c; see the nRF52833 and nRF52840 Product Specifications. The core
 * always runs at 64 MHz. The counter is TIMER0, at a quarter of that, since SysTick stops while
 * these chips sleep. */
#ifndef ARENITE_NRF52_H
#define ARENITE_NRF52_H

#include "cortex-m/cpu.h"
#include "nrf5/nrf5.h"

#define FICR_VARIANT BOARD_REGISTER(0x10000104)
#define UICR_APPROTECT BOARD_REGISTER(0x10001208)
#define APPROTECT_DISABLE BOARD_REGISTER(0x40000558)
#define NVMC_READY BOARD_REGISTER(0x4001E400)
#define NVMC_CONFIG BOARD_REGISTER(0x4001E504)
#define NVMC_ICACHECNF BOARD_REGISTER(0x4001E540)

enum {
    NRF52_CLOCK_HZ = 64000000,
    PROTECTION_OFF = 0x5A,
    NVMC_TRIES = 100000
};

/* From some build code on, a chip locks its debug port at each power-on unless both the UICR and
 * the firmware say otherwise, and only a mass erase opens it again. Earlier chips are open as long
 * as the UICR is left alone. A UICR that someone has set is respected. */
static inline void nrf52_keep_debug_port_open(uint8_t first_locking_build_code) {
    const uint32_t build_code = FICR_VARIANT >> 8 & 0xFF;
    if (build_code < first_locking_build_code || build_code > 'Z') {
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

static inline board_info nrf52_start(uint32_t tx_pin, uint32_t rx_pin) {
    NVMC_ICACHECNF = 1;
    board_info info = nrf5_start(tx_pin, rx_pin);
    info.clock_hz = NRF52_CLOCK_HZ;
    info.emulated = cpu_is_emulated();
    return info;
}

#endif
