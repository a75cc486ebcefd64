//===- Board.h - A machine with a shell and no LLVM -------------*- C++ -*-===//

#ifndef POSET_REMOTE_BOARD_H
#define POSET_REMOTE_BOARD_H

#include "Poset/Remote/Connection.h"
#include "Poset/Remote/FileBundle.h"
#include "Poset/Run/Harness.h"

namespace poset {

/// Runs workloads through one long-lived shell, which also takes their times.
class Board : public Runner, private Machine {
public:
  /// \p Launcher, such as "ssh pi", is put before "sh". \p Where says what
  /// binaries are called, and must outlive the result. So must \p ShouldStop.
  static llvm::Expected<std::unique_ptr<Board>>
  connect(llvm::StringRef Launcher, FileBundle Files, const RunDirectory &Where,
          double SilenceSeconds, const std::function<bool()> &ShouldStop);
  ~Board() override;

  llvm::Expected<Observation> run(const Workload &W, llvm::StringRef Binary,
                                  const Limits &L) override;
  bool pins() const override { return false; }

private:
  Board(llvm::StringRef Launcher, Connection Shell, FileBundle Files,
        const RunDirectory &Where, double SilenceSeconds,
        const std::function<bool()> &ShouldStop);
  llvm::Error setUp();
  /// Runs \p Script, which must succeed, and returns what it prints, on one
  /// line. It may take \p Seconds more than a command that does nothing.
  llvm::Expected<std::string> ask(const llvm::Twine &Script,
                                  double Seconds = 0);
  llvm::Expected<std::string> awaitAnswer(double Seconds);
  llvm::Error upload(llvm::StringRef Path, llvm::StringRef Contents);

  llvm::Error write(llvm::StringRef Path, llvm::StringRef Contents) override;
  llvm::Expected<Finished> shell(llvm::StringRef Script, const Limits &L,
                                 llvm::StringRef Input,
                                 llvm::ArrayRef<unsigned> Processors,
                                 llvm::function_ref<void()> Meanwhile) override;
  llvm::Error claim(llvm::ArrayRef<std::string> Paths) override;
  llvm::Expected<std::vector<std::string>> digests() override;

  std::string Launcher, Scratch;
  Connection Shell;
  FileBundle Files;
  const RunDirectory &Where;
  double SilenceSeconds;
  const std::function<bool()> &ShouldStop;
  /// The digests of the files that the board has a copy of, latest last.
  std::vector<std::string> Cached;
  std::vector<std::string> Claimed;
};

} // namespace poset

#endif // POSET_REMOTE_BOARD_H
