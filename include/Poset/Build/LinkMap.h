//===- LinkMap.h - Where a linker put its inputs ----------------*- C++ -*-===//

#ifndef POSET_BUILD_LINKMAP_H
#define POSET_BUILD_LINKMAP_H

#include "Poset/Capture/Program.h"

namespace poset {

/// One input section, in a part of the output that is loaded.
struct Placement {
  /// Such as "dir/libz.a(inflate.o)" and ".text".
  std::string Origin, Section;
  uint64_t Address, Size;
};

/// Where linking in process leaves the map of link \p Index.
std::string mapPath(llvm::StringRef Directory, size_t Index);

/// Reads lld's map of \p Binary.
llvm::Expected<std::vector<Placement>> readLinkMap(llvm::StringRef Path,
                                                   llvm::StringRef Binary);

} // namespace poset

#endif // POSET_BUILD_LINKMAP_H
