//===- Rehearsal.h - A module on which plans are tried ----------*- C++ -*-===//

#ifndef POSET_PIPELINE_REHEARSAL_H
#define POSET_PIPELINE_REHEARSAL_H

#include "Poset/Pipeline/Host.h"
#include "Poset/Pipeline/ResolvedPlan.h"
#include "llvm/IR/PassManager.h"

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace poset {

/// A module that a host is about to optimise, and the means to do that with any
/// plan.
struct Rehearsal {
  llvm::Module &M;
  llvm::ModuleAnalysisManager &AM;
  HostOptions Host;
  /// The host's own. It may be null.
  llvm::TargetMachine *TM;
  /// Does to M what the host would do if it were given a plan, up to the code
  /// generator or the end of the early half. It spoils M and the host, so it is
  /// for a fork.
  llvm::function_ref<llvm::Error(ResolvedPlan)> Run;
};

/// Replaces a plan with a better one for that module, if that many tries find
/// one.
using PlanImprover =
    std::function<void(const Rehearsal &, unsigned Tries, ResolvedPlan &)>;

/// Whether tries may edit \p F. The mark reaches an LTO link.
bool isOpenToTries(const llvm::Function &F);
void openToTries(llvm::Function &F);

/// Takes from \p M the marks and the keys that tries have left.
void clearTries(llvm::Module &M);

} // namespace poset

#endif // POSET_PIPELINE_REHEARSAL_H
