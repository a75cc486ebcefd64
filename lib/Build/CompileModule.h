//===- CompileModule.h - From one module to one object ----------*- C++ -*-===//

#ifndef POSET_LIB_BUILD_COMPILEMODULE_H
#define POSET_LIB_BUILD_COMPILEMODULE_H

#include "Backend.h"
#include "ObjectCache.h"
#include "Poset/Measure/Emit.h"

namespace poset {

/// Reads \p Path, which has the IR of \p U or a part of it.
llvm::Expected<std::unique_ptr<llvm::Module>>
readIR(llvm::StringRef Path, const Unit &U, llvm::LLVMContext &Context);

/// Optimises, verifies and emits \p M, as clang would \p U. In between, \p
/// Optimized gets to see it. The early half of a plan gives bitcode.
llvm::Expected<CompiledUnit>
compileModule(const Unit &U, llvm::Module &M, ResolvedPlan R,

              llvm::function_ref<void(llvm::Module &)> Optimized = nullptr);

llvm::Error writeObject(llvm::Expected<CompiledUnit> &&Compiled,
                        llvm::StringRef Path);

} // namespace poset

#endif // POSET_LIB_BUILD_COMPILEMODULE_H
