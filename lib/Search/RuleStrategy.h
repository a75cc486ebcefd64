//===- RuleStrategy.h - Learn rules, and no overrides -----------*- C++ -*-===//

#ifndef POSET_LIB_SEARCH_RULESTRATEGY_H
#define POSET_LIB_SEARCH_RULESTRATEGY_H

#include "Poset/Search/Strategy.h"

namespace poset {

/// For a corpus, whose model is for other code. The cost must be a size or a
/// time.
std::unique_ptr<Strategy> createRuleStrategy(const SearchProblem &Problem);

} // namespace poset

#endif // POSET_LIB_SEARCH_RULESTRATEGY_H
