/* The micro:bit v1: an nRF51822, whose core has no SysTick and runs at the peripherals' 16 MHz. */
#include "nrf5/nrf5.h"

#define FICR_DEVICEID1 BOARD_REGISTER(0x10000064)

enum {
    PIN_TX = 24, /* to and from the USB interface chip */
    PIN_RX = 25,
    QEMU_DEVICEID1 = 0x12345678 /* on a chip it is random */
};

board_info board_init(void) {
    board_info info = nrf5_start(PIN_TX, PIN_RX);
    info.clock_hz = info.counter_hz;
    info.emulated = FICR_DEVICEID1 == QEMU_DEVICEID1;
    return info;
}
