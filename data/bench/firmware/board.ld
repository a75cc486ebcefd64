MEMORY {
  FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 256K
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 16M
}
ENTRY(_start)
SECTIONS {
  .text : { *(.text*) *(.rodata* .srodata*) } > FLASH
  .data : {
    *(.data*)
    PROVIDE(__global_pointer$ = . + 0x800);
    *(.sdata*)
  } > RAM
  .bss : { *(.sbss*) *(.bss* COMMON) . = ALIGN(8); } > RAM
  .heap (NOLOAD) : { HeapStart = .; . += 12M; HeapEnd = .; } > RAM
  /DISCARD/ : { *(.ARM.exidx* .ARM.extab* .eh_frame) }
}
