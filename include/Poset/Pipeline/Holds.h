//===- Holds.h - Functions that levers must spare ---------------*- C++ -*-===//
//
// Some of what a program relies on is no attribute that passes respect. The
// plugin finds such functions in the unoptimised IR and marks them with an
// attribute, which also reaches an LTO link. The guards then read the marks.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_PIPELINE_HOLDS_H
#define POSET_PIPELINE_HOLDS_H

#include "Poset/Model/Model.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace poset {

/// Why a function is held back from some levers.
namespace hold {
enum : uint8_t {
  /// It has a section of its own, as a routine in RAM does. It gets clang's own
  /// passes and inlining, and no setting.
  Placed = 1 << 0,
  /// It has code that is written to take constant time. It gets clang's own
  /// passes and inlining, and no setting that can add a branch.
  ConstantTime = 1 << 1,
  /// It runs at reset or on an interrupt. It gets clang's own inlining, and no
  /// vector code that its source does not ask for.
  StartUp = 1 << 2,
  /// It can call itself. It keeps its tail calls, and takes in no buffer that
  /// clang leaves in a callee.
  Recursive = 1 << 3,
  /// Its source aligns a loop.
  AlignedLoops = 1 << 4,
  /// Training saw a linker script put it outside the main code, and checked
  /// what it refers to. It gets clang's own inlining.
  PlacedByScript = 1 << 5,
};
} // namespace hold

unsigned holdsOf(const llvm::Function &F);
void addHolds(llvm::Function &F, unsigned Holds);

/// Marks the functions of \p M, before any pass has run. \p Roles is what
/// training saw in the linked image. Without it, any function that could be in
/// a vector table counts as start-up code.
void markHolds(llvm::Module &M, const std::optional<ImageRoles> &Roles);

/// Marks the functions that are recursive in \p M, as after a link.
void markRecursion(llvm::Module &M);

void clearHolds(llvm::Module &M);

/// The functions that the IR of \p M alone shows to be start-up code: interrupt
/// handlers, the entries of a vector table, and whatever switches the FPU on,
/// with its callers.
std::vector<llvm::Function *> findStartUpCode(llvm::Module &M);

/// Whether \p F switches the FPU or the vector unit on.
bool enablesRegisters(const llvm::Function &F);

/// Whether a section of this name is likely to hold a vector table.
bool namesVectorTable(llvm::StringRef Section);

/// Whether the target of \p M runs without an operating system.
bool isBareMetal(const llvm::Module &M);

} // namespace poset

#endif // POSET_PIPELINE_HOLDS_H
