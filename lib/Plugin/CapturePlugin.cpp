//===- CapturePlugin.cpp - Take a unit's IR while clang compiles it -------===//
//
// Writes the module as it is before the first pass to N.bc, and the path by
// which a model knows it to N.source, in the directory $POSET_CAPTURE. N counts
// from 0.
//
//===----------------------------------------------------------------------===//

#include "HostVersion.h"
#include "Poset/Pipeline/Drift.h"
#include "Poset/Pipeline/Optimize.h"
#include "Poset/Support/Files.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

#define GET_COMPAT_PASSES
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

static Error save(const Module &M, StringRef Directory) {
  unsigned Index = 0;
  auto Path = [&](StringRef Suffix) {
    return (Directory + "/" + Twine(Index) + Suffix).str();
  };
  while (sys::fs::exists(Path(".bc")))
    ++Index;
  return joinErrors(writeScratchFile(Path(".bc"), bitcodeOf(M)),
                    writeScratchFile(Path(".source"), sourcePath(M)));
}

static void registerCallbacks(PassBuilder &Builder) {
  std::optional<std::string> Directory = sys::Process::GetEnv("POSET_CAPTURE");
  if (!Directory)
    return;
  // Even the earliest extension point comes after some passes.
  Builder.getPassInstrumentationCallbacks()
      ->registerBeforeNonSkippedPassCallback(
          [Directory](StringRef, const Any &IR) mutable {
            const auto *const *M =
                Directory ? any_cast<const Module *>(&IR) : nullptr;
            if (M)
              if (Error E = save(**M, *std::exchange(Directory, std::nullopt)))
                (*M)->getContext().emitError("llvm-poset: " +
                                             toString(std::move(E)));
          });
}

extern "C" LLVM_ATTRIBUTE_WEAK PassPluginLibraryInfo llvmGetPassPluginInfo() {
  // No host accepts this version, so it fails before it can crash.
  constexpr uint32_t NoVersion = 0;
  return {hostMatches() ? LLVM_PLUGIN_API_VERSION : NoVersion,
          "llvm-poset-capture", POSET_VERSION, registerCallbacks};
}
