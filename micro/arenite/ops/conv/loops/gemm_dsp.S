/* arn_gemm_dsp and arn_gemm_offset_dsp of loops.h. Loads come in runs and never write back, so
 * that they pipeline.
 *
 * r0 inputs    r1 weights    r2 to r5 working
 * Sums, as (256 * odd + even, even):   channels 0 and 1   2 and 3
 *                           lane 0     r6, r7             r8, r9
 *                           lane 1     r10, r11           r12, lr */
#include "arenite/arch/assembly.h"

#ifdef ARN_HAS_DSP
#include "arenite/ops/conv/loops/requantize_dsp.h"

    /* The frame. */
    .equ INPUTS, 0
    .equ RECORDS, 4
    .equ ENTRY, 8       /* into the unrolled steps, so that the last turn is a whole one */
    .equ REWIND, 12     /* moves both pointers to suit that entry */
    .equ RECORDS_END, 16
    .equ OUT, 20
    .equ LANE_BYTES, 24
    .equ SKIP_BYTES, 28
    .equ PAIR_BYTES, 32
    .equ PAIRS, 36
    .equ INPUTS_END, 40 /* less has_negatives, so that one comparison tells both */
    .equ FRAME_BYTES, 44

.macro multiply first, sum, input, weights
  .if \first
    smuad   \sum, \input, \weights
  .else
    smlad   \sum, \input, \weights, \sum
  .endif
.endm

/* 16 multiply-accumulates in 15 cycles and 48 bytes. */
.macro step at, widen, first=0
    ldr.n   r2, [r0, #\at]
    ldr.n   r3, [r0, #\at + 4]
    ldr.n   r4, [r1, #\at]
    ldr.n   r5, [r1, #\at + 4]
    multiply \first, r6, r2, r4
    multiply \first, r10, r3, r4
    multiply \first, r8, r2, r5
    multiply \first, r12, r3, r5
    \widen  r4, r4
    \widen  r5, r5
    multiply \first, r7, r2, r4
    multiply \first, r11, r3, r4
    multiply \first, r9, r2, r5
    multiply \first, lr, r3, r5
.endm

.macro channel index, one, other, doubling, amount, negatives
    ldr     r2, [r1, #BIAS + 4 * \index]
    ldr     r3, [r1, #MULTIPLIER + 4 * \index]
    ldr     r4, [r1, #OFFSET + 4 * \index]
    ldrb    r5, [r1, #RIGHT + \index]
    add     \one, r2, \one, \doubling #\amount
    add     \other, r2, \other, \doubling #\amount
    high_product \one, r3, r4, r2, \negatives
    high_product \other, r3, r4, r2, \negatives
    to_int8 \one, r5
    to_int8 \other, r5
.endm

.macro finish_tile negatives, next
    sub     r6, r6, r7
    sub     r8, r8, r9
    sub     r10, r10, r11
    sub     r12, r12, lr
    channel 0, r7, r11, lsl, 1, \negatives
    channel 1, r6, r10, asr, 7, \negatives
    channel 2, r9, lr, lsl, 1, \negatives
    channel 3, r8, r12, asr, 7, \negatives
    ldr     r2, [sp, #OUT]
    ldr     r3, [sp, #LANE_BYTES]
    ldr     r4, [sp, #RECORDS_END]
    ldr     r0, [sp, #INPUTS]
    strb    r7, [r2]
    strb    r6, [r2, #1]
    strb    r9, [r2, #2]
    strb    r8, [r2, #3]
    add     r3, r2
    strb    r11, [r3]
    strb    r10, [r3, #1]
    strb    lr, [r3, #2]
    strb    r12, [r3, #3]
    adds    r2, #4
    str     r2, [sp, #OUT]
    adds    r1, #REQUANTIZER_BYTES
    cmp     r1, r4
    bne     \next
.endm

.macro tiles name, widen
function \name
    push    {r4-r11, lr}
    ldm     r0, {r0, r1, r4-r10}
    rsb     r3, r8, #1
    and     r3, r3, #15             /* the steps to leave out of the first turn */
    adr     r2, .Lsteps_\widen
    add     r11, r3, r3, lsl #1
    add     r2, r2, r11, lsl #4
    orr     r2, r2, #1
    lsls    r3, r3, #3
    rsb     r3, r3, #8
    lsl     r8, r8, #3
    sub     r10, r8, r10
    add     r10, r0
    push    {r0-r10}

.Ltile_\widen:
    step    0, \widen, first=1
    ldr     r2, [sp, #REWIND]
    ldr     r3, [sp, #ENTRY]
    add     r0, r2
    add     r1, r2
    bx      r3
    .balign 4
.Lsteps_\widen:
    .irp    at, 0, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120
    step    \at, \widen
    .endr
    adds    r0, #128
    adds    r1, #128
    ldr     r2, [sp, #INPUTS_END]
    cmp     r0, r2
    blo     .Lsteps_\widen
    bne     .Lwith_negatives_\widen
    finish_tile 0, .Ltile_\widen

.Lnext_pair_\widen:
    ldr     r3, [sp, #SKIP_BYTES]
    ldr     r4, [sp, #PAIR_BYTES]
    ldr     r5, [sp, #PAIRS]
    ldr     r6, [sp, #INPUTS_END]
    ldr     r1, [sp, #RECORDS]
    add     r2, r3
    add     r0, r4
    add     r6, r4
    subs    r5, #1
    str     r2, [sp, #OUT]
    str     r0, [sp, #INPUTS]
    str     r6, [sp, #INPUTS_END]
    str     r5, [sp, #PAIRS]
    bne     .Ltile_\widen
    add     sp, #FRAME_BYTES
    pop     {r4-r11, pc}

.Lwith_negatives_\widen:
    finish_tile 1, .Ltile_\widen
    b       .Lnext_pair_\widen
end_function \name
.endm

    tiles   arn_gemm_dsp, sxtb16
    tiles   arn_gemm_offset_dsp, uxtb16

#endif
