//===- Linker.h - Link with lld as a library --------------------*- C++ -*-===//

#ifndef POSET_BUILD_LINKER_H
#define POSET_BUILD_LINKER_H

#include "Poset/Capture/Program.h"

namespace poset {

struct LinkRequest {
  /// The build that has the objects and archives, and where the rest goes.
  std::string Objects, Output;
  /// For some units' objects, another that overrides a few of their symbols.
  std::map<std::string, std::string> Patches = {};
  /// LLVM's options, for LTO.
  Command Options = {};
  /// Each binary is instead the IR that a full link would optimise.
  bool OnlyMerges = false;
};

/// Loaded bytes of a program's binaries, by where they came from.
struct LinkedBytes {
  /// From its own objects, other than what the linker merges.
  uint64_t Own = 0;
  /// Constants and unwind indices that the linker merged from all its inputs.
  uint64_t Merged = 0;
};

/// Makes each binary of \p P, with its map, symbols and relocations. Resets
/// LLVM's global options and changes directory, so it belongs in a fork.
llvm::Expected<LinkedBytes> linkInProcess(const Program &P,
                                          const LinkRequest &Request);

/// Where inspecting the build \p Directory links it again.
inline std::string relinkedDirectory(llvm::StringRef Directory) {
  return Directory.str() + "/relinked";
}

} // namespace poset

#endif // POSET_BUILD_LINKER_H
