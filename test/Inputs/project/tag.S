	.section .rodata
	.globl Tag
Tag:	.byte 7
	.section .note.GNU-stack, "", %progbits
