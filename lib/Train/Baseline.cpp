//===- Baseline.cpp - Checks before the budget is spent -------------------===//

#include "Poset/Train/Baseline.h"
#include "Poset/Build/Binary.h"
#include "Poset/Build/DescribeImages.h"
#include "Poset/Evaluate/Layouts.h"
#include "Steps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace poset;

static Error compareWithUsers(const SourceOptions &Source, const Baseline &Base,
                              TrainObserver &Observer) {
  Expected<std::string> Ours = digestCode(Base.External.binary());
  if (!Ours)
    return Ours.takeError();
  if (*Ours != expectedToOptional(digestCode(Source.BuiltBinary)))
    Observer.warning(
        "the baseline's code is not that of '" + Source.BuiltBinary +
        "'; the build may apply a model already, or edit its binaries");
  return Error::success();
}

static ExternalBuilder::Job unoptimizedJob() {
  return {{"-O0", "-w"}, {}, ExternalBuilder::Job::Link};
}

static Error checkBuilt(const BuildResult &Built) {
  return Built.succeeded() ? Error::success()
                           : createStringError("the baseline does not build: " +
                                               Built.Detail);
}

/// A linker only warns of objects that were compiled for different ABIs.
static Error checkObjectsAgree(const BuildResult &Built) {
  static const Regex Disagreement(
      "warning: .*(across objects may fail|[Cc]onflicting|[Ii]ncompatible|"
      "uses .*(float|long double|calling convention).*uses|different (data "
      "?layouts|ABI))");
  for (StringRef Line : split(Built.Messages, '\n'))
    if (!Line.contains("[-W") && !Line.contains("skipping") &&
        Disagreement.match(Line))
      return createStringError(
          "the linker says that the program's objects disagree about the "
          "ABI:\n" +
          replaceAll(Line, StagedRoot, "") +
          (Line.contains("enums")
               ? "\nmatch the other objects with -fshort-enums or "
                 "-fno-short-enums after '--'"
           : Line.contains("wchar_t")
               ? "\nmatch the other objects with -fshort-wchar or "
                 "-fno-short-wchar after '--'"
               : ""));
  return Error::success();
}

/// Builds the baseline in both ways. Also tries \p Unoptimized, at -O0, if
/// that is given. A large program is spared all but the user's way.
static Error buildBaseline(const TrainOptions &Options, Toolchain &Tools,
                           Baseline &Base, BuildResult *Unoptimized,
                           TrainObserver &Observer, bool UsersWayOnly = false) {
  auto Keep = [&](BuildResult Built) {
    Base.Reference = std::move(Built);
    return Error::success();
  };
  const TunableProgram &Code = Tools.program();
  const BuildQueries &Asked = Tools.queries();
  InProcessBuilder *Maker = UsersWayOnly ? nullptr : Tools.inProcess();
  bool Adopts = Maker && Code.isLarge() && !Asked.CountIR &&
                !Asked.FrameLimit && Asked.Watched.empty();
  if (Maker && !Adopts)
    if (Error E = Maker->submit(Code.reference(), /*Seconds=*/0, Keep))
      return E;
  // The first timed trial then has only its own functions to compile.
  if (Adopts && isTimed(Options.Measuring.Goal) && Options.Search.InRounds &&
      Options.Search.MaxTrials != 0U && !Code.Captured.hasManyUnits())
    if (Error E = Maker->prepareToPatch())
      return E;
  std::vector<ExternalBuilder::Job> Jobs(1);
  if (Unoptimized)
    Jobs.push_back(unoptimizedJob());
  Expected<std::vector<BuildResult>> Builds = Tools.external().run(Jobs);
  if (!Builds)
    return Builds.takeError();
  Base.External = Builds->front();
  if (Unoptimized)
    *Unoptimized = Builds->back();
  if (Code.Regions.empty() &&
      (Base.External.succeeded() ? !UsersWayOnly : Asked.ListSections)) {
    if (Error E = Tools.findRegions(Base.External.Directory, Options.Keep))
      return joinErrors(checkBuilt(Base.External), std::move(E));
    if (!Base.External.succeeded() && !Code.Regions.empty()) {
      if (Error E = Tools.allowOverflow())
        return E;
      return buildBaseline(Options, Tools, Base, Unoptimized, Observer,
                           UsersWayOnly);
    }
  }
  if (!Code.BuildFailure.empty() && !Code.StrictLink)
    return createStringError(Code.BuildFailure);
  if (!Maker || Adopts)
    Base.Reference = Base.External;
  if (Adopts && Base.External.succeeded()) {
    if (Error E = Maker->adopt(Base.External).moveInto(Base.Reference))
      return E;
    Base.Reference.Built.StackBytes = Base.External.Built.StackBytes;
    // The front end is spared.
    constexpr double ShareInProcess = 0.8;
    Base.Reference.Seconds = ShareInProcess * Base.External.Seconds;
  }
  if (!Base.Reference.succeeded() && Tools.mayChangeLinker() &&
      sys::fs::exists(Base.External.binary())) {
    Tools.useUsersLinker(StringRef(Base.Reference.Detail).split('\n').first,
                         Observer);
    return buildBaseline(Options, Tools, Base, Unoptimized, Observer,
                         UsersWayOnly);
  }

  if (Error E = checkBuilt(Base.External))
    return E;
  // Where clang stands in, it is told the ABI that each file has.
  if (!Code.Commands.Trained.StandsIn)
    if (Error E = checkObjectsAgree(Base.External))
      return E;
  if (!Base.Reference.succeeded())
    return createStringError("the baseline does not build in process: " +
                             Base.Reference.Detail);
  if (!Base.Reference.Built.OwnBytes)
    return createStringError(
        Code.Kind == PipelineKind
            ? "the program has no code to optimise"
            : "the objects have no code; --gcc does not work with -flto");
  if (!Base.Reference.Built.StackBytes && Options.Keep.MaxStack)
    return createStringError(
        "--max-stack reads the machine code, and knows only that of x86, Arm, "
        "AArch64 and RISC-V");
  if (Base.External.Built.CodeHash != Base.Reference.Built.CodeHash)
    Observer.warning(
        "with these flags, candidates differ from what clang makes, so the "
        "search may be misled; the verdict is still measured on clang's own "
        "build");

  return Options.Source.BuildScript.empty() || Code.StrictLink ||
                 Code.Commands.HasTwins || !Code.Captured.isLinked()
             ? Error::success()
             : compareWithUsers(Options.Source, Base, Observer);
}

static Error checkFilesAreWritten(const Harness &Runs) {
  for (auto [Index, Path] : enumerate(Runs.workloads().front().CheckFiles))
    if (all_of(Runs.expected(), [I = Index](const Observation &Seen) {
          return Seen.Digests[I + 1].empty();
        }))
      return createStringError("no workload writes '" + Path +
                               "', which --check-file names");
  return Error::success();
}

static Error warnIfTooShort(Runner &Where, const Baseline &Base,
                            TrainObserver &Observer) {
  std::vector<double> Overheads;
  while (Overheads.size() != 3) {
    Expected<Observation> Idle =
        Where.run({"/bin/true"}, Base.External.binary(), {});
    if (!Idle)
      return Idle.takeError();
    Overheads.push_back(Idle->WallSeconds);
  }
  double MinSeconds = std::max(0.002, 2.5 * median(Overheads));
  for (auto [W, Seen] : zip(Base.Runs->workloads(), Base.Runs->expected()))
    if (Seen.WallSeconds < MinSeconds)
      Observer.warning(formatv(
          "the workload '{0}' is too short to time: much of its {1:f1} ms goes "
          "on starting a process; give it more to do",
          W.Run, Seen.WallSeconds * 1000));
  return Error::success();
}

Error poset::checkForUndefinedBehaviour(Toolchain &Tools, const Baseline &Base,
                                        Budget &Time, TrainObserver &Observer,
                                        std::optional<BuildResult> AtO0) {
  if (!AtO0) {
    Time.begin("checking for undefined behaviour");
    Expected<std::vector<BuildResult>> Builds =
        Tools.external().run(unoptimizedJob());
    if (!Builds)
      return Builds.takeError();
    AtO0 = Builds->front();
  }
  // Some programs cannot be built without optimisation, or take too long.
  if (!AtO0->succeeded())
    return Error::success();
  Expected<RunResult> Seen =
      Base.Runs->run(AtO0->binary(), std::clamp(Time.secondsLeft() / 10, 0.0,
                                                Base.generousGrace()));
  if (!Seen)
    return Seen.takeError();
  if (Seen->Status == Fault::TimedOut)
    Observer.note(
        "the program is too slow at -O0 to check it for undefined behaviour");
  if (is_contained({Fault::WrongOutput, Fault::Crashed, Fault::Failed},
                   Seen->Status))
    Observer.warning("the program behaves differently at -O0 and -" +
                     Tools.program().Captured.Level +
                     ", which is likely undefined behaviour; try it under "
                     "-fsanitize=address,undefined. At -O0, " +
                     Seen->Detail);
  return Error::success();
}

Error Baseline::run(const TrainOptions &Options, Toolchain &Tools,
                    TrainObserver &Observer) {
  Runner &Where = Tools.client().runner();
  HarnessOptions Measuring = Options.Measuring;
  Measuring.MayUseThreads = !Tools.program().Choices.empty();
  Measuring.Patient = Options.Search.Thesis.has_value();
  for (auto [Workloads, Target] :
       {std::pair(&Options.Work.Workloads, &Runs),
        std::pair(&Options.Work.Validations, &Validation)})
    if (Error E =
            Harness::calibrate(Where, *Workloads, External.binary(), Measuring)
                .moveInto(*Target))
      return E;
  Sizes.emplace(*Runs, Options.Work.Sizes, Options.Work.SizedWorkloads);
  if (Options.Work.Workloads.empty())
    return Error::success();

  if (Options.Keep.MaxSlowdown > 0) {
    Measuring.Goal = Options.Work.Workloads.front().MetricPattern.empty()
                         ? Objective::Time
                         : Objective::Metric;
    if (Error E = Harness::calibrate(Where, Options.Work.Workloads,
                                     External.binary(), Measuring)
                      .moveInto(Timing))
      return E;
  }
  if (Error E = checkFilesAreWritten(*Runs))
    return E;
  if (Error E = checkLibrariesAreLoaded(Tools, *this, Observer))
    return E;
  if (isTimed(Options.Measuring.Goal) && !Runs->workloads().front().Benchmark)
    if (Error E = warnIfTooShort(Where, *this, Observer))
      return E;
  Expected<RunResult> Seen = Runs->run(Reference.binary());
  if (Seen && Seen->Status != Fault::None && Tools.mayChangeLinker()) {
    Tools.useUsersLinker(Seen->Detail, Observer);
    if (Error E = Tools.inProcess()
                      ->buildOne(Tools.program().reference(), /*Seconds=*/0)
                      .moveInto(Reference))
      return E;
    Seen = Runs->run(Reference.binary());
  }
  if (Seen && Seen->Status != Fault::None)
    return createStringError(
        "the baseline behaves differently when it is built in process: " +
        Seen->Detail);
  return Seen.takeError();
}

static Error loadCluster(Toolchain &Tools, const Baseline &Base,
                         TrainObserver &Observer) {
  Cluster &Remote = *Tools.client().cluster();
  if (Error E = Tools.client().loadCluster(
          Tools.program().Captured, Tools.queries(), Base.Reference.Directory))
    return E;
  Expected<BuildResult> Theirs = Remote.pool().fetch(Tools.inProcess()->request(
      Tools.program().reference(), Remote.buildDirectory(), /*Seconds=*/0));
  if (!Theirs)
    return Theirs.takeError();
  if (!Theirs->succeeded())
    return createStringError("the baseline does not build on a worker: " +
                             Theirs->Detail);
  if (Theirs->Built.CodeHash != Base.Reference.Built.CodeHash)
    Observer.warning(
        "workers make other code of the baseline than this machine does");
  return Error::success();
}

static Error measureBaseline(const TrainOptions &Options, Toolchain &Tools,
                             const FileChoice &Choice, Baseline &Base,
                             Budget &Time, TrainObserver &Observer) {
  Time.beginFor(Options.Source.BuildScript.empty() ? "checking the baseline"
                                                   : "running the build",
                Time.secondsLeft());
  if (Error E = Tools.capture(Options, Choice, Observer))
    return E;
  // Training measures the build in which clang stands in as well.
  bool IsFinal = !Tools.program().Captured.IsByOtherCompiler;
  if (!Options.Source.BuildScript.empty() && (IsFinal || !Choice.Store))
    Observer.note("your tree is left as --build made it; no build that is "
                  "tried is written there");
  Time.beginFor("checking the baseline", Time.secondsLeft());
  const TunableProgram &Code = Tools.program();
  Base.BuildsBegan = std::chrono::system_clock::now();
  bool ChecksAtO0 =
      IsFinal && !Options.Work.Workloads.empty() && !Code.isLarge();
  BuildResult Unoptimized;
  if (Error E = buildBaseline(Options, Tools, Base,
                              ChecksAtO0 ? &Unoptimized : nullptr, Observer))
    return E;
  if (Error E = Base.run(Options, Tools, Observer))
    return E;
  if (ChecksAtO0)
    if (Error E = checkForUndefinedBehaviour(Tools, Base, Time, Observer,
                                             Unoptimized))
      return E;
  if (Tools.client().cluster() && Tools.inProcess() &&
      (Choice.Store || Options.Search.Thesis))
    if (Error E = loadCluster(Tools, Base, Observer))
      return E;
  Expected<OwnBuild> Own = Base.describe(Tools);
  if (!Own)
    return Own.takeError();
  // The stack of a corpus says nothing about that of other code.
  Constraints Keep = Options.Keep;
  if (Options.Search.isForOtherCode())
    Keep.MaxStack = Keep.MaxFrame = UINT32_MAX;
  Tools.holdTo(*Own, Keep);
  Base.Starts = describeFunctions(
      Code, Base.Reference.Built,
      Own->Searched.empty() ? Own->Shipped : Own->Searched, Keep);

  double LinksBegan = Time.elapsed();
  if (Error E = Base.linkLayouts(Tools))
    return E;
  double Layouts = Time.elapsed() - LinksBegan;

  Base.Costs = Base.estimateCosts(Options, Code);
  Base.Costs.Layouts = Layouts;
  Time.setCosts(Base.Costs);
  return Choice.Store && IsFinal
             ? openStudies(Options, Code, *Choice.Store, Base, Observer)
             : Error::success();
}

StepCosts Baseline::estimateCosts(const TrainOptions &Options,
                                  const TunableProgram &Code) const {
  // A recorded build is repeated from its IR.
  StepCosts Own{
      (Options.Source.BuildScript.empty() ? External : Reference).Seconds,
      Reference.Seconds,
      Runs->secondsPerRun(),
      Validation->secondsPerRun(),
      isStatic(Options.Measuring.Goal),
      Runs->isNoisy(),
      whyIncumbentIsOut(Options).empty(),
      Options.Setup.Jobs};
  Own.Parallelism = Code.parallelism(Options.Setup.Jobs);
  Own.EndsAtO0 = Code.isLarge() && !Options.Work.Workloads.empty();
  // The switches are raced together, and one by one.
  Own.OtherRaces =
      Options.Results.Rivals.size() + (Options.Source.Switches.empty() ? 0 : 2);
  if (Timing)
    Own.Timing = 2 * Verifier::SlowdownRepetitions * Timing->secondsPerRun();
  Own.RunsInTrial = 1 + 3.0 / 8 * Runs->repetitions(8, 1);
  constexpr double BuildsToPrune = 10;
  Own.Pruning = Own.IsStatic ? 0 : BuildsToPrune * Own.SearchBuild;
  Own.Portable = Code.isLarge() ? 0 : Own.ExternalBuild / Own.Parallelism;
  return Own;
}

Expected<OwnBuild> Baseline::describe(Toolchain &Tools) const {
  const TunableProgram &Code = Tools.program();
  OwnBuild Own{{}, {}, Code.Captured.Level, Code.Regions};
  if (Error E = Tools.external().describe(External).moveInto(Own.Shipped))
    return E;
  if (Reference.Directory != External.Directory)
    if (Error E = describeImages(Code.Captured, Code.Source,
                                 Reference.Directory, Reference.Directory)
                      .moveInto(Own.Searched))
      return E;
  return Own;
}

Error Baseline::linkLayouts(Toolchain &Tools) const {
  if (!Runs->isNoisy())
    return Error::success();
  Expected<Command> Layouts =
      findLayouts(Tools.program().Captured, External.Directory, Tools.client());
  if (!Layouts || Layouts->empty())
    return Layouts.takeError();
  // A program may print an address.
  Expected<RunResult> Seen = Runs->run(Layouts->front());
  if (Seen && Seen->Status != Fault::None)
    for (StringRef Layout : listDirectory(layoutsDirectory(External.Directory)))
      discardDirectory(Layout);
  return Seen.takeError();
}

Error Baseline::build(const TrainOptions &Options, Toolchain &Tools,
                      const FileChoice &Choice, Budget &Time,
                      TrainObserver &Observer, bool UsersWayOnly) {
  if (Error E = Tools.start(Options, Time, Observer))
    return E;
  if (Error E = Tools.capture(Options, Choice, Observer))
    return E;
  return buildBaseline(Options, Tools, *this, nullptr, Observer, UsersWayOnly);
}

Error Baseline::measure(const TrainOptions &Options, Toolchain &Tools,
                        const FileChoice &Choice, Budget &Time,
                        TrainObserver &Observer) {
  if (Error E = Tools.start(Options, Time, Observer))
    return E;
  Error E = measureBaseline(Options, Tools, Choice, *this, Time, Observer);
  if (!E || !Time.shouldStop())
    return E;
  // Only a workload that may hang is worth naming; all else was just cut off.
  std::string Cause = toString(std::move(E));
  return createStringError(
      Twine(Time.interrupted() ? "interrupted" : "the time limit ran out") +
      " before the baseline was measured" +
      (Time.interrupted()
           ? ""
           : "; give it at least ten times as long as a build and a run take") +
      (StringRef(Cause).contains("--run-timeout") ? ": " + Cause : ""));
}
