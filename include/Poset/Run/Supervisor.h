//===- Supervisor.h - Run a process within limits ---------------*- C++ -*-===//

#ifndef POSET_RUN_SUPERVISOR_H
#define POSET_RUN_SUPERVISOR_H

#include "Poset/Support/Clock.h"
#include "Poset/Trial/Trial.h"
#include <sys/types.h>

namespace poset {

/// Zero means no limit.
struct Limits {
  double Seconds = 0;
  /// Resident memory of the process and all that it starts.
  uint64_t MemoryBytes = 0;
  /// Standard output and standard error together.
  uint64_t OutputBytes = 0;

  template <typename IO> void mapFields(IO &Map) {
    Map("seconds", Seconds)("memory", MemoryBytes)("output", OutputBytes);
  }
};

struct Finished {
  Fault Status = Fault::None;
  /// Such as "exited with status 3"; empty on success.
  std::string Summary;
  std::string Output, Errors;
  double WallSeconds = 0, CPUSeconds = 0;

  /// The summary and the end of the standard error, as valid UTF-8.
  std::string explain() const;
};

/// Explains \p Result, which ended with wait's \p Status unless it has a
/// fault already.
void describeEnd(Finished &Result, int Status, const Limits &L);

/// Runs one child at a time, and leaves nothing of it behind. It adopts and
/// kills every descendant of this process, which must have no other children
/// and only one thread.
class Supervisor {
public:
  /// The child is cancelled as soon as \p CancelFD, if any, becomes readable.
  /// \p OnTick is called several times a second while there is a child, and may
  /// cancel it too, by returning true.
  explicit Supervisor(
      int CancelFD = -1, std::function<bool()> OnTick = [] { return false; });

  /// Runs \p Arguments with the file \p Input as its standard input. Calls \p
  /// Meanwhile, if any, as often as OnTick.
  llvm::Expected<Finished>
  spawn(llvm::ArrayRef<std::string> Arguments, const Limits &L,
        llvm::StringRef Input = "/dev/null",
        llvm::function_ref<void()> Meanwhile = nullptr);

  /// Runs \p Body in a fork. What it returns is the output.
  llvm::Expected<Finished> fork(llvm::function_ref<std::string()> Body,
                                const Limits &L);

  /// Waits a moment. Returns false if the work in hand has been cancelled.
  bool pause();
  /// While this is set, the end of a child leaves other descendants running.
  bool HasServer = false;

private:
  /// Starts a child that writes to the two descriptors.
  using Starter = llvm::function_ref<llvm::Expected<pid_t>(int, int)>;
  llvm::Expected<Finished>
  supervise(Starter Start, const Limits &L,
            llvm::function_ref<void()> Meanwhile = nullptr);

  int CancelFD;
  std::function<bool()> OnTick;
};

} // namespace poset

#endif // POSET_RUN_SUPERVISOR_H
