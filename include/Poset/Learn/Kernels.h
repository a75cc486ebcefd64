//===- Kernels.h - The learner's inner loops --------------------*- C++ -*-===//

#ifndef POSET_LEARN_KERNELS_H
#define POSET_LEARN_KERNELS_H

#include "Poset/Learn/BitColumn.h"
#include <cmath>

namespace poset {

/// What some rows of a column of numbers come to.
struct Tally {
  double Sum;
  /// The sum of their absolute values.
  double Magnitude;
  unsigned Count;

  /// The largest absolute sum that any of those rows can have.
  double bound() const { return (Magnitude + std::abs(Sum)) / 2; }
};

/// A number for each sample, laid out for vector instructions.
class RealColumn {
public:
  explicit RealColumn(llvm::ArrayRef<double> Values);

  /// Adds up the rows that are in both \p A and \p B.
  Tally tally(const BitColumn &A, const BitColumn &B) const;
  Tally tally(const BitColumn &Rows) const { return tally(Rows, Rows); }

  struct alignas(64) Block {
    double Lanes[8];
  };

private:
  std::vector<Block> Blocks;
};

/// Adds \p Factor times \p Source to \p Target, which has the same length.
void addMultiple(llvm::MutableArrayRef<double> Target,
                 llvm::ArrayRef<double> Source, double Factor);

} // namespace poset

#endif // POSET_LEARN_KERNELS_H
