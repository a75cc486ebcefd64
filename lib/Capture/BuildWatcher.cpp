//===- BuildWatcher.cpp - See the compilers and linkers of a build --------===//
//
// A build may name any compiler or linker, by its whole path too. So its
// processes are followed with ptrace, which stops each one only when it starts,
// forks or exits. A compiler or linker is held at its exit, while a fork of
// this process records what it has done. So the build cannot go on to change
// their inputs, and other parts of it still run meanwhile.
//
//===----------------------------------------------------------------------===//

#include "WatchedProcess.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/WithColor.h"
#include <csignal>
#include <set>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace poset;

namespace {
class BuildWatcher {
public:
  BuildWatcher(BuildWrapping Request, StringRef Recording, FileChooser Choose)
      : Request(std::move(Request)), Recording(Recording), Choose(Choose) {}

  /// Returns the exit status of \p Build.
  Expected<int> watch(pid_t Build);

private:
  /// The exit statuses of a fork that records.
  enum Outcome : uint8_t { Recorded, Failed, Installed };

  std::string troublePath() const { return Recording.str() + "/trouble"; }
  void resume(pid_t Process, int Signal = 0) const;
  void hold(pid_t Process, bool HasFailed);
  void release(pid_t Process, int RecorderStatus);
  void onExec(pid_t Process);
  void onSystemCall(pid_t Process);
  void onStop(pid_t Process, int Status);

  BuildWrapping Request;
  StringRef Recording;
  FileChooser Choose;
  /// The process that each fork is recording.
  std::map<pid_t, pid_t> Held;
  /// Linkers that may find that the build's own image does not fit, when the
  /// tuned one would. Their exit status can be changed only before they give
  /// it, so they stop at each system call.
  std::set<pid_t> MayOverflow;
};
} // namespace

void BuildWatcher::resume(pid_t Process, int Signal) const {
  ptrace(MayOverflow.count(Process) ? PTRACE_SYSCALL : PTRACE_CONT, Process,
         nullptr, static_cast<long>(Signal));
}

void BuildWatcher::hold(pid_t Process, bool HasFailed) {
  WatchedProcess Watched(Process);
  if (!Watched.isWorthRecording(HasFailed))
    return resume(Process);
  auto Report = [&](Error E) {
    consumeError(writeScratchFile(troublePath(), toString(std::move(E))));
    return Failed;
  };
  pid_t Recorder = fork();
  if (Recorder > 0) {
    Held[Recorder] = Process;
  } else if (Recorder < 0) {
    Report(systemError("cannot record the build"));
    resume(Process);
  } else {
    Expected<bool> IsInstalled = Watched.record(Request, Recording, Choose);
    _exit(!IsInstalled   ? Report(IsInstalled.takeError())
          : *IsInstalled ? Installed
                         : Recorded);
  }
}

/// \p Process is entering exit_group.
static bool clearExitStatus(pid_t Process) {
  user_regs_struct Registers{};
  iovec Buffer{&Registers, sizeof Registers};
  if (ptrace(PTRACE_GETREGSET, Process, ELF::NT_PRSTATUS, &Buffer))
    return false;
#ifdef __x86_64__
  Registers.rdi = 0;
#else
  Registers.regs[0] = 0;
#endif
  return !ptrace(PTRACE_SETREGSET, Process, ELF::NT_PRSTATUS, &Buffer);
}

void BuildWatcher::release(pid_t Process, int RecorderStatus) {
  if (!WIFEXITED(RecorderStatus))
    consumeError(
        writeScratchFile(troublePath(), "recording the build crashed"));
  else if (MayOverflow.count(Process) &&
           WEXITSTATUS(RecorderStatus) == Installed && clearExitStatus(Process))
    WithColor::note(errs(), "llvm-poset-train")
        << "that was of the image without the model; the tuned image links\n";
  resume(Process);
}

void BuildWatcher::onExec(pid_t Process) {
  if (needsPtraceItself(Process)) {
    ptrace(PTRACE_DETACH, Process, nullptr, nullptr);
    return;
  }
  if (Request.Installed)
    if (WatchedProcess Watched(Process);
        Watched.isWorthRecording(/*Failed=*/true))
      MayOverflow.insert(Process);
  resume(Process);
}

void BuildWatcher::onSystemCall(pid_t Process) {
  __ptrace_syscall_info Call{};
  ptrace(PTRACE_GET_SYSCALL_INFO, Process, sizeof Call, &Call);
  bool Exits =
      Call.op == PTRACE_SYSCALL_INFO_ENTRY && Call.entry.nr == SYS_exit_group;
  if (Exits && Call.entry.args[0])
    return hold(Process, /*HasFailed=*/true);
  if (Exits)
    MayOverflow.erase(Process);
  resume(Process);
}

void BuildWatcher::onStop(pid_t Process, int Status) {
  constexpr int AtSystemCall = SIGTRAP | 0x80;
  int Event = Status >> 16, Signal = WSTOPSIG(Status);
  if (Event == PTRACE_EVENT_EXIT && !MayOverflow.erase(Process)) {
    unsigned long ExitStatus = 1;
    ptrace(PTRACE_GETEVENTMSG, Process, nullptr, &ExitStatus);
    hold(Process, ExitStatus != 0);
  } else if (Event == PTRACE_EVENT_EXEC) {
    onExec(Process);
  } else if (Signal == AtSystemCall) {
    onSystemCall(Process);
  } else if (Event == PTRACE_EVENT_STOP && Signal != SIGTRAP) {
    ptrace(PTRACE_LISTEN, Process, nullptr, nullptr);
  } else {
    resume(Process, Event ? 0 : Signal);
  }
}

Expected<int> BuildWatcher::watch(pid_t Build) {
  for (int Status = 0;;) {
    pid_t Process = sys::RetryAfterSignal(-1, waitpid, -1, &Status, __WALL);
    if (Process < 0)
      return systemError("cannot wait for the build");
    if (WIFSTOPPED(Status)) {
      onStop(Process, Status);
    } else if (auto Recorder = Held.extract(Process)) {
      release(Recorder.mapped(), Status);
    } else if (Process == Build) {
      if (auto Trouble = expectedToOptional(readFile(troublePath())))
        return createStringError(*Trouble);
      return WIFEXITED(Status) ? WEXITSTATUS(Status) : 128 + WTERMSIG(Status);
    }
  }
}

Expected<int> poset::runAndWatch(const Command &Line, FileChooser Choose) {
  std::string Recording = sys::Process::GetEnv(RecordingVariable).value_or("");
  Expected<std::optional<BuildWrapping>> Request = readRequest(Recording);
  if (!Request)
    return Request.takeError();
  if (Line.empty() || !*Request)
    return createStringError(
        "'record --watch' is run by the trainer, not by hand");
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
                          PTRACE_O_TRACEVFORK | PTRACE_O_TRACESYSGOOD;
  if (ptrace(PTRACE_SEIZE, Build, nullptr, Events))
    consumeError(writeScratchFile(unwatchedPath(Recording), sys::StrError()));
  close(Gate[0]);
  close(Gate[1]);
  return BuildWatcher(std::move(**Request), Recording, Choose).watch(Build);
}
