//===- Server.cpp - A candidate that serves clients -----------------------===//

#include "Poset/Run/Server.h"
#include "Descendants.h"
#include "Poset/Run/Spawn.h"
#include "Poset/Support/Descriptor.h"
#include "llvm/Support/FormatVariadic.h"
#include <csignal>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/wait.h>

using namespace llvm;
using namespace poset;

Expected<std::unique_ptr<Server>>
Server::start(Supervisor &Runner, StringRef Script, StringRef Log) {
  Descriptor In(open("/dev/null", O_RDONLY | O_CLOEXEC)),
      Out(open(Log.str().c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
               0600));
  if (!In || !Out)
    return systemError("cannot open '" + Log + "'");
  Expected<pid_t> Shell = spawnDetached({"/bin/sh", "-c", Script.str()},
                                        {In.get(), Out.get(), Out.get()});
  if (!Shell)
    return Shell.takeError();
  Runner.HasServer = true;
  return std::unique_ptr<Server>(new Server(Runner, *Shell, Log));
}

Server::~Server() {
  Runner.HasServer = false;
  killDescendants();
}

double Server::cpuSeconds() { return descendantsCPUSeconds(); }

static bool isCrash(int Status) {
  // A shell adds 128 to the signal that has ended its child.
  int Signal =
      WIFSIGNALED(Status) ? WTERMSIG(Status) : WEXITSTATUS(Status) - 128;
  return is_contained(
      std::array{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP}, Signal);
}

bool Server::reap() {
  for (int Status = 0;;) {
    pid_t Ended = waitpid(-1, &Status, WNOHANG);
    if (Ended <= 0)
      return Ended == 0;
    if (Ended == Shell)
      ShellStatus = Status;
    if (isCrash(Status))
      CrashStatus = Status;
  }
}

Finished Server::withLog(Finished End) const {
  if (End.Status != Fault::None)
    End.Errors = expectedToOptional(readFile(Log)).value_or("");
  return End;
}

Expected<Finished> Server::awaitReady(StringRef Test, Limits L,
                                      function_ref<void()> Meanwhile) {
  constexpr double DefaultSeconds = 60;
  if (L.Seconds == 0)
    L.Seconds = DefaultSeconds;
  for (double Began = steadySeconds();;) {
    if (!reap() || ShellStatus) {
      Finished End{Fault::Failed, "ended before it was ready"};
      describeEnd(End, ShellStatus, L);
      return withLog(std::move(End));
    }
    Expected<Finished> Answer =
        Test.empty()
            ? Finished{anyDescendantListens() ? Fault::None : Fault::Failed}
            : Runner.spawn({"/bin/sh", "-c", Test.str()}, L);
    if (!Answer || Answer->Status == Fault::None)
      return Answer;
    Meanwhile();
    if (!Runner.pause())
      return Finished{Fault::Cancelled, "was stopped"};
    if (steadySeconds() - Began > L.Seconds)
      return withLog(
          {Fault::TimedOut,
           formatv("did not {0} in {1:f1} s",
                   Test.empty() ? "listen on a socket" : "pass --ready",
                   L.Seconds)});
  }
}

Finished Server::stop() {
  constexpr double SecondsToEnd = 2;
  reap();
  for (pid_t Process : listDescendants())
    kill(Process, SIGTERM);
  for (double Began = steadySeconds();
       reap() && steadySeconds() - Began < SecondsToEnd && Runner.pause();)
    ;
  Finished End;
  describeEnd(End, CrashStatus, {});
  return withLog(std::move(End));
}

Expected<unsigned> poset::findFreePort() {
  Descriptor Socket(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in Address{AF_INET, /*sin_port=*/0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t Length = sizeof(Address);
  auto *Generic = reinterpret_cast<sockaddr *>(&Address);
  if (!Socket || bind(Socket.get(), Generic, Length) ||
      getsockname(Socket.get(), Generic, &Length))
    return systemError("cannot find a port for {port}");
  return ntohs(Address.sin_port);
}
