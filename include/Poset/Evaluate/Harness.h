//===- Harness.h - Workloads, and what they must print ----------*- C++ -*-===//

#ifndef POSET_EVALUATE_HARNESS_H
#define POSET_EVALUATE_HARNESS_H

#include "Poset/Evaluate/Trial.h"
#include "Poset/Measure/Race.h"
#include "Poset/Measure/Workload.h"
#include <cmath>

namespace poset {

struct HarnessOptions {
  Objective Goal = Objective::Time;
  bool Maximize = false;
  /// Zero derives a limit from the baseline's time.
  double RunTimeout = 0;
  uint64_t MemoryLimit = 0;
  /// Candidates may use threads where the baseline does not.
  bool MayUseThreads = false;
  /// If set, whether the objective is noisy. One run of the baseline is then
  /// enough.
  std::optional<bool> KnownNoisy = std::nullopt;
  /// Candidates may hardly be optimised, and their cost still matters.
  bool Patient = false;

  /// The limits on a run of code that is trusted.
  Limits baselineLimits() const {
    return {RunTimeout, MemoryLimit, uint64_t(1) << 30};
  }
};

struct RunResult {
  Fault How = Fault::None;
  std::string Detail;
  Costs Spent;
  /// The wall time of the slowest workload.
  double Seconds = 0;
};

/// A binary's place in a race, and why it left, if it did.
struct RaceResult {
  Pairs Laps;
  Fault How = Fault::None;
  std::string Detail;
};

llvm::json::Value toJSON(const RaceResult &R);
bool fromJSON(const llvm::json::Value &JSON, RaceResult &R,
              llvm::json::Path Path);
llvm::json::Value toJSON(const RaceRules &Rules);
bool fromJSON(const llvm::json::Value &JSON, RaceRules &Rules,
              llvm::json::Path Path);

class Harness;

/// Somewhere to run binaries.
class Site {
public:
  virtual ~Site() = default;
  virtual llvm::Expected<Observation>
  run(const Workload &W, llvm::StringRef Binary, const Limits &L) = 0;
  /// Unless it is overridden, this calls run() for each run of the race.
  virtual llvm::Expected<std::vector<RaceResult>>
  race(const Harness &Runs, llvm::StringRef Baseline,
       llvm::ArrayRef<std::string> Binaries, const RaceRules &Rules,
       Random &Rng);
  /// Whether races can be kept on one processor.
  virtual bool pins() const { return true; }
};

/// Runs binaries on a set of workloads and holds them to the baseline's output.
class Harness {
public:
  /// Runs \p Baseline a few times. Fails, saying what to do, unless it succeeds
  /// with the same output each time.
  static llvm::Expected<Harness> calibrate(Site &Where,
                                           std::vector<Workload> Workloads,
                                           llvm::StringRef Baseline,
                                           const HarnessOptions &Options);

  /// Runs \p Binary once on each workload, with \p Grace more seconds for each
  /// than a candidate gets. If it goes wrong and the baseline now does too,
  /// that is an error and no result.
  llvm::Expected<RunResult> run(llvm::StringRef Binary, double Grace = 0) const;
  /// The same, with no more than \p Seconds for each.
  llvm::Expected<RunResult> runWithin(llvm::StringRef Binary,
                                      double Seconds) const;

  llvm::Expected<std::vector<RaceResult>>
  race(llvm::StringRef Baseline, llvm::ArrayRef<std::string> Binaries,
       const RaceRules &Rules, Random &Rng) const {
    return Where->race(*this, Baseline, Binaries, Rules, Rng);
  }

  /// What another machine needs to do the same, with \p Moved as its workloads.
  llvm::json::Value describe(llvm::ArrayRef<Workload> Moved) const;
  /// Takes over such a harness. Runs \p Baseline once, to check that it does
  /// the same here, and to fit the time limits to this machine.
  static llvm::Expected<Harness>
  adopt(Site &Where, const llvm::json::Value &JSON, llvm::StringRef Baseline);

  llvm::ArrayRef<Workload> workloads() const { return Workloads; }
  /// What the baseline did on each workload, with its median figures.
  llvm::ArrayRef<Observation> expected() const { return Expectations; }
  Limits baselineLimits() const { return Options.baselineLimits(); }
  /// The limits on a candidate's run of workload \p Index.
  Limits candidateLimits(size_t Index, double Grace) const;
  /// The baseline's costs.
  Costs typicalCosts() const;
  /// The wall time of one call of run(), untimed steps included.
  double secondsPerRun() const { return SecondsPerRun; }
  /// Whether the objective varies between runs of one binary.
  bool isNoisy() const { return Noisy; }

private:
  friend class Site;
  Harness(Site &Where, llvm::StringRef Baseline, const HarnessOptions &Options)
      : Where(&Where), Baseline(Baseline), Options(Options) {}
  llvm::Error addWorkload(Workload W);
  llvm::Expected<bool> suitsOneProcessor(Workload W,
                                         const Observation &Free) const;
  /// Runs \p Binary on each workload, within the limits for its index.
  llvm::Expected<RunResult>
  runOn(std::optional<unsigned> Processor, llvm::StringRef Binary,
        llvm::function_ref<Limits(size_t)> LimitsFor) const;
  /// Fails unless \p Binary, which was right before, is right or is cancelled.
  llvm::Expected<RunResult> runTrusted(std::optional<unsigned> Processor,
                                       llvm::StringRef Binary,
                                       double Grace) const;
  llvm::Expected<RunResult> runCandidate(std::optional<unsigned> Processor,
                                         llvm::StringRef Binary, double Grace,
                                         double MaxSeconds = INFINITY) const;
  double costOf(const Observation &Seen) const;

  Site *Where;
  std::string Baseline;
  HarnessOptions Options;
  std::vector<Workload> Workloads;
  std::vector<Observation> Expectations;
  /// For each workload, whether a race keeps it on one processor.
  std::vector<unsigned> Serial;
  double SecondsPerRun = 0;
  bool Noisy = false;
  /// How many runs in a row runWithin() has cut short.
  mutable unsigned CutShort = 0;
};

} // namespace poset

#endif // POSET_EVALUATE_HARNESS_H
