//===- TimeRuleStrategy.h - Learn rules for speed ---------------*- C++ -*-===//

#ifndef POSET_LIB_SEARCH_TIMERULESTRATEGY_H
#define POSET_LIB_SEARCH_TIMERULESTRATEGY_H

#include "Poset/Search/Strategy.h"

namespace poset {

std::unique_ptr<Strategy> createTimeRuleStrategy(const SearchProblem &Problem);

} // namespace poset

#endif // POSET_LIB_SEARCH_TIMERULESTRATEGY_H
