//===- Supervisor.cpp - Run a process within limits -----------------------===//

#include "Poset/Run/Supervisor.h"
#include "Descendants.h"
#include "Poset/Run/Spawn.h"
#include "Poset/Support/Descriptor.h"
#include "llvm/Support/FormatVariadic.h"
#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

using namespace llvm;
using namespace poset;

std::string Finished::explain() const {
  StringRef Tail = StringRef(Errors).take_back(4000).rtrim();
  std::string Text = Tail.empty() ? Summary : (Summary + ":\n" + Tail).str();
  return json::isUTF8(Text) ? Text : json::fixUTF8(Text);
}

namespace {
/// One of the child's output streams.
struct Capture {
  Descriptor Reader, Writer;
  std::string &Text;

  bool open() {
    int Ends[2];
    if (pipe2(Ends, O_CLOEXEC))
      return false;
    Reader = Descriptor(Ends[0]);
    Writer = Descriptor(Ends[1]);
    return !fcntl(Ends[0], F_SETFL, O_NONBLOCK);
  }

  /// Returns whether there was anything to read.
  bool read() {
    char Buffer[1 << 16];
    ssize_t Count = ::read(Reader.get(), Buffer, sizeof(Buffer));
    if (Count == 0)
      Reader.reset();
    if (Count > 0)
      Text.append(Buffer, Count);
    return Count > 0;
  }
};
} // namespace

void poset::describeEnd(Finished &Result, int Status, const Limits &L) {
  if (Result.Status == Fault::TimedOut) {
    Result.Summary = formatv("did not finish in {0:f1} s", L.Seconds);
  } else if (Result.Status == Fault::OutOfMemory) {
    Result.Summary =
        formatv("used over {0} MiB of memory", L.MemoryBytes >> 20);
  } else if (Result.Status == Fault::Flooded) {
    Result.Summary = formatv("printed over {0} bytes", L.OutputBytes);
  } else if (Result.Status == Fault::Cancelled) {
    Result.Summary = "was stopped";
  } else if (WIFSIGNALED(Status)) {
    Result.Status = Fault::Crashed;
    Result.Summary = formatv("was killed: {0}", strsignal(WTERMSIG(Status)));
  } else if (int Code = WEXITSTATUS(Status)) {
    // This is how a shell reports a signal.
    Result.Status = Code > 128 && Code < 160 ? Fault::Crashed : Fault::Failed;
    Result.Summary = formatv("exited with status {0}", Code);
  }
}

Supervisor::Supervisor(int CancelFD, std::function<bool()> OnTick)
    : CancelFD(CancelFD), OnTick(std::move(OnTick)) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

Expected<Finished> Supervisor::supervise(Starter Start, const Limits &L,
                                         function_ref<void()> Meanwhile) {
  constexpr int TickMilliseconds = 50;
  Finished Result;
  Capture Out{Descriptor(), Descriptor(), Result.Output},
      Err{Descriptor(), Descriptor(), Result.Errors};
  if (!Out.open() || !Err.open())
    return systemError("cannot make a pipe");

  double Began = steadySeconds(), LastTick = Began;
  Expected<pid_t> Child = Start(Out.Writer.get(), Err.Writer.get());
  if (!Child)
    return Child.takeError();
  Out.Writer.reset();
  Err.Writer.reset();
  Descriptor Ended(static_cast<int>(syscall(SYS_pidfd_open, *Child, 0)));
  Error Trouble = Ended ? Error::success() : systemError("pidfd_open failed");

  while (!Trouble && Result.Status == Fault::None) {
    pollfd Events[] = {{Ended.get(), POLLIN, 0},
                       {CancelFD, POLLIN, 0},
                       {Out.Reader.get(), POLLIN, 0},
                       {Err.Reader.get(), POLLIN, 0}};
    double Left = L.Seconds > 0 ? 1000 * (L.Seconds - Result.WallSeconds)
                                : TickMilliseconds;
    poll(Events, std::size(Events),
         static_cast<int>(std::clamp<double>(Left + 1, 1, TickMilliseconds)));
    double Now = steadySeconds();
    Result.WallSeconds = Now - Began;
    if (Events[0].revents)
      break;
    if (Events[2].revents)
      Out.read();
    if (Events[3].revents)
      Err.read();
    if (Meanwhile)
      Meanwhile();

    if (Events[1].revents || OnTick())
      Result.Status = Fault::Cancelled;
    else if (L.Seconds > 0 && Result.WallSeconds > L.Seconds)
      Result.Status = Fault::TimedOut;
    else if (L.OutputBytes &&
             Result.Output.size() + Result.Errors.size() > L.OutputBytes)
      Result.Status = Fault::Flooded;
    else if (L.MemoryBytes && (Now - LastTick) * 1000 >= TickMilliseconds) {
      LastTick = Now;
      if (descendantsResidentBytes() > L.MemoryBytes)
        Result.Status = Fault::OutOfMemory;
    }
  }

  // The child is not reaped yet, so its number cannot belong to another.
  kill(-*Child, SIGKILL);
  kill(*Child, SIGKILL);
  int Status = 0;
  rusage Usage{};
  wait4(*Child, &Status, 0, &Usage);
  if (!HasServer)
    killDescendants();
  if (Trouble)
    return Trouble;
  while (Out.read() || Err.read())
    ;
  for (timeval Time : {Usage.ru_utime, Usage.ru_stime})
    Result.CPUSeconds += static_cast<double>(Time.tv_sec) +
                         static_cast<double>(Time.tv_usec) / 1e6;
  describeEnd(Result, Status, L);
  return Result;
}

bool Supervisor::pause() {
  constexpr int Milliseconds = 2;
  pollfd Cancel{CancelFD, POLLIN, 0};
  return poll(&Cancel, 1, Milliseconds) <= 0 && !OnTick();
}

Expected<Finished> Supervisor::spawn(ArrayRef<std::string> Arguments,
                                     const Limits &L, StringRef Input,
                                     function_ref<void()> Meanwhile) {
  Descriptor In(open(Input.str().c_str(), O_RDONLY | O_CLOEXEC));
  if (!In)
    return systemError("cannot open '" + Input + "'");
  return supervise(
      [&](int Out, int Err) {
        return spawnDetached(Arguments, {In.get(), Out, Err});
      },
      L, Meanwhile);
}

Expected<Finished> Supervisor::fork(function_ref<std::string()> Body,
                                    const Limits &L) {
  return supervise(
      [&](int Out, int Err) -> Expected<pid_t> {
        pid_t Child = ::fork();
        if (Child < 0)
          return systemError("cannot fork");
        if (Child > 0)
          return Child;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (int Signal : {SIGHUP, SIGINT, SIGTERM})
          std::signal(Signal, SIG_DFL);
        rlimit NoCore{0, 0};
        setrlimit(RLIMIT_CORE, &NoCore);
        // Whatever LLVM prints must not be taken for the result.
        dup2(Err, STDOUT_FILENO);
        dup2(Err, STDERR_FILENO);
        raw_fd_ostream(Out, /*shouldClose=*/false) << Body();
        _exit(0);
      },
      L);
}
