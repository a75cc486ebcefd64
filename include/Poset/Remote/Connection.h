//===- Connection.h - Lines to and from a process ---------------*- C++ -*-===//

#ifndef POSET_REMOTE_CONNECTION_H
#define POSET_REMOTE_CONNECTION_H

#include "Poset/Support/Descriptor.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include <deque>
#include <poll.h>

namespace poset {

/// Cuts what is read from a descriptor into lines of bounded length.
class LineReader {
public:
  static constexpr size_t MaxMebibytes = 256;

  /// Reads once. Fails at the end of the input, or if a line is too long.
  llvm::Error fill(int FD);
  std::optional<std::string> takeLine();
  /// What has been read and not yet taken.
  llvm::StringRef pending() const { return Buffer; }

private:
  std::string Buffer;
  /// No line ends before this.
  size_t Searched = 0;
};

/// A process that reads lines from its standard input and answers in lines.
/// Nothing here blocks, so a process that stops listening holds up no other.
class Connection {
public:
  static llvm::Expected<Connection> start(llvm::ArrayRef<std::string> Command);
  /// Starts the shell command \p Script, and sees to it that all that it starts
  /// is told to end when this connection does, even if this process is killed.
  /// A job that waits in a queue would never notice otherwise.
  static llvm::Expected<Connection> launch(llvm::StringRef Script);

  void send(std::shared_ptr<const std::string> Text) {
    Outbox.push_back(std::move(Text));
  }
  pollfd events() const;
  /// Moves what poll found ready. Fails if the other end has gone.
  llvm::Error transfer(short Events);
  LineReader &inbox() { return Inbox; }

  /// Tells the process to end.
  void close();
  /// Returns whether it has ended, after which this must not be called again.
  bool reap(bool Wait);

private:
  Connection() = default;
  llvm::Error spawn(llvm::ArrayRef<std::string> Command, Descriptor Extra);

  pid_t Process = 0;
  Descriptor Socket, Lifeline;
  LineReader Inbox;
  std::deque<std::shared_ptr<const std::string>> Outbox;
  size_t Sent = 0;
};

} // namespace poset

#endif // POSET_REMOTE_CONNECTION_H
