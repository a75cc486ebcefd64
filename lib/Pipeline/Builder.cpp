//===- Builder.cpp - From a plan to a pass manager ------------------------===//

#include "Builder.h"
#include "ApplyRules.h"
#include "Poset/Order/Difference.h"
#include "Poset/Pipeline/GlobalOptions.h"
#include "Poset/Pipeline/Holds.h"
#include "SecondVersions.h"
#include "Settings.h"
#include "SlotBuilder.h"
#include "StockInlining.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/GlobalsModRef.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/IPO/Inliner.h"

#define GET_COMPAT_PASSES
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

namespace {

/// Runs one stretch of each function's own ordering. An override is built when
/// its function turns up, so a file does not pay for those of other files.
class DispatchPass : public PassInfoMixin<DispatchPass> {
public:
  DispatchPass(SlotBuilder Slots, std::shared_ptr<const ResolvedPlan> R,
               size_t StretchIndex, FunctionPassManager Shared,
               std::vector<Slot> Stock)
      : Slots(Slots), R(std::move(R)), StretchIndex(StretchIndex),
        Shared(std::move(Shared)), Stock(std::move(Stock)) {}

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &AM) {
    const Point &X = R->pointFor(F);
    bool KeepsStock = R->keepsStockPasses(F);
    if (&X == &R->Orderings.Module && !KeepsStock)
      return Shared.run(F, AM);
    // Some options are read when a pass is made. The threads of a thin link
    // share them.
    FunctionOptions Options;
    if (!Slots.host().isThinLink())
      Options = {R->Vocab, X, R->Orderings.Module};
    Options.enter();
    FunctionPassManager Own;
    std::vector<const Slot *> Passes;
    if (KeepsStock)
      append_range(Passes, make_pointer_range(Stock));
    else
      Passes = layOut(R->Vocab, X)[StretchIndex].FunctionSlots;
    if (Error E = Slots.add(Own, Passes, X))
      F.getContext().emitError(toString(std::move(E)));
    PreservedAnalyses Preserved = Own.run(F, AM);
    Options.leave();
    return Preserved;
  }

  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)> Map) {
    Shared.printPipeline(OS, Map);
  }
  /// The passes inside decide for themselves whether to skip a function.
  static bool isRequired() { return true; }

private:
  SlotBuilder Slots;
  std::shared_ptr<const ResolvedPlan> R;
  size_t StretchIndex;
  FunctionPassManager Shared;
  /// For the functions that are held to clang's own passes.
  std::vector<Slot> Stock;
};

class PipelineBuilder {
public:
  PipelineBuilder(PassBuilder &PB, std::shared_ptr<const ResolvedPlan> ThePlan,
                  HostOptions Host, Module *M);

  Expected<ModulePassManager> build();

private:
  Expected<FunctionPassManager> buildFunctionPasses(size_t Index);
  Error addFunctionPasses(ModulePassManager &MPM, size_t Index);
  /// Adds the passes up to the end of inlining, or else all of them.
  Error addPasses(ModulePassManager &MPM, bool HasSettings);
  Error addLateHalf(ModulePassManager &MPM);
  void addLateSettings(ModulePassManager &MPM) const {
    MPM.addPass(AddSecondVersionsPass(R));
    MPM.addPass(SetLateAttributesPass(R));
  }
  /// Builds the walk that starts at stretch \p Index, and moves that to its
  /// last stretch.
  Expected<ModuleInlinerWrapperPass> buildWalk(size_t &Index);

  PassBuilder &PB;
  std::shared_ptr<const ResolvedPlan> R;
  HostOptions Host;
  SlotBuilder Slots;
  std::vector<Stretch> Stretches;
  /// For each stretch, whether any override or rule has a pass in it.
  std::vector<bool> UsedByOverride;
  /// Null unless some function of the module is held.
  Module *WithHolds;
  /// For each stretch, the function passes that clang's pipeline has there.
  std::vector<std::vector<Slot>> StockSlots;
};

} // namespace

/// \p R without the slots that are not its to choose in \p Host.
static std::shared_ptr<const ResolvedPlan>
confine(std::shared_ptr<const ResolvedPlan> R, const HostOptions &Host) {
  if (!Host.Profile && !Host.isThin() && !Host.isThinLink())
    return R;
  auto Part = std::make_shared<ResolvedPlan>(*R);
  auto IsOutside = [&, Span = Host.span(R->Vocab)](SlotIndex S) {
    // The late half would not drop imported functions without it.
    if (Host.isThinLink() && R->Vocab.Slots[S].Pass == "always-inline")
      return false;
    return S < Span.first || S >= Span.second;
  };
  erase_if(Part->Orderings.Module.Slots, IsOutside);
  for (auto &[Key, X] : Part->Orderings.Functions)
    erase_if(X.Slots, IsOutside);
  return Part;
}

/// Shares out the function passes of \p Stock among the stretches of \p Own, by
/// the longest run of module and CGSCC passes that the two have in common.
static std::vector<std::vector<Slot>> alignStretches(ArrayRef<Stretch> Stock,
                                                     ArrayRef<Stretch> Own) {
  auto Match = [&](size_t I, size_t J) {
    return Stock[I].Skeleton->Pass == Own[J].Skeleton->Pass;
  };
  size_t LastStock = Stock.size() - 1, LastOwn = Own.size() - 1;
  std::vector<std::vector<unsigned>> Common(Stock.size(),
                                            std::vector<unsigned>(Own.size()));
  for (size_t I = LastStock; I--;)
    for (size_t J = LastOwn; J--;)
      Common[I][J] = Match(I, J) ? Common[I + 1][J + 1] + 1
                                 : std::max(Common[I + 1][J], Common[I][J + 1]);

  std::vector<std::vector<Slot>> Slots(Own.size());
  for (size_t I = 0, J = 0; I != Stock.size(); ++I) {
    while (I != LastStock && J != LastOwn && !Match(I, J) &&
           Common[I][J + 1] > Common[I + 1][J])
      ++J;
    append_range(Slots[I == LastStock ? LastOwn : J],
                 make_pointee_range(Stock[I].FunctionSlots));
    J += I != LastStock && J != LastOwn && Match(I, J);
  }
  return Slots;
}

static bool restrictsAny(const ResolvedPlan &R, const Module &M) {
  bool HasSettings = !R.Vocab.settings(R.Orderings.Module).empty();
  return any_of(M, [&](const Function &F) {
    return holdsOf(F) || (HasSettings && &R.pointFor(F) != &R.overrideFor(F));
  });
}

PipelineBuilder::PipelineBuilder(PassBuilder &PB,
                                 std::shared_ptr<const ResolvedPlan> ThePlan,
                                 HostOptions Host, Module *M)
    : PB(PB), R(std::move(ThePlan)), Host(Host), Slots(PB, *R, Host),
      Stretches(layOut(R->Vocab, R->Orderings.Module)),
      UsedByOverride(Stretches.size()),
      WithHolds(M && restrictsAny(*R, *M) ? M : nullptr),
      StockSlots(Stretches.size()) {
  if (WithHolds) {
    auto Stock =
        confine(std::make_shared<ResolvedPlan>(stockPlan(R->Level)), Host);
    StockSlots = alignStretches(layOut(Stock->Vocab, Stock->Orderings.Module),
                                Stretches);
  }
  auto Use = [&](const Point &X) {
    for (auto [Index, Part] : enumerate(layOut(R->Vocab, X)))
      if (!Part.FunctionSlots.empty())
        UsedByOverride[Index] = true;
  };
  for_each(make_second_range(R->Orderings.Functions), Use);
  if (R->Rules.empty())
    return;
  Point Fullest = R->Orderings.Module;
  for (const Rule &Each : R->Rules)
    for (const Atom &Fact : Each.Effect.Atoms)
      if (Fact.Is != Atom::Value && !is_contained(Fullest.Slots, Fact.A))
        insertInPlace(Fullest.Slots, Fact.A);
  Use(Fullest);
}

Expected<FunctionPassManager>
PipelineBuilder::buildFunctionPasses(size_t Index) {
  FunctionPassManager FPM;
  if (Error E =
          Slots.add(FPM, Stretches[Index].FunctionSlots, R->Orderings.Module))
    return E;
  if ((R->Orderings.Functions.empty() && R->Rules.empty() && !WithHolds) ||
      (FPM.isEmpty() && !UsedByOverride[Index] && StockSlots[Index].empty()))
    return FPM;
  FunctionPassManager Dispatch;
  Dispatch.addPass(
      DispatchPass(Slots, R, Index, std::move(FPM), StockSlots[Index]));
  return Dispatch;
}

Expected<ModuleInlinerWrapperPass> PipelineBuilder::buildWalk(size_t &Index) {
  constexpr unsigned MaxDevirtIterations = 4;
  InlineParams Params = inlineParams(*R);
  if (Host.Profile)
    Params.EnableDeferral = true;
  ModuleInlinerWrapperPass Walk(
      Params, /*MandatoryFirst=*/false,
      InlineContext{Host.Phase, InlinePass::CGSCCInliner},
      InliningAdvisorMode::Default, MaxDevirtIterations);
  Walk.addModulePass(RequireAnalysisPass<GlobalsAA, Module>());
  Walk.addModulePass(
      createModuleToFunctionPassAdaptor(InvalidateAnalysisPass<AAManager>()));
  Walk.addModulePass(RequireAnalysisPass<ProfileSummaryAnalysis, Module>());
  // Left in place, the mark below would make later walks skip every function.
  Walk.addLateModulePass(createModuleToFunctionPassAdaptor(
      InvalidateAnalysisPass<ShouldNotRunFunctionPassesAnalysis>()));

  // The wrapper starts with an inliner of its own, which is a slot here.
  CGSCCPassManager &CGPM = Walk.getPM() = CGSCCPassManager();
  for (;; ++Index) {
    const Slot &S = *Stretches[Index].Skeleton;
    bool IsLast = !Stretches[Index + 1].InWalk;
    if (IsLast && S.Pass == "coro-split" && !compat::HasOldInliner)
      CGPM.addPass(createCGSCCToFunctionPassAdaptor(
          RequireAnalysisPass<ShouldNotRunFunctionPassesAnalysis, Function>()));
    if (Error E = Slots.add(CGPM, S))
      return E;
    if (IsLast)
      return Walk;
    Expected<FunctionPassManager> FPM = buildFunctionPasses(Index + 1);
    if (!FPM)
      return FPM.takeError();
    bool NoRerun = !compat::HasOldInliner || !Stretches[Index + 2].InWalk;
    if (!FPM->isEmpty())
      CGPM.addPass(createCGSCCToFunctionPassAdaptor(
          std::move(*FPM), /*EagerlyInvalidate=*/true, NoRerun));
  }
}

Error PipelineBuilder::addFunctionPasses(ModulePassManager &MPM, size_t Index) {
  Expected<FunctionPassManager> FPM = buildFunctionPasses(Index);
  if (FPM && !FPM->isEmpty())
    MPM.addPass(createModuleToFunctionPassAdaptor(std::move(*FPM),
                                                  /*EagerlyInvalidate=*/true));
  return FPM.takeError();
}

static bool endsInlining(const Stretch &Part) {
  return Part.Skeleton && Part.Skeleton->Pass == "ep-optimizer-early";
}

Error PipelineBuilder::addPasses(ModulePassManager &MPM, bool HasSettings) {
  if (!Host.Profile && !Host.isThinLink())
    if (Error E = PB.parsePassPipeline(MPM, "inferattrs,coro-early"))
      return E;
  if (compat::HasEarlyCHR && WithHolds)
    MPM.addPass(RequireAnalysisPass<ProfileSummaryAnalysis, Module>());

  for (size_t Index = 0;; ++Index) {
    if (Error E = addFunctionPasses(MPM, Index))
      return E;
    const Slot *S = Stretches[Index].Skeleton;
    if (!S)
      return Error::success();
    if (S->Nest == Nesting::CGSCC) {
      Expected<ModuleInlinerWrapperPass> Walk = buildWalk(Index);
      if (!Walk)
        return Walk.takeError();
      MPM.addPass(std::move(*Walk));
      continue;
    }
    if (Error E = Slots.add(MPM, *S))
      return E;
    if (!endsInlining(Stretches[Index]))
      continue;
    if (WithHolds)
      MPM.addPass(HoldHostsPass(*WithHolds));
    if (R->Chosen)
      MPM.addPass(ApplyRulesPass(R));
    if (R->AtMidpoint)
      MPM.addPass(VisitPass{{}, R->AtMidpoint});
    if (R->Runs == Half::Early)
      return Error::success();
    if (HasSettings && !Host.isPreLink())
      addLateSettings(MPM);
  }
}

Error PipelineBuilder::addLateHalf(ModulePassManager &MPM) {
  if (Error E = PB.parsePassPipeline(
          MPM, "require<globals-aa>,require<profile-summary>"))
    return E;
  addLateSettings(MPM);
  for (size_t Index = find_if(Stretches, endsInlining) - Stretches.begin() + 1;
       Index != Stretches.size(); ++Index)
    if (Error E = addFunctionPasses(MPM, Index))
      return E;
  return Error::success();
}

Expected<ModulePassManager> PipelineBuilder::build() {
  ModulePassManager MPM;
  bool HasSettings = (WithHolds && !R->isStock()) ||
                     !R->Orderings.Functions.empty() || !R->Rules.empty() ||
                     R->Runs == Half::Late ||
                     !R->Vocab.settings(R->Orderings.Module).empty();
  if (HasSettings)
    MPM.addPass(SetAttributesPass(R, Host));
  if (Error E = R->Runs == Half::Late ? addLateHalf(MPM)
                                      : addPasses(MPM, HasSettings))
    return E;
  if (HasSettings && R->Runs != Half::Early)
    MPM.addPass(PrepareCodeGenPass(R, Host));
  return MPM;
}

Expected<ModulePassManager>
poset::buildPasses(PassBuilder &PB, std::shared_ptr<const ResolvedPlan> R,
                   HostOptions Host, Module *M) {
  bool LeavesAllToLink = Host.isPreLink() && R->Orderings.Module.Slots.empty();
  if (M && !LeavesAllToLink)
    if (std::optional<ResolvedPlan> Held = R->restrictSkeleton(*M))
      R = std::make_shared<const ResolvedPlan>(std::move(*Held));
  return PipelineBuilder(PB, confine(std::move(R), Host), Host, M).build();
}
