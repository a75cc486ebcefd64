//===- SearchLoop.h - The one loop that every strategy runs in --*- C++ -*-===//
//
// Candidates go in rounds. A round's size and random numbers depend only on how
// many trials came before, and its results are learnt in the order proposed, so
// neither the number of workers nor a restart changes the search.
//
// A cluster gives that up so as never to wait: several rounds are out at once,
// and each is stored and learnt when its last trial comes in.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_TRAIN_SEARCHLOOP_H
#define POSET_TRAIN_SEARCHLOOP_H

#include "Poset/Evaluate/TrialQueue.h"
#include "Poset/Run/InputSizes.h"
#include "Poset/Search/Strategy.h"
#include "Poset/Store/TrialStore.h"
#include "Poset/Train/Budget.h"

namespace poset {

struct LoopOptions {
  /// Tells these trials from others of the same program in the store.
  std::string Study = "";
  /// If given, the clock does not steer the search.
  std::optional<uint64_t> MaxTrials = std::nullopt;
  /// Of the early rounds. Later ones are twice as large.
  unsigned RoundSize = 4;
  /// If not zero, that of the very first rounds, which learn the most.
  unsigned OpeningRoundSize = 0;
  /// Gets each round, and whether it is from the store.
  std::function<void(llvm::ArrayRef<Trial>, bool)> OnRound = nullptr;
  /// The share of the search's time that is spent, if it has a limit.
  std::function<double()> TimeSpent = [] { return 0.0; };
  /// Serves a strategy that has an input size.
  InputSizes *Sizes = nullptr;
  /// Whether to tell the user of the trials that it resumes.
  bool NotesResuming = true;
};

class SearchLoop {
public:
  /// Without \p Store, nothing is resumed or kept.
  SearchLoop(Budget &Time, TrainObserver &Observer, uint64_t Seed,
             TrialStore *Store = nullptr)
      : Time(Time), Observer(Observer), Seed(Seed), Store(Store) {}

  /// Replays the stored trials to \p Proposer, and runs further rounds until it
  /// has none, the trials are used up or the budget's activity must stop.
  llvm::Error run(Strategy &Proposer, TrialQueue &Queue,
                  const LoopOptions &Options);

  Budget &budget() { return Time; }
  TrainObserver &observer() { return Observer; }
  TrialStore *store() { return Store; }

private:
  /// Returns the number of trials.
  llvm::Expected<uint64_t> resume(Strategy &Proposer, Evaluator &Measurer,
                                  const LoopOptions &Options);

  Budget &Time;
  TrainObserver &Observer;
  uint64_t Seed;
  TrialStore *Store;
};

} // namespace poset

#endif // POSET_TRAIN_SEARCHLOOP_H
