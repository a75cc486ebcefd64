//===- Pursuit.cpp - A fit that grows by its best columns -----------------===//

#include "Pursuit.h"
#include <cmath>
#include <map>

using namespace llvm;
using namespace poset;

static std::vector<double> targetsOf(ArrayRef<Sample> Samples) {
  std::vector<double> Targets;
  for (const Sample &S : Samples)
    Targets.push_back(S.Y);
  return Targets;
}

Pursuit::Pursuit(ArrayRef<Sample> Samples)
    : Targets(targetsOf(Samples)), Solver(Targets) {
  if (all_equal(Targets))
    return;
  for (double Residual : residuals())
    Deviation += Residual * Residual;
  Deviation = std::sqrt(Deviation / static_cast<double>(Targets.size()));
}

void Pursuit::add(std::vector<Term> Meaning, BitColumn Column) {
  Meanings.push_back(std::move(Meaning));
  Solver.addColumn(std::move(Column));
}

void Pursuit::solve(double Alpha) {
  Solver.solve(Alpha * Deviation, tolerance());
  // Columns already in the fit correlate at the penalty, give or take.
  Floor = 1.05 * Alpha * Deviation * static_cast<double>(Targets.size());
}

Spectrum Pursuit::spectrum() const {
  if (Deviation == 0)
    return {Targets.front(), {}};
  std::map<std::vector<Atom>, double> Weights;
  for (auto [Meaning, Weight] : zip(Meanings, Solver.weights()))
    if (Weight != 0)
      for (const Term &T : Meaning)
        Weights[T.Atoms] += Weight * T.Weight;
  Spectrum F{Solver.intercept(), {}};
  for (const auto &[Atoms, Weight] : Weights)
    if (Atoms.empty())
      F.Intercept += Weight;
    else if (std::abs(Weight) > tolerance())
      F.Terms.push_back({Atoms, Weight});
  sortByStrength(F.Terms);
  F.Terms.resize(std::min(F.Terms.size(), MaxTerms));
  return F;
}
