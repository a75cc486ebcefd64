//===- Evaluator.h - Candidates in, trials out ------------------*- C++ -*-===//

#ifndef POSET_EVALUATE_EVALUATOR_H
#define POSET_EVALUATE_EVALUATOR_H

#include "Poset/Evaluate/Harness.h"
#include "Poset/Evaluate/Screen.h"
#include "Poset/Evaluate/Workers.h"
#include "llvm/ADT/StringMap.h"

namespace poset {

struct EvaluatorOptions {
  Objective Goal;
  /// The reference ordering, built as candidates are.
  BuildResult Baseline;
  std::string BaselineBinary;
  uint64_t MemoryLimit = 0;
  /// Time each candidate while others are still compiling.
  bool Overlap = false;
  /// If not zero, the largest size that a candidate may have.
  uint64_t MaxSize = 0;
  /// The share of the user's compile time that follows the front end.
  double BackendShare = 1;
  /// The workloads at smaller sizes, smallest first, to screen candidates on.
  std::vector<const Harness *> Rungs = {};
  /// If not zero, losers too run this many laps.
  unsigned FixedLaps = 0;
};

/// The constraint that \p Built breaks, or the empty string.
std::string findBreach(const Artifact &Built, const EvaluatorOptions &Options);

/// Builds, checks and measures candidates. Machine code is measured only once.
class Evaluator {
public:
  /// \p Runs may have no workloads, if the objective is static.
  Evaluator(Workers &Pool, const Harness &Runs, EvaluatorOptions Options);

  /// Takes note of a measurement from an earlier training.
  void remember(const Measurement &Result);

  /// From now on, candidates differ from \p Base only in what follows inlining,
  /// and only the functions returned matter. If none is, nothing changes.
  llvm::Expected<std::vector<FunctionKey>> focus(const Program &P,
                                                 const Plan &Base);

  /// Returns the trials in the order of \p Candidates, less any cancelled.
  llvm::Expected<std::vector<Trial>> evaluate(std::vector<Plan> Candidates,
                                              Random &Rng);

  /// Queues \p Candidates for the cluster. Each is built and measured by one
  /// worker.
  void submit(std::vector<Plan> Candidates, Random &Rng);
  /// The rounds whose every trial is in, in the order in which that happened.
  std::vector<std::vector<Trial>> takeRounds() {
    return std::exchange(Landed, {});
  }
  bool hasRounds() const { return !Landed.empty(); }
  bool isIdle() const { return InFlight.empty(); }
  /// Gives up on the trials that are still out, which completes every round.
  void recall();

private:
  /// What running some machine code showed.
  struct Behaviour {
    Fault How = Fault::None;
    std::string Detail;
    double Ratio = 1;
    unsigned NumPairs = 0;
    double Handicap = 1;
  };
  struct Entrant {
    std::string Binary;
    double Handicap;
  };
  /// Machine code that has yet to be run.
  using Pending = std::map<std::string, Entrant>;

  /// A round that is with the cluster. A trial is cancelled until it is in.
  struct Flight {
    std::vector<Trial> Trials;
    size_t Outstanding;
  };

  struct Attempt;
  using NextRequest = llvm::Expected<std::optional<llvm::json::Object>>;
  llvm::json::Object raceRequest(const Harness &On, const RaceRules &Rules,
                                 const Attempt &A) const;
  NextRequest acceptBuild(const llvm::json::Value &Reply, Attempt &A);
  NextRequest acceptRace(const llvm::json::Value &Reply, Attempt &A);
  Job makeJob(std::list<Flight>::iterator Round, Trial &T, uint64_t Seed);
  void land(std::list<Flight>::iterator Round);

  double handicapOf(const Artifact &Built) const;
  /// What the search minimises.
  static double standingOf(const RaceResult &R, double Handicap);
  /// Where candidates are timed first.
  const Harness &firstRuns() const {
    return Sieve.isActive() ? *Options.Rungs[Sieve.rung()] : Runs;
  }
  RaceRules rulesFor(std::vector<double> Handicaps) const;
  RaceRules confirmationRules(double Handicap) const;
  /// Records \p R, from a smaller size, unless it needs confirming first.
  bool recordScreened(llvm::StringRef Code, const RaceResult &R,
                      double Handicap);
  void recordConfirmed(llvm::StringRef Code, const RaceResult &R,
                       double Screened, double Handicap);
  void record(llvm::StringRef Code, const RaceResult &R, double Handicap);
  /// Fails \p M if it breaks a constraint. Returns whether its code has yet to
  /// be run.
  bool vet(Measurement &M) const;
  /// Fills in what is known of the code of each trial, and drops the cancelled.
  std::vector<Trial> complete(std::vector<Trial> Trials);
  llvm::Error measure(const Pending &Binaries, Random &Rng);
  llvm::Error time(const Pending &Binaries, Random &Rng);
  Limits buildLimits() const;
  void record(llvm::StringRef Code, Behaviour Seen);

  Workers &Pool;
  const Harness &Runs;
  EvaluatorOptions Options;
  Screen Sieve;
  llvm::StringMap<Behaviour> Known;
  /// The least product of ratio and handicap.
  double BestRatio = 1;
  /// The median time of a build in the last round.
  double TypicalSeconds = INFINITY;
  Checkpoint Saved;
  std::list<Flight> InFlight;
  std::vector<std::vector<Trial>> Landed;
};

} // namespace poset

#endif // POSET_EVALUATE_EVALUATOR_H
