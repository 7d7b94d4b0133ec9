/* arn_pair_sums of pairs.h, in five instructions for two multiply-accumulates.
 *
 * r0 inputs    r1 weights    r2 an input    r3 working    r12 the inputs' end    lr sums
 * r4 to r7: the sums of whole products    r8 to r11: those of their high halves */
#include "arenite/arch/assembly.h"

#ifdef ARN_HAS_THUMB1

.macro channel at, both, high
    ldrb    r3, [r1, #\at]
    muls    r3, r2, r3
    adds    \both, r3
    lsrs    r3, r3, #16
    add     \high, r3
.endm

.macro separate at, both, high
    mov     r3, \high
    str     r3, [r0, #\at + 16]
    lsls    r3, r3, #16
    subs    \both, r3
.endm

function arn_pair_sums
    push    {r4-r7, lr}
    mov     r4, r8
    mov     r5, r9
    mov     r6, r10
    mov     r7, r11
    push    {r4-r7}
    mov     lr, r3
    lsls    r2, r2, #2
    adds    r2, r0
    mov     r12, r2
    .irp    sum, r4, r5, r6, r7
    movs    \sum, #0
    .endr
    .irp    sum, r8, r9, r10, r11
    mov     \sum, r4
    .endr

.Lfour:
    .irp    at, 0, 4, 8, 12
    ldmia   r0!, {r2}
    channel \at, r4, r8
    channel (\at + 1), r5, r9
    channel (\at + 2), r6, r10
    channel (\at + 3), r7, r11
    .endr
    adds    r1, #16
    cmp     r0, r12
    bne     .Lfour

    mov     r0, lr
    separate 0, r4, r8
    separate 4, r5, r9
    separate 8, r6, r10
    separate 12, r7, r11
    stmia   r0!, {r4-r7}
    pop     {r4-r7}
    mov     r8, r4
    mov     r9, r5
    mov     r10, r6
    mov     r11, r7
    pop     {r4-r7, pc}
end_function arn_pair_sums

#endif
