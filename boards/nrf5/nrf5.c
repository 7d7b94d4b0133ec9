/* See the nRF51 Series Reference Manual and the nRF52833 and nRF52840 Product Specifications. */
#include "nrf5/nrf5.h"

#include "cortex-m/cpu.h"

#define CLOCK_HFCLKSTART BOARD_REGISTER(0x40000000)
#define CLOCK_HFCLKSTARTED BOARD_REGISTER(0x40000100)
#define POWER_RESETREAS BOARD_REGISTER(0x40000400)
#define UART_STARTRX BOARD_REGISTER(0x40002000)
#define UART_STARTTX BOARD_REGISTER(0x40002008)
#define UART_RXDRDY BOARD_REGISTER(0x40002108)
#define UART_TXDRDY BOARD_REGISTER(0x4000211C)
#define UART_ERROR BOARD_REGISTER(0x40002124)
#define UART_INTENSET BOARD_REGISTER(0x40002304)
#define UART_ERRORSRC BOARD_REGISTER(0x40002480)
#define UART_ENABLE BOARD_REGISTER(0x40002500)
#define UART_PSELTXD BOARD_REGISTER(0x4000250C)
#define UART_PSELRXD BOARD_REGISTER(0x40002514)
#define UART_RXD BOARD_REGISTER(0x40002518)
#define UART_TXD BOARD_REGISTER(0x4000251C)
#define UART_BAUDRATE BOARD_REGISTER(0x40002524)
#define TIMER_START BOARD_REGISTER(0x40008000)
#define TIMER_CAPTURE0 BOARD_REGISTER(0x40008040)
#define TIMER_COMPARE1 BOARD_REGISTER(0x40008144)
#define TIMER_INTENSET BOARD_REGISTER(0x40008304)
#define TIMER_BITMODE BOARD_REGISTER(0x40008508)
#define TIMER_PRESCALER BOARD_REGISTER(0x40008510)
#define TIMER_CC0 BOARD_REGISTER(0x40008540)
#define TIMER_CC1 BOARD_REGISTER(0x40008544)
#define WDT_RUNSTATUS BOARD_REGISTER(0x40010400)
#define WDT_RR(n) BOARD_REGISTER(0x40010600 + 4 * (n))
#define GPIO_PORT(pin) (0x50000000 + 0x300 * ((pin) / 32))
#define GPIO_OUTSET(pin) BOARD_REGISTER(GPIO_PORT(pin) + 0x508)
#define GPIO_OUTCLR(pin) BOARD_REGISTER(GPIO_PORT(pin) + 0x50C)
#define GPIO_PIN_CNF(pin) BOARD_REGISTER(GPIO_PORT(pin) + 0x700 + 4 * ((pin) % 32))

enum {
    PERIPHERAL_HZ = 16000000,
    CRYSTAL_TRIES = 100000, /* 5 ms or more; it starts within 1 */
    RESETREAS_PIN = 1 << 0,
    RESETREAS_WATCHDOG = 1 << 1,
    RESETREAS_SOFTWARE = 1 << 2,
    RESETREAS_LOCKUP = 1 << 3,
    PIN_OUTPUT = 1,
    PIN_PULLED_UP_INPUT = 3 << 2,
    UART_ENABLED = 4,
    INTEN_RXDRDY = 1 << 2,
    INTEN_ERROR = 1 << 9,
    INTEN_COMPARE1 = 1 << 17,
    BITMODE_32 = 3,
    WDT_RELOAD = 0x6E524635,
    UART_INTERRUPT = 2,
    TIMER_INTERRUPT = 8
};

/* The pin counts first, since on an nRF52 a pin reset can set the other flags too (erratum 136). */
static arn_reset_cause take_reset_cause(void) {
    const uint32_t reasons = POWER_RESETREAS;
    POWER_RESETREAS = reasons; /* they add up until a 1 clears them */
    return reasons & RESETREAS_PIN        ? ARN_RESET_PIN
           : reasons & RESETREAS_LOCKUP   ? ARN_RESET_LOCKUP
           : reasons & RESETREAS_WATCHDOG ? ARN_RESET_WATCHDOG
           : reasons & RESETREAS_SOFTWARE ? ARN_RESET_SOFTWARE
           : reasons == 0                 ? ARN_RESET_POWER
                                          : ARN_RESET_UNKNOWN;
}

void nrf5_drive_pin(uint32_t pin, bool high) {
    *(high ? &GPIO_OUTSET(pin) : &GPIO_OUTCLR(pin)) = UINT32_C(1) << pin % 32;
    GPIO_PIN_CNF(pin) = PIN_OUTPUT;
}

board_info nrf5_start(uint32_t tx_pin, uint32_t rx_pin) {
    /* Should the crystal fail, the RC oscillator goes on at the same nominal rate. */
    CLOCK_HFCLKSTART = 1;
    board_wait(&CLOCK_HFCLKSTARTED, 1, 1, CRYSTAL_TRIES);

    TIMER_BITMODE = BITMODE_32;
    TIMER_PRESCALER = 0;
    TIMER_CC1 = PERIPHERAL_HZ / BOARD_TICK_HZ;
    TIMER_INTENSET = INTEN_COMPARE1;
    TIMER_START = 1;
    cpu_enable_interrupt(TIMER_INTERRUPT);

    nrf5_drive_pin(tx_pin, true);
    GPIO_PIN_CNF(rx_pin) = PIN_PULLED_UP_INPUT;
    UART_PSELTXD = tx_pin;
    UART_PSELRXD = rx_pin;
    /* baud * 2^32 / 16 MHz, to the nearest multiple of 2^12 */
    UART_BAUDRATE = (uint32_t)((((uint64_t)BOARD_BAUD << 20) + PERIPHERAL_HZ / 2) / PERIPHERAL_HZ)
                    << 12;
    UART_ENABLE = UART_ENABLED;
    UART_INTENSET = INTEN_RXDRDY | INTEN_ERROR;
    UART_STARTRX = 1;
    UART_STARTTX = 1;
    UART_TXD = 0; /* TXDRDY comes only after a byte, and this one is an empty frame */
    cpu_enable_interrupt(UART_INTERRUPT);
    return (board_info){.counter_hz = PERIPHERAL_HZ, .reset_cause = take_reset_cause()};
}

void board_write(uint8_t byte) {
    while (!UART_TXDRDY) {
    }
    UART_TXDRDY = 0;
    UART_TXD = byte;
}

/* The timer has 32 bits. The tick reads it often enough to see each wrap. */
uint64_t board_counter(void) {
    static uint64_t total;
    const uint32_t state = cpu_mask_interrupts();
    TIMER_CAPTURE0 = 1;
    total += TIMER_CC0 - (uint32_t)total;
    const uint64_t now = total;
    cpu_restore_interrupts(state);
    return now;
}

bool board_interrupt(void) {
    if (UART_ERROR) {
        UART_ERROR = 0;
        UART_ERRORSRC = UART_ERRORSRC; /* a 1 clears its bit */
    }
    while (UART_RXDRDY) {
        UART_RXDRDY = 0; /* first, since reading RXD raises it again for the next byte */
        firmware_receive((uint8_t)UART_RXD);
    }
    if (!TIMER_COMPARE1) {
        return false;
    }
    TIMER_CC1 = (uint32_t)board_counter() + PERIPHERAL_HZ / BOARD_TICK_HZ;
    TIMER_COMPARE1 = 0;
    /* A watchdog that earlier firmware started cannot be stopped, and outlives a soft reset. */
    for (unsigned i = 0; WDT_RUNSTATUS && i < 8; i++) {
        WDT_RR(i) = WDT_RELOAD;
    }
    return true;
}
