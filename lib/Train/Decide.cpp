//===- Decide.cpp - Choose the configuration that ships -------------------===//

#include "Decide.h"
#include "Poset/Build/Compiler.h"
#include "Poset/Capture/Driver.h"
#include "Poset/Model/Describe.h"
#include "Poset/Search/Prune.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poset;

json::Object poset::provenance(const TrainOptions &Options,
                               const TunableProgram &Code, uint64_t Trials) {
  json::Array Inputs, Workloads;
  for (const Unit &U : Code.Captured.Units)
    Inputs.push_back(U.File);
  for (const Workload &W : Options.Work.Sizes.empty()
                               ? Options.Work.Workloads
                               : Options.Work.SizedWorkloads)
    Workloads.push_back(W.Run);
  json::Object Facts{{"tool", "llvm-poset " POSET_VERSION},
                     {"inputs", std::move(Inputs)},
                     {"flags", Code.Commands.Flags},
                     {"workloads", std::move(Workloads)},
                     {"strategy", Options.Search.StrategyName},
                     {"seed", Options.Seed},
                     {"trials", static_cast<int64_t>(Trials)}};
  if (!Options.Work.Sizes.empty())
    Facts["sizes"] = {Options.Work.Sizes.front(), Options.Work.Sizes.back()};
  if (const auto &All = Options.Work.Workloads;
      !All.empty() && !All.front().Serve.empty())
    Facts["serve"] = All.front().Serve;
  if (!Options.Source.BuildScript.empty())
    Facts["build"] = Options.Source.BuildScript;
  if (Code.Kind != PipelineKind)
    return Facts;
  Facts["llvm"] = LLVM_VERSION_STRING;
  Facts["target"] = Code.Captured.triple().str();
  HostOptions Host = hostOf(Code.Captured.Units.front());
  if (Host.isPreLink())
    Facts["lto"] = Host.isThin() ? "thin" : "full";
  if (Host.Profile)
    Facts["profile"] =
        Host.Profile == HostOptions::UseCounts ? "counts" : "samples";
  return Facts;
}

static void noteSizes(const FunctionTable &Functions, const Artifact &Before,
                      const Artifact &After, Evidence &Seen) {
  std::multimap<double, FunctionChange, std::greater<>> ByChange;
  for (auto [Info, Old, New] :
       zip(Functions, Before.FunctionSizes, After.FunctionSizes))
    if (Old != New)
      ByChange.emplace(
          std::abs(double(New) - Old),
          FunctionChange{Info.Key.Symbol, {double(Old), double(New)}});
  append_range(Seen.Functions, make_second_range(ByChange));
}

static Error keepBinary(const Program &P, const BuildResult &Build,
                        TrainResult &Result) {
  for (StringRef Path : listDirectory(libraryDirectory(Build.Directory)))
    if (Error E = readFile(Path).moveInto(
            Result.Libraries[sys::path::filename(Path).str()]))
      return E;
  return readFile(P.isLinked()
                      ? Build.binary()
                      : within(Build.Directory, P.Units.front().Object))
      .moveInto(Result.Binary);
}

/// Measures the finalists afresh, and returns the one that gains, if any does.
static Expected<std::optional<Finalist>>
judgeFinalists(const Findings &Found, Verifier &Judge, const Budget &Time,
               Verdict &Outcome, Evidence &Seen) {
  std::optional<Finalist> Winner;
  // A plan that was built only in parts may turn out to have a harm.
  auto Try = [&](ArrayRef<Trial> Trials) -> Expected<std::optional<Trial>> {
    auto Harmful = Judge.judge(Trials, Winner, Outcome, Seen);
    if (Harmful && (Winner || Time.interrupted()))
      return std::nullopt;
    return Harmful;
  };
  if (Found.Untried)
    if (Error E = attemptAndMend(Trial{*Found.Untried}, Found.Mend, Try))
      return E;
  if (!Winner || (!Found.Finalists.empty() &&
                  Winner->Counted.OwnBytes >
                      Found.Finalists.front().Result.Built.OwnBytes))
    if (Error E = attemptAndMend(Found.Finalists, Found.Mend, Try))
      return E;
  return Winner;
}

/// Takes \p Failed out of \p Found. Once no finalist is left, a reserve steps
/// in.
static void reject(const Plan &Failed, Findings &Found) {
  auto IsFailed = [&](const Trial &T) {
    return T.Candidate.Compile == Failed.Compile &&
           T.Candidate.Choices == Failed.Choices;
  };
  // The search does not know which of its edits the tests object to.
  Found.Mend = nullptr;
  if (Found.Untried && IsFailed({*Found.Untried}))
    Found.Untried.reset();
  erase_if(Found.Finalists, IsFailed);
  erase_if(Found.Reserves, IsFailed);
  // The other finalists are much like it, so only the next gets a turn.
  Found.Finalists.resize(std::min<size_t>(Found.Finalists.size(), 1));
  if (Found.Finalists.empty() && !Found.Reserves.empty())
    Found.Finalists.push_back(Found.Reserves.front());
}

/// The best finalist that gains, and passes the project's tests.
static Expected<std::optional<Finalist>>
findWinner(Findings &Found, const TrainOptions &Options, Toolchain &Tools,
           Verifier &Judge, ProjectTests &Tests, const Budget &Time,
           TrainObserver &Observer, Verdict &Outcome, Evidence &Seen) {
  for (bool HasRejected = false;; HasRejected = true) {
    auto Winner = judgeFinalists(Found, Judge, Time, Outcome, Seen);
    if (Winner && !*Winner && HasRejected)
      Outcome.Reason = "each candidate that gains fails --test";
    if (!Winner || !*Winner)
      return Winner;
    const Finalist &F = **Winner;
    Expected<std::string> Failure =
        Tests.run(Tools.program().modelWith(F.Candidate),
                  Options.Source.Switches, F.Build, Tools);
    if (!Failure)
      return Failure.takeError();
    if (Failure->empty())
      return Winner;
    Observer.warning("rejected a winner, with which " + *Failure);
    reject(F.Candidate, Found);
  }
}

/// Takes the idle edits out of the plan of \p Winner, if clang then makes the
/// very code that was measured.
static Error prune(Finalist &Winner, PartsQuery How, Toolchain &Tools,
                   Budget &Time) {
  const TunableProgram &Code = Tools.program();
  InProcessBuilder Maker = *Tools.inProcess();
  Maker.findPartsBy(How);
  Plan Pruned = Winner.Candidate;
  Pruned.Builds = Extent::Parts;
  Error Trouble = Error::success();
  auto Build = [&](const Phase &P) -> std::optional<std::vector<Part>> {
    BuildResult Built{Fault::Cancelled};
    Pruned.Compile = P;
    if (!Trouble && !Time.shouldStop())
      Trouble =
          Maker.buildOne(Pruned, Time.generousBuildSeconds()).moveInto(Built);
    discardDirectory(Built.Directory);
    return Built.succeeded() ? std::optional(Built.Built.Parts) : std::nullopt;
  };
  Time.beginFor("dropping idle edits", Time.secondsToPrune());
  Pruned.Compile = dropIdleEdits(Code.Vocab, Code.Functions,
                                 Winner.Candidate.Compile, Build);
  Time.begin("dropping idle edits");
  if (Trouble || Pruned.Compile == Winner.Candidate.Compile)
    return Trouble;
  Expected<BuildResult> Built =
      Tools.external().buildOne(Pruned, /*Seconds=*/0);
  if (Built && Built->succeeded() &&
      Built->Built.CodeHash == Winner.Build.Built.CodeHash)
    Winner.Candidate.Compile = std::move(Pruned.Compile);
  return Built.takeError();
}

/// The model of \p Winner or, without one, of the baseline.
static Model makeModel(const std::optional<Finalist> &Winner, Verdict Outcome,
                       const Findings &Found, bool HadFinalists,
                       uint64_t Trials, const TrainOptions &Options,
                       const TunableProgram &Code, const Budget &Time) {
  if (!HadFinalists && Trials < Budget::MinUsefulTrials &&
      Options.Search.MaxTrials != 0U && !Time.interrupted() &&
      (Options.Search.MaxTrials == Trials || Time.secondsToSearch() <= 0))
    Outcome.Reason =
        formatv("{0} {1} too few to learn anything; give it {2}",
                counted(Trials, "trial"), Trials == 1 ? "is" : "are",
                Options.Search.MaxTrials == Trials ? "--trials=100"
                                                   : Time.usefulLimit());
  Model M = Code.modelWith(Winner ? Winner->Candidate : Code.reference());
  if (Options.Search.isForOtherCode()) {
    M = {M.Kind, M.Level, M.Vocab, {}, false, M.Verified};
    M.Learnt = Found.ForOtherCode;
  }
  M.Predictor = Found.Fitted     ? *Found.Fitted
                : Found.Believed ? *Found.Believed
                                 : Found.Learnt.fit();
  M.IsLinear = Found.Fitted.has_value();
  M.Provenance = provenance(Options, Code, Trials);
  M.Outcome = std::move(Outcome);
  return M;
}

/// The switches may have changed since the tests ran. If the tests now fail,
/// the user's own build stands.
static Error testWhole(std::optional<TunedBuild> &Winner,
                       const Exploration &Switches, ProjectTests &Tests,
                       Toolchain &Tools, TrainObserver &Observer,
                       TrainResult &Result) {
  Model &M = Result.Trained;
  Expected<std::string> Failure =
      Tests.run(M, Switches.chosen(), Winner->Shipped.Build, Tools);
  if (!Failure || Failure->empty())
    return Failure.takeError();
  Observer.warning("rejected the switches, with which " + *Failure);
  M.Outcome->Reason = "the switches gain, but fail --test";
  M = stockModel(M, Switches.own().Described.Level, *M.Outcome);
  Winner.reset();
  Result.Profile.clear();
  Result.Seen.Steps.clear();
  return Error::success();
}

Error poset::decide(Findings &Found, const TrainOptions &Options,
                    Exploration &Switches, TunedProgram &Tuned,
                    ProjectTests &Tests, Budget &Time, TrainObserver &Observer,
                    TrainResult &Result) {
  Toolchain &Tools = Tuned.Tools;
  const Baseline &Base = Tuned.Base;
  const TunableProgram &Code = Tools.program();
  Verifier OfPasses =
      createVerifier(Options, Tools, Base, Time, Observer, Found.MaxGrowth);
  Verdict Outcome;
  bool HadFinalists = !Found.Finalists.empty();
  auto Best = findWinner(Found, Options, Tools, OfPasses, Tests, Time, Observer,
                         Outcome, Result.Seen);
  if (!Best)
    return Best.takeError();
  if (*Best && Found.PrunedBy)
    if (Error E = prune(**Best, *Found.PrunedBy, Tools, Time))
      return E;
  Result.Trained = makeModel(*Best, Outcome, Found, HadFinalists,
                             Result.Seen.Trials, Options, Code, Time);
  if (Code.Captured.IsByOtherCompiler)
    Result.Trained.Outcome->Reason =
        "clang cannot stand in: " + Switches.objection();
  Evidence &Seen = Result.Seen;
  if (Error E = measureMemory(*Best ? &(*Best)->Build : nullptr, Options.Keep,
                              Tools, Base)
                    .moveInto(Seen.Memory))
    return E;

  const UsersBuild *Own =
      Options.Source.Switches.empty() ? nullptr : &Switches.own();
  std::optional<TunedBuild> Winner;
  if (*Best || Own) {
    Winner = {Best->value_or(Finalist{{}, Base.External, Base.External.Built})};
    if (Seen.Memory)
      Winner->Memory = Seen.Memory->Tuned;
  }
  Verifier Judge =
      Own ? Own->createVerifier(Options, Tools, Base, Time, Observer)
          : std::move(OfPasses);
  if (Own) {
    if (Seen.Memory)
      Seen.Memory->Baseline = Own->Memory;
    if (Error E = Switches.conclude(Winner, Judge, Options, Tools, Base, Time,
                                    Observer, Result))
      return E;
    if (Winner)
      if (Error E = testWhole(Winner, Switches, Tests, Tools, Observer, Result))
        return E;
  }
  if (Error E = judgeIncumbent(Options, Tools, Base, Own, Judge, Tests, Time,
                               Winner, Result))
    return E;

  Model &M = Result.Trained;
  M.Outcome->Tested = Winner && Tests.areGiven();
  if (Winner && Result.Fate != IncumbentFate::Kept && Tools.inProcess() &&
      M.otherCompiler().empty() && !Options.Search.isForOtherCode() &&
      Options.Measuring.Goal != Objective::IRSize) {
    M.Outcome->PortableRatio = M.Outcome->SwitchRatio;
    if (!Result.WasRebuilt)
      if (Error E = measurePortable(M, Tools, Judge, Time))
        return E;
  }
  const BuildResult &Plain = Judge.options().Checks.Baseline,
                    &Shipped = Winner ? Winner->Shipped.Build : Plain;
  if (Winner) {
    Seen.Bytes = {double(Plain.Built.Size), double(Shipped.Built.Size)};
    noteSizes(Code.Functions,
              Own ? Base.External.Built : Judge.options().Counted,
              Winner->Shipped.Counted, Seen);
  }
  if (Seen.Memory)
    Seen.Memory->Tuned = Winner ? *Winner->Memory : Seen.Memory->Baseline;
  constexpr size_t MaxMainFunctions = 12;
  if (Result.Fate != IncumbentFate::Kept)
    M.MainFunctions = ArrayRef(Seen.Functions).take_front(MaxMainFunctions);
  else if (M.Switches == Options.Source.Switches.Names)
    reportDrift(Code, M, Observer);
  Result.Inputs = dependencies(Code.Captured);
  if (!Options.Search.Explore && Code.Kind == PipelineKind) {
    Seen.MissingSwitches =
        missingSwitches(Code.Captured, Options.Measuring.Goal);
    erase_if(Seen.MissingSwitches, [&](StringRef Name) {
      return is_contained(M.Switches, Name) || Name == CompilerSwitch;
    });
  }
  if (Error E = compareWithRivals(Shipped, Options, Tools, Base, Time)
                    .moveInto(Seen.Rivals))
    return E;
  return Options.Results.KeepBinary ? keepBinary(Code.Captured, Shipped, Result)
                                    : Error::success();
}
