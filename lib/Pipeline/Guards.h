//===- Guards.h - Keep levers from breaking promises ------------*- C++ -*-===//

#ifndef POSET_LIB_PIPELINE_GUARDS_H
#define POSET_LIB_PIPELINE_GUARDS_H

#include "Poset/Pipeline/ResolvedPlan.h"
#include "llvm/IR/PassManager.h"

namespace llvm {
class CallBase;
} // namespace llvm

namespace poset {

/// Has \p Call inlined, unless the source forbids it or the inliner would find
/// caller and callee incompatible.
void forceInlining(llvm::CallBase &Call);

/// Inlined code has its caller's section, hardening and return address. Where
/// those differ from the callee's, this makes the call inlined or not as it is
/// by the stock pipeline, whatever \p R does to others. It must come before any
/// global option is set.
void pinInlining(llvm::Module &M, const ResolvedPlan &R,
                 llvm::ModuleAnalysisManager &AM);

/// LLVM's mergefunc, for functions that promise nothing and agree in the
/// metadata that it does not compare.
struct MergePlainFunctionsPass : llvm::PassInfoMixin<MergePlainFunctionsPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

/// Keeps passes that move code or values out of functions that use setjmp, a
/// dynamic stack or their own frame.
struct PlainStackOnlyPass : llvm::PassInfoMixin<PlainStackOnlyPass> {
  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &AM);

  llvm::FunctionPassManager Passes;
};

} // namespace poset

#endif // POSET_LIB_PIPELINE_GUARDS_H
