//===- Recipe.h - A plan that is ready to be built --------------*- C++ -*-===//

#ifndef POSET_PIPELINE_RECIPE_H
#define POSET_PIPELINE_RECIPE_H

#include "Poset/Model/Model.h"
#include "llvm/Passes/OptimizationLevel.h"

namespace llvm {
class Function;
} // namespace llvm

namespace poset {

/// What the pipeline builder needs of a model or a candidate.
struct Recipe {
  llvm::OptimizationLevel Level;
  /// Has passed checkAllowed.
  Vocabulary Words;
  Phase Orderings;

  /// The override for \p F, or else the module's point.
  const Point &pointFor(const llvm::Function &F) const;
};

/// Checks \p M against the allow-list, and takes its verified plan. If it has
/// none, or \p Minimize is set, takes the minimiser of its spectrum.
llvm::Expected<Recipe> makeRecipe(Model M, bool Minimize = false);

/// One stretch of a pipeline: function and loop passes, then a module or CGSCC
/// pass. The last stretch has none of the latter.
struct Stretch {
  std::vector<const Slot *> FunctionSlots;
  const Slot *Skeleton = nullptr;
  /// Whether the function passes lie between two CGSCC passes, and so run
  /// during the same walk of the call graph.
  bool InWalk = false;
};

/// Adds to \p X whatever a valid pipeline must have and it lacks, and cuts it
/// into stretches. Points with equal skeletons give stretches that correspond.
std::vector<Stretch> layOut(const Vocabulary &Words, const Point &X);

/// The layout of \p X in the syntax of opt's -passes. opt does not know our
/// names for extension points, so \p ForOpt leaves those out.
std::string pipelineText(const Vocabulary &Words, const Point &X,
                         bool ForOpt = false);

} // namespace poset

#endif // POSET_PIPELINE_RECIPE_H
