//===- CodeGenGate.h - The back end, for each function ----------*- C++ -*-===//

#ifndef POSET_LIB_PIPELINE_CODEGENGATE_H
#define POSET_LIB_PIPELINE_CODEGENGATE_H

#include "Poset/Pipeline/ResolvedPlan.h"

namespace poset {

/// Has the code generator, when this thread next runs it on \p M, leave out the
/// passes that each function's point skips. With \p MaySetOptions, LLVM's
/// options also follow that point while the function is being compiled.
void steerCodeGen(llvm::Module &M, const ResolvedPlan &R, bool MaySetOptions);

} // namespace poset

#endif // POSET_LIB_PIPELINE_CODEGENGATE_H
