//===- Prior.h - Where a search starts --------------------------*- C++ -*-===//

#ifndef POSET_SEARCH_PRIOR_H
#define POSET_SEARCH_PRIOR_H

#include "Poset/Search/Problem.h"

namespace poset {

/// What a search believes before its first trial.
struct Prior {
  /// An effect for each edit that the search may make, in the problem's
  /// vocabulary and for its objective.
  Effects Believed;
  /// The point of the functions that are not edited.
  Point Rest;
  /// That of the others, without and with the corpus's best guess.
  Point Start, Opening;
};

Prior priorFor(const SearchProblem &Problem);

/// The edits that the corpus's model thinks best for any one function.
std::vector<Atom> guessForOneFunction(const SearchProblem &Problem);

/// The effect of an edit to a function of which nothing is known.
Effect unknownEffect(std::vector<Atom> Atoms);

/// A function's cost is a share of this many bytes.
constexpr double TypicalBytes = 200;

} // namespace poset

#endif // POSET_SEARCH_PRIOR_H
