//===- Builder.h - From a plan to a pass manager ----------------*- C++ -*-===//

#ifndef POSET_LIB_PIPELINE_BUILDER_H
#define POSET_LIB_PIPELINE_BUILDER_H

#include "Poset/Pipeline/Splice.h"

namespace poset {

/// Shows the module to a callback, which changes nothing that analyses know.
struct VisitPass : llvm::PassInfoMixin<VisitPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &) {
    Visit(M);
    return llvm::PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }

  std::function<void(llvm::Module &)> Visit;
};

/// Builds what stands in for the stock passes from inferattrs, or under a
/// profile from the inliner, up to the OptimizerLast extension point. \p PB
/// must outlive the result's last run. \p M is the module that it is for,
/// unless it is only to be printed.
llvm::Expected<llvm::ModulePassManager>
buildPasses(llvm::PassBuilder &PB, std::shared_ptr<const ResolvedPlan> R,
            HostOptions Host, llvm::Module *M);

/// Readies \p M, which a full link has merged, and builds what stands in for
/// the linker's passes.
llvm::Expected<llvm::ModulePassManager>
buildLinkPasses(llvm::PassBuilder &PB, std::shared_ptr<const ResolvedPlan> R,
                HostOptions Host, llvm::Module &M,
                llvm::ModuleAnalysisManager &AM);

} // namespace poset

#endif // POSET_LIB_PIPELINE_BUILDER_H
