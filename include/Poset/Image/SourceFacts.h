//===- SourceFacts.h - What the compiler knew -------------------*- C++ -*-===//

#ifndef POSET_IMAGE_SOURCEFACTS_H
#define POSET_IMAGE_SOURCEFACTS_H

#include "Poset/Pipeline/CallSites.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

namespace poset {

/// What the unoptimised IR says of a function.
struct SourceFunction {
  unsigned Promises = 0;
  std::string InstructionSet;
  uint64_t Alignment = 1, Nops = 0;
  bool IsHandler = false, NeedsLandingPad = false, ThunksReturns = false;
  bool AlwaysProtected = false;
  /// The callees that it gives a buffer on its stack.
  llvm::StringSet<> GivenBuffer;
};

/// What the unoptimised IR of a program says, by symbol.
class SourceFacts {
public:
  void add(llvm::Module &M);

  /// Null if the program has no such function. \p File tells local ones apart.
  const SourceFunction *function(llvm::StringRef Name,
                                 llvm::StringRef File) const;

  /// The functions that findStartUpCode() finds, and the callers in other files
  /// of those that switch the FPU on.
  llvm::StringSet<> findStartUp() const;

  /// Whether the function \p Name leaves a choice to the trainer. Its calls and
  /// branches then follow from the algorithm that is chosen.
  bool chooses(llvm::StringRef Name) const;

  bool HasChoices = false;
  CallCounts Calls;
  /// The conditional branches that each function is written with.
  llvm::StringMap<unsigned> Branches;
  llvm::StringSet<> ConstantTime, Variables;
  /// The names of the sources, without their directories.
  llvm::StringSet<> Files;
  /// What is marked as used, or has a section that the user chose.
  llvm::StringSet<> Kept;
  /// The names of those sections.
  llvm::StringSet<> Sections;

private:
  llvm::StringSet<> StartUp, EnablesRegisters;
  /// A local one is here twice: by its name, and by "file:name".
  llvm::StringMap<SourceFunction> Functions;
};

} // namespace poset

#endif // POSET_IMAGE_SOURCEFACTS_H
