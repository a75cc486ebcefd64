//===- TrainCommand.cpp - Options for training ----------------------------===//

#include "Commands.h"
#include "Poset/Report/ProgressLine.h"
#include "Poset/Report/Report.h"
#include "Poset/Search/Strategy.h"
#include "Poset/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/Threading.h"
#include <csignal>
#include <poll.h>
#include <sched.h>

using namespace llvm;
using namespace poset;

namespace {
/// Parses a positive time such as 90, 90s, 250ms, 3m or 1h into seconds.
struct DurationParser : cl::parser<double> {
  using cl::parser<double>::parser;
  // NOLINTNEXTLINE(readability-convert-member-functions-to-static)
  bool parse(cl::Option &Option, StringRef, StringRef Text, double &Seconds) {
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
};

enum class StrategyKind : uint8_t { Active, Random };
} // namespace

using Text = cl::opt<std::string>;
using Texts = cl::list<std::string>;
using Time = cl::opt<double, false, DurationParser>;
static const cl::cat Tool(toolOptions());

static Texts Inputs(cl::Positional, Tool,
                    cl::desc("INPUT... [-- COMPILER AND LINKER FLAGS]"));
static Text Output("o", cl::value_desc("model"), Tool,
                   cl::desc("The model file to write"));
static Texts Runs("run", cl::value_desc("command"), Tool,
                  cl::desc("A workload; {exe} is the candidate. Repeatable"));
static Texts Validations("validate", cl::value_desc("command"), Tool,
                         cl::desc("A workload kept out of the search, on which "
                                  "the winner must be right and no worse"));
static Text Prepare("prepare", cl::value_desc("command"), Tool,
                    cl::desc("Untimed set-up before each run"));
static Text Verify("verify", cl::value_desc("command"), Tool,
                   cl::desc("A check to use in place of comparing stdout, "
                            "which it gets as its stdin"));
static Texts CheckFiles("check-file", cl::value_desc("file"), Tool,
                        cl::desc("A file that the workload writes, to compare "
                                 "too. Repeatable"));
static Time RunTimeout("run-timeout", cl::value_desc("time"), Tool,
                       cl::desc("A limit on each run (default: a few times "
                                "the baseline's time)"));
static cl::opt<unsigned>
    MemoryLimit("memory-limit", cl::value_desc("MiB"), cl::init(4096), Tool,
                cl::desc("A limit on each compile and run (default: 4096)"));
static Text Pin("pin", cl::value_desc("cpus"), Tool,
                cl::desc("The processors to run workloads on, such as 0,2-3"));
static cl::opt<Objective> Goal(
    "objective", Tool, cl::desc("What to minimise"),
    cl::values(
        clEnumValN(Objective::Time, "time", "Wall time (default with --run)"),
        clEnumValN(Objective::CPUTime, "cpu-time", "User and system time"),
        clEnumValN(Objective::Size, "size", "Loaded bytes (default without)"),
        clEnumValN(Objective::IRSize, "ir-size", "IR instructions"),
        clEnumValN(Objective::Metric, "metric", "A number that a run prints")));
static Text MetricPattern("metric-regex", cl::value_desc("regex"), Tool,
                          cl::desc("Finds the metric, in its first group "
                                   "(default: the last number printed)"));
static cl::opt<bool> Maximize("maximize", Tool,
                              cl::desc("A higher metric is better"));
static cl::opt<double>
    MinGain("min-gain", cl::value_desc("percent"), Tool,
            cl::desc("The least gain worth having (default: 1 if the objective "
                     "is noisy, else 0)"));
static cl::opt<StrategyKind> Search(
    "strategy", Tool, cl::desc("How to choose candidates"),
    cl::values(clEnumValN(StrategyKind::Active, "active",
                          "Learn from each round (default)"),
               clEnumValN(StrategyKind::Random, "random", "The control")));
static Texts Excluded("exclude-pass", cl::value_desc("name"), Tool,
                      cl::CommaSeparated,
                      cl::desc("A pass or parameter to leave as the baseline "
                               "has it. Repeatable"));
static Texts ExcludedFunctions(
    "exclude-function", cl::value_desc("symbol"), Tool,
    cl::desc("A function whose code must stay the baseline's. Repeatable"));
static Text
    MaxSize("max-size", cl::value_desc("bytes"), Tool,
            cl::desc("A limit on the winner's size, such as 65536 or +5%"));
static cl::opt<unsigned>
    MaxFrame("max-stack-frame", cl::value_desc("bytes"), Tool,
             cl::desc("No stack frame may grow past this"));
static cl::opt<bool>
    ModuleOnly("module-only", Tool,
               cl::desc("Give no function an ordering of its own"));
static cl::opt<bool> NoPrior("no-prior", Tool,
                             cl::desc("Do not start from a built-in model"));
static cl::opt<unsigned>
    Trials("trials", cl::value_desc("n"), cl::init(300), Tool,
           cl::desc("Candidates to build (default: 300, or no limit with "
                    "--time-limit)"));
static Time TimeLimit("time-limit", cl::value_desc("time"), Tool,
                      cl::desc("A limit on the whole command, such as 90s"));
static cl::opt<uint64_t> Seed("seed", cl::value_desc("n"), Tool,
                              cl::desc("The random seed (default: 0)"));
static cl::opt<unsigned>
    Jobs("j", cl::value_desc("n"), cl::Prefix, Tool,
         cl::desc("Compiles at once (default: one for each processor)"));
static cl::opt<unsigned>
    RoundSize("round-size", cl::value_desc("n"), cl::init(4), Tool,
              cl::desc("Candidates in each early round, and half of those in "
                       "a later one (default: 4)"));
static cl::opt<bool> Overlap("overlap", Tool,
                             cl::desc("Time candidates while others compile"));
static Time FocusAbove("focus-above", cl::value_desc("time"), Tool,
                       cl::desc("When timing, recompile only hot functions if "
                                "a build takes this long (default: 400ms)"));
static Text Store("store", cl::value_desc("file"), Tool,
                  cl::desc("The trial store (default: MODEL.db)"));
static cl::opt<bool> Fresh("fresh", Tool,
                           cl::desc("Start again in place of resuming"));
static Text SaveBinary("save-binary", cl::value_desc("file"), Tool,
                       cl::desc("Keep the binary that the verdict is about"));
static Text ExportJSON("export-json", cl::value_desc("file"), Tool,
                       cl::desc("Write the result as JSON"));
static Text Clang("clang", cl::value_desc("path"), cl::init(POSET_CLANG), Tool,
                  cl::desc("The clang to use (default: that of the LLVM that "
                           "this was built with)"));

static std::atomic<bool> Interrupted;

static void onInterrupt(int) {
  // Workers clean up after themselves when this process goes.
  if (Interrupted.exchange(true))
    _exit(128 + SIGINT);
}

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

static Error addWorkloads(TrainOptions &Options, TrainObserver &Observer) {
  Workload Common{"", Prepare, Verify};
  for (const std::string &Path : CheckFiles)
    if (!is_contained(Common.CheckFiles, Path))
      Common.CheckFiles.push_back(Path);
  if (!Pin.empty())
    if (Error E = parseProcessors(Pin).moveInto(Common.Processors))
      return E;

  if (Options.Measuring.Goal == Objective::Metric) {
    Common.MetricPattern =
        MetricPattern.empty() ? AnyNumber.str() : MetricPattern;
    if (std::string Trouble; !Regex(Common.MetricPattern).isValid(Trouble))
      return createStringError("--metric-regex: " + Trouble);
  } else if (Maximize || !MetricPattern.empty()) {
    return createStringError(
        "--maximize and --metric-regex need --objective=metric");
  }

  if (!Runs.empty() || !Validations.empty())
    Common.Input = replayableInput(Observer);
  else if (!Prepare.empty() || !Verify.empty() || !CheckFiles.empty())
    return createStringError("--prepare, --verify and --check-file need --run");
  for (const std::string &Run : Runs)
    Options.Workloads.emplace_back(Common).Run = Run;
  for (const std::string &Run : Validations)
    Options.Validations.emplace_back(Common).Run = Run;
  return Error::success();
}

static Expected<Constraints> gatherConstraints() {
  if (ModuleOnly && !ExcludedFunctions.empty())
    return createStringError(
        "--exclude-function works by giving the other functions their own "
        "orderings, which --module-only forbids");
  Constraints Keep{0, false, MaxFrame, ExcludedFunctions, Excluded};
  if (MaxSize.empty())
    return Keep;
  if (Goal == Objective::IRSize)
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
  return Keep;
}

static Expected<TrainOptions> gatherOptions(Command Flags,
                                            TrainObserver &Observer) {
  if (Inputs.empty())
    return createStringError("no input files; see --help");
  if (Output.empty())
    return createStringError("no model file; name one with -o");
  if (!(MinGain >= 0 && MinGain < 100))
    return createStringError("--min-gain takes a percentage from 0 to 99");
  if (RoundSize < 2 || RoundSize > 4096)
    return createStringError("--round-size takes a number from 2 to 4096");

  TrainOptions Options;
  Options.Inputs = Inputs;
  Options.Flags = std::move(Flags);
  Objective Default = Runs.empty() ? Objective::Size : Objective::Time;
  Options.Measuring = {Goal.getNumOccurrences() ? Goal : Default, Maximize,
                       RunTimeout, uint64_t(MemoryLimit) << 20};
  if (Error E = addWorkloads(Options, Observer))
    return E;
  if (MinGain.getNumOccurrences())
    Options.MinGain = MinGain / 100;
  Options.Overlap = Overlap;
  if (FocusAbove.getNumOccurrences())
    Options.FocusAbove = FocusAbove;

  bool IsRandom = Search == StrategyKind::Random;
  Options.StrategyName = IsRandom ? "random" : "active";
  Options.CreateStrategy =
      IsRandom ? createRandomStrategy : createActiveStrategy;
  if (Error E = gatherConstraints().moveInto(Options.Keep))
    return E;
  Options.ModuleOnly = ModuleOnly;
  Options.UsePrior = !NoPrior;
  if (TimeLimit.getNumOccurrences())
    Options.TimeLimit = TimeLimit;
  if (Trials.getNumOccurrences() || !Options.TimeLimit)
    Options.MaxTrials = Trials;
  Options.Seed = Seed;
  Options.RoundSize = RoundSize;
  // More workers than a round has candidates would only sit idle.
  Options.Jobs = std::min(hardware_concurrency(Jobs).compute_thread_count(),
                          2 * RoundSize);

  Options.StorePath = Store.empty() ? Output + ".db" : Store;
  Options.Fresh = Fresh;
  Options.KeepBinary = !SaveBinary.empty();
  Options.Outputs = {Output, Options.StorePath, SaveBinary, ExportJSON};
  erase(Options.Outputs, "");
  Options.Clang = Clang;
  Options.Worker = executablePath();
  Options.Interrupted = &Interrupted;
  if (Error E = findPlugin().moveInto(Options.Plugin))
    return E;
  return Options;
}

static Expected<TrainResult> trainWithProgress(Command Flags) {
  ProgressLine Observer(errs(), /*Live=*/errs().is_displayed());
  Expected<TrainOptions> Options = gatherOptions(std::move(Flags), Observer);
  if (!Options)
    return Options.takeError();
  std::signal(SIGINT, onInterrupt);
  return train(*Options, Observer);
}

static Error writeOutputs(const TrainResult &Result) {
  std::string Contents;
  raw_string_ostream OS(Contents);
  printModel(Result.Trained, OS);
  if (Error E = replaceFile(Output, std::exchange(Contents, {})))
    return E;
  if (!SaveBinary.empty())
    if (Error E = replaceFile(SaveBinary, Result.Binary, /*Executable=*/true))
      return E;
  if (ExportJSON.empty())
    return Error::success();
  printReadably(exportResult(Result), OS);
  return replaceFile(ExportJSON, Contents);
}

Error poset::runTraining(Command Flags) {
  Expected<TrainResult> Result = trainWithProgress(std::move(Flags));
  if (!Result)
    return Result.takeError();
  if (Error E = writeOutputs(*Result))
    return E;
  printTrials(*Result, outs());
  printVerdict(Result->Trained, outs());
  outs() << "build with: clang-" << LLVM_VERSION_MAJOR << " -"
         << Result->Trained.Level << " $(llvm-poset-train flags "
         << printable(shellQuote(Output)) << ") ...\n";
  return Error::success();
}
