//===- Builder.h - From a plan to a pass manager ----------------*- C++ -*-===//

#ifndef POSET_LIB_PIPELINE_BUILDER_H
#define POSET_LIB_PIPELINE_BUILDER_H

#include "Poset/Pipeline/Splice.h"

namespace poset {

/// Builds what stands in for the stock passes from inferattrs, or under a
/// profile from the inliner, up to the OptimizerLast extension point. \p PB
/// must outlive the result's last run.
llvm::Expected<llvm::ModulePassManager>
buildPasses(llvm::PassBuilder &PB, std::shared_ptr<const ResolvedPlan> R,
            HostOptions Host);

} // namespace poset

#endif // POSET_LIB_PIPELINE_BUILDER_H
