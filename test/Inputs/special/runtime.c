// Starts a program on Linux with no C library, and has the routines that
// compiled code calls. It is built with -ffreestanding, and never tuned.

#include <stddef.h>
#include <stdint.h>

int main(int, char **);

#if defined(__x86_64__)
enum { Write = 1, Exit = 60 };
__asm__(".globl _start, systemCall, __fentry__, __x86_return_thunk\n"
        ".globl saveContext, resumeContext\n"
        "_start: call start\n"
        "systemCall: mov %rcx, %rax; syscall\n"
        "__fentry__: __x86_return_thunk: ret\n"
        "saveContext: pop %rdx; mov %rdi, %rcx\n"
        ".irp r, rdx, rsp, rbx, rbp, r12, r13, r14, r15\n"
        "mov %\\r, (%rcx); add $8, %rcx\n"
        ".endr; xor %eax, %eax; jmp *%rdx\n"
        "resumeContext:\n"
        ".irp r, rdx, rsp, rbx, rbp, r12, r13, r14, r15\n"
        "mov (%rdi), %\\r; add $8, %rdi\n"
        ".endr; mov $1, %eax; jmp *%rdx");
#elif defined(__arm__)
enum { Write = 4, Exit = 1 };
__asm__(".globl _start, systemCall, saveContext, resumeContext\n"
        ".thumb_func\n _start: bl start\n"
        ".thumb_func\n systemCall: push {r7}; mov r7, r3; svc 0; pop {r7}\n"
        "bx lr\n"
        ".thumb_func\n saveContext: mov r1, sp; stm r0, {r1, r4-r11, lr}\n"
        "movs r0, 0; bx lr\n"
        ".thumb_func\n resumeContext: ldm r0, {r1, r4-r11, lr}; mov sp, r1\n"
        "movs r0, 1; bx lr");
#elif defined(__aarch64__)
enum { Write = 64, Exit = 93 };
__asm__(".globl _start, systemCall, saveContext, resumeContext\n"
        "_start: bl start\n"
        "systemCall: mov x8, x3; svc 0; ret\n"
        "saveContext: mov x1, sp\n"
        ".irp r, 1, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30\n"
        "str x\\r, [x0], 8\n"
        ".endr; mov x0, 0; ret\n"
        "resumeContext:\n"
        ".irp r, 1, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30\n"
        "ldr x\\r, [x0], 8\n"
        ".endr; mov sp, x1; mov x0, 1; ret");
#else
enum { Write = 64, Exit = 93 };
__asm__(".globl _start, systemCall, saveContext, resumeContext\n"
        "_start: call start\n"
        "systemCall: mv a7, a3; ecall; ret\n"
        "saveContext:\n"
        ".irp r, 1, 2, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27\n"
        "sd x\\r, (a0); addi a0, a0, 8\n"
        ".endr; li a0, 0; ret\n"
        "resumeContext:\n"
        ".irp r, 1, 2, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27\n"
        "ld x\\r, (a0); addi a0, a0, 8\n"
        ".endr; li a0, 1; ret");
#endif

void systemCall(long First, const void *Second, long Third, long Number);

void start(void) {
  char *Arguments[] = {"program", 0};
  systemCall(main(1, Arguments), 0, 0, Exit);
}

void report(uint64_t Value) {
  char Line[17] = {[16] = '\n'};
  for (int I = 15; I >= 0; --I, Value >>= 4)
    Line[I] = "0123456789abcdef"[Value & 15];
  systemCall(1, Line, sizeof Line, Write);
}

uintptr_t __stack_chk_guard = 0x5a17c3e1;
void __stack_chk_fail(void) { systemCall(99, 0, 0, Exit); }

void *memmove(void *To, const void *From, size_t Size) {
  for (size_t I = 0; I != Size; ++I) {
    size_t At = (uintptr_t)To < (uintptr_t)From ? I : Size - 1 - I;
    ((char *)To)[At] = ((const char *)From)[At];
  }
  return To;
}

void *memset(void *To, int Byte, size_t Size) {
  while (Size--)
    ((char *)To)[Size] = (char)Byte;
  return To;
}

int strcmp(const char *A, const char *B) {
  for (; *A && *A == *B; ++A)
    ++B;
  return (unsigned char)*A - (unsigned char)*B;
}

#define ALIAS(Name, Of) __typeof(Of) Name __attribute__((alias(#Of)));
ALIAS(memcpy, memmove)

#ifdef __arm__
#define ALIGNED(Name, Of) ALIAS(Name##4, Of) ALIAS(Name##8, Of)
ALIAS(__aeabi_memcpy, memmove)
ALIAS(__aeabi_memmove, memmove)
void __aeabi_memset(void *To, size_t Size, int Byte) { memset(To, Byte, Size); }
void __aeabi_memclr(void *To, size_t Size) { memset(To, 0, Size); }
ALIGNED(__aeabi_memcpy, memmove)
ALIGNED(__aeabi_memmove, memmove)
ALIGNED(__aeabi_memset, __aeabi_memset)
ALIGNED(__aeabi_memclr, __aeabi_memclr)

void __aeabi_unwind_cpp_pr0(void) {}
void __aeabi_unwind_cpp_pr1(void) {}
uint64_t __aeabi_llsl(uint64_t Value, int Bits) { return Value << Bits; }
uint64_t __aeabi_llsr(uint64_t Value, int Bits) { return Value >> Bits; }
int64_t __aeabi_lasr(int64_t Value, int Bits) { return Value >> Bits; }

// The processor that these are built for divides and multiplies by itself.
int __aeabi_idiv(int A, int B) { return A / B; }
unsigned __aeabi_uidiv(unsigned A, unsigned B) { return A / B; }
uint64_t __aeabi_lmul(uint64_t A, uint64_t B) { return A * B; }
uint64_t __aeabi_idivmod(int A, int B) {
  return (unsigned)(A / B) | (uint64_t)(A % B) << 32;
}
uint64_t __aeabi_uidivmod(unsigned A, unsigned B) {
  return A / B | (uint64_t)(A % B) << 32;
}

// A vector is returned in r0 to r3, as a quotient and remainder must be.
typedef uint64_t Division __attribute__((vector_size(16)));

Division __aeabi_uldivmod(uint64_t Dividend, uint64_t Divisor) {
  uint64_t Quotient = 0;
  for (int Bit = 63; Bit >= 0; --Bit)
    if (Dividend >> Bit >= Divisor) {
      Dividend -= Divisor << Bit;
      Quotient |= 1ULL << Bit;
    }
  return (Division){Quotient, Dividend};
}

Division __aeabi_ldivmod(int64_t A, int64_t B) {
  Division D =
      __aeabi_uldivmod(A < 0 ? -(uint64_t)A : A, B < 0 ? -(uint64_t)B : B);
  return (Division){(A < 0) != (B < 0) ? -D[0] : D[0], A < 0 ? -D[1] : D[1]};
}
#endif

#ifdef __riscv
// What -msave-restore calls. Routine N keeps ra and N more registers, from the
// top of an aligned frame down.
__asm__(".macro transfer op, count\n"
        "  .set place, (\\count + 2) / 2 * 16\n"
        "  .set left, \\count + 1\n"
        "  .irp name, ra, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11\n"
        "    .if left > 0\n"
        "      .set place, place - 8\n"
        "      .set left, left - 1\n"
        "      \\op \\name, place(sp)\n"
        "    .endif\n"
        "  .endr\n"
        ".endm\n"
        ".irp count, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12\n"
        "  .globl __riscv_save_\\count, __riscv_restore_\\count\n"
        "  __riscv_save_\\count:\n"
        "  addi sp, sp, -((\\count + 2) / 2 * 16)\n"
        "  transfer sd, \\count\n"
        "  jr t0\n"
        "  __riscv_restore_\\count:\n"
        "  transfer ld, \\count\n"
        "  addi sp, sp, (\\count + 2) / 2 * 16\n"
        "  ret\n"
        ".endr\n");
#endif
