//===- Evaluator.h - Candidates in, trials out ------------------*- C++ -*-===//

#ifndef POSET_EVALUATE_EVALUATOR_H
#define POSET_EVALUATE_EVALUATOR_H

#include "Poset/Build/Builder.h"
#include "Poset/Evaluate/SmallInputFilter.h"
#include "Poset/Run/Harness.h"
#include "llvm/ADT/StringMap.h"

namespace poset {

struct EvaluatorOptions {
  Objective Goal;
  /// What candidates are compared with.
  BuildResult Baseline;
  /// A limit on each build. If it is zero, one follows from other builds.
  double BuildSeconds = 0;

  /// Whether to hold candidates to the baseline's frames, imports and excluded
  /// functions and, if it is not zero, to MaxSize.
  bool Constrained = false;
  uint64_t MaxSize = 0;

  /// If set, every candidate of a noisy objective is run this often beside the
  /// baseline or, for zero, once alone. Otherwise losers stop early.
  std::optional<unsigned> Repetitions = std::nullopt;
  /// Whether the baseline costs other than what the harness was calibrated
  /// with.
  bool BaselineIsTuned = false;
  /// Whether candidates with the same machine code share one measurement.
  bool SharesByCode = true;
  /// What to add to the limit on a run.
  double GraceSeconds = 0;
  /// A run may take this many times as long as the fastest at its input size.
  double TimeoutFactor = INFINITY;
  /// Run each candidate while others are still compiling.
  bool Overlap = false;
  /// Leave each trial's directory to the caller.
  bool KeepsBinaries = false;
  /// If not zero, the share of the user's compile time that follows the front
  /// end. Candidates that would slow the build then get a penalty.
  double BackendShare = 0;
  /// The workloads at smaller sizes, smallest first, to filter candidates on.
  std::vector<const Harness *> SmallerInputs = {};
  /// If Constrained, no candidate may grow past the budget of one of these, or
  /// past MaxStack unless that is zero.
  std::vector<MemoryRegion> Regions = {};
  uint64_t MaxStack = 0;
  /// If set, a candidate that would take the lead for a static objective is
  /// timed here, and may cost at most MaxSlowdown times what the baseline does.
  const Harness *Timing = nullptr;
  double MaxSlowdown = 0;
  /// If not zero, a candidate whose image grows by a larger share than this
  /// cannot win.
  double MaxGrowth = 0;
  /// If not zero, a search for size pays for the stack that is over this.
  uint64_t WantedStack = 0;
};

/// What \p Built adds to \p Base, as a share of the image of \p Base.
double growthOf(const Artifact &Built, const Artifact &Base);

constexpr llvm::StringLiteral GrewTooMuch =
    "it grew by more than a tenth, which only --max-size allows";

/// The constraint that \p Built breaks, or the empty string.
std::string findBreach(const Artifact &Built, const EvaluatorOptions &Options);

/// Builds, checks and measures candidates, for every strategy and step.
class Evaluator {
public:
  /// \p Runs may have no workloads, if the objective is static.
  Evaluator(Builder &Maker, const Harness &Runs, EvaluatorOptions Options);

  /// Returns the trials in the order of \p Candidates. They are run on \p
  /// Sized, if it is given.
  llvm::Expected<std::vector<Trial>> evaluate(std::vector<Plan> Candidates,
                                              Random &Rng,
                                              const Harness *Sized = nullptr);

  /// The same for what is built already.
  llvm::Expected<Measurement> evaluateBuilt(BuildResult Built, Random &Rng);

  /// Takes note of a measurement from an earlier training.
  void remember(const Measurement &Result);

  // The rest is for carrying out the same steps on other machines.

  /// Runs that have to be made, against the baseline's binary.
  struct Race {
    const Harness *Runs;
    std::vector<std::string> Binaries;
    RaceRules Rules;
  };

  /// Takes builds that are on one machine through the checks and the runs.
  class Batch {
  public:
    explicit Batch(Evaluator &Owner, const Harness *Sized = nullptr)
        : Owner(Owner), Runs(Sized ? *Sized : Owner.Runs) {}

    /// \p M has a build's result, and must stay where it is.
    void add(Measurement &M);
    /// Once there is none, every measurement that was added is complete.
    std::optional<Race> nextRace();
    /// Takes what came of that race.
    void accept(std::vector<RaceResult> Results);

  private:
    Race start(const Harness &On, RaceRules Rules, unsigned RematchRepetitions);

    void acceptTiming(Measurement &M, const RaceResult &R);

    Evaluator &Owner;
    const Harness &Runs;
    std::vector<Measurement *> Waiting, Racing, Duplicates, Untimed;
    bool IsTiming = false;
    /// Those that have been run on a smaller input only, best first.
    std::multimap<double, Measurement *> Filtered;
    bool IsFiltering = false;
    /// The standing on the smaller input of the one that is being confirmed.
    std::optional<double> Confirming;
  };

  const BuildResult &baseline() const { return Options.Baseline; }
  double buildSeconds() const;

private:
  llvm::Error runRaces(Batch &Steps, Random &Rng) const;
  double sizePenalty(const Artifact &Built) const;
  void record(const Measurement &M);

  Builder &Maker;
  const Harness &Runs;
  EvaluatorOptions Options;
  SmallInputFilter Filter;
  /// By machine code, and without their artifacts.
  llvm::StringMap<Measurement> Known;
  /// The least product of ratio and penalty.
  double BestRatio = 1;
  /// The median time of a build in the last round.
  double TypicalSeconds = INFINITY;
  /// The least wall time of a run so far, at each input size.
  std::map<const Harness *, double> Fastest;
};

} // namespace poset

#endif // POSET_EVALUATE_EVALUATOR_H
