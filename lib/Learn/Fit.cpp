//===- Fit.cpp - Learn a sparse spectrum from samples ---------------------===//
//
// Matching pursuit: solve the Lasso, add the conjunction that correlates best
// with what is left, and repeat. Once no correlation exceeds the penalty, the
// fit is the Lasso's optimum over all conjunctions.
//
// All single atoms are there from the start. Two useful atoms together
// correlate better than either alone, so a greedy start would miss them.
//
//===----------------------------------------------------------------------===//

#include "Poset/Learn/Fit.h"
#include "Poset/Learn/Correlation.h"
#include "Poset/Learn/Lasso.h"
#include "llvm/ADT/STLExtras.h"
#include <Eigen/Core>
#include <map>

using namespace llvm;
using namespace poset;

namespace {
/// The atoms that tell samples apart, one for each distinct column.
struct Features {
  std::vector<Atom> Atoms;
  std::vector<BitColumn> Columns;
};
} // namespace

static Features findFeatures(ArrayRef<Sample> Samples,
                             ArrayRef<SlotIndex> Reference,
                             unsigned MinSupport) {
  std::map<Atom, BitColumn> ByAtom;
  for (size_t Row = 0; Row != Samples.size(); ++Row)
    for (const Atom &Fact : atomsOf(Samples[Row].X, Reference))
      ByAtom.try_emplace(Fact, Samples.size()).first->second.set(Row);

  // A moved slot is inverted with all that it passed. Of those equal columns,
  // keep the farthest pair, since the others follow from it.
  auto Span = [](const Atom &Fact) {
    return Fact.Is == Atom::Inverted ? Fact.A - Fact.B : INT_MAX;
  };
  std::map<BitColumn, Atom> ByColumn;
  for (const auto &[Fact, Column] : ByAtom) {
    unsigned Support = Column.count();
    if (Support == Samples.size() ||
        (Fact.Is == Atom::Inverted && Support < MinSupport))
      continue;
    Atom &Kept = ByColumn.try_emplace(Column, Fact).first->second;
    if (Span(Fact) > Span(Kept))
      Kept = Fact;
  }

  Features Result;
  for (const auto &[Column, Fact] : ByColumn) {
    Result.Atoms.push_back(Fact);
    Result.Columns.push_back(Column);
  }
  return Result;
}

Spectrum poset::fitSpectrum(ArrayRef<Sample> Samples,
                            ArrayRef<SlotIndex> Reference,
                            const FitOptions &Options) {
  if (Samples.empty())
    return {};
  auto Targets =
      to_vector(map_range(Samples, [](const Sample &S) { return S.Y; }));
  Eigen::Map<const Eigen::ArrayXd> Y(Targets.data(),
                                     static_cast<Eigen::Index>(Targets.size()));
  double Deviation = std::sqrt((Y - Y.mean()).square().mean());
  if (Y.minCoeff() == Y.maxCoeff())
    return {Y[0], {}};
  double Alpha = Options.Alpha * Deviation, Tolerance = 1e-4 * Deviation;

  Features Singles = findFeatures(Samples, Reference, Options.MinSupport);
  Lasso Solver(Targets);
  std::vector<Term> Terms;
  for (auto [Fact, Column] : zip(Singles.Atoms, Singles.Columns)) {
    Terms.push_back({{Fact}});
    Solver.addColumn(Column);
  }
  Solver.solve(Alpha, Tolerance);

  // Columns already in the fit correlate at the penalty, give or take.
  double Floor = 1.05 * Alpha * static_cast<double>(Samples.size());
  for (unsigned Step = 0; Step != Options.MaxConjunctions; ++Step) {
    Conjunction Best =
        findBestConjunction(Singles.Columns, Solver.residuals(),
                            {Options.MaxAtomsPerTerm, Floor, Options.MinSupport,
                             Options.MaxVisits});
    if (Best.Factors.size() < 2)
      break;
    BitColumn Column(Samples.size(), true);
    Term &Added = Terms.emplace_back();
    for (unsigned Factor : Best.Factors) {
      Column.assignAnd(Column, Singles.Columns[Factor]);
      Added.Atoms.push_back(Singles.Atoms[Factor]);
    }
    sort(Added.Atoms);
    Solver.addColumn(std::move(Column));
    Solver.solve(Alpha, Tolerance);
  }

  for (auto [T, Weight] : zip(Terms, Solver.weights()))
    T.Weight = Weight;
  erase_if(Terms,
           [&](const Term &T) { return std::abs(T.Weight) <= Tolerance; });
  sortByStrength(Terms);
  return {Solver.intercept(), std::move(Terms)};
}
