/* The RP2040's second boot stage, which maps the flash into memory and starts the firmware. The
 * boot ROM copies these 256 bytes to RAM, and runs them if the last four are the checksum of the
 * rest. The build fills that in. See the RP2040's datasheet, and Winbond's for the W25Q16JV.
 *
 * The Pico's flash leaves the factory with its quad mode enabled, and is read as the Pico SDK reads
 * it: four bits at a time, at half the core's clock, with no command between reads. Any other flash
 * gets the slow read that all of them know. Nothing is written to it. */
    .syntax unified
    .thumb

    .equ VECTORS, 0x10000100

    .equ SSI, 0x18000000 /* the flash's controller */
    .equ CTRLR0, 0x00
    .equ CTRLR1, 0x04
    .equ SSIENR, 0x08
    .equ SER, 0x10
    .equ BAUDR, 0x14
    .equ SR, 0x28
    .equ DR0, 0x60
    .equ RX_SAMPLE_DLY, 0xF0
    .equ SPI_CTRLR0, 0xF4
    .equ SR_BUSY, 1 << 0
    .equ SR_ALL_SENT, 1 << 2

    .equ EXCHANGE_BYTES, 7 << 16 /* in CTRLR0 */
    .equ READ_WORDS, 31 << 16 | 3 << 8
    .equ FOUR_WIRES, 2 << 21

    .equ COMMAND, 2 << 8 /* in SPI_CTRLR0 */
    .equ ADDRESS, 6 << 2
    .equ ADDRESS_MODE_AND_WAIT, 8 << 2 | 4 << 11
    .equ WIDE_AFTER_COMMAND, 1
    .equ WIDE_THROUGHOUT, 2

    .equ PADS_QSPI, 0x40020000
    .equ PAD_CLOCK, 0x21 /* 8 mA, with fast edges */
    .equ PAD_DATA, 0x50  /* 4 mA, with no Schmitt trigger to delay its input */

    .equ READ, 0x03 /* the flash's commands */
    .equ READ_STATUS_2, 0x35
    .equ READ_QUAD, 0xEB
    .equ MODE_CONTINUOUS, 0xA0
    .equ STATUS_2_QUAD, 1 << 1

    .macro configure frames, phases, divider
    ldr r0, =\frames
    ldr r1, =\phases
    movs r2, #\divider
    bl .Lconfigure
    .endm

    .macro send first, second
    movs r0, #\first
    movs r1, #\second
    bl .Lsend
    .endm

    .section .boot2, "ax"
    .balign 4
    ldr r7, =SSI
    configure EXCHANGE_BYTES, 0, 4
    send READ_STATUS_2, 0
    ldr r0, [r7, #DR0] /* what came in while the command went out */
    ldr r0, [r7, #DR0]
    movs r1, #STATUS_2_QUAD
    tst r0, r1
    bne .Lquad
    configure READ_WORDS, (READ << 24 | COMMAND | ADDRESS), 4
    b .Lstart

.Lquad:
    ldr r1, =PADS_QSPI
    movs r0, #PAD_CLOCK
    str r0, [r1, #4]
    movs r0, #PAD_DATA
    .irp pad, 8, 12, 16, 20
    str r0, [r1, #\pad]
    .endr
    /* One read with its command, whose mode byte tells the flash to expect no more of them. */
    configure (READ_WORDS | FOUR_WIRES), (COMMAND | ADDRESS_MODE_AND_WAIT | WIDE_AFTER_COMMAND), 2
    send READ_QUAD, MODE_CONTINUOUS
    configure (READ_WORDS | FOUR_WIRES), (MODE_CONTINUOUS << 24 | ADDRESS_MODE_AND_WAIT | WIDE_THROUGHOUT), 2

.Lstart:
    ldr r2, =VECTORS
    ldmia r2!, {r0, r1}
    msr msp, r0
    bx r1

/* The controller takes settings only while it is off, which also empties its queues. */
.Lconfigure:
    movs r3, #0
    str r3, [r7, #SSIENR]
    str r0, [r7, #CTRLR0]
    str r3, [r7, #CTRLR1]
    str r2, [r7, #BAUDR]
    movs r2, #SPI_CTRLR0
    str r1, [r7, r2]
    movs r3, #1
    movs r2, #RX_SAMPLE_DLY
    str r3, [r7, r2]
    str r3, [r7, #SER]
    str r3, [r7, #SSIENR]
    bx lr

/* The controller drives the clock itself, so this wait ends whatever the flash does. */
.Lsend:
    str r0, [r7, #DR0]
    str r1, [r7, #DR0]
    movs r1, #SR_BUSY | SR_ALL_SENT
1:  ldr r0, [r7, #SR]
    ands r0, r1
    cmp r0, #SR_ALL_SENT
    bne 1b
    bx lr

    .ltorg
    .org 256 - 4
    .word 0
