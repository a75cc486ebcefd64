//===- SequentialTest.h - Compare two candidates with few runs --*- C++ -*-===//
//
// A race spends many paired runs to say how large a gain is. This is INCREA's
// "fitter", which spends as few as it can to say only which of two is better.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_STATISTICS_SEQUENTIALTEST_H
#define POSET_STATISTICS_SEQUENTIALTEST_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include <cstdint>

namespace poset {

struct SequentialTestRules {
  /// Of the one-tailed t-test.
  double Confidence = 0.7;
  unsigned MinRuns = 1, MaxRuns = 5;
  /// The noise to expect of a run, as a fraction.
  double PriorDeviation = 0.15;
};

/// The logarithms of one candidate's costs. A failure's is infinite, and the
/// last.
using LogCosts = std::vector<double>;

enum class Standing : uint8_t { Better, Worse, Same, Undecided };

/// How \p A stands against \p B. \p Run gives one more cost for whichever of
/// the two it is passed. This is no strict weak order, so it must not drive
/// std::sort.
Standing compareFitness(LogCosts &A, LogCosts &B,
                        llvm::function_ref<double(const LogCosts &)> Run,
                        const SequentialTestRules &Rules);

} // namespace poset

#endif // POSET_STATISTICS_SEQUENTIALTEST_H
