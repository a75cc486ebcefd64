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

/// The point in a pipeline after which passes look at one function at a time.
struct Midpoint {
  /// If set, is called there.
  std::function<void(llvm::Module &)> Visit = nullptr;
  /// The module was saved there, so the passes before are skipped.
  bool Resume = false;
};

/// Optimises \p M as clang with the plugin would, or after a full link, lld.
llvm::Error optimizeModule(llvm::Module &M,
                           std::shared_ptr<const ResolvedPlan> R,
                           const OptimizerSetup &Setup,
                           const Midpoint &Halfway = {});

/// Has the functions of \p M find their overrides by name again, and not by
/// what they have carried to the link.
void dropCarriedKeys(llvm::Module &M);

/// The object that clang makes of \p M under LTO.
std::string writeForLTO(llvm::Module &M, const OptimizerSetup &Setup);

} // namespace poset

#endif // POSET_PIPELINE_OPTIMIZE_H
