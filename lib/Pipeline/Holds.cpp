//===- Holds.cpp - Functions that levers must spare -----------------------===//

#include "Poset/Pipeline/Holds.h"
#include "Poset/Pipeline/CallSites.h"
#include "Poset/Pipeline/ConstantTime.h"
#include "Poset/Pipeline/Promises.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"

#define GET_COMPAT_PASSES
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

static constexpr StringLiteral HoldsAttribute = "poset-holds",
                               MarkedName = "poset.marked";

unsigned poset::holdsOf(const Function &F) {
  unsigned Holds = 0;
  to_integer(F.getFnAttribute(HoldsAttribute).getValueAsString(), Holds);
  return Holds;
}

void poset::addHolds(Function &F, unsigned Holds) {
  F.addFnAttr(HoldsAttribute, utostr(holdsOf(F) | Holds));
}

void poset::clearHolds(Module &M) {
  for (Function &F : M)
    F.removeFnAttr(HoldsAttribute);
  if (NamedMDNode *Marked = M.getNamedMetadata(MarkedName))
    M.eraseNamedMetadata(Marked);
}

bool poset::isBareMetal(const Module &M) {
  Triple Target(Triple::normalize(compat::tripleOf(M).str()));
  return Target.isOSBinFormatELF() && Target.getOS() == Triple::UnknownOS;
}

/// Whether \p I writes a register that switches the FPU or the vector unit on.
static bool writesControlRegister(const Instruction &I,
                                  const DataLayout &Layout) {
  if (const auto *Call = dyn_cast<CallBase>(&I); Call && Call->isInlineAsm()) {
    StringRef Text = cast<InlineAsm>(Call->getCalledOperand())->getAsmString();
    return any_of(
        std::array{"cpacr", "cptr_", "fpexc", "c1, c0, 2", "%cr0", "%cr4"},
        [&](StringRef Name) { return Text.contains_insensitive(Name); });
  }
  const auto *Store = dyn_cast<StoreInst>(&I);
  if (!Store || !Store->isVolatile())
    return false;

  // A Cortex-M has its CPACR at a fixed address.
  constexpr uint64_t CPACR = 0xE000ED88;
  APInt Offset(Layout.getIndexTypeSizeInBits(Store->getPointerOperandType()),
               0);
  const auto *Base = dyn_cast<ConstantExpr>(
      Store->getPointerOperand()->stripAndAccumulateConstantOffsets(
          Layout, Offset, /*AllowNonInbounds=*/true));
  const auto *Address = Base && Base->getOpcode() == Instruction::IntToPtr
                            ? dyn_cast<ConstantInt>(Base->getOperand(0))
                            : nullptr;
  return Address && Address->getZExtValue() + Offset.getZExtValue() == CPACR;
}

bool poset::enablesRegisters(const Function &F) {
  return any_of(instructions(F), [&](const Instruction &I) {
    return writesControlRegister(I, F.getParent()->getDataLayout());
  });
}

static void addFunctionsIn(Constant &Table, SetVector<Function *> &Found) {
  if (auto *F = dyn_cast<Function>(Table.stripPointerCastsAndAliases()))
    Found.insert(F);
  else if (!isa<GlobalValue, BlockAddress>(Table))
    for (Value *Entry : Table.operand_values())
      addFunctionsIn(*cast<Constant>(Entry), Found);
}

bool poset::namesVectorTable(StringRef Section) {
  return any_of(
      std::array{"vec", "isr", "irq", "reset", "exception"},
      [&](StringRef Word) { return Section.contains_insensitive(Word); });
}

std::vector<Function *> poset::findStartUpCode(Module &M) {
  SetVector<Function *> Found;
  if (isBareMetal(M)) {
    for (Function &F : M)
      if (enablesRegisters(F))
        Found.insert(&F);
    for (size_t I = 0; I != Found.size(); ++I)
      for (User *U : Found[I]->users())
        if (auto *Call = dyn_cast<CallBase>(U))
          Found.insert(Call->getFunction());
    for (GlobalVariable &Variable : M.globals())
      if (Variable.hasInitializer() && namesVectorTable(Variable.getSection()))
        addFunctionsIn(*Variable.getInitializer(), Found);
  }
  for (Function &F : M)
    if (F.getName() == "_start" || F.hasFnAttribute("interrupt") ||
        F.hasFnAttribute("signal") ||
        F.getCallingConv() == CallingConv::X86_INTR)
      Found.insert(&F);
  Found.remove_if(std::mem_fn(&Function::isDeclaration));
  return {Found.begin(), Found.end()};
}

/// A vector table in assembly may name any function like this.
static bool couldBeHandler(const Function &F) {
  return !F.hasLocalLinkage() && !F.hasLinkOnceLinkage() && F.arg_empty() &&
         F.getReturnType()->isVoidTy() &&
         none_of(F.users(), [](const User *U) { return isa<CallBase>(U); });
}

/// An interpreter's handlers call each other through a table in this way.
static bool callsItsOwnKind(const Function &F) {
  return any_of(instructions(F),
                [&](const Instruction &I) {
                  const auto *Call = dyn_cast<CallBase>(&I);
                  return Call && Call->isIndirectCall() &&
                         Call->getFunctionType() == F.getFunctionType();
                }) &&
         F.hasAddressTaken();
}

static bool alignsLoop(const BasicBlock &Block) {
  MDNode *Loop = Block.getTerminator()->getMetadata(LLVMContext::MD_loop);
  return Loop && findOptionMDForLoopID(Loop, "llvm.loop.align");
}

void poset::markRecursion(Module &M) {
  CallGraph Calls(M);
  for (auto Group = scc_begin(&Calls); !Group.isAtEnd(); ++Group)
    for (CallGraphNode *Node : *Group)
      if (Function *F = Node->getFunction();
          F && (Group.hasCycle() || callsItsOwnKind(*F)))
        addHolds(*F, hold::Recursive);
}

void poset::markHolds(Module &M, const std::optional<ImageRoles> &Roles) {
  // Passes have run on a module that is marked already.
  if (M.getNamedMetadata(MarkedName))
    return;
  M.getOrInsertNamedMetadata(MarkedName);

  for (Function *F : findStartUpCode(M))
    addHolds(*F, hold::StartUp);
  bool Guesses = !Roles && isBareMetal(M);
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    if (promisesOf(F) & promise::Section)
      addHolds(F, hold::Placed);
    if (isWrittenForConstantTime(F))
      addHolds(F, hold::ConstantTime);
    if (any_of(F, alignsLoop))
      addHolds(F, hold::AlignedLoops);
    if (Guesses && couldBeHandler(F))
      addHolds(F, hold::StartUp);
  }
  markRecursion(M);
  if (!Roles)
    return;
  for (auto [Names, Hold] : {std::pair(&Roles->StartUp, hold::StartUp),
                             std::pair(&Roles->Placed, hold::PlacedByScript)})
    for (StringRef Name : *Names)
      if (Function *F = M.getFunction(Name); F && !F->isDeclaration())
        addHolds(*F, Hold);
}
