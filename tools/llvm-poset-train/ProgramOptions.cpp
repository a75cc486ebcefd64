//===- ProgramOptions.cpp - Options for training and check ----------------===//

#include "ProgramOptions.h"
#include "Commands.h"
#include "Poset/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Parallel.h"
#include "llvm/Support/Threading.h"
#include "llvm/Support/WithColor.h"
#include <poll.h>
#include <sched.h>
#include <unistd.h>

using namespace llvm;
using namespace poset;

bool DurationParser::parse(cl::Option &Option, StringRef, StringRef Text,
                           double &Seconds) {
  StringRef Number = Text.take_until(isAlpha);
  double Unit = StringSwitch<double>(Text.substr(Number.size()))
                    .Case("ms", 1e-3)
                    .Cases("", "s", 1)
                    .Cases("m", "min", 60)
                    .Case("h", 3600)
                    .Default(0);
  if (!to_float(Number, Seconds) || Seconds * Unit <= 0)
    return Option.error("'" + Text + "' is not a time such as 90s or 3m");
  Seconds *= Unit;
  return false;
}

void SharedBy::apply(cl::Option &Option) const {
  for (cl::SubCommand *Own : Commands)
    Option.addSubCommand(*Own);
}

const cl::Option *poset::findGiven(OptionList Options) {
  for (const cl::Option *Option : Options)
    if (Option->getNumOccurrences())
      return Option;
  return nullptr;
}

void poset::warnIfIdle(OptionList Options, bool IsIdle, StringRef When) {
  if (const cl::Option *Given = findGiven(Options); Given && IsIdle)
    WithColor::warning() << spelling(*Given) << " has no effect " << When
                         << '\n';
}

static const SharedBy ForVerdicts{
    {&cl::SubCommand::getTopLevel(), &checkCommand()}};
static const SharedBy ForPrograms{
    {&cl::SubCommand::getTopLevel(), &checkCommand(), &swapCommand()}};
static const cl::sub ForApply(applyCommand());
static const cl::sub ForFit(fitCommand());

static Text
    Build("build", Topic::Program, cl::value_desc("command"), ForPrograms,
          ForApply,
          cl::desc("In place of inputs: the command that builds the project"));
static Text
    Binary("exe", Topic::Program, cl::value_desc("path"), ForPrograms,
           cl::desc("The program or shared library that --build makes"));
static Text CompileCommands(
    "p", Topic::Program, cl::value_desc("directory"), ForPrograms,
    cl::desc(
        "Take sources and flags from compile_commands.json in this directory"));

static Texts Runs("run", Topic::Workloads, cl::value_desc("command"),
                  ForPrograms,
                  cl::desc("A workload; {exe} is the candidate. Repeatable"));
static Texts Validations("validate", Topic::Workloads,
                         cl::value_desc("command"), ForVerdicts,
                         cl::desc("A workload kept out of the search, on which "
                                  "the winner must be right and no worse"));
static Text Prepare("prepare", Topic::Workloads, cl::value_desc("command"),
                    ForPrograms, cl::desc("Untimed set-up before each run"));
static Text Verify("verify", Topic::Workloads, cl::value_desc("command"),
                   ForPrograms,
                   cl::desc("A check to use in place of comparing stdout, "
                            "which it gets as its stdin"));
static Text
    Test("test", Topic::Workloads, cl::value_desc("command"), ForVerdicts,
         ForApply,
         cl::desc("The project's own tests, such as 'make check', which "
                  "the tuned build must pass"));
static Text
    Serve("serve", Topic::Workloads, cl::value_desc("command"), ForPrograms,
          cl::desc("Starts {exe} as a server, of which the workloads are "
                   "clients; {port} is a free port"));
static Text
    Ready("ready", Topic::Workloads, cl::value_desc("command"), ForPrograms,
          cl::desc("Succeeds once the server is ready (default: when it "
                   "listens on a socket)"));
static Texts CheckFiles("check-file", Topic::Workloads, cl::value_desc("file"),
                        ForPrograms,
                        cl::desc("A file that the workload writes, to compare "
                                 "too. Repeatable"));
static cl::opt<double> Tolerance(
    "tolerance", Topic::Workloads, cl::value_desc("fraction"), ForPrograms,
    cl::desc("How far real numbers in the output may be from the baseline's"));
static Text Sizes(
    "sizes", Topic::Workloads, cl::value_desc("low..high"), ForPrograms,
    cl::desc("What {size} stands for: doubling up to the size that matters"));
static Time RunTimeout("run-timeout", Topic::Workloads, cl::value_desc("time"),
                       ForPrograms,
                       cl::desc("A limit on each run (default: a few times "
                                "the baseline's time)"));
static cl::opt<unsigned>
    MemoryLimit("memory-limit", Topic::Workloads, cl::value_desc("MiB"),
                cl::init(4096), ForPrograms,
                cl::desc("A limit on each compile and run (default: 4096)"));
static Text Pin("pin", Topic::Workloads, cl::value_desc("cpus"), ForPrograms,
                cl::desc("The processors to run workloads on, such as 0,2-3"));
static cl::opt<Objective> Goal(
    "objective", Topic::Objective, ForPrograms, cl::desc("What to minimise"),
    OneOf{
        {clEnumValN(Objective::Time, "time", "Wall time (default with --run)"),
         clEnumValN(Objective::CPUTime, "cpu-time", "User and system time"),
         clEnumValN(Objective::Size, "size", "Loaded bytes (default without)"),
         clEnumValN(Objective::IRSize, "ir-size", "IR instructions"),
         clEnumValN(Objective::Metric, "metric", "A number that a run prints"),
         clEnumValN(Objective::Benchmark, "benchmark",
                    "The time of each Google Benchmark that a run has")}});
static Text MetricPattern("metric-regex", Topic::Objective,
                          cl::value_desc("regex"), ForPrograms,
                          cl::desc("Finds the metric, in its first group "
                                   "(default: the last number printed)"));
static cl::opt<bool> Maximize("maximize", Topic::Objective, ForPrograms,
                              cl::desc("A higher metric is better"));
static cl::opt<double>
    MinGain("min-gain", Topic::Objective, cl::value_desc("percent"),
            ForVerdicts,
            cl::desc("The least difference that counts (default: 1 if the "
                     "objective is noisy, else 0)"));
static Text MaxSize("max-size", Topic::Constraints, cl::value_desc("bytes"),
                    ForVerdicts,
                    cl::desc("A limit on the bytes of the program's own "
                             "objects, such as 65536 or +5%"));
static cl::opt<unsigned>
    MaxFrame("max-stack-frame", Topic::Constraints, cl::value_desc("bytes"),
             ForVerdicts, cl::desc("No stack frame may grow past this"));
static Text
    MaxStack("max-stack", Topic::Constraints, cl::value_desc("bytes"),
             ForVerdicts,
             cl::desc("A budget for the deepest chain of calls, such as 2K"));
static Texts MaxRegions("max-region", Topic::Constraints,
                        cl::value_desc("name=bytes"), ForVerdicts,
                        cl::desc("A budget for a memory region of the linker "
                                 "script, such as FLASH=60K. Repeatable"));
static Text MaxSlowdown(
    "max-slowdown", Topic::Constraints, cl::value_desc("percent"), ForVerdicts,
    cl::desc("When tuning size, how much slower the workloads may get"));
static Time TimeLimit("time-limit", Topic::Budget, cl::value_desc("time"),
                      ForPrograms,
                      cl::desc("A limit on the whole command, such as 90s"));
static cl::opt<uint64_t> Seed("seed", Topic::Search, cl::value_desc("n"),
                              ForPrograms, ForFit,
                              cl::desc("The random seed (default: 0)"));
static cl::opt<unsigned> Jobs(
    "j", Topic::Budget, cl::value_desc("n"), cl::Prefix, ForPrograms, ForFit,
    cl::desc("Compiles or threads at once (default: one for each processor)"));
static Text
    Launcher("launcher", Topic::Machines, cl::value_desc("command"),
             ForPrograms,
             cl::desc("Build and measure on workers that this starts, such as "
                      "'ssh host' or 'srun --exclusive -N1 -n1'"));
static cl::opt<unsigned>
    NumWorkers("workers", Topic::Machines, cl::value_desc("n"), cl::init(1),
               ForPrograms,
               cl::desc("How many workers to launch (default: 1)"));
static Text WorkerPath(
    "worker-path", Topic::Machines, cl::value_desc("path"), ForPrograms,
    cl::desc(
        "Where this program is on the workers' machines (default: as here)"));
static Text BoardLauncher(
    "board", Topic::Machines, cl::value_desc("command"), ForPrograms,
    cl::desc(
        "Build here, and run in a shell that this starts, such as 'ssh pi'"));
static Texts Sent("send", Topic::Machines, cl::value_desc("path"), ForPrograms,
                  cl::desc("A file or directory that remote workloads need and "
                           "do not name. Repeatable"));
static Time WorkerTimeout(
    "worker-timeout", Topic::Machines, cl::value_desc("time"),
    cl::init(RemoteOptions().SilenceSeconds), ForPrograms,
    cl::desc(
        "Give up on a worker or board that is silent this long (default: 1m)"));
static Time LaunchTimeout(
    "launch-timeout", Topic::Machines, cl::value_desc("time"),
    cl::init(RemoteOptions().LaunchSeconds), ForPrograms,
    cl::desc("Give up when there has been no worker this long (default: 10m)"));

static Text ExportJSON("export-json", Topic::Results, cl::value_desc("file"),
                       ForPrograms, ForFit,
                       cl::desc("Write the result as JSON"));
static Text Clang("clang", Topic::Program, cl::value_desc("path"),
                  cl::init(POSET_CLANG), ForPrograms, ForApply,
                  cl::desc("The clang to use (default: that of the LLVM that "
                           "this was built with)"));

static Expected<std::vector<unsigned>> parseProcessors(StringRef List) {
  std::vector<unsigned> Processors;
  for (StringRef Range : split(List, ',')) {
    auto [From, To] = Range.split('-');
    unsigned First = 0, Last = 0;
    if (!to_integer(From, First, 10) ||
        !to_integer(Range.contains('-') ? To : From, Last, 10) ||
        First > Last || Last >= CPU_SETSIZE)
      return createStringError("--pin takes processors such as 0,2-3, not '" +
                               List + "'");
    while (First <= Last)
      Processors.push_back(First++);
  }
  return Processors;
}

/// Every run needs its input from the start, which only a file can give.
static std::string replayableInput(TrainObserver &Observer) {
  SmallString<256> Path;
  if (sys::fs::is_regular_file("/dev/stdin") &&
      !sys::fs::real_path("/dev/stdin", Path))
    return std::string(Path);
  pollfd Input{STDIN_FILENO, POLLIN, 0};
  if (sys::fs::get_file_type("/dev/stdin") == sys::fs::file_type::fifo_file &&
      poll(&Input, 1, 0) > 0 && (Input.revents & POLLIN))
    Observer.warning("a pipe cannot be replayed, so workloads get no input "
                     "from it; use '< FILE', or put the pipe in --run");
  return "/dev/null";
}

static Error addSizes(WorkloadOptions &Work, TrainObserver &Observer) {
  bool IsUsed = any_of(Work.Workloads, [](const Workload &W) {
    return StringRef(W.Run + W.Prepare + W.Serve).contains("{size}");
  });
  if (Sizes.empty()) {
    if (IsUsed)
      Observer.warning("without --sizes, {size} stays as it is");
    return Error::success();
  }
  constexpr uint64_t MaxSize = uint64_t(1) << 60;
  auto [From, To] = StringRef(Sizes).split("..");
  uint64_t Low = 0, High = 0;
  if (!to_integer(From, Low, 10) || !to_integer(To, High, 10) || !Low ||
      Low > High || High > MaxSize)
    return createStringError("--sizes takes a range such as 16..65536, not '" +
                             Sizes + "'");
  if (!IsUsed)
    return createStringError("--sizes needs {size} in --run or --prepare");
  for (; Low < High; Low *= 2)
    Work.Sizes.push_back(Low);
  Work.Sizes.push_back(High);
  Work.SizedWorkloads = Work.Workloads;
  for (Workload &W : concat<Workload>(Work.Workloads, Work.Validations))
    W = withSize(W, High);
  return Error::success();
}

/// A test runner finds the binaries in the user's tree, and no candidate.
static Error checkVerifiesCandidates(StringRef Script) {
  static const Regex Runner(
      "(^|[;&|(])[[:space:]]*([^[:space:]]*[/=][^[:space:]]*[[:space:]]+)*"
      "([^[:space:]]*/)?(ctest|(g?make|ninja|meson|cmake|bazel)[[:space:]]"
      "[^;&|]*(check|test))");
  if (Script.contains("{exe}") || !Runner.match(Script))
    return Error::success();
  return createStringError("--verify '" + Script +
                           "' would test your untuned tree; use --test");
}

/// What goes with the kind of program that a workload runs.
static Error addServerOrBenchmark(Objective Measured, Workload &Common) {
  if (!Ready.empty() && Serve.empty())
    return createStringError("--ready needs --serve");
  if (!Serve.empty() && Runs.empty() && Validations.empty())
    return createStringError("--serve needs a client; give one with --run");
  if (!Serve.empty() && !BoardLauncher.empty())
    return createStringError("--serve and --board do not go together");
  Common.Serve = Serve;
  Common.Ready = Ready;
  if (Measured != Objective::Benchmark)
    return Error::success();
  if (!Sizes.empty())
    return createStringError("--sizes does not go with --objective=benchmark");
  Common.Benchmark = "";
  return Error::success();
}

static Error addWorkloads(HarnessOptions &Measuring, WorkloadOptions &Work,
                          TrainObserver &Observer) {
  Workload Common{"", Prepare, Verify};
  if (!(Tolerance >= 0 && Tolerance < 1))
    return createStringError("--tolerance takes a fraction, such as 1e-9");
  Common.Tolerance = Tolerance;
  Work.Test = Test;
  if (Error E = joinErrors(checkVerifiesCandidates(Verify),
                           addServerOrBenchmark(Measuring.Goal, Common)))
    return E;
  for (const std::string &Path : CheckFiles)
    if (!is_contained(Common.CheckFiles, Path))
      Common.CheckFiles.push_back(Path);
  if (!Pin.empty())
    if (Error E = parseProcessors(Pin).moveInto(Common.Processors))
      return E;

  // A slow-down may be counted in the cycles that a simulator prints.
  if (Measuring.Goal == Objective::Metric ||
      (!MaxSlowdown.empty() && !MetricPattern.empty())) {
    Common.MetricPattern =
        MetricPattern.empty() ? AnyNumber.str() : MetricPattern;
    if (Error E = compileMetricPattern(Common.MetricPattern).takeError())
      return createStringError("--metric-regex: " + toString(std::move(E)));
  } else if (Measuring.Maximize || !MetricPattern.empty()) {
    return createStringError(
        "--maximize and --metric-regex need --objective=metric");
  }

  if (!Runs.empty() || !Validations.empty())
    Common.Input = replayableInput(Observer);
  else if (!Prepare.empty() || !Verify.empty() || !CheckFiles.empty())
    return createStringError("--prepare, --verify and --check-file need --run");
  for (const std::string &Run : Runs)
    Work.Workloads.emplace_back(Common).Run = Run;
  for (const std::string &Run : Validations)
    Work.Validations.emplace_back(Common).Run = Run;
  return addSizes(Work, Observer);
}

static HarnessOptions gatherObjective(const std::optional<Verdict> &Earlier) {
  HarnessOptions Measuring{
      Runs.empty() || !MaxSlowdown.empty() ? Objective::Size : Objective::Time,
      Maximize, RunTimeout, uint64_t(MemoryLimit) << 20};
  std::optional<Objective> Trained =
      Earlier ? parseEnum<Objective>(Earlier->Objective) : std::nullopt;
  Measuring.Goal =
      Goal.getNumOccurrences() ? Goal : Trained.value_or(Measuring.Goal);
  if (Measuring.Goal == Trained && !Maximize.getNumOccurrences())
    Measuring.Maximize = Earlier->Maximize;
  return Measuring;
}

/// As in a linker script: 4096, 0x1000 or 4K. Zero if \p Text is no such thing.
static uint64_t parseBytes(StringRef Text) {
  unsigned Shift = Text.consume_back_insensitive("k")   ? 10
                   : Text.consume_back_insensitive("m") ? 20
                                                        : 0;
  uint32_t Number = 0;
  return to_integer(Text, Number, Text.starts_with_insensitive("0x") ? 0 : 10)
             ? uint64_t(Number) << Shift
             : 0;
}

static Error addBudgets(Objective Measured, Constraints &Keep) {
  Keep.MaxStack = parseBytes(MaxStack);
  if (MaxStack.getNumOccurrences() && !Keep.MaxStack)
    return createStringError(
        "--max-stack takes bytes, such as 2048 or 2K, not '" + MaxStack + "'");
  for (StringRef Given : MaxRegions) {
    auto [Name, Bytes] = Given.split('=');
    if (Name.empty() || !parseBytes(Bytes))
      return createStringError(
          "--max-region takes a name and bytes, such as FLASH=60K, not '" +
          Given + "'");
    Keep.Regions[Name.str()] = parseBytes(Bytes);
  }
  if (!MaxSlowdown.getNumOccurrences())
    return Error::success();
  StringRef Number = MaxSlowdown;
  Number.consume_back("%");
  double Percent = 0;
  if (!to_float(Number, Percent) || !(Percent >= 0 && Percent < 1e6))
    return createStringError(
        "--max-slowdown takes a percentage, such as 5, not '" + MaxSlowdown +
        "'");
  if (!isStatic(Measured) || Runs.empty())
    return createStringError(
        "--max-slowdown needs --objective=size and a workload to time");
  Keep.MaxSlowdown = 1 + Percent / 100;
  return Error::success();
}

static Error addLimits(Objective Measured, Constraints &Keep) {
  if (MaxFrame.getNumOccurrences() && !MaxFrame)
    return createStringError("--max-stack-frame takes a positive number");
  Keep.MaxFrame = MaxFrame;
  if (!MaxSize.getNumOccurrences())
    return Error::success();
  if (Measured == Objective::IRSize)
    return createStringError(
        "--max-size is in bytes, which the ir-size objective does not count");
  StringRef Number = MaxSize;
  Keep.SizeIsRelative = Number.starts_with("+") && Number.consume_back("%");
  bool Valid = to_float(Number, Keep.MaxSize);
  if (Keep.SizeIsRelative)
    Keep.MaxSize = 1 + Keep.MaxSize / 100;
  if (!Valid || !(Keep.MaxSize >= 1 && Keep.MaxSize < 1e12))
    return createStringError(
        "--max-size takes bytes, or a growth such as +5%, not '" + MaxSize +
        "'");
  return Error::success();
}

static Expected<RemoteOptions> gatherRemoteOptions(Objective Measured) {
  constexpr unsigned MaxWorkers = 4096;
  if (!Launcher.empty() && !BoardLauncher.empty())
    return createStringError("--launcher and --board do not go together");
  if (Launcher.empty() &&
      (NumWorkers.getNumOccurrences() || !WorkerPath.empty()))
    return createStringError("--workers and --worker-path need --launcher; for "
                             "this machine, use -j");
  if (NumWorkers < 1 || NumWorkers > MaxWorkers)
    return createStringError("--workers takes a number from 1 to " +
                             Twine(MaxWorkers));
  if (!BoardLauncher.empty() && Measured == Objective::CPUTime)
    return createStringError(
        "a board's shell cannot measure cpu-time closely; use time");
  RemoteOptions There{Launcher,
                      BoardLauncher,
                      WorkerPath.empty() ? executablePath() : WorkerPath,
                      NumWorkers,
                      WorkerTimeout,
                      LaunchTimeout};
  if (!There && !Sent.empty())
    return createStringError("--send needs --launcher or --board");
  return There;
}

TrainOptions poset::gatherCommonOptions() {
  TrainOptions Options;
  Options.Seed = Seed;
  Options.Setup.Jobs = hardware_concurrency(Jobs).compute_thread_count();
  parallel::strategy = hardware_concurrency(Jobs);
  if (!ExportJSON.empty())
    Options.Results.Outputs.push_back(ExportJSON);
  return Options;
}

std::string poset::clangPath() {
  return StringRef(Clang).contains('/') ? absolutePath(Clang) : Clang;
}

const std::string &poset::buildScript() { return Build; }
const std::string &poset::testScript() { return Test; }

bool poset::namesBuild() {
  return !Build.empty() || !Binary.empty() || !CompileCommands.empty();
}

Expected<TrainOptions>
poset::gatherProgramOptions(Command Inputs, Command Flags,
                            TrainObserver &Observer,
                            const std::optional<Verdict> &Earlier) {
  if (!(MinGain >= 0 && MinGain < 100))
    return createStringError("--min-gain takes a percentage from 0 to 99");
  if (Build.empty() != Binary.empty())
    return createStringError("--build and --exe go together: the command, and "
                             "the binary that it makes");
  if (!Build.empty() && (!Inputs.empty() || !CompileCommands.empty()))
    return createStringError(
        "--build finds the sources itself, so it takes neither inputs nor -p");
  TrainOptions Options = gatherCommonOptions();
  Options.Source.BuildScript = Build;
  Options.Source.BuiltBinary = Binary;
  Options.Source.CompileCommands = CompileCommands;
  Options.Source.Inputs = std::move(Inputs);
  Options.Source.Flags = std::move(Flags);
  Options.Measuring = gatherObjective(Earlier);
  if (Error E = addWorkloads(Options.Measuring, Options.Work, Observer))
    return E;
  if (MinGain.getNumOccurrences())
    Options.MinGain = MinGain / 100;
  if (TimeLimit.getNumOccurrences())
    Options.Time.TimeLimit = TimeLimit;
  if (Error E = gatherRemoteOptions(Options.Measuring.Goal)
                    .moveInto(Options.Setup.Remote))
    return E;
  if (Error E = addLimits(Options.Measuring.Goal, Options.Keep))
    return E;
  if (Error E = addBudgets(Options.Measuring.Goal, Options.Keep))
    return E;
  warnIfIdle({&RunTimeout, &Pin, &Tolerance},
             Runs.empty() && Validations.empty(), "without --run");
  warnIfIdle({&Tolerance}, !Verify.empty(), "with --verify");
  warnIfIdle({&WorkerTimeout}, !Options.Setup.Remote,
             "without --launcher or --board");
  warnIfIdle({&LaunchTimeout}, Launcher.empty(), "without --launcher");
  Options.Setup.Sent = Sent;
  // A build runs it from other directories.
  Options.Setup.Clang = clangPath();
  Options.Setup.Worker = executablePath();
  if (Error E = findPlugin().moveInto(Options.Setup.Plugin))
    return E;
  return Options;
}

Error poset::exportJSON(const json::Value &Result) {
  if (ExportJSON.empty())
    return Error::success();
  std::string Contents;
  raw_string_ostream OS(Contents);
  printReadably(Result, OS);
  return replaceFile(ExportJSON, Contents);
}
