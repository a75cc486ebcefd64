//===- Compat.h - What differs between LLVM versions ------------*- C++ -*-===//
//
// The build includes the first part in every file. The other parts need LLVM's
// largest headers, so a source file asks for those that it uses:
//
//   #define GET_COMPAT_PASSES
//   #include "Poset/Compat.h"
//
// The passes of each version are listed in data/passes.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_COMPAT_H
#define POSET_COMPAT_H

#include "llvm/Config/llvm-config.h"

#if LLVM_VERSION_MAJOR >= 18
#define SINCE_18(...) __VA_ARGS__
#define BEFORE_18(...)
#else
#define SINCE_18(...)
#define BEFORE_18(...) __VA_ARGS__
#endif

#if LLVM_VERSION_MAJOR >= 19
#define SINCE_19(...) __VA_ARGS__
#define BEFORE_19(...)
#else
#define SINCE_19(...)
#define BEFORE_19(...) __VA_ARGS__
#endif

#if LLVM_VERSION_MAJOR >= 20
#define SINCE_20(...) __VA_ARGS__
#define BEFORE_20(...)
#else
#define SINCE_20(...)
#define BEFORE_20(...) __VA_ARGS__
#endif

#if LLVM_VERSION_MAJOR >= 21
#define SINCE_21(...) __VA_ARGS__
#define BEFORE_21(...)
#else
#define SINCE_21(...)
#define BEFORE_21(...) __VA_ARGS__
#endif

#if LLVM_VERSION_MAJOR >= 22
#define SINCE_22(...) __VA_ARGS__
#define BEFORE_22(...)
#else
#define SINCE_22(...)
#define BEFORE_22(...) __VA_ARGS__
#endif

/// These keep their other arguments only in some major versions of LLVM.
#define SINCE(Major, ...) SINCE_##Major(__VA_ARGS__)
#define BEFORE(Major, ...) BEFORE_##Major(__VA_ARGS__)

namespace poset::compat {
/// Whether lld can shorten RISC-V addresses that are near the global pointer.
constexpr bool LldRelaxesGP = LLVM_VERSION_MAJOR >= 18;
/// Otherwise the relocations that lld emits stay where they were before it
/// shortened RISC-V code.
constexpr bool LldMovesRelocations = LLVM_VERSION_MAJOR >= 18;
} // namespace poset::compat

#if LLVM_VERSION_MAJOR < 21
#include "llvm/Support/JSON.h"

namespace llvm::json {
inline bool fromJSON(const Value &JSON, unsigned &Out, Path P) {
  uint64_t Wide = 0;
  bool Valid = fromJSON(JSON, Wide, P);
  Out = static_cast<unsigned>(Wide);
  return Valid && Out == Wide;
}
} // namespace llvm::json
#endif

#if LLVM_VERSION_MAJOR < 19
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Error.h"

namespace llvm {

inline Error createStringError(const Twine &Message) {
  return createStringError(inconvertibleErrorCode(), Message);
}

inline std::error_code errnoAsErrorCode() {
  return {errno, std::generic_category()};
}

template <typename Range, typename T>
bool binary_search(Range &&R, const T &Value) {
  return std::binary_search(adl_begin(R), adl_end(R), Value);
}

template <typename Range> auto unique(Range &&R) {
  return std::unique(adl_begin(R), adl_end(R));
}

template <typename Range, typename... Less>
auto min_element(Range &&R, Less... L) {
  return std::min_element(adl_begin(R), adl_end(R), L...);
}

template <typename Range, typename... Less>
auto max_element(Range &&R, Less... L) {
  return std::max_element(adl_begin(R), adl_end(R), L...);
}

#if LLVM_VERSION_MAJOR < 18
template <typename Container, typename T> void erase(Container &C, T Value) {
  erase_value(C, Value);
}

inline bool is_contained(std::initializer_list<StringRef> Set, StringRef Item) {
  return std::find(Set.begin(), Set.end(), Item) != Set.end();
}
#endif

} // namespace llvm
#endif

#endif // POSET_COMPAT_H

#if defined(GET_COMPAT_PASSES) && !defined(POSET_COMPAT_PASSES)
#define POSET_COMPAT_PASSES

#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/VirtualFileSystem.h"
#include "llvm/Transforms/Scalar/SimpleLoopUnswitch.h"

#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif
#if LLVM_VERSION_MAJOR >= 20
#include "llvm/Transforms/Utils/ExtraPassManager.h"
#endif

namespace poset::compat {

/// The inliner does always_inline calls too, and the mark that spares a
/// function a second simplification is set by the adaptor that reads it.
constexpr bool HasOldInliner = LLVM_VERSION_MAJOR < 18;
/// Under a profile, CHR ends the simplification of a function. CHR also crashes
/// unless the profile's summary has been computed, even if that is empty.
constexpr bool HasEarlyCHR = LLVM_VERSION_MAJOR < 18;
/// Otherwise clang adds ee-instrument before the pipeline starts.
constexpr bool PipelineInstrumentsEntries = LLVM_VERSION_MAJOR >= 19;

constexpr llvm::StringLiteral InstCombine =
    "instcombine" SINCE(18, "<no-verify-fixpoint>");
constexpr llvm::StringLiteral CoroSplit =
    "coro-split<reuse-storage>" SINCE(20, ",coro-annotation-elide");

/// What a ThinLTO compile leaves to the link, besides the pipeline's late half.
constexpr llvm::StringLiteral LeftToThinLink[] = {
    "ep-vectorizer-start", "ep-vectorizer-end",
    BEFORE(18, "globaldce") SINCE(20, "coro-split", "coro-cleanup")};

/// What stock pipelines print that ours need not, and what stands for it.
constexpr std::pair<llvm::StringLiteral, llvm::StringLiteral> Synonyms[] = {
    {"require<OptimizationRemarkEmitterAnalysis>,", ""},
    {"function(PromotePass),function<eager-inv>(",
     "function<eager-inv>(PromotePass,"}};

inline void addExtraUnswitch([[maybe_unused]] llvm::LoopPassManager &LPM,
                             [[maybe_unused]] bool NonTrivial) {
#if LLVM_VERSION_MAJOR >= 19
  BEFORE(20, llvm::ExtraSimpleLoopUnswitchPassManager Extra;)
  SINCE(
      20,
      llvm::ExtraLoopPassManager<llvm::ShouldRunExtraSimpleLoopUnswitch> Extra;)
  Extra.addPass(llvm::SimpleLoopUnswitchPass(NonTrivial));
  LPM.addPass(std::move(Extra));
#endif
}

/// Clang gives block frequencies to its loop pipeline, and since LLVM 18 not to
/// a lone LICM.
inline llvm::FunctionToLoopPassAdaptor
adaptLoopPasses(llvm::LoopPassManager LPM, bool UseMemorySSA) {
  [[maybe_unused]] bool UseFrequencies =
      UseMemorySSA SINCE(18, &&LPM.getNumLoopPasses() > 1);
  return llvm::createFunctionToLoopPassAdaptor(
      std::move(LPM), UseMemorySSA BEFORE(22, , UseFrequencies));
}

inline llvm::PGOOptions profileOptions(const std::string &Path,
                                       const std::string &Remapping,
                                       llvm::PGOOptions::PGOAction Action) {
  return {Path, "", Remapping,
          SINCE(18, "", BEFORE(22, llvm::vfs::getRealFileSystem(), )) Action};
}

inline llvm::Triple tripleOf(const llvm::Module &M) {
  return llvm::Triple(M.getTargetTriple());
}

namespace {
// The member is private, but an explicit instantiation may name it.
struct OwnMachine {};
auto memberOf(OwnMachine);
template <auto Member> struct ExposeMachine {
  friend auto memberOf(OwnMachine) { return Member; }
};
template struct ExposeMachine<&llvm::PassBuilder::TM>;

inline llvm::TargetMachine *machineOf(llvm::PassBuilder &PB) {
  return PB.*memberOf(OwnMachine());
}
} // namespace

// invoke##Point(PB, PM, Level) adds to PM the passes registered for Point.
#if LLVM_VERSION_MAJOR >= 18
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
                      SINCE(20, , Phase))
POSET_EXTENSION_POINT(OptimizerEarly, ModulePassManager, SINCE(20, , Phase))
POSET_EXTENSION_POINT(CGSCCOptimizerLate, CGSCCPassManager, )
POSET_EXTENSION_POINT(Peephole, FunctionPassManager, )
POSET_EXTENSION_POINT(ScalarOptimizerLate, FunctionPassManager, )
POSET_EXTENSION_POINT(VectorizerStart, FunctionPassManager, )
POSET_EXTENSION_POINT(LateLoopOptimizations, LoopPassManager, )
POSET_EXTENSION_POINT(LoopOptimizerEnd, LoopPassManager, )
#if LLVM_VERSION_MAJOR >= 21
POSET_EXTENSION_POINT(VectorizerEnd, FunctionPassManager, )
#else
inline void invokeVectorizerEnd(llvm::PassBuilder &,
                                llvm::FunctionPassManager &,
                                llvm::OptimizationLevel,
                                llvm::ThinOrFullLTOPhase) {}
#endif
#undef POSET_EXTENSION_POINT

} // namespace poset::compat

#endif // GET_COMPAT_PASSES

#if (defined(GET_COMPAT_MC) || defined(GET_COMPAT_PASSES)) &&                  \
    !defined(POSET_COMPAT_MC)
#define POSET_COMPAT_MC

#include "llvm/MC/MCInstrAnalysis.h"
#include "llvm/MC/MCSubtargetInfo.h"

namespace poset::compat {

/// \p Target as the factories of llvm::Target take it.
inline const auto &machineName(const llvm::Triple &Target) {
  return Target BEFORE(22, .str());
}

} // namespace poset::compat

#endif // GET_COMPAT_MC

#if defined(GET_COMPAT_BACKEND) && !defined(POSET_COMPAT_BACKEND)
#define POSET_COMPAT_BACKEND

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

#if LLVM_VERSION_MAJOR >= 18
#include "llvm/IR/StructuralHash.h"
#else
#include "Poset/Pipeline/Drift.h"
#endif

namespace poset::compat {

#if LLVM_VERSION_MAJOR >= 18
using llvm::CodeGenOptLevel;
constexpr auto ObjectFile = llvm::CodeGenFileType::ObjectFile;
constexpr auto WithSymbolTable = llvm::SymtabWritingMode::NormalSymtab;

inline std::string hashOptimized(const llvm::Function &F) {
  return std::to_string(StructuralHash(F, /*DetailedHash=*/true));
}
#else
using CodeGenOptLevel = llvm::CodeGenOpt::Level;
constexpr auto ObjectFile = llvm::CGFT_ObjectFile;
constexpr bool WithSymbolTable = true;

inline std::string hashOptimized(const llvm::Function &F) {
  return hashFunction(F);
}
#endif

inline llvm::StringMap<bool> hostFeatures() {
  SINCE(19, return llvm::sys::getHostCPUFeatures();)
  BEFORE(19, llvm::StringMap<bool> Features;
         llvm::sys::getHostCPUFeatures(Features); return Features;)
}

/// Has clang verify the optimised IR, if it can be asked to.
inline std::vector<std::string> verifyFlags() {
  return {SINCE(18, "-fverify-intermediate-code")};
}

inline void addLibmvec(llvm::TargetLibraryInfoImpl &Libraries,
                       const llvm::Triple &Target) {
  Libraries.addVectorizableFunctionsFromVecLib(
      BEFORE(21, llvm::TargetLibraryInfoImpl::LIBMVEC_X86)
          SINCE(21, BEFORE(22, llvm::TargetLibraryInfoImpl::LIBMVEC))
              SINCE(22, llvm::VectorLibrary::LIBMVEC),
      Target);
}

inline void relaxRelocations(llvm::TargetOptions &Options, bool Relax) {
  BEFORE(19, Options.RelaxELFRelocations = Relax);
  SINCE(19, Options.MCOptions.X86RelaxRelocations = Relax);
}

inline void enableTLSDESC([[maybe_unused]] llvm::TargetOptions &Options,
                          [[maybe_unused]] bool Enable) {
  SINCE(18, Options.EnableTLSDESC = Enable);
}

inline void setLargeDataThreshold([[maybe_unused]] llvm::TargetMachine &TM,
                                  [[maybe_unused]] uint64_t Bytes) {
  SINCE(18, TM.setLargeDataThreshold(Bytes));
}

} // namespace poset::compat

#endif // GET_COMPAT_BACKEND

#if defined(GET_COMPAT_LLD) && !defined(POSET_COMPAT_LLD)
#define POSET_COMPAT_LLD

#include "lld/Common/CommonLinkerContext.h"
#include "lld/Common/Driver.h"

SINCE(18, LLD_HAS_DRIVER(elf) LLD_HAS_DRIVER(wasm))

namespace poset::compat {

/// The first of \p Arguments is "ld.lld" or "wasm-ld". Returns whether it
/// links.
inline bool runLld(llvm::ArrayRef<const char *> Arguments,
                   llvm::raw_ostream &OS) {
#if LLVM_VERSION_MAJOR >= 18
  return !lld::lldMain(
              Arguments, OS, OS,
              {{lld::Gnu, &lld::elf::link}, {lld::Wasm, &lld::wasm::link}})
              .retCode;
#else
  bool IsWasm = llvm::StringRef(Arguments.front()) == "wasm-ld";
  bool Linked = (IsWasm ? lld::wasm::link : lld::elf::link)(
      Arguments, OS, OS, /*exitEarly=*/false, /*disableOutput=*/false);
  // Otherwise the next link would still have these symbols.
  lld::CommonLinkerContext::destroy();
  return Linked;
#endif
}

} // namespace poset::compat

#endif // GET_COMPAT_LLD
