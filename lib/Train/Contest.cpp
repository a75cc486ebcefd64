//===- Contest.cpp - Let the search judge the switches --------------------===//

#include "Decide.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

Expected<std::unique_ptr<TunedProgram>>
TunedProgram::measure(const TrainOptions &Options, TrialStore &Store,
                      Budget &Time, TrainObserver &Observer) {
  const Model *Earlier =
      Options.Search.Earlier ? &*Options.Search.Earlier : nullptr;
  // The incumbent can be measured only if its files are among those rebuilt.
  const Model *Covered = Earlier || !whyIncumbentIsOut(Options).empty()
                             ? Earlier
                             : &*Options.Results.Existing.Parsed;
  Expected<Project> Commands = describeProject(Options, Earlier);
  if (!Commands)
    return Commands.takeError();
  auto Tuned = std::make_unique<TunedProgram>(std::move(*Commands));
  if (Error E = Tuned->Base.measure(Options, Tuned->Tools, {&Store, Covered},
                                    Time, Observer))
    return E;
  return Tuned;
}

namespace {
/// What a short search has come to.
struct Heat {
  BuildResult Leader;
  uint64_t Trials = 0, NewTrials = 0;
};
} // namespace

static Expected<Heat> runHeat(TrainOptions Options, double Share,
                              TunedProgram &Own, TrialStore &Store,
                              Budget &Time) {
  SilentObserver Quiet;
  SearchLoop Loop(Time, Quiet, Options.Seed, &Store);
  Findings Found;
  Options.Search.PauseAt = Share;
  if (Error E = searchInRounds(Options, Own.Tools, Own.Base, Loop, Found))
    return E;
  Heat Result{Own.Base.Reference, Found.Seen.Trials,
              Found.Seen.Trials - Found.Seen.ResumedTrials};
  if (Found.Finalists.empty())
    return Result;
  Plan Best = Found.Finalists.front().Candidate;
  Best.Builds = Extent::Whole;
  Expected<BuildResult> Built =
      Own.Tools.searchBuilder().buildOne(Best, Time.generousBuildSeconds());
  if (!Built)
    return Built.takeError();
  if (Built->succeeded())
    Result.Leader = std::move(*Built);
  return Result;
}

static bool isWorthAContest(const TrainOptions &Options, double SwitchRatio,
                            const TunedProgram &Tuned, const Budget &Time) {
  // Tuning alone seldom makes up for switches that gain more than this.
  constexpr double ClearGain = 0.88, MinTrials = 5 * Budget::MinUsefulTrials;
  const SwitchSet &Switches = Options.Source.Switches;
  return Options.Search.Explore && Options.Search.InRounds &&
         isTimed(Options.Measuring.Goal) && !Switches.empty() &&
         !Switches.changesCompiler() && SwitchRatio > ClearGain &&
         Tuned.Tools.program().Choices.empty() && !Time.interrupted() &&
         Time.trialsLeft() >= MinTrials &&
         double(Options.Search.MaxTrials.value_or(UINT_MAX)) >= MinTrials;
}

Error poset::holdContest(TrainOptions &Options, double SwitchRatio,
                         std::unique_ptr<TunedProgram> &Tuned,
                         TrialStore &Store, Budget &Time,
                         TrainObserver &Observer) {
  if (!isWorthAContest(Options, SwitchRatio, *Tuned, Time))
    return Error::success();
  // Most of a search's gain comes early. Both heats get the same time.
  constexpr double Share = 0.15;
  Expected<Heat> With = runHeat(Options, Share, *Tuned, Store, Time);
  if (!With)
    return With.takeError();
  TrainOptions Plain = Options;
  Plain.Source.Switches = {};
  SilentObserver Quiet;
  auto Other = TunedProgram::measure(Plain, Store, Time, Quiet);
  if (!Other)
    return Other.takeError();
  (*Other)->Base.Costs.Tests = Tuned->Base.Costs.Tests;
  Expected<Heat> Without =
      runHeat(Plain, Plain.Search.MaxTrials ? Share : Share / (1 - Share),
              **Other, Store, Time);
  if (!Without)
    return Without.takeError();

  Time.progress().Trials = 0;
  Time.begin("comparing the searches");
  Expected<std::string> Copy =
      Tuned->Tools.importBinary(Without->Leader.binary());
  if (!Copy)
    return Copy.takeError();
  Random Rng(Options.Seed);
  auto Results = Tuned->Base.Runs->race(
      Tuned->Base.External.binary(), {With->Leader.binary(), binaryPath(*Copy)},
      {Time.repetitionsWithin(Time.secondsToRace() / 5)}, Rng);
  if (!Results)
    return Results.takeError();
  // On a tie, the user's own build is the simpler, and leaves more levers.
  double Ratio = Results->front().cost() / Results->back().cost();
  bool KeepsSwitches = Ratio < 1 - defaultMinGain(*Tuned->Base.Runs);
  Observer.note(formatv("after a short search of each, the switches ({0}) give "
                        "{1:f3} of tuning alone, and are {2}",
                        join(Options.Source.Switches.Names, ", "), Ratio,
                        KeepsSwitches ? "kept" : "dropped"));
  if (!KeepsSwitches) {
    Options.Source.Switches = {};
    Tuned = std::move(*Other);
    std::swap(*With, *Without);
  }

  SearchOptions &Search = Options.Search;
  Search.TrialsBeforePause = With->NewTrials;
  if (Search.MaxTrials)
    *Search.MaxTrials -= std::min(Without->Trials, *Search.MaxTrials / 2);
  Time.progress().MaxTrials = Search.MaxTrials;
  Time.setCosts(Tuned->Base.Costs);
  TrainOptions Resuming = Options;
  Resuming.Results.Fresh = false;
  return openStudies(Resuming, Tuned->Tools.program(), Store, Tuned->Base,
                     Quiet);
}
