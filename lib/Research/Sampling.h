//===- Sampling.h - Measure orderings that are given ------------*- C++ -*-===//

#ifndef POSET_LIB_RESEARCH_SAMPLING_H
#define POSET_LIB_RESEARCH_SAMPLING_H

#include "Poset/Train/Findings.h"

namespace poset {

/// Just \p Slots, and what no valid program can do without.
Plan planOf(const TunableProgram &Code, Ordering Slots);

/// Unlike a search, it measures the bad as closely as the good.
class OrderingSampler {
public:
  OrderingSampler(const TrainOptions &Options, Toolchain &Tools,
                  const Baseline &Base, SearchLoop &Loop, Findings &Found)
      : Options(Options), Tools(Tools), Base(Base), Loop(Loop), Found(Found) {}

  /// Returns the trials in order, less those that there was no time for. \p
  /// Study tells them from the training's others in the store.
  llvm::Expected<std::vector<Trial>> measure(llvm::ArrayRef<Ordering> Orderings,
                                             llvm::StringRef Study);

  /// The passes that the options name, or else each that the level runs, once.
  /// They are in reference order.
  llvm::Expected<Ordering> listPasses() const;

  /// The best of \p Passes by what each does alone, in reference order.
  /// Measures nothing if the options keep them all.
  llvm::Expected<Ordering> keepBestPasses(Ordering Passes);

private:
  const TrainOptions &Options;
  Toolchain &Tools;
  const Baseline &Base;
  SearchLoop &Loop;
  Findings &Found;
};

} // namespace poset

#endif // POSET_LIB_RESEARCH_SAMPLING_H
