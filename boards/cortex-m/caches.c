/* The Cortex-M7's level 1 caches, which are off after a reset; see its Technical Reference Manual.
 */
#include "cortex-m/cpu.h"

#define CCR BOARD_REGISTER(0xE000ED14)
#define CCSIDR BOARD_REGISTER(0xE000ED80)
#define CSSELR BOARD_REGISTER(0xE000ED84)
#define ICIALLU BOARD_REGISTER(0xE000EF50)
#define DCISW BOARD_REGISTER(0xE000EF60)
#define DCCSW BOARD_REGISTER(0xE000EF6C)

enum {
    CCR_DATA_CACHE = 1 << 16,
    CCR_INSTRUCTION_CACHE = 1 << 17,
    WAYS = 4,
    LINE_BYTES = 32
};

static void for_each_data_line(volatile uint32_t *operation) {
    CSSELR = 0;
    cpu_barrier();
    const uint32_t last_set = CCSIDR >> 13 & 0x7FFF;
    for (uint32_t set = 0; set <= last_set; set++) {
        for (uint32_t way = 0; way < WAYS; way++) {
            *operation = way << 30 | set * LINE_BYTES;
        }
    }
    cpu_barrier();
}

void caches_start(void) {
    if (!(CCR & CCR_DATA_CACHE)) { /* one that a boot loader left on holds our own data by now */
        for_each_data_line(&DCISW);
    }
    ICIALLU = 0;
    cpu_barrier();
    CCR |= CCR_DATA_CACHE | CCR_INSTRUCTION_CACHE;
    cpu_barrier();
}

void caches_write_back(void) {
    if (CCR & CCR_DATA_CACHE) { /* before that, its lines are junk */
        for_each_data_line(&DCCSW);
    }
}
