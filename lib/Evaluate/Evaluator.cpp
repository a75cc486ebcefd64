//===- Evaluator.cpp - Candidates in, trials out --------------------------===//

#include "Poset/Evaluate/Evaluator.h"

using namespace llvm;
using namespace poset;

Evaluator::Evaluator(Workers &Pool, const Harness &Runs,
                     EvaluatorOptions TheOptions)
    : Pool(Pool), Runs(Runs), Options(std::move(TheOptions)) {
  record(Options.Baseline.Built.Code, {});
}

void Evaluator::record(StringRef Code, Behaviour Seen) {
  if (Seen.How == Fault::None)
    BestRatio = std::min(BestRatio, Seen.Ratio);
  Known.try_emplace(Code, std::move(Seen));
}

void Evaluator::remember(const Measurement &Result) {
  if (!Result.Built.Code.empty())
    record(Result.Built.Code,
           {Result.How, Result.Detail, Result.Ratio, Result.NumPairs});
}

/// The ratio over all workloads, unless one regresses: a gain on the others
/// must not make up for that.
static double guardedRatio(const Pairs &Laps) {
  constexpr double Confidence = 0.8, Tolerance = 0.01;
  return Laps.ratio(Confidence, findRegression(Laps, Tolerance)).Value;
}

Error Evaluator::measure(Pending Binaries, Random &Rng) {
  if (Runs.isNoisy()) {
    // Spend about as long on timing a close contender as on building it.
    double Affordable = Options.Baseline.Seconds / (2 * Runs.secondsPerRun());
    RaceRules Rules{static_cast<unsigned>(std::clamp(Affordable, 10.0, 40.0)),
                    BestRatio};
    auto Results =
        Runs.race(Options.BaselineBinary,
                  to_vector(make_second_range(Binaries)), Rules, Rng);
    if (!Results)
      return Results.takeError();
    for (auto [Code, R] : zip(make_first_range(Binaries), *Results))
      record(Code,
             {R.How, R.Detail, R.How == Fault::None ? guardedRatio(R.Laps) : 1,
              static_cast<unsigned>(R.Laps.Challenger.size())});
    return Error::success();
  }

  for (const auto &[Code, Binary] : Binaries) {
    Expected<RunResult> R = Runs.run(Binary);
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

Expected<std::vector<Trial>> Evaluator::evaluate(std::vector<Plan> Candidates,
                                                 Random &Rng) {
  Limits BuildLimits{10 + 4 * Options.Baseline.Seconds, Options.MemoryLimit,
                     /*OutputBytes=*/64 << 20};
  std::vector<Trial> Trials(Candidates.size());
  std::vector<std::string> Directories(Candidates.size());
  Pending Unmeasured;
  for (size_t I = 0; I != Trials.size(); ++I) {
    Trials[I].Candidate = std::move(Candidates[I]);
    if (Error E = Pool.makeDirectory().moveInto(Directories[I]))
      return E;
    Pool.build(
        Trials[I].Candidate, Directories[I], BuildLimits,
        [&, I](BuildResult Result) -> Error {
          if (Result.How == Fault::None && !Known.contains(Result.Built.Code))
            Unmeasured.emplace(Result.Built.Code, binaryPath(Directories[I]));
          Trials[I].Result = {std::move(Result)};
          if (isStatic(Options.Goal) || Options.Overlap)
            return measure(std::exchange(Unmeasured, {}), Rng);
          return Error::success();
        });
  }
  if (Error E = Pool.wait())
    return E;
  if (Error E = measure(std::move(Unmeasured), Rng))
    return E;
  for_each(Directories, discardDirectory);

  for (Trial &T : Trials) {
    Measurement &M = T.Result;
    if (!M.succeeded())
      continue;
    const Behaviour &Seen = Known[M.Built.Code];
    M.How = Seen.How;
    M.Detail = Seen.Detail;
    M.NumPairs = Seen.NumPairs;
    M.Ratio = isStatic(Options.Goal)
                  ? static_cast<double>(M.Built.Size) /
                        static_cast<double>(Options.Baseline.Built.Size)
                  : Seen.Ratio;
  }
  erase_if(Trials,
           [](const Trial &T) { return T.Result.How == Fault::Cancelled; });
  return Trials;
}
