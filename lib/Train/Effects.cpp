//===- Effects.cpp - Measure what the winner's edits are worth ------------===//
//
// Each edit is taken out in turn, and the result is compared with the winner
// itself. Edits can stand in for each other or need each other, so the effects
// need not add up to the gain.
//
//===----------------------------------------------------------------------===//

#include "Poset/Search/Reduce.h"
#include "Steps.h"

using namespace llvm;
using namespace poset;

/// Both at once, so that whatever else the machine is doing slows both.
static Error measureCompileTime(ExternalBuilder &External, const Plan &Winner,
                                Evidence &Seen) {
  ExternalBuilder::Job Stock, Tuned;
  if (Error E = External.jobFor(Winner).moveInto(Tuned))
    return E;
  Stock.Last = Tuned.Last = ExternalBuilder::Job::Compile;
  Expected<std::vector<BuildResult>> Both = External.run({Stock, Tuned});
  if (Both && all_of(*Both, std::mem_fn(&BuildResult::succeeded)))
    Seen.CompileSeconds = {Both->front().Seconds, Both->back().Seconds};
  return Both.takeError();
}

Error poset::measureEffects(const Model &Trained, const TrainOptions &Options,
                            Toolchain &Tools, const Harness &Runs, Budget &Time,
                            Evidence &Seen) {
  constexpr unsigned Repetitions = 14;
  const Plan &P = *Trained.Verified;
  std::vector<std::string> Edits;
  std::vector<Plan> Removals;
  if (!P.Choices.empty()) {
    Edits.emplace_back("the program's own choices");
    Removals.push_back({P.Compile});
  }
  for (Removal &R :
       removeEachEdit(Trained.Vocab, P.Compile, Trained.Predictor)) {
    Edits.push_back(std::move(R.Edit));
    Removals.push_back({std::move(R.Without), {}, {}, P.Choices});
  }
  Seen.UnmeasuredEdits = Removals.size();
  if (Error E = measureCompileTime(Tools.external(), P, Seen))
    return E;
  Builder &Maker = Tools.searchBuilder();
  Expected<BuildResult> Winner = Maker.buildOne(P, Time.generousBuildSeconds());
  if (!Winner || !Winner->succeeded())
    return Winner.takeError();

  Evaluator Measurer(
      Maker, Runs,
      fixedRuns(Options.Measuring.Goal, *Winner, Repetitions, Time));
  Random Rng(Options.Seed);
  size_t BatchSize = std::max(4U, Options.Jobs);
  for (size_t I = 0; I < Removals.size() && !Time.shouldStop();
       I += BatchSize) {
    auto Trials = Measurer.evaluate(
        ArrayRef(Removals).drop_front(I).take_front(BatchSize), Rng);
    if (!Trials)
      return Trials.takeError();
    for (auto [T, Edit] : zip(*Trials, drop_begin(Edits, I))) {
      const Measurement &M = T.Result;
      bool WasCutShort =
          Runs.isNoisy() && M.NumPairs && M.NumPairs < Repetitions;
      if (M.Status == Fault::Cancelled || WasCutShort)
        continue;
      Estimate Ratio = M.interval(EffectConfidence).inverse();
      // A user can check this one, to the last digit.
      if (isStatic(Options.Measuring.Goal) && M.succeeded())
        Ratio.Value = Ratio.Low = Ratio.High =
            double(Winner->Built.Size) / double(M.Built.Size);
      Seen.Effects.push_back({Edit, Ratio,
                              M.Built.CodeHash != Winner->Built.CodeHash ||
                                  M.Built.Size != Winner->Built.Size,
                              M.Status});
      --Seen.UnmeasuredEdits;
    }
  }
  return Error::success();
}
