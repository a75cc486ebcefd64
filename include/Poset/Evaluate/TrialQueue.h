//===- TrialQueue.h - Where rounds wait to be evaluated ---------*- C++ -*-===//

#ifndef POSET_EVALUATE_TRIALQUEUE_H
#define POSET_EVALUATE_TRIALQUEUE_H

#include "Poset/Evaluate/Evaluator.h"

namespace poset {

class Cluster;
class InProcessBuilder;

/// Takes rounds of candidates, and gives them back as trials. This one
/// evaluates each at once, so it never has more than one.
class TrialQueue {
public:
  explicit TrialQueue(Evaluator &Measurer) : Measurer(Measurer) {}
  virtual ~TrialQueue() = default;

  Evaluator &evaluator() { return Measurer; }

  /// They are run on \p Sized, if it is given.
  virtual llvm::Error submit(std::vector<Plan> Candidates, Random &Rng,
                             const Harness *Sized);
  /// The rounds whose every trial is in, in the order in which that happened.
  std::vector<std::vector<Trial>> takeRounds() {
    return std::exchange(Complete, {});
  }
  bool hasRounds() const { return !Complete.empty(); }

  /// Whether no trial is out.
  virtual bool isIdle() const { return true; }
  /// Whether another round would keep a worker from waiting.
  virtual bool hasRoom() const { return true; }
  /// Smaller rounds would keep the workers waiting for the strategy.
  virtual unsigned minRoundSize() const { return 1; }
  /// Gives up on the trials that are out, which completes every round.
  virtual void recall() {}
  /// Calls \p Work, which must not use this, without holding up the trials.
  virtual llvm::Error meanwhile(llvm::function_ref<llvm::Error()> Work) {
    return Work();
  }
  virtual llvm::Error waitUntil(llvm::function_ref<bool()> /*Done*/) {
    return llvm::Error::success();
  }

protected:
  void addRound(std::vector<Trial> Round) {
    llvm::erase_if(Round, [](const Trial &T) {
      return T.Result.Status == Fault::Cancelled;
    });
    if (!Round.empty())
      Complete.push_back(std::move(Round));
  }

  Evaluator &Measurer;

private:
  std::vector<std::vector<Trial>> Complete;
};

/// A queue in which each candidate is built and measured by one of \p Workers,
/// as \p Maker would build it. Several rounds are out at once.
std::unique_ptr<TrialQueue> createClusterQueue(Evaluator &Measurer,
                                               const InProcessBuilder &Maker,
                                               Cluster &Workers);

} // namespace poset

#endif // POSET_EVALUATE_TRIALQUEUE_H
