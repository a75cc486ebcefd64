//===- Basics.h - Small things that old LLVMs lack --------------*- C++ -*-===//
//
// The build includes this in every file. All else that depends on LLVM's
// version is beside it, or in data/passes.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_COMPAT_BASICS_H
#define POSET_COMPAT_BASICS_H

#include "llvm/Config/llvm-config.h"

#if LLVM_VERSION_MAJOR >= 19
#define SINCE_19(...) __VA_ARGS__
#define BEFORE_19(...)
#else
#define SINCE_19(...)
#define BEFORE_19(...) __VA_ARGS__
#endif

#if LLVM_VERSION_MAJOR >= 22
#define SINCE_22(...) __VA_ARGS__
#define BEFORE_22(...)
#else
#define SINCE_22(...)
#define BEFORE_22(...) __VA_ARGS__
#endif

/// These keep their other arguments only in some major versions of LLVM.
#define SINCE(Major, ...) SINCE_##Major(__VA_ARGS__)
#define BEFORE(Major, ...) BEFORE_##Major(__VA_ARGS__)

#if LLVM_VERSION_MAJOR < 22
#include "llvm/Support/JSON.h"

namespace llvm::json {
inline bool fromJSON(const Value &JSON, unsigned &Out, Path P) {
  uint64_t Wide = 0;
  bool Valid = fromJSON(JSON, Wide, P);
  Out = static_cast<unsigned>(Wide);
  return Valid && Out == Wide;
}
} // namespace llvm::json
#endif

#if LLVM_VERSION_MAJOR < 19
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Error.h"

namespace llvm {

inline Error createStringError(const Twine &Message) {
  return createStringError(inconvertibleErrorCode(), Message);
}

inline std::error_code errnoAsErrorCode() {
  return {errno, std::generic_category()};
}

template <typename Container, typename T> void erase(Container &C, T Value) {
  erase_value(C, Value);
}

template <typename Range> auto unique(Range &&R) {
  return std::unique(adl_begin(R), adl_end(R));
}

template <typename Range, typename... Less>
auto min_element(Range &&R, Less... L) {
  return std::min_element(adl_begin(R), adl_end(R), L...);
}

template <typename Range, typename... Less>
auto max_element(Range &&R, Less... L) {
  return std::max_element(adl_begin(R), adl_end(R), L...);
}

inline bool is_contained(std::initializer_list<StringRef> Set, StringRef Item) {
  return std::find(Set.begin(), Set.end(), Item) != Set.end();
}

} // namespace llvm
#endif

#endif // POSET_COMPAT_BASICS_H
