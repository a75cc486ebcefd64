//===- Verifier.cpp - Measure the winner afresh ---------------------------===//

#include "Poset/Train/Verifier.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

static EvaluatorOptions runOnceAndKeep(EvaluatorOptions Checks) {
  Checks.Repetitions = 0;
  Checks.KeepsBinaries = true;
  return Checks;
}

Verifier::Verifier(Builder &External, const Harness &Runs,
                   const Harness &Validation, VerifierOptions TheOptions,
                   Budget &Time, TrainObserver &Observer)
    : Runs(Runs), Validation(Validation), Measuring(Runs.calibration().Options),
      Options(std::move(TheOptions)),
      Checker(External, Runs, runOnceAndKeep(Options.Checks)), Time(Time),
      Observer(Observer), Rng(Options.Seed, ~0U) {}

/// The geometric mean over workloads of the median over repetitions.
static double typicalCost(ArrayRef<Costs> Repetitions) {
  size_t NumWorkloads = Repetitions.front().size();
  if (NumWorkloads == 1)
    return median(costsOf(Repetitions, 0));
  double Sum = 0;
  for (size_t I = 0; I != NumWorkloads; ++I)
    Sum += std::log(median(costsOf(Repetitions, I)));
  return std::exp(Sum / static_cast<double>(NumWorkloads));
}

Verdict Verifier::baselineVerdict() const {
  Verdict V;
  V.Objective = nameOf(Measuring.Goal);
  V.Maximize = Measuring.Maximize;
  V.Checked = !Runs.workloads().empty() || !Validation.workloads().empty();
  V.Tuned = V.Baseline =
      isStatic(Measuring.Goal)
          ? static_cast<double>(Options.Counted.Size)
          : Measuring.displayed(typicalCost(Runs.typicalCosts()));
  return V;
}

void Verifier::setFigures(const Finalist &F, Verdict &V) const {
  V.Tuned = static_cast<double>(F.Counted.Size);
  V.Ratio = V.Low = V.High = V.Tuned / V.Baseline;
}

void Verifier::setFigures(const Pairs &Samples, Verdict &V) const {
  Estimate Ratio = Measuring.displayed(Samples.ratio(VerdictConfidence));
  V.Baseline = Measuring.displayed(typicalCost(Samples.Baseline));
  V.Ratio = Ratio.Value;
  V.Low = Ratio.Low;
  V.High = Ratio.High;
  // Two medians taken apart would not cancel the drift that the pairs do.
  V.Tuned = Runs.isNoisy()
                ? V.Baseline * V.Ratio
                : Measuring.displayed(typicalCost(Samples.Challenger));
}

std::string Verifier::objectionTo(const Measurement &M) const {
  if (M.failedToBuild())
    return "it does not build: " + M.Detail;
  if (M.Built.CodeHash == Checker.baseline().Built.CodeHash &&
      Measuring.Goal != Objective::IRSize)
    return "its machine code is the baseline's";
  return M.Detail;
}

Expected<std::string> Verifier::vet(const BuildResult &Build) {
  Expected<Measurement> M = Checker.evaluateBuilt(Build, Rng);
  if (!M)
    return M.takeError();
  return objectionTo(*M);
}

Expected<size_t> Verifier::pick(ArrayRef<Finalist> Finalists, double Seconds) {
  if (Finalists.size() == 1)
    return 0;
  std::vector<std::string> Binaries;
  for (const Finalist &F : Finalists)
    Binaries.push_back(F.Build.binary());
  double Each = Runs.secondsPerRun() * static_cast<double>(Binaries.size() + 1);
  double Repetitions =
      std::clamp(Seconds / Each, 2.0, Budget::MaxRepetitions / 3);
  auto Results = Runs.race(Checker.baseline().binary(), Binaries,
                           {static_cast<unsigned>(Repetitions)}, Rng);
  if (!Results)
    return Results.takeError();
  std::vector<double> Ratios;
  for (const RaceResult &R : *Results)
    Ratios.push_back(R.Status == Fault::None
                         ? R.Samples.ratio(VerdictConfidence).Value
                         : INFINITY);
  return min_element(Ratios) - Ratios.begin();
}

Expected<RaceResult> Verifier::duel(const Harness &On, const Finalist &F,
                                    double Seconds, Comparison &Into) {
  auto Results =
      On.race(Checker.baseline().binary(), F.Build.binary(),
              {On.isNoisy() ? Time.repetitionsWithin(Seconds) : 2}, Rng);
  if (!Results)
    return Results.takeError();
  for (const Workload &W : On.workloads())
    Into.Workloads.push_back(W.Run);
  // With a static objective the runs only check the output.
  if (isStatic(Measuring.Goal))
    Results->front().Samples = {};
  Into.Samples = Results->front().Samples;
  return Results->front();
}

void Verifier::findFault(const Harness &On, const RaceResult &R,
                         Assessment &A) const {
  double Tolerance = std::max(minGain(), Options.ToleratedLoss);
  if (R.Status != Fault::None) {
    A.Figures.Reason = "went wrong: " + R.Detail;
    A.IsHarmful = true;
  } else if (std::optional<size_t> Worse =
                 findRegression(R.Samples, Tolerance)) {
    A.Figures.Reason = formatv(
        "is worse on '{0}', at {1:f3} of the baseline",
        On.workloads()[*Worse].Run,
        Measuring.displayed(R.Samples.ratio(VerdictConfidence, Worse).Value));
    A.IsHarmful =
        findRegression(R.Samples, Tolerance, VerdictConfidence).has_value();
  }
}

Expected<std::string> Verifier::checkSlowdown(const Finalist &F, bool IsLenient,
                                              Verdict &V) {
  if (!Options.Timing)
    return "";
  auto Results = Options.Timing->race(
      Checker.baseline().binary(), F.Build.binary(),
      {Options.Timing->isNoisy() ? SlowdownRepetitions : 2}, Rng);
  if (!Results)
    return Results.takeError();
  if (Results->front().Status != Fault::None)
    return "went wrong: " + Results->front().Detail;
  Estimate Ratio = Results->front().Samples.ratio(VerdictConfidence);
  V.Slowdown = Ratio.Value;
  if ((IsLenient ? Ratio.Low : Ratio.Value) <= Options.MaxSlowdown)
    return "";
  return formatv("is {0:f1}% slower than the baseline, which is over "
                 "--max-slowdown",
                 100 * (Ratio.Value - 1))
      .str();
}

Expected<Assessment> Verifier::assess(const Finalist &F, double Seconds,
                                      bool IsIncumbent) {
  Assessment A{baselineVerdict()};
  Verdict &V = A.Figures;
  if (isStatic(Measuring.Goal)) {
    setFigures(F, V);
    A.IsHarmful = V.Ratio > 1;
    if (V.Ratio >= 1 - minGain())
      V.Reason = formatv(
          "came to {0:f4} of the baseline, short of the minimum gain", V.Ratio);
    else if (Error E = checkSlowdown(F, IsIncumbent, V).moveInto(V.Reason))
      return E;
    else
      A.IsHarmful = !V.Reason.empty();
  } else if (Expected<RaceResult> R = duel(Runs, F, Seconds, A.Runs); !R) {
    return R.takeError();
  } else if (findFault(Runs, *R, A); !A.IsHarmful) {
    setFigures(R->Samples, V);
    A.IsHarmful = R->Samples.ratio(VerdictConfidence).Low > 1;
    if (V.Reason.empty() && !showsGain(R->Samples, minGain()))
      V.Reason = formatv("measured {0:f3} of the baseline ({1:f3} to {2:f3}), "
                         "not clearly a gain of {3:f1}%",
                         V.Ratio, V.Low, V.High, minGain() * 100);
  }

  std::string Subject = IsIncumbent ? "it " : "the best candidate ";
  if ((V.Reason.empty() || (IsIncumbent && !A.IsHarmful)) &&
      !Validation.workloads().empty()) {
    std::string Before = V.Reason;
    Expected<RaceResult> R = duel(Validation, F, Seconds, A.Validation);
    if (!R)
      return R.takeError();
    findFault(Validation, *R, A);
    if (V.Reason != Before)
      Subject = "in validation, " + Subject;
  }
  V.Improved = V.Reason.empty();
  if (!V.Improved)
    V.Reason = Subject + V.Reason;
  return A;
}

Expected<std::optional<Finalist>>
Verifier::judge(ArrayRef<Trial> Trials, Verdict &Outcome, Evidence &Seen) {
  Time.begin("measuring the winner");
  Outcome = baselineVerdict();
  std::vector<Plan> Plans;
  append_range(Plans, map_range(Trials, std::mem_fn(&Trial::Candidate)));
  Expected<std::vector<Trial>> Rebuilt =
      Checker.evaluate(std::move(Plans), Rng);
  if (!Rebuilt)
    return Rebuilt.takeError();
  std::vector<Finalist> Finalists;
  std::vector<const Measurement *> AsSearched;
  for (auto [Old, New] : zip(Trials, *Rebuilt)) {
    if (std::string Objection = objectionTo(New.Result); !Objection.empty()) {
      Observer.warning("rejected a finalist that " + Options.Compiler +
                       " rebuilt: " + Objection);
      continue;
    }
    Finalists.push_back(
        {Old.Candidate, New.Result,
         (Measuring.Goal == Objective::IRSize ? Old : New).Result.Built});
    AsSearched.push_back(&Old.Result);
  }
  if (Finalists.empty()) {
    Outcome.Reason = Seen.Trials ? "no candidate beat the baseline"
                                 : "no candidate was tried";
    return std::nullopt;
  }

  double Seconds = std::min(Time.secondsToRace(), Time.secondsLeft() - 0.2),
         Deadline = Time.elapsed() + Seconds;
  Expected<size_t> Best = pick(Finalists, Seconds / 3);
  if (!Best)
    return Best.takeError();
  const Finalist &F = Finalists[*Best];
  if (const Measurement &Old = *AsSearched[*Best];
      !Old.Focused && !Old.Built.CodeHash.empty())
    Seen.CodeMatches = F.Build.Built.CodeHash == Old.Built.CodeHash;
  if (!Seen.CodeMatches.value_or(true))
    Observer.warning("clang and the plugin made other machine code than the "
                     "search did; the verdict is about clang's");
  Expected<Assessment> A =
      assess(F, Deadline - Time.elapsed(), /*IsIncumbent=*/false);
  if (!A)
    return A.takeError();
  Seen.Runs = std::move(A->Runs);
  Seen.Validation = std::move(A->Validation);
  if (A->Figures.Improved) {
    Outcome = A->Figures;
    return F;
  }
  Outcome.Baseline = Outcome.Tuned = A->Figures.Baseline;
  Outcome.Reason = A->Figures.Reason;
  return std::nullopt;
}

Expected<bool> Verifier::beats(const Finalist &New, const Finalist &Old,
                               double Seconds, bool WinsTies) {
  if (isStatic(Measuring.Goal))
    return New.Counted.Size < Old.Counted.Size + WinsTies;
  if (New.Build.Built.CodeHash == Old.Build.Built.CodeHash)
    return WinsTies;
  auto Results = Runs.race(Old.Build.binary(), New.Build.binary(),
                           {Time.repetitionsWithin(Seconds)}, Rng);
  if (!Results)
    return Results.takeError();
  const RaceResult &R = Results->front();
  if (R.Status != Fault::None)
    return false;
  if (Runs.isNoisy())
    return showsGain(R.Samples, minGain());
  double Ratio = R.Samples.ratio(VerdictConfidence).Value;
  return Ratio < 1 || (Ratio == 1 && WinsTies);
}

Expected<CheckResult> Verifier::check(const Finalist &F) {
  CheckResult Result{CheckResult::Fine, baselineVerdict()};
  Verdict &V = Result.Figures;
  auto Conclude = [&](CheckResult::Status Is, std::string Reason) {
    Result.Is = Is;
    V.Reason = std::move(Reason);
    return Result;
  };
  if (!F.Build.succeeded())
    return Conclude(CheckResult::Wrong, objectionTo({F.Build}));
  if (isStatic(Measuring.Goal))
    setFigures(F, V);
  if (V.Ratio > 1 + minGain())
    Conclude(CheckResult::Worse, "it is larger than the baseline");
  if (F.Build.Built.CodeHash == Checker.baseline().Built.CodeHash)
    return Result;

  Expected<std::string> TooSlow = checkSlowdown(F, /*IsLenient=*/true, V);
  if (!TooSlow)
    return TooSlow.takeError();
  if (!TooSlow->empty())
    Conclude(CheckResult::Worse, "it " + *TooSlow);

  double Seconds = std::min(Time.secondsToRace(), Time.secondsLeft());
  for (const Harness *On : {&Runs, &Validation}) {
    if (On->workloads().empty())
      continue;
    Comparison Unused;
    Expected<RaceResult> R = duel(*On, F, Seconds, Unused);
    if (!R)
      return R.takeError();
    if (R->Status != Fault::None)
      return Conclude(CheckResult::Wrong, R->Detail);
    if (On == &Runs && !isStatic(Measuring.Goal))
      setFigures(R->Samples, V);
    // A check that runs on every commit must seldom fail by chance.
    if (std::optional<size_t> Worse =
            findRegression(R->Samples, minGain(), VerdictConfidence))
      Conclude(CheckResult::Worse,
               formatv("on '{0}' it comes to {1:f3} of the baseline",
                       On->workloads()[*Worse].Run,
                       Measuring.displayed(
                           R->Samples.ratio(VerdictConfidence, Worse).Value)));
  }
  return Result;
}
