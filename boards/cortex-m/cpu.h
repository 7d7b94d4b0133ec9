/* What a Cortex-M port can call, beyond board.h. */
#ifndef ARENITE_CORTEX_M_CPU_H
#define ARENITE_CORTEX_M_CPU_H

#include "board.h"

/* Has a device interrupt call board_interrupt. */
void cpu_enable_interrupt(unsigned number);

/* A real Cortex-M3 or later lists its debug components in a ROM table. Emulators have none. False
 * on a Cortex-M0, M0+ or M23, where only a debugger can read that table. */
bool cpu_is_emulated(void);

/* Lets a write to a system register take effect before the next instruction. */
static inline void cpu_barrier(void) {
    __asm__ volatile("dsb\n isb" ::: "memory");
}

/* From systick.c, which gives a port its board_counter and its tick. */
void systick_start(uint32_t clock_hz);

/* SysTick's handler, which is like board_interrupt. */
bool systick_interrupt(void);

/* From caches.c, for a Cortex-M7. The start-up code calls them if that file is among the sources.
 * The second comes before a restart, which would lose what only the data cache holds. */
void caches_start(void);
void caches_write_back(void);

#endif
