//===- SecondVersions.h - Use a newer processor -----------------*- C++ -*-===//

#ifndef POSET_LIB_PIPELINE_SECONDVERSIONS_H
#define POSET_LIB_PIPELINE_SECONDVERSIONS_H

#include "Poset/Pipeline/ResolvedPlan.h"
#include "llvm/IR/PassManager.h"

namespace poset {

/// Gives a second version to each function whose point asks for one, if its
/// results are sure to stay the same. It runs where inlining is over.
class AddSecondVersionsPass
    : public llvm::PassInfoMixin<AddSecondVersionsPass> {
public:
  explicit AddSecondVersionsPass(std::shared_ptr<const ResolvedPlan> R)
      : R(std::move(R)) {}
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);

private:
  std::shared_ptr<const ResolvedPlan> R;
};

} // namespace poset

#endif // POSET_LIB_PIPELINE_SECONDVERSIONS_H
