//===- Explore.cpp - Choose build switches --------------------------------===//

#include "Explore.h"
#include "Poset/Build/Binary.h"
#include "Poset/Model/Switches.h"
#include "Poset/Pipeline/Catalogue.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FileSystem.h"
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

Expected<std::string> Exploration::findProfile(SwitchSet &Switches,
                                               const TrainOptions &Options,
                                               Toolchain &Tools,
                                               const Baseline &Base,
                                               Budget &Time) const {
  // Each level gives functions other shapes before they are counted.
  Switches.Profile =
      Scratch + "/counts" + Switches.memberOf("level").str() + ".profdata";
  if (!Switches.hasProfile() || sys::fs::exists(Switches.Profile))
    return "";
  return collectProfile(Switches, Options, Tools, Base, Time);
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
  constexpr double ShareOfTime = 0.015, Default = 2;
  double Seconds = std::isfinite(Time.secondsLeft())
                       ? ShareOfTime * Time.secondsLeft()
                       : Default;
  Checks.Repetitions =
      isStatic(Checks.Goal)
          ? 0
          : unsigned(std::clamp(Seconds / (2 * Base.Runs->secondsPerRun()), 4.0,
                                40.0));
  return Evaluator(Tools.external(), *Base.Runs, Checks)
      .evaluateBuilt(*Built, Rng);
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
  double Best = 1, Slowdown = 1;
  for (const std::string &Name :
       missingSwitches(Tools.program().Captured, Options.Measuring.Goal)) {
    bool IsInherited = Earlier && is_contained(Earlier->Switches, Name);
    // For time, the search has better use for the seconds.
    bool IsUnlikely =
        !IsInherited && Base.Runs->isNoisy() && findSwitch(Name)->SeldomPays;
    if ((!Options.Search.Explore && !IsInherited) ||
        (IsUnlikely && Time.elapsed() > EarlyDeadline))
      continue;
    if (Time.elapsed() > Deadline || Time.interrupted()) {
      Observer.warning("there was no time to try the switch " + Name);
      continue;
    }
    SwitchSet Tried = Chosen.with(Name);
    double Began = Time.elapsed();
    Expected<Measurement> Result =
        measure(Tried, Options, Tools, Base, Time, Rng);
    if (!Result)
      return Result.takeError();
    SecondsPerSwitch = std::max(SecondsPerSwitch, Time.elapsed() - Began);
    if (!Result->Detail.empty() || !Result->succeeded()) {
      Observer.note("the switch " + Name + " is ruled out: " +
                    StringRef(Result->Detail).take_front(400));
      continue;
    }
    // Under noise, a switch must do more than tie. Each takes levers from the
    // search or slows it, and one that seldom pays is more likely to be lucky.
    double Margin = IsUnlikely ? 0.03 : Base.Runs->isNoisy() ? 0.015 : 0;
    bool Pays = Result->Ratio < Best * (1 - Margin);
    Observer.note(
        formatv("the switch {0} gives {1:f3} of your build, and is {2}", Name,
                Options.Measuring.displayed(Result->Ratio),
                Pays ? "kept" : "left out"));
    if (Pays) {
      Chosen = std::move(Tried);
      Best = Result->Ratio;
      Slowdown = Result->Slowdown;
      if (Error E = makeParent(stepDirectory(Name) + "/"))
        return E;
      if (Error E = copyBinary(Result->binary(), stepDirectory(Name)))
        return E;
      StepBytes[Name] = Result->Built.Size;
    }
  }
  if (Chosen.empty())
    return Error::success();
  Options.Source.Switches = Chosen;
  // The passes get what the switches have left of it.
  Options.Keep.MaxSlowdown /= Slowdown;
  Own.Checks.Baseline.Directory = Scratch;
  if (Error E = Base.linkLayouts(Tools))
    return E;
  return joinErrors(copyBinary(Base.External.binary(), Scratch),
                    copyLayouts(Base.External.Directory, Scratch));
}

Error Exploration::handOver(Toolchain &Tools) {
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
        {Time.repetitionsWithin(2 * Seconds / double(Binaries.size() + 1))},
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

static Expected<std::string> digestProfile(const SwitchSet &Switches) {
  if (!Switches.hasProfile())
    return "";
  Expected<std::string> Profile = readFile(Switches.Profile);
  return Profile ? digest(*Profile) : std::move(Profile);
}

Expected<bool> Exploration::dropIfIdle(StringRef Name, Model &M,
                                       TunedBuild &Winner, Verifier &Judge,
                                       const TrainOptions &Options,
                                       Toolchain &Tools, const Baseline &Base,
                                       Budget &Time) {
  SwitchSet Rest = Chosen.without(Name);
  Expected<std::string> Why = findProfile(Rest, Options, Tools, Base, Time);
  if (!Why)
    return Why.takeError();
  // Its files are to be tuned at whichever level they then have.
  Model Files = M;
  Files.OtherLevels = {"O2", "O3", "Os", "Oz"};
  SwitchedBuild Other;
  if (!Why->empty() || errorToBool(Other.make(Options, Rest, &Files, Time)))
    return false;
  Other.tools().holdTo(Own.Described, Options.Keep);
  const TunableProgram &Code = Other.tools().program();
  Configuration Without{Code.modelWith(planOf(M, Code)),
                        Scratch + "/without.poset"};
  Model &New = Without.Tuning;
  New.Provenance =
      provenance(Options, Code, M.Provenance.getInteger("trials").value_or(0));
  New.Switches = Rest.Names;
  if (Error E = joinErrors(digestProfile(Rest).moveInto(New.ProfileDigest),
                           writeScratchFile(Without.Path, modelText(New))))
    return E;
  Expected<TunedBuild> Simpler =
      Other.withPlan(Without, Own, Tools, Base.Runs->isNoisy());
  if (!Simpler)
    return Simpler.takeError();
  if (Error E = Judge.vet(Simpler->Shipped.Build).moveInto(*Why))
    return E;
  if (!Why->empty())
    return false;
  Expected<bool> IsNeeded =
      Judge.beats(Winner.Shipped, Simpler->Shipped,
                  std::min(Time.secondsToRace() / 2, Time.secondsLeft()),
                  /*WinsTies=*/false);
  if (!IsNeeded || *IsNeeded)
    return IsNeeded ? Expected<bool>(false) : IsNeeded.takeError();

  // What was learnt is in the terms of the level's own passes.
  if (New.Level == M.Level)
    New.Predictor = std::move(M.Predictor);
  New.Outcome = M.Outcome;
  M = std::move(New);
  Winner = std::move(*Simpler);
  Chosen = std::move(Rest);
  return true;
}

Error Exploration::conclude(std::optional<TunedBuild> &Winner, Verifier &Judge,
                            const TrainOptions &Options, Toolchain &Tools,
                            const Baseline &Base, Budget &Time,
                            TrainObserver &Observer, TrainResult &Result) {
  Model &M = Result.Trained;
  Evidence &Seen = Result.Seen;
  M.Switches = Chosen.Names;
  if (Error E = digestProfile(Chosen).moveInto(M.ProfileDigest))
    return E;
  Command Doubtful;
  if (Error E = measureSteps(Options, Tools, Base, Time, Doubtful)
                    .moveInto(Seen.Steps))
    return E;
  for (const std::string &Name : Doubtful) {
    if (Time.interrupted() ||
        Time.secondsLeft() < SecondsPerSwitch + Time.secondsToRace())
      break;
    Expected<bool> IsIdle =
        dropIfIdle(Name, M, *Winner, Judge, Options, Tools, Base, Time);
    if (!IsIdle)
      return IsIdle.takeError();
    if (!*IsIdle)
      continue;
    Observer.note("the switch " + Name +
                  " adds nothing to the rest, and is dropped");
    // What it seemed to gain is the next one's.
    auto Step = find_if(Seen.Steps,
                        [&](const SwitchStep &S) { return S.Name == Name; });
    if (Seen.Steps.end() - Step > 1)
      Step[1].Ratio *= Step->Ratio;
    if (Step != Seen.Steps.end())
      Seen.Steps.erase(Step);
    Result.WasRebuilt = true;
  }
  if (Seen.Steps.size() < 2)
    Seen.Steps.clear();

  Expected<Assessment> Whole = Judge.assess(
      Winner->Shipped, std::min(Time.secondsToRace(), Time.secondsLeft()),
      /*IsIncumbent=*/false);
  if (!Whole)
    return Whole.takeError();
  Verdict &V = Whole->Figures;
  Seen.Runs = std::move(Whole->Runs);
  Seen.Validation = std::move(Whole->Validation);
  if (V.Improved) {
    V.SwitchRatio = Chosen.empty() ? 1 : V.Ratio / M.Outcome->Ratio;
    M.Outcome = V;
    return Chosen.hasProfile()
               ? readFile(Chosen.Profile).moveInto(Result.Profile)
               : Error::success();
  }

  V.Tuned = V.Baseline;
  V.Ratio = V.Low = V.High = 1;
  const std::string &Level = Own.Described.Level;
  Model Stock{M.Kind, Level, stockVocabulary(cantFail(parseLevel(Level)))};
  Stock.Verified = Plan{{Stock.Vocab.reference(), {}}};
  Stock.Outcome = V;
  Stock.Provenance = M.Provenance;
  Stock.Sources = M.Sources;
  Stock.OnlySources = M.OnlySources;
  Stock.Program = M.Program;
  M = std::move(Stock);
  Winner.reset();
  Seen.Steps.clear();
  return Error::success();
}
