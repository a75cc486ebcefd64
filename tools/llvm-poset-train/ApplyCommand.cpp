//===- ApplyCommand.cpp - Run a build with a model ------------------------===//

#include "Commands.h"
#include "Help.h"
#include "Poset/Capture/Recording.h"
#include "Poset/Model/Builtin.h"
#include "Poset/Model/Describe.h"
#include "Poset/Pipeline/Drift.h"
#include "Poset/Report/Printable.h"
#include "ProgramOptions.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/WithColor.h"
#include <fcntl.h>
#include <sys/stat.h>

using namespace llvm;
using namespace poset;

cl::SubCommand &poset::applyCommand() {
  static cl::SubCommand Apply("apply", "Run an unedited build with a model");
  return Apply;
}

static Text AppliedModel(cl::Positional, Topic::Program, cl::Required,
                         cl::desc("MODEL [-- COMPILER AND LINKER FLAGS]"),
                         cl::sub(applyCommand()));

/// Returns the build's exit status, and takes what it compiled out of \p Left.
static Expected<int> runBuild(const BuildWrapping &Request, Command &Left) {
  Expected<std::string> Directory = makeScratchDirectory();
  if (!Directory)
    return Directory.takeError();
  auto Discard = make_scope_exit([&] { discardDirectory(*Directory); });
  Expected<Command> Line = startRecording(Request, *Directory);
  if (!Line)
    return Line.takeError();
  int Status =
      sys::ExecuteAndWait("/usr/bin/env", to_vector_of<StringRef>(*Line));
  Expected<Command> Compiled = recordedSources(*Directory);
  if (!Compiled)
    return Compiled.takeError();
  erase_if(Left, [&](StringRef File) {
    return any_of(*Compiled,
                  [&](StringRef Path) { return matchesFile(Path, File); });
  });
  return Status < 0 ? 1 : Status;
}

/// Makes those of \p Files that are below this directory look newly saved.
/// Returns how many that is.
static size_t touchSources(ArrayRef<std::string> Files) {
  return count_if(listFiles(absolutePath(".")), [&](const std::string &Path) {
    return any_of(Files,
                  [&](StringRef File) { return matchesFile(Path, File); }) &&
           !utimensat(AT_FDCWD, Path.c_str(), nullptr, 0);
  });
}

Expected<int> poset::runApply(Command Flags) {
  if (buildScript().empty())
    return createStringError("no build; give its command with --build, since "
                             "none is ever run from a model");
  Expected<Command> ForModel = flagsFor(AppliedModel);
  if (!ForModel)
    return ForModel.takeError();
  Expected<Model> M = readModel(AppliedModel);
  if (!M)
    return M.takeError();
  append_range(Flags, *ForModel);
  BuildWrapping Request{buildScript(), "", clangPath(), executablePath(),
                        std::move(Flags)};

  Command Left;
  if (!StringRef(AppliedModel).starts_with(BuiltinPrefix))
    for (const SourceFile &Source : M->Sources)
      Left.push_back(Source.File);
  Expected<int> Status = runBuild(Request, Left);
  if (!Status || *Status || Left.empty())
    return Status;
  // Training leaves the build up to date, and untuned.
  if (size_t Touched = touchSources(Left)) {
    WithColor::note(errs(), "llvm-poset-train")
        << "touched " << counted(Touched, "source")
        << " that the build left alone, and building again\n";
    Status = runBuild(Request, Left);
    if (!Status || *Status || Left.empty())
      return Status;
  }
  std::string Complaint = "the build did not compile " + utostr(Left.size()) +
                          " of the model's " +
                          counted(M->Sources.size(), "file") +
                          " with $CC or $CXX, such as '" + Left.front() + "'";
  if (Left.size() == M->Sources.size())
    return createStringError(Complaint +
                             "; have it clean first, or configure it anew");
  WithColor::warning(errs(), "llvm-poset-train")
      << printable(Complaint) << '\n';
  return 0;
}
