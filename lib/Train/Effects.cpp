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

static Error timeFunctions(const Baseline &Base, const BuildResult &Winner,
                           Random &Rng, Evidence &Seen) {
  constexpr double Seconds = 1, MinShare = 0.01;
  constexpr size_t MaxFunctions = 16;
  RaceRules Rules{
      unsigned(std::clamp<double>(Seconds / Base.Runs->secondsPerRun() / 3,
                                  Base.Runs->repetitions(2, 1), 20))};
  Rules.Sampled = true;
  std::string Stock = Base.Reference.binary();
  auto Results = Base.Runs->race(Stock, {Stock, Winner.binary()}, Rules, Rng);
  if (!Results)
    return Results.takeError();
  if (any_of(*Results, [](const RaceResult &R) {
        return R.Status != Fault::None || !R.NumSamples;
      }))
    return Error::success();

  std::map<std::string, BeforeAndAfter> Times;
  double Whole = median(Base.Runs->typicalCosts());
  for (auto [R, Figure] : zip(*Results, std::array{&BeforeAndAfter::Baseline,
                                                   &BeforeAndAfter::Tuned})) {
    double Total = 0, Own = Whole * R.Samples.ratio(EffectConfidence).Value;
    for (double Share : make_second_range(R.Shares))
      Total += Share;
    for (const auto &[Name, Share] : R.Shares)
      Times[Name].*Figure = Own * Share / Total;
  }
  std::multimap<double, FunctionTime, std::greater<>> Ranked;
  for (const auto &[Name, Both] : Times)
    if (double Most = std::max(Both.Baseline, Both.Tuned);
        !Name.empty() && Most >= MinShare * Whole)
      Ranked.emplace(Most, FunctionTime{Name, Both});
  append_range(Seen.HotFunctions, make_second_range(Ranked));
  Seen.HotFunctions.resize(std::min(MaxFunctions, Ranked.size()));
  return Error::success();
}

Error poset::measureEffects(const Model &Trained, const TrainOptions &Options,
                            Toolchain &Tools, const Baseline &Base,
                            Budget &Time, Evidence &Seen) {
  const Harness &Runs = *Base.Runs;
  bool IsTimed = isTimed(Options.Measuring.Goal);
  unsigned Repetitions = Runs.repetitions(14, 3);
  const Plan &P = *Trained.Verified;
  std::vector<std::string> Edits;
  std::vector<Plan> Removals;
  if (!P.Choices.empty()) {
    Edits.emplace_back("the program's own choices");
    Removals.push_back({P.Compile});
  }
  for (Removal &R : removeEachEdit(Trained.Vocab, P.Compile, Trained.Predictor,
                                   /*ByEdit=*/IsTimed)) {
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
  if (IsTimed)
    if (Error E = timeFunctions(Base, *Winner, Rng, Seen))
      return E;
  size_t BatchSize = std::max(4U, Options.Setup.Jobs);
  // A race that is cut short shows nothing.
  if (Runs.isNoisy() && Runs.secondsPerRun() * Repetitions * double(BatchSize) >
                            Time.secondsToExplain())
    BatchSize = 1;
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
