//===- Decide.h - Choose what to search and what to ship --------*- C++ -*-===//

#ifndef POSET_LIB_TRAIN_DECIDE_H
#define POSET_LIB_TRAIN_DECIDE_H

#include "Explore.h"

namespace poset {

/// A build whose passes are tuned.
struct TunedProgram {
  /// Measures the baseline under the switches of \p Options.
  static llvm::Expected<std::unique_ptr<TunedProgram>>
  measure(const TrainOptions &Options, TrialStore &Store, Budget &Time,
          TrainObserver &Observer);
  explicit TunedProgram(Project Commands) : Tools(std::move(Commands)) {}

  Toolchain Tools;
  Baseline Base;
};

/// Switches that gain by themselves may still leave the search less to find. So
/// this searches briefly with \p Tuned and without its switches. It leaves the
/// better in \p Tuned and \p Options, with its trials in \p Store.
llvm::Error holdContest(TrainOptions &Options, double SwitchRatio,
                        std::unique_ptr<TunedProgram> &Tuned, TrialStore &Store,
                        Budget &Time, TrainObserver &Observer);

/// Settles which configuration ships: the search's, the incumbent or none.
llvm::Error decide(Findings &Found, const TrainOptions &Options,
                   Exploration &Switches, TunedProgram &Tuned,
                   ProjectTests &Tests, Budget &Time, TrainObserver &Observer,
                   TrainResult &Result);

} // namespace poset

#endif // POSET_LIB_TRAIN_DECIDE_H
