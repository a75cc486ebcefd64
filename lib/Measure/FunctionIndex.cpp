//===- FunctionIndex.cpp - Number the functions ---------------------------===//

#include "Poset/Measure/FunctionIndex.h"
#include "Poset/Pipeline/CallSites.h"
#include "Poset/Pipeline/Drift.h"
#include "Poset/Pipeline/Optimize.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace poset;

/// Debug information brings stack slots that nothing uses.
static unsigned countInstructions(const Function &F) {
  return F.getInstructionCount() -
         count_if(F.getEntryBlock(), [](const Instruction &I) {
           return isa<AllocaInst>(I) && I.use_empty();
         });
}

void FunctionIndex::add(Module &M, StringRef File, bool InlinesAcrossUnits) {
  unsigned Unit = Units.size();
  StringMap<unsigned> &Own = Units.emplace_back();
  auto KeyOf = [&](const Function &F) {
    return FunctionKey{F.getName().str(),
                       F.hasLocalLinkage() ? File.str() : ""};
  };
  for (Function &F : M) {
    if (F.isDeclaration() || !F.hasName() || !json::isUTF8(F.getName()))
      continue;
    auto [It, IsNew] = ByKey.try_emplace(KeyOf(F), Functions.size());
    Own[F.getName()] = It->second;
    if (!IsNew)
      continue;
    Functions.push_back(
        {KeyOf(F),
         {},
         countInstructions(F),
         F.hasOptNone(),
         Unit,
         hashFunction(F),
         F.hasLinkOnceLinkage() || F.hasAvailableExternallyLinkage()});
    FunctionInfo &Info = Functions.back();
    Info.IsRemovable = (InlinesAcrossUnits || F.isDiscardableIfUnused()) &&
                       !F.hasAddressTaken();
    Info.InliningIsFixed = F.hasFnAttribute(Attribute::NoInline) ||
                           F.hasFnAttribute(Attribute::AlwaysInline) ||
                           F.isVarArg() || F.isInterposable();
    Info.IsLeaf = true;
    for (auto [Number, Call] : enumerate(numberedCalls(F))) {
      Info.IsLeaf = false;
      const Function &Callee = *Call->getCalledFunction();
      if (!InlinesAcrossUnits && Callee.isDeclaration())
        continue;
      Calls.push_back({It->second, unsigned(Number), KeyOf(Callee)});
      if (any_of(Call->args(),
                 [](const Use &U) { return isa<ConstantData>(U); }))
        Info.CallsWithConstants.push_back(Number);
    }
  }
}

void FunctionIndex::connectCalls() {
  for (const auto &[Caller, Number, Callee] : std::exchange(Calls, {}))
    if (auto It = ByKey.find(Callee); It != ByKey.end()) {
      Functions[It->second].Callers.push_back(Caller);
      Functions[Caller].CallNumbers.push_back(Number);
      Functions[Caller].Callees.push_back(It->second);
    }
  for (FunctionInfo &F : Functions) {
    sort(F.Callers);
    F.Callers.erase(unique(F.Callers), F.Callers.end());
  }
}

void FunctionIndex::carryKeys(Module &M, size_t Unit) const {
  for (const auto &Defined : Units[Unit])
    carryKey(*M.getFunction(Defined.first()), Functions[Defined.second].Key);
}

std::vector<Part> FunctionIndex::listParts(Module &M) const {
  DenseMap<const Function *, unsigned> InTable;
  for (const Function &F : M)
    if (auto It = ByKey.find(carriedKey(F).value_or(FunctionKey()));
        It != ByKey.end() && !F.isDeclarationForLinker())
      InTable[&F] = It->second;
  std::vector<Part> Parts;
  for (Function &F : M) {
    if (!InTable.count(&F))
      continue;
    Part &Own = Parts.emplace_back(Part{InTable.lookup(&F)});
    Own.Symbol = F.getName();
    for (const CallBase *Call : numberedCalls(F))
      if (auto It = InTable.find(Call->getCalledFunction());
          It != InTable.end())
        Own.Calls.push_back(It->second);
      else if (auto Other =
                   ByKey.find({Call->getCalledFunction()->getName().str(), ""});
               Other != ByKey.end())
        Own.Calls.push_back(Other->second);
    sort(Own.Calls);
  }
  return Parts;
}
