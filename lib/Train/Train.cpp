//===- Train.cpp - From sources to a verified model -----------------------===//

#include "Poset/Train/Train.h"
#include "Decide.h"
#include "Poset/Pipeline/Catalogue.h"
#include "RecordedBuild.h"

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
    bool HasEdits =
        Trained.Outcome->Improved && !Result.WasRebuilt && Tools.inProcess();
    if (HasEdits && isTimed(Options.Measuring.Goal))
      Seen.Hints =
          expectedToOptional(findSourceHints(Trained, Options, Tools, Time))
              .value_or(std::vector<SourceHint>());
    if (HasEdits)
      if (Error E = measureEffects(Trained, Options, Tools, Base, Time, Seen))
        return E;
  }
  if (!Tools.inProcess())
    return Error::success();
  Time.beginFor("reducing failures", Deadline - Time.elapsed());
  return keepReproducers(Found.Failures, Options, Tools, Base, Time,
                         Seen.Reproducers);
}

/// Drops switches, the last first, until the project's tests pass.
static Error testSwitches(TrainOptions &Options, Exploration &Switches,
                          ProjectTests &Tests,
                          const std::unique_ptr<TunedProgram> &Tuned,
                          function_ref<Error()> Measure,
                          TrainObserver &Observer) {
  for (const SwitchSet &Now = Options.Source.Switches;
       !Now.without(CompilerSwitch).empty();) {
    const TunableProgram &Code = Tuned->Tools.program();
    Expected<std::string> Failure =
        Tests.run(Code.modelWith(Code.reference()), Now, Tuned->Base.External,
                  Tuned->Tools);
    if (!Failure || Failure->empty())
      return Failure.takeError();
    Observer.note("the switch " + Now.Names.back() +
                  " is ruled out: " + *Failure);
    Switches.dropLastSwitch(Options);
    if (Error E = Tests.restoreTree(Tuned->Tools))
      return E;
    if (Error E = Measure())
      return E;
  }
  return Error::success();
}

/// Chooses the switches, and measures the baseline under them.
static Error prepare(TrainOptions &Options, Exploration &Switches,
                     ProjectTests &Tests, TrialStore &Store, Budget &Time,
                     TrainObserver &Observer,
                     std::unique_ptr<TunedProgram> &Tuned) {
  const std::optional<Model> &Earlier = Options.Search.Earlier;
  auto Measure = [&] {
    return TunedProgram::measure(Options, Store, Time, Observer)
        .moveInto(Tuned);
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
  if (Tuned->Tools.program().Captured.IsByOtherCompiler && !Switches.hasRun()) {
    if (Error E = Switches.chooseSwitches(Options, Time, Observer))
      return E;
    if (Error E = Measure())
      return E;
  }

  if (Error E = Tests.checkBaseline(Options.Source.Switches.empty()
                                        ? Tuned->Base.External
                                        : Switches.own().Checks.Baseline,
                                    Tuned->Tools))
    return E;
  if (Error E =
          testSwitches(Options, Switches, Tests, Tuned, Measure, Observer))
    return E;
  Tuned->Base.Costs.Tests = Tests.seconds();
  Time.setCosts(Tuned->Base.Costs);
  Time.announce();

  Toolchain &Tools = Tuned->Tools;
  if (!Options.Source.Switches.empty())
    if (Error E = Switches.handOver(Tools, Tuned->Base, Options.Keep))
      return E;
  if (Earlier)
    reportDrift(Tools.program(), *Earlier, Observer);
  if (Error E =
          checkOptionsFit(Options, Tools.program(), Tuned->Base, Observer))
    return E;
  if (Error E = Tests.restoreTree(Tools))
    return E;
  return holdContest(Options, Switches.ratio(), Tuned, Store, Time, Observer);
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
  ProjectTests Tests(Options, Time);
  std::unique_ptr<TunedProgram> Tuned;
  if (Error E =
          prepare(Options, Switches, Tests, *Store, Time, Observer, Tuned))
    return E;
  Toolchain &Tools = Tuned->Tools;
  Baseline &Base = Tuned->Base;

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
  Error Trouble =
      decide(Found, Options, Switches, *Tuned, Tests, Time, Observer, Result);
  if (!Trouble)
    Trouble = OnVerdict(Result);
  if (Error E = joinErrors(std::move(Trouble), Tests.restoreTree(Tools)))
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
