//===- Baseline.cpp - Checks before the budget is spent -------------------===//

#include "Poset/Model/Names.h"
#include "Poset/Program/OneModule.h"
#include "Poset/Support/Files.h"
#include "Poset/Support/JSON.h"
#include "Session.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;
namespace fs = sys::fs;

Error poset::checkProgram(const TrainOptions &Options, const Program &P) {
  for (const Workload &W :
       concat<const Workload>(Options.Workloads, Options.Validations)) {
    if (!P.isLinked())
      return createStringError(
          "with -c nothing is linked, so nothing can be run");
    if (!StringRef(W.Run).contains("{exe}") && !P.isSharedLibrary())
      return createStringError("the workload '" + W.Run +
                               "' lacks {exe}, so it would not run candidates");
  }
  if (Options.KeepBinary && !P.isLinked() && P.Units.size() > 1)
    return createStringError("with -c and several inputs there is no one "
                             "binary to save");
  if (Options.Keep.MaxFrame && P.usesLTO())
    return createStringError("--max-stack-frame does not work with -flto");
  Command Inputs = dependencies(P);
  erase(Inputs, absolutePath(Options.LinkedModule));
  return checkOutputs(Options.Outputs, Inputs);
}

static Error capture(Session &S) {
  Expected<std::string> Directory = S.Pool.makeDirectory();
  if (!Directory)
    return Directory.takeError();
  auto Run = [&](ArrayRef<Command> Lines) { return S.runAll(Lines); };
  if (StringRef Path = S.Options.LinkedModule; !Path.empty())
    if (Error E = linkIntoOneModule(S.Commands, Path, *Directory, Run)
                      .moveInto(S.Commands))
      return E;
  if (Error E =
          captureProgram(S.Commands, *Directory, Run).moveInto(S.Captured))
    return E;
  if (Error E = checkProgram(S.Options, S.Captured))
    return E;

  S.Asked = {S.Options.Measuring.Goal == Objective::IRSize,
             S.Options.Keep.MaxFrame, S.Options.Keep.Functions,
             S.Captured.hasFlag("-ffreestanding"),
             S.Options.Thesis.has_value()};
  if (Error E = S.Pool.load(S.Captured, S.Asked).moveInto(S.Functions))
    return E;

  if (S.Functions.empty())
    return createStringError("the inputs define no function to optimise");
  size_t OptNone = count_if(S.Functions, std::mem_fn(&FunctionInfo::OptNone));
  StringRef Remedy = "make IR with 'clang -O3 -Xclang -disable-llvm-passes "
                     "-emit-llvm', not at -O0";
  if (OptNone == S.Functions.size())
    return createStringError(
        "every function is marked optnone, so no pass would run; " + Remedy);
  if (2 * OptNone >= S.Functions.size())
    S.warn(formatv("{0} of {1} functions are marked optnone, and "
                   "passes skip them; {2}",
                   OptNone, S.Functions.size(), Remedy));
  return Error::success();
}

static Error compareWithUsers(Session &S) {
  Expected<std::string> Ours = digestCode(S.Stock.binary());
  if (!Ours)
    return Ours.takeError();
  if (*Ours != expectedToOptional(digestCode(S.Options.BuiltBinary)))
    S.warn("the baseline's code is not that of '" + S.Options.BuiltBinary +
           "'; the build may apply a model already, edit its binaries, or have "
           "a linker script that names files by their whole path");
  return Error::success();
}

/// Builds the baseline with clang and in process, and \p Unoptimized at -O0.
static Error buildBaselines(Session &S, RealBuild &Unoptimized) {
  if (Error E = S.startBuild(S.Stock, {}))
    return E;
  if (Error E = S.startBuild({{S.vocabulary().reference(), {}}},
                             /*Seconds=*/0, S.Reference))
    return E;
  if (!S.Options.Workloads.empty())
    if (Error E = S.startBuild(Unoptimized, {"-O0", "-w"}))
      return E;
  if (Error E = S.finishBuilds({&S.Stock, &Unoptimized}))
    return E;
  if (std::optional<std::string> Failure = S.Stock.failure())
    return createStringError("the baseline does not build: " + *Failure);

  Expected<BuildResult> Inspected = S.inspect(S.Stock);
  if (!Inspected)
    return Inspected.takeError();
  for (const BuildResult *Build :
       std::array<BuildResult *, 2>{&S.Reference, &*Inspected})
    if (Build->How != Fault::None)
      return createStringError("the baseline does not build in process: " +
                               Build->Detail);
  S.StockArtifact = std::move(Inspected->Built);
  if (!S.Reference.Built.OwnBytes)
    return createStringError("the program has no code to optimise");
  if (S.StockArtifact.Code != S.Reference.Built.Code)
    S.warn("with these flags, candidates differ from what clang "
           "makes, so the search may be misled; the verdict is "
           "still measured on clang's own build");
  return S.Options.BuildScript.empty() ? Error::success() : compareWithUsers(S);
}

Error Session::buildBaseline(RealBuild &Unoptimized) {
  if (Error E = capture(*this))
    return E;
  return buildBaselines(*this, Unoptimized);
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

static Error warnIfTooShort(Session &S) {
  std::vector<double> Overheads;
  while (Overheads.size() != 3) {
    Expected<Observation> Idle =
        S.Pool.site().run({"/bin/true"}, S.Stock.binary(), {});
    if (!Idle)
      return Idle.takeError();
    Overheads.push_back(Idle->WallSeconds);
  }
  double MinSeconds = std::max(0.002, 2.5 * median(Overheads));
  for (auto [W, Seen] : zip(S.Runs->workloads(), S.Runs->expected()))
    if (Seen.WallSeconds < MinSeconds)
      S.warn(formatv(
          "the workload '{0}' is too short to time: much of its {1:f1} ms goes "
          "on starting a process; give it more to do",
          W.Run, Seen.WallSeconds * 1000));
  return Error::success();
}

static Error checkForUndefinedBehaviour(Session &S, const RealBuild &AtO0) {
  // Some programs cannot be built without optimisation, or take too long.
  if (AtO0.failure())
    return Error::success();
  Expected<RunResult> Seen = S.Runs->run(
      AtO0.binary(), std::min(S.generousGrace(), S.secondsLeft() / 10));
  if (!Seen)
    return Seen.takeError();
  if (Seen->How == Fault::TimedOut)
    S.Observer.note(
        "the program is too slow at -O0 to check it for undefined behaviour");
  if (is_contained({Fault::WrongOutput, Fault::Crashed, Fault::Failed},
                   Seen->How))
    S.warn("the program behaves differently at -O0 and -" + S.Captured.Level +
           ", which is likely undefined behaviour; try it under "
           "-fsanitize=address,undefined. At -O0, " +
           Seen->Detail);
  return Error::success();
}

static Error checkWorkloads(Session &S, const RealBuild &Unoptimized) {
  const TrainOptions &Options = S.Options;
  for (auto [Workloads, Target] :
       {std::pair(&Options.Workloads, &S.Runs),
        std::pair(&Options.Validations, &S.Validation)}) {
    Expected<Harness> H = Harness::calibrate(S.Pool.site(), *Workloads,
                                             S.Stock.binary(), S.measuring());
    if (!H)
      return H.takeError();
    *Target = std::make_unique<Harness>(std::move(*H));
  }
  if (Options.Workloads.empty())
    return Error::success();
  if (Error E = checkFilesAreWritten(*S.Runs))
    return E;
  if (Error E = checkLibrariesAreLoaded(S))
    return E;
  if (isTimed(Options.Measuring.Goal))
    if (Error E = warnIfTooShort(S))
      return E;

  Expected<RunResult> Seen = S.Runs->run(S.Reference.binary());
  if (!Seen)
    return Seen.takeError();
  if (Seen->How != Fault::None)
    return createStringError(
        "the baseline behaves differently when linked in process by lld: " +
        Seen->Detail);
  return checkForUndefinedBehaviour(S, Unoptimized);
}

static Error computeFingerprint(Session &S, sys::TimePoint<> RunsBegan) {
  const TrainOptions &Options = S.Options;
  // The copy of a source that the build deleted has a new path each time, so
  // the baseline's code stands in for it.
  auto NamesCopy = [&](StringRef Word) {
    return !S.Kept.empty() && Word.contains(S.Kept);
  };
  Command Files;
  for (const Link &L : S.Captured.Links)
    for (StringRef Word : drop_begin(L.Line))
      Files.push_back(Word.starts_with("/") ? Word.str()
                                            : absolutePath(Word, L.Directory));
  for (const Archive &A : S.Captured.Archives)
    append_range(Files, A.Members);
  for (const Unit &U : S.Captured.Units) {
    if (!NamesCopy(U.Source))
      Files.push_back(U.Bitcode);
    append_range(Files, U.profiles());
  }
  json::Array Workloads;
  for (auto [W, Seen] : zip(S.Runs->workloads(), S.Runs->expected())) {
    Workloads.push_back({W.Run, W.Prepare, W.Verify, W.CheckFiles,
                         W.MetricPattern, W.Processors, Seen.Digests});
    Files.push_back(W.Input);
  }
  // A file that changed while the baseline ran is one of its outputs.
  for (const std::string &Path : filesNamedByWorkloads(Options))
    if (fs::file_status Status; !fs::status(Path, Status) &&
                                Status.getLastModificationTime() < RunsBegan)
      Files.push_back(Path);

  json::Array Contents;
  for (const std::string &Path : make_filter_range(
           Files, [](StringRef Path) { return fs::is_regular_file(Path); })) {
    ErrorOr<MD5::MD5Result> Hash = fs::md5_contents(Path);
    if (!Hash)
      return createFileError(Path, Hash.getError());
    Contents.push_back(Hash->digest().str().str());
  }
  json::Value All{LLVM_VERSION_STRING,
                  S.Commands.Flags,
                  std::move(Contents),
                  std::move(Workloads),
                  objectiveName(Options.Measuring.Goal),
                  Options.Measuring.Maximize,
                  Options.StrategyName,
                  Options.Seed,
                  Options.ModuleOnly,
                  Options.UsePrior,
                  {Options.Keep.MaxSize, Options.Keep.SizeIsRelative,
                   Options.Keep.MaxFrame, Options.Keep.Functions,
                   Options.Keep.Passes}};
  S.Training.Before = StringRef(toText(All)).drop_back().str() + ",";
  All = json::Array();
  if (Options.borrowsBuild())
    for (Compilation C : S.Commands.Compilations) {
      erase_if(C.Line, NamesCopy);
      All.getAsArray()->push_back({C.Line, S.Reference.Built.Code});
    }
  // Times from here say little about times elsewhere.
  if (Options.Remote && !isStatic(Options.Measuring.Goal))
    All.getAsArray()->push_back("elsewhere");
  for (const Workload &W : Options.Workloads)
    if (W.Tolerance > 0)
      All.getAsArray()->push_back(W.Tolerance);
  if (!Options.Sizes.empty())
    All.getAsArray()->push_back(Options.Sizes);
  if (Options.Earlier)
    All.getAsArray()->push_back(modelText(*Options.Earlier));
  if (Options.Keep.ConstantTime)
    All.getAsArray()->push_back("constant-time");
  for (const json::Value &Part : *All.getAsArray())
    S.Training.After += "," + toText(Part);
  S.Training.After += "]";
  // Without this, sizes were of the program's own objects, and of levers that
  // had no guards.
  if (isStatic(Options.Measuring.Goal)) {
    S.Stale = S.Training;
    S.Training.After += "image";
  }
  return Error::success();
}

static Error reachElsewhere(Session &S) {
  const TrainOptions &Options = S.Options;
  std::vector<Workload> All = Options.Workloads;
  append_range(All, Options.Validations);
  Command Paths = filesNamedByWorkloads(Options);
  append_range(Paths, Options.Sent);
  Expected<Shipment> Files = Shipment::pack(All, Paths);
  if (!Files)
    return Files.takeError();
  return S.Pool.reach(Options.Remote, std::move(*Files),
                      [&S](const Twine &Message) { S.warn(Message); });
}

static Error loadCluster(Session &S) {
  Expected<BuildResult> Theirs =
      S.Pool.loadCluster(S.Captured, S.Asked, S.Reference.Directory);
  if (!Theirs)
    return Theirs.takeError();
  if (Theirs->How != Fault::None)
    return createStringError("the baseline does not build on a worker: " +
                             Theirs->Detail);
  if (Theirs->Built.Code != S.Reference.Built.Code)
    S.warn("workers make other code of the baseline than this machine does");
  return Error::success();
}

static Error measureBaseline(Session &S, const FileChoice &Choice) {
  if (S.Options.borrowsBuild())
    if (Error E = chooseFiles(S, Choice))
      return E;
  auto BuildsBegan = std::chrono::system_clock::now();
  RealBuild Unoptimized;
  if (Error E = S.buildBaseline(Unoptimized))
    return E;
  if (Error E = checkWorkloads(S, Unoptimized))
    return E;
  if (S.Pool.cluster() && S.buildsInProcess() &&
      (Choice.Store || S.Options.Thesis))
    if (Error E = loadCluster(S))
      return E;
  return computeFingerprint(S, BuildsBegan);
}

Error poset::prepareBaseline(Session &S, const FileChoice &Choice) {
  if (Error E = S.Pool.start(S.Options.Worker, S.Options.Jobs,
                             [&S](const Twine &Message) { S.warn(Message); }))
    return E;
  auto ShouldStop = [&S] { return S.interrupted() || S.secondsLeft() <= 0; };
  if (S.Options.Remote) {
    S.begin("waiting for the launcher", ShouldStop);
    if (Error E = reachElsewhere(S))
      return E;
  }
  S.begin("checking the baseline", ShouldStop);
  Error E = measureBaseline(S, Choice);
  if (!E || !ShouldStop())
    return E;
  // Only a workload that may hang is worth naming; all else was just cut off.
  std::string Cause = toString(std::move(E));
  return createStringError(
      Twine(S.interrupted() ? "interrupted" : "the time limit ran out") +
      " before the baseline was measured" +
      (StringRef(Cause).contains("--run-timeout") ? ": " + Cause : ""));
}
