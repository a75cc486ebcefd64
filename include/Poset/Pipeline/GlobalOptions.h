//===- GlobalOptions.h - Set LLVM's options for a model ---------*- C++ -*-===//

#ifndef POSET_PIPELINE_GLOBALOPTIONS_H
#define POSET_PIPELINE_GLOBALOPTIONS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace llvm {
class Module;
} // namespace llvm

namespace poset {

/// Sets each of \p Options, given as "-name=value", unless the user has set it.
llvm::Error setGlobalOptions(llvm::ArrayRef<std::string> Options);

/// Has the functions of \p M carry \p Options to a full LTO link.
void attachLinkOptions(llvm::Module &M, llvm::ArrayRef<std::string> Options);

/// Sets the options that the functions of \p Merged carry. They act on all the
/// code of the link, so it does nothing unless every function carries the same.
llvm::Error applyLinkOptions(llvm::Module &Merged);

} // namespace poset

#endif // POSET_PIPELINE_GLOBALOPTIONS_H
