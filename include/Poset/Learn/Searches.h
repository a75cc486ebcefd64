//===- Searches.h - The best term, and the least point ----------*- C++ -*-===//

#ifndef POSET_LEARN_SEARCHES_H
#define POSET_LEARN_SEARCHES_H

#include "Poset/Learn/OrderColumns.h"
#include "Poset/Order/Traversal.h"
#include <functional>

namespace poset {

/// How to find the best correlated term, and the least point.
enum class SearchKind : uint8_t { Exact, Delta, UCT, Fast };

struct LearningOptions {
  SearchKind Search = SearchKind::Fast;
  /// The elements of each reverse search, or the iterations of each UCT.
  std::optional<uint64_t> Budget = std::nullopt;
  /// These two are for values scaled to unit variance. Fast picks its own.
  double Lambda = 0.001, Delta = 0.005;
  /// Test the samples one by one, as the thesis does, and not as bit columns.
  bool KendallTau = false;
  uint64_t Seed = 0;
  /// Once this is true, the best so far will do.
  std::function<bool()> ShouldStop = [] { return false; };
};

/// The searches of the thesis, so not Fast, for a term to add to a fit.
class FrequencySearch {
public:
  FrequencySearch(llvm::ArrayRef<Sample> Samples, const Domain &Elements,
                  const LearningOptions &Options);
  /// The element whose column has the largest absolute inner product with \p
  /// Residuals, if that is above \p Floor. \p Unit is the values' deviation.
  Summit run(llvm::ArrayRef<double> Residuals, double Floor, double Unit,
             Random &Rng);
  const BitColumn &columnOf(const Ordering &G);

private:
  Domain Elements;
  const LearningOptions &Options;
  std::optional<OrderColumns> Columns;
  /// In place of those, for the Kendall tau test.
  std::vector<Positions> Places;
  BitColumn Column;
};

/// The summit of minus \p F. Unless the search is Fast, its atoms must all be
/// of presence or inversion. \p Unit is the values' deviation.
Summit findLeast(const Spectrum &F, const Domain &Elements,
                 const Ordering &Anchor, double Unit,
                 const LearningOptions &Options, Random &Rng);

} // namespace poset

#endif // POSET_LEARN_SEARCHES_H
