//===- Separate.cpp - Compile a few functions on their own ----------------===//

#include "Separate.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/IPO/FunctionImport.h"

using namespace llvm;
using namespace poset;

static constexpr StringLiteral UnitSuffix = ".poset.";

void poset::makeLinkable(Module &M, size_t UnitIndex) {
  for (GlobalValue &GV : M.global_values()) {
    if (GV.hasLocalLinkage()) {
      GV.setName(GV.getName().str() + UnitSuffix + Twine(UnitIndex));
      GV.setLinkage(GlobalValue::ExternalLinkage);
      GV.setVisibility(GlobalValue::HiddenVisibility);
    } else if (GV.hasLinkOnceLinkage()) {
      GV.setLinkage(GlobalValue::getWeakLinkage(GV.hasLinkOnceODRLinkage()));
    }
  }
}

FunctionKey poset::originalKey(StringRef Symbol, const Program &P) {
  auto [Name, Number] = Symbol.rsplit(UnitSuffix);
  if (size_t Index = 0; to_integer(Number, Index, 10) && Index < P.Units.size())
    return {Name.str(), P.Units[Index].File};
  return {Symbol.str(), ""};
}

void poset::makeReplaceable(Module &M, std::vector<std::string> &Names) {
  for (Function &F : M) {
    if (F.isDeclarationForLinker())
      continue;
    // A computed goto's table would still lead into the old body.
    if (any_of(F, std::mem_fn(&BasicBlock::hasAddressTaken)))
      continue;
    F.setLinkage(GlobalValue::WeakODRLinkage);
    Names.push_back(F.getName().str());
  }
}

Error poset::keepOnly(Module &M, StringSet<> &Wanted) {
  M.setModuleInlineAsm("");
  for (GlobalObject &Object : M.global_objects()) {
    if (Object.isDeclaration() || isa<GlobalIFunc>(Object))
      continue;
    Object.setComdat(nullptr);
    auto *Variable = dyn_cast<GlobalVariable>(&Object);
    if (!Variable && Wanted.erase(Object.getName())) {
      Object.setLinkage(GlobalValue::ExternalLinkage);
    } else if (Variable && Variable->isConstant() &&
               !Variable->isInterposable()) {
      // Loads from it must still fold.
      Variable->setLinkage(GlobalValue::AvailableExternallyLinkage);
    } else {
      bool IsLocal = Object.isDSOLocal();
      convertToDeclaration(Object);
      Object.setDSOLocal(IsLocal);
    }
  }
  if (Error E = M.materializeAll())
    return E;
  for (GlobalAlias &Alias : make_early_inc_range(M.aliases()))
    if (!convertToDeclaration(Alias))
      Alias.eraseFromParent();
  for (GlobalVariable &Variable : make_early_inc_range(M.globals()))
    if (Variable.getName().starts_with("llvm."))
      Variable.eraseFromParent();
  return Error::success();
}
