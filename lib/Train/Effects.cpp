//===- Effects.cpp - Measure what the winner's edits are worth ------------===//
//
// Each edit is taken out in turn, and the result is compared with the winner
// itself. Edits can stand in for each other or need each other, so the effects
// need not add up to the gain.
//
//===----------------------------------------------------------------------===//

#include "Poset/Search/Reduce.h"
#include "Session.h"

using namespace llvm;
using namespace poset;

/// Both at once, so that whatever else the machine is doing slows both.
static Error measureCompileTime(Session &S, const Plan &Winner) {
  RealBuild Stock, Tuned;
  if (Error E = S.startBuild(Stock, {}))
    return E;
  if (Error E = S.startTunedBuild(Tuned, Winner))
    return E;
  if (Error E = S.Pool.wait())
    return E;
  if (!Stock.failure() && !Tuned.failure())
    S.Seen.CompileSeconds = {Stock.seconds(), Tuned.seconds()};
  return Error::success();
}

/// Fills in the effects whose builds have to be run.
static Error raceWinner(Session &S, const OwnBuild &Winner,
                        ArrayRef<OwnBuild> Builds,
                        MutableArrayRef<Effect> Effects, Random &Rng) {
  Command Binaries;
  std::vector<Effect *> Waiting;
  for (auto [Build, Own] : zip(Builds, Effects))
    if (Own.ChangesCode && Own.Without == Fault::None) {
      Binaries.push_back(Build.binary());
      Waiting.push_back(&Own);
    }
  unsigned Laps = S.Runs->isNoisy() ? 14 : 2;
  auto Results = S.Runs->race(Winner.binary(), Binaries, {Laps}, Rng);
  if (!Results)
    return Results.takeError();
  for (auto [R, Own] : zip(*Results, Waiting)) {
    Own->Without = R.How;
    if (R.How == Fault::None && R.Laps.Challenger.size() < Laps)
      Own->Without = Fault::Cancelled;
    if (Own->Without != Fault::None)
      continue;
    Estimate Loss = R.Laps.ratio(EffectConfidence);
    Own->Ratio = {1 / Loss.Value, 1 / Loss.High, 1 / Loss.Low};
  }
  return Error::success();
}

static Error measureBatch(Session &S, const OwnBuild &Winner,
                          ArrayRef<std::pair<std::string, Plan>> Batch,
                          Random &Rng) {
  std::vector<OwnBuild> Builds(Batch.size());
  for (auto [R, Build] : zip(Batch, Builds))
    if (Error E = S.startBuild(R.second, S.generousBuildSeconds(), Build))
      return E;
  if (Error E = S.Pool.wait())
    return E;

  std::vector<Effect> Effects;
  Objective Goal = S.Options.Measuring.Goal;
  for (auto [R, Build] : zip(Batch, Builds)) {
    Effect &Own = Effects.emplace_back(Effect{R.first});
    Own.Without = Build.How;
    Own.ChangesCode = Build.Built.Code != Winner.Built.Code ||
                      Build.Built.Size != Winner.Built.Size;
    if (isStatic(Goal) && Build.How == Fault::None) {
      double Ratio = static_cast<double>(Winner.Built.Size) /
                     static_cast<double>(Build.Built.Size);
      Own.Ratio = {Ratio, Ratio, Ratio};
    }
  }
  if (!isStatic(Goal))
    if (Error E = raceWinner(S, Winner, Builds, Effects, Rng))
      return E;

  for (auto [Own, Build] : zip(Effects, Builds)) {
    discardDirectory(Build.Directory);
    if (Own.Without == Fault::Cancelled)
      continue;
    S.Seen.Effects.push_back(std::move(Own));
    --S.Seen.UnmeasuredEdits;
  }
  return Error::success();
}

Error poset::measureEffects(Session &S, const Model &Trained) {
  const Plan &P = *Trained.Verified;
  std::vector<std::pair<std::string, Plan>> Removals;
  if (!P.Choices.empty())
    Removals.push_back({"the program's own choices", {P.Compile}});
  for (Removal &R : removeEachEdit(Trained.Words, P.Compile, Trained.Predictor))
    Removals.emplace_back(std::move(R.Edit),
                          Plan{std::move(R.Without), {}, {}, P.Choices});
  S.Seen.UnmeasuredEdits = Removals.size();
  if (Error E = measureCompileTime(S, P))
    return E;

  OwnBuild Winner;
  if (Error E = S.startBuild(P, S.generousBuildSeconds(), Winner))
    return E;
  if (Error E = S.Pool.wait())
    return E;
  Random Rng(S.Options.Seed);
  size_t BatchSize = std::max(4U, S.Options.Jobs);
  for (size_t I = 0;
       I < Removals.size() && Winner.How == Fault::None && !S.shouldStop();
       I += BatchSize)
    if (Error E = measureBatch(
            S, Winner, ArrayRef(Removals).drop_front(I).take_front(BatchSize),
            Rng))
      return E;
  return Error::success();
}
