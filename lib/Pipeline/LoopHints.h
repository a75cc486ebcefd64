//===- LoopHints.h - Steer the passes that transform loops ------*- C++ -*-===//

#ifndef POSET_LIB_PIPELINE_LOOPHINTS_H
#define POSET_LIB_PIPELINE_LOOPHINTS_H

#include "Poset/Model/Plan.h"
#include "llvm/IR/PassManager.h"

namespace poset {

struct LoopHint {
  enum Kind : uint8_t { Width, Interleave, Unroll, Align };
  Kind Sets;
  unsigned Value;
  /// If given, it is only for the innermost loop of that number, from zero.
  std::optional<unsigned> Loop = std::nullopt;
};

/// Adds those that \p X gives for \p Kind, the ones for single loops last.
void addHints(LoopHint::Kind Kind, const Vocabulary &Vocab, const Point &X,
              std::vector<LoopHint> &Hints);

/// Gives hints to the innermost loops that have no pragma, and takes back those
/// given before: one left over would be reported as a pragma that failed.
class HintLoopsPass : public llvm::PassInfoMixin<HintLoopsPass> {
public:
  explicit HintLoopsPass(llvm::ArrayRef<LoopHint> Hints) : Hints(Hints) {}
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &AM);

private:
  std::vector<LoopHint> Hints;
};

} // namespace poset

#endif // POSET_LIB_PIPELINE_LOOPHINTS_H
