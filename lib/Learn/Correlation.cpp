//===- Correlation.cpp - The conjunction that fits best -------------------===//
//
// A longer conjunction holds of a subset of the samples, so its correlation is
// at most the sum of the positive, or of the negative, residuals under a
// shorter one. Branch and bound skips every extension of a conjunction whose
// bound is no better than the best so far.
//
//===----------------------------------------------------------------------===//

#include "Poset/Learn/Correlation.h"
#include "Poset/Learn/Kernels.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace poset;

namespace {

class ConjunctionSearch {
public:
  ConjunctionSearch(ArrayRef<BitColumn> Columns, ArrayRef<double> Residuals,
                    const CorrelationLimits &Limits)
      : Columns(Columns), Residuals(Residuals), Limits(Limits),
        Prefixes(Limits.MaxFactors, BitColumn(Residuals.size(), true)),
        Best{{}, Limits.Floor} {}

  Conjunction run() {
    extend(to_vector(seq<unsigned>(0, Columns.size())));
    sort(Best.Factors);
    return Best;
  }

private:
  void extend(ArrayRef<unsigned> Candidates);
  /// Scores the current prefix and \p Factor, and returns their bound.
  double visit(unsigned Factor);

  ArrayRef<BitColumn> Columns;
  RealColumn Residuals;
  CorrelationLimits Limits;
  std::vector<unsigned> Factors;
  /// The column of each prefix of Factors.
  std::vector<BitColumn> Prefixes;
  Conjunction Best;
  uint64_t Visits = 0;
};

} // namespace

double ConjunctionSearch::visit(unsigned Factor) {
  ++Visits;
  Tally Rows = Residuals.tally(Prefixes[Factors.size()], Columns[Factor]);
  if (Rows.Count < Limits.MinSupport)
    return 0;
  if (std::abs(Rows.Sum) > Best.Correlation) {
    Best = {Factors, std::abs(Rows.Sum)};
    Best.Factors.push_back(Factor);
  }
  return Rows.bound();
}

void ConjunctionSearch::extend(ArrayRef<unsigned> Candidates) {
  // Scoring all siblings first lets a shorter conjunction win a tie, and a
  // factor that is hopeless here is hopeless further down too.
  std::vector<std::pair<double, unsigned>> Bounds;
  for (unsigned Factor : Candidates)
    if (double Bound = visit(Factor); Bound > Best.Correlation)
      Bounds.emplace_back(Bound, Factor);
  if (Factors.size() + 1 == Limits.MaxFactors)
    return;
  sort(Bounds, std::greater<>());

  auto Siblings = to_vector(make_second_range(Bounds));
  for (size_t I = 0; I != Bounds.size(); ++I) {
    if (Bounds[I].first <= Best.Correlation || Visits >= Limits.MaxVisits)
      return;
    Prefixes[Factors.size() + 1].assignAnd(Prefixes[Factors.size()],
                                           Columns[Siblings[I]]);
    Factors.push_back(Siblings[I]);
    extend(ArrayRef(Siblings).drop_front(I + 1));
    Factors.pop_back();
  }
}

Conjunction poset::findBestConjunction(ArrayRef<BitColumn> Columns,
                                       ArrayRef<double> Residuals,
                                       const CorrelationLimits &Limits) {
  return ConjunctionSearch(Columns, Residuals, Limits).run();
}
