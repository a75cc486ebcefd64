//===- Machine.cpp - Run a workload's commands here -----------------------===//

#include "Poset/Measure/Machine.h"
#include "CheckedFiles.h"
#include "Poset/Support/Files.h"
#include "llvm/ADT/ScopeExit.h"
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

Expected<std::string> ThisMachine::read(StringRef Path) {
  return readFile(Path);
}

Expected<Finished> ThisMachine::shell(StringRef Script, const Limits &L,
                                      StringRef Input,
                                      ArrayRef<unsigned> Processors) {
  cpu_set_t Before, Wanted;
  sched_getaffinity(0, sizeof(Before), &Before);
  auto Unpin =
      make_scope_exit([&] { sched_setaffinity(0, sizeof(Before), &Before); });
  CPU_ZERO(&Wanted);
  for (unsigned Processor : Processors)
    CPU_SET(Processor, &Wanted);
  if (!Processors.empty() && sched_setaffinity(0, sizeof(Wanted), &Wanted))
    return systemError("cannot run on the processors that --pin names");
  return Runner.spawn({"/bin/sh", "-c", Script.str()}, L, Input);
}

Error ThisMachine::claim(ArrayRef<std::string> Paths) {
  Claimed = std::make_unique<CheckedFiles>();
  return Claimed->claim(Paths);
}

Expected<std::vector<std::string>> ThisMachine::digests() {
  return Claimed->digests();
}

void ThisMachine::release() { Claimed.reset(); }
