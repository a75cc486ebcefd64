//===- Fit.cpp - Learn a sparse spectrum from samples ---------------------===//
//
// All single atoms are there from the start. Two useful atoms together
// correlate better than either alone, so a greedy start would miss them.
//
//===----------------------------------------------------------------------===//

#include "Poset/Learn/Fit.h"
#include "Poset/Learn/Correlation.h"
#include "Pursuit.h"
#include <climits>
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
  Pursuit Fit(Samples);
  if (Fit.deviation() == 0)
    return Fit.spectrum();
  Features Singles = findFeatures(Samples, Reference, Options.MinSupport);
  for (auto [Fact, Column] : zip(Singles.Atoms, Singles.Columns))
    Fit.add({{{Fact}, 1}}, Column);
  Fit.solve(Options.Alpha);

  for (unsigned Step = 0; Step != Options.MaxConjunctions; ++Step) {
    Conjunction Best =
        findBestConjunction(Singles.Columns, Fit.residuals(),
                            {Options.MaxAtomsPerTerm, Fit.floor(),
                             Options.MinSupport, Options.MaxVisits});
    if (Best.Factors.size() < 2)
      break;
    BitColumn Column(Samples.size(), true);
    Term Added{{}, 1};
    for (unsigned Factor : Best.Factors) {
      Column.assignAnd(Column, Singles.Columns[Factor]);
      Added.Atoms.push_back(Singles.Atoms[Factor]);
    }
    sort(Added.Atoms);
    Fit.add({std::move(Added)}, std::move(Column));
    Fit.solve(Options.Alpha);
  }
  return Fit.spectrum();
}
