//===- JSON.h - Decode JSON into a struct -----------------------*- C++ -*-===//

#ifndef POSET_SUPPORT_JSON_H
#define POSET_SUPPORT_JSON_H

#include "llvm/Support/JSON.h"

namespace poset {

/// Like json::parse, but allows a byte order mark, and refuses nesting that
/// would overflow the stack.
llvm::Expected<llvm::json::Value> parseBoundedJSON(llvm::StringRef Text);

/// What \p Write writes, on one line.
std::string writeJSON(llvm::function_ref<void(llvm::json::OStream &)> Write);
inline std::string toText(const llvm::json::Value &JSON) {
  return writeJSON([&](llvm::json::OStream &J) { J.value(JSON); });
}

/// Converts \p JSON with its fromJSON. Errors start their path at \p Name.
template <typename T>
llvm::Expected<T> decodeAs(const llvm::json::Value &JSON,
                           llvm::StringRef Name) {
  T Result;
  llvm::json::Path::Root Root(Name);
  if (!fromJSON(JSON, Result, Root))
    return Root.getError();
  return Result;
}

template <typename T>
llvm::Expected<T> decodeAs(llvm::Expected<llvm::json::Value> JSON,
                           llvm::StringRef Name) {
  if (!JSON)
    return JSON.takeError();
  return decodeAs<T>(*JSON, Name);
}

} // namespace poset

#endif // POSET_SUPPORT_JSON_H
