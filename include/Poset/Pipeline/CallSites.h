//===- CallSites.h - The calls that a plan can name -------------*- C++ -*-===//

#ifndef POSET_PIPELINE_CALLSITES_H
#define POSET_PIPELINE_CALLSITES_H

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"
#include <map>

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

/// For each function that has a body, how many calls it has of each other. A
/// clone or a specialisation counts as its original.
using CallCounts = std::map<std::string, std::map<std::string, unsigned>>;

/// The function that \p Name is a renamed copy, a clone or a part of.
inline llvm::StringRef stemOf(llvm::StringRef Name) {
  return Name.take_front(Name.find('.', 1));
}

CallCounts countCalls(llvm::Module &M);

/// As bytes, and back again. A symbol need not be valid text.
std::string writeCallCounts(const CallCounts &Calls);
CallCounts readCallCounts(llvm::StringRef Bytes);

/// \p Host, and the functions whose code it may have taken in. \p Written has
/// the calls of the source, \p Left those that the optimised program still
/// makes, and \p LeftInHost those of \p Host, which may have namesakes.
std::vector<llvm::StringRef>
findInlined(llvm::StringRef Host, const CallCounts &Written,
            const CallCounts &Left,
            const std::map<std::string, unsigned> &LeftInHost);

} // namespace poset

#endif // POSET_PIPELINE_CALLSITES_H
