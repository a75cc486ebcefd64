//===- Pursuit.h - A fit that grows by its best columns ---------*- C++ -*-===//
//
// Matching pursuit: solve the Lasso, add the column that correlates best with
// what is left, and repeat. Once no correlation exceeds the penalty, the fit is
// the Lasso's optimum over all columns. Those who use this search for them.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_LIB_LEARN_PURSUIT_H
#define POSET_LIB_LEARN_PURSUIT_H

#include "Poset/Learn/Fit.h"
#include "Poset/Learn/Lasso.h"

namespace poset {

/// Penalties are for targets scaled to unit variance.
class Pursuit {
public:
  /// There must be a sample.
  explicit Pursuit(llvm::ArrayRef<Sample> Samples);

  /// Of the targets. If it is zero, there is nothing to fit.
  double deviation() const { return Deviation; }

  /// \p Column has the values of \p Meaning at the samples.
  void add(std::vector<Term> Meaning, BitColumn Column);
  void solve(double Alpha);

  std::vector<double> residuals() const { return Solver.residuals(); }
  /// The inner product with the residuals that a new column must exceed.
  double floor() const { return Floor; }
  /// One for each column.
  llvm::ArrayRef<double> weights() const { return Solver.weights(); }
  Spectrum spectrum() const;

private:
  double tolerance() const { return 1e-4 * Deviation; }

  std::vector<double> Targets;
  Lasso Solver;
  double Deviation = 0, Floor = 0;
  std::vector<std::vector<Term>> Meanings;
};

} // namespace poset

#endif // POSET_LIB_LEARN_PURSUIT_H
