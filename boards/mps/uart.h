/* The CMSDK APB UART (Arm DDI 0479) at UART_BASE, which is also a port's board_write and its
 * board_interrupt. */
#ifndef ARENITE_MPS_UART_H
#define ARENITE_MPS_UART_H

#include "board.h"

/* `clock_hz` is the UART's own, and `interrupt` the number of its receive interrupt. */
void uart_start(uint32_t clock_hz, unsigned interrupt);

#endif
