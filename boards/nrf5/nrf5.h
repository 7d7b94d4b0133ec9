/* The peripherals that the nRF51 and nRF52 share: the crystal, GPIO, UART0 and TIMER0. nrf5.c is a
 * port's board_write, board_counter and board_interrupt. */
#ifndef ARENITE_NRF5_H
#define ARENITE_NRF5_H

#include "board.h"

/* Fills in all of the board_info but clock_hz and emulated. */
board_info nrf5_start(uint32_t tx_pin, uint32_t rx_pin);

#endif
