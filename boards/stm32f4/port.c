/* An STM32F4 on a Nucleo-64 at 3.3 V: USART2 on PA2 and PA3 goes to the ST-LINK, which also
 * supplies an 8 MHz clock. See RM0368 (F401), RM0383 (F411) and RM0390 (F446).
 *
 * The manifest gives the chip's figures: PLL_N and PLL_P for a 2 MHz PLL input, APB1_DIVIDER,
 * APB2_DIVIDER, WAIT_STATES, VOLTAGE_SCALE (the VOS field) and OVERDRIVE. */
#include "cortex-m/cpu.h"

#define USART_SR BOARD_REGISTER(0x40004400)
#define USART_DR BOARD_REGISTER(0x40004404)
#define USART_BRR BOARD_REGISTER(0x40004408)
#define USART_CR1 BOARD_REGISTER(0x4000440C)
#define PWR_CR BOARD_REGISTER(0x40007000)
#define PWR_CSR BOARD_REGISTER(0x40007004)
#define GPIOA_MODER BOARD_REGISTER(0x40020000)
#define GPIOA_PUPDR BOARD_REGISTER(0x4002000C)
#define GPIOA_AFRL BOARD_REGISTER(0x40020020)
#define RCC_CR BOARD_REGISTER(0x40023800)
#define RCC_PLLCFGR BOARD_REGISTER(0x40023804)
#define RCC_CFGR BOARD_REGISTER(0x40023808)
#define RCC_AHB1ENR BOARD_REGISTER(0x40023830)
#define RCC_APB1ENR BOARD_REGISTER(0x40023840)
#define RCC_CSR BOARD_REGISTER(0x40023874)
#define FLASH_ACR BOARD_REGISTER(0x40023C00)

enum {
    HSI_HZ = 16000000,
    HSE_HZ = 8000000,
    PLL_INPUT_HZ = 2000000,
    VCO_HZ = PLL_INPUT_HZ * PLL_N,
    PLL_HZ = VCO_HZ / PLL_P,
    PLL_Q = (VCO_HZ + 47999999) / 48000000, /* unused, but its output may not pass 48 MHz */
    QEMU_HZ = 168000000,                    /* netduinoplus2 has this clock, whatever RCC is told */
    TRIES = 200000,                         /* 50 ms or more at 16 MHz */

    CR_HSEON = 1 << 16,
    CR_HSERDY = 1 << 17,
    CR_HSEBYP = 1 << 18,
    CR_PLLON = 1 << 24,
    CR_PLLRDY = 1 << 25,
    PLLCFGR_FIELDS = 0x0F437FFF,
    PLLCFGR_HSE = 1 << 22,
    CFGR_SW_PLL = 2,
    CFGR_SWS_PLL = 2 << 2,
    AHB1ENR_GPIOA = 1 << 0,
    APB1ENR_USART2 = 1 << 17,
    APB1ENR_PWR = 1 << 28,
    CSR_CLEAR = 1 << 24,
    CSR_POWER = 1 << 25 | 1 << 27,
    CSR_PIN = 1 << 26,
    CSR_SOFTWARE = 1 << 28,
    CSR_WATCHDOG = 3 << 29,
    PWR_VOS = 3 << 14,
    PWR_VOS_READY = 1 << 14,
    PWR_OVERDRIVE = 1 << 16, /* ODEN in CR, and ODRDY in CSR */
    PWR_OVERDRIVE_SWITCH = 1 << 17,
    ACR_LATENCY = 0xF,
    ACR_PREFETCH_AND_CACHES = 7 << 8,
    SR_OVERRUN = 1 << 3,
    SR_RECEIVED = 1 << 5,
    SR_EMPTY = 1 << 7,
    CR1_RECEIVE = 1 << 2,
    CR1_TRANSMIT = 1 << 3,
    CR1_RECEIVE_INTERRUPT = 1 << 5,
    CR1_ENABLE = 1 << 13,
    USART2_INTERRUPT = 38
};

static void modify(volatile uint32_t *reg, uint32_t mask, uint32_t value) {
    *reg = (*reg & ~mask) | value;
    (void)*reg; /* so that a clock that this enables runs before the next access */
}

static bool switch_on(volatile uint32_t *control, uint32_t bit, const volatile uint32_t *status,
                      uint32_t ready) {
    modify(control, 0, bit);
    return board_wait(status, ready, ready, TRIES);
}

static uint32_t prescaler(uint32_t divider) {
    return divider == 4 ? 5 : divider == 2 ? 4 : 0;
}

/* False if the core is still on its 16 MHz RC oscillator, with every bus at that rate. */
static bool start_pll(void) {
    modify(&PWR_CR, PWR_VOS, VOLTAGE_SCALE << 14);

    /* The oldest Nucleos do not pass on the ST-LINK's clock. */
    modify(&RCC_CR, 0, CR_HSEBYP);
    const bool external = switch_on(&RCC_CR, CR_HSEON, &RCC_CR, CR_HSERDY);
    const uint32_t source = external ? PLLCFGR_HSE | HSE_HZ / PLL_INPUT_HZ : HSI_HZ / PLL_INPUT_HZ;
    modify(&RCC_PLLCFGR, PLLCFGR_FIELDS, source | PLL_N << 6 | (PLL_P / 2 - 1) << 16 | PLL_Q << 24);
    if (!switch_on(&RCC_CR, CR_PLLON, &RCC_CR, CR_PLLRDY) ||
        !board_wait(&PWR_CSR, PWR_VOS_READY, PWR_VOS_READY, TRIES)) {
        return false;
    }
    if (OVERDRIVE && !(switch_on(&PWR_CR, PWR_OVERDRIVE, &PWR_CSR, PWR_OVERDRIVE) &&
                       switch_on(&PWR_CR, PWR_OVERDRIVE_SWITCH, &PWR_CSR, PWR_OVERDRIVE_SWITCH))) {
        return false;
    }
    modify(&FLASH_ACR, ACR_LATENCY, WAIT_STATES);
    if (!board_wait(&FLASH_ACR, ACR_LATENCY, WAIT_STATES, TRIES)) {
        return false;
    }
    RCC_CFGR = prescaler(APB1_DIVIDER) << 10 | prescaler(APB2_DIVIDER) << 13;
    if (switch_on(&RCC_CFGR, CFGR_SW_PLL, &RCC_CFGR, CFGR_SWS_PLL)) {
        return true;
    }
    RCC_CFGR = 0;
    return false;
}

static void start_usart(uint32_t bus_hz) {
    modify(&RCC_AHB1ENR, 0, AHB1ENR_GPIOA);
    modify(&RCC_APB1ENR, 0, APB1ENR_USART2);
    modify(&GPIOA_AFRL, 0xFF << 8, 0x77 << 8); /* PA2 and PA3: alternate function 7 */
    modify(&GPIOA_PUPDR, 3 << 6, 1 << 6);      /* PA3: pulled up */
    modify(&GPIOA_MODER, 0xF << 4, 0xA << 4);
    USART_BRR = (bus_hz + BOARD_BAUD / 2) / BOARD_BAUD;
    USART_CR1 = CR1_ENABLE | CR1_TRANSMIT | CR1_RECEIVE | CR1_RECEIVE_INTERRUPT;
    cpu_enable_interrupt(USART2_INTERRUPT);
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
    FLASH_ACR = ACR_PREFETCH_AND_CACHES;
    modify(&RCC_APB1ENR, 0, APB1ENR_PWR);
    const bool fast = start_pll(), emulated = cpu_is_emulated();
    const uint32_t clock_hz = fast ? PLL_HZ : emulated ? QEMU_HZ : HSI_HZ;
    systick_start(clock_hz);
    start_usart(fast ? PLL_HZ / APB1_DIVIDER : HSI_HZ);
    return (board_info){clock_hz, clock_hz, take_reset_cause(), emulated};
}

void board_write(uint8_t byte) {
    while (!(USART_SR & SR_EMPTY)) {
    }
    USART_DR = byte;
}

bool board_interrupt(void) {
    while (USART_SR & (SR_RECEIVED | SR_OVERRUN)) { /* reading SR and then DR clears an overrun */
        firmware_receive((uint8_t)USART_DR);
    }
    return false;
}
