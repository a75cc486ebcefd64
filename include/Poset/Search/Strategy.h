//===- Strategy.h - Propose candidates, learn from trials -------*- C++ -*-===//

#ifndef POSET_SEARCH_STRATEGY_H
#define POSET_SEARCH_STRATEGY_H

#include "Poset/Learn/Fit.h"
#include "Poset/Trial/Trial.h"

namespace poset {

/// What a strategy knows of the program before any trial.
struct SearchProblem {

  std::string Level;
  Vocabulary Vocab;
  FunctionTable Functions;
  /// Each function's size in the baseline.
  std::vector<unsigned> BaselineSizes;

  /// Whether trials give each function's share of the cost.
  bool CostsByFunction = false;
  /// The share of the cost that is the program's own, and no library's.
  double OwnShare = 1;
  /// Whether measuring the same code again would give another cost.
  bool Noisy = false;
  /// Whether the cost is a time on this machine.
  bool Timed = false;
  /// If the cost is a time, each hot function's share of it, by its index.
  std::map<unsigned, double> HotShares;
  /// The loaded bytes of the baseline, and the most own bytes that a winner
  /// has.
  uint64_t ImageBytes = 1, MaxOwnBytes = UINT64_MAX;
  /// Passes and parameters that are to stay as in the baseline, and any
  /// "parameter=value" that is not to be drawn.
  std::vector<std::string> Excluded;
  /// If not empty, which functions must keep the reference. The module's point
  /// must then be the reference too, and only overrides can differ.
  std::vector<bool> Frozen;
  /// No function may have an override.
  bool ModuleOnly = false;
  bool UsePrior = false;
  /// The slots that have any effect, as HostOptions::span gives them.
  std::pair<SlotIndex, SlotIndex> Span{0, UINT16_MAX};
  /// An earlier training's plan, which takes the place of the prior's.
  std::optional<Phase> Earlier;
  /// The triple.
  std::string Target = "";

  /// Whether trials are so dear that none should go on confirming another.
  bool IsLarge = false;
  /// Whether the verdict will take Strategy::untriedBest.
  bool TakesUntried = false;
  /// Whether trials are of a sample, which says nothing of any one function.
  bool IsSample = false;
  /// The points to try first, after a search on samples.
  std::vector<Point> Promoted = {};

  bool isFrozen(size_t Function) const {
    return !Frozen.empty() && Frozen[Function];
  }
  bool mayOverride(size_t Function) const {
    return !Functions[Function].OptNone && !isFrozen(Function);
  }
  bool isInSpan(size_t Slot) const {
    return Slot >= Span.first && Slot < Span.second;
  }
};

/// A strategy's state comes from learn() alone. Replaying a stored study
/// through it therefore resumes the search.
class Strategy {
public:
  virtual ~Strategy() = default;

  /// Returns \p Count candidates, or fewer if it has no more until others are
  /// learnt. \p Progress is the share of the budget spent.
  virtual std::vector<Plan> propose(unsigned Count, double Progress,
                                    Random &Rng) = 0;

  /// If not zero, the input size at which to run those.
  virtual uint64_t inputSize() const { return 0; }

  /// \p Round is in the order proposed, but may lack some candidates. With
  /// a cluster, others are proposed before it is learnt, and may overtake it.
  virtual void learn(llvm::ArrayRef<Trial> Round) = 0;

  /// Comes before learn(), with how SearchProblem::Earlier does today.
  virtual void startFrom(const Trial & /*Earlier*/) {}

  /// If the strategy is ready to settle all that comes before the end of
  /// inlining, returns the plan that it settles on.
  virtual std::optional<Plan> wantsFocus(double /*Progress*/) const {
    return std::nullopt;
  }
  /// Answers wantsFocus. If \p Found, each trial now has the times of the hot
  /// functions, and candidates must vary only what follows inlining in those.
  virtual void focusOn(bool /*Found*/) {}

  /// A plan that should beat all that were tried, if there is one.
  virtual std::optional<Plan> untriedBest() const { return std::nullopt; }

  /// Whether \p T could be the result, and was not only an experiment.
  virtual bool mayWin(const Trial & /*T*/) const { return true; }

  /// What it has learnt for functions that it has not seen, beside \p Module.
  virtual std::vector<Rule> rulesFor(const Point & /*Module*/) const {
    return {};
  }

  /// What has been seen of module-wide orderings. Its fit goes in the model.
  virtual Dataset dataset() const { return {}; }
};

/// A value of --strategy.
struct StrategyInfo {
  llvm::StringLiteral Name, Description;
  /// The problem must outlive the result.
  std::unique_ptr<Strategy> (*Create)(const SearchProblem &);
};

/// The default comes first.
llvm::ArrayRef<StrategyInfo> strategies();

/// A trial's loss, plus a little for each edit of \p Reference, so that of two
/// equally good plans the simpler is better.
double score(const Trial &T, const Point &Reference, bool Noisy);

} // namespace poset

#endif // POSET_SEARCH_STRATEGY_H
