//===- Traversal.h - Search a poset for its best element --------*- C++ -*-===//

#ifndef POSET_ORDER_TRAVERSAL_H
#define POSET_ORDER_TRAVERSAL_H

#include "Poset/Order/Domain.h"
#include <cmath>
#include <optional>

namespace poset {

struct Appraisal {
  double Value;
  /// Neither this element nor any further from the root is worth more.
  double Bound;
};

/// A function to maximise on a domain, from one of its two roots.
struct Landscape {
  Domain Elements;
  Direction Way;
  llvm::function_ref<Appraisal(const Ordering &)> Appraise;
  /// Only values above this are of interest.
  double Floor = -HUGE_VAL;
};

struct Summit {
  /// None if nothing beat the floor.
  std::optional<Ordering> Where;
  double Value;
  /// Whether the search ran to its end within the budget.
  bool Finished;
};

/// Reverse search is recursive, and a rollout quadratic, in the inversions.
constexpr size_t MaxSlotsToOrder = 128;

/// Walks the domain's tree, past every subtree whose bound is not more than \p
/// Delta above the best so far. The result is within \p Delta of the maximum if
/// \p Budget elements were enough.
Summit reverseSearch(const Landscape &L, double Delta, uint64_t Budget);

/// Monte Carlo tree search with upper confidence bounds.
Summit searchByUCT(const Landscape &L, uint64_t Iterations, Random &Rng);

} // namespace poset

#endif // POSET_ORDER_TRAVERSAL_H
