//===- ModuleSite.h - Search for what all functions share -------*- C++ -*-===//

#ifndef POSET_SEARCH_MODULESITE_H
#define POSET_SEARCH_MODULESITE_H

#include "Poset/Learn/Draw.h"
#include "Poset/Search/Problem.h"

namespace poset {

/// Looks for the one point, for the module or for its hot functions, at which
/// the whole program costs least.
class ModuleSite {
public:
  /// Edits are counted from \p Start. With \p Learns false, it notes only which
  /// edits have been tried.
  ModuleSite(const SearchProblem &Problem, llvm::ArrayRef<Effect> Prior,
             Point Start, bool Learns);

  const Point &best() const { return Best; }
  /// Whether experiments have a cost to be compared with.
  bool isMeasured() const { return Cost.has_value(); }
  /// Goes on from \p X, which has yet to be measured.
  void moveTo(Point X);

  /// At most \p Count. Each one's worth is a share of the whole cost.
  std::vector<Proposal> propose(unsigned Count, bool OnlyUndoes,
                                Random &Rng) const;

  struct Result {
    Point X;
    /// A logarithm, or infinity after a fault.
    double Cost;
  };
  /// Moves to the best of \p Round, if that gains more than \p Margin.
  void learn(llvm::ArrayRef<Result> Round, double Margin);

private:
  void observe(const Result &Tried);

  Belief Model;
  Site Seen;
  bool Noisy, Learns;
  Point Start, Best;
  std::optional<double> Cost;
};

} // namespace poset

#endif // POSET_SEARCH_MODULESITE_H
