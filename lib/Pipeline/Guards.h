//===- Guards.h - Keep levers from breaking promises ------------*- C++ -*-===//

#ifndef POSET_LIB_PIPELINE_GUARDS_H
#define POSET_LIB_PIPELINE_GUARDS_H

#include "llvm/IR/PassManager.h"

namespace poset {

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
