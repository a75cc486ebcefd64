//===- LinkMap.h - Where a linker put its inputs ----------------*- C++ -*-===//

#ifndef POSET_BUILD_LINKMAP_H
#define POSET_BUILD_LINKMAP_H

#include "Poset/Capture/Program.h"

namespace poset {

/// One input section, in a part of the output that is loaded.
struct Placement {
  /// Such as "dir/libz.a(inflate.o)" and ".text". The file is named as the
  /// program names it.
  std::string Origin, Section;
  uint64_t Address, Size;
  std::string OutputSection;

  /// Whether it comes from an object that a plan can change.
  bool isOwn() const;
};

/// Reads the map that \p L left in \p Output, and those of the partial links in
/// \p Objects that it took. Zeroed memory counts only \p WithZeroed.
llvm::Expected<std::vector<Placement>>
findPlacements(const Program &P, const Link &L, llvm::StringRef Objects,
               llvm::StringRef Output, bool WithZeroed = false);

/// Where a link into \p Output leaves the objects that LTO makes, and those
/// objects.
inline std::string ltoDirectory(llvm::StringRef Output) {
  return Output.str() + "/lto";
}
Command listLTOObjects(llvm::StringRef Output);

} // namespace poset

#endif // POSET_BUILD_LINKMAP_H
