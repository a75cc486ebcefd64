//===- Prior.h - Where a search starts --------------------------*- C++ -*-===//

#ifndef POSET_LIB_SEARCH_PRIOR_H
#define POSET_LIB_SEARCH_PRIOR_H

#include "Poset/Search/Strategy.h"

namespace poset {

/// The point from which a search counts its edits.
Point startingPoint(const SearchProblem &Problem);

/// What a built-in model has learnt from other programs.
struct Prior {
  std::optional<Point> Best;
  /// Its terms of one atom.
  Spectrum Effects;
  std::vector<Rule> Rules = {};
};

/// A plan for other programs, whose overrides show which edits make single
/// functions smaller. It has none without a prior.
Phase exampleFor(const SearchProblem &Problem);

/// Empty if \p Problem has no earlier plan, and no built-in model suits it.
Prior priorFor(const SearchProblem &Problem);

} // namespace poset

#endif // POSET_LIB_SEARCH_PRIOR_H
