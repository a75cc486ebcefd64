//===- HotCodeStrategy.h - Tune for time, in hot code alone -----*- C++ -*-===//

#ifndef POSET_LIB_SEARCH_HOTCODESTRATEGY_H
#define POSET_LIB_SEARCH_HOTCODESTRATEGY_H

#include "Poset/Search/Strategy.h"

namespace poset {

/// For a problem that has hot functions.
std::unique_ptr<Strategy> createHotCodeStrategy(const SearchProblem &Problem);

} // namespace poset

#endif // POSET_LIB_SEARCH_HOTCODESTRATEGY_H
