//===- Verifier.h - Measure the winner afresh -------------------*- C++ -*-===//
//
// The best time in a search is mostly luck, so none of it counts here. The
// finalists are rebuilt by the user's compiler and linker. One race picks among
// them, and a second, of fixed length, measures that one alone, in many
// layouts.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_TRAIN_VERIFIER_H
#define POSET_TRAIN_VERIFIER_H

#include "Poset/Evaluate/Evaluator.h"
#include "Poset/Train/Budget.h"
#include "Poset/Trial/Results.h"

namespace poset {

/// A build that would ship.
struct Finalist {
  Plan Candidate;
  BuildResult Build;
  /// Its sizes in the objective's unit. Only the search counts instructions.
  Artifact Counted;
};

/// How a finalist did against the baseline.
struct Assessment {
  Verdict Figures;
  Comparison Runs = {}, Validation = {};
  /// Beyond showing no gain, it is wrong or clearly worse.
  bool IsHarmful = false;
};

/// Under noise, a gain below 1% counts as a tie.
inline double defaultMinGain(const Harness &Runs) {
  return Runs.isNoisy() ? 0.01 : 0;
}

struct VerifierOptions {
  /// Has the user's own build as its baseline.
  EvaluatorOptions Checks;
  /// That build's sizes in the objective's unit.
  Artifact Counted;
  /// The least gain worth having, as a fraction, if not defaultMinGain().
  std::optional<double> MinGain = std::nullopt;
  uint64_t Seed = 0;
  std::string Compiler = "clang";
  /// As in EvaluatorOptions.
  const Harness *Timing = nullptr;
  double MaxSlowdown = 0;
  /// Likewise, but only for the search's finalists. An earlier model may have
  /// been given more room.
  double MaxGrowth = 0;

  /// The binaries of a build in its other layouts.
  std::function<llvm::Expected<Command>(const BuildResult &)> FindLayouts =
      [](const BuildResult &) { return Command(); };
  /// As withFirstVersions().
  std::function<llvm::Expected<std::string>(const BuildResult &)>
      WithFirstVersions = [](const BuildResult &) { return ""; };
};

class Verifier {
public:
  Verifier(Builder &External, const Harness &Runs, const Harness &Validation,
           VerifierOptions Options, Budget &Time, TrainObserver &Observer);

  /// Sets \p Winner to the one of \p Trials that gains, with its \p Outcome and
  /// the runs behind that in \p Seen. If none gains, an earlier winner stands.
  /// Returns the first trial that was rejected for its harms, if any was.
  llvm::Expected<std::optional<Trial>> judge(llvm::ArrayRef<Trial> Trials,
                                             std::optional<Finalist> &Winner,
                                             Verdict &Outcome, Evidence &Seen);

  /// Why \p Build may not ship, or the empty string.
  llvm::Expected<std::string> vet(const BuildResult &Build);
  /// Races \p F alone, for about \p Seconds. An incumbent may be kept without a
  /// gain, so it is validated even then.
  llvm::Expected<Assessment> assess(const Finalist &F, double Seconds,
                                    bool IsIncumbent);
  /// Whether \p New is better than \p Old; under noise, clearly so.
  llvm::Expected<bool> beats(const Finalist &New, const Finalist &Old,
                             double Seconds, bool WinsTies);
  /// The ratio of \p Build, which has been vetted, from a short race. It is
  /// infinite if a run goes wrong.
  llvm::Expected<double> estimate(const BuildResult &Build, double Seconds);
  /// Whether \p F is still right, and no worse than the baseline.
  llvm::Expected<CheckResult> check(const Finalist &F);

  static constexpr unsigned SlowdownRepetitions = 20;

  double minGain() const {
    return Options.MinGain.value_or(defaultMinGain(Runs));
  }
  /// A verdict with no figures but the baseline's.
  Verdict baselineVerdict() const;
  const VerifierOptions &options() const { return Options; }

private:
  llvm::Expected<std::optional<Finalist>>
  findWinner(llvm::ArrayRef<Trial> Trials, Verdict &Outcome, Evidence &Seen,
             std::optional<Trial> &Harmful);
  std::string objectionTo(const Measurement &M) const;
  llvm::Expected<size_t> pick(llvm::ArrayRef<Finalist> Finalists,
                              double Seconds);
  /// Races \p New against \p Old, in as many layouts as both have.
  llvm::Expected<RaceResult> race(const Harness &On, const BuildResult &Old,
                                  const BuildResult &New, double Seconds);
  /// The ratio of the binaries that ship, if \p Across had other layouts too.
  llvm::Expected<std::optional<Estimate>> raceAsShipped(const Finalist &F,
                                                        const Pairs &Across);
  /// Races \p F against the baseline on \p On, and keeps the runs in \p Into.
  llvm::Expected<RaceResult> duel(const Harness &On, const Finalist &F,
                                  double Seconds, Comparison &Into);
  /// Sets V.Slowdown, and returns why it is too much, if it is. With \p
  /// IsLenient, it must clearly be.
  llvm::Expected<std::string> checkSlowdown(const Finalist &F, bool IsLenient,
                                            Verdict &V);
  /// If \p F has second versions, runs it without them and sets V.VersionRatio.
  /// Returns what then goes wrong, if anything.
  llvm::Expected<std::string> checkFirstVersions(const Finalist &F,
                                                 double Seconds, Verdict &V);
  /// The pairs for a race that only adds a detail to one of \p Seconds.
  unsigned fewRepetitions(double Seconds) const;
  /// Sets the reason if \p R is a failure or a regression.
  void findFault(const Harness &On, const RaceResult &R, Assessment &A) const;
  void setFigures(const Pairs &Samples, Verdict &V) const;
  void setFigures(const Finalist &F, Verdict &V) const;

  const Harness &Runs, &Validation;
  const HarnessOptions &Measuring;
  VerifierOptions Options;
  Evaluator Checker;
  Budget &Time;
  TrainObserver &Observer;
  Random Rng;
};

} // namespace poset

#endif // POSET_TRAIN_VERIFIER_H
