//===- Harness.cpp - Workloads, and what they must print ------------------===//

#include "Poset/Run/Harness.h"
#include "FunctionTimes.h"
#include <sched.h>

using namespace llvm;
using namespace poset;

/// Names the first output in which two runs of \p W differ, if any.
static std::optional<std::string>
findDifference(const Workload &W, const Observation &A, const Observation &B) {
  for (size_t I = 0; I != A.Digests.size(); ++I)
    if (A.Digests[I] != B.Digests[I])
      return I ? "file '" + W.CheckFiles[I - 1] + "'" : "standard output";
  auto IsNear = [&](double X, double Y) {
    return std::abs(X - Y) <= W.Tolerance * std::max(1.0, std::abs(X));
  };
  if (!std::equal(A.Numbers.begin(), A.Numbers.end(), B.Numbers.begin(),
                  B.Numbers.end(), IsNear))
    return "standard output";
  return std::nullopt;
}

/// Puts the metric of \p Seen in the unit of \p First. Returns why it cannot,
/// if so.
static std::optional<std::string> convertMetric(const Observation &First,
                                                Observation &Seen) {
  std::optional<double> Factor = conversionFactor(Seen.Unit, First.Unit);
  if (!Factor)
    return "the unit of its metric changes from '" + First.Unit + "' to '" +
           Seen.Unit + "'; have it print one unit";
  Seen.Metric *= *Factor;
  return std::nullopt;
}

/// Names the option that sets the limit which \p Status ran into, if one does.
static StringRef limitHint(Fault Status) {
  return Status == Fault::TimedOut      ? " (--run-timeout sets the limit)"
         : Status == Fault::OutOfMemory ? " (--memory-limit sets the limit)"
                                        : "";
}

/// Processors differ in speed, above all when they are shared, and the
/// scheduler tends to alternate between them. A pair of runs cancels that only
/// if both are on the same one. That is harmless if the workload is serial and
/// does not notice.
Expected<bool> Harness::suitsOneProcessor(Workload W,
                                          const Observation &Free) const {
  // In a long run the processors' differences even out, and the probe is dear.
  constexpr double LongSeconds = 2;
  if (!Noisy || Options.MayUseThreads || !Where->pins() || !W.Serve.empty() ||
      Free.WallSeconds > LongSeconds || !W.Processors.empty() ||
      Free.CPUSeconds > 1.05 * Free.WallSeconds)
    return false;
  Limits L = baselineLimits();
  L.Seconds = 1 + 3 * SecondsPerRun;
  W.Probed = true;
  Expected<Observation> Probe = Where->run(W, Baseline, L);
  if (!Probe || !Probe->IsSerial)
    return Probe ? Expected<bool>(false) : Probe.takeError();
  W.Probed = false;
  W.OnOneProcessor = true;
  Expected<Observation> Pinned = Where->run(W, Baseline, L);
  if (!Pinned)
    return Pinned.takeError();
  return Pinned->Status == Fault::None && !findDifference(W, Free, *Pinned);
}

Error Harness::addBenchmarks(Workload W, ArrayRef<std::string> Names) {
  for (const std::string &Name : Names) {
    W.Benchmark = Name;
    if (Error E = addWorkload(W))
      return E;
  }
  return Error::success();
}

Error Harness::addWorkload(Workload W) {
  unsigned MinRuns = Options.KnownNoisy ? 1 : 2,
           MaxRuns = Options.KnownNoisy || W.Benchmark ? MinRuns : 5;
  constexpr double EnoughSeconds = 2;
  std::vector<double> Wall, CPU, Metric, Total;
  Observation First;
  double Began = steadySeconds();
  while (Wall.size() < MinRuns ||
         (Wall.size() < MaxRuns && steadySeconds() - Began < EnoughSeconds)) {
    Expected<Observation> Seen = Where->run(W, Baseline, baselineLimits());
    if (!Seen)
      return Seen.takeError();
    if (Seen->Status == Fault::Cancelled)
      return createStringError("the workload '" + W.name() +
                               "' was still running with the baseline; if it "
                               "hangs, --run-timeout sets a limit on each run");
    if (Seen->Status != Fault::None)
      return createStringError("the workload '" + W.name() +
                               "' fails with the baseline" +
                               limitHint(Seen->Status) + ": " + Seen->Detail);
    if (Seen->ShowsBenchmarks && isTimed(Options.Goal))
      return createStringError(
          "the workload '" + W.name() +
          "' is a Google Benchmark, which runs for a set time however fast it "
          "is; use --objective=benchmark");
    if (W.Benchmark == "")
      return addBenchmarks(W, Seen->Benchmarks);
    if (Wall.empty())
      First = *Seen;
    if (std::optional<std::string> Why = convertMetric(First, *Seen))
      return createStringError("on the workload '" + W.name() + "', " + *Why);
    if (std::optional<std::string> What = findDifference(W, First, *Seen))
      return createStringError(
          "the workload '" + W.name() +
          "' gives different output on every run (in its " + *What +
          "), so a wrong candidate could not be told from a right one; leave "
          "out times, addresses and random numbers, or check it with --verify");
    Wall.push_back(Seen->WallSeconds);
    CPU.push_back(Seen->CPUSeconds);
    Metric.push_back(Seen->Metric);
    Total.push_back(Seen->TotalSeconds);
  }

  SecondsPerRun += median(Total);
  Noisy |= Options.KnownNoisy.value_or(Options.Goal == Objective::Metric
                                           ? !all_equal(Metric)
                                           : !isStatic(Options.Goal));
  First.WallSeconds = median(Wall);
  First.CPUSeconds = median(CPU);
  First.Metric = median(Metric);
  Expected<bool> IsSerial = suitsOneProcessor(W, First);
  if (!IsSerial)
    return IsSerial.takeError();
  Serial.push_back(*IsSerial);
  Typical.push_back(costOf(First));
  Workloads.push_back(std::move(W));
  Expectations.push_back(std::move(First));
  return Error::success();
}

Expected<Harness> Harness::calibrate(Runner &Where,
                                     std::vector<Workload> Workloads,
                                     StringRef Baseline,
                                     const HarnessOptions &Options) {
  Harness H(Where, Baseline, {Options});
  for (Workload &W : Workloads)
    if (Error E = H.addWorkload(std::move(W)))
      return E;
  return H;
}

Expected<Harness> Harness::calibrateAlike(std::vector<Workload> Others) const {
  HarnessOptions Quick = Options;
  Quick.KnownNoisy = Noisy;
  return calibrate(*Where, std::move(Others), Baseline, Quick);
}

Harness Harness::after(StringRef Preamble) const {
  Harness Other = *this;
  for (Workload &W : Other.Workloads)
    for (std::string *Script : W.scripts())
      if (!Script->empty())
        Script->insert(0, Preamble.str() + "\n");
  return Other;
}

Expected<Harness> Harness::adopt(Runner &Where, Calibration Theirs,
                                 StringRef Baseline) {
  Harness H(Where, Baseline, std::move(Theirs));
  size_t Wanted = H.Noisy && H.SecondsPerRun < 1 ? 3 : 1;
  std::vector<Costs> Runs;
  while (Runs.size() != Wanted) {
    double Began = steadySeconds();
    Expected<RunResult> Seen =
        H.runOn({}, Baseline, [&](size_t) { return H.baselineLimits(); });
    if (!Seen)
      return Seen.takeError();
    if (Seen->Status == Fault::Cancelled)
      return H;
    if (Seen->Status != Fault::None)
      return createStringError("the baseline behaves differently there: " +
                               Seen->Detail);
    H.SecondsPerRun = std::max(H.SecondsPerRun, steadySeconds() - Began);
    Runs.push_back(std::move(Seen->Spent));
  }
  for (size_t I = 0; I != H.Workloads.size(); ++I)
    H.Typical.push_back(median(costsOf(Runs, I)));
  return H;
}

double Harness::costOf(const Observation &Seen) const {
  if (Options.Goal == Objective::Metric || Options.Goal == Objective::Benchmark)
    return Options.Maximize ? 1 / Seen.Metric : Seen.Metric;
  constexpr double Resolution = 1e-6;
  return std::max(Resolution, Options.Goal == Objective::CPUTime
                                  ? Seen.CPUSeconds
                                  : Seen.WallSeconds);
}

unsigned Harness::repetitions(unsigned Usual, unsigned Fewest) const {
  // Up to this long, a run is as noisy as any, and costs less than a build.
  constexpr double ShortSeconds = 0.35;
  return static_cast<unsigned>(std::clamp<double>(
      std::ceil(Usual * ShortSeconds / SecondsPerRun), Fewest, Usual));
}

Limits Harness::candidateLimits(size_t Index, double Grace) const {
  Limits L = baselineLimits();
  L.OutputBytes = 4 * Expectations[Index].OutputBytes + (1 << 20);
  // A slow candidate may still be small, but it cannot be the fastest.
  if (L.Seconds == 0)
    L.Seconds = 1 +
                SecondsPerRun * (Options.Patient ? 50
                                 : Noisy         ? 3
                                                 : 10) +
                Grace;
  return L;
}

Expected<RunResult>
Harness::runOn(Conditions How, StringRef Binary,
               function_ref<Limits(size_t)> LimitsFor) const {
  RunResult Result;
  for (auto [Index, Right] : enumerate(Expectations)) {
    Workload W = Workloads[Index];
    if (How.Processor && Serial[Index])
      W.Processors = {*How.Processor};
    W.Sampled = How.Sampled;
    Expected<Observation> Seen = Where->run(W, Binary, LimitsFor(Index));
    // Not every machine of a cluster need allow it.
    if (Seen && Seen->SamplingRefused)
      return runOn({How.Processor, /*Sampled=*/false}, Binary, LimitsFor);
    if (!Seen)
      return Seen.takeError();
    if (Seen->Status != Fault::None)
      return RunResult{Seen->Status, "on '" + W.name() + "', " + Seen->Detail};
    if (std::optional<std::string> Why = convertMetric(Right, *Seen))
      return RunResult{Fault::WrongOutput, "on '" + W.name() + "', " + *Why};
    if (std::optional<std::string> What = findDifference(W, Right, *Seen))
      return RunResult{Fault::WrongOutput,
                       "on '" + W.name() + "', its " + *What + " differs"};
    Result.Spent.push_back(costOf(*Seen));
    Result.Seconds = std::max(Result.Seconds, Seen->TotalSeconds);
    if (How.Sampled)
      Result.Sampled.push_back(std::move(*Seen));
  }
  return Result;
}

Expected<RunResult> Harness::runTrusted(Conditions How, StringRef Binary,
                                        double Grace) const {
  Expected<RunResult> Seen = runOn(
      How, Binary, [&](size_t Index) { return candidateLimits(Index, Grace); });
  if (!Seen || Seen->Status == Fault::None || Seen->Status == Fault::Cancelled)
    return Seen;
  return createStringError(
      "the baseline is not repeatable, so the workload, its files or the "
      "machine has changed and no candidate is to blame" +
      limitHint(Seen->Status) + ": " + Seen->Detail);
}

Expected<RunResult> Harness::runCandidate(Conditions How, StringRef Binary,
                                          double Grace,
                                          double MaxSeconds) const {
  // An evolution cuts many runs short, so only a streak of those is suspect.
  constexpr unsigned Streak = 8;
  bool IsTight = false;
  Expected<RunResult> Seen = runOn(How, Binary, [&](size_t Index) {
    Limits L = candidateLimits(Index, Grace);
    IsTight = MaxSeconds > 0 && MaxSeconds < L.Seconds;
    L.Seconds = IsTight ? MaxSeconds : L.Seconds;
    return L;
  });
  if (!Seen)
    return Seen;
  CutShort = IsTight && Seen->Status == Fault::TimedOut ? CutShort + 1 : 0;
  if (Seen->Status == Fault::None || Seen->Status == Fault::Cancelled ||
      CutShort % Streak)
    return Seen;
  Expected<RunResult> Control = runTrusted(How, Baseline, Grace);
  if (!Control || Control->Status == Fault::Cancelled)
    return Control;
  return Seen;
}

Expected<RunResult> Harness::run(StringRef Binary, double Grace) const {
  return runCandidate({}, Binary, Grace);
}

Expected<RaceResult> Harness::runAlone(StringRef Binary,
                                       const RaceRules &Rules) const {
  Expected<RunResult> Seen =
      runCandidate({}, Binary, Rules.GraceSeconds, Rules.MaxSeconds);
  if (!Seen)
    return Seen.takeError();
  // One pair counted twice gives an exact cost an exact interval.
  size_t Count = Seen->Status != Fault::None ? 0 : Noisy ? 1 : 2;
  return RaceResult{{{Count, Seen->Spent}, {Count, Typical}},
                    Seen->Status,
                    Seen->Detail,
                    Seen->Seconds};
}

Expected<std::vector<RaceResult>> Runner::race(const Harness &Runs,
                                               StringRef Baseline,
                                               ArrayRef<std::string> Binaries,
                                               const RaceRules &Rules,
                                               Random &Rng) {
  std::vector<RaceResult> Results(Binaries.size());
  if (!Rules.MaxRepetitions) {
    for (auto [Binary, Result] : zip(Binaries, Results))
      if (Error E = Runs.runAlone(Binary, Rules).moveInto(Result))
        return E;
    return Results;
  }

  Harness::Conditions How{sched_getcpu(), Rules.Sampled};
  std::vector<FunctionTimes> Times(Binaries.size());
  double UntilHung = 30 + 30 * Runs.secondsPerRun();
  // The first run after other work takes about half a millisecond longer. In
  // one pair of short runs, that would outweigh any gain.
  constexpr double ShortSeconds = 0.06;
  if (is_contained({Objective::Time, Objective::CPUTime},
                   Runs.calibration().Options.Goal) &&
      Runs.secondsPerRun() < ShortSeconds)
    if (Error E = Runs.runTrusted(How, Baseline, UntilHung).takeError())
      return E;
  auto Run =
      [&](std::optional<size_t> Index) -> Expected<std::optional<Costs>> {
    Expected<RunResult> Seen =
        Index ? Runs.runCandidate(How, Binaries[*Index], /*Grace=*/0)
              : Runs.runTrusted(How, Baseline, UntilHung);
    if (!Seen)
      return Seen.takeError();
    if (Index && !Seen->Sampled.empty())
      Times[*Index].add(*Seen);
    if (Seen->Status == Fault::None)
      return Seen->Spent;
    if (Index) {
      Results[*Index].Status = Seen->Status;
      Results[*Index].Detail = Seen->Detail;
    }
    return std::nullopt;
  };
  Expected<std::vector<Pairs>> Repetitions =
      poset::race(Binaries.size(), Run, Rules, Rng);
  if (!Repetitions)
    return Repetitions.takeError();
  for (auto [Result, Own] : zip(Results, *Repetitions)) {
    Result.Samples = std::move(Own);
    if (Result.Status == Fault::None && Result.Samples.Challenger.empty())
      Result.Status = Fault::Cancelled;
  }
  for (auto [Own, Binary, Result] : zip(Times, Binaries, Results))
    if (Error E = Own.finish(Binary, Result))
      return E;
  return Results;
}
