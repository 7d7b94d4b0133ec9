/* The HiFive1 Rev B; see the FE310-G002 manual. The boot loader runs first and a restart resets no
 * peripheral, so nothing here relies on reset values. */
#include "riscv/cpu.h"

#define CLINT_MTIMECMP(word) BOARD_REGISTER(0x02004000 + 4 * (word))
#define CLINT_MTIME(word) BOARD_REGISTER(0x0200BFF8 + 4 * (word))
#define PLIC_PRIORITY(source) BOARD_REGISTER(0x0C000000 + 4 * (source))
#define PLIC_ENABLE(word) BOARD_REGISTER(0x0C002000 + 4 * (word))
#define PLIC_THRESHOLD BOARD_REGISTER(0x0C200000)
#define PLIC_CLAIM BOARD_REGISTER(0x0C200004)
#define AON_PMUCAUSE BOARD_REGISTER(0x10000144)
#define PRCI_HFROSCCFG BOARD_REGISTER(0x10008000)
#define PRCI_HFXOSCCFG BOARD_REGISTER(0x10008004)
#define PRCI_PLLCFG BOARD_REGISTER(0x10008008)
#define PRCI_PLLOUTDIV BOARD_REGISTER(0x1000800C)
#define GPIO_IOF_EN BOARD_REGISTER(0x10012038)
#define GPIO_IOF_SEL BOARD_REGISTER(0x1001203C)
#define UART_TXDATA BOARD_REGISTER(0x10013000)
#define UART_RXDATA BOARD_REGISTER(0x10013004)
#define UART_TXCTRL BOARD_REGISTER(0x10013008)
#define UART_RXCTRL BOARD_REGISTER(0x1001300C)
#define UART_IE BOARD_REGISTER(0x10013010)
#define UART_DIV BOARD_REGISTER(0x10013018)
#define QSPI_SCKDIV BOARD_REGISTER(0x10014000)

#define TOP_BIT (UINT32_C(1) << 31) /* ready, locked, full or empty */

enum {
    CRYSTAL_HZ = 16000000,
    PLL_HZ = 256000000,
    MTIME_HZ = 32768,
    QEMU_COUNTER_HZ = 1000000000, /* there, mcycle counts nanoseconds */
    TRIES = 200000,
    OSCILLATOR_ON = 1 << 30,
    PLL_256_MHZ = 1 << 0 | 31 << 4 | 1 << 10, /* divide by 2, multiply by 64, divide by 2 */
    PLL_SELECTED = 1 << 16,
    PLL_FROM_CRYSTAL = 1 << 17,
    PLL_BYPASSED = 1 << 18,
    PLLOUTDIV_BY_1 = 1 << 8,
    FLASH_AT_AN_EIGHTH = 3, /* 32 MHz, where its plain read command allows 50 */
    UART_PINS = 3 << 16,
    UART_IE_RECEIVED = 1 << 1,
    UART_SOURCE = 3
};

static uint32_t tick_period; /* in steps of mtime */

static uint64_t mtime(void) {
    for (;;) {
        const uint32_t high = CLINT_MTIME(1), low = CLINT_MTIME(0);
        if (high == CLINT_MTIME(1)) {
            return (uint64_t)high << 32 | low;
        }
    }
}

static void await_steps(uint32_t steps) {
    while (steps-- > 0) {
        board_wait(&CLINT_MTIME(0), 1, ~CLINT_MTIME(0) & 1, TRIES);
    }
}

static uint32_t cycles_in_64_steps(void) {
    await_steps(1);
    const uint64_t start = board_counter();
    await_steps(64);
    return (uint32_t)(board_counter() - start);
}

/* Falls back to the crystal alone, and then to the ring oscillator. Returns the rate. */
static uint32_t start_clock(void) {
    PRCI_HFROSCCFG |= OSCILLATOR_ON;
    board_wait(&PRCI_HFROSCCFG, TOP_BIT, TOP_BIT, TRIES);
    PRCI_PLLCFG &= ~(uint32_t)PLL_SELECTED;
    QSPI_SCKDIV = FLASH_AT_AN_EIGHTH;

    PRCI_HFXOSCCFG |= OSCILLATOR_ON;
    if (!board_wait(&PRCI_HFXOSCCFG, TOP_BIT, TOP_BIT, TRIES)) {
        return cycles_in_64_steps() * (MTIME_HZ / 64);
    }
    PRCI_PLLOUTDIV = PLLOUTDIV_BY_1;
    PRCI_PLLCFG = PLL_256_MHZ | PLL_FROM_CRYSTAL;
    await_steps(5); /* the lock flag means nothing for the first 100 microseconds */
    const bool locked = board_wait(&PRCI_PLLCFG, TOP_BIT, TOP_BIT, TRIES);
    PRCI_PLLCFG |= locked ? 0 : PLL_BYPASSED;
    PRCI_PLLCFG |= PLL_SELECTED;
    return locked ? PLL_HZ : CRYSTAL_HZ;
}

static void start_uart(uint32_t clock_hz) {
    UART_DIV = (clock_hz + BOARD_BAUD / 2) / BOARD_BAUD - 1;
    UART_TXCTRL = 1;
    UART_RXCTRL = 1;
    UART_IE = UART_IE_RECEIVED;
    GPIO_IOF_SEL &= ~(uint32_t)UART_PINS;
    GPIO_IOF_EN |= UART_PINS;
    PLIC_PRIORITY(UART_SOURCE) = 1;
    PLIC_ENABLE(0) = 1 << UART_SOURCE;
    PLIC_ENABLE(1) = 0;
    PLIC_THRESHOLD = 0;
    PLIC_CLAIM = UART_SOURCE; /* completes an interrupt that a restart cut short */
}

static void schedule_tick(void) {
    const uint64_t next = mtime() + tick_period;
    CLINT_MTIMECMP(0) = UINT32_MAX;
    CLINT_MTIMECMP(1) = (uint32_t)(next >> 32);
    CLINT_MTIMECMP(0) = (uint32_t)next;
}

board_info board_init(void) {
    static const arn_reset_cause causes[] = {ARN_RESET_POWER, ARN_RESET_PIN, ARN_RESET_WATCHDOG,
                                             ARN_RESET_UNKNOWN};
    const uint32_t clock_hz = start_clock();
    /* QEMU has no flash controller. A vendor id of 0 would prove nothing: any chip may have it. */
    const bool emulated = QSPI_SCKDIV != FLASH_AT_AN_EIGHTH;
    const uint32_t counter_hz = emulated ? QEMU_COUNTER_HZ : clock_hz;
    start_uart(clock_hz);
    /* Measured, since the rate of mtime differs between versions of QEMU. */
    tick_period = 64 * (counter_hz / BOARD_TICK_HZ) / cycles_in_64_steps() + 1;
    schedule_tick();
    cpu_enable_interrupts();
    return (board_info){
        .clock_hz = clock_hz,
        .counter_hz = counter_hz,
        .reset_cause = causes[AON_PMUCAUSE >> 8 & 3],
        .emulated = emulated,
    };
}

void board_write(uint8_t byte) {
    while (UART_TXDATA & TOP_BIT) {
    }
    UART_TXDATA = byte;
}

/* This UART keeps no overrun flag: a full FIFO only drops bytes. */
bool board_interrupt(void) {
    const uint32_t source = PLIC_CLAIM;
    if (source != 0) {
        for (uint32_t word; !((word = UART_RXDATA) & TOP_BIT);) {
            firmware_receive((uint8_t)word);
        }
        PLIC_CLAIM = source;
    }
    const bool ticked = CSR_READ(mip) >> 7 & 1;
    if (ticked) {
        schedule_tick();
    }
    return ticked;
}
