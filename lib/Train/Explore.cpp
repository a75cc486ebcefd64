//===- Explore.cpp - Choose build switches --------------------------------===//

#include "Explore.h"
#include "Poset/Build/Binary.h"
#include "Poset/Model/Switches.h"
#include "Poset/Pipeline/Catalogue.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poset;

static bool hasSwitch(const Program &P, const BuildSwitch &S) {
  if (S.Group == "level")
    return S.Name == P.Level;
  auto Shows = [&](StringRef Word) { return Word.contains(S.Sign); };
  return any_of(P.Links.front().Line, Shows) ||
         any_of(P.Units,
                [&](const Unit &U) { return any_of(U.Frontend, Shows); });
}

/// The flag of the user's that \p S would override, in words, or the empty
/// string.
static std::string findContraryFlag(const Project &P, const BuildSwitch &S) {
  for (const auto &[Flag, File] : P.ExplicitFlags)
    if (is_contained(split(S.Against, ' '), Flag))
      return "it would override " + Flag + ", with which '" + File +
             "' is built";
  return "";
}

Command poset::missingSwitches(const Program &P, Objective Goal) {
  Command Names;
  Triple Target(P.triple());
  // wasm-ld drops what is unused anyway, and no LTO is trained for it.
  if (!P.isLinked() || Goal == Objective::IRSize || Target.isWasm())
    return Names;
  for (const BuildSwitch &S : buildSwitches())
    if (S.Purposes &
            (isStatic(Goal) ? BuildSwitch::ForSize : BuildSwitch::ForSpeed) &&
        !hasSwitch(P, S) && (S.Name != "save-restore" || Target.isRISCV()) &&
        (S.Name != ProfileSwitch || !P.isBareMetal()))
      Names.push_back(S.Name.str());
  return Names;
}

namespace {
/// A build that is only being tried has nothing to tell the user.
struct Silence : TrainObserver {
  void progress(const Progress &) override {}
  void note(const Twine &) override {}
  void warning(const Twine &) override {}
};

/// Switches change what is captured, so each set has a toolchain of its own.
struct SwitchedBuild {
  Error make(const TrainOptions &Options, Budget &Time, bool UsersWayOnly) {
    Expected<Project> Commands =
        describeProject(Options, Options.Earlier ? &*Options.Earlier : nullptr);
    if (!Commands)
      return Commands.takeError();
    return Base.build(Options, Tools.emplace(std::move(*Commands)), Time, Quiet,
                      UsersWayOnly);
  }
  const Program &program() const { return Tools->program().Captured; }

  Silence Quiet;
  std::optional<Toolchain> Tools;
  Baseline Base;
};

/// Measures builds with switches against the user's own.
class SwitchJudge {
public:
  SwitchJudge(const TrainOptions &Options, SwitchedBuild &Plain,
              const OwnBuild &Described, Budget &Time);
  /// If it is ruled out, the result's detail says why.
  Expected<Measurement> measure(const TrainOptions &Switched);

private:
  SwitchedBuild &Plain;
  const OwnBuild &Described;
  Budget &Time;
  EvaluatorOptions Checks;
  Random Rng;
};
} // namespace

SwitchJudge::SwitchJudge(const TrainOptions &Options, SwitchedBuild &Plain,
                         const OwnBuild &Described, Budget &Time)
    : Plain(Plain), Described(Described), Time(Time),
      Checks(
          constrainedBy(Options, Plain.Tools->program(), Plain.Base.External)),
      Rng(Options.Seed) {
  Checks.Timing = Plain.Base.Timing ? &*Plain.Base.Timing : nullptr;
  Checks.MaxSlowdown = Options.Keep.MaxSlowdown;
  // The linker's switches leave the objects as they are.
  Checks.SharesByCode = false;
  constexpr double ShareOfTime = 0.015, Default = 2;
  double Seconds = std::isfinite(Time.secondsLeft())
                       ? ShareOfTime * Time.secondsLeft()
                       : Default;
  Checks.Repetitions =
      isStatic(Checks.Goal)
          ? 0
          : unsigned(std::clamp(
                Seconds / (2 * Plain.Base.Runs->secondsPerRun()), 4.0, 40.0));
}

Expected<Measurement> SwitchJudge::measure(const TrainOptions &Switched) {
  auto RuleOut = [](std::string Why) {
    return Measurement{{Fault::Failed, std::move(Why)}};
  };
  SwitchedBuild Own;
  if (Error E = Own.make(Switched, Time, /*UsersWayOnly=*/true))
    return RuleOut(toString(std::move(E)));
  Expected<OwnBuild> Now = Own.Base.describe(*Own.Tools);
  if (!Now)
    return Now.takeError();
  const TunableProgram &Code = Plain.Tools->program();
  BuildResult Built = Own.Base.External;
  Built.Built.Harms =
      compareImages({Described.Shipped,
                     {Switched.Keep.MaxStack, Switched.Keep.MaxFrame,
                      Now->Level != Described.Level, Code.Regions}},
                    Now->Shipped, Code.Source);
  // It has linked, so whatever it imports is there.
  Built.Built.Imports.clear();
  if (Error E =
          Plain.Tools->importBinary(Built.binary()).moveInto(Built.Directory))
    return E;
  return Evaluator(Plain.Tools->external(), *Plain.Base.Runs, Checks)
      .evaluateBuilt(Built, Rng);
}

/// A switch is tried here, wherever the workloads run.
static TrainOptions withFlags(TrainOptions Options,
                              ArrayRef<std::string> Flags) {
  append_range(Options.Flags, Flags);
  Options.Remote = {};
  return Options;
}

Expected<std::string> Exploration::collectProfile(TrainOptions Options,
                                                  Toolchain &Tools,
                                                  const Baseline &Base,
                                                  Budget &Time) {
  std::string Raw = Scratch + "/raw";
  Options = withFlags(std::move(Options), "-fprofile-generate=" + Raw);
  Options.CollectsProfile = true;
  Options.Keep = {};
  SwitchedBuild Counting;
  if (Error E = Counting.make(Options, Time, /*UsersWayOnly=*/true))
    return toString(std::move(E));
  Expected<std::string> Copy =
      Tools.importBinary(Counting.Base.External.binary());
  if (!Copy)
    return Copy;
  // What the user's build has run is not the workload.
  discardDirectory(Raw);
  Expected<RunResult> Seen =
      Base.Runs->run(binaryPath(*Copy), Base.generousGrace());
  if (!Seen)
    return Seen.takeError();
  if (Seen->Status != Fault::None)
    return Seen->Detail;
  Command Merge = listDirectory(Raw);
  if (Merge.empty())
    return "the workloads left no profile on this machine";
  Merge.insert(Merge.begin(), {POSET_PROFDATA, "merge", "-o", profile()});
  return toString(Tools.client().runAll("llvm-profdata", Merge).takeError());
}

Error Exploration::chooseSwitches(TrainOptions &Options, Budget &Time,
                                  TrainObserver &Observer) {
  constexpr StringLiteral Activity = "trying build switches";
  constexpr double ShareOfTime = 0.5, ShareForUnlikely = 0.08;
  double Deadline = Time.elapsed() + ShareOfTime * Time.secondsLeft(),
         EarlyDeadline = Time.elapsed() + ShareForUnlikely * Time.secondsLeft();
  Time.beginFor(Activity, Time.secondsLeft());
  if (Error E = makeScratchDirectory().moveInto(Scratch))
    return E;
  SwitchedBuild Own;
  if (Error E = Own.make(Options, Time, /*UsersWayOnly=*/false))
    return E;
  if (Error E = Own.Base.run(Options, *Own.Tools, Own.Quiet))
    return E;
  Plain = Own.Base.External;
  Plain.Directory = Scratch;
  PlainLevel = Own.program().Level;
  if (Error E = joinErrors(
          copyBinary(Own.Base.External.binary(), Scratch),
          measureFootprint(Own.Base.External, *Own.Tools, Options.Keep)
              .moveInto(PlainFootprint)))
    return E;
  if (Error E = Own.Base.describe(*Own.Tools).moveInto(Described))
    return E;

  SwitchJudge Judge(Options, Own, Described, Time);
  double Best = 1, Slowdown = 1;
  Command Chosen;
  for (const std::string &Name :
       missingSwitches(Own.program(), Options.Measuring.Goal)) {
    // For time, the search has better use for the seconds.
    bool IsUnlikely = Own.Base.Runs->isNoisy() && findSwitch(Name)->SeldomPays;
    if (IsUnlikely && Time.elapsed() > EarlyDeadline)
      continue;
    if (Time.elapsed() > Deadline || Time.interrupted()) {
      Observer.warning("there was no time to try the switch " + Name);
      continue;
    }
    Command Tried = Chosen;
    erase_if(Tried, [Group = findSwitch(Name)->Group](StringRef Other) {
      return !Group.empty() && findSwitch(Other)->Group == Group;
    });
    Tried.push_back(Name);
    Measurement Result;
    Result.Detail =
        findContraryFlag(Own.Tools->program().Commands, *findSwitch(Name));
    if (Name == ProfileSwitch && Result.Detail.empty())
      if (Error E = collectProfile(Options, *Own.Tools, Own.Base, Time)
                        .moveInto(Result.Detail))
        return E;
    if (Result.Detail.empty())
      if (Error E =
              Judge.measure(withFlags(Options, switchFlags(Tried, profile())))
                  .moveInto(Result))
        return E;
    if (!Result.Detail.empty() || !Result.succeeded()) {
      Observer.note("the switch " + Name + " is ruled out: " +
                    StringRef(Result.Detail).take_front(400));
      continue;
    }
    // Under noise, a switch must do more than tie. Each takes levers from the
    // search or slows it, and one that seldom pays is more likely to be lucky.
    double Margin = IsUnlikely ? 0.03 : Own.Base.Runs->isNoisy() ? 0.015 : 0;
    bool Pays = Result.Ratio < Best * (1 - Margin);
    Observer.note(formatv(
        "the switch {0} gives {1:f3} of your build, and is {2}", Name,
        Options.Measuring.displayed(Result.Ratio), Pays ? "kept" : "left out"));
    if (Pays) {
      Chosen = std::move(Tried);
      Best = Result.Ratio;
      Slowdown = Result.Slowdown;
      if (Error E = makeParent(stepDirectory(Name) + "/"))
        return E;
      if (Error E = copyBinary(Result.binary(), stepDirectory(Name)))
        return E;
      StepBytes[Name] = Result.Built.Size;
    }
  }
  append_range(Options.Flags, switchFlags(Chosen, profile()));
  // The passes get what the switches have left of it.
  MaxSlowdown = Options.Keep.MaxSlowdown;
  Options.Keep.MaxSlowdown /= Slowdown;
  Options.Switches = std::move(Chosen);
  return Error::success();
}

Expected<std::vector<SwitchStep>>
Exploration::measureSteps(const TrainOptions &Options, Toolchain &Tools,
                          const Baseline &Base, Budget &Time) const {
  std::vector<SwitchStep> Steps;
  Command Binaries;
  for (const std::string &Name : Options.Switches) {
    Steps.push_back(
        {Name, double(StepBytes.at(Name)) / double(Plain.Built.Size)});
    Expected<std::string> Copy =
        Tools.importBinary(binaryPath(stepDirectory(Name)));
    if (!Copy)
      return Copy.takeError();
    Binaries.push_back(binaryPath(*Copy));
  }
  // The figures that chose them are flattering.
  if (!isStatic(Options.Measuring.Goal)) {
    Random Rng(Options.Seed);
    double Seconds = std::min(Time.secondsToRace() / 2, Time.secondsLeft());
    auto Results = Base.Runs->race(
        Plain.binary(), Binaries,
        {Time.repetitionsWithin(2 * Seconds / double(Binaries.size() + 1))},
        Rng);
    if (!Results)
      return Results.takeError();
    for (auto [Step, R] : zip(Steps, *Results)) {
      if (R.Status != Fault::None)
        return std::vector<SwitchStep>();
      Step.Ratio =
          Options.Measuring.displayed(R.Samples.ratio(VerdictConfidence).Value);
    }
  }
  for (size_t I = Steps.size(); --I;)
    Steps[I].Ratio /= Steps[I - 1].Ratio;
  return Steps;
}

Error Exploration::conclude(const Finalist &Shipped,
                            const TrainOptions &Options, Toolchain &Tools,
                            const Baseline &Base, Budget &Time,
                            TrainObserver &Observer, TrainResult &Result) {
  if (Error E = Tools.importBinary(Plain.binary()).moveInto(Plain.Directory))
    return E;
  VerifierOptions Settings =
      createVerifier(Options, Tools, Base, Time, Observer).options();
  Settings.Checks.Baseline = Plain;
  Settings.Counted = Plain.Built;
  Settings.MaxSlowdown = MaxSlowdown;
  Verifier Judge(Tools.external(), *Base.Runs, *Base.Validation, Settings, Time,
                 Observer);
  Expected<Assessment> Whole = Judge.assess(
      Shipped, std::min(Time.secondsToRace() / 2, Time.secondsLeft()),
      /*IsIncumbent=*/false);
  if (!Whole)
    return Whole.takeError();

  Model &M = Result.Trained;
  Evidence &Seen = Result.Seen;
  Verdict &V = Whole->Figures;
  Seen.Runs = std::move(Whole->Runs);
  Seen.Validation = std::move(Whole->Validation);
  Seen.Memory->Baseline = PlainFootprint;
  if (V.Improved) {
    V.SwitchRatio = V.Ratio / M.Outcome->Ratio;
    M.Outcome = V;
    M.Switches = Options.Switches;
    Seen.Bytes = {double(Plain.Built.Size), double(Shipped.Build.Built.Size)};
    if (M.Switches.size() > 1)
      if (Error E =
              measureSteps(Options, Tools, Base, Time).moveInto(Seen.Steps))
        return E;
    if (is_contained(M.Switches, ProfileSwitch))
      return readFile(profile()).moveInto(Result.Profile);
    return Error::success();
  }

  V.Tuned = V.Baseline;
  V.Ratio = V.Low = V.High = 1;
  Model Stock{M.Kind, PlainLevel,
              stockVocabulary(cantFail(parseLevel(PlainLevel)))};
  Stock.Verified = Plan{{Stock.Vocab.reference(), {}}};
  Stock.Outcome = V;
  Stock.Provenance = M.Provenance;
  Stock.Sources = M.Sources;
  Stock.OnlySources = M.OnlySources;
  M = std::move(Stock);
  Result.Fate = IncumbentFate::Excluded;
  Seen.Memory->Tuned = PlainFootprint;
  Seen.Bytes.reset();
  Seen.Functions.clear();
  return Error::success();
}
