//===- ModuleSearch.h - Search for the module's point -----------*- C++ -*-===//

#ifndef POSET_LIB_SEARCH_MODULESEARCH_H
#define POSET_LIB_SEARCH_MODULESEARCH_H

#include "EditSpace.h"
#include "History.h"

namespace poset {

/// Looks for one point that serves all functions.
class ModuleSearch {
public:
  explicit ModuleSearch(const SearchProblem &Problem);

  /// With \p Reduce, mostly proposes the best point with fewer edits.
  std::vector<Plan> propose(unsigned Count, bool Reduce, Random &Rng) const;
  void learn(llvm::ArrayRef<Trial> Round);

  const Point &best() const { return Best; }
  Spectrum spectrum(Random *Rng = nullptr) const;

private:
  Point explore(const Spectrum &Belief, Random &Rng) const;

  bool Noisy;
  Point Reference, Best;
  double BestScore = 0;
  EditSpace Edits;
  History Samples;
};

} // namespace poset

#endif // POSET_LIB_SEARCH_MODULESEARCH_H
