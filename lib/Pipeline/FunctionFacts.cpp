//===- FunctionFacts.cpp - See what is true of a function -----------------===//

#include "FunctionFacts.h"
#include "Poset/Model/Facts.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace poset;

FactSet poset::factsOf(Function &F, ProfileSummaryInfo &Profile) {
  FactSet Facts = 0;
  auto Note = [&](unsigned Bit, bool Holds) { Facts |= FactSet(Holds) << Bit; };
  LoopInfo Loops{DominatorTree(F)};
  unsigned PointerBits = F.getParent()->getDataLayout().getPointerSizeInBits();
  unsigned Instructions = 0, Calls = 0, Branches = 0, Phis = 0, Accesses = 0;
  for (const Instruction &I : instructions(F)) {
    // Debug information must change nothing.
    if (I.isDebugOrPseudoInst() || I.isLifetimeStartOrEnd())
      continue;
    ++Instructions;
    bool IsCall = isa<CallBase>(I) && !isa<IntrinsicInst>(I);
    Calls += IsCall;
    Branches += isa<BranchInst>(I) && I.getNumSuccessors() > 1;
    Phis += isa<PHINode>(I);
    Accesses += isa<LoadInst, StoreInst>(I);
    Note(fact::CallInLoop, IsCall && Loops.getLoopFor(I.getParent()));
    Note(fact::Invoke, isa<InvokeInst>(I));
    Note(fact::Switch, isa<SwitchInst>(I));
    Note(fact::Select, isa<SelectInst>(I));
    Note(fact::StackObject, isa<AllocaInst>(I));
    if (!isa<BinaryOperator, CmpInst>(I))
      continue;
    Type *Operand = I.getOperand(0)->getType();
    Note(fact::FloatingPoint, Operand->isFPOrFPVectorTy());
    Note(fact::Wide,
         Operand->getPrimitiveSizeInBits().getKnownMinValue() > PointerBits);
  }
  Note(fact::Instructions20, Instructions >= 20);
  Note(fact::Instructions60, Instructions >= 60);
  Note(fact::Instructions200, Instructions >= 200);
  Note(fact::Instructions600, Instructions >= 600);
  Note(fact::Loop, !Loops.empty());
  Note(fact::ThreeLoops, Loops.getLoopsInPreorder().size() >= 3);
  Note(fact::NestedLoop,
       any_of(Loops, [](const Loop *L) { return !L->isInnermost(); }));
  Note(fact::Call, Calls >= 1);
  Note(fact::SixCalls, Calls >= 6);
  Note(fact::TwoBranches, Branches >= 2);
  Note(fact::TenBranches, Branches >= 10);
  Note(fact::TenPhis, Phis >= 10);
  Note(fact::MemoryHeavy, 3 * Accesses >= Instructions);
  if (Profile.hasProfileSummary()) {
    BranchProbabilityInfo Odds(F, Loops);
    BlockFrequencyInfo Frequencies(F, Odds, Loops);
    Note(fact::Hot, Profile.isFunctionHotInCallGraph(&F, Frequencies));
    Note(fact::Cold, Profile.isFunctionColdInCallGraph(&F, Frequencies));
  }
  return Facts;
}
