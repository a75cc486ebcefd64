//===- WatchedProcess.h - One process of a build ----------------*- C++ -*-===//

#ifndef POSET_LIB_CAPTURE_WATCHEDPROCESS_H
#define POSET_LIB_CAPTURE_WATCHEDPROCESS_H

#include "RecordedRun.h"

namespace poset {

/// A process that is stopped, and is about to exit.
struct WatchedProcess {
  explicit WatchedProcess(int Id);

  bool links() const;
  /// Whether it is a compiler or a linker that none of our wrappers has run.
  bool isWorthRecording(bool Failed) const;
  /// Takes on its directory and environment, so this belongs in a fork. Returns
  /// whether the tuned program is now in place of what it made.
  llvm::Expected<bool> record(const BuildWrapping &Request,
                              llvm::StringRef Recording,
                              FileChooser Choose) const;

  int Id;
  Command Line, Environment;
};

/// Whether the program that \p Process has just started would fail if it were
/// watched, as a debugger or a leak checker does.
bool needsPtraceItself(int Process);

} // namespace poset

#endif // POSET_LIB_CAPTURE_WATCHEDPROCESS_H
