//===- Sweep.h - Try module-wide edits one at a time ------------*- C++ -*-===//

#ifndef POSET_LIB_SEARCH_SWEEP_H
#define POSET_LIB_SEARCH_SWEEP_H

#include "Poset/Search/Strategy.h"
#include <deque>

namespace poset {

/// Tries each edit that no single function can make or judge, on top of those
/// that have paid. So a model for other code has no edit that did not.
class Sweep {
public:
  /// An edit must lower the loss by more than \p MinGain.
  Sweep(const SearchProblem &Problem, double MinGain);

  /// Fewer than \p Count once the edits run out.
  std::vector<Plan> propose(unsigned Count) const;

  void learn(llvm::ArrayRef<Sample> Round);

  bool isOver() const { return Untried.empty() && BestLoss != INFINITY; }
  const Point &best() const { return Best; }

private:
  double MinGain;
  Point Best;
  double BestLoss = INFINITY;
  std::deque<Atom> Untried;
};

} // namespace poset

#endif // POSET_LIB_SEARCH_SWEEP_H
