// Starts an image under qemu-user, whose system calls stand in for a serial
// port. Every build of a benchmark links the same object of it.

  .text
  .globl _start, receive, send
  .type _start, %function
  .type receive, %function
  .type send, %function

#ifdef __arm__
  .syntax unified
  .thumb
_start:
  bl main
  movs r7, 1
  svc 0
receive:
  movs r3, 3
  movs r2, 0
  b transfer
send:
  movs r3, 4
  movs r2, 1
transfer:
  push {r7, lr}
  movs r7, r3
  movs r3, r2
  movs r2, r1
  movs r1, r0
  movs r0, r3
  svc 0
  pop {r7, pc}
#else
_start:
  .option push
  .option norelax
  la gp, __global_pointer$
  .option pop
  call main
  li a7, 93
  ecall
receive:
  li a7, 63
  li a3, 0
  j transfer
send:
  li a7, 64
  li a3, 1
transfer:
  mv a2, a1
  mv a1, a0
  mv a0, a3
  ecall
  ret
#endif
