/* The peripherals that the nRF51 and nRF52 share: the crystal, GPIO, UART0 and TIMER0. nrf5.c is a
 * port's board_write, board_counter and board_interrupt. */
#ifndef ARENITE_NRF5_H
#define ARENITE_NRF5_H

#include "board.h"

/* The pins of port 1 are numbered from 32. */
void nrf5_drive_pin(uint32_t pin, bool high);

/* Fills in the board_info's counter_hz and reset_cause. */
board_info nrf5_start(uint32_t tx_pin, uint32_t rx_pin);

#endif
