/* arn_gemv_helium and arn_depthwise of loops.h, on q0 to q3. */
#include "arenite/arch/assembly.h"

#ifdef ARN_HAS_HELIUM

/* arn_requantize, from the sums in q0 to the bytes in its lanes. */
.macro scale scaling
    vldrb.u32 q1, [\scaling, #LEFT]
    vshl.s32 q0, q0, q1
    vldrw.32 q1, [\scaling, #BIAS]
    vadd.i32 q0, q0, q1
    vldrb.s32 q1, [\scaling, #SIGN]
    vshr.s32 q2, q0, #31
    vand    q2, q2, q1
    vldrw.32 q1, [\scaling, #MULTIPLIER]
    vrmulh.s32 q0, q0, q1
    vldrw.32 q1, [\scaling, #OFFSET]
    vadd.i32 q0, q0, q1
    vadd.i32 q0, q0, q2
    vldrb.u32 q1, [\scaling, #RIGHT]
    vneg.s32 q1, q1
    vshl.s32 q0, q0, q1
    vqmovnb.s32 q0, q0
    vqmovnb.s16 q0, q0
.endm

/* Only the even registers can accumulate. */
.macro step operation
    vldrb.8 q0, [r12], #16
    .irp    sum, r4, r6, r8, r10
    vldrb.8 q1, [r1], #16
    \operation \sum, q0, q1
    .endr
.endm

/* r0 inputs    r1 records    r2 out    r3 channels left    r5 steps after the first    r7 start */
function arn_gemv_helium
    push    {r4-r8, r10, lr}
    ldm     r0, {r0-r3, r5, r7}
    lsrs    r5, r5, #4
    subs    r5, #1
1:  mov     r12, r0
    step    vmladav.s8
    wls     lr, r5, 3f
2:  step    vmladava.s8
    le      lr, 2b
3:  vmov.32 q0[0], r4
    vmov.32 q0[1], r6
    vmov.32 q0[2], r8
    vmov.32 q0[3], r10
    vadd.i32 q0, q0, r7
    scale   r1
    adds    r1, #REQUANTIZER_BYTES
    subs    r3, #4
    ble     4f
    vstrb.32 q0, [r2], #4
    b       1b
4:  adds    r3, #4
    vctp.32 r3
    vpst
    vstrbt.32 q0, [r2]
    pop     {r4-r8, r10, pc}
end_function arn_gemv_helium

/* A load that widens needs its address in a low register. */
.macro tap inputs, at
    add     r0, \inputs, r2
    vldrh.s32 q2, [r1, #\at]
    vldrb.s32 q1, [r0]
  .if \at == REQUANTIZER_BYTES
    vmul.i32 q0, q1, q2
  .else
    vmul.i32 q1, q1, q2
    vadd.i32 q0, q0, q1
  .endif
.endm

    /* The frame, for nine taps. */
    .equ RECORDS, 0
    .equ RECORDS_END, 4
    .equ SKIP_BYTES, 8

/* r0 taps    r1 record    r2 their end    r3 out    r4 skip_bytes    r5 tap_count    r6 pixels */
function arn_depthwise
    push    {r4-r11, lr}
    ldm     r0, {r0-r6}
    cmp     r5, #9
    beq     .Lnine
    mov     r10, r6
    mov     r11, r1
    mov     r8, #0                  /* the channel's offset from each tap */
1:  add     r6, r1, #REQUANTIZER_BYTES
    mov     r9, r0
    vmov.i32 q0, #0
    dls     lr, r5
2:  ldr     r7, [r9], #4
    vldrh.s32 q2, [r6], #8
    add     r7, r8
    vldrb.s32 q1, [r7]
    vmul.i32 q1, q1, q2
    vadd.i32 q0, q0, q1
    le      lr, 2b
    scale   r1
    vstrb.32 q0, [r3], #4
    add     r8, #4
    mov     r1, r6
    cmp     r1, r2
    bne     1b
    add     r8, r4
    mov     r1, r11
    subs    r10, #1
    bne     1b
    pop     {r4-r11, pc}

/* The taps are in r4 to r12, and the channel's offset in r2. */
.Lnine:
    push    {r1, r2, r4}
    dls     lr, r6
    ldm     r0, {r4-r12}
    movs    r2, #0
1:  .set    place, REQUANTIZER_BYTES
    .irp    inputs, r4, r5, r6, r7, r8, r9, r10, r11, r12
    tap     \inputs, place
    .set    place, place + 8
    .endr
    scale   r1
    ldr     r0, [sp, #RECORDS_END]
    vstrb.32 q0, [r3], #4
    adds    r1, #place
    adds    r2, #4
    cmp     r1, r0
    bne     1b
    ldr     r0, [sp, #SKIP_BYTES]
    ldr     r1, [sp, #RECORDS]
    add     r2, r0
    le      lr, 1b
    add     sp, #12
    pop     {r4-r11, pc}
end_function arn_depthwise

#endif
