//===- Separate.cpp - Compile a few functions on their own ----------------===//

#include "Separate.h"

#include "llvm/IR/Constants.h"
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

/// Adds to \p Tables the variables that lead to \p Label. Returns whether only
/// \p F uses it, and them.
static bool findTables(Constant &Label, const Function &F,
                       SmallPtrSetImpl<GlobalVariable *> &Tables) {
  return all_of(Label.users(), [&](User *U) {
    if (auto *Use = dyn_cast<Instruction>(U))
      return Use->getFunction() == &F;
    if (auto *Table = dyn_cast<GlobalVariable>(U))
      return Table->getName().contains(UnitSuffix) &&
             (!Tables.insert(Table).second || findTables(*Table, F, Tables));
    return !isa<GlobalValue>(U) && findTables(*cast<Constant>(U), F, Tables);
  });
}

/// The same, for all the labels that computed gotos in \p F can go to.
static bool findTables(Function &F, SmallPtrSetImpl<GlobalVariable *> &Tables) {
  return all_of(F, [&](BasicBlock &Block) {
    return !Block.hasAddressTaken() ||
           findTables(*BlockAddress::get(&Block), F, Tables);
  });
}

bool poset::isReplaceable(Function &F) {
  SmallPtrSet<GlobalVariable *, 2> Tables;
  return !F.isDeclarationForLinker() && findTables(F, Tables);
}

void poset::makeReplaceable(Module &M) {
  for (Function &F : M)
    if (isReplaceable(F))
      F.setLinkage(GlobalValue::WeakODRLinkage);
}

Error poset::keepOnly(Module &M, const StringSet<> &Wanted) {
  M.setModuleInlineAsm("");
  SmallPtrSet<GlobalVariable *, 2> Tables;
  for (Function &F : M) {
    if (!Wanted.contains(F.getName()))
      continue;
    if (Error E = F.materialize())
      return E;
    findTables(F, Tables);
  }
  for (GlobalObject &Object : M.global_objects()) {
    if (Object.isDeclaration() || isa<GlobalIFunc>(Object))
      continue;
    Object.setComdat(nullptr);
    auto *Variable = dyn_cast<GlobalVariable>(&Object);
    if (!Variable && Wanted.contains(Object.getName())) {
      Object.setLinkage(GlobalValue::ExternalLinkage);
    } else if (Tables.contains(Variable)) {
      Variable->setLinkage(GlobalValue::InternalLinkage);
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
