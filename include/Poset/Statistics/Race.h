//===- Race.h - Compare with the baseline under noise -----------*- C++ -*-===//
//
// A machine's speed drifts, so a cost means something only next to the
// baseline's from the same moment. A race goes in repetitions: in each, the
// baseline and the challengers run once, in random order, and only ratios are
// kept.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_STATISTICS_RACE_H
#define POSET_STATISTICS_RACE_H

#include "Poset/Order/Sampler.h"
#include "Poset/Statistics/Estimate.h"
#include "llvm/Support/Error.h"
#include <cmath>

namespace poset {

/// One positive cost for each workload; lower is better.
using Costs = std::vector<double>;

/// The costs of one workload, repetition by repetition.
std::vector<double> costsOf(llvm::ArrayRef<Costs> Repetitions, size_t Workload);

/// A challenger's costs, and the baseline's from the same repetitions.
struct Pairs {
  std::vector<Costs> Challenger, Baseline;
  bool Failed = false;
  /// If not zero, each run of this many pairs is in a layout of its own, and
  /// counts as one sample.
  unsigned PerLayout = 0;

  size_t numLayouts() const {
    return PerLayout ? Challenger.size() / PerLayout : 1;
  }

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
  /// If zero, each runs once alone, and is compared with what the baseline
  /// usually costs.
  unsigned MaxRepetitions = 0;
  /// If given, a challenger stops once its ratio is unlikely to be below this
  /// or below another challenger's, or once it is known well enough.
  std::optional<double> RatioToBeat = std::nullopt;
  /// If not empty, what to multiply each challenger's ratio by in deciding
  /// that.
  std::vector<double> SizePenalties = {};
  /// If not zero, whichever would take the lead runs this many repetitions
  /// alone, and those replace its first. A lucky leader would keep better ones
  /// out.
  unsigned RematchRepetitions = 0;
  /// What to add to the limit on a single run and, if not zero, a lower limit.
  double GraceSeconds = 0, MaxSeconds = 0;
  /// Whether to sample the runs. A loser may then be the best in one function,
  /// so none stops before MinRepetitions.
  bool Sampled = false;
  unsigned MinRepetitions = 0;

  double sizePenalty(size_t Index) const {
    return SizePenalties.empty() ? 1 : SizePenalties[Index];
  }

  template <typename IO> void mapFields(IO &Map) {
    Map("repetitions", MaxRepetitions)("to-beat", RatioToBeat);
    Map("penalties", SizePenalties)("rematch", RematchRepetitions);
    Map("grace", GraceSeconds)("seconds", MaxSeconds);
    Map("sampled", Sampled)("at-least", MinRepetitions);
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

#endif // POSET_STATISTICS_RACE_H
