/* The Nucleo-L4R5ZI; see RM0432. LPUART1 on PG7 and PG8 goes to the ST-LINK. The board has no fast
 * crystal and the ST-LINK's clock is not connected, so everything runs from HSI16, the 16 MHz RC
 * oscillator.
 *
 * The manifest gives PLL_N, for a core clock of 4 MHz times that, and the flash's WAIT_STATES,
 * CACHES and PREFETCH. */
#include "cortex-m/cpu.h"

#define PWR_CR1 BOARD_REGISTER(0x40007000)
#define PWR_CR2 BOARD_REGISTER(0x40007004)
#define PWR_SR2 BOARD_REGISTER(0x40007014)
#define PWR_CR5 BOARD_REGISTER(0x40007080)
#define LPUART_CR1 BOARD_REGISTER(0x40008000)
#define LPUART_BRR BOARD_REGISTER(0x4000800C)
#define LPUART_ISR BOARD_REGISTER(0x4000801C)
#define LPUART_ICR BOARD_REGISTER(0x40008020)
#define LPUART_RDR BOARD_REGISTER(0x40008024)
#define LPUART_TDR BOARD_REGISTER(0x40008028)
#define RCC_CR BOARD_REGISTER(0x40021000)
#define RCC_CFGR BOARD_REGISTER(0x40021008)
#define RCC_PLLCFGR BOARD_REGISTER(0x4002100C)
#define RCC_AHB2ENR BOARD_REGISTER(0x4002104C)
#define RCC_APB1ENR1 BOARD_REGISTER(0x40021058)
#define RCC_APB1ENR2 BOARD_REGISTER(0x4002105C)
#define RCC_CCIPR BOARD_REGISTER(0x40021088)
#define RCC_CSR BOARD_REGISTER(0x40021094)
#define FLASH_ACR BOARD_REGISTER(0x40022000)
#define GPIOG_MODER BOARD_REGISTER(0x48001800)
#define GPIOG_PUPDR BOARD_REGISTER(0x4800180C)
#define GPIOG_AFRL BOARD_REGISTER(0x48001820)
#define GPIOG_AFRH BOARD_REGISTER(0x48001824)

enum {
    MSI_HZ = 4000000, /* the clock after a reset */
    HSI_HZ = 16000000,
    PLL_M = 2,
    PLL_R = 2,
    PLL_HZ = HSI_HZ / PLL_M * PLL_N / PLL_R,
    TRIES = 50000, /* 10 ms or more at 16 MHz */

    CR_HSION = 1 << 8,
    CR_HSIRDY = 1 << 10,
    CR_PLLON = 1 << 24,
    CR_PLLRDY = 1 << 25,
    CFGR_SW = 3,
    CFGR_SW_HSI = 1,
    CFGR_SW_PLL = 3,
    CFGR_AHB_HALVED = 8 << 4,
    PLLCFGR_HSI = 2,
    PLLCFGR_R_ENABLE = 1 << 24,
    AHB2ENR_GPIOG = 1 << 6,
    APB1ENR1_PWR = 1 << 28,
    APB1ENR2_LPUART = 1 << 0,
    CCIPR_LPUART = 3 << 10,
    CCIPR_LPUART_HSI = 2 << 10,
    CSR_CLEAR = 1 << 23,
    CSR_PIN = 1 << 26,
    CSR_POWER = 1 << 27,
    CSR_SOFTWARE = 1 << 28,
    CSR_WATCHDOG = 3 << 29,
    PWR_VOS = 3 << 9,
    PWR_VOS_RANGE_1 = 1 << 9,
    PWR_VOS_CHANGING = 1 << 10,
    PWR_IOSV = 1 << 9,
    PWR_NO_BOOST = 1 << 8,
    ACR_LATENCY = 0xF,
    ACR_PREFETCH = 1 << 8,
    ACR_CACHES = 3 << 9,
    ISR_OVERRUN = 1 << 3, /* in ICR too */
    ISR_RECEIVED = 1 << 5,
    ISR_EMPTY = 1 << 7,
    CR1_ENABLE = 1 << 0,
    CR1_RECEIVE = 1 << 2,
    CR1_TRANSMIT = 1 << 3,
    CR1_RECEIVE_INTERRUPT = 1 << 5,
    LPUART1_INTERRUPT = 70
};

_Static_assert(BOARD_BAUD > HSI_HZ / 4096 && BOARD_BAUD <= HSI_HZ / 3,
               "this board needs a baud rate from 3907 to 5333333");

static void modify(volatile uint32_t *reg, uint32_t mask, uint32_t value) {
    *reg = (*reg & ~mask) | value;
    (void)*reg; /* so that a clock that this enables runs before the next access */
}

static bool start_clock(uint32_t on, uint32_t ready) {
    modify(&RCC_CR, 0, on);
    return board_wait(&RCC_CR, ready, ready, TRIES);
}

static bool run_from(uint32_t source) {
    modify(&RCC_CFGR, CFGR_SW, source);
    return board_wait(&RCC_CFGR, CFGR_SW << 2, source << 2, TRIES);
}

/* From HSI16. False if the core is still on that. */
static bool start_pll(void) {
    modify(&PWR_CR1, PWR_VOS, PWR_VOS_RANGE_1);
    modify(&RCC_CR, CR_PLLON, 0); /* a boot loader may have left it running */
    if (!board_wait(&PWR_SR2, PWR_VOS_CHANGING, 0, TRIES) ||
        !board_wait(&RCC_CR, CR_PLLRDY, 0, TRIES)) {
        return false;
    }
    RCC_PLLCFGR =
        PLLCFGR_HSI | (PLL_M - 1) << 4 | PLL_N << 8 | PLLCFGR_R_ENABLE | (PLL_R / 2 - 1) << 25;
    if (!start_clock(CR_PLLON, CR_PLLRDY)) {
        return false;
    }
    /* Above 80 MHz the regulator needs its boost mode, and a microsecond at half the speed. */
    RCC_CFGR = CFGR_SW_HSI | CFGR_AHB_HALVED;
    modify(&PWR_CR5, PWR_NO_BOOST, 0);
    modify(&FLASH_ACR, ACR_LATENCY, WAIT_STATES);
    if (!board_wait(&FLASH_ACR, ACR_LATENCY, WAIT_STATES, TRIES) || !run_from(CFGR_SW_PLL)) {
        return false;
    }
    for (unsigned cycles = 0; cycles < PLL_HZ / 2 / 1000000; cycles++) {
        (void)RCC_CFGR;
    }
    return true;
}

/* Returns the core's rate, which is also every bus's. */
static uint32_t start_clocks(void) {
    if (!start_clock(CR_HSION, CR_HSIRDY) || !run_from(CFGR_SW_HSI)) {
        return MSI_HZ;
    }
    const bool fast = start_pll();
    RCC_CFGR = fast ? CFGR_SW_PLL : CFGR_SW_HSI;
    return fast ? PLL_HZ : HSI_HZ;
}

static void start_lpuart(bool on_hsi) {
    modify(&PWR_CR2, 0, PWR_IOSV); /* port G has a supply of its own, and is cut off until now */
    modify(&RCC_AHB2ENR, 0, AHB2ENR_GPIOG);
    modify(&RCC_CCIPR, CCIPR_LPUART, on_hsi ? CCIPR_LPUART_HSI : 0);
    modify(&RCC_APB1ENR2, 0, APB1ENR2_LPUART);
    modify(&GPIOG_AFRL, 0xFu << 28, 8u << 28); /* PG7 and PG8: alternate function 8 */
    modify(&GPIOG_AFRH, 0xF, 8);
    modify(&GPIOG_PUPDR, 3 << 16, 1 << 16); /* PG8: pulled up */
    modify(&GPIOG_MODER, 0xF << 14, 0xA << 14);
    LPUART_CR1 = 0; /* the rate can be set only while it is off */
    LPUART_BRR = (256u * (on_hsi ? HSI_HZ : MSI_HZ) + BOARD_BAUD / 2) / BOARD_BAUD;
    LPUART_CR1 = CR1_ENABLE | CR1_TRANSMIT | CR1_RECEIVE | CR1_RECEIVE_INTERRUPT;
    cpu_enable_interrupt(LPUART1_INTERRUPT);
}

/* Every reset also pulls the pin low, so that flag counts last. */
static arn_reset_cause take_reset_cause(void) {
    const uint32_t flags = RCC_CSR;
    RCC_CSR = flags | CSR_CLEAR;
    return flags & CSR_POWER      ? ARN_RESET_POWER
           : flags & CSR_WATCHDOG ? ARN_RESET_WATCHDOG
           : flags & CSR_SOFTWARE ? ARN_RESET_SOFTWARE
           : flags & CSR_PIN      ? ARN_RESET_PIN
                                  : ARN_RESET_UNKNOWN;
}

board_info board_init(void) {
    modify(&FLASH_ACR, ACR_CACHES | ACR_PREFETCH, CACHES * ACR_CACHES | PREFETCH * ACR_PREFETCH);
    modify(&RCC_APB1ENR1, 0, APB1ENR1_PWR);
    const uint32_t clock_hz = start_clocks();
    systick_start(clock_hz);
    start_lpuart(clock_hz != MSI_HZ);
    return (board_info){clock_hz, clock_hz, take_reset_cause(), cpu_is_emulated()};
}

void board_write(uint8_t byte) {
    while (!(LPUART_ISR & ISR_EMPTY)) {
    }
    LPUART_TDR = byte;
}

bool board_interrupt(void) {
    LPUART_ICR = ISR_OVERRUN;
    while (LPUART_ISR & ISR_RECEIVED) {
        firmware_receive((uint8_t)LPUART_RDR);
    }
    return false;
}
