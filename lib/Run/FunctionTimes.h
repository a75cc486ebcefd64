//===- FunctionTimes.h - Where sampled runs spend their time ----*- C++ -*-===//

#ifndef POSET_LIB_RUN_FUNCTIONTIMES_H
#define POSET_LIB_RUN_FUNCTIONTIMES_H

#include "Poset/Run/Harness.h"

namespace poset {

/// Gathers the samples of one binary over a race.
class FunctionTimes {
public:
  void add(const RunResult &Run);
  /// Sets the shares of \p Result, which is that of \p Binary.
  llvm::Error finish(llvm::StringRef Binary, RaceResult &Result) const;

private:
  struct OfWorkload {
    std::vector<Hit> Samples;
    uint64_t NumSamples = 0;
    /// For each run, the share of its cost that its samples account for.
    std::vector<double> Covered;
  };
  std::vector<OfWorkload> Workloads;
};

} // namespace poset

#endif // POSET_LIB_RUN_FUNCTIONTIMES_H
