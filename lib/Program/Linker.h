//===- Linker.h - Link with lld as a library --------------------*- C++ -*-===//

#ifndef POSET_LIB_PROGRAM_LINKER_H
#define POSET_LIB_PROGRAM_LINKER_H

#include "Poset/Program/Program.h"

namespace poset {

/// Loaded bytes of a binary, by where they came from.
struct LinkedBytes {
  /// From the program's own objects, other than mergeable constants.
  uint64_t Own = 0;
  /// Constants that the linker merged from all its inputs.
  uint64_t Merged = 0;
};

/// Links the objects in \p Directory, and then \p Extra. Resets LLVM's global
/// options.
llvm::Expected<LinkedBytes>
linkInProcess(const Program &P, llvm::StringRef Directory,
              llvm::StringRef Binary, llvm::ArrayRef<std::string> Extra = {});

} // namespace poset

#endif // POSET_LIB_PROGRAM_LINKER_H
