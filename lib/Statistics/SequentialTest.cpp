//===- SequentialTest.cpp - Compare two candidates with few runs ----------===//

#include "Poset/Statistics/SequentialTest.h"
#include "Poset/Statistics/Estimate.h"
#include <cmath>

using namespace llvm;
using namespace poset;

static bool hasFailed(const LogCosts &Own) {
  return !Own.empty() && std::isinf(Own.back());
}

static Standing judge(const LogCosts &A, const LogCosts &B,
                      const SequentialTestRules &Rules) {
  constexpr double SameWithin = 0.01, SameConfidence = 0.95;
  Estimate Gap =
      differenceOfMeans(A, B, Rules.PriorDeviation, 2 * Rules.Confidence - 1);
  if (Gap.High < 0)
    return Standing::Better;
  if (Gap.Low > 0)
    return Standing::Worse;
  Gap = differenceOfMeans(A, B, Rules.PriorDeviation, SameConfidence);
  return Gap.Low > -SameWithin && Gap.High < SameWithin ? Standing::Same
                                                        : Standing::Undecided;
}

/// How much another run would take off the variance of the mean, if it may have
/// one.
static double worthOfRun(const LogCosts &Own,
                         const SequentialTestRules &Rules) {
  auto Count = static_cast<double>(Own.size());
  return Own.size() < Rules.MaxRuns
             ? varianceWithPrior(Own, Rules.PriorDeviation) /
                   (Count * (Count + 1))
             : -1;
}

Standing poset::compareFitness(LogCosts &A, LogCosts &B,
                               function_ref<double(const LogCosts &)> Run,
                               const SequentialTestRules &Rules) {
  while (true) {
    LogCosts *Next = nullptr;
    // B first: it is the incumbent, and sets the time limit for A.
    for (LogCosts *Own : {&A, &B})
      if (Own->size() < Rules.MinRuns && !hasFailed(*Own))
        Next = Own;
    if (!Next) {
      if (hasFailed(A) || hasFailed(B))
        return !hasFailed(A)  ? Standing::Better
               : hasFailed(B) ? Standing::Same
                              : Standing::Worse;
      double OfA = worthOfRun(A, Rules), OfB = worthOfRun(B, Rules);
      if (Standing Now = judge(A, B, Rules);
          Now != Standing::Undecided || (OfA < 0 && OfB < 0))
        return Now;
      Next = OfA >= OfB ? &A : &B;
    }
    Next->push_back(std::log(Run(*Next)));
  }
}
