//===- CallSites.h - The calls that a plan can name -------------*- C++ -*-===//

#ifndef POSET_PIPELINE_CALLSITES_H
#define POSET_PIPELINE_CALLSITES_H

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"

namespace poset {

/// The direct calls in \p F, other than of intrinsics, in the order that
/// callParameter() counts them.
inline llvm::SmallVector<llvm::CallBase *> numberedCalls(llvm::Function &F) {
  llvm::SmallVector<llvm::CallBase *> Calls;
  for (llvm::Instruction &I : instructions(F))
    if (auto *Call = llvm::dyn_cast<llvm::CallBase>(&I))
      if (const llvm::Function *Callee = Call->getCalledFunction();
          Callee && !Callee->isIntrinsic())
        Calls.push_back(Call);
  return Calls;
}

} // namespace poset

#endif // POSET_PIPELINE_CALLSITES_H
