//===- Race.h - Compare with the baseline under noise -----------*- C++ -*-===//
//
// A machine's speed drifts, so a cost means something only next to the
// baseline's from the same moment. A race goes in laps: in each, the baseline
// and the challengers run once, in random order, and only ratios are kept.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_MEASURE_RACE_H
#define POSET_MEASURE_RACE_H

#include "Poset/Measure/Statistics.h"
#include "Poset/Order/Sampler.h"
#include "llvm/Support/Error.h"
#include <cmath>
#include <optional>

namespace poset {

/// One positive cost for each workload; lower is better.
using Costs = std::vector<double>;

/// The costs of one workload, lap by lap.
std::vector<double> costsOf(llvm::ArrayRef<Costs> Laps, size_t Workload);

/// A challenger's costs, and the baseline's from the same laps.
struct Pairs {
  std::vector<Costs> Challenger, Baseline;
  bool Failed = false;

  /// Challenger over baseline on one workload, or else the geometric mean over
  /// all. There must be a pair.
  Estimate ratio(double Confidence,
                 std::optional<size_t> Workload = std::nullopt) const;
};

/// Runs challenger \p Index, or the baseline if there is none. No costs means
/// that the challenger failed or, from the baseline, that the race must end.
using Contestant = llvm::function_ref<llvm::Expected<std::optional<Costs>>(
    std::optional<size_t> Index)>;

struct RaceRules {
  unsigned MaxLaps;
  /// If given, a challenger stops once its ratio is unlikely to be below this
  /// or below another challenger's, or once it is known well enough.
  std::optional<double> RatioToBeat = std::nullopt;
  /// If not empty, what to multiply each challenger's ratio by in deciding
  /// that.
  std::vector<double> Handicaps = {};
  /// If not zero, whichever would take the lead runs this many laps alone, and
  /// those replace its first. A lucky leader would keep better ones out.
  unsigned RematchLaps = 0;

  double handicap(size_t Index) const {
    return Handicaps.empty() ? 1 : Handicaps[Index];
  }
};

llvm::Expected<std::vector<Pairs>> race(size_t NumChallengers, Contestant Run,
                                        const RaceRules &Rules, Random &Rng);

constexpr double VerdictConfidence = 0.99;

/// Whether the whole interval shows a gain of more than \p MinGain.
bool showsGain(const Pairs &P, double MinGain);

/// The first workload on which the challenger is significantly worse, and by
/// more than \p Tolerance.
std::optional<size_t> findRegression(const Pairs &P, double Tolerance,
                                     double Confidence = 0.9);

/// The ratio over all workloads, unless one regresses: a gain on the others
/// must not make up for that.
double guardedRatio(const Pairs &P);

} // namespace poset

#endif // POSET_MEASURE_RACE_H
