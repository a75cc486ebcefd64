//===- Builtin.h - Models that need no training -----------------*- C++ -*-===//

#ifndef POSET_MODEL_BUILTIN_H
#define POSET_MODEL_BUILTIN_H

#include "llvm/ADT/StringRef.h"
#include <optional>

namespace poset {

/// What sets the name of a built-in model apart from a path.
constexpr llvm::StringLiteral BuiltinPrefix = "builtin:";

/// The text of the model called \p Name, such as "builtin:size".
std::optional<llvm::StringRef> builtinModel(llvm::StringRef Name);

/// Whether what was measured for one triple says anything of the other. An
/// empty one fits any.
bool isSameArchitecture(llvm::StringRef A, llvm::StringRef B);

} // namespace poset

#endif // POSET_MODEL_BUILTIN_H
