//===- FunctionSearch.h - Search for each function's point ------*- C++ -*-===//

#ifndef POSET_LIB_SEARCH_FUNCTIONSEARCH_H
#define POSET_LIB_SEARCH_FUNCTIONSEARCH_H

#include "EditRates.h"
#include "History.h"
#include "Poset/Learn/RuleLearner.h"
#include <set>

namespace poset {

/// Looks for overrides, given each function's share of the cost.
class FunctionSearch {
public:
  explicit FunctionSearch(const SearchProblem &Problem);

  /// Builds on \p Start in place of the baseline. Must come before learn().
  void restart(const Trial &Start);

  /// The candidates vary the combination of the best of every function. The
  /// first is that itself, unless the program is large and it was measured
  /// lately. With \p Reduce, they only take edits back.
  std::vector<Plan> propose(unsigned Count, bool Reduce, Random &Rng) const;

  /// That combination, if no trial has measured it.
  std::optional<Plan> untried() const;

  /// Its own, and the prior's for what those say nothing of.
  std::vector<Rule> rulesFor(const Point &Module) const;

  /// Whether \p Round is one that propose() made.
  bool recognizes(llvm::ArrayRef<Trial> Round) const;
  /// It may have been proposed before others that were learnt since.
  void learn(llvm::ArrayRef<Trial> Round);

private:
  struct Change {
    unsigned Function;
    Point X;
    /// The growth of all that the change affects.
    double Growth;
    /// Those functions, and the growth of each.
    std::vector<std::pair<unsigned, int64_t>> Parts = {};
  };

  const Point &pointOf(const Phase &P, unsigned Function) const {
    return P.pointFor(Problem.Functions[Function].Key);
  }
  void setPoint(Phase &P, unsigned Function, Point X) const;
  void setOutlining(Phase &P, llvm::ArrayRef<uint8_t> Values) const;
  /// The combination, with what the prior's rules choose where that is untried.
  Phase followPrior() const;
  Phase vary(bool Reduce, double ChanceToFit, Random &Rng) const;
  Point varyPasses(unsigned Function, bool Reduce, double ChanceToFit,
                   Random &Rng) const;
  Point varyInlining(unsigned Function, Random &Rng) const;
  Point varyCall(unsigned Function, Random &Rng) const;
  std::vector<unsigned> hostsOf(unsigned Function) const;
  std::vector<unsigned> affectedBy(unsigned Function, const Point &X) const;
  std::vector<Change> attribute(const Trial &T) const;
  Point withoutNewEdits(unsigned Function, const Point &X) const;
  void noteResult(const Change &C);
  /// The best change to each function in \p Round, which varies Combined.
  std::map<unsigned, Change> findWinners(llvm::ArrayRef<Trial> Round);

  const SearchProblem &Problem;
  EditSpace Edits;
  EditRates Rates;
  RuleLearner Learner;
  std::vector<Rule> PriorRules;
  /// The index of the parameter that controls a callee's inlining.
  size_t Inlining;
  /// That of the first of those that control one call each.
  size_t FirstCall;
  /// How many calls there are of each function.
  std::vector<unsigned> NumCalls;
  std::vector<std::vector<unsigned>> Callees;

  /// The best of every function together, which has yet to be measured.
  Phase Combined;
  /// Has the outliner's settings, which that may lack until the verdict.
  std::vector<uint8_t> Outlining;
  /// A hash of each that it has been.
  std::set<size_t> Combinations;
  /// Each function's size in that, as far as is known; zero if it was inlined
  /// away.
  std::vector<unsigned> Sizes;
  /// Their facts, when it was last measured. Empty if they are not known.
  std::vector<FactSet> Facts;
  std::vector<History> Samples;
  /// For each function and edit, how much speaks against trying it again.
  std::vector<std::vector<uint8_t>> Strikes;
  /// How many trials have been learnt since a combination was measured.
  unsigned SinceMeasured = 0;
  bool HasVaried = false;
  /// Where to go back to when a combination disappoints.
  Phase Best;
  double BestRatio = 1;
};

} // namespace poset

#endif // POSET_LIB_SEARCH_FUNCTIONSEARCH_H
