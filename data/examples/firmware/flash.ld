MEMORY {
  FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 16K
  RAM (rw) : ORIGIN = 0x20000000, LENGTH = 4K
}
ENTRY(onReset)
StackTop = ORIGIN(RAM) + LENGTH(RAM);
SerialData = 0x40004404;
SerialStatus = 0x40004400;
Converter = 0x4001204c;
SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
  .bss : { *(.bss*) } > RAM
  /DISCARD/ : { *(.ARM.exidx*) }
}
