//===- ObjectReader.h - Add a file to an image ------------------*- C++ -*-===//

#ifndef POSET_IMAGE_OBJECTREADER_H
#define POSET_IMAGE_OBJECTREADER_H

#include "Poset/Image/Image.h"

namespace poset {

/// A function's address in a table, or in code that is no call of it.
struct FunctionPointer {
  /// Where the pointer is, and where it points.
  uint64_t Place, Target;
};

/// Adds the sections and symbols of the object or binary at \p Path to \p
/// Built. Of the names in Built.ScriptSymbols it keeps those that the file has,
/// with their addresses. The sections of an object get addresses that no other
/// has.
llvm::Expected<std::vector<FunctionPointer>>
readObject(llvm::StringRef Path, const llvm::Triple &Target, Image &Built);

} // namespace poset

#endif // POSET_IMAGE_OBJECTREADER_H
