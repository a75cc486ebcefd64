//===- Searches.h - The strategies that have a belief -----------*- C++ -*-===//

#ifndef POSET_SEARCH_SEARCHES_H
#define POSET_SEARCH_SEARCHES_H

#include "FunctionSites.h"
#include "Poset/Search/Strategy.h"

namespace poset {

/// The search for size and for time. \p Learns is Keeps or OnlyKeeps.
std::unique_ptr<Strategy> createSiteSearch(const SearchProblem &Problem,
                                           Learning Learns);

/// Learns the effects that other searches start from.
std::unique_ptr<Strategy> createCorpusSearch(const SearchProblem &Problem);

/// The strongest terms of \p F, which are as many as a report needs.
Spectrum strongestOf(Spectrum F);

} // namespace poset

#endif // POSET_SEARCH_SEARCHES_H
