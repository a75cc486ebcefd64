//===- Fork.h - Do something in a copy of the host --------------*- C++ -*-===//

#ifndef POSET_TRIES_FORK_H
#define POSET_TRIES_FORK_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include <vector>

namespace poset {

using Reply = std::vector<std::string>;

/// Runs \p Work in a fork of this process, and returns what that returns. The
/// fork can print nothing and write to no file, and if it crashes, this only
/// fails.
///
/// A pass that never ends is stopped after \p MaxSeconds of processor time,
/// unless that is zero.
llvm::Expected<Reply>
runInFork(llvm::function_ref<llvm::Expected<Reply>()> Work,
          unsigned MaxSeconds);

/// The processor time of the forks that have ended.
double secondsInForks();

} // namespace poset

#endif // POSET_TRIES_FORK_H
