//===- Lasso.cpp - L1-regularised least squares on bits -------------------===//

#include "Poset/Learn/Lasso.h"
#include <Eigen/Core>
#include <cmath>

using namespace llvm;
using namespace poset;

static Eigen::Map<Eigen::ArrayXd> asArray(std::vector<double> &Values) {
  return {Values.data(), static_cast<Eigen::Index>(Values.size())};
}

Lasso::Lasso(ArrayRef<double> Targets)
    : Unexplained(Targets.vec()), UnexplainedSum(asArray(Unexplained).sum()) {}

void Lasso::addColumn(BitColumn Column) {
  Counts.push_back(Column.count());
  Weights.push_back(0);
  Columns.push_back(std::move(Column));
}

double Lasso::intercept() const {
  return UnexplainedSum / static_cast<double>(Unexplained.size());
}

std::vector<double> Lasso::residuals() const {
  std::vector<double> Residuals = Unexplained;
  asArray(Residuals) -= intercept();
  return Residuals;
}

double Lasso::step(size_t Index, double Threshold) {
  double Count = Counts[Index];
  double Norm = Count * (1 - Count / static_cast<double>(Unexplained.size()));
  if (Norm == 0)
    return 0;
  double Target = Norm * Weights[Index] - Count * intercept();
  Columns[Index].forEachRow([&](size_t Row) { Target += Unexplained[Row]; });
  double Weight =
      std::copysign(std::max(std::abs(Target) - Threshold, 0.0), Target) / Norm;
  double Change = Weight - Weights[Index];
  if (Change == 0)
    return 0;
  Columns[Index].forEachRow([&](size_t Row) { Unexplained[Row] -= Change; });
  UnexplainedSum -= Change * Count;
  Weights[Index] = Weight;
  return std::abs(Change);
}

void Lasso::solve(double Alpha, double Tolerance) {
  constexpr unsigned MaxSweeps = 2000;
  double Threshold = Alpha * static_cast<double>(Unexplained.size());
  // Most weights stay zero, so they are looked at only once the rest settle.
  bool SweepAll = true;
  for (unsigned Sweep = 0; Sweep != MaxSweeps; ++Sweep) {
    double Largest = 0;
    for (size_t I = 0; I != Columns.size(); ++I)
      if (SweepAll || Weights[I] != 0)
        Largest = std::max(Largest, step(I, Threshold));
    if (SweepAll && Largest <= Tolerance)
      return;
    SweepAll = Largest <= Tolerance;
  }
}
