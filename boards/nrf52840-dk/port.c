/* The nRF52840 DK. */
#include "nrf5/nrf52.h"

enum {
    PIN_RTS = 5, /* to and from the J-Link */
    PIN_TX = 6,
    PIN_RX = 8
};

board_info board_init(void) {
    nrf52_keep_debug_port_open('F');
    /* At the first byte, the J-Link looks at this pin to guess whether there is flow control. Low
     * means that the chip is always ready to receive. */
    nrf5_drive_pin(PIN_RTS, false);
    return nrf52_start(PIN_TX, PIN_RX);
}
