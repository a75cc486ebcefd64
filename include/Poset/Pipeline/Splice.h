//===- Splice.h - Replace the stock passes ----------------------*- C++ -*-===//
//
// A plugin cannot ask for clang's pipeline to be left out, but it is handed the
// top pass manager at PipelineStart and the late one at OptimizerLast. Between
// them lie all the optimisation passes. Those are erased and the recipe's put
// in their place; the head and tail, with most instrumentation, stay.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_PIPELINE_SPLICE_H
#define POSET_PIPELINE_SPLICE_H

#include "Poset/Pipeline/Recipe.h"
#include "llvm/IR/PassManager.h"
#include <memory>

namespace llvm {
class PassBuilder;
class PipelineTuningOptions;
class TargetLibraryInfoImpl;
class TargetMachine;
} // namespace llvm

namespace poset {

/// What the user's flags allow, as read off the stock pipeline.
struct HostOptions {
  bool Unroll = true, Vectorize = true, SLP = true, Matrix = false;
};

/// The recipe is sound, but this pipeline is not the one that it replaces.
class NotApplicableError : public llvm::ErrorInfo<NotApplicableError> {
public:
  static char ID;
  explicit NotApplicableError(const llvm::Twine &Why) : Why(Why.str()) {}
  void log(llvm::raw_ostream &OS) const override { OS << Why; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

private:
  std::string Why;
};

/// One stock pipeline under construction, at its OptimizerLast extension point.
struct StockPipeline {
  llvm::PassBuilder &PB;
  llvm::OptimizationLevel Level;
  /// Null if PipelineStart was not reached, as at link time.
  llvm::ModulePassManager *Top;
  llvm::ModulePassManager &Late;

  /// Replaces the optimisation passes with those of \p R, or changes no pass
  /// and fails. With \p VectorizeAsClang, the vectorisers are on as they are by
  /// default in clang, whatever PB was told.
  llvm::Error replace(std::shared_ptr<const Recipe> R,
                      bool VectorizeAsClang = false);
};

/// Has \p Callback called for each stock pipeline that \p PB builds.
void onStockPipeline(llvm::PassBuilder &PB,
                     std::function<void(StockPipeline)> Callback);

/// Clang's tuning options at \p Level when no flag changes them.
llvm::PipelineTuningOptions defaultTuning(llvm::OptimizationLevel Level);

/// The point in a pipeline after which passes look at one function at a time.
struct Midpoint {
  /// If set, is called there.
  std::function<void(llvm::Module &)> Visit = nullptr;
  /// The module was saved there, so the passes before are skipped.
  bool Resume = false;
};

/// Optimises \p M as clang with the plugin would. \p TM may be null.
llvm::Error optimizeModule(llvm::Module &M, std::shared_ptr<const Recipe> R,
                           llvm::TargetMachine *TM,
                           const llvm::TargetLibraryInfoImpl &Libraries,
                           const llvm::PipelineTuningOptions &Tuning,
                           const Midpoint &Halfway = {});

} // namespace poset

#endif // POSET_PIPELINE_SPLICE_H
