/* Whether it fits is checked after linking, so that the message can give the sizes. */
ENTRY(reset)
PHDRS { flash PT_LOAD; ram PT_LOAD; }
SECTIONS {
    .text 0 : { KEEP(*(.vectors)) *(.text*) *(.rodata*) . = ALIGN(4); } :flash
    data_image = SIZEOF(.text);
    .data 0x20000000 : AT(data_image) { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } :ram
    .bss 0x20000000 + SIZEOF(.data) : { *(.bss*) *(COMMON) . = ALIGN(4); bss_end = .; } :ram
    stack_top = 0x20000000 + {{ board.ram }};
    /DISCARD/ : { *(.ARM.exidx*) *(.ARM.extab*) }
}
