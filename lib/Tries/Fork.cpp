//===- Fork.cpp - Do something in a copy of the host ----------------------===//

#include "Fork.h"
#include "Poset/Support/Descriptor.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include <csignal>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace poset;

static constexpr int ReplyDescriptor = 3;

/// The host's handlers would print a crash report and delete its output files.
static void leaveHost(int Pipe, unsigned MaxSeconds) {
  for (int Signal = 1; Signal != NSIG; ++Signal)
    signal(Signal, Signal == SIGXFSZ ? SIG_IGN : SIG_DFL);
  auto Quit = [](void *, const char *, bool) { _exit(1); };
  remove_fatal_error_handler();
  install_fatal_error_handler(Quit);
  atexit([] { _exit(1); });

  dup2(Pipe, ReplyDescriptor);
  int Nowhere = open("/dev/null", O_WRONLY);
  dup2(Nowhere, STDOUT_FILENO);
  dup2(Nowhere, STDERR_FILENO);
  closefrom(ReplyDescriptor + 1);
  rlimit None{0, 0}, Time{MaxSeconds, MaxSeconds};
  setrlimit(RLIMIT_CORE, &None);
  setrlimit(RLIMIT_FSIZE, &None);
  if (MaxSeconds)
    setrlimit(RLIMIT_CPU, &Time);
}

/// Each field follows its length. The last is the message of an error, or is
/// empty.
[[noreturn]] static void sendReply(Expected<Reply> Result) {
  Reply Fields = Result ? std::move(*Result) : Reply();
  Fields.push_back(toString(Result.takeError()));
  raw_fd_ostream OS(ReplyDescriptor, /*shouldClose=*/false);
  OS << Fields.size() << ' ';
  for (StringRef Field : Fields)
    OS << Field.size() << ' ' << Field;
  OS.flush();
  _exit(0);
}

static Expected<Reply> parseReply(StringRef Bytes) {
  auto TakeNumber = [&](size_t &Number) {
    return !Bytes.consumeInteger(10, Number) && Bytes.consume_front(" ") &&
           Number <= Bytes.size();
  };
  Reply Fields;
  size_t Count = 1, Length = 0;
  for (bool HasCount = TakeNumber(Count); HasCount && TakeNumber(Length);
       Bytes = Bytes.drop_front(Length))
    Fields.push_back(Bytes.take_front(Length).str());
  if (Fields.size() != Count)
    return createStringError("LLVM crashed");
  if (!Fields.back().empty())
    return createStringError(Fields.back());
  Fields.pop_back();
  return Fields;
}

Expected<Reply> poset::runInFork(function_ref<Expected<Reply>()> Work,
                                 unsigned MaxSeconds) {
  int Ends[2];
  if (pipe2(Ends, O_CLOEXEC))
    return errorCodeToError(errnoAsErrorCode());
  Descriptor From(Ends[0]), To(Ends[1]);
  pid_t Child = fork();
  if (Child < 0)
    return errorCodeToError(errnoAsErrorCode());
  if (Child == 0) {
    leaveHost(To.get(), MaxSeconds);
    sendReply(Work());
  }
  To.reset();
  SmallString<0> Bytes;
  Error Trouble = sys::fs::readNativeFileToEOF(From.get(), Bytes);
  sys::RetryAfterSignal(-1, waitpid, Child, nullptr, 0);
  return Trouble ? std::move(Trouble) : parseReply(Bytes);
}

double poset::secondsInForks() {
  rusage Used{};
  getrusage(RUSAGE_CHILDREN, &Used);
  return double(Used.ru_utime.tv_sec + Used.ru_stime.tv_sec);
}
