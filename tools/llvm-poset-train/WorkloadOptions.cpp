//===- WorkloadOptions.cpp - What to run, and what to measure -------------===//

#include "ProgramOptions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include <poll.h>
#include <sched.h>
#include <unistd.h>

using namespace llvm;
using namespace poset;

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
      (limitsSlowdown() && !MetricPattern.empty())) {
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
  HarnessOptions Measuring{Runs.empty() || limitsSlowdown() ? Objective::Size
                                                            : Objective::Time,
                           Maximize, RunTimeout, uint64_t(MemoryLimit) << 20};
  std::optional<Objective> Trained =
      Earlier ? parseEnum<Objective>(Earlier->Objective) : std::nullopt;
  Measuring.Goal =
      Goal.getNumOccurrences() ? Goal : Trained.value_or(Measuring.Goal);
  if (Measuring.Goal == Trained && !Maximize.getNumOccurrences())
    Measuring.Maximize = Earlier->Maximize;
  return Measuring;
}

Error poset::addWorkloadOptions(const std::optional<Verdict> &Earlier,
                                TrainObserver &Observer,
                                TrainOptions &Options) {
  Options.Measuring = gatherObjective(Earlier);
  if (Error E = addWorkloads(Options.Measuring, Options.Work, Observer))
    return E;
  warnIfIdle({&RunTimeout, &Pin, &Tolerance},
             Runs.empty() && Validations.empty(), "without --run");
  warnIfIdle({&Tolerance}, !Verify.empty(), "with --verify");
  return Error::success();
}
