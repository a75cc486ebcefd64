//===- Lasso.h - L1-regularised least squares on bits -----------*- C++ -*-===//

#ifndef POSET_LEARN_LASSO_H
#define POSET_LEARN_LASSO_H

#include "Poset/Learn/BitColumn.h"

namespace poset {

/// Minimises |y - b - Xw|^2 / 2m + alpha |w|_1 over m samples, which is
/// scikit-learn's scaling. Columns can be added between solves, and each solve
/// starts from the last.
class Lasso {
public:
  explicit Lasso(llvm::ArrayRef<double> Targets);

  void addColumn(BitColumn Column);

  /// Runs coordinate descent until no weight moves by more than \p Tolerance.
  void solve(double Alpha, double Tolerance);

  llvm::ArrayRef<double> weights() const { return Weights; }
  double intercept() const;
  /// Targets minus predictions. They sum to zero.
  std::vector<double> residuals() const;

private:
  /// Updates one weight, and returns how far it moved.
  double step(size_t Index, double Threshold);

  std::vector<BitColumn> Columns;
  std::vector<double> Weights, Counts;
  /// The residuals plus the intercept, which is their mean. Leaving it in lets
  /// a step touch only the rows of its column.
  std::vector<double> Unexplained;
  double UnexplainedSum;
};

} // namespace poset

#endif // POSET_LEARN_LASSO_H
