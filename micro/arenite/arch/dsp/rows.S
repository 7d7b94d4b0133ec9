/* arn_dot_dsp of loops.h.
 *
 * r0 inputs    r1 weights    r2 to r5 working
 * r6 to r12 and lr: for each two rows, 256 * odd + even, and then even. */
#include "arenite/arch/assembly.h"

#ifdef ARN_HAS_DSP

    .equ INPUTS_END, 0
    .equ SUMS, 4
    .equ STEP_BYTES, 140

.macro two_rows inputs, weights, both, even
    smlad   \both, \inputs, \weights, \both
    uxtb16  \weights, \weights
    smlad   \even, \inputs, \weights, \even
.endm

/* 32 multiply-accumulates in 39 cycles. */
.macro step index
    ldr.w   r2, [r0, #4 * \index]
    ldr.w   r4, [r1, #32 * \index]
    ldr.w   r5, [r1, #32 * \index + 4]
    sxtb16  r3, r2
    two_rows r3, r4, r6, r7
    two_rows r3, r5, r8, r9
    ldr.w   r4, [r1, #32 * \index + 8]
    ldr.w   r5, [r1, #32 * \index + 12]
    two_rows r3, r4, r10, r11
    two_rows r3, r5, r12, lr
    sxtb16  r2, r2, ror #8
    ldr.w   r4, [r1, #32 * \index + 16]
    ldr.w   r5, [r1, #32 * \index + 20]
    two_rows r2, r4, r6, r7
    two_rows r2, r5, r8, r9
    ldr.w   r4, [r1, #32 * \index + 24]
    ldr.w   r5, [r1, #32 * \index + 28]
    two_rows r2, r4, r10, r11
    two_rows r2, r5, r12, lr
.endm

.macro finish_rows at, both, even, odd
    sub     \both, \both, \even
    add     \both, \odd, \both, asr #8
    str     \even, [r0, #\at]
    str     \both, [r0, #\at + 4]
.endm

function arn_dot_dsp
    rsb     r12, r2, #0
    add     r2, r0
    push    {r2-r11, lr}
    and     r12, r12, #28           /* the inputs to leave out of the first turn */
    sub     r0, r0, r12
    sub     r1, r1, r12, lsl #3
    adr     r2, .Lsteps
    movs    r4, #STEP_BYTES / 4
    mla     r2, r12, r4, r2
    adds    r2, #1
    ldr     r7, [r3]
    ldr     r9, [r3, #8]
    ldr     r11, [r3, #16]
    ldr     lr, [r3, #24]
    mov     r6, r7
    mov     r8, r9
    mov     r10, r11
    mov     r12, lr
    bx      r2
    .balign 4
.Lsteps:
    .irp    index, 0, 1, 2, 3, 4, 5, 6, 7
    step    \index
    .endr
    adds    r0, #32
    add     r1, r1, #256
    ldr     r2, [sp, #INPUTS_END]
    cmp     r0, r2
    bne     .Lsteps

    ldr     r0, [sp, #SUMS]
    ldr     r1, [r0, #4]
    ldr     r2, [r0, #12]
    ldr     r3, [r0, #20]
    ldr     r4, [r0, #28]
    finish_rows 0, r6, r7, r1
    finish_rows 8, r8, r9, r2
    finish_rows 16, r10, r11, r3
    finish_rows 24, r12, lr, r4
    add     sp, #8
    pop     {r4-r11, pc}
end_function arn_dot_dsp

#endif
