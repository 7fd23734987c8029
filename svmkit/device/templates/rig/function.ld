/* One function and what it needs, with no start-up code: the emulator sets up the variables and the stack. */
PHDRS { flash PT_LOAD; ram PT_LOAD; }
SECTIONS {
    .text 0 : { *(.text*) *(.rodata*) *(.srodata*) } :flash
    .data 0x20000000 : AT(SIZEOF(.text)) { *(.data*) *(.sdata*) *(.tdata*) } :ram
    .bss ALIGN(0x20000000 + SIZEOF(.data), 8) : { *(.bss*) *(.sbss*) *(.tbss*) *(COMMON) } :ram
    /DISCARD/ : { *(.ARM.exidx*) *(.ARM.extab*) *(.eh_frame*) *(.note*) }
}
