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
  /// A column that has been worth a weight. Descent works on these alone, and
  /// on their inner products in place of the samples.
  struct Member {
    size_t Index;
    /// With each member, once both are centred.
    std::vector<double> Products;
  };

  /// Brings Correlations up to date, and admits the columns that most exceed
  /// \p Threshold. Returns whether there were any.
  bool admitViolators(double Threshold);
  void admit(size_t Index, double Correlation);
  /// Updates each member's weight, and returns the largest move.
  double sweep(double Threshold);
  /// The targets less the weighted columns.
  std::vector<double> unexplained() const;

  std::vector<double> Targets;
  std::vector<BitColumn> Columns;
  std::vector<double> Weights, Counts;
  std::vector<Member> Members;
  /// Of each member with the residuals.
  std::vector<double> Correlations;
};

} // namespace poset

#endif // POSET_LEARN_LASSO_H
