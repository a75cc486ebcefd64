//===- History.h - Recent samples of one cost -------------------*- C++ -*-===//

#ifndef POSET_LIB_SEARCH_HISTORY_H
#define POSET_LIB_SEARCH_HISTORY_H

#include "EditSpace.h"

namespace poset {

/// The latest samples, so that memory and fitting time stay flat.
class History {
public:
  explicit History(size_t Capacity) : Capacity(Capacity) {}

  /// A candidate that failed has an infinite \p Y.
  void add(Point X, double Y);
  std::optional<double> lookup(const Point &X) const;
  /// The latest point that succeeded with exactly the cost \p Y, if any.
  const Point *findWithCost(double Y) const;
  size_t size() const { return Samples.size(); }

  /// The samples, with only what \p Edits may change, so that the minimiser of
  /// their fit changes nothing else. With \p Rng a random part is left out,
  /// which stands in for a draw from the posterior.
  Dataset dataset(const EditSpace &Edits, unsigned MaxConjunctions,
                  Random *Rng = nullptr) const;

private:
  size_t Capacity;
  std::vector<Sample> Samples;
};

} // namespace poset

#endif // POSET_LIB_SEARCH_HISTORY_H
