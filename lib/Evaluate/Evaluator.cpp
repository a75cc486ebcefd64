//===- Evaluator.cpp - Candidates in, trials out --------------------------===//

#include "Poset/Evaluate/Evaluator.h"
#include "Poset/Evaluate/Focus.h"

using namespace llvm;
using namespace poset;

Evaluator::Evaluator(Workers &Pool, const Harness &Runs,
                     EvaluatorOptions TheOptions)
    : Pool(Pool), Runs(Runs), Options(std::move(TheOptions)),
      Sieve(0, Options.Rungs.size()) {
  record(Options.Baseline.Built.Code, {});
}

void Evaluator::record(StringRef Code, Behaviour Seen) {
  if (Seen.How == Fault::None)
    BestRatio = std::min(BestRatio, Seen.Ratio * Seen.Handicap);
  Known.try_emplace(Code, std::move(Seen));
}

void Evaluator::remember(const Measurement &Result) {
  if (Result.succeeded())
    Sieve.remember(Result.Ratio * Result.Handicap);
  if (!Result.Built.Code.empty() && Result.How != Fault::OverLimit)
    record(Result.Built.Code, {Result.How, Result.Detail, Result.Ratio,
                               Result.NumPairs, Result.Handicap});
}

std::string poset::findBreach(const Artifact &Built,
                              const EvaluatorOptions &Options) {
  const Artifact &Baseline = Options.Baseline.Built;
  if (Options.MaxSize && Built.OwnBytes > Options.MaxSize)
    return "its size is " + std::to_string(Built.OwnBytes);
  for (const auto &[Name, Size] : Built.LargeFrames)
    if (auto It = Baseline.LargeFrames.find(Name);
        It == Baseline.LargeFrames.end() || Size > It->second)
      return "the stack frame of '" + Name + "' grew to " +
             std::to_string(Size);
  if (std::string Symbol = findNewImport(Built, Baseline); !Symbol.empty())
    return "it is freestanding, and calls '" + Symbol + "'";
  return Built.WatchedCode == Baseline.WatchedCode
             ? ""
             : "an excluded function changed";
}

/// Speed is easily bought with code, which then slows the search and every one
/// of the user's builds. Size stands in for compile time, as it has no noise.
double Evaluator::handicapOf(const Artifact &Built) const {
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

RaceRules Evaluator::rulesFor(std::vector<double> Handicaps) const {
  constexpr unsigned Laps = 8, RematchLaps = 16;
  if (Runs.isNoisy() && Options.FixedLaps)
    return {Options.FixedLaps};
  if (Runs.isNoisy())
    return {Laps, Sieve.isActive() ? Sieve.bar() : BestRatio,
            std::move(Handicaps), RematchLaps};
  // Two pairs give an exact cost an exact interval.
  return {isStatic(Options.Goal) ? 0U : 2U};
}

/// Long runs are quiet, and dear.
RaceRules Evaluator::confirmationRules(double Handicap) const {
  return {Runs.isNoisy() ? 3U : 2U, BestRatio, {Handicap}};
}

double Evaluator::standingOf(const RaceResult &R, double Handicap) {
  return R.How == Fault::None ? guardedRatio(R.Laps) * Handicap : INFINITY;
}

bool Evaluator::recordScreened(StringRef Code, const RaceResult &R,
                               double Handicap) {
  double Screened = standingOf(R, Handicap);
  if (Sieve.wantsConfirmation(Screened))
    return false;
  record(Code, {R.How, R.Detail,
                R.How == Fault::None ? Sieve.predict(Screened) / Handicap : 1,
                0, Handicap});
  return true;
}

void Evaluator::recordConfirmed(StringRef Code, const RaceResult &R,
                                double Screened, double Handicap) {
  if (R.How == Fault::None && Sieve.isActive())
    Sieve.confirm(Screened, standingOf(R, Handicap));
  record(Code, R, Handicap);
}

void Evaluator::record(StringRef Code, const RaceResult &R, double Handicap) {
  auto Pairs = static_cast<unsigned>(R.Laps.Challenger.size());
  record(Code, {R.How, R.Detail,
                R.How == Fault::None && Pairs ? guardedRatio(R.Laps) : 1, Pairs,
                Handicap});
}

Error Evaluator::time(const Pending &Binaries, Random &Rng) {
  Command Paths;
  std::vector<double> Handicaps;
  for (const Entrant &E : make_second_range(Binaries)) {
    Paths.push_back(E.Binary);
    Handicaps.push_back(E.Handicap);
  }
  auto Results =
      firstRuns().race(Options.BaselineBinary, Paths, rulesFor(Handicaps), Rng);
  if (!Results)
    return Results.takeError();
  // The best goes first, so that the others have its figures to beat.
  std::multimap<double, size_t> Ranked;
  Command Codes;
  append_range(Codes, make_first_range(Binaries));
  for (size_t I = 0; I != Paths.size(); ++I) {
    if (Sieve.isActive())
      Ranked.emplace(standingOf((*Results)[I], Handicaps[I]), I);
    else
      record(Codes[I], (*Results)[I], Handicaps[I]);
  }
  for (auto [Screened, I] : Ranked) {
    if (recordScreened(Codes[I], (*Results)[I], Handicaps[I]))
      continue;
    auto Again = Runs.race(Options.BaselineBinary, Paths[I],
                           confirmationRules(Handicaps[I]), Rng);
    if (!Again)
      return Again.takeError();
    recordConfirmed(Codes[I], Again->front(), Screened, Handicaps[I]);
  }
  return Error::success();
}

Limits Evaluator::buildLimits() const {
  // With an exact objective, or on machines of unknown speed, only a real hang
  // may make the clock matter.
  double Seconds =
      Runs.isNoisy() && !Pool.cluster()
          ? 2 + 3 * std::min(Options.Baseline.Seconds, TypicalSeconds)
          : 20 + 3 * Options.Baseline.Seconds;
  return limitsOfBuild(Seconds, Options.MemoryLimit);
}

Expected<std::vector<FunctionKey>> Evaluator::focus(const Program &P,
                                                    const Plan &Base) {
  if (Error E =
          makeCheckpoint(Pool, Runs, P, Base, buildLimits()).moveInto(Saved))
    return E;
  if (Cluster *Remote = Pool.cluster(); Remote && !Saved.Hot.Keys.empty())
    if (Error E = Remote->send(Saved.Directory))
      return E;
  return Saved.Hot.Keys;
}

Error Evaluator::measure(const Pending &Binaries, Random &Rng) {
  if (Runs.isNoisy() || Sieve.isActive())
    return time(Binaries, Rng);
  for (const auto &[Code, Own] : Binaries) {
    Expected<RunResult> R = Runs.run(Own.Binary);
    if (!R)
      return R.takeError();
    Behaviour Seen{R->How, R->Detail};
    // Costs are exact, so one pair counted twice gives an exact interval.
    if (R->How == Fault::None && !isStatic(Options.Goal))
      Seen.Ratio = guardedRatio(
          {{2, R->Spent}, {2, Runs.typicalCosts()}, /*Failed=*/false});
    record(Code, std::move(Seen));
  }
  return Error::success();
}

bool Evaluator::vet(Measurement &M) const {
  M.Focused = !Saved.Hot.Keys.empty();
  if (M.succeeded()) {
    M.Detail = findBreach(M.Built, Options);
    M.How = M.Detail.empty() ? Fault::None : Fault::OverLimit;
  }
  return M.succeeded() && !Known.count(M.Built.Code);
}

Expected<std::vector<Trial>> Evaluator::evaluate(std::vector<Plan> Candidates,
                                                 Random &Rng) {

  std::vector<Trial> Trials(Candidates.size());
  std::vector<std::string> Directories(Candidates.size());
  Pending Unmeasured;
  for (size_t I = 0; I != Trials.size(); ++I) {
    Trials[I].Candidate = std::move(Candidates[I]);
    if (Error E = Pool.makeDirectory().moveInto(Directories[I]))
      return E;
    Pool.build(Trials[I].Candidate, Directories[I], buildLimits(), Saved,
               [&, I](BuildResult Result) -> Error {
                 Measurement &M = Trials[I].Result = {std::move(Result)};
                 if (vet(M))
                   Unmeasured.emplace(M.Built.Code,
                                      Entrant{binaryPath(Directories[I]),
                                              handicapOf(M.Built)});
                 if (isStatic(Options.Goal) || Options.Overlap)
                   return measure(std::exchange(Unmeasured, {}), Rng);
                 return Error::success();
               });
  }
  if (Error E = Pool.wait())
    return E;
  if (Error E = measure(Unmeasured, Rng))
    return E;
  for_each(Directories, discardDirectory);
  return complete(std::move(Trials));
}

/// Padding hides small gains until they add up. So between images of one size,
/// the search prefers the one with fewer bytes of the program's own.
static double breakTie(const Artifact &Built, const Artifact &Baseline) {
  constexpr double WorthInImageBytes = 1e-4;
  if (Baseline.Size == Baseline.OwnBytes)
    return 1;
  return 1 + WorthInImageBytes *
                 (double(Built.OwnBytes) - double(Baseline.OwnBytes)) /
                 double(Baseline.Size);
}

std::vector<Trial> Evaluator::complete(std::vector<Trial> Trials) {

  std::vector<double> Seconds;
  for (Trial &T : Trials) {
    Measurement &M = T.Result;
    Seconds.push_back(M.Seconds);
    if (!M.succeeded())
      continue;
    const Behaviour &Seen = Known[M.Built.Code];
    M.How = Seen.How;
    M.Detail = Seen.Detail;
    M.NumPairs = Seen.NumPairs;
    M.Handicap = Options.Goal == Objective::Size
                     ? breakTie(M.Built, Options.Baseline.Built)
                     : Seen.Handicap;
    M.Ratio = isStatic(Options.Goal)
                  ? static_cast<double>(M.Built.Size) /
                        static_cast<double>(Options.Baseline.Built.Size)
                  : Seen.Ratio;
  }
  TypicalSeconds = median(Seconds);
  erase_if(Trials,
           [](const Trial &T) { return T.Result.How == Fault::Cancelled; });
  return Trials;
}
