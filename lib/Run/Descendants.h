//===- Descendants.h - The processes below this one -------------*- C++ -*-===//

#ifndef POSET_LIB_RUN_DESCENDANTS_H
#define POSET_LIB_RUN_DESCENDANTS_H

#include "llvm/ADT/SmallVector.h"
#include <sys/types.h>

namespace poset {

/// Parents come before their children.
llvm::SmallVector<pid_t> listDescendants();

uint64_t descendantsResidentBytes();
/// With that of the children which they have waited for.
double descendantsCPUSeconds();
/// Whether any of them has a socket that waits for clients.
bool anyDescendantListens();

/// This process must be their subreaper.
void killDescendants();

} // namespace poset

#endif // POSET_LIB_RUN_DESCENDANTS_H
