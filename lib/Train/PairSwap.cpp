//===- PairSwap.cpp - What the order of two passes is worth ---------------===//

#include "Survey.h"

using namespace llvm;
using namespace poset;

/// \p Builds are in reference order and then swapped.
static Error compareOrders(Session &S, ArrayRef<OwnBuild> Builds, Random &Rng,
                           PairSwap &Result) {
  for (const OwnBuild &Build : Builds) {
    Expected<RunResult> Seen = Build.How == Fault::None
                                   ? S.Runs->run(Build.binary())
                                   : RunResult{Build.How};
    if (!Seen)
      return Seen.takeError();
    Result.How = Seen->How;
    if (Result.How != Fault::None)
      return Error::success();
  }
  Result.ChangesCode = Builds[0].Built.Code != Builds[1].Built.Code;
  if (isStatic(S.Options.Measuring.Goal)) {
    double Ratio = static_cast<double>(Builds[1].Built.Size) /
                   static_cast<double>(Builds[0].Built.Size);
    Result.Ratio = {Ratio, Ratio, Ratio};
  } else if (Result.ChangesCode) {
    unsigned Laps = S.Runs->isNoisy() ? 4 * S.Options.Thesis->Laps : 2;
    auto Raced =
        S.Runs->race(Builds[0].binary(), Builds[1].binary(), {Laps}, Rng);
    if (!Raced)
      return Raced.takeError();
    Result.How = Raced->front().How;
    if (Result.How == Fault::None)
      Result.Ratio = Raced->front().Laps.ratio(EffectConfidence);
  }
  return Error::success();
}

static Expected<PairSwap> swapPair(Session &S, Ordering Pair, Random &Rng) {
  Command Ids = S.vocabulary().idsOf(Pair);
  PairSwap Result{Ids[0], Ids[1]};
  OwnBuild Builds[2];
  for (OwnBuild &Build : Builds) {
    if (Error E =
            S.startBuild(planOf(S, Pair), S.generousBuildSeconds(), Build))
      return E;
    std::swap(Pair[0], Pair[1]);
  }
  if (Error E = S.Pool.wait())
    return E;
  if (Error E = compareOrders(S, Builds, Rng, Result))
    return E;
  for (const OwnBuild &Build : Builds)
    discardDirectory(Build.Directory);
  S.Now.Trials += 2;
  return Result;
}

Expected<std::vector<PairSwap>> poset::swapPairs(const TrainOptions &Options,
                                                 TrainObserver &Observer) {
  Expected<Project> Commands =
      describeProject(Options, isStatic(Options.Measuring.Goal) ? "Oz" : "O3");
  if (!Commands)
    return Commands.takeError();
  Session S(Options, Observer, std::move(*Commands));
  if (Error E = prepareBaseline(S, {}))
    return E;
  auto IsLate = [&S] { return S.secondsLeft() <= 0; };
  S.begin("ranking the passes", IsLate);
  Survey Measurer(S, nullptr);
  Expected<Ordering> Passes = listPasses(S);
  if (Passes)
    Passes = keepBestPasses(S, Measurer, *Passes);
  if (!Passes)
    return Passes.takeError();
  if (Passes->size() < 2 && !IsLate())
    return createStringError("a pair takes two passes");

  S.begin("swapping", IsLate);
  Random Rng(Options.Seed);
  std::vector<PairSwap> Swaps;
  for (size_t Second = 1; Second < Passes->size(); ++Second)
    for (size_t First = 0; First != Second && !IsLate(); ++First)
      if (Error E = swapPair(S, {(*Passes)[First], (*Passes)[Second]}, Rng)
                        .moveInto(Swaps.emplace_back()))
        return E;
  if (IsLate())
    return createStringError("the time limit ran out before the last pair");
  return Swaps;
}
