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

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace poset {

/// Gives each local symbol of unit \p UnitIndex a name that is unique in the
/// program, and keeps passes from deleting or hiding any.
void makeLinkable(llvm::Module &M, size_t UnitIndex);

/// Whether another object can replace \p F. A new body brings new tables of its
/// labels, and no other function may go on reading the old.
bool isReplaceable(llvm::Function &F);

/// Starts the digest of a symbol that no other object can replace.
constexpr llvm::StringLiteral IrreplaceableMark = "!";

/// Lets other objects replace those functions of \p M.
void makeReplaceable(llvm::Module &M);

/// Reduces the lazily loaded \p M to the functions in \p Wanted.
llvm::Error keepOnly(llvm::Module &M, const llvm::StringSet<> &Wanted);

} // namespace poset

#endif // POSET_LIB_BUILD_SEPARATE_H
