//===- LinkWatcher.cpp - Record links by any driver -----------------------===//
//
// A build may link with GCC, a cross GCC or the linker itself, named by its
// whole path. So its processes are followed with ptrace, which stops each one
// only when it starts, forks or exits. A linker's inputs are copied at its
// exit, before the build can go on to change them.
//
//===----------------------------------------------------------------------===//

#include "LinkInputs.h"
#include "RecordedRun.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"
#include <csignal>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace poset;

static std::string resolveProcessLink(pid_t Process, StringRef Name) {
  SmallString<256> Path;
  if (sys::fs::real_path("/proc/" + Twine(Process) + "/" + Name, Path))
    return "";
  return std::string(Path);
}

/// \p Name as a shell with \p Environment would find it. Some linkers go by the
/// name that they are run under, so links are not followed.
static std::string locateProgram(StringRef Name, StringRef Directory,
                                 ArrayRef<std::string> Environment) {
  if (Name.contains('/'))
    return Name.starts_with("/") ? Name.str() : (Directory + "/" + Name).str();
  SmallVector<StringRef> Path;
  SplitString(lookUp(Environment, "PATH"), Path, ":");
  ErrorOr<std::string> Found = sys::findProgramByName(Name, Path);
  return Found ? absolutePath(*Found, Directory) : Name.str();
}

/// \p Process is about to exit.
static Error recordExit(pid_t Process, bool Failed, StringRef Recording) {
  static const Regex Compiler(
      "^(.*-)?(cc|gcc|clang|[cg]\\+\\+|clang\\+\\+)(-[0-9.]+)?$");
  Command Line = readProcessList(Process, "cmdline");
  if (Line.empty())
    return Error::success();
  bool Links = isLinker(Line.front());
  if (Failed && !(Links && hasLinkerScript(Line)))
    return Error::success();
  if (!Links && !(Compiler.match(sys::path::filename(Line.front())) &&
                  is_contained(Line, "-c")))
    return Error::success();

  Command Environment = readProcessList(Process, "environ");
  // Each thread has an exit, but tgkill finds only the first by its own id.
  if (!lookUp(Environment, Links ? LinkRecordedVariable : "POSET_CAPTURE")
           .empty() ||
      is_contained(Line, "-###") || tgkill(Process, Process, 0))
    return Error::success();

  RecordedRun Record{resolveProcessLink(Process, "cwd")};
  if (!Links) {
    Record.OtherCompiler = Line.front();
    return Record.save(Recording);
  }
  Line.front() = locateProgram(Line.front(), Record.Directory, Environment);
  if (Error E = Record.addLink(Line, Environment, Recording))
    return E;
  if (Error E = Record.save(Recording); E || Failed || !Record.links())
    return E;
  Expected<std::optional<BuildWrapping>> Request = readRequest(Recording);
  if (!Request || !*Request || !(*Request)->Installed)
    return Request.takeError();
  return installTwin(**Request, Record.Linked, Recording).takeError();
}

/// A debugger or a leak checker would fail on a process that is being watched.
static bool wasJustBuilt(pid_t Process, StringRef Recording) {
  sys::fs::file_status Program, Began;
  return !sys::fs::status("/proc/" + Twine(Process) + "/exe", Program) &&
         !sys::fs::status(requestPath(Recording), Began) &&
         Program.getLastModificationTime() > Began.getLastModificationTime();
}

/// Lets \p Process, which has stopped with \p Status, go on.
static Error resume(pid_t Process, int Status, StringRef Recording) {
  int Event = Status >> 16, Signal = WSTOPSIG(Status);
  unsigned long ExitStatus = 1;
  if (Event == PTRACE_EVENT_EXIT)
    ptrace(PTRACE_GETEVENTMSG, Process, nullptr, &ExitStatus);
  Error E = Event == PTRACE_EVENT_EXIT
                ? recordExit(Process, ExitStatus != 0, Recording)
                : Error::success();
  if (Event == PTRACE_EVENT_EXEC && wasJustBuilt(Process, Recording))
    ptrace(PTRACE_DETACH, Process, nullptr, nullptr);
  else if (Event == PTRACE_EVENT_STOP && Signal != SIGTRAP)
    ptrace(PTRACE_LISTEN, Process, nullptr, nullptr);
  else
    ptrace(PTRACE_CONT, Process, nullptr,
           static_cast<long>(Event ? 0 : Signal));
  return E;
}

Expected<int> poset::runAndWatchLinks(const Command &Line) {
  std::string Recording = sys::Process::GetEnv(RecordingVariable).value_or("");
  if (Line.empty() || Recording.empty())
    return createStringError(
        "'record --links' is run by the trainer, not by hand");
  auto Arguments = to_vector(map_range(Line, std::mem_fn(&std::string::c_str)));
  Arguments.push_back(nullptr);

  // The build starts when this closes.
  int Gate[2];
  if (pipe(Gate))
    return systemError("cannot make a pipe");
  pid_t Build = fork();
  if (Build < 0)
    return systemError("cannot start the build");
  if (!Build) {
    close(Gate[1]);
    char Nothing = 0;
    sys::RetryAfterSignal(-1, read, Gate[0], &Nothing, 1);
    close(Gate[0]);
    std::signal(SIGPIPE, SIG_DFL);
    std::signal(SIGXFSZ, SIG_DFL);
    execv(Arguments.front(), const_cast<char **>(Arguments.data()));
    _exit(127);
  }
  constexpr long Events = PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC |
                          PTRACE_O_TRACEEXIT | PTRACE_O_TRACEFORK |
                          PTRACE_O_TRACEVFORK;
  Error Trouble =
      ptrace(PTRACE_SEIZE, Build, nullptr, Events)
          ? writeScratchFile(unwatchedPath(Recording), sys::StrError())
          : Error::success();
  close(Gate[0]);
  close(Gate[1]);

  for (int Status = 0;;) {
    pid_t Process = sys::RetryAfterSignal(-1, waitpid, -1, &Status, __WALL);
    if (Process < 0)
      return joinErrors(systemError("cannot wait for the build"),
                        std::move(Trouble));
    if (WIFSTOPPED(Status)) {
      Trouble =
          joinErrors(std::move(Trouble), resume(Process, Status, Recording));
    } else if (Process == Build) {
      if (Trouble)
        return Trouble;
      return WIFEXITED(Status) ? WEXITSTATUS(Status) : 128 + WTERMSIG(Status);
    }
  }
}
