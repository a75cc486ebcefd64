//===- Train.cpp - From sources to a verified model -----------------------===//

#include "Poset/Train/Train.h"
#include "Explore.h"
#include "Poset/Build/Compiler.h"
#include "Poset/Model/Describe.h"
#include "Poset/Model/Switches.h"
#include "Poset/Pipeline/Catalogue.h"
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
  if (Options.FreezeOrdering && !Code.tunesChoices(Options.Measuring.Goal))
    return createStringError(
        "--freeze-ordering leaves nothing to tune: that takes a program with "
        "choices, and an objective that is measured by running it");
  if (!Options.OptionForChoices.empty() &&
      !Code.tunesChoices(Options.Measuring.Goal))
    Observer.warning("--" + Options.OptionForChoices +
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

/// Holds no time or absolute path, so the same training gives the same file.
static json::Object provenance(const TrainOptions &Options,
                               const TunableProgram &Code, uint64_t Trials) {
  json::Array Inputs, Workloads;
  for (const Unit &U : Code.Captured.Units)
    Inputs.push_back(U.File);
  for (const Workload &W :
       Options.Sizes.empty() ? Options.Workloads : Options.SizedWorkloads)
    Workloads.push_back(W.Run);
  ArrayRef<std::string> Flags =
      ArrayRef(Code.Commands.Flags)
          .drop_back(switchFlags(Options.Switches, "").size());
  json::Object Facts{{"tool", "llvm-poset " POSET_VERSION},

                     {"inputs", std::move(Inputs)},
                     {"flags", Flags.vec()},
                     {"workloads", std::move(Workloads)},
                     {"strategy", Options.StrategyName},
                     {"seed", Options.Seed},
                     {"trials", static_cast<int64_t>(Trials)}};
  if (!Options.Sizes.empty())
    Facts["sizes"] = {Options.Sizes.front(), Options.Sizes.back()};
  if (!Options.BuildScript.empty())
    Facts["build"] = Options.BuildScript;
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

static void noteSizes(const FunctionTable &Functions,
                      const VerifierOptions &Before, const Finalist &After,
                      Evidence &Seen) {
  Seen.Bytes = {static_cast<double>(Before.Checks.Baseline.Built.Size),
                static_cast<double>(After.Build.Built.Size)};
  std::multimap<double, FunctionChange, std::greater<>> ByChange;
  for (auto [Info, Old, New] : zip(Functions, Before.Counted.FunctionSizes,
                                   After.Counted.FunctionSizes))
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

/// Measures the finalists and the incumbent afresh, and makes the model.
static Error decide(const Findings &Found, const TrainOptions &Options,
                    Exploration &Switches, Toolchain &Tools,
                    const Baseline &Base, Budget &Time, TrainObserver &Observer,
                    TrainResult &Result) {
  const TunableProgram &Code = Tools.program();
  Verifier Judge = createVerifier(Options, Tools, Base, Time, Observer);
  Verdict Outcome;
  std::optional<Finalist> Winner;
  if (Found.Untried)
    if (Error E = Judge.judge(Trial{*Found.Untried}, Outcome, Result.Seen)
                      .moveInto(Winner))
      return E;
  if (!Winner || (!Found.Finalists.empty() &&
                  Winner->Counted.OwnBytes >
                      Found.Finalists.front().Result.Built.OwnBytes)) {
    Verdict OfFinalists;
    Evidence Seen = Result.Seen;
    auto Best = Judge.judge(Found.Finalists, OfFinalists, Seen);
    if (!Best)
      return Best.takeError();
    if (*Best || !Winner) {
      Winner = std::move(*Best);
      Outcome = std::move(OfFinalists);
      Result.Seen = std::move(Seen);
    }
  }
  if (uint64_t Trials = Result.Seen.Trials;
      Found.Finalists.empty() &&
      Trials + Result.Seen.SampleTrials < Budget::MinUsefulTrials &&
      Options.MaxTrials != 0U && !Time.interrupted() &&
      (Options.MaxTrials == Trials || Time.secondsToSearch() <= 0))
    Outcome.Reason = formatv(
        "{0} {1} too few to learn anything; give it {2}",
        counted(Trials, "trial"), Trials == 1 ? "is" : "are",
        Options.MaxTrials == Trials ? "--trials=100" : Time.usefulLimit());
  Model &M = Result.Trained =
      Code.modelWith(Winner ? Winner->Candidate : Code.reference());
  if (Winner && M.Rules.empty())
    M.Rules = Found.Rules;
  M.Predictor = Found.Fitted.value_or(Found.Learnt.fit());
  M.IsLinear = Found.Fitted.has_value();
  M.Provenance = provenance(Options, Code, Result.Seen.Trials);
  M.Outcome = Outcome;

  if (Error E =
          judgeIncumbent(Options, Tools, Base, Judge, Time, Winner, Result))
    return E;
  if (Result.Fate == IncumbentFate::Kept)
    reportDrift(Code.Functions, M, Observer);
  if (Winner)
    noteSizes(Code.Functions, Judge.options(), *Winner, Result.Seen);
  constexpr size_t MaxMainFunctions = 12;
  if (Result.Fate != IncumbentFate::Kept)
    M.MainFunctions =
        ArrayRef(Result.Seen.Functions).take_front(MaxMainFunctions);
  Result.Inputs = dependencies(Code.Captured);
  if (Error E = measureMemory(Winner ? &Winner->Build : nullptr, Options.Keep,
                              Tools, Base)
                    .moveInto(Result.Seen.Memory))
    return E;

  Finalist Shipped =
      Winner.value_or(Finalist{{}, Base.External, Base.External.Built});
  if (!Options.Switches.empty()) {
    if (Error E = Switches.conclude(Shipped, Options, Tools, Base, Time,
                                    Observer, Result))
      return E;
    if (M.Switches.empty())
      Shipped.Build = Switches.plain();
  }
  if (!Options.Explore && Code.Kind == PipelineKind)
    Result.Seen.MissingSwitches =
        missingSwitches(Code.Captured, Options.Measuring.Goal);
  if (Error E = compareWithRivals(Shipped.Build, Options, Tools, Base, Time)
                    .moveInto(Result.Seen.Rivals))
    return E;
  return Options.KeepBinary ? keepBinary(Code.Captured, Shipped.Build, Result)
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
    if (!Found.Fitted)
      Seen.Terms = bootstrapTerms(Trained.Predictor, Found.Learnt, Rng);
    Seen.HeldOut = crossValidate(Found.Learnt, Rng);
    if (Trained.Outcome->Improved && Tools.inProcess())
      if (Error E = measureEffects(Trained, Options, Tools, Base, Time, Seen))
        return E;
  }
  if (!Tools.inProcess())
    return Error::success();
  Time.beginFor("reducing failures", Deadline - Time.elapsed());
  return keepReproducers(Found.Failures, Options, Tools, Base, Time,
                         Seen.Reproducers);
}

Expected<TrainResult>
poset::train(TrainOptions Options, TrainObserver &User,
             function_ref<Error(const TrainResult &)> OnVerdict) {
  WarningLog Observer(User);
  const Model *Earlier = Options.Earlier ? &*Options.Earlier : nullptr;
  Expected<Project> Commands = describeProject(Options, Earlier);
  if (!Commands)
    return Commands.takeError();
  Expected<TrialStore> Store = TrialStore::open(Options.StorePath);
  if (!Store)
    return Store.takeError();

  Budget Time(Options.Time, Observer);
  Time.progress().MaxTrials = Options.MaxTrials;
  Exploration Switches;
  if (Options.Explore) {
    if (Error E = Switches.chooseSwitches(Options, Time, Observer))
      return E;
    if (Error E = describeProject(Options, Earlier).moveInto(*Commands))
      return E;
  }
  Toolchain Tools(std::move(*Commands));
  Baseline Base;
  // The incumbent can be measured only if its files are among those rebuilt.
  const Model *Covered = Earlier || !whyIncumbentIsOut(Options).empty()
                             ? Earlier
                             : &*Options.Existing.Parsed;
  if (Error E =
          Base.measure(Options, Tools, {&*Store, Covered}, Time, Observer))
    return E;
  if (Options.Explore)
    Tools.holdTo(Switches.own(), Options.Keep);
  if (Earlier)
    reportDrift(Tools.program().Functions, *Earlier, Observer);
  if (Error E = checkOptionsFit(Options, Tools.program(), Base, Observer))
    return E;

  SearchLoop Loop(Time, Observer, Options.Seed, &*Store);
  Findings Found;
  if (Error E = Options.Method(Options, Tools, Base, Loop, Found))
    return E;
  if (Tools.program().isLarge() && !Options.Workloads.empty() &&
      !Time.interrupted())
    if (Error E = checkForUndefinedBehaviour(Tools, Base, Time, Observer))
      return E;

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
          digest(modelText(IsNew ? Result.Trained : *Options.Existing.Parsed)),
          Result.Seen, /*Replace=*/IsNew))
    return E;
  return Result;
}
