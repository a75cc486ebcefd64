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

/// Sets the attributes that are not to affect inlining, once that is over.
class SetLateAttributesPass
    : public llvm::PassInfoMixin<SetLateAttributesPass> {
public:
  explicit SetLateAttributesPass(std::shared_ptr<const ResolvedPlan> R)
      : R(std::move(R)) {}
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);

private:
  std::shared_ptr<const ResolvedPlan> R;
};

} // namespace poset

#endif // POSET_LIB_PIPELINE_SETTINGS_H
