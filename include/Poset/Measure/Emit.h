//===- Emit.h - Generate code in memory -------------------------*- C++ -*-===//

#ifndef POSET_MEASURE_EMIT_H
#define POSET_MEASURE_EMIT_H

#include "llvm/Support/Error.h"
#include <map>

namespace llvm {
class Function;
class LLVMContext;
class Module;
class TargetLibraryInfoImpl;
class TargetMachine;
} // namespace llvm

namespace poset {

/// What LLVM reports while it compiles.
struct Diagnostics {
  std::string Errors;
  /// Without those about frames.
  unsigned NumWarnings = 0;
  /// Those that reportFrame() or the user's own flags ask for.
  std::map<std::string, unsigned> Frames;
};

/// Has the code generator report the frame of \p F, if that is over \p Bytes.
void reportFrame(llvm::Function &F, uint64_t Bytes = 0);

/// From now on, \p Context reports to \p Into, and prints nothing.
void collectDiagnostics(llvm::LLVMContext &Context, Diagnostics &Into);

llvm::Expected<std::string>
emitObject(llvm::Module &M, llvm::TargetMachine &TM,
           const llvm::TargetLibraryInfoImpl &Libraries);

} // namespace poset

#endif // POSET_MEASURE_EMIT_H
