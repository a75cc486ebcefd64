//===- IRDigests.h - Tell whether IR is as before ---------------*- C++ -*-===//

#ifndef POSET_MEASURE_IRDIGESTS_H
#define POSET_MEASURE_IRDIGESTS_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include <string>

namespace llvm {
class GlobalValue;
class MDNode;
class Metadata;

} // namespace llvm

namespace poset {

/// Hashes the functions and variables of one module. A hash is the same in
/// another module if the IR is, along with what that knows of the symbols that
/// it uses.
class IRDigests {
public:
  explicit IRDigests(const llvm::Module &M)
      : Slots(&M, /*ShouldInitializeAllMetadata=*/false) {}

  std::string of(const llvm::GlobalValue &Symbol);

private:
  std::string of(const llvm::Metadata *Data);

  /// What users of \p Symbol may rely on.
  const std::string &traitsOf(const llvm::GlobalValue &Symbol);

  llvm::ModuleSlotTracker Slots;
  llvm::DenseMap<const llvm::GlobalValue *, std::string> Traits;
  llvm::DenseMap<const llvm::MDNode *, std::string> Nodes;
};

} // namespace poset

#endif // POSET_MEASURE_IRDIGESTS_H
