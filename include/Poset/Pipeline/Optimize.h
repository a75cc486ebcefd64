//===- Optimize.h - Run a plan without clang or opt -------------*- C++ -*-===//

#ifndef POSET_PIPELINE_OPTIMIZE_H
#define POSET_PIPELINE_OPTIMIZE_H

#include "Poset/Pipeline/ResolvedPlan.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Passes/PassBuilder.h"

namespace poset {

/// What clang's flags say about its optimiser.
struct OptimizerSetup {
  llvm::TargetLibraryInfoImpl Libraries;
  llvm::PipelineTuningOptions Tuning = {};
  /// May be null.
  llvm::TargetMachine *TM = nullptr;
  std::optional<llvm::PGOOptions> Profile = std::nullopt;
  llvm::ThinOrFullLTOPhase Phase = llvm::ThinOrFullLTOPhase::None;
  bool SplitLTOUnit = false;
};

/// Optimises \p M as clang with the plugin would, or after a full link, lld.
llvm::Error optimizeModule(llvm::Module &M,
                           std::shared_ptr<const ResolvedPlan> R,
                           const OptimizerSetup &Setup);

/// Has \p F keep the override for \p Key, under any name that it is given.
void carryKey(llvm::Function &F, const FunctionKey &Key);

/// The key that \p F carries. Its symbol is empty if \p F follows the module.
std::optional<FunctionKey> carriedKey(const llvm::Function &F);

/// It keeps the order of uses, on which code can depend.
std::string bitcodeOf(const llvm::Module &M);

/// The object that clang makes of \p M under LTO.
std::string writeForLTO(llvm::Module &M, const OptimizerSetup &Setup);

} // namespace poset

#endif // POSET_PIPELINE_OPTIMIZE_H
