//===- Regions.h - A linker script's MEMORY command -------------*- C++ -*-===//
//
// A region's origin and length can be any expressions, so the linker is asked
// for them. Only their places in the script are found here.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_CAPTURE_REGIONS_H
#define POSET_CAPTURE_REGIONS_H

#include "Poset/Capture/Link.h"
#include "Poset/Trial/Memory.h"

namespace poset {

/// Whether a script of \p L has a MEMORY command.
bool definesRegions(const Link &L);

/// Has \p L succeed even if it overflows a region, with scripts that this
/// writes beside its own. An image that fits stays byte for byte the same.
llvm::Error relaxRegions(Link &L);

/// The same, and has it leave symbols in its output for readRegions.
llvm::Error probeRegions(Link &L);

/// The regions of the link that made \p Binary, in the order of their origins.
llvm::Expected<std::vector<MemoryRegion>> readRegions(llvm::StringRef Binary);

/// By how many bytes each region overflowed, in the \p Messages of a linker.
std::map<std::string, uint64_t> readOverflows(llvm::StringRef Messages);

} // namespace poset

#endif // POSET_CAPTURE_REGIONS_H
