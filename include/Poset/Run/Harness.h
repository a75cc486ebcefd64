//===- Harness.h - Workloads, and what they must print ----------*- C++ -*-===//

#ifndef POSET_RUN_HARNESS_H
#define POSET_RUN_HARNESS_H

#include "Poset/Run/Workload.h"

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

  /// Converts between the objective's own units and a cost, which is minimised.
  double displayed(double Cost) const { return Maximize ? 1 / Cost : Cost; }
  Estimate displayed(const Estimate &Ratio) const {
    return Maximize ? Ratio.inverse() : Ratio;
  }

  /// The limits on a run of code that is trusted.
  Limits baselineLimits() const {
    return {RunTimeout, MemoryLimit, uint64_t(1) << 30};
  }

  template <typename IO> void mapFields(IO &Map) {
    Map("objective", Goal)("maximize", Maximize)("timeout", RunTimeout);
    Map("memory", MemoryLimit)("patient", Patient);
  }
};

struct RunResult {
  Fault Status = Fault::None;
  std::string Detail;
  Costs Spent;
  /// The wall time of the slowest workload.
  double Seconds = 0;
  /// If samples were asked for, those of each workload.
  std::vector<Observation> Sampled = {};
};

/// A binary's place in a race, and why it left, if it did.
struct RaceResult {
  Pairs Samples;
  Fault Status = Fault::None;
  std::string Detail;
  /// Of a single run, the wall time of the slowest workload.
  double Seconds = 0;
  /// If the race was sampled, each function's share of the binary's cost, by
  /// its symbol. The empty symbol has the rest of the samples.
  std::map<std::string, double> Shares = {};
  uint64_t NumSamples = 0;

  /// The guarded ratio, which is infinite if a run went wrong.
  double cost() const {
    return Status == Fault::None ? guardedRatio(Samples) : INFINITY;
  }

  template <typename IO> void mapFields(IO &Map) {
    Map("challenger", Samples.Challenger)("baseline", Samples.Baseline);
    Map("fault", Status)("detail", Detail)("seconds", Seconds);
    Map("shares", Shares)("samples", NumSamples);
  }
};

/// What running the baseline showed. Another machine can take it over.
struct Calibration {
  HarnessOptions Options;
  std::vector<Workload> Workloads = {};
  std::vector<Observation> Expectations = {};
  /// For each workload, whether a race keeps it on one processor.
  std::vector<unsigned> Serial = {};
  double SecondsPerRun = 0;
  mutable bool Noisy = false;

  template <typename IO> void mapFields(IO &Map) {
    Map("options", Options)("workloads", Workloads)("expected", Expectations);
    Map("serial", Serial)("seconds", SecondsPerRun)("noisy", Noisy);
  }
};

class Harness;

/// Somewhere to run binaries.
class Runner {
public:
  virtual ~Runner() = default;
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
class Harness : private Calibration {
public:
  /// Runs \p Baseline a few times. Fails, saying what to do, unless it succeeds
  /// with the same output each time.
  static llvm::Expected<Harness> calibrate(Runner &Where,
                                           std::vector<Workload> Workloads,
                                           llvm::StringRef Baseline,
                                           const HarnessOptions &Options);

  /// Runs \p Binary once on each workload, with \p Grace more seconds for each
  /// than a candidate gets. If it goes wrong and the baseline now does too,
  /// that is an error and no result.
  llvm::Expected<RunResult> run(llvm::StringRef Binary, double Grace = 0) const;

  llvm::Expected<std::vector<RaceResult>>
  race(llvm::StringRef Baseline, llvm::ArrayRef<std::string> Binaries,
       const RaceRules &Rules, Random &Rng) const {
    return Where->race(*this, Baseline, Binaries, Rules, Rng);
  }

  /// The same, with the shell command \p Preamble before each step of a run.
  Harness after(llvm::StringRef Preamble) const;

  /// The same for other workloads, with a single run of each.
  llvm::Expected<Harness> calibrateAlike(std::vector<Workload> Others) const;

  const Calibration &calibration() const { return *this; }
  /// Takes over a calibration from another machine. Runs \p Baseline, to check
  /// that it does the same here, and to learn what it costs here.
  static llvm::Expected<Harness> adopt(Runner &Where, Calibration Theirs,
                                       llvm::StringRef Baseline);

  llvm::ArrayRef<Workload> workloads() const { return Workloads; }
  /// What the baseline did on each workload, with its median figures.
  llvm::ArrayRef<Observation> expected() const { return Expectations; }
  Limits baselineLimits() const { return Options.baselineLimits(); }
  /// The limits on a candidate's run of workload \p Index.
  Limits candidateLimits(size_t Index, double Grace) const;
  /// The baseline's costs.
  const Costs &typicalCosts() const { return Typical; }
  /// The wall time of one call of run(), untimed steps included.
  double secondsPerRun() const { return SecondsPerRun; }
  /// How often to repeat what short workloads would repeat \p Usual times.
  unsigned repetitions(unsigned Usual, unsigned Fewest) const;
  /// Whether the objective varies between runs of one binary.
  bool isNoisy() const { return Noisy; }
  /// Later runs have shown that it does.
  void noteNoise() const { Noisy = true; }
  /// Whether a wrong candidate could show in anything but its exit status.
  bool comparesOutput() const {
    return llvm::any_of(Expectations, std::mem_fn(&Observation::IsCompared));
  }

private:
  friend class Runner;
  Harness(Runner &Where, llvm::StringRef Baseline, Calibration Known)
      : Calibration(std::move(Known)), Where(&Where), Baseline(Baseline) {}
  llvm::Error addWorkload(Workload W);
  llvm::Error addBenchmarks(Workload W, llvm::ArrayRef<std::string> Names);
  llvm::Expected<bool> suitsOneProcessor(Workload W,
                                         const Observation &Free) const;
  /// How the runs of a race are made.
  struct Conditions {
    std::optional<unsigned> Processor;
    bool Sampled;
  };
  /// Runs \p Binary on each workload, within the limits for its index.
  llvm::Expected<RunResult>
  runOn(Conditions How, llvm::StringRef Binary,
        llvm::function_ref<Limits(size_t)> LimitsFor) const;
  /// Fails unless \p Binary, which was right before, is right or is cancelled.
  llvm::Expected<RunResult> runTrusted(Conditions How, llvm::StringRef Binary,
                                       double Grace) const;
  llvm::Expected<RunResult> runCandidate(Conditions How, llvm::StringRef Binary,
                                         double Grace,
                                         double MaxSeconds = 0) const;
  llvm::Expected<RaceResult> runAlone(llvm::StringRef Binary,
                                      const RaceRules &Rules) const;
  double costOf(const Observation &Seen) const;

  Runner *Where;
  std::string Baseline;
  Costs Typical;
  /// How many runs in a row a lower limit has cut short.
  mutable unsigned CutShort = 0;
};

} // namespace poset

#endif // POSET_RUN_HARNESS_H
