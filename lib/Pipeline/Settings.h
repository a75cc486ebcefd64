//===- Settings.h - Carry out a plan's parameters ---------------*- C++ -*-===//

#ifndef POSET_LIB_PIPELINE_SETTINGS_H
#define POSET_LIB_PIPELINE_SETTINGS_H

#include "Poset/Pipeline/Host.h"
#include "Poset/Pipeline/ResolvedPlan.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/IR/PassManager.h"

namespace poset {

llvm::InlineParams inlineParams(const ResolvedPlan &R);

/// Gives each function the attributes that its parameters ask for.
class SetAttributesPass : public llvm::PassInfoMixin<SetAttributesPass> {
public:
  SetAttributesPass(std::shared_ptr<const ResolvedPlan> R, HostOptions Host)
      : R(std::move(R)), Host(Host) {}
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);

private:
  std::shared_ptr<const ResolvedPlan> R;
  HostOptions Host;
};

/// Sets what only the code generator reads. It comes last, since inlining
/// changes what a function promises.
class PrepareCodeGenPass : public llvm::PassInfoMixin<PrepareCodeGenPass> {
public:
  PrepareCodeGenPass(std::shared_ptr<const ResolvedPlan> R, HostOptions Host)
      : R(std::move(R)), Host(Host) {}
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }

private:
  std::shared_ptr<const ResolvedPlan> R;
  HostOptions Host;
};

/// Marks selects, or selects and branches, as hard to predict.
class MarkUnpredictablePass
    : public llvm::PassInfoMixin<MarkUnpredictablePass> {
public:
  explicit MarkUnpredictablePass(bool Branches) : Branches(Branches) {}
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &);

private:
  bool Branches;
};

/// The name of a loop property, such as llvm.loop.unroll.count, and its value.
using LoopHint = std::pair<llvm::StringRef, unsigned>;

/// Gives hints to the innermost loops that have no pragma, and takes back those
/// given before: one left over would be reported as a pragma that failed.
class HintLoopsPass : public llvm::PassInfoMixin<HintLoopsPass> {
public:
  explicit HintLoopsPass(llvm::ArrayRef<LoopHint> Hints) : Hints(Hints) {}
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &AM);

private:
  llvm::SmallVector<LoopHint, 2> Hints;
};

} // namespace poset

#endif // POSET_LIB_PIPELINE_SETTINGS_H
