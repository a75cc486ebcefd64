//===- Versions.h - Functions with two versions -----------------*- C++ -*-===//

#ifndef POSET_MODEL_VERSIONS_H
#define POSET_MODEL_VERSIONS_H

#include "llvm/ADT/StringRef.h"

namespace poset {

/// What is appended to a function's name to make those of its versions.
constexpr llvm::StringLiteral FirstVersionSuffix = ".x86_64",
                              SecondVersionSuffix = ".x86_64_v3";

/// The function that \p Symbol is a version of, or else \p Symbol.
inline llvm::StringRef withoutVersion(llvm::StringRef Symbol) {
  if (!Symbol.consume_back(FirstVersionSuffix))
    Symbol.consume_back(SecondVersionSuffix);
  return Symbol;
}

/// Which versions a running program uses. The byte that holds this follows
/// VersionMarker, so that the verdict can find it in a binary.
enum class VersionChoice : uint8_t { NotYetMade, First, Second };
constexpr llvm::StringLiteral VersionMarker = "\177poset version:";

} // namespace poset

#endif // POSET_MODEL_VERSIONS_H
