//===- Worker.h - The process that builds and runs --------------*- C++ -*-===//

#ifndef POSET_REMOTE_WORKER_H
#define POSET_REMOTE_WORKER_H

#include "llvm/Support/Error.h"

namespace poset {

/// Answers requests from the standard input on the standard output until the
/// coordinator goes, however it goes. Then ends what it started and removes the
/// scratch directory.
llvm::Error serveRequests();

} // namespace poset

#endif // POSET_REMOTE_WORKER_H
