//===- Drift.h - Has the code changed since training? -----------*- C++ -*-===//

#ifndef POSET_PIPELINE_DRIFT_H
#define POSET_PIPELINE_DRIFT_H

#include "Poset/Model/Model.h"
#include "llvm/ADT/StringSet.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace poset {

/// The absolute path of the source of \p M.
std::string sourcePath(const llvm::Module &M);

/// A short hash of the name and unoptimised body of \p F. It ignores debug
/// information, attributes and the paths in strings.
std::string hashFunction(const llvm::Function &F);

/// How many of the functions of a training are no longer as they were.
struct Drift {
  size_t Changed = 0, Total = 0;

  /// Counts those of \p Source that are in the image, given the hashes of
  /// today's functions, and of those that are now \p Unused.
  void count(const SourceFile &Source, const llvm::StringSet<> &Hashes,
             const llvm::StringSet<> &Unused = {});
};

/// Nothing has drifted if \p M is none of \p Sources, or is instrumented, which
/// changes every function.
Drift measureDrift(const llvm::Module &M, llvm::ArrayRef<SourceFile> Sources);

} // namespace poset

#endif // POSET_PIPELINE_DRIFT_H
