//===- UsersBuild.cpp - Builds to compare with the user's own -------------===//

#include "UsersBuild.h"
#include "Poset/Evaluate/FirstVersions.h"
#include "Poset/Evaluate/Layouts.h"
#include "Poset/Pipeline/CarryOver.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/ResolvedPlan.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

Plan poset::planOf(const Model &M, const TunableProgram &Code) {
  return {carryOver(orderingsOf(M), M.Vocab, Code.Vocab),
          {},
          {},
          M.Verified.value_or(Plan()).Choices,
          // Rules leave alone the functions that a model lists.
          carryOver(M.Sources.empty() ? ArrayRef(M.Rules) : ArrayRef<Rule>(),
                    M.Vocab, Code.Vocab)};
}

Model poset::stockModel(const Model &Tuned, const std::string &Level,
                        Verdict V) {
  V.Improved = false;
  V.Tuned = V.Baseline;
  V.Ratio = V.Low = V.High = V.CompilerRatio = V.SwitchRatio = 1;
  V.VersionRatio = 0;
  Model Stock{Tuned.Kind, Level, stockVocabulary(cantFail(parseLevel(Level)))};
  Stock.Verified = Plan{{Stock.Vocab.reference(), {}}};
  Stock.Outcome = V;
  Stock.Provenance = Tuned.Provenance;
  Stock.Sources = Tuned.Sources;
  Stock.OnlySources = Tuned.OnlySources;
  Stock.Program = Tuned.Program;
  return Stock;
}

Verifier poset::createVerifier(const TrainOptions &Options, Toolchain &Tools,
                               const Baseline &Base, Budget &Time,
                               TrainObserver &Observer, double MaxGrowth) {
  bool CountsIR = Options.Measuring.Goal == Objective::IRSize;
  VerifierOptions Settings{
      constrainedBy(Options, Tools.program(), Base.External),
      (CountsIR ? Base.Reference : Base.External).Built,
      Options.MinGain,
      Options.Seed,
      Tools.external().compiler().str(),
      Base.Timing ? &*Base.Timing : nullptr,
      Options.Keep.MaxSlowdown,
      MaxGrowth};
  Settings.FindLayouts = [&Tools](const BuildResult &Build) {
    return findLayouts(Tools.program().Captured, Build.Directory,
                       Tools.client());
  };
  Settings.WithFirstVersions = [&Tools](const BuildResult &Build) {
    return withFirstVersions(Build, Tools.client());
  };
  return {Tools.external(),    *Base.Runs, *Base.Validation,
          std::move(Settings), Time,       Observer};
}

Expected<UsersBuild> UsersBuild::describe(const TrainOptions &Options,
                                          Toolchain &Tools,
                                          const Baseline &Base) {
  UsersBuild Own{{},
                 constrainedBy(Options, Tools.program(), Base.External),
                 {},
                 Options.Keep.MaxSlowdown,
                 Tools.program().Commands.ExplicitFlags};
  // The linker's switches leave the objects as they are.
  Own.Checks.SharesByCode = false;
  if (Error E = Base.describe(Tools).moveInto(Own.Described))
    return E;
  if (Tools.program().Captured.isLinked())
    if (Error E = measureFootprint(Base.External, Tools, Options.Keep)
                      .moveInto(Own.Memory))
      return E;
  return Own;
}

Verifier UsersBuild::createVerifier(const TrainOptions &Options,
                                    Toolchain &Tools, const Baseline &Base,
                                    Budget &Time,
                                    TrainObserver &Observer) const {
  VerifierOptions Settings =
      poset::createVerifier(Options, Tools, Base, Time, Observer).options();
  Settings.Checks = Checks;
  Settings.Counted = Checks.Baseline.Built;
  Settings.MaxSlowdown = MaxSlowdown;
  return {Tools.external(),    *Base.Runs, *Base.Validation,
          std::move(Settings), Time,       Observer};
}

Expected<TunedBuild> poset::buildWithPlan(const Configuration &Applied,
                                          const TrainOptions &Options,
                                          Toolchain &Tools,
                                          const Baseline &Base) {
  Expected<ExternalBuilder::Job> Job = Tools.external().jobFor(Applied);
  if (!Job)
    return Job.takeError();
  Expected<std::vector<BuildResult>> Builds = Tools.external().run(*Job);
  if (!Builds)
    return Builds.takeError();
  TunedBuild C{{{}, Builds->front(), Builds->front().Built}};
  Finalist &F = C.Shipped;
  if (!F.Build.succeeded())
    return C;
  const TunableProgram &Code = Tools.program();
  C.Breach = findBreach(F.Counted, constrainedBy(Options, Code, Base.External));
  if (Code.Captured.isLinked())
    if (Error E =
            measureFootprint(F.Build, Tools, Options.Keep).moveInto(C.Memory))
      return E;
  bool CountsIR = Options.Measuring.Goal == Objective::IRSize;
  if (!CountsIR && (!Options.Keep.MaxFrame || F.Counted.StackBytes) &&
      Options.Keep.Functions.empty())
    return C;

  // Only a build in process tells of instructions, excluded functions and the
  // frames of a target that cannot be decoded.
  Expected<BuildResult> Own = Tools.searchBuilder().buildOne(
      planOf(Applied.Tuning, Code), /*Seconds=*/0);
  if (!Own)
    return Own.takeError();
  if (C.Breach.empty())
    C.Breach = Own->succeeded()
                   ? findBreach(Own->Built,
                                constrainedBy(Options, Code, Base.Reference))
                   : Own->Detail;
  if (CountsIR && Own->succeeded())
    F.Counted = Own->Built;
  return C;
}

Error SwitchedBuild::make(TrainOptions TheOptions, SwitchSet Switches,
                          const Model *Applied, Budget &Time) {
  Options = std::move(TheOptions);
  Options.Source.Switches = std::move(Switches);
  Options.Setup.Remote = {};
  const std::optional<Model> &Earlier = Options.Search.Earlier;
  Expected<Project> Commands =
      describeProject(Options, Applied || !Earlier ? Applied : &*Earlier);
  if (!Commands)
    return Commands.takeError();
  return Base.build(Options, Tools.emplace(std::move(*Commands)),
                    {nullptr, Applied}, Time, Quiet, /*UsersWayOnly=*/true);
}

Expected<BuildResult> SwitchedBuild::withoutPlan(const UsersBuild &Own,
                                                 Toolchain &Runner) {
  Expected<OwnBuild> Now = Base.describe(*Tools);
  if (!Now)
    return Now.takeError();
  const OwnBuild &Before = Own.Described;
  BuildResult Built = Base.External;
  Built.Built.Harms =
      compareImages({Before.Shipped,
                     {Options.Keep.MaxStack, Options.Keep.MaxFrame,
                      Now->Level != Before.Level, Before.Regions}},
                    Now->Shipped, Runner.program().Source);
  // It has linked, so whatever it imports is there.
  Built.Built.Imports.clear();
  return Runner.importBuild(std::move(Built));
}

Expected<TunedBuild> SwitchedBuild::withPlan(const Configuration &Applied,
                                             const UsersBuild &Own,
                                             Toolchain &Runner,
                                             bool WithLayouts) {
  Tools->holdTo(Own.Described, Options.Keep);
  Expected<TunedBuild> C = buildWithPlan(Applied, Options, *Tools, Base);
  if (!C || !C->Shipped.Build.succeeded())
    return C;
  BuildResult &Build = C->Shipped.Build;
  Build.Built.Imports.clear();
  // They are in the order of this toolchain's functions.
  Build.Built.FunctionSizes.clear();
  C->Shipped.Counted = Build.Built;
  C->Breach = findBreach(Build.Built, Own.Checks);
  if (WithLayouts)
    if (Error E = findLayouts(Tools->program().Captured, Build.Directory,
                              Tools->client())
                      .takeError())
      return E;
  if (Error E = Runner.importBuild(Build).moveInto(Build))
    return E;
  return C;
}

std::string
poset::findContraryFlag(const std::map<std::string, std::string> &ExplicitFlags,
                        StringRef Name) {
  for (const auto &[Flag, File] : ExplicitFlags)
    if (is_contained(split(findSwitch(Name)->Against, ' '), Flag))
      return formatv("it would override {0}, with which '{1}' is built", Flag,
                     File);
  return "";
}

Expected<std::string>
poset::collectProfile(const SwitchSet &Switches, TrainOptions Options,
                      Toolchain &Tools, const Baseline &Base, Budget &Time) {
  // Counters go in before any link, so only the level decides where.
  SwitchSet Counting = Switches.without(Switches.memberOf("lto"));
  std::string Raw = Counting.Profile += ".raw";
  Counting.Collects = true;
  // A server that a signal ends writes no profile, unless it keeps its counters
  // in the file all along.
  bool IsServer = !Base.Runs->workloads().front().Serve.empty();
  if (IsServer)
    Counting.Instruments = {"-Xclang", "-mllvm", "-Xclang",
                            "-runtime-counter-relocation"};
  Options.Keep = {};
  SwitchedBuild Counter;
  if (Error E = Counter.make(Options, Counting, nullptr, Time))
    return toString(std::move(E));
  Expected<std::string> Copy = Tools.importBinary(Counter.binary());
  if (!Copy)
    return Copy;
  // The caller's own setting would divert the counts.
  Expected<RunResult> Seen =
      Base.Runs
          ->after(
              "export LLVM_PROFILE_FILE=" +
              shellQuote(Raw + (IsServer ? "/%m%c.profraw" : "/%m.profraw")))
          .run(binaryPath(*Copy), Base.generousGrace());
  if (!Seen)
    return Seen.takeError();
  if (Seen->Status != Fault::None)
    return Seen->Detail;
  Command Merge = listDirectory(Raw);
  if (Merge.empty())
    return "the workloads left no profile on this machine";
  Merge.insert(Merge.begin(),
               {POSET_PROFDATA, "merge", "-o", Switches.Profile});
  return toString(Tools.client().runAll("llvm-profdata", Merge).takeError());
}
