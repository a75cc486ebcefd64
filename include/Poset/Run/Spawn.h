//===- Spawn.h - Start a process in its own session -------------*- C++ -*-===//

#ifndef POSET_RUN_SPAWN_H
#define POSET_RUN_SPAWN_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include <array>
#include <sys/types.h>

namespace poset {

/// Starts \p Arguments with \p Streams as its first descriptors.
/// It is out of reach of the terminal's Ctrl-C, and does not inherit the
/// signals that the trainer ignores.
llvm::Expected<pid_t> spawnDetached(llvm::ArrayRef<std::string> Arguments,
                                    llvm::ArrayRef<int> Streams);

} // namespace poset

#endif // POSET_RUN_SPAWN_H
