//===- Verdict.cpp - Measure the winner afresh ----------------------------===//
//
// The best time in a search is mostly luck, so none of it counts here. The
// finalists are rebuilt by clang, the plugin and the user's linker. One race
// picks among them, and a second, of fixed length, measures that one alone.
//
//===----------------------------------------------------------------------===//

#include "Poset/Program/PromiseCheck.h"
#include "Poset/Support/Files.h"
#include "Session.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poset;

static constexpr double MinLaps = 10, MaxLaps = 300;

/// The baseline and the winner, once each on every workload.
static double secondsPerLap(const Session &S) {
  return 2 * (S.Runs->secondsPerRun() + S.Validation->secondsPerRun());
}

double poset::racingSeconds(const Session &S) {
  if (isStatic(S.Options.Measuring.Goal))
    return 0;
  double Lap = secondsPerLap(S);
  if (!S.Runs->isNoisy())
    return 2 * Lap;
  double Wanted = S.Options.TimeLimit ? *S.Options.TimeLimit / 10 : 12;
  return std::clamp(Wanted, 1.5 * MinLaps * Lap, 1.5 * MaxLaps * Lap);
}

unsigned poset::lapsWithin(const Session &S, double Seconds) {
  double Lap = secondsPerLap(S);
  return S.Runs->isNoisy() ? static_cast<unsigned>(std::clamp(
                                 0.9 * Seconds / Lap, MinLaps, MaxLaps))
                           : 2;
}

unsigned poset::numFinalists(const Session &S) {
  if (!S.Runs->isNoisy())
    return 1;
  constexpr double QuickBuild = 2;
  return S.Stock.seconds() < QuickBuild ? 4 : std::min(S.Options.Jobs, 4U);
}

double poset::secondsToJudge(const Session &S, double BuildSeconds) {
  double Build = S.Stock.seconds() + BuildSeconds - S.Reference.Seconds;
  double Waves = std::ceil(double(numFinalists(S)) / S.Options.Jobs);
  double Checks =
      numFinalists(S) * S.Runs->secondsPerRun() + S.Validation->secondsPerRun();
  return 0.4 + 1.25 * (Build * Waves + Checks) + racingSeconds(S);
}

void poset::warnOfNoTimeToSearch(Session &S) {
  S.warn(formatv("the time limit leaves no time to search: the baseline took "
                 "{0:F0} s, and the verdict may need {1:F0} s",
                 S.elapsed(), secondsToJudge(S, S.Reference.Seconds)));
}

namespace {

struct Finalist {
  const Trial *Source;
  RealBuild Build;
  Artifact Built;
};

class Judge {
public:
  Judge(Session &S, TrainResult &Result);
  Error run(ArrayRef<Trial> Trials);

private:
  Error rebuild(ArrayRef<Trial> Trials);
  /// Why \p F is out, or the empty string.
  Expected<std::string> vet(Finalist &F);
  Expected<const Finalist *> pick();
  /// These three set the verdict's reason if \p F falls short.
  void compareSizes(const Finalist &F);
  Error compareRuns(const Finalist &F);
  Error validate(const Finalist &F);
  /// Races \p F alone, and sets the reason if it fails or regresses.
  Error duel(const Harness &Runs, const Finalist &F, Comparison &Into);
  const Artifact &sizesOf(const Finalist &F) const;
  void noteSizes(const Finalist &F);
  Error keep(const RealBuild &Build, Plan P);

  Session &S;
  TrainResult &Result;
  Verdict V;
  Random Rng;
  double MinGain, Deadline = 0;
  unsigned Laps = 0;
  std::vector<Finalist> Finalists;
};

} // namespace

/// The geometric mean over workloads of the median over laps.
static double typicalCost(ArrayRef<Costs> Laps) {
  size_t NumWorkloads = Laps.front().size();
  if (NumWorkloads == 1)
    return median(costsOf(Laps, 0));
  double Sum = 0;
  for (size_t I = 0; I != NumWorkloads; ++I)
    Sum += std::log(median(costsOf(Laps, I)));
  return std::exp(Sum / static_cast<double>(NumWorkloads));
}

Verdict poset::baselineVerdict(const Session &S) {
  Verdict V;
  Objective Goal = S.Options.Measuring.Goal;
  V.Objective = objectiveName(Goal);
  V.Maximize = S.Options.Measuring.Maximize;
  V.Checked = !S.Options.Workloads.empty() || !S.Options.Validations.empty();
  if (Goal == Objective::Size)
    V.Baseline = static_cast<double>(S.StockArtifact.Size);
  else if (Goal == Objective::IRSize)
    V.Baseline = static_cast<double>(S.Reference.Built.Size);
  else
    V.Baseline = S.displayed(typicalCost({S.Runs->typicalCosts()}));
  V.Tuned = V.Baseline;
  return V;
}

void poset::setFigures(uint64_t Tuned, Verdict &V) {
  V.Tuned = static_cast<double>(Tuned);
  V.Ratio = V.Low = V.High = V.Tuned / V.Baseline;
}

Estimate poset::displayed(const Session &S, const Estimate &Ratio) {
  return S.Options.Measuring.Maximize ? Ratio.inverse() : Ratio;
}

void poset::setFigures(const Session &S, const Pairs &Samples, Verdict &V) {
  Estimate Ratio = displayed(S, Samples.ratio(VerdictConfidence));
  V.Baseline = S.displayed(typicalCost(Samples.Baseline));
  V.Ratio = Ratio.Value;
  V.Low = Ratio.Low;
  V.High = Ratio.High;
  // Two medians taken apart would not cancel the drift that the pairs do.
  V.Tuned = S.Runs->isNoisy() ? V.Baseline * V.Ratio
                              : S.displayed(typicalCost(Samples.Challenger));
}

Judge::Judge(Session &S, TrainResult &Result)
    : S(S), Result(Result), V(baselineVerdict(S)), Rng(S.Options.Seed, ~0U),
      MinGain(S.minGain()) {}

Expected<std::string> Judge::vet(Finalist &F) {
  if (std::optional<std::string> Failure = F.Build.failure())
    return "it does not build: " + *Failure;
  Expected<BuildResult> Inspected = S.inspect(F.Build);
  if (!Inspected)
    return Inspected.takeError();
  if (Inspected->How != Fault::None)
    return Inspected->Detail;
  F.Built = std::move(Inspected->Built);
  if (std::string Symbol = findNewImport(F.Built, S.StockArtifact);
      !Symbol.empty())
    return "it is freestanding, and calls '" + Symbol + "'";
  if (F.Built.Code == S.StockArtifact.Code &&
      S.Options.Measuring.Goal != Objective::IRSize)
    return "its machine code is the baseline's";
  if (S.buildsInProcess())
    if (Expected<std::string> Broken =
            findBrokenPromise(S.Captured, S.Stock.Directory, F.Build.Directory);
        !Broken || !Broken->empty())
      return Broken;
  Expected<RunResult> Seen = S.Runs->run(F.Build.binary());
  if (!Seen)
    return Seen.takeError();
  return Seen->Detail;
}

Error Judge::rebuild(ArrayRef<Trial> Trials) {
  std::vector<Finalist> Built(Trials.size());
  std::vector<RealBuild *> Builds;
  for (auto [T, F] : zip(Trials, Built)) {
    if (Error E = S.startTunedBuild(F.Build, T.Candidate))
      return E;
    F.Source = &T;
    Builds.push_back(&F.Build);
  }
  if (Error E = S.finishBuilds(Builds))
    return E;

  for (Finalist &F : Built) {
    Expected<std::string> Objection = vet(F);
    if (!Objection)
      return Objection.takeError();
    if (Objection->empty())
      Finalists.push_back(std::move(F));
    else
      S.warn("rejected a finalist that " + F.Build.Compiler +
             " rebuilt: " + *Objection);
  }
  return Error::success();
}

Expected<const Finalist *> Judge::pick() {
  if (Finalists.size() == 1)
    return &Finalists.front();
  Command Binaries;
  for (const Finalist &F : Finalists)
    Binaries.push_back(F.Build.binary());
  double Lap =
      S.Runs->secondsPerRun() * static_cast<double>(Binaries.size() + 1);
  double Heats =
      std::clamp((Deadline - S.elapsed()) / 3 / Lap, 2.0, MaxLaps / 3);
  auto Results = S.Runs->race(S.Stock.binary(), Binaries,
                              {static_cast<unsigned>(Heats), INFINITY}, Rng);
  if (!Results)
    return Results.takeError();
  auto Cost = [](const RaceResult &R) {
    return R.How == Fault::None ? R.Laps.ratio(VerdictConfidence).Value
                                : INFINITY;
  };
  auto Best = min_element(*Results, [&](const auto &A, const auto &B) {
    return Cost(A) < Cost(B);
  });
  return &Finalists[Best - Results->begin()];
}

/// In the objective's own unit, which only the search can count for ir-size.
const Artifact &Judge::sizesOf(const Finalist &F) const {
  return S.Options.Measuring.Goal == Objective::IRSize ? F.Source->Result.Built
                                                       : F.Built;
}

void Judge::compareSizes(const Finalist &F) {
  setFigures(sizesOf(F).Size, V);
  if (V.Ratio >= 1 - MinGain)
    V.Reason = formatv("the best candidate came to {0:f4} of the baseline, "
                       "short of the minimum gain",
                       V.Ratio);
}

Error Judge::duel(const Harness &Runs, const Finalist &F, Comparison &Into) {
  auto Results = Runs.race(S.Stock.binary(), {F.Build.binary()},
                           {Runs.isNoisy() ? Laps : 2}, Rng);
  if (!Results)
    return Results.takeError();
  RaceResult &R = Results->front();
  if (R.How != Fault::None)
    V.Reason = "the best candidate went wrong: " + R.Detail;
  else if (std::optional<size_t> Worse = findRegression(R.Laps, MinGain);
           Worse && !isStatic(S.Options.Measuring.Goal))
    V.Reason = formatv(
        "the best candidate is worse on '{0}', at {1:f3} of the baseline",
        Runs.workloads()[*Worse].Run,
        S.displayed(R.Laps.ratio(VerdictConfidence, Worse).Value));
  for (const Workload &W : Runs.workloads())
    Into.Workloads.push_back(W.Run);
  // With a static objective the runs only check the output.
  if (!isStatic(S.Options.Measuring.Goal))
    Into.Samples = std::move(R.Laps);
  return Error::success();
}

Error Judge::compareRuns(const Finalist &F) {
  if (Error E = duel(*S.Runs, F, S.Seen.Runs))
    return E;
  if (!V.Reason.empty())
    return Error::success();
  setFigures(S, S.Seen.Runs.Samples, V);
  if (!showsGain(S.Seen.Runs.Samples, MinGain))
    V.Reason = formatv("the best candidate measured {0:f3} of the baseline "
                       "({1:f3} to {2:f3}), not clearly a gain of {3:f1}%",
                       V.Ratio, V.Low, V.High, MinGain * 100);
  return Error::success();
}

Error Judge::validate(const Finalist &F) {
  if (!V.Reason.empty() || S.Options.Validations.empty())
    return Error::success();
  if (Error E = duel(*S.Validation, F, S.Seen.Validation))
    return E;
  if (!V.Reason.empty())
    V.Reason = "in validation, " + V.Reason;
  return Error::success();
}

void Judge::noteSizes(const Finalist &F) {
  constexpr size_t MaxFunctions = 12;
  S.Seen.Bytes = {static_cast<double>(S.StockArtifact.Size),
                  static_cast<double>(F.Built.Size)};
  const Artifact &Before = S.Options.Measuring.Goal == Objective::IRSize
                               ? S.Reference.Built
                               : S.StockArtifact;
  std::multimap<double, FunctionChange, std::greater<>> ByChange;
  for (auto [Info, Old, New] :
       zip(S.Functions, Before.FunctionSizes, sizesOf(F).FunctionSizes))
    if (Old != New)
      ByChange.emplace(
          std::abs(double(New) - Old),
          FunctionChange{Info.Key.Symbol, {double(Old), double(New)}});
  for (FunctionChange &Change : make_second_range(ByChange))
    if (S.Seen.Functions.size() != MaxFunctions)
      S.Seen.Functions.push_back(std::move(Change));
}

Error Judge::keep(const RealBuild &Build, Plan P) {
  V.Improved = V.Reason.empty();
  if (!V.Improved) {
    V.Tuned = V.Baseline;
    V.Ratio = V.Low = V.High = 1;
  }
  Model Planned = S.modelWith(std::move(P));
  Result.Trained.Verified = std::move(Planned.Verified);
  Result.Trained.Sources = std::move(Planned.Sources);
  Result.Trained.Outcome = V;
  if (!S.Options.KeepBinary)
    return Error::success();
  for (StringRef Path : listDirectory(libraryDirectory(Build.Directory)))
    if (Error E = readFile(Path).moveInto(
            Result.Libraries[sys::path::filename(Path).str()]))
      return E;
  return readFile(
             S.Captured.isLinked()
                 ? Build.binary()
                 : within(Build.Directory, S.Captured.Units.front().Object))
      .moveInto(Result.Binary);
}

Error Judge::run(ArrayRef<Trial> Trials) {
  S.begin("measuring the winner", [] { return false; });
  Plan Baseline{{S.vocabulary().reference(), {}}};
  if (Error E = rebuild(Trials))
    return E;
  if (Finalists.empty()) {
    V.Reason = S.Seen.Trials ? "no candidate beat the baseline"
                             : "no candidate was tried";
    return keep(S.Stock, Baseline);
  }

  Deadline = S.elapsed() + std::min(racingSeconds(S), S.secondsLeft() - 0.2);
  Expected<const Finalist *> Picked = pick();
  if (!Picked)
    return Picked.takeError();
  const Finalist &F = **Picked;
  if (!F.Source->Result.Focused)
    S.Seen.CodeMatches = F.Built.Code == F.Source->Result.Built.Code;
  if (!S.Seen.CodeMatches.value_or(true))
    S.warn("clang and the plugin made other machine code than the "
           "search did; the verdict is about clang's");
  Laps = lapsWithin(S, Deadline - S.elapsed());
  if (isStatic(S.Options.Measuring.Goal))
    compareSizes(F);
  else if (Error E = compareRuns(F))
    return E;
  if (Error E = validate(F))
    return E;
  if (!V.Reason.empty())
    return keep(S.Stock, Baseline);
  noteSizes(F);
  return keep(F.Build, F.Source->Candidate);
}

Error poset::judge(Session &S, ArrayRef<Trial> Finalists, TrainResult &Result) {
  return Judge(S, Result).run(Finalists);
}
