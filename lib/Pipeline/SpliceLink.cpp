//===- SpliceLink.cpp - Replace the linker's passes -----------------------===//

#include "Builder.h"
#include "LinkPlan.h"
#include "PassList.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/GlobalOptions.h"
#include "Poset/Pipeline/Holds.h"
#include "Poset/Pipeline/Splice.h"
#include "Settings.h"
#include "StockInlining.h"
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
    if (Error E = tune(M, AM))
      M.getContext().emitError("llvm-poset: cannot apply the plan that the "
                               "objects carry: " +
                               toString(std::move(E)));
    return PreservedAnalyses::none();
  }
  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)> Map) {
    Stock.printPipeline(OS, Map);
  }
  static bool isRequired() { return true; }

  Error tune(Module &M, ModuleAnalysisManager &AM);
  Error follow(LinkPlan P, Module &M, ModuleAnalysisManager &AM);
  Error keepStockPasses(std::shared_ptr<const ResolvedPlan> R,
                        const HostOptions &Host, Module &M,
                        ModuleAnalysisManager &AM);
  bool needsStockPasses(const Module &M, const LinkPlan &P);
  ModulePassManager takeProfilePasses();

  PassBuilder *PB;
  ThinOrFullLTOPhase Phase;
  ModulePassManager Stock;
  /// In a thin link, it has seen the module before the stock inliner did.
  std::shared_ptr<std::optional<HoldHostsPass>> Hosts;
  Hooks Told;
};

/// Takes note of a module for a LinkTimePass that comes later.
struct NoteCallsPass : PassInfoMixin<NoteCallsPass> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    Hosts->emplace(M);
    return PreservedAnalyses::all();
  }

  std::shared_ptr<std::optional<HoldHostsPass>> Hosts;
};
} // namespace

/// Whether \p M has something that only the linker's own passes lower: the type
/// tests of CFI and devirtualisation.
static bool needsLowering(const Module &M) {
  auto IsPending = [](const GlobalObject &G) {
    StringRef Name = G.getName();

    return G.hasMetadata(LLVMContext::MD_type) ||
           (Name.starts_with("llvm.") &&
            (Name.contains(".type.") || Name.contains(".icall.")));
  };
  return M.getModuleFlag("Cross-DSO CFI") ||
         any_of(M.named_metadata(),
                [](const NamedMDNode &Node) {
                  return Node.getName().starts_with("cfi.");
                }) ||
         any_of(M.global_objects(), IsPending);
}

/// A jump table of CFI is declared as void(), and no stock pass follows the one
/// that makes it. LLVM 16 would inline it, or drop the arguments of its calls.
static void protectJumpTables(Module &M) {
  for (Function &F : M)
    if (F.getName().starts_with(".cfi.jumptable")) {
      F.addFnAttr(Attribute::NoInline);
      F.addFnAttr("thunk");
    }
}

/// Whether a full link must run its own passes before the plan's.
bool LinkTimePass::needsStockPasses(const Module &M, const LinkPlan &P) {
  // Clang passes on every profile, in case it has counts of inlined code. Those
  // cannot fit files that were not optimised.
  auto Instruments = [&](StringRef Pass) {
    return Pass.contains(P.IsUnoptimized ? "PGOInstrumentationGen"
                                         : "PGOInstrumentation") ||
           Pass.contains("SampleProfileLoader") || Pass.contains("MemProf");
  };
  return needsLowering(M) || any_of(printPasses(Stock), Instruments);
}

/// The late half of a thin link begins with the passes that collect or apply a
/// context-sensitive profile.
ModulePassManager LinkTimePass::takeProfilePasses() {
  std::vector<std::string> Names = printPasses(Stock);
  auto Last = find_if(reverse(Names), [](StringRef Pass) {
    return Pass.contains("PGOInstrumentation") || Pass.contains("InstrProf");
  });
  ModulePassManager Taken;
  for (auto &Pass :
       MutableArrayRef(PassList::of(Stock)).take_front(Names.rend() - Last))
    PassList::of(Taken).push_back(std::move(Pass));
  return Taken;
}

Expected<ModulePassManager>
poset::buildLinkPasses(PassBuilder &PB, std::shared_ptr<const ResolvedPlan> R,
                       HostOptions Host, Module &M, ModuleAnalysisManager &AM) {
  markRecursion(M);
  pinInlining(M, *R, Host, AM);
  if (Error E = setGlobalOptions(R->optionsFor(M)))
    return E;
  ModulePassManager Passes;
  if (M.getProfileSummary(/*IsCS=*/false)) {
    Host.Profile = HostOptions::UseCounts;
    // The compiler has seen only the targets in the caller's own file.
    Passes.addPass(PGOIndirectCallPromotion(/*IsInLTO=*/true));
  }
  Expected<ModulePassManager> Tuned = buildPasses(PB, std::move(R), Host, &M);
  if (!Tuned)
    return Tuned;
  Passes.addPass(std::move(*Tuned));
  // A compile has these in the tail that stays.
  if (Error E = PB.parsePassPipeline(Passes, "globaldce,constmerge"))
    return E;
  return Passes;
}

/// The plan then steers the code generator and, if tries have made it,
/// inlining.
Error LinkTimePass::keepStockPasses(std::shared_ptr<const ResolvedPlan> R,
                                    const HostOptions &Host, Module &M,
                                    ModuleAnalysisManager &AM) {
  ModulePassManager Passes;
  if (R->Tries && !R->inlinesAsStock()) {
    pinInlining(M, *R, Host, AM);
    Passes.addPass(SetAttributesPass(R, Host));
  }
  Passes.addPass(std::move(Stock));
  Passes.addPass(
      std::exchange(*Hosts, std::nullopt).value_or(HoldHostsPass(M)));
  if (R->AtMidpoint)
    Passes.addPass(VisitPass{{}, R->AtMidpoint});
  if (R->Tries)
    Passes.addPass(SetLateAttributesPass(R));
  Passes.addPass(PrepareCodeGenPass(R, Host));
  // The threads of a thin link share their options.
  if (!Host.isThinLink())
    if (Error E = setGlobalOptions(R->optionsFor(M)))
      return E;
  Passes.run(M, AM);
  return Error::success();
}

Error LinkTimePass::follow(LinkPlan P, Module &M, ModuleAnalysisManager &AM) {
  bool IsThin = P.Host.isThinLink();
  auto R = std::make_shared<const ResolvedPlan>(std::move(P.Own));
  if (P.KeepsStockPasses &&
      valueOf(Mechanism::LinkPasses, R->Vocab, R->Orderings.Module) == "stock")
    return keepStockPasses(R, P.Host, M, AM);

  ModulePassManager Passes;
  bool RunsStock = !IsThin && needsStockPasses(M, P);
  Passes.addPass(RunsStock ? std::move(Stock)
                 : IsThin  ? takeProfilePasses()
                           : ModulePassManager());
  if (RunsStock)
    Passes.addPass(VisitPass{{}, protectJumpTables});
  if (IsThin || RunsStock)
    Passes.addPass(
        std::exchange(*Hosts, std::nullopt).value_or(HoldHostsPass(M)));
  Expected<ModulePassManager> Tuned =
      IsThin ? buildPasses(*PB, R, P.Host, &M)
             : buildLinkPasses(*PB, R, P.Host, M, AM);
  if (!Tuned)
    return Tuned.takeError();
  Passes.addPass(std::move(*Tuned));
  if (!RunsStock)
    for (auto &Pass : PassList::of(Stock))
      if (Pass && Pass->name() == "AllocTokenPass")
        PassList::of(Passes).push_back(std::move(Pass));
  // A module can have only one profile of its calls.
  if (!IsThin && !RunsStock)
    if (Error E = PB->parsePassPipeline(Passes, "cg-profile"))
      return E;
  Passes.run(M, AM);
  return Error::success();
}

Error LinkTimePass::tune(Module &M, ModuleAnalysisManager &AM) {
  Expected<CarriedPlans> Found = readLinkPlans(M);
  if (!Found)
    return Found.takeError();
  if (!Found->Agreed) {
    if (Found->AnyTries)
      Told.Warn(M, "tries cannot work in a link whose files have different "
                   "models, levels or tries");
    ModulePassManager Passes;
    // The stock passes count on what the compiler has left undone.
    if (Found->AnyUnoptimized)
      Passes.addPass(PB->buildModuleSimplificationPipeline(
          OptimizationLevel::O2, ThinOrFullLTOPhase::None));
    Passes.addPass(std::move(Stock));
    if (Phase == ThinOrFullLTOPhase::FullLTOPostLink)
      if (Error E = applyLinkOptions(M))
        return E;
    Passes.run(M, AM);
    return Error::success();
  }

  LinkPlan &P = *Found->Agreed;
  P.Host.Phase = Phase;
  auto Rehearse = [&](ResolvedPlan Candidate) {
    LinkPlan Other = P;
    Other.Own = std::move(Candidate);
    return follow(std::move(Other), M, AM);
  };
  if (P.Tries && !P.Host.isThinLink()) {
    markRecursion(M);
    Told.Improve({M, AM, P.Host, compat::machineOf(*PB), Rehearse}, P.Tries,
                 P.Own);
  }
  return follow(std::move(P), M, AM);
}

/// Puts the passes of \p MPM from \p First on inside a LinkTimePass.
static void enclose(PassBuilder &PB, ModulePassManager &MPM, size_t First,
                    ThinOrFullLTOPhase Phase,
                    std::shared_ptr<std::optional<HoldHostsPass>> Hosts,
                    Hooks Told) {
  LinkTimePass Pass{
      {}, &PB, Phase, ModulePassManager(), std::move(Hosts), std::move(Told)};
  auto &All = PassList::of(MPM);
  for (auto &Own : drop_begin(All, First))
    PassList::of(Pass.Stock).push_back(std::move(Own));
  All.resize(First);
  MPM.addPass(std::move(Pass));
}

void poset::spliceLinkPipelines(PassBuilder &PB, const Hooks &Told) {
  auto Hosts = std::make_shared<std::optional<HoldHostsPass>>();
  PB.registerFullLinkTimeOptimizationLastEPCallback(
      [&PB, Hosts, Told](ModulePassManager &MPM, OptimizationLevel) {
        // What comes before this is the host's, or another plugin's.
        std::vector<std::string> Names = printPasses(MPM);
        enclose(PB, MPM, find(Names, "CrossDSOCFIPass") - Names.begin(),
                ThinOrFullLTOPhase::FullLTOPostLink, Hosts, Told);
      });

  // A thin link has no PipelineStart. OptimizerLast gets its late half.
  auto HasStarted = std::make_shared<bool>(false),
       IsCompiling = std::make_shared<bool>(false);
  PB.registerPipelineStartEPCallback(
      [HasStarted, IsCompiling](ModulePassManager &, OptimizationLevel) {
        *HasStarted = *IsCompiling = true;
      });
  PB.registerPipelineEarlySimplificationEPCallback(
      [IsCompiling, Hosts](ModulePassManager &MPM, OptimizationLevel, auto...) {
        if (!*IsCompiling)
          MPM.addPass(NoteCallsPass{{}, Hosts});
      });
  PB.registerOptimizerLastEPCallback([&PB, HasStarted, Hosts,
                                      Told](ModulePassManager &Late,
                                            OptimizationLevel, auto...) {
    if (!std::exchange(*HasStarted, false))
      enclose(PB, Late, 0, ThinOrFullLTOPhase::ThinLTOPostLink, Hosts, Told);
  });
}
