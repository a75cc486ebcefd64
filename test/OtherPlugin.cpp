//===- OtherPlugin.cpp - Somebody else's instrumenting plugin -------------===//

#include "llvm/IR/IRBuilder.h"
#include <csignal>
#include <pthread.h>

#define GET_COMPAT_PASSES
#include "Poset/Compat.h"

using namespace llvm;

/// Kills the forks of the host, after as many as the environment spares.
static void crashInLateForks() {
  const char *Spared = getenv("FORKS_THAT_SURVIVE");
  if (!Spared)
    return;
  static long Left = strtol(Spared, nullptr, 10);
  pthread_atfork(
      nullptr, [] { --Left; },
      [] {
        if (Left <= 0)
          raise(SIGKILL);
      });
}

namespace {
/// Makes main print the name of the point at which the pass ran.
struct AnnouncePass : PassInfoMixin<AnnouncePass> {
  explicit AnnouncePass(StringRef Point) : Point(Point) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    IRBuilder<> Builder(M.getFunction("main")->back().getTerminator());
    Builder.CreateCall(
        M.getOrInsertFunction("puts", Builder.getInt32Ty(), Builder.getPtrTy()),
        Builder.CreateGlobalString(Point));
    return PreservedAnalyses::none();
  }

  StringRef Point;
};
} // namespace

static auto announce(StringRef Point) {
  return [Point](ModulePassManager &MPM, auto...) {
    MPM.addPass(AnnouncePass(Point));
  };
}

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  crashInLateForks();
  return {LLVM_PLUGIN_API_VERSION, "announce", "1", [](PassBuilder &PB) {
            PB.registerPipelineStartEPCallback(announce("start"));
            PB.registerPipelineEarlySimplificationEPCallback(
                announce("simplify"));
            PB.registerOptimizerEarlyEPCallback(announce("early"));
            PB.registerOptimizerLastEPCallback(announce("last"));
          }};
}
