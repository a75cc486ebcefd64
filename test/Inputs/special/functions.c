// Functions that make every kind of promise. They come in families with the
// same code, to tempt the outliners, mergefunc and the inliners. The program
// prints what it computed, and whether each promise that it can see was kept.

#include <stdint.h>

void report(uint64_t Value);
__attribute__((returns_twice)) int saveContext(uintptr_t *Context);
__attribute__((noreturn)) void resumeContext(uintptr_t *Context);

#define WITH(...) __attribute__((__VA_ARGS__))
#define APART WITH(noinline)

volatile unsigned A = 1, B = 2, C = 3;
#define STEP(N) (A += B ^ C, B += C * N, C ^= A >> N)
#define WORK (STEP(3), STEP(5), STEP(7), STEP(9))

// Two members are the same throughout, and the third differs at its end.
#define FAMILY(Name, Define)                                                   \
  Define(Name##1, 1) Define(Name##2, 1) Define(Name##3, 3)
#define CALL(Name, ...)                                                        \
  (Name##1(__VA_ARGS__), Name##2(__VA_ARGS__), Name##3(__VA_ARGS__))
#define SIMPLE(Name, Attributes)                                               \
  Attributes void Name##1(void) { WORK, A += 1; }                              \
  Attributes void Name##2(void) { WORK, A += 1; }                              \
  Attributes void Name##3(void) { WORK, A += 3; }

SIMPLE(plain, )
SIMPLE(aligned, WITH(aligned(256)))
SIMPLE(ram, APART WITH(section("ram")))
SIMPLE(inlinable, static WITH(section("ram")))
SIMPLE(addressed, static)
void (*volatile Table[])(void) = {addressed1, addressed2, addressed3};

// The inliner takes a small helper into its caller's section.
static unsigned helper(unsigned X) { return X * 5 + B; }
WITH(section("ram")) void withHelper(void) { A = helper(A) ^ helper(C); }
WITH(section("ram")) void shiftWide(volatile uint64_t *X) { *X <<= A & 31; }
WITH(section("ram")) void clear(char *To, unsigned Size) {
#pragma clang loop unroll(disable)
  for (unsigned I = 0; I < Size; ++I)
    To[I] = 0;
}

// An early return suits the partial inliner.
#define RARE(Name, K)                                                          \
  WITH(section("ram")) void Name(unsigned X) {                                 \
    if (X & 1)                                                                 \
      WORK, WORK, WORK, A += K;                                                \
  }
FAMILY(rare, RARE)

void *volatile Seen[3];
#define CALLER(Name, K)                                                        \
  APART void Name(void) {                                                      \
    WORK, Seen[0] = __builtin_return_address(0), WORK, A += K;                 \
  }
FAMILY(caller, CALLER)

// The frame's address is near its locals, and above a callee's.
APART void noteStack(void) { Seen[2] = __builtin_frame_address(0); }
#define FRAME(Name, K)                                                         \
  APART void Name(void) {                                                      \
    WORK, Seen[1] = __builtin_frame_address(0), WORK, noteStack();             \
    report((uintptr_t)Seen[1] > (uintptr_t)Seen[2]), A += K;                   \
  }
FAMILY(frame, FRAME)

APART void fill(char *Buffer, unsigned Size) {
  Buffer[Size - 1] = (char)A;
  Seen[1] = Buffer;
}

// Each turn must give its stack back.
#define ROWS(Name, K)                                                          \
  APART void Name(unsigned Size) {                                             \
    void *First = 0;                                                           \
    for (unsigned I = 0; I != Size + K; ++I) {                                 \
      WORK;                                                                    \
      char Row[Size];                                                          \
      fill(Row, Size);                                                         \
      First = I ? First : Seen[1];                                             \
    }                                                                          \
    report(First == Seen[1]);                                                  \
  }
FAMILY(rows, ROWS)

#define BUFFER(Name, K)                                                        \
  void Name(void) {                                                            \
    char Buffer[40];                                                           \
    WORK, fill(Buffer, sizeof Buffer), WORK, A += Buffer[39] * K & 0xff;       \
  }
FAMILY(buffer, BUFFER)

static uintptr_t Context[16];
APART void leave(void) { WORK, resumeContext(Context); }
#define RESUME(Name, K)                                                        \
  void Name(void) {                                                            \
    volatile unsigned Turns = 0;                                               \
    WORK, saveContext(Context), WORK;                                          \
    if (++Turns < 2 + K)                                                       \
      leave();                                                                 \
  }
FAMILY(resume, RESUME)

#define ASSEMBLY(Name, K)                                                      \
  void Name(void) {                                                            \
    unsigned X = WORK;                                                         \
    __asm__ volatile("nop" : "+r"(X) : : "memory");                            \
    WORK, A += X * K;                                                          \
  }
FAMILY(assembly, ASSEMBLY)

// These are checked in the object, and never run.
#ifndef __arm__
SIMPLE(patchable, WITH(patchable_function_entry(5)))
#endif
#if defined(__x86_64__)
#define HANDLER(Name, K)                                                       \
  WITH(interrupt, target("general-regs-only")) void Name(void *Frame) {        \
    (void)Frame, WORK, A += K;                                                 \
  }
FAMILY(handler, HANDLER)
SIMPLE(extended, WITH(target("bmi2")))
SIMPLE(thunked, WITH(function_return("thunk-extern")))
SIMPLE(windows, WITH(ms_abi))
#elif defined(__aarch64__)
SIMPLE(extended, WITH(target("sve")))
SIMPLE(signing, WITH(target("branch-protection=pac-ret+leaf")))
#elif defined(__arm__)
SIMPLE(handler, WITH(interrupt))
SIMPLE(extended, WITH(target("dsp")))
#if __ARM_FEATURE_CMSE & 2
SIMPLE(secure, WITH(cmse_nonsecure_entry))
#endif
#else
SIMPLE(handler, WITH(interrupt))
#if __clang_major__ >= 19
SIMPLE(extended, WITH(target("arch=+zbb")))
#endif
#endif
#if defined(__x86_64__) || defined(__aarch64__)
SIMPLE(clearing, WITH(zero_call_used_regs("used-gpr")))
SIMPLE(preserving, WITH(preserve_most))
#endif

extern char __start_callers[], __stop_callers[];
#define WAS_HERE(Call)                                                         \
  (Call, report((char *)Seen[0] >= __start_callers &&                          \
                (char *)Seen[0] < __stop_callers))

APART WITH(section("callers")) void callFromHere(void) {
  WAS_HERE(caller1()), WAS_HERE(caller2()), WAS_HERE(caller3());
}

int main(int Count, char **Arguments) {
  (void)Arguments;
  CALL(plain), CALL(aligned), CALL(ram), CALL(inlinable), CALL(inlinable);
  CALL(rare, A), CALL(rare, B), CALL(frame), CALL(rows, Count + 8);
  CALL(buffer), CALL(resume), CALL(assembly);
  withHelper(), callFromHere();
  for (int I = 0; I != 3; ++I)
    Table[I]();
  // Thumb sets the lowest bit. Under CFI a plain pointer is to a jump table.
  Table[0] = (__typeof__(&aligned2))__builtin_function_start(aligned2);
  report((uintptr_t)Table[0] & 254);
  report(A), report(B), report(C);
  return 0;
}
