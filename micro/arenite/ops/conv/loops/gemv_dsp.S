/* arn_gemv_dsp of loops.h.
 *
 * r0 inputs    r1 weights    r2 to r5 working
 * r6 to r12 and lr: for each two rows, 256 * odd + even, and then even. */
#include "arenite/arch/assembly.h"

#ifdef ARN_HAS_DSP
#include "arenite/ops/conv/loops/requantize_dsp.h"

    /* The frame. */
    .equ ODD_SUMS, 0    /* from earlier stretches; later, a last group's results */
    .equ LIMIT, 16      /* of this stretch */
    .equ INPUTS, 20     /* less what the first turn leaves out... */
    .equ REWIND, 24     /* ...and the same for the weights */
    .equ OUT, 28
    .equ CHANNELS, 32
    .equ INPUTS_END, 36
    .equ EVEN_START, 40
    .equ ODD_START, 44
    .equ ENTRY, 48      /* into the unrolled steps */
    .equ FIRST_LIMIT, 52
    .equ FRAME_BYTES, 56

    .equ STRETCH, 480   /* of inputs, over which an odd row's sum keeps to its 24 bits */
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

.macro separate both, even, earlier
    sub     \both, \both, \even
    add     \both, \earlier, \both, asr #8
.endm

.macro row sum, index
    .set    scaling, REQUANTIZER_BYTES * (\index / 4)
    .set    lane, \index % 4
    ldrb    r0, [r1, #scaling + LEFT + lane]
    ldr     r2, [r1, #scaling + BIAS + 4 * lane]
    ldrsb   r3, [r1, #scaling + SIGN + lane]
    ldr     r4, [r1, #scaling + OFFSET + 4 * lane]
    ldr     r5, [r1, #scaling + MULTIPLIER + 4 * lane]
    lsl     \sum, \sum, r0
    add     \sum, r2
    and     r3, r3, \sum, asr #31
    add     r4, r3
    smmlar  \sum, \sum, r5, r4
.endm

.macro store_rows first, one, two, three, four
    ldrb    r2, [r1, #REQUANTIZER_BYTES * (\first / 4) + RIGHT]
    ldrb    r3, [r1, #REQUANTIZER_BYTES * (\first / 4) + RIGHT + 1]
    ldrb    r4, [r1, #REQUANTIZER_BYTES * (\first / 4) + RIGHT + 2]
    ldrb    r5, [r1, #REQUANTIZER_BYTES * (\first / 4) + RIGHT + 3]
    to_int8 \one, r2
    to_int8 \two, r3
    to_int8 \three, r4
    to_int8 \four, r5
    strb    \one, [r0, #\first]
    strb    \two, [r0, #\first + 1]
    strb    \three, [r0, #\first + 2]
    strb    \four, [r0, #\first + 3]
.endm

function arn_gemv_dsp
    push    {r4-r11, lr}
    ldm     r0, {r0, r1, r3-r7}
    mov     r9, r5
1:  subs    r9, #STRETCH
    bhi     1b
    add     r9, r0
    add     r9, #STRETCH            /* so that the later stretches are whole */
    rsb     r2, r5, #0
    and     r2, r2, #28             /* the inputs to leave out of the first turn */
    add     r5, r0
    subs    r0, r2
    adr     r8, .Lsteps
    mov     r10, #STEP_BYTES / 4
    mla     r8, r2, r10, r8
    orr     r8, r8, #1
    lsls    r2, r2, #3
    push    {r0, r2-r9}
    sub     sp, #INPUTS

.Lgroup:
    ldr     r0, [sp, #INPUTS]
    ldr     r2, [sp, #REWIND]
    ldr     r3, [sp, #ODD_START]
    ldr     r4, [sp, #FIRST_LIMIT]
    ldr     r5, [sp, #ENTRY]
    ldr     r6, [sp, #EVEN_START]
    .irp    at, 0, 4, 8, 12
    str     r3, [sp, #ODD_SUMS + \at]
    .endr
    str     r4, [sp, #LIMIT]
    .irp    sum, r7, r8, r9, r10, r11, r12, lr
    mov     \sum, r6
    .endr
    subs    r1, r2
    bx      r5
    .balign 4
.Lsteps:
    .irp    index, 0, 1, 2, 3, 4, 5, 6, 7
    step    \index
    .endr
    adds    r0, #32
    add     r1, r1, #256
    ldr     r2, [sp, #LIMIT]
    cmp     r0, r2
    bne     .Lsteps

    ldr     r2, [sp, #ODD_SUMS]
    ldr     r3, [sp, #ODD_SUMS + 4]
    ldr     r4, [sp, #ODD_SUMS + 8]
    ldr     r5, [sp, #ODD_SUMS + 12]
    separate r6, r7, r2
    separate r8, r9, r3
    separate r10, r11, r4
    separate r12, lr, r5
    ldr     r2, [sp, #INPUTS_END]
    cmp     r0, r2
    bne     .Lnext_stretch
    row     r7, 0
    row     r6, 1
    row     r9, 2
    row     r8, 3
    row     r11, 4
    row     r10, 5
    row     lr, 6
    row     r12, 7
    ldr     r0, [sp, #OUT]
    ldr     r2, [sp, #CHANNELS]
    subs    r2, #8
    str     r2, [sp, #CHANNELS]
    it      lt
    movlt   r0, sp
    store_rows 0, r7, r6, r9, r8
    store_rows 4, r11, r10, lr, r12
    ble     2f
    adds    r0, #8
    str     r0, [sp, #OUT]
    adds    r1, #2 * REQUANTIZER_BYTES
    b       .Lgroup

2:  beq     4f
    ldr     r1, [sp, #OUT]
    ldr     r2, [sp, #CHANNELS]
    adds    r2, #7
3:  ldrb    r3, [r0, r2]
    strb    r3, [r1, r2]
    subs    r2, #1
    bpl     3b
4:  add     sp, #FRAME_BYTES
    pop     {r4-r11, pc}

.Lnext_stretch:
    stm     sp, {r6, r8, r10, r12}
    mov     r6, r7
    mov     r8, r9
    mov     r10, r11
    mov     r12, lr
    add     r2, r0, #STRETCH
    str     r2, [sp, #LIMIT]
    b       .Lsteps
end_function arn_gemv_dsp

#endif
