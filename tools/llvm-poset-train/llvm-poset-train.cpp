//===- llvm-poset-train.cpp - Tune passes for a program -------------------===//

#include "Commands.h"
#include "Poset/Build/MixCompilers.h"
#include "Poset/Capture/Program.h"
#include "Poset/Remote/Worker.h"
#include "Poset/Report/Printable.h"
#include "ProgramOptions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/WithColor.h"
#include <csignal>

using namespace llvm;
using namespace poset;

static cl::SubCommand WorkerCommand("worker",
                                    "Serve a trainer (which starts it itself)");

static cl::SubCommand
    RecordCommand("record",
                  "Run the compiler command that follows, for --build");

std::string poset::executablePath() {
  return sys::fs::getMainExecutable("", &WorkerCommand);
}

std::string poset::toolCommand() {
  std::string Self = executablePath(), Name = sys::path::filename(Self).str();
  ErrorOr<std::string> Found = sys::findProgramByName(Name);
  return Found && sys::fs::equivalent(*Found, Self) ? Name : shellQuote(Self);
}

Expected<std::string> poset::findPlugin() {
  std::string Path = pluginPath();
  if (!sys::fs::exists(Path))
    return createStringError("the plugin is missing from '" + Path + "'");
  return Path;
}

/// Unregisters libLLVM's options, so that they are neither listed, accepted nor
/// suggested. A worker keeps them, for the user's -mllvm flags and for plans.
static void dropUnrelatedOptions() {
  cl::HideUnrelatedOptions(toolOptions());
  for (cl::Option *Option :
       to_vector(make_second_range(cl::getRegisteredOptions())))
    if (Option->getOptionHiddenFlag() == cl::ReallyHidden)
      Option->removeArgument();
}

/// Some versions of LLVM let any subcommand take the top level's options.
static Error checkOptionsBelong(cl::SubCommand &Chosen, bool HasFlags) {
  auto &Own = cl::getRegisteredOptions(Chosen);
  for (cl::Option *Option : make_second_range(cl::getRegisteredOptions()))
    if (Option->getNumOccurrences() && Own.lookup(Option->ArgStr) != Option)
      return createStringError("'" + Chosen.getName() + "' does not take " +
                               spelling(*Option));
  if (HasFlags && !checkCommand() && !swapCommand() && !SuiteCommand &&
      !applyCommand())
    return createStringError("'" + Chosen.getName() +
                             "' takes nothing after --");
  return Error::success();
}

/// \p Status is the exit status, unless there is an error.
static Error run(ArrayRef<const char *> Arguments, int &Status) {
  if (Arguments.size() > 2 && Arguments[1] == RecordCommand.getName())
    return (StringRef(Arguments[2]) == "--watch"
                ? runAndWatch({Arguments.begin() + 3, Arguments.end()},
                              chooseSmallestMix)
                : runAndRecord({Arguments.begin() + 2, Arguments.end()}))
        .moveInto(Status);
  if (Arguments.size() == 2 && Arguments[1] == WorkerCommand.getName())
    return serveRequests();
  for (StringRef Argument : drop_begin(Arguments))
    if (!json::isUTF8(Argument))
      return createStringError("the argument '" + json::fixUTF8(Argument) +
                               "' is not valid UTF-8");

  // The words after "--" are clang's, so LLVM's parser must not see them.
  ArrayRef<const char *> Own =
      Arguments.take_until([](StringRef Word) { return Word == "--"; });
  ArrayRef<const char *> Flags =
      Arguments.drop_front(std::min(Own.size() + 1, Arguments.size()));
  if (printHelpIfAsked(Own.drop_front(), outs()))
    return Error::success();
  dropUnrelatedOptions();
  cl::SetVersionPrinter([](raw_ostream &OS) {
    OS << "llvm-poset " POSET_VERSION " (LLVM " LLVM_VERSION_STRING ")\n";
  });
  if (!cl::ParseCommandLineOptions(static_cast<int>(Own.size()), Own.data(), "",
                                   &errs())) {
    Status = 1;
    return Error::success();
  }
  for (cl::SubCommand *Sub : cl::getRegisteredSubcommands())
    if (*Sub && !Sub->getName().empty())
      if (Error E = checkOptionsBelong(*Sub, !Flags.empty()))
        return E;
  if (FlagsCommand)
    return runFlags();
  if (applyCommand())
    return runApply({Flags.begin(), Flags.end()}).moveInto(Status);
  if (DiffCommand)
    return runDiff();
  if (ShowCommand)
    return runShow();
  if (ReportCommand)
    return runReport();
  if (ExportCommand)
    return runExport();
  if (fitCommand())
    return runFit();
  if (swapCommand())
    return runSwaps({Flags.begin(), Flags.end()});
  if (SuiteCommand)
    return runSuite(Command(Flags.begin(), Flags.end()));
  if (checkCommand())
    return runCheck({Flags.begin(), Flags.end()}).moveInto(Status);
  return runTraining({Flags.begin(), Flags.end()});
}

int main(int Argc, const char **Argv) {
  // A closed pipe or a file too large is an error to report, not a way to die.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  Error E = errorCodeToError(sys::Process::FixupStandardFileDescriptors());
  int Status = 0;
  if (!E)
    E = run({Argv, static_cast<size_t>(Argc)}, Status);

  // The shell drops the status of $(...), so this has the compile fail.
  if ((E || Status) && Argc > 1 && Argv[1] == FlagsCommand.getName())
    outs() << shellQuote("--llvm-poset-cannot-use=" +
                         printable(join(Command(Argv + 2, Argv + Argc), ",")))
           << '\n';
  outs().flush();
  if (outs().has_error() && outs().error() != std::errc::broken_pipe)
    E = joinErrors(std::move(E),
                   createFileError("standard output", outs().error()));
  if (E) {
    Status = 1;
    WithColor::error(errs(), "llvm-poset-train")
        << printable(toString(std::move(E))) << '\n';
  }
  outs().clear_error();
  errs().clear_error();
  return Status;
}
