// An interpreter of a register machine, which dispatches by computed gotos.

#include "../bench/driver.h"

// clang-format off
#define OPERATIONS(X)                                                          \
  X(Add, A + B) X(Subtract, A - B) X(Multiply, A * (B | 1))                    \
  X(And, (A & B) + 1) X(Or, (A | B) + 3) X(Xor, A ^ ~B)                        \
  X(Left, A << (B & 7) | 1) X(Right, A >> (B & 7)) X(Less, A + (A < B))        \
  X(Equal, A + (A == B)) X(Least, A < B ? A + 5 : B)                           \
  X(Most, A > B ? A - 5 : B) X(Negate, -B) X(Move, B) X(Increment, A + 1)      \
  X(Decrement, A - 1) X(Load, Memory[B % 256]) X(Store, Memory[A % 256] = B)   \
  X(Swap, __builtin_bswap32(B)) X(Scale, A + 4 * B)
// clang-format on

static uint32_t run(const uint8_t *Code) {
  static uint32_t Memory[256], Registers[16];
// NOLINTNEXTLINE(bugprone-macro-parentheses): a label cannot have them.
#define LABEL(Name, Value) &&Name,
  static const void *const Handlers[] = {&&Return, OPERATIONS(LABEL)};
  goto *Handlers[*Code];
#define HANDLER(Name, Value)                                                   \
  Name: {                                                                      \
    uint32_t A = Registers[Code[1] >> 4], B = Registers[Code[1] & 15];         \
    Registers[Code[1] >> 4] = (Value);                                         \
    goto *Handlers[*(Code += 2)];                                              \
  }
  OPERATIONS(HANDLER)
Return:
  return Registers[0];
}

uint64_t machine(void) {
  enum { NumOperations = 20, Length = 400 };
  static uint8_t Code[2 * Length + 1];
  for (size_t I = 0; I != Length; ++I) {
    Code[2 * I] = 1 + nextRandom() % NumOperations;
    Code[2 * I + 1] = nextRandom();
  }
  for (int I = 0; I != 7000; ++I)
    mix(run(Code) + I);
  return Checksum;
}
