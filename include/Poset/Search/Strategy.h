//===- Strategy.h - Propose candidates, learn from trials -------*- C++ -*-===//

#ifndef POSET_SEARCH_STRATEGY_H
#define POSET_SEARCH_STRATEGY_H

#include "Poset/Order/Sampler.h"
#include "Poset/Search/Problem.h"

namespace poset {

/// A strategy's state comes from learn() alone. Replaying a stored study
/// through it therefore resumes the search.
class Strategy {
public:
  virtual ~Strategy() = default;

  /// Returns \p Count candidates, or fewer if it has no more until others are
  /// learnt. \p Progress is the share of the budget spent.
  virtual std::vector<Plan> propose(unsigned Count, double Progress,
                                    Random &Rng) = 0;

  /// If not zero, the input size at which to run those candidates.
  virtual uint64_t inputSize() const { return 0; }

  /// \p Round is in the order proposed, but may lack some candidates. With
  /// a cluster, other rounds are proposed before it is learnt, and may overtake
  /// it.
  virtual void learn(llvm::ArrayRef<Trial> Round) = 0;

  /// A plan that should beat all that were tried, if there is one.
  virtual std::optional<Plan> untriedBest() const { return std::nullopt; }

  /// What each term is believed to do, if every function is given it.
  virtual std::optional<Spectrum> spectrum() const { return std::nullopt; }

  /// What it has learnt for searches of other code.
  virtual Effects effects() const { return {}; }
};

/// A value of --strategy.
struct StrategyInfo {
  llvm::StringLiteral Name, Description;
  /// The problem must outlive the result.
  std::unique_ptr<Strategy> (*Create)(const SearchProblem &);
  /// The program is only a corpus, and the model is for other code.
  bool IsForOtherCode = false;
};

/// \p Home, with the edits that the corpus's model thinks best for any code
/// given to each function that may have an override.
Phase guessForEachFunction(const SearchProblem &Problem, Phase Home);

/// The default comes first.
llvm::ArrayRef<StrategyInfo> strategies();

/// A trial's loss, plus a little for each edit of \p Reference, so that of two
/// equally good plans the simpler is better.
double score(const Trial &T, const Point &Reference, bool Noisy);

} // namespace poset

#endif // POSET_SEARCH_STRATEGY_H
