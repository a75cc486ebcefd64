//===- Registers.h - Follow the stack pointer -------------------*- C++ -*-===//

#ifndef POSET_IMAGE_REGISTERS_H
#define POSET_IMAGE_REGISTERS_H

#include "Decoder.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace poset {

/// What is known of the registers at one point of a function: which hold a
/// constant, and which an address on the stack.
class Registers {
public:
  /// Gives the word that the image has at an address.
  using Memory = llvm::function_ref<std::optional<uint64_t>(uint64_t)>;

  /// As they are when a function is entered.
  explicit Registers(const llvm::Triple &Target);

  /// The bytes of stack that the function holds now. Unset once the stack
  /// pointer has been given a value that depends on the run.
  std::optional<int64_t> depth() const;
  /// The same at its entry: a call on x86 has pushed its return address.
  int64_t depthAtEntry() const { return Family == X86 ? Word : 0; }

  /// Carries out \p S. Returns the deepest byte of the stack that it touches
  /// below the stack pointer, as code with a red zone does, or else zero.
  int64_t execute(const Step &S, bool IsThumb, Memory Read);

  /// Where the indirect call or jump \p S goes, if that is a constant.
  std::optional<uint64_t> targetOf(const Step &S, bool IsThumb,
                                   Memory Read) const;
  /// Whether \p S jumps to an address that was taken off the stack.
  bool returnsBy(const Step &S) const;

  /// Where paths join, and after a call, only addresses on the stack still
  /// hold.
  void forgetConstants();
  void reserve(int64_t Bytes);

private:
  enum Kind : uint8_t { Unknown, Constant, OnStack, ReturnAddress };
  struct Value {
    Kind Is = Unknown;
    int64_t Number = 0;
  };

  std::string nameOf(llvm::StringRef Register) const;
  /// Of a register or an immediate.
  Value get(llvm::StringRef Operand) const;
  void set(llvm::StringRef Register, Value New);
  static Value add(Value A, Value B, int Sign = 1);
  std::optional<uint64_t> literal(const Step &S, bool IsThumb,
                                  Memory Read) const;
  bool doArithmetic(const Step &S);
  void writeBack(const Step &S);
  void executeArm(const Step &S, bool IsThumb, Memory Read);
  void executeRISCV(const Step &S);
  int64_t executeX86(const Step &S);

  enum : uint8_t { Arm, AArch64, RISCV, X86 } Family;
  int64_t Word;
  llvm::SmallVector<std::pair<std::string, Value>, 4> Known;
};

} // namespace poset

#endif // POSET_IMAGE_REGISTERS_H
