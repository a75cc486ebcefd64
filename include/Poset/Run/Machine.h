//===- Machine.h - Where a workload's commands run --------------*- C++ -*-===//

#ifndef POSET_RUN_MACHINE_H
#define POSET_RUN_MACHINE_H

#include "Poset/Run/Server.h"

namespace poset {

class CheckedFiles;

class Machine {
public:
  virtual ~Machine() = default;

  /// Replaces the file at \p Path with an executable one.
  virtual llvm::Error write(llvm::StringRef Path, llvm::StringRef Contents) = 0;
  /// Runs \p Script on \p Processors, or on any if there is none. If it runs
  /// here, \p Meanwhile, which may be null, is called several times a second.
  virtual llvm::Expected<Finished>
  shell(llvm::StringRef Script, const Limits &L, llvm::StringRef Input,
        llvm::ArrayRef<unsigned> Processors,
        llvm::function_ref<void()> Meanwhile) = 0;

  /// Runs \p Script, and returns whether it surely has one thread at work at a
  /// time. Only what runs \p Binary may wait for a child.
  virtual llvm::Expected<bool> isSerial(llvm::StringRef /*Script*/,
                                        llvm::StringRef /*Binary*/,
                                        const Limits &,
                                        llvm::StringRef /*Input*/) {
    return false;
  }

  /// Starts \p Script on \p Processors, and leaves it running.
  virtual llvm::Expected<std::unique_ptr<Server>>
  serve(llvm::StringRef /*Script*/, llvm::StringRef /*Log*/,
        llvm::ArrayRef<unsigned> /*Processors*/) {
    return llvm::createStringError("--serve does not work on a board");
  }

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
  llvm::Expected<Finished> shell(llvm::StringRef Script, const Limits &L,
                                 llvm::StringRef Input,
                                 llvm::ArrayRef<unsigned> Processors,
                                 llvm::function_ref<void()> Meanwhile) override;
  llvm::Expected<bool> isSerial(llvm::StringRef Script, llvm::StringRef Binary,
                                const Limits &L,
                                llvm::StringRef Input) override;
  llvm::Expected<std::unique_ptr<Server>>
  serve(llvm::StringRef Script, llvm::StringRef Log,
        llvm::ArrayRef<unsigned> Processors) override;
  llvm::Error claim(llvm::ArrayRef<std::string> Paths) override;
  llvm::Expected<std::vector<std::string>> digests() override;
  void release() override;

private:
  Supervisor &Runner;
  std::unique_ptr<CheckedFiles> Claimed;
};

/// Whether \p Messages tell of a lack of space, descriptors, processes or the
/// like. Returns the system's words for it, or the empty string.
std::string findShortage(llvm::StringRef Messages);

/// Fails if this machine is to blame for a build in \p Directory that failed
/// with \p Messages.
llvm::Error checkMachine(llvm::StringRef Directory, llvm::StringRef Messages);

} // namespace poset

#endif // POSET_RUN_MACHINE_H
