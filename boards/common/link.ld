/* For any board that runs from one flash and one RAM. The build defines the four memory symbols
 * from the board's manifest.
 *
 * The stack is at the bottom of RAM, so that an overflow faults instead of damaging data. The pool
 * is at the top, so that a kernel that runs past its arena does not reach the firmware's data. */
MEMORY {
    FLASH (rx) : ORIGIN = flash_origin, LENGTH = flash_bytes
    RAM (rw) : ORIGIN = ram_origin, LENGTH = ram_bytes
}

ENTRY(cpu_reset)

SECTIONS {
    .boot2 : { KEEP(*(.boot2)) } > FLASH /* an RP2040's second boot stage */
    .text : { KEEP(*(.vectors)) *(.text*) } > FLASH
    .rodata : { *(.rodata* .srodata*) } > FLASH
    .ARM.exidx : { *(.ARM.exidx*) } > FLASH

    .stack (NOLOAD) : { stack_start = .; . += ram_bytes >= 64K ? 8K : 2560; stack_end = .; } > RAM
    .noinit (NOLOAD) : { *(.noinit*) } > RAM
    .data : ALIGN(4) { data_start = .; *(.data* .sdata*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
    data_load = LOADADDR(.data);
    .bss (NOLOAD) : { bss_start = .; *(.bss* .sbss* COMMON) . = ALIGN(8); bss_end = .; } > RAM

    stored_start = ALIGN(data_load + SIZEOF(.data), 256); /* a program that is too big for RAM */
    stored_end = ORIGIN(FLASH) + LENGTH(FLASH);
    pool_start = bss_end;
    pool_end = ORIGIN(RAM) + LENGTH(RAM);
}
