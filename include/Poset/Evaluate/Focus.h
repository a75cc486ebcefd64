//===- Focus.h - Find what is worth recompiling -----------------*- C++ -*-===//

#ifndef POSET_EVALUATE_FOCUS_H
#define POSET_EVALUATE_FOCUS_H

#include "Poset/Evaluate/Harness.h"

namespace poset {

/// Saves \p Base at the point where inlining is over, and samples the workloads
/// on it with a helper that \p Clang compiles. The result has no hot functions
/// if any of that does not work for this program.
llvm::Expected<Checkpoint> makeCheckpoint(Workers &Pool, const Harness &Runs,
                                          const Program &P, const Plan &Base,
                                          llvm::StringRef Clang,
                                          const Limits &BuildLimits);

} // namespace poset

#endif // POSET_EVALUATE_FOCUS_H
