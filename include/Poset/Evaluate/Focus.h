//===- Focus.h - Find what is worth recompiling -----------------*- C++ -*-===//

#ifndef POSET_EVALUATE_FOCUS_H
#define POSET_EVALUATE_FOCUS_H

#include "Poset/Evaluate/Harness.h"
#include "Poset/Evaluate/Workers.h"

namespace poset {

/// Has \p Clang compile the sampler for \p P into \p Directory. Returns the
/// object's path, which is empty if it does not compile.
llvm::Expected<std::string> buildSampler(Workers &Pool, const Program &P,
                                         llvm::StringRef Directory,
                                         llvm::StringRef Clang);

/// Runs \p Binary, which has the sampler, until it has given enough samples or
/// taken too long. Returns none if a workload fails.
llvm::Expected<std::vector<uint64_t>>
takeSamples(Workers &Pool, llvm::ArrayRef<Workload> Workloads,
            llvm::StringRef Binary, const Limits &L);

/// Saves \p Base at the point where inlining is over, and samples the workloads
/// on it with a helper that \p Clang compiles. The result has no hot functions
/// if any of that does not work for this program.
llvm::Expected<Checkpoint> makeCheckpoint(Workers &Pool, const Harness &Runs,
                                          const Program &P, const Plan &Base,
                                          llvm::StringRef Clang,
                                          const Limits &BuildLimits);

} // namespace poset

#endif // POSET_EVALUATE_FOCUS_H
