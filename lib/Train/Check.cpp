//===- Check.cpp - Measure an existing model again ------------------------===//

#include "Poset/Model/Builtin.h"
#include "Poset/Model/Describe.h"
#include "Poset/Model/Switches.h"
#include "Poset/Pipeline/CarryOver.h"
#include "Poset/Pipeline/Drift.h"
#include "Poset/Pipeline/ResolvedPlan.h"
#include "Steps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

void poset::reportDrift(const FunctionTable &Functions, const Model &M,
                        TrainObserver &Observer) {
  StringSet<> Hashes;
  std::map<FunctionKey, Point> Stale =
      M.Verified.value_or(Plan()).Compile.Functions;
  size_t Overrides = Stale.size();
  for (const FunctionInfo &F : Functions) {
    Hashes.insert(F.Hash);
    Stale.erase(F.Key);
  }
  Drift Found;
  for (const SourceFile &Source : M.Sources)
    Found.count(Source, Hashes);
  if (Found.Changed)
    Observer.warning(
        formatv("{0} of the {1} that the model was trained on no longer match",
                Found.Changed, counted(Found.Total, "function")));
  if (!Stale.empty())
    Observer.warning(
        formatv("the program no longer has {0} of the {1} that the model "
                "gives their own ordering",
                Stale.size(), counted(Overrides, "function")));
}

Plan poset::planOf(const Model &M, const TunableProgram &Code) {
  return {carryOver(orderingsOf(M), M.Vocab, Code.Vocab),
          {},
          {},
          M.Verified.value_or(Plan()).Choices,
          // Rules leave alone the functions that a model lists.
          carryOver(M.Sources.empty() ? ArrayRef(M.Rules) : ArrayRef<Rule>(),
                    M.Vocab, Code.Vocab)};
}

Expected<Finalist> poset::buildModel(const Model &M,
                                     const ExternalBuilder::Job &Job,
                                     const TrainOptions &Options,
                                     Toolchain &Tools, const Baseline &Base,
                                     std::string &Breach) {
  Expected<std::vector<BuildResult>> Builds = Tools.external().run(Job);
  if (!Builds)
    return Builds.takeError();
  Finalist F{{}, Builds->front(), Builds->front().Built};
  if (!F.Build.succeeded())
    return F;
  Breach = findBreach(F.Counted,
                      constrainedBy(Options, Tools.program(), Base.External));
  bool CountsIR = Options.Measuring.Goal == Objective::IRSize;
  if (!CountsIR && (!Options.Keep.MaxFrame || F.Counted.StackBytes) &&
      Options.Keep.Functions.empty())
    return F;

  // Only a build in process tells of instructions, excluded functions and the
  // frames of a target that cannot be decoded.
  Expected<BuildResult> Own =
      Tools.searchBuilder().buildOne(planOf(M, Tools.program()), /*Seconds=*/0);
  if (!Own)
    return Own.takeError();
  if (Breach.empty())
    Breach =
        Own->succeeded()
            ? findBreach(Own->Built, constrainedBy(Options, Tools.program(),
                                                   Base.Reference))
            : Own->Detail;
  if (CountsIR && Own->succeeded())
    F.Counted = Own->Built;
  return F;
}

Verifier poset::createVerifier(const TrainOptions &Options, Toolchain &Tools,
                               const Baseline &Base, Budget &Time,
                               TrainObserver &Observer) {
  bool CountsIR = Options.Measuring.Goal == Objective::IRSize;
  VerifierOptions Settings{
      constrainedBy(Options, Tools.program(), Base.External),
      (CountsIR ? Base.Reference : Base.External).Built,
      Options.MinGain,
      Options.Seed,
      Tools.external().compiler().str(),
      Base.Timing ? &*Base.Timing : nullptr,
      Options.Keep.MaxSlowdown};
  // Among a corpus's many workloads, layout alone costs some of them this much.
  if (Options.StrategyName == "rules")
    Settings.ToleratedLoss = 0.04;
  return {Tools.external(),    *Base.Runs, *Base.Validation,
          std::move(Settings), Time,       Observer};
}

static void noteCoverage(const TunableProgram &Code, const Model &M,
                         CheckResult &Result) {
  StringSet<> Now, Trained;
  for (const FunctionInfo &F : Code.Functions)
    Now.insert(F.Hash);
  Drift Found;
  for (const SourceFile &Source : M.Sources) {
    Found.count(Source, Now);
    for (StringRef Hash : split(Source.Functions, ' '))
      Trained.insert(Hash);
  }
  Result.Functions = Found.Total;
  Result.Stale = Found.Changed;
  if (!Found.Total)
    return;

  Result.Uncovered = Code.Untuned;
  std::vector<bool> Covered;
  for (const Unit &U : Code.Captured.Units) {
    Covered.push_back(
        any_of(M.Sources,
               [Path = absolutePath(U.Source, U.Directory)](
                   const SourceFile &S) { return matchesFile(Path, S.File); }));
    if (!Covered.back())
      Result.Uncovered.push_back(U.File);
  }
  for (const FunctionInfo &F : Code.Functions)
    if (Covered[F.Unit] && !F.IsInline && !Trained.contains(F.Hash))
      Result.Changed.push_back(F.Key.Symbol);
}

Expected<CheckResult> poset::check(const Model &M, StringRef Path,
                                   TrainOptions Options,
                                   TrainObserver &Observer) {
  // Both builds get them, so that what is checked is the plan.
  append_range(Options.Flags,
               switchFlags(M.Switches, absolutePath(profilePath(Path))));
  Expected<Project> Commands = describeProject(Options, &M);
  if (!Commands)
    return Commands.takeError();
  Budget Time(Options.Time, Observer);
  Toolchain Tools(std::move(*Commands));
  Baseline Base;
  if (Error E = Base.measure(Options, Tools, {nullptr, &M}, Time, Observer))
    return E;
  const TunableProgram &Code = Tools.program();
  if (Code.Captured.Level != M.Level)
    return createStringError("the model is for -" + M.Level +
                             ", but the flags ask for -" + Code.Captured.Level);
  reportDrift(Code.Functions, M, Observer);

  Time.begin("measuring the model");
  std::string Breach;
  Expected<ExternalBuilder::Job> Job = Tools.external().jobFor(M, Path);
  Expected<Finalist> Tuned =
      Job ? buildModel(M, *Job, Options, Tools, Base, Breach) : Job.takeError();
  if (!Tuned)
    return Tuned.takeError();
  Expected<CheckResult> Result =
      createVerifier(Options, Tools, Base, Time, Observer).check(*Tuned);
  if (Result && !Path.starts_with(BuiltinPrefix))
    noteCoverage(Code, M, *Result);
  if (!Result || Result->Is == CheckResult::Wrong)
    return Result;
  if (Error E = measureMemory(&Tuned->Build, Options.Keep, Tools, Base)
                    .moveInto(Result->Memory))
    return E;
  if (Breach.empty() && Result->Memory)
    Breach = Result->Memory->findExcess();
  if (!Breach.empty()) {
    Result->Is = CheckResult::Worse;
    Result->Figures.Reason = "it is over a limit: " + Breach;
  }
  return Result;
}
