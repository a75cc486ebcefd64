//===- Check.cpp - Measure an existing model again ------------------------===//

#include "RecordedBuild.h"
#include "UsersBuild.h"

using namespace llvm;
using namespace poset;

/// Writes into \p Directory a copy of \p Old that has a profile of today's
/// program.
static Expected<Configuration>
withNewProfile(Configuration Old, StringRef Directory,
               const TrainOptions &Options, Toolchain &Tools,
               const Baseline &Base, Budget &Time) {
  Old.Path = Directory.str() + "/model.poset";
  Time.begin("collecting a profile");
  Expected<std::string> Why = collectProfile(
      {Old.Tuning.Switches, profilePath(Old.Path)}, Options, Tools, Base, Time);
  if (!Why || !Why->empty())
    return Why ? createStringError("cannot collect a profile: " + *Why)
               : Why.takeError();
  Expected<std::string> Profile = readFile(profilePath(Old.Path));
  if (!Profile)
    return Profile.takeError();
  Old.Tuning.ProfileDigest = digest(*Profile);
  if (Error E = writeScratchFile(Old.Path, modelText(Old.Tuning)))
    return E;
  return Old;
}

/// The switches with which \p Checked is applied to the program of \p Tools.
static Expected<SwitchSet> findSwitches(const Configuration &Checked,
                                        const TrainOptions &Options,
                                        Toolchain &Tools) {
  const TunableProgram &Code = Tools.program();
  StringRef Trained = Checked.Tuning.otherCompiler();
  if (!Checked.isBuiltin() &&
      Trained.empty() == Code.Captured.IsByOtherCompiler)
    return createStringError(
        Trained.empty()
            ? "the build names " + Code.Commands.Trained.Compiler +
                  ", and the model was not trained on such a build"
            : "the model is for a build that names " + Trained.str());
  if (!Checked.isBuiltin() || !Code.Captured.IsByOtherCompiler)
    return Checked.switches();

  // This is the choice that 'apply' makes at the link.
  Expected<ExternalBuilder::Job> Job =
      createClangBuilder(Tools.client(), Code, Options.Setup.Plugin,
                         /*FrameLimit=*/0)
          ->jobFor(Checked);
  if (!Job)
    return Job.takeError();
  SwitchSet Switches{{CompilerSwitch.str()}};
  Expected<Mix> Files = chooseLeftFiles(
      Switches, Job->Flags, {{}, /*BySize=*/true}, Options, Tools.client());
  if (!Files)
    return Files.takeError();
  Switches.Left = std::move(Files->Left);
  return Files->Objection.empty() && Files->IsSmaller ? Switches : SwitchSet();
}

static Expected<CheckResult> measure(const Configuration &Checked,
                                     const TrainOptions &Options,
                                     Toolchain &Tools, const Baseline &Base,
                                     Budget &Time, TrainObserver &Observer) {
  ProjectTests Tests(Options, Time);
  if (Error E = Tests.checkBaseline(Base.External, Tools))
    return E;
  Time.begin("measuring the model");
  const Model &M = Checked.Tuning;
  Expected<SwitchSet> Switches = findSwitches(Checked, Options, Tools);
  if (!Switches)
    return Switches.takeError();
  SwitchedBuild Other;
  if (!Switches->empty())
    if (Error E = Other.make(Options, *Switches, &M, Time)) {
      CheckResult Broken{CheckResult::Wrong,
                         createVerifier(Options, Tools, Base, Time, Observer)
                             .baselineVerdict()};
      Broken.Figures.Reason = "with its switches, " + toString(std::move(E));
      return Broken;
    }
  Toolchain &Maker = Switches->empty() ? Tools : Other.tools();
  const TunableProgram &Code = Maker.program();
  // Tries with a built-in model suit either level for size.
  if (Code.Captured.Level != M.Level && !Code.Captured.IsByOtherCompiler &&
      !(Checked.Tries && Code.Captured.Level == "Os" && Checked.isBuiltin()))
    return createStringError("the model is for -" + M.Level +
                             ", but the flags ask for -" + Code.Captured.Level);

  Expected<UsersBuild> Own = UsersBuild::describe(Options, Tools, Base);
  if (!Own)
    return Own.takeError();
  Expected<TunedBuild> Tuned =
      Switches->empty()
          ? buildWithPlan(Checked, Options, Tools, Base)
          : Other.withPlan(Checked, *Own, Tools, Base.Runs->isNoisy());
  if (!Tuned)
    return Tuned.takeError();
  if (!Checked.isBuiltin())
    reportDrift(Code, M, Observer);
  Expected<CheckResult> Result =
      createVerifier(Options, Tools, Base, Time, Observer)
          .check(Tuned->Shipped);
  if (Result && !Checked.isBuiltin())
    noteCoverage(Code, M, *Result);
  if (!Result || Result->Is == CheckResult::Wrong)
    return Result;
  Expected<std::string> Failure =
      Tests.run(Checked, Tuned->Shipped.Build, Tools);
  if (Error E = joinErrors(Failure.takeError(), Tests.restoreTree(Tools)))
    return E;
  if (!Failure->empty()) {
    Result->Is = CheckResult::Wrong;
    Result->Figures.Reason = std::move(*Failure);
    return Result;
  }
  Result->Figures.Tested = Tests.areGiven();
  if (Error E = noteStaleProfile(Maker, *Result))
    return E;

  std::string Breach = Tuned->Breach;
  if (Tuned->Memory) {
    Result->Memory = {Own->Described.Regions, Own->Memory, *Tuned->Memory,
                      Options.Keep.MaxStack};
    if (Breach.empty())
      Breach = Result->Memory->findExcess();
  }
  if (!Breach.empty()) {
    Result->Is = CheckResult::Worse;
    Result->Figures.Reason = "it is over a limit: " + Breach;
  }
  // The user's flags may have changed since the switches were chosen.
  for (StringRef Name : Switches->Names)
    if (std::string Why = findContraryFlag(Own->ExplicitFlags, Name);
        !Why.empty()) {
      Result->Is = CheckResult::Wrong;
      Result->Figures.Reason =
          "the switch " + Name.str() + " is ruled out: " + Why;
    }
  return Result;
}

Expected<CheckResult> poset::check(const Configuration &Checked,
                                   bool RefreshesProfile, TrainOptions Options,
                                   TrainObserver &Observer) {
  const Model &M = Checked.Tuning;
  Expected<Project> Commands = describeProject(Options, &M);
  if (!Commands)
    return Commands.takeError();
  Budget Time(Options.Time, Observer);
  BuildClient Keeper;
  if (Error E = keepRecordings(Options, Keeper))
    return E;
  Toolchain Tools(std::move(*Commands));
  Baseline Base;
  if (Error E = Base.measure(Options, Tools, {nullptr, &M}, Time, Observer))
    return E;
  if (!RefreshesProfile)
    return measure(Checked, Options, Tools, Base, Time, Observer);

  Expected<std::string> Directory = Tools.client().makeDirectory();
  if (!Directory)
    return Directory.takeError();
  Expected<Configuration> New =
      withNewProfile(Checked, *Directory, Options, Tools, Base, Time);
  if (!New)
    return New.takeError();
  Expected<CheckResult> Result =
      measure(*New, Options, Tools, Base, Time, Observer);
  if (Result)
    if (Error E = readFile(profilePath(New->Path)).moveInto(Result->Profile))
      return E;
  return Result;
}
