//===- FunctionIndex.h - Number the functions -------------------*- C++ -*-===//

#ifndef POSET_MEASURE_FUNCTIONINDEX_H
#define POSET_MEASURE_FUNCTIONINDEX_H

#include "Poset/Trial/Artifact.h"
#include "llvm/ADT/StringMap.h"

namespace llvm {
class Module;
} // namespace llvm

namespace poset {

/// Makes the table of a program's functions, and finds them again in the IR.
class FunctionIndex {
public:
  /// Adds the unoptimised \p M as the next unit. Its local functions are known
  /// by \p File.
  void add(llvm::Module &M, llvm::StringRef File, bool InlinesAcrossUnits);
  /// Must follow the last unit.
  void connectCalls();

  const FunctionTable &functions() const { return Functions; }
  /// For each unit, the number of each function that it defines.
  llvm::ArrayRef<llvm::StringMap<unsigned>> units() const { return Units; }

  /// Has each function of \p M, which is that unit, carry its key through the
  /// passes.
  void carryKeys(llvm::Module &M, size_t Unit) const;
  /// The functions of \p M that carry a key, with their calls and without their
  /// sizes.
  std::vector<Part> listParts(llvm::Module &M) const;

private:
  /// A call by the function at index Caller, which Number counts.
  struct CallSite {
    unsigned Caller, Number;
    FunctionKey Callee;
  };

  FunctionTable Functions;
  std::vector<llvm::StringMap<unsigned>> Units;
  std::map<FunctionKey, unsigned> ByKey;
  std::vector<CallSite> Calls;
};

} // namespace poset

#endif // POSET_MEASURE_FUNCTIONINDEX_H
