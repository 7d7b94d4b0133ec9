/* arn_requantize_row of math/requantize.h, for cores whose products have only 32 bits.
 *
 * r0 scaling    r1 its bytes    r2 out    r3 to r7 working    r12 sums    lr count */
#include "arenite/arch/assembly.h"

#ifdef ARN_HAS_THUMB1

.macro lane index
    mov     r3, r12
    ldr     r3, [r3, #4 * \index]
    ldrb    r4, [r1, #LEFT - RIGHT + \index]
    lsls    r3, r4
    ldr     r4, [r0, #BIAS + 4 * \index]
    adds    r3, r4
    asrs    r4, r3, #16
    uxth    r3, r3
    ldrh    r5, [r0, #MULTIPLIER + 4 * \index]
    ldrh    r6, [r0, #MULTIPLIER + 4 * \index + 2]
    movs    r7, r5
    muls    r7, r3, r7              /* low * low */
    muls    r5, r4, r5
    lsrs    r7, r7, #16
    adds    r5, r7
    muls    r3, r6, r3
    muls    r6, r4, r6              /* high * high */
    uxth    r7, r5
    asrs    r5, r5, #16
    adds    r6, r5
    adds    r3, r7
    lsrs    r3, r3, #16             /* which leaves the half that rounds in the carry */
    adcs    r6, r3
    ldrb    r3, [r1, #SIGN - RIGHT + \index]
    lsrs    r4, r4, #31
    ands    r4, r3
    subs    r6, r4
    ldr     r3, [r0, #OFFSET + 4 * \index]
    adds    r6, r3
    ldrb    r3, [r1, #\index]
    asrs    r6, r3
    sxtb    r3, r6
    cmp     r3, r6
    beq     1f
    lsrs    r3, r6, #31
    adds    r3, #127
1:  strb    r3, [r2, #\index]
.endm

.macro stop_after count
    mov     r3, lr
    cmp     r3, #\count
    bne     2f
    pop     {r4-r7, pc}
2:
.endm

function arn_requantize_row
    push    {r4-r7, lr}
    mov     r12, r1
    mov     lr, r3
.Lfour:
    movs    r1, #RIGHT
    adds    r1, r0
    .irp    index, 0, 1, 2, 3
    lane    \index
    stop_after (\index + 1)
    .endr
    subs    r3, #4
    mov     lr, r3
    movs    r3, #16
    add     r12, r3
    adds    r0, #REQUANTIZER_BYTES
    adds    r2, #4
    b       .Lfour
end_function arn_requantize_row

#endif
