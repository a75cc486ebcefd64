//===- Lasso.cpp - L1-regularised least squares on bits -------------------===//

#include "Poset/Learn/Lasso.h"
#include "Poset/Learn/Kernels.h"
#include <numeric>

using namespace llvm;
using namespace poset;

static double meanOf(ArrayRef<double> Values) {
  return std::accumulate(Values.begin(), Values.end(), 0.0) /
         static_cast<double>(Values.size());
}

Lasso::Lasso(ArrayRef<double> Targets) : Targets(Targets.vec()) {}

void Lasso::addColumn(BitColumn Column) {
  Counts.push_back(Column.count());
  Weights.push_back(0);
  Columns.push_back(std::move(Column));
}

std::vector<double> Lasso::unexplained() const {
  std::vector<double> Left = Targets;
  for (const Member &M : Members)
    if (double Weight = Weights[M.Index]; Weight != 0)
      Columns[M.Index].forEachRow([&](size_t Row) { Left[Row] -= Weight; });
  return Left;
}

double Lasso::intercept() const { return meanOf(unexplained()); }

std::vector<double> Lasso::residuals() const {
  std::vector<double> Residuals = unexplained();
  double Mean = meanOf(Residuals);
  for (double &Residual : Residuals)
    Residual -= Mean;
  return Residuals;
}

void Lasso::admit(size_t Index, double Correlation) {
  std::vector<double> Products;
  Members.push_back({Index, {}});
  for (Member &Other : Members) {
    Products.push_back(Columns[Index].countCommon(Columns[Other.Index]) -
                       Counts[Index] * Counts[Other.Index] /
                           static_cast<double>(Targets.size()));
    Other.Products.push_back(Products.back());
  }
  Members.back().Products = std::move(Products);
  Correlations.push_back(Correlation);
}

bool Lasso::admitViolators(double Threshold) {
  // Many violate only for what they share with the strongest.
  constexpr size_t MaxAtOnce = 32;
  RealColumn Residuals(residuals());
  std::vector<bool> IsMember(Columns.size());
  for (auto [M, Correlation] : zip(Members, Correlations)) {
    IsMember[M.Index] = true;
    Correlation = Residuals.tally(Columns[M.Index]).Sum;
  }
  std::vector<std::tuple<double, size_t, double>> Violators;
  for (size_t I = 0; I != Columns.size(); ++I)
    if (!IsMember[I] && Counts[I] != static_cast<double>(Targets.size()))
      if (double Sum = Residuals.tally(Columns[I]).Sum;
          std::abs(Sum) > Threshold)
        Violators.emplace_back(-std::abs(Sum), I, Sum);
  sort(Violators);
  for (auto [Rank, Index, Sum] : ArrayRef(Violators).take_front(MaxAtOnce))
    admit(Index, Sum);
  return !Violators.empty();
}

double Lasso::sweep(double Threshold) {
  double Largest = 0;
  for (auto [I, M] : enumerate(Members)) {
    double &Weight = Weights[M.Index], Norm = M.Products[I];
    double Target = Correlations[I] + Norm * Weight;
    if (Weight == 0 && std::abs(Target) <= Threshold)
      continue;
    double Shrunk = std::max(std::abs(Target) - Threshold, 0.0);
    double Old = std::exchange(Weight, std::copysign(Shrunk, Target) / Norm);
    addMultiple(Correlations, M.Products, Old - Weight);
    Largest = std::max(Largest, std::abs(Old - Weight));
  }
  return Largest;
}

void Lasso::solve(double Alpha, double Tolerance) {
  constexpr unsigned MaxSweeps = 100'000;
  double Threshold = Alpha * static_cast<double>(Targets.size());
  unsigned Sweeps = 0;
  admitViolators(Threshold);
  do
    while (sweep(Threshold) > Tolerance)
      if (++Sweeps == MaxSweeps)
        return;
  while (admitViolators(Threshold));
}
