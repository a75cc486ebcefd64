//===- Focus.h - Find what is worth recompiling -----------------*- C++ -*-===//

#ifndef POSET_EVALUATE_FOCUS_H
#define POSET_EVALUATE_FOCUS_H

#include "Poset/Evaluate/Harness.h"
#include "Poset/Evaluate/Workers.h"

namespace poset {

/// Runs \p Binary until it has given enough samples or taken too long. Returns
/// none if a workload fails or the site cannot sample.
llvm::Expected<std::vector<Hit>> takeSamples(Workers &Pool,
                                             llvm::ArrayRef<Workload> Workloads,
                                             llvm::StringRef Binary,
                                             const Limits &L);

/// Saves \p Base at the point where inlining is over, and samples the workloads
/// on it. The result has no hot functions
/// if any of that does not work for this program.
llvm::Expected<Checkpoint> makeCheckpoint(Workers &Pool, const Harness &Runs,
                                          const Program &P, const Plan &Base,
                                          const Limits &BuildLimits);

} // namespace poset

#endif // POSET_EVALUATE_FOCUS_H
