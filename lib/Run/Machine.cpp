//===- Machine.cpp - Run a workload's commands here -----------------------===//

#include "Poset/Run/Machine.h"
#include "CheckedFiles.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include <csignal>
#include <cstring>
#include <sched.h>

using namespace llvm;
using namespace poset;

ThisMachine::ThisMachine(Supervisor &Runner) : Runner(Runner) {}
ThisMachine::~ThisMachine() = default;

Error ThisMachine::write(StringRef Path, StringRef Contents) {
  if (Error E = makeParent(Path))
    return E;
  unlink(Path.str().c_str());
  return writeScratchFile(Path, Contents, /*Executable=*/true);
}

/// What \p Start returns, if its children inherit \p Processors.
template <typename Starter>
static auto onProcessors(ArrayRef<unsigned> Processors, Starter Start)
    -> decltype(Start()) {
  cpu_set_t Before, Wanted;
  sched_getaffinity(0, sizeof(Before), &Before);
  auto Unpin =
      make_scope_exit([&] { sched_setaffinity(0, sizeof(Before), &Before); });
  CPU_ZERO(&Wanted);
  for (unsigned Processor : Processors)
    CPU_SET(Processor, &Wanted);
  if (!Processors.empty() && sched_setaffinity(0, sizeof(Wanted), &Wanted))
    return systemError("cannot run on the processors that --pin names");
  return Start();
}

Expected<Finished> ThisMachine::shell(StringRef Script, const Limits &L,
                                      StringRef Input,
                                      ArrayRef<unsigned> Processors,
                                      function_ref<void()> Meanwhile) {
  return onProcessors(Processors, [&] {
    return Runner.spawn({"/bin/sh", "-c", Script.str()}, L, Input, Meanwhile);
  });
}

Expected<std::unique_ptr<Server>>
ThisMachine::serve(StringRef Script, StringRef Log,
                   ArrayRef<unsigned> Processors) {
  return onProcessors(Processors,
                      [&] { return Server::start(Runner, Script, Log); });
}

Error ThisMachine::claim(ArrayRef<std::string> Paths) {
  Claimed = std::make_unique<CheckedFiles>();
  return Claimed->claim(Paths);
}

Expected<std::vector<std::string>> ThisMachine::digests() {
  return Claimed->digests();
}

void ThisMachine::release() { Claimed.reset(); }

std::string poset::findShortage(StringRef Messages) {
  for (int Code :
       {ENOSPC, EDQUOT, EFBIG, EMFILE, ENFILE, EROFS, EIO, EAGAIN, ENOMEM}) {
    // Without the colon, it may be a line of source that a warning quotes.
    std::string Cause = std::strerror(Code);
    if (Messages.contains(": " + Cause) || Messages.contains(": '" + Cause))
      return Cause;
  }
  return Messages.contains(strsignal(SIGXFSZ)) ? std::strerror(EFBIG) : "";
}

/// Why there is no room for \p Bytes in \p Directory, or the empty string.
static std::string probeDirectory(StringRef Directory, uint64_t Bytes) {
  if (auto Space = sys::fs::disk_space(Directory);
      Space && Space->capacity && Space->available < Bytes)
    return std::strerror(ENOSPC);
  // Quotas and the supply of inodes show only in a write.
  std::string Path = (Directory + "/probe-" + Twine(getpid())).str();
  std::error_code EC =
      errorToErrorCode(writeScratchFile(Path, std::string(4096, 'x')));
  unlink(Path.c_str());
  return EC ? EC.message() : "";
}

Error poset::checkMachine(StringRef Directory, StringRef Messages) {
  std::string Cause = findShortage(Messages);
  // A linker that writes through a mapping meets a full disk as a bus error,
  // and then removes its output, which may have been large.
  if (Cause.empty())
    Cause = probeDirectory(
        Directory, Messages.contains(strsignal(SIGBUS)) ? 1 << 30 : 256 << 10);
  if (Cause.empty())
    return Error::success();
  return createStringError("this machine cannot build in '" + Directory +
                           "': " + Cause +
                           "; free what it lacks or change TMPDIR, and run the "
                           "same command to resume. The build " +
                           Messages.take_front(400).rtrim());
}
