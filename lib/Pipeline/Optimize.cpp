//===- Optimize.cpp - Run a plan without clang or opt ---------------------===//

#include "Poset/Pipeline/Optimize.h"
#include "Builder.h"
#include "Poset/Pipeline/GlobalOptions.h"
#include "Poset/Pipeline/Splice.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Bitcode/BitcodeWriterPass.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Transforms/IPO/ThinLTOBitcodeWriter.h"

using namespace llvm;
using namespace poset;

namespace {
struct Analyses {
  Analyses(PassBuilder &PB, const TargetLibraryInfoImpl &Libraries) {
    FAM.registerPass([&] { return TargetLibraryAnalysis(Libraries); });
    PB.registerModuleAnalyses(MAM);
    PB.registerCGSCCAnalyses(CGAM);
    PB.registerFunctionAnalyses(FAM);
    PB.registerLoopAnalyses(LAM);
    PB.crossRegisterProxies(LAM, FAM, CGAM, MAM);
  }

  LoopAnalysisManager LAM;
  FunctionAnalysisManager FAM;
  CGSCCAnalysisManager CGAM;
  ModuleAnalysisManager MAM;
};
} // namespace

static ModulePassManager buildStock(PassBuilder &PB, OptimizationLevel Level,
                                    ThinOrFullLTOPhase Phase) {
  if (Phase == ThinOrFullLTOPhase::ThinLTOPreLink)
    return PB.buildThinLTOPreLinkDefaultPipeline(Level);
  if (Phase == ThinOrFullLTOPhase::FullLTOPreLink)
    return PB.buildLTOPreLinkDefaultPipeline(Level);
  return PB.buildPerModuleDefaultPipeline(Level);
}

/// Runs the passes of \p R with no stock pipeline around them.
static Error runAlone(Module &M, std::shared_ptr<const ResolvedPlan> R,
                      const OptimizerSetup &Setup, PassBuilder &PB,
                      ModuleAnalysisManager &AM) {
  HostOptions Host{Setup.Tuning.LoopUnrolling, Setup.Tuning.LoopVectorization,
                   Setup.Tuning.SLPVectorization};
  Host.Phase = Setup.Phase;
  bool IsLate = R->Runs == Half::Late;
  if (IsLate) {
    Host.Matrix = any_of(M, [](const Function &F) {
      return F.getName().starts_with("llvm.matrix.");
    });
    if (Error E = setGlobalOptions(R->optionsFor(M)))
      return E;
  }
  auto Passes = IsLate ? buildPasses(PB, std::move(R), Host, &M)
                       : buildLinkPasses(PB, std::move(R), Host, M, AM);
  if (Passes)
    Passes->run(M, AM);
  return Passes.takeError();
}

Error poset::optimizeModule(Module &M, std::shared_ptr<const ResolvedPlan> R,
                            const OptimizerSetup &Setup) {
  PassInstrumentationCallbacks Callbacks;
  OptNoneInstrumentation SkipOptNone(/*DebugLogging=*/false);
  SkipOptNone.registerCallbacks(Callbacks);
  PassBuilder PB(Setup.TM, Setup.Tuning, Setup.Profile, &Callbacks);
  Analyses Managers(PB, Setup.Libraries);
  if (Setup.Phase == ThinOrFullLTOPhase::FullLTOPostLink ||
      R->Runs == Half::Late)
    return runAlone(M, std::move(R), Setup, PB, Managers.MAM);

  Error Failure = Error::success();
  onStockPipeline(PB, [&](StockPipeline Stock) {
    Failure = joinErrors(std::move(Failure), Stock.replace(R));
  });
  ModulePassManager MPM = buildStock(PB, R->Level, Setup.Phase);
  if (!Failure)
    MPM.run(M, Managers.MAM);
  return Failure;
}

std::string poset::bitcodeOf(const Module &M) {
  // To list the symbols, LLVM would assemble the module's inline assembly, and
  // without the search path that an .incbin may need.
  SmallVector<char, 0> Bitcode;
  {
    BitcodeWriter Writer(Bitcode);
    Writer.writeModule(M, /*ShouldPreserveUseListOrder=*/true);
    Writer.writeStrtab();
  }
  return {Bitcode.begin(), Bitcode.end()};
}

std::string poset::writeForLTO(Module &M, const OptimizerSetup &Setup) {
  PassBuilder PB(Setup.TM);
  Analyses Managers(PB, Setup.Libraries);
  std::string Bitcode;
  raw_string_ostream OS(Bitcode);
  bool IsThin = Setup.Phase == ThinOrFullLTOPhase::ThinLTOPreLink;
  auto SetFlag = [&](StringRef Name, uint32_t Value) {
    if (!M.getModuleFlag(Name))
      M.addModuleFlag(Module::Error, Name, Value);
  };
  if (!IsThin)
    SetFlag("ThinLTO", 0);
  SetFlag("EnableSplitLTOUnit", !IsThin || Setup.SplitLTOUnit);
  if (IsThin)
    ThinLTOBitcodeWriterPass(OS, nullptr).run(M, Managers.MAM);
  else
    BitcodeWriterPass(OS, /*ShouldPreserveUseListOrder=*/false,
                      /*EmitSummaryIndex=*/true)
        .run(M, Managers.MAM);
  return Bitcode;
}
