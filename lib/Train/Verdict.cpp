//===- Verdict.cpp - Measure the winner afresh ----------------------------===//
//
// The best time in a search is mostly luck, so none of it counts here. The
// finalists are rebuilt by clang, the plugin and the user's linker. One race
// picks among them, and a second, of fixed length, measures that one alone.
//
//===----------------------------------------------------------------------===//

#include "Poset/Support/Files.h"
#include "Session.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

static constexpr double MinLaps = 10, MaxLaps = 300;

/// How long the two races may take.
static double racingSeconds(const Session &S) {
  if (isStatic(S.Options.Measuring.Goal))
    return 0;
  double Lap = 2 * (S.Runs->secondsPerRun() + S.Validation->secondsPerRun());
  if (!S.Runs->isNoisy())
    return 2 * Lap;
  double Wanted = S.Options.TimeLimit ? *S.Options.TimeLimit / 10 : 12;
  return std::clamp(Wanted, 1.5 * MinLaps * Lap, 1.5 * MaxLaps * Lap);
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
  Expected<Pairs> duel(const Harness &Runs, const Finalist &F);
  Error keep(const RealBuild &Build, Plan P);

  Session &S;
  TrainResult &Result;
  Verdict V;
  Random Rng;
  double MinGain, Deadline = 0;
  std::vector<Finalist> Finalists;
};

} // namespace

/// The geometric mean over workloads of the median over laps.
static double typicalCost(ArrayRef<Costs> Laps) {
  double Sum = 0;
  for (size_t I = 0; I != Laps.front().size(); ++I) {
    std::vector<double> Column;
    for (const Costs &Lap : Laps)
      Column.push_back(Lap[I]);
    if (Laps.front().size() == 1)
      return median(Column);
    Sum += std::log(median(Column));
  }
  return std::exp(Sum / static_cast<double>(Laps.front().size()));
}

Judge::Judge(Session &S, TrainResult &Result)
    : S(S), Result(Result), Rng(S.Options.Seed, ~0U),
      MinGain(S.Options.MinGain.value_or(S.Runs->isNoisy() ? 0.01 : 0)) {
  Objective Goal = S.Options.Measuring.Goal;
  V.Objective = objectiveName(Goal);
  V.Checked = !S.Options.Workloads.empty() || !S.Options.Validations.empty();
  if (Goal == Objective::Size)
    V.Baseline = static_cast<double>(S.StockArtifact.Size);
  else if (Goal == Objective::IRSize)
    V.Baseline = static_cast<double>(S.Reference.Built.Size);
  else
    V.Baseline = S.displayed(typicalCost({S.Runs->typicalCosts()}));
}

Expected<std::string> Judge::vet(Finalist &F) {
  if (std::optional<std::string> Failure = F.Build.failure())
    return "it does not build: " + *Failure;
  Expected<BuildResult> Inspected = S.Pool.inspect(F.Build.Directory);
  if (!Inspected)
    return Inspected.takeError();
  if (Inspected->How != Fault::None)
    return Inspected->Detail;
  F.Built = std::move(Inspected->Built);
  if (F.Built.Code == S.StockArtifact.Code &&
      S.Options.Measuring.Goal != Objective::IRSize)
    return "its machine code is the baseline's";
  Expected<RunResult> Seen = S.Runs->run(F.Build.binary());
  if (!Seen)
    return Seen.takeError();
  return Seen->Detail;
}

Error Judge::rebuild(ArrayRef<Trial> Trials) {
  Expected<std::string> Directory = S.Pool.makeDirectory();
  if (!Directory)
    return Directory.takeError();
  std::vector<Finalist> Built(Trials.size());
  std::vector<RealBuild *> Builds;
  for (auto [T, F] : zip(Trials, Built)) {
    std::string Text,
        Path = formatv("{0}/{1}.poset", *Directory, Builds.size());
    raw_string_ostream OS(Text);
    printModel(S.modelWith(T.Candidate), OS);
    if (Error E = writeScratchFile(Path, Text))
      return E;
    Command Flags = pluginFlags(S.Options.Plugin, Path, digest(Text));
    Flags.insert(Flags.end(), {"-mllvm", "-poset-strict"});
    if (Error E = S.startBuild(F.Build, Flags))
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
      S.Observer.warning("rejected a finalist that clang rebuilt: " +
                         *Objection);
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
  double Laps =
      std::clamp((Deadline - S.elapsed()) / 3 / Lap, 2.0, MaxLaps / 3);
  auto Results = S.Runs->race(S.Stock.binary(), Binaries,
                              {static_cast<unsigned>(Laps), INFINITY}, Rng);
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

void Judge::compareSizes(const Finalist &F) {
  const Artifact &Tuned = S.Options.Measuring.Goal == Objective::Size
                              ? F.Built
                              : F.Source->Result.Built;
  V.Tuned = static_cast<double>(Tuned.Size);
  V.Ratio = V.Low = V.High = V.Tuned / V.Baseline;
  if (V.Ratio >= 1 - MinGain)
    V.Reason = formatv("the best candidate came to {0:f4} of the baseline, "
                       "short of the minimum gain",
                       V.Ratio);
}

Expected<Pairs> Judge::duel(const Harness &Runs, const Finalist &F) {
  double Lap = 2 * (S.Runs->secondsPerRun() + S.Validation->secondsPerRun());
  double Laps = 2;
  if (!Result.Samples.Challenger.empty())
    Laps = static_cast<double>(Result.Samples.Challenger.size());
  else if (Runs.isNoisy())
    Laps = std::clamp(0.9 * (Deadline - S.elapsed()) / Lap, MinLaps, MaxLaps);
  auto Results = Runs.race(S.Stock.binary(), {F.Build.binary()},
                           {static_cast<unsigned>(Laps)}, Rng);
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
  return std::move(R.Laps);
}

Error Judge::compareRuns(const Finalist &F) {
  if (Error E = duel(*S.Runs, F).moveInto(Result.Samples))
    return E;
  if (!V.Reason.empty())
    return Error::success();
  Estimate Ratio = Result.Samples.ratio(VerdictConfidence);
  V.Baseline = S.displayed(typicalCost(Result.Samples.Baseline));
  V.Ratio = S.displayed(Ratio.Value);
  V.Low = std::min(S.displayed(Ratio.Low), S.displayed(Ratio.High));
  V.High = std::max(S.displayed(Ratio.Low), S.displayed(Ratio.High));
  // Two medians taken apart would not cancel the drift that the pairs do.
  V.Tuned = S.Runs->isNoisy()
                ? V.Baseline * V.Ratio
                : S.displayed(typicalCost(Result.Samples.Challenger));
  if (!showsGain(Result.Samples, MinGain))
    V.Reason = formatv("the best candidate measured {0:f3} of the baseline "
                       "({1:f3} to {2:f3}), not clearly a gain of {3:f1}%",
                       V.Ratio, V.Low, V.High, MinGain * 100);
  return Error::success();
}

Error Judge::validate(const Finalist &F) {
  if (!V.Reason.empty() || S.Options.Validations.empty())
    return Error::success();
  if (Error E = duel(*S.Validation, F).takeError())
    return E;
  if (!V.Reason.empty())
    V.Reason = "in validation, " + V.Reason;
  return Error::success();
}

Error Judge::keep(const RealBuild &Build, Plan P) {
  V.Improved = V.Reason.empty();
  if (!V.Improved) {
    V.Tuned = V.Baseline;
    V.Ratio = V.Low = V.High = 1;
  }
  Result.Trained.Verified = std::move(P);
  Result.Trained.Outcome = V;
  if (!S.Options.KeepBinary)
    return Error::success();
  return readFile(S.Clang.links() ? Build.binary()
                                  : objectPath(Build.Directory, 0))
      .moveInto(Result.Binary);
}

Error Judge::run(ArrayRef<Trial> Trials) {
  S.begin("measuring the winner", [] { return false; });
  Plan Baseline{{S.Pool.vocabulary().reference(), {}}};
  if (Error E = rebuild(Trials))
    return E;
  if (Finalists.empty()) {
    V.Reason = Result.Trials ? "no candidate beat the baseline"
                             : "no candidate was tried";
    return keep(S.Stock, Baseline);
  }

  Deadline = S.elapsed() + std::min(racingSeconds(S), S.secondsLeft() - 0.2);
  Expected<const Finalist *> Picked = pick();
  if (!Picked)
    return Picked.takeError();
  const Finalist &F = **Picked;
  if (!F.Source->Result.Focused)
    Result.CodeMatches = F.Built.Code == F.Source->Result.Built.Code;
  if (!Result.CodeMatches.value_or(true))
    S.Observer.warning("clang and the plugin made other machine code than the "
                       "search did; the verdict is about clang's");
  if (isStatic(S.Options.Measuring.Goal))
    compareSizes(F);
  else if (Error E = compareRuns(F))
    return E;
  if (Error E = validate(F))
    return E;
  return V.Reason.empty() ? keep(F.Build, F.Source->Candidate)
                          : keep(S.Stock, Baseline);
}

Error poset::judge(Session &S, ArrayRef<Trial> Finalists, TrainResult &Result) {
  return Judge(S, Result).run(Finalists);
}
