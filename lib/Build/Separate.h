//===- Separate.h - Compile a few functions on their own --------*- C++ -*-===//
//
// Once inlining is over, functions are optimised and emitted independently. So
// a module can be saved there, and a few of its functions finished again and
// again. Every symbol is made linkable first, and the rest of the program is
// emitted once, with weak definitions that the new ones override.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_LIB_BUILD_SEPARATE_H
#define POSET_LIB_BUILD_SEPARATE_H

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Error.h"
#include <optional>

namespace llvm {
class Module;
} // namespace llvm

namespace poset {

/// Gives each local symbol of unit \p UnitIndex a name that is unique in the
/// program, and keeps passes from deleting or hiding any.
void makeLinkable(llvm::Module &M, size_t UnitIndex);

/// The name that \p Symbol had before that, and its unit if it was local.
std::pair<llvm::StringRef, std::optional<size_t>>
splitLinkable(llvm::StringRef Symbol);

/// Lets other objects replace the functions of \p M, where that is safe, and
/// adds those to \p Names.
void makeReplaceable(llvm::Module &M, std::vector<std::string> &Names);

/// Where a checkpoint lists those names, one a line.
inline std::string replaceablePath(llvm::StringRef Directory) {
  return (Directory + "/replaceable").str();
}

/// Reduces the lazily loaded \p M to the functions in \p Wanted, and takes
/// those that it has out of that set.
llvm::Error keepOnly(llvm::Module &M, llvm::StringSet<> &Wanted);

} // namespace poset

#endif // POSET_LIB_BUILD_SEPARATE_H
