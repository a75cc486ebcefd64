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

/// A switch of the linker's leaves the objects as they are.
static bool isSameBuild(const BuildResult &A, const BuildResult &B) {
  return A.Built.CodeHash == B.Built.CodeHash && A.Built.Size == B.Built.Size;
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
  V.Checked = Runs.comparesOutput() || Validation.comparesOutput();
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
  V.Layouts = Samples.numLayouts();
  // Two medians taken apart would not cancel the drift that the pairs do.
  V.Tuned = Runs.isNoisy()
                ? V.Baseline * V.Ratio
                : Measuring.displayed(typicalCost(Samples.Challenger));
}

std::string Verifier::objectionTo(const Measurement &M) const {
  if (M.failedToBuild())
    return "it does not build: " + M.Detail;
  if (isSameBuild(M, Checker.baseline()) && Measuring.Goal != Objective::IRSize)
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
  double Repetitions = std::clamp<double>(
      Seconds / Each, Runs.repetitions(2, 1), Budget::MaxRepetitions / 3);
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

Expected<RaceResult> Verifier::race(const Harness &On, const BuildResult &Old,
                                    const BuildResult &New, double Seconds) {
  Command Olds{Old.binary()}, News{New.binary()};
  auto AddLayouts = [&](const BuildResult &Build, Command &Binaries) {
    Expected<Command> Others = Options.FindLayouts(Build);
    if (Others)
      append_range(Binaries, *Others);
    return Others.takeError();
  };
  if (Error E = On.isNoisy() ? AddLayouts(Old, Olds) : Error::success())
    return E;
  if (Error E = Olds.size() > 1 ? AddLayouts(New, News) : Error::success())
    return E;
  // The binaries that ship get a race of their own.
  constexpr double ShareForLayouts = 0.75;
  size_t Layouts = std::min(Olds.size(), News.size());
  unsigned Repetitions =
      isStatic(Measuring.Goal)
          ? 2
          : Time.repetitionsWithin(Seconds *
                                   (Layouts > 1 ? ShareForLayouts : 1));
  Layouts = std::min<size_t>(Layouts, Repetitions);
  Repetitions /= Layouts;

  RaceResult Whole;
  for (size_t I = 0; I != Layouts; ++I) {
    auto Results = On.race(Olds[I], News[I], {Repetitions}, Rng);
    if (!Results)
      return Results.takeError();
    RaceResult &R = Results->front();
    if (R.Status != Fault::None)
      return std::move(R);
    append_range(Whole.Samples.Baseline, R.Samples.Baseline);
    append_range(Whole.Samples.Challenger, R.Samples.Challenger);
  }
  Whole.Samples.PerLayout = Layouts > 1 ? Repetitions : 0;
  if (On.isNoisy() || isStatic(Measuring.Goal) ||
      (all_equal(Whole.Samples.Baseline) &&
       all_equal(Whole.Samples.Challenger)))
    return Whole;
  Observer.warning("the metric seemed exact, but varies between runs of one "
                   "binary; the search may have been misled");
  On.noteNoise();
  Time.noteNoise();
  return race(On, Old, New, std::min(Time.secondsToRace(), Time.secondsLeft()));
}

Expected<std::optional<Estimate>> Verifier::raceAsShipped(const Finalist &F,
                                                          const Pairs &Across) {
  if (!Across.PerLayout)
    return std::nullopt;
  auto Results = Runs.race(
      Checker.baseline().binary(), F.Build.binary(),
      {std::max<unsigned>(Runs.repetitions(5, 2), Across.Baseline.size() / 3)},
      Rng);
  if (!Results)
    return Results.takeError();
  if (Results->front().Status != Fault::None)
    return Estimate{INFINITY, INFINITY, INFINITY};
  return Results->front().Samples.ratio(VerdictConfidence);
}

Expected<RaceResult> Verifier::duel(const Harness &On, const Finalist &F,
                                    double Seconds, Comparison &Into) {
  Expected<RaceResult> R = race(On, Checker.baseline(), F.Build, Seconds);
  if (!R)
    return R;
  for (const Workload &W : On.workloads())
    Into.Workloads.push_back(W.name());
  // With a static objective the runs only check the output.
  if (isStatic(Measuring.Goal))
    R->Samples = {};
  Into.Samples = R->Samples;
  return R;
}

void Verifier::findFault(const Harness &On, const RaceResult &R,
                         Assessment &A) const {
  double Tolerance = minGain();
  if (R.Status != Fault::None) {
    A.Figures.Reason = "went wrong: " + R.Detail;
    A.IsHarmful = true;
  } else if (std::optional<size_t> Worse =
                 findRegression(R.Samples, Tolerance)) {
    A.Figures.Reason = formatv(
        "is worse on '{0}', at {1:f3} of the baseline",
        On.workloads()[*Worse].name(),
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

unsigned Verifier::fewRepetitions(double Seconds) const {
  return Runs.isNoisy() ? std::max(Runs.repetitions(5, 2),
                                   Time.repetitionsWithin(Seconds) / 4)
                        : 2;
}

Expected<double> Verifier::estimate(const BuildResult &Build, double Seconds) {
  if (isStatic(Measuring.Goal))
    return double(Build.Built.Size) / double(Options.Counted.Size);
  auto Results = Runs.race(Checker.baseline().binary(), Build.binary(),
                           {fewRepetitions(Seconds)}, Rng);
  if (!Results)
    return Results.takeError();
  return Results->front().cost();
}

Expected<std::string> Verifier::checkFirstVersions(const Finalist &F,
                                                   double Seconds, Verdict &V) {
  Expected<std::string> Plainer =
      Runs.workloads().empty() ? "" : Options.WithFirstVersions(F.Build);
  if (!Plainer || Plainer->empty())
    return Plainer;
  auto Results =
      Runs.race(F.Build.binary(), *Plainer, {fewRepetitions(Seconds)}, Rng);
  Expected<RunResult> Other =
      Results ? Validation.run(*Plainer) : Results.takeError();
  if (!Other)
    return Other.takeError();
  const RaceResult &R = Results->front();
  if (R.Status != Fault::None || Other->Status != Fault::None)
    return "without its second versions, " +
           (R.Status != Fault::None ? R.Detail : Other->Detail);
  V.VersionRatio =
      Measuring.displayed(1 / R.Samples.ratio(VerdictConfidence).Value);
  return "";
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
    std::optional<Estimate> Shipped;
    if (V.Reason.empty())
      if (Error E = raceAsShipped(F, R->Samples).moveInto(Shipped))
        return E;
    if (Shipped && Shipped->Value > 1) {
      V.Reason = formatv("measured {0:f3} over {1} layouts, but {2:f3} in the "
                         "one that would ship",
                         V.Ratio, R->Samples.numLayouts(),
                         Measuring.displayed(Shipped->Value));
      A.IsHarmful = Shipped->Low > 1;
    }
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
  if (V.Reason.empty() || (IsIncumbent && !A.IsHarmful)) {
    Expected<std::string> Trouble = checkFirstVersions(F, Seconds, V);
    if (!Trouble)
      return Trouble.takeError();
    A.IsHarmful = !Trouble->empty();
    if (A.IsHarmful)
      V.Reason = "went wrong: " + *Trouble;
  }
  V.Improved = V.Reason.empty();
  if (!V.Improved)
    V.Reason = Subject + V.Reason;
  return A;
}

Expected<std::optional<Finalist>>
Verifier::findWinner(ArrayRef<Trial> Trials, Verdict &Outcome, Evidence &Seen,
                     std::optional<Trial> &Harmful) {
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
    std::string Objection = objectionTo(New.Result);
    if (Objection.empty() && Options.MaxGrowth > 0 &&
        growthOf(New.Result.Built, Checker.baseline().Built) >
            Options.MaxGrowth)
      Objection = GrewTooMuch;
    if (!Objection.empty()) {
      Observer.warning("rejected a finalist that " + Options.Compiler +
                       " rebuilt: " + Objection);
      if (!Harmful && !New.Result.Built.Harms.empty())
        Harmful = New;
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
      !Old.Built.IsEstimate && !Old.Built.CodeHash.empty())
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

Expected<std::optional<Trial>> Verifier::judge(ArrayRef<Trial> Trials,
                                               std::optional<Finalist> &Winner,
                                               Verdict &Outcome,
                                               Evidence &Seen) {
  std::optional<Trial> Harmful;
  Verdict NewOutcome;
  Evidence NewSeen = Seen;
  Expected<std::optional<Finalist>> Found =
      findWinner(Trials, NewOutcome, NewSeen, Harmful);
  if (!Found)
    return Found.takeError();
  if (*Found || !Winner) {
    Winner = std::move(*Found);
    Outcome = std::move(NewOutcome);
    Seen = std::move(NewSeen);
  }
  return Harmful;
}

Expected<bool> Verifier::beats(const Finalist &New, const Finalist &Old,
                               double Seconds, bool WinsTies) {
  if (isStatic(Measuring.Goal))
    return New.Counted.Size < Old.Counted.Size + WinsTies;
  if (isSameBuild(New.Build, Old.Build))
    return WinsTies;
  Expected<RaceResult> R = race(Runs, Old.Build, New.Build, Seconds);
  if (!R)
    return R.takeError();
  if (R->Status != Fault::None)
    return false;
  if (Runs.isNoisy())
    return showsGain(R->Samples, minGain());
  double Ratio = R->Samples.ratio(VerdictConfidence).Value;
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
  if (isSameBuild(F.Build, Checker.baseline()))
    return Result;

  Expected<std::string> TooSlow = checkSlowdown(F, /*IsLenient=*/true, V);
  if (!TooSlow)
    return TooSlow.takeError();
  if (!TooSlow->empty())
    Conclude(CheckResult::Worse, "it " + *TooSlow);

  double Seconds = std::min(Time.secondsToRace(), Time.secondsLeft());
  Expected<std::string> Trouble = checkFirstVersions(F, Seconds, V);
  if (!Trouble)
    return Trouble.takeError();
  if (!Trouble->empty())
    return Conclude(CheckResult::Wrong, *Trouble);
  for (const Harness *On : {&Runs, &Validation}) {
    if (On->workloads().empty())
      continue;
    Comparison Unused;
    Expected<RaceResult> R = duel(*On, F, Seconds, Unused);
    if (!R)
      return R.takeError();
    if (R->Status != Fault::None)
      return Conclude(CheckResult::Wrong, R->Detail);
    if (On == &Runs && !isStatic(Measuring.Goal)) {
      setFigures(R->Samples, V);
      std::optional<Estimate> Shipped;
      if (Error E = raceAsShipped(F, R->Samples).moveInto(Shipped))
        return E;
      if (Shipped && Shipped->Low > 1 + minGain())
        Conclude(
            CheckResult::Worse,
            formatv(
                "in the layout that ships, it comes to {0:f3} of the baseline",
                Measuring.displayed(Shipped->Value)));
    }
    // A check that runs on every commit must seldom fail by chance.
    if (std::optional<size_t> Worse =
            findRegression(R->Samples, minGain(), VerdictConfidence))
      Conclude(CheckResult::Worse,
               formatv("on '{0}' it comes to {1:f3} of the baseline",
                       On->workloads()[*Worse].name(),
                       Measuring.displayed(
                           R->Samples.ratio(VerdictConfidence, Worse).Value)));
  }
  return Result;
}
