//===- CompilerWrapper.cpp - Run clang for a build, and record it ---------===//

#include "CommandLine.h"
#include "WatchedCompile.h"
#include "WrappedCommand.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include <unistd.h>

using namespace llvm;
using namespace poset;

/// A build may empty the environment, but not that of the processes above it.
static std::string findRecording() {
  for (int Process = getpid(); Process > 0; Process = parentOf(Process)) {
    Command Environment = readProcessList(Process, "environ");
    if (StringRef Found = lookUp(Environment, RecordingVariable);
        !Found.empty())
      return Found.str();
  }
  return "";
}

/// \p Line with \p Switches in place of any model that the build applies by
/// itself. Unset if that is the same.
static Expected<std::optional<Command>> findTwinLine(const Command &Line,
                                                     const Command &Switches) {
  Expected<Command> Words = expandResponseFiles(Line, "");
  if (!Words)
    return Words.takeError();
  Command Twin;
  for (ArrayRef<std::string> Rest = *Words; !Rest.empty();) {
    size_t Count = countModelFlags(Rest);
    if (!Count)
      Twin.push_back(Rest.front());
    Rest = Rest.drop_front(std::max<size_t>(Count, 1));
  }
  if (Switches.empty() && Twin.size() == Words->size())
    return std::nullopt;
  // It would otherwise write over what the real command has saved.
  erase_if(Twin, [](StringRef Word) {
    return Word.starts_with("-save-temps") || Word.starts_with("--save-temps");
  });
  // A precompiled header was made without the switches.
  if (any_of(Twin, [](StringRef Word) { return Word.starts_with("-include"); }))
    addFlags(Twin, {"-Xclang", "-fno-validate-pch"});
  Twin.insert(find(Twin, "--"), Switches.begin(), Switches.end());
  return Twin;
}

namespace {
/// Runs one command of the build and, if there is any need, its twin.
class Wrapper {
public:
  Wrapper(const BuildWrapping &Request, StringRef Recording)
      : Request(Request), Recording(Recording) {}

  Expected<int> run(Command Line);

private:
  bool installs() const {
    return Request.Installed && !Request.TwinFlags.empty();
  }
  bool keepsLinks() const { return !Request.Binary.empty() || installs(); }
  Error recordTwin(WrappedCommand &Twin);
  Error record(WrappedCommand &Real, std::optional<Command> TwinLine);

  const BuildWrapping &Request;
  StringRef Recording;
  RecordedRun Record;
};
} // namespace

Error Wrapper::recordTwin(WrappedCommand &Twin) {
  Expected<std::vector<RecordedObject>> Made = Twin.makeTwins(
      Request, /*Ships=*/Request.Installed &&
                   all_of(Record.Objects, [&](const RecordedObject &Object) {
                     return Request.Installed->has(Object.Source);
                   }));
  if (!Made)
    return Made.takeError();
  if (!Twin.hasJobs() || Made->size() != Record.Objects.size()) {
    Record.Problem = "clang fails with the switches:\n" + Twin.log();
    if (!json::isUTF8(Record.Problem))
      Record.Problem = json::fixUTF8(Record.Problem);
    return Error::success();
  }
  for (auto [Real, Other] : zip(Record.Objects, *Made))
    Real.takeTwin(std::move(Other));
  return Error::success();
}

Error Wrapper::record(WrappedCommand &Real, std::optional<Command> TwinLine) {
  // With a link in it, ".." would not lead to its parent.
  SmallString<256> Here;
  if (std::error_code EC = sys::fs::real_path(".", Here))
    return createFileError(".", EC);
  Record.Directory = Here.str();
  if (Error E = Real.recordObjects(Record))
    return E;
  std::optional<WrappedCommand> Twin;
  if (TwinLine && (Real.linkJob() || !Record.Objects.empty()))
    if (Error E = recordTwin(Twin.emplace(std::move(*TwinLine), Recording)))
      return E;
  if (Real.linkJob() && keepsLinks())
    if (Error E =
            (Twin && Record.Problem.empty() ? *Twin : Real).recordLink(Record))
      return E;
  return Record.save(Recording);
}

Expected<int> Wrapper::run(Command Line) {
  // Our own wrappers, unlike a launcher, leave the choice of clang open.
  if (Line.size() > 1 && StringRef(Line[1]).starts_with("--driver-mode="))
    Line.front() = Request.Clang;
  addFlags(Line, Request.Flags);
  std::optional<Command> TwinLine;
  if (none_of(Line, [&](StringRef Word) {
        return is_contained(Request.Namesakes, absolutePath(Word));
      })) {
    if (keepsLinks())
      if (Error E = findTwinLine(Line, Request.TwinFlags).moveInto(TwinLine))
        return E;
    Line.insert(find(Line, "--"), Request.ModelFlags.begin(),
                Request.ModelFlags.end());
  }

  WrappedCommand Real(std::move(Line), Recording);
  if (Error E = Real.askDriver(/*Captures=*/!TwinLine))
    return E;
  const Command *Job = Real.linkJob();
  if (Job)
    setenv(LinkRecordedVariable.str().c_str(), "1", /*overwrite=*/1);
  // What it says of a binary that is about to be replaced would mislead.
  bool MayInstall = Job && installs();
  Expected<int> Status = Real.run(/*Quietly=*/MayInstall && Real.onlyLinks());
  auto Tell = make_scope_exit([&] { errs() << Real.log(); });
  if (!Status || !Real.hasJobs() ||
      (*Status && !(Job && hasLinkerScript(*Job))))
    return Status;
  if (Error E = record(Real, std::move(TwinLine)))
    return E;
  if (!MayInstall || !Record.links())
    return Status;
  Expected<bool> IsInstalled = installTwins(Request, Record, Recording);
  if (!IsInstalled)
    return IsInstalled.takeError();
  if (*IsInstalled)
    Tell.release();
  return *IsInstalled ? 0 : *Status;
}

Expected<int> poset::runAndRecord(Command Line) {
  std::string Recording = findRecording();
  Expected<std::optional<BuildWrapping>> Request = readRequest(Recording);
  if (!Request)
    return Request.takeError();
  // Another compiler is seen as if the build had named it alone.
  ErrorOr<std::string> Compiler = sys::findProgramByName(Line.front());
  bool IsOther = *Request && Compiler && isCompilerDriver(*Compiler) &&
                 !sys::path::filename(followLinks(*Compiler)).contains("clang");
  return *Request && !IsOther
             ? Wrapper(**Request, Recording).run(std::move(Line))
             : runProgram(Line);
}
