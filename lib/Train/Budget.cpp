//===- Budget.cpp - The clock, and who gets how much of it ----------------===//

#include "Poset/Train/Budget.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;
using namespace poset;

Budget::Budget(BudgetOptions Options, TrainObserver &Observer, Clock TheClock)
    : Options(Options), Observer(Observer), Now(std::move(TheClock)),
      Began(Now()) {}

double Budget::secondsLeft() const {
  return Options.TimeLimit.value_or(INFINITY) - elapsed();
}

void Budget::begin(StringRef Activity, std::function<bool()> When) {
  Shown.Activity = Activity.str();
  Shown.SecondsLeft.reset();
  Stop = std::move(When);
}

void Budget::beginFor(StringRef Activity, double Seconds) {
  begin(Activity, [this, Deadline = elapsed() + Seconds] {
    return interrupted() || elapsed() >= Deadline;
  });
}

bool Budget::poll() {
  Progress Current = Shown;
  Current.SecondsSpent = elapsed();
  if (Options.TimeLimit)
    Current.SecondsLeft = std::clamp(Shown.SecondsLeft.value_or(INFINITY), 0.0,
                                     std::max(0.0, secondsLeft()));
  Observer.progress(Current);
  return Stop();
}

double Budget::secondsToSearch(double BuildSeconds) const {
  constexpr double ShareToExplain = 0.08;
  double Limit = Options.TimeLimit.value_or(0);
  double ToExplain = std::min(
      Options.ExplainSeconds.value_or(ShareToExplain * Limit), Limit / 2);
  return secondsLeft() - ToExplain - secondsToJudge(BuildSeconds);
}

double Budget::secondsPerTrial() const {
  // A trial for size is an experiment on every function.
  double Worth = Costs.IsStatic ? 4 : 1;
  return Costs.SearchBuild / Costs.Jobs / Worth +
         Costs.Run * (Costs.IsNoisy ? Costs.RunsInTrial : 1);
}

/// Such as "40 s" or "3 min".
static std::string roughly(double Seconds) {
  bool InMinutes = Seconds > 90;
  return formatv("{0:f0} {1}", std::ceil(InMinutes ? Seconds / 60 : Seconds),
                 InMinutes ? "min" : "s");
}

void Budget::announce(double SecondsFirst) {
  if (std::exchange(HasAnnounced, true))
    return;
  // A candidate edits many functions, and most edits slow the compiler.
  double EachTrial = secondsPerTrial() * 2,
         Rest = elapsed() + SecondsFirst + secondsToJudge(0),
         Trials = Shown.MaxTrials ? double(*Shown.MaxTrials) : INFINITY,
         Seconds = Rest + Trials * EachTrial;
  if (Options.TimeLimit && Seconds > *Options.TimeLimit) {
    Seconds = *Options.TimeLimit;
    Trials = std::max(0.0, (secondsToSearch() - SecondsFirst) / EachTrial);
  }
  Observer.note(formatv(
      "training will take about {0}, for {1}{2:f0} trials", roughly(Seconds),
      Shown.MaxTrials == uint64_t(Trials) ? "" : "about ", Trials));
}

std::string Budget::usefulLimit() const {
  // Three times the least, so that the next try is not as close a thing.
  double Seconds = 1.1 * (SetupSeconds + secondsToJudge(0) +
                          3 * MinUsefulTrials * secondsPerTrial());
  bool InMinutes = Seconds > 90;
  return formatv("--time-limit={0:f0}{1}",
                 std::ceil(InMinutes ? Seconds / 60 : Seconds),
                 InMinutes ? "m" : "s");
}

void Budget::warnIfNoTimeToSearch(double BuildSeconds) const {
  double Seconds = secondsToSearch(BuildSeconds);
  if (Seconds <= 0)
    Observer.warning(
        formatv("the time limit leaves no time to search: the baseline took "
                "{0:F0} s, and the verdict may need {1:F0} s; give it {2}",
                elapsed(), secondsToJudge(BuildSeconds), usefulLimit()));
  else if (Seconds < MinUsefulTrials * secondsPerTrial())
    Observer.warning(
        formatv("the time limit allows about {0:f0} trials, too few to "
                "learn much; give it {1}",
                Seconds / secondsPerTrial(), usefulLimit()));
}

double Budget::fewestRepetitions() const {
  // After trimming, eight pairs have as many degrees of freedom as ten.
  constexpr double LongSeconds = 2, FewestIfLong = 8;
  return Costs.Run > LongSeconds ? FewestIfLong : MinRepetitions;
}

unsigned Budget::numFinalists() const {
  if (!Costs.IsNoisy)
    return 1;
  constexpr double QuickBuild = 2;
  if (fewestRepetitions() < MinRepetitions)
    return 1;
  return Costs.ExternalBuild < QuickBuild ? 4 : std::min(Costs.Jobs, 4U);
}

double Budget::secondsToRace() const {
  if (Costs.IsStatic)
    return 0;
  double Each = secondsPerRepetition();
  if (!Costs.IsNoisy)
    return repetitionsWithin(0) * Each;
  // Beyond a few seconds, it is mostly the layouts that widen the interval.
  double Limit = Options.TimeLimit.value_or(120),
         Wanted = std::min(Limit / 10, 6 + Limit / 30) *
                  (Costs.OtherRaces ? 2.0 / 3 : 1);
  return std::clamp(Wanted,
                    (numFinalists() > 1 ? 2 : 1.4) * fewestRepetitions() * Each,
                    1.5 * MaxRepetitions * Each);
}

unsigned Budget::repetitionsWithin(double Seconds) const {
  // Enough to show that a metric which seemed exact is not.
  constexpr double SecondsIfExact = 12, FewestIfExact = 5;
  if (!Costs.IsNoisy)
    return static_cast<unsigned>(
        std::clamp(SecondsIfExact / secondsPerRepetition(), FewestIfExact,
                   MinRepetitions));
  return static_cast<unsigned>(
      std::clamp(0.9 * Seconds / secondsPerRepetition(), fewestRepetitions(),
                 MaxRepetitions));
}

double Budget::secondsToJudge(double BuildSeconds) const {
  double Build =
      Costs.ExternalBuild + std::max(0.0, BuildSeconds - Costs.SearchBuild);
  double Waves = std::ceil(numFinalists() * Costs.Parallelism / Costs.Jobs) /
                 Costs.Parallelism;
  constexpr double ShareAtO0 = 0.2;
  if (Costs.EndsAtO0)
    Waves += ShareAtO0 / Costs.Parallelism;
  double Checks = numFinalists() * Costs.Run + Costs.Validation;
  double ForIncumbent = Costs.HasIncumbent
                            ? 1.25 * (Build / Costs.Parallelism + Costs.Run) +
                                  1.5 * secondsToRace()
                            : 0;
  return 0.4 + 1.25 * (Build * Waves + Checks) +
         double(1 + Costs.OtherRaces) * secondsToRace() + ForIncumbent +
         (Costs.Timing + Costs.Layouts) * (1 + Costs.HasIncumbent) +
         // The tree is built once more after the tests.
         2 * Costs.Tests + Costs.Portable +
         std::min(Costs.Pruning, secondsToPrune());
}

double Budget::secondsToPrune() const {
  constexpr double Share = 0.06;
  // With an exact objective, the clock must not change the model.
  return Options.TimeLimit ? Share * *Options.TimeLimit
         : Costs.IsNoisy   ? 10 + 2 * Share * elapsed()
                           : INFINITY;
}

double Budget::secondsToExplain() const {
  constexpr double SecondsToExit = 0.3, MinSeconds = 30;
  return std::min(
      Options.ExplainSeconds.value_or(std::max(MinSeconds, elapsed() / 4)),
      secondsLeft() - SecondsToExit);
}
