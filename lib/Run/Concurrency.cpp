//===- Concurrency.cpp - Does a workload use threads? ---------------------===//
//
// A thread may live for a millisecond, and a workload that also waits may use
// less than one processor in all. So one run is followed with ptrace, which
// tells of every thread and process. Where that is refused, nothing is serial.
//
//===----------------------------------------------------------------------===//

#include "Poset/Run/Machine.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include <csignal>
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

using namespace llvm;
using namespace poset;

/// Follows \p Root and its descendants to their end.
static bool watchTasks(pid_t Root, StringRef Binary) {
  bool IsSerial = true;
  DenseMap<pid_t, pid_t> ParentOf;
  for (int Status = 0;;) {
    pid_t Task = sys::RetryAfterSignal(-1, waitpid, -1, &Status, __WALL);
    if (Task < 0)
      return false;
    if (!WIFSTOPPED(Status)) {
      if (Task == Root)
        return IsSerial && !Status;
      // It may end before its birth is reported.
      ParentOf[Task] = 0;
      continue;
    }
    int Event = Status >> 16;
    if (Event == PTRACE_EVENT_CLONE || Event == PTRACE_EVENT_FORK ||
        Event == PTRACE_EVENT_VFORK) {
      unsigned long Child = 0;
      ptrace(PTRACE_GETEVENTMSG, Task, nullptr, &Child);
      // A shell with one child only waits for it.
      IsSerial = IsSerial && Event != PTRACE_EVENT_CLONE &&
                 !is_contained(make_second_range(ParentOf), Task) &&
                 !sys::fs::equivalent("/proc/" + Twine(Task) + "/exe", Binary);
      ParentOf.try_emplace(static_cast<pid_t>(Child), Task);
    }
    ptrace(PTRACE_CONT, Task, nullptr,
           static_cast<long>(Event ? 0 : WSTOPSIG(Status)));
  }
}

Expected<bool> ThisMachine::isSerial(StringRef Script, StringRef Binary,
                                     const Limits &L, StringRef Input) {
  auto Probe = [&]() -> std::string {
    int Gate[2];
    pid_t Root = pipe2(Gate, O_CLOEXEC) ? -1 : fork();
    if (!Root) {
      // It starts when the gate closes.
      close(Gate[1]);
      char Nothing = 0;
      sys::RetryAfterSignal(-1, read, Gate[0], &Nothing, 1);
      std::signal(SIGPIPE, SIG_DFL);
      int In = open(Input.str().c_str(), O_RDONLY | O_CLOEXEC);
      if (In >= 0 && dup2(In, STDIN_FILENO) >= 0)
        execl("/bin/sh", "/bin/sh", "-c", Script.str().c_str(), nullptr);
      _exit(127);
    }
    constexpr long Events =
        PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
    if (Root < 0)
      return "";
    if (ptrace(PTRACE_SEIZE, Root, nullptr, Events)) {
      kill(Root, SIGKILL);
      return "";
    }
    close(Gate[1]);
    return watchTasks(Root, Binary) ? "serial" : "";
  };
  Expected<Finished> End = Runner.fork(Probe, L);
  if (!End)
    return End.takeError();
  return End->Status == Fault::None && End->Output == "serial";
}
