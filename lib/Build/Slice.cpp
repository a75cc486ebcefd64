//===- Slice.cpp - A small part of a module that stands for it ------------===//

#include "Slice.h"
#include "Poset/Support/Files.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include <map>

using namespace llvm;
using namespace poset;

/// Whether \p F may well be inlined, and so belongs with its callers.
static bool goesWithCallers(const Function &F) {
  constexpr unsigned Small = 60;
  if (F.hasLinkOnceLinkage() || F.hasAvailableExternallyLinkage())
    return true;
  return F.hasLocalLinkage() && !F.hasAddressTaken() &&
         (F.hasOneUse() || F.getInstructionCount() < Small);
}

static SetVector<const Function *> chooseFunctions(const Module &M,
                                                   uint64_t Instructions) {
  std::multimap<std::string, const Function *> Roots;
  for (const Function &F : M)
    if (!F.isDeclaration() && !goesWithCallers(F))
      Roots.emplace(digest(F.getName()), &F);

  SetVector<const Function *> Chosen;
  uint64_t Taken = 0;
  for (const Function *Root : make_second_range(Roots)) {
    if (Taken >= Instructions)
      break;
    size_t Before = Chosen.size();
    uint64_t Added = 0;
    Chosen.insert(Root);
    for (size_t I = Before; I != Chosen.size(); ++I)
      for (const Instruction &Step : instructions(*Chosen[I])) {
        ++Added;
        const auto *Call = dyn_cast<CallBase>(&Step);
        const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
        if (Callee && !Callee->isDeclaration() && goesWithCallers(*Callee))
          Chosen.insert(Callee);
      }
    // One huge function would be all that the slice stood for.
    if (Added > Instructions / 2)
      while (Chosen.size() != Before)
        Chosen.pop_back();
    else
      Taken += Added;
  }
  return Chosen;
}

std::unique_ptr<Module> poset::takeSlice(const Module &M,
                                         uint64_t Instructions) {
  SetVector<const Function *> Chosen = chooseFunctions(M, Instructions);
  ValueToValueMapTy Copies;
  // A variable whose stores are elsewhere must not look like a constant.
  std::unique_ptr<Module> Slice =
      CloneModule(M, Copies, [&](const GlobalValue *Value) {
        const auto *Variable = dyn_cast<GlobalVariable>(Value);
        return Variable ? Variable->isConstant()
                        : Chosen.count(dyn_cast<Function>(Value)) != 0;
      });

  Slice->setModuleInlineAsm("");
  for (GlobalVariable &Variable : Slice->globals())
    if (!Variable.isDeclaration() && !Variable.hasLocalLinkage()) {
      Variable.setLinkage(GlobalValue::AvailableExternallyLinkage);
      Variable.setComdat(nullptr);
    }

  for (bool Changed = true; std::exchange(Changed, false);)
    for (GlobalVariable &Variable : make_early_inc_range(Slice->globals())) {
      Variable.removeDeadConstantUsers();
      if (Variable.use_empty()) {
        Variable.eraseFromParent();
        Changed = true;
      }
    }
  for (const Function &Original : M) {
    auto &F = cast<Function>(*Copies[&Original]);
    F.removeDeadConstantUsers();
    if (F.isDeclaration() && F.use_empty())
      F.eraseFromParent();
    else if (F.hasLocalLinkage() && !goesWithCallers(Original))
      F.setLinkage(GlobalValue::ExternalLinkage);
  }
  return Slice;
}
