/* Entry, interrupts, faults and the counter for an RV32 hart in machine mode, from the RISC-V
 * privileged specification. It has no reset request, so a restart is a jump to the entry. */
#include "common/start.h"
#include "riscv/cpu.h"

enum {
    MSTATUS_INTERRUPTS = 1 << 3,
    MIE_TIMER = 1 << 7,
    MIE_EXTERNAL = 1 << 11,
    FIRST_ACCESS_CAUSE = 4, /* misaligned loads and stores, and those that fail */
    LAST_ACCESS_CAUSE = 7
};

uint32_t cpu_mask_interrupts(void) {
    uint32_t state;
    __asm__ volatile("csrrci %0, mstatus, %1" : "=r"(state) : "i"(MSTATUS_INTERRUPTS) : "memory");
    return state & MSTATUS_INTERRUPTS;
}

void cpu_restore_interrupts(uint32_t state) {
    __asm__ volatile("csrs mstatus, %0" ::"r"(state) : "memory");
}

void cpu_sleep(void) {
    __asm__ volatile("wfi" ::: "memory");
}

void cpu_enable_interrupts(void) {
    __asm__ volatile("csrw mie, %0" ::"r"(MIE_TIMER | MIE_EXTERNAL));
    cpu_restore_interrupts(MSTATUS_INTERRUPTS);
}

uint64_t board_counter(void) {
    for (;;) {
        const uint32_t high = CSR_READ(mcycleh), low = CSR_READ(mcycle);
        if (high == CSR_READ(mcycleh)) {
            return (uint64_t)high << 32 | low;
        }
    }
}

__attribute__((naked, noreturn, section(".vectors"))) void cpu_reset(void) {
    __asm__("csrci mstatus, 8\n"
            "csrw mie, zero\n"
            "la sp, stack_end\n"
            "la t0, trap_entry\n"
            "csrw mtvec, t0\n"
            "j start_firmware");
}

__attribute__((used)) static void handle_fault(uint32_t caller) {
    const uint32_t cause = CSR_READ(mcause);
    const bool access = cause >= FIRST_ACCESS_CAUSE && cause <= LAST_ACCESS_CAUSE;
    keep_fault(&(arn_fault){
        .kind = access ? ARN_FAULT_ACCESS : ARN_FAULT_EXCEPTION,
        .pc = CSR_READ(mepc),
        .caller = caller,
        .cause = cause,
        .address = CSR_READ(mtval),
    });
    cpu_reset();
}

__attribute__((used, interrupt("machine"))) static void handle_interrupt(void) {
    if (board_interrupt() && firmware_tick()) {
        keep_fault(&(arn_fault){.kind = ARN_FAULT_DEADLINE, .pc = CSR_READ(mepc)});
        cpu_reset();
    }
}

/* A fault starts the stack afresh, since its overflow may be the cause. */
__attribute__((naked, used, aligned(64))) static void trap_entry(void) {
    __asm__("csrw mscratch, t0\n"
            "csrr t0, mcause\n"
            "bltz t0, 1f\n"
            "la sp, stack_end\n"
            "mv a0, ra\n"
            "j handle_fault\n"
            "1: csrr t0, mscratch\n"
            "j handle_interrupt");
}

__attribute__((naked)) uintptr_t cpu_stack_pointer(void) {
    __asm__("mv a0, sp\n ret");
}

#define EACH_SAVED(code) ".irp n,0,1,2,3,4,5,6,7,8,9,10,11\n" code "\n.endr\n"
#define IN_REGISTER __attribute__((unused))

__attribute__((naked)) arn_status cpu_call_with(IN_REGISTER arn_status (*invoke)(const arn_call *),
                                                IN_REGISTER const arn_call *call,
                                                IN_REGISTER uint32_t *registers) {
    /* clang-format off */
    __asm__("addi sp, sp, -64\n sw ra, 48(sp)\n sw a2, 52(sp)\n"
            EACH_SAVED("sw s\\n, 4*\\n(sp)\n lw s\\n, 4*\\n(a2)")
            "mv t1, a0\n mv a0, a1\n jalr t1\n"
            "lw ra, 48(sp)\n lw a2, 52(sp)\n"
            EACH_SAVED("sw s\\n, 4*\\n(a2)\n lw s\\n, 4*\\n(sp)")
            "addi sp, sp, 64\n ret");
    /* clang-format on */
}
