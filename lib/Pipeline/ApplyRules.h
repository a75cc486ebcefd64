//===- ApplyRules.h - Choose each function's ordering -----------*- C++ -*-===//

#ifndef POSET_LIB_PIPELINE_APPLYRULES_H
#define POSET_LIB_PIPELINE_APPLYRULES_H

#include "Poset/Pipeline/ResolvedPlan.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/PassManager.h"

namespace poset {

/// What the rules make of one file.
struct RuleChoices {
  /// If given, only these functions are theirs to decide.
  std::optional<llvm::StringSet<>> Unseen;
  /// Functions with the same facts share an answer.
  std::optional<Chooser> ByFacts;
  llvm::StringMap<const Point *> ByFunction;
};

/// The functions of \p M, before any pass has run, that are not as training saw
/// them. The others must stay as they were measured.
llvm::StringSet<> findUnseen(const llvm::Module &M,
                             llvm::ArrayRef<SourceFile> Sources);

/// Fills in the plan's choices, where inlining is over, and explains them to a
/// user who asks with -Rpass=poset.
class ApplyRulesPass : public llvm::PassInfoMixin<ApplyRulesPass> {
public:
  explicit ApplyRulesPass(std::shared_ptr<const ResolvedPlan> R)
      : R(std::move(R)) {}
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);

private:
  std::shared_ptr<const ResolvedPlan> R;
};

} // namespace poset

#endif // POSET_LIB_PIPELINE_APPLYRULES_H
