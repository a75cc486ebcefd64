//===- Train.cpp - From sources to a verified model -----------------------===//

#include "Poset/Train/Train.h"
#include "Explore.h"
#include "Poset/Build/Compiler.h"
#include "Poset/Model/Describe.h"
#include "Poset/Model/Switches.h"
#include "Poset/Pipeline/Catalogue.h"
#include "RecordedBuild.h"
#include "Steps.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poset;

namespace {
/// Tells the user of each warning now, and the reader of the report later.
struct WarningLog : TrainObserver {
  explicit WarningLog(TrainObserver &User) : User(User) {}
  void progress(const Progress &Now) override { User.progress(Now); }
  void note(const Twine &Message) override { User.note(Message); }
  void warning(const Twine &Message) override {
    if (is_contained(Warnings, Message.str()))
      return;
    Warnings.push_back(Message.str());
    User.warning(Message);
  }

  TrainObserver &User;
  std::vector<std::string> Warnings;
};
} // namespace

static Error checkOptionsFit(const TrainOptions &Options,
                             const TunableProgram &Code, const Baseline &Base,
                             TrainObserver &Observer) {
  if (Options.Search.FreezeOrdering &&
      !Code.tunesChoices(Options.Measuring.Goal))
    return createStringError(
        "--freeze-ordering leaves nothing to tune: that takes a program with "
        "choices, and an objective that is measured by running it");
  if (!Options.Search.OptionForChoices.empty() &&
      !Code.tunesChoices(Options.Measuring.Goal))
    Observer.warning("--" + Options.Search.OptionForChoices +
                     " has no effect without a strategy that evolves, or a "
                     "program with choices to settle by running it");

  for (StringRef Name : Options.Keep.Functions) {
    auto It = find_if(Code.Functions, [&](const FunctionInfo &F) {
      return F.Key.Symbol == Name;
    });
    if (It == Code.Functions.end())
      return createStringError("the program defines no function '" + Name +
                               "'; give its symbol, mangled if it is C++");
    if (!Base.Reference.Built.FunctionSizes[It - Code.Functions.begin()])
      return createStringError(
          "cannot exclude '" + Name +
          "': the baseline inlines it away; mark it noinline");
  }
  const Vocabulary &Vocab = Code.Vocab;
  // A pass that the search leaves alone anyway may still be named.
  for (StringRef Name : Options.Keep.Passes)
    if (!nestingOf(Name) &&
        none_of(Vocab.Slots,
                [&](const Slot &Use) { return Use.Pass == Name; }) &&
        none_of(Vocab.Parameters,
                [&](const Parameter &P) { return P.Name == Name; }))
      return createStringError("cannot exclude '" + Name +
                               "': the search has no such pass or parameter");
  return Error::success();
}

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

/// Measures the finalists afresh, and makes the model of the one that gains, if
/// any does.
static Expected<std::optional<Finalist>>
judgeFinalists(const Findings &Found, const TrainOptions &Options,
               const TunableProgram &Code, Verifier &Judge, Budget &Time,
               TrainResult &Result) {
  Verdict Outcome;
  std::optional<Finalist> Winner;
  if (Found.Untried)
    if (Error E =
            Judge.judge(Trial{*Found.Untried}, Winner, Outcome, Result.Seen))
      return E;
  if (!Winner || (!Found.Finalists.empty() &&
                  Winner->Counted.OwnBytes >
                      Found.Finalists.front().Result.Built.OwnBytes))
    if (Error E = Judge.judge(Found.Finalists, Winner, Outcome, Result.Seen))
      return E;
  if (uint64_t Trials = Result.Seen.Trials;
      Found.Finalists.empty() && Trials < Budget::MinUsefulTrials &&
      Options.Search.MaxTrials != 0U && !Time.interrupted() &&
      (Options.Search.MaxTrials == Trials || Time.secondsToSearch() <= 0))
    Outcome.Reason =
        formatv("{0} {1} too few to learn anything; give it {2}",
                counted(Trials, "trial"), Trials == 1 ? "is" : "are",
                Options.Search.MaxTrials == Trials ? "--trials=100"
                                                   : Time.usefulLimit());
  Model &M = Result.Trained =
      Code.modelWith(Winner ? Winner->Candidate : Code.reference());
  if (Options.Search.isForOtherCode()) {
    M = {M.Kind, M.Level, M.Vocab, {}, false, M.Verified};
    M.Learnt = Found.ForOtherCode;
  }
  M.Predictor = Found.Fitted     ? *Found.Fitted
                : Found.Believed ? *Found.Believed
                                 : Found.Learnt.fit();
  M.IsLinear = Found.Fitted.has_value();
  M.Provenance = provenance(Options, Code, Result.Seen.Trials);
  M.Outcome = Outcome;
  return Winner;
}

/// Settles which configuration ships: the search's, the incumbent or none.
static Error decide(const Findings &Found, const TrainOptions &Options,
                    Exploration &Switches, Toolchain &Tools,
                    const Baseline &Base, Budget &Time, TrainObserver &Observer,
                    TrainResult &Result) {
  const TunableProgram &Code = Tools.program();
  Verifier OfPasses = createVerifier(Options, Tools, Base, Time, Observer);
  auto Best = judgeFinalists(Found, Options, Code, OfPasses, Time, Result);
  if (!Best)
    return Best.takeError();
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
  }
  if (Error E = judgeIncumbent(Options, Tools, Base, Own, Judge, Time, Winner,
                               Result))
    return E;

  Model &M = Result.Trained;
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

/// Finds out what the report will say. None of this changes the model.
static Error explain(const Findings &Found, const TrainOptions &Options,
                     Toolchain &Tools, const Baseline &Base, Budget &Time,
                     TrainResult &Result) {
  const Model &Trained = Result.Trained;
  Evidence &Seen = Result.Seen;
  double Seconds = Time.secondsToExplain(), Deadline = Time.elapsed() + Seconds;
  // This search's trials say nothing of an incumbent.
  if (Result.Fate != IncumbentFate::Kept && Seconds > 0 &&
      !Time.interrupted()) {
    Time.beginFor("explaining the result",
                  Found.Failures.empty() ? Seconds : 0.6 * Seconds);
    Random Rng(Options.Seed);
    if (!Found.Fitted && !Found.Believed)
      Seen.Terms = bootstrapTerms(Trained.Predictor, Found.Learnt, Rng);
    Seen.HeldOut = crossValidate(Found.Learnt, Rng);
    if (Trained.Outcome->Improved && !Result.WasRebuilt && Tools.inProcess())
      if (Error E = measureEffects(Trained, Options, Tools, Base, Time, Seen))
        return E;
  }
  if (!Tools.inProcess())
    return Error::success();
  Time.beginFor("reducing failures", Deadline - Time.elapsed());
  return keepReproducers(Found.Failures, Options, Tools, Base, Time,
                         Seen.Reproducers);
}

namespace {
/// The build whose passes are tuned.
struct TunedProgram {
  std::optional<Toolchain> Tools;
  std::optional<Baseline> Base;
};
} // namespace

/// Chooses the switches, and measures the baseline under them.
static Error prepare(TrainOptions &Options, Exploration &Switches,
                     TrialStore &Store, Budget &Time, TrainObserver &Observer,
                     TunedProgram &Tuned) {
  const Model *Earlier =
      Options.Search.Earlier ? &*Options.Search.Earlier : nullptr;
  // The incumbent can be measured only if its files are among those rebuilt.
  const Model *Covered = Earlier || !whyIncumbentIsOut(Options).empty()
                             ? Earlier
                             : &*Options.Results.Existing.Parsed;
  auto Measure = [&]() -> Error {
    Expected<Project> Commands = describeProject(Options, Earlier);
    if (!Commands)
      return Commands.takeError();
    return Tuned.Base.emplace().measure(
        Options, Tuned.Tools.emplace(std::move(*Commands)), {&Store, Covered},
        Time, Observer);
  };

  bool Inherits = Earlier && !Earlier->Switches.empty();
  if (StringRef Bar = Options.findBarToSwitches(); Inherits && !Bar.empty())
    Observer.warning("the switches of the model to start from are left out, "
                     "since they do not go with " +
                     Bar);
  else if (Options.Search.Explore || Inherits)
    if (Error E = Switches.chooseSwitches(Options, Time, Observer))
      return E;
  if (Error E = Measure())
    return E;
  // Only running the build shows which compiler it names.
  if (Tuned.Tools->program().Captured.IsByOtherCompiler && !Switches.hasRun()) {
    if (Error E = Switches.chooseSwitches(Options, Time, Observer))
      return E;
    if (Error E = Measure())
      return E;
  }

  Toolchain &Tools = *Tuned.Tools;
  if (!Options.Source.Switches.empty())
    if (Error E = Switches.handOver(Tools, *Tuned.Base, Options.Keep))
      return E;
  if (Earlier)
    reportDrift(Tools.program(), *Earlier, Observer);
  return checkOptionsFit(Options, Tools.program(), *Tuned.Base, Observer);
}

Expected<TrainResult>
poset::train(TrainOptions Options, TrainObserver &User,
             function_ref<Error(const TrainResult &)> OnVerdict) {
  WarningLog Observer(User);
  // Mistakes in the options must not cost a store.
  if (Error E = describeProject(Options, nullptr).takeError())
    return E;
  Expected<TrialStore> Store = TrialStore::open(Options.Results.StorePath);
  if (!Store)
    return Store.takeError();

  Budget Time(Options.Time, Observer);
  Time.progress().MaxTrials = Options.Search.MaxTrials;
  BuildClient Keeper;
  if (Error E = keepRecordings(Options, Keeper))
    return E;
  Exploration Switches;
  TunedProgram Tuned;
  if (Error E = prepare(Options, Switches, *Store, Time, Observer, Tuned))
    return E;
  Toolchain &Tools = *Tuned.Tools;
  Baseline &Base = *Tuned.Base;

  SearchLoop Loop(Time, Observer, Options.Seed, &*Store);
  Findings Found;
  if (!Tools.program().Captured.IsByOtherCompiler) {
    if (Error E = Options.Search.Method(Options, Tools, Base, Loop, Found))
      return E;
    if (Tools.program().isLarge() && !Options.Work.Workloads.empty() &&
        !Time.interrupted())
      if (Error E = checkForUndefinedBehaviour(Tools, Base, Time, Observer))
        return E;
  }

  TrainResult Result;
  Result.Seen = std::move(Found.Seen);
  Result.Seen.Study = Store->selected();
  if (Error E =
          decide(Found, Options, Switches, Tools, Base, Time, Observer, Result))
    return E;
  if (Error E = OnVerdict(Result))
    return E;

  if (Error E = explain(Found, Options, Tools, Base, Time, Result))
    Observer.warning("could not finish explaining the result: " +
                     toString(std::move(E)));
  Result.Seen.Warnings = std::move(Observer.Warnings);
  // A file that is kept has the figures of its own training, as its record
  // does.
  bool IsNew = Result.Fate != IncumbentFate::Kept;
  if (Error E = Store->putEvidence(
          digest(modelText(IsNew ? Result.Trained
                                 : *Options.Results.Existing.Parsed)),
          Result.Seen, /*Replace=*/IsNew))
    return E;
  return Result;
}
