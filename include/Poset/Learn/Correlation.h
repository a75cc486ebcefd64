//===- Correlation.h - The conjunction that fits best -----------*- C++ -*-===//

#ifndef POSET_LEARN_CORRELATION_H
#define POSET_LEARN_CORRELATION_H

#include "Poset/Learn/BitColumn.h"

namespace poset {

struct Conjunction {
  /// Indices of the columns, increasing. Empty if none beat the floor.
  std::vector<unsigned> Factors;
  /// The absolute inner product with the residuals.
  double Correlation = 0;
};

struct CorrelationLimits {
  unsigned MaxFactors = 3;
  /// Only correlations above this are of interest.
  double Floor = 0;
  /// Conjunctions true of fewer samples are skipped.
  unsigned MinSupport = 1;
  /// The search is exact if it needs to look at no more conjunctions than this.
  uint64_t MaxVisits = ~uint64_t(0);
};

/// Finds the conjunction of \p Columns most correlated with \p Residuals.
Conjunction findBestConjunction(llvm::ArrayRef<BitColumn> Columns,
                                llvm::ArrayRef<double> Residuals,
                                const CorrelationLimits &Limits);

} // namespace poset

#endif // POSET_LEARN_CORRELATION_H
