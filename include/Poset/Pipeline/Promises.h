//===- Promises.h - What tuning must not change in a function ---*- C++ -*-===//
//
// No workload shows these, so they are read from the IR. docs/safety.md says
// what each means to a user.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_PIPELINE_PROMISES_H
#define POSET_PIPELINE_PROMISES_H

#include <cstdint>
#include <string>

namespace llvm {
class Function;
} // namespace llvm

namespace poset {

/// What a function may promise besides its results. Every function also has an
/// instruction set, which instructionSetOf gives.
namespace promise {
enum : uint16_t {
  Section = 1 << 0,
  Alignment = 1 << 1,
  CallingConvention = 1 << 2,
  Interrupt = 1 << 3,
  /// A secure entry, cleared registers, hardened loads or a separate stack.
  Security = 1 << 4,
  /// Landing pads, signed or thunked returns, or a checked type.
  ControlFlow = 1 << 5,
  StackProtector = 1 << 6,
  /// Room or data at its entry, for a tracer or a live patch.
  PatchableEntry = 1 << 7,
  /// It reads its frame or return address, or lays out its own frame.
  Frame = 1 << 8,
  Setjmp = 1 << 9,
  DynamicStack = 1 << 10,
  /// Assembly can use registers and stack that the compiler knows nothing of.
  InlineAssembly = 1 << 11,
};
} // namespace promise

/// The promises that \p F makes as it stands. Inlining can add to them.
unsigned promisesOf(const llvm::Function &F);

/// Equal for functions that may use the same instructions.
std::string instructionSetOf(const llvm::Function &F);

} // namespace poset

#endif // POSET_PIPELINE_PROMISES_H
