//===- Splice.h - Replace the stock passes ----------------------*- C++ -*-===//
//
// A plugin cannot ask for clang's pipeline to be left out, but it is handed the
// top pass manager at PipelineStart and the late one at OptimizerLast. Between
// them lie all the optimisation passes. Those are erased and the plan's put
// in their place; the head and tail, with most instrumentation, stay.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_PIPELINE_SPLICE_H
#define POSET_PIPELINE_SPLICE_H

#include "Poset/Pipeline/Rehearsal.h"

namespace llvm {

class PassBuilder;
class PipelineTuningOptions;

} // namespace llvm

namespace poset {

/// What the host is told of each file. Any may be null.
struct Hooks {
  /// Is called before any pass has run.
  std::function<void(llvm::Module &)> OnStart;
  std::function<void(llvm::Module &, const llvm::Twine &)> Warn;
  /// Is called for a plan that has tries.
  PlanImprover Improve;
};

/// One stock pipeline under construction, at its OptimizerLast extension point.
struct StockPipeline {
  llvm::PassBuilder &PB;
  llvm::OptimizationLevel Level;
  /// Null if PipelineStart was not reached, as at link time.
  llvm::ModulePassManager *Top;
  llvm::ModulePassManager &Late;

  /// Replaces the optimisation passes with those of \p R, in the files that it
  /// covers, or changes no pass and fails. With \p VectorizeAsClang, the
  /// vectorisers are on as they are by default in clang, whatever PB was told.
  llvm::Error replace(std::shared_ptr<const ResolvedPlan> R, Hooks Told = {},
                      bool VectorizeAsClang = false);
};

/// Has \p Callback called for each stock pipeline that \p PB builds.
void onStockPipeline(llvm::PassBuilder &PB,
                     std::function<void(StockPipeline)> Callback);

/// Has the LTO pipelines that \p PB builds follow the plans that their inputs
/// carry. It must come before onStockPipeline.
void spliceLinkPipelines(llvm::PassBuilder &PB, const Hooks &Told);

/// Clang's tuning options at \p Level when no flag changes them.
llvm::PipelineTuningOptions defaultTuning(llvm::OptimizationLevel Level);

} // namespace poset

#endif // POSET_PIPELINE_SPLICE_H
