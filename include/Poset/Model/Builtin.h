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

/// The name of the form of that model that is for \p Target, such as
/// "builtin:size-thumb2". An empty triple gets the first.
std::optional<std::string> builtinFor(llvm::StringRef Name,
                                      llvm::StringRef Target);

/// What those names call the architecture of the triple \p Target.
llvm::StringRef architectureOf(llvm::StringRef Target);

/// All the names, for a message.
std::string builtinNames();

/// Whether what was measured for one triple says anything of the other. An
/// empty one fits any.
bool isSameArchitecture(llvm::StringRef A, llvm::StringRef B);

} // namespace poset

#endif // POSET_MODEL_BUILTIN_H
