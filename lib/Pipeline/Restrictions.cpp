//===- Restrictions.cpp - What a plan may do to each function -------------===//

#include "ApplyRules.h"
#include "Poset/Order/Difference.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/Holds.h"
#include "Poset/Pipeline/ResolvedPlan.h"
#include "llvm/IR/Module.h"

#define GET_COMPAT_PASSES
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

namespace {

/// Beside the holds, what else decides the settings that a function may get.
enum Restriction : uint16_t { InArmState = 1 << 8, OnCortexM3 = 1 << 9 };

} // namespace

static unsigned restrictionsOf(const Function &F) {
  unsigned Kinds = holdsOf(F) | (F.hasOptNone() ? hold::Placed : 0);
  StringRef Features = F.getFnAttribute("target-features").getValueAsString(),
            CPU = F.getFnAttribute("target-cpu").getValueAsString();
  if (Features.contains("-thumb-mode") ||
      (!Features.contains("+thumb-mode") &&
       compat::tripleOf(*F.getParent()).isARM()))
    Kinds |= InArmState;
  if (CPU == "cortex-m3" || CPU == "sc300")
    Kinds |= OnCortexM3;
  return Kinds;
}

static bool forbids(unsigned Kinds, const ParameterInfo &Info) {
  using Targets = ParameterInfo::TargetSet;
  unsigned Risks = risk::Retired;
  if (Kinds & hold::ConstantTime)
    Risks |= risk::Branches;
  if (Kinds & hold::Recursive)
    Risks |= risk::Stack;
  if (Kinds & hold::AlignedLoops)
    Risks |= risk::Unaligns;
  return (Kinds & hold::Placed) || (Info.Risks & Risks) ||
         (is_contained({Targets::AnyButArmState, Targets::Thumb},
                       Info.Targets) &&
          (Kinds & InArmState)) ||
         (Info.Targets == Targets::ThumbButM3 &&
          (Kinds & (InArmState | OnCortexM3)));
}

const Point &ResolvedPlan::pointFor(const Function &F) const {
  const Point *ByRule =
      Chosen ? Chosen->ByFunction.lookup(F.getName()) : nullptr;
  const Point &X = ByRule ? *ByRule : overrideFor(F);
  unsigned Kinds = restrictionsOf(F);
  auto [It, IsNew] = Restricted.ByKind.try_emplace({&X, Kinds});
  std::optional<Point> &Own = It->second;
  for (size_t I = 0; IsNew && I != X.Values.size(); ++I)
    if (X.Values[I] && forbids(Kinds, infoOf(Vocab.Parameters[I])))
      (Own ? *Own : Own.emplace(X)).Values[I] = 0;
  return Own ? *Own : X;
}

static bool isHeldToStock(const Function &F) {
  return holdsOf(F) & (hold::Placed | hold::ConstantTime);
}

bool ResolvedPlan::keepsStockPasses(const Function &F) const {
  if (isHeldToStock(F))
    return true;
  if (!(holdsOf(F) & hold::Recursive))
    return false;

  auto Risky = [](const Vocabulary &Words, const Point &X) {
    std::vector<StringRef> Passes;
    for (SlotIndex Index : X.Slots)
      if (risksOf(Words.Slots[Index].Pass) & risk::Stack)
        Passes.emplace_back(Words.Slots[Index].Pass);
    return Passes;
  };
  static const Vocabulary Stock = stockVocabulary(OptimizationLevel::O2);
  return Risky(Vocab, pointFor(F)) != Risky(Stock, Stock.reference());
}

/// Whether \p S tells one function about the values of another. With more of
/// such facts, a mask may become a branch. With fewer, a routine in RAM may
/// keep a call that clang folds away.
static bool spreadsFacts(const Slot &S) {
  unsigned Risks = risksOf(S.Pass);
  return S.isSkeleton() && (Risks & risk::Branches) && !(Risks & risk::Guarded);
}

std::optional<ResolvedPlan>
ResolvedPlan::restrictSkeleton(const Module &M) const {
  if (none_of(M, isHeldToStock))
    return std::nullopt;

  auto TakeBackEdits = [&](Ordering &Slots) {
    erase_if(Slots,
             [&](SlotIndex Index) { return spreadsFacts(Vocab.Slots[Index]); });
    for (auto [Index, S] : enumerate(Vocab.Slots))
      if (!S.Optional && spreadsFacts(S))
        insertInPlace(Slots, Index);
  };
  Ordering Skeleton = Orderings.Module.Slots;
  erase_if(Skeleton,
           [&](SlotIndex Index) { return !Vocab.Slots[Index].isSkeleton(); });
  Ordering Allowed = Skeleton;
  TakeBackEdits(Allowed);
  if (Allowed == Skeleton)
    return std::nullopt;

  ResolvedPlan Held = *this;
  TakeBackEdits(Held.Orderings.Module.Slots);
  for (Point &X : make_second_range(Held.Orderings.Functions))
    TakeBackEdits(X.Slots);
  return Held;
}

std::vector<std::string> ResolvedPlan::optionsFor(const Module &M) const {
  // A module's option cannot be taken back in a single function. So if any
  // function must not get an option, no function does. The options for inlining
  // have a guard of their own.
  unsigned Kinds = 0;
  for (const Function &F : M)
    Kinds |= holdsOf(F) & (hold::AlignedLoops | hold::ConstantTime);
  Point X = Orderings.Module;
  for (auto [P, Number] : zip(Vocab.Parameters, X.Values))
    if (const ParameterInfo &Info = infoOf(P);
        Info.Site == ParameterInfo::SiteKind::Module &&
        forbids(Info.Risks & risk::Guarded ? Kinds & hold::AlignedLoops : Kinds,
                Info))
      Number = 0;
  return optionsOf(Vocab, X);
}

/// Whether \p X has a setting that passes \p Test.
static bool setsAny(const Vocabulary &Vocab, const Point &X,
                    function_ref<bool(const ParameterInfo &)> Test) {
  return any_of(zip(Vocab.Parameters, X.Values), [&](const auto &Setting) {
    return std::get<1>(Setting) && Test(infoOf(std::get<0>(Setting)));
  });
}

static std::string stockText(OptimizationLevel Level) {
  Vocabulary Stock = stockVocabulary(Level);
  return pipelineText(Stock, Stock.reference());
}

bool ResolvedPlan::isStock() const {
  return Orderings.Functions.empty() && Rules.empty() &&
         Vocab.settings(Orderings.Module).empty() &&
         pipelineText(Vocab, Orderings.Module) == stockText(Level);
}

static bool affectsInliningInFile(const ParameterInfo &Info) {
  return Info.precedesInlining() && Info.Means != Mechanism::LinkPasses;
}

bool ResolvedPlan::inlinesAsStock() const {
  constexpr StringLiteral Midpoint = "ep-optimizer-early";
  auto EarlySlots = [&](const Point &X) {
    return ArrayRef(X.Slots).take_until(
        [&](SlotIndex Index) { return Vocab.Slots[Index].Pass == Midpoint; });
  };
  std::string Own = pipelineText(Vocab, Orderings.Module),
              Stock = stockText(Level);
  size_t Length = Stock.find(Midpoint) + Midpoint.size();
  return !Own.compare(0, Length, Stock, 0, Length) &&
         count_if(Orderings.Module.Slots,
                  [&](SlotIndex Index) {
                    return Vocab.Slots[Index].Pass == "inline";
                  }) == 1 &&
         all_of(make_second_range(Orderings.Functions),
                [&, Shared = EarlySlots(Orderings.Module)](const Point &X) {
                  return EarlySlots(X) == Shared &&
                         !setsAny(Vocab, X, affectsInliningInFile);
                }) &&
         !setsAny(Vocab, Orderings.Module, affectsInliningInFile);
}

bool ResolvedPlan::steersInlining(const Point &X) const {
  return setsAny(Vocab, X, std::mem_fn(&ParameterInfo::steersInlining));
}

bool ResolvedPlan::steersAllInlining() const {
  return steersInlining(Orderings.Module) ||
         any_of(Orderings.Module.Slots, [&](SlotIndex Index) {
           const Slot &S = Vocab.Slots[Index];
           return S.Optional && S.Pass == "inline";
         });
}
