/* What an RV32 port can call, beyond board.h. */
#ifndef ARENITE_RISCV_CPU_H
#define ARENITE_RISCV_CPU_H

#include "board.h"

/* Not in -march, where it would keep GCC from finding its rv32imac libraries. */
__asm__(".option arch, +zicsr");

#define CSR_READ(name)                                                                             \
    __extension__({                                                                                \
        uint32_t value_;                                                                           \
        __asm__ volatile("csrr %0, " #name : "=r"(value_));                                        \
        value_;                                                                                    \
    })

/* Has the machine timer and external interrupts call board_interrupt. */
void cpu_enable_interrupts(void);

#endif
