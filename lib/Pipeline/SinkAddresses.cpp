//===- SinkAddresses.cpp - Compute a field's address at its use -----------===//

#include "SinkAddresses.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace poset;

/// The instruction before which \p U needs its value.
static Instruction *placeOf(const Use &U) {
  auto *Phi = dyn_cast<PHINode>(U.getUser());
  return Phi ? Phi->getIncomingBlock(U)->getTerminator()
             : cast<Instruction>(U.getUser());
}

static void sinkToUses(GetElementPtrInst &Address) {
  MapVector<BasicBlock *, SmallVector<Use *>> ByBlock;
  for (Use &U : Address.uses())
    if (Instruction *Place = placeOf(U);
        Place->getParent() != Address.getParent() && !Place->isEHPad())
      ByBlock[Place->getParent()].push_back(&U);
  for (auto &[Block, Uses] : ByBlock) {
    Instruction *First = Block->getTerminator(), *Copy = Address.clone();
    for (Use *U : Uses) {
      First = placeOf(*U)->comesBefore(First) ? placeOf(*U) : First;
      U->set(Copy);
    }
    IRBuilder<>(First).Insert(Copy);
  }
  if (Address.use_empty()) {
    salvageDebugInfo(Address);
    Address.eraseFromParent();
  }
}

void poset::sinkFieldAddresses(Function &F) {
  // Last first, so that the address of a structure follows those of its fields.
  for (BasicBlock *Block : post_order(&F))
    for (Instruction &I : make_early_inc_range(reverse(*Block)))
      if (auto *Address = dyn_cast<GetElementPtrInst>(&I);
          Address && Address->hasAllConstantIndices())
        sinkToUses(*Address);
}
