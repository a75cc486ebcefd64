//===- Budget.h - The clock, and who gets how much of it --------*- C++ -*-===//

#ifndef POSET_TRAIN_BUDGET_H
#define POSET_TRAIN_BUDGET_H

#include "Poset/Support/Clock.h"
#include "Poset/Trial/Progress.h"
#include <atomic>

namespace poset {

struct BudgetOptions {
  std::optional<double> TimeLimit;
  /// The time for measuring the winner's edits and reducing failures. By
  /// default it is a share of the whole.
  std::optional<double> ExplainSeconds;
  /// When set, the search stops and training goes on to the verdict.
  const std::atomic<bool> *Interrupted = nullptr;
};

/// What the steps of a verdict took for the baseline, in seconds.
struct StepCosts {
  /// A build by the user's compiler, and one as the search makes it.
  double ExternalBuild = 0, SearchBuild = 0;
  /// One run of all the workloads, and of those for validation.
  double Run = 0, Validation = 0;
  bool IsStatic = false, IsNoisy = false;
  /// Whether an existing model has to be measured too.
  bool HasIncumbent = false;
  unsigned Jobs = 1;
  /// How many of those one build keeps busy.
  double Parallelism = 1;
  /// The check at -O0 waits until the search has ended.
  bool EndsAtO0 = false;
  /// How many builds besides the baseline the winner is raced against.
  size_t OtherRaces = 0;
  /// Checking a limit on slow-down.
  double Timing = 0;
  /// Linking one build in all its layouts.
  double Layouts = 0;
  /// Building the project with a model, and running its tests.
  double Tests = 0;
  /// How many runs of the workloads a trial takes.
  double RunsInTrial = 4;
  /// The builds that follow the winner's: those that drop its idle edits, and
  /// that with the portable flags.
  double Pruning = 0, Portable = 0;
};

/// Owns the time of a command. It keeps back what the verdict and the
/// explanation need, says when each activity must stop, and reports progress.
class Budget {
public:
  Budget(BudgetOptions Options, TrainObserver &Observer,
         Clock Now = steadySeconds);

  double elapsed() const { return Now() - Began; }
  /// Infinite without a time limit.
  double secondsLeft() const;
  bool interrupted() const {
    return Options.Interrupted && *Options.Interrupted;
  }

  /// Reports \p Activity from now on. It is never cut short.
  void begin(llvm::StringRef Activity) {
    begin(Activity, [] { return false; });
  }
  /// The same for one that must stop once \p When says so.
  void begin(llvm::StringRef Activity, std::function<bool()> When);
  /// The same for one that stops on an interrupt, or after \p Seconds.
  void beginFor(llvm::StringRef Activity, double Seconds);
  bool shouldStop() const { return Stop(); }
  /// The same, and reports progress too.
  bool poll();
  /// The figures that poll() reports.
  Progress &progress() { return Shown; }

  /// Must come before the methods below.
  void setCosts(const StepCosts &Measured) {
    Costs = Measured;
    SetupSeconds = elapsed();
  }

  const StepCosts &costs() const { return Costs; }
  /// The objective has turned out to vary.
  void noteNoise() { Costs.IsNoisy = true; }

  /// What is left for searching, if a winner takes \p BuildSeconds to build.
  double secondsToSearch(double BuildSeconds = 0) const;
  /// Says how long the training will take, if this has not been said. \p
  /// SecondsFirst come before the search.
  void announce(double SecondsFirst = 0);
  /// How many trials there is time for.
  double trialsLeft() const { return secondsToSearch() / secondsPerTrial(); }
  /// The option that would give the search enough time to learn.
  std::string usefulLimit() const;
  /// Warns if it has less.
  void warnIfNoTimeToSearch(double BuildSeconds = 0) const;
  /// How many finalists a verdict can use.
  unsigned numFinalists() const;
  /// How long the races of a verdict may take.
  double secondsToRace() const;
  /// How often a verdict runs all the workloads, given \p Seconds.
  unsigned repetitionsWithin(double Seconds) const;
  /// How long dropping the winner's idle edits may take.
  double secondsToPrune() const;
  /// How long explaining may take, if it begins now.
  double secondsToExplain() const;
  /// A limit on a build that only a hang would reach.
  double generousBuildSeconds() const { return 20 + 10 * Costs.SearchBuild; }

  static constexpr double MinRepetitions = 10, MaxRepetitions = 300;
  static constexpr unsigned MinUsefulTrials = 16;

private:
  double secondsPerTrial() const;
  double fewestRepetitions() const;
  double secondsToJudge(double BuildSeconds) const;
  /// The baseline and the winner, once each on every workload.
  double secondsPerRepetition() const {
    return 2 * (Costs.Run + Costs.Validation);
  }

  BudgetOptions Options;
  TrainObserver &Observer;
  Clock Now;
  double Began, SetupSeconds = 0;
  bool HasAnnounced = false;
  StepCosts Costs;
  Progress Shown;
  std::function<bool()> Stop = [] { return false; };
};

} // namespace poset

#endif // POSET_TRAIN_BUDGET_H
