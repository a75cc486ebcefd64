//===- Thesis.h - Fit one data set, and minimise the fit --------*- C++ -*-===//

#ifndef POSET_LEARN_THESIS_H
#define POSET_LEARN_THESIS_H

#include "Poset/Learn/Searches.h"
#include "llvm/Support/Error.h"

namespace poset {

/// Enough to leave one each for validation and the test.
constexpr size_t MinSamplesToSplit = 10;

struct Lesson {
  Spectrum Fitted;
  /// On the tenth of the samples that was kept for the test.
  std::optional<double> RSquared;
  Ordering Minimizer;
  /// Whether no search that is meant to run to its end was cut short.
  bool Finished = true;
};

constexpr llvm::StringLiteral UnfinishedSearch =
    "a search ran out of budget or time, so there may be a better fit or "
    "minimiser";

/// Fails if \p Elements are too many for the search that \p Options ask for.
llvm::Error checkSize(const Domain &Elements, const LearningOptions &Options);

/// Fits \p Samples, which are elements of \p Elements, and minimises the fit.
/// The fast search leaves what the fit ignores as it is in \p Anchor.
Lesson fitAndMinimize(std::vector<Sample> Samples, const Domain &Elements,
                      const Ordering &Anchor, const LearningOptions &Options);

} // namespace poset

#endif // POSET_LEARN_THESIS_H
