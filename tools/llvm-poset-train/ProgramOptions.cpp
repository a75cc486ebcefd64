//===- ProgramOptions.cpp - Options for training and check ----------------===//

#include "ProgramOptions.h"
#include "Poset/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Parallel.h"
#include "llvm/Support/Threading.h"
#include "llvm/Support/WithColor.h"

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

static Text
    Test("test", Topic::Workloads, cl::value_desc("command"), ForVerdicts,
         ForApply,
         cl::desc("The project's own tests, such as 'make check', which "
                  "the tuned build must pass"));
static cl::opt<double>
    MinGain("min-gain", Topic::Objective, cl::value_desc("percent"),
            ForVerdicts,
            cl::desc("The least difference that counts (default: 1 if the "
                     "objective is noisy, else 0)"));
static Time TimeLimit("time-limit", Topic::Budget, cl::value_desc("time"),
                      ForPrograms,
                      cl::desc("A limit on the whole command, such as 90s"));
static cl::opt<uint64_t> Seed("seed", Topic::Search, cl::value_desc("n"),
                              ForPrograms, ForFit,
                              cl::desc("The random seed (default: 0)"));
static cl::opt<unsigned> Jobs(
    "j", Topic::Budget, cl::value_desc("n"), cl::Prefix, ForPrograms, ForFit,
    cl::desc("Compiles or threads at once (default: one for each processor)"));

static Text ExportJSON("export-json", Topic::Results, cl::value_desc("file"),
                       ForPrograms, ForFit,
                       cl::desc("Write the result as JSON"));
static Text Clang("clang", Topic::Program, cl::value_desc("path"),
                  cl::init(POSET_CLANG), ForPrograms, ForApply,
                  cl::desc("The clang to use (default: that of the LLVM that "
                           "this was built with)"));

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
  Options.Work.Test = Test;
  if (Error E = addWorkloadOptions(Earlier, Observer, Options))
    return E;
  if (MinGain.getNumOccurrences())
    Options.MinGain = MinGain / 100;
  if (TimeLimit.getNumOccurrences())
    Options.Time.TimeLimit = TimeLimit;
  if (Error E = addMachineOptions(Options))
    return E;
  if (Error E = addConstraintOptions(Options))
    return E;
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
