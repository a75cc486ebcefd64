//===- Passes.h - Pass building in each LLVM version ------------*- C++ -*-===//

#ifndef POSET_COMPAT_PASSES_H
#define POSET_COMPAT_PASSES_H

#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/VirtualFileSystem.h"
#include "llvm/Transforms/Scalar/SimpleLoopUnswitch.h"

#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Transforms/Utils/ExtraPassManager.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

namespace poset::compat {

/// The inliner does always_inline calls too, and the mark that spares a
/// function a second simplification is set by the adaptor that reads it.
constexpr bool HasOldInliner = LLVM_VERSION_MAJOR < 19;
/// Under a profile, CHR ends the simplification of a function.
constexpr bool HasEarlyCHR = LLVM_VERSION_MAJOR < 19;
/// Otherwise clang adds ee-instrument before the pipeline starts.
constexpr bool PipelineInstrumentsEntries = LLVM_VERSION_MAJOR >= 19;

constexpr llvm::StringLiteral InstCombine =
    "instcombine" SINCE(19, "<no-verify-fixpoint>");
constexpr llvm::StringLiteral CoroSplit =
    "coro-split<reuse-storage>" SINCE(22, ",coro-annotation-elide");

/// What a ThinLTO compile leaves to the link, besides the pipeline's late half.
constexpr llvm::StringLiteral LeftToThinLink[] = {
    "ep-vectorizer-start", "ep-vectorizer-end",
    BEFORE(19, "globaldce") SINCE(22, "coro-split", "coro-cleanup")};

/// What stock pipelines print that ours need not, and what stands for it.
constexpr std::pair<llvm::StringLiteral, llvm::StringLiteral> Synonyms[] = {
    {"require<OptimizationRemarkEmitterAnalysis>,", ""},
    {"function(PromotePass),function<eager-inv>(",
     "function<eager-inv>(PromotePass,"}};

inline void addExtraUnswitch([[maybe_unused]] llvm::LoopPassManager &LPM,
                             [[maybe_unused]] bool NonTrivial) {
#if LLVM_VERSION_MAJOR >= 19
  BEFORE(22, llvm::ExtraSimpleLoopUnswitchPassManager Extra;)
  SINCE(
      22,
      llvm::ExtraLoopPassManager<llvm::ShouldRunExtraSimpleLoopUnswitch> Extra;)
  Extra.addPass(llvm::SimpleLoopUnswitchPass(NonTrivial));
  LPM.addPass(std::move(Extra));
#endif
}

/// Clang gives block frequencies to its loop pipeline, and since LLVM 19 not to
/// a lone LICM.
inline llvm::FunctionToLoopPassAdaptor
adaptLoopPasses(llvm::LoopPassManager LPM, bool UseMemorySSA) {
  [[maybe_unused]] bool UseFrequencies =
      UseMemorySSA SINCE(19, &&LPM.getNumLoopPasses() > 1);
  return llvm::createFunctionToLoopPassAdaptor(
      std::move(LPM), UseMemorySSA BEFORE(22, , UseFrequencies));
}

inline llvm::PGOOptions profileOptions(const std::string &Path,
                                       const std::string &Remapping,
                                       llvm::PGOOptions::PGOAction Action) {
  return {Path, "", Remapping,
          SINCE(19, "", BEFORE(22, llvm::vfs::getRealFileSystem(), )) Action};
}

inline llvm::Triple tripleOf(const llvm::Module &M) {
  return llvm::Triple(M.getTargetTriple());
}

/// \p Target as Target::createTargetMachine takes it.
inline const auto &machineName(const llvm::Triple &Target) {
  return Target BEFORE(22, .str());
}

// invoke##Point(PB, PM, Level) adds to PM the passes registered for Point.
#if LLVM_VERSION_MAJOR >= 19
#define POSET_EXTENSION_POINT(Point, Manager, ...)                             \
  inline void invoke##Point(llvm::PassBuilder &PB, llvm::Manager &PM,          \
                            llvm::OptimizationLevel Level,                     \
                            [[maybe_unused]] llvm::ThinOrFullLTOPhase Phase) { \
    PB.invoke##Point##EPCallbacks(PM, Level __VA_ARGS__);                      \
  }
#else
// The callbacks are private, but an explicit instantiation may name them.
#define POSET_EXTENSION_POINT(Point, Manager, ...)                             \
  namespace {                                                                  \
  struct Point {};                                                             \
  auto callbacksOf(Point);                                                     \
  template <auto Callbacks> struct Expose##Point {                             \
    friend auto callbacksOf(Point) { return Callbacks; }                       \
  };                                                                           \
  template struct Expose##Point<&llvm::PassBuilder::Point##EPCallbacks>;       \
  inline void invoke##Point(llvm::PassBuilder &PB, llvm::Manager &PM,          \
                            llvm::OptimizationLevel Level,                     \
                            llvm::ThinOrFullLTOPhase) {                        \
    for (auto &Callback : PB.*callbacksOf(Point()))                            \
      Callback(PM, Level);                                                     \
  }                                                                            \
  }
#endif
POSET_EXTENSION_POINT(PipelineEarlySimplification, ModulePassManager,
                      SINCE(22, , Phase))
POSET_EXTENSION_POINT(OptimizerEarly, ModulePassManager, SINCE(22, , Phase))
POSET_EXTENSION_POINT(CGSCCOptimizerLate, CGSCCPassManager, )
POSET_EXTENSION_POINT(Peephole, FunctionPassManager, )
POSET_EXTENSION_POINT(ScalarOptimizerLate, FunctionPassManager, )
POSET_EXTENSION_POINT(VectorizerStart, FunctionPassManager, )
SINCE(22, POSET_EXTENSION_POINT(VectorizerEnd, FunctionPassManager, ))
POSET_EXTENSION_POINT(LateLoopOptimizations, LoopPassManager, )
POSET_EXTENSION_POINT(LoopOptimizerEnd, LoopPassManager, )
#undef POSET_EXTENSION_POINT

} // namespace poset::compat

#endif // POSET_COMPAT_PASSES_H
