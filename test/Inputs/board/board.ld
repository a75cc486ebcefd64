/* For qemu's mps2 boards. */
MEMORY {
  FLASH (rx) : ORIGIN = 0, LENGTH = 256K
  RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 64K
}
ENTRY(onReset)
StackTop = ORIGIN(RAM) + LENGTH(RAM);
SECTIONS {
  .text : {
    KEEP(*(.vectors))
    *(.text*) *(.rodata*)
    . = ALIGN(4);
    CommandsBegin = .;
    KEEP(*(.commands))
    CommandsEnd = .;
  } > FLASH
  .data : ALIGN(4) {
    DataBegin = .;
    *(.ramfunc*) *(.data*)
    . = ALIGN(4);
    DataEnd = .;
  } > RAM AT> FLASH
  DataSource = LOADADDR(.data);
  .bss : { ZeroBegin = .; *(.bss*) . = ALIGN(4); ZeroEnd = .; } > RAM
  /DISCARD/ : { *(.ARM.exidx*) }
}
