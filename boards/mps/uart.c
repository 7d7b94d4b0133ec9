#include "mps/uart.h"

#include "cortex-m/cpu.h"

#define UART_DATA BOARD_REGISTER(UART_BASE + 0x00)
#define UART_STATE BOARD_REGISTER(UART_BASE + 0x04)
#define UART_CTRL BOARD_REGISTER(UART_BASE + 0x08)
#define UART_INTCLEAR BOARD_REGISTER(UART_BASE + 0x0C)
#define UART_BAUDDIV BOARD_REGISTER(UART_BASE + 0x10)

enum {
    STATE_TX_FULL = 1 << 0,
    STATE_RX_FULL = 1 << 1,
    STATE_RX_OVERRUN = 1 << 3,
    CTRL_TX = 1 << 0,
    CTRL_RX = 1 << 1,
    CTRL_RX_INTERRUPT = 1 << 3,
    INTCLEAR_RX = 1 << 1
};

void uart_start(uint32_t clock_hz, unsigned interrupt) {
    UART_BAUDDIV = (clock_hz + BOARD_BAUD / 2) / BOARD_BAUD;
    UART_CTRL = CTRL_TX | CTRL_RX | CTRL_RX_INTERRUPT;
    cpu_enable_interrupt(interrupt);
}

void board_write(uint8_t byte) {
    while (UART_STATE & STATE_TX_FULL) {
    }
    UART_DATA = byte;
}

bool board_interrupt(void) {
    UART_INTCLEAR = INTCLEAR_RX;
    UART_STATE = STATE_RX_OVERRUN;
    while (UART_STATE & STATE_RX_FULL) {
        firmware_receive((uint8_t)UART_DATA);
    }
    return false;
}
