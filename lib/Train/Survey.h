//===- Survey.h - Measure orderings that are given --------------*- C++ -*-===//

#ifndef POSET_LIB_TRAIN_SURVEY_H
#define POSET_LIB_TRAIN_SURVEY_H

#include "Poset/Store/TrialStore.h"
#include "Session.h"
#include <deque>

namespace poset {

/// Just \p Slots, and what no valid program can do without.
Plan planOf(const Session &S, Ordering Slots);

/// A trial, with the laps that its ratio comes from.
struct RacedTrial : Trial {
  Pairs Laps = {};
};

/// Builds \p Plans with the user's compiler, and races them all for \p Laps.
/// Some may come back cancelled.
llvm::Expected<std::vector<RacedTrial>> buildAndRace(Session &S,
                                                     llvm::ArrayRef<Plan> Plans,
                                                     unsigned Laps,
                                                     Random &Rng);

/// Unlike a search, it measures the bad as closely as the good.
class Survey {
public:
  /// Without \p Store, nothing is resumed or kept.
  Survey(Session &S, TrialStore *Store) : S(S), Store(Store) {}

  /// Returns the trials in order, less those that there was no time for. \p
  /// Study tells them from the session's others in the store.
  llvm::Expected<std::vector<Trial>> measure(llvm::ArrayRef<Ordering> Orderings,
                                             llvm::StringRef Study);

  /// The first few of each kind.
  std::vector<Trial> Failures;

private:
  llvm::Error resume(llvm::StringRef Study);
  llvm::Error measureHere(llvm::ArrayRef<Plan> Plans, Random &Rng);
  llvm::Error measureOnCluster(llvm::ArrayRef<Plan> Plans, Random &Rng);
  llvm::Error keep(llvm::ArrayRef<Trial> Round);
  Evaluator createEvaluator();

  Session &S;
  TrialStore *Store;
  std::map<Ordering, std::deque<Measurement>> Measured;
};

/// The passes that the options name, or else each that the level runs, once.
/// They are in reference order.
llvm::Expected<Ordering> listPasses(const Session &S);

/// The best of \p Passes by what each does alone, in reference order. Measures
/// nothing if the options keep them all.
llvm::Expected<Ordering> keepBestPasses(const Session &S, Survey &Measurer,
                                        Ordering Passes);

} // namespace poset

#endif // POSET_LIB_TRAIN_SURVEY_H
