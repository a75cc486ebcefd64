//===- Check.cpp - Measure an existing model again ------------------------===//

#include "Poset/Model/Describe.h"
#include "Poset/Pipeline/Drift.h"
#include "Poset/Program/PromiseCheck.h"
#include "Session.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

void poset::reportDrift(Session &S, const Model &M) {
  StringSet<> Hashes;
  std::map<FunctionKey, Point> Stale =
      M.Verified.value_or(Plan()).Compile.Functions;
  size_t Overrides = Stale.size();
  for (const FunctionInfo &F : S.Functions) {
    Hashes.insert(F.Hash);
    Stale.erase(F.Key);
  }
  Drift Found;
  for (const SourceFile &Source : M.Sources)
    Found.count(Source, Hashes);
  if (Found.Changed)
    S.warn(
        formatv("{0} of the {1} that the model was trained on no longer match",
                Found.Changed, counted(Found.Total, "function")));
  if (!Stale.empty())
    S.warn(formatv("the program no longer has {0} of the {1} that the model "
                   "gives their own ordering",
                   Stale.size(), counted(Overrides, "function")));
}

/// Compares \p Built with the baseline if the objective is a size, and with the
/// constraints.
static Error checkSizes(Session &S, const Model &M, const Artifact &Built,
                        CheckResult &Result) {
  Expected<BuildResult> Whole = completeArtifact(S, M, Built);
  if (!Whole)
    return Whole.takeError();
  if (Whole->How != Fault::None)
    return createStringError(Whole->Detail);
  std::string &Reason = Result.Figures.Reason;
  if (isStatic(S.Options.Measuring.Goal))
    setFigures(Whole->Built.Size, Result.Figures);
  if (Result.Figures.Ratio > 1 + S.minGain())
    Reason = "it is larger than the baseline";
  if (S.Options.Keep.needWholeBuilds())
    if (std::string Breach = findBreach(Whole->Built, describeEvaluation(S));
        !Breach.empty())
      Reason = "it is over a limit: " + Breach;
  if (!Reason.empty())
    Result.Is = CheckResult::Worse;
  return Error::success();
}

static Error compareRuns(Session &S, const Harness &Runs,
                         const RealBuild &Tuned, unsigned Laps,
                         CheckResult &Result) {
  if (Runs.workloads().empty() || Result.Is == CheckResult::Wrong)
    return Error::success();
  Random Rng(S.Options.Seed);
  auto Results = Runs.race(S.Stock.binary(), {Tuned.binary()}, {Laps}, Rng);
  if (!Results)
    return Results.takeError();
  const RaceResult &R = Results->front();
  if (R.How != Fault::None) {
    Result.Is = CheckResult::Wrong;
    Result.Figures.Reason = R.Detail;
    return Error::success();
  }
  if (isStatic(S.Options.Measuring.Goal))
    return Error::success();
  if (&Runs == S.Runs.get())
    setFigures(S, R.Laps, Result.Figures);
  // A check that runs on every commit must seldom fail by chance.
  if (std::optional<size_t> Worse =
          findRegression(R.Laps, S.minGain(), VerdictConfidence)) {
    Result.Is = CheckResult::Worse;
    Result.Figures.Reason =
        formatv("on '{0}' it comes to {1:f3} of the baseline",
                Runs.workloads()[*Worse].Run,
                S.displayed(R.Laps.ratio(VerdictConfidence, Worse).Value));
  }
  return Error::success();
}

Expected<CheckResult> poset::check(const Model &M, StringRef Path,
                                   const TrainOptions &Options,
                                   TrainObserver &Observer) {
  Expected<Project> Commands = describeProject(Options, M.Level);
  if (!Commands)
    return Commands.takeError();
  Session S(Options, Observer, std::move(*Commands));
  if (Error E = prepareBaseline(S, {nullptr, &M}))
    return E;
  if (S.Captured.Level != M.Level)
    return createStringError("the model is for -" + M.Level +
                             ", but the flags ask for -" + S.Captured.Level);
  reportDrift(S, M);

  S.begin("measuring the model", [] { return false; });
  CheckResult Result{CheckResult::Fine, baselineVerdict(S)};
  RealBuild Tuned;
  if (Error E = S.startTunedBuild(Tuned, Path))
    return E;
  if (Error E = S.finishBuilds({&Tuned}))
    return E;
  if (std::optional<std::string> Failure = Tuned.failure()) {
    Result.Is = CheckResult::Wrong;
    Result.Figures.Reason = "it does not build: " + *Failure;
    return Result;
  }
  Expected<BuildResult> Inspected = S.inspect(Tuned);
  if (!Inspected)
    return Inspected.takeError();
  if (Inspected->How != Fault::None)
    return createStringError(Inspected->Detail);
  if (Error E =
          findBrokenPromise(S.Captured, S.Stock.Directory, Tuned.Directory)
              .moveInto(Result.Figures.Reason))
    return E;
  if (!Result.Figures.Reason.empty()) {
    Result.Is = CheckResult::Wrong;
    return Result;
  }

  if (Error E = checkSizes(S, M, Inspected->Built, Result))
    return E;
  if (Inspected->Built.Code == S.StockArtifact.Code)
    return Result;
  unsigned Laps = lapsWithin(S, std::min(racingSeconds(S), S.secondsLeft()));
  for (const Harness *Runs : {S.Runs.get(), S.Validation.get()})
    if (Error E = compareRuns(S, *Runs, Tuned, Laps, Result))
      return E;
  return Result;
}
