//===- Separate.cpp - Compile a few functions on their own ----------------===//

#include "Separate.h"
#include "llvm/ADT/StringExtras.h"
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

std::pair<StringRef, std::optional<size_t>>
poset::splitLinkable(StringRef Symbol) {
  auto [Name, Number] = Symbol.rsplit(UnitSuffix);
  if (size_t Index = 0; to_integer(Number, Index, 10))
    return {Name, Index};
  return {Symbol, std::nullopt};
}

/// Adds to \p Tables the variables that lead to \p Label. Returns whether only
/// \p F uses it, and them.
static bool findTables(Constant &Label, const Function &F,
                       SmallPtrSetImpl<GlobalVariable *> &Tables) {
  return all_of(Label.users(), [&](User *U) {
    if (auto *Use = dyn_cast<Instruction>(U))
      return Use->getFunction() == &F;
    if (auto *Table = dyn_cast<GlobalVariable>(U))
      return splitLinkable(Table->getName()).second &&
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

void poset::makeReplaceable(Module &M, std::vector<std::string> &Names) {
  for (Function &F : M) {
    // A new body brings new tables, and others would still read the old.
    if (SmallPtrSet<GlobalVariable *, 2> Tables;
        F.isDeclarationForLinker() || !findTables(F, Tables))
      continue;
    F.setLinkage(GlobalValue::WeakODRLinkage);
    Names.push_back(F.getName().str());
  }
}

Error poset::keepOnly(Module &M, StringSet<> &Wanted) {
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
    if (!Variable && Wanted.erase(Object.getName())) {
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
