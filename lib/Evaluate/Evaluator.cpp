//===- Evaluator.cpp - Candidates in, trials out --------------------------===//

#include "Poset/Evaluate/Evaluator.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Run/Profiler.h"

using namespace llvm;
using namespace poset;

Evaluator::Evaluator(Builder &Maker, const Harness &Runs,
                     EvaluatorOptions TheOptions)
    : Maker(Maker), Runs(Runs), Options(std::move(TheOptions)),
      Filter(0, Options.SmallerInputs.size()) {
  record({Options.Baseline});
}

/// Gives \p To what running \p From showed.
static void copyBehaviour(const Measurement &From, Measurement &To,
                          Objective Goal) {
  To.Status = From.Status;
  To.Detail = From.Detail;
  // Different IR can give the same machine code.
  if (isStatic(Goal))
    return;
  To.Ratio = From.Ratio;
  To.NumPairs = From.NumPairs;
  To.SizePenalty = From.SizePenalty;
  To.Samples = From.Samples;
}

void Evaluator::record(const Measurement &M) {
  if (M.succeeded())
    BestRatio = std::min(BestRatio, M.Ratio * M.SizePenalty);
  if (!Options.SharesByCode || M.Status == Fault::Cancelled)
    return;
  if (auto [It, IsNew] = Known.try_emplace(M.Built.CodeHash); IsNew)
    copyBehaviour(M, It->second, Options.Goal);
}

void Evaluator::remember(const Measurement &Result) {
  if (Result.succeeded())
    Filter.remember(Result.Ratio * Result.SizePenalty);
  if (!Result.Built.CodeHash.empty() && Result.Status != Fault::OverLimit)
    record(Result);
}

double poset::growthOf(const Artifact &Built, const Artifact &Base) {
  return (double(Built.OwnBytes) - double(Base.OwnBytes)) / double(Base.Size);
}

std::string poset::findBreach(const Artifact &Built,
                              const EvaluatorOptions &Options) {
  const Artifact &Baseline = Options.Baseline.Built;
  if (Options.MaxSize && Built.OwnBytes > Options.MaxSize)
    return "its size is " + std::to_string(Built.OwnBytes);
  // One with parts is still worth timing, for the sake of each.
  if (Options.MaxGrowth > 0 && Built.Parts.empty() &&
      growthOf(Built, Baseline) > Options.MaxGrowth)
    return GrewTooMuch.str();
  for (const auto &[Name, Size] : Built.LargeFrames)
    if (auto It = Baseline.LargeFrames.find(Name);
        It == Baseline.LargeFrames.end() || Size > It->second)
      return "the stack frame of '" + Name + "' grew to " +
             std::to_string(Size);
  // Where the baseline is over a budget too, a step towards it is no breach,
  // and a search for size is on its way there in any case.
  for (const MemoryRegion &R : Options.Regions) {
    uint64_t Before = R.bytesUsedBy(Baseline.Sections, Baseline.Overflowed),
             Used = R.bytesUsedBy(Built.Sections, Built.Overflowed);
    if (Used > std::max(R.Budget, Before) &&
        !(Before > R.Budget && isStatic(Options.Goal)))
      return "its use of " + R.Name + " grew to " + std::to_string(Used);
  }
  if (Options.MaxStack &&
      Built.StackBytes > std::max(Options.MaxStack, Baseline.StackBytes))
    return "its deepest chain of calls grew to " +
           std::to_string(Built.StackBytes) + " bytes of stack";
  if (!Built.Harms.empty())
    return Built.Harms.front().What;
  for (const std::string &Symbol : Built.Imports)
    if (!is_contained(Baseline.Imports, Symbol) && !savesRegisters(Symbol))
      return "it is freestanding, and calls '" + Symbol + "'";
  return Built.WatchedCode == Baseline.WatchedCode
             ? ""
             : "an excluded function changed";
}

double Evaluator::sizePenalty(const Artifact &Built) const {
  // Padding hides small gains until they add up. So between images of one size,
  // the search prefers the one with fewer bytes of the program's own.
  constexpr double WorthInImageBytes = 1e-4;
  auto ExcessStack = [&](const Artifact &Own) {
    return Options.WantedStack
               ? double(std::max(Own.StackBytes, Options.WantedStack))
               : 0;
  };
  if (const Artifact &Base = Options.Baseline.Built;
      Options.Goal == Objective::Size && Base.Size != Base.OwnBytes)
    return 1 +
           (WorthInImageBytes *
                (double(Built.OwnBytes) - double(Base.OwnBytes)) +
            BytesPerExcessStack * (ExcessStack(Built) - ExcessStack(Base))) /
               double(Base.Size);

  constexpr double Prohibitive = 1e3;
  if (double Growth = growthOf(Built, Options.Baseline.Built);
      Options.MaxGrowth > 0)
    return Growth > Options.MaxGrowth
               ? Prohibitive
               : 1 + TimePerGrowth * std::max(0.0, Growth);

  // Speed is easily bought with code, which then slows the search and every one
  // of the user's builds. Size stands in for compile time, as it has no noise.
  constexpr double Tolerated = 1.1, PerDoubling = 1.06;
  // Many passes take more than linear time in the size of a function.
  constexpr double TimePerSize = 1.5;
  double Growth = static_cast<double>(Built.OwnBytes) /
                      static_cast<double>(Options.Baseline.Built.OwnBytes) -
                  1;
  double Excess = (1 + Options.BackendShare * TimePerSize * Growth) / Tolerated;
  return isTimed(Options.Goal) && Excess > 1
             ? std::pow(PerDoubling, std::log2(Excess))
             : 1;
}

double Evaluator::buildSeconds() const {
  if (Options.BuildSeconds > 0)
    return Options.BuildSeconds;
  // With an exact objective, only a real hang may make the clock matter.
  return Runs.isNoisy()
             ? 2 + 3 * std::min(Options.Baseline.Seconds, TypicalSeconds)
             : 20 + 3 * Options.Baseline.Seconds;
}

static bool isSampled(const Measurement &M, Objective Goal) {
  return isTimed(Goal) && !M.Built.Parts.empty();
}

void Evaluator::Batch::add(Measurement &M) {
  const EvaluatorOptions &Options = Owner.Options;
  // A size that is only estimated has no binary, and no ratio to the baseline.
  bool IsEstimate = M.Built.IsEstimate;
  if (IsEstimate && isStatic(Options.Goal))
    return;
  if (M.succeeded() && Options.Constrained && !IsEstimate) {
    M.Detail = findBreach(M.Built, Options);
    M.Status = M.Detail.empty() ? Fault::None : Fault::OverLimit;
  }
  if (!M.succeeded())
    return;
  M.SizePenalty = IsEstimate ? 1 : Owner.sizePenalty(M.Built);
  if (isStatic(Options.Goal))
    M.Ratio = static_cast<double>(M.Built.Size) /
              static_cast<double>(Options.Baseline.Built.Size);
  auto IsTwin = [&](const Measurement *Other) {
    return Other->Built.CodeHash == M.Built.CodeHash;
  };
  // Each run that is sampled makes the times of its functions surer.
  if (Options.SharesByCode && !isSampled(M, Options.Goal) &&
      (Owner.Known.count(M.Built.CodeHash) || any_of(Waiting, IsTwin)))
    Duplicates.push_back(&M);
  else if (!Runs.workloads().empty())
    Waiting.push_back(&M);
}

Evaluator::Race Evaluator::Batch::start(const Harness &On, RaceRules Rules,
                                        unsigned RematchRepetitions) {
  // Starting a process varies by this much, however little it does.
  constexpr double SlackSeconds = 0.02;
  const EvaluatorOptions &Options = Owner.Options;
  Race Next{&On, {}, std::move(Rules)};
  Next.Rules.RematchRepetitions = RematchRepetitions;
  for (const Measurement *M : Racing) {
    Next.Binaries.push_back(M->binary());
    Next.Rules.SizePenalties.push_back(M->SizePenalty);
  }
  // An exact cost is known from one run. Two pairs give it an exact interval.
  if (!On.isNoisy())
    Next.Rules = {Options.BaselineIsTuned ? 2U : 0U};
  else if (Options.Repetitions)
    Next.Rules = {*Options.Repetitions};
  if (any_of(Racing, [&](const Measurement *M) {
        return isSampled(*M, Options.Goal);
      })) {
    constexpr double WantedSamples = 3000;
    Next.Rules.Sampled = true;
    Next.Rules.MinRepetitions = unsigned(std::ceil(
        WantedSamples * Profiler::PeriodSeconds / On.secondsPerRun()));
  }
  Next.Rules.GraceSeconds = Options.GraceSeconds;
  if (On.isNoisy() && std::isfinite(Options.TimeoutFactor))
    Next.Rules.MaxSeconds =
        SlackSeconds +
        Options.TimeoutFactor *
            Owner.Fastest.try_emplace(&On, On.secondsPerRun()).first->second;
  return Next;
}

std::optional<Evaluator::Race> Evaluator::Batch::nextRace() {
  // Long runs are quiet, and dear. So are those at the full size.
  auto Contest = [&](const Harness &On, double ToBeat) {
    // The search times a lucky part again by itself.
    bool AreParts = all_of(
        Racing, [](const Measurement *M) { return M->Built.IsEstimate; });
    return start(On, {On.repetitions(8, 1), ToBeat},
                 AreParts ? 0 : On.repetitions(16, 2));
  };
  SmallInputFilter &Filter = Owner.Filter;
  Confirming.reset();
  IsFiltering = false;
  IsTiming = !Untimed.empty();
  if (IsTiming) {
    Racing = std::exchange(Untimed, {});
    const Harness &On = *Owner.Options.Timing;
    Race Next = start(On, {}, 0);
    Next.Rules = {On.isNoisy() ? On.repetitions(8, 3) : 2};
    return Next;
  }
  if (!Waiting.empty()) {
    // Builds end in any order, which must not matter.
    Racing = std::exchange(Waiting, {});
    sort(Racing, [](const Measurement *A, const Measurement *B) {
      return std::tie(A->Built.CodeHash, A) < std::tie(B->Built.CodeHash, B);
    });
    IsFiltering = Filter.isActive();
    return IsFiltering
               ? Contest(*Owner.Options.SmallerInputs[Filter.sizeIndex()],
                         Filter.bar())
               : Contest(Runs, Owner.BestRatio);
  }

  // The best goes first, so that the others have its figures to beat.
  while (!Filtered.empty()) {
    auto [Standing, M] = *Filtered.begin();
    Filtered.erase(Filtered.begin());
    if (Filter.wantsConfirmation(Standing)) {
      Confirming = Standing;
      Racing = {M};
      return start(Runs, {Runs.repetitions(3, 2), Owner.BestRatio}, 0);
    }
    if (M->succeeded())
      M->Ratio = Filter.predict(Standing) / M->SizePenalty;
    M->NumPairs = 0;
    Owner.record(*M);
  }

  for (Measurement *M : std::exchange(Duplicates, {})) {
    if (auto It = Owner.Known.find(M->Built.CodeHash); It != Owner.Known.end())
      copyBehaviour(It->second, *M, Owner.Options.Goal);
    else
      M->Status = Fault::Cancelled;
  }
  return std::nullopt;
}

void Evaluator::Batch::acceptTiming(Measurement &M, const RaceResult &R) {
  // The verdict times the winner afresh, and it should pass then too.
  constexpr double Confidence = 0.8;
  M.Status = R.Status;
  M.Detail = R.Detail;
  if (M.succeeded())
    M.Slowdown = R.Samples.ratio(Confidence).High;
  if (M.Slowdown > Owner.Options.MaxSlowdown) {
    M.Status = Fault::OverLimit;
    M.Detail = "it is too slow";
  }
  Owner.record(M);
}

/// Divides the ratio of \p R among \p Parts.
static void attributeTime(const RaceResult &R, MutableArrayRef<Part> Parts) {
  // Those of a smaller input come first, and all candidates have them.
  if (!R.NumSamples || Parts.empty() || Parts.front().Error > 0)
    return;
  constexpr double OneSigma = 0.68, MinError = 0.005, MaxError = 0.05;
  Estimate Ratio = R.Samples.ratio(OneSigma);
  double WholeError =
      std::clamp(std::log(Ratio.High / Ratio.Low) / 2, MinError, MaxError);
  double Total = 0;
  for (double Share : make_second_range(R.Shares))
    Total += Share;
  for (Part &Own : Parts) {
    auto It = R.Shares.find(std::exchange(Own.Symbol, ""));
    double Share = It == R.Shares.end() ? 0 : It->second,
           Fraction =
               std::clamp(Share / Total, 1.0 / double(R.NumSamples), 1.0);
    Own.Time = Ratio.Value * Share;
    Own.Error =
        Ratio.Value * Total *
        std::hypot(Fraction * WholeError,
                   std::sqrt(Fraction * (1 - Fraction) / double(R.NumSamples)));
  }
}

void Evaluator::Batch::accept(std::vector<RaceResult> Results) {
  for (auto [M, R] : zip(Racing, Results)) {
    if (IsTiming) {
      acceptTiming(*M, R);
      continue;
    }
    M->Status = R.Status;
    M->Detail = std::move(R.Detail);
    if (M->succeeded() && !isStatic(Owner.Options.Goal)) {
      attributeTime(R, M->Built.Parts);
      M->Ratio = guardedRatio(R.Samples);
      M->NumPairs = R.Samples.Challenger.size();
      M->Samples = std::move(R.Samples);
    }
    if (auto It = Owner.Fastest.find(&Runs);
        M->succeeded() && R.Seconds > 0 && It != Owner.Fastest.end())
      It->second = std::min(It->second, R.Seconds);

    double Standing = M->succeeded() ? M->Ratio * M->SizePenalty : INFINITY;
    if (IsFiltering) {
      Filtered.emplace(Standing, M);
      continue;
    }
    if (Owner.Options.Timing && Standing <= Owner.BestRatio) {
      Untimed.push_back(M);
      continue;
    }
    size_t Screened = Owner.Filter.sizeIndex();
    if (Confirming && M->succeeded() && Owner.Filter.isActive())
      Owner.Filter.confirm(*Confirming, Standing);
    // The others' standings are on a size that has proved misleading.
    if (Owner.Filter.sizeIndex() != Screened) {
      append_range(Waiting, make_second_range(Filtered));
      Filtered.clear();
    }
    Owner.record(*M);
  }
}

Error Evaluator::runRaces(Batch &Steps, Random &Rng) const {
  while (std::optional<Race> Next = Steps.nextRace()) {
    auto Results = Next->Runs->race(Options.Baseline.binary(), Next->Binaries,
                                    Next->Rules, Rng);
    if (!Results)
      return Results.takeError();
    Steps.accept(std::move(*Results));
  }
  return Error::success();
}

Expected<Measurement> Evaluator::evaluateBuilt(BuildResult Built, Random &Rng) {
  Measurement M{std::move(Built)};
  Batch Steps(*this);
  Steps.add(M);
  if (Error E = runRaces(Steps, Rng))
    return E;
  return M;
}

Expected<std::vector<Trial>> Evaluator::evaluate(std::vector<Plan> Candidates,
                                                 Random &Rng,
                                                 const Harness *Sized) {
  std::vector<Trial> Trials(Candidates.size());
  std::vector<double> Seconds;
  Batch Steps(*this, Sized);
  auto OnBuilt = [&](size_t Index, BuildResult Built) {
    Seconds.push_back(Built.Seconds);
    Steps.add(Trials[Index].Result = {std::move(Built)});
    return isStatic(Options.Goal) || Options.Overlap ? runRaces(Steps, Rng)
                                                     : Error::success();
  };
  if (Error E = Maker.build(Candidates, buildSeconds(), OnBuilt))
    return E;
  if (Error E = runRaces(Steps, Rng))
    return E;
  if (!Seconds.empty())
    TypicalSeconds = median(Seconds);
  for (auto [T, Candidate] : zip(Trials, Candidates)) {
    T.Candidate = std::move(Candidate);
    if (!Options.KeepsBinaries)
      discardDirectory(std::exchange(T.Result.Directory, ""));
  }
  return Trials;
}
