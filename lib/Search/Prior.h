//===- Prior.h - Where a search starts --------------------------*- C++ -*-===//

#ifndef POSET_LIB_SEARCH_PRIOR_H
#define POSET_LIB_SEARCH_PRIOR_H

#include "Poset/Search/Strategy.h"

namespace poset {

/// The point from which a search counts its edits.
Point startingPoint(const SearchProblem &Problem);

/// What has served other programs, if anything suits this problem.
std::optional<Point> priorPoint(const SearchProblem &Problem);

} // namespace poset

#endif // POSET_LIB_SEARCH_PRIOR_H
