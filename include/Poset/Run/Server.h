//===- Server.h - A candidate that serves clients ---------------*- C++ -*-===//

#ifndef POSET_RUN_SERVER_H
#define POSET_RUN_SERVER_H

#include "Poset/Run/Supervisor.h"

namespace poset {

/// A command that runs on while its supervisor runs others. It may fork, or put
/// itself in the background.
class Server {
public:
  /// What \p Script prints goes to the file \p Log.
  static llvm::Expected<std::unique_ptr<Server>>
  start(Supervisor &Runner, llvm::StringRef Script, llvm::StringRef Log);
  Server(const Server &) = delete;
  Server &operator=(const Server &) = delete;
  ~Server();

  /// Waits until the shell command \p Test succeeds or, if that is empty, until
  /// the server listens on a socket.
  llvm::Expected<Finished> awaitReady(llvm::StringRef Test, Limits L,
                                      llvm::function_ref<void()> Meanwhile);
  /// The processor time that it has taken so far.
  static double cpuSeconds();
  /// Asks it to end. The result has a fault only if it has crashed.
  Finished stop();

private:
  Server(Supervisor &Runner, pid_t Shell, llvm::StringRef Log)
      : Runner(Runner), Shell(Shell), Log(Log) {}
  /// Takes note of the processes that have ended. Returns whether any is left.
  bool reap();
  Finished withLog(Finished End) const;

  Supervisor &Runner;
  pid_t Shell;
  std::string Log;
  /// As wait gives them: that of the command, and that of any crash.
  int ShellStatus = 0, CrashStatus = 0;
};

/// A TCP port that nothing uses on the loopback address.
llvm::Expected<unsigned> findFreePort();

} // namespace poset

#endif // POSET_RUN_SERVER_H
