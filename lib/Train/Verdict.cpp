//===- Verdict.cpp - Measure the winner afresh ----------------------------===//
//
// The best time in a search is mostly luck, so none of it counts here. The
// finalists are rebuilt by clang, the plugin and the user's linker. One race
// picks among them, and a second, of fixed length, measures that one alone.
// The model that it would replace is then measured likewise, and against it.
//
//===----------------------------------------------------------------------===//

#include "Poset/Program/PromiseCheck.h"
#include "Poset/Support/Files.h"
#include "Poset/Support/JSON.h"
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
  double ForIncumbent =
      whyIncumbentIsOut(S.Options).empty()
          ? 1.25 * (Build + S.Runs->secondsPerRun()) + 1.5 * racingSeconds(S)
          : 0;
  return 0.4 + 1.25 * (Build * Waves + Checks) + racingSeconds(S) +
         ForIncumbent;
}

void poset::warnOfNoTimeToSearch(Session &S) {
  S.warn(formatv("the time limit leaves no time to search: the baseline took "
                 "{0:F0} s, and the verdict may need {1:F0} s",
                 S.elapsed(), secondsToJudge(S, S.Reference.Seconds)));
}

namespace {

struct Finalist {
  const Trial *Source = nullptr;
  RealBuild Build;
  Artifact Built;
};

/// How a finalist did against the baseline. It gains unless there is a reason.
struct Assessment {
  Verdict V;
  Comparison Runs = {}, Validation = {};
  /// Beyond showing no gain, it is wrong or clearly worse.
  bool IsHarmful = false;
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
  Expected<Assessment> assess(const Finalist &F, bool IsIncumbent);
  /// Races \p F alone, and sets the reason if it fails or regresses.
  Error duel(const Harness &Runs, const Finalist &F, Comparison &Into,
             Assessment &A);
  /// Returns the finalist that gains, if one does.
  Expected<const Finalist *> findWinner(ArrayRef<Trial> Trials);
  /// Why the incumbent is out, or the empty string.
  Expected<std::string> rebuildIncumbent(Finalist &Old, Trial &InProcess);
  Expected<bool> beats(const Finalist &New, const Finalist &Old);
  /// Decides the incumbent's fate, and makes it the result if it is kept.
  Error judgeIncumbent(const Finalist *Winner);
  const Artifact &sizesOf(const Finalist &F) const;
  void noteSizes(const Finalist &F);
  Error keepBinary(const RealBuild &Build);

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

Error Judge::duel(const Harness &Runs, const Finalist &F, Comparison &Into,
                  Assessment &A) {
  auto Results = Runs.race(S.Stock.binary(), {F.Build.binary()},
                           {Runs.isNoisy() ? Laps : 2}, Rng);
  if (!Results)
    return Results.takeError();
  RaceResult &R = Results->front();
  if (R.How != Fault::None) {
    A.V.Reason = "went wrong: " + R.Detail;
    A.IsHarmful = true;
  } else if (std::optional<size_t> Worse = findRegression(R.Laps, MinGain);
             Worse && !isStatic(S.Options.Measuring.Goal)) {
    A.V.Reason =
        formatv("is worse on '{0}', at {1:f3} of the baseline",
                Runs.workloads()[*Worse].Run,
                S.displayed(R.Laps.ratio(VerdictConfidence, Worse).Value));
    A.IsHarmful =
        findRegression(R.Laps, MinGain, VerdictConfidence).has_value();
  }
  for (const Workload &W : Runs.workloads())
    Into.Workloads.push_back(W.Run);
  // With a static objective the runs only check the output.
  if (!isStatic(S.Options.Measuring.Goal))
    Into.Samples = std::move(R.Laps);
  return Error::success();
}

Expected<Assessment> Judge::assess(const Finalist &F, bool IsIncumbent) {
  Assessment A{baselineVerdict(S)};
  Verdict &Own = A.V;
  if (isStatic(S.Options.Measuring.Goal)) {
    setFigures(sizesOf(F).Size, Own);
    A.IsHarmful = Own.Ratio > 1;
    if (Own.Ratio >= 1 - MinGain)
      Own.Reason =
          formatv("came to {0:f4} of the baseline, short of the minimum gain",
                  Own.Ratio);
  } else if (Error E = duel(*S.Runs, F, A.Runs, A)) {
    return E;
  } else if (!A.IsHarmful) {
    setFigures(S, A.Runs.Samples, Own);
    A.IsHarmful = A.Runs.Samples.ratio(VerdictConfidence).Low > 1;
    if (Own.Reason.empty() && !showsGain(A.Runs.Samples, MinGain))
      Own.Reason = formatv("measured {0:f3} of the baseline ({1:f3} to "
                           "{2:f3}), not clearly a gain of {3:f1}%",
                           Own.Ratio, Own.Low, Own.High, MinGain * 100);
  }

  std::string Subject = IsIncumbent ? "it " : "the best candidate ";
  // The incumbent may be kept without a gain, so it is validated even then.
  bool MayBeKept = Own.Reason.empty() || (IsIncumbent && !A.IsHarmful);
  if (MayBeKept && !S.Options.Validations.empty()) {
    std::string Before = Own.Reason;
    if (Error E = duel(*S.Validation, F, A.Validation, A))
      return E;
    if (Own.Reason != Before)
      Subject = "in validation, " + Subject;
  }
  Own.Improved = Own.Reason.empty();
  if (!Own.Improved)
    Own.Reason = Subject + Own.Reason;
  return A;
}

void Judge::noteSizes(const Finalist &F) {
  constexpr size_t MaxFunctions = 12;
  S.Seen.Bytes = {static_cast<double>(S.StockArtifact.Size),
                  static_cast<double>(F.Built.Size)};
  const Artifact &Before = S.Options.Measuring.Goal == Objective::IRSize
                               ? S.Reference.Built
                               : S.StockArtifact;
  S.Seen.Functions.clear();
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

Error Judge::keepBinary(const RealBuild &Build) {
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

Expected<const Finalist *> Judge::findWinner(ArrayRef<Trial> Trials) {
  if (Error E = rebuild(Trials))
    return E;
  if (Finalists.empty()) {
    V.Reason = S.Seen.Trials ? "no candidate beat the baseline"
                             : "no candidate was tried";
    return nullptr;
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
  Expected<Assessment> A = assess(F, /*IsIncumbent=*/false);
  if (!A)
    return A.takeError();
  S.Seen.Runs = std::move(A->Runs);
  S.Seen.Validation = std::move(A->Validation);
  if (!A->V.Improved) {
    V.Baseline = V.Tuned = A->V.Baseline;
    V.Reason = A->V.Reason;
    return nullptr;
  }
  V = A->V;
  noteSizes(F);
  return &F;
}

Expected<std::string> Judge::rebuildIncumbent(Finalist &Old, Trial &InProcess) {
  if (Error E = startIncumbentBuild(S, Old.Build))
    return toString(std::move(E));
  if (Error E = S.finishBuilds({&Old.Build}))
    return E;
  if (Expected<std::string> Objection = vet(Old);
      !Objection || !Objection->empty())
    return Objection;
  Expected<BuildResult> Whole =
      completeArtifact(S, *S.Options.Existing.Parsed, Old.Built);
  if (!Whole)
    return Whole.takeError();
  InProcess.Result = {*Whole};
  Old.Source = &InProcess;
  return Whole->How == Fault::None
             ? findBreach(Whole->Built, describeEvaluation(S))
             : Whole->Detail;
}

Expected<bool> Judge::beats(const Finalist &New, const Finalist &Old) {
  // Resuming must end with the model that training in one go does.
  bool WinsTies = continuesTraining(Result.Trained, *S.Options.Existing.Parsed);
  if (isStatic(S.Options.Measuring.Goal))
    return sizesOf(New).Size < sizesOf(Old).Size + WinsTies;
  if (New.Built.Code == Old.Built.Code)
    return WinsTies;
  auto Results =
      S.Runs->race(Old.Build.binary(), {New.Build.binary()}, {Laps}, Rng);
  if (!Results)
    return Results.takeError();
  const RaceResult &R = Results->front();
  if (R.How != Fault::None)
    return false;
  if (S.Runs->isNoisy())
    return showsGain(R.Laps, MinGain);
  double Ratio = R.Laps.ratio(VerdictConfidence).Value;
  return Ratio < 1 || (Ratio == 1 && WinsTies);
}

Error Judge::judgeIncumbent(const Finalist *Winner) {
  std::string &Why = Result.WhyFate;
  if (Why = whyIncumbentIsOut(S.Options); !Why.empty())
    return Error::success();
  const Model &Existing = *S.Options.Existing.Parsed;
  if (Why = findMisfit(S, Existing); !Why.empty())
    return Error::success();
  if (Winner && haveEqualPlans(Result.Trained, Existing)) {
    Result.Fate = IncumbentFate::Replaced;
    Why = "the new one has the same plan";
    return Error::success();
  }

  S.begin("measuring the existing model", [] { return false; });
  Finalist Old;
  Trial InProcess;
  if (Error E = rebuildIncumbent(Old, InProcess).moveInto(Why);
      E || !Why.empty())
    return E;
  Laps = lapsWithin(S, std::min(racingSeconds(S), S.secondsLeft() - 0.2) /
                           (Winner ? 2 : 1));
  Expected<Assessment> A = assess(Old, /*IsIncumbent=*/true);
  if (!A)
    return A.takeError();
  // A minimum gain that the user asks for is a constraint like the others.
  double BestCost = displayed(S, {A->V.Ratio, A->V.Low, A->V.High}).Low;
  if (A->IsHarmful || (S.Options.MinGain && BestCost >= 1 - MinGain)) {
    Why = A->V.Reason;
    return Error::success();
  }
  Expected<bool> IsBeaten = Winner ? beats(*Winner, Old) : false;
  if (!IsBeaten)
    return IsBeaten.takeError();
  if (*IsBeaten) {
    Why = formatv("it measured {0:f3} of the baseline", A->V.Ratio);
    // To be beaten on one program says nothing of its worth for another.
    if (json::Object Before = Existing.Provenance;
        toText(Before["inputs"]) == toText(Result.Trained.Provenance["inputs"]))
      Result.Fate = IncumbentFate::Replaced;
    return Error::success();
  }

  Result.Fate = IncumbentFate::Kept;
  Why = Winner ? formatv("the best candidate, at {0:f3} of the baseline, is "
                         "not {1}better",
                         V.Ratio, S.Runs->isNoisy() ? "clearly " : "")
                     .str()
               : V.Reason;
  Result.Trained = Existing;
  Result.Trained.Outcome = A->V;
  S.Seen.Runs = std::move(A->Runs);
  S.Seen.Validation = std::move(A->Validation);
  noteSizes(Old);
  reportDrift(S, Existing);
  return keepBinary(Old.Build);
}

Error Judge::run(ArrayRef<Trial> Trials) {
  S.begin("measuring the winner", [] { return false; });
  const Finalist *Winner = nullptr;
  if (Error E = findWinner(Trials).moveInto(Winner))
    return E;
  Model Planned = S.modelWith(Winner ? Winner->Source->Candidate
                                     : Plan{{S.vocabulary().reference(), {}}});
  Result.Trained.Verified = std::move(Planned.Verified);
  Result.Trained.Sources = std::move(Planned.Sources);
  Result.Trained.Outcome = V;
  if (Error E = judgeIncumbent(Winner); E || Result.Fate == IncumbentFate::Kept)
    return E;
  return keepBinary(Winner ? Winner->Build : S.Stock);
}

Error poset::judge(Session &S, ArrayRef<Trial> Finalists, TrainResult &Result) {
  return Judge(S, Result).run(Finalists);
}
