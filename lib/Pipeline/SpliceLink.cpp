//===- SpliceLink.cpp - Replace the linker's passes -----------------------===//

#include "Builder.h"
#include "Guards.h"
#include "LinkPlan.h"
#include "PassList.h"
#include "Poset/Pipeline/GlobalOptions.h"
#include "Poset/Pipeline/Splice.h"
#include "Settings.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Transforms/Instrumentation/PGOInstrumentation.h"

#define GET_COMPAT_PASSES
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

namespace {
/// Stands in for the linker's passes, and keeps them for a module that carries
/// no plan.
struct LinkTimePass : PassInfoMixin<LinkTimePass> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &AM) {
    ModulePassManager Passes;
    if (Error E = choosePasses(M, AM, Passes))
      M.getContext().emitError("llvm-poset: cannot apply the plan that the "
                               "objects carry: " +
                               toString(std::move(E)));
    return Passes.run(M, AM);
  }
  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)> Map) {
    Stock.printPipeline(OS, Map);
  }
  static bool isRequired() { return true; }

  Error choosePasses(Module &M, ModuleAnalysisManager &AM,
                     ModulePassManager &Passes);
  bool needsStockPasses(const Module &M, const LinkPlan &P);

  PassBuilder *PB;
  ThinOrFullLTOPhase Phase;
  ModulePassManager Stock;
};
} // namespace

/// Only they can lower the type tests of CFI and devirtualisation, or handle a
/// profile that is given to the linker.
bool LinkTimePass::needsStockPasses(const Module &M, const LinkPlan &P) {
  if (Phase == ThinOrFullLTOPhase::ThinLTOPostLink)
    return false;
  std::string Text = join(printPasses(Stock), ",");
  // Clang passes on every profile, in case it has counts of inlined code. Those
  // cannot fit files that were not optimised.
  return StringRef(Text).contains(P.IsUnoptimized ? "PGOInstrumentationGen"
                                                  : "PGOInstrumentation") ||
         StringRef(Text).contains("SampleProfileLoader") ||
         M.getModuleFlag("Cross-DSO CFI") ||
         any_of(M.global_objects(), [](const GlobalObject &G) {
           return G.hasMetadata(LLVMContext::MD_type) ||
                  (G.getName().starts_with("llvm.") &&
                   G.getName().contains(".type."));
         });
}

Expected<ModulePassManager>
poset::buildLinkPasses(PassBuilder &PB, std::shared_ptr<const ResolvedPlan> R,
                       HostOptions Host, Module &M, ModuleAnalysisManager &AM) {
  pinInlining(M, *R, AM);
  if (Error E = setGlobalOptions(optionsOf(R->Vocab, R->Orderings.Module)))
    return E;
  ModulePassManager Passes;
  if (M.getProfileSummary(/*IsCS=*/false)) {
    Host.Profile = HostOptions::UseCounts;
    // The compiler has seen only the targets in the caller's own file.
    Passes.addPass(PGOIndirectCallPromotion(/*IsInLTO=*/true));
  }
  Expected<ModulePassManager> Tuned = buildPasses(PB, std::move(R), Host);
  if (!Tuned)
    return Tuned;
  Passes.addPass(std::move(*Tuned));
  // A compile has these in the tail that stays.
  if (Error E = PB.parsePassPipeline(Passes, "globaldce,constmerge"))
    return E;
  return Passes;
}

Error LinkTimePass::choosePasses(Module &M, ModuleAnalysisManager &AM,
                                 ModulePassManager &Passes) {
  bool IsThin = Phase == ThinOrFullLTOPhase::ThinLTOPostLink;
  Expected<CarriedPlans> Found = readLinkPlans(M);
  if (!Found)
    return Found.takeError();
  if (!Found->Agreed) {
    // The stock passes count on what the compiler has left undone.
    if (Found->AnyUnoptimized)
      Passes.addPass(PB->buildModuleSimplificationPipeline(
          OptimizationLevel::O2, ThinOrFullLTOPhase::None));
    Passes.addPass(std::move(Stock));
    return IsThin ? Error::success() : applyLinkOptions(M);
  }

  LinkPlan &P = *Found->Agreed;
  P.Host.Phase = Phase;
  auto R = std::make_shared<const ResolvedPlan>(std::move(P.Own));
  bool RunsStock = P.KeepsStockPasses || needsStockPasses(M, P);
  if (RunsStock)
    Passes.addPass(std::move(Stock));
  if (P.KeepsStockPasses) {
    Passes.addPass(PrepareCodeGenPass(R, P.Host));
    // The threads of a thin link share their options.
    return IsThin ? Error::success()
                  : setGlobalOptions(optionsOf(R->Vocab, R->Orderings.Module));
  }
  Expected<ModulePassManager> Tuned =
      IsThin ? buildPasses(*PB, R, P.Host)
             : buildLinkPasses(*PB, R, P.Host, M, AM);
  if (!Tuned)
    return Tuned.takeError();
  Passes.addPass(std::move(*Tuned));
  // A module can have only one profile of its calls.
  return IsThin || RunsStock ? Error::success()
                             : PB->parsePassPipeline(Passes, "cg-profile");
}

/// Puts the passes of \p MPM from \p First on inside a LinkTimePass.
static void enclose(PassBuilder &PB, ModulePassManager &MPM, size_t First,
                    ThinOrFullLTOPhase Phase) {
  LinkTimePass Pass{{}, &PB, Phase, ModulePassManager()};
  auto &All = PassList::of(MPM);
  for (auto &Own : drop_begin(All, First))
    PassList::of(Pass.Stock).push_back(std::move(Own));
  All.resize(First);
  MPM.addPass(std::move(Pass));
}

void poset::spliceLinkPipelines(PassBuilder &PB) {
  PB.registerFullLinkTimeOptimizationLastEPCallback(
      [&PB](ModulePassManager &MPM, OptimizationLevel) {
        // What comes before this is the host's, or another plugin's.
        std::vector<std::string> Names = printPasses(MPM);
        enclose(PB, MPM, find(Names, "CrossDSOCFIPass") - Names.begin(),
                ThinOrFullLTOPhase::FullLTOPostLink);
      });

  // A thin link has no PipelineStart. OptimizerLast gets its late half.
  auto HasStarted = std::make_shared<bool>(false);
  PB.registerPipelineStartEPCallback(
      [HasStarted](ModulePassManager &, OptimizationLevel) {
        *HasStarted = true;
      });
  PB.registerOptimizerLastEPCallback(
      [&PB, HasStarted](ModulePassManager &Late, OptimizationLevel, auto...) {
        if (!std::exchange(*HasStarted, false))
          enclose(PB, Late, 0, ThinOrFullLTOPhase::ThinLTOPostLink);
      });
}
