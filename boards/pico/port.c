/* The Raspberry Pi Pico; see the RP2040's datasheet. UART0 on GP0 and GP1 goes to a debug probe.
 *
 * SYSRESETREQ resets only the core, so after a fault or a flashing every clock and peripheral is
 * as the last firmware left it. */
#include "cortex-m/cpu.h"

#define CLK_REF_CTRL BOARD_REGISTER(0x40008030)
#define CLK_REF_DIV BOARD_REGISTER(0x40008034)
#define CLK_REF_SELECTED BOARD_REGISTER(0x40008038)
#define CLK_SYS_CTRL BOARD_REGISTER(0x4000803C)
#define CLK_SYS_DIV BOARD_REGISTER(0x40008040)
#define CLK_SYS_SELECTED BOARD_REGISTER(0x40008044)
#define CLK_PERI_CTRL BOARD_REGISTER(0x40008048)
#define RESETS_RESET BOARD_REGISTER(0x4000C000)
#define RESETS_DONE BOARD_REGISTER(0x4000C008)
#define GPIO_CTRL(pin) BOARD_REGISTER(0x40014004 + 8 * (pin))
#define GPIO_PAD(pin) BOARD_REGISTER(0x4001C004 + 4 * (pin))
#define XOSC_CTRL BOARD_REGISTER(0x40024000)
#define XOSC_STATUS BOARD_REGISTER(0x40024004)
#define XOSC_STARTUP BOARD_REGISTER(0x4002400C)
#define PLL_CS BOARD_REGISTER(0x40028000)
#define PLL_PWR BOARD_REGISTER(0x40028004)
#define PLL_FBDIV BOARD_REGISTER(0x40028008)
#define PLL_PRIM BOARD_REGISTER(0x4002800C)
#define UART_DR BOARD_REGISTER(0x40034000)
#define UART_FR BOARD_REGISTER(0x40034018)
#define UART_IBRD BOARD_REGISTER(0x40034024)
#define UART_FBRD BOARD_REGISTER(0x40034028)
#define UART_LCR_H BOARD_REGISTER(0x4003402C)
#define UART_CR BOARD_REGISTER(0x40034030)
#define UART_IMSC BOARD_REGISTER(0x40034038)
#define WATCHDOG_CTRL BOARD_REGISTER(0x40058000)
#define WATCHDOG_REASON BOARD_REGISTER(0x40058008)
#define CHIP_RESET BOARD_REGISTER(0x40064008)

#define READY (UINT32_C(1) << 31) /* of the crystal, and of the PLL */

enum {
    RING_HZ = 6500000, /* roughly; the clock at power-on */
    CRYSTAL_HZ = 12000000,
    PLL_FEEDBACK = 125,
    PLL_DIVIDER_1 = 6,
    PLL_DIVIDER_2 = 2,
    PLL_HZ = CRYSTAL_HZ * PLL_FEEDBACK / PLL_DIVIDER_1 / PLL_DIVIDER_2,
    CRYSTAL_START_MS = 6,
    TRIES = 50000, /* 15 ms or more at 12 MHz */

    XOSC_ON = 0xFABAA0,
    UNDIVIDED = 1 << 8,
    REF_CRYSTAL = 2,
    SYS_REF = 0,
    SYS_PLL = 1,
    SOURCE = 3,
    PERI_ENABLE = 1 << 11,
    PWR_ALL_BUT_DIVIDERS = 1 << 2 | 1 << 3, /* a 1 is off, and bit 2 always is */
    PWR_ALL = 1 << 2,
    RESET_ALL = (1 << 25) - 1,
    RESET_GPIO = 1 << 5 | 1 << 8,
    RESET_FLASH_PINS = 1 << 6 | 1 << 9,
    RESET_PLL = 1 << 12,
    RESET_SYSCFG = 1 << 18, /* which sets up the debug port */
    RESET_UART0 = 1 << 22,
    HAD_POWER_ON = 1 << 8,
    HAD_RUN_PIN = 1 << 16,
    PIN_TX = 0,
    PIN_RX = 1,
    FUNCTION_UART = 2,
    PAD_PULLED_UP = 0x5A,
    FR_RX_EMPTY = 1 << 4,
    FR_TX_FULL = 1 << 5,
    LCR_H_8_BITS_WITH_FIFOS = 7 << 4,
    CR_ENABLE = 1 << 0 | 1 << 8 | 1 << 9,
    IMSC_RX = 1 << 4,
    IMSC_RX_TIMEOUT = 1 << 6, /* for the bytes that leave the FIFO short of its level */
    UART0_INTERRUPT = 20
};

_Static_assert(BOARD_BAUD >= 120 && BOARD_BAUD <= PLL_HZ / 16,
               "this board needs a baud rate from 120 to 7812500");

static bool release(uint32_t blocks) {
    RESETS_RESET &= ~blocks;
    return board_wait(&RESETS_DONE, blocks, blocks, TRIES);
}

static bool select_source(volatile uint32_t *control, const volatile uint32_t *selected,
                          uint32_t source) {
    *control = (*control & ~(uint32_t)SOURCE) | source;
    return board_wait(selected, UINT32_MAX, UINT32_C(1) << source, TRIES);
}

/* Takes the core off any PLL. False if it is on the ring oscillator. */
static bool run_from_crystal(void) {
    XOSC_STARTUP = CRYSTAL_HZ / 1000 * CRYSTAL_START_MS / 256 + 1;
    XOSC_CTRL = XOSC_ON;
    const bool running = board_wait(&XOSC_STATUS, READY, READY, TRIES) &&
                         select_source(&CLK_REF_CTRL, &CLK_REF_SELECTED, REF_CRYSTAL);
    select_source(&CLK_SYS_CTRL, &CLK_SYS_SELECTED, SYS_REF);
    CLK_SYS_CTRL = SYS_REF; /* and the PLL as its other source, which could glitch until now */
    CLK_REF_DIV = UNDIVIDED;
    CLK_SYS_DIV = UNDIVIDED;
    return running;
}

static bool run_from_pll(void) {
    release(RESET_PLL);
    PLL_FBDIV = PLL_FEEDBACK;
    PLL_PWR = PWR_ALL_BUT_DIVIDERS;
    if (!board_wait(&PLL_CS, READY, READY, TRIES)) {
        return false;
    }
    PLL_PRIM = PLL_DIVIDER_1 << 16 | PLL_DIVIDER_2 << 12;
    PLL_PWR = PWR_ALL;
    return select_source(&CLK_SYS_CTRL, &CLK_SYS_SELECTED, SYS_PLL);
}

static void start_uart(uint32_t clock_hz) {
    CLK_PERI_CTRL = PERI_ENABLE; /* at the core's rate; the UART cannot leave reset without it */
    release(RESET_UART0 | RESET_GPIO);
    const uint32_t sixty_fourths = (4 * clock_hz + BOARD_BAUD / 2) / BOARD_BAUD;
    UART_IBRD = sixty_fourths / 64;
    UART_FBRD = sixty_fourths % 64;
    UART_LCR_H = LCR_H_8_BITS_WITH_FIFOS; /* which also makes the divisor take effect */
    GPIO_PAD(PIN_RX) = PAD_PULLED_UP;
    GPIO_CTRL(PIN_TX) = FUNCTION_UART;
    GPIO_CTRL(PIN_RX) = FUNCTION_UART;
    UART_IMSC = IMSC_RX | IMSC_RX_TIMEOUT;
    UART_CR = CR_ENABLE;
    cpu_enable_interrupt(UART0_INTERRUPT);
}

/* The chip's own records outlive a reset of the core alone, but so does the UART's clock. */
static arn_reset_cause find_reset_cause(void) {
    return CLK_PERI_CTRL & PERI_ENABLE ? ARN_RESET_SOFTWARE
           : WATCHDOG_REASON != 0      ? ARN_RESET_WATCHDOG
           : CHIP_RESET & HAD_POWER_ON ? ARN_RESET_POWER
           : CHIP_RESET & HAD_RUN_PIN  ? ARN_RESET_PIN
                                       : ARN_RESET_UNKNOWN;
}

board_info board_init(void) {
    const arn_reset_cause cause = find_reset_cause();
    WATCHDOG_CTRL = 0;
    const bool crystal = run_from_crystal();
    RESETS_RESET |= RESET_ALL & ~(RESET_FLASH_PINS | RESET_SYSCFG);
    const uint32_t clock_hz = !crystal ? RING_HZ : run_from_pll() ? PLL_HZ : CRYSTAL_HZ;
    systick_start(clock_hz);
    start_uart(clock_hz);
    /* The emulator rp2040js lacks this register, most of whose bits are always 0 on a chip. */
    return (board_info){clock_hz, clock_hz, cause, CHIP_RESET == UINT32_MAX};
}

void board_write(uint8_t byte) {
    while (UART_FR & FR_TX_FULL) {
    }
    UART_DR = byte;
}

/* An empty FIFO ends both interrupts, and an overrun stops nothing. */
bool board_interrupt(void) {
    while (!(UART_FR & FR_RX_EMPTY)) {
        firmware_receive((uint8_t)UART_DR);
    }
    return false;
}
