//===- Machine.h - Where a workload's commands run --------------*- C++ -*-===//

#ifndef POSET_MEASURE_MACHINE_H
#define POSET_MEASURE_MACHINE_H

#include "Poset/Measure/Supervisor.h"
#include <memory>

namespace poset {

class CheckedFiles;

class Machine {
public:
  virtual ~Machine() = default;

  /// Replaces the file at \p Path with an executable one.
  virtual llvm::Error write(llvm::StringRef Path, llvm::StringRef Contents) = 0;
  virtual llvm::Expected<std::string> read(llvm::StringRef Path) = 0;
  /// Runs \p Script on \p Processors, or on any if there is none.
  virtual llvm::Expected<Finished>
  shell(llvm::StringRef Script, const Limits &L, llvm::StringRef Input,
        llvm::ArrayRef<unsigned> Processors) = 0;

  /// Until release(), the files at \p Paths exist only if a command writes
  /// them.
  virtual llvm::Error claim(llvm::ArrayRef<std::string> Paths) = 0;
  /// A hash of each of those; empty for one that was not written.
  virtual llvm::Expected<std::vector<std::string>> digests() = 0;
  virtual void release() {}
};

/// The machine that this process is on.
class ThisMachine : public Machine {
public:
  explicit ThisMachine(Supervisor &Runner);
  ~ThisMachine() override;

  llvm::Error write(llvm::StringRef Path, llvm::StringRef Contents) override;
  llvm::Expected<std::string> read(llvm::StringRef Path) override;
  llvm::Expected<Finished> shell(llvm::StringRef Script, const Limits &L,
                                 llvm::StringRef Input,
                                 llvm::ArrayRef<unsigned> Processors) override;
  llvm::Error claim(llvm::ArrayRef<std::string> Paths) override;
  llvm::Expected<std::vector<std::string>> digests() override;
  void release() override;

private:
  Supervisor &Runner;
  std::unique_ptr<CheckedFiles> Claimed;
};

} // namespace poset

#endif // POSET_MEASURE_MACHINE_H
