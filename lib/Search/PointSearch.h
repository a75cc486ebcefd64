//===- PointSearch.h - Search for one point ---------------------*- C++ -*-===//

#ifndef POSET_LIB_SEARCH_POINTSEARCH_H
#define POSET_LIB_SEARCH_POINTSEARCH_H

#include "History.h"

namespace poset {

/// Looks for the one point, for the module or for its hot functions, at which
/// the whole program costs least.
class PointSearch {
public:
  /// The search starts at \p Home, and counts edits from there.
  PointSearch(const SearchProblem &Problem, EditSpace::EditScope Scope,
              Point Home);

  /// With \p Reduce, mostly proposes the best point with fewer edits.
  std::vector<Point> propose(unsigned Count, bool Reduce, Random &Rng) const;
  /// Each sample has a measurement's loss.
  void learn(llvm::ArrayRef<Sample> Round);
  /// Goes on from \p S, for a caller that knows better than single samples.
  void recenter(Sample S);

  void postponeLateEdits(bool Postpone) { Edits.postponeLateEdits(Postpone); }

  const Point &best() const { return Best; }
  double bestScore() const { return BestScore; }
  Dataset dataset(Random *Rng = nullptr) const;

private:
  Point explore(const Point &Centre, const Spectrum &Belief, Random &Rng) const;

  bool Noisy;
  double OwnShare;

  Point Home, Best;
  /// Worth trying before anything else.
  std::optional<Point> Opening;
  double BestScore = INFINITY;
  EditSpace Edits;
  History Samples;
};

} // namespace poset

#endif // POSET_LIB_SEARCH_POINTSEARCH_H
