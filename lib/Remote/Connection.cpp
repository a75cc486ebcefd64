//===- Connection.cpp - Lines to and from a process -----------------------===//

#include "Poset/Remote/Connection.h"
#include "Poset/Run/Spawn.h"
#include "Poset/Support/Files.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include <csignal>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

using namespace llvm;
using namespace poset;

Error LineReader::fill(int FD) {
  char Chunk[1 << 16];
  Expected<size_t> Count = sys::fs::readNativeFile(FD, Chunk);
  if (!Count)
    return Count.takeError();
  if (!*Count)
    return createStringError("the connection closed");
  Buffer.append(Chunk, *Count);
  if (Buffer.size() > MaxMebibytes << 20)
    return createStringError("a message is over " + Twine(MaxMebibytes) +
                             " MiB long");
  return Error::success();
}

std::optional<std::string> LineReader::takeLine() {
  size_t End = Buffer.find('\n', Searched);
  Searched = End == std::string::npos ? Buffer.size() : 0;
  if (End == std::string::npos)
    return std::nullopt;
  std::string Line = Buffer.substr(0, End);
  Buffer.erase(0, End + 1);
  return Line;
}

Error Connection::spawn(ArrayRef<std::string> Command, Descriptor Extra) {
  int Ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends))
    return systemError("cannot connect to a worker");
  Socket = Descriptor(Ends[0]);
  Descriptor Theirs(Ends[1]);
  std::vector<int> Streams{Theirs.get(), Theirs.get(), STDERR_FILENO};
  if (Extra)
    Streams.push_back(Extra.get());
  return spawnDetached(Command, Streams).moveInto(Process);
}

Expected<Connection> Connection::start(ArrayRef<std::string> Command) {
  Connection C;
  if (Error E = C.spawn(Command, Descriptor()))
    return E;
  return C;
}

Expected<Connection> Connection::launch(StringRef Script) {
  // The guard waits for descriptor 3 to close, gives a worker a moment to clean
  // up after itself, and then ends its own process group. It is left an orphan,
  // since a launcher may wait for all its children.
  static constexpr StringLiteral Guard = R"(
    ( {
      read -r _ <&3
      sleep 1
      trap '' TERM; kill 0; trap - TERM
      sleep 5
      kill -KILL 0
    } </dev/null >/dev/null 2>&1 & )
    exec 3<&-
    trap : TERM
  )";
  int Ends[2];
  if (pipe2(Ends, O_CLOEXEC))
    return systemError("cannot make a pipe");
  Connection C;
  C.Lifeline = Descriptor(Ends[1]);
  if (Error E = C.spawn({"/bin/sh", "-c", (Guard + Script).str()},
                        Descriptor(Ends[0])))
    return E;
  return C;
}

pollfd Connection::events() const {
  return {Socket.get(),
          static_cast<short>(POLLIN | (Outbox.empty() ? 0 : POLLOUT)), 0};
}

Error Connection::transfer(short Events) {
  if (Events & ~POLLOUT)
    return Inbox.fill(Socket.get());
  while (!Outbox.empty()) {
    StringRef Rest = StringRef(*Outbox.front()).substr(Sent);
    ssize_t Count = ::send(Socket.get(), Rest.data(), Rest.size(),
                           MSG_DONTWAIT | MSG_NOSIGNAL);
    if (Count < 0)
      return errno == EAGAIN ? Error::success() : systemError("cannot send");
    Sent += Count;
    if (Sent == Outbox.front()->size()) {
      Outbox.pop_front();
      Sent = 0;
    }
  }
  return Error::success();
}

void Connection::close() {
  Socket.reset();
  Lifeline.reset();
}

bool Connection::reap(bool Wait) {
  siginfo_t Info{};
  sys::RetryAfterSignal(-1, waitid, P_PID, Process, &Info,
                        WEXITED | WNOWAIT | (Wait ? 0 : WNOHANG));
  if (!Info.si_pid)
    return false;
  // It is not reaped yet, so the number of its group cannot belong to another.
  kill(-Process, SIGTERM);
  waitpid(Process, nullptr, 0);
  return true;
}
