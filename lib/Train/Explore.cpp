//===- Explore.cpp - Choose build switches --------------------------------===//

#include "Explore.h"
#include "Poset/Build/Binary.h"
#include "Poset/Model/Switches.h"
#include "Poset/Pipeline/Catalogue.h"
#include "RecordedBuild.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poset;

static bool hasSwitch(const Program &P, const BuildSwitch &S) {
  if (S.Group == "level")
    return S.Name == P.Level;
  // The linker can drop only what has a section of its own.
  if (S.Name == "gc-sections" && !P.hasFlag("-flto=") &&
      !(P.hasFlag("-ffunction-sections") && P.hasFlag("-fdata-sections")))
    return false;
  auto Shows = [&](StringRef Word) { return Word.contains(S.Sign); };
  return any_of(P.Links.front().Line, Shows) ||
         any_of(P.Units,
                [&](const Unit &U) { return any_of(U.Frontend, Shows); });
}

static bool suits(const BuildSwitch &S, const Program &P,
                  bool SetsGlobalPointer) {
  Triple Target(P.triple());
  if (S.Name == CompilerSwitch)
    return P.IsByOtherCompiler;
  if (!P.isLinked() || hasSwitch(P, S))
    return false;
  // wasm-ld drops what is unused anyway.
  if (Target.isWasm())
    return S.Name == "lto" || S.Group == "level";
  // What stands in for GCC has the option already.
  if (S.Name == GlobalPointerSwitch)
    return SetsGlobalPointer && compat::LldRelaxesGP && !P.IsByOtherCompiler;
  return (S.Name != SaveRestoreName || Target.isRISCV()) &&
         (S.Name != ProfileSwitch || !P.isBareMetal());
}

Command poset::missingSwitches(const Program &P, Objective Goal,
                               bool SetsGlobalPointer) {
  Command Names;
  for (const BuildSwitch &S : buildSwitches())
    if (S.Purposes &
            (isStatic(Goal) ? BuildSwitch::ForSize : BuildSwitch::ForSpeed) &&
        Goal != Objective::IRSize && suits(S, P, SetsGlobalPointer))
      Names.push_back(S.Name.str());
  return Names;
}

std::string Exploration::profileFor(const SwitchSet &Switches) const {
  // Each level gives functions other shapes before they are counted.
  return Scratch + "/counts" + Switches.memberOf("level").str() + ".profdata";
}

void Exploration::dropLastSwitch(TrainOptions &Options) {
  Chosen.Names.pop_back();
  Chosen.Profile = profileFor(Chosen);
  Options.Source.Switches = Chosen;
}

Expected<std::string> Exploration::findProfile(SwitchSet &Switches,
                                               const TrainOptions &Options,
                                               Toolchain &Tools,
                                               const Baseline &Base,
                                               Budget &Time) const {
  Switches.Profile = profileFor(Switches);
  if (!Switches.hasProfile() || sys::fs::exists(Switches.Profile))
    return "";
  return collectProfile(Switches, Options, Tools, Base, Time);
}

static bool onlyDeepens(const Artifact &Built) {
  return !Built.Harms.empty() &&
         all_of(Built.Harms, std::mem_fn(&Harm::IsOfStack));
}

/// A search for size may yet mend what clang does to the stack and to regions.
static bool mayMend(const SwitchSet &Switches, const TrainOptions &Options) {
  return Switches.changesCompiler() && isStatic(Options.Measuring.Goal);
}

Expected<Measurement> Exploration::measure(SwitchSet &Switches,
                                           const TrainOptions &Options,
                                           Toolchain &Tools,
                                           const Baseline &Base, Budget &Time,
                                           Random &Rng) const {
  std::string Why = findContraryFlag(Own.ExplicitFlags, Switches.Names.back());
  if (Why.empty())
    if (Error E =
            findProfile(Switches, Options, Tools, Base, Time).moveInto(Why))
      return E;
  bool MayMend = mayMend(Switches, Options);
  if (Why.empty() && Switches.changesCompiler()) {
    Expected<Mix> Files =
        chooseLeftFiles(Switches, {},
                        {Own.allowances(Options.Keep), /*BySize=*/false,
                         /*MayOverflow=*/true, /*MayDeepen=*/MayMend},
                        Options, Tools.client());
    if (!Files)
      return Files.takeError();
    Switches.Left = std::move(Files->Left);
    Why = std::move(Files->Objection);
  }
  SwitchedBuild Switched;
  if (Why.empty())
    Why = toString(Switched.make(Options, Switches, nullptr, Time));
  if (!Why.empty())
    return Measurement{{Fault::Failed, std::move(Why)}};
  Expected<BuildResult> Built = Switched.withoutPlan(Own, Tools);
  if (!Built)
    return Built.takeError();

  EvaluatorOptions Checks = Own.Checks;
  Checks.Timing = Base.Timing ? &*Base.Timing : nullptr;
  Checks.MaxSlowdown = Own.MaxSlowdown;
  std::vector<Harm> Deepening;
  if (MayMend) {
    Checks.Regions.clear();
    Checks.MaxStack = 0;
    Checks.Baseline.Built.LargeFrames = Built->Built.LargeFrames;
  }
  // The user is told what a deeper stack would buy.
  if (MayMend || onlyDeepens(Built->Built)) {
    copy_if(Built->Built.Harms, std::back_inserter(Deepening),
            std::mem_fn(&Harm::IsOfStack));
    erase_if(Built->Built.Harms, std::mem_fn(&Harm::IsOfStack));
  }
  constexpr double ShareOfTime = 0.015, Default = 2;
  double Seconds = std::isfinite(Time.secondsLeft())
                       ? ShareOfTime * Time.secondsLeft()
                       : Default;
  Checks.Repetitions = isStatic(Checks.Goal)
                           ? 0
                           : unsigned(std::clamp<double>(
                                 Seconds / (2 * Base.Runs->secondsPerRun()),
                                 Base.Runs->repetitions(4, 2), 40));
  Expected<Measurement> Result = Evaluator(Tools.external(), *Base.Runs, Checks)
                                     .evaluateBuilt(*Built, Rng);
  if (Result)
    append_range(Result->Built.Harms, Deepening);
  return Result;
}

Error Exploration::keepStep(StringRef Name, const BuildResult &Built,
                            const Program &P) {
  StepBytes[Name.str()] = Built.Built.Size;
  if (Error E = makeParent(stepDirectory(Name) + "/"))
    return E;
  return P.isLinked() ? copyBinary(Built.binary(), stepDirectory(Name))
                      : Error::success();
}

/// Under noise, a switch must do more than tie, since it takes levers from the
/// search. If it makes builds \p Slowing times as long, it takes trials too.
static double marginFor(bool SeldomPays, double Slowing) {
  // One that seldom pays is more likely to have been lucky.
  constexpr double Usual = 0.015, IfUnlikely = 0.03, GainPerDoubling = 0.015;
  return (SeldomPays ? IfUnlikely : Usual) +
         GainPerDoubling * std::log2(std::max(1.0, Slowing));
}

/// Tells how to get the \p Ratio of \p Built, if only the stack rules it out.
static std::string offerForStack(const Artifact &Built, const Artifact &Own,
                                 double Ratio, bool IsBareMetal) {
  if (!onlyDeepens(Built) ||
      (IsBareMetal && Built.StackBytes <= Own.StackBytes))
    return "";
  return formatv(
      IsBareMetal
          ? "; with room from --max-stack, it gives {0:f3} of your build"
          : "; it gives {0:f3} of your build, so add it to your own flags if "
            "the stack has room",
      Ratio);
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
  const std::optional<Model> &Earlier = Options.Search.Earlier;
  Expected<Project> Commands =
      describeProject(Options, Earlier ? &*Earlier : nullptr);
  if (!Commands)
    return Commands.takeError();
  SilentObserver Quiet;
  Toolchain Tools(std::move(*Commands));
  Baseline Base;
  if (Error E =
          Base.build(Options, Tools, {}, Time, Quiet, /*UsersWayOnly=*/false))
    return E;
  if (Error E = Base.run(Options, Tools, Quiet))
    return E;
  if (Error E = UsersBuild::describe(Options, Tools, Base).moveInto(Own))
    return E;

  Random Rng(Options.Seed);
  const Program &P = Tools.program().Captured;
  // Clang has to stand in before any pass can be tuned, even at a loss.
  double Best = P.IsByOtherCompiler ? INFINITY : 1, Slowdown = 1;
  const Images &Shipped = Own.Described.Shipped;
  Command Names =
      missingSwitches(P, Options.Measuring.Goal,
                      !Shipped.empty() && Shipped.front().SetsGlobalPointer);
  Time.setCosts(Base.estimateCosts(Options, Tools.program()));
  // Each switch is captured, built and run, and the baseline once more.
  constexpr double BuildsForEach = 2, RunsForEach = 8;
  Time.announce(double(Options.Search.Explore ? Names.size() + 1 : 2) *
                (BuildsForEach * Time.costs().ExternalBuild +
                 RunsForEach * Time.costs().Run));
  double BuildSeconds = Base.External.Seconds;
  for (auto [Index, Name] : enumerate(Names)) {
    bool IsInherited = Name == CompilerSwitch ||
                       (Earlier && is_contained(Earlier->Switches, Name));
    // For time, the search has better use for the seconds.
    bool IsUnlikely =
        !IsInherited && Base.Runs->isNoisy() && findSwitch(Name)->SeldomPays;
    if ((!Options.Search.Explore && !IsInherited) ||
        (IsUnlikely && Time.elapsed() > EarlyDeadline))
      continue;
    if (Name != CompilerSwitch &&
        (Time.elapsed() > Deadline || Time.interrupted())) {
      Observer.warning("there was no time to try the switch " + Name);
      continue;
    }
    Time.beginFor(
        formatv("{0}: {1}, {2} of {3}", Activity, Name, Index + 1, Names.size())
            .str(),
        Time.secondsLeft());
    SwitchSet Tried = Chosen.with(Name);
    double Began = Time.elapsed();
    Expected<Measurement> Result =
        measure(Tried, Options, Tools, Base, Time, Rng);
    if (!Result)
      return Result.takeError();
    SecondsPerSwitch = std::max(SecondsPerSwitch, Time.elapsed() - Began);
    double Margin = Base.Runs->isNoisy()
                        ? marginFor(IsUnlikely, Result->Seconds / BuildSeconds)
                        : 0;
    // Only the compiler may leave the search a stack to mend.
    const Artifact &Built = Result->Built, &Plain = Base.External.Built;
    bool MayDeepen =
        mayMend(Tried, Options) &&
        (Best == INFINITY ||
         (!Untuned.Harms.empty() &&
          Built.StackBytes <= std::max(Untuned.StackBytes, Plain.StackBytes)));
    if (Result->Detail.empty() && !Built.Harms.empty() && !MayDeepen)
      Result->Detail = Built.Harms.front().What;
    if (!Result->Detail.empty() || !Result->succeeded()) {
      double Would = isStatic(Options.Measuring.Goal)
                         ? double(Built.Size) / double(Plain.Size)
                     : Result->succeeded() ? Result->Ratio
                                           : INFINITY;
      bool WouldPay = Best != INFINITY && !Built.Harms.empty() &&
                      Would < Best * (1 - Margin);
      Observer.note(
          "the switch " + Name +
          " is ruled out: " + StringRef(Result->Detail).take_front(400) +
          (WouldPay
               ? offerForStack(Built, Plain, Options.Measuring.displayed(Would),
                               P.isBareMetal())
               : ""));
      if (FirstObjection.empty())
        FirstObjection = Result->Detail;
      Options.Search.TriesSaveRestore |= WouldPay && Name == SaveRestoreName;
      // It may do better with another switch.
      if (Name == CompilerSwitch) {
        Chosen = Chosen.with(Name);
        if (Error E = keepStep(Name, Base.External, P))
          return E;
      }
      continue;
    }
    bool Pays = Result->Ratio < Best * (1 - Margin);
    Observer.note(
        formatv("the switch {0} gives {1:f3} of your build, and is {2}", Name,
                Options.Measuring.displayed(Result->Ratio),
                Pays ? "kept" : "left out"));
    if (Pays) {
      Chosen = std::move(Tried);
      Best = Ratio = Result->Ratio;
      BuildSeconds = Result->Seconds;
      Slowdown = Result->Slowdown;
      Untuned = Result->Built;
      if (Error E = keepStep(Name, *Result, P))
        return E;
    }
  }
  if (Chosen.empty() || Best == INFINITY)
    return Error::success();
  Options.Source.Switches = Chosen;
  // The passes get what the switches have left of it.
  Options.Keep.MaxSlowdown /= Slowdown;
  Own.Checks.Baseline.Directory = Scratch;
  if (!P.isLinked())
    return Error::success();
  if (Error E = Base.linkLayouts(Tools))
    return E;
  return joinErrors(copyBinary(Base.External.binary(), Scratch),
                    copyLayouts(Base.External.Directory, Scratch));
}

Error Exploration::handOver(Toolchain &Tools, Baseline &Base,
                            const Constraints &Keep) {
  if (Untuned.Harms.empty()) {
    Tools.holdTo(Own.Described, Keep);
  } else {
    // Candidates stay held to clang's own image, and the verdict to the user's.
    uint64_t Wanted =
        std::max(Own.Checks.Baseline.Built.StackBytes, Keep.MaxStack);
    Tools.aimForStack(Wanted);
    for (auto [F, Start] : zip(Tools.program().Functions, Base.Starts)) {
      Start.IsTooDeep =
          Untuned.StackBytes > Wanted + 2 * uint64_t(Start.FrameRoom) ||
          any_of(
              Untuned.Harms, [Name = stemOf(F.Key.Symbol)](const Harm &Each) {
                return any_of(
                    concat<const std::string>(Each.Functions, Each.Outlined),
                    [&](StringRef Symbol) { return stemOf(Symbol) == Name; });
              });
      Start.FrameRoom = Start.IsTooDeep ? 0 : Start.FrameRoom;
    }
  }
  return Tools.importBuild(Own.Checks.Baseline).moveInto(Own.Checks.Baseline);
}

Expected<std::vector<SwitchStep>>
Exploration::measureSteps(const TrainOptions &Options, Toolchain &Tools,
                          const Baseline &Base, Budget &Time,
                          Command &Doubtful) const {
  const BuildResult &Plain = Own.Checks.Baseline;
  std::vector<SwitchStep> Steps;
  Command Binaries;
  for (const std::string &Name : Chosen.Names) {
    Steps.push_back(
        {Name, double(StepBytes.at(Name)) / double(Plain.Built.Size)});
    if (isStatic(Options.Measuring.Goal))
      continue;
    Expected<std::string> Copy =
        Tools.importBinary(binaryPath(stepDirectory(Name)));
    if (!Copy)
      return Copy.takeError();
    Binaries.push_back(binaryPath(*Copy));
  }
  // An exact step did gain, but a later one may have made it needless.
  if (!Base.Runs->isNoisy())
    Doubtful = ArrayRef(Chosen.Names).drop_back();
  // The figures that chose them are flattering.
  if (!isStatic(Options.Measuring.Goal)) {
    Random Rng(Options.Seed);
    double Seconds = std::min(Time.secondsToRace() / 2, Time.secondsLeft());
    auto Results = Base.Runs->race(
        Plain.binary(), Binaries,
        {Base.Runs->repetitions(
            Time.repetitionsWithin(2 * Seconds / double(Binaries.size() + 1)),
            3)},
        Rng);
    if (!Results)
      return Results.takeError();
    const std::vector<Costs> *Before = &Results->front().Samples.Baseline;
    for (auto [Step, R] : zip(Steps, *Results)) {
      if (R.Status != Fault::None)
        return std::vector<SwitchStep>();
      Step.Ratio =
          Options.Measuring.displayed(R.Samples.ratio(VerdictConfidence).Value);
      constexpr double Confidence = 0.8;
      if (Base.Runs->isNoisy() &&
          Pairs{R.Samples.Challenger, *Before}.ratio(Confidence).High >= 1)
        Doubtful.push_back(Step.Name);
      Before = &R.Samples.Challenger;
    }
  }
  for (size_t I = Steps.size(); --I;)
    Steps[I].Ratio /= Steps[I - 1].Ratio;
  return Steps;
}
