/* Vectors, reset, interrupts and faults for any Cortex-M. The registers are those of the ARMv6-M,
 * ARMv7-M and ARMv8-M Architecture Reference Manuals. */
#include "common/start.h"
#include "cortex-m/cpu.h"

#define SYST_CSR BOARD_REGISTER(0xE000E010)
#define NVIC_ISER(n) BOARD_REGISTER(0xE000E100 + 4 * (n))
#define NVIC_ICER(n) BOARD_REGISTER(0xE000E180 + 4 * (n))
#define CPUID BOARD_REGISTER(0xE000ED00)
#define ICSR BOARD_REGISTER(0xE000ED04)
#define VTOR BOARD_REGISTER(0xE000ED08)
#define AIRCR BOARD_REGISTER(0xE000ED0C)
#define CFSR BOARD_REGISTER(0xE000ED28)
#define MMFAR BOARD_REGISTER(0xE000ED34)
#define BFAR BOARD_REGISTER(0xE000ED38)
#define CPACR BOARD_REGISTER(0xE000ED88)
#define ROM_TABLE_ENTRY0 BOARD_REGISTER(0xE00FF000)

enum {
    NVIC_WORDS = __ARM_ARCH_ISA_THUMB >= 2 ? 15 : 1,
    SYST_CSR_ENABLE = 1 << 0,
    CPUID_MAINLINE = 0xF << 16, /* the architecture field of a Cortex-M3 or later */
    ICSR_UNPEND_SYSTICK = 1 << 25,
    AIRCR_RESET = 0x05FA0004,
    CFSR_MMFAR_VALID = 1 << 7,
    CFSR_BFAR_VALID = 1 << 15,
    CPACR_FPU = 0xF << 20,
    EXCEPTION_SYSTICK = 15,
    FRAME_LR = 5, /* in the words that an exception pushes */
    FRAME_PC = 6,
    FRAME_WORDS = 8
};

static const struct vector_table {
    void *stack;
    void (*reset)(void);
    void (*faults[EXCEPTION_SYSTICK - 2])(void);
    void (*interrupts[1 + BOARD_INTERRUPTS])(void); /* SysTick, then the device's */
} vectors;

uint32_t cpu_mask_interrupts(void) {
    uint32_t state;
    __asm__ volatile("mrs %0, primask\n cpsid i" : "=r"(state)::"memory");
    return state;
}

void cpu_restore_interrupts(uint32_t state) {
    __asm__ volatile("msr primask, %0\n isb" ::"r"(state) : "memory");
}

/* Once a debugger has set DBG_SLEEP, an STM32 can wake with the wrong instructions in its pipeline.
 * ST's errata sheets ask for three NOPs after WFI on the F4, and for an ISB on later families. */
void cpu_sleep(void) {
    __asm__ volatile("dsb\n wfi\n nop\n nop\n nop\n isb" ::: "memory");
}

void cpu_enable_interrupt(unsigned number) {
    NVIC_ISER(number / 32) = UINT32_C(1) << number % 32;
}

bool cpu_is_emulated(void) {
    return (CPUID & CPUID_MAINLINE) == CPUID_MAINLINE && ROM_TABLE_ENTRY0 == 0;
}

/* For a chip with no SysTick. */
__attribute__((weak)) bool systick_interrupt(void) {
    return false;
}

/* For a core with no caches. */
__attribute__((weak)) void caches_start(void) {}

__attribute__((weak)) void caches_write_back(void) {}

/* A boot loader can leave its own vectors in use, and its interrupts enabled or masked. */
static void take_over_interrupts(void) {
    for (unsigned n = 0; n < NVIC_WORDS; n++) {
        NVIC_ICER(n) = UINT32_MAX;
    }
    if (SYST_CSR & SYST_CSR_ENABLE) {
        SYST_CSR = 0;
    }
    ICSR = ICSR_UNPEND_SYSTICK;
    VTOR = (uintptr_t)&vectors; /* a core that has no VTOR ignores this */
    cpu_barrier();
    cpu_restore_interrupts(0);
}

_Noreturn void cpu_reset(void) {
    take_over_interrupts();
#ifdef __ARM_FP
    CPACR |= CPACR_FPU;
    cpu_barrier();
#endif
    caches_start();
    start_firmware();
}

static _Noreturn void restart(arn_fault fault, const uint32_t *frame) {
    if ((uintptr_t)frame >= (uintptr_t)stack_start &&
        (uintptr_t)frame <= (uintptr_t)stack_end - 4 * FRAME_WORDS) {
        fault.pc = frame[FRAME_PC];
        fault.caller = frame[FRAME_LR];
    }
    keep_fault(&fault);
    caches_write_back();
    cpu_barrier();
    AIRCR = AIRCR_RESET;
    for (;;) {
    }
}

__attribute__((used)) static void handle_fault(const uint32_t *frame) {
    arn_fault fault = {.kind = ARN_FAULT_EXCEPTION};
#if __ARM_ARCH_ISA_THUMB >= 2
    fault.cause = CFSR;
    if (fault.cause & (CFSR_BFAR_VALID | CFSR_MMFAR_VALID)) {
        fault.kind = ARN_FAULT_ACCESS;
        fault.address = fault.cause & CFSR_BFAR_VALID ? BFAR : MMFAR;
    }
#endif
    restart(fault, frame);
}

__attribute__((used)) static void handle_interrupt(const uint32_t *frame, uint32_t exception) {
    const bool ticked = exception == EXCEPTION_SYSTICK ? systick_interrupt() : board_interrupt();
    if (ticked && firmware_tick()) {
        restart((arn_fault){.kind = ARN_FAULT_DEADLINE}, frame);
    }
}

/* Starts the stack afresh, since its overflow may be the fault. */
__attribute__((naked)) static void fault_entry(void) {
    __asm__("mov r0, sp\n"
            "ldr r1, =stack_end\n"
            "mov sp, r1\n"
            "bl handle_fault\n"
            ".ltorg");
}

__attribute__((naked)) static void interrupt_entry(void) {
    __asm__("mov r0, sp\n"
            "mrs r1, ipsr\n"
            "push {r4, lr}\n"
            "bl handle_interrupt\n"
            "pop {r4, pc}");
}

__attribute__((naked)) uintptr_t cpu_stack_pointer(void) {
    __asm__("mov r0, sp\n bx lr");
}

#ifdef __ARM_FP
#define WITH_FPU(code) code
#else
#define WITH_FPU(code)
#endif
#define IN_REGISTER __attribute__((unused))

/* Only what the Cortex-M0 has, so the high registers go by way of the low ones. */
__attribute__((naked)) arn_status cpu_call_with(IN_REGISTER arn_status (*invoke)(const arn_call *),
                                                IN_REGISTER const arn_call *call,
                                                IN_REGISTER uint32_t *registers) {
    /* clang-format off */
    __asm__(".syntax unified\n"
            "push {r4-r7, lr}\n"
            "mov r4, r8\n mov r5, r9\n mov r6, r10\n mov r7, r11\n"
            "push {r4-r7}\n"
            WITH_FPU("vpush {s16-s31}\n add r3, r2, #32\n vldm r3, {s16-s31}\n")
            "push {r2}\n"
            "mov r3, r2\n adds r3, #16\n ldmia r3!, {r4-r7}\n"
            "mov r8, r4\n mov r9, r5\n mov r10, r6\n mov r11, r7\n"
            "ldmia r2!, {r4-r7}\n"
            "mov r3, r0\n mov r0, r1\n blx r3\n"
            "pop {r2}\n"
            "stmia r2!, {r4-r7}\n"
            "mov r4, r8\n mov r5, r9\n mov r6, r10\n mov r7, r11\n"
            "stmia r2!, {r4-r7}\n"
            WITH_FPU("vstm r2, {s16-s31}\n vpop {s16-s31}\n")
            "pop {r4-r7}\n"
            "mov r8, r4\n mov r9, r5\n mov r10, r6\n mov r11, r7\n"
            "pop {r4-r7, pc}");
    /* clang-format on */
}

__extension__
    __attribute__((section(".vectors"), used)) static const struct vector_table vectors = {
        .stack = stack_end,
        .reset = cpu_reset,
        .faults = {[0 ... EXCEPTION_SYSTICK - 3] = fault_entry},
        .interrupts = {[0 ... BOARD_INTERRUPTS] = interrupt_entry},
};
