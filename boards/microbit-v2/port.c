/* The micro:bit V2: an nRF52833. */
#include "nrf5/nrf52.h"

enum {
    PIN_TX = 6, /* P0.06 and P1.08, to and from the USB interface chip */
    PIN_RX = 32 + 8
};

board_info board_init(void) {
    nrf52_keep_debug_port_open('B');
    return nrf52_start(PIN_TX, PIN_RX);
}
